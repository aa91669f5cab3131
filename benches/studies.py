"""Times `clr eval` and `clr tune` on invented problems and any pools, with each named `clr`. It needs GNU time."""

import argparse
import json
import math
import random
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


def invented_json(folder: str) -> Path:
    """Each of 50 problems has 32 objects, in which each of 12 fields may be wrong. A judge rates them at random."""
    rng, path = random.Random(0), Path(folder, "json.jsonl")
    with path.open("w") as out:
        for problem in range(50):
            gold, ease = {f"f{field}": f"v{rng.randrange(1000)}" for field in range(12)}, rng.uniform(0.6, 0.98)
            samples = [
                {
                    "answer": {
                        name: own if rng.random() < ease else f"w{rng.randrange(4)}" for name, own in gold.items()
                    },
                    "tokens": rng.randrange(50, 300),
                    "signals": {"judge": rng.random()},
                }
                for _ in range(32)
            ]
            print(json.dumps({"id": problem, "gold": gold, "trajectories": samples}), file=out)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clr", nargs="*", default=["clr"])
    parser.add_argument("--pool", type=Path, action="append", default=[], help="also evaluate this file")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        few, strategy = invented(folder, 3), Path(folder, "strategy.json")
        studies: dict[str, list[str | Path]] = {
            "eval, 3 signals": ["eval", few],
            "tune --cost 8, 3 signals": ["tune", few, "--cost", "8", "--out", strategy],
            "tune --cost 8, JSON": ["tune", invented_json(folder), "--cost", "8", "--out", strategy],
            "eval --no-frontier, 30 signals": ["eval", "--no-frontier", invented(folder, 30)],
            "eval --no-frontier, 220 signals": ["eval", "--no-frontier", invented(folder, 220)],
        }
        studies |= {f"eval, {pool.name}": ["eval", pool] for pool in given.pool}
        for name, arguments in studies.items():
            first = None
            for clr in given.clr:
                strategy.unlink(missing_ok=True)
                cpu, _, peak = measured(clr, *arguments)
                first = first or cpu
                print(
                    f"{name}: {cpu:.2f} CPU s in {peak:.0f} MB by {clr}, {first / cpu:.1f} times as fast as the first"
                )


if __name__ == "__main__":
    main()
