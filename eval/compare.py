"""Compare two runs on one benchmark, on the cases that both answered.

Each rate's difference, B minus A, gets a 95% bootstrap interval over whole targets (OTC) or groups
(OST). OST's shares also get an exact McNemar test. Then come the cases whose label flipped.
"""

import argparse
import sys
from collections import ChainMap, Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import bootstrap
import clash_scores
import console
import event_scores
import gate
import measures
import studies
from console import InputError, Options, percent, some
from manifest_keys import flatten
from measures import Counts, Measure, tidy
from otc_runs import Run
from output_files import beside, csv_text, json_text, rows_csv, write_files
from records import Row
from signatures import Signature
from tasks import TASKS, Scores

SHOWN_FLIPS = 15


class Side(NamedTuple):
    """One run, reduced to what is compared."""

    name: str
    rates: Counts
    labels: dict[str, tuple[str, str]]  # case: (label, answer)


def _side(task: str, scored: Scores, model: str) -> Side:
    counts = TASKS[task].counts(scored)[model]
    if names := TASKS[task].looks().compared:
        keys = product(dict.fromkeys(part for part, _ in counts), names)
        counts = {
            (part, names[old]): counts[part, old] for part, old in keys if (part, old) in counts
        }
    own = (one for one in TASKS[task].answers(scored) if one.model == model and one.label)
    return Side(model, counts, {one.name: (one.label, one.reading.text) for one in own})


def side_of(study: studies.Study, path: Path, model: str | None) -> Side:
    ((task, (scored, *_)),) = study.by_task.items()
    models = list(dict.fromkeys(one.model for one in TASKS[task].answers(scored)))
    if (model := model or ("" if len(models) > 1 else models[0])) not in models:
        raise InputError(f"{path} holds {some(models)}. Choose with --models NAME_IN_A NAME_IN_B.")
    return _side(task, scored, model)


def compared(a: Side, b: Side, args: argparse.Namespace, *, tests: bool) -> Iterator[Row]:
    """Yield a row for each metric that both runs have on some common cases."""
    rows, statistics = [], []
    known = ChainMap(*(dict(task.measures) for task in TASKS.values()))
    for (part, name), own in a.rates.items():
        other, measure = b.rates.get((part, name), {}), known.get(name, Measure(""))
        common = [case for case in own if case in other]
        sides = [[side[case] for case in common] for side in (own, other)]
        if not common or None in (values := [measures.estimate(side, measure) for side in sides]):
            continue
        row: Row = {"part": part, "metric": name}
        for letter, side in zip("ab", sides, strict=True):
            count, n = (
                measures.totals(side) if measure.value is measures.share else (None, len(side))
            )
            row |= {f"count_{letter}": count, f"n_{letter}": n}
        statistics.append(measures.change(*(measures.statistic(s, measure.value) for s in sides)))
        moves = Counter(new[1] - old[1] for old, new in zip(*sides, strict=True))
        p = bootstrap.mcnemar(moves[1], moves[-1]) if tests and measure.yes_or_no else None
        shown = (tidy((value or 0) / measure.scale) for value in values)
        rows.append((row, {"mcnemar_p": p} | dict(zip(("value_a", "value_b"), shown, strict=True))))
    bounds = bootstrap.intervals(statistics, args.draws, args.seed)
    for (row, rest), statistic, (low, high) in zip(rows, statistics, bounds, strict=True):
        gap = {"difference": tidy(statistic.estimate), "ci_low": tidy(low), "ci_high": tidy(high)}
        yield row | gap | rest


