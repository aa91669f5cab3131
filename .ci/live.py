"""Runs `clr solve` and `clr serve` on the starting server at OPENAI_BASE_URL, whose process id is the argument."""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import openai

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


def check_solve(claims: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "solved.jsonl")
        flags = f"--claims {claims} --logprobs --max-tokens 300 --model {os.environ['MODEL']}"
        solved = answers([*SOLVE.split(), *flags.split(), "--out", str(out)])
        assert len(solved) == 2 and solved == answers(["clr", "vote", str(out), "--json"]), solved
        samples = [sample for line in out.read_text().splitlines() for sample in json.loads(line)["trajectories"]]
    parsed = [s for s in samples if s["answer"] and s["claims"] and "verdicts" in s and "fallback" not in s]
    print(f"with {claims} claims, every stage ran and parsed for {len(parsed)} of {len(samples)} samples")
    assert parsed and all(sample["signals"]["logprob:certainty"] > 0 for sample in samples), samples


def check_serve() -> None:
    schema = {"type": "object", "properties": {"city": {"enum": ["Paris", "Oslo"]}}, "required": ["city"]}
    with subprocess.Popen(["clr", "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            client = openai.OpenAI(base_url=server.stderr.readline().split()[-1], api_key="none")
            with client.chat.completions.stream(
                model=client.models.list().data[0].id,
                messages=[{"role": "user", "content": "What is the capital of France?"}],
                response_format={"type": "json_schema", "json_schema": {"name": "place", "schema": dict(schema)}},
                max_tokens=40,
            ) as stream:
                vote = [event.chunk.to_dict() for event in stream if event.type == "chunk"][-1]["clr"]
                content = stream.get_final_completion().choices[0].message.content
        finally:
            server.terminate()
    print(f"served {content!r} with {vote}")
    assert isinstance(vote, dict) and vote["samples"] >= 4 and json.loads(vote["answer"]) == json.loads(content or "")


if __name__ == "__main__":
    wait_until_ready(os.environ["OPENAI_BASE_URL"], int(sys.argv[1]))
    check_solve("inline")
    check_solve("separate")
    check_serve()
