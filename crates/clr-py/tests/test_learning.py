"""Signals, fitting and strategies give what the command does."""

import json
import pickle

import clr_vote
import pytest


@pytest.fixture
def problems(data):
    return [json.loads(line) for line in (data / "models.jsonl").read_text().splitlines()]


def test_a_fitted_vote_on_signals_and_generators(data, problems, clr, tmp_path):
    for options in [{}, {"unlabelled": True}, {"max_error": 0.05}]:
        model = clr_vote.fit(problems, **options)
        assert "the signal judge" in model.describe()
        model.save(tmp_path / "model.json")
        printed = clr("vote", data / "models.jsonl", "--model", tmp_path / "model.json", "--json")
        for problem, line in zip(problems[:40], printed, strict=False):
            column = {name: [sample[name] for sample in problem["trajectories"]] for name in problem["trajectories"][0]}
            result = clr_vote.vote(
                column["answer"], signals=column["signals"], generators=column["generator"], model=model
            )
            assert (result.index, result.confidence) == (line["index"], line.get("confidence"))
    with pytest.raises(clr_vote.ClrError, match="relies on `judge`"):
        clr_vote.vote(["1", "2"], model=model)


def test_signals_and_log_probs_as_verdicts():
    assert clr_vote.vote(list("aab"), signals={"rm": [-2, None, 3]}, signal="rm:logit").answer == "b"
    logprobs = [{"content": [{"logprob": value}]} for value in (-3, -3, -0.1)]
    choices = [
        {"message": {"role": "assistant", "content": f"\\boxed{{{answer}}}"}, "logprobs": own}
        for answer, own in zip("112", logprobs, strict=True)
    ]
    assert clr_vote.vote(choices, method="deepconf-10").answer == "2"
    with pytest.raises(clr_vote.ClrError, match="no sample has the signal"):
        clr_vote.vote(list("ab"), signals={"rm": [1, 2]}, signal="mr")


def test_a_strategy_drives_the_users_functions_as_the_command_replays_it(data, problems, clr, tmp_path):
    strategy = pickle.loads(pickle.dumps(clr_vote.tune(problems, cost=6, price={"judge": 0.25})))
    tuned = ["--cost", 6, "--price", "judge=0.25", "--out", tmp_path / "s.json", "--json"]
    assert [strategy.report] == clr("tune", data / "models.jsonl", *tuned)
    assert str(clr_vote.Strategy.load(tmp_path / "s.json")) == str(strategy)
    replayed = clr("vote", data / "models.jsonl", "--strategy", tmp_path / "s.json", "--json")
    for problem, line in zip(problems, replayed, strict=True):
        left = list(problem["trajectories"])

        def sample(generator, left=left):
            return left.pop([own["generator"] for own in left].index(generator))

        result = strategy.run(sample, lambda signal, drawn: drawn["signals"][signal])
        assert result.original is problem["trajectories"][line["index"]]
        assert (result.cost, result.confidence) == (line["cost"], line["confidence"])


def test_purchases_are_taken_once_and_failures_cost_nothing(data):
    run = clr_vote.Strategy.load(data.parent / "tests/stored/strategy-1.json").start()
    [first] = run.purchases()
    run.deliver(first, None)
    with pytest.raises(clr_vote.ClrError, match="delivered before"):
        run.deliver(first, "7")
    run.deliver(run.purchases()[0], "7")
    result = run.finish()
    assert (result.answer, result.cost) == ("7", 1)


def test_a_model_and_a_strategy_hold_their_rules():
    def sample(nth, right):
        return {"id": nth, "team": "billing" if right else "technical"}

    def problem(place):
        grades = [(place + nth) % 4 > 0 for nth in range(8)]
        return {"trajectories": [{"answer": json.dumps(sample(n, ok)), "correct": ok} for n, ok in enumerate(grades)]}

    problems = [problem(place) | {"id": str(place)} for place in range(40)]
    answers = [sample(nth, nth > 1) for nth in range(8)]
    assert clr_vote.vote(answers, model=clr_vote.fit(problems, ignore_field="id")).votes == 6
    drawn = iter(answers[2:] * 2)
    result = clr_vote.tune(problems, cost=5, ignore_field="id").run(lambda _: next(drawn))
    assert result.votes == result.answered > 1


def test_a_study_has_the_commands_rows_and_scores_what_was_learned_elsewhere(data, clr, tmp_path):
    path, saved, lines = data / "models.jsonl", tmp_path / "strategy.json", tmp_path / "lines.jsonl"
    strategy = clr_vote.tune(path, cost=6, unlabelled=True, price={"judge": 0.25})
    flags = ["--unlabelled", "--cost", "6", "--price", "judge=0.25", "--json"]
    assert [strategy.report] == clr("tune", path, *flags, "--out", saved)
    assert "agreement" in strategy.report and "accuracy" not in strategy.report

    report = clr_vote.evaluate(path, strategy=strategy, baseline="one-sample", frontier=False, per_problem=True)
    flags = ["--strategy", saved, "--baseline", "one-sample", "--no-frontier", "--json"]
    per_problem = report.pop("per_problem")
    assert [report] == clr("eval", path, *flags, "--per-problem", lines)
    assert per_problem == [json.loads(line) for line in lines.read_text().splitlines()]
    assert report["baseline"] == "one sample" and report["methods"]["strategy"]["vs_baseline"][0] > 0.1

    with pytest.raises(clr_vote.ClrError, match="cost or agreement"):
        clr_vote.tune(path, accuracy=0.8, unlabelled=True)
    with pytest.raises(clr_vote.ClrError, match="either a model or a strategy"):
        clr_vote.evaluate(path, model=clr_vote.fit(path), strategy=strategy)


def test_under_a_model_each_cluster_says_what_speaks_for_it(data):
    model = clr_vote.fit(data / "models.jsonl", signal="judge")
    replies = [r"First \boxed{1}", r"Second \boxed{1}", r"Third \boxed{2}"]
    result = clr_vote.vote(replies, signals={"judge": [2, 3, 9]}, generators=["small", "small", "large"], model=model)
    chosen, other = result.clusters
    assert (chosen.reply, other.generators, other.signals) == (replies[2], {"small": 2}, {"judge": 2.5})
    assert chosen.probability > other.probability and "model decided by: signal judge +" in result.audit


def test_evaluate_says_what_voting_did_on_each_route(data):
    report = clr_vote.evaluate(data.parent / "tests/stored/served-1-routes.jsonl", by="route")
    assert (report["served"]["requests"], report["served"]["calls"]) == (3, 12)
    assert {route: own["served"]["abstained"] for route, own in report["by"].items()} == {
        "agent": 0,
        "strict": 1,
        "trial": 0,
    }
