"""Times `clr vote` on each tool's layout, against a script that only parses the same files with orjson.

Give it a problems file with whole replies, which it repeats to 64,000. Then it measures the memory for long lines.
"""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from measuring import measured, side_by_side

PROBLEMS, SAMPLES = 8000, 8
PARSE = """
import sys, orjson, pathlib
for file in pathlib.Path(sys.argv[1]).iterdir():
    for text in file.open("rb") if file.suffix == ".jsonl" else [file.read_bytes()]:
        orjson.loads(text)
"""

Row = dict[str, Any]


def completion(*texts: str) -> Row:
    choices = [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"} for text in texts]
    return {"object": "chat.completion", "model": "m", "choices": choices, "usage": {"completion_tokens": 9}}


def response(text: str) -> Row:
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    return {"object": "response", "status": "completed", "output": [message]}


def layouts(problems: list[list[str]]) -> Iterator[tuple[str, list[list[Row] | Row]]]:
    """Each one's name and files. A list of rows is JSON Lines."""

    def by_problem(row: Callable[[int, list[str]], Row]) -> list[Row]:
        return [row(id, texts) for id, texts in enumerate(problems)]

    def by_sample(row: Callable[[int, str], Row]) -> list[Row]:
        return [row(id, text) for id, texts in enumerate(problems) for text in texts]

    def by_run(value: Callable[[str], Any]) -> list[Row]:
        return [{str(id): value(texts[run]) for id, texts in enumerate(problems)} for run in range(SAMPLES)]

    def asked(id: int) -> list[Row]:
        return [{"role": "user", "content": f"Question {id}"}]

    def epoch(id: int, text: str) -> Row:
        return {"id": id, "epoch": 1, "target": "1", "output": completion(text) | {"completion": text}}

    def state(id: int, texts: list[str]) -> Row:
        instance = {"id": id, "input": {"text": f"Question {id}"}, "references": []}
        result = {"completions": [{"text": text, "tokens": []} for text in texts]}
        return {"instance": instance, "train_trial_index": 0, "result": result}

    def result(id: int, text: str) -> Row:
        return {"testIdx": id, "promptIdx": 0, "testCase": {"vars": {"q": id}}, "response": {"output": text}}

    def review(id: int, text: str) -> Row:
        messages = [*asked(id), {"role": "assistant", "content": text}]
        return {"messages": messages, "sample_score": {"score": {"prediction": text}, "group_id": id}}

    def rollout(id: int, text: str) -> Row:
        return {"responses_create_params": {"input": asked(id)}, "response": response(text)}

    yield "problems", [by_problem(lambda id, texts: {"trajectories": [{"text": text} for text in texts]})]
    yield "flat", [by_sample(lambda id, text: {"id": id, "response": text})]
    yield "verl", [by_sample(lambda id, text: {"input": f"Question {id}", "output": text, "gts": "1", "step": 1})]
    yield "NeMo Gym", [by_sample(rollout)]
    yield "search-and-learn", [by_problem(lambda id, texts: {"completions": texts, "scores": [[0.5] * 6] * SAMPLES})]
    yield "chat", [by_problem(lambda id, texts: completion(*texts))]
    yield "batch", [by_sample(lambda id, text: {"custom_id": id, "response": {"body": completion(text)}})]
    yield "nemo-skills", [list(run.values()) for run in by_run(lambda text: {"generation": text, "generation_time": 1})]
    yield "lm-eval", [by_problem(lambda id, texts: {"doc_id": id, "resps": [texts], "target": "1"})]
    yield "inspect", [{"eval": {}, "samples": by_sample(epoch)}]
    yield "lighteval", [by_problem(lambda id, texts: {"doc": {"id": id}, "model_response": {"text": texts}})]
    yield "opencompass", [*by_run(lambda text: {"origin_prompt": "", "prediction": text, "gold": "1"})]
    yield "evalscope", [by_sample(review)]
    yield "swe-bench", [by_sample(lambda id, text: {"instance_id": id, "model_patch": text})]
    yield "bird", [*by_run(lambda text: f"{text}\t----- bird -----\tdb")]
    yield "livecodebench", [by_problem(lambda id, texts: {"question_id": id, "code_list": texts})]
    yield "helm", [{"request_states": by_problem(state)}]
    yield "promptfoo", [{"results": {"results": by_sample(result)}}]


def long_lines(file: Path) -> None:
    token = '{"token":"a","logprob":-0.25,"bytes":[97],"top_logprobs":[{"token":"a","logprob":-0.25}]}'
    for name, start, item, end in [
        ("an unused column", '{"id":1,"answer":2,"unused":[', "0.25", "]}"),
        ("token ids", '{"choices":[{"text":"2","token_ids":[', "1234", "]}]}"),
        ("log-probs", '{"choices":[{"text":"2","logprobs":{"content":[', token, "]}}]}"),
        ("bare log-probs", '{"choices":[{"text":"2","logprobs":{"token_logprobs":[', "-0.25", "]}}]}"),
    ]:
        file.write_text(start + f"{item}," * (250_000_000 // (len(item) + 1)) + item + end)
        print(
            f"a line of 250 MB, nearly all {name}: {measured('clr', 'vote', file).megabytes / 250:.1f} times its size"
        )


def main() -> None:
    lines = Path(sys.argv[1]).read_text().splitlines()
    real = [[own["text"] for own in json.loads(line)["trajectories"][:SAMPLES]] for line in lines]
    print(f"{'':18}MB  CPU s  clock  peak MB  over orjson's CPU")
    for name, files in layouts([real[id % len(real)] for id in range(PROBLEMS)]):
        with tempfile.TemporaryDirectory() as folder:
            size = 0
            for place, rows in enumerate(files):
                is_lines = isinstance(rows, list)
                text = "\n".join(map(json.dumps, rows)) if is_lines else json.dumps(rows, indent=1)
                size += Path(folder, f"{place}.json{'l' * is_lines}").write_text(text)
            ours, theirs = side_by_side(
                ["clr", "vote", folder, "--json"], [sys.executable, "-c", PARSE, folder], runs=3
            )
        used = f"{size / 1e6:3.0f}{ours.cpu:7.2f}{ours.clock:7.2f}{ours.megabytes:9.0f}"
        print(f"{name:17}{used}{ours.cpu / theirs.cpu:7.1f}")
    with tempfile.TemporaryDirectory() as folder:
        long_lines(Path(folder, "line.jsonl"))


if __name__ == "__main__":
    main()
