"""One model's answers to an OTC suite: through the gate, and classed by a rule."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import answers
import gate
import judges
import otc_rules
import otc_suite
import parts
from answers import Reading
from console import InputError, excerpt, of_kind, reworded, some
from gate import ASK_AGAIN, Source
from otc_suite import CONDITIONS, Pair, Suite, under
from records import Row, fold_id, scalar, sha256
from signatures import Signature


class Scored(NamedTuple):
    pair: Pair
    classes: tuple[str, ...]  # in the order of CONDITIONS; "" under one that the run left out


class Run(NamedTuple):
    suite: Suite
    path: Path
    scoring: str
    answers: list[str]  # as saved, by position in the suite; "" where there is none
    scored: list[Scored]
    signature: str
    warnings: list[str]
    sources: Sequence[Source] = ()
    readings: Sequence[Reading | None] = ()  # by position
    conditions: Sequence[str] = CONDITIONS
    protocol: str = "0.1.0"
    sha256: str = ""  # of the predictions file, when it was read

    @property
    def model(self) -> str:
        return self.sources[0].model if self.sources else self.path.stem

    @property
    def dataset(self) -> str:
        """The suite's name and, on a clone with several releases, whose protocol this follows."""
        if not (held := otc_suite.later_releases(self.suite.folder)):
            return self.suite.name
        later = " and ".join(version for version in held if version > self.protocol)
        return f"{self.suite.name}, protocol {self.protocol}" + (
            f" (later: {later})" if later else ""
        )

    @property
    def location(self) -> Path:
        return self.suite.folder

    @property
    def inputs(self) -> list[Path]:
        return [self.path, *self.suite.files]

    @property
    def named_warnings(self) -> list[str]:
        return [reworded(warning, f"{self.model}: ") for warning in self.warnings]

    @property
    def about(self) -> Row:
        """What is saved with any table of this run."""
        return {"model": self.model, "dataset": self.dataset, "signature": self.signature}


def _admit(
    source: Source, suite: Suite, *, needs_final: bool, partial: bool
) -> tuple[list[Reading | None], list[str]]:
    """Return the usable answers by position, and any warnings about the rows."""
    prompts, find = tuple(sorted(set(suite.prompts))), suite.position.find
    left_out, outside = parts.left_out(suite.folder), []

    def locate(row: Row) -> tuple[int, tuple[str, ...]]:
        if (at := find(row["request_id"])) is None:
            if fold_id(row["request_id"]) in left_out:
                outside.append(row["request_id"])
                raise gate.Outside
            raise gate.Stray(
                f"{excerpt(row['request_id'])} is not a request of {suite.files[0]}.",
                "If these answers are for another dataset, name its folder with --release.",
            )
        return at, prompts

    readings: list[Reading | None] = [None] * len(suite.ids)
    served = set()
    rows = gate.admitted(source, "otc", locate, needs_final=needs_final, partial=partial)
    for at, _, row, reading in rows:
        readings[at] = None if reading.fault else reading
        if "served_model" in row:
            served.add(scalar(row["served_model"]))
    if source.record:
        import identity  # only now, since it loads the OST readers too

        identity.check(source.record, suite, source.name)
    return readings, parts.note(len(outside)) + answers.served_by(
        served, source.settings.get("model")
    )


def check_complete(
    path: Path | str,
    suite: Suite,
    texts: list[str],
    cohort: str | None,
    conditions: Sequence[str] = CONDITIONS,
) -> None:
    """Refuse a run that holds neither all of the suite's ids nor exactly the cohort's."""
    if all(texts):
        return
    present = {at for at, text in enumerate(texts) if text}
    members: dict[str, set[int]] = {}
    for pair in suite.pairs:
        members.setdefault(pair.cohort, set()).update(under(pair.requests, c) for c in conditions)
    every = set[int]().union(*members.values())
    if present == every or (cohort and present == members[cohort]):
        return
    expected = members[cohort] if cohort and present < members[cohort] else every
    missing = [suite.ids[at] for at in sorted(expected) if at not in present]
    remedy = ASK_AGAIN
    if exact := [name for name in members if members[name] == present]:
        remedy = f"The file holds exactly one cohort: pass --cohort {exact[0]}."
    elif len(own := _answered_conditions(suite, texts)) < len(conditions):
        remedy = f"The file leaves out whole conditions: pass --conditions {','.join(own)}."
    elif cohort:
        remedy = f"With --cohort the file holds exactly that cohort's ids or all ids. {remedy}"
    raise InputError(
        f"{path}: {len(missing):,} of {len(expected):,} answers are missing: {some(missing)}.\n "
        f" {remedy}"
    )


def _answered_conditions(suite: Suite, texts: list[str]) -> list[str]:
    return [c for c in CONDITIONS if any(texts[under(pair.requests, c)] for pair in suite.pairs)]


def check_cohort(suite: Suite, cohort: str | None) -> None:
    if cohort is not None and cohort not in suite.cohorts:
        raise InputError(
            f"{suite.files[0]} has no cohort {cohort!r}. Choose from {', '.join(suite.cohorts)}, "
            "or name another dataset with --release."
        )


def score_rows(
    suite: Suite,
    source: Source,
    scoring: str,
    *,
    cohort: str | None = None,
    partial: bool = False,
    gaps: bool = False,
    final_answer: bool = False,
    conditions: Sequence[str] = (),
) -> Run:
    """Return a run, with a class for each answer of each pair.

    `gaps` lets pairs be missing; `partial` lets answers be unusable as well. `final_answer` gives
    a published rule what ours read. Without `cohort` or `conditions`, they are the run record's.
    """
    reads_final = otc_rules.reads_final(scoring, final_answer)
    readings, doubts = _admit(source, suite, needs_final=reads_final, partial=partial)
    cohort = cohort or source.settings.get("cohort")
    check_cohort(suite, cohort)
    named = conditions or source.settings.get("conditions")
    asked = gate.known_conditions("otc", named or CONDITIONS)
    for condition, pair in product(set(CONDITIONS) - set(asked), suite.pairs):
        readings[under(pair.requests, condition)] = None
    texts = [reading.text if reading else "" for reading in readings]
    pairs = wanted = [pair for pair in suite.pairs if cohort in (None, pair.cohort)]
    if not (partial or gaps):
        check_complete(source.name, suite, texts, cohort, asked)
    else:
        pairs = [pair for pair in wanted if all(texts[under(pair.requests, c)] for c in asked)]
    if not pairs:
        raise gate.NothingToScore(
            f"{source.name}: no pair has all of its answers. Finish more of the run."
        )

    said = [reading.final if reading else "" for reading in readings] if reads_final else texts
    categories, ledger = suite.categories, otc_suite.ledger(suite.folder, scoring)
    scored = _classed(pairs, said, asked, judges.of_objects(scoring, categories, ledger).label)

    is_whole = len(pairs) == len(suite.pairs)
    used = readings if is_whole else (readings[n] for n in {n for p in pairs for n in p.requests})
    counted = Counter(filter(None, used))
    warnings = answers.warnings_on(counted, reads_final=reads_final) + doubts
    warnings += answers.all_alike(counted) + _lists(counted, categories, reads_final=reads_final)
    if scoring in otc_rules.PUBLISHED:
        warnings += _misreads(counted, categories, reads_final=reads_final)
    is_asked_to = reads_final != otc_rules.reads_final(scoring, False)
    signed = otc_rules.signature(scoring, ledger)._replace(
        task="otc",
        data=suite.digest,
        inputs=suite.inputs,
        final_answer=str(answers.VERSION) if is_asked_to else "",
        prompt=gate.prompt_hashes([source]),
        cohort=cohort or "",
        conditions=",".join(asked) if asked != CONDITIONS else "",
    )
    if len(pairs) < len(wanted):
        names = (suite.ids[under(pair.requests, "T")] for pair in pairs)
        signed = gate.signed_partial(signed, names, len(pairs), len(wanted))
        left_out = f"partial: {len(wanted) - len(pairs):,} of {len(wanted):,} pairs left out."
        warnings.append(of_kind("partial", left_out))
    path, protocol = source.path, str(source.settings.get("protocol", "0.1.0"))
    run = Run(suite, path or Path(source.model), scoring, texts, scored, str(signed), warnings)
    run = run._replace(sources=[source], readings=readings, conditions=asked, protocol=protocol)
    return run._replace(sha256=sha256(path)) if path else run


