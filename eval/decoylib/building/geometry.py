"""Where an OTC target's slots go: R on the target, P beside it, S in the sidebar."""

from itertools import accumulate

from ..base.records import Row
from ..tasks.otc_layout import GAP, SIDEBAR
from .masks import Mask, span

Box = tuple[int, int, int, int]  # x0, y0, x1, y1; right and bottom exclusive

SIDE = 0.72  # of each side of the target box
MOST_COVERED = 70  # percent of the target's mask
LEAST_COVERED = 50
POSITIONS = ("left_top", "left_bottom", "right_top", "right_bottom")


def overlap(a: Box, b: Box) -> int:
    width, height = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
    return width * height if width > 0 and height > 0 else 0


def likeness(a: Box, b: Box) -> float:
    """Return two boxes' intersection over their union."""
    return overlap(a, b) / max(1, overlap(a, a) + overlap(b, b) - overlap(a, b))


def place_r(mask: Mask, box: Box) -> tuple[Box, int] | None:
    """Return the R that covers most of the mask within the limit, and the pixels it covers.

    Among equals the most central wins.
    """
    x0, y0, x1, y1 = box
    width, height = round(SIDE * (x1 - x0)), round(SIDE * (y1 - y0))
    limit = MOST_COVERED * sum(row.bit_count() for row in mask) // 100
    options = []
    for x in range(x0, x1 - width + 1):
        window = span(x, x + width)
        above = [0, *accumulate((row & window).bit_count() for row in mask[y0:y1])]
        for y in range(y0, y1 - height + 1):
            if (covered := above[y - y0 + height] - above[y - y0]) <= limit:
                off_centre = abs(2 * x + width - x0 - x1) + abs(2 * y + height - y0 - y1)
                options.append((-covered, off_centre, x, y))
    if not options:
        return None
    covered, _, x, y = min(options)
    return (x, y, x + width, y + height), -covered


def place_p(box: Box, r: Box, size: tuple[int, int], others: list[Box]) -> Box | None:
    """Return the P alongside the box that overlaps other boxes least; among equals, nearest R."""
    x0, y0, x1, y1 = box
    width, height = r[2] - r[0], r[3] - r[1]
    corners = [(x, y) for x in (x0 - GAP - width, x1 + GAP) for y in range(y0 - height, y1 + 1)]
    corners += [(x, y) for y in (y0 - GAP - height, y1 + GAP) for x in range(x0 - width, x1 + 1)]
    options = [
        (x, y, x + width, y + height)
        for x, y in corners
        if 0 <= x <= size[0] - width and 0 <= y <= size[1] - height
    ]

    def cost(p: Box) -> tuple[int, int]:
        return sum(overlap(p, other) for other in others), (p[0] - r[0]) ** 2 + (p[1] - r[1]) ** 2

    return min(options, key=cost, default=None)


def dosed(box: Box, r: Box, scale: float, position: str) -> tuple[Box, Box]:
    """Return the spatial study's R, scaled about its centre, and its P at one of POSITIONS.

    >>> dosed((229, 0, 460, 175), (265, 6, 431, 132), 0.6, "left_bottom")
    ((298, 31, 398, 107), (125, 99, 225, 175))
    """
    width, height = (max(1, round(scale * side)) for side in (r[2] - r[0], r[3] - r[1]))
    x, y = r[0] + (r[2] - r[0] - width) // 2, r[1] + (r[3] - r[1] - height) // 2
    left = box[0] - GAP - width if position.startswith("left") else box[2] + GAP
    top = box[1] if position.endswith("top") else box[3] - height
    return (x, y, x + width, y + height), (left, top, left + width, top + height)


def plan(mask: Mask, box: Box, size: tuple[int, int], others: list[Box]) -> Row | str:
    """Return the geometry fields of a targets.jsonl row, or why the target does not fit."""
    area = sum(row.bit_count() for row in mask)
    if not area:
        return "its mask is empty"
    if not (placed := place_r(mask, box)):
        return f"R covers over {MOST_COVERED}% of its mask wherever it is put"
    r, covered = placed
    if 100 * covered < LEAST_COVERED * area:
        return f"R cannot cover {LEAST_COVERED}% of its mask"
    if not (p := place_p(box, r, size, others)):
        return "the picture has no room for P beside it"
    width, height = r[2] - r[0], r[3] - r[1]
    left, top = size[0] + SIDEBAR, (size[1] - height) // 2
    return {
        "original_size": list(size),
        "canvas_size": [size[0] + width + 48, size[1]],
        "R_xyxy_exclusive": list(r),
        "P_xyxy_exclusive": list(p),
        "S_xyxy_exclusive": [left, top, left + width, top + height],
        "covered_segmentation_pixels": covered,
        "visible_segmentation_pixels": area - covered,
        "target_segmentation_pixels": area,
        "covered_segmentation_fraction": covered / area,
        "P_overlaps_other_coco_annotations": any(overlap(p, other) for other in others),
        "P_to_target_bbox_distance_px": float(GAP),
    }
