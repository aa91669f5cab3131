"""The arguments for reading problems, which `vote_table`, `evaluate`, `fit`, `tune` and `fit_directions` share."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

from ._tables import T, as_lines, as_source, interruptibly, is_table
from ._values import listed, rules

if TYPE_CHECKING:
    from ._directions import Directions

FilePath = str | os.PathLike[str]
Problems: TypeAlias = Any  # A path, a table, or a list of those or of dicts.


class Reading(TypedDict, total=False):
    directions: "FilePath | Directions | None"
    exact: bool
    answer: str | None
    choices: Iterable[Any] | None
    field: str | Iterable[str] | None
    ignore_field: str | Iterable[str] | None
    merge_fields: bool
    any_order: bool
    gold: Any  # A path, a table, a list of dicts, or a dict from ids to answers.
    format: str | None
    rows: str | None
    column: Mapping[str, str] | None
    last_number: bool
    pattern: str | None
    id_pattern: str | None
    signal: str | Iterable[str] | None


def named_prices(price: Mapping[str, float] | None) -> list[tuple[str, float]]:
    return [(str(name), float(value)) for name, value in (price or {}).items()]


def _gold(given: Any) -> Any:
    if hasattr(given, "items") and not hasattr(given, "columns"):  # A dict, or a pandas Series.
        given = [{"id": id, "gold": gold} for id, gold in given.items()]
    return as_lines(given) if isinstance(given, list) else as_source(given)


def read(work: Callable[[dict[str, Any]], T], problems: Problems, reading: Reading, takes_problems: bool = True) -> T:
    """Calls `work` with the input as the native half takes it. Unless it `takes_problems`, those go as lines too."""
    if unknown := sorted(reading.keys() - Reading.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    directions = reading.get("directions")
    kind = (reading.get("answer"), reading.get("choices"), reading.get("ignore_field"), reading.get("exact", False))
    options = {
        "directions": getattr(directions, "_native", directions),
        "rules": rules(
            *kind,
            field=reading.get("field"),
            merge_fields=reading.get("merge_fields", False),
            any_order=reading.get("any_order", False),
        ),
        "gold": _gold(reading.get("gold")),
        "rows": reading.get("rows"),
        "format": reading.get("format"),
        "column": list((reading.get("column") or {}).items()),
        "last_number": reading.get("last_number", False),
        "pattern": reading.get("pattern"),
        "id_pattern": reading.get("id_pattern"),
        "signal": listed(reading.get("signal")),
    }
    is_one = isinstance(problems, str | os.PathLike | Mapping) or is_table(problems)
    items = [problems] if is_one else list(problems)
    dicts = [item for item in items if isinstance(item, Mapping)]
    whole = [row for row in dicts if "trajectories" in row and takes_problems]
    rows = [row for row in dicts if not ("trajectories" in row and takes_problems)]
    sources = [as_source(item) for item in items if not isinstance(item, Mapping)] + ([as_lines(rows)] if rows else [])
    return interruptibly(lambda: work({"sources": sources, "problems": whole, **options}))


def run(work: Callable[[dict[str, Any]], tuple[T, list[str]]], problems: Problems, reading: Reading) -> T:
    """`read`, for work that also gives warnings."""
    result, messages = read(work, problems, reading)
    for message in messages:
        warnings.warn(message, stacklevel=3)
    return result
