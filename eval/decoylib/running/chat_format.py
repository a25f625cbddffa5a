"""The bodies of OpenAI-compatible chat completions, and what each kind of server needs in them."""

import base64
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..base.console import excerpt
from ..base.records import Row
from .retries import BadQuestion, Failure

# Each file comes with its kind: "image", "audio" or "video".
Media = list[tuple[str, Path]]
_CAP_FIELDS = ("max_tokens", "max_completion_tokens")


class Turn(NamedTuple):
    """One earlier turn of a streamed clip: what the model was sent, and the note that it wrote."""

    prompt: str
    media: Media
    note: str


class Query(NamedTuple):
    """All that a model gets in one request."""

    prompt: str
    media: Media
    history: Sequence[Turn] = ()
    sound_is_in_video: bool = False  # The model is to listen to the soundtrack of any video.
    is_for_note: bool = False  # The reply is a note on a chunk, and not an answer.

    @property
    def has_video(self) -> bool:
        files = [*self.media, *(file for turn in self.history for file in turn.media)]
        return any(kind == "video" for kind, _ in files)

    @property
    def hears_video(self) -> bool:
        return self.sound_is_in_video and self.has_video


class Preset(NamedTuple):
    """What one kind of server accepts in a request, and how it behaves."""

    # A video is sent as a "file", or as "frames" to a server that takes no video files.
    video: str = "file"
    # This is the default of --sound, which says how a clip's sound is sent. "" means no default.
    sound: str = ""
    # This is False for a server that is known to drop a video's soundtrack.
    hears_video: bool = True
    # These fields of a request make the server listen to a video's soundtrack.
    video_sound_body: Row = {}
    # This is the name of the field that limits the length of the answer.
    token_cap: str = "max_tokens"
    # This text goes before the base64 of an audio file.
    audio_prefix: str = ""
    # These fields go into every request.
    body: Row = {"seed": 0}
    # So do these. They change no answer, so the run record leaves them out.
    unrecorded_body: Row = {}
    # One file may take up this many bytes in base64. 0 means that there is no limit.
    inline_limit: int = 0
    # This text, if any, replaces the usual start of a video's data URL.
    video_prefix: str = ""
    # These fields stop the server from listening to a video's soundtrack. A server that has such
    # fields needs a soundtrack in every video that it gets.
    video_deaf_body: Row = {}
    # This many frames of a video are sent by default.
    frames: int = 8
    # This regex matches the names of the models that take sound beside pictures or a video.
    mixing: str = ""
    # This is True for a vendor other than OpenAI, which must not be sent OpenAI's key.
    is_other_vendor: bool = False
    # This header, if any, carries the key, which is otherwise sent as a Bearer token.
    key_header: str = ""
    # This regex matches the names of the models that refuse a temperature, or ignore it.
    no_temperature: str = ""
    # This regex matches the errors about a quota that pass within a minute.
    throttle: str = ""
    # This is True for a server whose replies repeat whatever model name it was asked for.
    echoes_name: bool = False


