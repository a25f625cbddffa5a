"""One run: what is asked, how it is asked, and what the run record says of it."""

from pathlib import Path
from typing import NamedTuple

from ..base.records import Row
from ..scoring.items import Suite
from ..scoring.task import Task
from .requests import Request
from .staging import Route
from .token_caps import Caps


class RunPlan(NamedTuple):
    """All that is needed to fill one predictions file, or to export it as a batch."""

    task: Task
    suite: Suite
    questions: list[Request]  # These are all the questions of the run, or of its shard.
    limit: int | None  # This command asks only so many of them, from the first on.
    route: Route
    caps: Caps
    settings: Row  # The run record keeps these, and a resumed run must have the same.
    output: Path
    served_as: str  # The user confirms that the server's model of this name is the asked one.
    skips_proofs: bool
    retries: int
    workers: int

    @property
    def wanted(self) -> list[Request]:
        """The questions that are to have an answer when this command ends."""
        return self.questions[: self.limit]
