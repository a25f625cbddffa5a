"""A suite for a trainer: its rows, and the reward of a completion."""

from collections.abc import Iterable, Mapping

from ..base.console import InputError, excerpt
from ..base.records import Row, native, scalar
from ..scoring.choices import Choices
from ..scoring.items import Item, Suite
from ..scoring.task import Task
from ..tasks import rewards
from .requests import Request


def rows(task: Task, asked: Iterable[Request], kind: str) -> list[Row]:
    """Return a row for each question; for DPO, for each that has a decoy."""
    kinds = {"grpo": (), "sft": ("completion",), "dpo": ("chosen", "rejected")}
    if kind not in kinds:
        raise InputError(f"there is no dataset {excerpt(kind)}. Choose from {', '.join(kinds)}.")
    found = []
    for item, prompt, medium, path in asked:
        row: Row = {"id": item.id, "condition": item.condition, medium: str(path.absolute())}
        row["prompt"] = [{"role": "user", "content": prompt}]
        said = dict(zip(kinds[kind], (task.gold(item), task.decoy(item)), strict=False))
        if all(said.values()):
            found.append(row | {k: [{"role": "assistant", "content": said[k]}] for k in said})
    columns = dict.fromkeys(key for row in found for key in row)  # Arrow takes the first row's
    return [columns | row for row in found]


def text_of(completion: object) -> str:
    """Return the model's words in a text, a chat message, or a list of messages or of blocks."""
    if isinstance(completion, list | tuple):
        return "\n".join(map(text_of, completion))
    if isinstance(completion, Mapping) and "role" in completion and "content" in completion:
        return text_of(completion["content"] or "") if completion["role"] == "assistant" else ""
    if isinstance(completion, Mapping) and "type" in completion:
        return text_of(completion.get("text", "")) if "text" in completion["type"] else ""
    if (own := native(completion)) is None or type(own) in (str, int, float):
        return own if isinstance(own, str) else scalar(own)
    raise InputError(f"the completion {excerpt(completion)} is no text and no chat message.")


class Reward:
    def __init__(self, task: Task, suite: Suite, rule: str, chosen: Choices) -> None:
        self.task, self.judge = task, task.judge(suite, rule, chosen)
        self.test = task.earns(suite, chosen)

    def earns(self, item: Item, text: str, ending: str) -> bool:
        reading = self.task.rows.read(text, ending, (item.prompt,))
        if ending or reading.fault() or rewards.is_wavering(reading.final, item):
            return False
        right = self.task.right(item)
        if any(self.judge(block, item).meaning != right for block in reading.blocks):
            return False
        ruling = self.judge(reading.final, item)
        return ruling.meaning == right and self.test(reading.final, item, ruling)
