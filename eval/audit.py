"""Test the automatic labels against readers: draw a blind sample, then read their labels back.

With --sample, write a sheet whose `label` column a reader fills with one of `allowed_labels`. With
--sheet, give the agreement, the disagreements, and each rate corrected for the measured error.
No score changes.
"""

import argparse
import json
import math
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from statistics import NormalDist, fmean
from typing import NamedTuple

from decoylib.analysis import runs
from decoylib.base import console, spreadsheets
from decoylib.base.console import Faults, InputError, Options, excerpt, some
from decoylib.base.output_files import rows_csv, would_change, write_files
from decoylib.base.records import Row, fold_id, fold_key
from decoylib.commands import any_task, options
from decoylib.scoring.items import Item
from decoylib.scoring.metrics import Answer
from decoylib.scoring.score import Score
from decoylib.scoring.sources import from_file
from decoylib.tasks import captions
from decoylib.tasks.registry import RULES

_Z = NormalDist().inv_cdf(0.975)
_FEW = 20  # audited answers of a rate
_SAME_AS_BOTH = ("ambiguous", "source and donor")


class Audited(NamedTuple):
    """An answer as an audit sees it."""

    answer: Answer
    label: str  # ours
    allowed: Sequence[str]
    rates: Mapping[str, Sequence[str]]  # those that it counts toward, and the labels that are hits


def _cases(score: Score) -> Iterator[Audited]:
    rates: dict[Item, dict[str, Sequence[str]]] = {item: {} for item in score.readings}
    for (part, name), tally in score.tallies.items():
        if tally.metric.labels and tally.is_yes_or_no and not tally.metric.is_minor:
            for item in tally.counts:
                rates[item]["/".join([*part, name])] = tally.metric.labels
    for answer in score.answers():
        item = answer.item
        yield Audited(answer, answer.ruling.meaning, score.task.labels(item), rates[item])


def agreement(pairs: Sequence[tuple[str, str]]) -> Row:
    """Return the agreement of two labellings in percent, and Cohen's kappa, if it is defined.

    >>> agreement([("a", "a"), ("a", "b"), ("b", "b"), ("b", "b")])
    {'n': 4, 'agreement': 75.0, 'kappa': 0.5}
    """
    n, same = len(pairs), sum(a == b for a, b in pairs)
    first, second = (Counter(side) for side in zip(*pairs, strict=True))
    chance = sum(count * second[label] for label, count in first.items())
    kappa = (n * same - chance) / (n * n - chance) if chance < n * n else None
    return {"n": n, "agreement": 100 * same / n, "kappa": kappa}


def shift_interval(missed: float, wrong: float, n: int, total: int) -> tuple[float, float]:
    """Return Tango's 95% score interval for what a rate is off by, as a share.

    Of `n` answers drawn from `total`, readers found `missed` hits that we had not, and took `wrong`
    ones away. It has a width even when both are 0, unless every answer was read.

    >>> [round(end, 3) for end in shift_interval(0, 0, 100, 10**9)]
    [-0.037, 0.037]
    """
    limit = _Z**2 * n * (total - n) / max(1, total - 1)

    def is_inside(shift: float) -> bool:
        b = -missed - wrong + (2 * n - missed + wrong) * shift
        wrong_share = (math.sqrt(max(0, b * b + 8 * n * wrong * shift * (1 - shift))) - b) / (4 * n)
        return (missed - wrong - n * shift) ** 2 <= limit * (2 * wrong_share + shift * (1 - shift))

    def end(outside: float) -> float:
        inside = (missed - wrong) / n
        for _ in range(40):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if is_inside(middle) else (inside, middle)
        return inside

    return end(-1), end(1)


def corrected(cases: Sequence[Audited], read: Mapping[int, Sequence[str]]) -> list[Row]:
    """Return each rate, plus the mean error in its sample. `read` has the labels by case."""
    hits: dict[str, list[bool]] = {}
    errors: dict[str, list[float]] = {}
    for at, case in enumerate(cases):
        for name, labels in case.rates.items():
            hits.setdefault(name, []).append(hit := case.label in labels)
            if at in read:
                errors.setdefault(name, []).append(fmean(own in labels for own in read[at]) - hit)
    rows = []
    for name, own in hits.items():
        rate, sample = fmean(own), errors.get(name, [])
        row: Row = {"metric": name, "n": len(own), "audited": len(sample), "automatic": 100 * rate}
        values: list[float | None] = [None] * 3
        if sample:
            missed, wrong = (sum(max(0, sign * error) for error in sample) for sign in (1, -1))
            shifts = (fmean(sample), *shift_interval(missed, wrong, len(sample), len(own)))
            values = [100 * min(1, max(0, rate + shift)) for shift in shifts]
        rows.append(row | dict(zip(("corrected", "ci_low", "ci_high"), values, strict=True)))
    return rows


