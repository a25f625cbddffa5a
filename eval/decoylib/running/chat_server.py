"""One HTTP request to an OpenAI-compatible server, with its failures told apart."""

import http.client
import json
import os
import re
import time
import urllib.error
import urllib.request
from contextlib import suppress
from email.message import Message
from email.utils import parsedate_to_datetime
from functools import cached_property
from urllib.parse import SplitResult, urlsplit

from ..base import credentials
from ..base.console import InputError, warn
from ..base.records import Row
from ..scoring import served
from . import chat_format, remedies
from .chat_format import ChatRequests, Preset, Query
from .retries import BadQuestion, Failure, OutOfTokens, Refused, Unreachable, fetch, is_transient

# With this many seconds between them, the default four retries outlast a limit per minute.
_THROTTLE_WAIT = 15
_INVALID_REQUEST = (400, 413, 422)  # With these statuses, a server will not take a request.
# This matches an error in which a filter blocks one input, though the key is good.
_FLAGGED = re.compile(r"(?i)moderation|flagged|guardrail|content.?(policy|filter|management)")


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Follows no redirect, which could take the key and media where the user did not send them."""

    def redirect_request(self, *args: object, **kwargs: object) -> None:
        return None


class Server:
    """The chat completions endpoint of one server, with the key and headers that it is sent."""

    def __init__(
        self, base_url: str, key_env: str | None, timeout: float, preset: Preset, secrets: list[str]
    ) -> None:
        address = _checked_address(base_url)
        base_path = address.path.rstrip("/").removesuffix("/chat/completions")
        self.url = address._replace(path=f"{base_path}/chat/completions").geturl()
        self.models_url = address._replace(path=f"{base_path}/models").geturl()
        self.key = _api_key(address, key_env, preset)
        self.headers = _headers(self.key, preset.key_header)
        self.timeout = timeout
        self.throttle = preset.throttle
        self.secrets = [*secrets, *credentials.among(base_url)]
        self.opener = urllib.request.build_opener(_NoRedirects)

    def ask(self, body: Row) -> Row:
        """Send a request, and return the answer with notes on it.

        Raise a Failure if this request failed, and an InputError if no request could succeed.
        """
        status, headers, text = self._send(self.url, json.dumps(body).encode())
        parsed = _parsed_body(status, text)
        if status == 200:
            return chat_format.read_reply(parsed)
        cause = f"HTTP {status}: {chat_format.error_text(parsed)}"
        wait = _asked_wait(headers, text)
        if status == 429 and self.throttle and re.search(self.throttle, text):
            raise Failure(cause, transient=True, wait=_THROTTLE_WAIT if wait is None else wait)
        if status in (400, 403) and _FLAGGED.search(cause):
            raise BadQuestion(cause)
        if remedy := remedies.for_every_request(status, cause, text, has_key=bool(self.key)):
            raise InputError(f'the server refuses these requests, and says "{cause}".\n  {remedy}')
        raise _failure(status, cause, wait)

    def loaded_models(self) -> list[str]:
        """Return the names of the models that the server lists, or none if it gives no list."""
        try:
            status, _, text = self._send(self.models_url, None)
            return [str(model["id"]) for model in json.loads(text)["data"] if status == 200]
        except (Failure, ValueError, TypeError, KeyError):
            return []

    def _send(self, url: str, data: bytes | None) -> tuple[int, Message, str]:
        """Send a request, and return the reply's status, headers and text, with secrets masked."""
        request = urllib.request.Request(url, data, self.headers)
        try:
            status, headers, data = fetch(self.opener, request, self.timeout)
        except urllib.error.URLError as error:
            raise Unreachable(f"cannot reach the server: {error.reason}", transient=True) from None
        except (OSError, http.client.HTTPException) as error:
            cause = self._redacted(str(error))
            raise Failure(f"the connection broke: {cause}", transient=True) from None
        text = data.decode(errors="replace")
        # A short key such as EMPTY is a placeholder, and may well be a word of a real answer.
        has_real_secret = len(self.key) >= 16 or bool(self.secrets)
        is_completion = status == 200 and '"choices"' in text
        if has_real_secret or not is_completion:
            text = self._redacted(text)
        return status, headers, text

    def _redacted(self, text: str) -> str:
        """Return a text with the key and the other secrets masked."""
        text = str(credentials.without(text, self.secrets))
        return text.replace(self.key, "[key]") if self.key else text


