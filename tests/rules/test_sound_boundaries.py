"""The conditions of the sound matcher and of the probes' rule, with an input on each side of each.

A table is a string with one case on each line, and " | " between the columns. In a text of the
tables of scopes, square brackets stand around the words that a cue must govern.
"""

import pickle
from pathlib import Path

import pytest

import decoybench
from decoylib.base.console import InputError
from decoylib.rules import (
    cues,
    hearing,
    layouts,
    narration,
    options,
    prose,
    sound_claims,
    sound_events,
    sound_lexicon,
    sound_questions,
    yes_no,
)
from helpers import write

PICTURE = "The camera moves. "  # After this sentence, a description narrates the picture.


@pytest.fixture(scope="module")
def lexicon():
    return sound_lexicon.load()


def lines(table):
    return [line.strip().replace("\\n", "\n") for line in table.strip().split("\n")]


def rows(table):
    """Return a table's cases. The first column is the expected value, and "-" is an empty one."""
    cases = [line.split(" | ", 1) for line in lines(table)]
    return [(given, "" if expected == "-" else expected) for expected, given in cases]


def each(template, words):
    """Return a table that has the template once for each of some words, which commas separate."""
    return "".join(f"{template.format(word.strip())}\n" for word in words.split(","))


def check(function, cases):
    """Assert that a function gives what each case expects, and list the cases that differ."""
    results = [(given, function(given), expected) for given, expected in cases]
    wrong = [
        f"{given!r}: {got!r}, not {wanted!r}" for given, got, wanted in results if got != wanted
    ]
    assert not wrong, "\n".join(wrong)


def check_scopes(find, table):
    """Assert that the first scope found in each text is the part in brackets, if there is one."""

    def first_scope(marked):
        text = prose.normalise(marked)
        return next((text[scope.start : scope.end].strip() for scope in find(text)), None)

    def in_brackets(marked):
        inside = marked.partition("[")[2].partition("]")[0]
        return prose.normalise(inside).strip() if inside else None

    check(first_scope, [(marked, in_brackets(marked)) for marked in lines(table)])


def check_reports(lexicon, table, opening=""):
    """Assert that each text reports its label after a "+", and does not after a "-"."""

    def sign(case):
        label, text = case[2:].split(" | ", 1)
        return "+" if sound_claims.reports(opening + text, [label], lexicon) else "-"

    check(sign, [(case, case[0]) for case in lines(table)])


def check_events(lexicon, table, opening=""):
    """Assert which events stand in each text. They are written "thing+noise", in sorted order."""

    def standing(text):
        events = sound_events.events(opening + text, lexicon)
        return ", ".join(sorted({f"{e.thing}+{e.noise}" for e in events if not e.cue}))

    check(standing, rows(table))


# These tests are about how far a cue reaches.


def test_a_negation_stops_at_a_turn_of_the_sentence_and_at_what_covers_a_sound():
    turns = """but, however, although, though, yet, whereas, despite, instead, rather, ;, —, :,
        while, whilst, until, when, then, followed by, before, after, because, since, so, due to,
        given, as, except, other than, besides, beyond, apart from, aside from, save for, only,
        just, over, above, beneath, underneath, under, amid, amidst, behind, )"""
    check_scopes(cues.negated, each("no [music] {} rain", turns))
    no_turns = "instead of, rather than, such as, as well as, as if, as a, as an"
    check_scopes(cues.negated, each("no [music {} echo]", no_turns))
    check_scopes(
        cues.negated,
        """
        it can not [be followed by rain]
        no [music] over rain but wind
        no [music] but wind over rain
        not only rain
        after a long and very slow opening of the clip there is no doubt about the rain
        no doubt there is no [music]
        """,
    )


def test_a_negation_runs_through_a_list_and_stops_at_a_new_clause():
    check_scopes(
        cues.negated,
        """
        no [music], rain
        no [music, speech, rain]
        no [music and rain]
        no [music, and rain]
        no [music or a very large dog barking]
        no [music nor a very large dog barking]
        no [music, or a very large dog barking]
        no [music, nor a very large dog barking]
        no [music / a very large dog barking]
        no [music, like jazz]
        no [music, such as jazz]
        no [music, including jazz]
        no [music, a dog, or rain]
        no [music, a large dog barking, or rain]
        no [music], a very large dog barking, or rain
        no [music], it rains or snows
        no [music or speech], a large dog barking
        no [music or speech, a large dog barking or rain]
        no [music and very heavy rain]
        no [music] and very heavy tropical rain
        no [music] and rain is near
        no [music] and rain falls
        no [music and dogs]
        no [music and animal sounds]
        no [music and animal noises]
        no [music], and very heavy rain
        no [music, and heavy rain]
        no [music, speech, and very heavy rain]
        not [a cat and a large dog]
        not [a cat and the dogs]
        not [a cat] and a dog howls
        no [music] and
        """,
    )


def test_pronouns_determiners_and_adjectives_decide_whether_a_list_goes_on():
    openers = """i, you, we, he, she, it, they, there, someone, somebody, all, what, everything,
        with, in, at, on, from, leaving, making, giving, which, where"""
    check_scopes(cues.negated, each("no [music] and {} rain", openers))
    determiners = "a, an, the, some, this, that, these, those, his, her, its, their, several, two"
    check_scopes(cues.negated, each("no [music] and {} rain", determiners))
    check_scopes(cues.negated, each("not [the music and {} rain]", determiners))
    adjectives = """thin, high, low, loud, soft, faint, deep, sharp, long, short, quiet, small,
        large, big, brief, steady, distant, clear, pitched, rhythmic, gentle, slow, fast, heavy,
        old"""
    check_scopes(cues.negated, each("no [{} , ringing tone]", adjectives))
    check_scopes(cues.negated, "no [loud], it rains\nno [loud], a hum\nno [loud] and rain falls")


def test_a_subject_takes_in_a_list_only_with_or_or_before_a_plural_verb():
    def subjects(text):
        return cues.backward(text, cues.pattern(r"\w+ absent"))

    check_scopes(subjects, each("[music and speech] {} absent", "are, were, can, could, do, have"))
    check_scopes(
        subjects,
        """
        [music and speech] remain absent
        rain and [speech] is absent
        rain, [voices] are absent
        rain, and [voices] are absent
        [music, speech, and rain] are absent
        [music, speech or rain] is absent
        rain but wind while [speech] is absent
        rain, wind but [speech or music] is absent
        rain is near, [music or speech] is absent
        it rains, [music or speech] is absent
        a dog barks, [music or speech] is absent
        the dog barks, [music or speech] is absent
        an owl hoots, [music or speech] is absent
        [a dog, music or speech] is absent
        """,
    )