def _arguments(argv: list[str]) -> argparse.Namespace:
    parser = console.parser(
        __doc__,
        "--predictions predictions/smolvlm-500m.jsonl --sample 100 --output outputs/sheet.csv",
        "--predictions predictions/smolvlm-500m.jsonl --sheet outputs/sheet.csv",
    )
    add = Options(parser)
    add.file("--predictions", "one model's run", required=True)
    way = Options(parser.add_mutually_exclusive_group(required=True))
    way.count("--sample", 1, "draw so many answers")
    way.file("--sheet", "each reader's sheet", nargs="+")
    add.file("--output", "the sheet to write")
    add.count("--seed", 0, "of the sample (default: 0)", default=0)
    add("--model", "of a file that holds several", metavar="NAME")
    add.flag("--json", "with --sheet: print JSON in place of the tables")
    options.add_rule(parser, RULES)
    any_task.add_options(parser)
    args = parser.parse_args(argv)
    if bool(args.sample) != bool(args.output):
        raise InputError("--sample and --output go together. Give both, or --sheet alone.")
    console.warn_unused(parser, args, "json" if args.sample else "seed", "on this step")
    return args


def _shown(case: Audited) -> str:
    """Return the text that a reader judges: the final answer, since tokens can betray the model."""
    return case.answer.reading.final or case.answer.reading.text


def _sheet(cases: Sequence[Audited], count: int, seed: int, *, with_question: bool) -> str:
    roles = dict.fromkeys(role for case in cases for role in case.answer.item.references)
    rows = []
    for case in random.Random(seed).sample(cases, min(count, len(cases))):
        item = case.answer.item
        row = {"id": item.id, "condition": item.condition}
        row |= {"question": item.prompt} if with_question and item.prompt else {}
        row |= {role: " / ".join(item.references.get(role, ())) for role in roles}
        rows.append(
            row | {"answer": _shown(case), "allowed_labels": " | ".join(case.allowed), "label": ""}
        )
    return rows_csv(rows)


def _is_same_answer(cell: str, text: str) -> bool:
    """Excel rewrites what looks like a number or a date, and may lose all but ASCII."""
    ours, theirs = (re.sub("[^a-z]", "", own.lower())[:200] for own in (text, cell))
    return ours == theirs or (len(text) < 25 and bool(re.search(r"\d", text)))


def _readers(
    path: Path, cases: Sequence[Audited], partial: bool
) -> Iterator[tuple[str, dict[int, str]]]:
    """Yield each reader of a sheet, one for a column that starts with `label`, and their labels."""
    places: dict[str, dict[str, int]] = {}
    for at, case in enumerate(cases):
        item = case.answer.item
        places.setdefault(fold_id(item.id), {})[fold_key(item.condition)] = at
    faults, seen, found = Faults(path), dict[int, int](), dict[str, dict[int, str]]()
    for line, cells in spreadsheets.read_table(path, ("id", "label", "answer")):
        row = {fold_key(key): cell for key, cell in cells.items()}
        own = places.get(fold_id(row.get("id")), {})
        only = next(iter(own)) if len(own) == 1 else ""
        if (place := own.get(fold_key(row.get("condition", "")) or only)) is None or place in seen:
            faults.add(line, f"{excerpt(row.get('id'))} is repeated, or is no scored answer.")
            continue
        seen[place] = line
        case = cases[place]
        if not _is_same_answer(row.get("answer", _shown(case)), _shown(case)):
            faults.add(line, f"the run's answer is another: {excerpt(_shown(case))}.")
        names = {fold_key(label): label for label in case.allowed}
        for label in set(_SAME_AS_BOTH).intersection(case.allowed):
            names["both"] = label
        for column in (key for key in row if key.startswith("label") and row[key].strip()):
            if (given := fold_key(row[column])) in names:
                found.setdefault(column, {})[place] = names[given]
            else:
                faults.add(line, f"{excerpt(row[column])} is none of {', '.join(case.allowed)}.")
    faults.check("Mend the labels, and give the run and the options that the sheet was drawn with.")
    if not found:
        raise InputError(f"{path} has no labels. Fill in its `label` column.")
    blank = [line for at, line in seen.items() if all(at not in own for own in found.values())]
    if blank and not partial:
        raise InputError(
            f"{path}: {len(blank):,} of {len(seen):,} rows have no label, on the lines "
            f"{some(blank)}.\n  The hard ones are those that a rule gets wrong. Label them, or "
            "pass --allow-partial."
        )
    for column, labels in found.items():
        name = f"{path}, {column}" if len(found) > 1 else str(path)
        yield name + f" (partial: {len(labels)} of {len(seen)} rows)" * bool(blank), labels


