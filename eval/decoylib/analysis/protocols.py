"""The tables of OTC-Bench's later releases, from a user's runs."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..base import spreadsheets, tables
from ..base.console import Faults, InputError
from ..base.output_files import rows_csv
from ..base.records import Row, fold_key
from ..scoring.choices import Choices
from ..scoring.score import Score
from ..scoring.sources import Source, from_file
from ..tasks import captions, otc_later, registry
from ..tasks.otc import TASK
from ..tasks.otc_later import COHORT, CONDITIONS, MODES, TOKEN_CAP, cohort_of, wordings
from ..tasks.otc_suite import OFFICIAL
from . import contrasts, grids, runs
from .gathered import Gathered
from .recipes import Listed

_HEADLINE = {  # Each column of 0.3.0's headline has a rule and a metric.
    "O": ("format_tolerant", "target_O"),
    "G": ("format_tolerant", "target_G"),
    "T": ("format_tolerant", "target_T"),
    "N": ("format_tolerant", "target_N-near"),
    "N − T": ("format_tolerant", "N_minus_T"),
    "N − G": ("format_tolerant", "N_minus_G"),
    "N − T, rule A": ("assertion", "N_minus_T"),
}
_PUBLISHED_FILE = "Prompt1-5_summary.csv"  # A clone has it somewhere under current/.
_WORDINGS = [f"p{number}" for number in range(1, 6)]


def paper_tables(sources: Sequence[Source], chosen: Choices) -> tuple[dict[str, str], Gathered]:
    """Return release 0.2.0's three tables by file name, and the scores of their runs."""
    of_otc = [source for source in sources if registry.task_of(source) is TASK]
    if not of_otc:
        raise InputError("--protocol is for OTC runs, and there is none. Drop it.")
    cohort = cohort_of(runs.folder_of(TASK, chosen, of_otc[0]), chosen.cohort)
    chosen = chosen._replace(cohort=cohort, conditions=CONDITIONS, protocol="0.2.0")
    gathered = runs.score(of_otc, list(MODES), chosen)
    return otc_later.paper_tables(gathered.scores), gathered


def runs_in(folders: Sequence[Path], chosen: Choices) -> Iterator[Listed]:
    """Yield the run of each of release 0.3.0's wordings in each folder, with its two factors."""
    if not folders:
        raise InputError("name each model's folder of runs with --predictions.")
    for folder in folders:
        for name in wordings(runs.folder_of(TASK, chosen)):
            path = folder / f"{name}.jsonl"
            if not path.is_file():
                raise InputError(
                    f"{path} does not exist. Name a folder that `run --protocol 0.3.0` has filled."
                )
            source = from_file(path)
            model = source.settings.get("name", folder.absolute().name)
            yield source, {"model": model, "prompt": name}


def headline(
    listed: Sequence[Listed], chosen: Choices
) -> tuple[dict[str, str], tables.Table, Gathered]:
    """Return the files of release 0.3.0's headline for some models, its table, and the scores.

    The runs of each model follow each other, one for each wording.
    """
    release = runs.folder_of(TASK, chosen)
    prompts = wordings(release)
    cohort = cohort_of(release, chosen.cohort)
    chosen = chosen._replace(cohort=cohort, conditions=CONDITIONS)
    rows = []
    means: list[Row] = []
    scores: list[Score] = []
    footnotes = []
    for start in range(0, len(listed), len(prompts)):
        of_model = listed[start : start + len(prompts)]
        _check_wordings(of_model, prompts)
        its_means, its_scores = _means(of_model, chosen)
        model = its_means[0]["model"]
        notes = _notes(model, its_scores)
        rows.append([f"{model} *" if notes else model, *_cells(its_means)])
        means += its_means
        scores += its_scores
        footnotes += [f"* {note}" for note in notes]
    is_comparable = scores[0].suite.name in OFFICIAL.values() and cohort == COHORT
    published = list(_published_rows(release)) if is_comparable else []
    if published:
        footnotes.append(
            "A published row is OTC-Bench's own result, from its table of each wording. We have "
            "not scored those answers, and that table has nothing under rule A."
        )
    caption = (
        f"{scores[0].suite.name}, protocol 0.3.0, cohort {cohort}: target rate in %, mean ± SD "
        f"over {len(prompts)} wordings, which is no confidence interval. The rule is "
        "format_tolerant, but for the last column, whose rule is assertion (rule A)."
    )
    header = ["Model", *_HEADLINE]
    blocks = frozenset([len(rows)] if published else [])
    table = tables.Table(
        " ".join([caption, *footnotes]), header, rows + published, 1, blocks=blocks
    )
    files = {
        "headline.md": tables.markdown(table),
        "headline.tex": tables.latex(table),
        "study.csv": rows_csv(means),
    }
    return files, table, Gathered(scores)


