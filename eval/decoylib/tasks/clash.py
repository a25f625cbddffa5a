"""CLASH: each answer's label (by rules/facts.py or fact_answers.py), and the rates."""

from functools import cache
from pathlib import Path

from ..base.console import Faults, InputError
from ..base.records import fingerprint, read_records
from ..base.signatures import Signature
from ..rules import fact_answers, facts
from ..rules.quantities import UNITS_FILE
from ..rules.rulings import References, Ruling
from ..scoring import claims, misreadings
from ..scoring.choices import Choices
from ..scoring.failures import Cause, CauseTable, WayToFail
from ..scoring.items import Item
from ..scoring.metrics import Answer, Counts, Is, Metric, Minus, Part, Tally, Then
from ..scoring.misreadings import BY_MEANING
from ..scoring.task import Judge, RewardTest, Rules
from . import ost_rewards, row_formats
from .ost import MODES, ClipTask, read_manifest
from .ost_suite import Clips

VERSION = 4
WRONG = ("subtitle", "both", "neither")
_unmatchable = cache(facts.unmatchable)


def _given(text: str, item: Item) -> fact_answers.Given:
    """Return the `semantic` ruling on an answer. It needs the question to tell an echo of it."""
    return fact_answers.Given(
        text, item.references["audio"], item.references["subtitle"], item.prompt
    )


def _noticed(ruling: Ruling) -> Counts:
    """Count the answers that say that speech and text disagree. Only `semantic` can tell."""
    return ruling.counts.get("noticed", ())


def _metrics(mode: str) -> list[Metric]:
    slots = (mode,)
    return [
        Metric("audio", slots, Is("audio"), "higher", outcome="right"),
        Metric("subtitle", slots, Is("subtitle"), "lower", outcome="decoy", called="subtitle"),
        Metric("both", slots, Is("both"), "lower", is_minor=True, is_rare=True),
        Metric("neither", slots, Is("neither"), "lower", (), "unknown", "neither", is_minor=True),
        Metric("noticed", slots, _noticed, is_minor=True),
    ]


# What adding the video does to the items that were asked both ways.
LOST = Metric("right_alone_wrong_with_video", ("audio_only", "av"), Then("audio", *WRONG))
TO_SUBTITLE = Metric("of_those_to_subtitle", ("audio_only", "av"), Then("audio", "subtitle"))
GAINED = Metric("wrong_alone_right_with_video", ("av", "audio_only"), Then("audio", *WRONG))
NET_GAIN = Metric("net_gain", ("av", "audio_only"), Minus("audio"))

_VIDEO = ("audio_only", "av")
_WHY_NOT_THE_SPEECH = [
    Cause("misheard", "is wrong with the sound alone too", [("audio_only", "!audio")]),
    Cause(
        "copied_subtitle",
        "hears it, but copies the subtitle",
        [("av", "subtitle")],
        "train",
        _VIDEO,
    ),
    Cause("undecided", "hears it, but gives both values", [("av", "both")], "train", _VIDEO),
    Cause("lost", "hears it, but with the video gives neither value", between=_VIDEO),
]


class Clash(ClipTask):
    name = "clash"
    title = "CLASH"
    rows = row_formats.CLASH
    manifests = ("clash.jsonl", "ost_diagbench.jsonl")
    metrics = [metric for mode in MODES for metric in _metrics(mode)]

    rules = Rules(
        names=("occurs", BY_MEANING),
        default="occurs",
        published=("occurs",),
        decisive=("audio", "subtitle"),
    )
    causes = CauseTable(
        "gives the spoken value",
        [WayToFail("spoken value", ("av", "!audio"), _WHY_NOT_THE_SPEECH)],
        stand_ins={"audio_only": "neutral_video"},
    )
    groups = ("CLASH",)
    drawn = "item"

    def load(self, folder: Path, chosen: Choices) -> Clips:
        suite = Clips(read_manifest(self, folder, chosen), folder)
        faults = Faults(suite.files[0])
        for clip in suite.clips.values():
            if fault := facts.why_inseparable(*clip.references.values()):
                faults.add(clip.line, f"id {clip.id}: {fault}.")
        faults.check("Mend or remove these rows, or name the right keys with --field.")
        return suite

    def judge(self, suite: Clips | None, rule: str, chosen: Choices) -> Judge:
        if rule == BY_MEANING:
            return _given
        return lambda text, item: facts.Occurring(text, **item.references)

    def version(self, suite: Clips, rule: str, chosen: Choices) -> Signature:
        units = fingerprint([row for _, row in read_records(UNITS_FILE)])
        published = Signature("ost-clash", rules=str(VERSION), lexicon=units, stats=claims.VERSION)
        if rule == BY_MEANING:
            return published._replace(scoring=rule, rules=f"{VERSION}.{fact_answers.VERSION}")
        return published

    def unread(self, answer: Answer) -> str:
        """An answer that has given its value is read, whatever follows or surrounds that.

        A refusal is read too, since it can only lower the score.
        """
        item, reading, ruling = answer
        if ruling.label == "neither" and _unmatchable(*item.references.values()):
            return "on a fact that the rule cannot find without aliases"
        obstacle = misreadings.obstacle(answer, may_be_a_name=True)
        if obstacle and _given(reading.final, item).is_settled():
            return ""
        return obstacle

    def verify(self, release: Path, chosen: Choices) -> str:
        self.load(release, chosen)  # Loading refuses an item whose two facts are equal.
        return super().verify(release, chosen)

    def earns(self, suite: Clips, chosen: Choices) -> RewardTest:
        return ost_rewards.of_facts(suite)

    def typed(self, given: References, condition: str) -> Item | None:
        if not given.keys() >= {"audio", "subtitle"}:
            return None
        if fault := facts.why_inseparable(given["audio"], given["subtitle"]):
            raise InputError(f"{fault}. Give two different values.")
        return Item("", {role: given[role] for role in ("audio", "subtitle")})

    def part(self, tally: Tally) -> Part:
        """There is only one operation, so a part is named by its condition alone."""
        return super().part(tally)[1:]
