"""Measures whole processes. It needs GNU time."""

import resource
import subprocess
import time
from pathlib import Path
from typing import NamedTuple


class Used(NamedTuple):
    cpu: float
    clock: float
    megabytes: float


def measured(*command: str | Path) -> Used:
    """What one run of `command` used. Times are in seconds."""
    # A child starts with its parent's peak of memory, so a small program stands between them.
    timed = ["/usr/bin/time", "-f", "%M", *command]
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    run = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    clock, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Used(cpu, clock, int(run.stderr.split()[-1]) * 1024 / 1e6)


def side_by_side(*commands: list[str | Path], runs: int = 5) -> list[Used]:
    """The median run of each command by CPU time. They take turns, so that noise meets them alike."""
    rounds = [[measured(*command) for command in commands] for _ in range(runs)]
    return [sorted(own)[runs // 2] for own in zip(*rounds, strict=True)]
