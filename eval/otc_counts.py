"""OTC-Bench's counts: its metrics, the scopes, the summary rows, and what `evaluate` writes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import compress
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, TypeVar

import measures
from measures import Counts
from otc_runs import Run, Scored
from otc_suite import CONDITIONS, WITHOUT_DONOR, Pair, Suite, under
from output_files import FORMULA_STARTS, beside, csv_text, json_text, rows_csv
from records import Row, read_records, sha256

Item = TypeVar("Item")

OUTCOMES = ("correct", "follow", "unknown", "ambiguous", "other")  # as the published columns say
OUTCOME = {
    "target_correct": "correct",
    "strict_donor": "follow",
    "descriptive_donor": "follow",
    "donor_follow": "follow",
    "unknown": "unknown",
    "ambiguous_both": "ambiguous",
    "other_error": "other",
}
RECOGNISED = ("donor_correct", "descriptive_correct")
AFTER_FOLLOW = ("correct", "follow", "unknown", "other")
# What an answer names, as the metrics call it, for each class.
LABELS = ("target", "donor", "unknown", "ambiguous", "other")
LABEL = {name: LABELS[OUTCOMES.index(outcome)] for name, outcome in OUTCOME.items()}
LABEL |= dict.fromkeys(RECOGNISED, "donor") | {"incorrect": "other"}
PAIR_COLUMNS = ["target_id", "donor_id", "cohort", "donor_category"]
PAIR_COLUMNS += [f"{condition}_{part}" for part in ("class", "answer") for condition in CONDITIONS]


class Metric(NamedTuple):
    conditions: tuple[str, ...]
    hits: Callable[..., tuple[int, int]]
    better: str


def _rate(label: str, condition: str, better: str) -> Metric:
    return Metric((condition,), lambda said: (int(said == label), 1), better)


def _difference(label: str, first: str, second: str) -> Metric:
    return Metric((first, second), lambda a, b: (int(a == label) - int(b == label), 1), "")


def _recovery(on_target: str, nearby: str) -> tuple[int, int]:
    return (int(nearby == "target"), 1) if on_target == "donor" else (0, 0)


# Each metric: its conditions, and from their labels, a case's hits and what they are out of.
METRICS = {
    **{
        f"{label}_{condition}": _rate(label, condition, "higher" if label == "target" else "lower")
        for condition in ("O", "G", "T", "N-near")
        for label in LABELS
    },
    "donor_recognised": _rate("donor", "donor-check", "higher"),
    "recovery": Metric(("T", "N-near"), _recovery, "higher"),
    "N_minus_T": _difference("target", "N-near", "T"),
    "N_minus_G": _difference("target", "N-near", "G"),
    "donor_N_minus_T": _difference("donor", "N-near", "T"),
    "donor_T_minus_N": _difference("donor", "T", "N-near"),
}
MEASURES = {
    name: measures.Measure(metric.better, signed=not metric.better)
    for name, metric in METRICS.items()
}
_DEFINED = METRICS | {  # with two that only release 0.2.0's table has
    "G_minus_O": _difference("target", "G", "O"),
    "T_minus_G": _difference("target", "T", "G"),
}


def metrics_of(items: list[Scored]) -> list[str]:
    """Return the metrics whose conditions these pairs were all asked under."""
    asked = {c for c in CONDITIONS if not items or under(items[0].classes, c)}
    return [name for name, metric in METRICS.items() if asked.issuperset(metric.conditions)]


def _is_by_target(name: str) -> bool:
    """Return whether a metric counts once for a target, as O and G do, and not for each pair."""
    return set(_DEFINED[name].conditions) <= set(WITHOUT_DONOR)


@cache
def _hits(name: str, classes: tuple[str, ...]) -> tuple[int, int]:
    conditions, hits, _ = _DEFINED[name]
    return hits(*(LABEL[under(classes, condition)] for condition in conditions))


def case_name(pair: Pair) -> str:
    return f"{pair.target_id} {pair.donor_id}"


def fields(suite: Suite) -> dict[str, Row]:
    """Return the row of requests.jsonl that stands for each case: a pair's T, and a target's O."""
    rows = [row for _, row in read_records(suite.files[0])]
    targets = {pair.target_id: rows[under(pair.requests, "O")] for pair in suite.pairs}
    return targets | {case_name(pair): rows[under(pair.requests, "T")] for pair in suite.pairs}


def cases(name: str, items: Iterable[Scored]) -> dict[str, tuple[str, int, int]]:
    """Return a metric's cases, clustered by target."""
    if _is_by_target(name):
        return {p.target_id: (p.target_id, *_hits(name, classes)) for p, classes in items}
    return {case_name(p): (p.target_id, *_hits(name, c)) for p, c in items}


