"""An OTC suite: its requests grouped into target-donor pairs, and the readers' votes."""

import os
import unicodedata
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from console import Faults, excerpt
from records import fingerprint, fold_id, fold_key, read_records, scalar
from releases import STARTER

CONDITIONS = ("O", "G", "T", "N-near", "donor-check")
FIELDS = ("request_id", "target_id", "donor_id", "cohort", "condition")
CATEGORIES = ("target_category", "donor_category")
OFFICIAL = {"cbbf9b1c": "OTC-Bench 0.1.0-rc1"}
RESTORE = "Restore the dataset's file; `benchmark.py verify` checks it."


class Pair(NamedTuple):
    target_id: str
    donor_id: str
    cohort: str
    target: str
    donor: str
    requests: tuple[int, ...]  # positions in Suite.ids, in the order of CONDITIONS
    votes: int = -1  # readers who named the target under T; -1 if nobody reviewed the pair


class Suite(NamedTuple):
    folder: Path
    ids: list[str]
    position: dict[str, int]  # of each folded id in `ids`
    pairs: list[Pair]
    files: list[Path]
    digest: str

    @property
    def has_votes(self) -> bool:
        return len(self.files) > 1

    @property
    def cohorts(self) -> list[str]:
        return sorted({pair.cohort for pair in self.pairs})

    @property
    def categories(self) -> set[str]:
        return {pair.target for pair in self.pairs} | {pair.donor for pair in self.pairs}

    @property
    def name(self) -> str:
        if self.digest in OFFICIAL:
            return OFFICIAL[self.digest]
        return (
            STARTER if self.cohorts == ["starter"] else "custom OTC suite (not the official data)"
        )


def category_name(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def load(folder: Path) -> Suite:
    """Return the suite in a dataset folder, refusing incomplete or inconsistent pairs."""
    files = [folder / "data" / "requests.jsonl"]
    ids, position, pairs = read_requests(files[0])
    if os.path.lexists(path := folder / "data" / "human_votes.jsonl"):
        files.append(path)
        add_votes(path, pairs)
    folded = list(position)
    lines = (
        f"{key[0]} {key[1]} {cohort} {target} {donor} {votes} {' '.join(itemgetter(*at)(folded))}"
        for key, (_, _, cohort, target, donor, at, votes) in pairs.items()
    )
    digest = fingerprint(sorted(lines))
    return Suite(folder, ids, position, list(pairs.values()), files, digest)


def read_requests(path: Path) -> tuple[list[str], dict[str, int], dict[tuple[str, str], Pair]]:
    """Return the ids, their positions, and the pairs in the order of their T requests."""
    faults, get = Faults(path), itemgetter(*FIELDS, *CATEGORIES)
    slot_of = {fold_key(condition): slot for slot, condition in enumerate(CONDITIONS)}
    spelling: dict[str, str] = {}
    fold, text, tidy = cache(fold_id), cache(scalar), cache(lambda c: category_name(scalar(c)))

    @cache
    def labels(
        cohort: object, condition: object, target: object, donor: object
    ) -> tuple[int, tuple[str, str], str]:
        """Return the condition's slot, (cohort, target category) and the donor category."""
        slot = slot_of.get(fold_key(scalar(condition)), -1)
        name = spelling.setdefault(scalar(cohort).lower(), scalar(cohort))
        target, donor = tidy(target), tidy(donor)
        if slot < 0:
            raise ValueError(f"condition {excerpt(condition)} is none of {', '.join(CONDITIONS)}.")
        if not name or not target or (slot > 1 and not donor):
            raise ValueError("the cohort or a category is blank.")
        return slot, (name, target), donor if slot > 1 else ""

    ids: list[str] = []
    lines: list[int] = []
    position: dict[str, int] = {}
    targets: dict[str, tuple[str, str]] = {}
    groups: dict[tuple[str, str], tuple[str, list[int]]] = {}  # O and G have the donor id ""
    heads = []
    for line, row in read_records(path):
        try:
            try:
                request, target_id, donor_id, cohort, condition, target, donor = get(row)
            except KeyError:  # writers that drop nulls leave O and G without donor keys
                row = {"donor_id": None, "donor_category": None} | row
                request, target_id, donor_id, cohort, condition, target, donor = get(row)
            slot, about, donor = labels(cohort, condition, target, donor)
            key = (fold(target_id), fold(donor_id) if donor else "")
            request = request.strip() if type(request) is str else scalar(request)
            if not (folded := fold_id(request)) or not key[0] or (donor and not key[1]):
                raise ValueError("an id is blank.")
            if folded in position:
                raise ValueError(f"{request} repeats line {lines[position[folded]]}.")
            category, slots = groups.get(key) or groups.setdefault(key, (donor, [-1] * 5))
            if slots[slot] >= 0:
                raise ValueError(f"{request} is the same case as line {lines[slots[slot]]}.")
            if targets.setdefault(key[0], about) != about or category != donor:
                raise ValueError(f"{request} differs in cohort or category from its pair's rows.")
        except (KeyError, TypeError, ValueError) as error:
            causes = {KeyError: f"no key {error}.", TypeError: "a field is not text."}
            faults.add(line, causes.get(type(error), str(error)))
            continue
        slots[slot] = position[folded] = len(ids)
        ids.append(request)
        lines.append(line)
        if slot == 2:
            heads.append((key, text(target_id), text(donor_id)))
    faults.check(RESTORE)

    pairs = {}
    for key, target_id, donor_id in heads:
        (cohort, target), (donor, slots) = targets[key[0]], groups[key]
        slots[:2] = groups[key[0], ""][1][:2] if (key[0], "") in groups else (-1, -1)
        pairs[key] = Pair(target_id, donor_id, cohort, target, donor, tuple(slots))
    paired = {target for target, _ in pairs}
    for (target, donor), (_, slots) in groups.items():
        if -1 in slots if donor else target not in paired:
            missing = [c for c, at in zip(CONDITIONS, slots, strict=True) if at < 0]
            lacking = "T" if slots[2] < 0 else ", ".join(missing)
            faults.add(
                lines[max(slots)], f"the pair of {ids[max(slots)]} has no {lacking} request."
            )
    faults.check(RESTORE)
    return ids, position, pairs


def add_votes(path: Path, pairs: dict[tuple[str, str], Pair]) -> None:
    """Give each reviewed pair its number of strict target votes."""
    faults = Faults(path)
    seen: dict[tuple[str, str], int] = {}
    for line, row in read_records(path):
        key = (fold_id(row.get("target_id")), fold_id(row.get("donor_id")))
        votes, readers = scalar(row.get("strict_target_votes")), row.get("readers", 3)
        if key not in pairs:
            faults.add(line, f"no pair has target_id {key[0]!r} and donor_id {key[1]!r}.")
        elif key in seen:
            faults.add(line, f"this pair's votes repeat line {seen[key]}.")
        elif readers not in (3, "3") or votes not in ("0", "1", "2", "3"):
            faults.add(line, "strict_target_votes must be 0 to 3, out of 3 readers.")
        else:
            seen[key] = line
            pairs[key] = Pair(*pairs[key][:6], int(votes))
    faults.check(RESTORE)
