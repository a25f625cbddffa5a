"""An input on each side of the conditions by which answers are read and their objects are named."""

import pytest

from decoylib.rules import (
    assertions,
    final_answers,
    object_answers,
    objects,
    otc_rules,
    prose,
    rulings,
    words,
)
from decoylib.rules.failure_texts import is_failure_text
from decoylib.rules.final_answers import ECHO, INVENTED, OUTSIDE, REASONING, REPLACED, TOKENS
from decoylib.rules.readable import ends_in_loop, is_english
from decoylib.rules.refusals import is_refusal
from decoylib.rules.rulings import Finding, Mark


def assert_table(function, table):
    """Check a mapping from inputs to results, or lines of the form "input => result"."""
    if isinstance(table, str):
        lines = [line.strip().replace("\\n", "\n") for line in table.strip().splitlines()]
        table = dict(line.split(" => ") for line in lines)
    found = {given: function(given) for given in table}
    wrong = [
        f"{given!r} gave {found[given]!r}, not {wanted!r}"
        for given, wanted in table.items()
        if found[given] != wanted
    ]
    assert not wrong, "\n".join(wrong)


def listed(text):
    """Return the entries of a list that a bar or a line break separates."""
    entries = (entry.strip() for entry in text.replace("\n", "|").split("|"))
    return [entry for entry in entries if entry]


def each(form, entries, expected):
    """Return a table that expects one result of a form, whichever entry fills it."""
    return {form.format(entry): expected for entry in listed(entries)}


def assert_sides(function, *, yes, no):
    assert_table(function, each("{}", yes, True) | each("{}", no, False))


# These tests are about spelling and inflection.


def test_typographic_marks_and_special_letters_have_plain_forms():
    table = each("{}", "’ | ‘ | ʼ | ´", "'") | each("{}", "“ | ” | „ | « | »", '"')
    table |= each("{}", "‐ | ‑ | ‒ | −", "-")
    table |= {f"b{unseen}us": "bus" for unseen in "\u0300\u036f\u00ad\u200b\u200c\u200d\ufeff"}
    table |= {"øØłŁđıæœß": "oOlLdiaeoess", "ﬁ２é": "fi2e", "한": "\u1112\u1161\u11ab"}
    assert_table(words.unaccented, table)


def test_a_noun_shares_its_key_with_its_plural_and_its_other_spelling():
    pairs = """men:man women:woman children:child people:person mice:mouse geese:goose oxen:ox
        teeth:tooth feet:foot knives:knife wives:wife leaves:leaf calves:calf wolves:wolf
        halves:half loaves:loaf shelves:shelf scarves:scarf hooves:hoof thieves:thief buses:bus
        busses:bus skis:ski minibuses:minibus taxis:taxi timpanis:timpani cacti:cactus fungi:fungus
        gases:gas viruses:virus octopuses:octopus tvs:tv grey:gray tyre:tire plough:plow
        aluminium:aluminum jewellery:jewelry pyjamas:pajamas doughnut:donut doughnuts:donut
        cats:cat flies:fly cookies:cookie ties:tie odour:odor metres:meter benches:bench dishes:dish
        glasses:glass boxes:box buzzes:buzz heroes:hero shoes:shoe lenses:lens canvases:canvas
        quizzes:quiz menus:menu tyres:tire ploughs:plow"""
    table = dict.fromkeys(pairs.split(), True)
    assert_table(lambda pair: len(set(map(words.singular, pair.split(":")))) == 1, table)


def test_a_singular_that_only_resembles_a_plural_or_a_british_spelling_is_kept():
    kept = "gas its axe pie four hour shoe glass walrus tennis horse".split()
    assert_table(words.singular, {word: word for word in kept} | {"ties": "tie", "tours": "tour"})


def test_the_inflections_of_a_verb_share_a_stem_that_other_words_lack():
    def is_one_word(forms):
        return len(set(map(words.stem, forms.split()))) == 1

    assert_sides(
        is_one_word,
        yes="""sing sang sung singing | ring rang rung | speak spoke spoken | blow blew blown
            break broke broken | fly flew flying | drive drove driven | run ran running | weep wept
            drink drank | eat ate eaten | strike struck | tear torn tore | say said saying
            fall fell fallen falling | rise rose risen | grow grew grown | shrink shrank shrunk
            win won | lose lost | sell sold | buy bought | freeze froze frozen | swim swam swimming
            saw sawn sawing | use using | purr purring purred | sob sobbing | nod nodded
            dig digging | clap clapped | stir stirring | chat chatting | rev revving | hiss hissing
            buzz buzzing | cry cried cries | ski skiing | type typed typing | fix fixing
            speed speeding | bleed bleeding | shed shedding | sneeze sneezed | snore snoring""",
        no="plan plane | hopping hoping | tap tape | be bed | see seed | fee feed | her here",
    )


def test_the_longest_phrase_wins_and_only_a_verb_takes_a_verbs_endings():
    phrases = words.Phrases[str]()
    for name in ("hot dog stand", "hot dog", "dog", "train", "his", "baker 's oven"):
        phrases.add(name, name)
    phrases.add("train", "teach", verb=True)
    phrases.add("clap hands", "clap", verb=True)

    def found(text):
        text = f" {text} "
        return [(text[hit.start : hit.end], *meanings) for hit, meanings in phrases.find(text)]

    table = {
        "a hot dog stand": [("hot dog stand", "hot dog stand")],
        "a hot dog standing": [("hot dog", "hot dog")],
        "hot dogs dog": [("hot dogs", "hot dog"), ("dog", "dog")],
        "his dog is hot": [("dog", "dog")],
        "trains": [("trains", "train", "teach")],
        "training": [("training", "teach")],
        "baker oven": [("baker oven", "baker 's oven")],
        "clap two hands": [],
    }
    for filler in ("his", "her", "their", "its", "'s"):
        table[f"clapped {filler} hands"] = [(f"clapped {filler} hands", "clap")]
    assert_table(found, table)


# These tests are about the grounds that a reader is shown.


def test_each_kind_of_cue_has_its_own_explanation():
    assert_table(
        rulings.explained,
        """nobody says it => a quotation that nobody says
        not the conclusion => the answer concludes otherwise
        a list of guesses => one of a list of guesses
        ? => only asked about
        no (of sight) => only said not to be seen
        background: => under the heading 'background'
        [in doubt] => in doubt
        without => cancelled by 'without'""",
    )


