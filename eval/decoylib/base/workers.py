"""Parallel work on threads, which suits Pillow, hashing, ffmpeg and the network alike."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from .console import Progress

_JobInput = TypeVar("_JobInput")
_JobOutput = TypeVar("_JobOutput")


def cores() -> int:
    """Return the number of processor cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def each(
    work: Callable[[_JobInput], _JobOutput], jobs: Iterable[_JobInput], count: int
) -> Iterator[tuple[_JobInput, _JobOutput]]:
    """Call `work` on each job, on `count` threads, and yield (job, result) as the jobs finish.

    After an error no new job starts, and the error is raised once the running jobs have finished.
    Ctrl-C does not wait for the running jobs.
    """
    failed = threading.Event()

    def attempt(job: _JobInput) -> tuple[_JobInput, _JobOutput] | None:
        """Return a job with its result, or None if another job has failed."""
        if failed.is_set():
            return None
        try:
            return job, work(job)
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


def in_order(
    work: Callable[[_JobInput], _JobOutput], jobs: Sequence[_JobInput], verb: str
) -> list[_JobOutput]:
    """Call `work` on each job, on all cores, and return the results in the order of the jobs.

    The progress is shown on stderr, after `verb`.
    """
    progress = Progress(verb, len(jobs))
    results = {}
    for index, result in each(lambda index: work(jobs[index]), range(len(jobs)), cores()):
        results[index] = result
        progress.step()
    return [results[index] for index in range(len(jobs))]
