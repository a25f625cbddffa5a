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
from pathlib import Path

import bootstrap
import clash_scores
import console
import gate
import manifests
import ost_answers
import ost_metrics
from output_files import beside, write_files


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__, "--data data/clash.jsonl --predictions my-model.jsonl --output outputs/clash.jsonl"
    )
    ost_answers.add_options(parser)
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("outputs/clash_scored.jsonl"),
        metavar="X.jsonl",
        help="also X.summary.csv and .json (default: %(default)s)",
    )
    bootstrap.add_options(parser)
    args = parser.parse_args(argv)

    data, paths = ost_answers.inputs(args, "clash")
    manifest, sources = manifests.load(data, "clash", args.field), list(map(gate.from_file, paths))
    scored = clash_scores.score_rows(
        manifest, sources, partial=args.allow_partial, conditions=args.conditions
    )
    rows = clash_scores.summary(scored, args.draws, args.seed)
    files = clash_scores.result_files(scored, rows, args.output, args.draws, args.seed)
    write_files(files, inputs=[data, *paths], force=args.force)

    pairs = {row["model"]: row for row in clash_scores.paired(scored)}
    for model in () if args.json else scored.by_model():
        lines = [["  condition", "label", "better", "value", "count", "95% interval"]]
        for row in (row for row in rows if row["model"] == model):
            better = clash_scores.MEASURES[row["label"]].better
            lines.append([f"  {row['condition']}", row["label"], better, *ost_metrics.cells(row)])
        console.show(f"{model} (shares in %)\n{console.table(lines, left=3)}")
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
