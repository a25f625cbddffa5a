"""What a model is asked: one exact prompt and one media file, and no label."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.records import fold_id
from ..scoring.items import Item, Key, Suite
from ..scoring.sources import worded
from ..scoring.task import Task


class Request(NamedTuple):
    id: str
    mode: str
    prompt: str
    kind: str  # of its media: image, video or audio
    media: Path
    rgb_sha256: str = ""

    @property
    def key(self) -> Key:
        return fold_id(self.id), self.mode

    @property
    def name(self) -> str:
        """The id and any mode in one string, as batch files need."""
        return f"{self.id}:{self.mode}" if self.mode else self.id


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
            item.id,
            item.mode,
            item.prompt if item.condition in task.fixed_prompts else worded(template, item.prompt),
            task.conditions[item.condition],
            suite.media(item, images),
            item.rgb_sha256,
        )
        for item in items
    ]
