"""Score OTC-Bench and OST-DiagBench from Python: a notebook, a training loop or another harness.

>>> import decoybench
>>> suite = decoybench.load("otc")  # the starter suite; release="OTC-Bench" names another
>>> rows = [{"request_id": q.id, "answer": "UNKNOWN"} for q in suite.questions()]
>>> suite.score(rows).metrics["starter/unknown_T"]
100.0
>>> decoybench.clash_label("sixty-four", audio="64 percent", subtitle="46 percent")
'audio'

Bad input raises `InputError`; nothing prints or exits. The code is in eval/library.py.
"""

import runpy
from pathlib import Path
from typing import TYPE_CHECKING, Any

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

_HERE = Path(__file__).resolve().parent
_ROOT = _HERE / "_decoybench" if (_HERE / "_decoybench/eval").is_dir() else _HERE  # as installed
_import = runpy.run_path(str(_ROOT / "eval/loading.py"))["importer"](f"{__name__}._eval")
__version__: str = _import("console").VERSION
PLUGINS = _ROOT / "eval" / "plugins"  # the tasks for Inspect and lmms-eval

if TYPE_CHECKING:
    from console import InputError
    from library import (
        Question,
        Result,
        Study,
        Suite,
        clash_label,
        load,
        object_class,
        reports_sound,
        study,
    )
    from tasks import Label


def __getattr__(name: str) -> Any:
    """Load the library when it is first used, so that the `decoybench` command starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_import("library"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def _main() -> int:
    """Run the installed `decoybench` command."""
    return int(runpy.run_path(str(_ROOT / "benchmark.py"))["main"]())
