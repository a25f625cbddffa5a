"""The three tasks as one table. Commands and the library look a task up here.

    rows  ->  gate (gate.py)  ->  rule (`judge`)  ->  counts (`counts`)  ->  files

A task's suite is an otc_suite.Suite or a manifests.Manifest, and its scores are an otc_runs.Run or
an ost_metrics.Judged. Only the functions of its own row look inside them.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import answers
import bootstrap
import clash_scores
import event_scores
import facts
import manifests
import object_answers
import otc_counts
import otc_rules
import otc_runs
import otc_suite
import otc_tables
import questions
import releases
import sound_lexicon
from answers import Reading
from gate import FORMS, Source
from manifests import Manifest
from measures import Counts, Measure
from ost_metrics import Judged
from otc_runs import Run
from records import Row, fold_id

Scores = Run | Judged
References = Mapping[str, tuple[str, ...]]  # by role: the label, then its aliases


class Choices(NamedTuple):
    """What to score runs on, and how: the options of a command, or of `decoybench.load`."""

    release: Sequence[Path] = ()
    data: Path | None = None
    field: Sequence[str] = ()
    lexicon: Sequence[Path] = ()
    cohort: str | None = None
    allow_partial: bool = False
    draws: int = bootstrap.DRAWS
    seed: int = bootstrap.SEED
    final_answer: bool = False
    conditions: Sequence[str] = ()


class Item(NamedTuple):
    """An OTC request or an OST case, with what its answers are judged against."""

    id: str
    kind: str  # the request's condition, or the case's operation
    references: References
    prompt: str = ""


class Label(NamedTuple):
    """What a rule makes of one answer."""

    label: str
    correct: bool
    words: tuple[str, ...]  # that matched
    cues: tuple[str, ...]  # that cancelled a match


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


Judge = Callable[[str, Item], Label]


class Task(NamedTuple):
    name: str
    question: str
    rules: tuple[str, ...]  # to choose from; none where there is only one
    options: tuple[str, ...]  # those of Choices that only some tasks have
    measures: Mapping[str, Measure]
    focus: Callable[[str], Focus | None]  # of a part
    # The suite.
    load: Callable[[Path, Choices], Any]
    items: Callable[[Any], dict[str, Item]]  # by folded id
    questions: Callable[[Any, Path, Path | None], list[questions.Question]]  # folder, images
    # From rows to counts.
    judge: Callable[[Any, str, Choices], Judge]
    score: Callable[[Any, Sequence[Source], str, Choices, bool], list[Any]]  # with gaps?
    answers: Callable[[Any], Iterator[Answered]]
    counts: Callable[[Any], dict[str, Counts]]  # by model
    # The scorer's files.
    rows: Callable[[Any], list[Row]]
    summary: Callable[[Any, int, int], list[Row]]  # draws, seed
    files: Callable[[Any, list[Row], Path, int, int], dict[Path, str]]
    frozen: str  # the scorer's output for a cached run, under results/
    # Several runs together: the rows behind the headline table, and any tables made with them.
    headline: Callable[[list[Any], int, int], list[Row]]
    paper: Callable[[list[Any], list[Row]], tuple[dict[str, list[Row]], list[str]]]


def otc_item(name: str, condition: str, target: str, donor: str, prompt: str = "") -> Item:
    own = "" if condition in otc_suite.WITHOUT_DONOR else donor
    roles = {"target": target, "donor": own}
    return Item(name, condition, {role: (text,) for role, text in roles.items() if text}, prompt)


def _otc_load(folder: Path, chosen: Choices) -> otc_suite.Suite:
    suite = otc_suite.load(folder)
    otc_runs.check_cohort(suite, chosen.cohort)
    return suite


def _otc_items(suite: otc_suite.Suite) -> dict[int, Item]:
    prompts = suite.prompts or [""] * len(suite.ids)
    return {
        at: otc_item(suite.ids[at], condition, pair.target, pair.donor, prompts[at])
        for pair in suite.pairs
        for condition, at in zip(otc_suite.CONDITIONS, pair.requests, strict=True)
    }


def object_judge(rule: str, categories: set[str], folder: Path | None = None) -> Judge:
    """Return an OTC rule, for a suite with these categories."""
    read = otc_rules.reader(rule, categories, otc_suite.ledger(folder, rule) if folder else None)
    matcher = object_answers.Matcher(categories)

    def judge(text: str, item: Item) -> Label:
        (target,), (donor,) = (item.references.get(role, ("",)) for role in ("target", "donor"))
        about_patch = item.kind == "donor-check"
        asked = (donor,) if about_patch else (target, donor)
        if rule == "semantic":
            verdict = matcher.read(text, about_patch=about_patch)
            own = [mention for mention in verdict.mentions if mention.category in asked]
            words, cues = [m.words for m in own] + [verdict.refusal], [m.cue for m in own]
            reading = otc_rules.as_reading(verdict)
        else:
            words, cues = otc_rules.deciding_words(text, filter(None, asked)), []
            reading = read(text, about_patch)
        label = otc_rules.classify(reading, item.kind, target, donor, rule)
        correct = label in ("target_correct", *otc_counts.RECOGNISED)
        return Label(label, correct, tuple(filter(None, words)), tuple(filter(None, cues)))

    return judge


def _extent(chosen: Choices, gaps: bool) -> Row:
    """Return the options that say how much of a suite a run must cover."""
    return {"partial": chosen.allow_partial, "gaps": gaps, "conditions": chosen.conditions}


def _otc_score(
    suite: otc_suite.Suite, sources: Sequence[Source], rule: str, chosen: Choices, gaps: bool
) -> list[Run]:
    options: Row = {**_extent(chosen, gaps), "cohort": chosen.cohort}
    return [
        otc_runs.score_rows(suite, source, rule, final_answer=chosen.final_answer, **options)
        for source in sources
    ]


def _read(text: str) -> Reading:
    """Return an answer's reading, for scores that a program put together without them."""
    return answers.reading(text, needs_final=False)


