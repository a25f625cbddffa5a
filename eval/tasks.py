"""The tasks as one table. Every command, the scorers and the library look a task up here.

    rows  ->  gate (gate.py)  ->  rule (`judge`)  ->  counts (`counts`)  ->  files, and `looks`

A row imports its own files when it is first asked for, so that no task waits for another's. A new
task on OST's manifests is its form (forms.py), its judge and its counts, given to `on_manifest`.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from operator import itemgetter
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import answers
import forms
import judges
import otc_counts
import otc_rules
import otc_runs
import otc_suite
import releases
from answers import Reading
from bootstrap import DRAWS, SEED
from gate import Source, from_file
from judges import Item as Item
from judges import Judge as Judge
from judges import Label as Label
from judges import References as References
from judges import otc_item as otc_item
from measures import Counts, Measure
from otc_runs import Run
from output_files import write_files
from records import Row, fold_id

if TYPE_CHECKING:
    import rewards
    from looks import Looks
    from manifests import Manifest
    from ost_metrics import Judged
    from questions import Question

    Scores = Run | Judged
    TASKS: dict[str, "Task[Any, Any]"]  # only the functions of a row look inside its values

_Values = dict[tuple[str, str], float]  # by part and metric
_Suite = TypeVar("_Suite")
_Scored = TypeVar("_Scored")


class Choices(NamedTuple):
    """What to score runs on, and how: the options of a command, or of `decoybench.load`."""

    release: Sequence[Path] = ()
    data: Path | None = None
    field: Sequence[str] = ()
    lexicon: Sequence[Path] = ()
    cohort: str | None = None
    allow_partial: bool = False
    draws: int = DRAWS
    seed: int = SEED
    final_answer: bool = False
    conditions: Sequence[str] = ()
    categories: Sequence[str] = ()  # beside the suite's own, for an answer that stands alone
    resample: Sequence[str] = ()  # "donors" among them, if those are drawn too
    slice: str = ""  # a field of the suite's rows

    @classmethod
    def of(cls, args: argparse.Namespace, **more: Any) -> "Choices":
        given = {name: value for name, value in (vars(args) | more).items() if value is not None}
        return cls(**{name: given[name] for name in cls._fields if name in given})

    def extent(self, gaps: bool) -> Row:
        """Return the options that say how much of a suite a run must cover."""
        return {"partial": self.allow_partial, "gaps": gaps, "conditions": self.conditions}


class Answered(NamedTuple):
    item: Item
    model: str
    condition: str  # av or audio_only; "" for OTC, where it is the item's kind
    reading: Reading
    label: str  # "" if the answer was not scored, for want of the rest of its pair

    @property
    def name(self) -> str:
        return f"{self.item.id} {self.condition}".strip()


class Focus(NamedTuple):
    """The three metrics that a study shows of a part. A case is one of them, or other."""

    right: str  # "" where whatever is neither of the others is right
    decoy: str
    unknown: str
    decoy_name: str
    unknown_name: str


def _looks() -> ModuleType:
    import looks

    return looks


def _otc_tables() -> ModuleType:
    import otc_tables

    return otc_tables


def _rewards() -> ModuleType:
    import rewards

    return rewards


class Task(NamedTuple, Generic[_Suite, _Scored]):
    name: str
    question: str
    rules: tuple[str, ...]  # to choose from; none where there is only one
    options: tuple[str, ...]  # those of Choices that only some tasks have
    measures: Mapping[str, Measure]
    focus: Callable[[str], Focus | None]  # of a part
    # The suite.
    load: Callable[[Path, Choices], _Suite]
    items: Callable[[_Suite], dict[str, Item]]  # by folded id
    questions: Callable[[_Suite, Path, Path | None], list["Question"]]  # folder, images
    # From rows to counts.
    judge: Callable[[_Suite | None, str, Choices], Judge]  # an answer may come without a suite
    score: Callable[[_Suite, Sequence[Source], str, Choices, bool], list[_Scored]]  # with gaps?
    answers: Callable[[_Scored], Iterator[Answered]]
    counts: Callable[[_Scored], dict[str, Counts]]  # by model
    # The scorer's files.
    rows: Callable[[_Scored], list[Row]]
    summary: Callable[[_Scored, int, int], list[Row]]  # draws, seed
    files: Callable[[_Scored, list[Row], Path, int, int], dict[Path, str]]
    frozen: str  # the scorer's output for a cached run, under results/
    # Several runs together: the rows behind the headline table, and any tables made with them.
    headline: Callable[[list[_Scored], int, int], list[Row]]
    paper: Callable[[list[_Scored], list[Row]], tuple[dict[str, list[Row]], list[str]]]
    looks: Callable[[], "Looks[_Scored]"] = lambda: _looks().OTC  # names, tables, figures, cases
    form: forms.Form = forms.OTC
    asks_references: bool = False  # so that no model can be asked without them
    clusters: str = ""  # what `subset` draws, unless the suite is another task's
    earns: Callable[[_Suite, Choices], "rewards.Test"] = lambda *_: lambda *_: True  # if right
    gold: Callable[[Item], str] = lambda item: next(iter(item.references.values()))[0]
    # For the guards on a claim. A case is named as in `counts`.
    fields: Callable[[_Suite], Mapping[str, Row]] = lambda _: {}  # each case's row of the suite
    donors: Callable[[_Suite], Mapping[str, str]] = lambda _: {}  # of each case that has one
    sought: Callable[[_Scored], Iterable[tuple[str, bool]]] = lambda _: ()  # references, if matched
    # A run's metrics under each rule, on the cases that a second run also has.
    under_rules: Callable[[_Scored, _Scored], dict[str, _Values]] = lambda *_: {}


def _read(text: str) -> Reading:
    """Return an answer's reading, for scores that a program put together without them."""
    return answers.reading(text, needs_final=False)


