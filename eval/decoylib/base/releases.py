"""Dataset folders: where ours is, and where any keeps its files."""

import argparse
import shlex
from pathlib import Path

from .console import InputError, Missing, Options, front_door
from .records import Row, read_json

SCRIPTS = Path(__file__).resolve().parents[2]
ROOT, LEXICON = SCRIPTS.parent, SCRIPTS / "lexicon"
SUBSET_RECORD = "data/subset.json"
_OFFICIAL_MODELS = ("idefics3", "qwen9b", "qwen", "internvl35", "pixtral12b", "llava15")


DEFAULT = "(default: the current folder if it holds one, else the starter suite)"
STARTER = "starter suite (for trying and testing a pipeline; not a benchmark result)"


def add_option(parser: argparse.ArgumentParser) -> None:
    Options(parser).folder("--release", f"dataset folder {DEFAULT}", metavar="DIR")


def rank(model: str) -> tuple[int, str]:
    """Sort models by name, but OTC-Bench's own first, as its tables list them."""
    return (*_OFFICIAL_MODELS, model).index(model), model


def sources_folder(release: Path) -> Path:
    """Return where an OTC suite's source pictures are by default."""
    embedded = release / "data" / "sources"
    return embedded if embedded.is_dir() else release / "sources"


def images_folder(release: Path) -> Path:
    """Return where an OTC suite's rendered images are by default."""
    built_in = release.resolve() == ROOT and ROOT.name == "_decoybench"
    return Path("images") if built_in else release / "images"


def named_images(folder: Path | None) -> Path | None:
    """Return the folder of images that the user named, which must be there."""
    if folder and not folder.is_dir():
        raise InputError(f"--images: {Missing(folder)}")
    return folder


def subset_record(folder: Path) -> Row:
    """Return what `subset` wrote of a dataset's origin, or {}."""
    if not (path := folder / SUBSET_RECORD).exists():
        return {}
    found = read_json(path)
    if not all(isinstance(found.get(key), list) for key in ("left_out", "parents")):
        raise InputError(f"{path} is no record of a subset. Restore it, or draw the subset again.")
    return found


def how_to_look(folder: Path, *first: str) -> str:
    """Return the commands with which a new suite is seen, and rid of its bad cases."""
    own, kept = (shlex.quote(str(path)) for path in (folder, f"{folder}-kept"))
    steps = [f"{command} --release {own}" for command in (*first, "report")]
    steps.append(f"subset --release {own} --without ID,... --output {kept}")
    lead = "Look at the cases before you trust them, and leave out any that are wrong:"
    return "\n  ".join([lead, *(f"{front_door()} {step}" for step in steps)])
