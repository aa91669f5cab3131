"""The command, Python and the server give the same winner. All replies are invented."""

import json
import random
import subprocess
import urllib.request

import anthropic
import clr_vote
import openai
import pandas as pd
import pytest
import upstream as scripted

SCRAPS = [
    *["<think>", "</think>", "</s>", "<answer>", "</answer>", r"\boxed{42}", r"\boxed{13}", r"\boxed{", "**A1**"],
    *["The answer is ", "I can't help", "```python\ndef f(x):\n    return x\n```", "Rating: [[9]]", "'abc'", "Paris"],
    *['{"team": "billing"}', '{"team": 1, "id": 2}', "The river runs down to the sea. ", "It rains on the river. "],
    *["\n", " ", "答案是", "None", "-", "7"],
]


def pools(count, calls):
    """Each sample is a text, or the name and arguments of a call."""
    rng = random.Random(0)

    def sample():
        if calls and rng.random() < 0.4:
            return None, (rng.choice(["refund", "get_order"]), json.dumps({"id": rng.randrange(3)}))
        return "".join(rng.choices(SCRAPS, k=rng.randint(1, 4))).strip() or "x", None

    for _ in range(count):
        few = [sample() for _ in range(rng.randint(2, 6))]
        yield rng.choices(few, k=8)


def by_command(clr, tmp_path, all_replies):
    rows = [{"id": id, "response": reply} for id, replies in enumerate(all_replies) for reply in replies]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return [line["index"] for line in clr("vote", tmp_path / "rows.jsonl", "--json")]


def test_the_three_front_ends_agree_on_arbitrary_replies(clr, binary, upstream, tmp_path, monkeypatch):
    all_samples = list(pools(120, calls=True))
    monkeypatch.setattr(scripted, "says", lambda request, _: all_samples[request["seed"] // 8][request["seed"] % 8])
    serve = [binary, "serve", "--base-url", upstream.url, "--port", "0", "--no-adaptive", "--log", tmp_path / "log"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE) as run:
        try:
            url = run.stderr.readline().split()[-1].decode()
            for place in range(len(all_samples)):
                ask = {"model": "toy", "messages": [{"role": "user", "content": "Which?"}], "seed": 8 * place}
                headers = {"content-type": "application/json"}
                request = urllib.request.Request(f"{url}/chat/completions", json.dumps(ask).encode(), headers)
                urllib.request.urlopen(request).close()
        finally:
            run.terminate()
    served = [int(json.loads(line)["served"]) for line in (tmp_path / "log").read_text().splitlines()]
    assert len(set(served)) > 3
    assert [line["index"] for line in clr("vote", tmp_path / "log", "--json")] == served

    kinds = [openai.types.chat.ChatCompletion, openai.types.responses.Response, anthropic.types.Message]
    for write, kind in zip([scripted.chat, scripted.response, scripted.message], kinds, strict=True):
        all_replies = [[write(*sample, turn) for turn, sample in enumerate(samples)] for samples in all_samples]
        assert by_command(clr, tmp_path, all_replies) == served
        assert [clr_vote.vote(replies).index for replies in all_replies] == served
        assert [clr_vote.vote([kind.construct(**own) for own in replies]).index for replies in all_replies] == served


def test_strings_and_samples_of_a_problems_file_are_read_as_the_command_reads_them(clr, tmp_path):
    all_texts = [[text for text, _ in samples] for samples in pools(400, calls=False)]
    winners = by_command(clr, tmp_path, all_texts)
    assert [clr_vote.vote(texts).index for texts in all_texts] == winners
    assert [clr_vote.vote([{"text": text} for text in texts]).index for texts in all_texts] == winners

    texts = [r"So \boxed{13}"] * 2 + [rf"Way {way} gives \boxed{{42}}" for way in "ABC"]
    assert (clr_vote.vote(texts).answer, clr_vote.vote(texts).changed) == ("42", True)
    assert clr_vote.vote([{"answer": 1, "verdicts": [0.1]}, {"answer": 2, "verdicts": [1]}]).answer == "2"
    assert clr_vote.vote([{"text": "hi", "lang": "en"}]).fields == {"lang": 1.0, "text": 1.0}


@pytest.mark.parametrize("n", [1, 2])
def test_a_tie_between_the_models_that_completions_name_favours_neither(clr, tmp_path, n):
    def completion(model, text):
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        return {"model": model, "choices": [choice] * n}

    pairs = [
        [completion("wordy", rf"All in all, \boxed{{{i}}}"), completion("terse", r"\boxed{99}")] for i in range(40)
    ]
    winners = [clr_vote.vote(pair).index for pair in pairs]
    assert 10 <= winners.count(0) <= 30
    rows = [{"custom_id": str(id), "response": {"body": own}} for id, pair in enumerate(pairs) for own in pair]
    (tmp_path / "batch.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert [line["index"] for line in clr("vote", tmp_path / "batch.jsonl", "--json")] == winners
    if n == 1:
        assert by_command(clr, tmp_path, pairs) == winners


def test_a_table_is_refused():
    frame = pd.DataFrame({"id": [1, 1], "answer": ["4", "4"]})
    with pytest.raises(TypeError, match="not a table"):
        clr_vote.vote(frame)
    assert clr_vote.vote(frame["answer"]).answer == "4"
