"""`clr serve` behind the official Python and Node clients."""

import os
import shutil
import subprocess
from pathlib import Path

import openai
import pydantic
import pytest

ASK = {"model": "toy", "messages": [{"role": "user", "content": "How is it?"}]}


class Place(pydantic.BaseModel):
    city: str


@pytest.fixture
def url(binary, upstream):
    with subprocess.Popen([binary, "serve", "--base-url", upstream.url, "--port", "0"], stderr=subprocess.PIPE) as run:
        yield run.stderr.readline().split()[-1].decode()
        run.terminate()


def test_the_python_client(url, upstream):
    client = openai.OpenAI(base_url=url, api_key="none")
    chat = client.chat.completions
    reply = chat.create(**ASK)
    assert (reply.choices[0].message.content, reply.clr["answer"]) == ("positive", "positive")
    assert reply.usage.total_tokens == 15 * len(upstream.requests)
    assert chat.parse(**ASK, response_format=Place).choices[0].message.parsed == Place(city="Paris")

    with chat.stream(**ASK, response_format=Place, stream_options={"include_usage": True}) as stream:
        final = stream.get_final_completion()
    assert final.choices[0].message.parsed == Place(city="Paris") and final.usage.total_tokens > 15
    with chat.stream(**ASK, tools=[openai.pydantic_function_tool(Place, name="weather")]) as stream:
        message = stream.get_final_completion().choices[0].message
    assert (message.role, message.tool_calls[0].function.parsed_arguments) == ("assistant", Place(city="Paris"))

    assert [model.id for model in client.models.list()] == ["toy"]
    for stream in (False, True):
        with pytest.raises(openai.BadRequestError, match="too long") as raised:
            chat.create(model="toy", messages=[{"role": "user", "content": "fail"}], stream=stream)
        assert raised.value.code == "context_length_exceeded"
    with pytest.raises(openai.NotFoundError):
        client.responses.create(model="toy", input="?")


@pytest.mark.skipif("NODE_PATH" not in os.environ, reason="NODE_PATH must lead to the package openai")
def test_the_node_client(url):
    subprocess.run([shutil.which("node"), Path(__file__).with_name("client.cjs"), url], check=True)
