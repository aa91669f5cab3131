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


COLUMNS = ["problem_id", "sample_id", "answer", "score", "tokens"]


def block(answer, score, seed=0):
    import pyarrow as pa

    rng = random.Random(seed)
    rows = [(f"p{p}", at, answer(rng), score(rng), rng.randrange(3)) for p in range(30) for at in range(1 + p % 7)]
    shuffled = rng.sample(rows, len(rows))
    return rows, pa.Table.from_pylist([dict(zip(COLUMNS, row, strict=True)) for row in shuffled])


@pytest.mark.parametrize(
    "answer, options",
    [
        (lambda rng: rng.choice(["0.5", "1/2", "3", " ", None]), {}),
        (lambda rng: rng.choice([1, 2, None]), {"m": 2, "method": "best-min"}),
        (lambda rng: rng.choice(["Answer: B", "(b)", "C"]), {"choices": "A,B,C", "binary": True}),
        (lambda rng: {"team": rng.choice("ab"), "why": rng.choice("xyz")}, {}),
        (lambda rng: [rng.randrange(2), rng.randrange(2)], {}),
        (lambda rng: rng.choice(["a", "A", "b"]), {"key": str.lower}),
        (lambda rng: None, {}),
    ],
)
@pytest.mark.parametrize(
    "score",
    [
        lambda rng: rng.choice([None, rng.random()]),
        lambda rng: rng.choice([None, [], [rng.random()], [rng.random(), 1.0]]),
        lambda rng: rng.choice(["0.25", "1", ""]),
        lambda rng: rng.random() < 0.5,
        lambda rng: None,
    ],
)
def test_a_block_votes_as_each_of_its_problems_does(answer, options, score):
    from clr_vote.ray import _vote_on_block

    rows, table = block(answer, score)
    outcomes = _vote_on_block(table, COLUMNS, options).to_pylist()
    assert len(outcomes) == 30
    for outcome in outcomes:
        name = outcome.pop("id")
        answers, scores, tokens = zip(*(row[2:] for row in rows if row[0] == name), strict=True)
        if "choices" in options:  # The column holds answers, and no replies to be searched.
            answers = [{"answer": own} for own in answers]
        alone = clr_vote.vote(answers, scores, tokens=tokens, **options)
        expected = {field: getattr(alone, field) for field in outcome}
        # A table's list is spelt as the command spells it.
        assert str(outcome).replace(", ", ",") == str(expected).replace(", ", ",")


@pytest.mark.parametrize("score, tokens", [([0.5, 1.5], [1, 1]), ([[1.0], [1.0, None]], [1, 1]), ([1, 1], [1, -1])])
def test_an_error_in_a_block_names_its_problem_and_sample(score, tokens):
    import pyarrow as pa
    from clr_vote.ray import _vote_on_block

    table = pa.table([["a", "b", "b"], [0, 0, 1], ["1"] * 3, score[:1] + score, tokens[:1] + tokens], COLUMNS)
    with pytest.raises(clr_vote.ClrError, match="problem b: trajectory 1") as raised:
        _vote_on_block(table, COLUMNS, {})
    assert raised.value.trajectory == 1
