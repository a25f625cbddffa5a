"""The loop that asks a model."""

from collections.abc import Sequence
from functools import cache

from ..base import workers
from ..base.console import InputError, Progress, excerpt, note
from ..base.records import Row, fold_key, scalar
from ..scoring import answers, gate
from ..scoring.served import other_model
from ..scoring.task import Task
from . import models
from .journal import Journal
from .models import Route
from .requests import Request
from .retries import Failure, OutOfTokens, Unreachable, retrying

GIVE_UP_AFTER = 20  # failures, in a run that has never had an answer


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
        self.tokens = cache(self._count_tokens)

    def _count_tokens(self, question: Request, route: Route) -> object:
        def attempt() -> object:
            reply = models.call(self.ask, question, route)
            if answers.ending(reply) == "failed" and reply.get("prompt_tokens") is None:
                raise _failure(reply)
            return reply.get("prompt_tokens")

        return retrying(attempt, self.retries)

    def _reply(self, question: Request) -> Row:
        reply = models.call(self.ask, question, self.route)
        return check_reply(reply, [self.system, question.prompt], self.task)

    def ask_all(
        self, todo: list[Request], saved: Journal, count: int, noted: Row
    ) -> dict[Request, Failure]:
        """Ask and save each question, with `noted` in its row, and return the failures."""
        settings, proven = saved.record["settings"], bool(saved.rows)
        served = {scalar(row.get("served_model")) for row in saved.rows.values()}

        def answer(question: Request) -> Failure | None:
            try:
                reply = retrying(lambda: self._reply(question), self.retries)
            except Failure as failure:
                return failure.with_traceback(None)
            served.add(name := scalar(reply.get("served_model")))
            if cause := other_model(served.copy(), (settings["model"], settings["name"])):
                raise InputError(
                    f"{cause}. Its answer is not saved.\n  Check the server and --model. If {name} "
                    "is the model that you mean, start a run with that as --name."
                )
            notes = {key: note for key, note in reply.items() if note is not None} | noted
            item = question.item
            saved.save(item.key, self.task.rows.row(item.id, item.mode, settings["name"], notes))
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
        return failures
