"""Evaluation, the fitted vote and cost policies."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _core
from ._errors import ClrError, count, weighting
from ._messages import rules
from ._tables import T, is_table, run_on

if TYPE_CHECKING:
    from ._directions import Directions

FilePath = str | os.PathLike[str]
Problems: TypeAlias = Any  # A path, a table, or a list of those or of dicts.


class FittedModel:
    """A calibrated vote, for `vote(..., model=)`. Get one from `fit` or `load`."""

    def __init__(self, text: str) -> None:
        """Read the contents of a model file."""
        self._native = _core.Model(text)

    @classmethod
    def _of(cls, native: _core.Model) -> "FittedModel":
        model = cls.__new__(cls)
        model._native = native
        return model

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self._native.file_text(),)

    @classmethod
    def load(cls, path: FilePath) -> "FittedModel":
        """Read a file that `clr fit` or `save` wrote."""
        return cls(Path(path).read_text(encoding="utf-8-sig"))

    def save(self, path: FilePath) -> None:
        """Write a file that `clr vote --model` reads."""
        Path(path).write_text(self._native.file_text(), encoding="utf-8")


class Policy:
    """Says when a costly helper is worth calling. Features come by name, or in the order of `features`."""

    def __init__(self, text: str) -> None:
        """Read the contents of a head file, and refuse one that was changed."""
        self._text = text
        self._native = _core.Policy(text)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self._text,)

    @classmethod
    def load(cls, path: FilePath) -> "Policy":
        """Read a head file that `clr cost fit` wrote."""
        return cls(Path(path).read_text(encoding="utf-8-sig"))

    @property
    def features(self) -> list[str]:
        """The names of the features that it reads."""
        return self._native.features()

    def _ordered(self, features: Mapping[str, float] | Iterable[float]) -> list[float]:
        if not isinstance(features, Mapping):
            return list(features)
        if missing := [name for name in self.features if name not in features]:
            raise ClrError(f"the policy also needs {', '.join(missing)}")
        return [features[name] for name in self.features]

    def score(self, features: Mapping[str, float] | Iterable[float]) -> float:
        """Higher means more worth a call. It is not a probability."""
        return self._native.score(self._ordered(features))

    def should_call(self, features: Mapping[str, float] | Iterable[float]) -> bool:
        """Whether to call the helper."""
        return self._native.should_call(self._ordered(features))


def _run(
    work: Callable[[dict[str, Any]], T], problems: Problems, column: Mapping[str, str] | None, **options: Any
) -> T:
    """Calls `work` with the input as the native half takes it."""
    is_one = isinstance(problems, str | os.PathLike | Mapping) or is_table(problems)
    options["column"] = list((column or {}).items())
    options["directions"] = getattr(options["directions"], "_native", options["directions"])
    items = [problems] if is_one else list(problems)
    return run_on(items, lambda paths, dicts: work({"paths": paths, "problems": dicts, **options}))


def _warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)


def evaluate(
    problems: Problems,
    *,
    directions: "FilePath | Directions | None" = None,
    m: int | None = None,
    binary: bool = False,
    exact: bool = False,
    answer: str | None = None,
    choices: Iterable[Any] | None = None,
    ignore_field: str | Iterable[str] | None = None,
    format: str | None = None,
    column: Mapping[str, str] | None = None,
    last_number: bool = False,
    pattern: str | None = None,
    id_pattern: str | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Compare the voting methods on graded problems, and return what `clr eval --json` prints.

    `problems` is a file in any layout that `clr` reads, a pandas, polars or Arrow table, or a list of those or of
    dicts that are rows or problems.
    The other arguments are the flags of the same names; `column` maps each role to its name in the file.
    """
    reading: dict[str, Any] = {
        "directions": directions,
        "format": format,
        "last_number": last_number,
        "pattern": pattern,
    }
    reading["id_pattern"] = id_pattern
    reading["rules"] = rules(answer, choices, ignore_field, exact)
    settings = (weighting(m, binary), count(seed, "seed"))
    evaluation, messages = _run(lambda source: _core.evaluate(source, *settings), problems, column, **reading)
    _warn(messages)
    return evaluation


def fit(
    problems: Problems,
    *,
    directions: "FilePath | Directions | None" = None,
    m: int | None = None,
    binary: bool = False,
    exact: bool = False,
    answer: str | None = None,
    choices: Iterable[Any] | None = None,
    ignore_field: str | Iterable[str] | None = None,
    format: str | None = None,
    column: Mapping[str, str] | None = None,
    last_number: bool = False,
    pattern: str | None = None,
    id_pattern: str | None = None,
) -> FittedModel:
    """Learn a calibrated vote from graded problems, as `clr fit` does. The arguments are those of `evaluate`."""
    reading: dict[str, Any] = {
        "directions": directions,
        "format": format,
        "last_number": last_number,
        "pattern": pattern,
    }
    reading["id_pattern"] = id_pattern
    reading["rules"] = rules(answer, choices, ignore_field, exact)
    model, messages = _run(lambda source: _core.fit(source, weighting(m, binary)), problems, column, **reading)
    _warn(messages)
    return FittedModel._of(model)
