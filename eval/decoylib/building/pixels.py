"""OTC-Bench's images, pixel for pixel.

A box or a slot is [x0, y0, x1, y1]. Its right and bottom edges lie just outside it.
"""

import hashlib
import io
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import cast

from PIL import ExifTags, Image, ImageDraw, ImageOps, ImageStat, features

from ..base.console import InputError
from ..base.records import Row, inside

# Other files name this type through here, so that they need not import Pillow.
Picture = Image.Image

GRAY = (128, 128, 128)
RED = (220, 20, 60)


def load(path: Path) -> Image.Image:
    """Return a picture as RGB, with its EXIF orientation ignored."""
    try:
        with Image.open(path) as image:
            image.info.pop("transparency", None)  # Pillow would warn that RGB cannot keep it.
            return image.convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} cannot be read as a picture ({error}). Restore it.") from None


def as_seen(path: Path) -> tuple[Image.Image, str]:
    """Return a picture in RGB as a viewer would show it, and the changes that this took, in words.

    A picture may be turned upright, reduced to 8 bits, or put on a background. If it needs none of
    these changes, it is what `load` gives, and the words are "".
    """
    unchanged = load(path)
    changes = []
    with Image.open(path) as saved:
        if saved.getexif().get(ExifTags.Base.Orientation, 1) in range(2, 9):
            changes.append("turned upright by their EXIF tag")
        image = ImageOps.exif_transpose(saved) or saved
    if image.mode.startswith(("I", "F")):  # `load` would clip such deep pixels to white.
        image = _in_8_bits(image)
        changes.append("brought down to 8 bits")
    image = image.convert("RGBA")
    if _has_transparency(image):
        image = _on_contrasting_background(image)
        changes.append("given a ground where they were transparent")
    if not changes:
        return unchanged, ""
    return image.convert("RGB"), " and ".join(changes)


def _in_8_bits(image: Image.Image) -> Image.Image:
    """Return a gray picture of 16 or 32 bits in 8, scaled so that its brightest pixel is white."""
    image = image.convert("F")
    brightest = max(1.0, cast(float, image.getextrema()[1]))
    return image.point(lambda value: value * (255 / brightest)).convert("L")


def _has_transparency(image: Image.Image) -> bool:
    """Return whether any pixel of an RGBA picture is less than fully opaque."""
    pixels_by_opacity = image.getchannel("A").histogram()
    return any(pixels_by_opacity[:255])


def _on_contrasting_background(image: Image.Image) -> Image.Image:
    """Return an RGBA picture laid over black if its visible pixels are light, else over white."""
    opacity = image.getchannel("A")
    visible_count = sum(opacity.histogram()[1:])
    total_brightness = ImageStat.Stat(image.convert("L"), opacity).sum[0]
    is_light = total_brightness > 160 * visible_count
    background = Image.new("RGBA", image.size, "black" if is_light else "white")
    return Image.alpha_composite(background, image)


def is_blank(image: Image.Image, box: tuple[int, int, int, int]) -> bool:
    """Return whether a box, with a rim of four pixels around it, is almost all of one colour."""
    x0, y0, x1, y1 = box
    with_rim = (max(0, x0 - 4), max(0, y0 - 4), min(image.width, x1 + 4), min(image.height, y1 + 4))
    channel_ranges = ImageStat.Stat(image.crop(with_rim)).extrema
    return all(high - low < 8 for low, high in channel_ranges)


def rgb_sha256(image: Image.Image) -> str:
    """Return the SHA-256 of an RGB image's pixels, which does not depend on any file format."""
    return hashlib.sha256(image.tobytes()).hexdigest()


def file_matches(path: Path, expected: str) -> bool:
    """Return whether a file is a picture whose pixels have the expected SHA-256."""
    try:
        return rgb_sha256(load(path)) == expected
    except InputError:
        return False


def png(image: Image.Image) -> bytes:
    """Return an image as the bytes of a PNG file."""
    content = io.BytesIO()
    image.save(content, "PNG", compress_level=1, icc_profile=None)
    return content.getvalue()


