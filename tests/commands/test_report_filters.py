"""The case browser's filters, in a real browser, against counts that are made in Python."""

import random
import re
from collections import Counter
from itertools import product
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from browsing import choose, count_lines, opened, visit
from decoylib.analysis import runs
from decoylib.analysis.case_causes import CaseCauses
from decoylib.base.tables import label_name
from decoylib.scoring.choices import Choices
from decoylib.scoring.items import Item
from decoylib.scoring.score import Score
from decoylib.tasks.registry import PRESENTATIONS, TASKS
from helpers import read, write
from planted import PLANT, otc_run

FOREIGN = "Ich höre überhaupt nichts außer einem leisen Rauschen im Hintergrund"
# Each task is opened under the first rule, and the second reads some of the answers otherwise.
RULES = {"otc": ("format_tolerant", "semantic"), "clash": ("occurs", "semantic")}
MORE_ANSWERS = {"otc": "Two buses", "clash": "64, not 46"}
SIZES = {"otc": 16, "events": 8, "clash": 12, "probes": 12}


class Case(NamedTuple):
    """One model's case under one rule."""

    score: Score
    name: str
    causes: list[str]

    @property
    def items(self) -> list[Item]:
        return list(self.score.cases.by_name[self.name].values())

    @property
    def group(self):
        return self.items[0].group

    def item(self, column):
        """Return the case's question under a column's heading, or None."""
        heading = PRESENTATIONS[self.score.task].column
        return next((i for i in self.items if heading(i.group, i.slot) == column), None)

    def label(self, column):
        item = self.item(column)
        return item and label_name(self.score.rulings[item].meaning)

    def is_right(self, column):
        item = self.item(column)
        return item and self.score.is_right(item)

    def field(self, key):
        """Return a field of the suite. An OTC pair has those of its request T."""
        item = self.item("T") or self.items[0]
        return self.score.suite.fields[item.id][key]

    def says(self, word):
        return any(word in self.score.readings[item].text.lower() for item in self.items)

    def is_cut_off(self):
        return any(self.score.readings[item].cut_off for item in self.items)

    def is_unread(self):
        return any(item in self.score.unread for item in self.items)

    def is_disputed(self, *rules):
        """Return whether some rules give one of the answers another label than this rule does."""
        others = [self.score.under(rule).rulings for rule in rules]
        return any(
            rulings[item].meaning != self.score.rulings[item].meaning
            for rulings, item in product(others, self.items)
        )

    def clip(self, operation):
        """Return the case that is this video's clip of an operation."""
        cluster = self.items[0].cluster
        items = self.score.readings
        name = next(i.case for i in items if (i.cluster, i.group) == (cluster, operation))
        return self._replace(name=name)


def of_first(view, test):
    """Return a filter that looks at the first model's case alone."""
    return view, lambda first, second: test(first)


def of_either(view, test):
    return view, lambda first, second: test(first) or bool(second and test(second))


def of_second(view, test):
    """Return a filter on the second model. Without one, the page drops the filter."""
    return view, lambda first, second: not second or test(second)


def common_filters(main, side, labels, word):
    """Return a filter of each kind that every task has, on two of its columns and two labels."""
    usual, other = labels
    return [
        of_first({f"is.{side}": usual}, lambda c: c.label(side) == usual),
        of_first({f"is.{side}": f"!{usual}"}, lambda c: c.label(side) not in (None, usual)),
        of_first({f"is.{main}": f"{usual}|{other}"}, lambda c: c.label(main) in labels),
        of_first({f"is.{side}": "a right answer"}, lambda c: c.is_right(side)),
        of_first({f"is.{side}": "a wrong answer"}, lambda c: c.is_right(side) is False),
        of_first({"result": "right"}, lambda c: c.causes == ["right"]),
        of_first({"result": "wrong"}, lambda c: c.causes != ["right"]),
        of_first({"condition": side, "label": other}, lambda c: c.label(side) == other),
        of_first({"field.lit": "true"}, lambda c: c.field("lit")),
        of_either({"search": word, "in": "1"}, lambda c: c.says(word)),
        of_either({"cut": "1"}, Case.is_cut_off),
        of_either({"unread": "1"}, Case.is_unread),
        of_second({"vs_result": "right"}, lambda c: c.causes == ["right"]),
        of_second({f"vs.{main}": usual}, lambda c: c.label(main) == usual),
    ]


