"""Repeats a problems file to 200 MB, and votes on it with `clr` and in plain Python. It needs GNU time."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import TextIO


def with_python(path: Path, out: TextIO) -> None:
    """The same vote, except that it compares answers as strings and checks nothing."""
    for problem in map(json.loads, path.open()):
        clusters: dict[str, list[tuple[float, int, int]]] = {}
        for index, sample in enumerate(problem["trajectories"]):
            if sample["answer"] is not None:
                reliability = (sum(sample["verdicts"]) / max(len(sample["verdicts"]), 1)) ** 5
                clusters.setdefault(sample["answer"].strip(), []).append((reliability, sample["tokens"], index))
        totals = {answer: sum(member[0] for member in members) for answer, members in clusters.items()}
        best, tied = max(totals.values()), []
        for answer, members in clusters.items():
            if totals[answer] >= best - 1e-3 * min(1, best):
                floor = 0.999 * max(members)[0]
                tied.append((*min(member[1:] for member in members if member[0] >= floor), answer))
        _, index, answer = min(tied)
        print(json.dumps({"id": problem["id"], "answer": answer, "index": index, "score": totals[answer]}), file=out)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Path(folder, "out").open("w") as out:
        large, source = Path(folder, "large.jsonl"), Path(sys.argv[1]).read_bytes()
        large.write_bytes(source * -(-200_000_000 // len(source)))
        for _ in range(3):
            start = time.perf_counter()
            with_python(large, out)
            theirs = time.perf_counter() - start
            command = ["/usr/bin/time", "-f", "%e %M", "clr", "vote", str(large), "--json"]
            ours, peak = map(
                float, subprocess.run(command, stdout=out, stderr=subprocess.PIPE, check=True).stderr.split()[-2:]
            )
            print(f"Python {theirs:.2f} s, clr {ours:.2f} s in {peak / 1024:.1f} MB: {theirs / ours:.1f}x")


if __name__ == "__main__":
    main()
