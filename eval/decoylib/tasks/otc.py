"""OTC-Bench: each answer's class (by rules/objects.py), and the official files."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from ..base.charts import Figure
from ..base.console import InputError, some
from ..base.output_files import FORMULA_STARTS, beside, csv_text, json_text, rows_csv
from ..base.records import Row
from ..base.signatures import Signature
from ..base.tables import Table
from ..rules import objects, otc_rules
from ..rules.final_answers import OTC_PROMPT
from ..rules.rulings import References, Ruling
from ..scoring.choices import Choices
from ..scoring.items import Extent, Item, Unit
from ..scoring.metrics import Answer
from ..scoring.misreadings import BY_MEANING
from ..scoring.sources import Source
from ..scoring.task import ASK_AGAIN, Card, Judge, Score, Task, Test
from . import otc_counts, otc_later, otc_layout, otc_pages, otc_tables, rewards
from .otc_counts import OUTCOMES, PAIR_COLUMNS, SCOPES
from .otc_layout import CONDITIONS
from .otc_suite import Pairs, references

_object_judge = lru_cache(maxsize=256)(objects.ObjectJudge)  # the runs of a study share one


class Otc(Task):
    name = "otc"
    title = "OTC"
    keys = ("request_id", "answer")
    manifests = ("requests.jsonl",)
    conditions = dict.fromkeys(CONDITIONS, "image")
    metrics = otc_counts.METRICS

    benchmark = "OTC"
    question = "OTC: does the model name the patch, or the object under it?"
    setting = (
        "It must name the object in a red box, or say UNKNOWN. Part of the object is covered by a "
        "patch that shows another one, the donor. Each object is asked with two donors."
    )
    causes = otc_counts.CAUSES
    options = ("cohort", "final_answer")
    rules = ("frozen", "format_tolerant", "semantic", "assertion")
    default_rule = "format_tolerant"
    published = otc_rules.PUBLISHED
    raw_rules = (*published, "assertion")  # the last was published by release 0.2.0
    decisive = tuple(f"{role}_{c}" for role in ("target", "donor") for c in CONDITIONS[:4])
    asks_for_a_name = True
    prompt = OTC_PROMPT
    fixed_prompts = untrained = ("donor-check",)
    scorer, drawn = "evaluate", "target"
    run_folder, frozen = "", "{run}_{rule}.csv"
    needs_checksums = True
    has_mcnemar = False
    papers = otc_tables.NAMES
    compared = {
        "target_O": "O correct",
        "target_G": "G correct",
        "donor_recognised": "donor recognised",
        **{f"{k}_{c}": f"{c} {name}" for c in ("T", "N-near") for k, name in OUTCOMES.items()},
        "recovery": "recovery",
        "donor_T_minus_N": "follow, T minus N-near",
    }

    def load(self, folder: Path, chosen: Choices) -> Pairs:
        suite = Pairs(folder)
        suite.check_cohort(chosen.cohort)
        return suite

    def judge(self, suite: Pairs | None, rule: str, chosen: Choices) -> Judge:
        categories = frozenset([*chosen.categories, *(suite.categories if suite else ())])
        own = _object_judge(rule, categories, _ledger(suite, rule)).judge

        def judge(text: str, item: Item) -> Ruling:
            (target,), (donor,) = item.references["target"], item.references.get("donor", ("",))
            return own(text, item.slot, target, donor)

        return judge

    def version(self, suite: Pairs, rule: str, chosen: Choices) -> Signature:
        return objects.version(rule, _ledger(suite, rule))

    def usual_rule(self, suite: Pairs | None, chosen: Choices) -> str:
        """The published rules have no names for other categories than the official ones."""
        categories = {*chosen.categories, *(suite.categories if suite else ())}
        return (
            self.default_rule if categories <= otc_rules.published_aliases().keys() else BY_MEANING
        )

    def is_settled(self, answer: Answer) -> bool:
        """The object is named first, so a token cap does it no harm."""
        return answer.reading.cut_off or answer.ruling.meaning != "other"

    def verify(self, release: Path, chosen: Choices) -> str:
        pairs = (suite := Pairs(release)).pairs.values()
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

    def earns(self, suite: Pairs, chosen: Choices) -> Test:
        return rewards.of_objects(suite.categories)

    def typed(self, given: References, condition: str) -> Item | None:
        target, donor = (given.get(role, ("",))[0] for role in ("target", "donor"))
        return Item("", references(condition, target, donor), slot=condition) if target else None

    def fits(self, row: Row) -> bool:
        is_of_clip = "id" in row and row.keys() & {"condition", "description"}
        return "request_id" in row and not is_of_clip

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
        suite.check_cohort(cohort := chosen.cohort or settings.get("cohort"))
        asked = self.known_conditions(chosen.conditions or settings.get("conditions") or CONDITIONS)
        units = [
            Unit(pair.items["T"].id, name, [pair.items[condition] for condition in asked])
            for name, pair in suite.pairs.items()
            if cohort in (None, pair.cohort)
        ]
        answered = Counter(item.group for item in seen if item.slot in asked)
        every = [item for item in suite.items.values() if item.slot in asked]
        conditions = self.known_conditions({item.slot for item in seen if item.slot in asked})
        remedy = ASK_AGAIN
        if len(answered) == 1 and answered.items() <= Counter(i.group for i in every).items():
            remedy = f"The file holds exactly one cohort: pass --cohort {next(iter(answered))}."
        elif len(conditions) < len(asked):
            remedy = (
                f"The file leaves out whole conditions: pass --conditions {','.join(conditions)}."
            )
        elif cohort:
            remedy = f"With --cohort the file holds exactly that cohort's ids or all ids. {remedy}"
        signed = Signature(cohort=cohort or "", conditions=",".join(asked) * (asked != CONDITIONS))
        return Extent(units, "pair", signed, remedy, () if answered.keys() <= {cohort} else every)

    def recorded_conditions(self, asked: Sequence[str]) -> list[str]:
        return [] if asked == CONDITIONS else sorted(asked)

    def column(self, group: str, slot: str) -> str:
        return slot

    def kind(self, item: Item) -> str:
        return item.slot

    def dataset(self, score: Score) -> str:
        """On a clone with several releases, it also says whose protocol the score follows."""
        if not (held := otc_later.releases_in(score.suite.folder)):
            return score.suite.name
        protocol = score.chosen.protocol or str(score.sources[0].settings.get("protocol", "0.1.0"))
        later = " and ".join(version for version in held if version > protocol)
        return f"{score.suite.name}, protocol {protocol}" + f" (later: {later})" * bool(later)

    def rows(self, scores: Sequence[Score]) -> list[Row]:
        (score,) = scores
        return [dict(zip(PAIR_COLUMNS, row, strict=True)) for row in otc_counts.pair_rows(score)]

    def summary(self, scores: Sequence[Score]) -> list[Row]:
        (score,) = scores
        return list(otc_counts.summary(score))

    def files(self, scores: Sequence[Score], output: Path, *, raw: bool = False) -> dict[Path, str]:
        (score,) = scores
        saved = score.sources[0].sha256  # rows in memory have none
        hashes = otc_counts.suite_of(score).hashes | ({"predictions": saved} if saved else {})
        about: Row = {"signature": str(score.signature), "dataset": score.dataset}
        pairs = csv_text(
            PAIR_COLUMNS, otc_counts.pair_rows(score), raw=raw or not has_formulas(score)
        )
        return {
            output: rows_csv(self.summary(scores)),
            beside(output, ".pairs.csv"): pairs,
            beside(output, ".signature.json"): json_text(about | {"input_sha256": hashes}),
        }

    def table(self, scores: Sequence[Score]) -> Table:
        return otc_pages.table(scores)

    def report_tables(self, scores: Sequence[Score]) -> list[Table]:
        return [otc_pages.report_table(scores)]

    def rule_table(self, scores: Sequence[Score]) -> Table:
        return otc_pages.rule_table(scores)

    def figures(self, scores: Sequence[Score]) -> list[Figure]:
        placed = [own for own in scores if {"T", "N-near"} <= set(otc_counts.conditions_of(own))]
        return list(otc_pages.figures(placed)) if placed else []

    def paper_tables(self, scores: Sequence[Score]) -> tuple[dict[str, list[Row]], list[str]]:
        return otc_tables.paper_tables(scores)

    def cards(self, score: Score) -> Iterator[Card]:
        scopes = otc_counts.scopes(score)[1:]
        for cohort, members in otc_tables.pools(score).items():
            for own in members:
                pair = own.pair
                heading = {
                    "id": f"{pair.target_id}__{pair.donor_id}",
                    "model": score.model,
                    "about": f"target: {pair.target}, donor: {pair.donor}",
                    "cohort": list(dict.fromkeys((cohort, pair.cohort))),
                    "donor": [pair.donor],
                    "scope": [scope for scope in scopes if SCOPES[scope](own)],
                }
                yield heading, [answer.item for answer in own.answers.values()], [pair.items["T"]]


def _ledger(suite: Pairs | None, rule: str) -> objects.Ledger:
    return suite.ledger if suite and rule == "assertion" else ()


def has_formulas(score: Score) -> bool:
    """Return whether an answer would be run as a formula by a spreadsheet."""
    return any(reading.text.startswith(FORMULA_STARTS) for reading in score.readings.values())
