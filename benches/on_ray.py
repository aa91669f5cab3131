"""Times `vote_dataset` on a local Ray, beside the same grouping with a Python call for each problem."""

import os
import tempfile
import time

# Before Ray is imported: no usage reports, and loopback only.
os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")

import clr_vote
import numpy as np
import pyarrow as pa
import ray
from clr_vote.ray import vote_dataset

PROBLEMS, SAMPLES, SHARDS = 50_000, 16, 8


def invented_shards() -> list[pa.Table]:
    rng = np.random.default_rng(0)
    rows = rng.permutation(PROBLEMS * SAMPLES)
    table = pa.table(
        {
            "problem_id": [f"p{row // SAMPLES}" for row in rows],
            "sample_id": rows % SAMPLES,
            "answer": (rows // SAMPLES + rng.integers(4, size=len(rows))).astype(str),
            "score": rng.random(len(rows)),
            "tokens": rng.integers(50, 500, len(rows)),
        }
    )
    return [table.take(np.arange(shard, len(rows), SHARDS)) for shard in range(SHARDS)]


def one_problem(group: pa.Table) -> pa.Table:
    rows = group.sort_by("sample_id").to_pydict()
    result = clr_vote.vote(rows["answer"], rows["score"], tokens=rows["tokens"])
    return pa.table({"id": rows["problem_id"][:1], "index": [result.index]})


def timed(votes: ray.data.Dataset) -> tuple[float, dict[str, int]]:
    start = time.perf_counter()
    done = votes.materialize()
    seconds = time.perf_counter() - start
    return seconds, {row["id"]: row["index"] for row in done.take_all()}


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as state:
        ray.init("local", include_dashboard=False, _node_ip_address="127.0.0.1", _temp_dir=state)
        try:
            samples = ray.data.from_arrow(invented_shards())
            timed(vote_dataset(samples))  # Starts the workers, so that neither side pays for that.
            theirs, expected = timed(samples.groupby("problem_id").map_groups(one_problem, batch_format="pyarrow"))
            ours, winners = timed(vote_dataset(samples))
        finally:
            ray.shutdown()
    assert winners == expected
    print(f"a call for each problem {theirs:.1f} s, vote_dataset {ours:.1f} s: {theirs / ours:.1f}x")


if __name__ == "__main__":
    main()
