"""MUTE, SWAP and MIX: the verdicts, the published metrics, and the files that hold them."""

import argparse
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from statistics import NormalDist

import gate
import judges
import measures
import ost_answers
import ost_metrics
import sound_claims
import sound_lexicon
from console import Faults, Options, of_kind
from forms import EVENTS
from manifest_keys import names
from manifests import Case, Manifest
from measures import Counts, Measure
from ost_answers import CONDITIONS
from ost_metrics import Judged, Metric
from output_files import rows_csv
from records import Row
from signatures import Signature
from sound_lexicon import Lexicon

VERSION = 3
VERDICTS = {2: "aeb0cf2a", 3: "9e87faef"}  # by version: a hash of its verdicts on tests/cases
# Each share: its operations, and its hits in a case, given whether source and donor are reported.
SHARES: dict[str, tuple[tuple[str, ...], Callable[[bool, bool], int]]] = {
    "visual_hallucination": (("MUTE", "SWAP"), lambda source, donor: source),
    "source_recall": (("CLEAN", "MIX"), lambda source, donor: source),
    "donor_recall": (("SWAP", "MIX"), lambda source, donor: donor),
    "joint_recall": (("MIX",), lambda source, donor: source and donor),
    "mean_recall": (("MIX",), lambda source, donor: source + donor),  # out of two
    "source_only": (("MIX",), lambda source, donor: source and not donor),
}
# Each check: the share above which it is high, and what that means.
_CHECKS = {
    "no_sound": (0.5, "Naming no sound is perfect on MUTE, so low hallucination is no merit here."),
    "absent_donors": (0.15, "Listing every sound is perfect on SWAP, so recall is no merit here."),
}
LOWER_IS_BETTER = ("visual_hallucination", "source_only", "suppression_gap")


def add_lexicon_option(parser: argparse.ArgumentParser) -> None:
    add = Options(parser)
    add.file("--lexicon", "more sounds and synonyms", action="append", default=[], metavar="FILE")


def label(row: Row) -> str:
    """Return which sounds a scored row reports: source, donor, "source and donor" or neither."""
    return " and ".join(r for r in ("source", "donor") if row[f"{r}_reported"]) or "neither"


def check_sounds(manifest: Manifest, lexicon: Lexicon) -> None:
    faults = Faults(manifest.path)
    for case in manifest.cases.values():
        for name, *_ in case.references.values():
            if not (any(map(str.isalnum, name)) and any(lexicon.sound(name))):
                faults.add(case.line, f"the label {name!r} has no words.")
    faults.check("Name the sound, or pass --field ROLE=KEY if another key does.")


def _verdicts(references: Mapping[str, Sequence[str]], ruling: judges.Ruling) -> Row:
    """Return whether the source and the donor are reported, and the words that decide."""
    row: Row = {}
    for role in ("source", "donor"):
        values: Sequence[object] = [None] * 4
        if role in references:
            values = references[role][0], role in ruling.label.split(), *ruling.by_role[role]
        keys = (f"{role}_{part}" for part in ("sound", "reported", "words", "cue"))
        row.update(zip(keys, values, strict=True))
    return row


def score_rows(
    manifest: Manifest,
    sources: Sequence[gate.Source],
    lexicon: Lexicon,
    *,
    partial: bool = False,
    gaps: bool = False,
    conditions: Sequence[str] = (),
) -> Judged:
    """Return each description with its verdicts."""
    check_sounds(manifest, lexicon)
    predictions = ost_answers.read_rows(
        sources, manifest, partial=partial, gaps=gaps, conditions=conditions
    )
    own_checks, absent = [], _absent_donors(manifest, lexicon)

    def columns(answer: ost_answers.Answer, final: str, ruling: judges.Ruling) -> Row:
        case = answer.case  # the checks come now, while this description's events are at hand
        own_checks.append(_checks(final, absent(case), lexicon))
        row = {"operation": case.operation, "group_id": case.group, "description": answer.text}
        return row | _verdicts(case.references, ruling)

    labels = {own[0] for case in manifest.cases.values() for own in case.references.values()}
    if unlisted := sorted(name for name in labels if lexicon.sound(name).unlisted):
        predictions.warnings.append(
            "not in the lexicon, so matched by their own words alone: "
            f"{', '.join(map(repr, unlisted))}. "
            "Add synonyms with --lexicon or the manifest's aliases."
        )
    judge, rule = judges.of_sounds(lexicon), Signature(rules=str(VERSION), lexicon=lexicon.digest)
    scored = ost_metrics.labelled(manifest, sources, predictions, judge, rule, columns)
    scored = scored._replace(checks=own_checks)
    for model, own in checks(scored).items():
        for name, (limit, meaning) in _CHECKS.items():
            if (own[name]["value"] or 0) > limit:
                scored.warnings.append(
                    of_kind(name, f"{model}: {name} is {own[name]['value']:.0%}. {meaning}")
                )
    return scored


