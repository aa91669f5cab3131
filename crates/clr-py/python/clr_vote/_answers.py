"""From whatever is voted on to the samples that the engine takes."""

import dataclasses
import numbers
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._errors import ClrError
from ._values import as_json, as_text, attribute


class Sample(NamedTuple):
    """One sample as the engine takes it. At most one of the first three fields is set."""

    answer: str | None = None
    # A reply or a sample of a problems file, from `_core.whole_sample`.
    whole: str | None = None
    # Either a reply or the answer itself.
    text: str | None = None
    verdicts: list[float] | None = None
    length: int | None = None
    signals: tuple[tuple[str, Any], ...] = ()
    generator: str | None = None
    # The JSON of a list.
    outputs: str | None = None


def _choices_of(item: Any) -> list[Any] | None:
    """The choices of a chat completion; None for anything else."""
    choices = None if isinstance(item, str) else attribute(item, "choices")
    return choices if isinstance(choices, list) and choices and _core.whole_sample(choices[0], False) else None


def originals(answers: Any) -> tuple[list[Any], list[Any]]:
    """The samples, and what each is read from. A chat completion stands for its choices, and has a sole one's usage."""
    if hasattr(answers, "columns") or hasattr(answers, "column_names"):
        raise TypeError(
            "answers must be a list for one problem, not a table; pass one of its columns, or use vote_table"
        )
    if _choices_of(answers):
        answers = [answers]
    if isinstance(answers, str):
        raise ClrError("answers must be a list with an entry for each sample, not one string")
    if isinstance(answers, Mapping):
        raise TypeError("answers must be a list or a chat completion; for a dict, pass list(answers.values())")
    samples: list[Any] = []
    sources: list[Any] = []
    for item in answers.tolist() if isinstance(answers, np.ma.MaskedArray) else answers:
        choices = _choices_of(item) or [item]
        samples += choices
        if len(choices) > 1:
            sources += [{"choices": [choice], "model": attribute(item, "model")} for choice in choices]
        else:
            sources.append(item)
    return samples, sources


def said(item: Any, kind: str | None) -> Sample:
    """The answer that `item` is, or the reply in which the engine is to find it."""
    if isinstance(item, str):
        return Sample(text=item)
    if isinstance(item, int | float | None):
        return Sample(as_text(item))
    if whole := _core.whole_sample(item, kind != "json"):
        return Sample(whole=whole)
    is_structured = isinstance(item, Mapping | list) or hasattr(item, "model_dump")
    is_structured |= isinstance(item, tuple) and kind not in (None, "auto")
    return Sample(as_json(item) if is_structured and kind != "math" else as_text(item))


def grouped(items: list[Any], key: Callable[[Any], Any] | None, same: Callable[[Any, Any], Any] | None) -> list[Sample]:
    """An answer for each item that is spelt the same exactly within its group. A key of None is no answer."""
    labels: dict[Hashable, str] = {}
    candidates: dict[Hashable, list[tuple[Any, str]]] = {}
    taken: set[str] = set()

    def new_label(value: Any) -> str:
        label = str(value).encode(errors="replace").decode().strip() or repr(value)
        while label in taken:
            label += f" ({len(taken)})"
        taken.add(label)
        return label

    def by_comparing(value: Any) -> str:
        firsts = candidates.setdefault(None if same else _fingerprint(value), [])
        for first, label in firsts:
            if same(first, value) if same else _equal(first, value):
                return label
        firsts.append((value, new_label(value)))
        return firsts[-1][1]

    def label_of(value: Any) -> str | None:
        if value is None:
            return None
        try:
            known = labels.get(value)
        except TypeError:  # It cannot be hashed.
            return by_comparing(value)
        if known is None:
            known = labels[value] = by_comparing(value) if same else new_label(value)
        return known

    return [Sample(label_of(key(item) if key and item is not None else item)) for item in items]


def _fingerprint(value: Any, depth: int = 8) -> Hashable:
    """Something that equal values share and most others do not, so that few need be compared."""
    if isinstance(value, str | bytes | int | None):
        return value
    if isinstance(value, numbers.Number):
        return None if value != value else value  # Tables take two NaNs for equal.
    if depth == 0:
        return None
    if isinstance(value, np.ndarray | np.generic):
        return _fingerprint(value.tolist(), depth)
    if hasattr(value, "to_numpy") or hasattr(value, "tolist"):
        return _fingerprint(value.to_numpy() if hasattr(value, "to_numpy") else value.tolist(), depth - 1)
    if isinstance(value, Mapping):
        return frozenset((name, _fingerprint(item, depth - 1)) for name, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(_fingerprint(item, depth - 1) for item in value)
    if isinstance(value, set | frozenset):
        return frozenset(value)
    if dataclasses.is_dataclass(value):
        compared = [getattr(value, own.name) for own in dataclasses.fields(value) if own.compare]
        return _fingerprint(compared, depth - 1)
    return None


def _equal(a: Any, b: Any) -> bool:
    """Arrays and tables compare element by element."""
    if hasattr(a, "shape") or hasattr(b, "shape"):
        if getattr(a, "shape", None) != getattr(b, "shape", None):
            return False
        return bool(a.equals(b) if hasattr(a, "equals") else (a == b).all())
    return bool(a == b)