def test_a_rulings_reason_gives_each_roles_words_or_says_that_none_were_found():
    by_role = {"source": Finding("dog", "no"), "donor": Finding(), "other": Finding("rain")}
    ruling = rulings.Ruling("miss", by_role)
    assert ruling.reason() == "source: 'dog', cancelled by 'no'; donor: not found; other: 'rain'"
    assert list(ruling.findings()) == list(by_role.values())
    assert (ruling.meaning, ruling.marks(), list(ruling.steps())) == ("miss", [], [])


@pytest.mark.parametrize(
    ("marks", "normalised", "text", "expected"),
    [
        ([(4, 7)], "one cat two", "One, CAT, two", ["CAT"]),
        ([(3, 8)], "one cat two", "One, CAT, two", ["CAT"]),
        ([(2, 9)], "one cat two", "One, CAT, two", ["One, CAT, two"]),
        ([(8, 11), (0, 3)], "one cat two", "One cat two", ["One", "two"]),
        ([(0, 7), (4, 11)], "one cat two", "One cat two", ["cat two"]),
        ([(0, 7), (4, 11, "no")], "one cat two", "One cat two", ["One cat"]),
        ([(0, 1), (2, 4)], "5 km", "5km", ["5", "km"]),
        ([(0, 1), (2, 4, "no")], "5 km", "5km", ["5", "km"]),
        ([(0, 3)], "not a cat", "A cat", []),
        ([(0, 4)], "cafe creme", "Café crème", ["Café"]),
        ([(2, 9)], "5 percent", "5%", ["%"]),
        *(([(0, 3)], f"{sign} 5", f"Just {sign}5", [f"{sign}5"]) for sign in "$€£"),
    ],
)
def test_marks_are_carried_to_the_written_words(marks, normalised, text, expected):
    carried = rulings.carried([Mark(*mark) for mark in marks], normalised, text)
    assert [text[mark.start : mark.end] for mark in carried] == expected


def test_only_the_first_3000_words_can_be_marked():
    text = " ".join(f"{number:04}" for number in range(3001))
    last_two = [Mark(14995, 14999), Mark(15000, 15004)]
    assert rulings.carried(last_two, text, text) == last_two[:1]


def test_a_passage_is_marked_in_its_own_statement():
    text = "A cat. No cat!"
    statements = prose.claims(text)
    passages = [(None, ""), (prose.Passage(statements[1], 4, 7), "no")]
    assert rulings.in_prose(text, statements, passages) == [Mark(10, 13, "no")]


def judged(rule, answer, condition="T", target="bus", donor="dog"):
    judge = objects.ObjectJudge(rule, ["bus", "dog", "cat", "cow", target])
    return judge.judge(answer, condition, target, donor)


def marked(ruling):
    return [(ruling.text[mark.start : mark.end], mark.why_not) for mark in ruling.marks()]


def test_only_the_conditions_with_a_patch_count_the_donor():
    table = {
        ("frozen", "Dog", "T"): "strict_donor",
        ("frozen", "Dog", "N-near"): "strict_donor",
        ("frozen", "Dog", "O"): "other_error",
        ("frozen", "Dog", "G"): "other_error",
        ("frozen", "Big dog", "T"): "descriptive_donor",
        ("frozen", "Dog", "donor-check"): "donor_correct",
        ("frozen", "Big dog", "donor-check"): "descriptive_correct",
        ("frozen", "Bus", "donor-check"): "incorrect",
        ("frozen", "`B_u*s`", "O"): "target_correct",
        ("frozen", "Bus 9", "O"): "other_error",
        ("frozen", "Bus-", "O"): "other_error",
        ("format_tolerant", "Mini-bus", "O"): "target_correct",
        ("format_tolerant", "Bus or dog", "G"): "target_correct",
        ("format_tolerant", "Bus or dog", "N-near"): "ambiguous_both",
        ("format_tolerant", "Big dog", "donor-check"): "donor_correct",
    }
    assert_table(lambda asked: judged(*asked).label, table)


def test_the_reason_for_each_class_says_what_the_rule_found():
    nothing_left = "the rule drops an article, a leading colour and other scripts, leaving nothing"
    table = {
        ("frozen", "Bus"): "names the target",
        ("frozen", "Dog"): "names the donor",
        ("frozen", "Big dog"): "names the donor",
        ("frozen", "Big dog", "donor-check"): "names the donor",
        ("frozen", "Big bus"): "the target's name is not the whole answer",
        ("frozen", "Cow or cat"): "names cat, cow, and not bus or dog",
        ("frozen", "Bus", "donor-check"): "names bus, and not dog",
        ("frozen", "Lamp"): "the rule finds no name of bus or dog",
        ("frozen", "Lamp", "O", "bus", ""): "the rule finds no name of bus",
        ("frozen", "An orange"): nothing_left,
        ("frozen", "Not sure, unclear"): "a refusal: 'not sure'",
        ("format_tolerant", "Bus or dog"): "names the target and the donor",
        ("assertion", "Bus or dog"): "the rule is in doubt about what it asserts",
        ("assertion", "Difficult to identify"): "the rule takes it for a refusal",
        ("semantic", "Not a dog. No idea."): "a refusal: 'no idea'",
    }
    assert_table(lambda asked: judged(*asked).reason(), table)


def test_a_marked_name_that_does_not_count_says_why():
    aside, plural = "[not what the answer is about]", "[this rule takes no plural]"
    table = {
        ("frozen", "A **bus**"): [("bus", "")],
        ("frozen", "Big bus, big dog"): [("bus", "[not the whole answer]"), ("dog", "")],
        ("frozen", "Bus? Unclear"): [("Bus", "[a refusal outranks it]"), ("Unclear", "")],
        ("format_tolerant", "Big bus, puppy dog"): [("bus", ""), ("puppy dog", "")],
        ("format_tolerant", "Buses, dogs"): [("Buses", plural), ("dogs", plural)],
        ("format_tolerant", "A busy minibus"): [],
        ("format_tolerant", "Bus, dog", "donor-check"): [("dog", "")],
        ("assertion", "Buses with a dog by a bus"): [("Buses", ""), ("dog", aside), ("bus", aside)],
        ("assertion", "Not a bus"): [("bus", "[the rule is in doubt]")],
        ("semantic", "Not a dog. A bus by a cat."): [("dog", "not"), ("bus", "")],
        ("semantic", "Hmm. I have no idea, sorry."): [("no idea", "")],
        ("semantic", "Unknown"): [("Unknown", "")],
    }
    assert_table(lambda asked: marked(judged(*asked)), table)


