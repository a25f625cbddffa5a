"""The probes' questions: each clip is asked about its source, a donor and a control sound."""

from collections.abc import Iterator, Sequence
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
    """Those about absent donors follow from the `core`, which alone identifies the suite."""

    def __init__(self, manifest: Manifest, release: Path, fields: Sequence[str]) -> None:
        sounds = absent_sounds(manifest, release, fields)
        asked = [q for clip in manifest.clips.values() for q in _asked(manifest, clip, sounds)]
        others = manifest.others | manifest.clips.keys()

        def holding(clips: list[Clip]) -> Manifest:
            return manifest._replace(clips={fold_id(q.id): q for q in clips}, others=others)

        super().__init__(holding(asked), release)
        core = [q for q in asked if q.about in (*REFERENCES[q.operation], "control")]
        self.core = _Asked(holding(core), release)
        self.items = dict(sorted(self.items.items(), key=lambda own: is_absent_donor(own[1])))
        self.signature, self.asked_hash = self.core.signature, self.core.asked_hash

    def media_record(self) -> Row:
        return self.core.media_record()


def is_absent_donor(item: Item) -> bool:
    return "donor" in item.references and "donor" not in REFERENCES[item.group]


def absent_sounds(manifest: Manifest, release: Path, fields: Sequence[str] = ()) -> dict[str, Row]:
    """Return each group's control sound and donor, by the keys under which its rows may name them.

    Those that no row names are drawn, unrelated to what the group has. They come from the dataset's
    whole manifest, so that a part of it asks the same questions.
    """
    clips = manifest.clips
    if whole := manifests.whole(manifest, release):
        clips = manifests.load(whole.path, manifest.operations, fields).clips
    chosen, present = dict[str, Row](), dict[str, set[str]]()
    for clip in (*clips.values(), *manifest.clips.values()):
        sounds = [sound for sound, *_ in clip.references.values()]
        present.setdefault(clip.group, set()).update(
            sounds, names(clip.row.get("background_sounds"))
        )
        named = {key: names(clip.row.get(key)) for key in (CONTROL, ABSENT_DONOR)}
        named[ABSENT_DONOR] = named[ABSENT_DONOR] or clip.references.get("donor", ())
        chosen.setdefault(clip.group, {}).update((k, own[0]) for k, own in named.items() if own)
    sources = {clip.references["source"][0] for clip in clips.values()}
    donors = {clip.references["donor"][0] for clip in clips.values() if "donor" in clip.references}
    related = cache(sound_lexicon.load().related)
    for group, own in chosen.items():
        # Other sources come first as a control: they are as likely a priori as the group's own.
        drawn = sorted(sources | donors, key=lambda s: (s not in sources, fingerprint([group, s])))
        for key, pool in ((CONTROL, drawn), (ABSENT_DONOR, [s for s in drawn if s in donors])):
            there = {*present[group], *own.values()}
            unrelated = (s for s in pool if not any(s == p or related(s, p) for p in there))
            if key not in own and (sound := next(unrelated, "")):
                own[key] = sound
    return chosen


def _asked(manifest: Manifest, clip: Clip, absent: dict[str, Row]) -> Iterator[Clip]:
    if CONTROL not in (own := absent[clip.group]):
        raise InputError(
            f"{manifest.path}, line {clip.line}: no sound of the suite is unrelated to this "
            f"case's. Name one under the key {CONTROL}."
        )
    donor = {"donor": (own[ABSENT_DONOR],)} if ABSENT_DONOR in own else {}
    sounds = clip.references | (donor | clip.references) | {"control": (own[CONTROL],)}
    for role, sound in sounds.items():
        question = sound_questions.QUESTION.format(sound_questions.phrase(sound[0]))
        yield clip._replace(
            id=f"{clip.id}__{role}", references={role: sound}, question=question, about=role
        )
