"""Compare two runs on one benchmark, on the cases that both answered.

It is a study of two runs: each metric's difference, B minus A, gets the same interval and test,
over whole targets (OTC) or groups (OST). Then come the cases whose label flipped.
"""

import argparse
import sys
from collections.abc import Iterator, Mapping
from itertools import permutations, product
from pathlib import Path
from typing import NamedTuple

import bootstrap
import claims
import clash_scores
import console
import contrasts
import event_scores
import gate
import grid_runs
import headlines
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
    names: Mapping[str, str] = {}  # of the metrics in `rates` that a study names otherwise


def _side(task: str, scored: Scores, model: str) -> Side:
    counts = TASKS[task].counts(scored)[model]
    released = TASKS[task].looks().compared
    keys = product(dict.fromkeys(part for part, _ in counts), [*released, *TASKS[task].measures])
    ordered = [key for key in keys if key in counts] if released else list(counts)
    rates = {(part, released.get(name, name)): counts[part, name] for part, name in ordered}
    own = (one for one in TASKS[task].answers(scored) if one.model == model and one.label)
    labels = {one.name: (one.label, one.reading.text) for one in own}
    return Side(model, rates, labels, {old: name for name, old in released.items()})


def side_of(study: studies.Study, path: Path, model: str | None) -> Side:
    ((task, (scored, *_)),) = study.by_task.items()
    models = list(dict.fromkeys(one.model for one in TASKS[task].answers(scored)))
    if (model := model or ("" if len(models) > 1 else models[0])) not in models:
        raise InputError(f"{path} holds {some(models)}. Choose with --models NAME_IN_A NAME_IN_B.")
    return _side(task, scored, model)


def compared(
    a: Side,
    b: Side,
    args: argparse.Namespace,
    *,
    tests: bool,
    donors: Mapping[str, str] | None = None,
) -> Iterator[Row]:
    """Yield a row for each metric that both runs have on some common cases."""
    rows, samples = [], []
    for (part, metric), cases in a.rates.items():
        name, other = a.names.get(metric, metric), b.rates.get((part, metric), {})
        sides = [{case: side[case] for case in cases if case in other} for side in (cases, other)]
        measure = _measure(name)
        both = [claims.sample(side, measure, donors) for side in sides if side]
        if not both or any(sample.value is None for sample in both):
            continue
        row: Row = {"part": part, "metric": metric}
        for letter, side in zip("ab", sides, strict=True):
            is_share = measure.value is measures.share
            count, n = measures.totals(side.values()) if is_share else (None, len(side))
            row |= {f"count_{letter}": count, f"n_{letter}": n}
        rows.append((row, name))
        samples += both
    drawn = claims.resampled(samples, args.draws, args.seed)
    for (row, name), old, new in zip(rows, drawn, drawn, strict=True):
        low, high, p, detectable = claims.change(old, new)
        before, after = old.sample.statistic.estimate, new.sample.statistic.estimate
        yield row | {
            "difference": tidy(after - before),
            "ci_low": tidy(low),
            "ci_high": tidy(high),
            "mcnemar_p": p if tests and new.sample.measure.yes_or_no else None,
            "value_a": tidy(before),
            "value_b": tidy(after),
            "name": name,
            "p": p,
            "detectable": detectable and tidy(detectable),
        }


def _measure(name: str) -> Measure:
    having = (task.measures[name] for task in TASKS.values() if name in task.measures)
    return next(having, Measure(""))


def _add_rules(rows: list[Row], task: str, first: Scores, second: Scores) -> None:
    """Add each difference's range under all rules, as a fraction."""
    old, new = (TASKS[task].under_rules(one, other) for one, other in permutations((first, second)))
    for row in rows:
        extremes = contrasts.across_rules((row["part"], row["name"]), [old], [new])
        row |= {key: gap and tidy(gap / 100) for key, gap in extremes.items()}


def _is_significant(row: Row) -> bool:
    return row["p"] is not None and row["p"] < claims.LEVEL


def _guarded(rows: list[Row], wanted: list[str]) -> list[Row]:
    """Return the rows that --fail-if-worse names, each as METRIC or PART/METRIC."""
    guarded = []
    for name in wanted:
        if not (named := [row for row in rows if name in _spellings(row)]):
            known = ", ".join(dict.fromkeys(row["name"] for row in rows))
            raise InputError(
                f"--fail-if-worse has {name!r}. Choose from {known}; or name a part too, as in "
                f"{_spellings(rows[0])[-1]}."
            )
        if not _measure(named[0]["name"]).better:
            raise InputError(
                f"{name} is neither better high nor low. Drop it from --fail-if-worse."
            )
        guarded += [row for row in named if row not in guarded]
    return guarded