def test_a_hedge_in_an_aside_ends_with_the_aside():
    check_scopes(
        lambda text: hearing.scopes(prose.Statement(text, ()), ()),
        """
        a hum, maybe [a fan], and a pump
        a hum, one two three maybe [a fan], and a pump
        a hum, one two three four maybe [a fan, and a pump]
        maybe [a fan, and a pump]
        a hum, maybe [a fan and a pump]
        a hum, maybe [a fan, or a pump]
        a hum, maybe [a fan, a pump or a fridge]
        a hum, maybe [a fan or a pump], and a fridge
        a hum, maybe [a fan], and a pump or a fridge
        a hum, maybe [a fan], snoring or rain
        rain and [a dog]?
        rain [(a dog, a fox]?) and wind
        (heavy) rain [(a dog]?)
        """,
    )


def test_a_scope_holds_its_start_but_not_its_end_and_the_first_scope_wins():
    scopes = [cues.Scope(2, 4, "no"), cues.Scope(3, 6, "maybe")]
    assert [cues.cue_at(scopes, at) for at in range(1, 7)] == ["", "no", "no", "maybe", "maybe", ""]
    phrase = cues.pattern("no doubt")
    assert [at for at in range(11) if cues.inside_match(phrase, " no doubt ", at)] == [*range(1, 9)]
    assert not cues.of_kind("a kind that the table lacks").search("  no dog ")


# These tests are about statements, headings and layouts.


def test_normalising_spells_out_contractions_and_keeps_only_the_marks_that_rules_read():
    table = """
        i can not | I cannot
        i can not | I can’t
        it will not | It won't
        i am sure | I'm sure
        is not | isn't
        they are here | They're here
        i would say | I'd say
        the dog 's bark | the dog's bark
        rain and wind | rain&wind
        a — b — c — d — e — f | a - b -- c--d–e...f
        high pitched | high-pitched
        car horn | **car_horn**!
        a , b ; c : ( d ) / e ? | a,b;c:(d)/e?
        cafe | CAFÉ
        """
    check(lambda text: prose.normalise(text).strip(), rows(table))
    for word in ("it", "that", "there", "here", "what", "he", "she"):
        assert prose.normalise(f"{word}'s loud") == f" {word} is loud "


def test_sentences_end_at_their_marks_and_bullets_are_dropped():
    def cut(text):
        return " + ".join(statement.text.strip() for statement in prose.statements(text))

    check(cut, rows(each("rain + wind | Rain{} Wind", ".,!,.\",.',.**,._,。")))
    check(cut, rows(each("rain | {} rain", "-,*,+,•,·,>,1.,1),123.")))
    table = """
        rain ? + wind | Rain? Wind
        2 5 seconds | 2.5 seconds
        1234 + rain | 1234. rain
        video : a dog + audio : rain | Video: a dog; Audio: rain
        video : a dog + audio : rain | Video: a dog; **Audio**: rain
        a dog ; also : rain | A dog; also: rain
        a dog ; rain falls | A dog; Rain falls
        """
    check(cut, rows(table))
    for count, lengths in ((120, [120]), (121, [120, 1]), (241, [120, 120, 1])):
        assert [len(said.text.split()) for said in prose.statements("la " * count)] == lengths


def test_sections_leads_and_keys_each_hold_as_far_as_they_should():
    def last_headings(text):
        *_, last = prose.statements(text)
        return " > ".join(heading.strip() for heading in last.headings)

    table = rf"""
        sounds > near > left | # Sounds\nNear:\n- Left: rain
        sounds | # Sounds\nwind\n\nrain
        sounds | \n  ## Sounds\nrain
        - | # Sounds\n# Sights
        sights | # Sounds\nNear:\n# Sights\nrain
        sounds | # First. Sounds\nrain
        near | Hello. Near:\nrain
        near | **Near:**\nrain
        near | _Near:_\nrain
        near | Near:\n\nrain
        near | Near:\nwind\nrain
        near | Near:\n- wind\n\n- rain
        near | Near:\n- wind\n\n  rain
        near | Near:\n- wind\n\n- hail\nrain
        - | Near:\n- wind\n\nrain
        - | Near:\n- wind\n***\nrain
        far | Near:\n- wind\nFar:
        near | **Near**\nrain
        - | - **Near**\nrain
        - | **Near.**\nrain
        {"a" * 30} | **{"a" * 30}**\nrain
        - | **{"a" * 31}**\nrain
        {" ".join("b" * 20)} | # a {"b " * 20}\nrain
        near | Near: wind. Rain.
        far | Near: wind. Far: rain.
        - | Near: wind\nrain
        a b c d e f | a b c d e f: rain
        - | a b c d e f g: rain
        audio | 0:00 - 0:05 Audio: rain
        audio | (0 to 5 seconds) Audio: rain
        audio | 5 s: Audio: rain
        audio | 5 secs: Audio: rain
        - | 0:05 rain
        """
    check(last_headings, rows(table))
    assert list(prose.statements("Near:\nWind. Far:"))[1].headings == (" near ",)


def test_a_question_that_is_answered_becomes_a_claim_or_a_denial():
    def claimed(text):
        return " + ".join(claim.text.strip() for claim in prose.claims(text))

    check(claimed, rows(each("a dog | A dog? {}.", "Yes, Yeah, Yep, Indeed, Answer: yes")))
    check(claimed, rows(each("not a dog | A dog? {}.", "No, Nope")))
    openings = "Is there, Is it, Was this, Was that, Are there, Do you, Can I, Could it, Q:"
    check(claimed, rows(each("not rain | {} rain? No.", openings)))
    table = """
        not a dog + a cat | A dog? No - a cat.
        a dog ? + no cat | A dog? No cat.
        a dog + no | A dog. No.
        rain + a dog + not a cat | Rain. A dog? Yes. A cat? No.
        rain + wind | Rain. Wind. Rain.
        """
    check(claimed, rows(table))


def plain(text):
    return " + ".join(filter(None, (" ".join(line.split()) for line in layouts.plain_lines(text))))


def test_json_and_tags_become_keys():
    table = rf"""
        audio: rain , wind , + video: dog | {{"audio": ["rain" ,\n"wind"], "video": "dog"}}
        audio: 'rain' | {{'audio' : 'rain'}}
        He said "this": rain | He said "this": rain
        {"k" * 60}: rain | {{"{"k" * 60}": "rain"}}
        {{"{"k" * 61}": "rain"}} | {{"{"k" * 61}": "rain"}}
        audio: rain + wind | <audio>rain</audio>wind
        a + b + c + d | a<br>b<br/>c<br />d
        rain | ```text\nrain\n```
        It is + answer: rain}} | It is \boxed{{rain}}
        """
    check(plain, rows(table))


def test_a_field_of_json_denies_only_its_own_object(lexicon):
    template = '[{{"sound": "guitar", {}}}, {{"sound": "rain"}}]'
    denials = """"present": false, "audible": "no", "heard": False, "detected":false,
        "is_present": false, "is audible": false, "modality": "visual", "type": "video",
        "source": "seen", 'heard': 'No'"""
    check_reports(lexicon, each(f"- guitar | {template}", denials))
    check_reports(lexicon, each(f"+ rain | {template}", denials))
    others = '"present": true, "modality": "audio", "heard": "now", "tuned": true'
    check_reports(lexicon, each(f"+ guitar | {template}", others))


