"""What a task must give and what it gets by default, and a run's score on it.

rows  ->  gate  ->  judge  ->  counts  ->  claims  ->  files, terminal, figures
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from ..base import signatures, tables
from ..base.charts import Figure
from ..base.console import InputError, reworded, some
from ..base.output_files import json_text, jsonl_text, rows_csv
from ..base.records import Row, fold_id, fold_key, grouped, scalar
from ..base.signatures import Signature
from ..base.tables import Table
from ..rules import readable
from ..rules.rulings import References, Ruling
from . import answers, claims, metrics, misreadings, rates
from .answers import Reading
from .choices import Choices
from .failures import RIGHT, Cause, cause_of
from .items import Extent, Item, Key, Suite, Unit
from .metrics import Answer, Case, Metric, Part, Tally, tidy
from .misreadings import BY_MEANING, CUT_OFF, FOREIGN, Gap
from .rates import Rate
from .sources import Source

Judge = Callable[[str, Item], Ruling]
Test = Callable[[str, Item, Ruling], bool]  # of a right answer: does it also earn a reward?
Card = tuple[Row, list[Item], list[Item]]  # a heading, its items, and those that have its fields
ASK_AGAIN = "Ask the model again for these, or pass --allow-partial to leave them out."


@dataclass(eq=False)
class Score:
    """One model's answers under one rule. Every table, figure, test and page is made from it."""

    task: "Task"
    suite: Suite
    model: str
    sources: Sequence[Source]
    chosen: Choices
    units: list[Unit]
    readings: dict[Item, Reading]
    extent: Signature  # the parts that say what was asked and answered
    rule: str = ""
    answers: dict[Item, Answer] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    other_model: str = ""  # what shows that another one answered
    others: dict[str, "Score"] = field(default_factory=dict)  # the same answers, by rule

    def under(self, rule: str) -> "Score":
        """Return the same answers, judged by a rule."""
        if rule not in self.others:
            judge = self.task.judge(self.suite, rule, self.chosen)
            is_final = self.task.reads_final(rule, self.chosen)
            judged = {
                item: Answer(
                    item, self.model, own, judge(own.final if is_final else own.text, item)
                )
                for item, own in self.readings.items()
            }
            self.others[rule] = replace(self, rule=rule, answers=judged, warnings=[])
        return self.others[rule]

    @cached_property
    def unread(self) -> dict[Item, str]:
        """The answers in which finding nothing shows nothing, and why."""
        if self.rule in self.task.raw_rules:
            return {}
        return {item: why for item, own in self.answers.items() if (why := self.task.unread(own))}

    @cached_property
    def misread(self) -> Gap | None:
        if self.rule == BY_MEANING or BY_MEANING not in self.task.rules:
            return None
        meant = self.under(BY_MEANING).tallies
        return misreadings.widest_gap(self.tallies, meant, self.task.decisive)

    @property
    def caution(self) -> str:
        """What a table that travels to other readers must say beside it."""
        said = [f"this rule misreads it: {self.misread.said(self.rule)}"] if self.misread else []
        if self.signature.as_is:
            said.append(f"{len(self.unread):,} answers cannot be read, and count as they stand.")
        return " ".join([*said, *[f"{self.other_model}."] * bool(self.other_model)])

    @property
    def unproven(self) -> str:
        kinds = dict.fromkeys(kind for source in self.sources for kind in source.unproven)
        return f"{self.model} ({', '.join(kinds)})" if kinds else ""

    def sample(self, tally: Tally) -> claims.Sample:
        named, usual = self.chosen.resample, tally.group in self.task.drawn_donors
        return claims.sample(tally, donors="donors" in named if named else usual)

    @property
    def resampled(self) -> str:
        """What its intervals and tests are over."""
        groups = dict.fromkeys(t.group for t in self.tallies.values() if self.sample(t).cells)
        also = " and donors" if self.chosen.resample else f" ({', '.join(groups)}: donors too)"
        return self.suite.clusters + also * bool(groups)

    @cached_property
    def signature(self) -> Signature:
        task, rule = self.task, self.rule
        is_asked_to = rule in task.raw_rules and self.chosen.final_answer
        is_crowded = misreadings.crowded(self.unread, self.answers)
        version = task.version(self.suite, rule, self.chosen)
        marks = Signature(
            final_answer=str(answers.VERSION) if is_asked_to else "",
            as_is=str(len(self.unread)) if is_crowded else "",
            resample=",".join(self.chosen.resample) if version.stats else "",
        )
        parts = zip(version, self.suite.signature, self.extent, marks, strict=True)
        return Signature(*map("".join, parts))._replace(task=task.signed_as or task.name)

    @cached_property
    def cases(self) -> dict[str, Case]:
        found: dict[str, dict[str, Answer]] = {}
        for _, case, items in self.units:
            own = found.setdefault(case, {})
            for item in items:
                own[item.slot] = self.answers[item]
        return dict(found)

    @cached_property
    def tallies(self) -> dict[tuple[Part, str], Tally]:
        """By part and metric: each group's rates, and then what compares conditions or groups."""
        groups = grouped(self.cases.values(), lambda case: next(iter(case.values())).item.group)
        ordered = {
            name: groups[name] for name in self.task.groups or sorted(groups) if name in groups
        }
        tallies = metrics.count(self.task.metrics, ordered)
        tallies.sort(key=lambda tally: (tally.metric.versus != "", len(tally.metric.slots) > 1))
        parts = grouped(tallies, self.task.part)
        return {(part, own.metric.name): own for part in parts for own in parts[part]}

    @cached_property
    def causes(self) -> dict[str, tuple[Cause, Answer]]:
        """Each case's cause, and the answer that it goes by: the first that failed to be right."""
        table, found = self.task.causes, {}
        slots = [slot for cause in table if cause.name == RIGHT for slot, _ in cause.tests]
        for name, case in self.cases.items():
            needed = [case[slot] for slot in slots if slot in case] or [next(iter(case.values()))]
            failed = [own for own in needed if own.ruling.meaning != self.task.right(own.item)]
            plain = Cause("wrong", "is wrong") if failed else Cause(RIGHT, "is right")
            main = (failed or needed)[0]
            found[name] = cause_of(case, table) if table else plain, main
        return found

    @property
    def dataset(self) -> str:
        return self.task.dataset(self)

    @property
    def about(self) -> Row:
        """What is saved with any table of it."""
        about = {"model": self.model, "dataset": self.dataset, "signature": str(self.signature)}
        rare = {"fields": self.suite.mapping, "other_model": self.other_model}
        return about | {key: value for key, value in rare.items() if value}

    @property
    def inputs(self) -> list[Path]:
        """The files that it was made from."""
        runs = [source.path for source in self.sources if source.path]
        return [*runs, *self.suite.files, *self.chosen.lexicon]

    @property
    def named_warnings(self) -> list[str]:
        return [*self.suite.warnings, *(reworded(own, f"{self.model}: ") for own in self.warnings)]


