"""Rewards for training, in the forms that TRL and verl call."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ._errors import ClrError
from ._grading import cluster_ids, extract_answer, grade, grade_batch
from ._messages import as_json

__all__ = ["AccuracyReward", "VoteReward", "accuracy_reward", "compute_score", "vote_reward"]

_GOLD_COLUMNS = ("solution", "answer", "gold", "ground_truth", "final_answer", "target", "label")


@dataclass(frozen=True)
class AccuracyReward:
    """For TRL's `reward_funcs`: 1.0 for each right completion, and 0.0 for any other.

    The gold answers are in the dataset's `column`. Without one, the usual names are tried: `solution`, `answer`,
    `gold`, `ground_truth`, `final_answer`, `target` and `label`. A later one is used for a row only where the earlier
    could not be compared. `answer` and `tolerance` are those of `grade`.
    """

    __name__: ClassVar[str] = "accuracy_reward"  # TRL logs a reward under this.
    column: str | None = None
    answer: str = "math"
    tolerance: float | None = None

    def __call__(self, completions: Sequence[Any], **columns: Any) -> list[float]:
        names = [name for name in ([self.column] if self.column else _GOLD_COLUMNS) if name in columns]
        if not names:
            wanted = self.column or ", ".join(_GOLD_COLUMNS)
            raise ClrError(f"no column of gold answers ({wanted}) among {', '.join(columns)}; see AccuracyReward")
        grades: list[Any] = ["could_not_compare"] * len(completions)
        for name in names:
            if "could_not_compare" in grades:
                new = grade_batch(completions, columns[name], detail=True, answer=self.answer, tolerance=self.tolerance)
                grades = [own if old == "could_not_compare" else old for old, own in zip(grades, new, strict=True)]
        return [float(result == "right") for result in grades]


@dataclass(frozen=True)
class VoteReward:
    """A reward without labels, for TRL: 1.0 for each completion that has the most common answer of its group.

    A group is the completions with the same prompt, or each run of `group_size`. It gets no reward at all if its most
    common answer is tied, or comes from less than `min_share` of it. Each process must see whole groups.
    """

    __name__: ClassVar[str] = "vote_reward"
    min_share: float = 0.0
    group_size: int | None = None
    answer: str = "math"

    def __post_init__(self) -> None:
        if not 0 <= self.min_share <= 1:
            raise ClrError("min_share must be from 0 to 1")

    def _groups(self, count: int, prompts: Sequence[Any] | None) -> list[list[int]]:
        if self.group_size is not None:
            if self.group_size < 1 or count % self.group_size:
                raise ClrError(f"{count} completions are no whole groups of {self.group_size}")
            return [list(range(start, start + self.group_size)) for start in range(0, count, self.group_size)]
        if prompts is None or len(prompts) != count:
            raise ClrError("the groups need either a prompt for each completion, or group_size")
        groups = defaultdict(list)
        for place, prompt in enumerate(prompts):
            groups[as_json(prompt)].append(place)
        return list(groups.values())

    def __call__(self, completions: Sequence[Any], prompts: Sequence[Any] | None = None, **_: Any) -> list[float]:
        rewards = np.zeros(len(completions))
        for group in self._groups(len(completions), prompts):
            answers = [extract_answer(completions[place], answer=self.answer) for place in group]
            ids = cluster_ids(answers, answer=self.answer)
            votes = np.bincount(ids[ids >= 0], minlength=1)
            if (votes == votes.max()).sum() == 1 and votes.max() / len(group) >= self.min_share:
                rewards[group] = ids == votes.argmax()
        return [float(reward) for reward in rewards]


def accuracy_reward(completions: Sequence[Any], **columns: Any) -> list[float]:
    """`AccuracyReward` with its defaults."""
    return AccuracyReward()(completions, **columns)


def vote_reward(
    completions: Sequence[Any],
    prompts: Sequence[Any] | None = None,
    *,
    min_share: float = 0.0,
    group_size: int | None = None,
    **_: Any,
) -> list[float]:
    """`VoteReward` as a plain function."""
    return VoteReward(min_share, group_size)(completions, prompts)


def compute_score(data_source: Any, solution_str: Any, ground_truth: Any, extra_info: Any = None, **_: Any) -> float:
    """For verl's `custom_reward_function`: 1.0 if `solution_str` is right, and else 0.0."""
    return float(grade(solution_str, ground_truth))
