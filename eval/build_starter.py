"""Rebuild the starter suite, through the same code as build-otc and build-ost.

Needs Pillow, and Debian's ffmpeg, espeak-ng, fluidsynth, fluid-soundfont-gm, fluid-soundfont-gs,
fonts-noto-color-emoji and fonts-dejavu-core. The checkout holds the result, so trying the product
needs none of them.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from decoylib.base import checksums, console
from decoylib.base.console import InputError, Options
from decoylib.building.staging import staging

FONT = Path("/usr/share/fonts/truetype/noto/NotoColorEmoji.ttf")
SOUND_FONTS = [Path(f"/usr/share/sounds/sf2/FluidR3_{name}.sf2") for name in ("GM", "GS")]


def main(argv: list[str]) -> int:
    args = _parser().parse_args(argv)
    built = _build(args.font, args.sound_fonts, args.output)
    checksums.repin(args.output, built)
    console.show(f"built the starter suite in {args.output / 'data'}: {len(built)} files")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = console.parser(__doc__, "--output outputs/starter")
    add = Options(parser)
    add.folder(
        "--output", "write data/ into this folder (default: the current one)", default=Path()
    )
    add.file("--font", "the file of Noto Color Emoji", default=FONT)
    meaning = "the files of the two Fluid sound fonts (default: Debian's)"
    add.file("--sound-fonts", meaning, nargs=2, default=SOUND_FONTS, metavar=("GM", "GS"))
    return parser


def _build(font: Path, sound_fonts: list[Path], output: Path) -> list[str]:
    """Draw and synthesise the raw material, and build both suites from it in `output`.

    Return the relative paths of the files that were written.
    """
    # These need Pillow, and --help does not.
    from decoylib.building import (
        ost_builder,
        otc_builder,
        otc_selection,
        starter_clips,
        starter_pictures,
    )

    if missing := [path for path in (font, *sound_fonts) if not path.is_file()]:
        raise InputError(f"{console.some(missing)} not found. See --help for what to install.")
    with tempfile.TemporaryDirectory() as temporary, staging(output) as scratch:
        material = Path(temporary)
        annotations = starter_pictures.write_annotated(font, material)
        otc_design = otc_selection.OtcDesign(targets=64, cohort="starter", prefix="S")
        otc_builder.build(annotations, material, scratch, otc_design, "data/sources")

        lists = starter_clips.write_lists(font, [path.absolute() for path in sound_fonts], material)
        ost_design = ost_builder.OstDesign(name="starter", first_id=90001)
        (record,) = ost_builder.build(lists, {scratch: ost_design}, "data/media")
        if record["dropped"]:
            raise InputError(f"groups were dropped, so nothing was written: {record['dropped']}")
        return checksums.covered_files(scratch)


if __name__ == "__main__":
    sys.exit(console.run(main))
