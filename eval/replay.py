"""Rescore every cached run of a dataset, and compare with its frozen results/.

Exits 1 if any cell differs, or if there was nothing to check.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import checksums
import clash_scores
import console
import differences
import event_scores
import figures
import headlines
import manifest_keys
import otc_counts
import otc_rules
import otc_tables
import releases
import studies
from output_files import encode, rows_csv, write_files
from records import read_json

SHOWN_LINES = 20


def main(argv: list[str]) -> int:
    parser = console.parser(__doc__, "--release OTC-Bench")
    releases.add_option(parser)
    manifest_keys.add_option(parser)
    event_scores.add_lexicon_option(parser)
    parser.add_argument(
        "--update",
        action="store_true",
        help="refreeze the results of a dataset that decoybench built",
    )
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
    fresh = rescored(
        studies.Choices([release], field=args.field, lexicon=args.lexicon),
        None if args.update else {path.name for path in frozen},
    )
    console.show(f"dataset: {release.resolve()}")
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
        state, lines = (
            ("unchecked", ["no cached run gives this file"])
            if text is None
            else check(results / name, text)
        )
        tell(tally, state, f"results/{name.as_posix()}", lines)
    pinned = read_json(release / "checksums.json") if (release / "checksums.json").exists() else {}
    for listed in pinned:
        if listed.startswith(("results/", "predictions/")) and not (release / listed).exists():
            tell(tally, "different", listed, ["checksums.json lists it, and it is missing"])
    for task in releases.tasks_of(release):
        for path in releases.cached_runs(release, task):
            if not any(name in frozen for name in first_results(task, path)):
                tell(
                    tally,
                    "unchecked",
                    path.relative_to(release).as_posix(),
                    ["it has no frozen results"],
                )
    console.show(
        ", ".join(
            f"{tally[state]} {state}"
            for state in ("identical", "same cells", "different", "unchecked")
        )
    )
    return 1 if tally["different"] or not (tally["identical"] or tally["same cells"]) else 0


def first_results(task: str, run: Path) -> list[Path]:
    """Return where a cached run's results go under results/: one path for each scoring."""
    if task == "otc":
        return [Path(f"{run.stem}_{rule}.csv") for rule in otc_rules.RULES]
    return [
        Path(
            releases.RUN_FOLDERS[task], f"{run.stem}/scored.jsonl" if task == "events" else run.name
        )
    ]


def rescored(chosen: studies.Choices, wanted: set[str] | None) -> dict[Path, str]:
    """Return the results that the cached runs give. The slower ones are made only if `wanted`."""
    with_semantic = wanted is None or any("semantic" in name for name in wanted)
    study = studies.score([], otc_rules.RULES if with_semantic else otc_rules.PUBLISHED, chosen)
    files: dict[Path, str] = {}
    for run in study.otc:
        output = first_results("otc", run.path)[otc_rules.RULES.index(run.scoring)]
        files |= otc_counts.result_files(run, otc_counts.summary(run), output)
    for task, together in study.ost.items():
        scorer = event_scores if task == "events" else clash_scores
        for path in together.paths:  # the figures show the runs together, and each is frozen alone
            scored, output = (
                studies.score([path], [], chosen).ost[task],
                first_results(task, path)[0],
            )
            rows = scorer.summary(scored, study.draws, study.seed)
            files |= scorer.result_files(
                scored, rows, output.parent if task == "events" else output, study.draws, study.seed
            )
    if wanted is None or any(name in otc_tables.NAMES or name.endswith(".svg") for name in wanted):
        published = [run for run in study.otc if run.scoring in otc_rules.PUBLISHED]
        paper = otc_tables.paper_tables(published, study.draws, study.seed)[0] if published else {}
        files |= {Path(name): rows_csv(rows) for name, rows in paper.items()}
        main_rows, summaries = paper.get("main_table.csv", []), headlines.ost_summaries(study)
        for figure in figures.draw(study, otc_rules.DEFAULT_RULE, main_rows, summaries):
            files[Path("figures", f"{figure.name}.svg")] = figure.svg
    return files


def check(frozen: Path, text: str) -> tuple[str, list[str]]:
    """Return how a frozen file compares with its fresh text, and the cells that moved."""
    if frozen.read_bytes() == encode(text):
        return "identical", []
    with tempfile.TemporaryDirectory() as folder:
        write_files({(fresh := Path(folder, frozen.name)): text})
        lines = differences.between(frozen, fresh)
    return "different" if lines else "same cells", lines


def tell(tally: Counter[str], state: str, name: str, lines: list[str]) -> None:
    tally[state] += 1
    console.show(f"{state.upper() if state == 'different' else state:11}{name}")
    for line in lines[:SHOWN_LINES]:
        console.show(f"{'':13}{line}")
    if len(lines) > SHOWN_LINES:
        console.show(f"{'':13}... and {len(lines) - SHOWN_LINES:,} more")


if __name__ == "__main__":
    sys.exit(console.run(main))
