"""Rewards for training, in the forms that TRL and verl call."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from . import _core, _groups
from ._errors import ClrError
from ._grading import accepted_answers, cluster_ids, extract_answer, grade_batch
from ._values import attribute

__all__ = ["AccuracyReward", "VoteReward", "accuracy_reward", "compute_score", "vote_reward"]

_GOLD_COLUMNS = ("solution", "answer", "gold", "ground_truth", "final_answer", "target", "label")
# TRL keeps these beside a prompt, whose words may then be the same for every question.
_MEDIA_COLUMNS = ("image", "images", "video", "videos", "audio", "audios")
_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
# verl passes its own things beside the user's, such as the address of a reward model.
_GRADING_OPTIONS = ("tolerance", "answer", "choices", "field", "ignore_field", "any_order", "exact")


def _without_cut_off_reasoning(completions: Sequence[Any], prompts: Sequence[Any] | None, must_end: bool) -> list[Any]:
    """Blanks each completion that never leaves the reasoning which its chat template opened."""
    closings = [_core.closes_reasoning(item) for item in completions]
    # A stray tag says nothing of the template, and would pay its writer by costing all others their reward.
    by_template = closings.count(True)
    all_must = must_end or (by_template >= 2 and by_template > len(completions) / 4)

    def is_cut_off(place: int) -> bool:
        item = completions[place]
        prompt = None if prompts is None else prompts[place]
        is_opened = (
            isinstance(prompt, str) and prompt.rstrip()[-1:] in (">", "]", "▷") and _core.is_reasoning(prompt[-40:])
        )
        if not (all_must or is_opened) or closings[place] is not None:
            return False
        # A trainer that parses replies has put the reasoning into a field of its own.
        message = item[-1] if isinstance(item, list) and item else item
        return not any(attribute(message, name) for name in _REASONING_FIELDS)

    return ["" if is_cut_off(place) else item for place, item in enumerate(completions)]


@dataclass(frozen=True)
class AccuracyReward:
    """For TRL's `reward_funcs`: 1.0 for each right completion, 0.0 for any other, and None without a gold answer.

    The gold answers are in the dataset's `column`. Without one, the usual names are tried: `solution`, `answer`,
    `gold`, `ground_truth`, `final_answer`, `target` and `label`. A later one is used for a row only where the earlier
    is missing or could not be compared. `answer` and `tolerance` are those of `grade`, and the prompt is its question.

    A completion that does not end its reasoning gets 0.0 if the chat template opened that. This is known where the
    prompt ends with the opening tag, from `must_end_reasoning`, or where at least two completions, and over a quarter
    of the batch, have only the closing tag.
    """

    __name__: ClassVar[str] = "accuracy_reward"  # TRL logs a reward under this.
    column: str | None = None
    answer: str = "math"
    tolerance: float | None = None
    must_end_reasoning: bool = False

    def __call__(self, completions: Sequence[Any], **columns: Any) -> list[float | None]:
        names = [name for name in ([self.column] if self.column else _GOLD_COLUMNS) if name in columns]
        if not names:
            wanted = self.column or ", ".join(_GOLD_COLUMNS)
            raise ClrError(f"no column of gold answers ({wanted}) among {', '.join(columns)}; see AccuracyReward")
        prompts = columns.get("prompts")
        ended = _without_cut_off_reasoning(list(completions), prompts, self.must_end_reasoning)
        options: dict[str, Any] = {"answer": self.answer, "tolerance": self.tolerance, "question": prompts}
        grades: list[Any] = [None] * len(ended)
        for name in names:
            if None not in grades and "could_not_compare" not in grades:
                break
            new = grade_batch(ended, columns[name], detail=True, **options)
            for place, gold in enumerate(columns[name]):
                if grades[place] in (None, "could_not_compare") and any(
                    map(str.strip, accepted_answers(gold, self.answer))
                ):
                    grades[place] = new[place]
        return [None if result is None else float(result == "right") for result in grades]


@dataclass(frozen=True)
class VoteReward:
    """A reward without labels, for TRL: 1.0 for each completion that has the most common answer of its group.

    A group is the completions with the same prompt and pictures, cut into runs of `group_size` if that is given. It
    gets no reward at all if it has one completion, or if its most common answer is tied or comes from less than
    `min_share` of it. Under `torch.distributed` the groups are gathered from all processes, so all must call it.
    `must_end_reasoning` is that of `AccuracyReward`.
    """

    __name__: ClassVar[str] = "vote_reward"
    min_share: float = 0.0
    group_size: int | None = None
    answer: str = "math"
    must_end_reasoning: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.min_share <= 1:
            raise ClrError("min_share must be from 0 to 1")
        if self.group_size is not None and self.group_size < 1:
            raise ClrError("group_size must be at least 1")

    def __call__(self, completions: Sequence[Any], prompts: Sequence[Any] | None = None, **columns: Any) -> list[float]:
        has_prompts = prompts is not None and len(prompts) == len(completions)
        if self.group_size is None and not has_prompts:
            raise ClrError("the groups need either a prompt for each completion, or group_size")
        asked = list(prompts) if prompts is not None and has_prompts else [None] * len(completions)
        media = [columns[name] for name in _MEDIA_COLUMNS if name in columns]
        keys = [_groups.key_of(*parts) for parts in zip(asked, *media, strict=True)]
        rows, own = _groups.gathered(list(zip(keys, map(_core.question_in, asked), completions, strict=True)))
        questions = [question for _, question, _ in rows]
        ended = _without_cut_off_reasoning([item for *_, item in rows], questions, self.must_end_reasoning)
        if not has_prompts and self.group_size and len(rows) % self.group_size:
            raise ClrError(f"{len(rows)} completions are no whole groups of {self.group_size}")
        # A lone completion would win its own vote.
        groups = [group for group in _groups.by_key([key for key, *_ in rows], self.group_size) if len(group) > 1]
        if rows and not groups:
            warnings.warn("no group has two completions, so there is no vote and no reward", stacklevel=2)
        rewards = np.zeros(len(rows))
        for group in groups:
            answers = [extract_answer(ended[place], answer=self.answer) for place in group]
            ids = cluster_ids(answers, answer=self.answer, question=questions[group[0]])
            votes = np.bincount(ids[ids >= 0], minlength=1)
            if (votes == votes.max()).sum() == 1 and votes.max() / len(group) >= self.min_share:
                rewards[group] = ids == votes.argmax()
        return [float(reward) for reward in rewards[own]]


def accuracy_reward(
    completions: Sequence[Any], *, must_end_reasoning: bool = False, **columns: Any
) -> list[float | None]:
    """`AccuracyReward` as a plain function."""
    return AccuracyReward(must_end_reasoning=must_end_reasoning)(completions, **columns)


def vote_reward(
    completions: Sequence[Any],
    prompts: Sequence[Any] | None = None,
    *,
    min_share: float = 0.0,
    group_size: int | None = None,
    must_end_reasoning: bool = False,
    **columns: Any,
) -> list[float]:
    """`VoteReward` as a plain function."""
    return VoteReward(min_share, group_size, must_end_reasoning=must_end_reasoning)(completions, prompts, **columns)


def compute_score(
    data_source: Any = None, solution_str: Any = None, ground_truth: Any = None, extra_info: Any = None, **keywords: Any
) -> float | list[float]:
    """For verl's `custom_reward_function`: 1.0 if `solution_str` is right, and else 0.0.

    The batch manager passes `solution_strs`, `ground_truths` and `extra_infos`, and gets a list. The question is that
    in `extra_info`. verl's `reward_kwargs` may hold the options of `grade`, and `must_end_reasoning`.
    """
    is_a_batch = "solution_strs" in keywords
    texts = list(keywords["solution_strs"]) if is_a_batch else [solution_str]
    golds = keywords["ground_truths"] if is_a_batch else [ground_truth]
    extras = keywords.get("extra_infos") if is_a_batch else [extra_info]
    questions = None if extras is None else [attribute(extra, "question") for extra in extras]
    ended = _without_cut_off_reasoning(texts, None, keywords.get("must_end_reasoning", False))
    options = {name: keywords[name] for name in _GRADING_OPTIONS if name in keywords}
    scores = [float(right) for right in grade_batch(ended, golds, question=questions, **options)]
    return scores if is_a_batch else scores[0]
