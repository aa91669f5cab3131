"""Runs the `sh` blocks of the READMEs and the docs, and compares every `text` block with what they print.

A `text` block must be whole lines of the output of the last `sh` block above it. `clr solve` and `clr serve`
get a scripted server, and what a page starts in the background is ended with the page.
`cargo run` runs what the tests built, unless the argument is `--as-written`.
"""

import contextlib
import json
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("crates/*/README.md"))]
# The start of each command that is left out here, and why.
NOT_RUN = {
    ("cargo test", "cargo xtask", ".ci/"): "these are the checks themselves",
    ("cargo bench", "cargo install", "pip install"): ".ci/full has steps for them",
    (
        "clr serve --base-url",
        "clr serve --strategy",
    ): "they go on until they are stopped, and the tests start their own",
}
# The tests have built the command and the examples, and another build takes minutes.
ALREADY_BUILT = {r"cargo run .*-p clr-cli .*-- ": "clr ", r"cargo run .*--example ": "$EXAMPLES/"}
INVENTED_REPLY = "So it is \\boxed{5}.\n\nClaims:\n1. 2 + 3 = 5."
TEAMS = ["billing", "shipping", "technical"]
# The manual's server has this port, in place of which a free one is used.
PORT = "8080"


def invented_label(ticket: int, seed: int) -> str:
    """The right team, but by chance on one ticket in three."""
    chance = random.Random(1000 * ticket + seed)
    is_hard = random.Random(ticket).random() < 1 / 3
    team = chance.choice(TEAMS) if is_hard and chance.random() < 0.6 else TEAMS[ticket % 3]
    return json.dumps({"team": team, "reason": f"Invented reason {chance.randrange(1000)}."})


def invented_reply(request: bytes) -> str:
    if ticket := re.search(rb"Ticket (\d+)", request):
        return invented_label(int(ticket[1]), json.loads(request)["seed"])
    return "Claim 1: VALID" if b"REFUTED" in request else INVENTED_REPLY


class Model(BaseHTTPRequestHandler):
    """Sorts numbered tickets, gives one answer to every other question, and upholds every claim."""

    def log_message(self, format: str, *arguments: object) -> None:
        pass

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["content-length"]))
        message = {"role": "assistant", "content": invented_reply(request)}
        reply = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


def end_group(process: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process, signal.SIGKILL)


def run(block: str, folder: Path, is_as_written: bool, page: contextlib.ExitStack) -> str:
    """What the commands of `block` print. Each must succeed."""
    left_out = sum(NOT_RUN, ())
    script = "".join(line for line in block.splitlines(keepends=True) if not line.startswith(left_out))
    if not is_as_written:
        for command, program in ALREADY_BUILT.items():
            script = re.sub(command, program, script)
    cwd = ROOT if "cargo " in script else folder
    script = script.replace(f"127.0.0.1:{PORT}", f"127.0.0.1:{os.environ['CLR_SERVE_PORT']}")
    # Into files, since a server in the background would keep a pipe open.
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        bash = ["bash", "-euo", "pipefail", "-c", script]
        shell = subprocess.Popen(bash, cwd=cwd, stdout=out, stderr=errors, start_new_session=True)
        page.callback(end_group, shell.pid)
        # A page may wait for something that never comes.
        status = shell.wait(timeout=None if "cargo " in script else 300)
        out.seek(0)
        if status:
            errors.seek(0)
            sys.exit(f"{script}gave status {status} and\n{out.read()}{errors.read()}")
        return out.read()


def check(page: Path, is_as_written: bool, stack: contextlib.ExitStack) -> None:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    (folder / "crates").symlink_to(ROOT / "crates")
    name, text, printed = page.relative_to(ROOT), page.read_text(), ""
    for block in re.finditer(r"^```(\w*)[^\n]*\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        language, body = block.groups()
        place = f"{name}:{len(text[: block.start()].splitlines()) + 1}"
        # The report is not written by hand, and `.ci/full` compares it.
        if language in ("text", "") and page.name != "benchmarks.md":
            if f"\n{body}" not in f"\n{printed}":
                sys.exit(f"{place} shows\n{body}but the last command above it printed\n{printed}")
            print(f"{place}: the output is as shown", flush=True)
        elif language == "sh":
            printed = run(body, folder, is_as_written, stack)
            for line in body.splitlines():
                why = next((why for starts, why in NOT_RUN.items() if line.startswith(starts)), None)
                print(f"{place}: {f'SKIPPED ({why})' if why else 'ran'}: {line[:60]}", flush=True)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def main() -> None:
    clr = Path(shutil.which("clr") or sys.exit("there is no clr on the PATH"))
    ThreadingHTTPServer.request_queue_size = 256
    with tempfile.TemporaryDirectory() as installed, ThreadingHTTPServer(("127.0.0.1", 0), Model) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        # The README's first command builds a smaller `clr` in the place of the whole one.
        shutil.copy(clr, installed)
        os.environ.update(
            PATH=installed + os.pathsep + os.environ["PATH"],
            EXAMPLES=str(clr.with_name("examples")),
            OPENAI_BASE_URL=f"http://127.0.0.1:{model.server_port}/v1",
            MODEL="scripted",
            CLR_SERVE_PORT=str(free_port()),
        )
        for page in PAGES:
            with contextlib.ExitStack() as stack:
                check(page, sys.argv[1:] == ["--as-written"], stack)


if __name__ == "__main__":
    main()
