"""Votes on all the problems of an Arrow table that has a row for each sample."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from . import _core
from ._answers import Sample
from ._errors import ClrError, count
from ._vote import read_samples, settings, verdict_row

_KIND = {"answer": None, "choices": None, "field": None, "ignore_field": None, "exact": False}


class Columns(NamedTuple):
    """Samples as the engine takes them. `src/columns.rs` says what each field holds."""

    problems: list[tuple[str, int]]
    answers: list[Sample]
    answer_of: NDArray[np.uintp]
    verdicts: NDArray[np.float32]
    verdict_ends: NDArray[np.uintp]
    lengths: NDArray[np.uintp]


def distinct(column: pa.ChunkedArray) -> tuple[list[Any], NDArray[np.uintp]]:
    """The values of `column`, and each row's place among them. Plain values are listed once each."""
    if pa.types.is_nested(column.type) or pa.types.is_dictionary(column.type):
        return column.to_pylist(), np.arange(len(column), dtype=np.uintp)
    values = pc.unique(column)
    return values.to_pylist(), pc.index_in(column, value_set=values).to_numpy().astype(np.uintp)


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind))


def _verdicts(scores: pa.ChunkedArray) -> tuple[NDArray[np.float32], NDArray[np.uintp]]:
    """All verdicts, and where each row's end. A null row has none, and a null in a list is NaN."""
    is_a_list = pa.types.is_list(scores.type) or pa.types.is_large_list(scores.type)
    if _is_numeric(scores.type):
        values, counts = scores.drop_null(), scores.is_valid()
    else:
        if not (is_a_list and _is_numeric(scores.type.value_type)):
            scores = pa.chunked_array([[verdict_row(row) for row in scores.to_pylist()]], pa.list_(pa.float64()))
        values, counts = pc.list_flatten(scores), pc.list_value_length(scores).fill_null(0)
    return values.cast(pa.float32(), safe=False).to_numpy(), np.cumsum(counts.to_numpy(), dtype=np.uintp)


def _lengths(tokens: pa.ChunkedArray, problems: list[tuple[str, int]]) -> NDArray[np.uintp]:
    if pa.types.is_integer(tokens.type) and not tokens.null_count and pc.min(tokens).as_py() >= 0:
        lengths: NDArray[np.uintp] = tokens.to_numpy().astype(np.uintp)
        return lengths
    values, first = tokens.to_pylist(), 0
    for name, end in problems:
        try:
            values[first:end] = [count(value, "tokens", at) for at, value in enumerate(values[first:end])]
        except ClrError as error:
            raise error.in_problem(name) from None
        first = end
    return np.array(values, dtype=np.uintp)


def vote_columns(
    problems: list[tuple[str, int]],
    answers: pa.ChunkedArray,
    scores: pa.ChunkedArray | None,
    tokens: pa.ChunkedArray | None,
    **options: Any,
) -> list[dict[str, Any]]:
    """The outcome of each of `problems`, which are an id and the row after its last. `options` are those of `vote`."""
    kind = {name: options.pop(name, default) for name, default in _KIND.items()}
    model = options.get("model")
    items, answer_of = distinct(answers)
    samples, kind = read_samples(items, kind, None, None, model and model._native)
    verdicts, ends = _verdicts(pa.chunked_array([pa.nulls(len(answers), pa.float32())]) if scores is None else scores)
    lengths = np.zeros(0, np.uintp) if tokens is None else _lengths(tokens, problems)
    columns = Columns(problems, samples, answer_of, verdicts, ends, lengths)
    outcomes, said = _core.vote_columns(columns, settings(kind, **options))
    for warning in sorted(said):
        warnings.warn(warning, stacklevel=2)
    return outcomes
