"""Whether two pictures are near copies: the next frame, or a mirrored or brighter export."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageOps

from . import pixels

_SIDE = 17  # Pictures are compared as gray thumbnails with this side.
_LEAST_SHARED = 0.67  # Two near copies have more than this share of their edges in common.


class Outline(NamedTuple):
    """The edges of a picture's thumbnail and of its mirror image, with a bit set for each edge."""

    edges: int
    mirrored_edges: int


def outline(picture: Image.Image) -> Outline:
    """Return the edges by which a picture is compared with others."""
    thumbnail = picture.convert("L").resize((_SIDE, _SIDE), Image.Resampling.LANCZOS)
    return Outline(_edges(thumbnail.tobytes()), _edges(ImageOps.mirror(thumbnail).tobytes()))


def _edges(grays: bytes) -> int:
    """Return a thumbnail's edges as the bits of a number.

    An edge is a step in brightness between neighbouring pixels that is at least the median step.
    Each step has two bits: the first is set for an edge to darker, the second for one to lighter.
    """
    steps = _brightness_steps(grays)
    median_step = sorted(map(abs, steps))[len(steps) // 2]
    least_step = max(2, median_step)
    edges = 0
    for index, step in enumerate(steps):
        if step <= -least_step:
            edges |= 1 << (2 * index)
        elif step >= least_step:
            edges |= 1 << (2 * index + 1)
    return edges


def _brightness_steps(grays: bytes) -> list[int]:
    """Return how much lighter than each pixel its right neighbour is, and its lower neighbour."""
    steps = []
    for y in range(_SIDE - 1):
        for x in range(_SIDE - 1):
            here = y * _SIDE + x
            steps += [grays[here + 1] - grays[here], grays[here + _SIDE] - grays[here]]
    return steps


def are_alike(first: Outline, second: Outline) -> bool:
    """Return whether the first picture, as it is or mirrored, shares most edges with the second."""
    return _share_most(first.edges, second.edges) or _share_most(first.mirrored_edges, second.edges)


def _share_most(edges: int, other_edges: int) -> bool:
    """Return whether enough of the edges that either picture has are in both pictures."""
    return (edges & other_edges).bit_count() > _LEAST_SHARED * (edges | other_edges).bit_count()


def families(paths: Mapping[str, Path]) -> dict[str, str]:
    """Group named pictures into families of near copies, and return the family of each name.

    A near copy of a near copy is in the same family. A family is called by the name of its member
    that sorts first.
    """
    outlines = {name: outline(pixels.load(paths[name])) for name in sorted(paths)}
    family_of: dict[str, str] = {}
    for name, new_outline in outlines.items():
        copies = [earlier for earlier in family_of if are_alike(new_outline, outlines[earlier])]
        family_of[name] = name
        joined_families = {family_of[member] for member in (name, *copies)}
        first_name = min(joined_families)
        for member, family in family_of.items():
            if family in joined_families:
                family_of[member] = first_name
    return family_of
