"""Failures that may pass, how long to wait before trying again, and when to stop reading."""

import random
import time
from collections.abc import Callable
from email.message import Message
from multiprocessing.pool import ThreadPool
from typing import TypeVar
from urllib.error import HTTPError
from urllib.request import OpenerDirector, Request

_Returned = TypeVar("_Returned")
# A reply is its status, its headers and its body.
Reply = tuple[int, Message, bytes]
LONGEST_WAIT = 120  # No wait is longer than this many seconds, whatever a server asks for.
MAX_BYTES = 64 * 2**20  # No more than this is read of one reply or download.


class Failure(Exception):
    """One request failed. It is tried again if `transient`, after `wait` seconds if given.

    `remedy` tells the user what to do, if the cause is known.
    """

    def __init__(
        self, cause: str, *, transient: bool = False, wait: float | None = None, remedy: str = ""
    ) -> None:
        super().__init__(cause)
        self.transient = transient
        self.wait = wait
        self.remedy = remedy


class Unreachable(Failure):
    """No connection could be made."""


class Refused(Failure):
    """The model will not take this request. A server called it invalid, or an adapter raised."""


class BadQuestion(Failure):
    """The fault lies with this one question: a filter blocks it, or its file is broken."""


class OutOfTokens(Failure):
    """The model reached its limit of tokens before it gave an answer."""


def is_transient(status: int) -> bool:
    """Return whether a request that got this HTTP status may succeed if it is tried again."""
    return status in (408, 409, 429) or status >= 500


def fetch(opener: OpenerDirector, request: Request | str, timeout: float) -> Reply:
    """Send a request and return the reply, whatever its status.

    The request runs on a thread, so that the timeout also ends a reply that keeps arriving slowly.
    """
    with ThreadPool(1) as pool:
        pending = pool.apply_async(_send_and_read, (opener, request, timeout))
        pending.wait(timeout + 1)  # The extra second lets the socket's own timeout come first.
    if not pending.ready():
        raise TimeoutError("timed out")
    return pending.get()


def _send_and_read(opener: OpenerDirector, request: Request | str, timeout: float) -> Reply:
    """Return the reply to a request, even if it is an HTTP error. Refuse a body over MAX_BYTES."""
    try:
        response = opener.open(request, timeout=timeout)
    except HTTPError as error:
        response = error
    with response:
        content = response.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise TimeoutError("the reply does not end")  # It is tried again, as a timeout is.
        return response.status, response.headers, content


def retrying(attempt: Callable[[], _Returned], retries: int) -> _Returned:
    """Return what `attempt` returns. After a transient Failure, try up to `retries` more times."""
    for retries_so_far in range(retries):
        try:
            return attempt()
        except Failure as failure:
            if not failure.transient:
                raise
            time.sleep(_seconds_to_wait(failure, retries_so_far))
    return attempt()


def _seconds_to_wait(failure: Failure, retries_so_far: int) -> float:
    """Return the wait that the failure asks for, or else one that doubles from 0.5 to 8 seconds.

    The doubling wait is shortened at random, so that workers do not all retry at once.
    """
    backoff: float = 0.5 * 2 ** min(retries_so_far, 4) * random.uniform(0.75, 1)
    if failure.wait is None:
        return backoff
    return max(0, min(failure.wait, LONGEST_WAIT))
