"""What must be said of some scores wherever they are shown: in a caption, or under a table."""

from collections.abc import Iterable, Sequence

from ..base import signatures, tables
from ..base.console import reworded, some
from ..base.records import Row, grouped
from ..base.tables import Table
from ..scoring import claims, judging
from ..scoring.score import Score
from ..scoring.sources import OFFLINE, Setup

UNCHECKED = "not checked against the official scorer"


def saved_details(score: Score) -> Row:
    """Return the details that are saved with any table of a score.

    "fields" says which field of the dataset was read for what, if that had to be guessed.
    "other_model" says why the answers seem to be those of another model than the named one.
    """
    saved: Row = {"model": score.model, "dataset": score.dataset, "signature": str(score.signature)}
    if score.suite.mapping:
        saved["fields"] = score.suite.mapping
    if score.other_model:
        saved["other_model"] = score.other_model
    return saved


def caution(score: Score) -> str:
    """Return what a table that travels to other readers must say beside a score, or ""."""
    sentences = []
    if score.misread:
        sentences.append(f"this rule misreads it: {score.misread.said(score.rule)}")
    if score.signature.as_is:
        sentences.append(f"{len(score.unread):,} answers cannot be read, and count as they stand.")
    if score.other_model:
        sentences.append(f"{score.other_model}.")
    return " ".join(sentences)


def cautioned(table: Table, scores: Iterable[Score]) -> Table:
    """Return a table of some scores, with a mark and a note for each model that needs a caution."""
    by_model = grouped(filter(caution, scores), lambda score: score.model)
    notes = {model: " ".join(map(caution, marked)) for model, marked in by_model.items()}
    return tables.annotated(table, notes)


def warnings(score: Score, name: str) -> list[str]:
    """Return the warnings on a score's suite, and those on the run, which are led by its name."""
    of_run = (reworded(doubt, f"{name}: ") for doubt in judging.doubts(score))
    return [*score.suite.warnings, *of_run]


def resampled(score: Score) -> str:
    """Return what a score's intervals are drawn over, such as "targets and donors"."""
    tallies = score.tallies.values()
    with_donors = dict.fromkeys(tally.group for tally in tallies if score.draws_donors(tally))
    if not with_donors:
        return score.suite.clusters
    if score.chosen.resample:
        return f"{score.suite.clusters} and donors"
    return f"{score.suite.clusters} (for the rates of {', '.join(with_donors)}, donors too)"


def tested_over(score: Score) -> str:
    """Return the resampling units of a test between two runs, such as "targets and donors"."""
    clusters = score.suite.clusters
    if not any(map(claims.has_donors_to_draw, score.tallies.values())):
        return clusters
    return f"{clusters} and donors" if score.chosen.draws_donors else f"{clusters}, on these donors"


def datasets(names: Iterable[str]) -> str:
    """Return some datasets' names in one phrase, which calls the scores unchecked only once."""
    remark = f" ({UNCHECKED})"
    distinct = list(dict.fromkeys(names))
    phrase = "; ".join(name.removesuffix(remark) for name in distinct)
    return phrase + remark if any(name.endswith(remark) for name in distinct) else phrase


def signature_of(scores: Iterable[Score]) -> str:
    return str(signatures.joint(score.signature for score in scores))


def origin(scores: Sequence[Score]) -> str:
    """Return a figure's subtitle: the dataset, any rule, and what sets these scores apart."""
    phrases = [scores[0].dataset]
    if scores[0].signature.scoring:
        phrases.append(f"rule: {scores[0].rule}")
    phrases += signatures.marks(score.signature for score in scores)
    if misread := some(score.model for score in scores if score.misread):
        phrases.append(f"misreads {misread}")
    return "; ".join(phrases)


def unchecked_media(score: Score) -> str:
    """Return the model, and the media that are not shown to have reached it, or "" if none."""
    kinds = dict.fromkeys(kind for source in score.sources for kind in source.unproven)
    return f"{score.model} ({', '.join(kinds)})" if kinds else ""


def unproven(runs: Iterable[str]) -> str:
    """Return the sentence that some runs' media were not checked, or "" if no run is named."""
    named = some(dict.fromkeys(filter(None, runs)))
    if not named:
        return ""
    return f"The check that the media arrive was skipped or not possible for {named}."


def unnamed_setups(scores: Iterable[Score]) -> str:
    """Return a sentence, and a space, with the routes and tags that the rows' names leave out.

    A row is named only as fully as is needed to tell it from the same model's other runs. Without
    this, a deaf or streamed run, or a method, would pass for the plain model.
    """
    plain = Setup("", OFFLINE, ())
    fuller = []
    for score in scores:
        full_name = score.setup.label(among=[plain])  # It has all that differs from a plain run.
        if full_name not in (score.model, score.setup.model):
            fuller.append(full_name)
    return f"How the runs were made: {'; '.join(fuller)}. " if fuller else ""


def closing(scores: Sequence[Score], caveat: str = "", signature: str = "") -> str:
    """Return the end of a table's caption. The caveat is left out if the dataset's name has it."""
    sentences = [] if any(UNCHECKED in score.dataset for score in scores) else [caveat]
    if changed := some(score.model for score in scores if score.signature.prompt):
        sentences.append(f"With a changed prompt: {changed}.")
    sentences.append(unproven(map(unchecked_media, scores)))
    sentences.append(f"Signature: {signature or signature_of(scores)}")
    return " ".join(filter(None, sentences))
