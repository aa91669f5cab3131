"""Vote over a Ray Dataset with a row for each sample. It needs the extra `clr-vote[ray]`."""

import itertools
import zlib
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import ray
from ray.data import Dataset

from . import ClrError, vote, vote_table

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
_EVIDENCE = ("answer", "score", "tokens")

_BLOCK = "__clr_block"
# Each block is a task, which costs Ray about as much as voting on a thousand problems.
_BLOCKS_PER_CPU = 4
# A cluster that scales itself may have no CPUs yet.
_FEWEST_BLOCKS = 16


def _default_blocks() -> int:
    cpus = ray.cluster_resources().get("CPU", 0) if ray.is_initialized() else 0
    return max(_FEWEST_BLOCKS, _BLOCKS_PER_CPU * int(cpus))


def _with_block(rows: pa.Table, id: str, blocks: int) -> pa.Table:
    ids = _plain(rows[id])
    distinct = pc.unique(ids)
    # Python's own hash of a string differs from one worker to the next.
    block_of = pa.array([zlib.crc32(str(value).encode()) % blocks for value in distinct.to_pylist()], pa.int64())
    return rows.append_column(_BLOCK, block_of.take(pc.index_in(ids, value_set=distinct)))


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def _one_by_one(samples: pa.Table, options: dict[str, Any]) -> pa.Table:
    ids, outcomes = [], []
    for name, group in itertools.groupby(samples.to_pylist(), lambda row: row["id"]):
        rows = list(group)
        answers, scores, tokens = ([row[role] for row in rows] if role in rows[0] else None for role in _EVIDENCE)
        try:
            outcomes.append(vote(answers or [], scores, tokens=tokens, **options))
        except ClrError as error:
            raise error.in_problem(name) from None
        ids.append(name)
    fields = {name: pa.array([getattr(own, name) for own in outcomes], kind) for name, kind in _FIELDS.items()}
    return pa.table({"id": pa.array(ids, samples["id"].type), **fields})


def _vote_on_block(rows: pa.Table, names: list[str | None], options: dict[str, Any]) -> pa.Table:
    roles = ("id", "order", *_EVIDENCE)
    samples = pa.table({role: _plain(rows[name]) for role, name in zip(roles, names, strict=True) if name is not None})
    samples = samples.sort_by([("id", "ascending"), ("order", "ascending")]).drop_columns("order")
    # These call Python for each sample or speak of one problem, and a struct may be a whole completion.
    if options.keys() & {"key", "same", "signals", "generators"} or pa.types.is_struct(samples["answer"].type):
        return _one_by_one(samples, options)
    try:
        votes = vote_table(samples, format="flat", **options)
    except ClrError:
        if "strategy" not in options:
            _one_by_one(samples, options)  # A row's number in a block is of no use, and this names its problem.
        raise
    return votes.select(list(_FIELDS)).add_column(0, "id", votes["id"].cast(samples["id"].type))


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
    ties fall the same way however they were sharded. `options` go to `clr_vote.vote_table`, and may also be `key`
    or `same`. The problems are dealt into so many `blocks`, each of which is voted on in one call and must fit in a
    worker's memory. By default there are four for each CPU of the cluster, and at least 16.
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
