"""An OTC suite's images as PNG files, each checked against the hashes that the suite lists."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..base import workers
from ..base.console import InputError, Progress
from ..base.output_files import write_files
from ..base.records import Row
from ..tasks import otc_layout
from ..tasks.otc_layout import RequestKey
from . import pixels
from .pixels import Picture


class ImageCheck(NamedTuple):
    """What was checked of one rendered image."""

    name: str
    rgb_matches: bool  # The pixels have the listed hash. An image without it is not written.
    png_matches: bool  # The bytes of the file have the listed hash too.
    # A T image with its two slots swapped must be the N-near image. Other images have None.
    exchange_holds: bool | None


def summary(checks: list[ImageCheck], source_count: int) -> Row:
    """Return what render_audit.json holds: counts of the checks, and the images that failed."""
    return {
        "images": len(checks),
        "sources_checked": source_count,
        "rgb_matches": sum(check.rgb_matches for check in checks),
        "rgb_mismatches": sorted(check.name for check in checks if not check.rgb_matches),
        "exchanges_checked": sum(check.exchange_holds is not None for check in checks),
        "exchange_failures": sorted(
            check.name for check in checks if check.exchange_holds is False
        ),
        "png_bytes_match": sum(check.png_matches for check in checks),
    }


def render(
    targets: list[Row],
    donors: Mapping[str, Row],
    requests: Mapping[RequestKey, Row],
    sources: Path,
    output: Path,
    worker_count: int,
) -> list[ImageCheck]:
    """Draw every target's images from the pictures in `sources`, and save them in `output`.

    Return the checks on each image, in no particular order.
    """
    crops = {donor_id: pixels.source(sources, row) for donor_id, row in donors.items()}

    def render_one(target: Row) -> list[ImageCheck]:
        return _render_target(target, pixels.source(sources, target), crops, requests, output)

    progress = Progress("rendered", len(requests))
    checks = []
    for _, target_checks in workers.each(render_one, targets, worker_count):
        checks += target_checks
        progress.step(len(target_checks))
    return checks


def _render_target(
    target: Row,
    photo: Picture,
    crops: Mapping[str, Picture],
    requests: Mapping[RequestKey, Row],
    output: Path,
) -> list[ImageCheck]:
    """Draw one target's images, save those whose pixels are right, and return their checks."""
    images = {
        (donor_id, condition): image
        for donor_id, condition, image in pixels.conditions(photo, target, crops)
    }
    checks = []
    for (donor_id, condition), image in images.items():
        request = requests[target["target_id"], donor_id, condition]
        path = otc_layout.image_path(output, request)
        exchange_holds = None
        if condition == "T":
            exchange_holds = pixels.is_exchange(image, images[donor_id, "N-near"], target)
        rgb_matches = pixels.rgb_sha256(image) == request["rgb_sha256"]
        png_matches = False
        if rgb_matches:
            content = _save_unless_present(image, request["rgb_sha256"], path)
            png_matches = hashlib.sha256(content).hexdigest() == request.get("image_sha256")
        checks.append(ImageCheck(path.name, rgb_matches, png_matches, exchange_holds))
    return checks


def _save_unless_present(image: Picture, rgb_sha256: str, path: Path) -> bytes:
    """Save an image as PNG unless the file has these pixels already. Return the file's bytes."""
    if path.exists():
        if pixels.file_matches(path, rgb_sha256):
            return path.read_bytes()
        raise InputError(
            f"{path} is damaged, or is another suite's image, and `render` replaces no file. "
            "Delete it, or move its folder away, or choose another --output."
        )
    content = pixels.png(image)
    write_files({path: content})
    return content
