"""The questions of a task, and the suite that holds them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..base import releases
from ..base.console import InputError
from ..base.records import Row, fingerprint, flatten, fold_id, inside
from ..base.signatures import Signature
from ..rules.rulings import References

ItemKey = tuple[str, str]  # An id without its case and leading zeros, and a mode.


@dataclass(slots=True, eq=False)
class Item:
    """One question, with what its answers are judged against."""

    id: str
    references: References
    group: str = ""  # This is a cohort or an operation. Each group is reported apart.
    cluster: str = ""  # An interval resamples whole clusters: targets, or videos.
    case: str = ""  # A metric counts cases: pairs, or clips.
    slot: str = ""  # A metric names the item by this place in its case.
    mode: str = ""  # This says how it is asked, where one id is asked in several ways.
    prompt: str = ""
    media: str = ""  # This is a path in the dataset folder.
    rgb_sha256: str = ""  # This is the hash of an image's pixels, where the suite states it.
    donor: str = ""  # If donors are resampled too, they are drawn by this name.
    is_control: bool = False  # A control keeps its prompt under --prompt, and is not trained on.
    fields: Row = field(default_factory=dict)  # This is its row in the suite's manifest.
    key: ItemKey = field(init=False)  # A row of predictions finds its item by this.

    def __post_init__(self) -> None:
        self.key = fold_id(self.id), self.mode

    @property
    def name(self) -> str:
        return f"{self.id} {self.mode}" if self.mode else self.id

    @property
    def condition(self) -> str:
        return self.mode or self.slot


class Unit(NamedTuple):
    """Items of one case that are scored together, or not at all."""

    name: str
    case: str
    items: Sequence[Item]


class Extent(NamedTuple):
    """How much of a suite a run must answer."""

    units: list[Unit]
    noun: str  # A message calls a unit by this word.
    signed: Signature  # These parts of a signature say how much that is.
    remedy: str  # This tells the user what to do about missing answers.
    dataset: str  # This is the name under which the result is reported.
    also: Sequence[Item] = ()  # These must be answered too, though they are not scored.


class Suite:
    """A dataset folder's items for one task, and their identity.

    Built suites share their ids, so ids prove nothing. A run's record holds `recorded`, and the
    gate asks `mismatch` whether it fits.
    """

    clusters = "clusters"  # A caption calls its clusters by this word.
    unlisted: Collection[str] = ()  # Our word lists lack these references.
    has_published_names = True  # The task's published rule knows every reference of the suite.

    def __init__(self, folder: Path, path: Path, items: Iterable[Item]) -> None:
        self.folder = folder
        self.files = [path]  # The first file is the manifest.
        self.items: dict[ItemKey, Item] = {}  # They are in the order of asking.
        for item in items:
            if self.items.setdefault(item.key, item) is not item:
                raise InputError(f"{path} has {item.name} twice. Give each question its own id.")
        self.location = path  # This path is printed under a score.
        self.mapping: dict[str, str] = {}  # This has the manifest's key for each guessed role.
        self.warnings: list[str] = []

    @cached_property
    def name(self) -> str:
        return f"custom suite, {len(self.items):,} questions"

    @cached_property
    def signature(self) -> Signature:
        """The hashes of what scoring uses, and of what a model is shown."""
        scored = (
            (key, item.group, item.cluster, item.references) for key, item in self.items.items()
        )
        return Signature(data=fingerprint(sorted(scored)), inputs=self.asked_hash)

    @property
    def identity(self) -> str:
        return f"{self.signature.data}/{self.signature.inputs}"

    @cached_property
    def asked_hash(self) -> str:
        """A hash of the ids, the prompts and the expected pixels."""
        asked = {(key[0], item.prompt, item.rgb_sha256) for key, item in self.items.items()}
        return fingerprint(sorted(asked))

    @cached_property
    def fields(self) -> Mapping[str, Row]:
        """The suite's own fields, by an item's id."""
        return {item.id: item.fields for item in self.items.values()}

    def about(self, item: Item) -> Row:
        """Return all that the suite's files say of an item."""
        return dict(flatten(self.fields[item.id]))

    @property
    def is_official(self) -> bool:
        """Whether it is a published benchmark, or a subset of one."""
        return bool(releases.subset_record(self.folder).get("official"))

    def takes_doses(self) -> bool:
        """Return whether its cases can be built again with a weaker decoy."""
        return False

    def recorded(self) -> Row:
        """Return the section `suite` of a run's record."""
        return {"references": self.signature.data}

    def media_record(self) -> Row:
        """Return the section `media` of a run's record, or {} if its runs have none."""
        return {}

    def mismatch(self, record: Row) -> str:
        """Return what shows that a run was made on another suite, or ""."""
        expected = self.recorded()
        return "" if record.get("suite", expected) == expected else "its references differ"

    def is_outside(self, key: ItemKey, record: Row) -> bool:
        """Return whether a question is one of a larger suite, of which this is a part."""
        return key[0] in self.left_out

    @cached_property
    def left_out(self) -> set[str]:
        """If this suite is a subset, the folded ids that were left out when it was drawn."""
        return set(map(fold_id, releases.subset_record(self.folder).get("left_out", ())))

    def check_askable(self) -> None:
        """Refuse a suite that does not say what to ask. Scoring needs no prompts and no media."""

    def media(self, item: Item, images: Path | None = None) -> Path:
        """Return an item's file. `images` is where the user has rendered them."""
        return inside(self.folder, item.media, f"{self.files[0]}, id {item.id}")
