"""Parallel work on threads, which suits Pillow, hashing, ffmpeg and the network alike."""

import os
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def each(
    work: Callable[[Job], Result], jobs: Sequence[Job], count: int
) -> Iterator[tuple[Job, Result]]:
    """Yield (job, result) as jobs finish.

    After an error no job starts; those under way finish, and then the error is raised.
    Ctrl-C waits for none of them.
    """
    waiting, lock, stop = iter(jobs), threading.Lock(), threading.Event()
    finished: queue.SimpleQueue[tuple[Job, Result] | None] = queue.SimpleQueue()
    errors: list[BaseException] = []

    def worker() -> None:
        try:
            while not stop.is_set():
                with lock:
                    taken = next(zip(waiting), None)
                if taken is None:
                    break
                finished.put((taken[0], work(taken[0])))
        except BaseException as error:
            errors.append(error)
            stop.set()
        finally:
            finished.put(None)

    running = min(count, len(jobs))
    for _ in range(running):
        threading.Thread(target=worker, daemon=True).start()
    try:
        while running:
            try:
                item = finished.get(timeout=1)  # Windows delivers Ctrl-C only between waits
            except queue.Empty:
                continue
            if item is None:
                running -= 1
            else:
                yield item
    finally:
        stop.set()
    if errors:
        raise errors[0]
