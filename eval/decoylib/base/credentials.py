"""Secrets among a user's options, which reach the model and no file or message."""

import re
from typing import Any

from .records import tidy_key

HIDDEN = "[secret]"
_SECRET_KEY = re.compile(
    r"(?<![a-z])(?<!pad_)(?<![eb]os_)(?<!unk_)(?<!stop_)"
    r"((api|access|auth)?(key|token)|secret|passw(or)?d|credentials?|auth(orization)?|cookie)"
    r"(?![a-z]|_id)"
)
_SECRET_VALUE = re.compile(r"(sk-|hf_|gsk_|AIza|Bearer )[\w.-]{16,}|\w+://[^/\s]+:[^/\s]+@.*")


def among(value: Any, key: str = "") -> list[str]:
    """Return the secrets in some JSON, known by their keys or their look.

    >>> among({"hf_token": "abc", "max_tokens": 9, "headers": {"Authorization": "x"}})
    ['abc', 'x']
    """
    if isinstance(value, dict):
        return [s for name, own in value.items() for s in among(own, f"{key}.{tidy_key(name)}")]
    if isinstance(value, list):
        return [secret for own in value for secret in among(own, key)]
    is_text = isinstance(value, str) and value not in ("", HIDDEN)
    return (
        [value] if is_text and (_SECRET_KEY.search(key) or _SECRET_VALUE.fullmatch(value)) else []
    )


def masked(value: Any, secrets: list[str] | None = None) -> Any:
    """Return JSON or a text without some secrets; by default, those that it shows itself.

    A short one is hidden only as a whole value, since it may also be a word.
    """
    secrets = among(value) if secrets is None else secrets
    if isinstance(value, dict):
        return {key: masked(own, secrets) for key, own in value.items()}
    if isinstance(value, list):
        return [masked(own, secrets) for own in value]
    for secret in secrets if isinstance(value, str) else ():
        value = value.replace(secret, HIDDEN) if len(secret) >= 8 or value == secret else value
    return value
