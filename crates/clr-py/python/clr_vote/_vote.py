"""Votes on one problem."""

import dataclasses
import functools
import html
import math
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _answers, _core
from ._answers import Sample
from ._errors import ClrError, count, weighting
from ._fitting import FittedModel
from ._values import as_json, listed, rules

Answer = Any
Verdicts = Iterable[float] | float
# How the labels are compared that `key` or `same` gave.
_BY_LABEL = {"answer": None, "exact": True}


@dataclass(frozen=True)
class Cluster:
    """The samples that share an answer. `max_score` is what `score` could reach if all were verified.

    Under a model it also has the `probability` that it is the one to pick, how many members each of the `generators`
    gave, the mean of each of their `signals`, and the start of one `reply`.
    """

    answer: str
    score: float
    max_score: float
    members: list[int]
    probability: float | None = None
    generators: dict[str, int] = dataclasses.field(default_factory=dict)
    signals: dict[str, float] = dataclasses.field(default_factory=dict)
    reply: str | None = None


@dataclass(frozen=True)
class Trajectory:
    """One sample.

    Attributes:
        reliability: Its weight in the vote, or None where it was not verified.
        found_by: The rule that found the answer, if that was sought in a reply.
        left_out_because: Why its reply gave no answer.
        removed_by: In a vote on parts, the step that took it out.
        generator: The model or prompt that it came from.
        signals: What was measured of it besides its verdicts.
        borrowed: The reliability that it borrowed, where it was not verified and others were.
        unchecked: The places of the claims whose check gave no verdict.
    """

    answer: str | None
    reliability: float | None
    verdicts: list[float]
    found_by: str | None = None
    left_out_because: str | None = None
    removed_by: str | None = dataclasses.field(default=None, kw_only=True)
    generator: str | None = None
    signals: dict[str, float | list[float]] = dataclasses.field(default_factory=dict)
    borrowed: float | None = None
    unchecked: list[int] = dataclasses.field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class VoteResult:
    """The fields of `clr vote --json --audit`. It prints as its audit trail.

    `answer`, `index` and `decided_by` are None when the vote abstains. `confidence` needs a model, and `verified`
    a lazy vote. Where some samples were not verified, the share that verifying all would give lies from `share` to
    `max_share`. `unfamiliar` says why a model gave no confidence.
    A strategy adds the samples that it `used`, their `cost`, and what it was `stopped_by`. For JSON, tool calls, code
    and sentences, `agreement` says how close the others are to the winner, and `fields` what share of the samples
    agrees with it on each field that is not free text. `changed` says whether the answer differs from the first
    sample's. `index` is also None for a merged answer that no sample gave. Where most replies were blocked, or cut off
    inside their JSON, `index` is one of those, `answer` is None, and `notes` says so.
    `clusters`, `trajectories`, `field_tallies` and `audit` are worked out when one of them is first read.
    """

    answer: str | None
    index: int | None
    score: float
    share: float
    max_share: float
    decided_by: str | None
    left_out: int
    votes: int
    answered: int
    unverified: int
    tied: bool
    changed: bool
    fields: dict[str, float]
    notes: list[str]
    agreement: float | None = None
    confidence: float | None = None
    verified: int | None = None
    unfamiliar: str | None = None
    used: list[int] | None = None
    cost: float | None = None
    stopped_by: str | None = None
    clusters: list[Cluster] = dataclasses.field(repr=False)
    trajectories: list[Trajectory] = dataclasses.field(repr=False)
    field_tallies: list[dict[str, Any]] = dataclasses.field(repr=False)
    audit: str = dataclasses.field(repr=False)

    @property
    def original(self) -> Any:
        """The very object that won, as it was passed; None on abstaining. A pickle leaves it out."""
        return vars(self).get("_original")

    if not TYPE_CHECKING:  # A checker would let any misspelt attribute pass.

        def __getattr__(self, name: str) -> Any:
            if name not in _AUDIT_FIELDS:
                raise AttributeError(f"'VoteResult' object has no attribute {name!r}")
            audit, text = self._vote.audit()
            vars(self).update(
                clusters=[Cluster(**cluster) for cluster in audit["clusters"]],
                trajectories=[Trajectory(**trajectory) for trajectory in audit["trajectories"]],
                audit=text,
                field_tallies=audit.get("field_tallies", []),
            )
            return vars(self)[name]

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in dataclasses.fields(self)}

    def __str__(self) -> str:
        return self.audit

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.audit)}</pre>"


