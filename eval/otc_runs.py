"""One model's answers to an OTC suite: read, checked against the suite, and classed."""

from collections import Counter
from functools import cache
from itertools import repeat
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import answers
import otc_rules
from console import Faults, InputError, excerpt, some
from otc_suite import CONDITIONS, Pair, Suite
from records import read_records, scalar

ASK_AGAIN = "Ask the model again for these, or pass --allow-partial to leave their pairs out."


class Scored(NamedTuple):
    pair: Pair
    classes: tuple[str, ...]  # in the order of CONDITIONS


class Run(NamedTuple):
    suite: Suite
    path: Path
    scoring: str
    answers: list[str]  # by position in the suite; "" where there is none
    scored: list[Scored]
    signature: str
    warnings: list[str]

    @property
    def model(self) -> str:
        return self.path.stem


def read_answers(
    path: Path, suite: Suite, *, needs_final: bool, partial: bool
) -> tuple[list[str], list[str]]:
    """Return the usable answers by position, and those among them that were cut off."""
    texts, lines, cut_off = [""] * len(suite.ids), [0] * len(suite.ids), []
    faults, remedy = Faults(path), ""
    usable: dict[str, str] = {}  # each distinct answer is checked, and kept, once
    for line, row in read_records(path):
        name, answer = row.get("request_id"), row.get("answer")
        is_in_order = line <= len(texts) and suite.ids[line - 1] == name  # as most files are
        at = line - 1 if is_in_order else suite.position.find(name)
        if (at is None or answer is None) and not row.keys() >= {"request_id", "answer"}:
            if "id" in row and row.keys() & {"description", "condition"}:
                scorer = "score-events" if "description" in row else "score-clash"
                raise InputError(
                    f"{path}, line {line}: an OST-DiagBench prediction. Use `benchmark.py "
                    f"{scorer}`."
                )
            faults.add(line, f"needs the keys request_id and answer, and has {some(row)}.")
            remedy = "Rename the keys, or convert the file with `benchmark.py import`."
        elif at is None:
            faults.add(line, f"{excerpt(row['request_id'])} is not a request of {suite.files[0]}.")
            remedy = "If these answers are for another dataset, name its folder with --release."
        elif lines[at]:
            faults.add(line, f"{suite.ids[at]} repeats line {lines[at]}. Keep one of them.")
        else:
            lines[at] = line
            ending = answers.ending(row)
            if ending or type(answer) is not str or answer not in usable:
                if fault := answers.unusable(answer, needs_final=needs_final, ending=ending):
                    if not partial:
                        faults.add(line, f"{scalar(row['request_id'])}: {fault}.")
                        remedy = remedy or ASK_AGAIN
                    continue
                answer = answers.as_text(answer)
                usable[answer] = answer
            texts[at] = usable[answer]
            if ending:
                cut_off.append(answer)
    faults.check(remedy)
    return texts, cut_off


def check_complete(path: Path, suite: Suite, texts: list[str], cohort: str | None) -> None:
    """Refuse a file that holds neither all of the suite's ids nor exactly the cohort's."""
    if all(texts):
        return
    present = {at for at, text in enumerate(texts) if text}
    members: dict[str, set[int]] = {}
    for pair in suite.pairs:
        members.setdefault(pair.cohort, set()).update(pair.requests)
    if cohort and present == members[cohort]:
        return
    expected = members[cohort] if cohort and present < members[cohort] else range(len(texts))
    missing = [suite.ids[at] for at in sorted(expected) if at not in present]
    remedy = ASK_AGAIN
    if exact := [name for name in members if members[name] == present]:
        remedy = f"The file holds exactly one cohort: pass --cohort {exact[0]}."
    elif cohort:
        remedy = f"With --cohort the file holds exactly that cohort's ids or all ids. {remedy}"
    raise InputError(
        f"{path}: {len(missing):,} of {len(expected):,} answers are missing: {some(missing)}.\n "
        f" {remedy}"
    )


def score(
    suite: Suite,
    path: Path,
    scoring: str,
    *,
    cohort: str | None = None,
    partial: bool = False,
    gaps: bool = False,
) -> Run:
    """Return the run in a predictions file, with a class for each answer of each pair.

    `gaps` lets pairs be missing; `partial` lets answers be unusable as well.
    """
    if cohort is not None and cohort not in suite.cohorts:
        raise InputError(
            f"{suite.files[0]} has no cohort {cohort!r}. Choose from {', '.join(suite.cohorts)}, "
            "or name another dataset with --release."
        )
    texts, cut_off = read_answers(path, suite, needs_final=scoring == "semantic", partial=partial)
    wanted = [pair for pair in suite.pairs if cohort in (None, pair.cohort)]
    if not (partial or gaps):
        check_complete(path, suite, texts, cohort)
    pairs = wanted if all(texts) else [p for p in wanted if all(texts[at] for at in p.requests)]
    if not pairs:
        raise InputError(f"{path}: no pair has all five of its answers. Finish more of the run.")

    categories = suite.categories
    read = cache(otc_rules.reader(scoring, categories))

    @cache
    def classify(answer: str, condition: str, target: str, donor: str) -> str:
        reading = read(answer, scoring == "semantic" and condition == "donor-check")
        return otc_rules.classify(reading, condition, target, donor, scoring)

    scored = []
    for pair in pairs:
        said = itemgetter(*pair.requests)(texts)
        classes = map(classify, said, CONDITIONS, repeat(pair.target), repeat(pair.donor))
        scored.append(Scored(pair, tuple(classes)))

    used = Counter(
        texts
        if len(pairs) == len(suite.pairs)
        else (texts[at] for at in {at for p in pairs for at in p.requests})
    )
    warnings = answers.warnings_for(used, filter(used.__contains__, cut_off))
    if scoring in otc_rules.PUBLISHED:
        doubts = otc_rules.unmatchable(categories)
        doubts += answers.counted(
            used, otc_rules.has_think_tags, "with think tags, whose text this rule scores"
        )
        doubts += answers.counted(
            used, otc_rules.misread_test(categories), "of a kind that this rule may misread"
        )
        warnings += [f"{doubt} Try --scoring semantic." for doubt in doubts]
    signature = f"otc|data:{suite.digest}|{otc_rules.rules_version(scoring)}"
    signature += f"|cohort:{cohort}" if cohort else ""
    if len(pairs) < len(wanted):
        signature += f"|partial:{len(pairs)}/{len(wanted)}"
        warnings.append(f"partial: {len(wanted) - len(pairs):,} of {len(wanted):,} pairs left out.")
    return Run(suite, path, scoring, texts, scored, signature, warnings)
