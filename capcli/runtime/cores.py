"""The cores that this process can really use."""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil

CGROUPS = Path("/sys/fs/cgroup")


def available_cores() -> int:
    """Physical cores, less what an affinity mask or a container's quota takes away."""
    limits = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if sys.platform == "linux":
        limits += [len(os.sched_getaffinity(0)), *_quotas()]
    return max(1, min(limits))


def _quotas() -> list[int]:
    """Limits set on this process's control group and those above it (version 2), or on its container (version 1)."""
    places = [[CGROUPS / "cpu/cpu.cfs_quota_us", CGROUPS / "cpu/cpu.cfs_period_us"]]
    with suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text().strip().rpartition(":/")[2])
        places += [[CGROUPS / level / "cpu.max"] for level in (group, *group.parents)]
    quotas = []
    for files in places:
        # No limit is spelled "max" or -1.
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join(file.read_text() for file in files).split())
            quotas += [math.ceil(quota / period)] if quota > 0 else []
    return quotas
