"""Runs the `sh` blocks of the README and the docs as written, and compares the `text` blocks that follow them."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# These take minutes, and .ci/run has steps of its own for most.
SLOW = ("cargo test", "cargo bench", "cargo xtask", "cargo install", "pip install", ".ci/run")
# These go on until they are stopped.
ENDLESS = ("clr serve",)
# The live model is so small that it may give no answer or no verdict, which a run reports with status 1.
SOLVE_WEAKLY = """clr() {
  [[ $1 == solve ]] || { command clr "$@"; return; }
  command clr "$@" 2>solve.err || grep -qE "no answer was found|gave no verdict$" solve.err || { cat solve.err; false; }
}
"""


def check(page: Path, folder: Path) -> None:
    (folder / "crates").symlink_to(ROOT / "crates")
    for commands, shown in re.findall(r"```sh\n(.*?)```\s*(?:```text\n(.*?)```)?", page.read_text(), re.DOTALL):
        if "clr solve" in commands and "OPENAI_BASE_URL" not in os.environ:
            print(f"{page.name}: there is no server, so `clr solve` is not run")
            continue
        script = "".join(line for line in commands.splitlines(keepends=True) if not line.startswith(SLOW + ENDLESS))
        cwd = ROOT if "cargo " in script else folder
        done = subprocess.run(["bash", "-euc", SOLVE_WEAKLY + script], cwd=cwd, capture_output=True, text=True)
        if done.returncode or shown not in done.stdout:
            sys.exit(f"{page.name}:\n{script}gave status {done.returncode} and\n{done.stdout}{done.stderr}")
    print(f"{page.name}: ok")


def main() -> None:
    with tempfile.TemporaryDirectory() as installed:
        # The README's first command builds a smaller `clr` in the place of the whole one.
        shutil.copy(shutil.which("clr") or sys.exit("there is no clr on the PATH"), installed)
        os.environ["PATH"] = installed + os.pathsep + os.environ["PATH"]
        for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
            with tempfile.TemporaryDirectory() as folder:
                check(page, Path(folder))


if __name__ == "__main__":
    main()
