"""Draw an OTC suite's images from its source pictures, and check every pixel. Needs Pillow.

Images already there with the right pixels are kept, so the same command resumes.
"""

import argparse
import sys
from pathlib import Path

from decoylib.base import console, releases, workers
from decoylib.base.console import Options
from decoylib.base.output_files import json_text, write_files
from decoylib.base.records import Row, inside, sha256
from decoylib.tasks import otc_layout, registry


def main(argv: list[str]) -> int:
    args = _parser().parse_args(argv)
    from decoylib.building import pixels, rendering  # These need Pillow, and --help does not.

    release = registry.find(args.release, registry.TASKS["otc"])
    sources = args.sources or releases.sources_folder(release)
    output = args.output or releases.images_folder(release)
    targets, donors, requests = otc_layout.read_plan(release)
    source_rows = [*targets, *donors.values()]
    if faults := _source_faults(sources, source_rows):
        console.note(
            f"error: {console.some(faults)}\n  Fetch them with `benchmark.py download-sources` and "
            "the same --release, or name their folder with --sources."
        )
        return 1
    checks = rendering.render(targets, donors, requests, sources, output, args.workers)
    source_count = len({row["source_filename"] for row in source_rows})
    report = rendering.summary(checks, source_count)
    write_files({output / "render_audit.json": json_text(report)})
    _show_report(report, output, pixels.decoder_advice())
    return 1 if report["rgb_mismatches"] or report["exchange_failures"] else 0


def _parser() -> argparse.ArgumentParser:
    parser = console.parser(__doc__, "--release OTC-Bench --sources sources --output images")
    add = Options(parser)
    add.folder("--sources", "the folder of source photographs (default: the dataset's)")
    add.folder("--output", "write the PNGs here (default: `images` in the dataset)")
    releases.add_option(parser)
    add.count(
        "--workers", 1, "how many to draw at once (default: all cores)", default=workers.cores()
    )
    return parser


def _source_faults(folder: Path, rows: list[Row]) -> list[str]:
    """Return a line for each source picture of these rows that is missing or changed."""
    hashes = {
        inside(folder, row["source_filename"], "source_filename"): row["source_sha256"]
        for row in rows
    }
    faults = []
    for path, expected in hashes.items():
        if not path.is_file():
            faults.append(f"{path} is missing")
        elif sha256(path) != expected:
            faults.append(f"{path} has the wrong SHA-256")
    return faults


def _show_report(report: Row, output: Path, advice: str) -> None:
    """Print how many images are right and which ones failed, with advice if pixels are wrong."""
    console.show(
        f"{report['rgb_matches']:,} of {report['images']:,} images in {output} match their "
        "rgb_sha256."
    )
    if report["rgb_mismatches"]:
        console.show(f"FAILED, and not written: {console.some(report['rgb_mismatches'])}")
        console.note(advice or "Check the manifests with `benchmark.py verify`.")
    if report["exchange_failures"]:
        console.show(
            "FAILED, T and N-near differ by more than the exchange: "
            f"{console.some(report['exchange_failures'])}"
        )


if __name__ == "__main__":
    sys.exit(console.run(main))
