"""Getting a model's notes on the chunks of a streamed clip, and checking that none is dropped."""

from collections.abc import Callable, Sequence

from ..base.records import Row
from . import remedies, replies, streaming
from .chat_format import Media, Query, Turn
from .retries import Failure, OutOfTokens, retrying
from .run_plan import RunPlan

Ask = Callable[[Query, int | None], Row]  # It takes a query and a token cap, and gives the reply.


class NoteTaker:
    """Streams the clip of one question to a model, and keeps the model's notes."""

    def __init__(self, plan: RunPlan, ask: Ask, saved_notes: object) -> None:
        self.plan = plan
        self.ask = ask
        self.notes: list[str] = saved_notes if isinstance(saved_notes, list) else []
        self._prompt_size = 0.0  # The model reported this size for its latest prompt.

    def take_notes(self, chunks: Sequence[Media]) -> None:
        """Show the model each chunk in turn. A question that is asked again keeps its notes."""
        if len(self.notes) == len(chunks):
            return
        history: list[Turn] = []
        for chunk in chunks:
            note = self._note(streaming.note_query(self.plan.route, chunk, history))
            history.append(Turn(streaming.NOTE_REQUEST, chunk, note))
        self.notes = [turn.note for turn in history]

    def _note(self, query: Query) -> str:
        """Return the model's note on one chunk, which is empty if its tokens ran out before it."""

        def attempt() -> str:
            reply = self.ask(query, streaming.NOTE_CAP)
            text = replies.note_in(reply)
            self.check_history_is_kept(query, reply)
            return text

        try:
            return retrying(attempt, self.plan.retries)
        except OutOfTokens:
            return ""

    def check_history_is_kept(self, query: Query, reply: Row) -> None:
        """Raise a Failure if the prompt has shrunk, or has not grown with a new chunk.

        Some servers drop the oldest turns of a long clip in silence, to make the rest fit.
        """
        size = sum(replies.prompt_sizes(reply).values())
        if self.plan.skips_proofs or not size:
            return
        if size < self._prompt_size or (size == self._prompt_size and query.media):
            raise Failure(
                f"earlier chunks were dropped: the prompt went from {self._prompt_size:g} tokens "
                f"to {size:g} with one more turn",
                remedy=remedies.KEEP_THE_HISTORY,
            )
        self._prompt_size = size
