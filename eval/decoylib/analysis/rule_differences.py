"""Where a task's rules read the same runs differently, for the report."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

from ..base.console import excerpt
from ..base.tables import Table, minus
from ..base.views import view
from ..scoring import claims
from ..scoring.task import Score
from . import case_browser, grid_runs

Runs = Mapping[Score, Sequence[Score]]  # each model's score, and those under every rule


def commonest(runs: Runs) -> Table | None:
    """Return the commonest answers on which the rules differ, if there are any."""
    examples, differing = {}, Counter[str]()
    for score, every in runs.items():
        for item, reading in score.readings.items():
            labels = case_browser.labels_by_rule(every, item)
            if way := case_browser.way(reading.text, labels):
                examples[way] = [excerpt(reading.text.strip(), 50), *labels.values()]
                differing[way] += 1
    task, listed = score.task, differing.most_common(12)
    rows, left = [[*examples[way], str(times)] for way, times in listed], 1 + len(task.rules)
    links = {(y, left): view(task.name, way=way) for y, (way, _) in enumerate(listed)}
    caption = f"The rules differ on {differing.total():,} answers. These are the commonest."
    return (
        Table(caption, ["Answer", *task.rules, "Times"], rows, left, links=links) if rows else None
    )


def frail_gaps(runs: Runs) -> list[str]:
    """Return a warning of the significant gaps between models that another rule would not show."""

    def gaps(a: Score, b: Score, key: grid_runs.Key) -> tuple[float, list[int]]:
        old, new = (grid_runs.keyed(score)[key].counts for score in (a, b))
        shared, by_cluster = old.keys() & new.keys(), Counter[str]()
        for item in shared:
            by_cluster[item.cluster] += new[item][0] - old[item][0]
        return 100 * by_cluster.total() / max(1, len(shared)), list(by_cluster.values())

    found = []
    for a, b in combinations(runs, 2):
        both = grid_runs.keyed(a).keys() & grid_runs.keyed(b).keys()
        for key in (key for key in both if key[1] in a.task.decisive):
            gap, by_cluster = gaps(a, b, key)
            every = [gaps(*pair, key)[0] for pair in zip(runs[a], runs[b], strict=True)]
            low, high = min(every), max(every)
            if claims.rests_on_rule(gap, low, high) and claims.sign_flips(by_cluster) < 0.05:
                said = minus(f"{gap:+.1f} points, and {low:+.1f} to {high:+.1f}")
                text = f"{b.model} minus {a.model} on {'/'.join(key)} is {said} by rule"
                found.append((-abs(gap), text))
    listed = "; ".join(text for _, text in sorted(found)[:3])
    more = f"; and {len(found) - 3} more" if len(found) > 3 else ""
    return [f"These gaps may be the rule's and not the models': {listed}{more}."] if found else []
