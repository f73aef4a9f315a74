"""Run capcli as a user does, and measure all of its processes."""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

from capcli.errors import UnavailableError

SAMPLE_SECONDS = 0.25


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    """Of the resident memory of all processes together."""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} CPU s, {self.peak_bytes / 1e6:.0f} MB"


def run_capcli(*args: object) -> Cost:
    command = [sys.executable, "-P", "-m", "capcli", *map(str, args), "--format", "jsonl"]
    start, cpu_start, peak = time.perf_counter(), _children_cpu(), 0
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as run:
        while run.returncode is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                parent = psutil.Process(run.pid)
                peak = max(peak, sum(each.memory_info().rss for each in (parent, *parent.children(recursive=True))))
                run.wait(SAMPLE_SECONDS)
            run.poll()
    if run.returncode:
        raise UnavailableError(f"`capcli {args[0]}` exited with {run.returncode}")
    return Cost(time.perf_counter() - start, _children_cpu() - cpu_start, peak)


def _children_cpu() -> float:
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system
