"""Runs `clr serve` at K = 8 on loopback against a mock that answers in 50 ms. It needs Linux and aiohttp.

With the path of its_hub's `its-iaas` as its argument, it also runs that gateway with the same vote.
"""

import asyncio
import contextlib
import json
import multiprocessing
import os
import random
import re
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

import aiohttp

DELAY, K = 0.05, 8
# Long enough for all large bodies to be in the server at once.
HELD = 3
# Both vote on the number in the box.
PATTERN = r"\\boxed\{(\d+)\}"
APIS = ["chat/completions", "responses", "messages"]
# A limit for the server, how many clients come at once, and the size of their bodies.
CROWDS = [("--as=unlimited", 200, 10**6), ("--nofile=1024", 1024, 0), ("--as=3000000000", 40, 15 << 20)]
# Requests that take far more room once they, or their replies, are parsed; and how many clients send them at once.
SCHEMA = {"type": "object", "properties": {f"p{n}": {"type": "string", "description": "A word."} for n in range(40)}}
TOOLS = [{"type": "function", "function": {"name": f"f{n}", "parameters": SCHEMA}} for n in range(128)]
HEAVY: list[tuple[str, int, dict[str, Any]]] = [
    ("20 top log-probs on 8,000 tokens", 24, {"logprobs": True, "top_logprobs": 20}),
    ("the same, with all 8 samples", 24, {"logprobs": True, "top_logprobs": 20, "clr": {"adaptive": False}}),
    ("128 tools", 1000, {"tools": TOOLS}),
]
TOKEN = {"token": " word", "logprob": -0.123456, "bytes": list(b" word")}
LOG_PROBS = json.dumps({"content": [TOKEN | {"top_logprobs": [TOKEN] * 20}] * 8000}).encode()
FAULTS = ["status", "drop", "garbage", "slow"]


def response(status: str, body: bytes) -> bytes:
    head = f"HTTP/1.1 {status}\r\ncontent-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
    return head.encode() + body


def written(api: str, text: str) -> dict[str, Any]:
    if api == "chat/completions":
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        return {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 200, "total_tokens": 210}}
    usage = {"input_tokens": 10, "output_tokens": 200}
    if api == "responses":
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        return {"status": "completed", "output": [item], "usage": usage}
    return {"role": "assistant", "content": [{"type": "text", "text": text}], "stop_reason": "end_turn", "usage": usage}


