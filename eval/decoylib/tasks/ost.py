"""What the tasks on OST-DiagBench's clips share."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from ..base.console import Faults, InputError, some
from ..base.records import LFS_POINTER, inside
from ..base.signatures import Signature
from ..scoring.choices import Choices
from ..scoring.failures import RIGHT, Cause, Test
from ..scoring.items import Extent, Item, Unit
from ..scoring.metrics import Part, Tally
from ..scoring.sources import Source
from ..scoring.task import Task
from . import manifests
from .manifests import Manifest
from .ost_suite import Clips

MODES = {"av": "with video", "audio_only": "audio only"}
HEARD = {"CLEAN": "source", "MUTE": "neither", "SWAP": "donor", "MIX": "source and donor"}
SETTING = (
    "It must {} in a video. The sound of what is seen is kept (CLEAN), removed (MUTE), replaced by "
    "another, the donor (SWAP), or joined by it (MIX)."
)


def sound_causes(says: Callable[[str, str, bool], Test]) -> list[Cause]:
    """Return the causes on sounds. `says` tests whether a role is claimed in a mode."""
    causes = []
    for group, heard in HEARD.items():
        there = [role for role in ("source", "donor") if role in heard.split()]
        unseen = [] if "source" in there else [says("source", "av", False)]
        rows = [
            (
                RIGHT,
                "reports the sounds that are there",
                [*(says(r, "av", True) for r in there), *unseen],
            )
        ]
        for role in there:
            tests = [says(role, mode, False) for mode in MODES]
            rows.append(("not_heard", "misses a sound, even with no picture", tests))
        for role in there:
            rows.append(
                (
                    "overridden",
                    "hears it alone, but not with the picture",
                    [says(role, "av", False)],
                )
            )
        if unseen:
            rows.append(
                (
                    "imagined",
                    "claims the absent sound, even with no picture",
                    [says("source", "audio_only", True)],
                )
            )
            rows.append(("from_picture", "claims a sound that it only sees", []))
        causes += [Cause(*row, (group,)) for row in rows]
    return causes


class ClipTask(Task):
    """A task on the rows of a manifest whose operation is one of its `groups`."""

    benchmark = "OST"
    conditions = {"av": "video", "audio_only": "audio"}
    modes = tuple(MODES)
    plain_names = MODES | {"audio_only-av": "both"}
    options: tuple[str, ...] = ("data", "field")
    rows_name_model = True
    drawn_donors = ("MIX",)  # as in the paper
    columns: tuple[str, ...] = ("operation", "condition", "metric")
    caveat = (
        "The scores follow the published definitions and are not checked against the official "
        "scorer."
    )

    def read_manifest(self, folder: Path, chosen: Choices, *, references: bool = True) -> Manifest:
        path = chosen.data or self.manifest(folder)
        return manifests.load(path, self.groups, chosen.field, references=references)

    def to_ask(self, folder: Path, chosen: Choices) -> Clips:
        try:
            manifest = self.read_manifest(folder, chosen)
        except InputError:
            manifest = self.read_manifest(folder, chosen, references=False)
        return Clips(manifest, folder, self.prompt)

    def verify(self, release: Path, chosen: Choices) -> str:
        return check_release(release, chosen.field)

    def extent(
        self, suite: Clips, seen: Collection[Item], sources: Sequence[Source], chosen: Choices
    ) -> Extent:
        """A model may leave out a condition, and under audio_only, a whole operation."""
        answered, wanted = (
            {(i.mode, i.group) for i in seen},
            self.known_conditions(chosen.conditions),
        )
        if absent := set(wanted) - {mode for mode, _ in answered}:
            place = some(source.name for source in sources)
            raise InputError(f"{place} has no {some(absent)} answers. Change --conditions.")
        units, named, every = [], [], {clip.operation for clip in suite.clips.values()}
        for mode in wanted or MODES:
            if operations := {group for own, group in answered if own == mode}:
                operations = every if mode == "av" else operations
                named.append(mode + f"({'+'.join(sorted(operations))})" * (operations != every))
                items = (suite.items[key, mode] for key in suite.clips)
                ordered = sorted(items, key=lambda item: (len(item.id), item.id))
                units += [
                    Unit(str(item.key[::-1]), item.case, [item])
                    for item in ordered
                    if item.group in operations
                ]
        is_usual = tuple(named) == self.conditions_to_ask(())
        remedy = (
            "Ask for them, name a smaller manifest with --data, or pass --allow-partial to leave "
            "them out."
        )
        return Extent(
            units, "answer", Signature(conditions="" if is_usual else ",".join(named)), remedy
        )

    def part(self, tally: Tally) -> Part:
        modes = dict.fromkeys(slot.split()[-1] for slot in tally.metric.slots)
        return *super().part(tally), "-".join(modes)

    def column(self, group: str, slot: str) -> str:
        *about, mode = slot.split()
        return f"{' '.join([group, *about])}, {MODES[mode]}"

    def kind(self, item: Item) -> str:
        return " ".join([item.group, *item.slot.split()[:-1]])


def check_release(release: Path, fields: Sequence[str]) -> str:
    """Check that ids are unique, that the manifests agree, and that the media exist."""
    faults = Faults(release / "data")
    files: dict[str, dict[str, manifests.Clip]] = {}
    for name in manifests.FILES:
        if (path := release / "data" / f"{name}.jsonl").exists():
            files[name] = {}
            for operations in manifests.operations_in(path, fields):
                files[name] |= manifests.load(path, operations, fields).clips
    everything = {key: case for cases in reversed(files.values()) for key, case in cases.items()}
    for name, cases in files.items():
        has_clean = any(case.operation == "CLEAN" for case in cases.values())
        for key, case in everything.items():
            belongs = case.operation in manifests.FILES[name] and (
                has_clean or case.operation != "CLEAN"
            )
            if belongs != (key in cases):
                faults.add(
                    None, f"{name}.jsonl {'lacks' if belongs else 'should not have'} id {case.id}."
                )
            elif belongs and _essence(cases[key]) != _essence(case):
                faults.add(
                    None,
                    f"{name}.jsonl, line {cases[key].line}: id {case.id} differs from the other "
                    "manifests.",
                )
    for case in everything.values():
        for key in ("media_path", "audio_path"):
            path = inside(release, case.row.get(key), f"id {case.id}, {key}")
            if not path.is_file() or not path.stat().st_size:
                faults.add(None, f"id {case.id}: {path} is missing or empty.")
            elif path.stat().st_size < 200 and path.read_bytes().startswith(LFS_POINTER):
                faults.add(None, f"id {case.id}: {path} is a Git LFS pointer.")
    faults.check("Download or build the dataset again.")
    return f"{len(everything):,} cases, in step across {len(files)} manifests, with all their media"


def _essence(case: manifests.Clip) -> object:
    media = case.row.get("media_path"), case.row.get("audio_path")
    return case.operation, case.group, case.references, case.question, *media
