"""The reward of a trainer's completion."""

from collections.abc import Mapping
from typing import Any

from ..base.console import InputError, excerpt
from ..base.records import native, scalar
from ..scoring import answers
from ..scoring.choices import Choices
from ..scoring.items import Item, Suite
from ..scoring.task import Task
from ..tasks import rewards


class Reward:
    """Decides whether a completion earns the reward, on one suite and under one rule."""

    def __init__(self, task: Task, suite: Suite, rule: str, chosen: Choices) -> None:
        self.task = task
        self.judge = task.judge(suite, rule, chosen)
        self.passes_test = task.earns(suite, chosen)

    def earns(self, item: Item, completion: object, finish_reason: object) -> bool:
        """Return whether a completion is whole, gives one answer, and that answer is right."""
        ending = answers.ending({"finish_reason": finish_reason})
        reading = self.task.rows.read(text_of(completion), ending, (item.prompt,))
        if ending or reading.fault() or rewards.is_wavering(reading.final, item):
            return False
        right = self.task.right(item)
        if any(self.judge(block, item).meaning != right for block in reading.blocks):
            return False
        ruling = self.judge(reading.final, item)
        return ruling.meaning == right and self.passes_test(reading.final, item, ruling)


def text_of(completion: object) -> str:
    """Return the model's words in a text, a chat message, or a list of messages or of blocks."""
    if isinstance(completion, list | tuple):
        return "\n".join(map(text_of, completion))
    if isinstance(completion, Mapping) and "role" in completion and "content" in completion:
        return text_of(completion["content"] or "") if completion["role"] == "assistant" else ""
    if isinstance(completion, Mapping) and "type" in completion:
        return text_of(completion.get("text", "")) if "text" in completion["type"] else ""
    value = native(completion)
    if isinstance(value, str):
        return value
    if value is None or type(value) in (int, float):
        return scalar(value)
    raise InputError(f"the completion {excerpt(completion)} is no text and no chat message.")


def finish_reasons(count: int, keywords: Mapping[str, Any]) -> list[str]:
    """Return why each of `count` completions ended, from the keywords of a trainer's call.

    ms-swift passes `finish_reason`. TRL passes none, so there a completion was cut off if it has
    as many tokens as the trainer's cap.

    >>> finish_reasons(2, {"completion_ids": [[7], [7, 7]], "max_completion_length": 2})
    ['stop', 'length']
    """
    if "finish_reason" in keywords:
        return list(keywords["finish_reason"])
    trainer = getattr(keywords.get("log_metric"), "__self__", None)  # TRL passes it no other way.
    cap = keywords.get("max_completion_length") or getattr(trainer, "max_completion_length", None)
    if not (cap and keywords.get("completion_ids")):
        return ["stop"] * count
    return ["length" if len(tokens) >= cap else "stop" for tokens in keywords["completion_ids"]]
