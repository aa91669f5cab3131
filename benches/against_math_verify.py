"""Compares the labelled pairs with math-verify and with clr-answers, one after the other."""

import json
import subprocess
import time
from pathlib import Path

from math_verify import parse, verify


def main() -> None:
    cases = map(json.loads, (Path(__file__).parents[1] / "crates/clr-answers/tests/cases.jsonl").open())
    pairs = [case for case in cases if "a" in case]
    verify(parse("$1$"), parse("$1.0$"))  # Its imports are not timed.
    start = time.perf_counter()
    right = sum(verify(parse(f"${case['a']}$"), parse(f"${case['b']}$")) == case["same"] for case in pairs)
    theirs = len(pairs) / (time.perf_counter() - start)
    ours = float(subprocess.check_output(["cargo", "bench", "-q", "-p", "clr-benches", "--bench", "answers"]))
    print(f"math-verify {theirs:.0f} pairs/s ({right} of {len(pairs)} right), clr {ours:.0f}: {ours / theirs:.0f}x")


if __name__ == "__main__":
    main()
