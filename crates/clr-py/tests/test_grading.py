"""Grading, rewards, and votes on objects. All replies are invented."""

from types import SimpleNamespace

import clr_vote
import numpy as np
import pytest
from clr_vote import rewards


def said(text):
    return {"role": "assistant", "content": text}


@pytest.mark.parametrize(
    ("completion", "gold", "expected"),
    [
        (r"\boxed{45}", r"45^\circ", "right"),
        ([{"role": "user", "content": r"\boxed{1}"}, said("Answer: 7")], 7, "right"),
        ([{"content": "Answer: 0.5"}], np.float32(0.5), "right"),
        (said([{"type": "text", "text": "Answer: Wien"}]), ["Vienna", "Wien"], "right"),
        ("\ud83d Answer: 6", "Two threes.\n#### 6", "right"),
        ("Answer: 8", 7, "wrong"),
        (None, 7, "no_answer"),
        ([], 7, "no_answer"),
        (said(None), 7, "no_answer"),
        ("Answer: 8", None, "could_not_compare"),
    ],
)
def test_grade(completion, gold, expected):
    assert clr_vote.grade(completion, gold, detail=True) == expected
    assert clr_vote.grade_batch([completion] * 200, [gold] * 200, threads=2) == [expected == "right"] * 200


def test_options_of_grade():
    assert clr_vote.grade("Answer: 0.333", "1/3", tolerance=0.01)
    assert not clr_vote.grade("Answer: 0.333", "1/3")
    assert clr_vote.grade('{"b": [1], "a": 2}', {"a": 2, "b": [1]}, answer="json")
    assert not clr_vote.grade("1", [1, 2], answer="json")
    with pytest.raises(clr_vote.ClrError, match="tool-call"):
        clr_vote.grade("1", 1, answer="sql")


def test_rewards():
    completions = [[said(f"Answer: {answer}")] for answer in ("1/2", "0.5", "3", "1", "2", "?")]
    prompts = [[{"role": "user", "content": question}] for question in "aaabbb"]
    columns = {"prompts": prompts, "solution": ["0.5"] * 3 + [None] * 3, "answer": [2] * 6, "trainer_state": None}
    assert rewards.accuracy_reward(completions=completions, **columns) == [1, 1, 0, 0, 1, 0]
    assert rewards.vote_reward(completions=completions, **columns) == [1, 1, 0, 0, 0, 0]
    assert rewards.VoteReward(min_share=0.7, group_size=3)(completions) == [0] * 6
    assert rewards.VoteReward().__name__ == "vote_reward"
    assert rewards.compute_score("any", "#### 1,000", "1000", extra_info={}) == 1.0
    with pytest.raises(clr_vote.ClrError, match="gold"):
        rewards.accuracy_reward(completions, prompts=prompts)


def test_arrays():
    assert clr_vote.cluster_ids([["1/2", None, 0.5], ["x"]]).tolist() == [[0, -1, 0], [0, -1, -1]]
    np.testing.assert_allclose(clr_vote.mgpo_sampling_weight(np.array([[0.5, 1]])), [[1, np.exp(-2)]], rtol=1e-6)
    assert clr_vote.learning_potential([[-1, -3], [-4]]).tolist() == [2, 4]
    assert clr_vote.should_write_memory([0.9, 0.1], 1.0).tolist() == [True, False]


def test_vote_returns_the_original_object():
    def choice(text, reason="stop"):
        return SimpleNamespace(message=SimpleNamespace(**said(text)), finish_reason=reason)

    choices = [choice(r"\boxed{1} or", "length")] * 2 + [choice("Answer: 2")]
    result = clr_vote.vote(SimpleNamespace(choices=choices))
    assert (result.answer, result.original, result.trajectories[2].found_by) == ("2", choices[2], "phrase")

    dicts = [{"a": 2}, {"a": 1, "b": True}, {"b": True, "a": 1.0}]
    assert clr_vote.vote(dicts).original is dicts[1]
    tally = {"path": "a", "value": "1", "score": 2, "agree": 2, "present": 3, "rivals": [("2", 1)]}
    assert clr_vote.vote(dicts, answer="json").field_tallies[0] == tally
    assert clr_vote.vote(["1", "2", "1+1", "None", "None"], key=eval).original == "2"
    assert clr_vote.vote(["1", "'1'", "[2]", "[1+1]"], key=eval).original == "[2]"
    assert clr_vote.vote([5, 10, 11], same=lambda a, b: abs(a - b) < 2).original == 10
    assert clr_vote.vote_lazy(dicts, lambda _: 1, key=len).original is dicts[1]
    for wrong in ({"answers": {"x": 1}}, {"answers": ["a"], "verdicts": {0: 1}}):
        with pytest.raises(TypeError, match="list"):
            clr_vote.vote(**wrong)


def test_masks_are_honoured_or_refused():
    answers = np.ma.masked_equal([1, 1, 2], 1)
    assert clr_vote.vote(answers).answer == "2"
    assert clr_vote.vote_batch(answers[None]).answer.tolist() == [2]
    # The two samples that nobody checked borrow the third's reliability, and so outvote it.
    assert clr_vote.vote_batch([[1, 1, 2]], answers[None] / 2).answer.tolist() == [1]
    with pytest.raises(TypeError, match="masked"):
        clr_vote.vote_batch([[1]], np.ma.masked_equal([[[0.5, 1]]], 1))
