"""Runs the `sh` blocks of the READMEs and the docs, and compares every `text` block with what they print.

A `text` block must be whole lines of the output of the last `sh` block above it. `clr solve` gets a scripted server.
`cargo run` runs what the tests built, unless the argument is `--as-written`.
"""

import json
import os
import re
import shutil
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
    ("clr serve",): "they go on until they are stopped, and the tests start their own",
}
# The tests have built the command and the examples, and another build takes minutes.
ALREADY_BUILT = {r"cargo run .*-p clr-cli .*-- ": "clr ", r"cargo run .*--example ": "$EXAMPLES/"}
INVENTED_REPLY = "So it is \\boxed{5}.\n\nClaims:\n1. 2 + 3 = 5."


class Model(BaseHTTPRequestHandler):
    """Gives one answer to every question, and upholds every claim."""

    def log_message(self, format: str, *arguments: object) -> None:
        pass

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["content-length"]))
        message = {"role": "assistant", "content": "Claim 1: VALID" if b"REFUTED" in request else INVENTED_REPLY}
        reply = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


def run(block: str, folder: Path, is_as_written: bool) -> str:
    """What the commands of `block` print. Each must succeed."""
    left_out = sum(NOT_RUN, ())
    script = "".join(line for line in block.splitlines(keepends=True) if not line.startswith(left_out))
    if not is_as_written:
        for command, program in ALREADY_BUILT.items():
            script = re.sub(command, program, script)
    cwd = ROOT if "cargo " in script else folder
    done = subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{script}gave status {done.returncode} and\n{done.stdout}{done.stderr}")
    return done.stdout


def check(page: Path, folder: Path, is_as_written: bool) -> None:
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
            printed = run(body, folder, is_as_written)
            for line in body.splitlines():
                why = next((why for starts, why in NOT_RUN.items() if line.startswith(starts)), None)
                print(f"{place}: {f'SKIPPED ({why})' if why else 'ran'}: {line[:60]}", flush=True)


def main() -> None:
    clr = Path(shutil.which("clr") or sys.exit("there is no clr on the PATH"))
    with tempfile.TemporaryDirectory() as installed, ThreadingHTTPServer(("127.0.0.1", 0), Model) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        # The README's first command builds a smaller `clr` in the place of the whole one.
        shutil.copy(clr, installed)
        os.environ.update(
            PATH=installed + os.pathsep + os.environ["PATH"],
            EXAMPLES=str(clr.with_name("examples")),
            OPENAI_BASE_URL=f"http://127.0.0.1:{model.server_port}/v1",
            MODEL="scripted",
        )
        for page in PAGES:
            with tempfile.TemporaryDirectory() as folder:
                check(page, Path(folder), sys.argv[1:] == ["--as-written"])


if __name__ == "__main__":
    main()
