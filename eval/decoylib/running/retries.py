"""Failures that may pass, how long to wait before trying again, and when to stop reading."""

import http.client
import io
import random
import socket
import time
import urllib.request
from collections.abc import Callable
from io import BufferedIOBase
from typing import Any, TypeVar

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


class _Timed(io.RawIOBase):
    """A socket's input, on which its timeout holds for all reads together, and not for each."""

    def __init__(self, connection: socket.socket, raw: Any) -> None:
        self.connection, self.raw = connection, raw
        self.deadline = time.monotonic() + (connection.gettimeout() or 0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise TimeoutError("timed out")
        self.connection.settimeout(left)
        return int(self.raw.readinto(buffer))

    def close(self) -> None:
        self.raw.close()
        super().close()


class _TimedResponse(http.client.HTTPResponse):
    def __init__(self, connection: socket.socket, *args: Any, **options: Any) -> None:
        super().__init__(connection, *args, **options)
        self.fp = io.BufferedReader(_Timed(connection, self.fp.detach()))


class _TimedHandler(urllib.request.HTTPHandler, urllib.request.HTTPSHandler):
    def do_open(self, http_class: Any, req: urllib.request.Request, **options: Any) -> Any:
        def connect(*args: Any, **more: Any) -> Any:
            connection = http_class(*args, **more)
            connection.response_class = _TimedResponse
            return connection

        return super().do_open(connect, req, **options)


def opener(*handlers: type[urllib.request.BaseHandler]) -> urllib.request.OpenerDirector:
    """Return an opener whose timeout also ends a reply whose headers drip in."""
    return urllib.request.build_opener(_TimedHandler, *handlers)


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