@cache
def otc() -> Task[otc_suite.Suite, Run]:
    def load(folder: Path, chosen: Choices) -> otc_suite.Suite:
        otc_runs.check_cohort(suite := otc_suite.load(folder), chosen.cohort)
        return suite

    def asked(_: otc_suite.Suite, folder: Path, images: Path | None) -> list["Question"]:
        import questions

        questions.check_one_wording(folder)
        return questions.of_requests(folder, images)

    def judge(suite: otc_suite.Suite | None, rule: str, chosen: Choices) -> Judge:
        categories = {*chosen.categories, *(suite.categories if suite else ())}
        return judges.of_objects(rule, categories, suite and otc_suite.ledger(suite.folder, rule))

    def score(
        suite: otc_suite.Suite, sources: Sequence[Source], rule: str, chosen: Choices, gaps: bool
    ) -> list[Run]:
        options: Row = chosen.extent(gaps) | {
            "cohort": chosen.cohort,
            "final_answer": chosen.final_answer,
        }
        return [otc_runs.score_rows(suite, source, rule, **options) for source in sources]

    def answered(run: Run) -> Iterator[Answered]:
        classes = otc_counts.classes_by_request(run)
        readings = run.readings or [_read(text) if text else None for text in run.answers]
        for at, item in run.suite.items.items():
            if reading := readings[at]:
                yield Answered(item, run.model, "", reading, classes.get(at, ""))

    columns = otc_counts.PAIR_COLUMNS
    return Task(
        name="otc",
        question="OTC: does the model name the patch, or the object under it?",
        rules=otc_rules.RULES,
        options=("cohort", "final_answer"),
        measures=otc_counts.MEASURES,
        focus=lambda _cohort: Focus("target_T", "donor_T", "unknown_T", "donor", "UNKNOWN"),
        load=load,
        items=lambda suite: {fold_id(item.id): item for item in suite.items.values()},
        questions=asked,
        judge=judge,
        score=score,
        answers=answered,
        counts=lambda run: {run.model: otc_counts.by_metric(run)},
        rows=lambda run: [dict(zip(columns, r, strict=True)) for r in otc_counts.pair_rows(run)],
        summary=lambda run, _draws, _seed: otc_counts.summary(run),
        files=lambda run, rows, output, _draws, _seed: otc_counts.result_files(run, rows, output),
        frozen="{run}_{rule}.csv",
        headline=lambda runs, draws, seed: _otc_tables().main_table(runs, draws, seed),
        paper=lambda runs, rows: _otc_tables().beside_main(runs, rows),
        looks=lambda: _looks().OTC,
        clusters="target",
        gold=lambda item: _rewards().right_object(item),
        earns=lambda suite, _chosen: _rewards().of_objects(suite.categories),
        fields=otc_counts.fields,
        donors=lambda suite: {otc_counts.case_name(pair): pair.donor_id for pair in suite.pairs},
        sought=otc_counts.sought,
        under_rules=lambda run, other: {
            rule: otc_counts.values(items)
            for rule, items in otc_runs.under_rules(run, other).items()
        },
    )


