"""The questions of a task, and the suite that holds them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..base import releases
from ..base.records import Row, fingerprint, flatten, fold_id, inside
from ..base.signatures import Signature
from ..rules.rulings import References

Key = tuple[str, str]  # a folded id, and a mode


@dataclass(slots=True, eq=False)
class Item:
    """One question, with what its answers are judged against."""

    id: str
    references: References
    group: str = ""  # a cohort or an operation; each is reported apart
    cluster: str = ""  # what an interval resamples: a target, or a video
    case: str = ""  # what a metric counts: a pair, or a clip
    slot: str = ""  # its place in that case, by which a metric names it
    mode: str = ""  # how it is asked, where one id is asked in several ways
    prompt: str = ""
    media: str = ""  # a path in the dataset folder
    rgb_sha256: str = ""  # of an image, where the suite states it
    donor: str = ""  # what is drawn, if donors are resampled too
    fields: Row = field(default_factory=dict)  # the suite's own

    @property
    def key(self) -> Key:
        return fold_id(self.id), self.mode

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
    noun: str  # for a unit
    signed: Signature  # the parts that say so
    remedy: str  # for missing answers
    also: Sequence[Item] = ()  # that must be answered, though they are not scored


class Suite:
    """A dataset folder's items for one task, and their identity.

    Built suites share their ids, so ids prove nothing. A run's record holds `recorded`, and the
    gate asks `mismatch` whether it fits.
    """

    clusters = "clusters"  # what they are called

    def __init__(self, folder: Path, path: Path, items: Iterable[Item]) -> None:
        self.folder, self.files = folder, [path]  # the first file is the manifest
        self.items = {item.key: item for item in items}  # in the order of asking
        self.location = path  # what is printed under a score
        self.mapping: dict[str, str] = {}  # the manifest's key for each role, if those are guessed
        self.warnings: list[str] = []

    @cached_property
    def name(self) -> str:
        return f"custom suite, {len(self.items):,} questions"

    @cached_property
    def signature(self) -> Signature:
        """The hashes of what scoring uses, and of what a model is shown."""
        own = ((key, i.group, i.cluster, i.references) for key, i in self.items.items())
        return Signature(data=fingerprint(sorted(own)), inputs=self.asked_hash)

    @property
    def identity(self) -> str:
        return f"{self.signature.data}/{self.signature.inputs}"

    @cached_property
    def asked_hash(self) -> str:
        """A hash of the ids, the prompts and the expected pixels."""
        own = {(key[0], item.prompt, item.rgb_sha256) for key, item in self.items.items()}
        return fingerprint(sorted(own))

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
        """Return the section `media`, if it has one."""
        return {}

    def mismatch(self, record: Row) -> str:
        """Return what shows that a run was made on another suite, or ""."""
        own = self.recorded()
        return "" if record.get("suite", own) == own else "its references differ"

    def is_outside(self, key: Key, record: Row) -> bool:
        """Return whether a question is one of a larger suite, of which this is a part."""
        return key[0] in self.left_out

    @cached_property
    def left_out(self) -> set[str]:
        """The folded ids that a subset's parents have, and it has not."""
        return set(map(fold_id, releases.subset_record(self.folder).get("left_out", ())))

    def check_askable(self) -> None:
        """Refuse a suite that does not say what to ask. Scoring needs no prompts and no media."""

    def media(self, item: Item, images: Path | None = None) -> Path:
        """Return an item's file. `images` is where the user has rendered them."""
        return inside(self.folder, item.media, f"{self.files[0]}, id {item.id}")
