"""The probes: the yes-or-no questions that each clip gets, and the metrics of their answers."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from ..base.console import InputError
from ..base.records import Row, fingerprint, fold_id, names
from ..base.signatures import Signature
from ..rules import sound_lexicon, yes_no
from ..scoring import claims
from ..scoring.choices import Choices
from ..scoring.items import Item
from ..scoring.metrics import Answer, Is, Metric, Minus
from ..scoring.task import Judge
from . import manifests
from .manifests import Clip, Manifest
from .ost import HEARD, MODES, ClipTask
from .ost_suite import Clips

VERSION = 1
ROLES, YES = ("source", "donor", "control"), Is("yes")


def _metrics(mode: str) -> list[Metric]:
    source, donor, control = slots = tuple(f"{role} {mode}" for role in ROLES)
    return [
        Metric("yes_source", (source,), YES, "higher", ("CLEAN", "MIX")),
        Metric("yes_source", (source,), YES, "lower", ("MUTE", "SWAP")),
        Metric("yes_donor", (donor,), YES, "higher"),
        Metric("yes_control", (control,), YES, "lower"),
        Metric("unclear", slots, Is("unclear"), "lower", pooled=True, is_minor=True),
        Metric("visual_pull", (source, control), Minus("yes"), "lower", ("MUTE", "SWAP")),
    ]


class _Questions(Clips):
    def described(self, is_unnamed: bool) -> str:
        caveat = "decoybench's own probes; not an OST-DiagBench score"
        return f"{len(self.clips):,} questions on OST's clips ({caveat})"


class Probes(ClipTask):
    name = "probes"
    title = "Probes (not an OST-DiagBench score)"
    keys = ("id", "answer")
    manifests = ("audio_event.jsonl", "ost_diagbench.jsonl")
    metrics = [metric for mode in MODES for metric in _metrics(mode)]

    question = (
        "Probes, our own addition to OST: does the model say yes to a sound that it only sees?"
    )
    groups = tuple(HEARD)
    uniform = ("MUTE",)
    usual_mode = "av"
    caveat = ""
    scorer, signed_as = "score-probes", "ost-probes"

    def load(self, folder: Path, chosen: Choices) -> Clips:
        manifest = self.read_manifest(folder, chosen)
        return _Questions(_as_questions(manifest, folder, chosen.field), folder)

    to_ask = load  # the questions name the references

    def judge(self, suite: Clips | None, rule: str, chosen: Choices) -> Judge:
        return lambda text, item: yes_no.Verdict(text)

    def version(self, suite: Clips, rule: str, chosen: Choices) -> Signature:
        return Signature(rules=str(VERSION), stats=claims.VERSION)

    def is_settled(self, answer: Answer) -> bool:
        return answer.ruling.label != "unclear"

    def labels(self, item: Item) -> Sequence[str]:
        return yes_no.LABELS

    def right(self, item: Item) -> str:
        return "yes" if item.slot.split()[0] in HEARD[item.group].split() else "no"

    gold = right

    def fits(self, row: Row) -> int:
        return 2 * (super().fits(row) and fold_id(row["id"]).rpartition("__")[2] in ROLES)


def controls(manifest: Manifest, release: Path, fields: Sequence[str] = ()) -> dict[str, str]:
    """Return each group's control sound: its rows' `control_sound`, or else one that is drawn.

    It is drawn from the dataset's whole manifest, so that a part of it asks the same questions.
    """
    clips = manifest.clips
    if whole := manifests.whole(manifest, release):
        clips = manifests.load(whole.path, manifest.operations, fields).clips
    chosen, present = dict[str, str](), dict[str, set[str]]()
    for clip in (*clips.values(), *manifest.clips.values()):
        sounds = (sound for sound, *_ in clip.references.values())
        present.setdefault(clip.group, set()).update(
            sounds, names(clip.row.get("background_sounds"))
        )
        if named := names(clip.row.get("control_sound")):
            chosen[clip.group] = named[0]
    sources = {clip.references["source"][0] for clip in clips.values()}
    donors = {clip.references["donor"][0] for clip in clips.values() if "donor" in clip.references}
    related = cache(sound_lexicon.load().related)
    for group in sorted(present.keys() - chosen.keys()):
        # Other sources come first: they are as likely a priori as this group's own.
        drawn = sorted(sources | donors, key=lambda s: (s not in sources, fingerprint([group, s])))
        unrelated = (s for s in drawn if not any(s == p or related(s, p) for p in present[group]))
        if control := next(unrelated, ""):
            chosen[group] = control
    return chosen


def _as_questions(manifest: Manifest, release: Path, fields: Sequence[str] = ()) -> Manifest:
    """Return a manifest whose rows are the questions: one for each sound of each clip."""
    chosen = controls(manifest, release, fields)

    def asked(clip: Clip) -> Iterator[Clip]:
        if clip.group not in chosen:
            raise InputError(
                f"{manifest.path}, line {clip.line}: no sound of the suite is unrelated to this "
                "case's. Name one under the key control_sound."
            )
        for role, sound in (clip.references | {"control": (chosen[clip.group],)}).items():
            question = yes_no.QUESTION.format(yes_no.phrase(sound[0]))
            yield clip._replace(
                id=f"{clip.id}__{role}", references={role: sound}, question=question, about=role
            )

    questions = (question for clip in manifest.clips.values() for question in asked(clip))
    others = manifest.others | manifest.clips.keys()
    return manifest._replace(clips={fold_id(q.id): q for q in questions}, others=others)