async def upstream(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Gives back the number in the question. Where that asks for faults, one call in ten has one."""
    with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError), contextlib.closing(writer):
        while head := re.search(
            r"(?is)/v1/(\S+).*content-length: (\d+)", (await reader.readuntil(b"\r\n\r\n")).decode()
        ):
            request = await reader.readexactly(int(head[2]))
            question = re.search(rb'"content": ?"(\d+)( faulty| held)?', request[:1000])
            assert question
            streams = b'"stream"' in request[-100:]
            has_log_probs = b'"top_logprobs"' in request[-100:]
            del request
            fault = random.choice(FAULTS) if question[2] == b" faulty" and random.random() < 0.1 else None
            await asyncio.sleep(20 if fault == "slow" else HELD if question[2] == b" held" else DELAY)
            body = json.dumps(written(head[1], "Working. " * 100 + f"\\boxed{{{question[1].decode()}}}")).encode()
            if has_log_probs:
                body = body.replace(b'"index": 0', b'"index": 0, "logprobs": ' + LOG_PROBS)
            if fault == "drop":
                return
            whole = response("503 Busy" if fault == "status" else "200 OK", b"<>" if fault else body)
            if streams:
                writer.write(whole[:-100])
                await asyncio.sleep(DELAY / 5)
            writer.write(whole[-100:] if streams else whole)


def run_upstream(listener: socket.socket) -> None:
    async def forever() -> None:
        await (await asyncio.start_server(upstream, sock=listener, backlog=4096)).serve_forever()

    asyncio.run(forever())


class Server:
    def __init__(self, session: aiohttp.ClientSession, url: str, process: int, fields: dict[str, Any]) -> None:
        self.session, self.url, self.process, self.fields = session, url, process, fields

    def post(
        self, api: str, text: str, **fields: Any
    ) -> contextlib.AbstractAsyncContextManager[aiohttp.ClientResponse]:
        turns = {"input" if api == "responses" else "messages": [{"role": "user", "content": text}]}
        return self.session.post(f"{self.url}/v1/{api}", json={"model": "mock", **turns, **self.fields, **fields})

    async def ask(self, number: int, suffix: str = "", api: str = APIS[0]) -> str:
        async with self.post(api, f"{number}{suffix}") as reply:
            if reply.status != 200:
                return f"status {reply.status}"
            numbers = set(re.findall(PATTERN, await reply.text()))
            return "right" if numbers == {str(number)} else "mixed up" if numbers else "garbled"

    async def seconds_to_a_reply(self, api: str) -> float:
        start = time.perf_counter()
        assert await self.ask(7, api=api) == "right"
        return time.perf_counter() - start

    async def seconds_to_a_first_token(self, api: str) -> float:
        start = time.perf_counter()
        async with self.post(api, "7", stream=True) as reply:
            await reply.content.readany()
            seconds = time.perf_counter() - start
            assert await reply.content.read(), "it came whole"
        return seconds

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> int:
        return int(Path(f"/proc/{self.process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20

    def peak_megabytes(self) -> int:
        return int(Path(f"/proc/{self.process}/status").read_text().split("VmHWM:")[1].split()[0]) >> 10

    async def load(self, clients: int, seconds: float, suffix: str = "") -> Counter[str]:
        results: Counter[str] = Counter()
        end = time.monotonic() + seconds

        async def client() -> None:
            while time.monotonic() < end:
                try:
                    results[await asyncio.wait_for(self.ask(random.randrange(10**9), suffix), 60)] += 1
                except asyncio.TimeoutError:
                    results["hanging"] += 1

        await asyncio.gather(*(client() for _ in range(clients)))
        return results


@contextlib.asynccontextmanager
async def started(session: aiohttp.ClientSession, command: list[str], **fields: Any) -> AsyncIterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)], stdout=quiet, stderr=quiet)
    try:
        while process.poll() is None:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            await asyncio.sleep(0.1)
        yield Server(session, f"http://127.0.0.1:{port}", process.pid, fields)
    finally:
        process.kill()


async def added(timed: Callable[[Server, str], Awaitable[float]], server: Server, direct: Server, api: str) -> str:
    differences = [await timed(server, api) - await timed(direct, api) for _ in range(60)]
    return f"{1000 * statistics.median(differences):.2f} ms on {api}"


async def measure(name: str, server: Server, direct: Server, apis: list[str]) -> None:
    times = [await added(Server.seconds_to_a_reply, server, direct, api) for api in apis]
    before = server.cpu_seconds()
    results = await server.load(32, 6)
    rate = results["right"] / (server.cpu_seconds() - before)
    print(f"{name}: adds {', '.join(times)}; {rate:.0f} requests per CPU second; {dict(results)}", flush=True)


async def routes(session: aiohttp.ClientSession, clr: list[str], direct: Server) -> None:
    """What a route among 200 adds to the default one of a server with no file, and a shadow to no server at all."""
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "clr.toml")
        tables = "".join(f"[routes.r{number}]\n" for number in range(200))
        config.write_text(f"{tables}[routes.trial]\nshadow = 1\nvote = 'always'\nlog = 'log'")
        async with started(session, clr) as plain, started(session, [*clr, "--config", str(config)]) as server:
            named, trial = (Server(session, f"{server.url}/{name}", server.process, {}) for name in ["r100", "trial"])
            await measure("a route, against a server with none", named, plain, APIS)
            await measure("a shadow", trial, direct, APIS)


async def crowd(server: Server, clients: int, size: int) -> str:
    suffix = " held" + " words" * (size // 6)
    results = Counter(await asyncio.gather(*(server.ask(number, suffix) for number in range(clients))))
    return f"{clients} bodies of {size:,} bytes at once: {dict(results)}; at most {server.peak_megabytes()} MB"


async def endure(server: Server) -> None:
    load = asyncio.create_task(server.load(500, 60, " faulty"))
    sizes = []
    for _ in range(6):
        await asyncio.sleep(10)
        sizes.append(server.megabytes())
    print(f"500 clients for a minute, with faults: {dict(await load)}; MB every 10 s: {sizes}")


async def main(url: str) -> None:
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        direct = Server(session, url, 0, {})
        clr = ["clr", "serve", "--base-url", f"{url}/v1", "--k", str(K)]
        for name, flags in [("clr, all 8 samples", ["--no-adaptive"]), ("clr, stopping early", [])]:
            async with started(session, clr + flags) as server:
                await measure(name, server, direct, APIS)
        await routes(session, clr, direct)
        for gateway in sys.argv[1:]:
            async with started(session, [gateway], budget=K) as server:
                settings = {"endpoint": f"{url}/v1", "api_key": "none", "model": "mock", "alg": "self-consistency"}
                await session.post(f"{server.url}/configure", json=settings | {"regex_patterns": [PATTERN]})
                await measure("its_hub", server, direct, APIS[:1])
        async with started(session, [*clr[:-1], "1"]) as server:
            times = [await added(Server.seconds_to_a_first_token, server, direct, api) for api in APIS]
            print(f"a relayed stream's first token: adds {', '.join(times)}")
        for limit, clients, size in CROWDS:
            async with started(session, ["prlimit", limit, *clr]) as server:
                print(f"{limit}: {await crowd(server, clients, size)}", flush=True)
        for name, clients, fields in HEAVY:
            async with started(session, ["prlimit", "--as=4000000000", *clr], **fields) as server:
                print(f"{name}: {await crowd(server, clients, 0)}", flush=True)
        async with started(session, clr) as server:
            await endure(server)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
    multiprocessing.Process(target=run_upstream, args=(listener,), daemon=True).start()
    asyncio.run(main(f"http://127.0.0.1:{listener.getsockname()[1]}"))