class Task(ABC):
    """A subclass gives the first eight members. Nothing else asks which task it has."""

    name: str
    title: str
    keys: tuple[str, str]  # of a prediction: its id, and the model's text
    manifests: tuple[str, ...]  # in data/; the first that exists is used
    conditions: Mapping[str, str]  # and what each shows a model: an image, a video or audio
    metrics: Sequence[Metric]

    @abstractmethod
    def load(self, folder: Path, chosen: Choices) -> Suite:
        """Return the task's suite in a dataset folder."""

    @abstractmethod
    def judge(self, suite: Any, rule: str, chosen: Choices) -> Judge:
        """Return the function from a text to its ruling. A typed answer comes with no suite."""

    # Its suites and its rules.

    benchmark = ""  # the tasks of one share a dataset, and can share a table
    options: tuple[str, ...] = ()  # those of Choices that only some tasks take
    groups: tuple[str, ...] = ()  # in their order, where that is not by name
    uniform: tuple[str, ...] = ()  # the groups in which one answer is right throughout
    rules: tuple[str, ...] = ("",)
    default_rule = ""  # the published one
    published: tuple[str, ...] = ("",)  # the rules of `tables`; the last is the headline's
    raw_rules: tuple[str, ...] = ()  # those that read the saved text, whatever it holds
    drawn_donors: tuple[str, ...] = ()  # the groups whose donors are resampled unasked
    silence_is_wrong = False  # saying nothing can only lower the score
    asks_for_a_name = False  # which, said alone, is of no language
    signed_as = ""  # in a signature, if not by its name
    drawn = ""  # what `subset` draws, unless the suite is another task's
    needs_checksums = False

    def manifest(self, release: Path) -> Path:
        """Return the path of the task's manifest, which may not exist."""
        paths = [release / "data" / name for name in self.manifests]
        return next(filter(Path.exists, paths), paths[0])

    def verify(self, release: Path, chosen: Choices) -> str:
        """Check a dataset's own rules, and return what was seen."""
        return f"{len(self.load(release, chosen).items):,} questions"

    def version(self, suite: Any, rule: str, chosen: Choices) -> Signature:
        """Return the parts of a signature that identify a rule."""
        return Signature(scoring=rule, rules="1", stats=claims.VERSION)

    def usual_rule(self, suite: Any, chosen: Choices) -> str:
        """Return the rule for a suite, before any run on it is seen."""
        return self.default_rule

    def is_settled(self, answer: Answer) -> bool:
        """Return whether the words that were read decide a label, whatever else was said."""
        return True

    def unread(self, answer: Answer) -> str:
        """Return why an answer's label cannot be trusted, or ""."""
        item, _, reading, _ = answer
        names = (item.prompt, *(name for own in item.references.values() for name in own))
        if reading.is_unfinished:
            return "" if self.is_settled(answer) else CUT_OFF
        is_english = readable.is_english(reading.final, names, may_be_a_name=self.asks_for_a_name)
        return "" if is_english or self.is_settled(answer) else FOREIGN

    def reads_final(self, rule: str, chosen: Choices) -> bool:
        return chosen.final_answer or rule not in self.raw_rules

    def labels(self, item: Item) -> Sequence[str]:
        """Return the meanings that an answer may have. A reader in an audit chooses among them."""
        return list(dict.fromkeys(label for metric in self.metrics for label in metric.labels))

    def right(self, item: Item) -> str:
        """Return the meaning of a right answer."""
        return next(m.labels[0] for m in self.metrics if m.labels and m.better == "higher")

    def gold(self, item: Item) -> str:
        """Return a right answer."""
        return next(iter(item.references.values()))[0]

    def decoy(self, item: Item) -> str:
        """Return the answer of a model that is misled, or "" if there is none."""
        return "".join([own[0] for own in item.references.values()][1:2])

    def earns(self, suite: Any, chosen: Choices) -> Test:
        """Return the test that keeps a cheap text, such as a list of guesses, from a reward."""
        return lambda *_: True

    def typed(self, given: References, condition: str) -> Item | None:
        """Return the item that the options of `explain` name, if they are this task's."""
        return None

    def doubts(self, score: Score) -> list[str]:
        """Return the task's own warnings about a score."""
        return []

    # Its predictions.

    scorer = "tables"  # the command
    modes: tuple[str, ...] = ()  # the conditions that a row must name
    usual_mode = ""  # the one that is asked, and that a row has, when none is named
    rows_name_model = False  # so that a file may hold several
    prompt = ""  # unless each item has its own
    untrained: tuple[str, ...] = ()  # the conditions that training rows leave out unless named
    fixed_prompts: tuple[str, ...] = ()  # the conditions that keep theirs under --prompt

    @property
    def run_folder(self) -> str:
        """Of its cached runs, in predictions/."""
        return self.name

    def to_ask(self, folder: Path, chosen: Choices) -> Suite:
        """Return the suite that a model is asked from, which may need no references."""
        return self.load(folder, chosen)

    @property
    def has_clips(self) -> bool:
        return any(kind != "image" for kind in self.conditions.values())

    def fits(self, row: Row) -> int:
        """Return how well a row fits as one of this task's predictions; 0 for not at all."""
        return row.keys() >= set(self.keys)

    def key(self, row: Row) -> Key:
        mode = (fold_key(scalar(row.get("condition"))) or self.usual_mode) if self.modes else ""
        return fold_id(row.get(self.keys[0])), mode

    def prediction(self, id: str, mode: str, model: str, reply: Row) -> Row:
        """Return the row to save for a reply: {"answer": ...} and any notes on it."""
        row = {self.keys[0]: id} | ({"condition": mode} if self.modes else {})
        row |= {"model": model} if self.rows_name_model and model else {}
        row[self.keys[1]] = reply["answer"]
        return row | {k: note for k, note in reply.items() if k not in row and k != "answer"}

    def read(self, answer: object, ending: str = "", prompts: Sequence[str] = ()) -> Reading:
        return answers.reading(answer, ending, prompts, silence_is_wrong=self.silence_is_wrong)

    def known_conditions(self, names: Iterable[object]) -> tuple[str, ...]:
        """Return the named conditions, spelled and ordered as ours are."""
        named = {{"n": "n_near"}.get(key, key) for key in (fold_key(str(name)) for name in names)}
        if unknown := named - set(map(fold_key, self.conditions)):
            raise InputError(
                f"{self.name} has no condition {min(unknown)!r}. Choose from "
                f"{', '.join(self.conditions)}."
            )
        return tuple(condition for condition in self.conditions if fold_key(condition) in named)

    def conditions_to_ask(self, named: Sequence[str], *, every: bool = False) -> tuple[str, ...]:
        usual = [self.usual_mode] if self.usual_mode and not every else self.conditions
        return self.known_conditions(named or usual)

    def recorded_conditions(self, asked: Sequence[str]) -> list[str]:
        return sorted(asked)

    def extent(
        self, suite: Any, seen: Collection[Item], sources: Sequence[Source], chosen: Choices
    ) -> Extent:
        """Return what a run must answer, given the items that it has rows for."""
        named = chosen.conditions or sources[0].settings.get("conditions")
        asked = self.known_conditions(named or self.conditions)
        units = [Unit(i.name, i.case, [i]) for i in suite.items.values() if i.condition in asked]
        signed = Signature(conditions=",".join(asked) * (len(asked) < len(self.conditions)))
        return Extent(units, "answer", signed, ASK_AGAIN)

    # Its results.

    columns: tuple[str, ...] = ("group", "metric")  # of a summary: the words of a part, and a name
    question = ""  # the heading of its section in a report
    setting = ""  # what a model is asked to do, for a reader who knows no benchmark
    causes: Sequence[Cause] = ()  # of a failure
    plain_names: Mapping[str, str] = {}  # of the words of a part
    caveat = ""  # for a table's caption
    frozen = "{task}/{run}"  # the scorer's output for a cached run, under results/
    across: Mapping[tuple[str, str], str] = {}  # its columns in a table of all tasks
    shown_unless_zero: tuple[str, ...] = ()  # the metrics that such tables add, if any run has them
    compared: Mapping[str, str] = {}  # the metrics that `compare` shows, by their names in its file
    has_mcnemar = True  # no two cases share an answer
    decisive: tuple[str, ...] = ()  # the metrics on which its rules should agree
    papers: tuple[str, ...] = ()  # the names of the benchmark's published tables

    def part(self, tally: Tally) -> Part:
        return ("-".join(filter(None, (tally.group, tally.metric.versus))),)

    def column(self, group: str, slot: str) -> str:
        """Return the heading of an answer in the report."""
        return f"{group}, {slot}"

    def place(self, item: Item) -> tuple[int, ...]:
        """Return what puts the answers of a card in order."""
        return (*self.groups, item.group).index(item.group), [*self.conditions].index(
            item.condition
        )

    def remarks(self, score: Score) -> list[str]:
        """Return the lines that stand beside a run's causes."""
        return []

    def kind(self, item: Item) -> str:
        """Return what `explain` says of an item beside its references."""
        return item.group

    def dataset(self, score: Score) -> str:
        return score.suite.name

    def row(self, answer: Answer) -> Row:
        """Return the columns of a scored row that follow its id, model and condition."""
        item, _, reading, ruling = answer
        words = [finding.words for finding in ruling.findings() if finding.words]
        row = {self.columns[0]: item.group, "group_id": item.cluster, "answer": reading.text}
        return row | {"label": ruling.label, "words": words}

    def rows(self, scores: Sequence[Score]) -> list[Row]:
        return [
            {"id": item.id, "model": score.model, "condition": item.condition} | self.row(answer)
            for score in scores
            for item, answer in score.answers.items()
        ]

    def summary(self, scores: Sequence[Score]) -> list[Row]:
        return [rate.row for rate in rates_of(*scores)]

    def summary_json(self, scores: Sequence[Score]) -> Row:
        suite, chosen, over = scores[0].suite, scores[0].chosen, scores[0].resampled
        others = {score.model: score.other_model for score in scores if score.other_model}
        return {
            "signature": signature_of(scores),
            "dataset": scores[0].dataset,
            "fields": suite.mapping,
            "bootstrap": {"draws": chosen.draws, "seed": chosen.seed, "over": over},
            "unread": {score.model: len(score.unread) for score in scores},
            "summary": self.summary(scores),
        } | ({"other_model": others} if others else {})

    def files(self, scores: Sequence[Score], output: Path) -> dict[Path, str]:
        """Return what the scorer writes."""
        return {
            output / "scored.jsonl": jsonl_text(self.rows(scores)),
            output / "summary.csv": rows_csv(self.summary(scores)),
            output / "summary.json": json_text(self.summary_json(scores)),
        }

    def plain(self, score: Score, own: Sequence[Rate]) -> str:
        """Return what the scorer prints of one model."""
        causes = Counter(score.unread.values()).items()
        unread = ", ".join(f"{count:,} {why}" for why, count in causes) or "none"
        return f"{rates.plain(own, self.columns)}\n  unread answers: {unread}"

    def table(self, scores: Sequence[Score]) -> Table:
        """Return the headline table of some scores under one rule."""
        caption = (
            f"{self.title} on {scores[0].dataset}. Shares in %, with 95% intervals over "
            f"{scores[0].resampled}; arrows point to the better end. {closing(scores)}"
        )
        return rates.table(rates_of(*scores), self.columns, caption)

    def report_tables(self, scores: Sequence[Score]) -> list[Table]:
        return [self.table(scores)]

    def rule_table(self, scores: Sequence[Score]) -> Table | None:
        """Return each model under every rule, if there are several."""
        return None

    def figures(self, scores: Sequence[Score]) -> list[Figure]:
        svg = rates.figure(rates_of(*scores), (self.title, origin(scores)))
        return [Figure(f"{self.name}_rates", svg, "The intervals are those of the table.")]

    def paper_tables(self, scores: Sequence[Score]) -> tuple[dict[str, list[Row]], list[str]]:
        """Return the published tables that these scores allow, and a note on each of the others."""
        return {}, []

    def cards(self, score: Score) -> Iterator[Card]:
        """Yield the answers that the report shows side by side."""
        for name, items in sorted(grouped(score.answers, lambda item: item.cluster).items()):
            yield {"id": name, "model": score.model}, sorted(items, key=self.place), items


