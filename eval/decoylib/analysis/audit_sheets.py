"""The sheet of an audit: a blind sample of answers, and the labels that readers enter in it."""

import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..base import spreadsheets
from ..base.console import Faults, InputError, excerpt, some
from ..base.output_files import rows_csv
from ..base.records import Row, fold_id, fold_key
from .audits import Audited, Labels

_SAME_AS_BOTH = ("ambiguous", "source and donor")  # A reader may write "both" for these labels.
PARTIAL = "(partial: "  # The name of a reader whose sheet has unlabelled rows holds this.


def drawn(answers: Sequence[Audited], count: int, seed: int, *, with_question: bool) -> str:
    """Return the CSV of a random sample. It shows neither the model nor our labels."""
    roles = dict.fromkeys(role for audited in answers for role in audited.answer.item.references)
    rows = []
    for audited in random.Random(seed).sample(answers, min(count, len(answers))):
        item = audited.answer.item
        row = {"id": item.id, "condition": item.condition}
        if with_question and item.prompt:
            row["question"] = item.prompt
        row |= {role: " / ".join(item.references.get(role, ())) for role in roles}
        row |= {"answer": audited.text, "allowed_labels": " | ".join(audited.allowed), "label": ""}
        rows.append(row)
    return rows_csv(rows)


def readers(
    path: Path, answers: Sequence[Audited], *, partial: bool
) -> Iterator[tuple[str, Labels]]:
    """Yield the name and the labels of each reader of a sheet.

    Each column whose name starts with `label` is one reader's.
    """
    lines, by_column = _read(path, answers)
    if not by_column:
        raise InputError(f"{path} has no labels. Fill in its `label` column.")
    labelled = {at for labels in by_column.values() for at in labels}
    blank = [line for at, line in lines.items() if at not in labelled]
    if blank and not partial:
        raise InputError(
            f"{path}: {len(blank):,} of {len(lines):,} rows have no label, on the lines "
            f"{some(blank)}.\n  Leaving out the hard answers would make our rules look better than "
            "they are. Label them, or pass --allow-partial."
        )
    for column, labels in by_column.items():
        name = f"{path}, {column}" if len(by_column) > 1 else str(path)
        if blank:
            name += f" {PARTIAL}{len(labels)} of {len(lines)} rows)"
        yield name, labels


def _read(path: Path, answers: Sequence[Audited]) -> tuple[dict[int, int], dict[str, Labels]]:
    """Return the line of each answer that is on a sheet, and the labels in each column."""
    positions: dict[str, dict[str, int]] = {}  # These are by id, and then by condition.
    for at, audited in enumerate(answers):
        item = audited.answer.item
        positions.setdefault(fold_id(item.id), {})[fold_key(item.condition)] = at
    faults = Faults(path)
    lines: dict[int, int] = {}
    by_column: dict[str, Labels] = {}
    for line, cells in spreadsheets.read_table(path, ("id", "label", "answer")):
        row = {fold_key(key): cell for key, cell in cells.items()}
        position = _position(row, positions.get(fold_id(row.get("id")), {}))
        if position is None or position in lines:
            faults.add(line, f"the id {excerpt(row.get('id'))} is repeated, or is not in the run.")
            continue
        lines[position] = line
        audited = answers[position]
        if not _is_same_answer(row.get("answer", audited.text), audited.text):
            faults.add(line, f"the run has a different answer, which is {excerpt(audited.text)}.")
        for column in (key for key in row if key.startswith("label") and row[key].strip()):
            if label := _label(row[column], audited.allowed):
                by_column.setdefault(column, {})[position] = label
            else:
                allowed = ", ".join(audited.allowed)
                faults.add(line, f"{excerpt(row[column])} is none of {allowed}.")
    faults.check(
        "Check that --predictions and --release are those from which the sheet was made. If they "
        "are, correct these lines of the sheet."
    )
    return lines, by_column


def _position(row: Row, by_condition: dict[str, int]) -> int | None:
    """Return which answer a row is about. It may omit the condition if its id has only one."""
    condition = fold_key(row.get("condition", ""))
    if not condition and len(by_condition) == 1:
        (condition,) = by_condition
    return by_condition.get(condition)


def _label(cell: str, allowed: Sequence[str]) -> str:
    """Return the allowed label that a reader means by a cell, or "" if there is none."""
    by_spelling = {fold_key(label): label for label in allowed}
    for label in set(_SAME_AS_BOTH).intersection(allowed):
        by_spelling["both"] = label
    return by_spelling.get(fold_key(cell), "")


def _is_same_answer(cell: str, text: str) -> bool:
    """Return whether a cell still holds an answer, after a spreadsheet has saved it.

    Excel rewrites what looks like a number or a date, and may lose all but ASCII.
    """
    if len(text) < 25 and re.search(r"\d", text):
        return True
    ours, theirs = (re.sub("[^a-z]", "", form.lower())[:200] for form in (text, cell))
    return ours == theirs
