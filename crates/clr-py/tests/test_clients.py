"""`clr serve` behind the official clients of OpenAI and Anthropic."""

import os
import shutil
import subprocess
from pathlib import Path

import anthropic
import openai
import pydantic
import pytest

ASK = {"model": "toy", "messages": [{"role": "user", "content": "How is it?"}]}


class Place(pydantic.BaseModel):
    city: str


@pytest.fixture
def url(binary, upstream):
    command = [binary, "serve", "--base-url", upstream.url, "--port", "0", "--vote", "always"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as run:
        yield run.stderr.readline().split()[-1].decode()
        run.terminate()


def test_the_python_client(url, upstream):
    client = openai.OpenAI(base_url=url, api_key="none")
    chat = client.chat.completions
    reply = chat.create(**ASK)
    assert (reply.choices[0].message.content, reply.clr["answer"]) == ("positive", "positive")
    assert (reply.usage.total_tokens, reply.clr["usage"]["total_tokens"]) == (15, 15 * len(upstream.requests))
    assert chat.parse(**ASK, response_format=Place).choices[0].message.parsed == Place(city="Paris")

    with chat.stream(**ASK, response_format=Place, stream_options={"include_usage": True}) as stream:
        final = stream.get_final_completion()
    assert final.choices[0].message.parsed == Place(city="Paris") and final.usage.total_tokens == 15
    with chat.stream(**ASK, tools=[openai.pydantic_function_tool(Place, name="weather")]) as stream:
        message = stream.get_final_completion().choices[0].message
    assert (message.role, message.tool_calls[0].function.parsed_arguments) == ("assistant", Place(city="Paris"))

    assert [model.id for model in client.models.list()] == ["toy"]
    for stream in (False, True):
        with pytest.raises(openai.BadRequestError, match="too long") as raised:
            chat.create(model="toy", messages=[{"role": "user", "content": "fail"}], stream=stream)
        assert raised.value.code == "context_length_exceeded"
    assert client.embeddings.create(model="toy", input="?").data[0].embedding == [0.5]
    with pytest.raises(openai.NotFoundError):
        client.files.list()


def test_responses(url):
    responses = openai.OpenAI(base_url=url, api_key="none").responses
    ask = {"model": "toy", "input": "How is it?"}
    tools = [openai.pydantic_function_tool(Place, name="weather")]
    assert responses.create(**ask).output_text == "positive"
    assert responses.parse(**ask, text_format=Place).output_parsed == Place(city="Paris")
    assert responses.parse(**ask, tools=tools).output[0].parsed_arguments == Place(city="Paris")
    with responses.stream(**ask, text_format=Place) as stream:
        text = "".join(event.delta for event in stream if event.type == "response.output_text.delta")
        assert stream.get_final_response().output_parsed == Place.model_validate_json(text) == Place(city="Paris")
    with responses.stream(**ask, tools=tools) as stream:
        assert stream.get_final_response().output[0].parsed_arguments == Place(city="Paris")
    with pytest.raises(openai.BadRequestError, match="too long"):
        responses.create(model="toy", input="fail", stream=True)


def test_anthropic_s_client(url):
    messages = anthropic.Anthropic(base_url=url, api_key="none").messages
    ask = ASK | {"max_tokens": 99}
    tools = [{"name": "weather", "input_schema": Place.model_json_schema()}]
    assert messages.create(**ask).content[1].text == "positive"
    assert messages.parse(**ask, output_format=Place).parsed_output == Place(city="Paris")
    assert messages.create(**ask, tools=tools).content[1].input == {"city": "Paris"}
    with messages.stream(**ask, output_format=Place) as stream:
        assert stream.get_final_message().parsed_output == Place(city="Paris")
    with messages.stream(**ask, tools=tools) as stream:
        final = stream.get_final_message()
    assert (final.content[0].signature, final.content[1].input) == (final.id, {"city": "Paris"})
    assert (final.stop_reason, final.usage.input_tokens, final.usage.output_tokens) == ("tool_use", 10, 5)
    with pytest.raises(anthropic.BadRequestError, match="too long"):
        messages.create(model="toy", max_tokens=99, messages=[{"role": "user", "content": "fail"}])


@pytest.fixture
def routed(binary, upstream, tmp_path):
    config = tmp_path / "clr.toml"
    config.write_text(
        "vote = 'always'\n[routes.trial]\nshadow = 1\n[routes.strict]\nchoices = ['a', 'b']\nmin_share = 0.5"
    )
    command = [binary, "serve", "--base-url", upstream.url, "--port", "0", "--config", config]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as run:
        yield run.stderr.readline().split()[-1].decode().removesuffix("/v1")
        run.terminate()


def test_each_client_picks_a_route_by_its_base_url_and_raises_an_abstention(routed, upstream):
    def clients(route):
        chat = openai.OpenAI(base_url=f"{routed}/{route}/v1", api_key="none")
        messages = anthropic.Anthropic(base_url=f"{routed}/{route}", api_key="none").messages
        yield lambda: chat.chat.completions.with_raw_response.create(**ASK)
        yield lambda: chat.responses.with_raw_response.create(model="toy", input="How is it?")
        yield lambda: messages.with_raw_response.create(**ASK, max_tokens=99)

    for ask in clients("strict"):
        before = len(upstream.requests)
        with pytest.raises((openai.UnprocessableEntityError, anthropic.UnprocessableEntityError)) as raised:
            ask()
        # The client did not try again.
        assert raised.value.response.json()["clr"]["calls"] == len(upstream.requests) - before
    assert [ask().headers["x-clr-relayed"] for ask in clients("trial")] == ["shadow"] * 3


@pytest.mark.skipif("NODE_PATH" not in os.environ, reason="NODE_PATH must lead to the package openai")
def test_the_node_client(url):
    subprocess.run([shutil.which("node"), Path(__file__).with_name("client.cjs"), url], check=True)
