"""Draw an OTC suite's images from its source pictures, and check every pixel. Needs Pillow.

Images already there with the right pixels are kept, so the same command resumes.
"""

import hashlib
import sys
from pathlib import Path

from decoylib.base import console, releases, workers
from decoylib.base.console import Options
from decoylib.base.output_files import json_text, write_files
from decoylib.base.records import Row, inside, sha256
from decoylib.tasks import otc_layout, registry


def main(argv: list[str]) -> int:
    parser = console.parser(__doc__, "--release OTC-Bench --sources sources --output images")
    add = Options(parser)
    add.folder("--sources", "source pictures (default: the dataset's own)")
    add.folder("--output", "folder for the PNGs (default: images)")
    releases.add_option(parser)
    add.count("--workers", 1, "default: all cores", default=workers.cores())
    args = parser.parse_args(argv)
    from decoylib.building import pixels

    release = registry.find(args.release, registry.TASKS["otc"])
    sources = args.sources or releases.sources_folder(release)
    output = args.output or releases.images_folder(release)
    targets, donors, requests = otc_layout.read_plan(release)
    if wrong := wrong_sources(sources, [*targets, *donors.values()]):
        console.note(
            f"error: {console.some(wrong)}\n  Fetch them with `benchmark.py download-sources` and "
            "the same --release, or name their folder with --sources."
        )
        return 1

    crops = {donor_id: pixels.source(sources, row) for donor_id, row in donors.items()}

    def draw(target: Row) -> list[Row]:
        """Write one target's images and return their audit rows."""
        photo = pixels.source(sources, target)
        drawn = {(d, c): image for d, c, image in pixels.conditions(photo, target, crops)}
        audit = []
        for (donor_id, condition), image in drawn.items():
            request = requests[target["target_id"], donor_id, condition]
            path = otc_layout.image_path(output, request)
            row = {
                "image": path.name,
                "rgb_matches": pixels.rgb_sha256(image) == request["rgb_sha256"],
            }
            if condition == "T":
                row["exchange_holds"] = pixels.is_exchange(image, drawn[donor_id, "N-near"], target)
            if row["rgb_matches"]:
                if path.exists() and pixels.file_matches(path, request["rgb_sha256"]):
                    content = path.read_bytes()
                else:
                    write_files({path: (content := pixels.png(image))})
                row["png_matches"] = hashlib.sha256(content).hexdigest() == request.get(
                    "image_sha256"
                )
            audit.append(row)
        return audit

    progress, audit = console.Progress("rendered", len(requests)), []
    for _, rows in workers.each(draw, targets, args.workers):
        audit += rows
        progress.step(len(rows))
    report = {
        "images": len(audit),
        "sources_checked": len({row["source_filename"] for row in [*targets, *donors.values()]}),
        "rgb_matches": sum(row["rgb_matches"] for row in audit),
        "rgb_mismatches": sorted(row["image"] for row in audit if not row["rgb_matches"]),
        "exchanges_checked": sum("exchange_holds" in row for row in audit),
        "exchange_failures": sorted(r["image"] for r in audit if not r.get("exchange_holds", True)),
        "png_bytes_match": sum(row.get("png_matches", False) for row in audit),
    }
    write_files({output / "render_audit.json": json_text(report)})
    return conclude(report, output, pixels.decoder_advice())


def wrong_sources(folder: Path, rows: list[Row]) -> list[str]:
    """Return a line for each source picture that is missing or changed."""
    hashes = {
        inside(folder, row["source_filename"], "source_filename"): row["source_sha256"]
        for row in rows
    }
    return [
        f"{path} {'has the wrong SHA-256' if path.is_file() else 'is missing'}"
        for path, expected in hashes.items()
        if not path.is_file() or sha256(path) != expected
    ]


def conclude(report: Row, output: Path, advice: str) -> int:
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
    return 1 if report["rgb_mismatches"] or report["exchange_failures"] else 0


if __name__ == "__main__":
    sys.exit(console.run(main))
