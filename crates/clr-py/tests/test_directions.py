"""Fitted directions, narrow embeddings and threads. All data is invented."""

import json
import pickle
import subprocess
import sys

import clr_vote
import numpy as np
import pytest

FIELDS = ("answer", "index", "score", "share", "decided_by")


def assert_same(a, b):
    for name in FIELDS:
        np.testing.assert_array_equal(getattr(a, name), getattr(b, name))


def test_directions_from_arrays_and_from_problems_agree_and_vote(tmp_path):
    rng = np.random.default_rng(0)
    right = rng.random((200, 8)) < 0.4
    embeddings = (rng.normal(size=(200, 8, 3, 4)) + 2 * right[..., None, None] + 100).astype(np.float32)
    directions = clr_vote.fit_directions(embeddings, right)
    assert directions.report["held_out"]["auc"] > 0.98
    assert ((directions.verdicts(embeddings) > 0.5) == right[..., None]).mean() > 0.96

    def sample(claims, correct):
        return {"answer": str(correct), "correct": correct, "claims": [{"embedding": claim} for claim in claims]}

    pairs = zip(embeddings.tolist(), right.tolist(), strict=True)
    problems = [{"trajectories": list(map(sample, *pair))} for pair in pairs]
    assert clr_vote.fit_directions(problems).report == directions.report
    assert clr_vote.evaluate(problems, directions=directions)["methods"]["clr"]["accuracy"] > 0.95

    directions.save(tmp_path / "d.json")
    assert len(json.loads((tmp_path / "d.json").read_text())["biases"]) == 3
    expected = clr_vote.vote_batch(right, directions.verdicts(embeddings))
    for same in (directions, clr_vote.Directions.load(tmp_path / "d.json"), pickle.loads(pickle.dumps(directions))):
        assert_same(clr_vote.vote_batch(right, embeddings=embeddings, directions=same), expected)
    with pytest.raises(clr_vote.ClrError, match="dimension 2"):
        clr_vote.vote_batch(right, embeddings=embeddings.reshape(200, 8, 6, 2), directions=directions)


@pytest.mark.parametrize("dtype", [np.float16, np.int8])
@pytest.mark.parametrize("ids", [(0, 1, 2), (-7, -1, 1, 2), (-1, 5, 2**32 + 5, 2**32 - 1)])
def test_narrow_types_threads_and_any_ids_give_the_same_bits(dtype, ids):
    rng = np.random.default_rng(1)
    places = rng.integers(len(ids), size=(1500, 5))
    answers = np.array(ids)[places]
    narrow = (5 * rng.normal(size=(1500, 5, 2, 19))).astype(dtype)
    directions = rng.normal(size=(2, 19)) / 20
    wide = clr_vote.vote_batch(answers, embeddings=narrow.astype(np.float32), directions=directions)
    assert_same(clr_vote.vote_batch(answers, embeddings=narrow, directions=directions, threads=3), wide)
    renamed = clr_vote.vote_batch(np.where(answers < 0, -1, places), embeddings=narrow, directions=directions)
    np.testing.assert_array_equal(renamed.index, wide.index)


def test_an_error_on_another_thread_names_its_problem():
    verdicts = np.ones((5000, 3, 2))
    verdicts[4321, 2, 1] = 7
    with pytest.raises(clr_vote.ClrError, match="problem 4321: trajectory 2, claim 1"):
        clr_vote.vote_batch(np.zeros((5000, 3), int), verdicts, threads=2)


GROWTH = """
import resource, sys, numpy as np, clr_vote
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
embeddings = np.ones((800, 32, 5, 1000), sys.argv[1])
filled = peak()
clr_vote.vote_batch(np.zeros((800, 32), int), embeddings=embeddings, directions=np.ones((5, 1000)))
print((peak() - filled) / embeddings.nbytes * (1 if sys.platform == "darwin" else 1024))
"""


@pytest.mark.parametrize(("dtype", "is_copied"), [("f4", False), ("f2", False), ("i1", False), ("i2", True)])
def test_arrays_are_read_in_place(dtype, is_copied):
    """By the peak memory of a whole process, which unlike `tracemalloc` sees what Rust allocates."""
    pytest.importorskip("resource")
    # A child starts with its parent's peak, so a small shell stands between them.
    command = ["sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-c", GROWTH, dtype]
    assert (float(subprocess.check_output(command)) > 0.25) == is_copied
