"""The starter suite's pictures: Noto Color Emoji glyphs on drawn scenes."""

import random
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont, ImageOps

from ..base.output_files import json_text
from ..base.records import Row

WIDTH = 480
HEIGHT = 360
SIZE = (WIDTH, HEIGHT)
# Each donor category has two emoji, one for each of its pictures.
DONORS = {
    "backpack": "🎒🎒", "bicycle": "🚲🚲", "cake": "🎂🍰", "cat": "🐈🐱",
    "cow": "🐄🐮", "dog": "🐕🐶", "sandwich": "🥪🥪", "umbrella": "☂🌂",
}  # fmt: skip
# Each setting has these target categories, each with its emoji.
TARGETS = {
    "road": {"bus": "🚌", "truck": "🚚", "train": "🚂", "motorcycle": "🏍", "car": "🚗"},
    "field": {
        "horse": "🐎", "zebra": "🦓", "giraffe": "🦒", "elephant": "🐘", "sheep": "🐑",
        "airplane": "✈",
    },
    "sea": {"boat": "⛵"},
    "room": {
        "tv": "📺", "clock": "⏰", "chair": "🪑", "banana": "🍌", "teddy bear": "🧸", "cup": "☕",
        "handbag": "👜", "bed": "🛏", "laptop": "💻", "couch": "🛋",
    },
}  # fmt: skip
PICTURES_PER_TARGET = 4
# Each setting has a colour above the horizon, and a colour below it.
COLOURS = {
    "road": ((170, 205, 235), (105, 105, 112)),
    "field": ((175, 215, 240), (120, 175, 95)),
    "sea": ((190, 220, 240), (60, 125, 185)),
    "room": ((232, 222, 200), (170, 128, 88)),
}
LICENCE = {
    "id": 1,
    "name": "Noto Color Emoji (SIL OFL 1.1) on a drawn scene",
    "url": "https://openfontlicense.org",
}


class _Subject(NamedTuple):
    """The one object that a picture shows, and the setting that it is shown in."""

    category: str
    emoji: str
    setting: str
    is_mirrored: bool


def write_annotated(font: Path, folder: Path) -> Path:
    """Write the donors' and the targets' pictures, and return their COCO annotation file."""
    rng = random.Random(0)
    subjects = _subjects()
    names = sorted({subject.category for subject in subjects})
    images = []
    annotations = []
    for number, subject in enumerate(subjects, 1):
        image, shape = _picture(
            font, subject.emoji, subject.setting, rng, mirror=subject.is_mirrored
        )
        file_name = f"{number:03}.jpg"
        image.save(folder / file_name, quality=88)
        images.append(
            {"id": number, "file_name": file_name, "width": WIDTH, "height": HEIGHT, "license": 1}
        )
        category_id = names.index(subject.category)
        annotations.append({"id": number, "image_id": number, "category_id": category_id} | shape)
    document = {
        "licenses": [LICENCE],
        "images": images,
        "categories": [{"id": number, "name": name} for number, name in enumerate(names)],
        "annotations": annotations,
    }
    path = folder / "annotations.json"
    path.write_text(json_text(document), encoding="utf-8")
    return path


def _subjects() -> list[_Subject]:
    """Return what each picture shows, donors first. Every second one of a category is mirrored."""
    subjects = []
    for category, emojis in DONORS.items():
        for index, emoji in enumerate(emojis):
            subjects.append(_Subject(category, emoji, "field", is_mirrored=index % 2 == 1))
    for setting, emoji_by_category in TARGETS.items():
        for category, emoji in emoji_by_category.items():
            for index in range(PICTURES_PER_TARGET):
                subjects.append(_Subject(category, emoji, setting, is_mirrored=index % 2 == 1))
    return subjects


def write_still(font: Path, emoji: str, setting: str, seed: int, path: Path) -> None:
    """Write the picture that a starter clip shows. With an odd seed, the emoji is mirrored."""
    image, _ = _picture(font, emoji, setting, random.Random(seed), mirror=seed % 2 == 1)
    image.save(path)


