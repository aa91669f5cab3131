"""Compares `fit_directions` with scikit-learn's logistic regression on invented claims, on one thread each."""

import os
import time

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

import clr_vote
import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]
from sklearn.pipeline import make_pipeline  # type: ignore[import-untyped]
from sklearn.preprocessing import StandardScaler  # type: ignore[import-untyped]

HELD_OUT = 20_000


def quality(verdicts: NDArray[np.floating], sound: NDArray[np.bool_]) -> str:
    bins = np.minimum((10 * verdicts).astype(int), 9)
    ece = np.abs(np.bincount(bins, verdicts - sound)).sum() / len(sound)
    return f"accuracy {np.mean((verdicts > 0.5) == sound):.2%}, ECE {ece:.4f}"


def compare(count: int, dim: int, *, centred: bool, shared: float) -> None:
    """`shared` is the weight of eight factors that all features have in common, as in real embeddings."""
    rng = np.random.default_rng(0)
    rows = count + HELD_OUT
    features = rng.normal(size=(rows, dim)) + shared * rng.normal(size=(rows, 8)) @ rng.normal(size=(8, dim))
    logits = features @ rng.normal(size=dim)
    sound = rng.random(rows) < 1 / (1 + np.exp(-2.5 * logits / logits.std() - 0.5))
    if not centred:
        features = (features + rng.uniform(-20, 20, dim)) * 10 ** rng.uniform(-2, 2, dim)
    embeddings = features.astype(np.float32)

    start = time.perf_counter()
    ours = clr_vote.fit_directions(embeddings[:count], sound[:count])
    middle = time.perf_counter()
    theirs = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(embeddings[:count], sound[:count])
    end = time.perf_counter()
    print(f"{count} x {dim}, centred {centred}, shared {shared}: {(middle - start) / (end - middle):.2f} times as long")
    our_verdicts = ours.verdicts(embeddings[count:, None])[:, 0]
    print(f"  clr, both of its fits: {middle - start:.2f} s, {quality(our_verdicts, sound[count:])}")
    their_verdicts = theirs.predict_proba(embeddings[count:])[:, 1]
    print(f"  scikit-learn, one fit: {end - middle:.2f} s, {quality(their_verdicts, sound[count:])}")


if __name__ == "__main__":
    for centred in (True, False):
        compare(2_000, 8, centred=centred, shared=0)
        compare(100_000, 384, centred=centred, shared=0)
        compare(100_000, 384, centred=centred, shared=0.5)
