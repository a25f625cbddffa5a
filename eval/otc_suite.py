"""An OTC suite: its requests grouped into target-donor pairs, and the readers' votes."""

import os
import unicodedata
from array import array
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import compress
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, TypeVar

import parts
from console import Faults, InputError, excerpt
from final_answers import DONOR_PROMPT, OTC_PROMPT
from forms import OTC
from judges import Item, otc_item
from records import Row, fingerprint, fold_id, fold_key, read_json, read_records, scalar, sha256
from releases import STARTER

CONDITIONS = OTC.conditions
WITHOUT_DONOR = ("O", "G")  # asked once for a target, and shared by its pairs
LATER_COHORT, LATER_CONDITIONS, TOKEN_CAP = "new_500", CONDITIONS[:4], 32  # of the later releases
OFFICIAL = {"cbbf9b1c": "OTC-Bench 0.1.0-rc1"}
RESTORE = "Restore the dataset's file; `benchmark.py verify` checks it."
_LEDGER = "paper/scoring/assertion_core_ledger.json"
_BLANK = "request_id, target_id or donor_id is blank."
_ABSENT = -1  # the position of a request that has not been seen

_Value = TypeVar("_Value")
Key = tuple[str, str]  # folded target id and donor id
Labels = tuple[str, str, str]  # cohort, target category, donor category
# A pair, or a target's O and G, as it is read: target id, donor id, labels, and its requests'
# positions in the order of CONDITIONS.
Group = tuple[str, str, Labels, list[int]]


def under(values: Sequence[_Value], condition: str) -> _Value:
    """Return a condition's value, of five that stand in the order of CONDITIONS."""
    return values[CONDITIONS.index(condition)]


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
    digest: str  # of what scoring uses
    prompts: Sequence[str] = ()  # by position; "" where the dataset has none
    pixels: Sequence[str] = ()  # likewise, each image's rgb_sha256
    inputs: str = ""  # a hash of those two; "" for the official release, or if it has neither
    hashes: tuple[str, ...] = ()  # of `files`, when they were read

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
    def items(self) -> dict[int, Item]:
        """Each request, by its position."""
        prompts = self.prompts or [""] * len(self.ids)
        return {
            at: otc_item(self.ids[at], condition, pair.target, pair.donor, prompts[at])
            for pair in self.pairs
            for condition, at in zip(CONDITIONS, pair.requests, strict=True)
        }

    @property
    def name(self) -> str:
        if self.digest in OFFICIAL and not self.inputs:
            return OFFICIAL[self.digest]
        if parts.record(self.folder).get("official"):
            return "subset of OTC-Bench (not a benchmark result)"
        return (
            STARTER if self.cohorts == ["starter"] else "custom OTC suite (not the official data)"
        )


def later_releases(folder: Path) -> list[str]:
    """Return the versions of the later releases that a clone of OTC-Bench also holds."""
    found = (
        ["0.2.0"] if (folder / "paper" / "results").is_dir() or (folder / _LEDGER).exists() else []
    )
    if (path := folder / "current" / "release.json").exists():
        found.append(scalar(read_json(path).get("version")).partition("-")[0] or "a later one")
    return found


def cohort_of(suite: Suite, named: str | None) -> str:
    """Return the cohort that the later releases report, or on another suite, its only one."""
    if not named and LATER_COHORT not in suite.cohorts and len(suite.cohorts) > 1:
        raise InputError(
            f"{suite.files[0]} has no cohort {LATER_COHORT}. Choose one with --cohort."
        )
    return named or (LATER_COHORT if LATER_COHORT in suite.cohorts else suite.cohorts[0])


def wordings(release: Path, only: str | None = None) -> dict[str, str]:
    """Return release 0.3.0's five prompts by name, or `only` one of those or of its ablation."""
    path = release / "current" / "prompts.json"
    listed = read_json(path) if path.exists() else {}
    base, more = listed.get("base"), listed.get("components", {})
    if not (base and isinstance(base, dict) and isinstance(more, dict)) or not all(
        name.replace("_", "").isalnum() and isinstance(text, str)
        for name, text in (base | more).items()
    ):
        raise InputError(
            f"{path} is missing, or has no wordings under `base`. Name a clone of OTC-Bench 0.3.0 "
            "or later with --release."
        )
    if only and only not in base | more:
        raise InputError(
            f"under the protocol, --prompt names a wording of {path}. Choose from "
            f"{', '.join(base | more)}."
        )
    return {name: (base | more)[name].strip() for name in ([only] if only else base)}


def ledger(folder: Path, scoring: str) -> dict[str, tuple[str, frozenset[str]]]:
    """Return rule A's decisions by core, where a clone has them and that rule is asked for."""
    if scoring != "assertion" or not (path := folder / _LEDGER).exists():
        return {}
    faults, found = Faults(path), {}
    for line, row in read_records(path):
        core, status, named = (row.get(key) for key in ("core", "status", "categories"))
        if isinstance(core, str) and isinstance(status, str) and isinstance(named, list):
            found[core] = (status, frozenset(map(scalar, named)))
        else:
            faults.add(line, "needs core, status and a list of categories.")
    faults.check(RESTORE)
    return found


def category_name(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def load(folder: Path) -> Suite:
    """Return the suite in a dataset folder, refusing incomplete or inconsistent pairs."""
    files = [folder / "data" / "requests.jsonl"]
    requests = _Requests(files[0])
    votes: dict[Key, int] = {}
    if os.path.lexists(path := folder / "data" / "human_votes.jsonl"):
        files.append(path)
        votes = read_votes(path, requests.groups)
    pairs, scored, ids = [], [], requests.ids
    while requests.groups:  # each is freed as its pair is made
        key, (target_id, donor_id, labels, positions) = requests.groups.popitem()
        count = votes.get(key, -1)
        pairs.append(Pair(target_id, donor_id, *labels, tuple(positions), count))
        scored.append(" ".join((*key, *labels, str(count), *itemgetter(*positions)(ids))).lower())
    on_target = CONDITIONS.index("T")
    pairs.sort(key=lambda pair: pair.requests[on_target])
    suite = Suite(folder, ids, requests.position, pairs, files, fingerprint(sorted(scored)))
    suite = suite._replace(prompts=requests.prompts, pixels=requests.pixels)
    return suite._replace(inputs=_inputs(suite), hashes=tuple(map(sha256, files)))


def _inputs(suite: Suite) -> str:
    """Return the hash that tells apart suites which differ only in their prompts or images."""
    asked = {itemgetter(*pair.requests)(suite.prompts) for pair in suite.pairs}
    shown = compress(zip(suite.ids, suite.pixels, strict=True), suite.pixels)
    images = sorted(f"{fold_id(name)} {pixels}" for name, pixels in shown)
    usual = {(*[OTC_PROMPT] * 4, DONOR_PROMPT), ("",) * 5}
    is_built = (suite.folder / "data" / "otc_build.json").exists()
    if asked <= usual and (not images or (suite.digest in OFFICIAL and not is_built)):
        return ""
    return fingerprint([sorted([" ".join(p.split()) for p in own] for own in asked), images])


def label_reader() -> Callable[[object, object, object, object], tuple[int, Labels]]:
    """Return the function that gives a row's place in CONDITIONS and its labels, tidied."""
    places = {fold_key(condition): at for at, condition in enumerate(CONDITIONS)}
    first_spelling: dict[str, str] = {}
    place = cache(lambda name: places.get(fold_key(scalar(name))))
    cohort_name = cache(lambda name: first_spelling.setdefault(scalar(name).lower(), scalar(name)))
    category = cache(lambda name: category_name(scalar(name)))

    @cache
    def read(
        condition: object, cohort: object, target: object, donor: object
    ) -> tuple[int, Labels]:
        if (at := place(condition)) is None:
            raise ValueError(f"condition {excerpt(condition)} is none of {', '.join(CONDITIONS)}.")
        has_donor = CONDITIONS[at] not in WITHOUT_DONOR
        labels = cohort_name(cohort), category(target), category(donor) if has_donor else ""
        if not all(labels if has_donor else labels[:-1]):
            raise ValueError("the cohort or a category is blank.")
        return at, labels

    return read


class _Requests:
    """The rows of requests.jsonl, checked and grouped into pairs."""

    def __init__(self, path: Path) -> None:
        self.ids: list[str] = []
        self.lines = array("Q")
        self.prompts: list[str] = []
        self.pixels: list[str] = []
        self.position = Positions()
        self.groups: dict[Key, Group] = {}  # a target's O and G are a group with the donor id ""
        faults = Faults(path)
        self.read(read_records(path), faults)
        faults.check(RESTORE)
        for at, fault in join_targets(self.groups):
            faults.add(self.lines[at], f"the pair of {self.ids[at]} {fault}.")
        faults.check(RESTORE)

    def read(self, rows: Iterator[tuple[int, Row]], faults: Faults) -> None:
        ids, position, read_labels = self.ids, self.position, label_reader()
        group_of = lru_cache(self.group)  # neighbours share their pair
        prompt = cache(lambda text: text if isinstance(text, str) else "")  # one copy of each
        for line, row in rows:
            try:
                # Writers that drop nulls leave O and G without donor keys.
                condition, labels = read_labels(
                    row["condition"],
                    row["cohort"],
                    row["target_category"],
                    row.get("donor_category"),
                )
                donor_id = row["donor_id"] if labels[-1] else ""
                _, _, its_labels, requests = group_of(row["target_id"], donor_id, labels)
                name, own_prompt = scalar(row["request_id"]), prompt(row.get("prompt"))
                if not name:
                    raise ValueError(_BLANK)
                if (earlier := position.get(name, requests[condition])) != _ABSENT:
                    raise ValueError(f"{name} repeats line {self.lines[earlier]}.")
                if labels != its_labels:
                    raise ValueError(f"{name} differs in cohort or category from its pair's rows.")
            except KeyError as key:
                faults.add(line, f"no key {key}.")
            except TypeError:
                faults.add(line, "a field is not text.")
            except ValueError as error:
                faults.add(line, str(error))
            else:
                requests[condition] = position[name] = len(ids)
                ids.append(name)
                self.lines.append(line)
                self.prompts.append(own_prompt)
                self.pixels.append(scalar(row["rgb_sha256"]) if "rgb_sha256" in row else "")

    def group(self, target_id: object, donor_id: object, labels: Labels) -> Group:
        (target, target_key), (donor, donor_key) = _spellings(target_id), _spellings(donor_id)
        if not target or (labels[-1] and not donor):
            raise ValueError(_BLANK)
        new = target, donor, labels, [_ABSENT] * len(CONDITIONS)
        return self.groups.setdefault((target_key, donor_key), new)


@lru_cache
def _spellings(name: object) -> tuple[str, str]:
    """Return an id as text and folded. The cache also keeps one copy of each."""
    return scalar(name), fold_id(name)


def join_targets(groups: dict[Key, Group]) -> Iterator[tuple[int, str]]:
    """Move each target's O and G into its pairs. Yield a request of each faulty pair, and why."""
    targets = {name: groups.pop((name, donor)) for name, donor in list(groups) if not donor}
    shared = slice(len(WITHOUT_DONOR))
    for (name, _), (_, _, labels, requests) in groups.items():
        if name in targets:
            _, _, its_labels, its_requests = targets[name]
            requests[shared] = its_requests[shared]
            if labels[:2] != its_labels[:2]:
                yield max(requests), "differs in cohort or category from its O and G requests"
        if _ABSENT in requests:
            yield max(requests), f"has no {CONDITIONS[requests.index(_ABSENT)]} request"
    for name in sorted(targets.keys() - {name for name, _ in groups}):
        *_, requests = targets[name]
        yield max(requests), "has no T request"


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


# Kept for programs written against earlier releases.


def read_requests(path: Path) -> tuple[list[str], Positions, dict[Key, Group]]:
    """Return the ids, their positions, and each pair's group of requests."""
    requests = _Requests(path)
    return requests.ids, requests.position, requests.groups