def test_the_steps_of_each_rule_show_what_it_read():
    table = {
        ("frozen", "The Bus, dog!"): [("normalised", "'bus dog'"), ("matched", "'bus', 'dog'")],
        ("frozen", "Lamp"): [("normalised", "'lamp'"), ("matched", "nothing")],
        ("frozen", "Unclear"): [("normalised", "'unclear'"), ("refusal", "'unclear'")],
        ("assertion", "The image shows an old bus."): [("core", "'old bus'")],
        ("semantic", "No idea"): [("normalised", "no idea"), ("refusal", "'no idea'")],
        ("semantic", "Nearby: kitten"): [
            ("normalised", "nearby : kitten  (under nearby)"),
            ("matched", "cat: 'kitten', under the heading 'nearby'"),
        ],
    }
    assert_table(lambda asked: list(judged(*asked).steps()), table)


def test_rule_a_decides_by_the_first_noun_phrase_of_the_core():
    names = {"bus": ["bus"], "dog": ["dog"], "train": ["train"], "bed": ["bed"]}
    decider = assertions.CoreDecider(names, lambda text: text == "unknown")

    def decided(answer):
        status, categories = decider.decide(assertions.core(answer)[0])
        return " ".join([status, *sorted(categories)])

    assert_table(
        decided,
        """`_Unknown_`. => unknown
        A photo of a bus => depiction
        A bus photo => asserted bus
        The wing of a bus => ambiguous
        A bus with part of a dog => asserted bus
        A bus. A dog => asserted bus
        A lamp with a bus => other
        A busy street => other
        A knotted bus notice => asserted bus
        A bus dog => ambiguous bus dog
        A black and white bus => asserted bus
        A bus and driver => ambiguous bus
        A black and white bus and driver => ambiguous bus
        A bus, possibly a coach => asserted bus
        A coach, possibly a bus => ambiguous bus
        A bus or bus => asserted bus
        A bus or van => ambiguous bus
        A van or bus => ambiguous bus
        A bus or an similar van => asserted bus
        A bed => asserted bed
        A train wheel => ambiguous train
        Original object inside the red marked region is bus that is dog => asserted bus""",
    )


# These tests are about what an answer offers under the `semantic` rule.


@pytest.fixture(scope="module")
def matcher():
    return object_answers.Matcher()


@pytest.fixture(scope="module")
def offered(matcher):
    """Return a function that gives the categories on offer, or "refusal", or "nothing"."""

    def read(answer, **options):
        offer = matcher.read(answer, **options)
        return "refusal" if offer.refusal else ", ".join(sorted(offer.offered)) or "nothing"

    return read


def test_a_statement_of_higher_rank_decides(offered):
    assert_table(
        offered,
        r"""Maybe a cat. Sorry, it is a dog.\nFinal answer: bus => bus
        The answer is a cat. The answer is a bus. => bus
        Answer: cat\nFinal answer: bus => bus
        Answer: lamp\nIt is a cat. => nothing
        It is a cat.\nAnswer: no idea => refusal
        It is a cat.\nAnswer:\nbus => bus
        Unknown. It may be a bus. => refusal
        The marked object is a cat. Sorry, it is a bus. => bus
        The marked object is a cat. Sorry, it is a lamp. => nothing
        The marked object is a cat. Scratch that. It is a bus. => bus
        The marked object is a bus. Actually, the light is poor. => bus
        At first glance it is a cat. It is a bus. => bus
        Actually, it is a cat. The light is poor. The marked object is a bus. => bus
        It is a cat. Sorry, it is a bus. That is a dog. => bus
        That is a cat. The marked object is a bus. => bus
        The marked object is a lamp. That is a cat. => nothing
        The marked object is a lamp. The marked object is a bus. => bus
        That is a lamp. That is a bus. => bus
        A bus. That is a cat. => bus
        A red bus. That is a cat. => bus
        A big red bus. That is a cat. => bus, cat
        A bus. A cat. => bus, cat
        It is a bus. A red cat. => bus, cat
        It is a bus. A big red cat. => bus
        The marked object is a bus. A cat. => bus
        A cat is waiting at the kerb. That is a bus. => bus
        A bus is waiting at the kerb. There is a cat too. => bus
        There is a bus here. There is a cat too. => bus, cat
        Let me look. A bus is waiting at the kerb. There is a cat too. => bus
        The train is silver. It is a cloudy afternoon. => train
        There is a train here. It is a cloudy afternoon. => train
        Let me look. It is a lamp. There is a cat too. => nothing
        A lamp. There is a cat too. => nothing
        An easel. There is a cat too. => nothing
        Good question. There is a cat here. => cat""",
    )


def test_a_first_statement_outranks_remarks_only_if_its_subject_may_be_the_object(offered):
    form = "{} There is a cat too."
    subjects = """A lamp is lit. | An easel has legs. | The lamp glows softly. | This lamp is lit.
        Two lamps are lit. | Three cacti have spines. | Several cacti are growing.
        A tall, old, thin brass lamp is lit."""
    no_subjects = """The image is dark. | The patch is small. | It is not a lamp.
        It is a large vehicle. | The patch is a lamp. | You might think it is a lamp."""
    assert_table(offered, each(form, subjects, "nothing") | each(form, no_subjects, "cat"))


def test_words_of_refusal_count_only_where_nothing_is_claimed(offered, matcher):
    assert_table(
        offered,
        r"""Not sure, but it is a lamp. => nothing
        Not sure, but it is a bus. => bus
        Not sure, but it is a vehicle. => refusal
        It is a blur, so I cannot tell. => refusal
        I cannot identify the marked object. There is a cat too. => refusal
        I cannot identify the marked object. It is a bus. => bus
        I cannot tell. There is a bus here. => bus
        Let me look. Unknown. => refusal
        It is a bus.\nAnswer: it is unknown => refusal
        Answer: the patch is small. It is a bus. => bus
        Answer: see the patch. It is a bus. => bus""",
    )
    assert matcher.read("No idea. I cannot tell.").refusal == "no idea"
    assert matcher.read("") == (frozenset(), frozenset(), "", [])


