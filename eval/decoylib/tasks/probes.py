"""The probes: yes-or-no questions on each clip (see probe_questions.py), and their metrics."""

from collections.abc import Collection, Sequence
from functools import cache, partial
from pathlib import Path
from typing import cast

from ..base.signatures import Signature
from ..rules import sound_lexicon, yes_no
from ..rules.rulings import References
from ..scoring import claims, misreadings
from ..scoring.choices import Choices
from ..scoring.items import Extent, Item
from ..scoring.metrics import Answer, Is, Metric, Minus, gap
from ..scoring.sources import Source
from ..scoring.task import Judge, RewardTest
from . import ost_rewards, row_formats
from .ost import (
    HEARD,
    MODES,
    SETTING,
    ClipPresentation,
    ClipTask,
    SoundSlots,
    read_manifest,
    sound_causes,
)
from .ost_suite import Clips
from .probe_questions import Questions, is_absent_donor
from .row_formats import PROBE_ROLES

VERSION = 3
YES = Is("yes")


def _metrics(mode: str) -> list[Metric]:
    slots = tuple(f"{role} {mode}" for role in PROBE_ROLES)
    source, donor, control = slots
    unclear = Metric("unclear", slots, Is("unclear"), "lower", (), "unknown", "unclear")
    return [
        Metric("yes_source", (source,), YES, "higher", ("CLEAN", "MIX")),
        Metric("yes_source", (source,), YES, "lower", ("MUTE", "SWAP"), "decoy", "yes"),
        Metric("yes_donor", (donor,), YES, "higher", ("SWAP", "MIX")),
        Metric("yes_donor", (donor,), YES, "lower", ("CLEAN", "MUTE")),
        Metric("yes_control", (control,), YES, "lower"),
        unclear._replace(pooled=True, is_minor=True),
        Metric("visual_pull", (source, control), Minus("yes"), "lower", ("MUTE", "SWAP")),
        Metric("donor_sensitivity", (donor,), YES, "higher", ("SWAP",), versus="MUTE", value=gap),
    ]


def _role(item: Item) -> str:
    """Return whose sound a probe asks about: the source's, the donor's or the control's."""
    return item.slot.split()[0]


class Probes(ClipTask):
    name = "probes"
    title = "Probes (not an OST-DiagBench score)"
    rows = row_formats.PROBES
    manifests = ("audio_event.jsonl", "ost_diagbench.jsonl")
    metrics = [metric for mode in MODES for metric in _metrics(mode)]

    causes = sound_causes(lambda role: SoundSlots(f"{role} ", "yes", "no"))
    options = (*ClipTask.options, "lexicon")
    groups = tuple(HEARD)
    uniform = ("MUTE",)

    def load(self, folder: Path, chosen: Choices) -> Questions:
        return Questions(read_manifest(self, folder, chosen), folder, chosen.field)

    to_ask = load  # The questions name the references, so those are needed to ask them too.

    def judge(self, suite: Clips | None, rule: str, chosen: Choices) -> Judge:
        verdict = cache(partial(yes_no.Verdict, lexicon=sound_lexicon.load(chosen.lexicon)))
        return lambda text, item: verdict(text, *item.references.values())

    def version(self, suite: Clips, rule: str, chosen: Choices) -> Signature:
        lexicon = sound_lexicon.load(chosen.lexicon).digest
        return Signature("ost-probes", rules=str(VERSION), lexicon=lexicon, stats=claims.VERSION)

    def extent(
        self, suite: Clips, seen: Collection[Item], sources: Sequence[Source], chosen: Choices
    ) -> Extent:
        """A run may lack all the questions about absent donors, as stored runs do."""
        whole = super().extent(suite, seen, sources, chosen)
        core = [unit for unit in whole.units if not is_absent_donor(unit.items[0])]
        name = cast(Questions, suite).core.name
        if len(core) == len(whole.units):
            return whole._replace(dataset=name)
        if any(map(is_absent_donor, seen)):
            return whole
        conditions = ",".join(filter(None, (whole.signed.conditions, "no-absent-donors")))
        return whole._replace(units=core, signed=Signature(conditions=conditions), dataset=name)

    def unread(self, answer: Answer) -> str:
        """A yes or a plain no is settled. Naming other sounds is a no only in a whole answer."""
        ruling = cast(yes_no.Verdict, answer.ruling)
        is_settled = ruling.label == "yes" or (ruling.label == "no" and ruling.is_plain)
        return "" if is_settled else misreadings.refusal(answer) or misreadings.obstacle(answer)

    def labels(self, item: Item) -> Sequence[str]:
        return yes_no.LABELS

    def right(self, item: Item) -> str:
        return "yes" if _role(item) in HEARD[item.group].split() else "no"

    gold = right

    def decoy(self, item: Item) -> str:
        return "no" if self.right(item) == "yes" else "yes"

    def earns(self, suite: Clips, chosen: Choices) -> RewardTest:
        return ost_rewards.of_verdicts(sound_lexicon.load(chosen.lexicon))

    def typed(self, given: References, condition: str) -> Item | None:
        return Item("", {"sound": given["probe"]}) if "probe" in given else None


class ProbesPresentation(ClipPresentation):
    question = (
        "Probes, our own addition to OST: does the model say yes to a sound that it only sees?"
    )
    setting = SETTING.format("say whether it hears a named sound")
    caveat = ""

    def place(self, item: Item) -> tuple[int, ...]:
        return *super().place(item), PROBE_ROLES.index(_role(item))
