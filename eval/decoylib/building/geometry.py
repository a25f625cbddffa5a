"""Where an OTC target's slots for a patch go: R on the target, P beside it, S in the sidebar."""

from collections.abc import Iterator
from itertools import accumulate, product
from operator import sub

from ..base.records import Row
from ..tasks.otc_layout import GAP, SIDEBAR
from . import masks
from .masks import Mask

# A box is (x0, y0, x1, y1). The right and bottom edges lie just outside it.
Box = tuple[int, int, int, int]

R_SIDE_SHARE = 0.72  # Each side of R is this share of that side of the target's box.
# R must cover between these two percentages of the target's mask.
LEAST_COVERED = 50
MOST_COVERED = 70
# The spatial study puts P at one of these places beside the target's box.
POSITIONS = ("left_top", "left_bottom", "right_top", "right_bottom")


def size_of(box: Box) -> tuple[int, int]:
    """Return a box's width and height."""
    x0, y0, x1, y1 = box
    return x1 - x0, y1 - y0


def _box_at(x: int, y: int, width: int, height: int) -> Box:
    return x, y, x + width, y + height


def overlap(first: Box, second: Box) -> int:
    """Return the area that two boxes have in common."""
    width = min(first[2], second[2]) - max(first[0], second[0])
    height = min(first[3], second[3]) - max(first[1], second[1])
    return width * height if width > 0 and height > 0 else 0


def _area(box: Box) -> int:
    width, height = size_of(box)
    return width * height if width > 0 and height > 0 else 0


def intersection_over_union(first: Box, second: Box) -> float:
    """Return how alike two boxes are, from 0 for separate boxes to 1 for equal ones."""
    shared = overlap(first, second)
    return shared / max(1, _area(first) + _area(second) - shared)


def _place_r(mask: Mask, box: Box) -> tuple[Box, int] | None:
    """Return where R goes inside the target's box, and how many pixels of the mask it covers.

    R covers as much as it can without passing MOST_COVERED. Among equal places the most central
    wins. Return None if R covers too much wherever it is put.
    """
    x0, y0, x1, y1 = box
    width = round(R_SIDE_SHARE * (x1 - x0))
    height = round(R_SIDE_SHARE * (y1 - y0))
    limit = MOST_COVERED * masks.area(mask) // 100
    ranked_places = []
    for x in range(x0, x1 - width + 1):
        for y, covered in _coverage_by_top(mask, box, masks.span(x, x + width), height):
            if covered <= limit:
                off_centre = abs(2 * x + width - x0 - x1) + abs(2 * y + height - y0 - y1)
                ranked_places.append((-covered, off_centre, x, y))
    if not ranked_places:
        return None
    negated_cover, _, x, y = min(ranked_places)
    return _box_at(x, y, width, height), -negated_cover


def _coverage_by_top(mask: Mask, box: Box, columns: int, height: int) -> Iterator[tuple[int, int]]:
    """Slide a window down a box, and give each y of its top with the mask's pixels inside it.

    The window is `height` rows high, and spans the columns whose bits are set in `columns`.
    """
    _, y0, _, y1 = box
    pixels_above = [0, *accumulate((row & columns).bit_count() for row in mask[y0:y1])]
    covered = map(sub, pixels_above[height:], pixels_above)
    return enumerate(covered, y0)


def _place_p(box: Box, r_slot: Box, size: tuple[int, int], others: list[Box]) -> Box | None:
    """Return where P goes beside the target's box, or None if the picture has no room for it.

    P is as large as R. It overlaps the boxes of other objects as little as it can, and among equal
    places the one nearest to R wins.
    """

    def cost(p_slot: Box) -> tuple[int, int]:
        overlapped = sum(overlap(p_slot, other) for other in others)
        squared_distance = (p_slot[0] - r_slot[0]) ** 2 + (p_slot[1] - r_slot[1]) ** 2
        return overlapped, squared_distance

    return min(_slots_around(box, size_of(r_slot), size), key=cost, default=None)


def _slots_around(box: Box, slot_size: tuple[int, int], picture_size: tuple[int, int]) -> list[Box]:
    """Return every slot of this size in the picture that is GAP pixels from a side of the box."""
    x0, y0, x1, y1 = box
    width, height = slot_size
    picture_width, picture_height = picture_size
    left_or_right = product((x0 - GAP - width, x1 + GAP), range(y0 - height, y1 + 1))
    above = [(x, y0 - GAP - height) for x in range(x0 - width, x1 + 1)]
    below = [(x, y1 + GAP) for x in range(x0 - width, x1 + 1)]
    return [
        _box_at(x, y, width, height)
        for x, y in (*left_or_right, *above, *below)
        if 0 <= x <= picture_width - width and 0 <= y <= picture_height - height
    ]


def dosed(box: Box, r_slot: Box, scale: float, position: str) -> tuple[Box, Box]:
    """Return the slots R and P of the spatial study, for a target's box and its usual R.

    R is scaled about its centre. P is as large, and lies beside the box at one of POSITIONS.

    >>> dosed((229, 0, 460, 175), (265, 6, 431, 132), 0.6, "left_bottom")
    ((298, 31, 398, 107), (125, 99, 225, 175))
    """
    x0, y0, x1, y1 = box
    full_width, full_height = size_of(r_slot)
    width = max(1, round(scale * full_width))
    height = max(1, round(scale * full_height))
    r_left = r_slot[0] + (full_width - width) // 2
    r_top = r_slot[1] + (full_height - height) // 2
    p_left = x0 - GAP - width if position.startswith("left") else x1 + GAP
    p_top = y0 if position.endswith("top") else y1 - height
    return _box_at(r_left, r_top, width, height), _box_at(p_left, p_top, width, height)


def plan(mask: Mask, box: Box, size: tuple[int, int], others: list[Box]) -> Row | str:
    """Place a target's three slots, given the picture's size and the boxes of its other objects.

    Return the geometry fields of the target's row in targets.jsonl, or why the slots do not fit.
    """
    area = masks.area(mask)
    if not area:
        return "its mask is empty"
    placed = _place_r(mask, box)
    if not placed:
        return f"R covers over {MOST_COVERED}% of its mask wherever it is put"
    r_slot, covered = placed
    if 100 * covered < LEAST_COVERED * area:
        return f"R cannot cover {LEAST_COVERED}% of its mask"
    p_slot = _place_p(box, r_slot, size, others)
    if not p_slot:
        return "the picture has no room for P beside it"
    picture_width, picture_height = size
    width, height = size_of(r_slot)
    s_slot = _box_at(picture_width + SIDEBAR, (picture_height - height) // 2, width, height)
    return {
        "original_size": list(size),
        "canvas_size": [picture_width + width + 2 * SIDEBAR, picture_height],
        "R_xyxy_exclusive": list(r_slot),
        "P_xyxy_exclusive": list(p_slot),
        "S_xyxy_exclusive": list(s_slot),
        "covered_segmentation_pixels": covered,
        "visible_segmentation_pixels": area - covered,
        "target_segmentation_pixels": area,
        "covered_segmentation_fraction": covered / area,
        "P_overlaps_other_coco_annotations": any(overlap(p_slot, other) for other in others),
        "P_to_target_bbox_distance_px": float(GAP),
    }
