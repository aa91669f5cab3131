import dataclasses
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import clr_vote
import numpy as np
import pandas as pd
import pytest


def columns(problem):
    return [[sample[name] for sample in problem["trajectories"]] for name in ("answer", "verdicts", "tokens")]


def problems(data):
    return [json.loads(line) for line in (data / "graded.jsonl").read_text().splitlines()]


def as_line(result):
    """The command leaves out the optional fields that are empty."""
    optional = {"confidence", "verified", "unfamiliar", "used", "cost", "stopped_by", "fields"}
    optional |= {"found_by", "left_out_because", "generator", "signals", "borrowed", "unchecked"}
    optional |= {"agreement", "removed_by", "field_tallies", "notes", "probability", "generators", "reply"}

    def kept(pairs):
        return {k: v for k, v in pairs if k != "audit" and not (k in optional and v in (None, [], {}))}

    return dataclasses.asdict(result, dict_factory=kept)


@pytest.mark.parametrize(
    ("flags", "options"),
    [([], {}), (["--m", 2, "--binary"], {"m": 2, "binary": True}), (["--method", "best-min"], {"method": "best-min"})],
)
def test_vote_gives_the_command_lines_results(clr, data, flags, options):
    lines = clr("vote", data / "graded.jsonl", "--json", "--audit", *flags)
    for problem, line in zip(problems(data), lines, strict=True):
        answers, verdicts, tokens = columns(problem)
        assert {"id": problem["id"], **as_line(clr_vote.vote(answers, verdicts, tokens=tokens, **options))} == line


def test_the_lazy_vote_does_too_and_passes_exceptions_through(clr, data):
    lines = clr("vote", data / "graded.jsonl", "--json", "--audit", "--lazy")
    for problem, line in zip(problems(data), lines, strict=True):
        answers, verdicts, tokens = columns(problem)
        assert {"id": line["id"], **as_line(clr_vote.vote_lazy(answers, verdicts.__getitem__, tokens=tokens))} == line
    with pytest.raises(KeyError):
        clr_vote.vote_lazy(["a", "b"], {}.__getitem__)


def test_evaluate_and_fit_do_too(clr, data, tmp_path):
    path = data / "graded.jsonl"
    assert [clr_vote.evaluate(path)] == [clr_vote.evaluate(problems(data))] == clr("eval", path, "--json")
    model = pickle.loads(pickle.dumps(clr_vote.fit(path)))
    model.save(tmp_path / "model.json")
    answers, verdicts, tokens = columns(problems(data)[0])
    line = clr("vote", path, "--json", "--model", tmp_path / "model.json")[0]
    assert clr_vote.vote(answers, verdicts, tokens=tokens, model=model).confidence == line["confidence"]


def test_evaluate_reads_files_with_the_command_lines_options(tmp_path):
    path = tmp_path / "samples.csv"
    path.write_text("item,said,gold\na,so 7,7\na,move=7 of 9,7\na,so 8,7\na,so 7,7\n")
    options = {"format": "flat", "column": {"id": "item", "text": "said"}, "last_number": True}
    assert clr_vote.evaluate(path, **options)["pass_at_1"] == 0.5
    assert clr_vote.evaluate(path, pattern=r"move=(\d)", **options)["pass_at_1"] == 0.75


def test_missing_answers_never_vote():
    result = clr_vote.vote([None, float("nan"), np.float32("nan"), pd.NA, "7"])
    assert (result.answer, result.left_out) == ("7", 4)


def test_a_policy_decides_as_the_command_line_does(clr, data):
    path = data.parent / "tests/stored/policy-1.json"
    policy = pickle.loads(pickle.dumps(clr_vote.Policy.load(path)))
    rows = np.loadtxt(data / "code-search.csv", delimiter=",", skiprows=1, usecols=range(2, 14))
    lines = clr("cost", "apply", path, data / "code-search.csv", "--json")
    assert [policy.should_call(row) for row in rows] == [line["call"] for line in lines]
    assert policy.score(dict(zip(policy.features, rows[0], strict=True))) == lines[0]["score"]


def test_batches_match_single_votes_in_any_dtype_and_stride():
    rng = np.random.default_rng(0)
    answers, tokens = rng.integers(-1, 3, (60, 6)), rng.integers(9, size=(60, 6))
    answers[0], answers[1] = -1, [2**32, 0, 2**32, 1, 2**33, 2**32]
    embeddings, directions = rng.normal(size=(60, 6, 5, 16))[..., ::2], rng.normal(size=(5, 8))
    verdicts = 1 / (1 + np.exp(-np.einsum("nkmd,md->nkm", embeddings, directions)))
    batch = clr_vote.vote_batch(answers, np.asfortranarray(verdicts), tokens=tokens.astype(np.uint8))
    for at, row in enumerate(answers):
        one = clr_vote.vote([None if a < 0 else a for a in row], verdicts[at], tokens=tokens[at])
        own = (batch.index[at], batch.score[at], batch.share[at], batch.decided_by[at])
        assert own == (-1 if one.index is None else one.index, one.score, one.share, one.decided_by)
    projected = clr_vote.vote_batch(answers, embeddings=embeddings, directions=directions, tokens=tokens)
    assert np.array_equal(projected.answer, batch.answer)
    assert np.allclose(pickle.loads(pickle.dumps(projected)).score, batch.score, rtol=1e-4)