class ChatModel:
    """A model behind a server. `confirmed` is the name under which the user expects it, if any."""

    def __init__(self, server: Server, requests: ChatRequests, confirmed: str) -> None:
        self.server = server
        self.requests = requests
        self.confirmed = confirmed

    def ask(self, query: Query, cap: int | None) -> Row:
        """Return the model's reply to a query, with the name of the model that gave it."""
        reply = self.server.ask(self.requests.body(query, cap))
        if self.requests.preset.echoes_name:
            reply[served.KEY] = self._loaded_model
        return reply

    @cached_property
    def _loaded_model(self) -> str | None:
        """The name that the server lists: the expected one if it is there, and else the first."""
        names = self.server.loaded_models()
        if not names:
            warn("the server lists no models, so the run record cannot say which model answered.")
            return None
        expected = self.confirmed or self.requests.fields["model"]
        return next((name for name in names if served.is_asked_model(name, expected)), names[0])


def _failure(status: int, cause: str, wait: float | None) -> Failure:
    """Return the failure of one request that got an HTTP error."""
    if status == 400 and "output limit was reached" in cause:
        return OutOfTokens(cause)
    # llama.cpp uses status 500 for media that its model cannot take.
    if status in _INVALID_REQUEST or (status == 500 and remedies.for_refusal(cause)):
        return Refused(cause)
    return Failure(cause, transient=is_transient(status), wait=wait)


def _checked_address(base_url: str) -> SplitResult:
    """Return the parts of --base-url, which must be a web address in ASCII without credentials."""
    with suppress(ValueError):  # A malformed host or port raises this.
        address = urlsplit(base_url.strip())
        is_web = address.scheme in ("http", "https") and address.hostname and address.port != 0
        if is_web and "@" not in address.netloc and re.fullmatch("[!-~]+", address.geturl()):
            return address
    raise InputError(
        "--base-url is not a web address that can be used. Give one like http://localhost:8000/v1, "
        "with no user name or password in it."
    )


def _api_key(address: SplitResult, key_env: str | None, preset: Preset) -> str:
    """Return the key to send, from the environment variable that the user named, or "".

    If the user named none, OPENAI_API_KEY is used, but only for OpenAI itself or for a server on
    this machine that does not stand in for another vendor.
    """
    is_openai = address.scheme == "https" and address.hostname == "api.openai.com"
    is_local = re.fullmatch(r"localhost|127(\.\d+){3}|::1", str(address.hostname))
    may_get_openais_key = is_openai or (is_local and not preset.is_other_vendor)
    if not (key_env or may_get_openais_key):
        return ""
    key = os.environ.get(key_env or "OPENAI_API_KEY", "").strip()
    if not re.fullmatch("[!-~]*", key):
        raise InputError(
            "the API key holds a space or a character that is not ASCII. Set the environment "
            "variable to the key alone."
        )
    return key


def _headers(key: str, key_header: str) -> dict[str, str]:
    """Return the headers of a request. A key goes into `key_header`, or else is a Bearer token.

    A token of Microsoft Entra is always sent as a Bearer token.
    """
    headers = {"Content-Type": "application/json", "User-Agent": "decoybench"}
    is_entra_token = re.fullmatch(r"eyJ.*\..*\..*", key)
    if key and key_header and not is_entra_token:
        headers[key_header] = key
    elif key:
        headers["Authorization"] = f"Bearer {key}"
    return headers


def _parsed_body(status: int, text: str) -> object:
    """Return a reply parsed as JSON or as a stream of events, or its text if it is neither."""
    is_stream = status == 200 and not text.lstrip().startswith(("{", "[")) and "data:" in text
    try:
        return chat_format.joined_stream(text) if is_stream else json.loads(text)
    except (ValueError, RecursionError, AttributeError, TypeError, KeyError):
        return text


def _asked_wait(headers: Message, text: str) -> float | None:
    """Return the seconds that a reply's headers or text ask us to wait, or None if they do not."""
    with suppress(ValueError):
        return float(headers.get("retry-after-ms", "")) / 1000
    with suppress(ValueError):
        return float(headers.get("retry-after", ""))
    with suppress(ValueError):
        return parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    delay = re.search(r'"retryDelay"\s*:\s*"(\d+(?:\.\d+)?)s"', text)
    return float(delay[1]) if delay else None