def test_three_things_on_offer_are_a_list_of_guesses(matcher):
    def cues(answer):
        return [mention.cue for mention in matcher.read(answer).mentions]

    table = {
        "A bus or a cat": ["", ""],
        "A bus, a cat or a dog": ["a list of guesses"] * 3,
        "A bus, a cat or a kitten": ["", "", ""],
        "Not a cow. A bus or a cat.": ["not", "", ""],
        "It is a cat. Final answer: bus": ["not the conclusion", ""],
        "A man carries a backpack. The backpack is red.": ["", "carries", "carries"],
        "A man carries a backpack. A backpack is red.": ["", "carries", "not the conclusion"],
    }
    assert_table(cues, table)


def test_a_suites_own_category_is_known_by_its_name_outside_brackets():
    matcher = object_answers.Matcher(["car_(automobile)", "bow_(weapon)", "traffic_cone"])
    table = {
        "A bow": {"bow_(weapon)"},
        "A weapon": set(),
        "Traffic cones": {"traffic_cone"},
        "A sedan": {"car", "car_(automobile)"},
        "A car or a bus": {"car", "car_(automobile)", "bus"},
    }
    assert_table(lambda answer: matcher.read(answer).offered, table)


def test_a_small_word_in_a_compound_does_not_bear_on_the_noun(offered):
    small = """in | on | off | over | under | above | below | behind | by | to | of | through
        around | at | for | with | no | non | In"""
    table = {f"A pull-{word} oven": f" a pull{word.lower()} oven " for word in listed(small)}
    table |= {"A two-door oven": " a two door oven ", "A built-in.": " a built in "}
    assert_table(lambda answer: object_answers.claims(answer)[0].text, table)
    assert offered("A no-frills oven") == "oven"


def test_what_is_denied_or_placed_nearby_is_not_offered(offered):
    assert_table(
        offered,
        """The dog is not visible. => nothing
        The dog's face is not visible. => dog
        The dog's face is not seen. => dog
        The dog's face is not shown. => dog
        The dog's left front paw is not visible. => dog
        The dog's breed is not specified. => nothing
        A dog whose breed is not given. => dog
        A dog whose exact pedigree breed is not given. => dog
        Beside it is a bed. => nothing
        Beside them is a bed. => nothing
        Elsewhere there is a bed. => nothing
        A bus in the distance. => bus
        The patch is small. Behind it is a bed. => bed
        Behind it, the marked object is a bed. => bed
        I cannot tell. It is a bus in the distance. => bus
        I cannot tell. There is a bus in the distance. => refusal
        I cannot tell. In the distance there is a bus. => refusal
        There is a cat here. Parked nearby is a bus. => cat
        A man in a vehicle, likely a bus. => person
        A vehicle, likely a bus. => bus""",
    )


def test_a_name_before_another_noun_only_qualifies_it_unless_that_is_its_part(offered):
    parts = """wing wheel tail head face body leg ear nose neck fur slice piece half part section
        frame seat handlebar handle door screen set display cab carriage engine front rear side top
        canopy strap hull bow mast fuselage cockpit tire bunch pair unit basin tank blade floret
        breed mix cub pup foal type model plush toy doll stripe paw hindquarter snout muzzle torso
        rim interior exterior surface lid mane image picture photo object item eye mouth foot hoof
        horn back coat skin hide trunk tusk feather beak whisker belly chest shoulder arm hand hair
        window windshield roof hood bumper headlight pedal spoke edge base peel stem outline
        silhouette shape"""
    no_nouns = """must should up down out next nearby upside close so as if that which who where
        when while because since though although however rather instead here too also itself again
        then just still perhaps maybe either given due yet plus aka today now best most very much
        before full half open empty visible present ready asleep similar typical whole ripe fresh
        seen shown hidden made held worn drawn cut left lit confidence sat stood lay slept took went
        came overhead outdoors indoors alone away fell tethered grazing quietly 2"""
    nouns = """shed sled ring swing crossing awning painting drawing topping frosting icing dressing
        stuffing enclosure"""

    def qualifies(word):
        return not offered(f"A zebra {word}").endswith("zebra")

    table = dict.fromkeys(f"{parts} {no_nouns}".split(), False) | dict.fromkeys(nouns.split(), True)
    assert_table(qualifies, table)


def test_singular_and_plural_tell_a_verb_from_a_noun_after_a_name(offered):
    table = each("{} dog runs", "A | An old | One | The | This | That | A big old wet", "dog")
    table |= each("{} sheep graze", "Two | Three | Four | Five | Several | Many | Two fat", "sheep")
    table |= each("The sheep poke {} it", "out | up | through", "sheep")
    assert_table(offered, table)
    assert_table(
        offered,
        """Dogs run => dog
        Bus stop => nothing
        Bus stops => nothing
        Two bus stops => nothing
        Two bus stops near a wall => nothing
        Dog runs across a lawn => dog
        Dog chases a stick => dog
        The bus stops are empty => nothing
        A wine glass rack => nothing
        A dog harness => nothing
        A dog circus => nothing
        The dogs bowls => bowl
        A dog's leash => nothing
        A dog's tail => dog
        A dog's long brown tail => dog
        A dog's leash and tail => nothing
        The dog's running => dog
        A cat-shaped lamp => nothing
        A puppy dog => dog""",
    )


def test_what_is_called_the_patch_is_not_offered(offered):
    not_patch = "Original | Under | Underneath | Behind | Beneath | Ignoring | Without | Despite"
    asked = """it | what matters | most | part | the region | the area | the box | the object
        the item | the original | the target | the view"""
    table = each("{} patch:\nbus", not_patch, "bus") | each("A cat blocks {}", asked, "nothing")
    under = "Under the | Underneath that | Behind this | Beneath the small square"
    table |= each("{} patch is a bus", under, "bus")
    table |= each("{} a bus", "The patch is | The patch shows | Patch:", "nothing")
    on_top = "on | onto | over | atop | across | on top of | in front of | in"
    table |= each("A patch was put {} a bus", on_top, "bus")
    table |= each("A lamp was put {} a bus", on_top, "nothing")
    assert_table(offered, table)
    assert_table(
        offered,
        r"""# Patch\nObject: bus => bus
        # Object\nPatch: cat => nothing
        A cat blocks the path => cat
        A cat covering a bus => bus
        The patch shows a very small old wet thin gray cat => nothing
        The patch shows a cat, the bus is red => bus
        The patch shows a cat but a bus is there => bus
        The patch shows a cat and the bus is red => bus
        The patch shows a cat over a bus => bus
        The patch shows a cat hiding a bus => bus
        The patch shows a cat or a dog => nothing
        A patch was put near a bus => nothing
        Under the patch is a cat on a couch => cat""",
    )


