"""Material and command lines that several files of tests share."""

import base64
import json
import random
import re
import subprocess
from itertools import groupby
from pathlib import Path

from PIL import Image, ImageDraw

from decoylib.building import masks
from helpers import ROOT, cli, copy, otc_release, program, write

KEY = "sk-not-a-real-key-0123456789"
ADAPTER = """
def answer(prompt, media):
    size = sum(path.stat().st_size for _, path in media)
    return {"answer": "A bus, 64.", "prompt_tokens": 9 + size}
"""
FACT = {"sentence": "It's 100%: [a], b; ___.", "audio_answer": "five", "subtitle_answer": "nine"}


def images(targets=2):
    """Make a suite whose image files hold their request's id, so a server can tell them apart."""
    names = [row["request_id"] for row in otc_release(Path(), targets)]
    Path("images").mkdir()
    for name in names:
        Path(f"images/{name}.png").write_text(name)
    return names


def shown(body):
    return base64.b64decode(
        body["messages"][0]["content"][0]["image_url"]["url"].split(",")[1]
    ).decode()


def command(url, *more, task="otc", checked=False):
    """Return a run on a mock. Few mocks count tokens, so on OTC only some runs check them."""
    asking = ("--model", "m", "--base-url", f"{url}/v1", "--output", "out.jsonl")
    skip = ["--skip-sound-check"] * (task == "otc" and not checked)
    return "run", "--task", task, *asking, *skip, *more


def ask(task, release, output):
    Path("mine.py").write_text(ADAPTER)
    asking = ("--model", "m", "--adapter", "mine.py", "--release", release, "--output", output)
    return cli("run", "--task", task, *asking)


def small_suite(task, folder):
    """Write a suite with media. Return its manifest, and a file of its media."""
    if task == "otc":
        (folder / "images").mkdir(parents=True)
        for row in otc_release(folder, 2):
            (folder / f"images/{row['request_id']}.png").touch()
        (folder / "data/model_inputs.jsonl").unlink()
        return folder / "data/requests.jsonl", None
    program("ffmpeg")
    copy(ROOT / "tests/released/stored-df7e2f5/ost", folder)
    name, kind = {"events": ("audio_event", "mute"), "clash": ("clash", "clash")}[task]
    return folder / f"data/{name}.jsonl", folder / f"media/{kind}/0001.mp4"


def ffmpeg(*args):
    return subprocess.run(
        [program("ffmpeg"), "-v", "error", *map(str, args)], capture_output=True, check=True
    ).stdout


def write_material():
    picture = ("-f", "lavfi", "-i", "testsrc=size=64x48:rate=5:duration=6")
    ffmpeg(*picture, "-f", "lavfi", "-i", "sine=400:duration=6,volume=7", "-ac", 2, "./-clip:é.mkv")
    ffmpeg(*picture, "-f", "lavfi", "-i", "anullsrc=d=6", "silent.mp4")
    ffmpeg("-f", "lavfi", "-i", "sine=600:duration=5", "donor.wav")
    write(
        Path("clips.jsonl"),
        [{"video": name, "source_sound": "flute"} for name in ("./-clip:é.mkv", "silent.mp4")],
    )
    write(Path("donors.jsonl"), [{"audio": "donor.wav", "donor_sound": "siren"}])
    write(Path("facts.jsonl"), [FACT])


def coco(folder, targets=6, left=5):
    """Write pictures of diamonds, annotated as polygons or RLE; return a build's arguments."""
    rng, images, annotations = random.Random(0), [], []
    folder.mkdir()
    names = ["cat", "dog"] * 2 + ["bus", "horse"] * (targets // 2) + ["bus"]
    for number, name in enumerate(names):
        side = 10 if number == len(names) - 1 else 80
        x, y = rng.randint(left, left + 25), rng.randint(5, 30)
        shape = [x + side / 2, y, x + side, y + side / 2, x + side / 2, y + side, x, y + side / 2]
        picture = Image.effect_noise((240, 160), 40).convert("RGB")
        ImageDraw.Draw(picture).polygon(shape, fill=(number * 20, 90, 200))
        picture.save(folder / f"{number}.jpg")
        mask = masks.from_polygon(shape, 240, 160)
        runs = [
            len(list(run)) for _, run in groupby(row >> x & 1 for x in range(240) for row in mask)
        ]
        segmentation = [shape] if number % 2 else {"size": [160, 240], "counts": runs}
        images.append({"id": number, "file_name": f"{number}.jpg", "width": 240, "height": 160})
        annotations.append(
            {
                "id": number,
                "image_id": number,
                "category_id": name,
                "bbox": [x, y, side, side],
                "segmentation": segmentation,
            }
        )
    categories = [{"id": name, "name": name} for name in sorted(set(names))]
    (folder / "coco.json").write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )
    return (
        "build-otc",
        "--annotations",
        folder / "coco.json",
        "--images",
        folder,
        "--donor-categories",
        "cat,dog",
    )


def compile_latex(table):
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}"
        rf"\begin{{document}}\input{{{table}}}\end{{document}}"
    )
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-600:]
    overflows = re.findall(r"Overfull .hbox \((\d+)", done.stdout)
    assert all(int(points) < 40 for points in overflows), done.stdout[-600:]