def _spellings(row: Row) -> tuple[str, ...]:
    return row["name"], row["metric"], f"{row['part'].replace(' ', '/')}/{row['name']}"


def _is_worse(row: Row) -> bool:
    has_risen = row["difference"] > 0
    return _is_significant(row) and has_risen == (
        _measure(row["name"]).better_on(row["part"]) == "lower"
    )


def _doubts(rows: list[Row]) -> Iterator[str]:
    """Yield what must be said below a table of these rows."""
    significant = list(filter(_is_significant, rows))
    if any(map(_is_frail, significant)):
        yield "‡ another rule gives the other sign, or under half the size"
    if not significant:
        shares = (row["detectable"] for row in rows if row["count_a"] is not None)
        yield headlines.nothing_significant(size and 100 * size for size in shares)


def _is_frail(row: Row) -> bool:
    extremes = row.get("rules_low"), row.get("rules_high")
    return _is_significant(row) and claims.rests_on_rule(row["difference"], *extremes)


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
    add("--models", "OST: where a file holds several", nargs=2, metavar="NAME")
    add.file("--output", "write X.csv, X.flips.csv and X.signature.json", metavar="X.csv")
    worse = "exit 1 if B is significantly worse on one of these metrics"
    add(
        "--fail-if-worse",
        worse,
        action="extend",
        type=lambda s: s.split(","),
        default=[],
        metavar="A,B",
    )
    studies.add_resample_option(parser)
    studies.add_options(parser)
    bootstrap.add_options(parser)
    args = parser.parse_args(argv)

    if studies.task_of(args.a) != studies.task_of(args.b):
        raise InputError(f"{args.a} and {args.b} answer different tasks. Name two runs on one.")
    rules, chosen = [args.scoring] if args.scoring else [], studies.choices(args)
    gaps = not args.fail_if_worse  # or a run that crashed would pass, on its few cases
    both = [studies.score([path], rules, chosen, gaps=gaps) for path in (args.a, args.b)]
    first, second = (study.scores[0] for study in both)
    if len({Signature.parse(scored.signature).data for scored in (first, second)}) > 1:
        raise InputError(
            f"{args.a} is on {first.location} and {args.b} on {second.location}, whose cases "
            "differ. Name two runs on the same cases."
        )
    a, b = map(side_of, both, (args.a, args.b), args.models or (None, None))
    settings = _differing_settings(first, second)
    (task,) = both[0].by_task
    donors = grid_runs.cuts(TASKS[task], first.suite, chosen.resample, "").donors
    clusters = getattr(first.suite, "clusters", "targets") + " and donors" * any(donors.values())
    if not (rows := list(compared(a, b, args, tests=True, donors=donors))):
        raise InputError(
            f"{args.a} and {args.b} have no case in common. Name two runs on the same cases."
        )
    _add_rules(rows, task, first, second)
    guarded, signature = (
        _guarded(rows, args.fail_if_worse),
        claims.signed(first.signature, clusters),
    )
    common = [case for case in a.labels if case in b.labels]
    flips = [
        (case, *a.labels[case], *b.labels[case])
        for case in common
        if a.labels[case][0] != b.labels[case][0]
    ]
    if args.output:
        scores = [signature for study in both for signature in study.signatures]
        about: Row = {"a": a.name, "b": b.name, "signature": signature, "signatures": scores}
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
    shown = [row for row in rows if row in guarded or not a.names or row["metric"] in a.names]
    notes = [f"intervals and p over {clusters} (stats:{claims.VERSION})", *_doubts(shown)]
    console.show("\n".join(["", rates_table(shown), *notes, ""]))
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
    if blind := [_spellings(row)[-1] for row in guarded if row["detectable"] is None]:
        console.warn(f"--fail-if-worse cannot fail on {some(blind)}: there are too few cases.")
    for row in (worse_rows := list(filter(_is_worse, guarded))):
        console.show(f"WORSE: {_spellings(row)[-1]} (p = {row['p']:.3g})")
    return 1 if worse_rows else 0


def rates_table(rows: list[Row]) -> str:
    lines = [["", "rate (%)", "A", "", "B", "", "B - A", "95% interval", "p"]]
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
        test = "" if row["p"] is None else f"{row['p']:.3g}" + "‡" * _is_frail(row)
        lines.append([row["part"], row["name"], *cells, gap, f"[{low}, {high}]", test])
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
