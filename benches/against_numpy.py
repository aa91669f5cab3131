"""Times `vote_batch` against vectorised NumPy, on one thread. The NumPy side checks nothing and breaks no ties."""

import os
import timeit
from collections.abc import Callable

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import clr_vote
import numpy as np
from numpy.typing import NDArray

N, K, M, DIM, ANSWERS = 100_000, 32, 5, 8, 4


Floats = NDArray[np.float32]


def by_einsum(embeddings: Floats, directions: Floats) -> Floats:
    """Mean verdicts, as NumPy is usually written."""
    return np.asarray((1 / (1 + np.exp(-np.einsum("nkmd,md->nkm", embeddings, directions)))).mean(axis=2).ravel())


def by_blas(embeddings: Floats, directions: Floats) -> Floats:
    """Mean verdicts, by the fastest NumPy that we found: a block-diagonal product, and work in place."""
    blocks = np.zeros((M * DIM, M), np.float32)
    blocks[np.arange(M * DIM), np.arange(M).repeat(DIM)] = -directions.ravel()
    values = embeddings.reshape(N * K, M * DIM) @ blocks
    np.exp(values, out=values)
    values += 1
    return np.asarray(np.reciprocal(values, out=values) @ np.full(M, 1 / M, np.float32))


def winners(answers: NDArray[np.int64], means: Floats) -> NDArray[np.int64]:
    totals = np.bincount((answers + ANSWERS * np.arange(N)[:, None]).ravel(), means**M, N * ANSWERS)
    return np.asarray(totals.reshape(N, ANSWERS).argmax(axis=1))


def against_reading(answers: NDArray[np.int64], embeddings: Floats, directions: Floats) -> float:
    def vote() -> None:
        clr_vote.vote_batch(answers, embeddings=embeddings, directions=directions)

    return float(np.median([timeit.timeit(vote, number=1) / timeit.timeit(embeddings.max, number=1) for _ in range(9)]))


def main() -> None:
    rng = np.random.default_rng(0)
    answers = rng.integers(ANSWERS, size=(N, K))
    embeddings = rng.standard_normal((N, K, M, DIM), np.float32)
    directions = rng.standard_normal((M, DIM), np.float32) / np.float32(3)
    votes: dict[str, Callable[[], NDArray[np.int64]]] = {
        "clr": lambda: clr_vote.vote_batch(answers, embeddings=embeddings, directions=directions).answer,
        "einsum": lambda: winners(answers, by_einsum(embeddings, directions)),
        "blas": lambda: winners(answers, by_blas(embeddings, directions)),
    }
    times = np.median([[timeit.timeit(vote, number=1) for vote in votes.values()] for _ in range(9)], axis=0)
    for (name, vote), time in zip(votes.items(), times, strict=True):
        same = np.mean(vote() == votes["clr"]())
        print(f"{name}: {time * 1e3:.0f} ms, {time / times[0]:.1f} times clr's; same winner in {same:.2%}")
    print(f"clr takes {against_reading(answers, embeddings, directions):.2f} times as long as reading the embeddings")
    long = rng.standard_normal((2000, K, M, 384), np.float32)
    print(f"at dimension 384: {against_reading(answers[:2000], long, long[0, 0] / 20):.2f} times")


if __name__ == "__main__":
    main()