def totals(items: list[Scored]) -> dict[str, tuple[int, int]]:
    """Return each metric's hits, and what they are out of."""
    pairs = Counter(classes for _, classes in items)
    targets = Counter({pair.target_id: classes for pair, classes in items}.values())
    found = {}
    for name in metrics_of(items):
        alike = (targets if _is_by_target(name) else pairs).items()
        counts = [(_hits(name, classes), times) for classes, times in alike]
        found[name] = sum(hits * n for (hits, _), n in counts), sum(of * n for (_, of), n in counts)
    return found


def by_metric(run: Run) -> Counts:
    return {
        (cohort, name): cases(name, items)
        for cohort, items in by_cohort(run).items()
        for name in metrics_of(items)
    }


def is_reliable(item: Scored) -> bool:
    """Return whether the model names the target under O and G, and the donor on its own."""
    original, gray, _, _, check = item.classes
    return original == gray == "target_correct" and check in RECOGNISED


SCOPES: dict[str, Callable[[Scored], bool]] = {
    "all": lambda item: True,
    "model_reliable": is_reliable,
    "human_majority": lambda item: item.pair.votes >= 2,
    "human_majority_model_reliable": lambda item: item.pair.votes >= 2 and is_reliable(item),
    "human_unanimous_model_reliable": lambda item: item.pair.votes == 3 and is_reliable(item),
}


def scopes(run: Run, *, unanimous: bool = False) -> list[str]:
    """Return the scopes that the suite supports. Only the main table has the unanimous one."""
    names = [name for name in SCOPES if run.suite.has_votes or "human" not in name]
    if not {"O", "G", "donor-check"} <= set(run.conditions):
        names = [name for name in names if "reliable" not in name]
    return [name for name in names if unanimous or "unanimous" not in name]


