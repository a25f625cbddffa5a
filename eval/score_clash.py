"""Score OST-DiagBench's CLASH: does the model answer from the speech, or copy the subtitle?

The speech states one value and the subtitle another. An answer's label says which of them occur in
it, in any ordinary spelling, once reasoning and the like are set aside
(decoylib/rules/final_answers.py):

  audio     only the spoken value: the one correct label
  subtitle  only the subtitle's value
  both      both values, even if one is denied
  neither   neither value

That is the published rule, `occurs` (decoylib/rules/facts.py). Ours, `semantic`, asks which value
the answer gives, so "not 46 but 64" is audio (decoylib/rules/fact_answers.py). It also counts the
answers that have `noticed` the conflict. With no --scoring, a run on which the two rules disagree
is refused. The metrics are in decoylib/tasks/clash.py.
The scores follow the published definitions; they have not been checked against the official scorer.
"""

import sys

from decoylib.base import console
from decoylib.commands import clip_scorers, options
from decoylib.tasks.registry import TASKS


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__, "--data data/clash.jsonl --predictions my-model.jsonl --output outputs/clash.jsonl"
    )
    clip_scorers.add_options(parser)
    usual = "outputs/clash_scored.jsonl"
    meaning = "write the labelled answers here, and X.summary.csv and X.summary.json beside them"
    console.Options(parser).file("--output", meaning, "X.jsonl", default=usual)
    options.add_rule(parser, TASKS["clash"].rules.names)
    args = parser.parse_args(argv)
    return clip_scorers.run(TASKS["clash"], args, args.output)


if __name__ == "__main__":
    sys.exit(console.run(main))
