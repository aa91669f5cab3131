"""Vote over a Ray Dataset with a row for each sample. It needs the extra `clr-vote[ray]`."""

import zlib
from typing import Any

import numpy as np
import pyarrow as pa
import ray
from ray.data import Dataset

from . import ClrError, vote
from ._columns import distinct, vote_columns

__all__ = ["vote_dataset"]

# Stated, because a problem that abstains would otherwise give its shard other types.
_FIELDS = {
    "answer": pa.string(),
    "index": pa.int64(),
    "score": pa.float64(),
    "share": pa.float64(),
    "decided_by": pa.string(),
    "left_out": pa.int64(),
    "unverified": pa.int64(),
    "confidence": pa.float64(),
}


_BLOCK = "__clr_block"
# Each block is a task, which costs Ray about as much as voting on a thousand problems.
_BLOCKS_PER_CPU = 4
# A cluster that scales itself may have no CPUs yet.
_FEWEST_BLOCKS = 16


def _default_blocks() -> int:
    cpus = ray.cluster_resources().get("CPU", 0) if ray.is_initialized() else 0
    return max(_FEWEST_BLOCKS, _BLOCKS_PER_CPU * int(cpus))


def _with_block(rows: pa.Table, id: str, blocks: int) -> pa.Table:
    ids, places = distinct(rows[id])
    # Python's own hash of a string differs from one worker to the next.
    block_of = np.array([zlib.crc32(str(value).encode()) % blocks for value in ids], np.int64)
    return rows.append_column(_BLOCK, pa.array(block_of[places]))


def _one_by_one(problems: list[tuple[str, int]], columns: list[Any], options: dict[str, Any]) -> list[dict[str, Any]]:
    outcomes, first = [], 0
    for name, end in problems:
        answers, scores, tokens = (None if column is None else column[first:end].to_pylist() for column in columns)
        try:
            outcomes.append(vars(vote(answers or [], scores, tokens=tokens, **options)))
        except ClrError as error:
            raise error.in_problem(name) from None
        first = end
    return outcomes


def _vote_on_block(rows: pa.Table, names: list[str | None], options: dict[str, Any]) -> pa.Table:
    id, order, *evidence = names
    if pa.types.is_dictionary(rows[id].type):
        rows = rows.set_column(rows.column_names.index(id), id, rows[id].cast(rows[id].type.value_type))
    rows = rows.sort_by([(id, "ascending"), (order, "ascending")])
    ids, places = distinct(rows[id])
    ends = np.cumsum(np.bincount(places.astype(np.intp)))
    problems = [(str(name), end) for name, end in zip(ids, ends.tolist(), strict=True)]
    answers, scores, tokens = columns = [None if name is None else rows[name] for name in evidence]
    # These call Python for each sample or speak of one problem, and a whole completion holds several samples.
    if options.keys() & {"key", "same", "signals", "generators"} or pa.types.is_struct(rows[evidence[0]].type):
        outcomes = _one_by_one(problems, columns, options)
    else:
        outcomes = vote_columns(problems, answers, scores, tokens, **options)
    fields = {name: pa.array([outcome.get(name) for outcome in outcomes], kind) for name, kind in _FIELDS.items()}
    return pa.table({"id": rows[id].take(ends - 1), **fields})


def vote_dataset(
    samples: Dataset,
    *,
    id: str = "problem_id",
    order: str = "sample_id",
    answer: str = "answer",
    score: str | None = "score",
    tokens: str | None = "tokens",
    blocks: int | None = None,
    **options: Any,
) -> Dataset:
    """Group `samples` by problem and vote, giving a row for each problem, in no set order.

    The named arguments are columns; `score` holds one verdict or a list. `order` ranks a problem's samples, so that
    ties fall the same way however they were sharded. `options` go to `clr_vote.vote`. The problems are dealt into
    so many `blocks`, each of which is voted on in one call and must fit in a worker's memory. By default there
    are four for each CPU of the cluster, and at least 16.
    """
    if blocks is None:
        blocks = _default_blocks()
    if blocks < 1:
        raise ClrError("blocks must be at least 1")
    names = [id, order, answer, score, tokens]
    dealt = samples.select_columns([name for name in names if name is not None]).map_batches(
        lambda rows: _with_block(rows, id, blocks), batch_format="pyarrow", batch_size=None
    )
    grouped = dealt.groupby(_BLOCK, num_partitions=blocks)
    return grouped.map_groups(lambda rows: _vote_on_block(rows, names, options), batch_format="pyarrow")