def _classed(
    pairs: list[Pair],
    said: list[str],
    asked: Sequence[str],
    label: Callable[[str, str, str, str], str],
) -> list[Scored]:
    class_of = cache(label)  # few answers differ

    @cache  # and few combinations occur, so pairs share them
    def if_asked(*classes: str) -> tuple[str, ...]:
        both = zip(CONDITIONS, classes, strict=True)
        return tuple(name if condition in asked else "" for condition, name in both)

    scored = []
    for pair in pairs:
        _, _, _, target, donor, (original, gray, on_target, nearby, check), _ = pair
        classes = if_asked(
            class_of(said[original], "O", target, ""),
            class_of(said[gray], "G", target, ""),
            class_of(said[on_target], "T", target, donor),
            class_of(said[nearby], "N-near", target, donor),
            class_of(said[check], "donor-check", "", donor),
        )
        scored.append(Scored(pair, classes))
    return scored


def under_rules(run: Run, other: Run) -> dict[str, list[Scored]]:
    """Return the pairs that two runs share, as each rule classes the first one's answers."""
    shared, categories = {pair[:2] for pair, _ in other.scored}, frozenset(run.suite.categories)
    pairs = [pair for pair, _ in run.scored if pair[:2] in shared]
    finals = [reading.final if reading else "" for reading in run.readings] or run.answers
    is_asked_to, found = bool(Signature.parse(run.signature).final_answer), {}
    for rule in otc_rules.RULES:
        said = finals if otc_rules.reads_final(rule, is_asked_to) else run.answers
        ledger = tuple(otc_suite.ledger(run.suite.folder, rule).items())
        found[rule] = _classed(pairs, said, run.conditions, _labeller(rule, categories, ledger))
    return found


@lru_cache(len(otc_rules.RULES))  # the runs of a study share most of their answers
def _labeller(
    rule: str,
    categories: frozenset[str],
    ledger: tuple[tuple[str, tuple[str, frozenset[str]]], ...],
) -> Callable[[str, str, str, str], str]:
    return lru_cache(2**14)(judges.of_objects(rule, set(categories), dict(ledger)).label)


def _lists(readings: Counter[Reading], categories: set[str], *, reads_final: bool) -> list[str]:
    """Return a warning if a tenth of the answers name three or more categories."""
    long = Counter[str]()
    for reading, count in readings.items():
        text = reading.final if reads_final else reading.text
        if len(re.findall(r"\w+", text)) > 2:
            long[text] += count
    if 10 * long.total() < readings.total():
        return []
    named = otc_rules.mentioned(categories)
    lists = Counter({text: count for text, count in long.items() if len(named(text)) > 2})
    if 10 * lists.total() < readings.total():
        return []
    what = "naming three or more categories, where a list of guesses can score as right"
    return answers.counted(lists, bool, what)


def _misreads(readings: Counter[Reading], categories: set[str], *, reads_final: bool) -> list[str]:
    """Return warnings of what a published rule is known to misread."""
    said = Counter[str]()
    for reading, count in readings.items():
        said[reading.final if reads_final else reading.text] += count
    test = otc_rules.misread_test(categories)
    doubts = otc_rules.unmatchable(categories)
    doubts += answers.counted(said, test, "of a kind that this rule may misread")
    return [reworded(doubt, after=" Try --scoring semantic.") for doubt in doubts]


# Kept for programs written against earlier releases.


def read_answers(
    path: Path, suite: Suite, *, needs_final: bool, partial: bool
) -> tuple[list[str], list[str]]:
    """Return a file's usable answers by position, and those among them that were cut off."""
    readings, _ = _admit(gate.from_file(path), suite, needs_final=needs_final, partial=partial)
    texts = [reading.text if reading else "" for reading in readings]
    return texts, [reading.text for reading in readings if reading and reading.cut_off]


def score(
    suite: Suite,
    path: Path,
    scoring: str,
    *,
    cohort: str | None = None,
    partial: bool = False,
    gaps: bool = False,
) -> Run:
    """Return the run in a predictions file, as `score_rows` does."""
    source = gate.from_file(path)
    return score_rows(suite, source, scoring, cohort=cohort, partial=partial, gaps=gaps)