def signature_of(scores: Iterable[Score]) -> str:
    return str(signatures.joint(score.signature for score in scores))


def origin(scores: Sequence[Score]) -> str:
    """Return a figure's subtitle: the dataset, any rule, and what sets these scores apart."""
    rule = [f"rule: {scores[0].rule}"] if scores[0].signature.scoring else []
    marks = signatures.marks(score.signature for score in scores)
    misread = some(score.model for score in scores if score.misread)
    return "; ".join([scores[0].dataset, *rule, *marks, *[f"misreads {misread}"] * bool(misread)])


def cautioned(table: Table, scores: Iterable[Score]) -> Table:
    """Return a table of some scores, with a mark on each that has a caution."""
    notes = grouped((score for score in scores if score.caution), lambda score: score.model)
    return tables.annotated(
        table, {m: " ".join(s.caution for s in own) for m, own in notes.items()}
    )


def unproven(runs: Iterable[str]) -> str:
    """Return the sentence on the runs whose media check was skipped or not possible, if any."""
    named = some(dict.fromkeys(filter(None, runs)))
    return f"The check that the media arrive was skipped or not possible for {named}." * bool(named)


def closing(scores: Sequence[Score], signature: str = "") -> str:
    """Return the end of a table's caption."""
    changed = [score.model for score in scores if score.signature.prompt]
    parts = [scores[0].task.caveat, f"With a changed prompt: {some(changed)}." * bool(changed)]
    parts.append(unproven(score.unproven for score in scores))
    return " ".join([*filter(None, parts), f"Signature: {signature or signature_of(scores)}"])