def _picture(
    font: Path, emoji: str, setting: str, rng: random.Random, *, mirror: bool
) -> tuple[Image.Image, Row]:
    """Return a scene with an emoji at its left or right, and the emoji's COCO bbox and mask."""
    image = _scene(setting, rng)
    glyph = _glyph(font, emoji, rng.randint(175, 215))
    if mirror:
        glyph = ImageOps.mirror(glyph)
    x_at_left = rng.randint(25, 85)
    x_at_right = WIDTH - glyph.width - rng.randint(25, 85)
    x = rng.choice((x_at_left, x_at_right))
    y = HEIGHT - glyph.height - rng.randint(35, 75)
    image.paste(glyph, (x, y), glyph)
    return image, {"bbox": [x, y, *glyph.size], "segmentation": _segmentation(glyph, x, y)}


def _segmentation(glyph: Image.Image, x: int, y: int) -> Row:
    """Return COCO's run-length encoding of the pixels that a glyph pasted at (x, y) covers."""
    opacity = Image.new("L", SIZE)
    opacity.paste(glyph.getchannel("A"), (x, y))
    column_by_column = opacity.transpose(Image.Transpose.TRANSPOSE).tobytes()
    is_covered = (level > 127 for level in column_by_column)
    runs = [len(list(run)) for _, run in groupby(is_covered)]
    return {"size": (HEIGHT, WIDTH), "counts": runs}


def _glyph(font: Path, emoji: str, side: int) -> Image.Image:
    """Return an emoji, cropped to its ink and scaled to `side` on its longer side."""
    image = Image.new("RGBA", (160, 160))
    face = ImageFont.truetype(font, 109)  # This bitmap font has no other size.
    ImageDraw.Draw(image).text((8, 8), emoji, font=face, embedded_color=True)
    return ImageOps.contain(image.crop(image.getbbox()), (side, side), Image.Resampling.LANCZOS)


def _scene(setting: str, rng: random.Random) -> Image.Image:
    """Return a backdrop of a room, road, field or sea that holds no object of any category."""
    sky, ground = (_varied(colour, rng) for colour in COLOURS[setting])
    horizon = rng.randint(170, 210)
    image = Image.new("RGB", SIZE, sky)
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, horizon, WIDTH, HEIGHT), ground)
    lighter_ground = tuple(channel + 25 for channel in ground)
    if setting == "room":
        _draw_floor(draw, horizon, lighter_ground)
    else:
        _draw_clouds(draw, rng)
        _draw_dashes(draw, setting, horizon, lighter_ground, rng)
    return image


def _varied(colour: tuple[int, ...], rng: random.Random) -> tuple[int, ...]:
    """Return a colour with each channel changed a little at random."""
    return tuple(channel + rng.randint(-12, 12) for channel in colour)


def _draw_floor(draw: ImageDraw.ImageDraw, horizon: int, colour: tuple[int, ...]) -> None:
    """Draw a white skirting board at the horizon, and the lines between floorboards below it."""
    draw.rectangle((0, horizon - 8, WIDTH, horizon), "white")
    for y in range(horizon + 30, HEIGHT, 34):
        draw.line((0, y, WIDTH, y), colour, 2)


def _draw_clouds(draw: ImageDraw.ImageDraw, rng: random.Random) -> None:
    for _ in range(3):
        x = rng.randint(0, WIDTH - 90)
        y = rng.randint(10, 80)
        draw.ellipse((x, y, x + rng.randint(70, 110), y + 24), (245, 248, 252))


def _draw_dashes(
    draw: ImageDraw.ImageDraw,
    setting: str,
    horizon: int,
    colour: tuple[int, ...],
    rng: random.Random,
) -> None:
    """Draw short lines on the ground: a road's white markings, or else scattered in `colour`."""
    for x in range(rng.randint(0, 30), WIDTH, 80):
        if setting == "road":
            draw.line((x, HEIGHT - 40, x + 40, HEIGHT - 40), "white", 4)
        else:
            y = rng.randint(horizon + 15, HEIGHT - 10)
            draw.line((x, y, x + 40, y), colour, 4)
