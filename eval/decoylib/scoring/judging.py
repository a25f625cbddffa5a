"""From rows to a score: through the gate, and then each answer before the judge."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ..base.console import of_kind, reworded
from . import answers, gate
from .choices import Choices
from .items import Suite
from .metrics import Answer
from .sources import Source, prompt_hashes
from .task import Score, Task


def score(
    task: Task,
    suite: Suite,
    sources: Sequence[Source],
    rule: str,
    chosen: Choices,
    *,
    gaps: bool = False,
) -> list[Score]:
    """Return the score of each model in some sources. With `gaps`, a run may lack cases."""
    needs_final, scores = task.reads_final(rule, chosen), []
    for run in gate.admit(
        task, suite, sources, needs_final=needs_final, partial=chosen.allow_partial
    ):
        units, signed, partial = gate.whole(task, suite, run, chosen, gaps=gaps)
        signed = signed._replace(prompt=prompt_hashes(run.sources))
        readings = {item: run.readings[item] for unit in units for item in unit.items}
        admitted = Score(task, suite, run.model, run.sources, chosen, units, readings, signed)
        scores.append(found := under(admitted, rule))
        found.warnings = _warnings(found, run) + ([of_kind("partial", partial)] if partial else [])
    return scores


def under(admitted: Score, rule: str) -> Score:
    """Return the same answers, judged by a rule."""
    task, suite, chosen, model = admitted.task, admitted.suite, admitted.chosen, admitted.model
    judge, is_final = task.judge(suite, rule, chosen), task.reads_final(rule, chosen)
    judged = {
        item: Answer(item, model, own, judge(own.final if is_final else own.text, item))
        for item, own in admitted.readings.items()
    }
    return replace(admitted, rule=rule, answers=judged, warnings=[])


def _warnings(found: Score, run: gate.Run) -> list[str]:
    task, readings = found.task, found.readings
    is_final = task.reads_final(found.rule, found.chosen)
    warnings = answers.warnings_on(Counter(readings.values()), reads_final=is_final)
    warnings += answers.served_by(run.served, run.sources[-1].settings.get("model"))
    if varied := Counter(own for item, own in readings.items() if item.group not in task.uniform):
        scope = f"outside {', '.join(task.uniform)}, " * (varied.total() < len(readings))
        warnings += [reworded(doubt, scope) for doubt in answers.all_alike(varied)]
    return warnings + task.doubts(found)
