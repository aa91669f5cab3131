import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from upstream import Upstream

ROOT = Path(__file__).parents[3]


@pytest.fixture
def data():
    return ROOT / "crates/clr-cli/data"


@pytest.fixture
def binary():
    """The command that `cargo build` made."""
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug/clr"


@pytest.fixture
def upstream():
    with Upstream() as server:
        yield server
        server.shutdown()


@pytest.fixture
def clr(binary):
    """Runs the command, and returns its JSON lines."""

    def run(*arguments):
        done = subprocess.run([binary, *map(str, arguments)], check=True, capture_output=True, encoding="utf-8")
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


@pytest.fixture
def snippets():
    return re.findall(r"```python\n(.*?)```", (ROOT / "crates/clr-py/README.md").read_text(), re.DOTALL)
