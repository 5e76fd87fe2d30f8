"""Runs two parts of an update at once. Products as small as ours gain more from that than from sharing each one out."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch

Task = Callable[[], object]
Pair = Callable[[Task, Task], None]


@contextmanager
def pairing(device: str) -> Iterator[Pair]:
    """Torch's threads are split between the two tasks, or with only one they run in turn.

    Denormal numbers count as 0 meanwhile: the chances of bad actions underflow, which slows arithmetic many times.
    """
    threads = torch.get_num_threads()
    at_once = threads > 1 and torch.device(device).type == "cpu"

    def pair(first: Task, second: Task) -> None:
        finish = helper.submit(second).result if at_once else second
        first()
        finish()

    torch.set_num_threads(threads // 2 if at_once else threads)
    torch.set_flush_denormal(True)
    try:
        with ThreadPoolExecutor(1, initializer=torch.set_flush_denormal, initargs=(True,)) as helper:
            yield pair
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
