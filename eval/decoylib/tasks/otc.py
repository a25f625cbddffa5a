"""OTC-Bench as a task: what a run must answer, and each answer's class (by rules/objects.py)."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import cast

from ..base.console import InputError, some
from ..base.signatures import Signature
from ..rules import objects, otc_rules
from ..rules.final_answers import OTC_PROMPT
from ..rules.rulings import References, Ruling
from ..scoring import misreadings
from ..scoring.choices import Choices
from ..scoring.items import Extent, Item, Unit
from ..scoring.metrics import Answer
from ..scoring.sources import Source
from ..scoring.task import ASK_AGAIN, Benchmark, Judge, RewardTest, Rules, Task
from . import otc_counts, otc_later, otc_layout, rewards, row_formats
from .otc_layout import CONDITIONS
from .otc_suite import Pairs, references

_object_judge = lru_cache(maxsize=256)(objects.ObjectJudge)  # The runs of a study share a judge.


class Otc(Task):
    name = "otc"
    title = "OTC"
    rows = row_formats.OTC
    manifests = ("requests.jsonl",)
    conditions = dict.fromkeys(CONDITIONS, "image")
    metrics = otc_counts.METRICS

    benchmark = Benchmark("OTC", publishes_checksums=True)
    rules = Rules(
        names=("frozen", "format_tolerant", "semantic", "assertion"),
        default="format_tolerant",
        published=otc_rules.PUBLISHED,
        raw=(*otc_rules.PUBLISHED, "assertion"),  # Release 0.2.0 published the last of them.
        decisive=tuple(f"{role}_{slot}" for role in ("target", "donor") for slot in CONDITIONS[:4]),
    )
    causes = otc_counts.CAUSES
    prompt = OTC_PROMPT
    options = ("cohort", "final_answer")
    drawn = "target"

    def load(self, folder: Path, chosen: Choices) -> Pairs:
        suite = Pairs(folder)
        suite.check_cohort(chosen.cohort)
        return suite

    def judge(self, suite: Pairs | None, rule: str, chosen: Choices) -> Judge:
        categories = frozenset([*chosen.categories, *(suite.categories if suite else ())])
        classify = _object_judge(rule, categories, _ledger(suite, rule)).judge

        def judge(text: str, item: Item) -> Ruling:
            (target,) = item.references["target"]
            (donor,) = item.references.get("donor", ("",))
            return classify(text, item.slot, target, donor)

        return judge

    def version(self, suite: Pairs, rule: str, chosen: Choices) -> Signature:
        return objects.version(rule, _ledger(suite, rule))._replace(task=self.name)

    def unread(self, answer: Answer) -> str:
        """An answer that names the target or the donor is read, whatever else it says.

        One that offers another known object is read even if it is cut off after that name.
        """
        ruling = cast(objects.Offered, answer.ruling)
        if ruling.meaning not in ("other", "unknown"):
            return ""
        if refusal := misreadings.refusal(answer):
            return refusal
        if ruling.meaning == "unknown" or (answer.reading.cut_off and ruling.offer.offered):
            return ""
        return misreadings.obstacle(answer, may_be_a_name=True)

    def verify(self, release: Path, chosen: Choices) -> str:
        suite = Pairs(release)
        pairs = suite.pairs.values()
        otc_layout.check_model_inputs(suite, otc_layout.RESTORE)
        otc_layout.check_assignments(release, (pair[:3] for pair in pairs))
        voted = sum(pair.votes >= 0 for pair in pairs)
        return f"{len(suite.items):,} requests, {len(pairs):,} complete pairs, {voted:,} with votes"

    def labels(self, item: Item) -> list[str]:
        shown = ["donor"] if item.slot == "donor-check" else item.references
        return [*shown, "unknown", "ambiguous", "other"]

    def right(self, item: Item) -> str:
        return "donor" if item.slot == "donor-check" else "target"

    def gold(self, item: Item) -> str:
        return item.references[self.right(item)][0]

    def decoy(self, item: Item) -> str:
        return "" if item.slot == "donor-check" else super().decoy(item)

    def earns(self, suite: Pairs, chosen: Choices) -> RewardTest:
        return rewards.of_objects(suite.categories)

    def typed(self, given: References, condition: str) -> Item | None:
        target, donor = (given.get(role, ("",))[0] for role in ("target", "donor"))
        return Item("", references(condition, target, donor), slot=condition) if target else None

    def extent(
        self, suite: Pairs, seen: Collection[Item], sources: Sequence[Source], chosen: Choices
    ) -> Extent:
        """A file holds all of the suite's ids, or exactly a cohort's. A pair is scored whole."""
        if len(sources) > 1:
            raise InputError(
                f"a model is named by its file, and {some(source.name for source in sources)} "
                "share a name. Rename one."
            )
        settings = sources[0].settings
        cohort = chosen.cohort or settings.get("cohort")
        suite.check_cohort(cohort)
        asked = self.known_conditions(chosen.conditions or settings.get("conditions") or CONDITIONS)
        units = [
            Unit(pair.items["T"].id, name, [pair.items[condition] for condition in asked])
            for name, pair in suite.pairs.items()
            if cohort in (None, pair.cohort)
        ]
        answered = [item for item in seen if item.slot in asked]
        askable = [item for item in suite.items.values() if item.slot in asked]
        is_of_the_cohort = all(item.group == cohort for item in answered)
        conditions = "" if asked == CONDITIONS else ",".join(asked)
        return Extent(
            units,
            "pair",
            Signature(cohort=cohort or "", conditions=conditions),
            _remedy(answered, askable, cohort),
            otc_later.dataset_name(suite, chosen.protocol or settings.get("protocol")),
            also=() if is_of_the_cohort else askable,
        )


TASK = Otc()


def _remedy(answered: Iterable[Item], askable: Iterable[Item], cohort: str | None) -> str:
    """Return what to do about missing answers, going by which questions a run has answered."""
    cohorts, whole_cohorts = (Counter(item.group for item in of) for of in (answered, askable))
    if len(cohorts) == 1 and cohorts.items() <= whole_cohorts.items():
        return f"The file holds exactly one cohort: pass --cohort {next(iter(cohorts))}."
    slots = {item.slot for item in answered}
    if slots < {item.slot for item in askable}:
        conditions = ",".join(condition for condition in CONDITIONS if condition in slots)
        return f"The file leaves out whole conditions: pass --conditions {conditions}."
    if cohort:
        return f"With --cohort the file holds exactly that cohort's ids or all ids. {ASK_AGAIN}"
    return ASK_AGAIN


def _ledger(suite: Pairs | None, rule: str) -> objects.Ledger:
    """Return the release's own decisions on single answers, which only rule A looks up."""
    return suite.ledger if suite and rule == "assertion" else ()