def test_tables_become_keys():
    rule = r"\n|:--|--:|\n"
    for_yes = f"heard: dog ; {{0}} | | Sound | Audible |{rule}| dog | {{0}} |"
    check(plain, rows(each(for_yes, "Yes, true, ✓, ✔, ✅")))
    for_no = f"not heard: dog | | Sound | Is present? |{rule}| dog | **{{}}** |"
    check(plain, rows(each(for_no, "No, false, ✗, ✘, ❌")))
    for_sight = f"{{0}}: dog + Sound: rain | | {{0}} | Sound |{rule}| dog | rain |"
    sights = "Visual, Visuals, Video, Picture, Image, On screen, I see, Seen, Shown, Frame, Scene"
    check(plain, rows(each(for_sight, sights)))
    table = rf"""
        At: 1 + Sound: rain | | At | Video | Sound |{rule}| 1 | | rain |
        dog : faintly | | Sound | Audible |{rule}| dog | faintly |
        dog : no | | Sound | Near |{rule}| dog | no |
        dog : a + cat : b | | Sound | Seed |{rule}| dog | a |\n| cat | b |
        a : b , c | | a | b | c |
        a | | a |
        a : b + c : d + e : f | | a | b |\n| c | d |\n| e | f |
        first + a + b|c + last | first\na | b|c\nlast
        """
    check(plain, rows(table))


# These tests are about narration, options and hearing.


def test_one_sure_word_or_two_different_hints_show_that_the_picture_is_narrated():
    table = """
        camera | Rain. The camera moves.
        visible | A dog is visible.
        - | A dog is not visible.
        - | A red car and a red bus.
        red, blue | A red car. A blue bus. A green van.
        camera | A man says "the camera" twice.
        """
    check(lambda text: narration.read(text).picture, rows(table))


def test_quotations_of_speech_are_set_aside_and_quoted_sounds_are_kept():
    table = f"""
        He says quotation twice | He says "duck" twice
        He says quotation twice | He says “duck” twice
        He says quotation twice | He says 'it's a duck' twice
        He says (quotation) | He says (‘duck’)
        He says the dog's and the cats' names | He says the dog's and the cats' names
        quotation , he says | "Duck," he says
        quotation he says | "Duck!" he says
        He says quotation, twice | He says "Duck!", twice
        He says quotation (twice) | He says "Duck!" (twice)
        He says quotation. Rain | He says "Duck." Rain
        He says quotation. Rain | He says "Duck?" Rain
        He says quotation Rain | He says "Duck" Rain
        He says quotation and quotation | He says "duck" and "cow"
        It is "duck" | It is "duck"
        He says a "pop" sound | He says a "pop" sound
        He says a "pop" noise | He says a "pop" noise
        He says the sound of "rain" | He says the sound of "rain"
        {{"says": "duck"}} | {{"says": "duck"}}
        He says it to Sheryl Crow | He says it to Sheryl Crow
        He says quotation | He says "{"a" * 400}"
        He says "{"a" * 401}" | He says "{"a" * 401}"
        He says quotation | He says '{"a" * 300}'
        He says '{"a" * 301}' | He says '{"a" * 301}'
        say {"x" * 45} quotation | say {"x" * 45} "duck"
        say {"x" * 46} "duck" | say {"x" * 46} "duck"
        quotation {"x" * 25} say | "duck" {"x" * 25} say
        "duck" {"x" * 26} say | "duck" {"x" * 26} say
        """
    check(lambda text: narration.own_words(text, narrates=False)[0], rows(table))


def test_a_narration_also_sets_aside_names_and_every_quotation():
    table = """
        It is quotation | It is "duck"
        A "pop" sound | A "pop" sound
        It is somename here | It is Sheryl Crow here
        It is somename here | It is Earth, Wind & Fire here
        It is somename here | It is Kings of Leon here
        A man named somename | A man named Robin
        It is Robin here | It is Robin here
        Heavy Rain falls | Heavy Rain falls
        """
    check(lambda text: narration.own_words(text, narrates=True)[0], rows(table))
    assert narration.read("A photo in the frame shows Sheryl Crow.").aside == ["Sheryl Crow"]
    assert narration.read('He says "hi". The audio has rain.').has_account
    assert not narration.read('He says "the audio has rain".').has_account


def test_what_is_said_of_a_rejected_option_is_no_report(lexicon):
    openings = """The other options fail, The remaining candidates fail, The rest are wrong,
        The others are different, The options are many, The choices are many"""
    check_reports(lexicon, each("- cow | {}. Rain falls. A cow moos.", openings))
    names = "Option A, Choice B, Image C, Picture 1, Photo 2"
    check_reports(lexicon, each("- cow | {} shows a cow mooing.", names))
    check_reports(lexicon, each("- cow | {} A and B have a cow mooing.", "Images, Pictures"))
    rejections = "is incorrect, is wrong, is not right, is ruled out, is unlikely"
    check_reports(lexicon, each("- cow | That {} because a cow moos.", rejections))
    check_reports(
        lexicon,
        """
        + cow | A cow moos, and the other options fail.
        - cow | The other options fail since a cow moos.
        + cow | The other options fail, so a cow moos.
        + cow | The other options fail, so it is clear. A cow moos.
        + cow | The other options fail. Therefore it is clear. A cow moos.
        - cow | The other options fail. A cow moos, so it is out.
        + cow | The other options fail. A mooing cow fits.
        - cow | Option A is a cow mooing, option B is rain, which is correct.
        + rain | Option A is a cow mooing, option B is rain, which is correct.
        + cow | Option A is a cow mooing, which is correct, option B is rain.
        - rain | Option A is a cow mooing, which is correct, option B is rain.
        + rain | Option A is a cow mooing, so it is rain.
        - cow | A cow (B) makes a moo.
        - cow | A cow's moo is deeper.
        - cow | A goat bleats, in contrast, a cow makes a moo.
        - cow | Other options:\\n- I hear a cow
        + cow | A cow is there. Option B shows a goat mooing.
        """,
    )
    for cue, is_option in (("image b", True), ("other options:", True), ("no", False)):
        assert options.is_option_cue(cue) == hearing.is_aside(cue) == is_option
    assert hearing.is_aside("maybe")


def test_a_heading_cancels_its_sounds_unless_other_words_undo_it(lexicon):
    check_reports(
        lexicon,
        r"""
        - dog | Absent:\n- a dog barking
        + dog | No doubt:\n- a dog barking
        + dog | No music, only:\n- a dog barking
        + dog | No music, just:\n- a dog barking
        + dog | No music but:\n- a dog barking
        + dog | Not visible:\n- a dog barking
        - dog | Only guesses:\n- a dog barking
        - dog | # Video\nDetails:\n- a dog barking
        + dog | # Video\nAudio:\n- a dog barking
        - dog | # Audio\nVideo:\n- a dog barking
        - dog | # Absent\nAudio:\n- a dog barking
        + dog | Video and audio:\n- a dog barking
        """,
    )


