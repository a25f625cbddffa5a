"""What the tasks on OST-DiagBench's clips share."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.console import InputError, some
from ..base.signatures import Signature
from ..scoring.choices import Choices
from ..scoring.failures import Cause, CauseTable, WayToFail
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
    "The model must {} in a video. The sound of what is seen is kept (CLEAN), removed (MUTE), "
    "replaced by another, the donor (SWAP), or joined by it (MIX)."
)


class SoundSlots(NamedTuple):
    """Where a task on sounds has its answers about one role's sound, and how they claim it."""

    prefix: str  # A slot's name is this, and then a condition.
    claimed: str  # These labels say that the sound is heard.
    denied: str  # These say that it is not.


def sound_causes(slots_of: Callable[[str], SoundSlots]) -> CauseTable:
    """Return the table of causes for a task on sounds, given its slots for each role."""
    source, donor = slots_of("source"), slots_of("donor")
    table = [
        _missed("source", source, ("CLEAN", "MIX")),
        _missed("donor", donor, ("SWAP", "MIX")),
        _claimed("source", source, ("MUTE", "SWAP")),
    ]
    stand_ins = {f"{prefix}audio_only": f"{prefix}neutral_video" for prefix, *_ in (source, donor)}
    return CauseTable("reports just the sounds that are there", table, stand_ins)


def _unclear(slots: SoundSlots) -> list[Cause]:
    """Return the cause of an answer that neither claims nor denies a sound, if a task has such."""
    if slots.denied.startswith("!"):
        return []
    neither = f"!{slots.claimed}|{slots.denied}"
    return [
        Cause("unclear", "says neither yes nor no", [(slots.prefix + mode, neither)])
        for mode in ("av", "audio_only")
    ]


def _missed(role: str, slots: SoundSlots, groups: tuple[str, ...]) -> WayToFail:
    """Return the failure to report a sound that is there."""
    with_video, alone = slots.prefix + "av", slots.prefix + "audio_only"
    causes = [
        *_unclear(slots),
        Cause("not_heard", "misses a sound, even with no picture", [(alone, slots.denied)]),
        Cause(
            "overridden", "hears it alone, but not with the picture", between=(alone, with_video)
        ),
    ]
    return WayToFail(role, (with_video, f"!{slots.claimed}"), causes, groups)


def _claimed(role: str, slots: SoundSlots, groups: tuple[str, ...]) -> WayToFail:
    """Return the failure of claiming a sound that is absent, or of not denying it when asked."""
    with_video, alone = slots.prefix + "av", slots.prefix + "audio_only"
    causes = [
        *_unclear(slots),
        Cause("imagined", "claims an absent sound, even with no picture", [(alone, slots.claimed)]),
        Cause("from_picture", "claims a sound that it only sees", between=(alone, with_video)),
    ]
    not_denied = slots.denied[1:] if slots.denied.startswith("!") else f"!{slots.denied}"
    return WayToFail(role, (with_video, not_denied), causes, groups)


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
            "If the run was made on a part of this suite, name that part's folder with --release, "
            "or its manifest with --data. Otherwise ask for the missing answers, or pass "
            "--allow-partial to leave them out."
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
    shown_instead = {"neutral_video": "The model got the clip's sound, with plain gray pictures."}
    caveat = (
        "The scores follow the published definitions and are not checked against the official "
        "scorer."
    )

    def column(self, group: str, slot: str) -> str:
        *about, mode = slot.split()
        return f"{' '.join([group, *about])}, {MODES[mode]}"

    def kind(self, item: Item) -> str:
        return " ".join([item.group, *item.slot.split()[:-1]])