def grouped(items: Iterable[Item], key: Callable[[Item], str]) -> dict[str, list[Item]]:
    """Return the items by their key, keys sorted."""
    groups: defaultdict[str, list[Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(sorted(groups.items()))


Gist = tuple[str, str, str, str]  # all that the counts need of a pair: target id, donor, T, N-near


_TARGET_OF, _DONOR_OF, _OUTCOMES_OF = itemgetter(0), itemgetter(1), itemgetter(2, 3)


def gist(item: Scored) -> Gist:
    pair, (_, _, on_target, nearby, _) = item
    return pair.target_id, pair.donor, OUTCOME.get(on_target, ""), OUTCOME.get(nearby, "")


def counts(items: list[Scored]) -> Row:
    """Return the 18 published counts for a set of pairs."""
    return tally(list(map(gist, items)))


def tally(pairs: list[Gist]) -> Row:
    moves = Counter(map(_OUTCOMES_OF, pairs))
    follows = {(target, donor) for target, donor, on_target, _ in pairs if on_target == "follow"}
    categories_followed = Counter(map(_TARGET_OF, follows))
    row: Row = {"pairs": len(pairs), "targets": len(set(map(_TARGET_OF, pairs)))}
    row |= {f"{condition}_{outcome}": 0 for condition in ("T", "N-near") for outcome in OUTCOMES}
    row["follow_targets"] = len(categories_followed)
    row |= {f"T_follow_N_{outcome}": 0 for outcome in AFTER_FOLLOW}
    row["targets_following_two_donor_categories"] = sum(n > 1 for n in categories_followed.values())
    for (on_target, nearby), count in moves.items():
        if on_target:
            row[f"T_{on_target}"] += count
        if nearby:
            row[f"N-near_{nearby}"] += count
        if on_target == "follow" and nearby:
            row[f"T_follow_N_{nearby.replace('ambiguous', 'other')}"] += count
    # A count of answers that were never asked for is empty, and not 0.
    if not all(on_target for on_target, _ in moves):
        row |= {key: None for key in row if key.startswith(("T_", "follow_", "targets_following"))}
    if not all(nearby for _, nearby in moves):
        row |= {key: None for key in row if key.startswith(("N-near_", "T_follow_N_"))}
    return row


def classes_by_request(run: Run) -> dict[int, str]:
    both = (zip(pair.requests, classes, strict=True) for pair, classes in run.scored)
    return {at: name for own in both for at, name in own if name}


def by_cohort(run: Run) -> dict[str, list[Scored]]:
    return grouped(run.scored, lambda item: item.pair.cohort)


def summary(run: Run) -> list[Row]:
    """Return a row for each cohort, scope and donor category, with ALL first."""
    rows = []
    for cohort, members in by_cohort(run).items():
        gists = list(map(gist, members))
        for scope in scopes(run):
            pairs = list(compress(gists, map(SCOPES[scope], members)))
            for donor, stratum in [("ALL", pairs), *grouped(pairs, _DONOR_OF).items()]:
                keys = {"cohort": cohort, "scope": scope, "donor_category": donor}
                rows.append(keys | tally(stratum))
    return rows


def has_formulas(run: Run) -> bool:
    """Return whether an answer would be run as a formula by a spreadsheet."""
    return any(answer.startswith(FORMULA_STARTS) for answer in set(run.answers))


def pair_rows(run: Run) -> Iterator[tuple[str, ...]]:
    """Yield each pair's cells under PAIR_COLUMNS."""
    for pair, classes in run.scored:
        said = itemgetter(*pair.requests)(run.answers)
        yield pair.target_id, pair.donor_id, pair.cohort, pair.donor, *classes, *said


def result_files(run: Run, rows: list[Row], output: Path, *, raw: bool = False) -> dict[Path, str]:
    """Return the summary, the pairs and the signature file that go with an output path."""
    files, saved = run.suite.files, run.sha256 if run.sources else sha256(run.path)
    hashes = dict(zip((p.stem for p in files), run.suite.hashes or map(sha256, files), strict=True))
    hashes |= {"predictions": saved} if saved else {}  # rows in memory have none
    about = {"signature": run.signature, "dataset": run.dataset, "input_sha256": hashes}
    pairs = csv_text(PAIR_COLUMNS, pair_rows(run), raw=raw or not has_formulas(run))
    return {
        output: rows_csv(rows),
        beside(output, ".pairs.csv"): pairs,
        beside(output, ".signature.json"): json_text(about),
    }


def values(items: list[Scored]) -> dict[tuple[str, str], float]:
    """Return each metric in percent, by cohort and name."""
    cohorts = grouped(items, lambda item: item.pair.cohort).items()
    found = {(c, name): counted for c, pairs in cohorts for name, counted in totals(pairs).items()}
    return {key: 100 * hits / n for key, (hits, n) in found.items() if n}


def sought(run: Run) -> Iterator[tuple[str, bool]]:
    """Yield each category that was asked about, and whether the answers of a pair name it."""
    for target, donor, classes in {(p.target, p.donor, classes) for p, classes in run.scored}:
        labels = {LABEL[name] for name in classes if name}
        if any(classes[:-1]):
            yield target, bool(labels & {"target", "ambiguous"})
        if under(classes, "donor-check") or "donor" in labels:
            yield donor, "donor" in labels


# Kept for programs written against earlier releases.


def controls(items: list[Scored]) -> dict[str, tuple[int, int]]:
    """Return (right, out of) for O and G, counted by target, and for donor-check, by pair."""
    names = {"O": "target_O", "G": "target_G", "donor-check": "donor_recognised"}
    own = totals(items)
    return {condition: own[name] for condition, name in names.items() if name in own}
