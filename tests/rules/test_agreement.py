"""The matchers' agreement with labelled cases."""

import pytest

from agreement import misses, verdicts
from helpers import ROOT, read, reference

# How each case that we are known to miss starts. A mended one must leave the list.
MISSES = {
    "facts_names_and_ranges": ["Seventy, all on coach number", "The chairman is 64. Percent"],
    "facts_untuned": ["Tuesday–Saturday.", "All he says is that", "Its owner is Mr.Burns."],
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
    "raw_reasoning_and_roles": [
        "[ThinkingBlock(signature='EqQB', thinking='It is a couch.",
        "[{'type': 'text', 'text': 'The speaker",
    ],
    "raw_untuned": ["[{'type': 'thinking', 'thinking': \"A banjo"],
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
        "A worker carries a chainsaw",
    ],
    "sounds_untuned": [
        "The audio is a man",
        "The audio has a diesel",
        "I hear a washing machine",
        "I hear a washing machine",
        "I can hear a lawn",
        "A woman whispers very close",
    ],
    "probes": [
        "A rooster crows twice near",
        "No, I hear a banjo.",
        "Nobody laughs during the recording.",
        "There is no doubt that",
        "That's a goat rather than",
        "I can't identify the breed,",
        "The drums are hard to",
        "I hear not only footsteps",
        "It isn't very loud, but",
        "A dog is visible in",
        "I hear a tapping noise,",
        "If there were an airplane,",
        "Although no dog is visible",
        "At first I thought it",
        "Although the video shows a",
    ],
    "probes_untuned": [
        "A dog barks twice near",
        "There is no speech in",
        "I do. It's faint, but",
        "No doubt about it, that's",
        "It's not very loud, but",
        "I listened to the clip",
        "There is indeed someone playing",
        "Yes, a woman is singing,",
        "The wind is hard to",
        "A dog is visible in",
        "Not in this clip.",
        "I hear footsteps and a",
        "The audio doesn't include any",
        "Nobody is laughing in this",
        "Yes, there is music, but",
        'No. A man says "yes,',
        "After listening carefully, I found",
        "Neither a dog nor any",
        "None of the sounds in",
        "I hear a sheep bleating,",
        "No, I'm not able to",
        "Yes, I understand the question.",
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


@pytest.mark.parametrize(
    ("untuned", "n", "right", "reported"), [(True, 327, 314, 120), (False, 671, 652, 234)]
)
def test_agreement_on_real_captions(untuned, n, right, reported):
    """Our labels name each caption by its line. Every third was kept out of sight of the rules."""
    captions = read(reference("real/captions.jsonl"))
    labels = read(ROOT / "tests/labels_captions.jsonl")
    rows = [captions[r["caption"]] | r for r in labels if (r["caption"] % 3 == 2) == untuned]
    assert (len(rows), len(rows) - len(misses(rows)), sum(verdicts(rows))) == (n, right, reported)
