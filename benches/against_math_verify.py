"""Compares clr with math-verify: on the labelled pairs, and from the raw text of a problems file if one is given."""

import json
import subprocess
import sys
import time
import timeit
from functools import partial
from pathlib import Path

import clr_vote
from math_verify import parse, verify

# math-verify would take minutes on all.
EVERY_NTH = 8
LONG_TEXTS = {
    "prose": "Then we add the two numbers. ",
    "markers": "the answer is \\boxed{",
    "tags": "<answer></think>\nQ: ",
    "brackets": '{"a": [',
}


def on_pairs() -> None:
    cases = map(json.loads, (Path(__file__).parents[1] / "crates/clr-answers/tests/cases.jsonl").open())
    pairs = [case for case in cases if "a" in case]
    start = time.perf_counter()
    right = sum(verify(parse(f"${case['a']}$"), parse(f"${case['b']}$")) == case["same"] for case in pairs)
    theirs = len(pairs) / (time.perf_counter() - start)
    ours = float(subprocess.check_output(["cargo", "bench", "-q", "-p", "clr-benches", "--bench", "answers"]))
    print(f"math-verify {theirs:.0f} pairs/s ({right} of {len(pairs)} right), clr {ours:.0f}: {ours / theirs:.0f}x")


def from_raw_text(path: Path) -> None:
    problems = map(json.loads, path.read_bytes().splitlines())
    cases = [(sample["text"], problem["gold"]) for problem in problems for sample in problem["trajectories"]]
    texts, golds = zip(*cases[::EVERY_NTH], strict=True)
    theirs = timeit.timeit(
        lambda: [verify(parse(f"${gold}$"), parse(text)) for text, gold in cases[::EVERY_NTH]], number=1
    )
    batch = min(timeit.repeat(lambda: clr_vote.grade_batch(texts, golds, threads=1), number=1))
    single = min(timeit.repeat(lambda: list(map(clr_vote.grade, texts, golds)), number=1))
    print(f"math-verify {theirs / len(texts) * 1e3:.1f} ms a sample")
    print(f"grade_batch on one thread {theirs / batch:.0f}x, grade {theirs / single:.0f}x")
    for name, piece in LONG_TEXTS.items():
        sized = (piece * (size // len(piece)) for size in (1_000_000, 10_000_000))
        small, large = (min(timeit.repeat(partial(clr_vote.grade, text, "1"), number=1, repeat=3)) for text in sized)
        print(f"{name}: 1 MB in {small * 1e3:.1f} ms, 10 MB in {large * 1e3:.1f} ms")


if __name__ == "__main__":
    verify(parse("$1$"), parse("$1.0$"))  # Its imports are not timed.
    if sys.argv[1:]:
        from_raw_text(Path(sys.argv[1]))
    else:
        on_pairs()
