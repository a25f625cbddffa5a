"""Secrets among a user's options, which reach the model and no file or message.

A secret is known by the name that it stands under, or by the look of a known service's keys.
"""

import re
from typing import Any

from .records import tidy_key

HIDDEN = "[secret]"
_SHORTEST_IN_TEXT = 8  # A shorter secret may also be a word, so it is not sought in other texts.
# Whatever stands under a name that ends like this is a secret.
_SECRET_NAME = r"""(?x)(^token | (^|_)(
    (api|access|auth|secret|private|subscription|master|admin|license)_?keys?
    | (api|access|auth|bearer|session|refresh|security|hf|hub|huggingface|github)_?tokens?
    | secrets? | passw(or)?ds? | passphrase | credentials? | auth(orization)? | cookies?
))(_?\d+)?$"""
# A name like this may hold a secret, as wandb_key does, unless it is known to name a setting.
_DOUBTFUL_NAME = r"(keys?|tokens?)$|api_?key|secret|password"
_SETTING_NAME = r"""(?x)(^|_)(
    cache | idempotency | sort | input | output | text | prompt | image | video | audio | vision
    | pad | [be]os | unk | sep | mask | special | start | stop | end | max | min | new
)_(key|token)s?$"""
# Under a doubtful name, a secret is one word that is long, or that is shorter and has a digit.
_RANDOM_TEXT = r"(?a)[\w.+/=~-]{16,}|(?=.*\d)[\w.+/=~-]{8,}"
# In each of these, the first group is a secret wherever it stands.
_SECRET_LOOKS = (
    r"(?<![\w/-])((?:sk-|xai-|nvapi-|pplx-|AIza|ya29\.|github_pat_)[\w.-]{16,})",
    r"(?<![a-zA-Z0-9-])((?:hf_|gsk_|ghp_|r8_|sk-|AIza|AKIA)[a-zA-Z0-9]{16}[\w-]*)",
    r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)",  # This is a JSON web token.
    r"\bBearer +([\w.+/=~-]{16,})",
    r"://[^/\s:@]*:([^/\s]+)@",  # This is the password in a URL.
    r"(?i)[?&](?:key|sig|(?:[a-z]+-)*signature)=([^&#\s]+)",
    r"(?im)^ *(?:cookie|authorization): *(.+)",
)
# This finds a name with its value in a URL's query, a header, a command line or quoted JSON.
_NAMED_VALUE = (
    r"""(?<![\w-])(?=([\w-]+)(?:["']? *[=:] *["']?|(?<=-key) |(?<=-token) )"""
    r"""(?:(?:Bearer|Basic|Token) +)?([^\s&#"',;]+))"""
)


def among(value: Any, name: str = "") -> list[str]:
    """Return the secrets in some JSON that stands under a name.

    >>> among({"hf_token": "abc", "token_pruning": "fastv", "url": "https://a.invalid/?key=k1"})
    ['abc', 'k1']
    """
    if re.search(_SECRET_NAME, name):
        return [text for text in _texts_in(value) if text not in ("", HIDDEN)]
    if isinstance(value, str):
        return [value[start:end] for start, end in _secret_spans(value, name)]
    return [secret for label, part in _parts(value, name) for secret in among(part, label)]


def masked(value: Any, name: str = "") -> Any:
    """Return some JSON with its secrets hidden where they stand, and all else as it was.

    >>> masked({"api_keys": ["none"], "pruning": "none", "url": "https://a.invalid/?key=k1&v=2"})
    {'api_keys': '[secret]', 'pruning': 'none', 'url': 'https://a.invalid/?key=[secret]&v=2'}
    """
    if re.search(_SECRET_NAME, name) and any(_texts_in(value)):
        return HIDDEN
    if isinstance(value, str):
        for start, end in reversed(_secret_spans(value, name)):
            value = value[:start] + HIDDEN + value[end:]
        return value
    parts = [masked(part, label) for label, part in _parts(value, name)]
    if isinstance(value, dict):
        return dict(zip(value, parts, strict=True))
    return parts if isinstance(value, list) else value


def without(value: Any, secrets: list[str]) -> Any:
    """Return a text, or some JSON, in which these known secrets are hidden.

    A short secret is hidden only where it is a whole text, since it may also be a word.
    """
    if isinstance(value, dict):
        return {key: without(part, secrets) for key, part in value.items()}
    if isinstance(value, list):
        return [without(part, secrets) for part in value]
    if not isinstance(value, str):
        return value
    if value in secrets:
        return HIDDEN
    for secret in sorted(secrets, key=len, reverse=True):  # A longer one may hold a shorter one.
        if len(secret) >= _SHORTEST_IN_TEXT:
            value = value.replace(secret, HIDDEN)
    return value


def _parts(value: Any, name: str) -> list[tuple[str, Any]]:
    """Return what a JSON object or list holds, each part with the name that it stands under.

    A random text that follows a secret's name stands under that name, as in ["--api-key", "..."].
    """
    if isinstance(value, dict):
        parts = [(tidy_key(key), part) for key, part in value.items()]
    else:
        parts = [(name, part) for part in value] if isinstance(value, list) else []
    for place in range(1, len(parts)):
        before, part = parts[place - 1][1], parts[place][1]
        are_texts = isinstance(before, str) and isinstance(part, str)
        follows_secret_name = are_texts and re.search(_SECRET_NAME, tidy_key(before))
        if follows_secret_name and re.fullmatch(_RANDOM_TEXT, part):
            parts[place] = (tidy_key(before), part)
    return parts


def _texts_in(value: Any) -> list[str]:
    """Return every string in some JSON, at any depth."""
    if isinstance(value, str):
        return [value]
    return [text for _, part in _parts(value, "") for text in _texts_in(part)]


def _secret_spans(text: str, name: str) -> list[tuple[int, int]]:
    """Return where each secret starts and ends, in a text whose name is not surely a secret's."""
    if _is_doubtful_secret(name, text):
        return [(0, len(text))]
    spans = [match.span(1) for look in _SECRET_LOOKS for match in re.finditer(look, text)]
    for match in re.finditer(_NAMED_VALUE, text):
        label, value = tidy_key(match[1]), match[2]
        is_named_secret = re.search(_SECRET_NAME, label) and len(value) >= _SHORTEST_IN_TEXT
        if is_named_secret or _is_doubtful_secret(label, value):
            spans.append(match.span(2))
    return [(start, end) for start, end in _joined(spans) if text[start:end] != HIDDEN]


def _is_doubtful_secret(name: str, text: str) -> bool:
    """Return whether a text looks like a secret, and stands under a name that may hold one."""
    is_doubtful = re.search(_DOUBTFUL_NAME, name) and not re.search(_SETTING_NAME, name)
    return bool(is_doubtful and re.fullmatch(_RANDOM_TEXT, text))


def _joined(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return spans in their order, with those that overlap made into one."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined
