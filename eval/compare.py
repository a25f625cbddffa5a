"""Compare two runs on one benchmark, case by case.

For each metric it shows B minus A, with a confidence interval and a paired test, as `study` does.
Then it lists the cases whose label changed.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from decoylib.analysis import contrasts, grid_runs, runs
from decoylib.analysis.contrasts import Contrast, Side
from decoylib.analysis.grid_runs import MetricKey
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
from decoylib.base.records import Row, comma_separated, flatten
from decoylib.base.signatures import joint
from decoylib.commands import any_task, options
from decoylib.scoring import claims
from decoylib.scoring.metrics import Tally, tidy
from decoylib.scoring.score import Score
from decoylib.scoring.sources import from_file
from decoylib.tasks import captions
from decoylib.tasks.presentation import Presentation
from decoylib.tasks.registry import PRESENTATIONS, RULES

SHOWN_FLIPS = 15


class Compared(NamedTuple):
    """One metric in both runs, on the cases that both have."""

    part: str
    name: str
    title: str  # The saved file calls the metric so.
    tallies: tuple[Tally, Tally]
    values: tuple[float, float]  # Shares are fractions here.
    contrast: Contrast

    @property
    def path(self) -> str:
        """Its part and its name, as --fail-if-worse takes them."""
        return grid_runs.path_of((self.part, self.name))

    def is_named(self, name: str) -> bool:
        return name == self.title or grid_runs.is_named((self.part, self.name), name)

    @property
    def difference(self) -> float:
        return tidy(self.values[1] - self.values[0])

    @property
    def is_share(self) -> bool:
        return self.tallies[0].out_of[0] is not None

    @property
    def is_significant(self) -> bool:
        return claims.is_significant(self.contrast.change.p)

    @property
    def is_worse(self) -> bool:
        is_lower_better = self.tallies[0].metric.better == "lower"
        return self.is_significant and (self.difference > 0) == is_lower_better

    @property
    def extremes(self) -> tuple[float | None, float | None]:
        """The least and the greatest difference under any rule, as fractions."""
        _, low, high = self.contrast
        return low and tidy(low / 100), high and tidy(high / 100)

    @property
    def rests_on_rule(self) -> bool:
        return self.is_significant and claims.rests_on_rule(self.difference, *self.extremes)

    def row(self, shown: Presentation) -> Row:
        """Return its row in the saved file."""
        low, high, p, _, detectable = self.contrast.change
        row: Row = {"part": self.part, "metric": self.title}
        for letter, tally in zip("ab", self.tallies, strict=True):
            row[f"count_{letter}"], row[f"n_{letter}"] = tally.out_of
        return row | {
            "difference": self.difference,
            "ci_low": tidy(low),
            "ci_high": tidy(high),
            "mcnemar_p": p if shown.has_mcnemar and self.tallies[0].is_yes_or_no else None,
            "value_a": tidy(self.values[0]),
            "value_b": tidy(self.values[1]),
            "name": self.name,
            "p": p,
            "detectable": detectable and tidy(detectable),
            "rules_low": self.extremes[0],
            "rules_high": self.extremes[1],
        }

    def cells(self) -> list[str]:
        """Return its line on the screen."""
        cells = [self.part, self.name]
        for tally, value in zip(self.tallies, self.values, strict=True):
            count, n = tally.out_of
            cells += (
                [f"{value:.2f}", ""] if count is None else [percent(count, n), f"({count}/{n})"]
            )
        low, high, p, *_ = self.contrast.change
        difference, low_end, high_end = (
            f"{100 * value:+.1f}" if self.is_share else f"{value:+.2f}"
            for value in (self.difference, tidy(low), tidy(high))
        )
        test = "" if p is None else f"{p:.3g}"
        mark = "‡" if self.rests_on_rule else ""
        return [*cells, difference, f"[{low_end}, {high_end}]", test + mark]


class Flip(NamedTuple):
    """An answer whose label differs between the runs. The fields are the columns of its file."""

    id: str
    label_a: str
    answer_a: str
    label_b: str
    answer_b: str


def command_line() -> argparse.ArgumentParser:
    parser = console.parser(
        __doc__, "predictions/smolvlm-256m.jsonl predictions/smolvlm-500m.jsonl"
    )
    add = Options(parser)
    add.file("a", "the predictions of the baseline", metavar="A")
    add.file("b", "the predictions to compare with them", metavar="B")
    options.add_rule(parser, RULES)
    add("--models", "OST: the model to take from A and from B", nargs=2, metavar="NAME")
    add.file("--output", "write X.csv, X.flips.csv and X.signature.json", metavar="X.csv")
    worse = "exit with status 1 if B is significantly worse on one of these metrics"
    add(
        "--fail-if-worse",
        worse,
        action="extend",
        type=comma_separated,
        default=[],
        metavar="METRIC,...",
    )
    options.add_resample(parser)
    any_task.add_options(parser)
    options.add_bootstrap(parser)
    add_force_option(parser)
    return parser


def main(argv: list[str]) -> int:
    args = command_line().parse_args(argv)
    named = zip(map(from_file, (args.a, args.b)), args.models or (None, None), strict=True)
    gathered = runs.side_by_side(list(named), args.scoring, options.choices(args))
    a, b = gathered.scores
    metrics = list(_compared(a, b))
    if not metrics:
        raise InputError(
            f"{args.a} and {args.b} have no case in common. Name two runs on the same cases."
        )
    guarded = _guarded(metrics, args.fail_if_worse)
    flips, shared = _flips(a, b)
    if args.output:
        files = _files(a, b, metrics, flips, args.output)
        write_files(files, inputs=gathered.inputs, force=args.force)
        console.note(f"wrote {some(files)}")
    _show_rates(a, b, metrics, guarded)
    _show_flips(flips, shared)
    gathered.sign_off(has_shown_cautions=True)
    for metric in guarded:
        verdict = "WORSE" if metric.is_worse else "not shown to be worse"
        console.show(f"{verdict}: {metric.path} (p = {metric.contrast.change.p:.3g})")
    return int(any(metric.is_worse for metric in guarded))


def _common(a: Score, b: Score) -> dict[MetricKey, tuple[Tally, Tally]]:
    """Return the two tallies of each metric that has a value on the cases that both runs have.

    Within a part, the metrics that the screen shows come first.
    """
    old, new = map(grid_runs.keyed, (a, b))
    parts = list(dict.fromkeys(part for part, _ in old))
    keys = dict.fromkeys([*product(parts, PRESENTATIONS[a.task].compared), *old])
    common = {}
    for key in sorted(keys, key=lambda key: parts.index(key[0])):
        if key in old and key in new:
            both = old[key].among(new[key]), new[key].among(old[key])
            if both[0].counts and all(tally.value is not None for tally in both):
                common[key] = both
    return common


def _compared(a: Score, b: Score) -> Iterator[Compared]:
    """Yield each metric with the contrast that a study of the two runs would give."""
    common = _common(a, b)
    samples = [
        contrasts.for_test(a.sample(tally), a.chosen) for both in common.values() for tally in both
    ]
    drawn = claims.resampled(samples, a.chosen.draws, a.chosen.seed)
    cases = {key: both[0] for key, both in common.items()}
    under_rules = [grid_runs.under_rules(score, cases) for score in (a, b)]
    for (part, name), tallies in common.items():
        old, new = (Side(next(drawn), [values]) for values in under_rules)
        values = old.drawn.sample.statistic.estimate, new.drawn.sample.statistic.estimate
        title = PRESENTATIONS[a.task].compared.get(name, name)
        yield Compared(
            part, name, title, tallies, values, contrasts.between((part, name), old, new)
        )


def _guarded(metrics: Sequence[Compared], wanted: Sequence[str]) -> list[Compared]:
    """Return the metrics that --fail-if-worse names, refusing any on which it could not fail."""
    guarded: dict[str, Compared] = {}
    for name in wanted:
        named = [metric for metric in metrics if metric.is_named(name)]
        if not named:
            known = ", ".join(dict.fromkeys(metric.name for metric in metrics))
            raise InputError(
                f"--fail-if-worse has {name!r}. Choose from {known}; or name a part too, as in "
                f"{metrics[0].path}."
            )
        if not named[0].tallies[0].metric.better:
            raise InputError(
                f"{name} is neither better high nor low. Drop it from --fail-if-worse."
            )
        guarded |= {metric.path: metric for metric in named}
    if blind := [
        path
        for path, metric in guarded.items()
        if not claims.is_significant(metric.contrast.change.least_p)
    ]:
        raise InputError(
            f"--fail-if-worse could never fail on {some(blind)}: there are too few cases. "
            "Compare on more, or guard another metric."
        )
    return list(guarded.values())


def _flips(a: Score, b: Score) -> tuple[list[Flip], int]:
    """Return the answers whose label changed, and how many answers the two runs share."""
    new = {answer.item.name: answer for answer in b.answers()}
    shared = [(old, new[old.item.name]) for old in a.answers() if old.item.name in new]
    flips = [
        Flip(old.item.name, old.ruling.label, old.reading.text, now.ruling.label, now.reading.text)
        for old, now in shared
        if old.ruling.label != now.ruling.label
    ]
    return flips, len(shared)


def _differing_settings(a: Score, b: Score) -> list[str]:
    """Return a phrase for each setting in which two runs' records differ."""
    old, new = (dict(flatten(score.sources[0].settings)) for score in (a, b))
    if not (old and new):
        return ["not known, for want of a run record"] if old or new else []
    return [
        f"{key}: {console.excerpt(old.get(key))} -> {console.excerpt(new.get(key))}"
        for key in sorted(old.keys() | new.keys())
        if old.get(key) != new.get(key)
    ]


def _files(
    a: Score, b: Score, metrics: Sequence[Compared], flips: Sequence[Flip], output: Path
) -> dict[Path, str]:
    """Return the texts of the rates, the changed labels and the signatures, by their paths."""
    about = {
        "a": a.model,
        "b": b.model,
        "signature": str(claims.signed(joint([a.signature, b.signature]), a.chosen.resample)),
        "signatures": [str(a.signature), str(b.signature)],
        "draws": a.chosen.draws,
        "seed": a.chosen.seed,
        "fields": a.suite.mapping,
        "settings_that_differ": _differing_settings(a, b),
    }
    return {
        output: rows_csv([metric.row(PRESENTATIONS[a.task]) for metric in metrics]),
        beside(output, ".flips.csv"): csv_text(Flip._fields, flips),
        beside(output, ".signature.json"): json_text(about),
    }


def _show_rates(
    a: Score, b: Score, metrics: Sequence[Compared], guarded: Sequence[Compared]
) -> None:
    """Print the task's main metrics and the guarded ones, with the notes that they need."""
    console.show(f"A: {a.model}\nB: {b.model}")
    if settings := _differing_settings(a, b):
        console.show("\n  ".join(["run settings that differ:", *settings]))
    main_names = PRESENTATIONS[a.task].compared or [metric.name for metric in metrics]
    shown = [metric for metric in metrics if metric.name in main_names or metric in guarded]
    lines = [["", "rate (%)", "A", "", "B", "", "B - A", "95% interval", "p"]]
    lines += [metric.cells() for metric in shown]
    if all(metric.contrast.change.p is None for metric in shown):
        lines = [line[:-1] for line in lines]
    console.show("\n".join(["", console.table(lines, left=2), *_notes(a, b, shown), ""]))


def _notes(a: Score, b: Score, shown: Sequence[Compared]) -> Iterator[str]:
    """Yield what must be said below a table of some metrics."""
    yield f"intervals and p over {captions.tested_over(a)} (stats:{claims.VERSION})"
    if any(metric.rests_on_rule for metric in shown):
        yield "‡ another rule gives the other sign, or under half the size"
    if not any(metric.is_significant for metric in shown):
        sizes = (metric.contrast.change.detectable for metric in shown if metric.is_share)
        yield claims.nothing_significant(size and 100 * size for size in sizes)
    for score in filter(captions.caution, (a, b)):
        yield f"§ {score.model}: {captions.caution(score)}"


def _show_flips(flips: Sequence[Flip], total: int) -> None:
    """Print the first few answers whose label differs between the runs."""
    console.show(f"{len(flips):,} of {total:,} common answers changed label")
    for flip in flips[:SHOWN_FLIPS]:
        console.show(f"  {flip.id}: {flip.label_a} -> {flip.label_b}")
    if len(flips) > SHOWN_FLIPS:
        console.show(
            f"  ... and {len(flips) - SHOWN_FLIPS:,} more; --output X.csv saves them all, with "
            "the answers"
        )
    console.show()


if __name__ == "__main__":
    sys.exit(console.run(main))
