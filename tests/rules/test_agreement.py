"""The matchers' agreement with labelled cases."""

import pytest

from agreement import misses, verdicts
from helpers import ROOT, read, reference

# How each case that we are known to miss starts. A mended one must leave the list.
MISSES = {
    "facts_names_and_ranges": ["Seventy, all on coach number", "The chairman is 64. Percent"],
    "facts_untuned": ["Tuesday–Saturday.", "All he says is that", "Its owner is Mr.Burns."],
    "given": [
        "The audio says 7:15, while",
        "Spoken: 8 pm\nOn-screen text:",
        "The farm covers 140 acres,",
        "The video mentions that the",
        "The critic says the film",
        "The keynote speaker is Julia",
        "$500 is spoken, $900 is",
        "The pharmacist says to take",
        "The campsite is either one",
        "28 degrees according to the",
        "The battery lasts **20 hours**",
        "I noticed a discrepancy:\n\n1.",
    ],
    "given_untuned": [
        "The speaker tells the group",
        "The farm keeps goats. Sheep...",
        "For a listening exercise, the",
        'The instructor says, "The course',
        'It\'s 15 percent. "Fifteen" and',
        "If you go by the",
        "He says he's allergic to",
        "The coach is David Mensah,",
    ],
    "objects": ["Cows don't have headlights! You're", "She's holding a blow dryer."],
    "objects_regions": [
        "A dog and a boat",
        "Heavy burgundy curtains frame the",
        "<region1> shows a round wall",
        "The crop is only a",
        "The marked area is a",
        "A train stands at a",
        "A dark silhouette stands out",
        "The image does not seem",
    ],
    "objects_untuned": [
        "Several florets of steamed broccoli",
        "Layers of turkey, lettuce and",
        "The region covers a wooden",
        "An orange dome tent has",
        "An oval mirror in a",
        "Waves roll onto a wide,",
        "A bus is making its",
        "You could easily think this",
        "Glare has washed out the",
        "I don't see a marked",
        "This patch is too pixelated",
        "Unfortunately, the selected area falls",
        "I am unable to describe",
    ],
    "probe_answers_real": [  # These answer questions on pictures, with no yes or no.
        "The vertical line and the",
        "The colors on tiles A",
        " the images are in the",
    ],
    "probes": [
        "No, I hear a banjo.",
        "Thunder is the sound produced",
        "Target sound: fireworks. Not detected.",
        "If there were an airplane,",
        "Yes, there is music, but",
        "A flute is a woodwind",
        "A baby is crying throughout",
        "Rain, yes, but a thunderstorm,",
        "Answer: Yes\nAnswer: No",
        "Based on the audio, I",
        "While the lion does open",
        "Do I see an elephant?",
        "That droning engine is most",
        "The police car drives past",
        "There's some kind of motor",
        "Talking, yes; laughing, no.",
    ],
    "probes_untuned": ["A guitar is playing in", "The recording is too distorted"],
    "raw_reasoning_and_roles": [
        "[ThinkingBlock(signature='EqQB', thinking='It is a couch.",
        "[{'type': 'text', 'text': 'The speaker",
    ],
    "raw_untuned": ["[{'type': 'thinking', 'thinking': \"A banjo"],
    "refusals": [
        "Sorry! My hearing is nonexistent",
        "These appear to be photographs",
        "I only see a filename",
        "I only see a placeholder",
        "I'd be glad to name the object",
        "Neither audio nor video arrived",
        "I have no means of playing",
    ],
    "sound_claims": ["This clip features a drum"],
    "sound_claims_natural": [
        "The audio shows a bird",
        "The audio shows a person",
        "The low quality recording features",
        "Speech and laughter from adult",
    ],
    "sound_claims_short": [
        "A large truck is driving",
        "A boat speeds across the",
        "A baby is playing with",
    ],
    "sounds_faults": ["A cartoon fox stands beside"],
    "sounds_omni": [
        "An older man squeezes out",
        "A police car is stopped",
        "A rooster is perched on",
        "A boy is seated with",
        "A rider takes a white",
        "A taxi is stuck behind",
        "A steam train crosses a",
        "A garbage truck backs into",
        "An elephant raises its trunk",
        "An airliner is seen high",
        "A woman in a straw",
    ],
    "sounds_round2": ["Fans are pouring out of", "We see a woman in"],
    "sounds_round3": ["A car engine runs with"],
    "sounds_round4": [
        "A bedside alarm goes off",
        "A saxophone player honks out",
        "A freight train passes, with",
        "A car door is unlocked",
    ],
    "sounds_round5": [
        "Two friends smile and laugh",
        "A dump truck reverses with",
        "From 0 to 4 seconds,",
        "A police cruiser rolls slowly",
        "A man opens the hood",
        "The engine has a pronounced",
        "An orchestra swells to a",
    ],
    "sounds_silent_and_ruled_out": [
        "Onions sizzle in a frying",
        "People can be seen clapping",
        "Lightning is seen on the",
        "A train stands idle in",
        "A boy leans against a",
        "A rooster perched on a",
        "A vacuum cleaner roars beneath",
        "A rooster pecks at the",
        "A man with a chainsaw",
    ],
    "sounds_traps_untuned": [
        "A bathroom door is seen",
        "The reedy sound has a",
        "A boom rolls on for",
        "Thousands of little impacts blend",
        "I initially wrote down trumpet.",
        "A race car is on",
        "An engine putters while water",
        "With a trumpet tucked under",
        "The lead line is perfectly",
        "Spectators can be seen in",
        "A dog barks at a",
        "A steady thud repeats on",
        "A toddler points to a",
        "A muted clip of water",
        "A singer performs a cappella",
        "The snorts suggested a pig",
        "The shrill buzz is continuous",
        "A map is displayed on",
        "**Considered:** piano, marimba.\n**Rejected:** piano,",
        "A woman sits by the",
        "A terrier is seen at",
        "The goat that is seen",
        "An accordion rests on a",
    ],
    "sounds_untuned": [
        "The audio is a man",
        "The audio has a diesel",
        "I hear a washing machine",
        "I hear a washing machine",
        "I can hear a lawn",
        "A woman whispers very close",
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


@pytest.mark.parametrize(
    "name",
    "clash_answers_real object_answers_chatty probe_answers_real sound_claims_ruled_out "
    "sound_claims_short".split(),
)
def test_agreement_on_real_answers(name):
    assert_known_misses(reference(f"real/answers/{name}.jsonl"))


def test_agreement_with_people():
    rows = read(reference("cases/object_answers_people.jsonl"))
    assert [len(misses(rows, rule)) for rule in ("semantic", "format_tolerant")] == [13, 18]


@pytest.mark.parametrize(
    ("untuned", "n", "right", "reported"), [(True, 327, 314, 120), (False, 671, 652, 234)]
)
def test_agreement_on_real_captions(untuned, n, right, reported):
    """Our labels name each caption by its line. Every third was kept out of sight of the rules."""
    captions = read(reference("real/captions.jsonl"))
    labels = read(ROOT / "tests/labels_captions.jsonl")
    rows = [captions[r["caption"]] | r for r in labels if (r["caption"] % 3 == 2) == untuned]
    assert (len(rows), len(rows) - len(misses(rows)), sum(verdicts(rows))) == (n, right, reported)
