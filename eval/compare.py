"""Compare two runs on one benchmark, on the cases that both answered.

Each rate's difference, B minus A, gets a 95% bootstrap interval over whole targets (OTC) or groups
(OST). OST rates also get an exact McNemar test. Then come the cases whose label flipped.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import bootstrap
import console
import event_scores
import facts
import otc_counts
import otc_rules
import studies
from console import InputError, percent, some
from ost_metrics import clustered, tidy
from otc_runs import Run
from output_files import beside, csv_text, json_text, rows_csv, write_files
from records import Row

SHOWN_FLIPS = 15


class Side(NamedTuple):
    """One run, reduced to what is compared."""

    name: str
    rates: dict[
        tuple[str, str], dict[str, tuple[str, int, int]]
    ]  # (part, rate): case: (cluster, hits, out of)
    labels: dict[str, tuple[str, str]]  # case: (label, answer)


def otc_side(run: Run) -> Side:
    side = Side(run.model, {}, {})
    for cohort, items in otc_counts.by_cohort(run).items():
        for pair, classes in items:
            target, both = pair.target_id, f"{pair.target_id} {pair.donor_id}"
            original, gray, on_target, nearby = (otc_counts.OUTCOME[name] for name in classes[:4])
            counts = {
                "O correct": (target, original == "correct", 1),
                "G correct": (target, gray == "correct", 1),
            }
            counts["donor recognised"] = (both, classes[4] in otc_counts.RECOGNISED, 1)
            for condition, outcome in (("T", on_target), ("N-near", nearby)):
                counts |= {
                    f"{condition} {name}": (both, outcome == name, 1)
                    for name in otc_counts.OUTCOMES
                }
            followed = on_target == "follow"
            counts["recovery"] = (both, followed and nearby == "correct", followed)
            placement = (target, followed - (nearby == "follow"), 1)
            for name, (case, hit, out_of) in counts.items():
                side.rates.setdefault((cohort, name), {})[case] = (target, int(hit), int(out_of))
            side.rates.setdefault((cohort, "follow, T minus N-near"), {})[both] = placement
            for at, name in zip(pair.requests, classes, strict=True):
                side.labels[run.suite.ids[at]] = (name, run.answers[at])
    return side


def ost_side(task: str, model: str, rows: list[Row]) -> Side:
    side = Side(model, {}, {})
    for row in rows:
        if task == "clash":
            part, label, text = row["condition"], row["label"], row["answer"]
            hits = {name: int(label == name) for name in facts.LABELS}
        else:
            part, text = f"{row['operation']} {row['condition']}", row["description"]
            label = event_scores.label(row)
            hits = {
                n: event_scores.hits(n, row)
                for n, (ops, _) in event_scores.SHARES.items()
                if row["operation"] in ops
            }
        for name, hit in hits.items():
            side.rates.setdefault((part, name), {})[row["id"]] = (
                row["group_id"],
                hit,
                event_scores.out_of(name),
            )
        side.labels[f"{row['id']} {row['condition']}"] = (label, text)
    return side


def side_of(study: studies.Study, path: Path, model: str | None) -> Side:
    if study.otc and model:
        raise InputError("--models is for OST runs; an OTC file holds one model. Drop it.")
    if study.otc:
        return otc_side(study.otc[0])
    ((task, scored),) = study.ost.items()
    models = scored.by_model()
    if (model := model or ("" if len(models) > 1 else next(iter(models)))) not in models:
        raise InputError(f"{path} holds {some(models)}. Choose with --models NAME_IN_A NAME_IN_B.")
    return ost_side(task, model, models[model])


def difference(
    gained_a: int, lost_a: int, total_a: int, gained_b: int, lost_b: int, total_b: int
) -> float:
    """Return B's rate minus A's. The bootstrap takes no negative count, so each rate is split."""
    return (gained_b - lost_b) / max(1, total_b) - (gained_a - lost_a) / max(1, total_a)


def compared(a: Side, b: Side, args: argparse.Namespace, *, tests: bool) -> Iterator[Row]:
    """Yield a row for each rate that both runs have on some common cases."""
    rows, statistics = [], []
    for (part, name), own in a.rates.items():
        cases = [
            (x, b.rates[part, name][case])
            for case, x in own.items()
            if case in b.rates.get((part, name), ())
        ]
        totals = [sum(int(case[side][at]) for case in cases) for side in (0, 1) for at in (1, 2)]
        if not (totals[1] and totals[3]):
            continue
        counts = (
            (x[0], [n for _, hit, of in (x, y) for n in (max(hit, 0), max(-hit, 0), of)])
            for x, y in cases
        )
        statistics.append(clustered(counts, difference))
        row = {"part": part, "metric": name} | dict(
            zip(("count_a", "n_a", "count_b", "n_b"), totals, strict=True)
        )
        only_a, only_b = sum(x[1] > y[1] for x, y in cases), sum(x[1] < y[1] for x, y in cases)
        rows.append(
            (row, bootstrap.mcnemar(only_a, only_b) if tests and name != "mean_recall" else None)
        )
    bounds = bootstrap.intervals(statistics, args.draws, args.seed)
    for (row, p), statistic, (low, high) in zip(rows, statistics, bounds, strict=True):
        yield row | {
            "difference": tidy(statistic.estimate),
            "ci_low": tidy(low),
            "ci_high": tidy(high),
            "mcnemar_p": p,
        }


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__, "predictions/smolvlm-256m.jsonl predictions/smolvlm-500m.jsonl"
    )
    add = parser.add_argument
    add("a", type=Path, metavar="A", help="predictions")
    add("b", type=Path, metavar="B", help="predictions")
    add(
        "--scoring",
        choices=otc_rules.RULES,
        default=otc_rules.DEFAULT_RULE,
        help="OTC rule (default: %(default)s)",
    )
    add(
        "--models",
        nargs=2,
        default=(None, None),
        metavar="NAME",
        help="OST: where a file holds several",
    )
    add(
        "--output", type=Path, metavar="X.csv", help="write X.csv, X.flips.csv and X.signature.json"
    )
    studies.add_options(parser)
    bootstrap.add_options(parser)
    args = parser.parse_args(argv)

    if (task := studies.task_of(args.a)) != studies.task_of(args.b):
        raise InputError(f"{args.a} and {args.b} answer different tasks. Name two runs on one.")
    both = [
        studies.score([path], [args.scoring], studies.choices(args), gaps=True)
        for path in (args.a, args.b)
    ]
    a, b = map(side_of, both, (args.a, args.b), args.models)
    if not (rows := list(compared(a, b, args, tests=task != "otc"))):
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
        about = {
            "a": a.name,
            "b": b.name,
            "signatures": scores,
            "draws": args.draws,
            "seed": args.seed,
        }
        files = {
            args.output: rows_csv(rows),
            beside(args.output, ".flips.csv"): csv_text(
                ("id", "label_a", "answer_a", "label_b", "answer_b"), flips
            ),
            beside(args.output, ".signature.json"): json_text(about),
        }
        write_files(files, inputs=[*both[0].inputs, *both[1].inputs, *args.lexicon])
        console.note(f"wrote {some(files)}")
    console.show(f"A: {a.name}\nB: {b.name}\n\n{rates_table(rows)}\n")
    console.show(f"{len(flips):,} of {len(common):,} common answers changed label")
    for case, old, _, new, _ in flips[:SHOWN_FLIPS]:
        console.show(f"  {case}: {old} -> {new}")
    if len(flips) > SHOWN_FLIPS:
        console.show(
            f"  ... and {len(flips) - SHOWN_FLIPS:,} more; --output X.csv saves them all, with "
            "the answers"
        )
    console.show("\n".join(["", *dict.fromkeys(both[0].origins() + both[1].origins())]))
    console.warn(*dict.fromkeys(both[0].warnings + both[1].warnings))
    return 0


def rates_table(rows: list[Row]) -> str:
    lines = [["", "rate (%)", "A", "", "B", "", "B - A", "95% interval", "McNemar p"]]
    for row in rows:
        sides = ((row[f"count_{side}"], row[f"n_{side}"]) for side in "ab")
        cells = [cell for count, n in sides for cell in (percent(count, n), f"({count}/{n})")]
        gap, low, high = (f"{100 * row[key]:+.1f}" for key in ("difference", "ci_low", "ci_high"))
        test = "" if row["mcnemar_p"] is None else f"{row['mcnemar_p']:.3g}"
        lines.append([row["part"], row["metric"], *cells, gap, f"[{low}, {high}]", test])
    return console.table(
        [line if any(x[-1] for x in lines[1:]) else line[:-1] for line in lines], left=2
    )


if __name__ == "__main__":
    sys.exit(console.run(main))
