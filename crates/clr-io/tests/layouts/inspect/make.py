"""Writes the Inspect fixtures beside it, with inspect-ai's mock model. The questions and replies are invented."""

import shutil
import tempfile
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match


def reply(text):
    output = ModelOutput.from_content("mockllm/model", text)
    output.usage = ModelUsage(input_tokens=5, output_tokens=7, total_tokens=12)
    return output


for form in ("eval", "json"):
    replies = {"6 times 7?": ["41", "42", "42"], "Capital of Austria?": ["Wien", "Graz", "Wien"]}
    dataset = [
        Sample("6 times 7?", target="42", id="product"),
        Sample("Capital of Austria?", target=["Vienna", "Wien"]),
    ]
    dataset[1].id = "capital"
    model = get_model(
        "mockllm/model",
        custom_outputs=lambda messages, *_, left=replies: reply(f"Answer: {left[messages[-1].text].pop(0)}"),
    )
    with tempfile.TemporaryDirectory() as folder:
        task = inspect_ai.Task(dataset, scorer=match(), epochs=3)
        [log] = inspect_ai.eval(task, model, log_dir=folder, log_format=form, display="none", max_samples=1)
        shutil.copy(log.location, Path(__file__).with_name(f"log.{form}"))