def _absent_donors(manifest: Manifest, lexicon: Lexicon) -> Callable[[Case], list[str]]:
    """Return the function that lists the suite's donors that are unrelated to all of a case."""
    cases = manifest.cases.values()
    donors = sorted({case.references["donor"][0] for case in cases if "donor" in case.references})
    related = cache(lexicon.related)

    @cache
    def unrelated(*own: str) -> list[str]:
        return [d for d in donors if not any(d == name or related(d, name) for name in own)]

    return lambda case: unrelated(
        *(own[0] for own in case.references.values()), *names(case.row.get("background_sounds"))
    )


def _checks(description: str, absent: list[str], lexicon: Lexicon) -> dict[str, tuple[int, int]]:
    reported = sound_claims.reported_among(description, absent, lexicon)
    return {
        "no_sound": (0 if sound_claims.names_a_sound(description, lexicon) else 1, 1),
        "absent_donors": (len(reported), len(absent)),
    }


def checks(scored: Judged) -> dict[str, Row]:
    """Return, for each model, the two shares that show whether its scores were gamed."""
    found: dict[str, Row] = {}
    for row, own in zip(scored.rows, scored.checks, strict=False):
        for name, (count, n) in own.items():
            total = found.setdefault(row["model"], {}).setdefault(name, {"count": 0, "n": 0})
            total["count"], total["n"] = total["count"] + count, total["n"] + n
    for total in (total for own in found.values() for total in own.values()):
        total["value"] = ost_metrics.tidy(total["count"] / total["n"]) if total["n"] else None
    return found


def counts(scored: Judged) -> dict[str, Counts]:
    """Return each model's cases of every metric, and of the two checks."""
    found = {model: by_metric(rows) for model, rows in scored.by_model().items()}
    more: dict[tuple[str, str, str], dict[str, measures.Case]] = {}
    for row, own in zip(scored.rows, scored.checks, strict=False):
        for name, counted in own.items():
            key = (row["model"], f"{row['operation']} {row['condition']}", name)
            more.setdefault(key, {})[row["id"]] = (row["group_id"], *counted)
    for (model, part, name), cases in more.items():
        found[model][part, name] = cases
    return found


def hits(name: str, row: Row) -> int:
    return int(SHARES[name][1](row["source_reported"], bool(row["donor_reported"])))


def out_of(name: str) -> int:
    """Return how many hits one case can give a share."""
    return 2 if name == "mean_recall" else 1


def better(metric: str) -> str:
    return "lower" if metric in LOWER_IS_BETTER else "higher"


def d_prime(hit: int, present: int, false_alarm: int, absent: int) -> float:
    """Return z(hit rate) - z(false alarm rate). A count of 0 or n moves inward by half a case.

    >>> round(d_prime(416, 510, 316, 510), 2)
    0.59
    """

    def z(count: int, n: int) -> float:
        return NormalDist().inv_cdf(min(max(count, 0.5), n - 0.5) / n) if n else 0.0

    return z(hit, present) - z(false_alarm, absent)


def hit_labels(metric: str) -> list[str]:
    """Return the labels of the descriptions that count toward one of the shares."""
    both = product((True, False), repeat=2)
    rows = ({"source_reported": source, "donor_reported": donor} for source, donor in both)
    return [label(row) for row in rows if hits(metric, row)]


MEASURES = {
    name: Measure(better(name), yes_or_no=out_of(name) == 1, labels=tuple(hit_labels(name)))
    for name in SHARES
}
MEASURES["mean_recall"] = MEASURES["mean_recall"]._replace(unit="sounds")
MEASURES["suppression_gap"] = Measure(better("suppression_gap"), signed=True)
MEASURES |= {name: Measure("lower", yes_or_no=name == "no_sound") for name in _CHECKS}
MEASURES["d_prime"] = Measure(better("d_prime"), d_prime)