_AUDIT_FIELDS = ("clusters", "trajectories", "field_tallies", "audit")


def _result(vote: _core.Vote, originals: Sequence[Any]) -> VoteResult:
    result, attributes = object.__new__(VoteResult), vote.attributes()
    object.__setattr__(result, "__dict__", attributes)
    for warning in vote.warnings():
        warnings.warn(warning, stacklevel=3)
    if (index := attributes["index"]) is not None and originals:
        attributes["_original"] = originals[index]
    return result


def _number(verdict: Any) -> float:
    try:
        return float(verdict)
    except (TypeError, ValueError):
        return math.nan  # The engine refuses it, and names its place.


def verdict_row(verdicts: Verdicts | None) -> list[float]:
    if verdicts is None or (isinstance(verdicts, str) and not verdicts.strip()):
        return []
    if isinstance(verdicts, Mapping):
        raise TypeError("verdicts must be numbers in a list; for a dict, pass list(verdicts.values())")
    values = verdicts.tolist() if isinstance(verdicts, np.ndarray) else verdicts
    return [_number(v) for v in (values if isinstance(values, Iterable) and not isinstance(values, str) else [values])]


def _weighed(
    samples: list[Sample], verdicts: Iterable[Verdicts | None] | None, tokens: Iterable[int] | None
) -> list[Sample]:
    if isinstance(verdicts, Mapping):
        raise TypeError("verdicts must be a list with an entry for each sample, in the order of the answers")
    rows = [
        None if row is None else verdict_row(row) for row in ([None] * len(samples) if verdicts is None else verdicts)
    ]
    lengths = [None] * len(samples) if tokens is None else [count(n, "tokens", at) for at, n in enumerate(tokens)]
    if not len(samples) == len(rows) == len(lengths):
        raise ClrError(f"there are {len(samples)} answers, {len(rows)} rows of verdicts and {len(lengths)} lengths")
    return [own._replace(verdicts=row, length=n) for own, row, n in zip(samples, rows, lengths, strict=True)]


def read_samples(
    items: list[Any],
    kind: dict[str, Any],
    key: Callable[[Any], Any] | None,
    same: Callable[[Any, Any], Any] | None,
    learned: _core.Model | _core.Strategy | None = None,
) -> tuple[list[Sample], dict[str, Any]]:
    """The sample that each item is, and the arguments of the rules that compare them."""
    if key or same:
        return _answers.grouped(items, key, same), _BY_LABEL
    native = rules(**kind) if learned is None else rules(**kind).under(learned)
    name = native.kind()
    return [_answers.said(item, name) for item in items], kind


def settings(
    kind: dict[str, Any],
    *,
    m: int = 5,
    binary: bool = False,
    method: str = "clr",
    any_order: bool = False,
    merge_fields: bool = False,
    model: FittedModel | None = None,
    min_confidence: float = 0.0,
    signal: str | Iterable[str] | None = None,
) -> _core.Settings:
    """The arguments of `vote` that hold for any number of problems. `kind` has those that `rules` takes."""
    if min_confidence and model is None:
        raise ClrError("min_confidence needs a model")
    comparing = rules(**kind, merge_fields=merge_fields, any_order=any_order)
    native = None if model is None else model._native
    return _core.Settings((weighting(m, binary), listed(signal)), method, comparing, native, min_confidence)


