"""Runs `clr solve` with 64 requests in flight against a loopback mock that answers in 50 ms. It needs GNU time."""

import asyncio
import contextlib
import json
import re
import tempfile
from pathlib import Path
from subprocess import DEVNULL, PIPE

DELAY, CONCURRENCY, K = 0.05, 64, 2
CONTENT = "Working. " * 200 + "\\boxed{7}\nClaims:\n1. Seven is odd.\nClaim 1: VALID"
BODY = json.dumps({"choices": [{"message": {"content": CONTENT}, "finish_reason": "stop"}]}).encode()


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
        while length := re.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n")):
            await reader.readexactly(int(length[1]))
            await asyncio.sleep(DELAY)
            writer.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(BODY), BODY))


async def main() -> None:
    port = (await asyncio.start_server(serve, "127.0.0.1", 0)).sockets[0].getsockname()[1]
    for problems in (1_000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "in.jsonl").write_text('{"problem": "What is 3 + 4?"}\n' * problems)
            command = f"clr solve in.jsonl --out out.jsonl --base-url http://127.0.0.1:{port} --model mock --k {K}"
            flags = f"--m 1 --verify-all --json --concurrency {CONCURRENCY}"
            run = await asyncio.create_subprocess_exec(
                "/usr/bin/time",
                "-f",
                "%e %M",
                *command.split(),
                *flags.split(),
                cwd=folder,
                stdout=DEVNULL,
                stderr=PIPE,
            )
            seconds, peak = map(float, (await run.communicate())[1].split()[-2:])
            calls = len(Path(folder, "out.jsonl.journal").read_text().splitlines()) - 1
        share = calls * DELAY / CONCURRENCY / seconds
        print(f"{problems} problems: {calls} calls at {share:.1%} of the ideal rate, in {peak / 1024:.1f} MB")


if __name__ == "__main__":
    asyncio.run(main())
