"""Failures that may pass, how long to wait before trying again, and when to stop reading."""

import random
import time
from collections.abc import Callable
from email.message import Message
from multiprocessing.pool import ThreadPool
from typing import TypeVar
from urllib.error import HTTPError
from urllib.request import OpenerDirector, Request

Result = TypeVar("Result")
Reply = tuple[int, Message, bytes]  # status, headers and body
LONGEST_WAIT = 120  # seconds
MAX_BYTES = 64 * 2**20  # of a reply or a download


class Failure(Exception):
    """One request failed. It is tried again if `transient`, after `wait` seconds if given."""

    def __init__(self, cause: str, *, transient: bool = False, wait: float | None = None) -> None:
        super().__init__(cause)
        self.transient, self.wait = transient, wait


class Unreachable(Failure):
    """No connection could be made."""


class Refused(Failure):
    """The model will not take this request: HTTP 400, or an adapter's exception."""


class OutOfTokens(Failure):
    """The token cap left no answer."""


def is_transient(status: int) -> bool:
    return status in (408, 409, 429) or status >= 500


def fetch(opener: OpenerDirector, request: Request | str, timeout: float) -> Reply:
    """Return a reply of any status. The timeout holds for all of it, however slowly it drips."""

    def attempt() -> Reply:
        try:
            response = opener.open(request, timeout=timeout)
        except HTTPError as error:
            response = error
        with response:
            if len(content := response.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise TimeoutError("the reply does not end")
            return response.status, response.headers, content

    with ThreadPool(1) as pool:
        (result := pool.apply_async(attempt)).wait(timeout + 1)  # a socket's own error comes first
    if not result.ready():
        raise TimeoutError("timed out")
    return result.get()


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