def rule_filters(*rules):
    return [
        of_either({"differ": "1"}, lambda c: c.is_disputed(*c.score.task.rules.names)),
        of_either({"differ": "1", "other": rules[1]}, lambda c: c.is_disputed(rules[1])),
    ]


def clip_filters(mute, swap, label):
    """Return the filters of a task with several clips on a card, given a column of two clips."""
    return [
        of_first({"group": "MIX"}, lambda c: c.group == "MIX"),
        of_first({"case": "g1"}, lambda c: c.items[0].cluster == "g1"),
        of_first(
            {"group": "MUTE", f"is.{swap}": label},
            lambda c: c.group == "MUTE" and c.clip("SWAP").label(swap) == label,
        ),
        of_first(
            {f"is.{mute}": f"!{label}", f"is.{swap}": label},
            lambda c: (
                c.group in ("MUTE", "SWAP")
                and c.clip("MUTE").label(mute) != label
                and c.clip("SWAP").label(swap) == label
            ),
        ),
        of_second({"vs_cause": "not_heard"}, lambda c: "not_heard" in c.causes),
    ]


FILTERS = {
    "otc": [
        *common_filters("T", "N-near", ("target", "donor"), "lamp"),
        *rule_filters(*RULES["otc"]),
        of_first({"is.O": "target"}, lambda c: c.label("O") == "target"),
        of_first({"cohort": "a"}, lambda c: c.group == "a"),
        of_first({"group": "b"}, lambda c: c.group == "b"),
        of_first({"donor": "cat"}, lambda c: c.name.endswith("D01")),
        of_first({"case": "T0002__D01"}, lambda c: c.name == "T0002 D01"),
        of_first(
            {"scope": "model_reliable"}, lambda c: all(map(c.is_right, ("O", "G", "donor-check")))
        ),
        of_second({"vs_cause": "needs_hidden_part"}, lambda c: "needs_hidden_part" in c.causes),
    ],
    "events": [
        *common_filters("SWAP, with video", "SWAP, audio only", ("source", "donor"), "wind"),
        *clip_filters("MUTE, with video", "SWAP, with video", "source"),
    ],
    "clash": [
        *common_filters("with video", "audio only", ("audio", "subtitle"), "forty"),
        *rule_filters(*RULES["clash"]),
        of_second({"vs_cause": "misheard"}, lambda c: "misheard" in c.causes),
    ],
    "probes": [
        *common_filters("MIX donor, with video", "MIX donor, audio only", ("yes", "no"), "ich"),
        *clip_filters("MUTE source, with video", "SWAP source, with video", "yes"),
    ],
}


