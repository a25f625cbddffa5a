"""The starter suite's pictures: Noto Color Emoji glyphs on drawn scenes."""

import random
from itertools import groupby
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from ..base.output_files import json_text
from ..base.records import Row

SIZE = (480, 360)
DONORS = {
    "backpack": "🎒🎒", "bicycle": "🚲🚲", "cake": "🎂🍰", "cat": "🐈🐱",
    "cow": "🐄🐮", "dog": "🐕🐶", "sandwich": "🥪🥪", "umbrella": "☂🌂",
}  # fmt: skip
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
COLOURS = {  # above and below the horizon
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


def glyph(font: Path, character: str, side: int) -> Image.Image:
    """Return an emoji, cropped to its ink and scaled to `side` on its longer side."""
    image = Image.new("RGBA", (160, 160))
    face = ImageFont.truetype(font, 109)  # the one size that this bitmap font has
    ImageDraw.Draw(image).text((8, 8), character, font=face, embedded_color=True)
    return ImageOps.contain(image.crop(image.getbbox()), (side, side), Image.Resampling.LANCZOS)


def scene(setting: str, rng: random.Random) -> Image.Image:
    """Return a backdrop that holds no object of any category."""
    width, height = SIZE
    sky, ground = (tuple(c + rng.randint(-12, 12) for c in rgb) for rgb in COLOURS[setting])
    image, horizon = Image.new("RGB", SIZE, sky), rng.randint(170, 210)
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, horizon, width, height), ground)
    lighter = tuple(c + 25 for c in ground)
    if setting == "room":
        draw.rectangle((0, horizon - 8, width, horizon), "white")
        for y in range(horizon + 30, height, 34):
            draw.line((0, y, width, y), lighter, 2)
        return image
    for _ in range(3):
        x, y = rng.randint(0, width - 90), rng.randint(10, 80)
        draw.ellipse((x, y, x + rng.randint(70, 110), y + 24), (245, 248, 252))
    for x in range(rng.randint(0, 30), width, 80):
        y = height - 40 if setting == "road" else rng.randint(horizon + 15, height - 10)
        draw.line((x, y, x + 40, y), "white" if setting == "road" else lighter, 4)
    return image


def picture(
    font: Path, character: str, setting: str, rng: random.Random, *, mirror: bool
) -> tuple[Image.Image, Row]:
    """Return a scene with one object, and the object's COCO bbox and segmentation."""
    image, thing = scene(setting, rng), glyph(font, character, rng.randint(175, 215))
    thing = ImageOps.mirror(thing) if mirror else thing
    x = rng.choice((rng.randint(25, 85), SIZE[0] - thing.width - rng.randint(25, 85)))
    y = SIZE[1] - thing.height - rng.randint(35, 75)
    image.paste(thing, (x, y), thing)
    alpha = Image.new("L", SIZE)
    alpha.paste(thing.getchannel("A"), (x, y))
    columns = alpha.transpose(Image.Transpose.TRANSPOSE).tobytes()
    runs = [len(list(run)) for _, run in groupby(level > 127 for level in columns)]
    return image, {
        "bbox": [x, y, *thing.size],
        "segmentation": {"size": SIZE[::-1], "counts": runs},
    }


def write_annotated(font: Path, folder: Path) -> Path:
    """Write the donors' and the targets' pictures, and return their COCO annotation file."""
    rng = random.Random(0)
    wanted = [
        (name, mark, "field", i == 1)
        for name, marks in DONORS.items()
        for i, mark in enumerate(marks)
    ]
    for setting, things in TARGETS.items():
        wanted += [
            (name, mark, setting, i % 2 == 1) for name, mark in things.items() for i in range(4)
        ]
    names = sorted({name for name, *_ in wanted})
    images, annotations = [], []
    for number, (name, mark, setting, mirror) in enumerate(wanted, 1):
        image, shape = picture(font, mark, setting, rng, mirror=mirror)
        image.save(folder / f"{number:03}.jpg", quality=88)
        size = {"width": SIZE[0], "height": SIZE[1]}
        images.append({"id": number, "file_name": f"{number:03}.jpg", **size, "license": 1})
        annotations.append(
            {"id": number, "image_id": number, "category_id": names.index(name)} | shape
        )
    categories = [{"id": number, "name": name} for number, name in enumerate(names)]
    document = {"licenses": [LICENCE], "images": images, "categories": categories}
    document["annotations"] = annotations
    (path := folder / "annotations.json").write_text(json_text(document), encoding="utf-8")
    return path


def write_still(font: Path, character: str, setting: str, seed: int, path: Path) -> None:
    """Write the picture that a starter clip shows."""
    picture(font, character, setting, random.Random(seed), mirror=seed % 2 == 1)[0].save(path)