_OPENAI = Preset(
    video="frames",
    sound="separate",
    hears_video=False,
    token_cap="max_completion_tokens",
    mixing="(?!)",  # This matches no model.
    no_temperature=r"(?:^|[:/])(?:o\d|gpt-5(?!\.[1-4]\b)|gpt-[6-9])(?!.*chat)|gpt-5.* reasons$",
)
PRESETS = {
    "generic": Preset(),
    "vllm": Preset(
        sound="separate",
        unrecorded_body={"modalities": ["text"]},  # Without this, vLLM-Omni speaks every answer.
        video_sound_body={"mm_processor_kwargs": {"use_audio_in_video": True}},
        video_deaf_body={
            "mm_processor_kwargs": {"use_audio_in_video": False, "load_audio_from_video": False}
        },
    ),
    "sglang": Preset(sound="separate", hears_video=False, echoes_name=True),
    "ollama": Preset(
        video="frames",
        sound="separate",
        hears_video=False,
        frames=4,  # Its default context holds no more than four frames and the sound.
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
        throttle="(?is)^(?!.*free).*insufficient_quota",  # A spent free quota has this code too.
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


class ChatRequests(NamedTuple):
    """Makes the bodies of one run's requests, for a server or for a batch file."""

    preset: Preset
    fields: Row  # These go into every request: the model's name, the sampling and a token cap.
    extra: Row  # These are the user's own fields, which override all others.
    system: str = ""

    def body(self, query: Query, cap: int | None) -> Row:
        """Return the body of the request for a query, whose reply may have `cap` tokens."""
        preset = self.preset
        body = self.fields | {preset.token_cap: cap} | preset.unrecorded_body
        if query.hears_video:
            body = merged(body, preset.video_sound_body)
        body = merged(body, self.extra)
        if query.has_video and not query.hears_video:
            body = merged(body, preset.video_deaf_body)
        if query.is_for_note:  # The user's own cap is meant for the answer, and not for a note.
            cap_fields = [name for name in _CAP_FIELDS if name in body] or [preset.token_cap]
            body |= dict.fromkeys(cap_fields, cap)
        return body | {"messages": self._messages(query)}

    def _messages(self, query: Query) -> list[Row]:
        """Return any system prompt, then the earlier turns with their notes, then the last turn."""
        messages: list[Row] = []
        if self.system:
            messages.append({"role": "system", "content": self.system})
        for turn in query.history:
            messages.append(self._user_message(turn.prompt, turn.media))
            messages.append({"role": "assistant", "content": turn.note})
        return [*messages, self._user_message(query.prompt, query.media)]

    def _user_message(self, prompt: str, media: Media) -> Row:
        """Return a message that holds the media inline, followed by the prompt."""
        parts = [_media_part(kind, path, self.preset) for kind, path in media]
        return {"role": "user", "content": [*parts, {"type": "text", "text": prompt}]}


def _media_part(kind: str, path: Path, preset: Preset) -> Row:
    """Return the part of a message that holds one image, audio or video file in base64."""
    encoded = base64.b64encode(path.read_bytes()).decode()
    if 0 < preset.inline_limit < len(encoded):
        raise Failure(
            f"the {kind} is over this server's inline limit of {preset.inline_limit:,} bytes",
            remedy="Send smaller files: pass --frames N with --sound separate, or --longest-side.",
        )
    if kind == "audio":
        sound = {"data": preset.audio_prefix + encoded, "format": "wav"}
        return {"type": "input_audio", "input_audio": sound}
    if kind == "video" and preset.video_prefix:
        prefix = preset.video_prefix
    else:
        prefix = f"data:{kind}/{path.suffix[1:]};base64,"
    return {"type": f"{kind}_url", f"{kind}_url": {"url": prefix + encoded}}


def read_reply(body: Any) -> Row:
    """Return a completion's answer, with its finish reason, prompt tokens and served model.

    The answer is the message's `content`, without any separate reasoning. Raise a Failure if the
    body is no completion, or if it has a refusal or reasoning in place of an answer.
    """
    try:
        choice = body["choices"][0]
        message = choice.get("message") or {}
        finish_reason = choice.get("finish_reason")
        content = message.get("content")
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        usage = _usage(body.get("usage") or {})
    except (KeyError, IndexError, TypeError, AttributeError):
        raise Failure(f"not a chat completion: {error_text(body)}", transient=True) from None
    if not content:
        _check_empty_message(message, finish_reason)
    return {
        "answer": content,
        "finish_reason": finish_reason,
        **usage,
        "served_model": body.get("model"),
    }


def _usage(usage: Row) -> Row:
    """Return the size of a prompt as the server counts it. Some servers count the sound apart."""
    sound = {
        "prompt_audio_seconds": usage.get("prompt_audio_seconds"),
        "prompt_audio_tokens": (usage.get("prompt_tokens_details") or {}).get("audio_tokens"),
    }
    tokens = usage.get("prompt_tokens", usage.get("input_tokens"))
    return {"prompt_tokens": tokens} | {unit: size for unit, size in sound.items() if size}


def _check_empty_message(message: Row, finish_reason: object) -> None:
    """Raise a Failure if a message without content is a refusal, or finished as reasoning alone."""
    if refusal := message.get("refusal"):
        raise BadQuestion(f"the service declined: {excerpt(refusal, 200)}")
    has_reasoning = message.get("reasoning") or message.get("reasoning_content")
    if finish_reason == "stop" and has_reasoning:
        raise Failure(
            "the server gave the whole reply as reasoning, and no answer",
            remedy="Start the server without its reasoning parser, or with the model's own parser.",
        )


def joined_stream(text: str) -> Row:
    """Join a stream of server-sent events into the completion that would have come unstreamed."""
    body: Row = {}
    pieces = []
    reasoning = None  # The first piece of reasoning is enough to show that there was some.
    finish_reason = None
    events, is_done = _stream_events(text)
    for chunk in map(json.loads, events):
        if chunk.get("error"):
            raise Failure(f"error in the stream: {error_text(chunk)}", transient=True)
        body |= {key: chunk[key] for key in ("usage", "model") if chunk.get(key)}
        if chunk.get("choices"):
            choice = chunk["choices"][0]
            delta = choice.get("delta") or {}
            pieces.append(delta.get("content") or "")
            reasoning = reasoning or delta.get("reasoning_content") or delta.get("reasoning")
            finish_reason = choice.get("finish_reason") or finish_reason
    if not (is_done or finish_reason):
        raise Failure("the stream was cut short", transient=True)
    message = {"content": "".join(pieces), "reasoning": reasoning}
    return body | {"choices": [{"message": message, "finish_reason": finish_reason}]}


def _stream_events(text: str) -> tuple[list[str], bool]:
    """Return the data of each event before "[DONE]", and whether the stream reached "[DONE]"."""
    data_lines = (line for line in text.split("\n") if line.startswith("data:"))
    events = [line.removeprefix("data:").strip() for line in data_lines]
    if "[DONE]" in events:
        return events[: events.index("[DONE]")], True
    return events, False


def error_text(body: Any) -> str:
    """Return an error's message on one short line, whether its body is an object, array or text."""
    if isinstance(body, list) and body:
        body = body[0]
    for key in ("error", "detail", "message"):
        if isinstance(body, dict) and body.get(key):
            body = body[key]
    return " ".join(str(body).split())[:300]
