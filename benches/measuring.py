"""Measures whole processes. It needs GNU time."""

import subprocess
from pathlib import Path
from typing import NamedTuple


class Used(NamedTuple):
    cpu: float
    clock: float
    megabytes: float


def measured(*command: str | Path) -> Used:
    """What one run of `command` used. Times are in seconds."""
    timed = ["/usr/bin/time", "-f", "%e %U %S %M", *command]
    run = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    clock, user, system, kibibytes = map(float, run.stderr.split()[-4:])
    return Used(user + system, clock, kibibytes * 1024 / 1e6)


def side_by_side(*commands: list[str | Path], runs: int = 5) -> list[Used]:
    """The median run of each command by CPU time. They take turns, so that noise meets them alike."""
    rounds = [[measured(*command) for command in commands] for _ in range(runs)]
    return [sorted(own)[runs // 2] for own in zip(*rounds, strict=True)]
