"""Check results against the answers that they are said to come from.

With --predictions and --claimed, find the rule and options under which that run gives that file.
Without, rescore every cached run of a dataset, and compare with its results/.
Exits 1 if any cell differs, or if there was nothing to check.
"""

import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from decoylib.analysis import causes, claimed, differences, protocols, runs
from decoylib.analysis.gathered import Gathered, note_fields
from decoylib.base import checksums, console
from decoylib.base.console import InputError, Options
from decoylib.base.output_files import encode, json_text, rows_csv, write_files
from decoylib.base.records import Row, comma_separated, read_json
from decoylib.base.signatures import Signature
from decoylib.commands import any_task, options
from decoylib.scoring import judging
from decoylib.scoring.choices import Choices
from decoylib.scoring.score import Score
from decoylib.scoring.task import Task
from decoylib.tasks import captions, datasets, otc_later, registry
from decoylib.tasks.registry import PRESENTATIONS, changed_parts

SHOWN_LINES = 20
# The parts of a signature that a later release may change.
_VERSIONS = ("rules", "lexicon", "stats", "resample")


def main(argv: list[str]) -> int:
    parser = console.parser(
        __doc__,
        "--release OTC-Bench",
        "--release OTC-Bench --predictions theirs.jsonl --claimed theirs.csv",
    )
    Options(parser).file("--predictions", "a run on any task", metavar="RUN")
    Options(parser).file("--claimed", "a file that a scorer is said to have made of it")
    any_task.add_options(parser)
    options.add_bootstrap(parser)
    Options(parser).flag("--update", "refreeze the results of a dataset that decoybench built")
    args = parser.parse_args(argv)

    if bool(args.predictions) != bool(args.claimed) or (args.claimed and args.update):
        raise InputError("--predictions and --claimed go together, and without --update.")
    if args.claimed:
        return _review(args.predictions, args.claimed, options.choices(args))
    console.warn_unused(
        parser, args, "data conditions cohort final_answer draws seed", "without --claimed"
    )
    release = registry.find(args.release[-1] if args.release else None)
    chosen = Choices([release], field=args.field, lexicon=args.lexicon, as_is=True)
    results = release / "results"
    if args.update:
        checksums.check_ours(release)
    frozen = sorted(
        p.relative_to(results)
        for p in results.rglob("*")
        if p.is_file() and not p.name.startswith(".")
    )
    fresh, study = _rescored(
        chosen,
        None if args.update else {path.name for path in frozen},
    )
    console.show(f"dataset: {release.resolve()}")
    note_fields(*(score.suite.mapping for score in study.scores))
    console.warn(*(own for own in study.unused if "--scoring" not in own))
    if args.update:
        write_files({results / name: text for name, text in fresh.items()}, force=True)
        checksums.repin(release, [f"results/{name.as_posix()}" for name in fresh])
        console.show(f"refroze {len(fresh)} files in {results}")
        return 0

    tally, papers = (
        Counter[str](),
        [name for task in study.by_task for name in PRESENTATIONS[task].papers],
    )
    unpinned = claimed.unpinned(release, chosen, but={Path("results", name) for name in fresh})
    for name in frozen:
        text = fresh.get(name) or (fresh.get(Path(name.name)) if name.name in papers else None)
        if text is None and (matched := unpinned.get(Path("results", name))):
            state, lines = "same cells" if matched[0] else "different", matched[1]
        elif text is None:
            state, lines = "unchecked", ["no cached run gives this file"]
        else:
            state, lines = check(results / name, text)
        if state == "different":
            lines = _changed_version(results, name, fresh, text or "") + lines
        tell(tally, state, f"results/{name.as_posix()}", lines)
    for later, state, lines in _later_tables(release):
        tell(tally, state, later.relative_to(release).as_posix(), lines)
    for listed in checksums.pinned(release):
        if (
            listed.startswith(("results/", "predictions/", "paper/results/"))
            and not (release / listed).exists()
        ):
            tell(tally, "different", listed, ["checksums.json lists it, and it is missing"])
    for task in registry.tasks_of(release):
        for path in datasets.cached_runs(release, task):
            names = (first_result(task, path.stem, rule) for rule in task.rules.names)
            is_matched = any(str(path) in lines[0] for _, lines in unpinned.values())
            if not (is_matched or any((results / name).exists() for name in names)):
                run = path.relative_to(release).as_posix()
                tell(tally, "unchecked", run, ["it has no frozen results"])
    states = ("identical", "same cells", "different", "unchecked")
    console.show(", ".join(f"{tally[state]} {state}" for state in states))
    return 1 if tally["different"] or not (tally["identical"] or tally["same cells"]) else 0


def _review(run: Path, claim: Path, chosen: Choices) -> int:
    command, score, lines = claimed.nearest(run, claim, chosen)
    if lines:
        console.show(f"No rule gives {claim}. The nearest is `{command}`, which differs so:")
        tell(Counter(), "different", "claimed -> rescored", lines)
    else:
        console.show(f"{run} gives {claim}, by `{command}`.")
    console.show(f"Mind that {captions.caution(score)}" if captions.caution(score) else "")
    Gathered([score]).sign_off()
    return int(bool(lines))


