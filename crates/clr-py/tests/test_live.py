"""The engine in this process."""

import asyncio
import copy
import pickle

import clr_vote
import pytest

MESSAGES = [{"role": "user", "content": "How is it?"}]
TOOLS = [{"type": "function", "function": {"name": "weather"}}]


def test_a_conversation_goes_in_and_the_winning_completion_comes_out(upstream):
    engine = pickle.loads(pickle.dumps(clr_vote.Engine(upstream.url, "toy")))
    solution = engine.solve(MESSAGES, tools=TOOLS, top_p=0.5)
    assert "Paris" in solution.message["tool_calls"][0]["function"]["arguments"]
    assert solution.usage["total_tokens"] == 15 * solution.calls == 15 * len(upstream.requests)
    assert solution.completion["usage"]["total_tokens"] == 15
    assert upstream.requests[0] == {"model": "toy", "messages": MESSAGES, "tools": TOOLS, "top_p": 0.5}
    assert asyncio.run(engine.asolve("How is it?", temperature=0)).stopped_by == "temperature"
    with pytest.raises(clr_vote.ServerError, match="too long") as raised:
        engine.solve([{"role": "user", "content": "fail"}])
    assert raised.value.status == 400


def test_scorers_may_be_functions_or_coroutines(upstream):
    def plain(messages, reply):
        assert messages == MESSAGES
        return 3 if reply == "negative" else -3

    async def waiting(messages, reply):
        return [plain(messages, reply)]

    def broken(messages, reply):
        raise KeyError("of the scorer")

    def both_ways(scorer):
        engine = clr_vote.Engine(upstream.url, "toy", k=4, scorers={"rm": scorer}, signal="rm:logit")
        return [lambda: engine.solve(MESSAGES), lambda: asyncio.run(engine.asolve(MESSAGES))]

    for solve in both_ways(plain) + both_ways(waiting):
        solution = solve()
        assert (solution.answer, solution.votes, solution.calls) == ("negative", 1, 8)
        assert all("rm" in sample["signals"] for sample in solution.problem["trajectories"])
    for solve in both_ways(broken):
        with pytest.raises(KeyError, match="of the scorer"):
            solve()


def test_scores_count_on_any_scale_unless_samples_are_only_counted(upstream):
    scorers = {"rm": lambda messages, reply: 30 if reply == "negative" else -4}
    for verify, answer in [(None, "negative"), ("none", "positive")]:
        engine = clr_vote.Engine(upstream.url, "toy", k=4, first=4, scorers=scorers, verify=verify)
        assert engine.solve(MESSAGES).answer == answer


def test_a_request_with_side_effects_is_sent_once(upstream):
    solution = clr_vote.Engine(upstream.url, "toy").solve(MESSAGES, tools=[{"type": "mcp", "name": "pay"}])
    assert (solution.stopped_by, len(upstream.requests)) == ("side_effects", 1)


def test_cancelling_cancels_the_requests(upstream):
    async def cancelled(engine):
        task = asyncio.create_task(engine.asolve([{"role": "user", "content": "hang"}]))
        for _ in range(2):
            assert await asyncio.to_thread(upstream.arrived.acquire, timeout=30)
        task.cancel()

    engine = clr_vote.Engine(upstream.url, "toy")
    asyncio.run(cancelled(engine))
    assert all(upstream.dropped.acquire(timeout=30) for _ in range(2))


def test_a_server_that_hangs_is_given_up_on_after_the_timeout(upstream):
    engine = clr_vote.Engine(upstream.url, "toy", timeout=0.5)
    with pytest.raises(clr_vote.ServerError):
        engine.solve([{"role": "user", "content": "hang"}])
    assert all(upstream.dropped.acquire(timeout=30) for _ in upstream.requests)


def test_no_pickle_or_repr_holds_a_key(upstream, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-of-the-environment")
    generator = clr_vote.Generator("toy", api_key="secret-of-a-generator")
    engines = [
        clr_vote.Engine(upstream.url, "toy", k=1),
        clr_vote.Engine(upstream.url, "toy", k=1, api_key="secret-passed-in"),
        clr_vote.Engine(upstream.url, k=1, generators=[generator]),
    ]
    pickled = pickle.dumps([*engines, generator])
    assert b"secret" not in pickled and "secret" not in repr([vars(engine) for engine in engines])
    monkeypatch.setenv("OPENAI_API_KEY", "of-the-worker")
    for engine in [*pickle.loads(pickled)[:3], copy.deepcopy(engines[1])]:
        engine.solve(MESSAGES)
    assert upstream.keys == ["Bearer of-the-worker", None, None, "Bearer secret-passed-in"]
    with pytest.raises(TypeError, match="holds a key"):
        pickle.dumps(clr_vote.Engine(upstream.url + "?api_key=secret", "toy"))


def test_choosing_the_verdicts_turns_the_checks_on(upstream):
    clr_vote.Engine(upstream.url, "toy", signal="verdicts")
    with pytest.raises(clr_vote.ClrError, match="claims must be checked"):
        clr_vote.Engine(upstream.url, "toy", signal="verdicts", verify="none")


def test_an_engine_abstains_below_its_least_share(upstream):
    # Every fourth reply dissents.
    for least, answer in [(0.75, "positive"), (0.8, None)]:
        engine = clr_vote.Engine(upstream.url, "toy", k=4, adaptive=False, min_share=least)
        solution = engine.solve([{"role": "user", "content": "How is it?"}])
        assert (solution.answer, solution.message["content"]) == (answer, "positive")
    assert solution.notes[0].startswith("only 75% of the samples agree")
    with pytest.raises(clr_vote.ClrError, match="needs a strategy"):
        clr_vote.Engine(upstream.url, "toy", min_confidence=0.5)
