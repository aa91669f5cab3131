"""Times `vote_batch` against vectorised NumPy, on one thread. The NumPy side checks nothing and breaks no ties."""

import os
import timeit
from collections.abc import Callable

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import clr_vote
import numpy as np
from numpy.typing import NDArray

N, K, M, DIM, ANSWERS = 100_000, 32, 5, 8, 4


def with_numpy(
    answers: NDArray[np.int64], embeddings: NDArray[np.float32], directions: NDArray[np.float32]
) -> NDArray[np.intp]:
    # One BLAS product with a block-diagonal matrix, which is several times as fast as einsum here.
    blocks = np.zeros((M * DIM, M), np.float32)
    blocks[np.arange(M * DIM), np.arange(M).repeat(DIM)] = -directions.ravel()
    values = embeddings.reshape(N * K, M * DIM) @ blocks
    np.exp(values, out=values)
    values += 1
    means = np.reciprocal(values, out=values) @ np.full(M, 1 / M, np.float32)
    totals = np.bincount((answers + ANSWERS * np.arange(N)[:, None]).ravel(), means**M, N * ANSWERS)
    return np.asarray(totals.reshape(N, ANSWERS).argmax(axis=1))


def main() -> None:
    rng = np.random.default_rng(0)
    answers = rng.integers(ANSWERS, size=(N, K))
    embeddings = rng.standard_normal((N, K, M, DIM), np.float32)
    directions = rng.standard_normal((M, DIM), np.float32) / np.float32(3)
    votes: list[Callable[[], NDArray[np.int64]]] = [
        lambda: with_numpy(answers, embeddings, directions),
        lambda: clr_vote.vote_batch(answers, embeddings=embeddings, directions=directions).answer,
    ]
    theirs, ours = np.median([[timeit.timeit(vote, number=1) for vote in votes] for _ in range(9)], axis=0)
    same = np.mean(votes[0]() == votes[1]())
    print(f"NumPy {theirs * 1e3:.0f} ms, clr {ours * 1e3:.0f} ms: {theirs / ours:.1f}x; same winner in {same:.2%}")


if __name__ == "__main__":
    main()
