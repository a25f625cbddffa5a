"""The yes-or-no questions that each clip gets: on its source, on a donor and on a control sound."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from ..base.console import InputError
from ..base.records import Row, fingerprint, fold_id, names
from ..rules import sound_lexicon, sound_questions
from ..scoring.items import Item
from . import manifests
from .manifest_keys import ABSENT_DONOR, CONTROL
from .manifests import REFERENCES, Clip, Manifest
from .ost_suite import Clips


class _Asked(Clips):
    def described(self, is_unnamed: bool) -> str:
        caveat = "decoybench's own probes; not an OST-DiagBench score"
        return f"{len(self.clips):,} questions on OST's clips ({caveat})"


class Questions(_Asked):
    """The probes of a manifest.

    Its `core` is all questions but those on a donor that the clip lacks. The core alone identifies
    the suite, since the other questions follow from it, and stored runs may lack them.
    """

    def __init__(self, manifest: Manifest, release: Path, fields: Sequence[str]) -> None:
        sounds = absent_sounds(manifest, release, fields)
        clips = manifest.clips.values()
        asked = [question for clip in clips for question in _questions(manifest, clip, sounds)]
        core = [clip for clip in asked if clip.about in (*REFERENCES[clip.operation], "control")]
        super().__init__(_holding(manifest, asked), release)
        self.core = _Asked(_holding(manifest, core), release)
        self.items = {item.key: item for item in sorted(self.items.values(), key=is_absent_donor)}
        self.signature = self.core.signature
        self.asked_hash = self.core.asked_hash

    def media_record(self) -> Row:
        return self.core.media_record()


def _holding(manifest: Manifest, questions: Sequence[Clip]) -> Manifest:
    """Return a manifest that has questions in place of its clips."""
    by_id = {fold_id(question.id): question for question in questions}
    return manifest._replace(clips=by_id, others=manifest.others | manifest.clips.keys())


def is_absent_donor(item: Item) -> bool:
    """Return whether a probe asks about a donor on a clip that has none."""
    return "donor" in item.references and "donor" not in REFERENCES[item.group]


def absent_sounds(manifest: Manifest, release: Path, fields: Sequence[str] = ()) -> dict[str, Row]:
    """Return each group's control sound and donor, by the keys under which its rows may name them.

    Those that no row names are drawn, unrelated to what the group has. They come from the dataset's
    whole manifest, so that a part of it asks the same questions.
    """
    clips = manifest.clips
    if whole := manifests.whole(manifest, release):
        clips = manifests.load(whole.path, manifest.operations, fields).clips
    chosen: dict[str, Row] = {}
    present: dict[str, set[str]] = {}
    for clip in (*clips.values(), *manifest.clips.values()):
        chosen.setdefault(clip.group, {}).update(_named_by(clip))
        present.setdefault(clip.group, set()).update(_sounds_in(clip))
    sources = {clip.references["source"][0] for clip in clips.values()}
    donors = {clip.references["donor"][0] for clip in clips.values() if "donor" in clip.references}
    related = cache(sound_lexicon.load().related)
    for group, named in chosen.items():
        # A control is best another group's source, which is as likely a guess as this group's own.
        order = {
            sound: (sound not in sources, fingerprint([group, sound])) for sound in sources | donors
        }
        for key, pool in ((CONTROL, sources | donors), (ABSENT_DONOR, donors)):
            taken = {*present[group], *named.values()}
            for sound in sorted(pool - taken, key=order.__getitem__):
                if key not in named and not any(related(sound, other) for other in taken):
                    named[key] = sound
    return chosen


def _named_by(clip: Clip) -> Row:
    """Return the control sound and the donor that a clip's row names for its group."""
    control = names(clip.row.get(CONTROL))
    donor = names(clip.row.get(ABSENT_DONOR)) or clip.references.get("donor", ())
    return {key: named[0] for key, named in ((CONTROL, control), (ABSENT_DONOR, donor)) if named}


def _sounds_in(clip: Clip) -> list[str]:
    labels = [label for label, *_ in clip.references.values()]
    return [*labels, *names(clip.row.get("background_sounds"))]


def _questions(manifest: Manifest, clip: Clip, absent: Mapping[str, Row]) -> Iterator[Clip]:
    """Yield the clip once for each sound that it is asked about, with that question."""
    of_group = absent[clip.group]
    if CONTROL not in of_group:
        raise InputError(
            f"{manifest.path}, line {clip.line}: no sound of the suite is unrelated to this "
            f"case's. Name one under the key {CONTROL}."
        )
    sounds = dict(clip.references)
    if ABSENT_DONOR in of_group:
        sounds.setdefault("donor", (of_group[ABSENT_DONOR],))
    sounds["control"] = (of_group[CONTROL],)
    for role, sound in sounds.items():
        question = sound_questions.QUESTION.format(sound_questions.phrase(sound[0]))
        yield clip._replace(
            id=f"{clip.id}__{role}", references={role: sound}, question=question, about=role
        )