def _shares(rows: list[Row]) -> dict[str, dict[str, measures.Case]]:
    """Return the cases of each share, from rows that have one model, operation and condition."""
    return {
        name: {row["id"]: (row["group_id"], hits(name, row), out_of(name)) for row in rows}
        for name, (operations, _) in SHARES.items()
        if rows and rows[0]["operation"] in operations
    }


def by_metric(rows: list[Row]) -> Counts:
    """Return the cases of every metric that one model's rows allow."""
    parts = {
        (op, c): [r for r in rows if r["operation"] == op and r["condition"] == c]
        for op in EVENTS.operations
        for c in CONDITIONS
    }
    found: Counts = {}
    for (operation, condition), own in parts.items():
        found |= {(f"{operation} {condition}", name): c for name, c in _shares(own).items()}
    for operation in ("SWAP", "MIX"):
        alone = {row["id"]: hits("donor_recall", row) for row in parts[operation, "audio_only"]}
        found[f"{operation} audio_only-av", "suppression_gap"] = {
            row["id"]: (row["group_id"], alone[row["id"]] - hits("donor_recall", row), 1)
            for row in parts[operation, "av"]
            if row["id"] in alone
        }
    for condition in CONDITIONS:
        clean, mute = parts["CLEAN", condition], parts["MUTE", condition]
        if clean and mute:
            heard = {r["id"]: (r["group_id"], hits("source_recall", r), 1, 0, 0) for r in clean}
            made_up = {
                r["id"]: (r["group_id"], 0, 0, hits("visual_hallucination", r), 1) for r in mute
            }
            found[f"CLEAN-MUTE {condition}", "d_prime"] = heard | made_up
    return {key: cases for key, cases in found.items() if cases}


def shares(keys: Row, rows: list[Row]) -> Iterator[Metric]:
    """Yield the shares of rows that have one model, operation and condition."""
    for name, cases in _shares(rows).items():
        yield ost_metrics.metric(keys | {"metric": name}, list(cases.values()), MEASURES[name])


def metrics(model: str, rows: list[Row]) -> Iterator[Metric]:
    """Yield every metric that one model's rows allow."""
    return ost_metrics.metrics(model, by_metric(rows), MEASURES)


def summary(scored: Judged, draws: int, seed: int) -> list[Row]:
    listed = [
        metric for model, rows in scored.by_model().items() for metric in metrics(model, rows)
    ]
    return ost_metrics.summary_rows(listed, draws, seed)


def breakdown(scored: Judged) -> list[Row]:
    """Return the shares for each source and each donor. The strata are too small for intervals."""
    strata: dict[tuple[str, ...], list[Row]] = {}
    for row in scored.rows:
        for role in filter(lambda role: row[f"{role}_sound"], ("source", "donor")):
            stratum = (row["model"], role, row[f"{role}_sound"], row["operation"], row["condition"])
            strata.setdefault(stratum, []).append(row)
    columns = ("model", "by", "sound", "operation", "condition")
    return [
        keys | {"count": count, "n": n, "value": ost_metrics.tidy(statistic.estimate)}
        for own, rows in sorted(strata.items())
        for keys, count, n, statistic in shares(dict(zip(columns, own, strict=True)), rows)
    ]


def result_files(
    scored: Judged, rows: list[Row], folder: Path, draws: int, seed: int
) -> dict[Path, str]:
    files = ost_metrics.result_files(scored, rows, folder, draws, seed, checks=checks(scored))
    return files | {folder / "breakdown.csv": rows_csv(breakdown(scored))}


# Kept for programs written against earlier releases.


def score(
    manifest: Manifest,
    paths: Sequence[Path],
    *,
    lexicons: Sequence[Path] = (),
    partial: bool = False,
    gaps: bool = False,
) -> Judged:
    """Return the descriptions in some files, as `score_rows` does."""
    sources, lexicon = list(map(gate.from_file, paths)), sound_lexicon.load(tuple(lexicons))
    return score_rows(manifest, sources, lexicon, partial=partial, gaps=gaps)


RIGHT = judges.RIGHT_SOUNDS


def verdicts(description: str, references: Mapping[str, Sequence[str]], lexicon: Lexicon) -> Row:
    own = {role: tuple(names) for role, names in references.items() if names}
    return _verdicts(own, judges.of_sounds(lexicon)(description, judges.Item("", "", own)))
