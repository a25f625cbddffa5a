"""Build a new OST suite from your own clips, donor sounds and facts. Needs ffmpeg.

Each list is JSON Lines or CSV, with paths relative to the list. Clips and donors may also be a
folder whose subfolders name the sounds.
  clips   {"video": "guitar.mp4", "source_sound": "guitar"}      optional: start, end, background
  donors  {"audio": "dog.wav", "donor_sound": "dog barking"}
  facts   {"sentence": "Turnout rose by ___.", "audio_answer": "64 percent",
           "subtitle_answer": "46 percent"}                optional: question, video, recording

Several levels or onsets give sibling suites, each in a folder of its own under --output.
"""

import argparse
import re
import sys
from functools import partial
from itertools import product
from pathlib import Path

from decoylib.base import checksums, console, releases
from decoylib.base.console import InputError, Options
from decoylib.base.output_files import staging
from decoylib.building import material, ost_builder, soundtracks


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__, "--clips clips.jsonl --donors donors.jsonl --facts facts.jsonl --output my-ost"
    )
    parser.set_defaults(**ost_builder.OstDesign()._asdict())
    add = Options(parser)
    for kind in material.LISTS:
        add.file(f"--{kind}")
    add.folder("--output", "new dataset folder", required=True)
    add("--name", "of the suite (default: %(default)s)")
    add.count("--seed", 0, "for the choice of donors (default: %(default)s)")
    add.count("--first-id", 1, "default: %(default)s")
    levels = "relative to the source (default: 0)"
    add("--donor-level", levels, type=float, nargs="+", default=[0.0], metavar="DB")
    onsets = "of the donor: early, mid (the default), late, or seconds"
    add("--onset", onsets, type=_onset, nargs="+", default=["mid"])
    program = partial(add, type=command, metavar="CMD")
    program("--speech-command", "reads {text} and writes {wav} (default: %(default)s)")
    program("--transcribe-command", "prints what {wav} says; a misheard CLASH clip is dropped")
    add("--font", "a file, for subtitles (default: the system's)", metavar="F")
    args = parser.parse_args(argv)

    if bool(args.clips) != bool(args.donors) or not (args.clips or args.facts):
        raise InputError("pass --clips with --donors, or --facts, or all three.")
    if not all(-30 <= level <= 30 for level in args.donor_level) or not args.speech_command.strip():
        raise InputError("--donor-level takes -30 to 30 dB, and --speech-command cannot be empty.")
    if args.font and not Path(args.font).is_file():
        raise InputError(f"there is no file {args.font}. Name a TTF or OTF file with --font.")
    options = ost_builder.OstDesign(
        *(getattr(args, name) for name in ost_builder.OstDesign._fields)
    )
    siblings = {
        f"level{level:+g}_onset-{onset}": options._replace(donor_level=level, onset=onset)
        for level, onset in product(args.donor_level, args.onset)
    }
    if len(siblings) == 1:
        siblings = dict.fromkeys([""], *siblings.values())
    elif not args.clips:
        raise InputError("levels and onsets are those of donors. Pass --clips and --donors.")
    for name in ("", *siblings):
        checksums.check_new(args.output / name)
    with staging(args.output) as scratch:
        lists = {kind: getattr(args, kind) for kind in material.LISTS}
        record, *_ = ost_builder.build(lists, {scratch / n: own for n, own in siblings.items()})
        for name in siblings:
            checksums.update(scratch / name)
    groups, items = (sum(name[0] == letter for name in record["groups"]) for letter in "gv")
    console.show(
        f"built {', '.join(str(args.output / name) for name in siblings)}: "
        f"{console.plural(groups, 'group')} and "
        f"{console.plural(items, 'CLASH item')}; {len(record['dropped']):,} dropped"
    )
    for place, reason in record["dropped"].items():
        console.show(f"  dropped {place}: {reason}")
    built = record["groups"].values()
    passed = {k: why for own in built for k, why in own.get("donors_passed_over", {}).items()}
    for place, reason in passed.items():
        console.show(f"  took another donor for {place}: {reason}")
    console.show(releases.how_to_look(args.output / next(iter(siblings))))
    return 0


def command(text: str) -> str:
    return text if soundtracks.command_words(text) else ""


def _onset(text: str) -> str:
    if text not in soundtracks.ONSETS and not re.fullmatch(r"\d+(\.\d+)?", text):
        raise argparse.ArgumentTypeError("takes early, mid, late or a number of seconds")
    return text if text in soundtracks.ONSETS else f"{float(text):g}"


if __name__ == "__main__":
    sys.exit(console.run(main))
