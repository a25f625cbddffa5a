"""Parallel work on threads, which suits Pillow, hashing, ffmpeg and the network alike."""

import os
import threading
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
    """Yield (job, result) as jobs finish.

    After an error no job starts, and those under way finish. Ctrl-C waits for none of them.
    """
    failed = threading.Event()

    def attempt(job: Job) -> tuple[Job, Result] | None:
        try:
            return None if failed.is_set() else (job, work(job))
        except Exception:
            failed.set()
            raise

    with ThreadPool(count) as pool:
        try:
            yield from filter(None, pool.imap_unordered(attempt, jobs))
        except Exception:
            pool.close()
            pool.join()
            raise