@functools.lru_cache(maxsize=64)
def _kept_settings(m: int, binary: bool, method: str, answer: str | None, exact: bool) -> _core.Settings:
    """Making them would take as long as a vote."""
    return settings({"answer": answer, "exact": exact}, m=m, binary=binary, method=method)


def _measured(samples: list[Sample], signals: Any, generators: Iterable[str | None] | None) -> list[Sample]:
    if signals is None:
        columns = {}
    elif hasattr(signals, "items"):
        columns = {str(name): list(values) for name, values in signals.items()}
    else:
        rows = [row or {} for row in signals]
        columns = {name: [row.get(name) for row in rows] for name in dict.fromkeys(n for row in rows for n in row)}
    names = (
        [None] * len(samples) if generators is None else [None if name is None else str(name) for name in generators]
    )
    for what, values in [*columns.items(), ("generators", names)]:
        if len(values) != len(samples):
            raise ClrError(f"there are {len(samples)} answers, but {what} has {len(values)} values")
    return [
        sample._replace(
            signals=tuple((name, values[at]) for name, values in columns.items()),
            generator=names[at],
        )
        for at, sample in enumerate(samples)
    ]


def _with_outputs(samples: list[Sample], outputs: list[Any]) -> list[Sample]:
    if len(outputs) != len(samples):
        raise ClrError(f"there are {len(samples)} answers, but outputs has {len(outputs)} values")
    lists = (None if own is None else as_json(own) for own in outputs)
    return [sample._replace(outputs=own) for sample, own in zip(samples, lists, strict=True)]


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
    field: str | Iterable[str] | None = None,
    ignore_field: str | Iterable[str] | None = None,
    any_order: bool = False,
    merge_fields: bool = False,
    key: Callable[[Any], Any] | None = None,
    same: Callable[[Any, Any], Any] | None = None,
    model: FittedModel | None = None,
    min_confidence: float = 0.0,
    signals: Mapping[str, Iterable[Any]] | Iterable[Mapping[str, Any] | None] | None = None,
    generators: Iterable[str | None] | None = None,
    signal: str | Iterable[str] | None = None,
    outputs: Iterable[Iterable[Any] | None] | None = None,
) -> VoteResult:
    """Pick one of `answers`, exactly as `clr vote` does.

    Args:
        answers: For each sample its final answer or None, or a reply in which that is then found: a string, a message,
            a choice, a completion, a response, or a sample of a problems file. One chat completion stands for its
            choices. A string that marks no answer is the answer itself.
        verdicts: For each sample, its claims' verdicts from 0 to 1, or one score, or None if it was not verified.
            It then borrows the mean reliability of its cluster, or else of the pool. Without any, the majority wins.
        tokens: Each sample's length. The shorter wins a tie between marked answers of one generator.
        m: The exponent of the mean verdict.
        binary: Count a verdict as 1 above one half and as 0 otherwise.
        method: A name that `clr vote --method` takes.
        exact: Compare answers as strings.
        answer, choices, field, ignore_field: The kind of answer, as for the flags of the same names.
        any_order: Take a bare list such as "1, 2" in any order.
        merge_fields: Build a JSON answer from each field's winner, though no sample may have said just that.
        key: Samples are the same when this gives equal values for them, and have no answer where it gives None.
        same: Says whether two samples, or their keys, are the same. Each is tried against the first of each cluster.
        model: Vote with this instead of `m`, `binary` and `method`, and give a confidence. Answers are compared as
            when it was fitted, unless the arguments above say otherwise.
        min_confidence: With a model, abstain below this.
        signals: For each name a value for each sample, or for each sample a dict. A value is a number, a truth value,
            a list of step scores, or None. The log-probs of a choice or completion give signals too.
        generators: The name of the model or prompt behind each sample. By default, the model that a reply names.
        signal: Use only these signals. With a scale, such as "reward:logit", one serves as the verdicts.
        outputs: For each sample, what its program gave on each of some shared inputs, with None for a crash.

    Raises:
        ClrError: If a verdict is outside [0, 1], or any other argument is unusable.
    """
    names_nothing = signal is None and choices is None and field is None and ignore_field is None
    if names_nothing and not (key or same or model or any_order or merge_fields or min_confidence):
        chosen = _kept_settings(m, binary, method, answer, exact)
    else:
        # A generator of names can be gone through only once.
        choices = choices if choices is None or isinstance(choices, str) else list(choices)
        field, ignore_field = listed(field), listed(ignore_field)
        named = dict[str, Any](answer=answer, choices=choices, field=field, ignore_field=ignore_field, exact=exact)
        chosen = settings(
            _BY_LABEL if key or same else named,
            m=m,
            binary=binary,
            method=method,
            any_order=any_order,
            merge_fields=merge_fields,
            model=model,
            min_confidence=min_confidence,
            signal=signal,
        )
    is_plain = not (key or same) and signals is None and generators is None and outputs is None
    if is_plain and (plain := _core.Vote.of_plain(answers, verdicts, tokens, chosen)):
        return _result(plain, answers)  # type: ignore[arg-type]  # Only a list or a tuple is plain.
    items, sources = _answers.originals(answers)
    kind = dict[str, Any](answer=answer, choices=choices, field=field, ignore_field=ignore_field, exact=exact)
    native = None if model is None else model._native
    samples, _ = read_samples(items if key or same else sources, kind, key, same, native)
    samples = _measured(_weighed(samples, verdicts, tokens), signals, generators)
    if outputs is not None:
        samples = _with_outputs(samples, list(outputs))
    return _result(_core.Vote(samples, chosen), items)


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
        field: str | Iterable[str] | None = None,
        ignore_field: str | Iterable[str] | None = None,
        key: Callable[[Any], Any] | None = None,
        same: Callable[[Any, Any], Any] | None = None,
    ) -> None:
        items, sources = _answers.originals(answers)
        kind = dict[str, Any](answer=answer, choices=choices, field=field, ignore_field=ignore_field, exact=exact)
        samples, kind = read_samples(items if key or same else sources, kind, key, same)
        self.__setstate__(((_weighed(samples, None, tokens), weighting(m, binary), kind), {}))
        self._originals = items

    def __getstate__(self) -> tuple[Any, dict[int, list[float]]]:
        return self._arguments, self._reported

    def __setstate__(self, state: tuple[Any, dict[int, list[float]]]) -> None:
        self._arguments = state[0]
        self._reported = dict(state[1])
        self._originals = []
        samples, rule, kind = self._arguments
        self._native = _core.Lazy(samples, rule, rules(**kind))
        for trajectory, verdicts in self._reported.items():
            self._native.report(trajectory, verdicts)

    def next_to_verify(self, most: int = 1) -> list[int]:
        """Up to `most` samples to verify now. It is empty when the vote is decided or waits for a report."""
        return self._native.next_to_verify(count(most, "most"))

    def report(self, trajectory: int, verdicts: Verdicts | None) -> None:
        """Record a sample's verdicts, or None if its check failed."""
        row = verdict_row(verdicts)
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
    verify: Callable[[int], Verdicts | None],
    *,
    tokens: Iterable[int] | None = None,
    m: int = 5,
    binary: bool = False,
    exact: bool = False,
    **options: Any,
) -> VoteResult:
    """Name the cluster that `vote` would, calling `verify(index)` for a sample's verdicts only while that matters.

    The options are `answer`, `choices`, `field`, `ignore_field`, `key` and `same`, as for `vote`.
    An exception from `verify` comes through unchanged. To keep the verdicts bought before it, use `LazyVote`.
    """
    lazy = LazyVote(answers, tokens=tokens, m=m, binary=binary, exact=exact, **options)
    while wanted := lazy.next_to_verify():
        lazy.report(wanted[0], verify(wanted[0]))
    return lazy.finish()
