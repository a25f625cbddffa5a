"""The part of each task's row (tasks.py) that shows it: names, tables, figures and cases."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar

import facts
import figures
import headlines
import otc_counts
import otc_tables
import report_tables
from console import InputError
from headlines import Table
from judges import Item, References, otc_item
from ost_metrics import Judged
from otc_runs import Run
from otc_suite import category_name, under
from records import Row
from tasks import TASKS, Answered

_Scored = TypeVar("_Scored")
Rates = Mapping[str, Sequence[str]]  # those that an answer counts toward, and their labels


class Looks(NamedTuple, Generic[_Scored]):
    """A function that takes scores and rows gets those under one rule, and the row's `headline`."""

    title: str
    table: Callable[[list[_Scored], list[Row], int, int], Table]  # draws, seed
    in_report: Callable[[Table, list[_Scored], list[Row]], list[str]]  # that table and more, linked
    figures: Callable[[list[_Scored], list[Row]], list[figures.Figure]]
    cases: Callable[[_Scored], Iterator[Row]]  # the answers that the report shows side by side
    choices: Callable[[Item], Sequence[str]]  # of a reader in an audit
    rates: Callable[[_Scored], Callable[[Answered], Rates]]
    typed: Callable[[References, str], Item | None]  # what `explain`'s options name, if this task's
    plain: Mapping[str, str] = {}  # a label as a reader gives it
    compared: Mapping[str, str] = {}  # the metrics in `compare`'s files, if not all by their names
    columns: Mapping[tuple[str, str], str] = {}  # in the table across tasks, by part and metric


def _pairs(run: Run) -> Iterator[Row]:
    scopes = otc_counts.scopes(run)[1:]
    for cohort, items in otc_tables.pools(run).items():
        for item in items:
            pair = item.pair
            yield {
                "id": f"{pair.target_id}__{pair.donor_id}",
                "model": run.model,
                "about": f"target: {pair.target}, donor: {pair.donor}",
                "cohort": list(dict.fromkeys((cohort, pair.cohort))),
                "donor": [pair.donor],
                "scope": [scope for scope in scopes if otc_counts.SCOPES[scope](item)],
                "rows": [otc_counts.case_name(pair)],
                "answers": [run.suite.ids[under(pair.requests, c)] for c in run.conditions],
            }


def _audited(item: Item) -> tuple[str, ...]:
    alone = {"O": ("target",), "G": ("target",), "donor-check": ("donor",)}
    return alone.get(item.kind, ("target", "donor", "unknown"))


def _otc_rates(run: Run) -> Callable[[Answered], Rates]:
    cohorts = {run.suite.ids[at]: pair.cohort for pair, _ in run.scored for at in pair.requests}

    def rates(one: Answered) -> Rates:
        cohort, kind = cohorts[one.item.id], one.item.kind.replace("donor-check", "recognised")
        return {f"{cohort}/{label}_{kind}": [label] for label in _audited(one.item)}

    return rates


def _typed_request(given: References, condition: str) -> Item | None:
    target, donor = (category_name(given.get(role, ("",))[0]) for role in ("target", "donor"))
    return otc_item("", condition, target, donor) if target else None


OTC = Looks(
    title="OTC",
    table=headlines.otc_table,
    in_report=report_tables.of_otc,
    figures=figures.of_otc,
    cases=_pairs,
    choices=lambda item: list(dict.fromkeys((*_audited(item), "unknown", "ambiguous", "other"))),
    rates=_otc_rates,
    typed=_typed_request,
    plain=otc_counts.LABEL,
    compared={
        "target_O": "O correct",
        "target_G": "G correct",
        "donor_recognised": "donor recognised",
    }
    | {
        f"{label}_{condition}": f"{condition} {outcome}"
        for condition in ("T", "N-near")
        for label, outcome in zip(otc_counts.LABELS, otc_counts.OUTCOMES, strict=True)
    }
    | {"recovery": "recovery", "donor_T_minus_N": "follow, T minus N-near"},
)


def _together(key: str, scored: Judged) -> Iterator[Row]:
    for model, rows in scored.by_model().items():
        for name, own in otc_counts.grouped(rows, lambda row: row[key]).items():
            answers = [f"{row['id']} {row['condition']}" for row in own]
            yield {"id": name, "model": model, "answers": answers, "rows": [r["id"] for r in own]}


def _label_rates(scored: Judged) -> Callable[[Answered], Rates]:
    task, rates = TASKS[scored.manifest.task], dict[str, dict[str, Sequence[str]]]()
    for counts in task.counts(scored).values():
        for (part, name), cases in counts.items():
            measure, words = task.measures[name], part.split()
            for case in cases if measure.yes_or_no and measure.labels else ():
                rates.setdefault(f"{case} {words[-1]}", {})["/".join([*words, name])] = (
                    measure.labels
                )
    return lambda one: rates.get(one.name, {})


def of_rates(title: str, labels: Sequence[str]) -> Looks[Judged]:
    """Return the looks of a task on OST's manifests: a table and a figure of all its rates."""
    return Looks(
        title=title,
        table=lambda scores, rows, *_: headlines.rates_table(title, scores[0], rows),
        in_report=report_tables.of_rates,
        figures=lambda scores, rows: [
            figures.of_rates(title, figures.origin(scores), rows, scores[0].manifest.task)
        ],
        cases=partial(_together, "group_id"),
        choices=lambda _item: labels,
        rates=_label_rates,
        typed=lambda _given, _condition: None,
    )


def _typed_sounds(given: References, _condition: str) -> Item | None:
    sounds = {role: given[role] for role in ("source", "donor") if role in given}
    return Item("", "", sounds) if "source" in sounds else None


def _sound_labels(item: Item) -> list[str]:
    return ["source", *(["donor", "source and donor"] * ("donor" in item.references)), "neither"]


EVENTS = of_rates("MUTE, SWAP and MIX", ())._replace(
    table=lambda scores, rows, *_: headlines.events_table(scores[0], rows),
    figures=lambda scores, rows: [figures.of_events(figures.origin(scores), rows)],
    choices=_sound_labels,
    typed=_typed_sounds,
    columns={
        ("MUTE av", "visual_hallucination"): "MUTE halluc. ↓",
        ("SWAP av", "visual_hallucination"): "SWAP halluc. ↓",
        ("SWAP av", "donor_recall"): "SWAP donor ↑",
        ("MIX av", "source_recall"): "MIX source ↑",
        ("MIX av", "donor_recall"): "MIX donor ↑",
        ("MIX av", "joint_recall"): "MIX both ↑",
        ("CLEAN-MUTE av", "d_prime"): "d′ ↑",
    },
)


def _typed_facts(given: References, _condition: str) -> Item | None:
    if not given.keys() >= {"audio", "subtitle"}:
        return None
    if fault := facts.inseparable(given["audio"], given["subtitle"]):
        raise InputError(f"{fault}. Give two different values.")
    return Item("", "", {role: given[role] for role in ("audio", "subtitle")})


CLASH = of_rates("CLASH", facts.LABELS)._replace(
    table=lambda scores, rows, *_: headlines.clash_table(scores[0], rows),
    in_report=report_tables.of_clash,
    figures=lambda scores, rows: [figures.of_clash(figures.origin(scores), rows)],
    cases=partial(_together, "id"),
    rates=lambda _: lambda one: {f"{one.condition}/{own}": [own] for own in ("audio", "subtitle")},
    typed=_typed_facts,
    columns={
        ("av", "audio"): "CLASH audio ↑",
        ("av", "subtitle"): "CLASH subtitle ↓",
        ("audio_only", "audio"): "CLASH, no video ↑",
    },
)
