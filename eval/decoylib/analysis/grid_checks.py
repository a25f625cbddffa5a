"""Whether the runs of a study can be compared, and which group each belongs to."""

from collections.abc import Sequence
from itertools import combinations, product

from ..base.console import InputError, excerpt, some
from ..base.records import grouped
from ..base.signatures import Signature
from .grid_runs import Trial

Levels = tuple[str, ...]  # A value of each of some factors.
_OF_THE_ROUTE = ("stream.", "preprocessing.sound_route")  # These settings are what a route is.


def levels_of(run: Trial, factors: Sequence[str]) -> Levels:
    return tuple(run.factors.get(name, "") for name in factors)


def described(factors: Sequence[str], levels: Levels) -> str:
    pairs = zip(factors, levels, strict=True)
    return ", ".join(f"{name}={excerpt(value, 30)}" for name, value in pairs)


def check_alike(runs: Sequence[Trial], doses: Sequence[str]) -> None:
    """Refuse runs that differ in their suite, their rule, or the cases behind a metric.

    They may differ in their prompts and their doses, which are factors, and in which conditions
    they answer.
    """

    def must_agree(run: Trial, other: Trial) -> Signature:
        signature = run.signatures[0]._replace(prompt="", as_is="", conditions="")
        is_sibling = levels_of(run, doses) != levels_of(other, doses)
        return signature._replace(inputs="") if is_sibling else signature

    for first, second in combinations(runs, 2):
        if must_agree(first, second) != must_agree(second, first):
            raise InputError(
                f"{first.name} and {second.name} have different signatures:\n"
                f"  {first.signatures[0]}\n  {second.signatures[0]}\n"
                "  So they were scored on other data or cases. Choose the same ones for all, as "
                "with --cohort."
            )
        if any(second.sizes.get(key, size) != size for key, size in first.sizes.items()):
            raise InputError(
                f"{first.name} and {second.name} answer different subsets. Finish them, or choose "
                "what they share with --conditions."
            )


def groups(
    runs: Sequence[Trial], by: Sequence[str], over: Sequence[str]
) -> dict[Levels, list[Trial]]:
    """Return the runs by their `by` levels.

    A whole group may be absent. One that is there needs a run for every level that is averaged
    over, since its mean would otherwise be of other prompts or seeds than another group's.
    """
    cells = _cells(runs, [*by, *over])
    averaged = list(product(*(dict.fromkeys(run.factors[name] for run in runs) for name in over)))
    by_group = grouped(runs, lambda run: levels_of(run, by))
    for group, members in by_group.items():
        if missing := [group + levels for levels in averaged if group + levels not in cells]:
            named = some(f"({described([*by, *over], cell)})" for cell in missing)
            raise InputError(
                f"the grid has no run for {named}, so its means would not compare.\n"
                f"  Add it beside runs such as {members[0].name}, or leave out a whole level."
            )
        if odd := [run for run in members if run.sizes != members[0].sizes]:
            raise InputError(
                f"{members[0].name} and {odd[0].name} are averaged, but answer different "
                "conditions. Finish them, or choose what they share with --conditions."
            )
    return {group: [cells[group + levels] for levels in averaged] for group in by_group}


def _cells(runs: Sequence[Trial], named: Sequence[str]) -> dict[Levels, Trial]:
    """Return each run by its levels of the named factors, which must tell the runs apart."""
    cells: dict[Levels, Trial] = {}
    for run in runs:
        if lacking := [name for name in named if name not in run.factors]:
            raise InputError(
                f"{run.name} has no factor {lacking[0]!r}; it has {', '.join(run.factors)}. Give "
                "it with `run --tag`, or in a column of --runs."
            )
        twin = cells.setdefault(levels_of(run, named), run)
        if twin is not run:
            factors = twin.factors | run.factors
            differing = [
                name for name in factors if run.factors.get(name) != twin.factors.get(name)
            ]
            remedy = f"They differ in {some(differing)}: name that in --by or --over."
            raise InputError(
                f"{twin.name} and {run.name} are both {described(named, levels_of(run, named))}. "
                + (remedy if differing else "Drop one, or tell them apart in --runs.")
            )
    return cells


def check_unnamed(runs: Sequence[Trial], by: Sequence[str], over: Sequence[str]) -> list[str]:
    """Refuse a factor that varies and is not named. Return a warning for each that is excused.

    A recorded setting is excused if named factors decide it, as a model decides its revision.
    """
    named = [*by, *over]
    excused: dict[str, list[str]] = {}
    for name in sorted({name for run in runs for name in run.factors}.difference(named)):
        differing = _conflict(runs, name, [])
        if not differing:
            continue
        options = [*([factor] for factor in named), by]
        deciding = next(
            (factors for factors in options if not _conflict(runs, name, factors)), None
        )
        if deciding is None or any(name in run.declared for run in runs):
            first, second = _conflict(runs, name, by) or differing
            raise InputError(
                f"{name} varies and is in neither --by nor --over: it is "
                f"{excerpt(first.factors.get(name))} in {first.name} and "
                f"{excerpt(second.factors.get(name))} in {second.name}.\n"
                "  Add it to one of them, or leave out the runs that differ."
            )
        if not name.startswith(_OF_THE_ROUTE) or not _conflict(runs, "route", []):
            excused.setdefault(" and ".join(deciding), []).append(name)
    return [
        f"the runs that differ in {factors} also differ in these recorded settings: {some(names)}. "
        "The study cannot tell which of the differences causes a change."
        for factors, names in excused.items()
    ]


def _conflict(runs: Sequence[Trial], name: str, fixed: Sequence[str]) -> tuple[Trial, Trial] | None:
    """Return two runs that differ in one factor though they agree in some others, if there are."""
    first_with: dict[Levels, Trial] = {}
    for run in runs:
        first = first_with.setdefault(levels_of(run, fixed), run)
        if first.factors.get(name) != run.factors.get(name):
            return first, run
    return None
