"""The loop that asks a model, and the checks that come before it."""

from collections.abc import Sequence

from ..base import workers
from ..base.console import InputError, Progress, excerpt, note, some, warn
from ..base.records import Row, fold_key, scalar
from ..scoring import answers, gate
from ..scoring.task import Task
from . import models
from .chat_server import Refused, Unreachable
from .journal import Journal
from .models import Route
from .requests import Request
from .retries import Failure, retrying

GIVE_UP_AFTER = 20  # failures, in a run that has never had an answer
_OTHER_ROUTE = "Choose another --sound or --preset; --skip-sound-check runs without this check."


class OutOfTokens(Failure):
    """The token cap left no answer."""


def describe(task: Task, route: Route) -> Row:
    """Return what we do to the media before the model gets them, for the run record."""
    if not task.has_clips:
        return {"image": "the rendered PNG, unchanged"}
    video = (
        f"{route.frames} evenly spaced frames"
        if route.video == "frames"
        else "the MP4's stream, unchanged"
    )
    video += ", as JPEG" if route.frame_format == "jpeg" else ""
    video += f", at most {route.longest_side} pixels a side" if route.longest_side else ""
    return {"video": video, "sound_route": route.sound, "audio_files": "16 kHz mono WAV"}


def check_media(asked: list[Request]) -> None:
    """Refuse to start if a file is missing or, where Pillow can tell, an image has other pixels."""
    remedy = (
        "Download the media again."
        if asked and asked[0].kind != "image"
        else "Run `benchmark.py render` with the same --release, or name the folder with --images."
    )
    if missing := [question.media for question in asked if not question.media.is_file()]:
        raise InputError(f"{len(missing):,} media files are missing: {some(missing)}.\n  {remedy}")
    if not (hashed := [question for question in asked if question.item.rgb_sha256]):
        return
    try:
        from ..building import pixels
    except ImportError:
        warn("Pillow is not installed, so the images are not checked against their hashes.")
        return
    checked = workers.each(
        lambda q: pixels.file_matches(q.media, q.item.rgb_sha256), hashed, workers.cores()
    )
    if wrong := sorted(question.media for question, matches in checked if not matches):
        raise InputError(f"these images do not match their rgb_sha256: {some(wrong)}.\n  {remedy}")


def check_reply(reply: Row, prompts: Sequence[str], task: Task) -> Row:
    """Return a reply that the gate lets through; raise Failure for any other."""
    ending = answers.ending(reply)
    if not (fault := gate.not_kept(task, reply, prompts)):
        return reply
    if ending == "cut off":
        raise OutOfTokens("the token cap ran out before the answer began; raise --max-tokens")
    raise _failure(reply) if ending == "failed" else Failure(fault, transient=True)


def _failure(reply: Row) -> Failure:
    """Return the failure that a reply's own notes tell of. A filter would decide the same again."""
    notes = {key: str(reply[key]) for key in answers.STATUS_KEYS if reply.get(key)}
    cause = ", ".join(f"{key} {excerpt(note, 200)}" for key, note in notes.items())
    is_filtered = any(answers.FILTERED.search(fold_key(note)) for note in notes.values())
    return Failure(f"the request failed or was filtered: {cause}", transient=not is_filtered)


