"""Grades each sample of a problems file against `gold`, and lists where that differs from its `correct` flag."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

SHOWN_CHARACTERS = 80


def main() -> None:
    problems = map(json.loads, Path(sys.argv[1]).read_bytes().splitlines())
    samples = [(problem["gold"], sample) for problem in problems for sample in problem["trajectories"]]
    # Alone in a problem and without its flag, a sample's `p` is clr's own grade.
    alone = (json.dumps({"gold": gold, "trajectories": [{**sample, "correct": None}]}) for gold, sample in samples)

    def run(*command: str, lines: str = "\n".join(alone)) -> list[str]:
        return subprocess.check_output(["clr", *command, "-", "--json"], input=lines, text=True).splitlines()

    differences: Counter[str] = Counter()
    for (gold, sample), grade, vote in zip(samples, run("curiosity", "--budget", "0"), run("vote"), strict=True):
        right = json.loads(grade)["p"] == 1
        if right != sample["correct"]:
            box = "" if "\\boxed" in sample.get("text", "\\boxed") else ", no box"
            # A reply that marks nothing is its own answer.
            ending = str(json.loads(vote)["answer"])[-SHOWN_CHARACTERS:]
            differences[f"clr says {right}{box}: {ending!r} against {gold!r}"] += 1
    for difference, count in sorted(differences.items()):
        print(f"{count:4} {difference}")
    print(f"{len(samples) - differences.total()} of {len(samples)} agree")


if __name__ == "__main__":
    main()
