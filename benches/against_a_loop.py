"""Times Python's `vote` against a loop that sums by string, and `vote_table` against polars and pandas.

Give it a problems file with answers and verdicts. The other side compares strings and checks nothing.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import clr_vote
import numpy as np
import polars as pl
from against_duckdb import ROWS, repeated, shifted

Pool = tuple[list[str | None], list[list[float]]]


def by_loop(answers: list[str | None], verdicts: list[list[float]]) -> str | None:
    totals: dict[str, float] = {}
    for answer, row in zip(answers, verdicts, strict=True):
        if answer is not None and row:
            totals[answer] = totals.get(answer, 0) + (sum(row) / len(row)) ** 5
    return max(totals, key=totals.__getitem__, default=None)


def by_polars(table: pl.DataFrame) -> pl.DataFrame:
    totals = table.drop_nulls("answer").group_by("problem_id", "answer").agg(total=(pl.col("score") ** 5).sum())
    return totals.group_by("problem_id").agg(pl.col("answer").get(pl.col("total").arg_max()))


def by_pandas(table: Any) -> Any:
    totals = table.assign(total=table["score"] ** 5).groupby(["problem_id", "answer"], as_index=False)["total"].sum()
    return totals.loc[totals.groupby("problem_id")["total"].idxmax()]


def cpu_seconds(work: Callable[[Any], Any], given: Any) -> float:
    start = time.process_time()
    work(given)
    return time.process_time() - start


def medians(ours: Callable[[Any], Any], theirs: Callable[[Any], Any], inputs: list[Any]) -> list[float]:
    return list(np.median([[cpu_seconds(work, given) for work in (ours, theirs)] for given in inputs], axis=0))


def on_pools(name: str, rounds: list[list[Pool]]) -> None:
    def on_each(vote: Callable[..., Any]) -> Callable[[list[Pool]], None]:
        def work(pools: list[Pool]) -> None:
            for answers, verdicts in pools:
                vote(answers, verdicts)

        return work

    ours, theirs = (1e6 * own / len(rounds[0]) for own in medians(on_each(clr_vote.vote), on_each(by_loop), rounds))
    print(f"vote, {name}: {ours:.1f} µs against the loop's {theirs:.1f}, or {ours / theirs:.2f} times as long")


def main() -> None:
    file = Path(sys.argv[1])
    problems = [json.loads(line)["trajectories"] for line in file.read_text().splitlines()]
    real = [([own["answer"] for own in problem], [own["verdicts"] for own in problem]) for problem in problems]
    rng = np.random.default_rng(0)
    turns = range(0, 9 * len(real), len(real))
    on_pools("real answers again and again", [real] * 9)
    moved = [
        [([shifted(own, turn + at) for own in all], rows) for at, (all, rows) in enumerate(real)] for turn in turns
    ]
    on_pools("real answers that seldom repeat", moved)
    for name, form in [("whole numbers", "{}"), ("names", "New Town {}")]:
        draws = [[10 * (turn + at) + rng.geometric(0.55, 32) for at in range(len(real))] for turn in turns]
        on_pools(name, [[([*map(form.format, own)], rng.random((32, 5)).tolist()) for own in all] for all in draws])
    table = repeated(file, ROWS)["problem_id", "answer", "score", "tokens"]
    peers: list[tuple[Callable[[Any], Any], Any]] = [(by_polars, table), (by_pandas, table.to_pandas())]
    for peer, frame in peers:
        ours, theirs = medians(clr_vote.vote_table, peer, [frame] * 5)
        print(f"vote_table: {ours:.2f} CPU s, {peer.__name__}: {theirs:.2f}, or {ours / theirs:.2f} times as long")


if __name__ == "__main__":
    main()
