import json
import os
import random
import tempfile

import clr_vote
import pytest

# Before Ray is imported: no usage reports, and loopback only.
os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
ray = pytest.importorskip("ray")


def test_the_recipe_equals_a_single_process(data, snippets, tmp_path, monkeypatch):
    import pyarrow as pa
    import pyarrow.parquet as pq

    expected, rows = {}, []
    for line in (data / "graded.jsonl").read_text().splitlines():
        problem = json.loads(line)
        answers, verdicts, tokens = (
            [s[name] for s in problem["trajectories"]] for name in ("answer", "verdicts", "tokens")
        )
        answers = answers if expected else [None] * len(answers)
        result = clr_vote.vote(answers, verdicts, tokens=tokens)
        expected[problem["id"]] = (result.answer, result.index, result.score)
        for at, (answer, score, length) in enumerate(zip(answers, verdicts, tokens, strict=True)):
            rows.append(
                {"problem_id": problem["id"], "sample_id": at, "answer": answer, "score": score, "tokens": length}
            )
    random.Random(0).shuffle(rows)
    (tmp_path / "samples").mkdir()
    for shard in range(4):
        pq.write_table(pa.Table.from_pylist(rows[shard::4]), tmp_path / f"samples/{shard}.parquet")

    monkeypatch.chdir(tmp_path)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as state:
        ray.init(
            "local",
            num_cpus=2,
            include_dashboard=False,
            _node_ip_address="127.0.0.1",
            _temp_dir=state,
            object_store_memory=200 << 20,
        )
        try:
            assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
            exec(snippets[-1], {})
        finally:
            ray.shutdown()
    votes = pq.read_table("votes").to_pylist()
    assert len(votes) == len(expected)
    assert {row["id"]: (row["answer"], row["index"], row["score"]) for row in votes} == expected
