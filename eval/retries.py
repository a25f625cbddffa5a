"""Failures that may pass, how long to wait before trying again, and when to stop reading."""

import random
import time
from collections.abc import Callable
from io import BufferedIOBase
from typing import TypeVar

Result = TypeVar("Result")
LONGEST_WAIT = 120  # seconds
MAX_BYTES = 64 * 2**20  # of a reply or a download


class Failure(Exception):
    """One request failed. It is tried again if `transient`, after `wait` seconds if given."""

    def __init__(self, cause: str, *, transient: bool = False, wait: float | None = None) -> None:
        super().__init__(cause)
        self.transient, self.wait = transient, wait


def is_transient(status: int) -> bool:
    return status in (408, 409, 429) or status >= 500


def read_bounded(response: BufferedIOBase, deadline: float, what: str) -> bytes:
    """Return a response's body, unless it runs past MAX_BYTES or a time.monotonic() deadline."""
    content = bytearray()
    while chunk := response.read1(2**16):
        content += chunk
        if len(content) > MAX_BYTES or time.monotonic() > deadline:
            raise TimeoutError(f"the {what} does not end")
    return bytes(content)


def retrying(attempt: Callable[[], Result], retries: int) -> Result:
    """Return the first success of at most `retries` + 1 attempts, backing off from 0.5 to 8 s."""
    for tried in range(retries):
        try:
            return attempt()
        except Failure as failure:
            if not failure.transient:
                raise
            backoff = 0.5 * 2 ** min(tried, 4) * random.uniform(0.75, 1)
            time.sleep(backoff if failure.wait is None else max(0, min(failure.wait, LONGEST_WAIT)))
    return attempt()
