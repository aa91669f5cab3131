"""Evaluation, the fitted vote and cost policies."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _core
from ._errors import ClrError, count, weighting
from ._reading import FilePath, Problems, Reading, named_prices, run

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._strategy import Strategy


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

    def describe(self) -> str:
        """What it learned to trust, as `clr fit` prints it."""
        return "\n".join(self._native.describe())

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

    @property
    def why_not_promoted(self) -> str | None:
        """Why it should not be deployed. None if it passed the gate, or its file is too old to say."""
        return self._native.why_not_promoted()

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


def named_judge(
    method: str, model: FittedModel | None, strategy: "Strategy | None", min_confidence: float
) -> dict[str, Any]:
    return {
        "method": method,
        "model": model and model._native,
        "strategy": strategy and strategy._native,
        "min_confidence": min_confidence,
    }


def evaluate(
    problems: Problems,
    *,
    m: int | None = None,
    binary: bool = False,
    seed: int = 0,
    model: FittedModel | None = None,
    strategy: "Strategy | None" = None,
    min_confidence: float = 0.0,
    baseline: str | None = None,
    by: str | None = None,
    sweep_m: Iterable[int] = (),
    stop_at: float = 0.95,
    price: Mapping[str, float] | None = None,
    frontier: bool = True,
    per_problem: bool = False,
    **reading: "Unpack[Reading]",
) -> dict[str, Any]:
    """Compare methods, signals and generators, and return what `clr eval --json` prints.

    `problems` is a file in any layout that `clr` reads, a pandas, polars or Arrow table, or a list of those or of
    dicts that are rows or problems. Without grades, it measures agreement.

    `rows` in the result is the table of `--table`, as a list of dicts. With `per_problem`, the key of that name has
    the lines of `--per-problem`. A `model` or a `strategy` that was learned on other problems gets a row too.

    The other arguments are the flags of the same names, as are `directions`, `exact`, `answer`, `choices`,
    `field`, `ignore_field`, `format`, `rows`, `last_number`, `pattern`, `id_pattern` and `signal`. `column` maps each
    role to its name or path, and `price` each generator or signal to its price. `gold` is a file or a table with the
    columns `id` and `gold`, or a dict from ids to gold answers.
    """
    study = {
        "stop_at": stop_at,
        "seed": count(seed, "seed"),
        "by": by,
        "sweep_m": [count(exponent, "sweep_m") for exponent in sweep_m],
        "baseline": baseline,
        "price": named_prices(price),
        "frontier": frontier,
        "per_problem": per_problem,
    }
    frozen = named_judge("clr", model, strategy, min_confidence)
    return run(lambda source: _core.evaluate(source, weighting(m, binary), study, frozen), problems, reading)


def fit(
    problems: Problems,
    *,
    m: int | None = None,
    binary: bool = False,
    unlabelled: bool = False,
    max_error: float | None = None,
    **reading: "Unpack[Reading]",
) -> FittedModel:
    """Learn what to trust, as `clr fit` does. `problems` and the arguments for reading them are those of `evaluate`."""
    if unlabelled and max_error is not None:
        raise ClrError("max_error needs labels")
    rule = weighting(m, binary)
    return FittedModel._of(run(lambda source: _core.fit(source, rule, unlabelled, max_error), problems, reading))
