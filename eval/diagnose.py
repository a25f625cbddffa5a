"""Say why a model fails, where, and what to try next. It takes a run on any task.

  causes.csv         each case gets the first cause that fits, from its answers under all conditions
  factors.csv        each failure rate by each field of the suite, with a permutation test
  wrong_answers.csv  what the model said instead
  moves.csv          with --baseline: what became of each of that run's causes

A task's causes are a table in decoylib/tasks/. They describe a run, and prove no mechanism.
"""

import sys

from decoylib.analysis import runs
from decoylib.analysis.diagnosis import Diagnosis
from decoylib.base import console
from decoylib.base.console import Options
from decoylib.base.output_files import add_force_option, write_folder
from decoylib.commands import any_task, options
from decoylib.tasks.registry import RULES


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__, "predictions/smolvlm-500m.jsonl --baseline predictions/smolvlm-256m.jsonl"
    )
    add = Options(parser)
    add.file("run", "predictions", metavar="RUN")
    add.file("--baseline", "an earlier run on the same cases", metavar="RUN")
    add("--model", "of a file that holds several", metavar="NAME")
    add("--baseline-model", "the same for --baseline", metavar="NAME")
    add.folder("--output-dir", default="outputs/diagnosis")
    options.add_rule(parser, RULES)
    options.add_resample(parser)
    any_task.add_options(parser)
    options.add_bootstrap(parser)
    add_force_option(parser)
    args = parser.parse_args(argv)

    named = [(args.run, args.model), *[(args.baseline, args.baseline_model)] * bool(args.baseline)]
    found = runs.side_by_side(named, args.scoring, options.choices(args))
    diagnosis = Diagnosis(*found.scores)
    write_folder(args.output_dir, diagnosis.files(), found.inputs, args.force, ["moves.csv"])
    console.show(str(diagnosis))
    found.sign_off(console.note)
    return 0


if __name__ == "__main__":
    sys.exit(console.run(main))
