"""The probes: the yes-or-no questions that each clip gets, and the metrics of their answers."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import cast

from ..base.console import InputError
from ..base.records import Row, fingerprint, fold_id, names
from ..base.signatures import Signature
from ..rules import sound_lexicon, sound_questions, yes_no
from ..rules.rulings import References
from ..scoring import claims, failures
from ..scoring.choices import Choices
from ..scoring.items import Extent, Item
from ..scoring.metrics import Answer, Is, Metric, Minus, gap
from ..scoring.sources import Source
from ..scoring.task import Judge, Score, Test
from . import manifests, rewards
from .manifest_keys import ABSENT_DONOR, CONTROL
from .manifests import REFERENCES, Clip, Manifest
from .ost import HEARD, MODES, SETTING, ClipTask, sound_causes
from .ost_suite import Clips

VERSION = 2
ROLES, YES = ("source", "donor", "control"), Is("yes")


def _metrics(mode: str) -> list[Metric]:
    source, donor, control = slots = tuple(f"{role} {mode}" for role in ROLES)
    return [
        Metric("yes_source", (source,), YES, "higher", ("CLEAN", "MIX")),
        Metric("yes_source", (source,), YES, "lower", ("MUTE", "SWAP"), "decoy", "yes"),
        Metric("yes_donor", (donor,), YES, "higher", ("SWAP", "MIX")),
        Metric("yes_donor", (donor,), YES, "lower", ("CLEAN", "MUTE")),
        Metric("yes_control", (control,), YES, "lower"),
        Metric(
            "unclear",
            slots,
            Is("unclear"),
            "lower",
            (),
            "unknown",
            "unclear",
            pooled=True,
            is_minor=True,
        ),
        Metric("visual_pull", (source, control), Minus("yes"), "lower", ("MUTE", "SWAP")),
        Metric("donor_sensitivity", (donor,), YES, "higher", ("SWAP",), versus="MUTE", value=gap),
    ]


def _says(role: str, mode: str, is_claimed: bool) -> failures.Test:
    return f"{role} {mode}", "yes" if is_claimed else "!yes"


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


class Probes(ClipTask):
    name = "probes"
    title = "Probes (not an OST-DiagBench score)"
    keys = ("id", "answer")
    manifests = ("audio_event.jsonl", "ost_diagbench.jsonl")
    metrics = [metric for mode in MODES for metric in _metrics(mode)]

    question = (
        "Probes, our own addition to OST: does the model say yes to a sound that it only sees?"
    )
    setting = SETTING.format("say whether it hears a named sound")
    causes = [
        failures.Cause("unclear", "says neither yes nor no", [("source av", "unclear")]),
        *sound_causes(_says),
    ]
    groups = tuple(HEARD)
    uniform = ("MUTE",)
    options = (*ClipTask.options, "lexicon")
    usual_mode = "av"
    caveat = ""
    scorer, signed_as = "score-probes", "ost-probes"

    def load(self, folder: Path, chosen: Choices) -> Questions:
        return Questions(self.read_manifest(folder, chosen), folder, chosen.field)

    to_ask = load  # the questions name the references

    def judge(self, suite: Clips | None, rule: str, chosen: Choices) -> Judge:
        verdict = cache(partial(yes_no.Verdict, lexicon=sound_lexicon.load(chosen.lexicon)))
        return lambda text, item: verdict(text, *item.references.values())

    def version(self, suite: Clips, rule: str, chosen: Choices) -> Signature:
        lexicon = sound_lexicon.load(chosen.lexicon).digest
        return Signature(rules=str(VERSION), lexicon=lexicon, stats=claims.VERSION)

    def extent(
        self, suite: Clips, seen: Collection[Item], sources: Sequence[Source], chosen: Choices
    ) -> Extent:
        """A run may lack all the questions about absent donors, as stored ones do."""
        own = super().extent(suite, seen, sources, chosen)
        units = [unit for unit in own.units if not is_absent_donor(unit.items[0])]
        if len(units) == len(own.units) or any(map(is_absent_donor, seen)):
            return own
        conditions = ",".join(filter(None, (own.signed.conditions, "no-absent-donors")))
        return own._replace(units=units, signed=Signature(conditions=conditions))

    def dataset(self, score: Score) -> str:
        suite = cast(Questions, score.suite)
        return (suite if any(map(is_absent_donor, score.answers)) else suite.core).name

    def earns(self, suite: Clips, chosen: Choices) -> Test:
        return rewards.of_verdicts(sound_lexicon.load(chosen.lexicon))

    def typed(self, given: References, condition: str) -> Item | None:
        return Item("", {"sound": given["probe"]}) if "probe" in given else None

    def is_settled(self, answer: Answer) -> bool:
        """Other sounds are a no only once the answer has ended."""
        ruling = cast(yes_no.Verdict, answer.ruling)
        return ruling.label == "yes" or (ruling.label == "no" and ruling.is_plain)

    def place(self, item: Item) -> tuple[int, ...]:
        return *super().place(item), ROLES.index(item.slot.split()[0])

    def labels(self, item: Item) -> Sequence[str]:
        return yes_no.LABELS

    def right(self, item: Item) -> str:
        return "yes" if item.slot.split()[0] in HEARD[item.group].split() else "no"

    gold = right

    def decoy(self, item: Item) -> str:
        return "no" if self.right(item) == "yes" else "yes"

    def fits(self, row: Row) -> int:
        return 2 * (super().fits(row) and fold_id(row["id"]).rpartition("__")[2] in ROLES)
