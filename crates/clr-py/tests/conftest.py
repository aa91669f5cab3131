import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


@pytest.fixture
def data():
    return ROOT / "crates/clr-cli/data"


@pytest.fixture
def clr():
    """Runs the command that `cargo build` made, and returns its JSON lines."""
    binary = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug/clr"

    def run(*arguments):
        done = subprocess.run([binary, *map(str, arguments)], check=True, capture_output=True, text=True)
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


@pytest.fixture
def snippets():
    return re.findall(r"```python\n(.*?)```", (ROOT / "crates/clr-py/README.md").read_text(), re.DOTALL)
