"""Repeats a problems file to 200 MB, and votes on it with `clr` and with a short script on orjson.

Then it gives `clr` one long line with an unused column. It needs GNU time.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

# It compares answers as strings, breaks no ties and checks nothing.
SCRIPT = """
import sys, orjson
for problem in map(orjson.loads, open(sys.argv[1], "rb")):
    totals = {}
    for sample in problem["trajectories"]:
        if sample["answer"] is not None and (verdicts := sample["verdicts"]):
            totals[sample["answer"]] = totals.get(sample["answer"], 0) + (sum(verdicts) / len(verdicts)) ** 5
    sys.stdout.buffer.write(orjson.dumps({"id": problem["id"], "answer": max(totals, key=totals.get)}) + b"\\n")
"""


def measured(*command: str | Path) -> tuple[float, float, float]:
    """The seconds on the clock, the CPU seconds and the peak megabytes of `command`."""
    timed = ["/usr/bin/time", "-f", "%e %U %S %M", *command]
    run = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    clock, user, system, kibibytes = map(float, run.stderr.split()[-4:])
    return clock, user + system, kibibytes * 1024 / 1e6


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        file, source = Path(folder, "large.jsonl"), Path(sys.argv[1]).read_bytes()
        file.write_bytes(source * -(-200_000_000 // len(source)))
        for _ in range(3):
            their_clock, their_cpu, _ = measured(sys.executable, "-c", SCRIPT, file)
            clock, cpu, peak = measured("clr", "vote", file, "--json")
            ratios = f"{their_cpu / cpu:.1f}x in CPU time, {their_clock / clock:.1f}x on the clock"
            print(f"the script {their_cpu:.2f} CPU s, clr {cpu:.2f} CPU s in {peak:.0f} MB: {ratios}")
        file.write_text('{"id": 1, "answer": 2, "unused": [' + "0.25," * 20_000_000 + "0]}")
        print(f"a line of 100 MB: {measured('clr', 'vote', file)[2] / 100:.1f} times its size")


if __name__ == "__main__":
    main()
