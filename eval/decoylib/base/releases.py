"""Dataset folders: where the starter suite is, and where a dataset keeps its files."""

import argparse
import shlex
from pathlib import Path

from .console import InputError, Missing, Options, front_door
from .records import Row, natural_order, read_json

SCRIPTS = Path(__file__).resolve().parents[2]
ROOT = SCRIPTS.parent
LEXICON = SCRIPTS / "lexicon"
SUBSET_RECORD = "data/subset.json"
_OFFICIAL_MODELS = ("idefics3", "qwen9b", "qwen", "internvl35", "pixtral12b", "llava15")

DEFAULT = "(default: the current folder if it holds one, else the starter suite)"
STARTER = "starter suite (for trying and testing a pipeline; not a benchmark result)"


def add_option(parser: argparse.ArgumentParser) -> None:
    """Add --release to a command's options."""
    Options(parser).folder("--release", f"the dataset folder {DEFAULT}", metavar="DIR")


def rank(model: str) -> tuple[int, object]:
    """Return a sort key: OTC-Bench's models in the order of its tables, then others by name."""
    if model in _OFFICIAL_MODELS:
        return _OFFICIAL_MODELS.index(model), model
    return len(_OFFICIAL_MODELS), natural_order(model)


def sources_folder(release: Path) -> Path:
    """Return where an OTC suite's source pictures are by default."""
    embedded = release / "data" / "sources"
    return embedded if embedded.is_dir() else release / "sources"


def images_folder(release: Path) -> Path:
    """Return where an OTC suite's rendered images are by default.

    The starter suite of an installed copy lies in site-packages, so its images go under the
    current folder.
    """
    is_installed_starter = release.resolve() == ROOT and ROOT.name == "_decoybench"
    return Path("images") if is_installed_starter else release / "images"


def named_images(folder: Path | None) -> Path | None:
    """Return the folder given as --images, if any, after checking that it exists."""
    if folder and not folder.is_dir():
        raise InputError(f"--images: {Missing(folder)}")
    return folder


def subset_record(folder: Path) -> Row:
    """Return the record that `subset` wrote of a dataset's origin, or {} if it is no subset."""
    path = folder / SUBSET_RECORD
    if not path.exists():
        return {}
    record = read_json(path)
    if not all(isinstance(record.get(key), list) for key in ("left_out", "parents")):
        raise InputError(f"{path} is no record of a subset. Restore it, or draw the subset again.")
    return record


def how_to_look(folder: Path, *first_commands: str) -> str:
    """Return advice that lists the commands for viewing a new suite and dropping its bad cases.

    `first_commands` are those that must run before `report`.
    """
    release = shlex.quote(str(folder))
    output = shlex.quote(f"{folder}-kept")
    steps = [f"{command} --release {release}" for command in (*first_commands, "report")]
    steps.append(f"subset --release {release} --without ID,... --output {output}")
    lead = "Look at the cases before you trust them, and leave out any that are wrong:"
    return "\n  ".join([lead, *(f"{front_door()} {step}" for step in steps)])
