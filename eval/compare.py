"""Compare two runs on one benchmark, case by case.

It is a study of two runs: each metric's difference, B minus A, gets the same interval and test,
over whole targets (OTC) or groups (OST). Then come the cases whose label flipped.
"""

import sys
from collections.abc import Iterator, Mapping
from itertools import product

from decoylib.analysis import contrasts, grid_runs, options, runs
from decoylib.analysis.grid_runs import Key
from decoylib.base import console
from decoylib.base.console import InputError, Options, percent, some
from decoylib.base.output_files import (
    add_force_option,
    beside,
    csv_text,
    json_text,
    rows_csv,
    write_files,
)
from decoylib.base.records import Row, flatten
from decoylib.base.signatures import joint
from decoylib.scoring import bootstrap, claims
from decoylib.scoring.choices import Choices
from decoylib.scoring.metrics import Tally, tidy
from decoylib.scoring.task import Score

SHOWN_FLIPS = 15


def _common(a: Score, b: Score) -> dict[Key, tuple[Tally, Tally]]:
    """Return each metric that both runs have, on the cases that both have."""
    old, new = grid_runs.keyed(a), grid_runs.keyed(b)
    parts = dict.fromkeys(part for part, _ in old)
    keys = (key for key in (*product(parts, a.task.compared), *old) if key in old and key in new)
    found = {key: (old[key].among(new[key]), new[key].among(old[key])) for key in keys}
    found = {key: both for key, both in found.items() if both[0].counts}
    defined = [key for key, both in found.items() if None not in (own.value for own in both)]
    return {key: found[key] for key in sorted(defined, key=lambda key: [*parts].index(key[0]))}


def _compared(a: Score, b: Score, common: Mapping[Key, tuple[Tally, Tally]]) -> Iterator[Row]:
    """Yield a row for each metric."""
    task, chosen = a.task, a.chosen
    samples = [a.sample(own) for both in common.values() for own in both]
    drawn = claims.resampled(samples, chosen.draws, chosen.seed)
    first = {key: both[0] for key, both in common.items()}
    under = [[grid_runs.under_rules(score, first)] for score in (a, b)]
    for ((part, name), both), old, new in zip(common.items(), drawn, drawn, strict=True):
        row: Row = {"part": part, "metric": task.compared.get(name, name)}
        for letter, tally in zip("ab", both, strict=True):
            row[f"count_{letter}"], row[f"n_{letter}"] = tally.out_of
        low, high, p, detectable = claims.change(old, new)
        before, after = old.sample.statistic.estimate, new.sample.statistic.estimate
        extremes = contrasts.across_rules((part, name), *under)
        yield row | {
            "difference": tidy(after - before),
            "ci_low": tidy(low),
            "ci_high": tidy(high),
            "mcnemar_p": p if task.has_mcnemar and both[0].is_yes_or_no else None,
            "value_a": tidy(before),
            "value_b": tidy(after),
            "name": name,
            "p": p,
            "detectable": detectable and tidy(detectable),
            **{key: gap and tidy(gap / 100) for key, gap in extremes.items()},
        }


def _guarded(rows: list[Row], wanted: list[str], better: Mapping[Key, str]) -> list[Row]:
    """Return the rows that --fail-if-worse names, each as METRIC or PART/METRIC."""
    guarded = []
    for name in wanted:
        if not (named := [row for row in rows if name in _spellings(row)]):
            known = ", ".join(dict.fromkeys(row["name"] for row in rows))
            raise InputError(
                f"--fail-if-worse has {name!r}. Choose from {known}; or name a part too, as in "
                f"{_spellings(rows[0])[-1]}."
            )
        if not better[named[0]["part"], named[0]["name"]]:
            raise InputError(
                f"{name} is neither better high nor low. Drop it from --fail-if-worse."
            )
        guarded += [row for row in named if row not in guarded]
    return guarded


def _spellings(row: Row) -> tuple[str, ...]:
    return row["name"], row["metric"], f"{row['part'].replace(' ', '/')}/{row['name']}"


def _doubts(rows: list[Row]) -> Iterator[str]:
    """Yield what must be said below a table of these rows."""
    if any(map(_is_frail, rows)):
        yield "‡ another rule gives the other sign, or under half the size"
    if not any(claims.is_significant(row["p"]) for row in rows):
        shares = (row["detectable"] for row in rows if row["count_a"] is not None)
        yield claims.nothing_significant(size and 100 * size for size in shares)


