"""Pick the right answer from many samples by Claim-Level Reliability. Start with `vote`."""

from ._batch import BatchResult, vote_batch
from ._core import (
    allocate_budget,
    extract_answer,
    learning_potential,
    long2short_shifts,
    mgpo_kl_weight,
    mgpo_sampling_weight,
    same_answer,
    should_write_memory,
)
from ._directions import Directions, fit_directions
from ._errors import ClrError
from ._fitting import FittedModel, Policy, evaluate, fit
from ._vote import Cluster, LazyVote, Trajectory, VoteResult, vote, vote_lazy

__all__ = [
    "BatchResult",
    "ClrError",
    "Cluster",
    "Directions",
    "FittedModel",
    "LazyVote",
    "Policy",
    "Trajectory",
    "VoteResult",
    "allocate_budget",
    "evaluate",
    "extract_answer",
    "fit",
    "fit_directions",
    "learning_potential",
    "long2short_shifts",
    "mgpo_kl_weight",
    "mgpo_sampling_weight",
    "same_answer",
    "should_write_memory",
    "vote",
    "vote_batch",
    "vote_lazy",
]
