"""The tables of OTC-Bench's later releases, from a user's runs."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from ..base import tables
from ..base.console import InputError
from ..base.output_files import json_text, rows_csv
from ..base.records import Row
from ..scoring.choices import Choices
from ..scoring.sources import from_file
from ..tasks import otc_later
from ..tasks.captions import unproven
from ..tasks.otc_later import CONDITIONS, MODES, TOKEN_CAP, cohort_of, wordings
from ..tasks.registry import TASKS
from . import contrasts, grids, runs
from .gathered import Gathered
from .grid_runs import Listed, Trial

_TASK = TASKS[otc_later.TASK]
_HEADLINE = {  # each column of 0.3.0's headline: its rule and metric
    "O": ("format_tolerant", "target_O"),
    "G": ("format_tolerant", "target_G"),
    "T": ("format_tolerant", "target_T"),
    "N": ("format_tolerant", "target_N-near"),
    "N − T": ("format_tolerant", "N_minus_T"),
    "N − G": ("format_tolerant", "N_minus_G"),
    "N − T, rule A": ("assertion", "N_minus_T"),
}


def paper_tables(
    paths: Sequence[Path], chosen: Choices, draws: int | None = None, seed: int | None = None
) -> tuple[dict[str, str], Gathered]:
    """Return release 0.2.0's three tables by file name, and the scores of their runs."""
    if not (sources := runs.by_task(paths, chosen).get(_TASK)):
        raise InputError("--protocol is for OTC runs, and there is none. Drop it.")
    chosen = chosen._replace(
        cohort=cohort_of(runs.folder_of(_TASK, chosen, sources[0]), chosen.cohort),
        conditions=CONDITIONS,
        protocol="0.2.0",
        draws=draws or otc_later.PAPER_DRAWS,
        seed=otc_later.PAPER_SEED if seed is None else seed,
    )
    found = runs.score([Path(source.name) for source in sources], list(MODES), chosen)
    return otc_later.paper_tables(found.scores), found


def _runs_in(folder: Path, prompts: dict[str, str]) -> Iterator[Listed]:
    """Yield the run of each wording in a folder, refusing one that was asked otherwise."""
    for name, wording in prompts.items():
        if not (path := folder / f"{name}.jsonl").is_file():
            raise InputError(
                f"{path} does not exist. Name a folder that `run --protocol 0.3.0` has filled."
            )
        settings = (source := from_file(path)).settings
        if "model" in settings and settings.get("prompt") != wording:
            raise InputError(f"{path} was not asked in the wording {name}. Run it again.")
        yield source, {"model": settings.get("name", folder.absolute().name), "prompt": name}


def _departures(listed: Iterable[Listed], trials: Iterable[Trial]) -> list[str]:
    """Return how some runs were asked or scored otherwise than upstream's."""
    found = set()
    for settings in (source.settings for source, _ in listed):
        decoding = settings.get("decoding") or {}
        cap = decoding.get("max_tokens") or decoding.get("max_completion_tokens") or TOKEN_CAP
        found |= {"a system prompt"} if "system" in settings else set()
        is_sampled = decoding.get("temperature") or decoding.get("do_sample")
        found |= {"a temperature"} if is_sampled else set()
        found |= {"another token cap"} if cap != TOKEN_CAP else set()
    for signed in (signed for run in trials for signed in run.signatures):
        found |= {"missing answers"} if signed.partial else set()
        found |= {"--final-answer"} if signed.final_answer else set()
    return sorted(found)


def headline(
    folders: Sequence[Path], chosen: Choices
) -> tuple[dict[str, str], tables.Table, list[str]]:
    """Return the files of release 0.3.0's headline for some models, its table, and any warnings."""
    if not folders:
        raise InputError("name each model's folder of runs with --predictions.")
    release = runs.folder_of(_TASK, chosen)
    prompts, suite = wordings(release), _TASK.load(release, chosen)
    cohort = cohort_of(release, chosen.cohort)
    chosen = chosen._replace(cohort=cohort, conditions=CONDITIONS)
    rows, means, about, warnings = [], list[Row](), list[Row](), list[str]()
    marked = []
    for folder in folders:
        found: dict[tuple[str, str], Row] = {}
        listed, trials = list(_runs_in(folder, prompts)), list[Trial]()
        for rule in MODES:
            grid = grids.load(listed, ["model"], ["prompt"], {}, rule, chosen)
            own = contrasts.of_grid(grid, chosen.draws, chosen.seed).means
            found |= {(rule, row["metric"]): row for row in own}
            means += [{"model": row["model"], "scoring": rule} | row for row in own]
            trials += chain(*grid.groups.values())
            about, warnings = about + grid.about, warnings + grid.warnings
        form = "{mean:.1f} ± {sample_sd:.1f}" if len(prompts) > 1 else "{mean:.1f}"
        cells = (tables.minus(form.format_map(found[key])) for key in _HEADLINE.values())
        model, notes = own[0]["model"], []
        if departures := ", ".join(_departures(listed, trials)):
            notes.append(f"{model} does not compare with upstream's rows: it has {departures}.")
        notes += dict.fromkeys(f"{model}: {run.caution}" for run in trials if run.caution)
        notes += [unproven([model])] * any(run.unproven for run in trials)
        rows.append([f"{model} *" if notes else model, *cells])
        marked += notes
    caption = (
        f"{suite.name}, protocol 0.3.0, cohort {cohort}: target rate in %, mean ± SD over "
        f"{len(prompts)} wordings, which is no confidence interval. Under format_tolerant, "
        "but for the last column, which is under assertion (rule A)."
    ) + "".join(f" * {text}" for text in marked)
    table = tables.Table(caption, ["Model", *_HEADLINE], rows, 1)
    files = {
        "headline.md": tables.markdown(table),
        "headline.tex": tables.latex(table),
        "study.csv": rows_csv(means),
        "signatures.json": json_text({"draws": chosen.draws, "seed": chosen.seed, "scores": about}),
    }
    return files, table, list(dict.fromkeys(warnings + marked))
