"""The rewards, called as TRL and verl call them. All replies are invented."""

import sys
import types

import clr_vote
import numpy as np
import pytest
from clr_vote import rewards


def boxed(*values):
    return [rf"\boxed{{{value}}}" for value in values]


CUT_OFF, ENDED = r"Let me try \boxed{4}, and", r"Two and two.</think>\boxed{4}"


def test_reasoning_that_the_template_opened_must_be_closed():
    assert rewards.accuracy_reward([CUT_OFF, ENDED, ENDED], solution=["4"] * 3) == [0, 1, 1]
    assert rewards.accuracy_reward([CUT_OFF], solution=["4"], must_end_reasoning=True) == [0]
    assert rewards.accuracy_reward([CUT_OFF], solution=["4"], prompts=["2 + 2? <think>\n"]) == [0]
    assert rewards.accuracy_reward([*boxed(4), *["<think>" + ENDED] * 2], solution=["4"] * 3) == [1, 1, 1]
    assert rewards.vote_reward([*boxed(5, 5, 5), ENDED, ENDED], ["q"] * 5) == [0, 0, 0, 1, 1]


@pytest.mark.parametrize(("plain", "closing", "paid"), [(1, 1, 1), (2, 1, 1), (6, 2, 1), (5, 2, 0), (12, 4, 1)])
def test_a_stray_closing_tag_costs_the_others_nothing(plain, closing, paid):
    batch, golds = boxed(4) * plain + [ENDED] * closing, ["4"] * (plain + closing)
    expected = [paid] * plain + [1] * closing
    assert rewards.accuracy_reward(batch, solution=golds) == expected
    assert rewards.compute_score(solution_strs=batch, ground_truths=golds) == expected
    assert rewards.vote_reward(batch, ["q"] * len(batch)) == expected


def test_a_quoted_tag_closes_no_reasoning():
    quoting = "The tag `</think>` has no digits.\nAnswer: 4"
    assert rewards.accuracy_reward([*boxed(4), quoting, quoting], solution=["4"] * 3) == [1, 1, 1]
    assert rewards.accuracy_reward([quoting], solution=["4"], must_end_reasoning=True) == [0]


@pytest.mark.parametrize("name", ["reasoning_content", "thinking", "reasoning"])
def test_reasoning_that_the_trainer_parsed_has_ended(name):
    parsed = [[{"role": "assistant", name: "Two and two.", "content": text}] for text in (r"\boxed{4}", "")]
    assert rewards.accuracy_reward(parsed, solution=["4"] * 2, must_end_reasoning=True) == [1, 0]


@pytest.mark.parametrize("size", [None, 2, 8])
def test_a_lone_completion_has_no_vote(size):
    with pytest.warns(UserWarning, match="no vote"):
        assert rewards.vote_reward(boxed(1, 1), ["a", "b"], group_size=size) == [0, 0]
    assert rewards.vote_reward(boxed(1, 1, 1), ["a", "a", "b"], group_size=size) == [1, 1, 0]


@pytest.mark.parametrize("size", [3, 4, 6])
def test_a_group_never_holds_two_prompts(size):
    assert rewards.vote_reward(boxed(7, 7, 9, 9, 9, 7), [*"aaabbb"], group_size=size) == [1, 1, 0, 1, 1, 0]


@pytest.mark.parametrize("prompts", [None, ["a"] * 6])
def test_a_size_cuts_one_prompt_into_groups(prompts):
    assert rewards.vote_reward(boxed(7, 7, 9, 9, 9, 7), prompts, group_size=3) == [1, 1, 0, 1, 1, 0]


def test_without_prompts_the_groups_must_be_whole():
    with pytest.raises(clr_vote.ClrError, match="no whole groups of 2"):
        rewards.vote_reward(boxed(1, 1, 1), group_size=2)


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
