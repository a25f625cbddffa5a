"""One HTTP request to an OpenAI-compatible server, with its failures told apart."""

import http.client
import json
import os
import re
import time
import urllib.error
import urllib.parse
import urllib.request
from contextlib import suppress
from email.message import Message
from email.utils import parsedate_to_datetime

from ..base import credentials
from ..base.console import InputError
from ..base.records import Row
from . import chat_format
from .chat_format import Preset
from .retries import Failure, OutOfTokens, Refused, Unreachable, fetch, is_transient

_THROTTLE_WAIT = 15  # seconds, so that the default four retries outlast a limit per minute
# Errors that every request would meet, and their remedies.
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


class NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the key and the media to an address that the user did not name."""

    def redirect_request(self, *args: object, **kwargs: object) -> None:
        return None


class Server:
    def __init__(
        self, base_url: str, key_env: str | None, timeout: float, preset: Preset, secrets: list[str]
    ) -> None:
        try:
            address = urllib.parse.urlsplit(base_url.strip())
            valid = address.scheme in ("http", "https") and address.hostname and address.port != 0
        except ValueError:
            valid = False
        if not valid or "@" in address.netloc or not re.fullmatch("[!-~]+", address.geturl()):
            raise InputError(
                "--base-url takes an address like http://localhost:8000/v1, with no key in it."
            )
        is_openai = address.scheme == "https" and address.hostname == "api.openai.com"
        is_local = re.fullmatch(r"localhost|127(\.\d+){3}|::1", str(address.hostname))
        is_usual = is_openai or (is_local and not preset.is_other_vendor)
        key = os.environ.get(key_env or "OPENAI_API_KEY", "").strip() if key_env or is_usual else ""
        if not re.fullmatch("[!-~]*", key):
            raise InputError(
                "the API key holds a space or a character that is not ASCII. Set it again."
            )
        path = address.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self.url, self.key, self.timeout = address._replace(path=path).geturl(), key, timeout
        self.throttle, self.secrets, key_header = preset.throttle, secrets, preset.key_header
        self.opener = urllib.request.build_opener(NoRedirects)
        self.headers = {"Content-Type": "application/json", "User-Agent": "decoybench"}
        if key and key_header and not re.fullmatch(r"eyJ.*\..*\..*", key):  # but Entra's token is
            self.headers[key_header] = key
        elif key:
            self.headers["Authorization"] = f"Bearer {key}"

    def ask(self, body: Row) -> Row:
        """Return the reply. Raises Failure for this request, or InputError if none can succeed."""
        status, headers, text = self.post(body)
        try:
            streamed = (
                status == 200 and not text.lstrip().startswith(("{", "[")) and "data:" in text
            )
            parsed = chat_format.joined_stream(text) if streamed else json.loads(text)
        except (ValueError, RecursionError, AttributeError, TypeError, KeyError):
            parsed = text
        if status == 200:
            return chat_format.read_reply(parsed)
        cause = f"HTTP {status}: {chat_format.error_text(parsed)}"
        if status == 429 and self.throttle and re.search(self.throttle, text):
            wait = asked_wait(headers, text)
            raise Failure(cause, transient=True, wait=_THROTTLE_WAIT if wait is None else wait)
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
        if status == 400 and "output limit was reached" in cause:
            raise OutOfTokens(cause)
        if status == 400:
            raise Refused(cause)
        raise Failure(cause, transient=is_transient(status), wait=asked_wait(headers, text))

    def post(self, body: Row) -> tuple[int, Message, str]:
        request = urllib.request.Request(self.url, json.dumps(body).encode(), self.headers)
        try:
            status, headers, data = fetch(self.opener, request, self.timeout)
        except urllib.error.URLError as error:
            raise Unreachable(f"cannot reach the server: {error.reason}", transient=True) from None
        except (OSError, http.client.HTTPException) as error:
            raise Failure(
                f"the connection broke: {self.redacted(str(error))}", transient=True
            ) from None
        text = data.decode(errors="replace")
        # A short key such as EMPTY is a placeholder, and may well be a word of a real answer.
        plain = status == 200 and len(self.key) < 16 and not self.secrets and '"choices"' in text
        return status, headers, text if plain else self.redacted(text)

    def redacted(self, text: str) -> str:
        text = str(credentials.masked(text, self.secrets))
        return text.replace(self.key, "[key]") if self.key else text


def asked_wait(headers: Message, text: str) -> float | None:
    """Return the seconds that the server asks us to wait, if it does."""
    with suppress(ValueError):
        return float(headers.get("retry-after-ms", "")) / 1000
    with suppress(ValueError):
        return float(headers.get("retry-after", ""))
    with suppress(ValueError):
        return parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    delay = re.search(r'"retryDelay"\s*:\s*"(\d+(?:\.\d+)?)s"', text)
    return float(delay[1]) if delay else None
