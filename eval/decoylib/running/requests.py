"""What a model is asked: one exact prompt and one media file, and no label."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..scoring.items import Item, Suite
from ..scoring.sources import worded
from ..scoring.task import Task

_NEUTRAL_VIDEO = "neutral_video"


class Request(NamedTuple):
    """One question as it is to be asked."""

    item: Item
    prompt: str  # This is the exact text that is sent.
    kind: str  # This is the kind of its media: "image", "video" or "audio".
    media: Path  # This is the dataset's own file, from which the model's files are made.

    @property
    def is_neutral(self) -> bool:
        """Whether the model must get plain gray pictures in place of the video's own."""
        return self.item.mode == _NEUTRAL_VIDEO

    @property
    def name(self) -> str:
        """The id and any mode in one string, as batch files need."""
        return f"{self.item.id}:{self.item.mode}" if self.item.mode else self.item.id


def chosen(suite: Suite, conditions: Sequence[str], cohort: str | None = None) -> list[Item]:
    """Return the items under these conditions, and of one cohort if it is named."""
    items = suite.items.values()
    return [item for item in items if item.condition in conditions and cohort in (None, item.group)]


def of_items(
    task: Task,
    suite: Suite,
    items: Iterable[Item],
    images: Path | None = None,
    template: str = "{question}",
) -> list[Request]:
    """Return the requests for some items. `template` is a run's own prompt."""
    suite.check_askable()
    return [
        Request(
            item,
            item.prompt if item.is_control else worded(template, item.prompt),
            task.conditions[item.condition],
            suite.media(item, images),
        )
        for item in items
    ]
