"""How the results of MUTE, SWAP and MIX are shown."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..base.charts import Figure
from ..base.console import percent
from ..base.output_files import rows_csv
from ..base.records import Row
from ..scoring.metrics import Answer, Counts, tidy, totals
from ..scoring.score import Score
from . import captions, rates
from .events import CHECKS, RETENTION
from .ost import SETTING, ClipPresentation
from .rates import Rate


class EventsPresentation(ClipPresentation):
    question = "OST: does the model report what it hears, or what it sees?"
    setting = SETTING.format("describe what it hears")
    results_path = "audio_event/{run}"
    across = {
        ("CLEAN av", "source_recall"): "CLEAN source ↑",
        ("MUTE av", "visual_hallucination"): "MUTE halluc. ↓",
        ("SWAP av", "visual_hallucination"): "SWAP halluc. ↓",
        ("SWAP av", "donor_recall"): "SWAP donor ↑",
        ("MIX av", "source_recall"): "MIX source ↑",
        ("MIX av", "donor_recall"): "MIX donor ↑",
        ("MIX av", "joint_recall"): "MIX both ↑",
        ("CLEAN-MUTE av", "d_prime"): "d′ ↑",
    }

    def files(self, scores: Sequence[Score], output: Path) -> dict[Path, str]:
        breakdown = [row for score in scores for row in _breakdown(score)]
        return super().files(scores, output) | {output / "breakdown.csv": rows_csv(breakdown)}

    def row(self, answer: Answer) -> Row:
        item, reading, ruling = answer
        row: Row = {"operation": item.group, "group_id": item.cluster, "description": reading.text}
        for role in ("source", "donor"):
            values: Sequence[object] = [None] * 4
            if role in item.references:
                values = (
                    item.references[role][0],
                    role in ruling.label.split(),
                    *ruling.by_role[role],
                )
            keys = (f"{role}_{part}" for part in ("sound", "reported", "words", "cue"))
            row.update(zip(keys, values, strict=True))
        return row

    def summary_json(self, scores: Sequence[Score]) -> Row:
        checks = {score.model: {name: _check(score, name) for name in CHECKS} for score in scores}
        return super().summary_json(scores) | {"checks": checks}

    def plain(self, score: Score, its_rates: Sequence[Rate]) -> str:
        lines = [super().plain(score, its_rates)]
        for name, check in CHECKS.items():
            count, n = score.totals(name)
            lines.append(f"  check: {check.counted} ({name}): {percent(count, n)} ({count}/{n})")
        return "\n".join(lines)

    def figures(self, scores: Sequence[Score]) -> list[Figure]:
        titles = f"{self.task.title}: which sounds are reported", captions.origin(scores)
        caption = (
            "A model that reports nothing has no hallucinations, so read them beside the recalls. "
            "The intervals are those of the table."
        )
        return [Figure("events_rates", rates.figure(self.rates(scores), titles), caption)]

    def remarks(self, score: Score) -> list[str]:
        tallies = score.count([RETENTION]).values()
        kept = [f"{tally.group} {tally.value:.1f}%" for tally in tallies if tally.value is not None]
        meaning = "Retention is the added sound's recall with the picture, divided by that without"
        return [f"{meaning}: {', '.join(kept)}."] if kept else []


def _check(score: Score, name: str) -> Row:
    """Return a check's counts and share over the whole run."""
    count, n = score.totals(name)
    return {"count": count, "n": n, "value": tidy(count / n) if n else None}


def _breakdown(score: Score) -> Iterator[Row]:
    """Yield the shares for each source and each donor. The strata are too small for intervals."""
    strata: dict[tuple[str, ...], dict[str, list[Counts]]] = {}
    for (part, name), tally in score.tallies.items():
        if not tally.metric.labels:
            continue
        for item, counts in tally.counts.items():
            for role, (sound, *_) in item.references.items():
                strata.setdefault((role, sound, *part), {}).setdefault(name, []).append(counts)
    for stratum, by_metric in sorted(strata.items()):
        keys = dict(zip(("by", "sound", "operation", "condition"), stratum, strict=True))
        for name, cases in by_metric.items():
            count, n = totals(cases)
            numbers = {"metric": name, "count": count, "n": n, "value": tidy(count / n)}
            yield {"model": score.model} | keys | numbers
