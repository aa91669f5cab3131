"""Vote over a Ray Dataset with a row for each sample. It needs the extra `clr-vote[ray]`."""

from typing import Any

import pyarrow as pa
from ray.data import Dataset

from . import ClrError, vote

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


def vote_dataset(
    samples: Dataset,
    *,
    id: str = "problem_id",
    order: str = "sample_id",
    answer: str = "answer",
    score: str | None = "score",
    tokens: str | None = "tokens",
    **options: Any,
) -> Dataset:
    """Group `samples` by problem and vote, giving a row for each problem, in no set order.

    The named arguments are columns; `score` holds one verdict or a list. `order` ranks a problem's samples, so that
    ties fall the same way however they were sharded. `options` go to `clr_vote.vote`.
    """

    def vote_on(group: pa.Table) -> pa.Table:
        rows = group.sort_by(order).to_pydict()
        try:
            result = vote(rows[answer], rows.get(score), tokens=rows.get(tokens), **options)
        except ClrError as error:
            raise ClrError(f"problem {rows[id][0]}: {error}", error.trajectory, error.claim) from None
        fields = {name: pa.array([getattr(result, name)], kind) for name, kind in _FIELDS.items()}
        return pa.table({"id": group[id][:1], **fields})

    columns = [name for name in (id, order, answer, score, tokens) if name is not None]
    return samples.select_columns(columns).groupby(id).map_groups(vote_on, batch_format="pyarrow")