def _findings(cases: Sequence[Audited], readers: dict[str, dict[int, str]]) -> Row:
    read: dict[int, list[str]] = {}
    for labels in readers.values():
        for at, label in labels.items():
            read.setdefault(at, []).append(label)
    between = [(a[at], b[at]) for a, b in combinations(readers.values(), 2) for at in a if at in b]
    return agreement([(cases[at].label, own) for at in read for own in read[at]]) | {
        "readers": {
            name: agreement([(cases[at].label, own) for at, own in labels.items()])
            for name, labels in readers.items()
        },
        "between_readers": agreement(between) if between else None,
        "disagreements": [
            {"id": cases[at].answer.item.name, "automatic": cases[at].label, "readers": labels}
            | {"answer": _shown(cases[at])}
            for at, labels in sorted(read.items())
            if set(labels) != {cases[at].label}
        ],
        "rates": corrected(cases, read),
    }


def _show(found: Row) -> None:
    named = {"with the readers": found}
    if len(found["readers"]) > 1 or any("(partial: " in name for name in found["readers"]):
        named |= {f"with {name}": own for name, own in found["readers"].items()}
    if found["between_readers"]:
        named["between readers"] = found["between_readers"]
    for name, own in named.items():
        kappa = "undefined, with one label" if own["kappa"] is None else f"{own['kappa']:.3f}"
        console.show(f"agreement {name}: {own['agreement']:.1f}% of {own['n']}; kappa {kappa}")
    rows = [
        [row["id"], row["automatic"], ", ".join(row["readers"]), excerpt(row["answer"])]
        for row in found["disagreements"]
    ]
    if rows:
        console.show("\n" + console.table([["id", "ours", "readers", "answer"], *rows], left=4))
    form = "{corrected:.1f} [{ci_low:.1f}, {ci_high:.1f}]"
    columns = ("{metric}", "{automatic:.1f}", "{audited} of {n}")
    rows = [[cell.format_map(row) for cell in columns] for row in found["rates"]]
    for cells, row in zip(rows, found["rates"], strict=True):
        cells.insert(2, form.format_map(row) if row["audited"] else "-")
    header = ["rate (%)", "automatic", "corrected [95%]", "audited"]
    console.show("\n" + console.table([header, *rows]))
    console.show("The intervals are for the labelling error alone, on these very answers.\n")


def main(argv: list[str]) -> int:
    args = _arguments(argv)
    study = runs.side_by_side(
        [(from_file(args.predictions), args.model)], args.scoring, options.choices(args)
    )
    task, cases = (scores := study.scores)[0].task, list(_cases(scores[0]))
    if args.sample:
        text = _sheet(cases, args.sample, args.seed, with_question=not task.prompt)
        if would_change(args.output, text):
            raise InputError(f"{args.output} exists, and may hold labels. Choose another --output.")
        write_files({args.output: text}, inputs=study.inputs)
        count = min(args.sample, len(cases))
        console.show(f"wrote {count:,} of {len(cases):,} answers to {args.output}")
    else:
        readers = {
            name: own
            for path in args.sheet
            for name, own in _readers(path, cases, args.allow_partial)
        }
        found = _findings(cases, readers)
        if few := [r["metric"] for r in found["rates"] if 0 < r["audited"] < min(_FEW, r["n"])]:
            console.warn(
                f"under {_FEW} audited answers correct {some(few)}: read the interval, and not "
                "the rate. Draw more, or narrow the sample with --cohort or --conditions."
            )
        if args.json:
            print(
                json.dumps(captions.about(scores[0]) | found, indent=2)
            )  # in ASCII, for any console
            console.warn(*study.warnings)
            return 0
        _show(found)
    study.sign_off()
    return 0


if __name__ == "__main__":
    sys.exit(console.run(main))