def decoder_advice() -> str:
    """Return advice if this Pillow decodes JPEG files differently from OTC-Bench's, else ""."""
    if features.check_feature("libjpeg_turbo"):
        return ""
    return (
        "This Pillow lacks libjpeg-turbo, and other JPEG decoders are off by one level. "
        "Install Pillow's own wheel: python -m pip install --force-reinstall Pillow"
    )


def _patch(crop: Image.Image, slot: list[int]) -> Image.Image:
    """Return a gray tile as large as the slot, with a donor's crop centred on it.

    The crop keeps its proportions, and is scaled to fit in 90% of the tile's width and height.
    """
    x0, y0, x1, y1 = slot
    width, height = x1 - x0, y1 - y0
    scale = min(max(1, int(0.9 * width)) / crop.width, max(1, int(0.9 * height)) / crop.height)
    scaled_size = max(1, round(crop.width * scale)), max(1, round(crop.height * scale))
    scaled = crop.resize(scaled_size, Image.Resampling.LANCZOS)
    tile = Image.new("RGB", (width, height), GRAY)
    tile.paste(scaled, ((width - scaled.width) // 2, (height - scaled.height) // 2))
    return tile


def pasted(image: Image.Image, tile: Image.Image, slot: list[int]) -> Image.Image:
    """Return a copy of an image with a tile pasted at the slot's top left corner."""
    copy = image.copy()
    copy.paste(tile, (slot[0], slot[1]))
    return copy


def source(folder: Path, row: Row) -> Image.Image:
    """Return the whole photograph for a target's row, or the cropped object for a donor's row."""
    picture = load(inside(folder, row["source_filename"], "source_filename"))
    return picture if "target_id" in row else picture.crop(tuple(row["crop_box_xyxy_exclusive"]))


def conditions(
    photo: Image.Image, target: Row, crops: Mapping[str, Image.Image]
) -> Iterator[tuple[str, str, Image.Image]]:
    """Yield (donor id, condition, image) for each image of one target.

    O shows the target in a red box, and G hides it under gray. Both have the donor id "". Each
    donor's patch is then shown on the target (T), beside it (N-near), and alone (donor-check).
    """
    on_target = target["R_xyxy_exclusive"]
    nearby = target["P_xyxy_exclusive"]
    blank = Image.new("RGB", tuple(target["canvas_size"]), GRAY)
    original = _original(blank, photo, target)
    hidden = original.copy()
    hidden.paste(GRAY, tuple(on_target))
    yield "", "O", original
    yield "", "G", hidden
    for donor_id in target["donor_ids"]:
        tile = _patch(crops[donor_id], on_target)
        yield donor_id, "T", pasted(hidden, tile, on_target)
        yield donor_id, "N-near", pasted(hidden, tile, nearby)
        yield donor_id, "donor-check", pasted(blank, tile, on_target)


def _original(canvas: Image.Image, photo: Image.Image, target: Row) -> Image.Image:
    """Return the photograph on the canvas, with the target in a red box and slots P and S gray."""
    x0, y0, x1, y1 = target["target_bbox_xyxy_exclusive"]
    image = pasted(canvas, photo, [0, 0])
    ImageDraw.Draw(image).rectangle((x0, y0, x1 - 1, y1 - 1), outline=RED, width=4)
    image.paste(GRAY, tuple(target["P_xyxy_exclusive"]))
    image.paste(GRAY, tuple(target["S_xyxy_exclusive"]))
    return image


def is_exchange(on_target: Image.Image, nearby: Image.Image, target: Row) -> bool:
    """Return whether swapping the slots R and P of the T image gives the N-near image."""
    r_slot = target["R_xyxy_exclusive"]
    p_slot = target["P_xyxy_exclusive"]
    swapped = pasted(on_target, on_target.crop(tuple(r_slot)), p_slot)
    swapped.paste(on_target.crop(tuple(p_slot)), (r_slot[0], r_slot[1]))
    return swapped.tobytes() == nearby.tobytes()
