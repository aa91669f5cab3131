"""Calls as they were written against release 1a40ee4, with what it gave. Never change an expected value."""

import dataclasses
import json
import pickle
from pathlib import Path

import clr_vote
import numpy as np
import pytest

RELEASED = Path(__file__).parent / "released"
STORED = Path(__file__).parents[2] / "clr-cli/tests"
CALLS = json.loads((RELEASED / "calls.json").read_text())
NAMES = {
    **vars(clr_vote),
    "answers": ["0.1", "1/10", "0.05", None],
    "verdicts": [[1, 0.1], [1, 0], [0.9, 1], None],
    "graded": STORED / "released/graded.jsonl",
    "model": clr_vote.FittedModel.load(STORED / "stored/model-1.json"),
    "policy": clr_vote.Policy.load(STORED / "stored/policy-1.json"),
}


def plain(value):
    if dataclasses.is_dataclass(value):
        return plain(dataclasses.asdict(value))
    if isinstance(value, dict):
        return {name: plain(field) for name, field in value.items()}
    return value.tolist() if isinstance(value, np.ndarray) else value


def assert_keeps(released, now):
    if isinstance(released, dict):
        for name, field in released.items():
            assert_keeps(field, now[name])
    elif isinstance(released, list):
        assert isinstance(now, list)
        for item, kept in zip(released, now, strict=True):
            assert_keeps(item, kept)
    else:
        assert (released, type(released)) == (now, type(now))


@pytest.mark.parametrize("call", CALLS)
def test_a_released_call_gives_its_released_result(call):
    assert_keeps(CALLS[call], plain(eval(call, dict(NAMES))))


def test_released_pickles_open():
    result, lazy, model = pickle.loads((RELEASED / "objects.pickle").read_bytes())
    assert result == clr_vote.vote(NAMES["answers"], NAMES["verdicts"])
    assert lazy.finish().verified == 1
    assert clr_vote.vote(["a"], [0.9], model=model) == clr_vote.vote(["a"], [0.9], model=NAMES["model"])
