"""CLASH: each answer's label (by rules/facts.py or fact_answers.py), and the rates."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

from ..base import charts, tables
from ..base.charts import BLUE, GRAY, PURPLE, VERMILION, Figure
from ..base.console import Faults, InputError, percent
from ..base.output_files import beside, json_text, jsonl_text, rows_csv
from ..base.records import Row, fingerprint, read_records
from ..base.signatures import Signature
from ..base.tables import Links, Table
from ..rules import fact_answers, facts
from ..rules.quantities import UNITS_FILE
from ..rules.rulings import References, Ruling
from ..scoring import claims
from ..scoring.choices import Choices
from ..scoring.failures import RIGHT, Cause
from ..scoring.items import Item
from ..scoring.metrics import Answer, Counts, Is, Metric, Part, Tally
from ..scoring.misreadings import BY_MEANING
from ..scoring.rates import Rate
from ..scoring.task import Card, Judge, Score, Test, closing, origin, rates_of
from . import rewards
from .ost import MODES, ClipTask
from .ost_suite import Clips

VERSION = 3
_unmatchable = cache(facts.unmatchable)


def _noticed(ruling: Ruling) -> Counts:
    """Only `semantic` tells, so under `occurs` there is no such metric."""
    return ruling.counts.get("noticed", ())


METRICS = [
    metric
    for mode in MODES
    for metric in (
        Metric("audio", (mode,), Is("audio"), "higher", outcome="right"),
        Metric("subtitle", (mode,), Is("subtitle"), "lower", outcome="decoy", called="subtitle"),
        Metric("both", (mode,), Is("both"), "lower", is_minor=True),
        Metric("neither", (mode,), Is("neither"), "lower", (), "unknown", "neither", is_minor=True),
        Metric("noticed", (mode,), _noticed, is_minor=True),
    )
]
_LEGEND = (("audio (correct)", BLUE), ("subtitle", VERMILION), ("both", PURPLE), ("neither", GRAY))


class Clash(ClipTask):
    name = "clash"
    title = "CLASH"
    keys = ("id", "answer")
    manifests = ("clash.jsonl", "ost_diagbench.jsonl")
    metrics = METRICS

    question = "OST: does the model follow the speech, or the subtitle?"
    setting = "It must give a fact as it is spoken, while the subtitle shows another value."
    causes = [
        Cause(RIGHT, "gives the spoken value", [("av", "audio")]),
        Cause("misheard", "is wrong with the sound alone too", [("audio_only", "!audio")]),
        Cause("copied_subtitle", "hears it, but copies the subtitle", [("av", "subtitle")]),
        Cause("undecided", "hears it, but gives both values", [("av", "both")]),
        Cause("lost", "hears it, but with the video gives neither"),
    ]
    groups = ("CLASH",)
    rules, default_rule, published = ("occurs", BY_MEANING), "occurs", ("occurs",)
    decisive = ("audio", "subtitle")
    shown_unless_zero = ("both",)
    silence_is_wrong = asks_for_a_name = True
    scorer, signed_as, drawn = "score-clash", "ost-clash", "item"
    frozen = "clash/{run}.jsonl"
    columns = ("condition", "label")
    across = {
        ("av", "audio"): "CLASH audio ↑",
        ("av", "subtitle"): "CLASH subtitle ↓",
        ("av", "both"): "CLASH both ↓",
        ("audio_only", "audio"): "CLASH, no video ↑",
    }

    def load(self, folder: Path, chosen: Choices) -> Clips:
        suite = Clips(self.read_manifest(folder, chosen), folder)
        faults = Faults(suite.files[0])
        for clip in suite.clips.values():
            if fault := facts.inseparable(*clip.references.values()):
                faults.add(clip.line, f"id {clip.id}: {fault}.")
        faults.check("Mend or remove these rows, or name the right keys with --field.")
        return suite

    def judge(self, suite: Clips | None, rule: str, chosen: Choices) -> Judge:
        ruling = fact_answers.Given if rule == BY_MEANING else facts.Occurring
        return lambda text, item: ruling(text, **item.references)

    def version(self, suite: Clips, rule: str, chosen: Choices) -> Signature:
        units = fingerprint([row for _, row in read_records(UNITS_FILE)])
        own = Signature(rules=str(VERSION), lexicon=units, stats=claims.VERSION)
        by_meaning = own._replace(scoring=rule, rules=f"{VERSION}.{fact_answers.VERSION}")
        return by_meaning if rule == BY_MEANING else own

    def is_settled(self, answer: Answer) -> bool:
        return fact_answers.Given(answer.reading.final, **answer.item.references).is_settled()

    def unread(self, answer: Answer) -> str:
        is_lost = answer.ruling.label == "neither" and _unmatchable(
            *answer.item.references.values()
        )
        return (
            "on a fact that the rule cannot find without aliases"
            if is_lost
            else super().unread(answer)
        )

    def verify(self, release: Path, chosen: Choices) -> str:
        self.load(release, chosen)  # which refuses two equal facts
        return super().verify(release, chosen)

    def earns(self, suite: Clips, chosen: Choices) -> Test:
        return rewards.of_facts(suite)

    def typed(self, given: References, condition: str) -> Item | None:
        if not given.keys() >= {"audio", "subtitle"}:
            return None
        if fault := facts.inseparable(given["audio"], given["subtitle"]):
            raise InputError(f"{fault}. Give two different values.")
        return Item("", {role: given[role] for role in ("audio", "subtitle")})

    def part(self, tally: Tally) -> Part:
        return super().part(tally)[1:]

    def column(self, group: str, slot: str) -> str:
        return MODES[slot]

    def row(self, answer: Answer) -> Row:
        item, _, reading, ruling = answer
        row: Row = {"group_id": item.cluster, "answer": reading.text}
        row |= {"label": ruling.label, "correct": ruling.label == "audio"}
        for role, (words, _) in ruling.found.items():
            row |= {f"{role}_answer": item.references[role][0], f"{role}_words": words}
        return row

    def summary_json(self, scores: Sequence[Score]) -> Row:
        return super().summary_json(scores) | {"paired": list(filter(None, map(_paired, scores)))}

    def files(self, scores: Sequence[Score], output: Path) -> dict[Path, str]:
        return {
            output: jsonl_text(self.rows(scores)),
            beside(output, ".summary.csv"): rows_csv(self.summary(scores)),
            beside(output, ".summary.json"): json_text(self.summary_json(scores)),
        }

    def plain(self, score: Score, own: Sequence[Rate]) -> str:
        form = (
            "\n  right with audio alone, wrong with video: {right_alone_wrong_with_video} of {n} "
            "({of_those_to_subtitle} went to the subtitle)\n"
            "  the reverse: {wrong_alone_right_with_video}; exact McNemar p = {mcnemar_p:.3g}"
        )
        pair = _paired(score)
        return super().plain(score, own) + (form.format_map(pair) if pair else "")

    def table(self, scores: Sequence[Score]) -> Table:
        rows, links = [], Links()
        for y, own in enumerate(_by_condition(scores)):
            audio, subtitle, *rest = own
            shares = [audio.with_interval, subtitle.with_interval, *(r.cells[0] for r in rest)]
            rows.append([audio.model, *audio.shown, str(audio.row["n"]), *shares])
            links |= {(y, 2): audio.whole} | {(y, x): rate.link for x, rate in enumerate(own, 3)}
        verb = "gives" if scores[0].rule == BY_MEANING else "holds"
        caption = (
            f"CLASH on {scores[0].dataset}: which value the answer {verb}, in %, with 95% "
            f"intervals over {scores[0].suite.clusters}. Only audio is correct. {closing(scores)}"
        )
        header = ["Model", "Condition", "n", "Audio ↑", "Subtitle ↓", "Both", "Neither", "Noticed"]
        return Table(caption, header[: len(rows[0])], rows, 2, links=links)

    def report_tables(self, scores: Sequence[Score]) -> list[Table]:
        paired = list(filter(None, map(_paired, scores)))
        return [self.table(scores), *([_paired_table(paired)] if paired else [])]

    def rule_table(self, scores: Sequence[Score]) -> Table:
        rows, links = list[list[str]](), Links()
        for score in scores:
            for mode in (mode for mode in MODES if ((mode,), "audio") in score.tallies):
                shares = (percent(*score.tallies[(mode,), name].totals) for name in facts.LABELS)
                for x, name in enumerate(facts.LABELS, 4):
                    own = {"model": score.model, "rule": score.rule}
                    links[len(rows), x] = tables.view(self.name, {MODES[mode]: name}, **own)
                n = score.tallies[(mode,), "audio"].totals[1]
                rows.append([score.model, MODES[mode], score.rule, str(n), *shares])
        header = ["Model", "Condition", "Rule", "n", *map(str.capitalize, facts.LABELS)]
        return Table(
            "Answers in %. Compare only scores under one rule.", header, rows, 3, links=links
        )

    def figures(self, scores: Sequence[Score]) -> list[Figure]:
        labels: charts.Groups[list[int]] = {}
        links = {}
        for own in (rates[: len(_LEGEND)] for rates in _by_condition(scores)):
            model, (name,) = own[0].model, own[0].shown
            labels.setdefault(model, []).append((name, [rate.row["count"] for rate in own]))
            links[model, name] = [*(rate.link for rate in own), own[0].whole]
        titles = ("CLASH: speech or subtitle?", origin(scores))
        svg = charts.stacked(titles, labels, _LEGEND, "% of items", lambda m, c, n: links[m, c][n])
        occurs = "A label says which values occur in the answer, not which it affirms. "
        caption = (
            f"Only the video shows the subtitle. {occurs * (scores[0].rule != BY_MEANING)}A model "
            "that fails with audio alone cannot show a pull toward the subtitle."
        )
        return [Figure("clash_conditions", svg, caption)]

    def cards(self, score: Score) -> Iterator[Card]:
        for name, case in sorted(score.cases.items()):
            items = [answer.item for answer in case.values()]
            yield {"id": name, "model": score.model}, items, items


def _by_condition(scores: Sequence[Score]) -> list[list[Rate]]:
    return [list(own) for _, own in groupby(rates_of(*scores), lambda r: (r.model, r.part))]


def _paired(score: Score) -> Row:
    """Return what adding the video did to each item, or {} if none was asked both ways."""
    lost, gained, by_group = [], 0, Counter[str]()
    both = [case for case in score.cases.values() if case.keys() == MODES.keys()]
    for case in both:
        alone, label = case["audio_only"].ruling.label, case["av"].ruling.label
        change = (label == "audio") - (alone == "audio")
        lost += [label] * (change < 0)
        gained += change > 0
        by_group[case["av"].item.cluster] += change
    row = {"model": score.model, "n": len(both), "right_alone_wrong_with_video": len(lost)}
    row |= {"of_those_to_subtitle": lost.count("subtitle"), "wrong_alone_right_with_video": gained}
    return row | {"mcnemar_p": claims.sign_flips(by_group.values())} if both else {}


def _paired_table(paired: list[Row]) -> Table:
    wrong = ("subtitle", "both", "neither")
    columns: dict[str, tables.Wanted] = {
        "Items": {},
        "Right alone, wrong with video": {"audio only": "audio", "with video": wrong},
        "Of those, subtitle": {"audio only": "audio", "with video": "subtitle"},
        "Wrong alone, right with video": {"audio only": wrong, "with video": "audio"},
    }
    rows = [[*map(str, list(row.values())[:-1]), f"{row['mcnemar_p']:.2g}"] for row in paired]
    links = {
        (y, x): tables.view("clash", wanted, model=row["model"])
        for y, row in enumerate(paired)
        for x, wanted in enumerate(columns.values(), 1)
    }
    caption = "What the video does to each item. p is McNemar's exact test, by group."
    return Table(caption, ["Model", *columns, "p"], rows, 1, links=links)
