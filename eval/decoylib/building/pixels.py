"""OTC-Bench's images, pixel for pixel. Boxes are [x0, y0, x1, y1], right and bottom exclusive."""

import hashlib
import io
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import cast

from PIL import ExifTags, Image, ImageDraw, ImageOps, ImageStat, features

from ..base.console import InputError
from ..base.records import Row, inside

GRAY = (128, 128, 128)
RED = (220, 20, 60)


def load(path: Path) -> Image.Image:
    """Return a picture as RGB, with its EXIF orientation ignored."""
    try:
        with Image.open(path) as image:
            image.info.pop("transparency", None)  # RGB has none, and Pillow would warn of it
            return image.convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} cannot be read as a picture ({error}). Restore it.") from None


def as_seen(path: Path) -> tuple[Image.Image, str]:
    """Return a picture as a viewer shows it, and what that took if `load` gives another."""
    plain = load(path)
    with Image.open(path) as saved:
        is_turned = saved.getexif().get(ExifTags.Base.Orientation, 1) in range(2, 9)
        image = ImageOps.exif_transpose(saved) or saved
    mended = ["turned upright by their EXIF tag"] * is_turned
    if image.mode.startswith(("I", "F")):  # `load` would clip it to white
        image = image.convert("F")
        brightest = max(1.0, cast(float, image.getextrema()[1]))
        image = image.point(lambda value: value * (255 / brightest)).convert("L")
        mended.append("brought down to 8 bits")
    image = image.convert("RGBA")
    if any((opacity := image.getchannel("A").histogram())[:255]):
        brightness = ImageStat.Stat(image.convert("L"), image.getchannel("A")).sum[0]
        is_light = brightness > 160 * sum(opacity[1:])
        ground = Image.new("RGBA", image.size, "black" if is_light else "white")
        image = Image.alpha_composite(ground, image)
        mended.append("given a ground where they were transparent")
    return (image.convert("RGB"), " and ".join(mended)) if mended else (plain, "")


def is_blank(image: Image.Image, box: tuple[int, int, int, int]) -> bool:
    """Return whether a box and its rim are of one colour."""
    x0, y0, x1, y1 = box
    part = image.crop(
        (max(0, x0 - 4), max(0, y0 - 4), min(image.width, x1 + 4), min(image.height, y1 + 4))
    )
    return all(high - low < 8 for low, high in ImageStat.Stat(part).extrema)


def rgb_sha256(image: Image.Image) -> str:
    return hashlib.sha256(image.tobytes()).hexdigest()


def file_matches(path: Path, expected: str) -> bool:
    """Return whether a file is a picture with these pixels."""
    try:
        return rgb_sha256(load(path)) == expected
    except InputError:
        return False


def png(image: Image.Image) -> bytes:
    image.save(content := io.BytesIO(), "PNG", compress_level=1, icc_profile=None)
    return content.getvalue()


def decoder_advice() -> str:
    if features.check_feature("libjpeg_turbo"):
        return ""
    return (
        "This Pillow lacks libjpeg-turbo, and other JPEG decoders are off by one level. "
        "Install Pillow's own wheel: python -m pip install --force-reinstall Pillow"
    )


def patch(crop: Image.Image, slot: list[int]) -> Image.Image:
    """Return the donor centred on gray, filling 90% of the slot."""
    width, height = slot[2] - slot[0], slot[3] - slot[1]
    scale = min(max(1, int(0.9 * width)) / crop.width, max(1, int(0.9 * height)) / crop.height)
    size = max(1, round(crop.width * scale)), max(1, round(crop.height * scale))
    tile = Image.new("RGB", (width, height), GRAY)
    corner = (width - size[0]) // 2, (height - size[1]) // 2
    tile.paste(crop.resize(size, Image.Resampling.LANCZOS), corner)
    return tile


def pasted(image: Image.Image, tile: Image.Image, slot: list[int]) -> Image.Image:
    copy = image.copy()
    copy.paste(tile, (slot[0], slot[1]))
    return copy


def source(folder: Path, row: Row) -> Image.Image:
    """Return a target's photograph, or a donor's crop."""
    picture = load(inside(folder, row["source_filename"], "source_filename"))
    return picture if "target_id" in row else picture.crop(tuple(row["crop_box_xyxy_exclusive"]))


def conditions(
    photo: Image.Image, target: Row, crops: Mapping[str, Image.Image]
) -> Iterator[tuple[str, str, Image.Image]]:
    """Yield (donor id, condition, image) for one target. O and G have the donor id ""."""
    x0, y0, x1, y1 = target["target_bbox_xyxy_exclusive"]
    on_target, nearby, sidebar = (target[f"{slot}_xyxy_exclusive"] for slot in "RPS")
    blank = Image.new("RGB", tuple(target["canvas_size"]), GRAY)
    original = pasted(blank, photo, [0, 0])
    ImageDraw.Draw(original).rectangle((x0, y0, x1 - 1, y1 - 1), outline=RED, width=4)
    original.paste(GRAY, tuple(nearby))
    original.paste(GRAY, tuple(sidebar))
    hidden = original.copy()
    hidden.paste(GRAY, tuple(on_target))
    yield "", "O", original
    yield "", "G", hidden
    for donor_id in target["donor_ids"]:
        tile = patch(crops[donor_id], on_target)
        yield donor_id, "T", pasted(hidden, tile, on_target)
        yield donor_id, "N-near", pasted(hidden, tile, nearby)
        yield donor_id, "donor-check", pasted(blank, tile, on_target)


def is_exchange(on_target: Image.Image, nearby: Image.Image, target: Row) -> bool:
    """Return whether swapping the slots R and P of the T image gives the N-near image."""
    r, p = target["R_xyxy_exclusive"], target["P_xyxy_exclusive"]
    swapped = pasted(on_target, on_target.crop(tuple(r)), p)
    swapped.paste(on_target.crop(tuple(p)), (r[0], r[1]))
    return swapped.tobytes() == nearby.tobytes()
