"""From rows to scores: the gate, the choice of a rule, and the checks that a score is true."""

from collections import Counter
from collections.abc import Sequence

from ..base import checksums
from ..base.console import InputError, excerpt, of_kind, reworded, some, tracked
from . import answers, gate, misreadings
from .choices import Choices
from .items import Suite
from .metrics import Cases
from .misreadings import BY_MEANING, CUT_OFF, REFUSED
from .score import Score
from .sources import Setup, Source, prompt_hashes
from .task import Task

_REMEDIES = {
    CUT_OFF: "Resume the run with a larger token cap, as in `run --max-tokens 2048`.",
    REFUSED: "Check that the model is sent the media and can take them, and ask it again.",
}


class Admitted:
    """The runs in some sources. They pass the gate once, and can be scored under any rule."""

    def __init__(
        self, task: Task, suite: Suite, sources: Sequence[Source], chosen: Choices
    ) -> None:
        self.task = task
        self.suite = suite
        self.sources = sources
        self.chosen = chosen
        self.runs = gate.admit(task, suite, sources, partial=chosen.allow_partial)
        # This caches each score by its run, and by how many of the run's answers its rule can use.
        self._scores: dict[tuple[Setup, int], Score] = {}

    def scores(self, rule: str | None = None) -> list[Score]:
        """Return the score of each model, all under one rule.

        With none named, it is the suite's usual rule. If that is the published one, a run that it
        misreads is refused, unless the run is one of an official release's own.
        """
        rules = self.task.rules
        if rule or not rules.default:
            return self._under(rule or "")
        scores = self._under(rules.usual(self.suite))
        for score in tracked("checked", scores):
            if not _is_official_run(score):
                _check_rule(score)
                _check_read(score.under(BY_MEANING) if score.rule in rules.raw else score)
        return scores

    def _under(self, rule: str) -> list[Score]:
        """Return each run's score under a rule. Refuse a run with many unread answers."""
        needs_final = self.task.rules.reads_final(rule, self.chosen)
        if needs_final and not self.chosen.allow_partial:
            gate.check_final_answers(self.task, self.runs)
        scores = []
        for run in tracked("scored", self.runs):
            score = self._score(run, rule, needs_final=needs_final)
            _check_read(score)
            scores.append(score)
        return scores

    def _score(self, run: gate.Run, rule: str, *, needs_final: bool) -> Score:
        """Return a run's score. Rules that can use the same answers share the run's cases."""
        usable = run.usable(needs_final=needs_final)
        if earlier := self._scores.get((run.setup, len(usable))):
            return earlier.under(rule)
        extent, left_out = gate.whole(self.task, self.suite, run, usable, self.chosen)
        score = Score(
            self.task,
            self.suite,
            run.setup.label([other.setup for other in self.runs if other.model == run.model]),
            run.setup,
            run.sources,
            self.chosen,
            dataset=extent.dataset,
            cases=Cases.of(extent.units, self.task.groups),
            readings={item: usable[item] for unit in extent.units for item in unit.items},
            extent=extent.signed._replace(prompt=prompt_hashes(run.sources)),
            rule=rule,
            left_out=left_out,
            other_model=gate.check_model(run, as_is=self.chosen.as_is),
        )
        self._scores[run.setup, len(usable)] = score
        return score


def score(
    task: Task, suite: Suite, sources: Sequence[Source], rule: str | None, chosen: Choices
) -> list[Score]:
    """Return the score of each model in some sources, under a named rule or else the usual one."""
    return Admitted(task, suite, sources, chosen).scores(rule)


def _is_official_run(score: Score) -> bool:
    """Return whether a score's files are cached runs that an official release has published."""
    pinned = checksums.pinned_runs(score.suite.folder)
    return all(source.sha256 in pinned for source in score.sources) and score.suite.is_official


def _place(score: Score) -> str:
    """Return where a score's answers are, for a message."""
    files = some(source.name for source in score.sources)
    return f"{files} ({score.model})" if score.task.rows.names_model else files


def _check_rule(score: Score) -> None:
    """Refuse a score whose rule, which nobody named, misreads the run."""
    gap = score.misread
    if not gap:
        return
    item = gap.items[0]
    shown = score.rulings[item].label
    meant = score.under(BY_MEANING).rulings[item].label
    raise InputError(
        f"{_place(score)}: the published rule misreads this run: {gap.said(score.rule)}\n"
        f"  They differ on {len(gap.items):,} answers, such as {item.name}, "
        f"{excerpt(score.readings[item].text, 200)}: {shown}, or {meant}.\n"
        f"  Pass --scoring {BY_MEANING} for what the answers mean, or --scoring {score.rule} "
        "for numbers that compare with published ones."
    )


def _check_read(score: Score) -> None:
    """Refuse a score that rests on answers that cannot be read."""
    groups = misreadings.crowded(score.unread, score.readings)
    if not groups or score.chosen.as_is:
        return
    lines = [
        f"{_place(score)}: too many answers of {some(groups)} cannot be read, so the rates would "
        "be false."
    ]
    for reason, count in Counter(score.unread.values()).items():
        item = next(item for item, its_reason in score.unread.items() if its_reason == reason)
        example = excerpt(score.readings[item].final)
        lines.append(f"{count:,} {reason}. One is {item.name}: {example}")
    remedies = (_REMEDIES[reason] for reason in _REMEDIES if reason in score.unread.values())
    lines.append(" ".join(remedies) or "Ask these questions again.")
    lines.append("To score the answers as they stand, pass --as-is. The signature will say so.")
    raise InputError("\n  ".join(lines))


def doubts(score: Score) -> list[str]:
    """Return the warnings on a score: true numbers that a reader could take for more."""
    warnings = [*_sameness(score), *_failed_checks(score)]
    if score.left_out:
        warnings.append(of_kind("partial", score.left_out))
    return warnings


def _sameness(score: Score) -> list[str]:
    """Return a warning if the model gave one answer to questions that need different ones."""
    uniform = score.task.uniform
    varied = [said.final for item, said in score.readings.items() if item.group not in uniform]
    scope = f"outside {', '.join(uniform)}, " if len(varied) < len(score.readings) else ""
    return [reworded(doubt, scope) for doubt in answers.all_alike(varied)]


def _failed_checks(score: Score) -> list[str]:
    """Return a warning for each check that suggests that the other metrics were gamed."""
    checks = {metric.name: metric.check for metric in score.task.metrics if metric.check}
    warnings = []
    for name, check in checks.items():
        hits, chances = score.totals(name)
        if chances and hits / chances > check.limit:
            warnings.append(of_kind(name, f"{name} is {hits / chances:.0%}. {check.warning}"))
    return warnings
