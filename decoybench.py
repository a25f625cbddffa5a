"""Score OTC-Bench and OST-DiagBench from Python: a notebook, a training loop or another harness.

>>> import decoybench
>>> suite = decoybench.load("otc")  # the starter suite; release="OTC-Bench" names another
>>> rows = [{"request_id": q.id, "answer": "UNKNOWN"} for q in suite.questions()]
>>> suite.score(rows).metrics["starter/unknown_T"]
100.0
>>> decoybench.clash_label("sixty-four", audio="64 percent", subtitle="46 percent")
'audio'

Bad input raises `InputError`; nothing prints or exits. The code is in eval/decoylib/library.py.
"""

import runpy
from pathlib import Path
from typing import TYPE_CHECKING

_HERE = Path(__file__).resolve().parent
_ROOT = _HERE / "_decoybench" if (_HERE / "_decoybench/eval").is_dir() else _HERE  # as installed
PLUGINS = _ROOT / "eval" / "plugins"  # the tasks for Inspect and lmms-eval
__path__ = [str(_ROOT / "eval" / "decoylib")]  # so that our files take no name but this one

if TYPE_CHECKING:
    from decoylib import library
else:
    from decoybench import library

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
__version__ = library.VERSION
InputError = library.InputError
Label = library.Label
Question = library.Question
Result = library.Result
Study = library.Study
Suite = library.LoadedSuite
load = library.load
study = library.study
clash_label = library.clash_label
object_class = library.object_class
reports_sound = library.reports_sound
_inspect_reply = library.inspect_reply  # for our own plug-in, which reads a reply as `import` does


def _main() -> int:
    """Run the installed `decoybench` command."""
    return int(runpy.run_path(str(_ROOT / "benchmark.py"))["main"]())