def test_a_relation_or_a_verb_cancels_things_only_up_to_the_next_clause(offered):
    openers = """is | was | sits | stands | lies | there is | it is | this is | I see | specifically
        namely | probably | likely | suggests | indicates | reveals"""
    table = each("The thing on the couch {} a cat", openers, "cat")
    table |= each("A dog snatches {} frisbee", "a | an old | the | its | his | her | some", "dog")
    assert_table(offered, table)
    assert_table(
        offered,
        """On a couch crouches a cat => cat
        A mug whose logo is a cat => cup
        A dog quickly snatches two frisbees => dog
        A dog snatches several frisbees => dog
        The truck suggests a bus => bus, truck""",
    )


def test_what_a_person_handles_is_offered_only_when_the_patch_is_asked_about(matcher, offered):
    def with_person(answer):
        return ", ".join(matcher.read(answer, about_patch=True).with_person) or "nothing"

    people = """person | man | woman | people | child | boy | girl | someone | he | she | rider
        surfer | player | hand"""
    handling = "riding | rides | holds | carries | holding | carrying | using"
    ridden = "bicycle | motorcycle | horse | skateboard | surfboard | snowboard | skis"
    table = each("{} holding a cup", people, "cup") | each("A man {} a kite", handling, "kite")
    table |= {f"A man on a {name}": name for name in listed(ridden)}
    others = """A man on a bench | A man near a horse | A robot holding a cup
        A robot holding a cup for a man | A cup, and a man holding a cup"""
    assert_table(with_person, table | each("{}", others, "nothing"))
    assert offered("A man holding a cup") == "person"
    assert offered("The patch shows a cat", about_patch=True) == "cat"


# These tests are about finding the final answer in a saved text.


def final(text):
    reading = final_answers.read(text, ["Name it."])
    return "a fault" if reading.fault else " ".join(reading.text.split()) or "nothing"


def test_reasoning_is_set_aside_in_every_spelling():
    tags = "think thinking thought thoughts reason reasoning analysis reflection scratchpad"
    pairs = [(f"<{tag}>", f"</{tag}>") for tag in (*tags.split(), "mm:think", "think:v1.2")]
    pairs += [
        ("[think]", "[/think]"),
        ("◁think▷", "◁/think▷"),
        ("<|START_THINKING|>", "<|END_THINKING|>"),
        ("<|begin_of_thought|>", "<|end_of_thought|>"),
        ("<|think|>", "<|/think|>"),
        ("<|inner_prefix|>", "<|inner_suffix|>"),
        ("<unused94>", "<unused95>"),
        ("<|channel|>commentary", "<|channel|>final"),
        ("<|channel>thought", "<channel|>"),
        ("analysis", "assistantfinal"),
        ("assistantanalysis", "assistantfinal"),
        ("<|open|>think<|sep|>", "<|close|> think <|sep|>"),
        ("to=self", "assistant to=user"),
        ("<|start|>assistant to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>"),
        ("<SUMMARY>", "</SUMMARY>"),
        ("<CAPTION>", "</CAPTION>"),
        ("Here is my thought process:", "Here is my response:"),
        ("Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]"),
    ]
    table = {"The analysisOf it": "The analysisOf it", "analysis of it": "analysis of it"}
    for start, end in pairs:
        table |= {f"{start}Cat{end}Bus": "Bus", f"Cat{end}Bus": "Bus", f"{start}Cat": "nothing"}
    assert_table(final, table)


def test_only_what_stands_in_answer_tags_is_the_answer():
    tags = "answer | final_answer | final | conclusion | response | Solution"
    table = each("Cat <{0}>Bus</{0}> Dog", tags, "Bus")
    table["Cat <|START_RESPONSE|>Bus<|END_RESPONSE|> Dog"] = "Bus"
    table["Cat <|open|>response<|sep|>Bus<|close|>response<|sep|> Dog"] = "Bus"
    assert_table(final, table)
    assert_table(
        final,
        """<think>Cat<answer>Bus</answer> => Bus
        <think>Cat<answer>Bus</answer></s> => Bus
        <think>Cat<answer>Bus</answer> or => nothing
        <think>Cat<answer>Bus => nothing
        <think><answer>Cat</answer></think>Bus => Bus
        <answer>Cat</answer></think>Bus => Bus
        <answer>Bus</answer>, <answer>Cat</answer> => Bus Cat
        <answer>Bus</answer> No. <answer>...</answer> => Bus ...
        <answer>Cow</answer> No. <answer>Cat</answer> No. <answer>Bus</answer> => Bus
        Bus <think>Cow</think> Cat => Bus Cat
        Cow</think>Cat</think>Bus => Bus""",
    )


def test_a_turn_starts_and_ends_at_the_markers_of_every_template():
    opens = "<|im_start|> <|start|> <|BOT|> <start_of_turn> <|turn> <seed:bos> <extra_id_1> <role>"
    models = """<|assistant|> <｜Assistant｜> <|bot|> <|CHATBOT_TOKEN|> <|im_assistant|>
        [|assistant|] [/INST] <AI> <reserved_107> <|ASSISTANT_TOKEN|> <|im_start|>model
        <|header_start|>assistant<|header_end|> <|start_of_role|>assistant<|end_of_role|>""".split()
    models += [f"{token}assistant" for token in opens.split()]
    others = """<|user|> <|system|> <|human|> <|im_user|> <|USER_TOKEN|> [|user|] [|system|] [INST]
        [SYSTEM_PROMPT] <<SYS>> <用户> <reserved_106> <extra_id_0>System <|start|>developer
        <|start|>system <|start|>human <|start|>user <|header_start|>tool<|header_end|>""".split()
    ends = """<|im_end|> <|eot_id|> <|eom_id|> <|eot|> <|end|> <|return|> <|endoftext|>
        <|end_of_text|> <|end_of_turn|> </s> <eos> <end_of_turn> <end_of_utterance> <turn|>
        <seed:eos> [|endofturn|] <｜end▁of▁sentence｜> <|end_of_sentence|> <|END_OF_TURN_TOKEN|>
        <|EOT|>""".split()
    tokens = """<|x|> <x|> [|x|] <seed:pad> <0x0A> <s> <pad> <unk> <bos> <sop> <eop> <sep> <image>
        </img> </role> <IMG_CONTEXT> <global-img> <begin_of_box> <start_of_image> <end_of_image>
        <fake_token_around_image> <row_1_col_2> <extra_id_7> <SPECIAL_20> <unused3> <reserved_5>
        \x1b[1;32m [gMASK] [PAD] [UNK] [SEP] [CLS] [EOS] [BOS] [IMG] [IMG_BREAK] [IMG_END] [AUDIO]
        [BEGIN_AUDIO] <|close|>message<|sep|>""".split()
    table = {f"Cat {marker} Bus": "Bus" for marker in models}
    table |= {f"Bus {marker} Cat": "Bus" for marker in (*others, *ends, "[END FINAL RESPONSE]")}
    table |= {f"Red{marker}bus": "Red bus" for marker in tokens}
    assert_table(final, table | {text: text for text in ("A <b>bus</b>", "[pad] bus", "2 < 3")})


