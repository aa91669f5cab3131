"""Times `clr vote` on tables against a short query in DuckDB and in polars, as whole processes.

Give it a problems file with answers and verdicts, and one with whole replies. It repeats the first to 2 million rows.
The queries sum `score ^ 5` by problem and answer, and take the largest. They compare strings and check nothing.
"""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from measuring import side_by_side

ROWS, REPLIES, SAMPLES = 2_000_000, 200_000, 32

DUCKDB = r"""
import sys, duckdb
rows, answer = f"'{sys.argv[1]}'", "answer"
if sys.argv[2] == "replies":
    answer = r"regexp_extract(response, '\\boxed\{(.*)\}', 1)"
if sys.argv[2] == "problems":
    rows = f'''(select id problem_id, t.answer answer, list_avg(t.verdicts) score
        from (select id, unnest(trajectories) t from {rows}))'''
totals = f"select problem_id, {answer} a, sum(score ^ 5) total from {rows} where a is not null group by all"
duckdb.sql(f"copy (select problem_id, arg_max(a, total) from ({totals}) group by all) to '/dev/null' (format json)")
"""

POLARS = r"""
import sys, polars as pl
scan = {"csv": pl.scan_csv, "jsonl": pl.scan_ndjson, "parquet": pl.scan_parquet}[sys.argv[1].rpartition(".")[2]]
rows = scan(sys.argv[1], **({"schema_overrides": {"answer": pl.String}} if sys.argv[1].endswith("csv") else {}))
if sys.argv[2] == "replies":
    rows = rows.with_columns(answer=pl.col("response").str.extract(r"\\boxed\{(.*)\}"))
if sys.argv[2] == "problems":
    rows = rows.select("trajectories", problem_id="id").explode("trajectories").unnest("trajectories")
    rows = rows.with_columns(score=pl.col("verdicts").list.mean())
totals = rows.drop_nulls("answer").group_by("problem_id", "answer").agg(total=(pl.col("score") ** 5).sum())
totals.group_by("problem_id").agg(pl.col("answer").get(pl.col("total").arg_max())).collect().write_ndjson(sys.stdout)
"""


def repeated(path: Path, rows: int) -> pl.DataFrame:
    """A row for each sample, with the `number` of its problem."""
    problems = [json.loads(line)["trajectories"] for line in path.read_text().splitlines()]
    samples = [
        (number, own.get("answer"), own.get("text"), np.mean(own.get("verdicts") or [0.5]).round(4), own.get("tokens"))
        for number, problem in enumerate(problems)
        for own in problem
    ]
    schema = {"number": int, "answer": str, "response": str, "score": float, "tokens": int}
    once = pl.DataFrame(samples, schema, orient="row")
    turns = range(-(-rows // len(once)))
    table = pl.concat(once.with_columns(pl.col("number") + turn * len(problems)) for turn in turns).head(rows)
    return table.with_columns(problem_id=pl.format("problem_{}", "number"))


def shifted(answer: str | None, by: int) -> str | None:
    return answer and re.sub(r"\d+", lambda digits: str(int(digits[0]) + by), answer, count=1)


def tables(answers: Path, replies: Path) -> Iterator[tuple[str, pl.DataFrame]]:
    columns, real = ["problem_id", "answer", "score", "tokens"], repeated(answers, ROWS)
    yield "repeated", real[columns]
    moved = [shifted(answer, 7 * number) for number, answer in real["number", "answer"].iter_rows()]
    unique = real.with_columns(answer=pl.Series(moved))[columns]
    yield "seldom repeated", unique
    yield "the same, shuffled", unique.sample(fraction=1, shuffle=True, seed=0)
    # Invented: the first of a problem's few answers is the commonest.
    numbers = 10 * real["number"] + pl.Series(np.random.default_rng(0).geometric(0.55, ROWS))
    yield "whole numbers", real.with_columns(answer=numbers.cast(pl.String))[columns]
    yield "names", real.with_columns(answer="New Town " + numbers.cast(pl.String))[columns]
    yield "100 rows", real[columns].head(100)
    yield "replies", repeated(replies, REPLIES)["problem_id", "response", "score"]


def compare(name: str, file: Path) -> None:
    peers: list[list[str | Path]] = [[sys.executable, "-c", script, file, name] for script in (DUCKDB, POLARS)]
    ours, duckdb, polars = side_by_side(["clr", "vote", file, "--json"], *peers)
    ratios = [
        ours.cpu / duckdb.cpu,
        ours.clock / duckdb.clock,
        ours.megabytes / duckdb.megabytes,
        ours.cpu / polars.cpu,
    ]
    print(f"{name:20}{file.suffix:9}{ours.cpu:6.3f}{ours.megabytes:6.0f}", *(f"{ratio:9.2f}" for ratio in ratios))


def main() -> None:
    answers, replies = map(Path, sys.argv[1:])
    print(f"{'':29} CPU s    MB  over DuckDB's CPU, clock, memory; over polars' CPU")
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables(answers, replies):
            files = [Path(folder, f"table.{suffix}") for suffix in ("csv", "jsonl", "parquet")]
            table.write_csv(files[0])
            table.write_ndjson(files[1])
            table.write_parquet(files[2])
            for file in files:
                compare(name, file)
        problems = [json.loads(line) for line in answers.read_text().splitlines()]
        with (file := Path(folder, "problems.jsonl")).open("w") as lines:
            for number in range(ROWS // SAMPLES // 2):
                problem = problems[number % len(problems)] | {"id": f"problem_{number}"}
                print(json.dumps(problem, separators=(",", ":")), file=lines)
        compare("problems", file)


if __name__ == "__main__":
    main()
