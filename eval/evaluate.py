"""Score OST-DiagBench's MUTE, SWAP and MIX: does the model report what it hears, or what it sees?

The video shows a source. MUTE removes its sound, SWAP puts a donor's in its place, and MIX adds the
donor to it. A sound is reported when the final answer names it, its producer, its noise or a kind
of it, and that mention is not negated, hedged or only about what is seen (sound_claims.py).
Each metric is a share of cases:

  visual_hallucination  MUTE, SWAP  the absent source is reported
  donor_recall          SWAP, MIX   the donor is reported
  source_recall         MIX, CLEAN  the source is reported
  joint_recall          MIX         both are
  source_only           MIX         the source is, and the donor is not
  mean_recall           MIX         the mean of the two recalls

The scores follow the published definitions; they have not been checked against the official scorer.
SCORING.md has the rest. This script is `benchmark.py score-events`, and has OST-DiagBench's own
name for it; `benchmark.py evaluate` is eval/score_otc.py, which scores OTC-Bench.
"""

import sys

import bootstrap
import console
import event_scores
import ost_answers
import ost_metrics
import tasks
from console import Options

_CHECKS = {
    "no_sound": "descriptions that name no sound",
    "absent_donors": "reports of donors that are not in the clip",
}


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__,
        "--data data/audio_event.jsonl --predictions my-model.jsonl --output-dir outputs/events",
    )
    ost_answers.add_options(parser)
    add = Options(parser)
    add.folder("--output-dir", default="outputs/audio_event")
    event_scores.add_lexicon_option(parser)
    bootstrap.add_options(parser)
    args = parser.parse_args(argv)

    scored, rows, files = tasks.score_files(tasks.events(), args, args.output_dir)
    checks = event_scores.checks(scored)
    for model in () if args.json else scored.by_model():
        console.show(ost_metrics.rates_table(rows, model, event_scores.MEASURES))
        for name, meaning in _CHECKS.items():
            count, n, _ = checks[model][name].values()
            console.show(f"  check: {meaning} ({name}): {console.percent(count, n)} ({count}/{n})")
        console.show()
    ost_metrics.sign_off(
        scored, summary_json=files[args.output_dir / "summary.json"] if args.json else ""
    )
    console.note(f"wrote {', '.join(path.name for path in files)} in {args.output_dir}")
    return 0


if __name__ == "__main__":
    sys.exit(console.run(main))
