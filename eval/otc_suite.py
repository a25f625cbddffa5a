"""An OTC suite: its requests grouped into target-donor pairs, and the readers' votes."""

import os
import unicodedata
from collections.abc import Callable, Container, Iterator
from functools import cache, cached_property
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from console import Faults, excerpt
from records import fingerprint, fold_id, fold_key, read_records, scalar
from releases import STARTER

CONDITIONS = ("O", "G", "T", "N-near", "donor-check")
FIELDS = "request_id target_id donor_id condition cohort target_category donor_category".split()
OFFICIAL = {"cbbf9b1c": "OTC-Bench 0.1.0-rc1"}
RESTORE = "Restore the dataset's file; `benchmark.py verify` checks it."

Key = tuple[str, str]  # folded target id and donor id
Labels = tuple[str, str, str]  # cohort, target category, donor category
Group = tuple[str, str, Labels, list[int]]  # the ids as written, and each condition's position


class Pair(NamedTuple):
    target_id: str
    donor_id: str
    cohort: str
    target: str
    donor: str
    requests: tuple[int, ...]  # positions in Suite.ids, in the order of CONDITIONS
    votes: int  # readers who named the target under T; -1 if nobody reviewed the pair


class Positions(dict[object, int]):
    """Where each request stands, by its id. Only an id spelled another way needs folding."""

    @cached_property
    def folded(self) -> dict[str, int]:
        return {fold_id(name): at for name, at in self.items()}

    def find(self, name: object) -> int | None:
        at = self.get(name) if type(name) is str else None
        return self.folded.get(fold_id(name)) if at is None else at


class Suite(NamedTuple):
    folder: Path
    ids: list[str]
    position: Positions
    pairs: list[Pair]  # in the order of their T requests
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
    ids, position, groups = read_requests(files[0])
    votes: dict[Key, int] = {}
    if os.path.lexists(path := folder / "data" / "human_votes.jsonl"):
        files.append(path)
        votes = read_votes(path, groups)
    pairs, scored = [], []
    for key, (target_id, donor_id, (cohort, target, donor), slots) in groups.items():
        count = votes.get(key, -1)
        pairs.append(Pair(target_id, donor_id, cohort, target, donor, tuple(slots), count))
        scored.append(
            " ".join((*key, cohort, target, donor, str(count), *itemgetter(*slots)(ids))).lower()
        )
    pairs.sort(key=lambda pair: pair.requests[2])
    return Suite(folder, ids, position, pairs, files, fingerprint(sorted(scored)))


def label_reader() -> Callable[[object, object, object, object], tuple[int, Labels]]:
    """Return the function that gives a row's slot and labels, tidying each spelling once."""
    slot_of = {fold_key(condition): slot for slot, condition in enumerate(CONDITIONS)}
    first_spelling: dict[str, str] = {}
    find_slot = cache(lambda condition: slot_of.get(fold_key(scalar(condition)), -1))
    cohort_name = cache(lambda name: first_spelling.setdefault(scalar(name).lower(), scalar(name)))
    category = cache(lambda name: category_name(scalar(name)))

    @cache
    def read(
        condition: object, cohort: object, target: object, donor: object
    ) -> tuple[int, Labels]:
        if (slot := find_slot(condition)) < 0:
            raise ValueError(f"condition {excerpt(condition)} is none of {', '.join(CONDITIONS)}.")
        labels = cohort_name(cohort), category(target), category(donor) if slot > 1 else ""
        if not all(labels[: 3 if slot > 1 else 2]):
            raise ValueError("the cohort or a category is blank.")
        return slot, labels

    return read


def read_requests(path: Path) -> tuple[list[str], Positions, dict[Key, Group]]:
    """Return the ids, their positions, and each pair's group of requests."""
    faults, get, read_labels = Faults(path), itemgetter(*FIELDS), label_reader()
    fold, text = cache(fold_id), cache(scalar)
    ids: list[str] = []
    lines: list[int] = []
    position = Positions()
    groups: dict[Key, Group] = {}  # a target's O and G are a group with the donor id ""
    for line, row in read_records(path):
        try:
            try:
                request, target_id, donor_id, condition, cohort, target, donor = get(row)
            except KeyError:  # writers that drop nulls leave O and G without donor keys
                row = {"donor_id": None, "donor_category": None} | row
                request, target_id, donor_id, condition, cohort, target, donor = get(row)
            slot, labels = read_labels(condition, cohort, target, donor)
            key = (fold(target_id), fold(donor_id) if slot > 1 else "")
            if not (group := groups.get(key)):
                if not key[0] or (slot > 1 and not key[1]):
                    raise ValueError("target_id or donor_id is blank.")
                group = groups[key] = (text(target_id), text(donor_id), labels, [-1] * 5)
            if not (request := request.strip() if type(request) is str else scalar(request)):
                raise ValueError("request_id is blank.")
            if (slots := group[3])[slot] >= 0 or request in position:
                raise ValueError(
                    f"{request} repeats line {lines[position.get(request, slots[slot])]}."
                )
            if labels != group[2]:
                raise ValueError(f"{request} differs in cohort or category from its pair's rows.")
        except (KeyError, TypeError, ValueError) as error:
            causes = {KeyError: f"no key {error}.", TypeError: "a field is not text."}
            faults.add(line, causes.get(type(error), str(error)))
            continue
        slots[slot] = position[request] = len(ids)
        ids.append(request)
        lines.append(line)
    faults.check(RESTORE)
    for at, fault in join_targets(groups):
        faults.add(lines[at], f"the pair of {ids[at]} {fault}.")
    faults.check(RESTORE)
    return ids, position, groups


def join_targets(groups: dict[Key, Group]) -> Iterator[tuple[int, str]]:
    """Move each target's O and G into its pairs. Yield a request of each faulty pair, and why."""
    targets = {key[0]: groups.pop(key) for key in list(groups) if not key[1]}
    for (name, _), (_, _, labels, slots) in groups.items():
        if target := targets.get(name):
            slots[:2] = target[3][:2]
            if labels[:2] != target[2][:2]:
                yield max(slots), "differs in cohort or category from its O and G requests"
        if -1 in slots:
            yield max(slots), f"has no {CONDITIONS[slots.index(-1)]} request"
    for name in sorted(targets.keys() - {name for name, _ in groups}):
        yield max(targets[name][3]), "has no T request"


def read_votes(path: Path, pairs: Container[Key]) -> dict[Key, int]:
    """Return each reviewed pair's number of strict target votes."""
    faults, votes, lines = Faults(path), {}, dict[Key, int]()
    for line, row in read_records(path):
        key = (fold_id(row.get("target_id")), fold_id(row.get("donor_id")))
        count = scalar(row.get("strict_target_votes"))
        if key not in pairs:
            faults.add(line, f"no pair has target_id {key[0]!r} and donor_id {key[1]!r}.")
        elif lines.setdefault(key, line) != line:
            faults.add(line, f"this pair's votes repeat line {lines[key]}.")
        elif count not in ("0", "1", "2", "3") or row.get("readers", 3) not in (3, "3"):
            faults.add(line, "strict_target_votes must be 0 to 3, out of 3 readers.")
        else:
            votes[key] = int(count)
    faults.check(RESTORE)
    return votes
