"""Score the probes: asked yes or no, does the model hear what it only sees?

They are decoybench's own addition to OST-DiagBench's clips, and no OST-DiagBench score. Each case
is asked about its visible source, its donor if it has one, and an unrelated control sound. An
answer is yes, no or unclear (yes_no.py). For each operation and condition:

  yes_source, yes_donor, yes_control  the share of yes for that sound
  unclear                             the share of all answers that are neither
  visual_pull                         on MUTE and SWAP, yes_source minus yes_control: 0 both for
                                      a model that hears and for one that always agrees
"""

import sys

import bootstrap
import console
import ost_answers
import ost_metrics
import tasks
from console import Options


def main(argv: list[str]) -> int:
    parser = console.parser(__doc__, "--predictions my-probes.jsonl --output-dir outputs/probes")
    ost_answers.add_options(parser)
    Options(parser).folder("--output-dir", default="outputs/probes")
    bootstrap.add_options(parser)
    args = parser.parse_args(argv)

    scored, rows, files = tasks.score_files(task := tasks.probes(), args, args.output_dir)
    for model in () if args.json else scored.by_model():
        console.show(f"{ost_metrics.rates_table(rows, model, task.measures)}\n")
    summary_json = files[args.output_dir / "summary.json"] if args.json else ""
    ost_metrics.sign_off(scored, summary_json=summary_json)
    console.note(f"wrote {', '.join(path.name for path in files)} in {args.output_dir}")
    return 0


if __name__ == "__main__":
    sys.exit(console.run(main))