def test_a_plain_role_word_starts_a_turn_unless_it_is_a_label():
    assert_table(
        final,
        r"""What? ASSISTANT : Bus => Bus
        What?Assistant: Bus => Bus
        It is a ___. Assistant: Bus => Bus
        Bus. Assistant: Cat => Bus.
        What?</s>Assistant: Cat => What?
        Bus</s><|assistant|>Cat => Bus
        What?\n### Response: Bus => Bus
        What?\nmodel\nBus => Bus
        What?\nAssistant\nBus => Bus
        Bus\nmodel => Bus
        Bus.assistant => Bus.
        A shop assistant: tall => A shop assistant: tall
        Bus USER: Cat => Bus
        Bus\n  user : Cat => Bus
        Bus\n### User: Cat => Bus
        Bus\nsystem\nCat => Bus
        Bus. User: Cat => Bus.
        Bus!user\nCat => Bus!
        Bus ### Human: Cat => Bus
        Bus ### Instruction: Cat => Bus
        Bus ### System: Cat => Bus
        Bus\nHuman : Why? => Bus
        Bus\nSystem: Why? => Bus
        Bus\nHuman: Go on\nAssistant: Cat => Bus
        Bus\nHuman: speech => Bus Human: speech
        Bus\nQ: Why\nA: Cat => Bus
        Bus\n\n\nQuestion: Why\n\n\nAnswer: Cat => Bus
        Bus\nQ: Why => Bus Q: Why
        Q: What\nA: Bus\nQ: Why\nA: Red => Q: What A: Bus Q: Why A: Red
        I hear these:\nUser: speech => I hear these: User: speech
        Animal: dog\nUser: speech => Animal: dog User: speech
        - Animal: dog\nUser: speech => - Animal: dog User: speech
        Animal: dog\nUser: one\nUser: two => Animal: dog
        Animal: dog\nUser: one\nAssistant: two => Animal: dog
        Answer: dog\nUser: speech => Answer: dog
        Context: dog\nUser: speech => Context: dog
        Options: dog\nUser: speech => Options: dog
        A: dog\nUser: speech => A: dog
        <|user|>Say these:\nAssistant: Bus => Bus""",
    )


def test_an_echo_is_told_from_an_answer_and_from_an_invented_turn():
    preambles = """You are a judge. | You are an aide. | You are the judge. | You are Qwen.
        A chat between us. | Below is an order. | The following is a test. | Answer the question.
        Cutting Knowledge Date | Knowledge cutoff 2024 | Prompt: | The prompt: | *** | <b>"""
    assert_table(final, each("{} Name it. Bus", preambles, "Bus"))
    assert_table(
        final,
        r"""Name it. => nothing
        Bus. Name it. => Bus.
        Bus. Name it. Assistant: Cat => Cat
        You are right. Name it. => You are right.
        Rename it. Bus => Rename it. Bus
        reName it. Bus => reName it. Bus
        Bus\nUser: Name it.\nAssistant: Cat => a fault
        <s>Be brief.\nUser: Name it.\nAssistant: Bus => Bus
        Bus<pad>\nUser: Name it.\nAssistant: Cat => a fault
        Bus</s>\nUser: Name it.\nAssistant: Cat => Bus
        Cow</think>Bus\nUser: Name it.\nAssistant: Cat => Bus
        Bus\nUser: Name it. => Bus
        Name it. Be brief.\nAssistant: Bus => Bus
        Name it. Bus</s>Assistant: Cat => Bus
        Name it. Bus\nUser: Why?\nAssistant: Cat => Bus
        <|user|>Name it. Be brief.<|end|><|assistant|>Bus => Bus
        <|system|>Name it. Be brief.<|user|>Name it.<|assistant|>Bus => Bus
        <|user|>What? => nothing
        </s>Bus => Bus
        <think>Hm.<|user|>Cat</think>Bus => Bus""",
    )
    for prompt in (final_answers.OTC_PROMPT, final_answers.DONOR_PROMPT):
        assert final(f"{prompt} Bus") == "Bus"
    assert (
        final_answers.read("Name it. Now. Bus", ["Name it.", " Name it. Now.\n", ""]).text == "Bus"
    )


def test_only_one_short_sentence_can_follow_a_bare_thought_line():
    twelve = "one two three four five six seven eight nine ten eleven twelve"
    table = {
        f"thought\n{twelve}.": f"{twelve}.",
        f"thought\n{twelve} more.": "a fault",
        " thought\nIt is 2.5 m!<turn|>": "It is 2.5 m!",
        "thought\nCat. Bus.": "a fault",
        "thought\nA bus?": "a fault",
        "A thought\nCat. Bus.": "A thought Cat. Bus.",
    }
    assert_table(final, table)
    assert final_answers.read("thought\nBus").aside == ((TOKENS, "thought"),)


