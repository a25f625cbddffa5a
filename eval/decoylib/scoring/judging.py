"""From rows to a score: the choice of a rule, the gate, and each answer before the judge."""

from collections import Counter
from collections.abc import Sequence

from ..base import checksums
from ..base.console import InputError, excerpt, of_kind, reworded, some
from . import answers, gate, misreadings
from .choices import Choices
from .items import Suite
from .misreadings import BY_MEANING, CUT_OFF
from .sources import Source, prompt_hashes
from .task import Score, Task


def score(
    task: Task, suite: Suite, sources: Sequence[Source], rule: str | None, chosen: Choices
) -> list[Score]:
    """Return the score of each model in some sources, all under one rule.

    With none named, it is the published one where that reads the runs rightly. A run that the
    dataset pins keeps it, but on a suite that it was not written for, only if the rules agree.
    """
    if rule or not task.default_rule:
        return _under(task, suite, sources, rule or "", chosen)
    hashes = checksums.pinned_runs(suite.folder)
    if (usual := task.usual_rule(suite, chosen)) != task.default_rule:
        if all(source.sha256 in hashes for source in sources):
            scores = _under(task, suite, sources, task.default_rule, chosen)
            if not any(own.misread for own in scores):
                return scores
        return _under(task, suite, sources, usual, chosen)
    scores = _under(task, suite, sources, usual, chosen)
    for own in scores:
        if not all(source.sha256 in hashes for source in own.sources):
            _check_rule(own)
            _check_read(own.under(BY_MEANING) if usual in task.raw_rules else own)
    return scores


def _under(
    task: Task, suite: Suite, sources: Sequence[Source], rule: str, chosen: Choices
) -> list[Score]:
    needs_final, scores = task.reads_final(rule, chosen), []
    for run in gate.admit(
        task, suite, sources, needs_final=needs_final, partial=chosen.allow_partial
    ):
        units, signed, partial = gate.whole(task, suite, run, chosen)
        signed = signed._replace(prompt=prompt_hashes(run.sources))
        readings = {item: run.readings[item] for unit in units for item in unit.items}
        admitted = Score(task, suite, run.model, run.sources, chosen, units, readings, signed)
        admitted.other_model = gate.check_model(run, as_is=chosen.as_is)
        scores.append(found := admitted.under(rule))
        _check_read(found)
        found.warnings = _warnings(found) + ([of_kind("partial", partial)] if partial else [])
    return scores


def _place(found: Score) -> str:
    place = some(source.name for source in found.sources)
    return f"{place} ({found.model})" if found.task.rows_name_model else place


def _check_rule(found: Score) -> None:
    """Refuse a score whose rule, which nobody named, misreads the run."""
    if gap := found.misread:
        item = gap.items[0]
        shown, meant = found.answers[item], found.under(BY_MEANING).answers[item]
        raise InputError(
            f"{_place(found)}: the published rule misreads this run: {gap.said(found.rule)}\n"
            f"  They differ on {len(gap.items):,} answers, such as {item.name}, "
            f"{excerpt(shown.reading.text, 200)}: {shown.ruling.label}, or {meant.ruling.label}.\n"
            f"  Pass --scoring {BY_MEANING} for what the answers mean, or --scoring {found.rule} "
            "for numbers that compare with published ones."
        )


def _check_read(found: Score) -> None:
    """Refuse a score that rests on answers that cannot be read."""
    groups = misreadings.crowded(found.unread, found.answers)
    if not groups or found.chosen.as_is:
        return
    lines = []
    for why, count in Counter(found.unread.values()).items():
        item = next(item for item, own in found.unread.items() if own == why)
        lines.append(f"{count:,} {why}, such as {item.name}: {excerpt(found.readings[item].final)}")
    is_cut = CUT_OFF in found.unread.values()
    remedy = "Resume the run with a larger --max-tokens" if is_cut else "Ask for them again"
    raise InputError(
        f"{_place(found)}: too many answers of {some(groups)} cannot be read, so the rates would "
        "be false.\n  " + "\n  ".join(lines) + f"\n  {remedy}, or pass --as-is to score them as "
        "they stand."
    )


def _warnings(found: Score) -> list[str]:
    task, readings = found.task, found.readings
    warnings = list[str]()
    if varied := Counter(own for item, own in readings.items() if item.group not in task.uniform):
        scope = f"outside {', '.join(task.uniform)}, " * (varied.total() < len(readings))
        warnings += [reworded(doubt, scope) for doubt in answers.all_alike(varied)]
    return warnings + task.doubts(found)