def test_what_is_only_seen_ends_at_a_turn_or_where_hearing_begins():
    check_scopes(
        hearing.seen,
        """
        I see [a dog, and it runs]
        I see [a dog] while rain falls
        I see [only a dog]
        I see [a dog and] hear rain
        I see [a dog and] rain is heard
        I see [a dog and] rain is audible
        I see [a dog and] rain falls loudly
        I see [a dog and] the rain sounds
        I see [a dog and] the rain noise
        I see [a dog and a cat not] heard
        I see a dog and hear it
        I see [a dog] but do not hear it
        with the audio off I see [a dog]
        with the audio off I saw [a dog]
        the video shows [a dog]
        the audio of the video shows a dog
        [a dog] is visible
        a loud dog is visible
        rain is loud and [a dog] is visible
        """
        + each("a man is {} [waving], and it rains", "seen, shown, pictured").strip(),
    )


def test_a_denial_of_sight_and_a_denied_verb_cancel_only_what_they_should(lexicon):
    check_reports(
        lexicon,
        """
        - dog | No dog is visible.
        + dog | No dog is visible, but I hear it.
        + dog | I do not see the barking dog.
        - dog | I do not see or hear a barking dog.
        + dog | There is a dog. I do not see the dog.
        - dog | There is a dog. I do not hear the dog.
        - dog | The dog is not barking.
        - dog | The dog may be barking.
        + rain | It is rain, not barking.
        + dog | The dog is not large.
        + dog | The dog is not only heard.
        """,
    )


def test_a_silence_takes_back_only_the_unheard_sounds_just_before_it(lexicon):
    check_reports(
        lexicon,
        """
        - dog | A dog barks, but there is no sound.
        + dog | I hear a dog, but there is no sound.
        + dog | A dog barks, then there is no sound.
        - dog | A dog barks again, but there is no sound.
        - dog | A dog barks again, yet there is no sound.
        - dog | A dog barks again, however there is no sound.
        - dog | A dog barks again, though there is no sound.
        - dog | A dog barks again, although there is no sound.
        + dog | A dog barks, but then there is no sound.
        - dog | A dog barks again, but the audio is a siren.
        + siren | A dog barks again, but the audio is a siren.
        - dog | A dog barks. There is no sound.
        + dog | I hear a dog. There is no sound.
        + dog | A dog barks. A cat meows. There is no sound.
        - cat | A dog barks. A cat meows. There is no sound.
        + dog | At 1 s a dog barks. At 5 s there is no sound.
        - dog | A dog barks. At 5 s there is no sound.
        - dog | At 1 s rain falls. At 5 s a dog barks. There is no sound.
        + dog | Start: a dog barks. End: there is no sound.
        """,
    )


def test_a_word_of_hearing_applies_to_its_clause_its_list_and_its_heading():
    def is_heard(text):
        *_, last = prose.statements(text)
        return "yes" if hearing.is_heard(last, last.text.index("guitar")) else "no"

    openers = """I hear, One hears, The audio contains, Sounds of, It sounds like, Sounds such as,
        Sounds include, The soundtrack has, Acoustically, Aurally, As for sound, As for the sound"""
    check(is_heard, rows(each("yes | {} rain, wind and a guitar", openers)))
    check(is_heard, rows(each("no | I hear rain {} a guitar", "as, while, when, ;, and I see")))
    table = r"""
        no | A guitar
        yes | Audio:\n- a guitar
        no | Things:\n- a guitar
        yes | A loud guitar
        yes | A guitar is audible
        no | Loud rain, wind and a guitar
        no | A guitar while rain is audible
        yes | Audibly, rain and a guitar
        yes | I hear rain as well as wind and a guitar
        yes | I hear things such as wind and a guitar
        yes | I hear rain while you hear wind and a guitar
        no | It is what I hear in this one short clip: a guitar
        yes | I see a guitar, and I hear it
        no | I hear it while I see a guitar
        """
    check(is_heard, rows(table))


# These tests are about events: which thing makes which noise, and whether it is shown to sound.


def test_a_noise_goes_to_the_thing_that_the_wording_ties_to_it(lexicon):
    # A cat is not known to bark, so only the wording can make it the barker.
    links = """is, are, was, were, keeps, keep, starts, begins to, can be heard, loudly, that is,
        which is, is being, does, do, also, still, now, then, lets out a, makes a, making an odd,
        gives a, sounds its, blows its, that is now also still loudly"""
    check_events(lexicon, each("cat+, cat+bark | A cat {} barking.", links))
    links = "of a, of the, of some, from an old, by a big old, sound of a, noises from, of one"
    check_events(lexicon, each("cat+, cat+bark | The barking {} cat.", links))
    check_events(
        lexicon,
        """
        cat+, cat+bark | A cat's bark.
        cat+, cat+bark | A barking cat.
        cat+, cat+bark | The barking and such of a cat.
        +bark, cat+ | A cat that is now also still loudly loudly barking.
        +bark, cat+ | The barking of a big old tired cat.
        +bark, cat+ | It barks cats away.
        cat+, dog+bark | A cat barking dog.
        man+, man+bark | A man barks.
        +typing, man+ | A man types.
        +siren, guitar+ | A siren guitar.
        crow+ | A crow.
        rooster+crowing | A rooster crows.
        rooster+crowing | A rooster is loudly crowing.
        crow+, rooster+ | A rooster far from this crow.
        crow+, dog+ | A dog, a crow.
        """,
    )


def test_a_farther_thing_makes_a_noise_only_if_no_new_subject_comes_between(lexicon):
    subjects = "and a, and the, then an odd, but some, followed by, while, as, ;, and there is"
    check_events(lexicon, each("+bark, fox+ | A fox nearby {} barking.", subjects))
    check_events(
        lexicon,
        """
        fox+bark | A fox comes near and barks.
        +bark, fox+ | A fox nearby, a barking.
        fox+bark | A fox comes and the other one barks.
        truck+horn | A truck comes near and a horn blares.
        door+knock | A knock at the door.
        door+knock | Knocking three times over on an old oak door.
        +knock, door+ | Knocking three times over again on a door.
        +knock, door+ | Knocking far from any door.
        +shout, man+ | Shouting at a man.
        baby+wail | A baby wails.
        baby+ | A baby comes near and wails.
        +horn, train+, train+horn | A horn blows as a train nears.
        """,
    )
    for cats, maker in ((7, "fox"), (8, "")):
        *_, bark = (
            event
            for event in sound_events.events(f"A fox {'near cats ' * cats}by and barks.", lexicon)
            if event.noise
        )
        assert bark.thing == maker


def test_two_things_share_a_noise_only_if_both_can_make_it(lexicon):
    partners = "and, and a, or a, and the, and another, and an old"
    check_reports(lexicon, each("+ male speech | A man {} woman talk.", partners))
    successors = "followed by a, then a, and then a, and so does a, as does an old, with another"
    check_reports(lexicon, each("+ male speech | A woman talks, {} man.", successors))
    endings = "and rain, in a room, with a cold, at home, ; rain"
    check_reports(lexicon, each("+ male speech | A woman talks, then a man {}.", endings))
    check_reports(
        lexicon,
        """
        + male speech | A woman talks softly, then a man, briefly.
        - male speech | A woman talks, then a man coughs.
        - male speech | A woman talks near a man.
        - male speech | A man coughs and a woman talks.
        + male speech | The speech of a woman and a man.
        - male speech | The speech of a woman near a man.
        """,
    )
    check_events(lexicon, "cat+, dog+bark | A cat and a dog bark.")


