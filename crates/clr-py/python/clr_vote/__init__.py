"""Pick the right answer from many samples by Claim-Level Reliability. Start with `vote`."""

from . import rewards
from ._batch import BatchResult, vote_batch
from ._core import allocate_budget, long2short_shifts
from ._curiosity import learning_potential, mgpo_kl_weight, mgpo_sampling_weight, should_write_memory
from ._directions import Directions, fit_directions
from ._engine import Engine, Generator, Solution
from ._errors import ClrError, ServerError
from ._fitting import FittedModel, Policy, evaluate, fit
from ._grading import cluster_ids, extract_answer, grade, grade_batch, same_answer
from ._strategy import Purchase, Strategy, StrategyRun, tune
from ._vote import Cluster, LazyVote, Trajectory, VoteResult, vote, vote_lazy
from ._vote_table import vote_table

__all__ = [
    "BatchResult",
    "ClrError",
    "Cluster",
    "Directions",
    "Engine",
    "FittedModel",
    "Generator",
    "LazyVote",
    "Policy",
    "Purchase",
    "ServerError",
    "Solution",
    "Strategy",
    "StrategyRun",
    "Trajectory",
    "VoteResult",
    "allocate_budget",
    "cluster_ids",
    "evaluate",
    "extract_answer",
    "fit",
    "fit_directions",
    "grade",
    "grade_batch",
    "learning_potential",
    "long2short_shifts",
    "mgpo_kl_weight",
    "mgpo_sampling_weight",
    "rewards",
    "same_answer",
    "should_write_memory",
    "tune",
    "vote",
    "vote_batch",
    "vote_lazy",
    "vote_table",
]