def _later_tables(release: Path) -> Iterator[tuple[Path, str, list[str]]]:
    """Yield the state of each table of OTC-Bench's later releases, where a clone has them."""
    paper = [release / "paper" / "results" / name for name in otc_later.PAPER_TABLES]
    fresh = (
        protocols.paper_tables([], Choices([release]))[0] if any(map(Path.exists, paper)) else {}
    )
    for folder, version in (("paper", "0.2.0"), ("current", "0.3.0"), ("artifacts", "0.3.0")):
        for path in sorted((release / folder).rglob("*.csv")):
            if path in paper:
                yield path, *check(path, fresh[path.name])
            else:
                yield path, "unchecked", [f"a table of release {version} that we do not replay"]


def first_result(task: Task, run: str, rule: str) -> Path:
    """Return where a cached run's results go under results/."""
    return Path(PRESENTATIONS[task].frozen.format(task=task.name, run=run, rule=rule))


def _rescored(chosen: Choices, wanted: set[str] | None) -> tuple[dict[Path, str], Gathered]:
    """Return the results that the cached runs give. The slower ones are made only if `wanted`."""

    def is_wanted(*parts: str) -> bool:
        return wanted is None or any(part in name for name in wanted for part in parts)

    published = [rule for task in registry.TASKS.values() for rule in task.rules.published if rule]
    found, files = runs.score([], published, chosen), dict[Path, str]()
    for task, scores in found.by_task.items():
        rules = [
            rule for rule in task.rules.names if rule in task.rules.published or is_wanted(rule)
        ]
        for source in {
            source.name: source for score in scores for source in score.sources
        }.values():
            first = first_result(task, source.model, rules[0])
            as_frozen = chosen if wanted is None else _as_frozen(chosen, first)
            admitted = judging.Admitted(task, scores[0].suite, [source], as_frozen)
            for rule in rules:
                output = first_result(task, source.model, rule)
                files = PRESENTATIONS[task].files(admitted.scores(rule), output) | files
        if is_wanted(*PRESENTATIONS[task].papers):
            papers, _ = PRESENTATIONS[task].paper_tables(
                scores if wanted is None else _pinned(scores)
            )
            files |= {Path(name): rows_csv(rows) for name, rows in papers.items()}
        for figure in (
            PRESENTATIONS[task].figures(found.headline[task]) if is_wanted(".svg") else ()
        ):
            files[Path("figures", f"{figure.name}.svg")] = figure.svg
    return files, found


def _pinned(scores: list[Score]) -> list[Score]:
    """Return those of runs with pinned results, which a later run does not join in a table."""
    listed = checksums.pinned(scores[0].suite.folder)
    names = {own: first_result(own.task, own.model, own.rule).as_posix() for own in scores}
    models = {own.model for own in scores if f"results/{names[own]}" in listed}
    return [own for own in scores if own.model in models] or scores


def _as_frozen(chosen: Choices, first: Path) -> Choices:
    """Return the choices that give a result's intervals. Under stats:2, all donors were fixed."""
    path = chosen.release[0] / "results" / first
    saved = Signature.parse(differences.signature(path / "summary.csv" if path.is_dir() else path))
    named = saved.resample or ("groups" if saved.stats == "2" else "")
    return chosen._replace(resample=comma_separated(named))


def check(frozen: Path, text: str) -> tuple[str, list[str]]:
    """Return how a frozen file compares with its fresh text, and the cells that moved."""
    if frozen.read_bytes() == encode(text):
        return "identical", []
    if frozen.suffix == ".svg":  # its numbers are checked in the tables that it is drawn from
        return "same cells", ["the figure is drawn otherwise now"]
    with tempfile.TemporaryDirectory() as folder:
        fresh = Path(folder, frozen.name)
        write_files({fresh: _as_once_written(frozen, text) if frozen.suffix == ".json" else text})
        lines = differences.between(frozen, fresh)
    return "different" if lines else "same cells", lines


def _as_once_written(frozen: Path, text: str) -> str:
    """Return fresh JSON without what a later release added, or changed only in a rule's version."""

    def known(new: Row, old: Row) -> Row:
        own = {key: value for key, value in new.items() if key in old or isinstance(value, list)}
        nested = (key for key in own if isinstance(own[key], dict) and isinstance(old[key], dict))
        return own | {key: known(own[key], old[key]) for key in nested}

    old = read_json(frozen)
    new = known(json.loads(text), old)
    was, now = (str(side.get("signature", "")) for side in (old, new))
    changed = changed_parts(was, now).items()
    if was and all(part in _VERSIONS or value == "none" for part, (value, _) in changed):
        new["signature"] = old["signature"]
    return json_text(new)


def _changed_version(results: Path, name: Path, fresh: dict[Path, str], text: str) -> list[str]:
    """Return lines that name a changed rule or method as the cause, where it may be."""
    saved = next((path for path in differences.signature_files(name) if path in fresh), None)
    was = differences.signature(results / name)
    found = causes.by_signature(was, json.loads(fresh[saved])["signature"]) if saved and was else {}
    likely = [causes.VERSION, *[causes.METHOD] * ("ci_low" in text)]
    return [f"cause: frozen under {found[cause]}" for cause in likely if cause in found]


def tell(tally: Counter[str], state: str, name: str, lines: list[str]) -> None:
    tally[state] += 1
    console.show(f"{state.upper() if state == 'different' else state:11}{name}")
    for line in lines[:SHOWN_LINES]:
        console.show(f"{'':13}{line}")
    if len(lines) > SHOWN_LINES:
        console.show(f"{'':13}... and {len(lines) - SHOWN_LINES:,} more")


if __name__ == "__main__":
    sys.exit(console.run(main))
