"""The curiosity signals, on single numbers and on arrays alike."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core


def _each(function: Callable[..., Any], dtype: type, *arguments: ArrayLike) -> Any:
    arrays: list[Any] = [np.asarray(argument) for argument in arguments]
    if all(array.ndim == 0 for array in arrays):
        return function(*arguments)
    return np.vectorize(function, otypes=[dtype])(*arrays)


def learning_potential(log_probs: Any) -> Any:
    """Minus the mean of the log-probs. For a row of them for each sample, of any lengths, it gives an array."""
    if len(log_probs) and np.ndim(next(iter(log_probs))) > 0:
        return np.array([learning_potential(row) for row in log_probs])
    return _core.learning_potential(log_probs)


def should_write_memory(
    reliability: ArrayLike, s_lp: ArrayLike, *, tau_reliable: float | None = None, tau_curiosity: float | None = None
) -> Any:
    """Whether a trajectory is both reliable and surprising. The thresholds default to 0.5 and 0.7."""

    def one(reliability: float, s_lp: float) -> bool:
        return _core.should_write_memory(reliability, s_lp, tau_reliable=tau_reliable, tau_curiosity=tau_curiosity)

    return _each(one, bool, reliability, s_lp)


def mgpo_sampling_weight(p: ArrayLike, gamma: float = 2.0) -> Any:
    """`exp(-gamma * |2p - 1|)` for a success rate `p`, or for each of an array."""
    return _each(_core.mgpo_sampling_weight, float, p, gamma)


def mgpo_kl_weight(p: ArrayLike, gamma: float = 2.0) -> Any:
    """The paper's form, `exp(-gamma * KL(p || 1/2))`."""
    return _each(_core.mgpo_kl_weight, float, p, gamma)
