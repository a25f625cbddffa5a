"""COCO segmentations as masks: one integer per row of pixels, with bit x set where x is inside."""

from collections.abc import Iterator
from functools import reduce
from itertools import accumulate
from math import ceil
from operator import or_
from typing import Any

Mask = list[int]


def span(start: int, stop: int) -> int:
    """Return the row with pixels start to stop - 1 set."""
    return (1 << stop) - (1 << start) if stop > start else 0


def decode(segmentation: Any, width: int, height: int) -> Mask:
    """Return the mask of polygons or of a run-length encoding. Raises ValueError if malformed."""
    if isinstance(segmentation, dict):
        if segmentation.get("size") != [height, width]:
            raise ValueError("the mask's size is not the image's")
        runs = segmentation["counts"]
        return from_runs(list(unpack(runs)) if isinstance(runs, str) else runs, width, height)
    mask = [0] * height
    for polygon in segmentation:
        mask = [a | b for a, b in zip(mask, from_polygon(polygon, width, height), strict=True)]
    return mask


def from_polygon(polygon: list[float], width: int, height: int) -> Mask:
    """Return the pixels whose centres lie inside a polygon, by the even-odd rule.

    >>> from_polygon([1, 0, 3, 0, 3, 1, 1, 1], 4, 2)
    [6, 0]
    """
    mask = [0] * height
    points = list(zip(polygon[::2], polygon[1::2], strict=True))
    for (xa, ya), (xb, yb) in zip(points, points[1:] + points[:1], strict=True):
        for y in range(max(0, ceil(min(ya, yb) - 0.5)), min(height, ceil(max(ya, yb) - 0.5))):
            crossing = xa + (y + 0.5 - ya) * (xb - xa) / (yb - ya)
            mask[y] ^= span(max(0, ceil(crossing - 0.5)), width)
    return mask


def from_runs(runs: list[int], width: int, height: int) -> Mask:
    """Return the mask of alternating outside and inside runs, which go down the columns."""
    if sum(runs) != width * height or min(runs) < 0:
        raise ValueError("the runs do not fill the image")
    mask, ends = [0] * height, list(accumulate(runs))
    for start, stop in zip(ends[::2], ends[1::2], strict=False):
        for at in range(start, stop):
            mask[at % height] |= 1 << at // height
    return mask


def unpack(text: str) -> Iterator[int]:
    """Yield the runs of COCO's compressed form: signed 5-bit groups, later ones as differences."""
    runs: list[int] = []
    value = shift = 0
    for code in (ord(character) - 48 for character in text):
        value, shift = value | (code & 31) << shift, shift + 5
        if not code & 32:
            value -= 1 << shift if code & 16 else 0
            runs.append(value + runs[-2] if len(runs) > 2 else value)
            yield runs[-1]
            value = shift = 0


def extent(mask: Mask) -> tuple[int, int, int, int]:
    """Return the box around a mask, which is empty for an empty one."""
    rows, columns = [y for y, row in enumerate(mask) if row], reduce(or_, mask, 0)
    if not rows:
        return 0, 0, 0, 0
    return (columns & -columns).bit_length() - 1, rows[0], columns.bit_length(), rows[-1] + 1
