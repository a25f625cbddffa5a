"""What differs between two texts that are no CSV or JSON: tables in LaTeX or Markdown, or any."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from ..base.console import excerpt

_CELL_BORDER = re.compile(r" & |(?:^| )\|(?: |$)")  # It stands between two cells of either table.
_CONTEXT = 3  # So many words before a change in a sentence are shown with it.


def between(old: bytes, new: bytes) -> list[str]:
    """Return a line for each place that differs, led by its line's number in the first text."""
    before, after = (
        text.decode("utf-8-sig", "backslashreplace").splitlines() for text in (old, new)
    )
    if "\0" in "".join(before[:5] + after[:5]):
        return ["the bytes differ"]
    header = next((cells for cells in map(_cells, after) if len(cells) > 1), [])
    lines: list[str] = []
    for verb, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if verb != "equal":
            pairs = zip_longest(before[start:end], after[new_start:new_end])
            for number, (was, now) in enumerate(pairs, start + 1):
                lines += (f"line {number}: {change}" for change in _changes(was, now, header))
    return lines


def _cells(line: str) -> list[str]:
    """Return the cells of a table's row. Any other line is a single cell."""
    cells = _CELL_BORDER.split(line.removesuffix(r" \\"))
    return cells[1:-1] if line.startswith("|") else cells


def _changes(was: str | None, now: str | None, header: Sequence[str]) -> Iterator[str]:
    """Yield how a line has changed: by cell if it is a table's row, and else by word."""
    if was is None or now is None:
        yield f"added: {excerpt(now, 200)}" if was is None else f"missing: {excerpt(was, 200)}"
        return
    old_cells, new_cells = _cells(was), _cells(now)
    if old_cells == new_cells or not len(old_cells) == len(new_cells) == len(header):
        yield from _changed_words(was.split(" "), now.split(" "))
        return
    names = [
        cell for cell in new_cells[:2] if re.search(r"[^\W\d]{2}", cell) and "textbf" not in cell
    ]
    for heading, old_cell, new_cell in zip(header, old_cells, new_cells, strict=True):
        if old_cell != new_cell:
            yield f"{' '.join(names or new_cells[:1])}: {heading}: {old_cell} -> {new_cell}"


def _changed_words(old: list[str], new: list[str]) -> Iterator[str]:
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    for verb, start, end, new_start, new_end in matcher.get_opcodes():
        if verb != "equal":
            lead = " ".join(old[max(0, start - _CONTEXT) : start])
            was, now = " ".join(old[start:end]), " ".join(new[new_start:new_end])
            change = f"{excerpt(was, 200)} -> {excerpt(now, 200)}"
            yield f"after {excerpt(lead)}: {change}" if lead else change