def _is_frail(row: Row) -> bool:
    extremes = row["rules_low"], row["rules_high"]
    return claims.is_significant(row["p"]) and claims.rests_on_rule(row["difference"], *extremes)


def _is_worse(row: Row, better: Mapping[Key, str]) -> bool:
    is_bad = (row["difference"] > 0) == (better[row["part"], row["name"]] == "lower")
    return is_bad and claims.is_significant(row["p"])


def _differing_settings(a: Score, b: Score) -> list[str]:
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
    options.add_rule_option(parser)
    add("--models", "OST: where a file holds several", nargs=2, metavar="NAME")
    add.file("--output", "write X.csv, X.flips.csv and X.signature.json", metavar="X.csv")
    worse = "exit 1 if B is significantly worse on one of these metrics"
    add(
        "--fail-if-worse",
        worse,
        action="extend",
        type=options.listed,
        default=[],
        metavar="A,B",
    )
    options.add_resample_option(parser)
    options.add_options(parser)
    bootstrap.add_options(parser)
    add_force_option(parser)
    args = parser.parse_args(argv)

    named = zip((args.a, args.b), args.models or (None, None), strict=True)
    found = runs.side_by_side(list(named), args.scoring, chosen := Choices.of(args))
    a, b = found.scores
    if not (common := _common(a, b)):
        raise InputError(
            f"{args.a} and {args.b} have no case in common. Name two runs on the same cases."
        )
    rows, settings = list(_compared(a, b, common)), _differing_settings(a, b)
    better = {key: tally.metric.better for key, (tally, _) in common.items()}
    guarded = _guarded(rows, args.fail_if_worse, better)
    if blind := [_spellings(row)[-1] for row in guarded if row["detectable"] is None]:
        raise InputError(
            f"--fail-if-worse could never fail on {some(blind)}: there are too few cases. "
            "Compare on more, or guard another metric."
        )
    old, new = (
        {item.name: (own.ruling.label, own.reading.text) for item, own in score.answers.items()}
        for score in (a, b)
    )
    shared = [name for name in old if name in new]
    flips = [(name, *old[name], *new[name]) for name in shared if old[name][0] != new[name][0]]
    if args.output:
        about: Row = {"a": a.model, "b": b.model}
        about["signature"] = str(claims.signed(joint([a.signature, b.signature]), chosen.resample))
        about["signatures"] = [str(a.signature), str(b.signature)]
        about |= {"draws": args.draws, "seed": args.seed, "fields": a.suite.mapping}
        about["settings_that_differ"] = settings
        files = {
            args.output: rows_csv(rows),
            beside(args.output, ".flips.csv"): csv_text(
                ("id", "label_a", "answer_a", "label_b", "answer_b"), flips
            ),
            beside(args.output, ".signature.json"): json_text(about),
        }
        write_files(files, inputs=found.inputs, force=args.force)
        console.note(f"wrote {some(files)}")
    console.show(f"A: {a.model}\nB: {b.model}")
    if settings:
        console.show("\n  ".join(["run settings that differ:", *settings]))
    names = a.task.compared
    shown = [row for row in rows if row in guarded or not names or row["name"] in names]
    notes = [f"intervals and p over {a.resampled} (stats:{claims.VERSION})", *_doubts(shown)]
    notes += [f"§ {score.model}: {score.caution}" for score in (a, b) if score.caution]
    console.show("\n".join(["", rates_table(shown), *notes, ""]))
    _show_flips(flips, len(shared))
    found.sign_off()
    for row in guarded:
        verdict = "WORSE" if _is_worse(row, better) else "not shown to be worse"
        console.show(f"{verdict}: {_spellings(row)[-1]} (p = {row['p']:.3g})")
    return int(any(_is_worse(row, better) for row in guarded))


def _show_flips(flips: list[tuple[str, str, str, str, str]], total: int) -> None:
    console.show(f"{len(flips):,} of {total:,} common answers changed label")
    for case, old, _, new, _ in flips[:SHOWN_FLIPS]:
        console.show(f"  {case}: {old} -> {new}")
    if len(flips) > SHOWN_FLIPS:
        console.show(
            f"  ... and {len(flips) - SHOWN_FLIPS:,} more; --output X.csv saves them all, with "
            "the answers"
        )
    console.show()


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


if __name__ == "__main__":
    sys.exit(console.run(main))
