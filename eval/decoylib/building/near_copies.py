"""Whether two pictures are near copies: the next frame, or a mirrored or brighter export."""

from collections.abc import Mapping
from pathlib import Path

from PIL import Image, ImageOps

from . import pixels

_SIDE = 17  # of the thumbnail whose edges are compared
_ALIKE = 0.67  # the share of their edges that two near copies have in common, at least
Outline = tuple[int, int]  # a bit for each edge of a picture, and of its mirror image


def outline(picture: Image.Image) -> Outline:
    small = picture.convert("L").resize((_SIDE, _SIDE), Image.Resampling.LANCZOS)
    return _edges(small.tobytes()), _edges(ImageOps.mirror(small).tobytes())


def _edges(grays: bytes) -> int:
    """Return where a thumbnail gets lighter and darker, by the larger half of its steps."""
    places = [y * _SIDE + x for y in range(_SIDE - 1) for x in range(_SIDE - 1)]
    steps = [grays[at + by] - grays[at] for at in places for by in (1, _SIDE)]
    least = max(2, sorted(map(abs, steps))[len(steps) // 2])
    return sum(1 << 2 * at + (step > 0) for at, step in enumerate(steps) if abs(step) >= least)


def are_alike(one: Outline, other: Outline) -> bool:
    return any((own & other[0]).bit_count() > _ALIKE * (own | other[0]).bit_count() for own in one)


def families(paths: Mapping[str, Path]) -> dict[str, str]:
    """Return, for each named picture, the first name among those that near copies join it to."""
    outlines, first = (
        {name: outline(pixels.load(paths[name])) for name in sorted(paths)},
        dict[str, str](),
    )
    for name, own in outlines.items():
        joined = {name, *(first[other] for other in first if are_alike(own, outlines[other]))}
        first[name] = name
        first = {other: min(joined) if head in joined else head for other, head in first.items()}
    return first
