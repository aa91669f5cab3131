"""Runs `clr solve` and `clr serve` on the starting server at OPENAI_BASE_URL, whose process id is the argument."""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import anthropic
import openai

# A schema and a low temperature, because so small a model cannot keep to a format by itself.
SOLVE = "clr solve crates/clr-cli/data/questions.jsonl --k 3 --m 2 --verify-all --json-schema --temperature 0.5 --json"
# One request at a time, so that the same seeds give the same replies in every run.
SOLVE += " --concurrency 1"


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
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return {line["id"]: line["answer"] for line in map(json.loads, done.stdout.splitlines())}


def check_solve(claims: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "solved.jsonl")
        flags = f"--claims {claims} --logprobs --max-tokens 300 --model {os.environ['MODEL']}"
        solved = answers([*SOLVE.split(), *flags.split(), "--out", str(out)])
        assert len(solved) == 2 and solved == answers(["clr", "vote", str(out), "--json"]), solved
        samples = [sample for line in out.read_text().splitlines() for sample in json.loads(line)["trajectories"]]
        cut_off = Path(f"{out}.journal").read_text().count('"finish_reason":"length"')
    parsed = [s for s in samples if s["answer"] and s["claims"] and "verdicts" in s and "fallback" not in s]
    print(f"with {claims} claims, every stage ran and parsed for {len(parsed)} of {len(samples)} samples")
    assert all(sample["signals"]["logprob:certainty"] > 0 for sample in samples), samples
    # So small a model may repeat itself until it is cut off. Every other reply must be understood.
    assert parsed and len(parsed) + cut_off >= len(samples), samples


def check_other_apis(url: str) -> None:
    model, question = os.environ["MODEL"], "What is the capital of France?"
    responses = openai.OpenAI(base_url=url, api_key="none").responses
    messages = anthropic.Anthropic(base_url=url, api_key="none").messages
    turn: anthropic.types.MessageParam = {"role": "user", "content": question}
    # At `k` of 1 a reply is the upstream's own, and has no vote.
    for k in (4, 1):
        headers = {"X-Clr": json.dumps({"k": k, "adaptive": False})}
        response = responses.create(model=model, input=question, max_output_tokens=20, extra_headers=headers)
        message = messages.create(model=model, messages=[turn], max_tokens=20, extra_headers=headers)
        votes = [getattr(reply, "clr", {}) for reply in (response, message)]
        assert [vote.get("calls") for vote in votes] == [k if k > 1 else None] * 2, votes
        events = responses.create(model=model, input=question, max_output_tokens=20, extra_headers=headers, stream=True)
        texts = ["".join(event.delta for event in events if event.type == "response.output_text.delta")]
        with messages.stream(model=model, messages=[turn], max_tokens=20, extra_headers=headers) as stream:
            texts.append(stream.get_final_text())
        print(f"at k = {k}, the Responses and Messages APIs streamed {texts}")
        assert all(texts) and response.output_text and message.content


def check_serve() -> None:
    schema = {"type": "object", "properties": {"city": {"enum": ["Paris", "Oslo"]}}, "required": ["city"]}
    command = ["clr", "serve", "--port", "0", "--vote", "always"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            url = server.stderr.readline().split()[-1]
            check_other_apis(url)
            client = openai.OpenAI(base_url=url, api_key="none")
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
    assert isinstance(vote, dict) and vote["samples"] >= 2 and json.loads(vote["answer"]) == json.loads(content or "")


if __name__ == "__main__":
    wait_until_ready(os.environ["OPENAI_BASE_URL"], int(sys.argv[1]))
    check_solve("inline")
    check_solve("separate")
    check_serve()
