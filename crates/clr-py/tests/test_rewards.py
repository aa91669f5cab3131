"""The rewards, called as TRL and verl call them. All replies are invented."""

import sys
import types

import clr_vote
import numpy as np
import pytest
from clr_vote import rewards


def boxed(*values):
    return [rf"\boxed{{{value}}}" for value in values]


def test_reasoning_that_the_template_opened_must_be_closed():
    cut_off, ended = r"Let me try \boxed{4}, or", r"Two and two.</think>\boxed{4}"
    assert rewards.accuracy_reward([cut_off, ended], solution=["4"] * 2) == [0, 1]
    assert rewards.accuracy_reward([cut_off], solution=["4"], must_end_reasoning=True) == [0]
    assert rewards.accuracy_reward([cut_off], solution=["4"], prompts=["2 + 2? <think>\n"]) == [0]
    assert rewards.accuracy_reward([*boxed(4), "<think>" + ended], solution=["4"] * 2) == [1, 1]
    assert rewards.vote_reward([*boxed(5, 5), ended], ["q"] * 3) == [0, 0, 1]


def test_a_missing_gold_answer_gives_none():
    golds = [None, float("nan"), " ", [], "4"]
    assert rewards.accuracy_reward(boxed(4) * 5, solution=golds) == [None] * 4 + [1]
    assert rewards.accuracy_reward(boxed(4), solution=[None], answer=["4"]) == [1]


def test_the_question_says_whether_order_counts():
    assert not clr_vote.grade("Answer: 2, 1", "1, 2")
    assert clr_vote.grade("Answer: 2, 1", "1, 2", question="Find all roots.")
    prompts = [[{"role": "user", "content": text}] for text in ("Find all roots.", "Sort all the roots.")]
    assert rewards.accuracy_reward(boxed("2, 1") * 2, solution=["1, 2"] * 2, prompts=prompts) == [1, 0]
    assert rewards.vote_reward(boxed("2, 1", "1, 2", 3), prompts[:1] * 3) == [1, 1, 0]


def test_copies_of_a_picture_are_one_prompt_and_other_pictures_are_not():
    pictures = [np.full((2, 2), shade) for shade in (0, 0, 0, 1, 1, 1)]
    completions = boxed(7, 7, 9, 9, 9, 7)
    inside = [[{"role": "user", "content": [{"type": "image", "image": picture}]}] for picture in pictures]
    assert rewards.vote_reward(completions, inside) == [1, 1, 0, 1, 1, 0]
    assert rewards.vote_reward(completions, ["How many?"] * 6, image=pictures) == [1, 1, 0, 1, 1, 0]
    with pytest.raises(clr_vote.ClrError, match="same prompt"):
        rewards.vote_reward(boxed(1, 2), ["a", "b"])


def test_a_group_is_gathered_from_all_processes_or_refused(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(clr_vote.ClrError, match="other processes"):
        rewards.vote_reward(boxed(7, 9, 9, 3), ["q"] * 4)

    def gather(by_rank, own):
        by_rank[:] = [[(*row[:-1], *boxed(7)) for row in own], own]

    second_of_two = types.SimpleNamespace(
        is_available=lambda: True,
        is_initialized=lambda: True,
        get_world_size=lambda: 2,
        get_rank=lambda: 1,
        all_gather_object=gather,
    )
    monkeypatch.setitem(sys.modules, "torch.distributed", second_of_two)
    assert rewards.vote_reward(boxed(7, 9, 9, 3), ["q"] * 4) == [1, 0, 0, 0]


def test_each_of_verls_managers():
    score = rewards.compute_score
    one = {"data_source": "d", "solution_str": "Answer: 3.14", "ground_truth": r"\pi", "extra_info": {}}
    assert (score(**one), score(**one, tolerance=0.01, reward_router_address=None)) == (0, 1)
    assert score("d", "Answer: 42", {"target": ["42"]}, None) == 1
    batch = {"solution_strs": boxed(1, 2), "ground_truths": ["1", None], "extra_infos": np.array([None, {}])}
    assert score(data_sources=np.array(["d"] * 2), **batch) == [1, 0]
