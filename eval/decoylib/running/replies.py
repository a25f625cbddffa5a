"""What a model's reply must be before it is used: an answer or a note, from the right model."""

import shlex
import threading
from collections.abc import Sequence

from ..base.console import InputError, excerpt
from ..base.records import Row, fold_key, scalar
from ..rules import failure_texts
from ..scoring import answers, gate, served
from ..scoring.task import Task
from . import remedies
from .journal import Journal
from .retries import BadQuestion, Failure, OutOfTokens

# A model reports the size of its prompt under these keys. Each is given with its unit.
SIZE_UNITS = {
    "prompt_tokens": "prompt tokens",
    "prompt_audio_tokens": "audio tokens",
    "prompt_audio_seconds": "seconds of sound",
}


def checked_answer(reply: Row, prompts: Sequence[str], task: Task) -> Row:
    """Return a reply that holds an answer which can be scored. Raise a Failure for any other."""
    fault = gate.not_kept(task, reply, prompts)
    if not fault:
        return reply
    if answers.ending(reply) == "cut off":
        raise OutOfTokens("the token cap ran out before the answer began")
    check_ending(reply)
    raise Failure(fault, transient=True, remedy=remedies.NO_ANSWER)


def note_in(reply: Row) -> str:
    """Return the note on a chunk that a reply holds. It may be cut off, or even empty."""
    check_ending(reply)
    text = reply.get("answer")
    if text is None and answers.ending(reply) == "cut off":
        return ""
    if not isinstance(text, str) or failure_texts.is_failure_text(text.strip()):
        raise Failure(f"the reply to a chunk is no note: {excerpt(text)}", transient=True)
    return text


def check_ending(reply: Row) -> None:
    """Raise a Failure if a reply says that its request failed or was filtered."""
    if answers.ending(reply) != "failed":
        return
    statuses = {key: str(reply[key]) for key in answers.STATUS_KEYS if reply.get(key)}
    quoted = ", ".join(f"{key} {excerpt(status, 200)}" for key, status in statuses.items())
    if any(answers.FILTERED.search(fold_key(status)) for status in statuses.values()):
        raise BadQuestion(f"the request was filtered: {quoted}")
    raise Failure(f"the request failed: {quoted}", transient=True)


def prompt_sizes(reply: Row) -> dict[str, float]:
    """Return the sizes of its prompt that a reply reports, by their keys in SIZE_UNITS."""
    sizes = {}
    for key in SIZE_UNITS:
        size = reply.get(key)
        if isinstance(size, list) and len(size) == 1:  # A sum over a batch of one is such a list.
            (size,) = size
        if isinstance(size, int | float):
            sizes[key] = size
    return sizes


class ServedName:
    """Holds a run to one model: the asked one, or the one that the user has confirmed."""

    def __init__(self, saved: Journal, confirmed: str) -> None:
        self._output = saved.path
        self._asked = served.asked_names(saved.record["settings"])
        self._confirmed = confirmed
        self._lock = threading.Lock()
        named_in = (saved.record, *saved.rows.values())
        saved_names = {scalar(row.get(served.KEY)) for row in named_in} - {""}
        self._name = min(saved_names, default="")
        if cause := served.other_model(saved_names, (), confirmed):
            raise InputError(
                f"{saved.path} cannot be resumed, since its saved answers show that {cause}.\n"
                "  Choose another --output for a new run."
            )
        # An older run could not confirm its name. Its record stays without one until the user does.
        is_unconfirmed = served.other_model(saved_names, self._asked, confirmed)
        self._is_recorded = served.KEY in saved.record or not is_unconfirmed

    @property
    def recorded(self) -> Row:
        """What the run record is to say of who answered."""
        return {served.KEY: self._name or None} if self._is_recorded else {}

    def check(self, reply: Row) -> None:
        """Stop the run if another model than the run's own gave this reply."""
        name = scalar(reply.get(served.KEY))
        with self._lock:
            if self._name:
                self._check_unchanged(name)
            else:
                self._check_first(name)
                self._name = name

    def _check_first(self, name: str) -> None:
        if cause := served.other_model([name], self._asked, self._confirmed):
            raise InputError(
                f"{cause}, so its answer is not saved.\n  If that is the model that you mean, "
                f"confirm it with --served-as {shlex.quote(name)}, which renames nothing. If not, "
                "load the right model on the server, or correct --model."
            )

    def _check_unchanged(self, name: str) -> None:
        if served.several_models([self._name, name]):
            raise InputError(
                f"{self._output} is a run of {self._name}, and the server says that {name} "
                "answered just now. That answer is not saved, since a run holds one model.\n"
                f"  Serve {self._name} again and run the same command, or choose another --output "
                "for a new run."
            )