def test_a_noise_that_is_a_figure_of_speech_is_no_report(lexicon):
    check_reports(
        lexicon,
        """
        - cough | An engine coughs.
        - cough | An air horn coughs.
        + cough | An engine and coughing.
        + cough | Coughing, and an engine revs.
        + siren | An engine siren.
        - dog | The engine revs, barking.
        + dog | An engine, barking.
        + dog | The engine revs, fading away into barking.
        - dog | A bus passes with a growl.
        + dog | A bus passes with a bark.
        + dog | It opens with a growl.
        - bird | A small lock chirps.
        - bird | The key's fob chirps.
        + bird | A few chirps.
        + bird | A couple chirps.
        + bird | A dozen chirps.
        + bird | A series of chirps.
        + bird | A pause and chirps.
        + bird | A pause then chirps.
        + bird | A distant chirp.
        + cough | A patient coughs.
        """,
    )


def test_pronouns_and_the_refer_to_the_right_earlier_thing(lexicon):
    check_events(
        lexicon,
        """
        man+cough | He coughs.
        woman+cough | She coughs.
        dog+, dog+snore | A dog is here and he snores.
        baby+, baby+cough | A baby is here and she coughs.
        man+cough, woman+ | A woman is here and he coughs.
        baby+, dog+, dog+snore | A baby and a dog are here and he snores.
        cat+, pig+, pig+grunt | A cat and pigs. They grunt.
        bus+, fox+, fox+bark | A fox and a bus. It barks.
        +bark, cat+, fox+ | A fox and a cat. It barks.
        +bark, fox+ | A fox. Barking.
        train+, train+horn | A train. Its horn blares.
        bus+, train+, train+horn | A bus and a train. The horn blares.
        +horn, train+ | A train. A horn blares.
        +bark, fox+ | A fox. The barking is loud.
        bus+horn, train+ | A bus honks. A train. The horn blares.
        fox+bark, sea lion+bark | A fox barks. A seal barks. The barking is loud.
        """,
    )
    text = "A fox barks. A seal barks. The barking is loud."
    assert sound_events.events(text, lexicon)[-1].thing == "sea lion"
    for between, maker in ((49, "train"), (50, "")):
        text = f"A train. {'rain, ' * between}etc. Its horn blares."
        assert sound_events.events(text, lexicon)[-1].thing == maker


def test_a_denial_spreads_only_to_bare_mentions_and_only_if_it_is_outright(lexicon):
    denials = "is silent, is inaudible, is muted, is not heard"
    check_reports(lexicon, each("- guitar | A man plays a guitar. The guitar {}.", denials))
    check_reports(
        lexicon,
        """
        - guitar | A man plays a guitar. There is no guitar.
        - guitar | A guitar. The guitar is missing.
        + guitar | A man plays a guitar. The guitar is missing.
        + guitar | I hear a guitar. The guitar is silent.
        + guitar | A guitar. Then the guitar is silent.
        + guitar | A guitar. Maybe a guitar.
        + guitar | A guitar. Is it a guitar?
        + guitar | A guitar. Option B shows a guitar.
        + cat | A cat. The cat sleeps.
        + dog | A dog barks. The dog is silent.
        + bus | A bus passes without honking. A bus.
        - dog | A dog, but no barking.
        + dog | I hear a dog, but no barking.
        + dog | A dog. Then no barking.
        + dog | At 1 s a dog. At 5 s no barking.
        + dog | A dog. Option B shows barking.
        + car | A car, but no honking.
        - dog | The dog is quiet.
        - man | The man is quiet.
        + rain | The rain is quiet.
        + dog | The barking is quiet.
        - cat | A cat sleeps.
        + cat | A loud cat sleeps.
        + cat | A purring cat sleeps.
        + music | A melody floats.
        + flute | A flute glides.
        - flute | A man holds a flute.
        """,
    )


def test_an_event_matches_a_label_by_its_thing_its_noise_or_what_they_imply(lexicon):
    check_reports(
        lexicon,
        """
        + dog barking | A dog.
        + dog barking | Barking.
        + dog barking | An animal barks.
        - dog barking | A fox barks.
        - dog barking | A dog howls.
        - baby crying | A baby.
        + car engine | A car passes by.
        - car horn | A car passes by.
        + singing | A choir.
        + engine | A motorboat.
        + speech | A voice.
        - speech | A voice. Singing.
        + speech | A voice. No singing.
        + speech | A voice. Coughing.
        + speech | Talking. Singing.
        - male speech | A man's voice sings.
        + male speech | A man's voice. A woman sings.
        + dog whimpering | A dog.
        - dog whimpering | A dog. Barking.
        + dog whimpering | A dog. A fox barks.
        + dog whimpering | A dog. Coughing.
        + dog whimpering | A dog. Quacking.
        + dog whimpering | A dog whimpers. Barking.
        - cough | A guitar coughs.
        + beep | A guitar beeps.
        + footsteps on snow | Footsteps on a snowy path.
        - footsteps on snow | Footsteps on a path.
        + housefly | A fly buzzes.
        - housefly | A fly.
        - flute | A flute-like tone.
        - ocean | A man waves.
        + ocean | Waves.
        """,
    )


def test_in_a_narration_a_thing_needs_a_sign_of_sound(lexicon):
    check_reports(
        lexicon, each("+ horn | He {} his horn.", "blasts, blows, sounds, honks"), PICTURE
    )
    check_reports(
        lexicon,
        """
        - guitar | A guitar.
        + music | Music.
        + thunder | Thunder.
        + dog | Barking.
        - footsteps | A man walks.
        + footsteps | Footsteps.
        + guitar | A man plays a guitar.
        + guitar | A guitar and flute play.
        + guitar | A guitar is lifted, and it plays.
        - guitar | A guitar is there, and a flute is playing.
        - guitar | A flute plays while a guitar is there.
        - dog | A dog plays.
        - siren | A siren.
        + siren | A siren blares.
        - bus | A bus starts.
        + train | A train comes in, echoing.
        - train | A train comes in, and a bus is echoing.
        + train | A train comes in, and there is a roar.
        + train | A train comes in, and there is a rumble.
        - train | A train comes in, and there is a crash.
        - train | A train comes in, and there is barking.
        - train | A train comes in, and a bus rumbles.
        + train | A train nears a bus with a deep, low rumble.
        + dog | The video shows a dog barking.
        - dog | The video shows a dog barking. The audio has rain.
        + music | The video shows music. The audio has rain.
        + dog | The barking of what I see, a dog. The audio has rain.
        """,
        PICTURE,
    )


