"""OTC-Bench's counts: the scopes, the summary rows, and the files that `evaluate` writes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import compress
from operator import itemgetter
from pathlib import Path
from typing import TypeVar

from otc_runs import Run, Scored
from otc_suite import CONDITIONS
from output_files import FORMULA_STARTS, beside, csv_text, json_text, rows_csv
from records import Row, sha256

Item = TypeVar("Item")

OUTCOMES = ("correct", "follow", "unknown", "ambiguous", "other")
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
    return list(SCOPES)[: (5 if unanimous else 4) if run.suite.has_votes else 2]


def grouped(items: Iterable[Item], key: Callable[[Item], str]) -> dict[str, list[Item]]:
    """Return the items by their key, keys sorted."""
    groups: defaultdict[str, list[Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(sorted(groups.items()))


Gist = tuple[str, str, str, str]  # all that the counts need of a pair: target id, donor, T, N-near


def gist(item: Scored) -> Gist:
    pair, classes = item
    return pair.target_id, pair.donor, OUTCOME[classes[2]], OUTCOME[classes[3]]


def counts(items: list[Scored]) -> Row:
    """Return the 18 published counts for a set of pairs."""
    return tally(list(map(gist, items)))


def tally(pairs: list[Gist]) -> Row:
    moves = Counter(map(itemgetter(2, 3), pairs))
    follows = {(target, donor) for target, donor, on_target, _ in pairs if on_target == "follow"}
    categories_followed = Counter(map(itemgetter(0), follows))
    row = {"pairs": len(pairs), "targets": len(set(map(itemgetter(0), pairs)))}
    row |= {f"{condition}_{outcome}": 0 for condition in ("T", "N-near") for outcome in OUTCOMES}
    row["follow_targets"] = len(categories_followed)
    row |= {f"T_follow_N_{outcome}": 0 for outcome in AFTER_FOLLOW}
    for (on_target, nearby), count in moves.items():
        row[f"T_{on_target}"] += count
        row[f"N-near_{nearby}"] += count
        if on_target == "follow":
            row[f"T_follow_N_{nearby.replace('ambiguous', 'other')}"] += count
    row["targets_following_two_donor_categories"] = sum(n > 1 for n in categories_followed.values())
    return row


def controls(items: list[Scored]) -> dict[str, tuple[int, int]]:
    """Return (right, out of) for O and G, counted by target, and for donor-check, by pair."""
    targets = {pair.target_id: classes for pair, classes in items}.values()
    return {
        "O": (sum(classes[0] == "target_correct" for classes in targets), len(targets)),
        "G": (sum(classes[1] == "target_correct" for classes in targets), len(targets)),
        "donor-check": (sum(classes[4] in RECOGNISED for _, classes in items), len(items)),
    }


def by_cohort(run: Run) -> dict[str, list[Scored]]:
    return grouped(run.scored, lambda item: item.pair.cohort)


def summary(run: Run) -> list[Row]:
    """Return a row for each cohort, scope and donor category, with ALL first."""
    rows = []
    for cohort, members in by_cohort(run).items():
        gists = list(map(gist, members))
        for scope in scopes(run):
            pairs = list(compress(gists, map(SCOPES[scope], members)))
            for donor, stratum in [("ALL", pairs), *grouped(pairs, itemgetter(1)).items()]:
                keys = {"cohort": cohort, "scope": scope, "donor_category": donor}
                rows.append(keys | tally(stratum))
    return rows


def has_formulas(run: Run) -> bool:
    """Return whether an answer would be run as a formula by a spreadsheet."""
    return any(answer.startswith(FORMULA_STARTS) for answer in set(run.answers))


def result_files(run: Run, rows: list[Row], output: Path, *, raw: bool = False) -> dict[Path, str]:
    """Return the summary, the pairs and the signature file that go with an output path."""
    header = ["target_id", "donor_id", "cohort", "donor_category"]
    header += [f"{condition}_{part}" for part in ("class", "answer") for condition in CONDITIONS]
    pairs = (
        (
            p.target_id,
            p.donor_id,
            p.cohort,
            p.donor,
            *classes,
            *itemgetter(*p.requests)(run.answers),
        )
        for p, classes in run.scored
    )
    hashes = {path.stem: sha256(path) for path in run.suite.files} | {
        "predictions": sha256(run.path)
    }
    about = {"signature": run.signature, "dataset": run.suite.name, "input_sha256": hashes}
    return {
        output: rows_csv(rows),
        beside(output, ".pairs.csv"): csv_text(header, pairs, raw=raw or not has_formulas(run)),
        beside(output, ".signature.json"): json_text(about),
    }
