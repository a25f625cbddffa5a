"""The probes: the metrics of the answers to each clip's yes-or-no questions."""

from collections.abc import Collection, Sequence
from functools import cache, partial
from pathlib import Path
from typing import cast

from ..base.records import Row, fold_id
from ..base.signatures import Signature
from ..rules import sound_lexicon, yes_no
from ..rules.rulings import References
from ..scoring import claims, failures
from ..scoring.choices import Choices
from ..scoring.items import Extent, Item
from ..scoring.metrics import Answer, Is, Metric, Minus, gap
from ..scoring.sources import Source
from ..scoring.task import Judge, Score
from .ost import HEARD, MODES, SETTING, ClipTask, sound_causes
from .ost_suite import Clips
from .probe_suite import Questions, is_absent_donor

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
