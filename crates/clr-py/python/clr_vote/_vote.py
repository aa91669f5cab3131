"""Votes on one problem."""

import html
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._errors import ClrError, count, weighting
from ._fitting import FittedModel

Answer = str | int | float | None
Verdicts = Iterable[float] | float


@dataclass(frozen=True)
class Cluster:
    """The samples that share an answer. `max_score` is what `score` could reach if all were verified."""

    answer: str
    score: float
    max_score: float
    members: list[int]


@dataclass(frozen=True)
class Trajectory:
    """One sample. `reliability` is None where it was not verified."""

    answer: str | None
    reliability: float | None
    verdicts: list[float]


@dataclass(frozen=True, kw_only=True)
class VoteResult:
    """The fields of `clr vote --json --audit`. It prints as its audit trail.

    `answer`, `index` and `decided_by` are None when the vote abstains. `confidence` needs a model, and `verified`
    a lazy vote. Where some samples were not verified, the share that verifying all would give lies from `share` to
    `max_share`. `clusters`, `trajectories` and `audit` are worked out when one of them is first read.
    """

    answer: str | None
    index: int | None
    score: float
    share: float
    decided_by: str | None
    left_out: int
    confidence: float | None = None
    verified: int | None = None
    max_share: float | None = field(default=None, compare=False)
    clusters: list[Cluster] = field(repr=False)
    trajectories: list[Trajectory] = field(repr=False)
    audit: str = field(repr=False)

    if not TYPE_CHECKING:  # A checker would let any misspelt attribute pass.

        def __getattr__(self, name: str) -> Any:
            if name not in _AUDIT_FIELDS:
                raise AttributeError(f"'VoteResult' object has no attribute {name!r}")
            audit, text = self._vote.audit()
            vars(self).update(
                clusters=[Cluster(**cluster) for cluster in audit["clusters"]],
                trajectories=[Trajectory(**trajectory) for trajectory in audit["trajectories"]],
                audit=text,
            )
            return vars(self)[name]

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __str__(self) -> str:
        return self.audit

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.audit)}</pre>"


_AUDIT_FIELDS = ("clusters", "trajectories", "audit")


def _result(vote: _core.Vote) -> VoteResult:
    result = object.__new__(VoteResult)
    vars(result).update(vote.outcome(), _vote=vote)
    del vars(result)["id"]
    return result


def _text(answer: Answer) -> str | None:
    if isinstance(answer, bool | np.bool_):
        return str(answer).lower()
    # pandas marks a missing value with NaN or with its own NA.
    is_missing = math.isnan(answer) if isinstance(answer, float | np.floating) else type(answer).__name__ == "NAType"
    return None if answer is None or is_missing else str(answer)


def _number(verdict: Any) -> float:
    try:
        return float(verdict)
    except (TypeError, ValueError):
        return math.nan  # The engine refuses it, and names its place.


def _row(verdicts: Verdicts) -> list[float]:
    listed = verdicts.tolist() if isinstance(verdicts, np.ndarray) else verdicts
    return [_number(v) for v in (listed if isinstance(listed, Iterable) and not isinstance(listed, str) else [listed])]


def _samples(
    answers: Iterable[Answer], verdicts: Iterable[Verdicts | None] | None, tokens: Iterable[int] | None
) -> list[tuple[str | None, list[float] | None, int]]:
    if isinstance(answers, str):
        raise ClrError("answers must be a list with an entry for each sample, not one string")
    texts = [_text(answer) for answer in answers]
    rows = [None if row is None else _row(row) for row in ([None] * len(texts) if verdicts is None else verdicts)]
    lengths = [0] * len(texts) if tokens is None else [count(n, "tokens", at) for at, n in enumerate(tokens)]
    if not len(texts) == len(rows) == len(lengths):
        raise ClrError(f"there are {len(texts)} answers, {len(rows)} rows of verdicts and {len(lengths)} lengths")
    return list(zip(texts, rows, lengths, strict=True))


def vote(
    answers: Iterable[Answer],
    verdicts: Iterable[Verdicts | None] | None = None,
    *,
    tokens: Iterable[int] | None = None,
    m: int = 5,
    binary: bool = False,
    method: str = "clr",
    exact: bool = False,
    model: FittedModel | None = None,
    min_confidence: float = 0.0,
) -> VoteResult:
    """Pick one of `answers`, exactly as `clr vote` does.

    Args:
        answers: Each sample's final answer, or None. For raw completions, use `extract_answer` first.
        verdicts: For each sample, its claims' verdicts from 0 to 1, or one score, or None if it was not verified.
            Without any, the majority wins.
        tokens: Each sample's length. The shorter wins a tie.
        m: The exponent of the mean verdict.
        binary: Count a verdict as 1 above one half and as 0 otherwise.
        method: A name that `clr vote --method` takes.
        exact: Compare answers as strings.
        model: Vote with this instead of `m`, `binary` and `method`, and give a confidence.
        min_confidence: With a model, abstain below this.

    Raises:
        ClrError: If a verdict is outside [0, 1], or any other argument is unusable.
    """
    if min_confidence and model is None:
        raise ClrError("min_confidence needs a model")
    samples = _samples(answers, verdicts, tokens)
    native = None if model is None else model._native
    return _result(_core.Vote(samples, weighting(m, binary), method, bool(exact), native, min_confidence))


class LazyVote:
    """A vote that asks for verdicts only while they can change the winning cluster. The arguments are `vote`'s.

    Unpickled, it keeps every verdict and asks again for those that were on their way.
    """

    def __init__(
        self,
        answers: Iterable[Answer],
        *,
        tokens: Iterable[int] | None = None,
        m: int = 5,
        binary: bool = False,
        exact: bool = False,
    ) -> None:
        arguments = (_samples(answers, None, tokens), weighting(m, binary), bool(exact))
        self.__setstate__((arguments, {}))

    def __getstate__(self) -> tuple[Any, dict[int, list[float]]]:
        return self._arguments, self._reported

    def __setstate__(self, state: tuple[Any, dict[int, list[float]]]) -> None:
        self._arguments = state[0]
        self._reported = dict(state[1])
        self._native = _core.Lazy(*self._arguments)
        for trajectory, verdicts in self._reported.items():
            self._native.report(trajectory, verdicts)

    def next_to_verify(self, most: int = 1) -> list[int]:
        """Up to `most` samples to verify now. It is empty when the vote is decided or waits for a report."""
        return self._native.next_to_verify(count(most, "most"))

    def report(self, trajectory: int, verdicts: Verdicts) -> None:
        """Record a sample's verdicts."""
        row = _row(verdicts)
        self._native.report(count(trajectory, "trajectory"), row)
        self._reported[trajectory] = row

    def is_decided(self) -> bool:
        """Whether no further verdict can change the winning cluster."""
        return self._native.is_decided()

    def finish(self) -> VoteResult:
        """The vote on what has been reported. Scores are lower bounds."""
        return _result(self._native.finish())


def vote_lazy(
    answers: Iterable[Answer],
    verify: Callable[[int], Verdicts],
    *,
    tokens: Iterable[int] | None = None,
    m: int = 5,
    binary: bool = False,
    exact: bool = False,
) -> VoteResult:
    """Name the cluster that `vote` would, calling `verify(index)` for a sample's verdicts only while that matters.

    An exception from `verify` comes through unchanged. To keep the verdicts bought before it, use `LazyVote`.
    """
    lazy = LazyVote(answers, tokens=tokens, m=m, binary=binary, exact=exact)
    while wanted := lazy.next_to_verify():
        lazy.report(wanted[0], verify(wanted[0]))
    return lazy.finish()
