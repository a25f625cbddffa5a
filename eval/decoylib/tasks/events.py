"""MUTE, SWAP and MIX: which sounds a description reports, and the published metrics."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from statistics import NormalDist

from ..base.console import Faults
from ..base.signatures import Signature
from ..rules import sound_claims, sound_lexicon, sound_questions
from ..rules.final_answers import EVENTS_PROMPT
from ..rules.rulings import References, Ruling
from ..scoring import claims, misreadings
from ..scoring.choices import Choices
from ..scoring.items import Item
from ..scoring.metrics import Answer, Check, Counts, Is, Metric, Minus
from ..scoring.task import Judge, RewardTest
from . import ost_rewards, row_formats
from .ost import HEARD, MODES, ClipTask, SoundSlots, read_manifest, sound_causes
from .ost_suite import Clips

VERSION = 5
BOTH = "source and donor"
SOURCE = Is(BOTH, "source")
DONOR = Is(BOTH, "donor")
CHECKS = {
    "no_sound": Check(
        "descriptions that name no sound",
        0.5,
        "Many answers name no sound at all. That always passes MUTE, so a low rate of "
        "hallucination is no merit here.",
    ),
    "absent_donors": Check(
        "reports of donors that are not in the clip",
        0.15,
        "The answers often name sounds that are not in the clip. Listing many sounds always "
        "passes SWAP, so a high recall is no merit here.",
    ),
}


class _EachSound(Is):
    """Counts the source and the donor as two chances."""

    unit = "sounds"

    def __call__(self, ruling: Ruling) -> Counts:
        return SOURCE(ruling)[0] + DONOR(ruling)[0], 2


def _noted_counts(name: str, ruling: Ruling) -> Counts:
    return ruling.counts[name]


def _check(name: str, mode: str) -> Metric:
    """Return a check as a metric. The judge has noted its counts on each ruling."""
    return Metric(name, (mode,), partial(_noted_counts, name), "lower", check=CHECKS[name])


def d_prime(hit: int, present: int, false_alarm: int, absent: int) -> float:
    """Return z(hit rate) - z(false alarm rate). A count of 0 or n moves inward by half a case.

    >>> round(d_prime(416, 510, 316, 510), 2)
    0.59
    """

    def z(count: int, n: int) -> float:
        return NormalDist().inv_cdf(min(max(count, 0.5), n - 0.5) / n) if n else 0.0

    return z(hit, present) - z(false_alarm, absent)


def _metrics(mode: str) -> list[Metric]:
    slots = (mode,)
    muted = ("MUTE", "SWAP")
    return [
        Metric("visual_hallucination", slots, SOURCE, "lower", muted, "decoy", "hallucinated"),
        Metric("source_recall", slots, SOURCE, "higher", ("CLEAN", "MIX")),
        Metric("donor_recall", slots, DONOR, "higher", ("SWAP",), "right"),
        Metric("donor_recall", slots, DONOR, "higher", ("MIX",)),
        Metric("joint_recall", slots, Is(BOTH), "higher", ("MIX",), "right"),
        Metric("mean_recall", slots, _EachSound(BOTH, "source", "donor"), "higher", ("MIX",)),
        Metric("source_only", slots, Is("source"), "lower", ("MIX",), "decoy", "source-only"),
        _check("no_sound", mode)._replace(outcome="unknown", called="no-sound"),
        _check("absent_donors", mode),
        Metric("d_prime", slots, SOURCE, "higher", ("CLEAN",), versus="MUTE", value=d_prime),
    ]


def _slots(role: str) -> SoundSlots:
    """Return the slots about a role's sound. One description answers for both roles."""
    return SoundSlots("", f"{role}|{BOTH}", f"!{role}|{BOTH}")


METRICS = [
    *(metric for mode in MODES for metric in _metrics(mode)),
    Metric("suppression_gap", ("audio_only", "av"), Minus(*DONOR.labels), "lower", ("SWAP", "MIX")),
]


def _retained(with_video: Ruling, alone: Ruling) -> Counts:
    """Count the reports of the donor with video, out of those with the sound alone."""
    return DONOR(with_video)[0], DONOR(alone)[0]


RETENTION = Metric("retention", ("av", "audio_only"), _retained, "higher", ("SWAP", "MIX"))


