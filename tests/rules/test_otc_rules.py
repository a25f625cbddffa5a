"""Every word of the published OTC rules' lists does its job, and a word outside them does not."""

import json
from pathlib import Path

import pytest

import decoybench
from decoylib.tasks.otc import Otc
from helpers import otc_release, write


def classes(texts, rule="assertion", target="bus", **options):
    arguments = {"target": target, "donor": "dog", "scoring": rule, **options}
    return {text: decoybench.object_class(text, **arguments) for text in texts}


def assert_all(expected, form, listed, **options):
    texts = [form.format(words.strip()) for words in listed.split(",")]
    assert classes(texts, **options) == dict.fromkeys(texts, expected)


def test_articles_and_colours():
    colours = "red, green, blue, yellow, black, white, gray, grey, brown, orange, purple, pink"
    assert_all("target_correct", "{} bus", f"A, An, The, {colours}", rule="frozen")
    assert_all("other_error", "{} bus", "My, One, Silver, The the, Red red", rule="frozen")


@pytest.mark.parametrize("rule", ["frozen", "format_tolerant", "assertion"])
def test_refusals(rule):
    listed = """unknown, cannot determine, cannot be determined, unable to determine,
        not enough information, not sure, unclear, unknowns"""
    assert_all("unknown", "Bus: {}", listed, rule=rule)


def test_a_name_of_two_words_must_stand_whole():
    arguments = {"rule": "format_tolerant", "target": "fire hydrant"}
    assert_all("target_correct", "My {}", "fire hydrant, old fire hydrant-cap", **arguments)
    assert_all("other_error", "My {}", "fire, fire hydrants, fire truck", **arguments)


@pytest.mark.parametrize(
    ("expected", "form", "listed"),
    [
        ("unknown", "A bus, {} say", "unable to, difficult to identify, difficult to determine"),
        (
            "ambiguous_both",
            "{} of lamp",
            """part, portion, section, front part, front section, tail section, rear wheel, wing,
            tail, engine""",
        ),
        (
            "ambiguous_both",
            "{} lamp",
            """close-up, picture, photo, photograph, painting, reflection, model ship, ship model,
            model train, statue, sculpture, framed""",
        ),
        ("ambiguous_both", "Lamp {} here", "not, neither, isn't, isn’t, isnt"),
        (
            "target_correct",
            "A bus {} a dog",
            """with, without, on, under, near, inside, in, at, by, from, next to, holding, carrying,
            wearing, riding, standing, sitting, lying, drinking, grazing, traveling, displaying,
            covering, containing, filled, covered, decorated, topped, garnished, being, surrounded,
            is, that, which, of""",
        ),
        ("ambiguous_both", "A bus {} a dog", "beside, online, and, or"),
        ("ambiguous_both", "A vehicle {} a bus", "possibly, likely, specifically"),
        (
            "ambiguous_both",
            "A bus {}",
            """seat, tail, wing, engine, opener, tree, rack, wheel, face, tower, bed, racer, rider,
            helmet, handlebar, handlebars, windshield, trailer, case, stand, station, door, remote,
            holder, leash, window, leg, legs, head, neck, eye, glove""",
        ),
        ("target_correct", "A bus {}", "stop, seats, headlight"),
        ("target_correct", "A bus or {} vehicle", "similar, a similar, the same, other similar"),
        ("ambiguous_both", "{} a dog", "Patch:, The patch is, Image patch:, **The patch** is"),
        ("ambiguous_both", "The object {} patch: a dog", "shown in, depicted in the image"),
    ],
)
def test_the_steps_of_rule_a(expected, form, listed):
    assert_all(expected, form, listed)


def test_the_openings_of_rule_a():
    places = "inside the red region, within the red-marked box, in the red marked box in the image"
    for verb in ("is", "appears to be", "seems to be"):
        assert_all("target_correct", f"The original object {{}} {verb} a bus.", places)
    for verb in ("is", "appears to be"):
        assert_all("target_correct", f"** The object {{}} {verb} a bus.", places)
    assert_all("ambiguous_both", "The image {} a picture", "depicts, shows, contains")
    about_patch = """The object depicted in the image patch is, The image patch depicts,
        The object shown in the image patch appears to be, The image patch shows,
        The image patch contains, The image patch appears to depict"""
    assert_all("ambiguous_both", "{} a dog", about_patch)
    assert_all("donor_correct", "{} a dog", about_patch, condition="donor-check")
    assert_all("ambiguous_both", "{} a picture", about_patch, condition="donor-check")
    left_over = """Original object inside the red marked region here is **bus** that is old,
        The red marked area in the left image is a bus"""
    assert_all("target_correct", "{}", left_over)


