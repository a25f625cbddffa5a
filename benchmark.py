"""decoybench: does a multimodal model answer from the evidence, or from a decoy?"""

import runpy
import sys
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent / "eval"
JOBS = {
    "Evaluate a model": {
        "download-sources": ("download_sources", "fetch OTC-Bench's source photographs"),
        "render": ("render", "draw the OTC images (needs Pillow)"),
        "run": ("run_model", "ask a model, through a server or your own function"),
        "import": (
            "import_answers",
            "turn shards, batch results, CSV or harness logs into answers",
        ),
        "evaluate": ("score_otc", "score OTC-Bench answers"),
        "score-events": ("evaluate", "score OST-DiagBench MUTE, SWAP and MIX descriptions"),
        "score-clash": ("score_clash", "score OST-DiagBench CLASH answers"),
        "score-probes": ("score_probes", "score our yes-or-no questions on OST's clips"),
        "tables": ("make_tables", "write paper tables as CSV, Markdown and LaTeX"),
    },
    "Diagnose it": {
        "diagnose": ("diagnose", "say why a model fails, where, and what to try next"),
        "report": ("report", "write one HTML page with charts and a case browser"),
        "explain": ("explain", "show why an answer got its label"),
    },
    "Repair it": {
        "subset": ("subset", "draw a stratified part of a dataset, or split it in two"),
        "study": ("make_study", "turn many runs into one table of means, changes and tests"),
        "compare": ("compare", "test the paired difference between two runs"),
        "build-otc": ("build_otc", "build an OTC suite from COCO-format annotations"),
        "build-ost": ("build_ost", "build an OST suite from your clips, sounds and facts"),
        "build-starter": ("build_starter", "rebuild the starter suite"),
    },
    "Review a result": {
        "replay": ("replay", "check a table or a results folder against the runs behind it"),
        "verify": ("verify", "check a dataset's hashes and rules"),
        "diff": ("diff", "list the cells that differ between two result files or folders"),
        "audit": ("audit", "check the automatic labels against readers', on a blind sample"),
    },
}
COMMANDS = {name: script for commands in JOBS.values() for name, (script, _) in commands.items()}


def main(argv: list[str] | None = None) -> int:
    """Run the script that owns the command and return its exit status."""
    if sys.version_info < (3, 11):  # noqa: UP036
        print("error: decoybench needs Python 3.11 or newer.", file=sys.stderr)
        return 2
    search_path = sys.path.copy()
    sys.path.insert(0, str(SCRIPTS))  # Python does the same for a script that it starts.
    try:
        words = sys.argv[1:] if argv is None else argv
        return _run(*words or ["--help"])
    finally:
        sys.path[:] = search_path


def _run(command: str, *rest: str) -> int:
    from decoylib.base import console

    if command in COMMANDS:
        named = console.COMMAND.set(command)
        # The script is run by its path, since another library has a module named `evaluate`.
        path = str(SCRIPTS / f"{COMMANDS[command]}.py")
        try:
            return console.run(lambda args: runpy.run_path(path)["main"](args), list(rest))
        finally:
            console.COMMAND.reset(named)
    if command == "--version":
        print(f"decoybench {console.VERSION}")
        return 0
    program = console.program()
    listing = "\n\n".join(
        "\n".join([f"{job}:", *(f"  {name:18}{does}" for name, (_, does) in commands.items())])
        for job, commands in JOBS.items()
    )
    usage = f"usage: {program} COMMAND [options]\n\n{__doc__}\n\n{listing}\n\n"
    usage += f"Every command has --help.\n\nexample:\n  {program} evaluate"
    if command in ("-h", "--help", "help"):
        print(usage)
        return 0
    console.note(f"{usage}\n\nerror: there is no command {command!r}.")
    return 2


if __name__ == "__main__":
    sys.exit(main())