def two_runs(task):
    """Write runs a and b, with answers that are cut off, unread, or read otherwise by two rules."""
    rng = random.Random(0)
    for seed, model in enumerate("ab"):
        path = Path(f"{model}.jsonl")
        PLANT[task](path, seed + 1, SIZES[task])
        rows = [row | {"model": model} for row in read(path)]
        text_key = "description" if task == "events" else "answer"
        for row in rng.sample(rows, len(rows) // 10):
            row["finish_reason"] = "length"
        for row in rng.sample(rows, len(rows) // 12):
            row[text_key] = FOREIGN
        for row in rng.sample(rows, len(rows) // 6) if task in MORE_ANSWERS else ():
            row[text_key] = MORE_ANSWERS[task]
        write(path, rows)
    manifest = TASKS[task].manifest(Path())
    write(manifest, [row | {"lit": rng.random() < 0.5} for row in read(manifest)])
    return [Path("a.jsonl"), Path("b.jsonl")]


def cases_of(score):
    causes = CaseCauses(score)
    return {name: Case(score, name, causes.names(name)) for name in score.cases.by_name}


def number_in(line):
    return 0 if line.startswith("No case") else int(re.search(r"of (\d+) case", line)[1])


@pytest.mark.parametrize("task", FILTERS)
def test_each_cause_with_each_filter_a_second_model_and_a_second_rule(page, task):
    paths = two_runs(task)
    rules = RULES.get(task, ("",))
    named = ["--scoring", rules[0]] if rules[0] else []
    opened(page, "--predictions", *paths, "--as-is", *named)
    chosen = Choices(as_is=True)
    a, b = runs.score(runs.named_or_cached(paths, chosen), rules[:1], chosen).scores
    filters = [of_first({}, lambda case: True), *FILTERS[task]]
    views, expected, narrowing = [], [], set()
    for rule in rules:
        firsts, seconds = cases_of(a.under(rule)), cases_of(b.under(rule))
        causes = {cause for case in firsts.values() for cause in case.causes}
        assert causes == CaseCauses(a).known.keys()
        for cause, versus in product(sorted(causes), ("", "b")):
            caused = [case for case in firsts.values() if cause in case.causes]
            for index, (view, test) in enumerate(filters):
                matching = [c for c in caused if test(c, seconds[c.name] if versus else None)]
                views.append({"model": "a", "cause": cause, "versus": versus, "rule": rule} | view)
                expected.append(len(matching))
                if 0 < len(matching) < len(caused) or "result" in view:
                    narrowing.add(index)
    shown = map(number_in, count_lines(page, [f"#cases?{urlencode(view)}" for view in views]))
    compared = zip(views, shown, expected, strict=True)
    assert [(view, got, wanted) for view, got, wanted in compared if got != wanted] == []
    assert narrowing == set(range(1, len(filters)))  # So no filter could be ignored unnoticed.
    by_rule = [[case.causes for case in cases_of(a.under(rule)).values()] for rule in rules]
    assert len(rules) == 1 or by_rule[0] != by_rule[1]


# Sets each control in turn to a value, and gives what the page's address then has under its name.
WORK_CONTROLS = """settings => settings.map(([name, value]) => {
    const control = document.getElementsByName(name)[0];
    if (control.type === "checkbox") control.checked = true;
    else control.value = value;
    control.dispatchEvent(new Event("input"));
    return [name, currentView()[name]];
})"""


@pytest.mark.parametrize("task", ["otc", "events"])
def test_each_filter_has_a_control(page, task):
    opened(
        page, "--predictions", *two_runs(task), "--as-is", "--scoring", "frozen", view="versus=b"
    )
    only_by_link = {"otc": ("case", "group"), "events": ("case",)}[task]
    settings = [
        [name, value]
        for view, _ in FILTERS[task]
        for name, value in view.items()
        if name not in only_by_link and "|" not in value
    ]
    assert page.evaluate(WORK_CONTROLS, settings) == settings


def test_a_cause_follows_the_rule_and_a_right_case_shows_none(page, otc):
    otc[2]["answer"] = "Two buses"
    write(Path("p.jsonl"), otc)
    opened(page, "--predictions", "p.jsonl", view="case=T0001__D01")
    outcome = page.locator(".outcome")
    expect(outcome).to_contain_text("This case is wrong. The cause is “disturbed”")
    choose(page, {"other": "semantic"})
    expect(outcome.last).to_have_text("Under semantic, it is right.")
    choose(page, {"rule": "semantic"})
    expect(outcome).to_have_text("This case is right.")


def test_an_answer_that_a_rule_cannot_use_is_neither_right_nor_wrong(page, otc):
    otc[2]["answer"] = "<think>A bus"
    write(Path("p.jsonl"), otc)
    count = opened(page, "--predictions", "p.jsonl", view="case=T0001__D01&rule=semantic")
    expect(page.locator(".label").nth(2)).to_have_text("unusable")
    expect(page.locator(".outcome")).to_have_count(0)
    for verdict in ("a right answer", "a wrong answer"):
        choose(page, {"is.T": verdict})
        expect(count).to_contain_text("No case matches")


def test_the_clips_of_a_video_that_do_not_match_are_dimmed(page):
    PLANT["events"](Path("p.jsonl"), 1, 30)
    count = opened(page, "--predictions", "p.jsonl")
    expect(count).to_have_text("1–80 of 120 cases")
    page.locator(".next").first.click()
    expect(count).to_have_text("81–120 of 120 cases")
    choose(page, {"group": "SWAP"})
    first = page.locator("article").first
    expect(first.locator(".unmatched")).to_have_count(3)
    expect(first.locator(".matched")).to_contain_text("SWAP, with video")


def shown_labels(page, key):
    """Return the labels that the menus of a filter show."""
    script = "menus => menus.map(menu => menu.value).filter(Boolean)"
    return page.locator(f'select[name$="{key}"]').evaluate_all(script)


def test_the_or_menus_show_just_the_labels_that_are_in_force(page):
    planted = otc_run(Path("p.jsonl"), 1)
    labels = Counter(label_name(label) for name, label in planted.items() if name.endswith("__T"))
    count = opened(page, "--predictions", "p.jsonl")

    def assert_lists(*wanted):
        assert shown_labels(page, "is.T") == list(wanted)
        expect(count).to_contain_text(f"of {sum(map(labels.get, wanted))} cases")

    choose(page, {"is.T": "donor"})
    assert_lists("donor")
    page.focus('[name="or1.is.T"]')
    for label in ("UNKNOWN", "both"):  # An arrow key replaces the label, and does not add another.
        page.keyboard.press("ArrowDown")
        assert_lists("donor", label)
    choose(page, {"or2.is.T": "other"})
    page.reload()
    assert_lists("donor", "both", "other")
    choose(page, {"or1.is.T": ""})
    assert_lists("donor", "other")
    choose(page, {"is.T": "!donor"})
    assert shown_labels(page, "is.T") == ["!donor"]
    expect(count).to_contain_text(f"of {60 - labels['donor']} cases")


def test_a_second_models_filters_go_with_it(page):
    for seed, name in enumerate("ab"):
        otc_run(Path(f"{name}.jsonl"), seed)
    count = opened(page, "--predictions", "a.jsonl", "b.jsonl", view="model=a&is.T=donor")
    alone = count.text_content()
    choose(page, {"versus": "b", "vs.T": "donor", "vs_cause": "not_recognised"})
    expect(count).not_to_have_text(alone)
    for versus in ("", "b"):
        choose(page, {"versus": versus})
        expect(count).to_have_text(alone)


def test_search_and_differing_rules_follow_the_condition_and_the_second_model(page, otc):
    def run(name, answers):
        rows = [row | {"answer": answers.get(row["request_id"], row["answer"])} for row in otc]
        return write(Path(f"{name}.jsonl"), rows)

    paths = run("a", {"T0002__D01__N-near": "Two buses"}), run("b", {"T0004__D01__T": "Red buses"})
    opened(page, "--predictions", *paths)
    for sought in ("differ=1", "search=buses"):
        for view, listed in (
            ("", ["T0002__D01"]),
            ("is.T=target", []),
            ("condition=N-near", ["T0002__D01"]),
            ("versus=b", ["T0002__D01", "T0004__D01"]),
            ("versus=b&is.T=target", ["T0004__D01"]),
        ):
            page.evaluate("hash => { location.hash = hash; }", f"cases?model=a&{sought}&{view}")
            expect(page.locator(".case")).to_have_text(listed)
    count = visit(page, "report.html", "model=a&versus=b&is.T=target")
    page.fill("[name=search]", "ed bus")
    expect(page.locator("#list .hit")).to_have_text(["ed ", "bus"])
    expect(count).to_have_text("1–1 of 1 case")