@pytest.mark.parametrize(("count", "k", "claims", "dim"), [(150, 32, 5, 8), (700, 7, 3, 20), (3, 2500, 2, 70)])
@pytest.mark.parametrize("binary", [False, True])
def test_long_batches_of_embeddings_match_numpy(count, k, claims, dim, binary):
    rng = np.random.default_rng(1)
    answers, directions = rng.integers(3, size=(count, k)), rng.normal(size=(claims, dim))
    embeddings = rng.normal(size=(count, k, claims, dim))
    verdicts = 1 / (1 + np.exp(-np.einsum("nkmd,md->nkm", embeddings, directions)))
    weights = (verdicts > 0.5 if binary else verdicts).mean(axis=2) ** 5
    batch = clr_vote.vote_batch(answers, embeddings=embeddings, directions=directions, binary=binary)
    totals = np.stack([(weights * (answers == answer)).sum(axis=1) for answer in range(3)], axis=1)
    assert np.allclose(batch.score, totals[np.arange(count), batch.answer], rtol=1e-4)
    assert np.allclose(batch.score, totals.max(axis=1), atol=2e-3)
    embeddings[-1, 4, 1, 0] = np.inf
    with pytest.raises(clr_vote.ClrError, match=f"problem {count - 1}: trajectory 4, claim 1"):
        clr_vote.vote_batch(answers, embeddings=embeddings, directions=directions, binary=binary)


def test_errors_are_value_errors_that_name_the_place():
    for bad in (
        lambda: clr_vote.vote(["a", "b"], [[1], [1, "high"]]),
        lambda: clr_vote.vote_batch([[0, 1]], [[[1, 1], [1, 2]]]),
        lambda: clr_vote.vote_batch([[0, 1]], embeddings=[[[[1], [1]], [[1], [np.nan]]]], directions=[[1], [1]]),
    ):
        with pytest.raises(ValueError, match="trajectory 1, claim 1") as caught:
            bad()
        error = pickle.loads(pickle.dumps(caught.value))
        assert (error.trajectory, error.claim) == (1, 1)
    for bad in (
        lambda: clr_vote.vote([]),
        lambda: clr_vote.vote(["a"], m=-1),
        lambda: clr_vote.vote(["a"], [1, 1]),
        lambda: clr_vote.vote_batch([[0.5]]),
        lambda: clr_vote.vote_batch([[0, 1]], [[1]]),
        lambda: clr_vote.allocate_budget([1], -1),
    ):
        with pytest.raises(clr_vote.ClrError):
            bad()


def test_results_print_safely_and_everything_pickles():
    result = clr_vote.vote(["<b>", None], [True, None])
    assert 'winner: "<b>"' in str(result) and "<b>" not in result._repr_html_()
    assert pickle.loads(pickle.dumps(result)) == result
    lazy = clr_vote.LazyVote(["a", "b"])
    lazy.report(0, 0.5)
    assert lazy.next_to_verify() == pickle.loads(pickle.dumps(lazy)).next_to_verify() == [1]


def test_answers_on_threads_and_the_curiosity_functions():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(clr_vote.same_answer, ["1/2", "9^{9^{9^9}}"], ["0.5", "1"])) == [True, False]
    assert clr_vote.allocate_budget([1, 3], 9) == [2, 7]
    assert clr_vote.allocate_budget([0, 1, 9], 9, floor=1, cap=5) == [1, 3, 5]
    assert (clr_vote.mgpo_sampling_weight(0.5), clr_vote.mgpo_kl_weight(1)) == (1, 0.25)
    assert clr_vote.should_write_memory(0.9, clr_vote.learning_potential([-1, -2]))
    assert clr_vote.long2short_shifts([1, 3]) == pytest.approx([0.2, -0.2])


def test_the_readme_runs(snippets, upstream, data, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", upstream.url)
    monkeypatch.chdir(data.parents[2])
    assert len(snippets) == 9
    for snippet in snippets[:-1]:
        exec(snippet, {})


def test_the_audit_is_built_only_when_it_is_read():
    result = clr_vote.vote(["a", "b"], [0.9, 0.1])
    assert result.answer == "a" and "clusters" not in vars(result)
    assert [cluster.answer for cluster in result.clusters] == ["a", "b"]
    assert dataclasses.replace(result, answer="b").audit == result.audit
    assert not hasattr(result, "cluster")


def test_dicts_are_read_as_values_and_advice_names_keywords():
    samples = [{"answer": 10**30, "verdicts": np.array([1, 0.5])}, {"answer": np.int64(3), "tokens": np.int8(4)}]
    with pytest.warns(UserWarning, match="partly verified"):
        assert clr_vote.evaluate({"gold": str(10**30), "trajectories": samples})["pass_at_1"] == 0.5
    with pytest.raises(clr_vote.ClrError, match="problem 0: trajectory 0, claim 1"):
        clr_vote.evaluate({"gold": 1, "trajectories": [{"answer": 1, "verdicts": [1, float("nan")]}]})
    with pytest.raises(clr_vote.ClrError, match="see column="):
        clr_vote.fit({"trajectories": [{"answer": 1}]})
    endless = {}
    endless["trajectories"] = [endless]
    with pytest.raises(clr_vote.ClrError, match="nested"):
        clr_vote.evaluate(endless)