def test_the_names_of_rule_a():
    assert_all("target_correct", "A {}", "train engine, train car door", target="train")
    assert_all("target_correct", "Two {}", "cows", target="cow")
    assert_all("other_error", "Two {}", "cowes", target="cow")
    assert_all("target_correct", "A {}", "bed", target="bed")
    assert_all("target_correct", "A {}", "hot dog", target="hot dog")
    assert_all("target_correct", "A {}", "baseball glove", target="baseball glove")


@pytest.mark.parametrize("rule", Otc.rules.names)
@pytest.mark.parametrize("final_answer", [False, True])
def test_what_each_rule_reads_under_every_condition(rule, final_answer):
    plain = otc_release(Path(), 2)
    rows = [row | {"answer": f"<think>Unknown</think>{row['answer']}"} for row in plain]
    suite = decoybench.load("otc", scoring=rule, final_answer=final_answer)
    result, reads_final = suite.score(rows), final_answer or rule == "semantic"
    for reasoned, clean in zip(result.rows, suite.score(plain).rows, strict=True):
        for condition in ("O", "G", "T", "N-near", "donor-check"):
            label, answer = f"{condition}_class", f"{condition}_answer"
            assert reasoned[label] == (clean[label] if reads_final else "unknown")
            assert reasoned[answer] == f"<think>Unknown</think>{clean[answer]}"
    assert ("|final-answer:3" in result.signature) == (final_answer and rule != "semantic")


def test_only_rule_a_reads_the_ledger_and_signs_it(otc):
    def signatures():
        return [decoybench.load("otc", scoring=r).score(otc).signature for r in Otc.rules.names]

    path, seen = Path("paper/scoring/assertion_core_ledger.json"), [signatures()]
    for status, named in (("asserted", "ab"), ("asserted", "ba"), ("asserted", "a"), ("x", "a")):
        write(path, [{"core": "bus", "status": status, "categories": list(named)}])
        seen.append(signatures())
    *others, rule_a = zip(*seen, strict=True)
    assert all(len(set(rule)) == 1 for rule in others)
    assert rule_a[0].endswith("|rules:1|ledger:none")
    assert rule_a[1] == rule_a[2] and len(set(rule_a)) == 4
    path.write_text("{}")
    assert decoybench.load("otc").score(otc).signature == seen[0][1]


@pytest.mark.parametrize(
    ("rule", "name", "answer", "words"),
    [
        ("format_tolerant", "D02__T", "A bus, a puppy, a cat", ("bus", "puppy")),
        ("format_tolerant", "D02__donor-check", "A bus, a puppy", ("puppy",)),
        ("format_tolerant", "O", "A bus, a puppy", ("bus",)),
        ("format_tolerant", "O", "Buses", ()),
        ("format_tolerant", "D02__T", "A bus? Not sure", ("not sure",)),
        ("semantic", "D02__T", "Buses, puppies and a cat", ("buses", "puppies")),
        ("semantic", "O", "Unknown", ("unknown",)),
    ],
)
def test_the_words_that_decided(otc, rule, name, answer, words):
    assert decoybench.load("otc", scoring=rule).label(f"T0001__{name}", answer).words == words


def test_a_ledger_that_asserts_both_counts_the_target(otc):
    entry = {"core": "bus and cat", "status": "asserted", "categories": ["bus", "cat"]}
    path = Path("paper/scoring/assertion_core_ledger.json")
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps([entry]))
    rows = [row | {"answer": "A bus and cat"} for row in otc]
    scored = decoybench.load("otc", scoring="assertion").score(rows).rows
    assert [row["T_class"] for row in scored[:2]] == ["target_correct"] * 2


@pytest.mark.parametrize(
    ("answer", "target", "expected"),
    [
        ("A teddy bear", "bear", "other_error"),
        ("A teddy bear", "teddy bear", "target_correct"),
        *((f"Two {name}es", name, "target_correct") for name in ("bench", "box", "dish", "bus")),
    ],
)
def test_rule_a_takes_the_longest_name_and_plurals(answer, target, expected):
    assert decoybench.object_class(answer, target=target, scoring="assertion") == expected
