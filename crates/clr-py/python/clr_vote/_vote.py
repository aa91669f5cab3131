"""Votes on one problem."""

import html
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _answers, _core
from ._errors import ClrError, count, weighting
from ._fitting import FittedModel
from ._messages import log_probs_in, rules
from ._reading import listed

Answer = Any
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

    @property
    def found_by(self) -> str | None:
        """The rule that found the answer, if that was sought in a reply."""
        return vars(self).get("_found_by")

    @property
    def left_out_because(self) -> str | None:
        """Why its reply gave no answer."""
        return vars(self).get("_left_out_because")

    @property
    def generator(self) -> str | None:
        """The model or prompt that it came from."""
        return vars(self).get("_generator")

    @property
    def signals(self) -> dict[str, float | list[float]]:
        """What was measured of it besides its verdicts."""
        return dict(vars(self).get("_signals", {}))

    @property
    def assumed(self) -> list[int]:
        """The places in `verdicts` of those that nobody measured."""
        return list(vars(self).get("_assumed", []))


def _trajectory(answer: str | None, reliability: float | None, verdicts: list[float], **remarks: Any) -> Trajectory:
    trajectory = Trajectory(answer, reliability, verdicts)
    vars(trajectory).update({f"_{name}": remark for name, remark in remarks.items()})
    return trajectory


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
    votes: int | None = field(default=None, compare=False)
    answered: int | None = field(default=None, compare=False)
    tied: bool | None = field(default=None, compare=False)
    clusters: list[Cluster] = field(repr=False)
    trajectories: list[Trajectory] = field(repr=False)
    audit: str = field(repr=False)

    @property
    def original(self) -> Any:
        """The very object that won, as it was passed; None on abstaining. A pickle leaves it out."""
        return vars(self).get("_original")

    @property
    def used(self) -> list[int] | None:
        """With a strategy, the samples that it looked at."""
        return vars(self).get("used")

    @property
    def cost(self) -> float | None:
        """With a strategy, what those samples and their signals cost."""
        return vars(self).get("cost")

    @property
    def stopped_by(self) -> str | None:
        """With a strategy, why it bought no more."""
        return vars(self).get("stopped_by")

    @property
    def fields(self) -> list[dict[str, Any]]:
        """Where answers are JSON objects, how far they agree on each field."""
        return list(vars(self).get("_fields", [])) if self.audit else []

    if not TYPE_CHECKING:  # A checker would let any misspelt attribute pass.

        def __getattr__(self, name: str) -> Any:
            if name not in _AUDIT_FIELDS:
                raise AttributeError(f"'VoteResult' object has no attribute {name!r}")
            audit, text = self._vote.audit()
            vars(self).update(
                clusters=[Cluster(**cluster) for cluster in audit["clusters"]],
                trajectories=[_trajectory(**trajectory) for trajectory in audit["trajectories"]],
                audit=text,
                _fields=audit.get("fields", []),
            )
            return vars(self)[name]

    def __getstate__(self) -> dict[str, Any]:
        bought = {"_fields": self.fields, "used": self.used, "cost": self.cost, "stopped_by": self.stopped_by}
        return {each.name: getattr(self, each.name) for each in fields(self)} | bought

    def __str__(self) -> str:
        return self.audit

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.audit)}</pre>"


_AUDIT_FIELDS = ("clusters", "trajectories", "audit")


def _result(vote: _core.Vote, originals: list[Any]) -> VoteResult:
    result = object.__new__(VoteResult)
    vars(result).update(vote.outcome(), _vote=vote)
    del vars(result)["id"]
    if result.index is not None and originals:
        vars(result)["_original"] = originals[result.index]
    return result


def _number(verdict: Any) -> float:
    try:
        return float(verdict)
    except (TypeError, ValueError):
        return math.nan  # The engine refuses it, and names its place.


def _row(verdicts: Verdicts) -> list[float]:
    if isinstance(verdicts, Mapping):
        raise TypeError("verdicts must be numbers in a list; for a dict, pass list(verdicts.values())")
    values = verdicts.tolist() if isinstance(verdicts, np.ndarray) else verdicts
    return [_number(v) for v in (values if isinstance(values, Iterable) and not isinstance(values, str) else [values])]


def _samples(
    answers: list[_answers.Answer], verdicts: Iterable[Verdicts | None] | None, tokens: Iterable[int] | None
) -> list[tuple[str | None, list[float] | None, int]]:
    if isinstance(verdicts, Mapping):
        raise TypeError("verdicts must be a list with an entry for each sample, in the order of the answers")
    texts = [answer.text for answer in answers]
    rows = [None if row is None else _row(row) for row in ([None] * len(texts) if verdicts is None else verdicts)]
    lengths = [0] * len(texts) if tokens is None else [count(n, "tokens", at) for at, n in enumerate(tokens)]
    if not len(texts) == len(rows) == len(lengths):
        raise ClrError(f"there are {len(texts)} answers, {len(rows)} rows of verdicts and {len(lengths)} lengths")
    return list(zip(texts, rows, lengths, strict=True))


def _read(
    items: list[Any],
    kind: dict[str, Any],
    key: Callable[[Any], Any] | None,
    same: Callable[[Any, Any], Any] | None,
) -> tuple[list[_answers.Answer], dict[str, Any]]:
    """The answer of each item, and the arguments of the rules that compare them."""
    if key or same:
        return _answers.grouped(items, key, same), {"answer": None, "exact": True}
    native = rules(**kind)
    name = kind["answer"] or ("choice" if kind["choices"] else "json" if kind["ignore_field"] else None)
    return [_answers.found(item, native, name) for item in items], kind


def _searches(answers: list[_answers.Answer]) -> list[tuple[str | None, bool, str | None]]:
    return [(answer.remark, answer.tentative, answer.finish_reason) for answer in answers]


