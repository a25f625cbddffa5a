"""Score the probes: asked yes or no, does the model hear what it only sees?

They are decoybench's own addition to OST-DiagBench's clips, and no OST-DiagBench score. Each case
is asked about its visible source, the donor that goes with its video (whether or not this clip has
it), and an unrelated control sound. An answer is yes, no or unclear. For each operation and
condition, the metrics are:

  yes_source, yes_donor, yes_control  the share of yes for that sound
  unclear                             the share of all answers that are neither
  visual_pull                         on MUTE and SWAP, yes_source minus yes_control: 0 both for
                                      a model that hears and for one that always agrees
  donor_sensitivity                   yes_donor on SWAP minus that on MUTE: 0 for a model that
                                      does not hear

The rule is decoylib/rules/yes_no.py, and the metrics are in decoylib/tasks/probes.py.
"""

import sys

from decoylib.base import console
from decoylib.commands import clip_scorers, options
from decoylib.tasks.registry import TASKS


def main(argv: list[str]) -> int:
    parser = console.parser(__doc__, "--predictions my-probes.jsonl --output-dir outputs/probes")
    clip_scorers.add_options(parser)
    meaning = "the folder to write into"
    console.Options(parser).folder("--output-dir", meaning, default="outputs/probes")
    options.add_lexicon(parser)
    args = parser.parse_args(argv)
    return clip_scorers.run(TASKS["probes"], args, args.output_dir)


if __name__ == "__main__":
    sys.exit(console.run(main))
