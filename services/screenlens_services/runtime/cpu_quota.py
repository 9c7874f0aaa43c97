"""Counts the usable CPU cores. Threads beyond a container's CPU quota would be throttled."""

import math
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path


def count_usable_cores() -> int:
    """Return the lesser of the visible core count and the cgroup CPU quota."""
    return min(_count_visible_cores(), _get_cpu_quota())


def is_quota_limited() -> bool:
    """Return whether the quota is below the visible core count, which libraries use by default."""
    return _get_cpu_quota() < _count_visible_cores()


def _count_visible_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _get_cpu_quota() -> int:
    return read_cpu_quota(Path("/"))


def read_cpu_quota(root: Path) -> int:
    """Return the lowest CPU quota of this process's cgroup and its ancestors.

    Args:
        root: The file system root that contains `proc` and `sys`.

    Returns:
        The quota in cores, rounded up, or `sys.maxsize` if there is none.
    """
    cgroup_root, quotas = root / "sys/fs/cgroup", [sys.maxsize]
    limits = [[cgroup_root / "cpu/cpu.cfs_quota_us", cgroup_root / "cpu/cpu.cfs_period_us"]]
    with suppress(OSError):
        process_cgroup = Path((root / "proc/self/cgroup").read_text().rpartition("0::/")[2].strip())
        limits += [
            [cgroup_root / cgroup / "cpu.max"]
            for cgroup in (process_cgroup, *process_cgroup.parents)
        ]
    for files in limits:
        # An unlimited quota is "max" in cgroup v2 and -1 in v1.
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join(file.read_text() for file in files).split())
            quotas += [math.ceil(quota / period)] * (quota > 0)
    return min(quotas)