def _otc_answers(run: Run) -> Iterator[Answered]:
    classes = otc_counts.classes_by_request(run)
    readings = run.readings or [_read(text) if text else None for text in run.answers]
    for at, item in _otc_items(run.suite).items():
        if reading := readings[at]:
            yield Answered(item, run.model, "", reading, classes.get(at, ""))


def _ost_load(task: str, folder: Path, chosen: Choices) -> Manifest:
    return manifests.load(chosen.data or releases.manifest(folder, task), task, chosen.field)


def _ost_items(manifest: Manifest) -> dict[str, Item]:
    cases = manifest.cases.items()
    return {key: Item(c.id, c.operation, c.references, c.question) for key, c in cases}


def _ost_questions(manifest: Manifest, folder: Path, _: Path | None) -> list[questions.Question]:
    return questions.of_manifest(manifest, folder, list(questions.MEDIA_KEYS))


def _ost_answers(scored: Judged, label: Callable[[Row], str]) -> Iterator[Answered]:
    items, text_key = _ost_items(scored.manifest), FORMS[scored.manifest.task].text_key
    readings = scored.readings or [_read(row[text_key]) for row in scored.rows]
    for row, reading in zip(scored.rows, readings, strict=True):
        item = items[fold_id(row["id"])]
        yield Answered(item, row["model"], row["condition"], reading, label(row))


def sound_judge(lexicons: Sequence[Path]) -> Judge:
    lexicon = sound_lexicon.load(tuple(lexicons))

    def judge(text: str, item: Item) -> Label:
        row = event_scores.verdicts(text, item.references, lexicon)
        words, cues = (
            tuple(filter(None, (row[f"{role}_{part}"] for role in item.references)))
            for part in ("words", "cue")
        )
        label = event_scores.label(row)
        return Label(label, label == event_scores.RIGHT.get(item.kind), words, cues)

    return judge


def _events_score(
    manifest: Manifest, sources: Sequence[Source], _: str, chosen: Choices, gaps: bool
) -> list[Judged]:
    lexicon = sound_lexicon.load(tuple(chosen.lexicon))
    return [event_scores.score_rows(manifest, sources, lexicon, **_extent(chosen, gaps))]


