"""An OTC suite: its requests grouped into target-donor pairs, and the readers' votes."""

import os
import sys
import unicodedata
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from ..base import releases
from ..base.console import Faults, InputError, excerpt
from ..base.records import (
    Row,
    fingerprint,
    flatten,
    fold_id,
    fold_key,
    read_records,
    scalar,
    sha256,
)
from ..base.signatures import Signature
from ..rules import object_answers, otc_rules
from ..rules.final_answers import DONOR_PROMPT, OTC_PROMPT
from ..rules.objects import Ledger
from ..rules.rulings import References
from ..scoring.items import Item, ItemKey, Suite
from . import otc_layout
from .otc_layout import CONDITIONS, RESTORE, WITHOUT_DONOR

OFFICIAL = {"cbbf9b1c": "OTC-Bench 0.1.0-rc1"}
LEDGER = "paper/scoring/assertion_core_ledger.json"
_SLOTS = {fold_key(condition): condition for condition in CONDITIONS}
_PairKey = tuple[str, str]  # A target's id and a donor's, each without its case and leading zeros.


class Pair(NamedTuple):
    target_id: str
    donor_id: str
    cohort: str
    target: str
    donor: str
    items: dict[str, Item]  # They are in the order of CONDITIONS.
    votes: int  # So many readers named the target under T. It is -1 if nobody reviewed the pair.

    @property
    def categories(self) -> tuple[str, str]:
        return self.target, self.donor


class Pairs(Suite):
    clusters = "targets"

    def __init__(self, folder: Path) -> None:
        """Read a dataset folder, refusing incomplete or inconsistent pairs."""
        requests = folder / "data/requests.jsonl"
        votes_file = folder / "data/human_votes.jsonl"
        items, pairs = _read_requests(requests)
        super().__init__(folder, requests, items)
        self.location = folder
        self.has_votes = os.path.lexists(votes_file)
        votes = {}
        if self.has_votes:
            self.files.append(votes_file)
            votes = _read_votes(votes_file, pairs)
        # A pair's id is on its request under condition T. With no votes, its count of them is -1.
        self.pairs = {
            by_condition["T"].case: _pair(by_condition, votes.get(key, -1))
            for key, by_condition in pairs.items()
        }
        self.cohorts = sorted({pair.cohort for pair in self.pairs.values()})
        self.categories = {name for pair in self.pairs.values() for name in pair.categories}
        self.has_published_names = are_published(self.categories)
        if not self.has_published_names:
            self.unlisted = self.categories - {
                row.get("category") for row in object_answers.lexicon()
            }
        self.hashes = {path.stem: sha256(path) for path in self.files}

    def check_cohort(self, cohort: str | None) -> None:
        if cohort is not None and cohort not in self.cohorts:
            raise InputError(
                f"{self.files[0]} has no cohort {cohort!r}. Choose from {', '.join(self.cohorts)}, "
                "or name another dataset with --release."
            )

    @cached_property
    def name(self) -> str:
        if self.signature.data in OFFICIAL and not self.signature.inputs:
            return OFFICIAL[self.signature.data]
        if super().is_official:
            return "subset of OTC-Bench (not a benchmark result)"
        is_starter = self.cohorts == ["starter"]
        return releases.STARTER if is_starter else "custom OTC suite (not the official data)"

    @cached_property
    def signature(self) -> Signature:
        """`inputs` tells apart suites that differ only in their prompts or images."""
        data = fingerprint(sorted(map(_scored_words, self.pairs.values())))
        asked = {
            tuple([item.prompt for item in pair.items.values()]) for pair in self.pairs.values()
        }
        images = [
            f"{name} {item.rgb_sha256}" for (name, _), item in self.items.items() if item.rgb_sha256
        ]
        usual = {(*[OTC_PROMPT] * 4, DONOR_PROMPT), ("",) * 5}
        is_download = data in OFFICIAL and not (self.folder / "data" / "otc_build.json").exists()
        if asked <= usual and (is_download or not images):
            return Signature(data=data)
        prompts = sorted([" ".join(prompt.split()) for prompt in of_pair] for of_pair in asked)
        return Signature(data=data, inputs=fingerprint([prompts, sorted(images)]))

    @cached_property
    def fields(self) -> Mapping[str, Row]:
        """Each request's row, read again on demand: a large suite has no room to keep them all."""
        return {scalar(row["request_id"]): row for _, row in read_records(self.files[0])}

    def about(self, item: Item) -> Row:
        """A request's fields are joined by those of its target, its donor and its pair."""
        fields = super().about(item)
        target = self.targets.get(fold_id(item.cluster), {})
        donor = self.donors.get(fold_id(fields.get("donor_id")), {})
        for key, value in target.items():
            if key != "category":
                fields.setdefault(key, value)
        of_donor = {f"donor_{key.removeprefix('donor_')}": value for key, value in donor.items()}
        fields = of_donor | fields
        pair = self.pairs.get(item.case)
        if pair and pair.votes >= 0:
            fields["reader_votes"] = pair.votes
        return fields | otc_layout.geometry(target)

    @cached_property
    def targets(self) -> dict[str, Row]:
        return _described(self.folder, "target")

    @cached_property
    def donors(self) -> dict[str, Row]:
        return _described(self.folder, "donor")

    @property
    def is_official(self) -> bool:
        return self.signature.data in OFFICIAL or super().is_official

    @cached_property
    def ledger(self) -> Ledger:
        """The release's own decisions on single answers under rule A, where a clone has them."""
        path = self.folder / LEDGER
        if not path.exists():
            return ()
        faults = Faults(path)
        decisions = []
        for line, row in read_records(path):
            core, status, named = (row.get(key) for key in ("core", "status", "categories"))
            if isinstance(core, str) and isinstance(status, str) and isinstance(named, list):
                decisions.append((core, status, frozenset(map(scalar, named))))
            else:
                faults.add(line, "needs core, status and a list of categories.")
        faults.check(RESTORE)
        return tuple(decisions)

    def takes_doses(self) -> bool:
        try:
            return any(map(otc_layout.has_room, otc_layout.read_plan(self.folder)[0]))
        except InputError:  # A suite can be scored without the files that it was built from.
            return False

    def recorded(self) -> Row:
        """This covers the categories. The record's dataset_hash covers the prompts and pixels."""
        pairs = (
            (pair.target_id.lower(), pair.donor_id.lower(), *pair.categories)
            for pair in self.pairs.values()
        )
        return {"references": fingerprint(sorted(pairs))}

    def as_parent(self) -> Row:
        """Return what a subset must keep of this suite, to know the records of its runs."""
        return {"suite": self.recorded(), "dataset_hash": self.asked_hash}

    def mismatch(self, record: Row) -> str:
        known = [self.as_parent(), *releases.subset_record(self.folder).get("parents", ())]
        if "suite" in record and all(record["suite"] != suite["suite"] for suite in known):
            return "its targets or donors differ"
        made_on = record.get("settings", {}).get("dataset_hash")
        is_other = made_on and all(made_on != suite["dataset_hash"] for suite in known)
        return "its prompts or images differ" if is_other else ""

    def check_askable(self) -> None:
        if (self.folder / "data" / "model_inputs.jsonl").exists():
            remedy = "The model is asked what requests.jsonl says. Restore the file that changed."
            otc_layout.check_model_inputs(self, remedy)
        if not all(item.prompt and item.media for item in self.items.values()):
            checks = dict.fromkeys(otc_layout.SHOWN_TO_MODELS, otc_layout.is_text)
            otc_layout.read_table(
                self.files[0], checks
            )  # This raises an error that names the line.

    def media(self, item: Item, images: Path | None = None) -> Path:
        request = {"request_id": item.id, "image": item.media}
        return otc_layout.image_path(images or releases.images_folder(self.folder), request)