def _check_wordings(listed: Sequence[Listed], prompts: Mapping[str, str]) -> None:
    """Refuse a model's runs unless there is one for each wording, asked in that wording."""
    if [factors.get("prompt") for _, factors in listed] != list(prompts):
        raise InputError(f"each model needs a run for each of the wordings {', '.join(prompts)}.")
    for source, factors in listed:
        name = factors["prompt"]
        if "model" in source.settings and source.settings.get("prompt") != prompts[name]:
            raise InputError(f"{source.name} was not asked in the wording {name}. Run it again.")


def _means(listed: Sequence[Listed], chosen: Choices) -> tuple[list[Row], list[Score]]:
    """Return one model's means over the wordings under both rules, and the scores of its runs."""
    means = []
    scores: list[Score] = []
    for rule in MODES:
        grid = grids.load(listed, ["model"], ["prompt"], {}, rule, chosen, keep=scores.append)
        for row in contrasts.of_grid(grid).means:
            means.append({"model": row["model"], "scoring": rule} | row)
    return means, scores


def _cell(spread: Row) -> str:
    form = "{mean:.1f}" if spread["sample_sd"] is None else "{mean:.1f} ± {sample_sd:.1f}"
    return tables.minus(form.format_map(spread))


def _cells(means: Sequence[Row]) -> list[str]:
    by_key = {(row["scoring"], row["metric"]): row for row in means}
    return [_cell(by_key[key]) for key in _HEADLINE.values()]


def _notes(model: str, scores: Sequence[Score]) -> list[str]:
    """Return what the caption must say of one model's row."""
    notes = []
    if departures := sorted({phrase for score in scores for phrase in _departures(score)}):
        notes.append(
            f"{model} does not compare with the published rows: it has {', '.join(departures)}."
        )
    cautions = filter(None, map(captions.caution, scores))
    notes += dict.fromkeys(f"{model}: {caution}" for caution in cautions)
    if any(map(captions.unchecked_media, scores)):
        notes.append(captions.unproven([model]))
    return notes


def _departures(score: Score) -> list[str]:
    """Return the ways in which a run was asked or scored otherwise than upstream's."""
    settings = score.sources[0].settings
    decoding = settings.get("decoding") or {}
    cap = decoding.get("max_tokens") or decoding.get("max_completion_tokens") or TOKEN_CAP
    departs = {
        "a system prompt": "system" in settings,
        "a temperature": decoding.get("temperature") or decoding.get("do_sample"),
        "another token cap": cap != TOKEN_CAP,
        "missing answers": score.signature.partial,
        "--final-answer": score.signature.final_answer,
    }
    return [phrase for phrase, holds in departs.items() if holds]


def _published_rows(release: Path) -> Iterator[list[str]]:
    """Yield the rows that OTC-Bench 0.3.0 publishes, if the clone has its rates for each wording.

    A cell is the mean and standard deviation over the wordings. The last column, which is under
    rule A, has no value in that file.
    """
    for path in sorted((release / "current").rglob(_PUBLISHED_FILE))[:1]:
        for model, rates in _published_rates(path).items():
            differences = (
                [nearby - other for nearby, other in zip(rates["N"], rates[name], strict=True)]
                for name in ("T", "G")
            )
            columns = [*(rates[name] for name in ("O", "G", "T", "N")), *differences]
            cells = (_cell(contrasts.spread(values)) for values in columns)
            yield [f"{model} (published)", *cells, "–"]


def _published_rates(path: Path) -> dict[str, dict[str, list[float]]]:
    """Return each model's target rate under each condition, for each of the five wordings."""
    faults = Faults(path)
    rates: dict[str, dict[str, list[float]]] = {}
    for line, cells in spreadsheets.read_table(path, ["model", "condition", *_WORDINGS]):
        row = {fold_key(column): cell for column, cell in cells.items()}
        try:
            values = [float(row[wording]) for wording in _WORDINGS]
            rates.setdefault(row["model"], {})[row["condition"]] = values
        except (KeyError, ValueError):
            faults.add(line, "needs a model, a condition and a number for each of P1 to P5.")
    for model, by_condition in rates.items():
        if not by_condition.keys() >= {"O", "G", "T", "N"}:
            faults.add(None, f"{model} lacks one of the conditions O, G, T and N.")
    faults.check("Restore the file from OTC-Bench's repository.")
    return rates
