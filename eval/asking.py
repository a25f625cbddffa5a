"""The loop that asks a model, and the checks that come before it."""

from collections.abc import Sequence

import answers
import models
import questions
import workers
from chat_server import Unreachable
from console import InputError, Progress, note, some, warn
from journal import Journal
from models import Route
from questions import Question
from records import Row
from retries import Failure, retrying

GIVE_UP_AFTER = 20  # failures, in a run that has never had an answer


def describe(task: str, route: Route) -> Row:
    """Return what we do to the media before the model gets them, for the run record."""
    if task == "otc":
        return {"image": "the rendered PNG, unchanged"}
    video = (
        f"{route.frames} evenly spaced frames"
        if route.video == "frames"
        else "the MP4's stream, unchanged"
    )
    return {"video": video, "sound_route": route.sound, "audio_files": "16 kHz mono WAV"}


def check_media(asked: list[Question]) -> None:
    """Refuse to start if a file is missing or, where Pillow can tell, an image has other pixels."""
    remedy = (
        "Download the media again."
        if asked and asked[0].condition
        else "Run `benchmark.py render` with the same --release, or name the folder with --images."
    )
    if missing := [question.media for question in asked if not question.media.is_file()]:
        raise InputError(f"{len(missing):,} media files are missing: {some(missing)}.\n  {remedy}")
    if not (hashed := [question for question in asked if question.rgb_sha256]):
        return
    try:
        import pixels
    except ImportError:
        warn("Pillow is not installed, so the images are not checked against their hashes.")
        return
    checked = workers.each(
        lambda q: pixels.file_matches(q.media, q.rgb_sha256), hashed, workers.cores()
    )
    if wrong := sorted(question.media for question, matches in checked if not matches):
        raise InputError(f"these images do not match their rgb_sha256: {some(wrong)}.\n  {remedy}")


def check_reply(reply: Row, prompts: Sequence[str] = ()) -> Row:
    """Return a reply that the gate lets through; raise Failure for any other."""
    ending = answers.ending(reply)
    found = answers.reading(reply["answer"], needs_final=True, ending=ending, prompts=prompts)
    if not found.fault:
        return reply
    if ending == "cut off":
        raise Failure(
            "the token cap ran out before the answer began; start a run with a larger --max-tokens"
        )
    raise Failure(found.fault, transient=True)


class Asker:
    def __init__(self, ask: models.Ask, route: Route, retries: int, system: str = "") -> None:
        self.ask, self.route, self.retries, self.system = ask, route, retries, system

    def check_sound(self, clip: Question, *, strict: bool) -> str:
        """Return the proof that sound arrives: a clip takes more prompt tokens with it.

        A server must report tokens. An adapter that reports none only gets a warning.
        """
        if self.route.sound == "none":
            return "no sound is sent"

        def tokens(route: Route) -> object:
            return retrying(lambda: models.call(self.ask, clip, route), self.retries).get(
                "prompt_tokens"
            )

        remedy = "Choose another --sound or --preset; --skip-sound-check runs without this check."
        try:
            heard, deaf = tokens(self.route), tokens(self.route._replace(sound="none"))
        except Failure as failure:
            remedy = "Check --base-url." if isinstance(failure, Unreachable) else remedy
            raise InputError(f"the sound check failed: {failure}.\n  {remedy}") from None
        if not (isinstance(heard, int) and isinstance(deaf, int)):
            if strict:
                raise InputError(
                    "the server reports no prompt_tokens, so nothing shows that it hears.\n  "
                    f"{remedy}"
                )
            warn("the adapter reports no prompt_tokens, so nothing shows that the model hears.")
            return "not possible: no prompt_tokens"
        if heard <= deaf:
            raise InputError(
                f"the sound is being dropped: {heard} prompt tokens with it and {deaf} without. "
                f"The run would measure a deaf model.\n  {remedy}"
            )
        note(f"sound check passed: {heard} prompt tokens with it, {deaf} without")
        return f"passed: {heard} prompt tokens with the sound, {deaf} without"

    def _reply(self, question: Question) -> Row:
        return check_reply(
            models.call(self.ask, question, self.route), [self.system, question.prompt]
        )

    def ask_all(self, todo: list[Question], saved: Journal, count: int, *, proven: bool) -> int:
        """Ask and save each question, and return how many failed.

        `proven` says that these settings have had an answer before.
        """
        settings = saved.record["settings"]

        def answer(question: Question) -> Failure | None:
            try:
                reply = retrying(lambda: self._reply(question), self.retries)
            except Failure as failure:
                return failure.with_traceback(None)
            saved.append(questions.prediction(question, settings["task"], settings["name"], reply))
            return None

        progress, failures, unreached = Progress("asked", len(todo)), 0, 0
        for question, failure in workers.each(answer, todo, count):
            progress.step()
            proven = proven or not failure
            unreached = unreached + 1 if isinstance(failure, Unreachable) else 0
            if failure:
                failures += 1
                note(f"failed: {question.name}: {failure}")
            if unreached >= (count + 2 if proven else 1):
                raise InputError(
                    f"{failure}. Check --base-url and the server; saved answers are kept."
                )
            if not proven and failures >= GIVE_UP_AFTER:
                raise InputError(
                    f"the first {failures} questions all failed. Mend the cause above and run "
                    "again."
                )
        return failures
