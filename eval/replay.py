"""Rescore every cached run of a dataset, and compare with its frozen results/.

Exits 1 if any cell differs, or if there was nothing to check.
"""

import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import causes
import checksums
import console
import differences
import event_scores
import figures
import manifest_keys
import otc_rules
import otc_tables
import protocols
import releases
import studies
from console import Options
from output_files import encode, json_text, rows_csv, write_files
from records import Row, read_json
from tasks import TASKS

SHOWN_LINES = 20
_VERSIONS = ("rules", "lexicon")  # the parts of a signature that a later release may change


def main(argv: list[str]) -> int:
    parser = console.parser(__doc__, "--release OTC-Bench")
    releases.add_option(parser)
    manifest_keys.add_option(parser)
    event_scores.add_lexicon_option(parser)
    Options(parser).flag("--update", "refreeze the results of a dataset that decoybench built")
    args = parser.parse_args(argv)

    release = releases.find(args.release)
    results = release / "results"
    if args.update:
        checksums.check_ours(release)
    frozen = sorted(
        p.relative_to(results)
        for p in results.rglob("*")
        if p.is_file() and not p.name.startswith(".")
    )
    fresh, study = _rescored(
        studies.Choices([release], field=args.field, lexicon=args.lexicon),
        None if args.update else {path.name for path in frozen},
    )
    console.show(f"dataset: {release.resolve()}")
    for scored in study.ost.values():
        console.note(f"fields:  {scored.manifest.fields}")
    console.warn(*study.unused)
    if args.update:
        write_files({results / name: text for name, text in fresh.items()}, force=True)
        checksums.repin(release, [f"results/{name.as_posix()}" for name in fresh])
        console.show(f"refroze {len(fresh)} files in {results}")
        return 0

    tally = Counter[str]()
    for name in frozen:
        text = fresh.get(name) or (
            fresh.get(Path(name.name)) if name.name in otc_tables.NAMES else None
        )
        if text is None:
            state, lines = "unchecked", ["no cached run gives this file"]
        else:
            state, lines = check(results / name, text)
        if state == "different":
            lines = _changed_version(results, name, fresh, text or "") + lines
        tell(tally, state, f"results/{name.as_posix()}", lines)
    for later, state, lines in _later_tables(release):
        tell(tally, state, later.relative_to(release).as_posix(), lines)
    pinned = read_json(release / "checksums.json") if (release / "checksums.json").exists() else {}
    for listed in pinned:
        if (
            listed.startswith(("results/", "predictions/", "paper/results/"))
            and not (release / listed).exists()
        ):
            tell(tally, "different", listed, ["checksums.json lists it, and it is missing"])
    for task in releases.tasks_of(release):
        for path in releases.cached_runs(release, task):
            if not any((results / name).exists() for name in first_results(task, path)):
                run = path.relative_to(release).as_posix()
                tell(tally, "unchecked", run, ["it has no frozen results"])
    states = ("identical", "same cells", "different", "unchecked")
    console.show(", ".join(f"{tally[state]} {state}" for state in states))
    return 1 if tally["different"] or not (tally["identical"] or tally["same cells"]) else 0


def _later_tables(release: Path) -> Iterator[tuple[Path, str, list[str]]]:
    """Yield the state of each table of OTC-Bench's later releases, where a clone has them."""
    paper = [release / "paper" / "results" / name for name in protocols.PAPER_TABLES]
    fresh = (
        protocols.paper_tables([], studies.Choices([release]))[0]
        if any(map(Path.exists, paper))
        else {}
    )
    for folder, version in (("paper", "0.2.0"), ("current", "0.3.0"), ("artifacts", "0.3.0")):
        for path in sorted((release / folder).rglob("*.csv")):
            if path in paper:
                yield path, *check(path, fresh[path.name])
            else:
                yield path, "unchecked", [f"a table of release {version} that we do not replay"]


def first_results(task: str, run: Path) -> list[Path]:
    """Return where a cached run's results go under results/: one path for each scoring."""
    own = TASKS[task]
    return [Path(own.frozen.format(run=run.stem, rule=rule)) for rule in own.rules or [""]]


def _rescored(
    chosen: studies.Choices, wanted: set[str] | None
) -> tuple[dict[Path, str], studies.Study]:
    def is_wanted(*parts: str) -> bool:
        return wanted is None or any(part in name for name in wanted for part in parts)

    ours = [rule for rule in otc_rules.RULES if rule not in otc_rules.PUBLISHED and is_wanted(rule)]
    study = studies.score([], [], chosen, default_rules=otc_rules.PUBLISHED)
    files: dict[Path, str] = {}
    for name, scores in study.by_task.items():
        task = TASKS[name]
        suite = task.load(studies.folder_of(name, chosen), chosen)
        sources = {source.name: source for scored in scores for source in scored.sources}
        rules = [*otc_rules.PUBLISHED, *ours] if task.rules else [""]
        for source, rule in product(sources.values(), rules):  # each run is frozen alone
            (scored,) = task.score(suite, [source], rule, chosen, False)
            output = Path(task.frozen.format(run=source.model, rule=rule))
            rows = task.summary(scored, study.draws, study.seed)
            files |= task.files(scored, rows, output, study.draws, study.seed)
    if is_wanted(*otc_tables.NAMES, ".svg"):
        headlines = study.headlines()
        for name, scores in study.by_task.items():
            paper, _ = TASKS[name].paper(scores, headlines[name])
            files |= {Path(file): rows_csv(rows) for file, rows in paper.items()}
        for figure in figures.of_study(study, otc_rules.DEFAULT_RULE, headlines):
            files[Path("figures", f"{figure.name}.svg")] = figure.svg
    return files, study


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
    changed = differences.changed_parts(was, now).items()
    if was and all(part in _VERSIONS or value == "none" for part, (value, _) in changed):
        new["signature"] = old["signature"]
    return json_text(new)


def _changed_version(results: Path, name: Path, fresh: dict[Path, str], text: str) -> list[str]:
    """Return lines that name a changed rule or method as the cause, where it may be."""
    saved = next((path for path in differences.signature_files(name) if path in fresh), None)
    now = json.loads(fresh[saved])["signature"] if saved else ""
    parts = differences.changed_parts(differences.signature(results / name), now)
    versions = (part for part in _VERSIONS if part in parts and "none" not in parts[part])
    changed = ", ".join("{0}:{1} is now {0}:{2}".format(part, *parts[part]) for part in versions)
    lines = [f"cause: frozen under another version of the rule ({changed})"] if changed else []
    if "stats" in parts and "ci_low" in text:
        lines.append(
            "cause: frozen under {} (stats:{} is now stats:{})".format(
                causes.METHOD, *parts["stats"]
            )
        )
    return lines


def tell(tally: Counter[str], state: str, name: str, lines: list[str]) -> None:
    tally[state] += 1
    console.show(f"{state.upper() if state == 'different' else state:11}{name}")
    for line in lines[:SHOWN_LINES]:
        console.show(f"{'':13}{line}")
    if len(lines) > SHOWN_LINES:
        console.show(f"{'':13}... and {len(lines) - SHOWN_LINES:,} more")


# Kept for programs written against earlier releases.


def rescored(chosen: studies.Choices, wanted: set[str] | None) -> dict[Path, str]:
    """Return the results that the cached runs give. The slower ones are made only if `wanted`."""
    return _rescored(chosen, wanted)[0]


if __name__ == "__main__":
    sys.exit(console.run(main))