def _differing_settings(a: Scores, b: Scores) -> list[str]:
    """Return a phrase for each setting in which two runs' records differ."""
    old, new = (dict(flatten(scored.sources[0].settings)) for scored in (a, b))
    if not (old and new):
        return ["not known, for want of a run record"] if old or new else []
    return [
        f"{key}: {console.excerpt(old.get(key))} -> {console.excerpt(new.get(key))}"
        for key in sorted(old.keys() | new.keys())
        if old.get(key) != new.get(key)
    ]


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__, "predictions/smolvlm-256m.jsonl predictions/smolvlm-500m.jsonl"
    )
    add = Options(parser)
    add.file("a", "predictions", metavar="A")
    add.file("b", "predictions", metavar="B")
    studies.add_rule_option(parser)
    add(
        "--models", "OST: where a file holds several", nargs=2, default=(None, None), metavar="NAME"
    )
    add.file("--output", "write X.csv, X.flips.csv and X.signature.json", metavar="X.csv")
    studies.add_options(parser)
    bootstrap.add_options(parser)
    args = parser.parse_args(argv)

    if studies.task_of(args.a) != studies.task_of(args.b):
        raise InputError(f"{args.a} and {args.b} answer different tasks. Name two runs on one.")
    rules, chosen = [args.scoring] if args.scoring else [], studies.choices(args)
    both = [studies.score([path], rules, chosen, gaps=True) for path in (args.a, args.b)]
    first, second = (study.scores[0] for study in both)
    if len({Signature.parse(scored.signature).data for scored in (first, second)}) > 1:
        raise InputError(
            f"{args.a} is on {first.location} and {args.b} on {second.location}, whose cases "
            "differ. Name two runs on the same cases."
        )
    a, b = map(side_of, both, (args.a, args.b), args.models)
    settings = _differing_settings(first, second)
    if not (rows := list(compared(a, b, args, tests=True))):
        raise InputError(
            f"{args.a} and {args.b} have no case in common. Name two runs on the same cases."
        )
    common = [case for case in a.labels if case in b.labels]
    flips = [
        (case, *a.labels[case], *b.labels[case])
        for case in common
        if a.labels[case][0] != b.labels[case][0]
    ]
    if args.output:
        scores = [signature for study in both for signature in study.signatures]
        about: Row = {"a": a.name, "b": b.name, "signatures": scores}
        about |= {"draws": args.draws, "seed": args.seed, "fields": first.about.get("fields", {})}
        about["settings_that_differ"] = settings
        files = {
            args.output: rows_csv(rows),
            beside(args.output, ".flips.csv"): csv_text(
                ("id", "label_a", "answer_a", "label_b", "answer_b"), flips
            ),
            beside(args.output, ".signature.json"): json_text(about),
        }
        write_files(files, inputs=[*both[0].inputs, *both[1].inputs, *args.lexicon])
        console.note(f"wrote {some(files)}")
    console.show(f"A: {a.name}\nB: {b.name}")
    if settings:
        console.show("\n  ".join(["run settings that differ:", *settings]))
    console.show(f"\n{rates_table(rows)}\n")
    console.show(f"{len(flips):,} of {len(common):,} common answers changed label")
    for case, old, _, new, _ in flips[:SHOWN_FLIPS]:
        console.show(f"  {case}: {old} -> {new}")
    if len(flips) > SHOWN_FLIPS:
        console.show(
            f"  ... and {len(flips) - SHOWN_FLIPS:,} more; --output X.csv saves them all, with "
            "the answers"
        )
    console.show()
    studies.sign_off(*both)
    return 0


def rates_table(rows: list[Row]) -> str:
    lines = [["", "rate (%)", "A", "", "B", "", "B - A", "95% interval", "McNemar p"]]
    for row in rows:
        cells, is_share = [], row["count_a"] is not None
        for side in "ab":
            count, n = row[f"count_{side}"], row[f"n_{side}"]
            cells += (
                [percent(count, n), f"({count}/{n})"]
                if is_share
                else [f"{row[f'value_{side}']:.2f}", ""]
            )
        gap, low, high = (
            f"{100 * row[key]:+.1f}" if is_share else f"{row[key]:+.2f}"
            for key in ("difference", "ci_low", "ci_high")
        )
        test = "" if row["mcnemar_p"] is None else f"{row['mcnemar_p']:.3g}"
        lines.append([row["part"], row["metric"], *cells, gap, f"[{low}, {high}]", test])
    return console.table(
        [line if any(x[-1] for x in lines[1:]) else line[:-1] for line in lines], left=2
    )


# Kept for programs written against earlier releases.


def otc_side(run: Run) -> Side:
    return _side("otc", run, run.model)


def ost_side(task: str, model: str, rows: list[Row]) -> Side:
    counts = {"events": event_scores.by_metric, "clash": clash_scores.by_metric}[task](rows)
    said = (
        (row.get("label") or event_scores.label(row), row[gate.FORMS[task].text_key])
        for row in rows
    )
    return Side(
        model, counts, dict(zip(map("{id} {condition}".format_map, rows), said, strict=True))
    )


def difference(
    gained_a: int, lost_a: int, total_a: int, gained_b: int, lost_b: int, total_b: int
) -> float:
    """Return B's rate minus A's, where each rate is what was gained less what was lost."""
    return measures.share(gained_b - lost_b, total_b) - measures.share(gained_a - lost_a, total_a)


if __name__ == "__main__":
    sys.exit(console.run(main))