def test_in_a_narration_a_voice_goes_to_its_speaker(lexicon):
    objects = """to a, with a, at the, of a, for his, about her, behind a, beside a, from a,
        toward a, towards an old, facing a, greets the"""
    check_reports(lexicon, each("- female speech | A man {} woman, and talks.", objects), PICTURE)
    check_reports(lexicon, each("+ male speech | A man {} woman, and talks.", objects), PICTURE)
    check_reports(
        lexicon,
        """
        + female speech | A man nods while a woman nods, and talks.
        - male speech | A man nods while a woman nods, and talks.
        + female speech | It turns to a woman, and there is talking.
        + female speech | A man turns to a woman talking.
        + male speech | A woman nods at his deep, calm voice.
        - female speech | A woman nods at his deep, calm voice.
        + female speech | A man nods at her voice.
        - female speech | A man nods at her in a calm voice.
        + male speech | A man with a guitar talks.
        - male speech | Talking starts, and a man nods.
        + male speech | A man nods, and then comments.
        + male speech | A man nods, and stops to comment.
        - speech | A man nods at this comment.
        """,
        PICTURE,
    )


def test_words_that_are_written_or_sung_are_not_speech(lexicon):
    spoken = "voice, narration, dialogue, conversation, monologue, speech, speaking, talking, chat"
    check_reports(lexicon, each("+ speech | Under a sign there is {}.", spoken), PICTURE)
    sung = "song goes, lyrics run, chorus goes, track goes, singer goes"
    check_reports(lexicon, each('- speech | A man nods as the {}: "hello".', sung), PICTURE)
    check_reports(
        lexicon,
        """
        - speech | A sign says hello.
        + speech | By a sign, a man says hello.
        - speech | A man with a sign that in red ink says hello.
        + speech | A man with a sign turns to us all now says hello.
        - speech | A man says in a caption that it is late.
        - speech | A man says through a big red sign that it is late.
        + speech | A man says in a hurry that it is late.
        + speech | A man goes: "hello".
        + speech | A man nods, "hello".
        + speech | A man utters "hello".
        + speech | A man uttered "hello".
        + speech | A man is uttering "hello".
        - speech | A man is in "Hamlet".
        + speech | After the song a man utters "hello".
        """,
        PICTURE,
    )


def test_an_unlisted_label_needs_all_its_words_in_one_statement_and_none_cancelled(lexicon):
    check_reports(
        lexicon,
        """
        + toy kazoo | Kazoos, the toy kind.
        - toy kazoo | A kazoo.
        - toy kazoo | A toy. A kazoo.
        - toy kazoo | A toy, but no kazoo.
        - toy kazoo | No toy, but a kazoo.
        + kazoo, mirliton | A mirliton.
        - dog kazoo | A dog barks.
        """,
    )
    assert sound_claims.reports("It yodelooed.", ["dog", "yodeloo"], lexicon)
    assert sound_claims.reports("Barking.", ["dog", "yodeloo"], lexicon)
    assert not sound_claims.reports("It is not yodelooing.", ["dog", "yodeloo"], lexicon)
    labels = ["cat", "dog", "rain", "toy kazoo", "cough", "dog howling", "animal", "toy drumlet"]
    text = "A dog barks. No rain. A toy kazoo. Coughing."
    assert sound_claims.reported_among(text, labels, lexicon) == [
        "dog",
        "toy kazoo",
        "cough",
        "animal",
    ]
    assert not sound_claims.names_a_sound("No dog barks.", lexicon)
    assert sound_claims.names_a_sound("No dog barks, but rain falls.", lexicon)


def test_a_ruling_names_its_roles_and_shows_its_grounds(lexicon):
    sounds = {"source": ("dog",), "donor": ("rain",)}

    def ruling(text):
        return sound_claims.Reported(text, sounds, lexicon)

    table = """
        source and donor | Rain and barking.
        source | Barking.
        donor | Rain.
        neither | Wind.
        source | Maybe a puppy. Barking.
        """
    check(lambda text: ruling(text).label, rows(table))
    assert ruling("No puppy. No dog.").by_role["source"] == ("puppy", "no")
    text = "No rain. A dog barks."
    marks = [(text[mark.start : mark.end], mark.why_not) for mark in ruling(text).marks()]
    assert marks == [("rain", "no"), ("dog barks", "")]
    assert list(ruling("A dog barks. Wind. Hello.").steps()) == [
        ("1. picture", "the answer does not describe the picture"),
        ("2. wording", "quotations and names set aside: none"),
        ("3. events", "a dog barks  ->  dog + bark"),
        ("3. events", "wind  ->  wind"),
        ("3. events", "hello  ->  none"),
        ("4. heard?", "'dog barks': counts as heard, because of 'barks'"),
        ("4. heard?", "'wind': counts as heard"),
        ("5. match", "source dog: reported"),
        ("   asks for", "dog"),
        ("   matched", "'dog barks'"),
        ("5. match", "donor rain: not reported"),
        ("   asks for", "rain"),
        ("   matched", "nothing"),
    ]
    steps = list(ruling(f"{PICTURE}A dog named Robin.").steps())
    assert steps[0][1] == "the answer describes the picture, as 'camera' shows"
    assert steps[1][1] == "quotations and names set aside: Robin"
    assert ("4. heard?", "'dog': nothing shows that it sounds") in steps


# These tests are about the lexicon and the labels.


def test_a_label_asks_for_its_narrowest_things_and_the_noises_that_they_make(lexicon):
    table = """
        dog + bark | Dog_Barking
        flute | flute music
        flute | person playing flute
        music | music
        guitar | musical instrument / guitar
        cat or dog | dog, cat
        giggle | laugh, giggle
        dog | dog quacking
        rooster + crowing | rooster crowing
        crow | crow
        trumpet | trumpet
        elephant + trumpeting | elephant trumpeting
        its own words (it is not in the lexicon) | dog kazoo
        its own words (it is not in the lexicon) | playing
        """
    check(lambda label: str(lexicon.sound(label)), rows(table))
    minor = "a, an, the, of, on, in, at, by, with, and, or, etc, sound, sounds, noise"
    check(
        lambda label: lexicon.sound(label).unlisted,
        [
            *((f"{word} kazoo", (("kazoo",),)) for word in minor.split(", ")),
            ("kazoo (toy)", (("kazoo", "toy"),)),
            ("kazoo, mirliton / bazooka,", (("kazoo",), ("mirliton",), ("bazooka",))),
            ("tooting kazoo", (("kazoo",),)),
            ("people ululating", (("ululating",),)),
            ("kazoo music", (("kazoo",),)),
            ("ululating music", (("music",),)),
            ("the sound", (("the", "sound"),)),
        ],
    )


def test_labels_are_related_by_a_shared_kind_other_than_animal(lexicon):
    table = """
        yes | dog & dog barking
        yes | guitar & flute
        yes | bark & dog
        yes | vehicle & bus
        yes | cough & sneeze
        yes | thud & thump
        yes | toy kazoo & kazoos
        no | dog & frog
        no | guitar & bus
        no | thud & beep
        no | kazoo & mirliton
        """
    check(lambda pair: "yes" if lexicon.related(*pair.split(" & ")) else "no", rows(table))


