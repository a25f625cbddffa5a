"""An OST dataset's own rules: its ids are unique, its manifests agree, and its media exist."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..base.console import Faults
from ..base.records import LFS_POINTER, inside
from . import manifests
from .manifests import Clip
from .ost_suite import MEDIA_KEYS

_ById = Mapping[str, Clip]


def check_release(release: Path, fields: Sequence[str]) -> str:
    """Refuse a dataset that breaks those rules, or return a phrase that says what was checked."""
    paths = (release / "data" / f"{name}.jsonl" for name in manifests.FILES)
    files = {path.stem: _clips_in(path, fields) for path in paths if path.exists()}
    everything = {key: clip for clips in reversed(files.values()) for key, clip in clips.items()}
    faults = Faults(release / "data")
    for name, clips in files.items():
        for fault in _disagreements(name, clips, everything):
            faults.add(None, fault)
    for clip in everything.values():
        for fault in _media_faults(release, clip):
            faults.add(None, fault)
    faults.check("Download or build the dataset again.")
    return f"{len(everything):,} cases, in step across {len(files)} manifests, with all their media"


def _clips_in(path: Path, fields: Sequence[str]) -> _ById:
    """Return all the clips of a manifest, whichever tasks they belong to."""
    clips: dict[str, Clip] = {}
    for operations in manifests.operations_in(path, fields):
        clips |= manifests.load(path, operations, fields).clips
    return clips


def _disagreements(name: str, clips: _ById, everything: _ById) -> Iterator[str]:
    """Yield how one manifest departs from the others. It may leave out CLEAN as a whole."""
    operations = set(manifests.FILES[name])
    if not any(clip.operation == "CLEAN" for clip in clips.values()):
        operations.discard("CLEAN")
    for key, clip in everything.items():
        belongs = clip.operation in operations
        if belongs != (key in clips):
            yield f"{name}.jsonl {'lacks' if belongs else 'should not have'} id {clip.id}."
        elif belongs and _essence(clips[key]) != _essence(clip):
            place = f"{name}.jsonl, line {clips[key].line}"
            yield f"{place}: id {clip.id} differs from the other manifests."


def _essence(clip: Clip) -> object:
    """Return what must be the same for a clip in every manifest that lists it."""
    media = [clip.row.get(key) for key in MEDIA_KEYS.values()]
    return clip.operation, clip.group, clip.references, clip.question, media


def _media_faults(release: Path, clip: Clip) -> Iterator[str]:
    for key in MEDIA_KEYS.values():
        path = inside(release, clip.row.get(key), f"id {clip.id}, {key}")
        if not path.is_file() or not path.stat().st_size:
            yield f"id {clip.id}: {path} is missing or empty."
        elif path.stat().st_size < 200 and path.read_bytes().startswith(LFS_POINTER):
            yield f"id {clip.id}: {path} is a Git LFS pointer."
