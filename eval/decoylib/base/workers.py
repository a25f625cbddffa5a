"""Parallel work on threads, which suits Pillow, hashing, ffmpeg and the network alike."""

import os
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.pool import ThreadPool
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def each(
    work: Callable[[Job], Result], jobs: Iterable[Job], count: int
) -> Iterator[tuple[Job, Result]]:
    """Yield (job, result) as jobs finish. An error waits for those under way; Ctrl-C does not."""
    with ThreadPool(count) as pool:
        try:
            yield from pool.imap_unordered(lambda job: (job, work(job)), jobs)
        except Exception:
            pool.terminate()
            pool.join()
            raise