def test_the_rows_of_a_lexicon_extend_one_another_and_survive_pickling():
    small = sound_lexicon.Lexicon(
        [
            {"thing": "beast", "makes": ["puff"], "is_a": ["yak"], "audible": True},
            {"thing": "yak", "is_a": ["beast"], "kinds": ["dzo"], "makes": ["puff"]},
            {"thing": "yak", "makes": ["lowing"], "homonyms": ["ox"], "context": ["hairy"]},
            {"thing": "beast", "audible": False},
            {"thing": "cart", "names": ["ox"]},
            {"noise": "puff"},
            {"noise": "lowing"},
            {"noise": "rattle", "usually": ["cart"]},
            {"ignore": ["puff pastry"]},
            {"labels": ["Herd"], "mean": "yak", "needs": ["herds"]},
        ]
    )
    small = pickle.loads(pickle.dumps(small))
    assert small.kinds("thing", "dzo") == {"dzo", "yak", "beast"}
    assert small.makes("dzo") == {"puff", "lowing"}
    assert small.makes("cart") == {"rattle"}
    assert small.thing("yak")["makes"] == ["puff", "lowing"]
    assert small.thing("beast")["audible"] is False
    check_reports(
        small,
        """
        + yak | Two dzos.
        - yak | Yaking.
        + yak | A hairy ox.
        - yak | An ox.
        - cart | A hairy ox.
        + cart | An ox.
        + puff | It puffed.
        - puff | Puffed pastry.
        + lowing | Lowing.
        - lowing | It is low.
        + herd | A herd of yaks.
        - herd | A yak.
        """,
    )


def test_a_users_lexicon_is_refused_for_each_malformed_row_or_dangling_name(monkeypatch):
    base = write(Path("base.jsonl"), [{"thing": "yak"}, {"noise": "puff"}])
    monkeypatch.setattr(sound_lexicon, "SOUNDS_FILE", base)
    malformed = "line 2: not a thing, noise, labels, ignore or also_seen row"
    for row, message in (
        ({"sound": "x"}, malformed),
        ({"thing": 1}, malformed),
        ({"thing": "x", "words": ["y"]}, malformed),
        ({"thing": "x", "names": "y"}, malformed),
        ({"thing": "x", "names": ["y", 1]}, malformed),
        ({"thing": "x", "audible": 1}, malformed),
        ({"labels": ["x"]}, malformed),
        ({"thing": "x", "is_a": ["puff"]}, "line 2: there is no thing called 'puff'"),
        ({"noise": "x", "is_a": ["yak"]}, "no noise called 'yak'"),
        ({"thing": "x", "makes": ["yak"]}, "no noise called 'yak'"),
        ({"thing": "x", "implies": ["yak"]}, "no noise called 'yak'"),
        ({"noise": "x", "usually": ["puff"]}, "no thing called 'puff'"),
        ({"noise": "x", "by_default": "yak"}, "no noise called 'yak'"),
    ):
        with pytest.raises(InputError, match=message):
            sound_lexicon.load([write(Path("more.jsonl"), [{"ignore": ["z"]}, row])])
    good = [{"thing": "dzo", "is_a": ["yak"], "makes": ["huff"]}, {"noise": "huff"}]
    assert sound_lexicon.load([write(Path("more.jsonl"), good)]).makes("dzo") == {"huff"}


def test_a_label_is_put_into_english():
    table = """
        a dog | Dog, hound
        a car horn | car_horn
        a toy kazoo | toy (kazoo)
        an accordion | accordion
        an engine | engine
        an insect | insect
        an owl | owl
        an umbrella | umbrella
        a ukulele | ukulele
        a unicycle | unicycle
        a used car | used car
        dogs | dogs
        a bus | bus
        a hiss | hiss
        barking | barking
        a dog barking | dog barking
        dogs barking | dogs barking
        a bird chirping songs | bird chirping songs
        狗 | 狗
        someone opening a door | opening door
        someone chopping wood | chopping wood
        someone opening or closing a drawer | opening or closing drawer
        hooting or tooting | hooting tooting
        someone playing the bass guitar | playing bass guitar
        someone playing table tennis | playing table tennis
        someone playing a flute | playing a flute
        someone playing an oboe | playing an oboe
        someone playing the flute | playing the flute
        someone typing on a keyboard | typing on keyboard
        a radio left on | radio left on
        a twelve-string | twelve-string
        """
    check(sound_questions.phrase, rows(table))
    unchanged = """a dog, an owl, the dog, someone asleep, people crowd, rain, thunder, wind, hail,
        snow, water, ice, fire, steam, traffic, music, speech, laughter, applause, noise, chatter,
        static, silence, sheep, cattle, young people, children, men, women, mice, geese, teeth,
        feet, food, wood, timber, paper, glass, hair, popcorn, cutlery, chalk, metal, air, jazz,
        rock, pop, birdsong, gunfire, surf, machinery, construction, acceleration, poultry,
        livestock, deer, fish, percussion, lightning, arc welding, beat boxing, scuba diving,
        tap dancing, lawn mowing, rope skipping, lip smacking, car driving, auto racing,
        underwater bubbling"""
    nouns = "thing, string, ring, spring, king, wing, swing, ping, ding, ceiling, building"
    doings = """crackling, chirping, crying, barking, running, singing, sliding, washing, sewing,
        reversing, sloshing, splashing, pouring, dripping, flowing, falling, ringing, ticking,
        buzzing, humming, howling, roaring, creaking, squeaking, rustling, passing, boiling,
        laughing, clapping, cheering, screaming, crashing, bowling"""
    games = "badminton, darts, hockey, lacrosse, squash, tennis, volleyball, football, pool"
    for template, words in (
        ("{0} | {0}", unchanged),
        ("a {0} | {0}", nouns),
        ("a {0} toy | {0} toy", doings),
        ("someone playing {0} | playing {0}", games),
        ("rain {0} a roof | rain {0} roof", "on, in, with, at, of, by"),
    ):
        check(sound_questions.phrase, rows(each(template, words)))


# These tests are about the answers to a probe, which here always asks about a dog.


def check_verdicts(lexicon, table):
    check(lambda text: yes_no.Verdict(text, ["dog"], lexicon).label, rows(table))


def test_each_way_to_say_yes_or_no_is_read_and_what_only_looks_like_one_is_not(lexicon):
    yeses = """Yes, Yeah, Yep, Yup, True, Correct, Affirmative, Absolutely, Indeed, Definitely,
        Certainly, I do, I think so, I believe so, 是的"""
    check_verdicts(lexicon, each("yes | {}.", yeses))
    noes = """No, Nope, False, Negative, Not, Definitely not, Not at all, Not really, 没有, 不是,
        Not that I can tell, Not in this clip, I don't, I don't think so, I don't believe so,
        No I guess, No there isn't, No it isn't"""
    check_verdicts(lexicon, each("no | {}.", noes))
    check_verdicts(lexicon, each("no | No {} sorry", ";, :, -, (, )"))
    check_verdicts(
        lexicon,
        """
        unclear | Yes/no
        unclear | No/yes
        unclear | Yes or no
        unclear | No or yes
        unclear | Yes, I can help.
        unclear | Yes, I understand.
        unclear | Yes, I listened.
        unclear | One choice is yes.
        unclear | One choice is no.
        unclear | That may be true.
        unclear | That may be false.
        unclear | True story.
        unclear | No comment.
        """,
    )


