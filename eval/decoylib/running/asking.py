"""The loop that asks a model its questions, and saves each answer as it arrives."""

import tempfile
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..base import workers
from ..base.console import InputError, Progress, note
from ..base.records import Row
from . import remedies, replies, staging, streaming, token_caps
from .chat_format import Query
from .journal import Journal
from .note_taking import Ask, NoteTaker
from .replies import ServedName
from .requests import Request
from .retries import Failure, OutOfTokens, Refused, Unreachable, retrying
from .run_plan import RunPlan

GIVE_UP_AFTER = 20  # A run that has never had an answer stops after so many failures.


class Asker:
    """Asks the questions of one run, under one token cap after another."""

    def __init__(self, plan: RunPlan, ask: Ask, saved: Journal) -> None:
        self.plan = plan
        self.saved = saved
        self.served_name = ServedName(saved, plan.served_as)
        self.failures: dict[Request, Failure] = {}
        # The server took no cap that was large enough for these questions. Each has its refusal.
        self.refused_caps: dict[Request, Refused] = {}
        self._ask = ask
        self._lock = threading.Lock()
        self._unreached_in_a_row = 0
        self._is_stopping = False
        self._cut_off_under: dict[Request, int] = {}  # This command's caps that were too small.
        self._note_takers: dict[Request, NoteTaker] = {}  # Each streamed question has one.

    def send(self, query: Query, cap: int | None) -> Row:
        """Send one request, and return the reply if it comes from the run's model."""
        reply = self._ask(query, cap)
        self.served_name.check(reply)
        return reply

    def lacking(self, cap: int | None) -> list[Request]:
        """Return the questions that have no answer, or one that a smaller cap cut off."""
        return [question for question in self.plan.wanted if self._is_lacking(question, cap)]

    def _is_lacking(self, question: Request, cap: int | None) -> bool:
        """Return whether to ask a question: it has no answer, or one that a smaller cap cut off.

        A question is not asked again if it has just failed, or if the server refused its cap.
        """
        failure = self.failures.get(question)
        if question in self.refused_caps or (failure and not isinstance(failure, OutOfTokens)):
            return False
        row = self._row(question)
        if not row:
            return True
        return self.saved.reading(row).is_unfinished and self._largest_cap_tried(question) < (
            cap or 0
        )

    def _row(self, question: Request) -> Row:
        """Return a question's saved row, or {} if it has none."""
        return self.saved.rows.get(question.item.key, {})

    def _largest_cap_tried(self, question: Request) -> int:
        """Return the largest token cap under which an unfinished question was asked, or 0."""
        if question in self._cut_off_under:
            return self._cut_off_under[question]
        row = self._row(question)
        if not row:
            return 0
        row_cap = row.get("max_tokens")
        return row_cap if isinstance(row_cap, int) else self.plan.caps.first or 0

    def ask_all(self, questions: list[Request], cap: int | None) -> None:
        """Ask each question and save its answer. Stop if it seems that none can be answered."""
        progress = Progress("asked", len(questions))
        ask_one = partial(self._ask_one, cap=cap)
        for _ in workers.each(ask_one, questions, self.plan.workers):
            progress.step()

    def _ask_one(self, question: Request, cap: int | None) -> None:
        """Ask one question and save its answer, or else keep and show its failure."""
        self.failures.pop(question, None)
        try:
            with staging.failing_alone(question), tempfile.TemporaryDirectory() as folder:
                self._answer(question, self._query(question, Path(folder)), cap)
        except Failure as failure:
            self._keep_failure(question, failure)
        else:
            self._unreached_in_a_row = 0

    def _keep_failure(self, question: Request, failure: Failure) -> None:
        """Keep and show a question's failure. Stop the run if no question seems able to succeed."""
        failure.__context__ = None  # That, and the traceback, would keep the media in memory.
        with self._lock:
            self.failures[question] = failure.with_traceback(None)
            is_unreached = isinstance(failure, Unreachable)
            self._unreached_in_a_row = self._unreached_in_a_row + 1 if is_unreached else 0
            if not self._is_stopping:
                note(f"failed: {question.name}: {failure}")
            if reason := self._why_hopeless(failure):
                self._is_stopping = True
                raise InputError(reason)

    def _why_hopeless(self, failure: Failure) -> str:
        """Return a message if the server is gone or the first questions have all failed, or ""."""
        has_replied = bool(self.saved.rows or self._cut_off_under)
        remedy = remedies.for_known_cause(failure) or remedies.MEND_THE_ERROR
        if self._unreached_in_a_row >= (self.plan.workers + 2 if has_replied else 1):
            return f"{failure}.\n  {remedy} Any saved answers are kept."
        if not has_replied and len(self.failures) >= GIVE_UP_AFTER:
            count = len(self.failures)
            return f'the first {count} questions all failed, the last with "{failure}".\n  {remedy}'
        return ""

    def _query(self, question: Request, folder: Path) -> Query:
        """Stage a question's files, stream its clip if the run does so, and return its query."""
        route = self.plan.route
        if not route.chunk_seconds:
            return route.query(question.prompt, staging.stage(question, route, folder))
        chunks = streaming.stage(question, route, folder)
        new_note_taker = NoteTaker(self.plan, self.send, self._row(question).get("notes"))
        note_taker = self._note_takers.setdefault(question, new_note_taker)
        note_taker.take_notes(chunks)
        return streaming.last_query(route, question.prompt, chunks, note_taker.notes)

    def _answer(self, question: Request, query: Query, cap: int | None) -> None:
        """Ask under a cap or, if the server refuses that, under the largest one that it takes."""
        try:
            self._ask_and_save(question, query, cap)
        except Refused as refusal:
            first_cap = self.plan.caps.first
            if not (cap and first_cap and cap > first_cap):
                raise
            if refusal.transient:  # An adapter has raised, and need not have done so for the cap.
                refusal.remedy = remedies.keep_smaller_cap(cap, first_cap)
                raise
            smallest_cap = max(first_cap, self._largest_cap_tried(question) + 1)
            self._search_for_cap(question, query, range(smallest_cap, cap), refusal)

    def _search_for_cap(
        self, question: Request, query: Query, caps: range, refusal: Refused
    ) -> None:
        """Ask under the largest of these caps that the server takes, and save the answer."""

        def finishes(cap: int) -> bool:
            with suppress(OutOfTokens):
                return self._ask_and_save(question, query, cap)
            return False

        prompt_tokens = replies.prompt_sizes(self._row(question)).get("prompt_tokens", 0)
        likely = token_caps.likely_limits(refusal, int(prompt_tokens))
        if token_caps.search(finishes, caps, likely):
            return
        self.refused_caps[question] = Refused(str(refusal))
        if not self._row(question):
            raise Failure(
                f"no answer came under any token cap that the server takes ({refusal})",
                remedy=remedies.MORE_CONTEXT,
            )

    def _ask_and_save(self, question: Request, query: Query, cap: int | None) -> bool:
        """Ask under one cap and save the answer. Return whether the answer came to its end."""
        prompts = [self.plan.settings.get("system", ""), question.prompt]

        def attempt() -> Row:
            return replies.checked_answer(self.send(query, cap), prompts, self.plan.task)

        try:
            reply = retrying(attempt, self.plan.retries)
        except OutOfTokens:
            self._cut_off_under[question] = cap or 0
            raise
        if question in self._note_takers:
            self._note_takers[question].check_history_is_kept(query, reply)
        self._cut_off_under.pop(question, None)
        self._save(question, reply, cap)
        return not self.saved.reading(self._row(question)).is_unfinished

    def _save(self, question: Request, reply: Row, cap: int | None) -> None:
        """Save a reply as a question's row, with a stream's notes and any cap but the first."""
        fields = {key: value for key, value in reply.items() if value is not None}
        if question in self._note_takers:
            fields["notes"] = self._note_takers[question].notes
        if cap and cap != self.plan.caps.first:
            fields["max_tokens"] = cap
            self.saved.record_larger_cap(cap)
        item = question.item
        model = self.saved.record["settings"]["name"]
        row = self.plan.task.rows.row(item.id, item.mode, model, fields)
        self.saved.add_to_record(self.served_name.recorded)
        self.saved.save(item.key, row)
