"""Score OST-DiagBench's CLASH: does the model answer from the speech, or copy the subtitle?

The speech states one value and the subtitle another. An answer's label says which of them occur in
it, in any ordinary spelling, once reasoning and the like are set aside
(decoylib/rules/final_answers.py):

  audio     only the spoken value: the one correct label
  subtitle  only the subtitle's value
  both      both values, even if one is denied
  neither   neither value

The rule is `Occurring` in decoylib/rules/facts.py, and the metrics are in decoylib/tasks/clash.py.
The scores follow the published definitions; they have not been checked against the official scorer.
"""

import sys

from decoylib.analysis import scorers
from decoylib.base import console
from decoylib.tasks.registry import TASKS


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__, "--data data/clash.jsonl --predictions my-model.jsonl --output outputs/clash.jsonl"
    )
    scorers.add_options(parser)
    add, usual = console.Options(parser), "outputs/clash_scored.jsonl"
    add.file("--output", "also X.summary.csv and .json", "X.jsonl", default=usual)
    args = parser.parse_args(argv)
    return scorers.run(TASKS["clash"], args, args.output)


if __name__ == "__main__":
    sys.exit(console.run(main))