class Asker:
    def __init__(
        self, task: Task, ask: models.Ask, route: Route, retries: int, system: str
    ) -> None:
        self.task = task
        self.ask, self.route, self.retries, self.system = ask, route, retries, system
        self._counted: dict[tuple[Request, Route], object] = {}

    def _tokens(self, clip: Request, route: Route, check: str) -> object:
        """Return the prompt tokens that a clip takes by a route, as the model reports them."""

        def attempt() -> object:
            reply = models.call(self.ask, clip, route)
            if answers.ending(reply) == "failed" and reply.get("prompt_tokens") is None:
                raise _failure(reply)
            return reply.get("prompt_tokens")

        try:
            if (clip, route) not in self._counted:
                self._counted[clip, route] = retrying(attempt, self.retries)
        except Failure as failure:
            remedy = "Check --base-url." if isinstance(failure, Unreachable) else _OTHER_ROUTE
            raise InputError(f"the {check} check failed: {failure}.\n  {remedy}") from failure
        return self._counted[clip, route]

    def check_frames(self, clip: Request, remedy: str) -> str:
        """Return the proof that every frame arrives: with one fewer, a clip takes fewer tokens.

        A `remedy` is given for a server that is known to drop frames, and then the run stops.
        """
        count = self.route.frames
        whole, fewer = (
            self._tokens(clip, self.route._replace(frames=n), "frame") for n in (count, count - 1)
        )
        if not (isinstance(whole, int) and isinstance(fewer, int)):
            return "not possible: no prompt_tokens"
        found = f"{whole} prompt tokens with {count} frames, {fewer} with {count - 1}"
        if whole > fewer:
            return f"passed: {found}"
        if remedy:
            raise InputError(f"frames are being dropped: {found}.\n  {remedy}")
        warn(f"frames may be dropped: {found}. Lower --frames, or give the server more context.")
        return f"failed: {found}"

    def check_sound(self, clip: Request, *, strict: bool) -> str:
        """Return the proof that sound arrives: a clip takes more prompt tokens with it.

        A server must report tokens. An adapter that reports none only gets a warning.
        """
        if self.route.sound == "none":
            return "no sound is sent"
        heard = self._tokens(clip, self.route, "sound")
        try:
            deaf = self._tokens(clip, self.route._replace(sound="none"), "sound")
        except InputError as error:
            # OpenAI's audio models refuse text alone, and so show that they had the sound.
            if clip.kind == "video" or not isinstance(error.__cause__, Refused):
                raise
            note("sound check passed: the server takes the request only with the sound")
            return "passed: the request is refused without the sound"
        if not (isinstance(heard, int) and isinstance(deaf, int)):
            if strict:
                raise InputError(
                    "the server reports no prompt_tokens, so nothing shows that it hears.\n  "
                    f"{_OTHER_ROUTE}"
                )
            warn("the adapter reports no prompt_tokens, so nothing shows that the model hears.")
            return "not possible: no prompt_tokens"
        if heard <= deaf:
            raise InputError(
                f"the sound is being dropped: {heard} prompt tokens with it and {deaf} without. "
                f"The run would measure a deaf model.\n  {_OTHER_ROUTE}"
            )
        note(f"sound check passed: {heard} prompt tokens with it, {deaf} without")
        return f"passed: {heard} prompt tokens with the sound, {deaf} without"

    def _reply(self, question: Request) -> Row:
        reply = models.call(self.ask, question, self.route)
        return check_reply(reply, [self.system, question.prompt], self.task)

    def ask_all(
        self, todo: list[Request], saved: Journal, count: int, noted: Row
    ) -> dict[Request, Failure]:
        """Ask and save each question, with `noted` in its row, and return the failures."""
        settings, served, proven = saved.record["settings"], set[str](), bool(saved.rows)

        def answer(question: Request) -> Failure | None:
            try:
                reply = retrying(lambda: self._reply(question), self.retries)
            except Failure as failure:
                return failure.with_traceback(None)
            served.add(scalar(reply.get("served_model")))
            notes = {key: note for key, note in reply.items() if note is not None} | noted
            item = question.item
            saved.save(item.key, self.task.prediction(item.id, item.mode, settings["name"], notes))
            return None

        progress, failures, unreached = Progress("asked", len(todo)), {}, 0
        for question, failure in workers.each(answer, todo, count):
            progress.step()
            proven = proven or not failure or isinstance(failure, OutOfTokens)
            unreached = unreached + 1 if isinstance(failure, Unreachable) else 0
            if failure:
                failures[question] = failure
                note(f"failed: {question.name}: {failure}")
            if unreached >= (count + 2 if proven else 1):
                raise InputError(
                    f"{failure}. Check --base-url and the server; saved answers are kept."
                )
            if not proven and len(failures) >= GIVE_UP_AFTER:
                raise InputError(
                    f"the first {len(failures)} questions all failed. Mend the cause above and run "
                    "again."
                )
        warn(*answers.served_by(served, settings.get("model")))
        return failures