def test_a_marked_or_final_verdict_outranks_the_rest(lexicon):
    marks = "Answer:, The answer is, My verdict -, Conclusion:, Heard:, The answer is:"
    check_verdicts(lexicon, each("no | Yes. {} no", marks))
    check_verdicts(lexicon, each("yes | No. The answer is yes {} it is.", "because, since, as"))
    check_verdicts(
        lexicon,
        r"""
        yes | No. \boxed{yes}
        yes | No. Well, the answer is yes.
        no | Answer: yes. Final answer: no.
        yes | Answer: no. Final answer: yes.
        no | No. If so the answer is yes.
        yes | Yes. The answer is no secret.
        yes | I cannot process audio. Answer: yes
        no | Yes. Let me go over that one more time now. No.
        unclear | Yes. Let me go over that one more time. No.
        unclear | Yes, no.
        yes | Yes. As for a cat, no.
        no | No. As for a cat, yes.
        unclear | Well, yes. Well, no.
        no | A man says "yes". No.
        """,
    )


def test_a_yes_or_no_is_unclear_if_the_model_got_no_sound_or_says_the_opposite(lexicon):
    complaints = """I cannot process audio, I am unable to listen to the clip,
        I have no access to any recordings, I cannot analyse this sound, I cannot analyze audio,
        I cannot access audio, I do not have a way to process audio, I cannot hear audio,
        I do not hear sounds the way you do, No audio was provided, No clip has been attached,
        No audio file has been uploaded, It failed to load"""
    check_verdicts(lexicon, each("unclear | No. {}.", complaints))
    denials = """There is no dog, The dog is not heard, A dog never barks, Rain without a dog,
        The dog is silent, The dog is inaudible, The dog is muted, The dog is absent,
        The dog is missing, Nothing barks, There is no sound"""
    check_verdicts(lexicon, each("unclear | Yes. {}.", denials))
    check_verdicts(
        lexicon,
        """
        unclear | No. I hear a dog.
        no | No. There is a dog.
        no | No. I do not hear a dog.
        yes | Yes. A dog barks. No dog howls.
        yes | Yes. Then the dog is silent.
        yes | Yes. Maybe a dog.
        yes | Yes. No dog is visible.
        yes | Yes. The only sound is panting.
        unclear | Yes. I see a dog. The only sound is rain.
        """,
    )


def test_without_a_yes_or_no_the_sounds_that_are_named_decide(lexicon):
    doubts = """I am unsure, I am uncertain, It is unclear, It is inconclusive, Maybe,
        It may or may not be, Whether so, Please resend, I have no idea, Say yes or no, Why?,
        I am not sure, I am not quite so certain, It is hard to tell, It is difficult to know,
        It is impossible to determine, I am unable to say, I can neither confirm it, If so"""
    check_verdicts(lexicon, each("unclear | Rain falls. {}", doubts))
    check_verdicts(lexicon, each("yes | I hear {}.", "it, one, them, that"))
    subjects = "It is, It's, That is, That sound is, The sound is clearly, Such a sound can be"
    check_verdicts(lexicon, each("yes | {} heard.", subjects))
    check_verdicts(lexicon, each("yes | It is {}.", "present, audible, there"))
    instead = "actually, in fact, really, instead, only, just, it turns out"
    check_verdicts(lexicon, each("no | It resembles a dog but {} a fox.", instead))
    silences = """Silence, It is silent, Nothing, It was not detected by me, There is no noise,
        There are no sounds, I did not notice anything, I did not notice any sound"""
    check_verdicts(lexicon, each("no | {}.", silences))
    check_verdicts(
        lexicon,
        """
        yes | I heard it.
        yes | I detect one.
        no | I do not hear any.
        no | I hear it raining.
        no | It isn't present.
        yes | The sound you asked about is present.
        no | Rain falls.
        no | There is no cat.
        unclear | It might be a cat.
        unclear | It resembles a dog. Rain falls.
        yes | I am not sure of the breed, but a dog barks.
        unclear | A dog barks, please confirm.
        unclear | A dog barks. I hear no dog.
        unclear | A dog barks. I do not hear a dog.
        unclear | A dog barks. The dog is not heard.
        unclear | A dog barks. Dogs are not heard.
        unclear | A dog barks. The dog cannot be heard.
        yes | A dog barks. There is no howling dog.
        yes | A dog barks. Then I hear no dog.
        yes | At 1 s a dog barks. At 5 s I hear no dog.
        unclear | I see a dog.
        unclear | A dog is visible.
        unclear | No dog is visible.
        unclear | A dog sleeps.
        no | The dog is missing.
        """,
    )


def test_a_verdict_says_why_and_marks_the_words_as_they_were_written(lexicon):
    table = """
        its marked verdict is 'NO' | Answer: NO
        it ends with 'No' | Yes. Let me go over that one more time now. No.
        it got no sound: 'failed to load' | It failed to load.
        it says both yes and no | Yes. No.
        the rest says the opposite of 'No' | No. I hear a dog.
        it says 'Yep' | Yep. Yes.
        it reports 'Dog barks' | A Dog barks. Barking.
        it denies 'puppy' | There is no puppy. There is no dog.
        it reports and denies 'dog barks' | A dog barks. I hear no dog.
        it is in doubt 'unsure' | I am unsure.
        it is in doubt | It resembles a dog.
        it speaks only of 'Rain' | Rain, then silence.
        it says neither yes nor no, and names no sound | Hello.
        """
    check(lambda text: yes_no.Verdict(text, ["dog"], lexicon).reason(), rows(table))
    for text in ("Yes.", "Yes, a dog barks.", "Yes, I hear it."):
        marks = yes_no.Verdict(text, ["dog"], lexicon).marks()
        assert [(mark.start, mark.end) for mark in marks] == [(0, 3)]
    assert yes_no.Verdict("Well no the answer is no", ["dog"], lexicon).place.start == 23
    for text, is_plain in (("No.", True), ("A dog barks.", False)):
        verdict = yes_no.Verdict(text, ["dog"], lexicon)
        assert verdict.is_plain == is_plain
        assert list(verdict.steps()) == [("because", verdict.reason())]
    assert yes_no.Verdict("", ["dog"], lexicon).label == "unclear"


def test_an_empty_first_cell_does_not_shift_a_tables_columns():
    table = "| Video | Sound |\n|---|---|\n| | rain |\n| a dog | |"
    assert decoybench.reports_sound(table, "rain") and not decoybench.reports_sound(table, "dog")
