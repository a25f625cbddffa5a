"""Dataset folders: which one a command uses, and where its files are."""

import argparse
import os
from collections.abc import Iterable
from pathlib import Path

from console import InputError, Options
from forms import FORMS
from output_files import ROOT

_OFFICIAL_MODELS = ("idefics3", "qwen9b", "qwen", "internvl35", "pixtral12b", "llava15")
DEFAULT = "(default: the current folder if it holds one, else the starter suite)"
STARTER = "starter suite (for trying and testing a pipeline; not a benchmark result)"


def add_option(parser: argparse.ArgumentParser) -> None:
    Options(parser).folder("--release", f"dataset folder {DEFAULT}", metavar="DIR")


def manifest(release: Path, task: str) -> Path:
    """Return the path of the task's manifest, which may not exist."""
    paths = [release / "data" / name for name in FORMS[task].manifests]
    return next(filter(Path.exists, paths), paths[0])


def tasks_of(release: Path) -> list[str]:
    """Return the tasks that a dataset has. The combined manifest counts only where it is alone."""
    own = [task for task, form in FORMS.items() if (release / "data" / form.manifests[0]).exists()]
    has_clips = any(FORMS[task].operations for task in own)
    return own if has_clips else [task for task in FORMS if manifest(release, task).exists()]


def find(given: Path | None, *tasks: str) -> Path:
    """Return the dataset folder for any of the tasks: the given, the current, or the starter."""
    wanted = tasks or list(FORMS)
    for folder in [given] if given else [Path(), ROOT]:
        if set(wanted) & set(tasks_of(folder)):
            return folder
    if given and not given.is_dir():
        raise InputError(f"there is no folder {given}. Name the dataset's folder with --release.")
    names = " or ".join(dict.fromkeys(f"data/{FORMS[task].manifests[0]}" for task in wanted))
    raise InputError(
        f"{given or 'the current folder'} has no {names}. Name the dataset's folder with --release."
    )


def cached_runs(release: Path, task: str) -> list[Path]:
    """Return the predictions that a dataset holds, in order."""
    folder = release / "predictions" / FORMS[task].run_folder
    paths = [path for path in folder.glob("*.jsonl") if not path.name.startswith(".")]
    if (own := release / f"predictions_{FORMS[task].run_folder}.jsonl").exists():
        paths.append(own)
    return in_order(paths)


def in_order(runs: Iterable[Path]) -> list[Path]:
    """Return runs by their names, but OTC-Bench's own models first, as its tables list them."""
    official = {name: at for at, name in enumerate(_OFFICIAL_MODELS)}
    return sorted(runs, key=lambda path: (official.get(path.stem, len(official)), path.stem))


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
        raise InputError(f"there is no folder {folder}. Name the rendered images with --images.")
    return folder


def origin(name: str, path: Path, signature: str, *more: str) -> str:
    """Return the lines that say what a score was measured on."""
    signatures = "\n           ".join(dict.fromkeys((signature, *more)))
    return f"dataset:   {name}\n           {os.path.abspath(path)}\nsignature: {signatures}"


# Kept for programs written against earlier releases.


TASKS = tuple(FORMS)
MANIFESTS = {task: list(form.manifests) for task, form in FORMS.items()}
RUN_FOLDERS = {task: form.run_folder for task, form in FORMS.items()}
