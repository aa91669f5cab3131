"""Solves two tiny problems on the starting server at OPENAI_BASE_URL, whose process id is the argument."""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

# A schema and a low temperature, because so small a model cannot keep to a format by itself.
SOLVE = "clr solve crates/clr-cli/data/questions.jsonl --k 3 --m 2 --verify-all --json-schema --temperature 0.5 --json"


def wait_until_ready(url: str, process: int) -> None:
    for _ in range(600):
        try:
            os.kill(process, 0)
            urllib.request.urlopen(url.removesuffix("/v1") + "/health", timeout=5).close()
            return
        except ProcessLookupError:
            sys.exit("the server ended before it was ready")
        except OSError:
            time.sleep(1)
    sys.exit("the server did not start")


def answers(command: list[str]) -> dict[str, str | None]:
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return {line["id"]: line["answer"] for line in map(json.loads, output.splitlines())}


def main() -> None:
    wait_until_ready(os.environ["OPENAI_BASE_URL"], int(sys.argv[1]))
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "solved.jsonl")
        solved = answers([*SOLVE.split(), "--max-tokens", "300", "--model", os.environ["MODEL"], "--out", str(out)])
        assert len(solved) == 2 and solved == answers(["clr", "vote", str(out), "--json"]), solved
        samples = [sample for line in out.read_text().splitlines() for sample in json.loads(line)["trajectories"]]
    parsed = [s for s in samples if s["answer"] and s["claims"] and "verdicts" in s and "fallback" not in s]
    print(f"both stages ran and parsed for {len(parsed)} of {len(samples)} samples")
    assert parsed, samples


if __name__ == "__main__":
    main()