def _evidence(items: list[Any], signals: Any, generators: Iterable[str | None] | None) -> dict[str, Any]:
    if signals is None:
        columns = {}
    elif hasattr(signals, "items"):
        columns = {str(name): list(values) for name, values in signals.items()}
    else:
        rows = [row or {} for row in signals]
        columns = {name: [row.get(name) for row in rows] for name in dict.fromkeys(n for row in rows for n in row)}
    names = [] if generators is None else [None if name is None else str(name) for name in generators]
    for what, values in [*columns.items(), *([("generators", names)] if generators is not None else [])]:
        if len(values) != len(items):
            raise ClrError(f"there are {len(items)} answers, but {what} has {len(values)} values")
    return {"signals": list(columns.items()), "generators": names, "log_probs": [log_probs_in(item) for item in items]}


def vote(
    answers: Iterable[Answer],
    verdicts: Iterable[Verdicts | None] | None = None,
    *,
    tokens: Iterable[int] | None = None,
    m: int = 5,
    binary: bool = False,
    method: str = "clr",
    exact: bool = False,
    answer: str | None = None,
    choices: Iterable[Any] | None = None,
    ignore_field: str | Iterable[str] | None = None,
    key: Callable[[Any], Any] | None = None,
    same: Callable[[Any, Any], Any] | None = None,
    model: FittedModel | None = None,
    min_confidence: float = 0.0,
    signals: Mapping[str, Iterable[Any]] | Iterable[Mapping[str, Any] | None] | None = None,
    generators: Iterable[str | None] | None = None,
    signal: str | Iterable[str] | None = None,
) -> VoteResult:
    """Pick one of `answers`, exactly as `clr vote` does.

    Args:
        answers: For each sample its final answer or None, or its message, choice or chat completion, in which the
            answer is then found. One chat completion stands for its choices.
        verdicts: For each sample, its claims' verdicts from 0 to 1, or one score, or None if it was not verified.
            Without any, the majority wins.
        tokens: Each sample's length. The shorter wins a tie.
        m: The exponent of the mean verdict.
        binary: Count a verdict as 1 above one half and as 0 otherwise.
        method: A name that `clr vote --method` takes.
        exact: Compare answers as strings.
        answer, choices, ignore_field: The kind of answer, as for the flags of the same names. With a kind, strings
            are searched too, and dicts and lists are JSON.
        key: Samples are the same when this gives equal values for them, and have no answer where it gives None.
        same: Says whether two samples, or their keys, are the same. Each is tried against the first of each cluster.
        model: Vote with this instead of `m`, `binary` and `method`, and give a confidence.
        min_confidence: With a model, abstain below this.
        signals: For each name a value for each sample, or for each sample a dict. A value is a number, a truth value,
            a list of step scores, or None. The log-probs of a choice or completion give signals too.
        generators: The name of the model or prompt behind each sample.
        signal: Use only these signals. With a scale, such as "reward:logit", one serves as the verdicts.

    Raises:
        ClrError: If a verdict is outside [0, 1], or any other argument is unusable.
    """
    if min_confidence and model is None:
        raise ClrError("min_confidence needs a model")
    items = _answers.originals(answers)
    kind: dict[str, Any] = {"answer": answer, "choices": choices, "ignore_field": ignore_field, "exact": exact}
    found, kind = _read(items, kind, key, same)
    evidence = _evidence(items, signals, generators) | {"signal": listed(signal)}
    samples = (_samples(found, verdicts, tokens), _searches(found), evidence)
    native = None if model is None else model._native
    return _result(_core.Vote(samples, weighting(m, binary), method, rules(**kind), native, min_confidence), items)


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
        answer: str | None = None,
        choices: Iterable[Any] | None = None,
        ignore_field: str | Iterable[str] | None = None,
        key: Callable[[Any], Any] | None = None,
        same: Callable[[Any, Any], Any] | None = None,
    ) -> None:
        items = _answers.originals(answers)
        kind: dict[str, Any] = {"answer": answer, "choices": choices, "ignore_field": ignore_field, "exact": exact}
        found, kind = _read(items, kind, key, same)
        self.__setstate__(((_samples(found, None, tokens), weighting(m, binary), kind, _searches(found)), {}))
        self._originals = items

    def __getstate__(self) -> tuple[Any, dict[int, list[float]]]:
        return self._arguments, self._reported

    def __setstate__(self, state: tuple[Any, dict[int, list[float]]]) -> None:
        self._arguments = state[0]
        self._reported = dict(state[1])
        self._originals = []
        samples, rule, kind, *searches = self._arguments
        # The first pickles have only `exact` in place of the kind, and no searches.
        native = rules(**kind) if isinstance(kind, dict) else rules(None, exact=kind)
        self._native = _core.Lazy(samples, rule, native, searches[0] if searches else [])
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
        return _result(self._native.finish(), self._originals)


def vote_lazy(
    answers: Iterable[Answer],
    verify: Callable[[int], Verdicts],
    *,
    tokens: Iterable[int] | None = None,
    m: int = 5,
    binary: bool = False,
    exact: bool = False,
    **options: Any,
) -> VoteResult:
    """Name the cluster that `vote` would, calling `verify(index)` for a sample's verdicts only while that matters.

    The options are `answer`, `choices`, `ignore_field`, `key` and `same`, as for `vote`.
    An exception from `verify` comes through unchanged. To keep the verdicts bought before it, use `LazyVote`.
    """
    lazy = LazyVote(answers, tokens=tokens, m=m, binary=binary, exact=exact, **options)
    while wanted := lazy.next_to_verify():
        lazy.report(wanted[0], verify(wanted[0]))
    return lazy.finish()
