"""What a task must give, and what it gets by default: what is asked, and what counts.

rows  ->  gate  ->  judge  ->  counts  ->  claims  ->  files, terminal, figures
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..base.console import InputError
from ..base.records import fold_key
from ..base.signatures import Signature
from ..rules.rulings import References, Ruling
from . import claims
from .choices import Choices
from .failures import CauseTable
from .items import Extent, Item, Suite, Unit
from .metrics import Answer, Metric, Part, Tally
from .misreadings import BY_MEANING
from .row_format import RowFormat
from .sources import Source

Judge = Callable[[str, Item], Ruling]
RewardTest = Callable[[str, Item, Ruling], bool]  # It says whether a right answer earns a reward.
ASK_AGAIN = "Ask the model again for these, or pass --allow-partial to leave them out."
_SHORT_NAMES = {"n": "n_near"}  # Users may type these for a condition.


class Benchmark(NamedTuple):
    """The tasks of one benchmark share a dataset folder, and can share a table."""

    name: str
    publishes_checksums: bool = False


class Rules(NamedTuple):
    """The rules by which a task's answers can be judged. A task's only rule has no name."""

    names: tuple[str, ...] = ("",)
    default: str = ""  # This one reproduces the published numbers.
    published: tuple[str, ...] = ("",)  # `tables` writes these, and the last is its headline.
    raw: tuple[str, ...] = ()  # These read the saved text, and not the final answer in it.
    decisive: tuple[str, ...] = ()  # On these metrics, the default must agree with `semantic`.

    def usual(self, suite: Suite) -> str:
        """Return the rule for a suite when none is named, before any run on it is seen."""
        return self.default if suite.has_published_names else BY_MEANING

    def reads_final(self, rule: str, chosen: Choices) -> bool:
        """Return whether a rule is given the final answer, and not the whole saved text."""
        return chosen.final_answer or rule not in self.raw


class Task(ABC):
    """A subclass gives the first eight members. Shared code never asks which task it has."""

    name: str
    title: str
    rows: RowFormat
    manifests: tuple[str, ...]  # These are files in data/. The first that exists is used.
    conditions: Mapping[str, str]  # Each shows the model an "image", a "video" or "audio".
    metrics: Sequence[Metric]

    @abstractmethod
    def load(self, folder: Path, chosen: Choices) -> Suite:
        """Return the task's suite in a dataset folder."""

    @abstractmethod
    def judge(self, suite: Any, rule: str, chosen: Choices) -> Judge:
        """Return the function from a text to its ruling. A typed answer comes with no suite."""

    benchmark: Benchmark | None = None
    rules = Rules()
    causes: CauseTable | None = None  # `diagnose` sorts the failed cases by this table.
    prompt = ""  # It is empty where each item has a question of its own.
    options: tuple[str, ...] = ()  # These are the fields of Choices that not every task takes.
    on_request: tuple[str, ...] = ()  # These conditions are asked only when they are named.
    groups: tuple[str, ...] = ()  # This is their order, if it is not alphabetical.
    uniform: tuple[str, ...] = ()  # In these groups, one answer is right for every question.
    drawn_donors: tuple[str, ...] = ()  # In these groups, a rate's interval resamples donors too.
    drawn = ""  # `subset` draws these. It is empty if the suite is made from another task's.

    def manifest(self, release: Path) -> Path:
        """Return the path of the task's manifest, which may not exist."""
        paths = [release / "data" / name for name in self.manifests]
        return next(filter(Path.exists, paths), paths[0])

    def to_ask(self, folder: Path, chosen: Choices) -> Suite:
        """Return the suite from which a model is asked. It may lack the right answers."""
        return self.load(folder, chosen)

    def verify(self, release: Path, chosen: Choices) -> str:
        """Check a dataset's own rules, and return a phrase that says what was checked."""
        return f"{len(self.load(release, chosen).items):,} questions"

    def version(self, suite: Any, rule: str, chosen: Choices) -> Signature:
        """Return the parts of a signature that identify the task and the rule."""
        return Signature(self.name, scoring=rule, rules="1", stats=claims.VERSION)

    def unread(self, answer: Answer) -> str:
        """Return why an answer's label cannot be trusted, or "" if it can."""
        return ""

    def labels(self, item: Item) -> Sequence[str]:
        """Return the meanings that an answer may have. A reader in an audit chooses among them."""
        return list(dict.fromkeys(label for metric in self.metrics for label in metric.labels))

    def right(self, item: Item) -> str:
        """Return the meaning of a right answer."""
        rewarded = (metric for metric in self.metrics if metric.better == "higher")
        return next(metric.labels[0] for metric in rewarded if metric.labels)

    def gold(self, item: Item) -> str:
        """Return the text of a right answer. By default, that is the item's first reference."""
        return next(iter(item.references.values()))[0]

    def decoy(self, item: Item) -> str:
        """Return the answer of a model that is misled: the second reference, or "" if none."""
        labels = [names[0] for names in item.references.values()]
        return labels[1] if len(labels) > 1 else ""

    def earns(self, suite: Any, chosen: Choices) -> RewardTest:
        """Return the test that keeps a cheap text, such as a list of guesses, from a reward."""
        return lambda *_: True

    def typed(self, given: References, condition: str) -> Item | None:
        """Return the item that the options of `explain` describe, if they are this task's."""
        return None

    @property
    def has_clips(self) -> bool:
        return any(medium != "image" for medium in self.conditions.values())

    def known_conditions(self, names: Iterable[object]) -> tuple[str, ...]:
        """Return the named conditions in our spelling and order, refusing any that is unknown."""
        folded = (fold_key(str(name)) for name in names)
        named = {_SHORT_NAMES.get(name, name) for name in folded}
        if unknown := named - set(map(fold_key, self.conditions)):
            raise InputError(
                f"{self.name} has no condition {min(unknown)!r}. Choose from "
                f"{', '.join(self.conditions)}."
            )
        return tuple(condition for condition in self.conditions if fold_key(condition) in named)

    def conditions_to_ask(self, named: Sequence[str], *, every: bool = False) -> tuple[str, ...]:
        """Return the named conditions, or else the task's usual one, or else all ordinary ones."""
        if named:
            return self.known_conditions(named)
        if self.rows.usual_mode and not every:
            return (self.rows.usual_mode,)
        return tuple(name for name in self.conditions if name not in self.on_request)

    def extent(
        self, suite: Any, seen: Collection[Item], sources: Sequence[Source], chosen: Choices
    ) -> Extent:
        """Return what a run must answer, given the items that it has rows for."""
        named = chosen.conditions or sources[0].settings.get("conditions")
        asked = self.known_conditions(named or self.conditions)
        items = (item for item in suite.items.values() if item.condition in asked)
        units = [Unit(item.name, item.case, [item]) for item in items]
        signed = Signature(conditions=",".join(asked) if len(asked) < len(self.conditions) else "")
        return Extent(units, "answer", signed, ASK_AGAIN, suite.name)

    def part(self, tally: Tally) -> Part:
        """Return the part of the results in which a tally is reported: its group, or its two."""
        return ("-".join(filter(None, (tally.group, tally.metric.versus))),)