def are_published(categories: Iterable[str]) -> bool:
    """Return whether the published rules have names for all of some categories."""
    return otc_rules.published_aliases().keys() >= set(categories)


def category_name(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


@cache  # Items with the same categories share one mapping.
def references(condition: str, target: str, donor: str) -> References:
    """Return the categories that an image shows under a condition, by their roles."""
    roles = {"target": target, "donor": "" if condition in WITHOUT_DONOR else donor}
    return {role: (category_name(name),) for role, name in roles.items() if name}


def _described(folder: Path, kind: str) -> dict[str, Row]:
    """Return the rows of targets.jsonl or donors.jsonl by their ids, if the suite has that file."""
    path = folder / "data" / f"{kind}s.jsonl"
    rows = (row for _, row in read_records(path)) if path.exists() else ()
    return {fold_id(row.get(f"{kind}_id")): dict(flatten(row)) for row in rows}


def _scored_words(pair: Pair) -> str:
    """Return all that scoring uses of a pair, as one line for the suite's hash."""
    ids = fold_id(pair.target_id), fold_id(pair.donor_id)
    requests = [item.id for item in pair.items.values()]
    return " ".join([*ids, pair.cohort, *pair.categories, str(pair.votes), *requests]).lower()


def _pair(items: dict[str, Item], votes: int) -> Pair:
    """Return the pair that five requests form, and name their donor by its category from now on."""
    on_target = items["T"]
    (target,), (donor,) = on_target.references.values()
    ordered = {condition: items[condition] for condition in CONDITIONS}
    pair = Pair(on_target.cluster, on_target.donor, on_target.group, target, donor, ordered, votes)
    for (
        item
    ) in items.values():  # The donor's id told the pairs apart, but donors are drawn by kind.
        item.donor = item.donor and donor
    return pair


def _request(row: Row, cohorts: dict[str, str]) -> Item:
    """Return a row of requests.jsonl as an item.

    `cohorts` keeps the first spelling of each cohort, so that its letter case does not matter.
    """
    slot = _SLOTS.get(fold_key(scalar(row["condition"])))
    if not slot:
        known = ", ".join(CONDITIONS)
        raise ValueError(f"condition {excerpt(row['condition'])} is none of {known}.")
    has_donor = slot not in WITHOUT_DONOR  # Writers that drop nulls leave O and G without its keys.
    name = scalar(row["request_id"])
    target_id = sys.intern(scalar(row["target_id"]))
    donor_id = sys.intern(scalar(row["donor_id"])) if has_donor else ""
    if not (name and target_id) or (has_donor and not donor_id):
        raise ValueError("request_id, target_id or donor_id is blank.")
    cohort = scalar(row["cohort"])
    shown = references(slot, scalar(row["target_category"]), scalar(row.get("donor_category")))
    if not cohort or len(shown) < (2 if has_donor else 1):
        raise ValueError("the cohort or a category is blank, or is not text.")
    prompt = row.get("prompt")
    return Item(
        name,
        shown,
        group=cohorts.setdefault(cohort.lower(), cohort),
        cluster=target_id,
        case=sys.intern(f"{target_id} {donor_id}") if has_donor else target_id,
        slot=slot,
        prompt=sys.intern(prompt) if isinstance(prompt, str) else "",
        media=scalar(row.get("image")),
        rgb_sha256=scalar(row.get("rgb_sha256")),
        donor=donor_id,
        is_control=slot == "donor-check",
    )


def _read_requests(path: Path) -> tuple[list[Item], dict[_PairKey, dict[str, Item]]]:
    """Return the requests of a file, and the requests of each target-donor pair by condition.

    Conditions O and G show no donor, so all the pairs of a target share those two requests. In an
    `Item`, the target is the `cluster`, the cohort is the `group` and the condition is the `slot`.
    """
    faults = Faults(path)
    lines: dict[Item, int] = {}
    cohorts: dict[str, str] = {}
    by_key: dict[ItemKey, Item] = {}
    cases: dict[_PairKey, dict[str, Item]] = {}
    folded = cache(fold_id)
    for line, row in read_records(path):
        try:
            item = _request(row, cohorts)
        except (KeyError, ValueError) as error:
            faults.add(line, f"no key {error}." if isinstance(error, KeyError) else str(error))
            continue
        lines[item] = line
        case = cases.setdefault((folded(item.cluster), folded(item.donor)), {})
        first = next(iter(case.values()), item)
        # An earlier request may have the same id, or the same condition in the same pair.
        earlier = by_key.get(item.key) or case.get(item.slot)
        by_key[item.key] = earlier or item
        if earlier:
            faults.add(line, f"{item.id} repeats line {lines[earlier]}.")
        elif item.group != first.group or item.references != first.references:
            faults.add(line, f"{item.id} differs in cohort or category from its pair's rows.")
        else:
            case[item.slot] = item
    faults.check(RESTORE)
    for item, fault in _join_targets(cases):
        faults.add(lines[item], f"the pair of {item.id} {fault}.")
    faults.check(RESTORE)
    return list(lines), dict(sorted(cases.items(), key=lambda pair: lines[pair[1]["T"]]))


def _join_targets(cases: dict[_PairKey, dict[str, Item]]) -> Iterator[tuple[Item, str]]:
    """Move each target's O and G into its pairs. Yield a request of each faulty pair, and why."""
    targets = {name: cases.pop((name, donor)) for name, donor in list(cases) if not donor}
    spellings: dict[str, str] = {}
    for (name, _), case in cases.items():
        *_, last = case.values()
        case |= targets.get(name, {})
        cluster = spellings.setdefault(name, last.cluster)
        for item in case.values():
            item.cluster = cluster
        if len({(item.group, item.references["target"]) for item in case.values()}) > 1:
            yield last, "differs in cohort or category from its O and G requests"
        if len(case) < len(CONDITIONS):
            lacking = next(condition for condition in CONDITIONS if condition not in case)
            yield last, f"has no {lacking} request"
    for name in sorted(targets.keys() - spellings.keys()):
        yield [*targets[name].values()][-1], "has no T request"


def _read_votes(path: Path, pairs: Container[_PairKey]) -> dict[_PairKey, int]:
    """Return each reviewed pair's number of strict target votes."""
    faults = Faults(path)
    votes = {}
    lines: dict[_PairKey, int] = {}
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
