"""Votes on many problems in arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._directions import Directions
from ._errors import ClrError, count, weighting

_DECIDED_BY = np.array([None, "reliability", "brevity", "order", "majority"], dtype=object)


@dataclass(frozen=True, kw_only=True, eq=False)
class BatchResult:
    """An entry for each problem. Where the vote abstains, `answer` and `index` are -1 and `decided_by` is None."""

    answer: NDArray[np.int64]
    index: NDArray[np.int64]
    score: NDArray[np.float64]
    share: NDArray[np.float64]
    decided_by: NDArray[np.object_]


def _numbers(
    values: ArrayLike, name: str, leading: tuple[int, ...], rest: tuple[str, ...], dtype: DTypeLike = np.float32
) -> NDArray[Any]:
    array = np.require(values, dtype, ["C", "A"])
    if array.ndim != len(leading) + len(rest) or array.shape[: len(leading)] != leading:
        raise ClrError(f"{name} must have the shape ({', '.join(map(str, leading + rest))}), not {array.shape}")
    return array


def _integers(values: ArrayLike, name: str) -> NDArray[np.int64]:
    given = np.asarray(values)
    if given.ndim != 2 or given.shape[1] == 0 or given.dtype.kind not in "biuf":
        raise ClrError(f"{name} must be whole numbers with the shape (problems, K), and K at least 1")
    with np.errstate(invalid="ignore"):
        array: NDArray[np.int64] = np.require(given, np.int64, ["C", "A"])
    if not np.can_cast(given.dtype, np.int64) and not np.array_equal(array, given):
        raise ClrError(f"{name} must be whole numbers below 2**63")
    return array


def _verified(verdicts: ArrayLike, samples: int) -> NDArray[np.bool_] | None:
    if not isinstance(verdicts, np.ma.MaskedArray) or not np.ma.is_masked(verdicts):
        return None
    masked = np.ma.getmaskarray(verdicts).reshape(samples, -1)
    if (masked.any(axis=1) != masked.all(axis=1)).any():
        raise TypeError("a sample's verdicts must be masked all or not at all")
    return np.asarray(~masked.any(axis=1))


def vote_batch(
    answers: ArrayLike,
    verdicts: ArrayLike | None = None,
    *,
    embeddings: ArrayLike | None = None,
    directions: ArrayLike | Directions | None = None,
    tokens: ArrayLike | None = None,
    m: int = 5,
    binary: bool = False,
    threads: int = 1,
) -> BatchResult:
    """Vote on many problems at once, without the GIL. Do not change the arrays meanwhile.

    Contiguous float32 is read in place, and so are embeddings of float16 and int8. All else is converted first.

    Args:
        answers: (problems, K) integer ids. A negative or masked one is no answer.
        verdicts: (problems, K, claims), or (problems, K) for one score each, from 0 to 1. A sample whose verdicts are
            all masked was not verified, and borrows a reliability as in `vote`.
        embeddings: (problems, K, claims, dim), instead of verdicts.
        directions: `Directions`, or (claims, dim). A verdict is the sigmoid of a claim's projection on its direction.
            Any scale of int8 embeddings belongs here.
        tokens: (problems, K) lengths. The shorter wins a tie.
        m: The exponent of the mean verdict.
        binary: Count a verdict as 1 above one half and as 0 otherwise.
        threads: The most threads to use. The result is the same with any number.

    Raises:
        ClrError: For a wrong shape or value, naming the problem, trajectory and claim.
    """
    if any(np.ma.is_masked(array) for array in (embeddings, tokens)):
        raise TypeError("only answers and verdicts may be masked")
    if isinstance(answers, np.ma.MaskedArray):
        answers = np.where(np.ma.getmaskarray(answers), np.int64(-1), answers.filled(0))
    ids = _integers(answers, "answers")
    lengths = None if tokens is None else _integers(tokens, "tokens")
    if lengths is not None and (lengths.shape != ids.shape or lengths.min(initial=0) < 0):
        raise ClrError("tokens must have the shape of answers, and not be negative")
    if (embeddings is None) != (directions is None) or (embeddings is not None and verdicts is not None):
        raise ClrError("give either verdicts, or embeddings with directions")
    if count(threads, "threads") == 0:
        raise ClrError("threads must be at least 1")
    values: NDArray[Any] = np.empty(0, np.float32)
    pool = verified = None
    if embeddings is not None and directions is not None:
        given = np.asarray(embeddings)
        dtype = given.dtype if given.dtype in (np.float16, np.int8) else np.float32
        values = _numbers(given, "embeddings", ids.shape, ("claims", "dim"), dtype)
        if isinstance(directions, Directions):
            pool = directions._native
            pool.check_dim(values.shape[3])
        else:
            pool = _core.Directions.of_rows(_numbers(directions, "directions", values.shape[2:], ()).tolist())
    elif verdicts is not None:
        values = _numbers(verdicts, "verdicts", ids.shape, () if np.ndim(verdicts) == 2 else ("claims",))
        verified = _verified(verdicts, ids.size)
    sizes = None if lengths is None else lengths.reshape(-1).view(np.uintp)
    rule = weighting(m, binary)
    samples = (ids, sizes, verified)
    answer, index, score, share, decided_by = _core.vote_batch(samples, values.reshape(-1), pool, rule, threads)
    return BatchResult(answer=answer, index=index, score=score, share=share, decided_by=_DECIDED_BY[decided_by])