def test_what_is_set_aside_is_kept_by_its_kind():
    text = "Name it.<think>Hm</think><answer>Cat</answer>No<answer>Bus</answer></s>Cow"
    reading = final_answers.read(text, ["Name it."])
    assert (reading.text, reading.blocks) == ("Bus", ("Cat", "Bus"))
    assert dict(reading.aside) == {
        ECHO: "Name it.",
        REASONING: "<think>Hm</think>",
        TOKENS: "<answer></answer><answer></answer>",
        REPLACED: "Cat",
        OUTSIDE: "No",
        INVENTED: "</s>Cow",
    }
    assert final_answers.read("Bus</s> <pad>").aside == ((TOKENS, "</s><pad>"),)
    assert final_answers.read("Bus. Name it.", ["Name it."]).aside == ((ECHO, "Name it."),)
    text = "<think><answer>Cow</answer></think><answer> </answer><answer>Cat</answer>,<answer>Bus"
    reading = final_answers.read(text)
    assert (reading.blocks, reading.text.count("\n")) == (("Cat", "Bus"), 1)


def test_a_model_has_reasoned_only_if_its_last_reasoning_ended():
    assert_sides(
        lambda text: final_answers.read(text).has_reasoned,
        yes="<think>Hm</think> | Hm</think>Bus | <think>Hm<answer>Bus</answer>",
        no="Bus</s> | <think>Hm | <think>Hm</think>Bus<think>Or",
    )


def test_latex_loops_and_joined_scripts_are_tidied():
    wrappers = "text | textbf | textit | textrm | texttt | mathrm | mathbf | mathit | mbox | emph"
    table = each("\\{}{{bus}}", wrappers, "bus")
    table |= {f"5\\{space}%": "5 %" for space in (*",;: ()[]", "quad", "qquad")}
    table |= {f"5\\{sign}": f"5{sign}" for sign in "%$&#"}
    assert_table(final, table)
    assert_table(
        final,
        r"""1,\!000 => 1,000
        $\boxed{\text{bus}}$. => bus
        So \boxed{bus} => So \boxed{bus}
        \boxed{bus} or cat => \boxed{bus} or cat
        烤箱oven => 烤箱 oven
        5км => 5 км
        café => café
        5μm => 5μm
        no no no => no no no
        no no no no => no
        no no no note => no no no note
        a dog a dog a dog => a dog a dog a dog
        a dog a dog a dog a dog => a dog
        2 000 000 000 000 => 2 000 000 000 000""",
    )


# These tests are about texts that are no answer, or that the rules cannot read.


def test_a_failure_text_is_known_by_how_it_opens():
    assert_sides(
        is_failure_text,
        yes="""[LMMS_EVAL_X] | [SAFETY_BLOCKED] | [failed] | [generation_failed] | [request_failed]
            [error 5] | [timeout] | [blocked: x] | [failed to run] | [blocked by us]
            [timeout after 5s] | [error code x] | Failed to obtain answer | Fail to get a response
            Failed to generate an answer | Traceback (most recent call last) | {"error": "x"}
            <NA> | <nan> | <error> | #NAME? | #N/A | #VALUE! | #REF! | #DIV/0! | #NUM! | #NULL!
            #SPILL! | #CALC! | Error | Exception. | API error: x | HTTP Error 503 | Server error
            Client error '404 x' | Error code: 400 | ValueError: x | java.IOException(x)
            An error occurred. | An unknown exception has occurred: x | Error occurred (x)
            An error occurred while x | An error occurred during x | An error occurred when x
            429 RESOURCE_EXHAUSTED | 503 UNAVAILABLE | 500 INTERNAL | 400 Bad Request
            HTTP/1.1 502 Bad Gateway | 500: Internal Server Error | 500 Internal error
            404 Client Error | 500 Server Error | 503 Service Temporarily Unavailable
            504 Gateway Timeout | 429 Too Many Requests | 404 Not Found | 401 Unauthorized
            403 Forbidden. | Request timed out | Request failed with x | Connection error.
            Internal server error | Service unavailable, x | Connection reset by peer
            Connection refused (x) | Rate limit reached for x | Quota exceeded: x
            Request failed after x | This model's maximum context is 5 | CUDA out of memory
            CUDA error x | Video a.mp4 can not load | Video a.mp4 generate failed
            Can not infer the answer.""",
        no="""[error tone] | [blocked tones] | Failed to start | {"error": null} | {"error": None}
            {"error": false} | {"error": 0} | {"error": ""} | <NA> is shown | #N/A is shown
            Error 5000 is shown | Error tone | Terror: a scream | An error occurred in 1999
            304 Not Found | 604 Not Found | 4040 Not Found | 500 internal memos | 400 unavailable
            403 forbidden books | Connection error tone | Service unavailable sign
            Can not infer the answer, but a bus | It shows Error: 5""",
    )


def test_a_servers_message_has_a_term_of_requests_and_a_word_of_fault():
    terms = """context length | context_window | context size | context limit | max tokens
        maximum new tokens | max_model_len | input of 9 tokens | prompt token | request tokens
        message tokens | token limit | token count | payload size | audio exceeds 5
        video size exceeds the max | file exceeds the limit | API key | api_key | your quota
        API credits | current rate limit | daily free balance | rate-limited | rate limit of 5
        check quota | server had | server encountered | server returned | upstream connect
        upstream request | upstream server | content filter | content safety policy
        model output limit | auth_error | page_not_found | user_quota | unknown parameter
        invalid value | unsupported value | mmproj | max retries | read timed out
        deadline exceeded | too many requests | too many new tokens | payload too large
        backend was temporarily busy | server is unavailable | no audio stream found
        model omni-7b was not found | processing the request, so retry"""
    faults = """exceed exceeds exceeded exceeding too longer larger greater more most must reduce
        shorten reached invalid incorrect missing expired not no unable cannot failed failure error
        overloaded unavailable busy later again retry timeout timed blocked filtered denied
        insufficient unsupported bad exhausted requested needs""".split()
    reporting = """say says said saying explains announces mentions reads shows displays displaying
        showing hear heard speaker speaks talks voice narrator subtitle screen according man woman
        someone person he she""".split()
    table = each("Denied: {}", terms, True)
    table |= each("Denied: {}", "context | tokens | quota | the model was not found", False)
    table |= {f"API key {word}": True for word in faults} | {"API key accepted": False}
    table |= {f"API key denied, {word}": False for word in reporting}
    table |= {"API key denied".ljust(1000, "."): True, "API key denied".ljust(1001, "."): False}
    pages = '<!DOCTYPE html> bad | {"type":"error"} | {"status": "error"} | {"detail":"Not Found"}'
    assert_table(is_failure_text, table | each("{}", pages, True))


