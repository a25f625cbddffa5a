"""Build a new OST suite from your own clips, donor sounds and facts. Needs ffmpeg.

Each list is JSON Lines or CSV, with paths relative to the list. Clips and donors may also be a
folder whose subfolders name the sounds.
  clips   {"video": "guitar.mp4", "source_sound": "guitar"}      optional: start, end, background
  donors  {"audio": "dog.wav", "donor_sound": "dog barking"}
  facts   {"sentence": "Turnout rose by ___.", "audio_answer": "64 percent",
           "subtitle_answer": "46 percent"}                optional: question, video, recording

Each of several levels or onsets gets a suite with the same cases, in its own folder under --output.
"""

import argparse
import re
import sys
from itertools import product
from pathlib import Path

from decoylib.base import checksums, console, releases
from decoylib.base.console import InputError, Options
from decoylib.base.records import Row
from decoylib.building import material, ost_builder, soundtracks, user_commands
from decoylib.building.ost_builder import OstDesign
from decoylib.building.staging import staging


def main(argv: list[str]) -> int:
    args = _parser().parse_args(argv)
    _check_options(args)
    designs = _designs_by_subfolder(args)
    for subfolder in ("", *designs):
        checksums.check_new(args.output / subfolder)
    with staging(args.output) as scratch:
        lists = {kind: getattr(args, kind) for kind in material.LISTS}
        outputs = {scratch / subfolder: design for subfolder, design in designs.items()}
        records = ost_builder.build(lists, outputs)
        for folder in outputs:
            checksums.update(folder)
    _show_summary([args.output / subfolder for subfolder in designs], records[0])
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = console.parser(
        __doc__, "--clips clips.jsonl --donors donors.jsonl --facts facts.jsonl --output my-ost"
    )
    parser.set_defaults(**OstDesign()._asdict())
    add = Options(parser)
    for kind in material.LISTS:
        add.file(f"--{kind}", f"the list of {kind}, as described above")
    add.folder("--output", "the new dataset folder", required=True)
    add("--name", "the name of the suite (default: %(default)s)")
    add.count("--seed", 0, "the seed for the choice of donors (default: %(default)s)")
    add.count("--first-id", 1, "the id of the first case (default: %(default)s)")
    level_help = "how much louder the donor is than the source, in dB (default: 0)"
    add("--donor-level", level_help, type=float, nargs="+", default=[0.0], metavar="DB")
    onset_help = "when the donor starts: early, mid (the default), late, or a number of seconds"
    add("--onset", onset_help, type=_onset, nargs="+", default=["mid"])
    speech_help = "a command that speaks the file {text} into {wav} (default: %(default)s)"
    add("--speech-command", speech_help, type=command, metavar="CMD")
    transcribe_help = (
        "a command that prints what {wav} says; a CLASH clip that it mishears is dropped"
    )
    add("--transcribe-command", transcribe_help, type=command, metavar="CMD")
    add("--font", "the font file for subtitles (default: the system's)", metavar="F")
    return parser


def command(text: str) -> str:
    """Return an option's command unchanged, or "" if it is blank.

    An unclosed quote raises ValueError, which argparse reports under this function's name.
    """
    return text if user_commands.words(text) else ""


def _onset(text: str) -> str:
    """Return the value of --onset: an onset's name, or a number of seconds in its shortest form."""
    if text in soundtracks.ONSETS:
        return text
    if not re.fullmatch(r"\d+(\.\d+)?", text):
        raise argparse.ArgumentTypeError("takes early, mid, late or a number of seconds")
    return f"{float(text):g}"


def _check_options(args: argparse.Namespace) -> None:
    """Refuse an incomplete set of lists, a level out of range, an empty voice or a missing font."""
    if bool(args.clips) != bool(args.donors) or not (args.clips or args.facts):
        raise InputError("pass --clips with --donors, or --facts, or all three.")
    levels_in_range = all(-30 <= level <= 30 for level in args.donor_level)
    if not (levels_in_range and args.speech_command.strip()):
        raise InputError("--donor-level takes -30 to 30 dB, and --speech-command cannot be empty.")
    if args.font and not Path(args.font).is_file():
        raise InputError(f"there is no file {args.font}. Name a TTF or OTF file with --font.")


def _designs_by_subfolder(args: argparse.Namespace) -> dict[str, OstDesign]:
    """Return a design for each combination of level and onset, by its subfolder of --output.

    A single design is built in --output itself, so its subfolder is "".
    """
    options = {name: getattr(args, name) for name in OstDesign._fields}
    designs = {}
    for level, onset in product(args.donor_level, args.onset):
        dose = {"donor_level": level, "onset": onset}
        designs[f"level{level:+g}_onset-{onset}"] = OstDesign(**(options | dose))
    if len(designs) == 1:
        (design,) = designs.values()
        return {"": design}
    if not args.clips:
        raise InputError("levels and onsets are those of donors. Pass --clips and --donors.")
    return designs


def _show_summary(folders: list[Path], record: Row) -> None:
    """Print what was built, what was dropped, which donors failed, and how to view the cases."""
    # The id of a clip's group starts with "g", and the id of a CLASH item with "v".
    group_count = sum(name.startswith("g") for name in record["groups"])
    clash_count = sum(name.startswith("v") for name in record["groups"])
    console.show(
        f"built {', '.join(map(str, folders))}: {console.plural(group_count, 'group')} and "
        f"{console.plural(clash_count, 'CLASH item')}; {len(record['dropped']):,} dropped"
    )
    for place, reason in record["dropped"].items():
        console.show(f"  dropped {place}: {reason}")
    failed_donors: dict[str, str] = {}
    for measurements in record["groups"].values():
        failed_donors |= measurements.get("donors_passed_over", {})
    for place, reason in failed_donors.items():
        console.show(f"  took another donor for {place}: {reason}")
    console.show(releases.how_to_look(folders[0]))


if __name__ == "__main__":
    sys.exit(console.run(main))
