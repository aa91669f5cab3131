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
import socket
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import aiohttp

DELAY, K = 0.05, 8
# Both vote on the number in the box.
PATTERN = r"\\boxed\{(\d+)\}"
FAULTS = ["status", "drop", "garbage", "slow"]


def response(status: str, body: bytes) -> bytes:
    head = f"HTTP/1.1 {status}\r\ncontent-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
    return head.encode() + body


async def upstream(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Gives back the number in the question. Where that asks for faults, one call in ten has one."""
    with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError), contextlib.closing(writer):
        while length := re.search(rb"(?i)content-length: (\d+)", await reader.readuntil(b"\r\n\r\n")):
            number, *faulty = json.loads(await reader.readexactly(int(length[1])))["messages"][-1]["content"].split()
            fault = random.choice(FAULTS) if faulty and random.random() < 0.1 else None
            await asyncio.sleep(20 if fault == "slow" else DELAY)
            message = {"role": "assistant", "content": "Working. " * 100 + f"\\boxed{{{number}}}"}
            usage = {"prompt_tokens": 10, "completion_tokens": 200, "total_tokens": 210}
            body = json.dumps({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}], "usage": usage})
            if fault == "drop":
                return
            writer.write(response("503 Busy" if fault == "status" else "200 OK", b"<>" if fault else body.encode()))


def run_upstream(listener: socket.socket) -> None:
    async def forever() -> None:
        await (await asyncio.start_server(upstream, sock=listener, backlog=4096)).serve_forever()

    asyncio.run(forever())


class Server:
    def __init__(self, session: aiohttp.ClientSession, url: str, process: int, fields: dict[str, Any]) -> None:
        self.session, self.url, self.process, self.fields = session, url, process, fields

    async def ask(self, number: int, suffix: str = "") -> str:
        request = {"model": "mock", "messages": [{"role": "user", "content": f"{number}{suffix}"}], **self.fields}
        async with self.session.post(f"{self.url}/v1/chat/completions", json=request) as reply:
            if reply.status != 200:
                return f"status {reply.status}"
            content = (await reply.json())["choices"][0]["message"]["content"]
            return "right" if re.findall(PATTERN, content) == [str(number)] else "mixed up"

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> int:
        return int(Path(f"/proc/{self.process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20

    async def median_milliseconds(self) -> float:
        times = []
        for number in range(100):
            start = time.perf_counter()
            assert await self.ask(number) == "right"
            times.append(time.perf_counter() - start)
        return 1000 * statistics.median(times)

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


async def measure(name: str, server: Server, direct: float) -> None:
    added = await server.median_milliseconds() - direct
    before = server.cpu_seconds()
    results = await server.load(32, 6)
    rate = results["right"] / (server.cpu_seconds() - before)
    print(f"{name}: adds {added:.1f} ms; {rate:.0f} requests per CPU second; {dict(results)}", flush=True)


async def endure(server: Server) -> None:
    load = asyncio.create_task(server.load(500, 60, " faulty"))
    sizes = []
    for _ in range(6):
        await asyncio.sleep(10)
        sizes.append(server.megabytes())
    print(f"500 clients for a minute, with faults: {dict(await load)}; MB every 10 s: {sizes}")


async def main(url: str) -> None:
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        direct = await Server(session, url, 0, {}).median_milliseconds()
        clr = ["clr", "serve", "--base-url", f"{url}/v1", "--k", str(K)]
        for name, flags in [("clr, all 8 samples", ["--no-adaptive"]), ("clr, stopping early", [])]:
            async with started(session, clr + flags) as server:
                await measure(name, server, direct)
        for gateway in sys.argv[1:]:
            async with started(session, [gateway], budget=K) as server:
                settings = {"endpoint": f"{url}/v1", "api_key": "none", "model": "mock", "alg": "self-consistency"}
                await session.post(f"{server.url}/configure", json=settings | {"regex_patterns": [PATTERN]})
                await measure("its_hub", server, direct)
        async with started(session, clr) as server:
            await endure(server)


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
    multiprocessing.Process(target=run_upstream, args=(listener,), daemon=True).start()
    asyncio.run(main(f"http://127.0.0.1:{listener.getsockname()[1]}"))
