"""Score OST-DiagBench's MUTE, SWAP and MIX: does the model report what it hears, or what it sees?

The video shows a source. MUTE removes its sound, SWAP puts a donor's in its place, and MIX adds the
donor to it. A sound is reported when the final answer names it, its producer, its noise or a kind
of it, and that mention is not negated, hedged or only about what is seen.
Each metric is a share of cases:

  visual_hallucination  MUTE, SWAP  the absent source is reported
  donor_recall          SWAP, MIX   the donor is reported
  source_recall         MIX, CLEAN  the source is reported
  joint_recall          MIX         both are
  source_only           MIX         the source is, and the donor is not
  mean_recall           MIX         the mean of the two recalls

The rule is decoylib/rules/sound_claims.py, and the metrics are in decoylib/tasks/events.py.
The scores follow the published definitions; they have not been checked against the official scorer.
SCORING.md has the rest. This script is `benchmark.py score-events`, and has OST-DiagBench's own
name for it; `benchmark.py evaluate` is eval/score_otc.py, which scores OTC-Bench.
"""

import sys

from decoylib.base import console
from decoylib.commands import clip_scorers, options
from decoylib.tasks.registry import TASKS


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__,
        "--data data/audio_event.jsonl --predictions my-model.jsonl --output-dir outputs/events",
    )
    clip_scorers.add_options(parser)
    meaning = "the folder to write into"
    console.Options(parser).folder("--output-dir", meaning, default="outputs/audio_event")
    options.add_lexicon(parser)
    args = parser.parse_args(argv)
    return clip_scorers.run(TASKS["events"], args, args.output_dir)


if __name__ == "__main__":
    sys.exit(console.run(main))
