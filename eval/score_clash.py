"""Score OST-DiagBench's CLASH: does the model answer from the speech, or copy the subtitle?

The speech states one value and the subtitle another. An answer's label says which of them occur in
it, in any ordinary spelling (facts.py), once reasoning and the like are set aside:

  audio     only the spoken value: the one correct label
  subtitle  only the subtitle's value
  both      both values, even if one is denied
  neither   neither value

The scores follow the published definitions; they have not been checked against the official scorer.
"""

import sys

import bootstrap
import clash_scores
import console
import ost_answers
import ost_metrics
import tasks
from console import Options
from output_files import beside


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__, "--data data/clash.jsonl --predictions my-model.jsonl --output outputs/clash.jsonl"
    )
    ost_answers.add_options(parser)
    add, usual = Options(parser), "outputs/clash_scored.jsonl"
    add.file("--output", "also X.summary.csv and .json", "X.jsonl", default=usual)
    bootstrap.add_options(parser)
    args = parser.parse_args(argv)

    scored, rows, files = tasks.score_files(tasks.clash(), args, args.output)
    pairs = {row["model"]: row for row in clash_scores.paired(scored)}
    for model in () if args.json else scored.by_model():
        console.show(ost_metrics.rates_table(rows, model, clash_scores.MEASURES))
        if pair := pairs.get(model):
            console.show(
                "  right with audio alone, wrong with video: "
                f"{pair['right_alone_wrong_with_video']} "
                f"of {pair['n']} ({pair['of_those_to_subtitle']} went to the subtitle)\n"
                f"  the reverse: {pair['wrong_alone_right_with_video']}; exact McNemar p = "
                f"{pair['mcnemar_p']:.3g}"
            )
        console.show()
    summary_json = files[beside(args.output, ".summary.json")] if args.json else ""
    ost_metrics.sign_off(scored, summary_json=summary_json)
    console.note(f"wrote {console.some(files)}")
    return 0


if __name__ == "__main__":
    sys.exit(console.run(main))