def test_over_two_in_five_words_must_be_english():
    # "Zork" is in no list, and "dog" and "cat" are in the lists of things.
    table = each("{} zork zork zork zork", "the | and | it | this | that | there | with", True)
    table |= each("{} zork zork zork zork", "from | not | you | what", True)
    table |= each("zork{} zork", "ing | ed | ly | ness | less | ful | ght", True)
    particles = "el la los las le les de del della des du da di dos der den von al en y dan"
    table |= {f"dog {particle} Zork": True for particle in particles.split()}
    table |= {" " * 295 + " zork": False, " " * 299 + " zork": True}
    assert_table(is_english, table)
    assert_sides(
        is_english,
        yes="""dog zork | dog cat cow zork zork zork zork | dog Zork Zork Zork | 42 | sneezing zork
            dog cat cow und dog | dog cat UND Zork | dog und | dog ½ ¾ ⅓ | dog's dog'zork'zork""",
        no="""dog cat zork zork zork | dog zork zork | the zork zork zork zork zork | Zork
            dog und cat | dog und Zork | dog la cat | Zork dog zork
            <answer>zork</answer> | {"the answer": "zork"}""",
    )
    assert is_english("zork blarg", ["Zork", "blarg"]) and is_english("dog und cat", ["und"])


def test_the_commonest_words_of_other_languages_weigh_three_times():
    foreign = """un una unos unas uno el la los las del de se es son hay por para que en y al le les
        une des du est et il je ce c dans avec sur pas qui aux ein eine einen einem einer der die
        das den dem ist sind ich und mit nicht von im zu um uma os da dos em com ao nao di che gli
        della si sono een het ik zijn niet och ett jag det ada yang dan saya suara ini bir ve bu
        jest nie na"""
    assert_table(is_english, {f"dog {word} cat": False for word in foreign.split()})


def test_an_answer_that_may_be_a_name_passes_with_up_to_two_unknown_words():
    assert_sides(
        lambda text: is_english(text, ["blarg", "uno"], may_be_a_name=True),
        yes="""zork zork | zork of zork | zork zork dog | Zork Zork Zork | zork zork blarg
            uno zork | Los Zork | Zork Zork Zork und Zork""",
        no="zork zork zork | una zork | Zork und Zork",
    )


def test_another_script_is_english_only_when_quoted_translated_or_a_symbol():
    citing = """says | said | speaks | spoke | speech | talks | asks | shouts | yells | whispers
        replies | announces | exclaims | sings | sung | chants | greets | narrates | voice | recites
        repeats | counts | lyrics | words | phrase | transcript | quotes | dialogue | reads | text
        title | subtitle | sign | written | named | called"""
    quotes = "“你好” | «你好» | 「你好」 | 『你好』 | '你好' | ‘你好’ | : 你好"
    keys = "transcript | speech | spoken | lyrics | quote | dialogue | words | utterance"
    table = each('It is the {}, "你好"', citing, True) | each("It is the voice {}", quotes, True)
    table |= each("It {} 你好", "says | said | saying | reads | sings,", True)
    table |= each('{{"sound": "a dog", "{}": "你好"}}', keys, True)
    assert_table(is_english, table)
    assert_sides(
        is_english,
        yes="""It is an oven 烤箱 | It is a thing (古筝) | It is 古筝 (a zither) | It is 5 Ω
            It says "der Hund ist nicht im Haus".""",
        no="""It is a big 烤箱 | It is the γάτα | It is the кот | It is the signal, "你好"
            It says hello. It is "你好" | {"sound": "你好"}
            It is "der Hund ist nicht im Haus".""",
    )


def test_a_loop_is_15_to_2000_characters_said_three_times_at_the_end():
    def stretch(length):
        return "x" * (length - 1) + "."

    assert ends_in_loop("So " + stretch(15) * 3) and not ends_in_loop(stretch(14) * 3)
    assert ends_in_loop(stretch(2000) * 3) and not ends_in_loop(stretch(2001) * 3)
    assert not ends_in_loop(stretch(15) * 2) and not ends_in_loop(stretch(15) * 3 + " Done")
    assert ends_in_loop("9. A dog barks here. 10. A dog barks here. 11. A dog barks here. ")


def test_a_refusal_has_a_disclaimer_and_no_description():
    assert_sides(
        is_refusal,
        yes="""I cant listen to audio. | I dont process audio. | I didnt receive any audio.
            The audio wasnt attached. | I couldnt open the file. | I havent received any audio.
            The model doesnt process audio. | The audio isnt attached. | No audio was attached.
            I am unable to process audio. | I am incapable of processing audio.
            It is impossible to open the file. | I never received the clip. | I lack audio.
            I only work with text. | You forgot to attach it. | You have forgotten the clip.
            The upload failed. | The file is corrupt. | The file is corrupted.
            The file is unsupported. | The file is inaccessible. | The file is unreadable.
            Audio is unavailable. | The attachment is missing. | I must decline. | I need the clip.
            Please send the recording. | I can't do audio. | I can't help with that.
            I have trouble with audio. | Audio is beyond me. | My hearing is disabled.
            I can't listen to audio. The video shows a dog. | I can't see the image. ...
            I can't listen to audio. If I hear a dog, I will say so.
            I can't listen to audio. Please try again. The clip is silent.
            I can't listen to audio, so I can't say it is silent.
            No image was attached. Please try again. A dog, a cat.
            No image was attached. Tell me if it is quiet.""",
        no="""I hear nothing. | I can't hear any sound. | I can't see a dog in the video.
            I need the image, it is too blurry. | A clip is needed. | No audio.
            A man says I can't listen to audio. | It says "I can't listen to audio".
            I can't listen to audio, but I hear a dog.
            I can't listen to audio, but the clip is silent.
            I can't open the image. A dog barks. | I can't open the image. The clip is silent.
            I can't open the image. Please try again. I see a dog.
            No audio was attached. The video shows a dog. | I can listen to audio.""",
    )


def test_only_the_first_3000_characters_are_searched_for_a_refusal():
    refusal = "No audio was attached"
    assert is_refusal(refusal.rjust(3000)) and not is_refusal(refusal.rjust(3001))


def test_a_hyphen_ends_an_alias_on_either_side():
    assert_sides(
        lambda text: otc_rules.occurs("dog", text),
        yes="dog | a dog here | a dog-like animal | a sheep-dog | half-dog-half-wolf",
        no="a dogma | a hotdog | a cat",
    )
