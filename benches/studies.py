"""Times `clr eval` and `clr tune` on invented problems, with each `clr` that is named. It needs GNU time."""

import json
import math
import random
import sys
import tempfile
from pathlib import Path

from measuring import measured

PROBLEMS, SAMPLES, GENERATORS = 300, 16, 2


def invented(folder: str, signals: int) -> Path:
    """The second generator is better and dearer, and each signal tells less than the one before."""
    rng, path = random.Random(0), Path(folder, f"{signals}.jsonl")
    with path.open("w") as out:
        for problem in range(PROBLEMS):
            difficulty, samples = rng.gauss(0, 1.3), []
            for generator in [*range(GENERATORS)] * (SAMPLES // GENERATORS):
                right = rng.random() < 1 / (1 + math.exp(difficulty - 0.8 * generator))
                samples.append(
                    {
                        "answer": problem if right else PROBLEMS + min(rng.randrange(6), rng.randrange(6)),
                        "correct": right,
                        "tokens": rng.randrange(50, 500),
                        "generator": f"g{generator}",
                        "cost": 1 + 2 * generator,
                        "signals": {f"s{n}": round(rng.gauss(right * 1.2 / (1 + n), 1), 4) for n in range(signals)},
                    }
                )
            print(json.dumps({"id": problem, "trajectories": samples}), file=out)
    return path


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        few, strategy = invented(folder, 3), Path(folder, "strategy.json")
        studies: dict[str, list[str | Path]] = {
            "eval, 3 signals": ["eval", few],
            "tune --cost 8, 3 signals": ["tune", few, "--cost", "8", "--out", strategy],
            "eval --no-frontier, 30 signals": ["eval", "--no-frontier", invented(folder, 30)],
            "eval --no-frontier, 220 signals": ["eval", "--no-frontier", invented(folder, 220)],
        }
        for name, arguments in studies.items():
            for clr in sys.argv[1:] or ["clr"]:
                strategy.unlink(missing_ok=True)
                cpu, _, peak = measured(clr, *arguments)
                print(f"{name}: {cpu:.1f} CPU s in {peak:.0f} MB by {clr}")


if __name__ == "__main__":
    main()
