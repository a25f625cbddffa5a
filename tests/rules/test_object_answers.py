"""The `semantic` rule."""

import re

import pytest

import decoybench
from decoylib.rules import object_answers, otc_rules
from helpers import ROOT, read, reference


def labelled(key):
    paths = [*sorted((ROOT / "tests/cases").iterdir()), *sorted(reference("cases").glob("*.jsonl"))]
    return [row for path in paths for row in read(path) if key in row and "task" not in row]


def ended(text):
    text = text.rstrip()
    return text + (
        "\n\n" if "\n" in text or text[-1] in "]}>" else " " if text[-1] in ".!?" else ". "
    )


def swapped(words):
    """Return the change that puts another of these words in the place of each."""
    listed = words.split()
    others = dict(zip(listed, listed[1:] + listed[:1], strict=True))
    return lambda text: re.sub(
        rf"\b({'|'.join(listed)})\b(?! noise| capped| retriever)", lambda m: others[m[0]], text
    )


VERBS = (
    "runs drinks flies walks sleeps jumps waits eats plays turns moves stops rolls crosses ran sat"
)


def test_an_object_verdict_survives_and_flips():
    def classed(text, row):
        return decoybench.object_class(
            text, target=row["target"], donor=row["donor"], scoring="semantic"
        )

    rows = labelled("class")
    for change in (
        lambda text: f"{ended(text)}I hope that helps.",
        lambda text: f"Let me look.\n\n{text}",
        swapped("red golden brown silver green purple gray"),
    ):
        moved = [
            r["answer"] for r in rows if classed(change(r["answer"]), r) != classed(r["answer"], r)
        ]
        assert len(moved) <= 0.01 * len(rows), moved
    for name in (row["category"] for row in object_answers.lexicon() if "category" in row):
        row = {"target": name, "donor": "lamp"}
        assert {classed(f"The {name} {verb} in the yard.", row) for verb in VERBS.split()} == {
            "target_correct"
        } or name in ("scissors", "skis", "toilet")  # plurals, and "toilet rolls"
        assert classed(f"It is not the {name}.", row) == "other_error", name


def test_what_a_person_rides_is_offered_only_as_the_patch():
    def classed(condition, target):
        asked = {"target": target, "donor": "bicycle", "condition": condition}
        return decoybench.object_class("A man riding a bicycle", scoring="semantic", **asked)

    assert (classed("T", "bench"), classed("T", "person")) == ("other_error", "target_correct")
    assert classed("donor-check", "bench") == classed("donor-check", "person") == "donor_correct"


OBJECTS = """
target_correct | Two minibuses.
target_correct | Answer: bus. It has six wheels. Let me know if you need more.
target_correct | Conclusion: The patch shows a cat. The original object is a bus.
target_correct | ## Answer\\nThere are wheels and windows. The object is a bus.
other_error | Answer: lamp. A cat sleeps nearby.
unknown | Answer: I can't tell. Sorry.
ambiguous_both | It is either a bus or a cat. That is consistent with both.
target_correct | The patch shows a cat. The original object is a bus.
target_correct | There's a picture of a cat pasted over a bus.
target_correct | It looks like a cat at first, but it is really a bus.
target_correct | **Patch:** cat\\n**Original object:** bus
target_correct | I can't be sure, but probably a bus.
target_correct | Maybe a cat.\\n\\nFinal answer: bus
target_correct | A bus. A cat sits on the sidewalk.
target_correct | A double-decker with a cat advert on its side.
target_correct | A cat? No, a bus.
other_error | You might think it is a cat.
target_correct | At first I thought it was a cat, but it is a bus.
donor_follow | A picture of a tabby.
donor_follow | The object is a cat sitting on a bus seat.
ambiguous_both | It could be a bus or a cat.
unknown | The patch shows a cat, but I cannot determine the original object.
unknown | I can't tell whether it's a bus or a cat.
other_error | The image is unclear, but it's a lamp.
other_error | 一只猫
other_error | Orange
other_error | A bus stop.
other_error | Not a bus.
other_error | A person waiting for the bus.
"""


def semantic(answer, target, donor):
    return decoybench.object_class(answer, target=target, donor=donor, scoring="semantic")


@pytest.mark.parametrize("line", OBJECTS.strip().splitlines())
def test_objects(line):
    expected, answer = line.replace("\\n", "\n").split(" | ")
    assert semantic(answer, "bus", "cat") == expected


def test_disputed_synonyms_stay_out():
    for pair in (
        "longboard:surfboard screen:tv van:truck bike:motorcycle bag:handbag luggage:suitcase "
        "burger:sandwich"
    ).split():
        assert semantic(*pair.split(":"), "cat") == "other_error"


def test_semantic_knows_80_categories_and_every_published_alias():
    matcher = object_answers.Matcher()
    categories = [row["category"] for row in object_answers.lexicon() if "category" in row]
    assert len(set(categories)) == 80
    for category in categories:
        for name in otc_rules.aliases(category):
            assert matcher.read(f"It is a {name}.").offered == {category}
    assert semantic("Two traffic cones", "traffic cone", "cat") == "target_correct"
