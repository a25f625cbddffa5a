"""The sound matcher and its lexicon."""

import re
from pathlib import Path

import pytest

from decoylib.rules import sound_claims, sound_lexicon
from helpers import ROOT, read, reference, write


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


def as_list(text):
    if "\n" in text or "<" in text:
        return text
    sentences = re.split(r"(?<=[.!]) +", text.strip())
    return "\n".join(f"- {sentence}" for sentence in sentences)


SOUND_CHANGES = {
    "a neutral sentence before": lambda text: f"Here is my answer.\n\n{text}",
    "a neutral sentence after": lambda text: f"{ended(text)}The clip is about ten seconds long.",
    "a later silence": lambda text: f"{ended(text)}Then the audio is silent.",
    "silence for the rest": lambda text: f"{ended(text)}For the last few seconds I hear nothing.",
    "no sound afterwards": lambda text: f"{ended(text)}After that, there is no sound.",
    "another verb": swapped("features contains includes has"),
    "as a list": as_list,
}


@pytest.mark.parametrize("name", SOUND_CHANGES)
def test_a_sound_verdict_survives(name):
    lexicon, rows = sound_lexicon.load(), labelled("sound")
    changed = [
        (row, new)
        for row in rows
        if (new := SOUND_CHANGES[name](row["description"])) != row["description"]
    ]
    moved = [
        new
        for row, new in changed
        if len(
            {sound_claims.reports(t, [row["sound"]], lexicon) for t in (new, row["description"])}
        )
        > 1
    ]
    assert len(changed) >= 20 and len(moved) <= 0.01 * len(changed), moved


def test_a_sound_verdict_survives_another_colour():
    lexicon = sound_lexicon.load()
    for row in labelled("sound"):
        texts = (
            re.sub(r"\b([Aa]|[Tt]he) ", rf"\1 {c} ", row["description"], count=1)
            for c in ("red", "golden", "gray")
        )
        assert len({sound_claims.reports(t, [row["sound"]], lexicon) for t in texts}) == 1, row


def test_a_sound_verdict_flips_under_negation():
    """The words that decided each reported case report the sound alone, and not when denied."""
    lexicon, checked, unmoved = sound_lexicon.load(), 0, []
    for row in (row for row in labelled("sound") if row["reported"]):
        words = (
            sound_claims.Reported(row["description"], {"": [row["sound"]]}, lexicon)
            .by_role[""]
            .words
        )
        if len(words.split()) > 4 or "," in words:
            continue  # no phrase, but a stretch of a sentence
        said = [f"I hear {words}.", f"I do not hear {words}.", f"There is no sound of {words}."]
        verdicts = [sound_claims.reports(text, [row["sound"]], lexicon) for text in said]
        checked += verdicts[0]
        unmoved += [words] if verdicts[0] and any(verdicts[1:]) else []
    assert checked > 700 and len(unmoved) <= 0.01 * checked, unmoved


def test_most_of_audioset_is_known():
    lexicon, labels = (
        sound_lexicon.load(),
        (ROOT / "tests/labels_audioset.txt").read_text().splitlines(),
    )
    assert sum(not lexicon.sound(label).unlisted for label in labels) >= 0.9 * len(labels)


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
+ dog | A brown dog. | a colour alone narrates nothing
- dog | The dog is quiet but a horn honks | a quiet animal
+ engine | A boat motor runs | a name that holds an engine
- dog | A dog lies on the rug; soft piano plays. | being there is not enough
+ playing piano | A dog lies on the rug; soft piano plays. | an act that sounds
+ playing piano | A man sits at a piano and plays. A violin lies on the piano. | seen again later
+ Train horn | A train sits at a platform. It is red. Its horn blares. | its noise
+ male speech | A man in a gray shirt and a red hat speaks. | far from his verb
+ female speech | A man sits by a tree. Her soft voice is heard. | a voice's owner
- female speech | A man in a hat turns to a woman, asking for the time. | the one who is asked
+ cow | A cow stands by a gate with a low "moo" sound. | a quoted noise
- playing kazoo | No kazoo here. | which is negated like any other
"""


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
        label for label in labels if not sound_claims.reports(f"I hear {label}.", [label], lexicon)
    ] == []


@pytest.mark.parametrize("line", SOUNDS.strip().splitlines())
def test_sounds(line):
    label, text, _ = line[2:].replace("\\n", "\n").split(" | ")
    assert sound_claims.reports(text, [label], sound_lexicon.load()) == (line[0] == "+")


def test_aliases_and_a_user_lexicon_extend_a_label():
    text, lexicon = "A mirliton drones.", sound_lexicon.load()
    assert not sound_claims.reports(text, ["kazoo"], lexicon)
    assert (
        sound_claims.Reported(text, {"source": ["kazoo", "mirliton"]}, lexicon).reason()
        == "source: 'mirliton'"
    )
    row = {"thing": "kazoo", "is_a": ["musical instrument"], "names": ["mirliton"]}
    extended = sound_lexicon.load((write(Path("more.jsonl").resolve(), [row]),))
    assert sound_claims.reports(text, ["musical instrument"], extended)
    assert extended.digest != lexicon.digest
