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
from urllib.parse import SplitResult, urlsplit

from ..base import credentials
from ..base.console import InputError
from ..base.records import Row
from . import chat_format
from .chat_format import Preset
from .retries import Failure, OutOfTokens, Refused, Unreachable, fetch, is_transient

# With this many seconds between them, the default four retries outlast a limit per minute.
_THROTTLE_WAIT = 15
# An error that matches one of these regexes would meet every request. Each has its remedy.
_STOPS = {
    "insufficient_quota": "The quota is used up, and waiting will not help. Add credit.",
    "quotaId.{0,80}PerDay": "The daily quota is used up. Resume the run tomorrow.",
    "mm.processor.kwargs|trust.request.mm": (
        "Start vLLM with --trust-request-mm-kwargs, or pass --sound separate."
    ),
    r"vllm\[audio\]": "Install vllm[audio] on the server, and start it again.",
    "(?i)unsupported.{0,30}temperature|temperature.{0,30}(not support|unsupported)": (
        """Drop --temperature, and pass --extra-body '{"temperature": null}'."""
    ),
    "max_tokens.{0,80}max_completion_tokens.{0,3} instead": "Pass --preset openai or azure.",
}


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
        path = address.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self.url = address._replace(path=path).geturl()
        self.key = _api_key(address, key_env, preset)
        self.headers = _headers(self.key, preset.key_header)
        self.timeout = timeout
        self.throttle = preset.throttle
        self.secrets = secrets
        self.opener = urllib.request.build_opener(_NoRedirects)

    def ask(self, body: Row) -> Row:
        """Send a request, and return the answer with notes on it.

        Raise a Failure if this request failed, and an InputError if no request could succeed.
        """
        status, headers, text = self._post(body)
        parsed = _parsed_body(status, text)
        if status == 200:
            return chat_format.read_reply(parsed)
        cause = f"HTTP {status}: {chat_format.error_text(parsed)}"
        if status == 429 and self.throttle and re.search(self.throttle, text):
            wait = _asked_wait(headers, text)
            raise Failure(cause, transient=True, wait=_THROTTLE_WAIT if wait is None else wait)
        self._stop_if_no_request_can_succeed(status, cause, text)
        if status == 400 and "output limit was reached" in cause:
            raise OutOfTokens(cause)
        if status == 400:
            raise Refused(cause)
        raise Failure(cause, transient=is_transient(status), wait=_asked_wait(headers, text))

    def _stop_if_no_request_can_succeed(self, status: int, cause: str, text: str) -> None:
        """Raise an InputError if an error reply shows a wrong key, address, setting or quota."""
        for pattern, remedy in _STOPS.items():
            if re.search(pattern, text):
                raise InputError(f"the server refuses these requests ({cause}).\n  {remedy}")
        if status in (401, 403) or (status == 400 and re.search(r"(?i)api[ _]key", cause)):
            sent = "the key" if self.key else "a request without a key"
            raise InputError(
                f"the server refused {sent} ({cause}). Name the key's variable with --key-env."
            )
        if status in (404, 405):
            raise InputError(f"{cause}. Check --model and --base-url, which usually ends in /v1.")
        if 300 <= status < 400:
            raise InputError(
                f"the server redirects (HTTP {status}), and no redirect is followed. Give the "
                "final address as --base-url."
            )

    def _post(self, body: Row) -> tuple[int, Message, str]:
        """Send a request, and return the reply's status, headers and text, with secrets masked."""
        request = urllib.request.Request(self.url, json.dumps(body).encode(), self.headers)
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
        text = str(credentials.masked(text, self.secrets))
        return text.replace(self.key, "[key]") if self.key else text


def _checked_address(base_url: str) -> SplitResult:
    """Return the parts of --base-url, which must be a web address in ASCII without credentials."""
    with suppress(ValueError):  # A malformed host or port raises this.
        address = urlsplit(base_url.strip())
        is_web = address.scheme in ("http", "https") and address.hostname and address.port != 0
        if is_web and "@" not in address.netloc and re.fullmatch("[!-~]+", address.geturl()):
            return address
    raise InputError(
        "--base-url takes an address like http://localhost:8000/v1, with no key in it."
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
            "the API key holds a space or a character that is not ASCII. Set it again."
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
