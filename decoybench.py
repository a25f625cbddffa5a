"""Score OTC-Bench and OST-DiagBench from Python: a notebook, a training loop or another harness.

>>> import decoybench
>>> suite = decoybench.load("otc")  # the starter suite; release="OTC-Bench" names another
>>> rows = [{"request_id": q.id, "answer": "UNKNOWN"} for q in suite.questions()]
>>> suite.score(rows).metrics["starter/unknown_T"]
100.0
>>> decoybench.clash_label("sixty-four", audio="64 percent", subtitle="46 percent")
'audio'

Bad input raises `InputError`; nothing prints or exits. The code is in eval/decoylib/library/.
"""

import runpy
from pathlib import Path
from typing import TYPE_CHECKING

_HERE = Path(__file__).resolve().parent
# An install keeps the checkout's folders under _decoybench/.
_ROOT = _HERE / "_decoybench" if (_HERE / "_decoybench/eval").is_dir() else _HERE
PLUGINS = _ROOT / "eval" / "plugins"  # This folder has the files for other harnesses and trainers.
# The library's modules are imported as parts of `decoybench`, and so take no other top-level name.
__path__ = [str(_ROOT / "eval" / "decoylib")]

if TYPE_CHECKING:
    from decoylib.base import console
    from decoylib.library import questions, results, single_answers, studies, suites
    from decoylib.running import foreign_logs
else:
    from decoybench.base import console
    from decoybench.library import questions, results, single_answers, studies, suites
    from decoybench.running import foreign_logs

__all__ = [
    "PLUGINS",
    "InputError",
    "Label",
    "Question",
    "Result",
    "Study",
    "Suite",
    "clash_label",
    "load",
    "object_class",
    "reports_sound",
    "study",
]
__version__ = console.VERSION
InputError = console.InputError
Label = questions.Label
Question = questions.Question
Suite = suites.LoadedSuite
load = suites.load
Result = results.Result
Study = studies.Study
study = studies.study
clash_label = single_answers.clash_label
object_class = single_answers.object_class
reports_sound = single_answers.reports_sound
_inspect_reply = foreign_logs.inspect_reply  # Our Inspect plug-in reads a reply as `import` does.


def _main() -> int:
    """Run the installed `decoybench` command."""
    return int(runpy.run_path(str(_ROOT / "benchmark.py"))["main"]())
