"""The bodies of OpenAI-compatible chat completions, and what each kind of server needs in them."""

import base64
import json
from pathlib import Path
from typing import Any, NamedTuple

from ..base.console import excerpt
from ..base.records import Row
from .retries import Failure

Media = list[tuple[str, Path]]  # ("image" | "audio" | "video", file)


class Preset(NamedTuple):
    video: str = "file"  # or "frames", where a server takes no video file
    sound: str = ""  # the default route of a clip's sound; "" means that the user must say
    hears_video: bool = True  # False where a video's soundtrack is known to be dropped
    video_sound_body: Row = {}  # what makes the server listen to a video
    token_cap: str = "max_tokens"
    audio_prefix: str = ""
    body: Row = {"seed": 0}
    inline_limit: int = 0  # of one encoded file
    video_prefix: str = ""  # in place of a data URL's usual start
    # What stops it listening. A server with this needs a soundtrack in every video that it gets.
    video_deaf_body: Row = {}
    frames: int = 8
    mixing: str = ""  # a regex for the models that take sound beside pictures or a video
    is_other_vendor: bool = False  # than OpenAI, whose key it must not get
    key_header: str = ""  # where a key is no Bearer token
    no_temperature: str = ""  # a regex for the models that refuse one, or ignore it
    throttle: str = ""  # a regex for the errors of quota that pass within a minute


_OPENAI = Preset(
    video="frames",
    sound="separate",
    hears_video=False,
    token_cap="max_completion_tokens",
    mixing="(?!)",
    no_temperature=r"(?:^|[:/])(?:o\d|gpt-5(?!\.[1-4]\b)|gpt-[6-9])(?!.*chat)|gpt-5.* reasons$",
)
PRESETS = {
    "generic": Preset(),
    "vllm": Preset(
        sound="separate",
        video_sound_body={"mm_processor_kwargs": {"use_audio_in_video": True}},
        video_deaf_body={
            "mm_processor_kwargs": {"use_audio_in_video": False, "load_audio_from_video": False}
        },
    ),
    "sglang": Preset(sound="separate", hears_video=False),
    "ollama": Preset(
        video="frames",
        sound="separate",
        hears_video=False,
        frames=4,  # with the sound, all that its default context holds
    ),
    "llama.cpp": Preset(video="frames", sound="separate", hears_video=False),
    "openai": _OPENAI,
    "azure": _OPENAI._replace(key_header="api-key", is_other_vendor=True),
    "gemini": Preset(
        video="frames",
        sound="separate",
        body={},
        is_other_vendor=True,
        no_temperature=r"gemini-(?:3\.5-flash-lite|3\.[6-9]|[4-9])",
    ),
    "dashscope": Preset(
        sound="in-video",
        audio_prefix="data:;base64,",
        video_prefix="data:;base64,",
        body={
            "seed": 0,
            "stream": True,
            "stream_options": {"include_usage": True},
            "modalities": ["text"],
        },
        inline_limit=10_000_000,
        throttle="(?is)^(?!.*free).*insufficient_quota",  # a spent free quota has the same code
        mixing=r"(?i)qwen(?:3\.[5-9]|[4-9])",
        is_other_vendor=True,
    ),
}


def merged(body: Row, extra: Row) -> Row:
    """Return the body with extra fields merged in at any depth; null removes a field.

    >>> merged({"seed": 0, "a": {"b": 1}}, {"seed": None, "a": {"c": 2}})
    {'a': {'b': 1, 'c': 2}}
    """
    result = body | extra
    for key, value in extra.items():
        if isinstance(value, dict) and isinstance(body.get(key), dict):
            result[key] = merged(body[key], value)
    return {key: value for key, value in result.items() if value is not None}


def request_body(prompt: str, media: Media, preset: Preset, fields: Row, system: str = "") -> Row:
    """Return a request with the media inline and then the prompt, in one user message."""
    parts: list[Row] = []
    for kind, path in media:
        data = base64.b64encode(path.read_bytes()).decode()
        if 0 < preset.inline_limit < len(data):
            raise Failure(
                f"the {kind} is over this server's inline limit of {preset.inline_limit:,} bytes"
            )
        if kind == "audio":
            sound = {"data": preset.audio_prefix + data, "format": "wav"}
            parts.append({"type": "input_audio", "input_audio": sound})
        else:
            prefix = preset.video_prefix if kind == "video" else ""
            url = (prefix or f"data:{kind}/{path.suffix[1:]};base64,") + data
            parts.append({"type": f"{kind}_url", f"{kind}_url": {"url": url}})
    asking = {"role": "user", "content": [*parts, {"type": "text", "text": prompt}]}
    before = [{"role": "system", "content": system}] if system else []
    return fields | {"messages": [*before, asking]}


def read_reply(body: Any) -> Row:
    """Return a completion's answer, which is its `content` alone, and some notes on it."""
    try:
        choice = body["choices"][0]
        message, reason = choice.get("message") or {}, choice.get("finish_reason")
        content = message.get("content")
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        tokens = (body.get("usage") or {}).get("prompt_tokens")
    except (KeyError, IndexError, TypeError, AttributeError):
        raise Failure(f"not a chat completion: {error_text(body)}", transient=True) from None
    if not content and (refusal := message.get("refusal")):
        raise Failure(f"the service declined: {excerpt(refusal, 200)}")
    if (
        not content
        and reason == "stop"
        and any(map(message.get, ("reasoning", "reasoning_content")))
    ):
        raise Failure(
            "the server gave the whole reply as reasoning, and no answer; start it without its "
            "reasoning parser, or with the model's own"
        )
    notes = {"finish_reason": reason, "prompt_tokens": tokens, "served_model": body.get("model")}
    return {"answer": content} | notes


def joined_stream(text: str) -> Row:
    """Return the completion that a stream of server-sent events adds up to."""
    body: Row = {}
    pieces, thought, reason, ended = [], None, None, False
    for data in (line[5:].strip() for line in text.split("\n") if line.startswith("data:")):
        if ended := data == "[DONE]":
            break
        chunk = json.loads(data)
        if chunk.get("error"):
            raise Failure(f"error in the stream: {error_text(chunk)}", transient=True)
        body |= {key: chunk[key] for key in ("usage", "model") if chunk.get(key)}
        if chunk.get("choices"):
            choice = chunk["choices"][0]
            pieces.append((delta := choice.get("delta") or {}).get("content") or "")
            thought = thought or delta.get("reasoning_content") or delta.get("reasoning")
            reason = choice.get("finish_reason") or reason
    if not (ended or reason):
        raise Failure("the stream was cut short", transient=True)
    message = {"content": "".join(pieces), "reasoning": thought}
    return body | {"choices": [{"message": message, "finish_reason": reason}]}


def error_text(body: Any) -> str:
    """Return the message of an error body, be it an object, an array or plain text."""
    body = body[0] if isinstance(body, list) and body else body
    for key in ("error", "detail", "message"):
        body = body.get(key) or body if isinstance(body, dict) else body
    return " ".join(str(body).split())[:300]