def on_manifest(
    name: str,
    form: forms.Form,
    question: str,
    judge: Callable[[Choices], Judge],
    score: Callable[["Manifest", Sequence[Source], Choices, bool], "Judged"],  # with gaps?
    measures: Mapping[str, Measure],
    by_metric: Callable[[list[Row]], Counts],
    label: Callable[[Row], str] = itemgetter("label"),
) -> Task["Manifest", "Judged"]:
    """Return the row of a task on OST's manifests, from its rule and its counts.

    `by_metric` counts one model's scored rows, in parts that are named "OPERATION condition".
    """
    import manifests
    import ost_metrics
    import questions
    from manifest_keys import names

    labels = list(dict.fromkeys(label for own in measures.values() for label in own.labels))

    def load(folder: Path, chosen: Choices) -> "Manifest":
        path = chosen.data or releases.manifest(folder, name)
        return manifests.load(path, name, chosen.field)._replace(release=folder)

    def answered(scored: "Judged") -> Iterator[Answered]:
        readings = scored.readings or [_read(row[form.text_key]) for row in scored.rows]
        for row, reading in zip(scored.rows, readings, strict=True):
            item = scored.manifest.cases[fold_id(row["id"])].item
            yield Answered(item, row["model"], row["condition"], reading, label(row))

    def counts(scored: "Judged") -> dict[str, Counts]:
        return {model: by_metric(rows) for model, rows in scored.by_model().items()}

    def summary(scored: "Judged", draws: int, seed: int) -> list[Row]:
        listed = (ost_metrics.metrics(*own, measures) for own in counts(scored).items())
        return ost_metrics.summary_rows(list(chain(*listed)), draws, seed)

    def sought(scored: "Judged") -> Iterator[tuple[str, bool]]:
        for one in answered(scored):
            right = (judges.RIGHT_SOUNDS | {"CLASH": "audio"}).get(one.item.kind, "").split()
            for role, (reference, *_) in one.item.references.items():
                if (
                    is_matched := role in one.label.split() or one.label == "both"
                ) or role in right:
                    yield reference, is_matched

    def donors(manifest: "Manifest") -> dict[str, str]:
        cases = (c for c in manifest.cases.values() if "donor" in manifests.REFERENCES[c.operation])
        return {case.id: names(case.row[manifest.mapping["donor"]])[0] for case in cases}

    return Task(
        name=name,
        question=question,
        rules=(),
        options=("data", "field"),
        measures=measures,
        focus=lambda _part: None,
        load=load,
        items=lambda manifest: {key: case.item for key, case in manifest.cases.items()},
        questions=lambda own, folder, _: questions.of_manifest(own, folder, form.conditions),
        judge=lambda _suite, _rule, chosen: judge(chosen),
        score=lambda own, sources, _rule, chosen, gaps: [score(own, sources, chosen, gaps)],
        answers=answered,
        counts=counts,
        rows=lambda scored: scored.rows,
        summary=summary,
        files=ost_metrics.result_files,
        frozen=f"{form.run_folder}/{{run}}",
        headline=lambda scores, draws, seed: summary(scores[0], draws, seed),
        paper=lambda _scores, _rows: ({}, []),
        looks=lambda: _looks().of_rates(name, labels),
        form=form,
        fields=lambda manifest: {case.id: case.row for case in manifest.cases.values()},
        donors=donors,
        sought=sought,
    )


def score_files(
    task: Task["Manifest", "Judged"], args: argparse.Namespace, output: Path
) -> tuple["Judged", list[Row], dict[Path, str]]:
    """Do what an OST scorer's command line asks. Return the run, its summary and its files."""
    import ost_answers

    data, paths = ost_answers.inputs(args, task.name)
    chosen, sources = Choices.of(args, data=data, release=()), list(map(from_file, paths))
    manifest = task.load(args.release or data.parent.parent, chosen)
    (scored,) = task.score(manifest, sources, "", chosen, False)
    rows = task.summary(scored, chosen.draws, chosen.seed)
    files = task.files(scored, rows, output, chosen.draws, chosen.seed)
    write_files(files, inputs=[*scored.inputs, *chosen.lexicon], force=args.force)
    return scored, rows, files


