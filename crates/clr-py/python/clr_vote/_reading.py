"""The arguments for reading problems, which `evaluate`, `fit`, `tune` and `fit_directions` share."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

from ._tables import T, is_table, run_on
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
    gold: FilePath | None
    format: str | None
    column: Mapping[str, str] | None
    last_number: bool
    pattern: str | None
    id_pattern: str | None
    signal: str | Iterable[str] | None


def named_prices(price: Mapping[str, float] | None) -> list[tuple[str, float]]:
    return [(str(name), float(value)) for name, value in (price or {}).items()]


def read(work: Callable[[dict[str, Any]], T], problems: Problems, reading: Reading) -> T:
    """Calls `work` with the input as the native half takes it."""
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
        "gold": reading.get("gold"),
        "format": reading.get("format"),
        "column": list((reading.get("column") or {}).items()),
        "last_number": reading.get("last_number", False),
        "pattern": reading.get("pattern"),
        "id_pattern": reading.get("id_pattern"),
        "signal": listed(reading.get("signal")),
    }
    is_one = isinstance(problems, str | os.PathLike | Mapping) or is_table(problems)
    items = [problems] if is_one else list(problems)
    return run_on(items, lambda paths, dicts: work({"paths": paths, "problems": dicts, **options}))


def run(work: Callable[[dict[str, Any]], tuple[T, list[str]]], problems: Problems, reading: Reading) -> T:
    """`read`, for work that also gives warnings."""
    result, messages = read(work, problems, reading)
    for message in messages:
        warnings.warn(message, stacklevel=3)
    return result
