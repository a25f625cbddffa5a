"""How CLASH's results are shown."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..base import charts, tables
from ..base.charts import BLUE, GRAY, PURPLE, VERMILION, Figure
from ..base.console import percent
from ..base.output_files import beside, json_text, jsonl_text, rows_csv
from ..base.records import Row, grouped
from ..base.tables import Links, Table
from ..rules import facts
from ..scoring import claims
from ..scoring.metrics import Answer
from ..scoring.misreadings import BY_MEANING
from ..scoring.score import Score
from . import captions
from .clash import GAINED, LOST, NET_GAIN, TO_SUBTITLE, WRONG
from .ost import MODES, ClipPresentation
from .presentation import Card
from .rates import Rate

_LEGEND = (("audio (correct)", BLUE), ("subtitle", VERMILION), ("both", PURPLE), ("neither", GRAY))


class ClashPresentation(ClipPresentation):
    columns = ("condition", "label")
    question = "OST: does the model follow the speech, or the subtitle?"
    setting = "The model must give a fact as it is spoken, while the subtitle shows another value."
    results_path = "clash/{run}.jsonl"
    across = {
        ("av", "audio"): "CLASH audio ↑",
        ("av", "subtitle"): "CLASH subtitle ↓",
        ("av", "both"): "CLASH both ↓",
        ("audio_only", "audio"): "CLASH, no video ↑",
    }

    def files(self, scores: Sequence[Score], output: Path) -> dict[Path, str]:
        return {
            output: jsonl_text(self.rows(scores)),
            beside(output, ".summary.csv"): rows_csv(self.summary(scores)),
            beside(output, ".summary.json"): json_text(self.summary_json(scores)),
        }

    def row(self, answer: Answer) -> Row:
        item, reading, ruling = answer
        row: Row = {"group_id": item.cluster, "answer": reading.text}
        row |= {"label": ruling.label, "correct": ruling.label == "audio"}
        for role, (words, _) in ruling.by_role.items():
            row |= {f"{role}_answer": item.references[role][0], f"{role}_words": words}
        return row

    def summary_json(self, scores: Sequence[Score]) -> Row:
        return super().summary_json(scores) | {"paired": list(filter(None, map(paired, scores)))}

    def plain(self, score: Score, its_rates: Sequence[Rate]) -> str:
        form = (
            "\n  right with audio alone, wrong with video: {right_alone_wrong_with_video} of {n} "
            "({of_those_to_subtitle} went to the subtitle)\n"
            "  the reverse: {wrong_alone_right_with_video}; exact McNemar p = {mcnemar_p:.3g}"
        )
        counts = paired(score)
        return super().plain(score, its_rates) + (form.format_map(counts) if counts else "")

    def _by_condition(self, scores: Sequence[Score]) -> list[list[Rate]]:
        """Return the rates of the labels, in one list for each model and condition."""
        return list(grouped(self.rates(scores), lambda rate: (rate.model, rate.part)).values())

    def table(self, scores: Sequence[Score]) -> Table:
        rows = []
        links = Links()
        for y, rates in enumerate(self._by_condition(scores)):
            audio, subtitle, *rest = rates
            shares = [audio.with_interval, subtitle.with_interval]
            shares += [rate.cells[0] for rate in rest]
            rows.append([audio.model, *audio.shown, str(audio.row["n"]), *shares])
            links[y, 2] = audio.cases_link
            links |= {(y, x): rate.hits_link for x, rate in enumerate(rates, 3)}
        verb = "gives" if scores[0].rule == BY_MEANING else "holds"
        caption = (
            f"CLASH on {scores[0].dataset}: which value the answer {verb}, in %, with 95% "
            f"intervals over {scores[0].suite.clusters}. Only audio is correct. "
            f"{captions.unnamed_setups(scores)}{captions.closing(scores, self.caveat)}"
        )
        header = ["Model", "Condition", "n", "Audio ↑", "Subtitle ↓", "Both", "Neither", "Noticed"]
        return Table(caption, header[: len(rows[0])], rows, 2, links=links)

    def report_tables(self, scores: Sequence[Score]) -> list[Table]:
        rows = list(filter(None, map(paired, scores)))
        return [self.table(scores), _paired_table(rows)] if rows else [self.table(scores)]

    def rule_table(self, scores: Sequence[Score]) -> Table:
        asked = [
            (score, mode)
            for score in scores
            for mode in MODES
            if ((mode,), "audio") in score.tallies
        ]
        rows = []
        links = Links()
        for y, (score, mode) in enumerate(asked):
            totals = [score.tallies[(mode,), label].totals for label in facts.LABELS]
            shares = (percent(count, n) for count, n in totals)
            rows.append([score.model, MODES[mode], score.rule, str(totals[0][1]), *shares])
            for x, label in enumerate(facts.LABELS, 4):
                wanted = {MODES[mode]: label}
                links[y, x] = tables.view("clash", wanted, model=score.model, rule=score.rule)
        header = ["Model", "Condition", "Rule", "n", *map(str.capitalize, facts.LABELS)]
        caption = "Answers in %. Compare only scores under one rule."
        return Table(caption, header, rows, 3, links=links)

    def figures(self, scores: Sequence[Score]) -> list[Figure]:
        bars: charts.Groups[list[int]] = {}
        links = {}
        for rates in self._by_condition(scores):
            of_labels = rates[: len(_LEGEND)]
            model = rates[0].model
            (condition,) = rates[0].shown
            counts = [rate.row["count"] for rate in of_labels]
            bars.setdefault(model, []).append((condition, counts))
            links[model, condition] = [*(rate.hits_link for rate in of_labels), rates[0].cases_link]
        svg = charts.stacked(
            ("CLASH: speech or subtitle?", captions.origin(scores)),
            bars,
            _LEGEND,
            "% of items",
            lambda model, condition, n: links[model, condition][n],
        )
        sentences = ["Only the video shows the subtitle."]
        if scores[0].rule != BY_MEANING:
            sentences.append("A label says which values occur in the answer, not which it affirms.")
        sentences.append(
            "A model that fails with audio alone cannot show a pull toward the subtitle."
        )
        return [Figure("clash_conditions", svg, " ".join(sentences))]

    def cards(self, score: Score) -> Iterator[Card]:
        """Yield a card for each item."""
        for name in sorted(score.cases.by_name):
            yield Card(name, [name])

    def column(self, group: str, slot: str) -> str:
        return MODES[slot]


def paired(score: Score) -> Row:
    """Return what adding the video did to the items, or {} if none was asked both ways."""
    wanted = [LOST, TO_SUBTITLE, GAINED]
    tallies = {name: tally for (_, name), tally in score.count([*wanted, NET_GAIN]).items()}
    if not tallies:
        return {}
    net_gain = tallies[NET_GAIN.name]
    row: Row = {"model": score.model, "n": len(net_gain.counts)}
    row |= {metric.name: tallies[metric.name].totals[0] for metric in wanted}
    row["mcnemar_p"] = claims.sign_flips(gain for gain, _ in claims.sample(net_gain).clusters)
    return row


def _paired_table(paired_rows: list[Row]) -> Table:
    columns: dict[str, tables.Wanted] = {
        "Items": {},
        "Right alone, wrong with video": {"audio only": "audio", "with video": WRONG},
        "Of those, subtitle": {"audio only": "audio", "with video": "subtitle"},
        "Wrong alone, right with video": {"audio only": WRONG, "with video": "audio"},
    }
    rows = [[*map(str, list(row.values())[:-1]), f"{row['mcnemar_p']:.2g}"] for row in paired_rows]
    links = {
        (y, x): tables.view("clash", wanted, model=row["model"])
        for y, row in enumerate(paired_rows)
        for x, wanted in enumerate(columns.values(), 1)
    }
    caption = "What the video does to each item. p is McNemar's exact test, by group."
    return Table(caption, ["Model", *columns, "p"], rows, 1, links=links)
