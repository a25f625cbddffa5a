"""COCO segmentations as masks: one integer per row of pixels, with bit x set where x is inside."""

from collections.abc import Iterator
from functools import reduce
from itertools import accumulate
from math import ceil
from operator import or_
from typing import Any

Mask = list[int]

# Each character of COCO's compressed runs holds five bits of a number, and one flag.
_VALUE_BITS = 0b011111
_SIGN_BIT = 0b010000
_CONTINUES_BIT = 0b100000


def span(start: int, stop: int) -> int:
    """Return a row of a mask in which the pixels from `start` to `stop` - 1 are set."""
    return (1 << stop) - (1 << start) if stop > start else 0


def area(mask: Mask) -> int:
    """Return how many pixels are inside a mask."""
    return sum(row.bit_count() for row in mask)


def decode(segmentation: Any, width: int, height: int) -> Mask:
    """Return the mask of a list of polygons or of a run-length encoding.

    Raise a ValueError if the runs do not fit a picture of this size.
    """
    if isinstance(segmentation, dict):
        if segmentation.get("size") != [height, width]:
            raise ValueError("the mask's size is not the image's")
        runs = segmentation["counts"]
        if isinstance(runs, str):
            runs = list(unpack(runs))
        return _from_runs(runs, width, height)
    mask = [0] * height
    for polygon in segmentation:
        mask = list(map(or_, mask, from_polygon(polygon, width, height)))
    return mask


def from_polygon(polygon: list[float], width: int, height: int) -> Mask:
    """Return the mask of the pixels whose centres lie inside a polygon [x, y, x, y, ...].

    Wherever an edge crosses a row, all pixels to its right are flipped. So a pixel ends up inside
    if an odd number of edges pass to its left.

    >>> from_polygon([1, 0, 3, 0, 3, 1, 1, 1], 4, 2)
    [6, 0]
    """
    mask = [0] * height
    corners = list(zip(polygon[::2], polygon[1::2], strict=True))
    next_corners = corners[1:] + corners[:1]
    for (x0, y0), (x1, y1) in zip(corners, next_corners, strict=True):
        first_row = max(0, ceil(min(y0, y1) - 0.5))
        stop_row = min(height, ceil(max(y0, y1) - 0.5))
        for y in range(first_row, stop_row):
            crossing = x0 + (y + 0.5 - y0) * (x1 - x0) / (y1 - y0)
            mask[y] ^= span(max(0, ceil(crossing - 0.5)), width)
    return mask


def _from_runs(runs: list[int], width: int, height: int) -> Mask:
    """Return the mask of runs of pixels that are outside and inside in turn, down the columns."""
    if sum(runs) != width * height or min(runs) < 0:
        raise ValueError("the runs do not fill the image")
    mask = [0] * height
    ends = list(accumulate(runs))
    for start, stop in zip(ends[::2], ends[1::2], strict=False):
        for position in range(start, stop):
            mask[position % height] |= 1 << (position // height)
    return mask


def unpack(text: str) -> Iterator[int]:
    """Yield the lengths of the runs in COCO's compressed string.

    From the fourth run on, the string gives the difference from the run two places earlier.
    """
    runs: list[int] = []
    for number in _signed_numbers(text):
        run = number + runs[-2] if len(runs) > 2 else number
        runs.append(run)
        yield run


def _signed_numbers(text: str) -> Iterator[int]:
    """Yield the signed numbers in COCO's compressed string.

    Each character adds five bits to a number, lowest first, and says whether the number continues.
    """
    number = 0
    bit_count = 0
    for character in text:
        code = ord(character) - ord("0")
        number |= (code & _VALUE_BITS) << bit_count
        bit_count += 5
        if code & _CONTINUES_BIT:
            continue
        yield number - (1 << bit_count) if code & _SIGN_BIT else number
        number = 0
        bit_count = 0


def extent(mask: Mask) -> tuple[int, int, int, int]:
    """Return the smallest box (x0, y0, x1, y1) around a mask, or all zeros for an empty mask."""
    filled_rows = [y for y, row in enumerate(mask) if row]
    if not filled_rows:
        return 0, 0, 0, 0
    filled_columns = reduce(or_, mask)
    lowest_bit = filled_columns & -filled_columns
    left = lowest_bit.bit_length() - 1
    right = filled_columns.bit_length()
    return left, filled_rows[0], right, filled_rows[-1] + 1
