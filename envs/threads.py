"""Spreading a kernel over the cores. Kernels run without the GIL, so threads are enough."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from typing import TypeVar

Answer = TypeVar("Answer")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_shares(work: Callable[[int, int], Answer], size: int, threads: int) -> list[Answer]:
    """Call `work(low, high)` on even shares of `range(size)`, the first in this thread."""
    first, *others = pairwise(size * share // threads for share in range(threads + 1))
    futures = [_pool(os.getpid()).submit(work, *bounds) for bounds in others]
    try:
        return [work(*first), *(future.result() for future in futures)]
    finally:
        wait(futures)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(thread_name_prefix="certamen")