class Events(ClipTask):
    name = "events"
    title = "MUTE, SWAP and MIX"
    rows = row_formats.EVENTS
    manifests = ("audio_event.jsonl", "ost_diagbench.jsonl")
    metrics = METRICS

    causes = sound_causes(_slots)
    prompt = EVENTS_PROMPT
    options = (*ClipTask.options, "lexicon")
    groups = tuple(HEARD)
    uniform = ("MUTE",)
    drawn = "group"

    def load(self, folder: Path, chosen: Choices) -> Clips:
        suite = Clips(read_manifest(self, folder, chosen), folder, self.prompt)
        _check_labels(suite, sound_lexicon.load(chosen.lexicon))
        return suite

    def judge(self, suite: Clips | None, rule: str, chosen: Choices) -> Judge:
        lexicon = sound_lexicon.load(chosen.lexicon)
        donors = sorted({item.donor for item in suite.items.values()} - {""}) if suite else []
        related = cache(lexicon.related)

        @cache
        def unrelated_donors(*sounds: str) -> list[str]:
            others = (donor for donor in donors if donor not in sounds)
            return [donor for donor in others if not any(related(donor, name) for name in sounds)]

        def judge(text: str, item: Item) -> Ruling:
            ruling = sound_claims.Reported(text, item.references, lexicon)
            absent = unrelated_donors(*ost_rewards.sounds_of(item))
            reported = sound_claims.reported_among(text, absent, lexicon)
            ruling.counts["no_sound"] = int(not sound_claims.names_a_sound(text, lexicon)), 1
            ruling.counts["absent_donors"] = len(reported), len(absent)
            return ruling

        return judge

    def version(self, suite: Clips, rule: str, chosen: Choices) -> Signature:
        lexicon = sound_lexicon.load(chosen.lexicon).digest
        return Signature("ost-events", rules=str(VERSION), lexicon=lexicon, stats=claims.VERSION)

    def unread(self, answer: Answer) -> str:
        """Once every sound that is sought is reported, the rest of an answer cannot matter."""
        is_settled = set(answer.ruling.label.split()) >= set(answer.item.references)
        return "" if is_settled else misreadings.refusal(answer) or misreadings.obstacle(answer)

    def labels(self, item: Item) -> list[str]:
        if "donor" in item.references:
            return ["source", "donor", BOTH, "neither"]
        return ["source", "neither"]

    def right(self, item: Item) -> str:
        return HEARD[item.group]

    def gold(self, item: Item) -> str:
        return _description(item, self.right(item).split())

    def decoy(self, item: Item) -> str:
        heard = self.right(item).split()
        return "" if "source" in heard else _description(item, [*heard, "source"])

    def earns(self, suite: Clips, chosen: Choices) -> RewardTest:
        return ost_rewards.of_sounds(suite, sound_lexicon.load(chosen.lexicon))

    def typed(self, given: References, condition: str) -> Item | None:
        sounds = {role: given[role] for role in ("source", "donor") if role in given}
        return Item("", sounds) if "source" in sounds else None


def _check_labels(suite: Clips, lexicon: sound_lexicon.Lexicon) -> None:
    """Refuse a sound's label that no answer could match, and warn of those without synonyms."""
    faults = Faults(suite.files[0])
    labels = set()
    for clip in suite.clips.values():
        for label, *_ in clip.references.values():
            labels.add(label)
            if not (any(map(str.isalnum, label)) and any(lexicon.sound(label))):
                faults.add(clip.line, f"the label {label!r} has no words.")
    faults.check("Name the sound, or pass --field ROLE=KEY if another key does.")
    suite.unlisted = sorted(label for label in labels if lexicon.sound(label).unlisted)
    if suite.unlisted:
        suite.warnings.append(
            "not in the lexicon, so matched by their own words alone: "
            f"{', '.join(map(repr, suite.unlisted))}. "
            "Add synonyms with --lexicon or the manifest's aliases."
        )


def _description(item: Item, roles: Sequence[str]) -> str:
    """Return an answer that reports the sounds of some of an item's roles.

    Each is put as an English phrase if the rule finds the sound in that, and else as its label.
    """
    lexicon = sound_lexicon.load()
    heard = []
    for role, names in item.references.items():
        if role in roles:
            phrase = sound_questions.phrase(names[0])
            is_read = sound_claims.reports(f"I hear {phrase}.", names, lexicon)
            heard.append(phrase if is_read and " or " not in phrase else names[0])
    return f"I hear {' and '.join(heard)}." if heard else "Silence."
