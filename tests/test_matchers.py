"""The three matchers: agreement with labelled cases, and each rule by example."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import facts
import object_answers
import otc_rules
import sound_claims
import sound_lexicon
from agreement import misses, occurs
from helpers import ROOT, read, reference, write

# How each case that we are known to miss starts. A mended one must leave the list.
MISSES = {
    "objects": ["Cows don't have headlights! You're", "She's holding a blow dryer."],
    "sounds_round1": ['A man yells "Duck!" and'],
    "sounds_round2": ["Fans are pouring out of", "We see a woman in"],
    "sounds_round3": ["A car engine runs with"],
    "sounds_round4": [
        "A bedside alarm goes off",
        "A saxophone player honks out",
        "A freight train passes, with",
        "A car door is unlocked",
        "A golden retriever leans out",
        "A yellow locomotive with horns",
    ],
    "sounds_round5": [
        "A train rolls by with",
        "The audio features a steam",
        "Cattle stand in a field",
        "Two friends smile and laugh",
        "A dump truck reverses with",
        "A stone church with a",
        "The clip is filmed in",
        "From 0 to 4 seconds,",
        "A police cruiser rolls slowly",
        "A man opens the hood",
        "The engine has a pronounced",
        "An older man sits on",
    ],
    "sound_claims": ["This clip features a drum"],
    "sound_claims_natural": [
        "The audio shows a bird",
        "The audio shows a person",
        "The low quality recording features",
        "Speech and laughter from adult",
    ],
}


def assert_known_misses(path):
    missed = [row.get("description") or row.get("answer") or row for row in misses(read(path))]
    known = MISSES.get(path.stem, [])
    assert len(missed) == len(known) and all(map(str.startswith, missed, known)), missed


@pytest.mark.parametrize(
    "name",
    "sound_claims sound_claims_natural sound_claims_faults clash_answers spoken_written "
    "object_answers object_answers_faults".split(),
)
def test_agreement_with_the_reference_cases(name):
    assert_known_misses(reference(f"cases/{name}.jsonl"))


@pytest.mark.parametrize(
    "path", sorted((ROOT / "tests/cases").glob("*.jsonl")), ids=lambda path: path.stem
)
def test_agreement_with_our_own_cases(path):
    assert_known_misses(path)


def test_agreement_with_people():
    rows = read(reference("cases/object_answers_people.jsonl"))
    assert [len(misses(rows, rule)) for rule in ("semantic", "format_tolerant")] == [13, 18]


def test_a_changed_number_never_matches():
    for row in read(reference("cases/spoken_written.jsonl")):
        for digit in re.finditer(r"\d", written := row["written"]):
            changed = (
                f"{written[: digit.start()]}{(int(digit[0]) + 3) % 10}{written[digit.end() :]}"
            )
            assert not occurs(row["spoken"], changed) and not occurs(changed, row["spoken"]), (
                changed
            )


def test_the_lexicon_covers_the_label_sets_and_each_label_reports_itself():
    lexicon = sound_lexicon.load()
    labels = [
        line
        for path in reference("cases").glob("labels_*.txt")
        for line in path.read_text().splitlines()
    ]
    labels += [
        "vehicle",
        "musical instrument",
        "speech",
        "flute music",
        "musical instrument / guitar",
    ]
    assert len(labels) > 380
    assert [label for label in labels if lexicon.sound(label).unlisted] == []
    assert [
        label
        for label in labels
        if not sound_claims.judge(f"I hear {label}.", [label], lexicon).reported
    ] == []


SOUNDS = """
+ dog | I can see a dog and hear it barking. | hearing lifts seeing
- dog barking | The video shows a dog in a yard. There is no barking. | negation
+ dog barking | The video shows a dog, and loud barking is heard. | a new clause
- engine | I don't hear an engine, a horn, or any voices. | a negated list
- speech | I don't hear an engine, a horn, or any voices. | to its end
+ rain | Nothing but rain. | an exception
+ crying_baby | There's no music and a baby is crying. | the list is over
- guitar | A man holds a guitar. The guitar is silent. | silence reaches back
- guitar | A man is playing a guitar, but I can't hear it. | a pronoun
- guitar | Although a man is strumming a guitar, the only sound is rain. | only
- Bus | Not heard:\\n- a bus\\n- a cat | a heading
+ wind | **Visual**\\n- sheep\\n\\n**Audio**\\n- wind | sections
- sheep | **Visual**\\n- sheep\\n\\n**Audio**\\n- wind | sections
+ siren | The siren never lets up. | no negation
- playing piano | I hear what sounds like a piano. | a hedge
+ playing piano | It sounds like a piano. | an assertion
- frog | <think>Frogs?</think>A stream. | reasoning
- dog barking | A woman says that her dog barks all night. | only said
- car_horn | A train sounds its horn. | a sibling
- crying_baby | A baby laughs. | another noise of the same producer
- Truck | A vehicle passes. | broader
+ vehicle | A motorbike zooms past. | a kind of it
- crow | A rooster crows. | a homonym
- footsteps | An engine is running. | a homonym
+ male speech | A man and a woman are talking. | two producers
+ crow | A bird caws. | a characteristic noise
+ Bus | A bus passes without honking. | only the horn is denied
- guitar | The clip features a red guitar on a floor. | a picture's caption
- tuba | A trumpet plays. | kinds are siblings
- cow | There is a low hum. | no lowing
+ cow | Distant lowing. | but that is
- footsteps | A piano plays at a steady pace. | no pacing
- stream burbling | Rapid typing. | no rapids
- vacuum cleaner cleaning floors | Footsteps cross a hard floor. | a label's setting
- engine | The picking speeds up. | a homonym with no context
+ engine | A car accelerates. | and with it
- rain | Popcorn thickens into a patter like rain. | a simile
+ rain | There are outdoor sounds like rain and wind. | examples
- dog | A motorcycle passes with a throaty growl. | a timbre
+ dog | A motorcycle passes with the growl of a dog behind it. | a second sound
+ people screaming | It opens with a loud scream. | the timbre of nothing else
- people sobbing | A horn plays three sobbing notes. | a quality
- speech | Rain falls. Feel free to ask for more. | an offer of help
+ people crowd | A crowd is cheering. | a crowd's own noise
+ people humming | Someone is also humming. | an adverb between
- fireworks | Some popping (fireworks?) and wind. | a question
- dog | There is a dog, I think. | a doubt that follows
+ playing kazoo | Someone toots two kazoos. | an unlisted label
- playing kazoo | No kazoo here. | which is negated like any other
"""


@pytest.mark.parametrize("line", SOUNDS.strip().splitlines())
def test_sounds(line):
    label, text, _ = line[2:].replace("\\n", "\n").split(" | ")
    assert sound_claims.judge(text, [label], sound_lexicon.load()).reported == (line[0] == "+")


def test_aliases_and_a_user_lexicon_extend_a_label():
    text, lexicon = "A mirliton drones.", sound_lexicon.load()
    assert not sound_claims.judge(text, ["kazoo"], lexicon).reported
    assert sound_claims.judge(text, ["kazoo", "mirliton"], lexicon) == (True, "mirliton", "")
    row = {"thing": "kazoo", "is_a": ["musical instrument"], "names": ["mirliton"]}
    extended = sound_lexicon.load((write(Path("more.jsonl").resolve(), [row]),))
    assert sound_claims.judge(text, ["musical instrument"], extended).reported
    assert extended.digest != lexicon.digest


@pytest.mark.parametrize(
    ("audio", "subtitle", "answer", "label"),
    [
        ("64", "46", "164 or 6.4 or sixty-four thousand", "neither"),  # parts of other values
        ("1.5 km", "2 km", "1,500 metres", "audio"),  # units convert
        ("90 minutes", "2 hours", "an hour and a half", "audio"),
        ("50%", "25%", "a quarter", "subtitle"),
        ("6 weeks", "6 months", "6", "neither"),  # fits both alike
        ("7 am", "7 pm", "07:00", "audio"),
        ("12 goats", "20 goats", "Twelve.", "audio"),  # the shared noun is optional
        ("March 3, 2020", "May 3, 2020", "2020-03-03", "audio"),
        ("1990", "1991", "On 3 May 1990", "audio"),  # a date states its year
        ("12,000", "120", "12 000", "audio"),
        ("York", "Leeds", "New York", "neither"),
        ("York", "New York", "New York", "subtitle"),  # the longer wins
        ("Henry VIII", "Henry VII", "Henry the Eighth", "audio"),
        ("5", "10", "5-10", "both"),  # a hyphen is no minus
        ("1", "2", "1. Hard to say.\n2. No one knows.", "neither"),  # numbering, and a pronoun
        ("37", "73", "37. She says it clearly.", "audio"),  # one line is no list
        ("64 percent", "46 percent", "$\\boxed{64}$", "audio"),  # LaTeX
        ("$5", "$10", "$5-$10", "both"),
        ("12,500", "500", "12 500 people", "audio"),
        ("A", "B", "It's B", "subtitle"),
        ("A", "B", "A.", "audio"),
        ("twelve", "five", "In this 5-second clip he says twelve", "audio"),
        ("pine", "oak", "a pin", "neither"),
        ("64 percent", "46 percent", "0.64 percent", "neither"),
        ("0.5%", "5%", "50 percent", "neither"),
        ("25%", "4", "One in four.", "audio"),  # a ratio is one value
        ("60 percent", "5", "3 out of 5", "audio"),
    ],
)
def test_facts(audio, subtitle, answer, label):
    assert facts.judge(answer, [audio], [subtitle]).label == label


@given(st.integers(0, 10**12), st.integers(0, 10**12))
def test_numbers_match_just_when_equal(a, b):
    assert occurs(str(a), f"It is {a:,}.")
    assert occurs(str(a), f"It is {b:,}.") == (a == b)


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
    reading = otc_rules.reader("semantic", [target, donor])(answer, False)
    return otc_rules.classify(reading, "T", target, donor, "semantic")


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