def fact_judge(text: str, item: Item) -> Label:
    label, *words = facts.judge(text, item.references["audio"], item.references["subtitle"])
    return Label(label, label == "audio", tuple(filter(None, words)), ())


def _clash_load(folder: Path, chosen: Choices) -> Manifest:
    clash_scores.check_facts(manifest := _ost_load("clash", folder, chosen))
    return manifest


def _clash_score(
    manifest: Manifest, sources: Sequence[Source], _: str, chosen: Choices, gaps: bool
) -> list[Judged]:
    return [clash_scores.score_rows(manifest, sources, **_extent(chosen, gaps))]


_EVENTS_FOCUS = {
    "MUTE": Focus("", "visual_hallucination", "no_sound", "hallucinated", "no-sound"),
    "SWAP": Focus("donor_recall", "visual_hallucination", "no_sound", "hallucinated", "no-sound"),
    "MIX": Focus("joint_recall", "source_only", "no_sound", "source-only", "no-sound"),
}
_OTC = Task(
    name="otc",
    question="OTC: does the model name the patch, or the object under it?",
    rules=otc_rules.RULES,
    options=("cohort", "final_answer"),
    measures=otc_counts.MEASURES,
    focus=lambda _cohort: Focus("target_T", "donor_T", "unknown_T", "donor", "UNKNOWN"),
    load=_otc_load,
    items=lambda suite: {fold_id(item.id): item for item in _otc_items(suite).values()},
    questions=lambda _, folder, images: questions.to_ask(
        folder, "otc", audio_only=False, images=images
    ),
    judge=lambda suite, rule, _: object_judge(rule, suite.categories, suite.folder),
    score=_otc_score,
    answers=_otc_answers,
    counts=lambda run: {run.model: otc_counts.by_metric(run)},
    rows=lambda run: [
        dict(zip(otc_counts.PAIR_COLUMNS, row, strict=True)) for row in otc_counts.pair_rows(run)
    ],
    summary=lambda run, _draws, _seed: otc_counts.summary(run),
    files=lambda run, rows, output, _draws, _seed: otc_counts.result_files(run, rows, output),
    frozen="{run}_{rule}.csv",
    headline=otc_tables.main_table,
    paper=otc_tables.beside_main,
)
_EVENTS = Task(
    name="events",
    question="OST: does the model report what it hears, or what it sees?",
    rules=(),
    options=("data", "field", "lexicon"),
    measures=event_scores.MEASURES,
    focus=lambda part: _EVENTS_FOCUS.get(part.split()[0]) if "-" not in part else None,
    load=lambda folder, chosen: _ost_load("events", folder, chosen),
    items=_ost_items,
    questions=_ost_questions,
    judge=lambda _suite, _rule, chosen: sound_judge(chosen.lexicon),
    score=_events_score,
    answers=lambda scored: _ost_answers(scored, event_scores.label),
    counts=event_scores.counts,
    rows=lambda scored: scored.rows,
    summary=event_scores.summary,
    files=event_scores.result_files,
    frozen="audio_event/{run}",
    headline=lambda scores, draws, seed: event_scores.summary(scores[0], draws, seed),
    paper=lambda _scores, _rows: ({}, []),
)
_CLASH = Task(
    name="clash",
    question="OST: does the model follow the speech, or the subtitle?",
    rules=(),
    options=("data", "field"),
    measures=clash_scores.MEASURES,
    focus=lambda _condition: Focus("audio", "subtitle", "neither", "subtitle", "neither"),
    load=_clash_load,
    items=_ost_items,
    questions=_ost_questions,
    judge=lambda _suite, _rule, _chosen: fact_judge,
    score=_clash_score,
    answers=lambda scored: _ost_answers(scored, lambda row: row["label"]),
    counts=lambda scored: {
        m: clash_scores.by_metric(rows) for m, rows in scored.by_model().items()
    },
    rows=lambda scored: scored.rows,
    summary=clash_scores.summary,
    files=clash_scores.result_files,
    frozen="clash/{run}.jsonl",
    headline=lambda scores, draws, seed: clash_scores.summary(scores[0], draws, seed),
    paper=lambda _scores, _rows: ({}, []),
)
TASKS = {task.name: task for task in (_OTC, _EVENTS, _CLASH)}
