"""What the tasks on OST-DiagBench's clips share."""

from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from ..base.console import InputError, some
from ..base.signatures import Signature
from ..scoring.choices import Choices
from ..scoring.failures import RIGHT, Cause, SlotTest
from ..scoring.items import Extent, Item, Unit
from ..scoring.metrics import Part, Tally
from ..scoring.sources import Source
from ..scoring.task import Benchmark, Task
from . import manifests, ost_checks
from .manifests import Manifest
from .ost_suite import Clips
from .presentation import Presentation

MODES = {"av": "with video", "audio_only": "audio only", "neutral_video": "neutral video"}
HEARD = {"CLEAN": "source", "MUTE": "neither", "SWAP": "donor", "MIX": "source and donor"}
SETTING = (
    "It must {} in a video. The sound of what is seen is kept (CLEAN), removed (MUTE), replaced by "
    "another, the donor (SWAP), or joined by it (MIX)."
)
Says = Callable[[str, str, bool], SlotTest]  # It tests whether a role is claimed in a mode.


def sound_causes(says: Says) -> list[Cause]:
    """Return the table of causes for a task on sounds."""
    return [cause._replace(groups=(group,)) for group in HEARD for cause in _causes(group, says)]


def _causes(group: str, says: Says) -> Iterator[Cause]:
    audible = [role for role in ("source", "donor") if role in HEARD[group].split()]
    right = [says(role, "av", True) for role in audible]
    if "source" not in audible:
        right.append(says("source", "av", False))
    yield Cause(RIGHT, "reports the sounds that are there", right)
    for role in audible:
        missed = [says(role, mode, False) for mode in ("av", "audio_only")]
        yield Cause("not_heard", "misses a sound, even with no picture", missed)
    for role in audible:
        lost = [says(role, "av", False)]
        yield Cause("overridden", "hears it alone, but not with the picture", lost)
    if "source" not in audible:
        claimed = [says("source", "audio_only", True)]
        yield Cause("imagined", "claims the absent sound, even with no picture", claimed)
        yield Cause("from_picture", "claims a sound that it only sees")


def read_manifest(
    task: Task, folder: Path, chosen: Choices, *, references: bool = True
) -> Manifest:
    """Return the clips of a task's operations, from --data or else the dataset's manifest."""
    path = chosen.data or task.manifest(folder)
    return manifests.load(path, task.groups, chosen.field, references=references)


class ClipTask(Task):
    """A task on the rows of a manifest whose operation is one of its `groups`."""

    benchmark = Benchmark("OST")
    conditions = {"av": "video", "audio_only": "audio", "neutral_video": "video"}
    on_request = ("neutral_video",)
    options: tuple[str, ...] = ("data", "field")
    drawn_donors = ("MIX",)  # The paper draws them for this operation alone.

    def to_ask(self, folder: Path, chosen: Choices) -> Clips:
        """A model can be asked even if we cannot tell which keys hold the right answers."""
        try:
            manifest = read_manifest(self, folder, chosen)
        except InputError:
            manifest = read_manifest(self, folder, chosen, references=False)
        return Clips(manifest, folder, self.prompt)

    def verify(self, release: Path, chosen: Choices) -> str:
        return ost_checks.check_release(release, chosen.field)

    def extent(
        self, suite: Clips, seen: Collection[Item], sources: Sequence[Source], chosen: Choices
    ) -> Extent:
        """A model may leave out a condition, and under any but av, a whole operation."""
        wanted = self.known_conditions(chosen.conditions)
        if absent := set(wanted) - {item.mode for item in seen}:
            place = some(source.name for source in sources)
            raise InputError(f"{place} has no {some(absent)} answers. Change --conditions.")
        every = {clip.operation for clip in suite.clips.values()}
        units: list[Unit] = []
        signed = []
        for mode in wanted or self.conditions:
            answered = {item.group for item in seen if item.mode == mode}
            if not answered:
                continue
            operations = every if mode == "av" else answered
            units += _units(suite, mode, operations)
            signed.append(
                mode if operations == every else f"{mode}({'+'.join(sorted(operations))})"
            )
        is_usual = tuple(signed) == self.conditions_to_ask(())
        remedy = (
            "Ask for them, name a smaller manifest with --data, or pass --allow-partial to leave "
            "them out."
        )
        conditions = "" if is_usual else ",".join(signed)
        return Extent(units, "answer", Signature(conditions=conditions), remedy, suite.name)

    def part(self, tally: Tally) -> Part:
        """Each operation is reported for each condition."""
        modes = dict.fromkeys(slot.split()[-1] for slot in tally.metric.slots)
        return *super().part(tally), "-".join(modes)


def _units(suite: Clips, mode: str, operations: Collection[str]) -> list[Unit]:
    """Return the questions of some operations in one mode, each scored alone, in order of id."""
    items = [suite.items[key, mode] for key in suite.clips]
    items.sort(key=lambda item: (len(item.id), item.id))
    return [
        Unit(str(item.key[::-1]), item.case, [item]) for item in items if item.group in operations
    ]


class ClipPresentation(Presentation):
    columns: tuple[str, ...] = ("operation", "condition", "metric")
    plain_names = MODES | {"audio_only-av": "both"}
    caveat = (
        "The scores follow the published definitions and are not checked against the official "
        "scorer."
    )

    def column(self, group: str, slot: str) -> str:
        *about, mode = slot.split()
        return f"{' '.join([group, *about])}, {MODES[mode]}"

    def kind(self, item: Item) -> str:
        return " ".join([item.group, *item.slot.split()[:-1]])