@lru_cache(maxsize=4)  # a file, a table and a figure show the same
def rates_of(*scores: Score) -> list[Rate]:
    """Return every metric of some scores on one task but the checks, with its interval."""
    task, chosen = scores[0].task, scores[0].chosen
    listed = [
        (score, part, tally, score.sample(tally))
        for score in scores
        for (part, _), tally in score.tallies.items()
        if not tally.metric.is_check
    ]
    bounds = claims.intervals([sample for *_, sample in listed], chosen.draws, chosen.seed)
    found = []
    for (score, part, tally, sample), (low, high) in zip(listed, bounds, strict=True):
        model, metric, (count, n) = score.model, tally.metric, tally.out_of
        row = {"model": model} | dict(zip(task.columns, (*part, metric.name), strict=True))
        numbers = {"count": count, "n": n, "value": tidy(sample.statistic.estimate)}
        numbers |= {"ci_low": tidy(low), "ci_high": tidy(high)}
        numbers["unread"] = sum(item in tally.counts for item in score.unread)
        shown = [task.plain_names.get(word, word) for word in part]
        links = (_link(task, model, tally, whole=whole) for whole in (False, True))
        found.append(Rate(model, part, metric, row | numbers, shown, *links))
    return found


def _link(task: Task, model: str, tally: Tally, *, whole: bool) -> str:
    """Return the view behind a rate, or behind its n. A difference leads to all its cases."""
    metric, filters = tally.metric, {"model": model}
    groups = filter(None, (tally.group, metric.versus))
    columns = [task.column(group, slot) for group in groups for slot in metric.slots]
    if unit := getattr(metric.count, "unit", ""):  # of which an answer has two
        filters |= {"unit": unit} | ({"each": "2"} if whole else {})
    if metric.labels and not whole:
        if len(columns) == 1:
            return tables.view(task.name, {columns[0]: metric.labels}, **filters)
        filters["label"] = "|".join(metric.labels)
    return tables.view(task.name, None, **filters, condition="|".join(columns))