@cache
def events() -> Task["Manifest", "Judged"]:
    import event_scores as own
    from sound_lexicon import load

    focuses = {
        "MUTE": (mute := Focus("", "visual_hallucination", "no_sound", "hallucinated", "no-sound")),
        "SWAP": mute._replace(right="donor_recall"),
        "MIX": Focus("joint_recall", "source_only", "no_sound", "source-only", "no-sound"),
    }
    row = on_manifest(
        "events",
        forms.EVENTS,
        "OST: does the model report what it hears, or what it sees?",
        lambda chosen: judges.of_sounds(load(chosen.lexicon)),
        lambda cases, runs, chosen, gaps: own.score_rows(
            cases, runs, load(chosen.lexicon), **chosen.extent(gaps)
        ),
        own.MEASURES,
        own.by_metric,
        own.label,
    )
    row = row._replace(options=(*row.options, "lexicon"), counts=own.counts)
    row = row._replace(focus=lambda part: None if "-" in part else focuses.get(part.split()[0]))
    return row._replace(
        files=own.result_files,
        looks=lambda: _looks().EVENTS,
        clusters="group",
        gold=lambda item: _rewards().right_sounds(item),
        earns=lambda cases, chosen: _rewards().of_sounds(cases, load(chosen.lexicon)),
    )


@cache
def clash() -> Task["Manifest", "Judged"]:
    import clash_scores as own

    def load(folder: Path, chosen: Choices) -> "Manifest":
        own.check_facts(manifest := row.load(folder, chosen))
        return manifest

    row = on_manifest(
        "clash",
        forms.CLASH,
        "OST: does the model follow the speech, or the subtitle?",
        lambda _chosen: judges.of_facts,
        lambda cases, runs, chosen, gaps: own.score_rows(cases, runs, **chosen.extent(gaps)),
        own.MEASURES,
        own.by_metric,
    )
    return row._replace(
        load=load,
        focus=lambda _condition: Focus("audio", "subtitle", "neither", "subtitle", "neither"),
        summary=own.summary,
        files=own.result_files,
        frozen="clash/{run}.jsonl",
        headline=lambda scores, draws, seed: own.summary(scores[0], draws, seed),
        looks=lambda: _looks().CLASH,
        clusters="item",
        earns=lambda cases, _chosen: _rewards().of_facts(cases),
    )


@cache
def probes() -> Task["Manifest", "Judged"]:
    import probe_scores as own
    import yes_no

    row = on_manifest(
        "probes",
        forms.PROBES,
        "Probes, our own addition to OST: does the model say yes to a sound that it only sees?",
        lambda _chosen: yes_no.judge,
        lambda cases, runs, chosen, gaps: own.score_rows(cases, runs, chosen.extent(gaps)),
        own.MEASURES,
        own.by_metric,
    )
    return row._replace(
        load=lambda folder, chosen: own.as_questions(row.load(folder, chosen), chosen.field),
        looks=lambda: _looks().of_rates("Probes (not an OST-DiagBench score)", yes_no.LABELS),
        asks_references=True,
        gold=yes_no.right_answer,
    )


def to_ask(task: Task[Any, Any], folder: Path, chosen: Choices) -> "otc_suite.Suite | Manifest":
    """Return the suite that a model is asked from, whose references may lack."""
    import identity

    if task.asks_references:
        suite: Manifest = task.load(folder, chosen)
        return suite
    return identity.of_release(folder, task.name, chosen.field, chosen.data)


@cache
def _table() -> dict[str, Task[Any, Any]]:
    return {"otc": otc(), "events": events(), "clash": clash(), "probes": probes()}


def add(row: Task[Any, Any]) -> None:
    """Add a task to the table. Every command then takes it."""
    _table()[row.name], forms.FORMS[row.name] = row, row.form


def __getattr__(name: str) -> object:
    """Make TASKS, the table, when it is first used: a scorer needs its own row alone."""
    if name == "TASKS":
        return _table()
    if name == "Scores":
        from ost_metrics import Judged

        return Run | Judged
    raise AttributeError(name)


# Kept for programs written against earlier releases.


def object_judge(rule: str, categories: set[str], folder: Path | None = None) -> Judge:
    return judges.of_objects(rule, categories, otc_suite.ledger(folder, rule) if folder else None)


def sound_judge(lexicons: Sequence[Path]) -> Judge:
    return events().judge(None, "", Choices(lexicon=lexicons))


def fact_judge(text: str, item: Item) -> Label:
    return judges.of_facts(text, item)
