"""How a task's answers are saved: the keys of a row, and the folder of its cached runs."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..base.records import Row, fold_id, fold_key, scalar
from . import answers
from .answers import Reading
from .items import ItemKey


@dataclass(frozen=True)
class RowFormat:
    id_key: str
    text_key: str
    run_folder: str  # Cached runs lie in this folder under predictions/.
    scorer: str = "tables"  # This command scores such rows.
    modes: tuple[str, ...] = ()  # If one id is asked in several ways, a row names one of these.
    usual_mode: str = ""  # This mode is asked, and a row has it, when none is named.
    names_model: bool = False  # If rows name their model, one file may hold several models.
    silence_is_wrong: bool = False  # Saying nothing can only lower the score.

    def has_keys(self, row: Row) -> bool:
        return self.id_key in row and self.text_key in row

    def fit(self, row: Row) -> int:
        """Return how well a row fits this format: 0 for not at all, and more for better."""
        return int(self.has_keys(row))

    def key(self, row: Row) -> ItemKey:
        """Return the key of the item that a row answers."""
        name = fold_id(row.get(self.id_key))
        if not self.modes:
            return name, ""
        return name, fold_key(scalar(row.get("condition"))) or self.usual_mode

    def row(self, id: str, mode: str, model: str, reply: Row) -> Row:
        """Return the row to save for a reply, which holds "answer" and any notes on it."""
        row = {self.id_key: id}
        if self.modes:
            row["condition"] = mode
        if self.names_model and model:
            row["model"] = model
        row[self.text_key] = reply["answer"]
        notes = {key: note for key, note in reply.items() if key not in row and key != "answer"}
        return row | notes

    def read(self, answer: object, ending: str = "", prompts: Sequence[str] = ()) -> Reading:
        """Return how the gate reads a saved answer. An echo of `prompts` is set aside."""
        return answers.reading(answer, ending, prompts, silence_is_wrong=self.silence_is_wrong)
