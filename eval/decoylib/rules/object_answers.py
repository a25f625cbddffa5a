"""OTC's `semantic` rule: which categories does an answer offer as the object?

A mention is an offer unless it is negated, or plays another part (object_roles.py). Where an
answer has several statements, only those of the highest rank count. From the top, the ranks are:

    CONCLUSION       "Final answer: bus"
    CORRECTION       "Sorry, it is a bus."
    ANCHORED         "The marked object is a bus.", or bare names that open it: "A bus."
    ANCHORED_OTHER   "The marked object is a lamp.", where a lamp is none of the categories
    CLAIM            "That is a bus."
    SUBJECT          "A bus waits at the kerb.", as the first statement
    REMARK           any other statement

An answer that offers three or more categories is a list of guesses, and so offers nothing.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from ..base.records import Row, fingerprint, read_records
from ..base.releases import LEXICON
from ..base.signatures import Signature
from . import cues, object_roles, prose
from .cues import Scope, of_kind
from .prose import Passage, Statement
from .words import Hit, Phrases

OBJECTS_FILE = LEXICON / "objects.jsonl"
VERSION = 5
_LIST_OF_GUESSES = 3  # This many categories on offer are a list of guesses.
REMARK, SUBJECT, CLAIM, ANCHORED_OTHER, ANCHORED, CORRECTION, CONCLUSION = range(7)
# This matches an opening such as "a red bus waits": a determiner, a few words, and a verb.
_OPENS_WITH_SUBJECT = re.compile(
    r" (?:an?|the|this|two|three|several)(?: \w+| ,){1,7}? (?:is|are|has|have|\w+[^s]s) "
)
# These words would be read as a relation or a denial if they stood alone.
_SMALL_WORDS = cues.word_set("""in on off over under above below behind by to of through around at
    for with no non""")
_CONCLUDING = of_kind("concluding")
_CORRECTING = of_kind("correcting")
_ANCHORING = of_kind("anchoring")
_CLAIMING = of_kind("claiming")
_NO_SUBJECT = of_kind("no subject")
_VAGUE = of_kind("vague")
_REFUSAL = of_kind("refusal")
_DENIED = of_kind("denied")
_FORMER = of_kind("former")
_ASIDE_HEADING = of_kind("aside heading")
_SCENERY = of_kind("scenery")
_GUESS_AT_PLACE = of_kind("guess at a place")
_PLACED = of_kind("placed")


class ObjectMention(NamedTuple):
    """One mention of a category."""

    category: str
    words: str
    cue: str  # This is what cancelled the mention, or "" if it is an offer.
    with_person: bool  # A person rides or holds it, so it is offered only as what a patch shows.
    place: Passage


class Offer(NamedTuple):
    """What an answer offers as the object."""

    offered: frozenset[str]
    with_person: frozenset[str]  # These are the offered categories that a person rides or holds.
    refusal: str  # These are the words of refusal, if the answer refuses and offers nothing.
    mentions: list[ObjectMention]


class _Ranked(NamedTuple):
    """What one statement of an answer holds, and how much it counts."""

    precedence: tuple[int, int]  # This is the number of its conclusion (or 0), and then its rank.
    mentions: list[ObjectMention]
    refusal: str


class _SoFar:
    """What the statements of an answer have done, up to the present one."""

    has_begun = False  # They have said more than a preamble such as "Let me look."
    has_subject = False  # They have offered a category as what the answer is about.
    has_patch = False  # They have spoken of the patch, so what is "behind it" may be the object.
    expects_correction = False  # The last one took something back, or gave a first impression.
    has_only_names = True  # Each of them is a bare name, such as "A bus."

    def __init__(self) -> None:
        # This holds the categories that were named only beside an offer, with their cues.
        self.beside_offer: dict[str, str] = {}


@cache
def lexicon() -> list[Row]:
    """Return the rows of the word list of objects."""
    return [row for _, row in read_records(OBJECTS_FILE)]


def version() -> Signature:
    """Return the parts of a signature that identify this rule and its word list."""
    return Signature(scoring="semantic", rules=str(VERSION), lexicon=fingerprint(lexicon()))


def claims(answer: str) -> list[Statement]:
    """Return an answer's claims, with each compound such as "built-in" or "no-frills" as one word.

    The "in" or the "no" of such a compound does not bear on the noun after it.

    >>> claims("A built-in oven.")[0].text
    ' a builtin oven '
    """
    if "-" in answer:
        answer = re.sub(r"(?<![\w-])\w+(?:-\w+)+(?= \w)", _joined_if_misleading, answer)
    return prose.claims(answer)


def _joined_if_misleading(compound: re.Match[str]) -> str:
    """Return a compound without its hyphens if it has a word such as "in", or else as it is."""
    parts = compound[0].lower().split("-")
    is_misleading = not _SMALL_WORDS.isdisjoint(parts)
    return "".join(parts) if is_misleading else compound[0]


def _own_names(category: str) -> list[str]:
    """Return the names in a category's spelling. A word in brackets only tells the name's sense.

    >>> _own_names("car_(automobile)")
    ['car', 'car ( automobile )']
    """
    whole = prose.normalise(category).strip()
    outside_brackets = (name.strip() for name in re.split(r"\([^()]*\)", whole))
    return [*filter(None, outside_brackets), whole]


class Matcher:
    """Finds the categories that an answer offers.

    It knows many names for COCO's 80 categories. Any other category of a suite is matched by its
    own name and plural. LVIS's "car_(automobile)" is matched by "car" and COCO's names for a car.
    """

    def __init__(self, categories: Iterable[str] = ()) -> None:
        self.phrases = Phrases[str](fillers="'s")
        for row in lexicon():
            category = row.get("category", "")  # A thing of no category is listed under "".
            for name in (category, *row.get("names", ()), *row.get("other_things", ())):
                self.phrases.add(name, category)
        listed = {row["category"]: row["names"] for row in lexicon() if "category" in row}
        for category in sorted(set(categories) - listed.keys()):
            own_names = _own_names(category)
            for name in (*own_names, *listed.get(own_names[0], ())):
                self.phrases.add(name, category)

    def read(self, answer: str, *, about_patch: bool = False) -> Offer:
        """Return what an answer offers. Under donor-check, the question is `about_patch`.

        >>> Matcher().read("Not a hot dog. Two collies on a bench.").offered
        frozenset({'dog'})
        """
        ranked = []
        so_far = _SoFar()
        for statement, conclusion, opens in _with_conclusions(claims(answer)):
            mentions = list(self._mentions(statement, about_patch))
            ranked.append(_ranked(statement, mentions, conclusion, opens, so_far))
        return _offer(ranked)

    def _mentions(self, statement: Statement, about_patch: bool) -> Iterator[ObjectMention]:
        """Yield a statement's mentions of categories, each with any cue that cancels it.

        If the question is `about_patch`, neither being the patch nor being ridden or held cancels.
        """
        text = statement.text
        things = dict(self.phrases.find(text))
        if not things:
            return
        for hit, cue in _cues_against(statement, things, about_patch):
            words = text[hit.start : hit.end]
            place = Passage(statement, hit.start, hit.end)
            for category in filter(None, things[hit]):
                if about_patch and object_roles.goes_with_person(text, cue, category, hit.start):
                    yield ObjectMention(category, words, cue="", with_person=True, place=place)
                else:
                    yield ObjectMention(category, words, cue, with_person=False, place=place)


def _cues_against(
    statement: Statement, things: dict[Hit, list[str]], about_patch: bool
) -> Iterator[tuple[Hit, str]]:
    """Yield each thing that a statement names, with the cue that cancels it, or "" if none does.

    A thing is cancelled if it is the patch (unless the question is `about_patch`), lies in a
    cancelling scope, only qualifies a noun, or is acted on by an earlier thing that is on offer.
    """
    text = statement.text
    patch_cues = {} if about_patch else _patch_cues(statement, list(things))
    scopes = _cancelling_scopes(statement, list(patch_cues))
    categories_at = {hit.start: categories for hit, categories in things.items()}
    for hit, categories in things.items():
        cue = patch_cues.get(hit.start) or cues.cue_at(scopes, hit.start)
        is_restated = categories_at.get(hit.end + 1) == categories  # An example is "a puppy dog".
        if not cue and not is_restated and object_roles.is_modifier(text, hit.start, hit.end):
            next_word = text[hit.end :].split()[0]
            cue = f"{text[hit.start : hit.end]} {next_word}"
        if not cue:
            scopes += object_roles.acted_on(text, hit.end)
            scopes += _guesses_at_a_place(text, hit.end)
        yield hit, cue


def _guesses_at_a_place(text: str, start: int) -> Iterator[Scope]:
    """Yield what a statement guesses, after `start`, about a place: "a vehicle, likely a bus"."""
    guess = _GUESS_AT_PLACE.search(text, start)
    if guess:
        yield Scope(guess.end(), cues.reach(text, guess.end()), guess[0])


def _patch_cues(statement: Statement, things: list[Hit]) -> dict[int, str]:
    """Return, by the position of each thing that is called the patch, the words that call it so."""
    patch_cues = {}
    for thing in things:
        cue = object_roles.patch_cue(statement, thing.start, thing.end, is_last=thing == things[-1])
        if cue:
            patch_cues[thing.start] = cue
    return patch_cues


def _cancelling_scopes(statement: Statement, patch_starts: list[int]) -> list[Scope]:
    """Return the stretches of a statement in which a mention is not an offer.

    Under a heading such as "Background:" that is the whole statement. Otherwise it is what is
    negated, ruled out, a first thought, or only related to another thing.
    """
    text = statement.text
    for heading in statement.headings:
        if _ASIDE_HEADING.search(heading):
            return [Scope(0, len(text), f"{heading.strip()}:")]
    relations = list(object_roles.relations(text, patch_starts))
    return [
        *cues.negated(text),
        *cues.backward(text, _DENIED, keep=_is_said_of_the_subject),
        *(Scope(scenery.end(), len(text), scenery[0]) for scenery in _SCENERY.finditer(text)),
        *cues.forward(text, _FORMER),
        *reversed(relations),  # The relation that is nearest to a mention must come first.
    ]


def _is_said_of_the_subject(denial: re.Match[str]) -> bool:
    """Return whether a denial is about its whole subject, and not about a part that is hidden.

    It is not in "a dog whose breed is not given", nor in "the dog's face is not visible".
    """
    words_before = denial.string[: denial.start()].split()[-4:]
    is_hidden_part = "'s" in words_before and denial[0].endswith(("visible", "seen", "shown"))
    return "whose" not in words_before and not is_hidden_part


def _with_conclusions(statements: list[Statement]) -> Iterator[tuple[Statement, int, bool]]:
    """Yield each statement with the number of the conclusion that it is in, or 0 if it is in none.

    A third value says whether the statement opens a conclusion or the whole answer. A conclusion
    runs on under its heading, so both sentences of "Answer: a cow. It has horns." are in one.
    """
    conclusions = 0
    open_heading = None
    for at, statement in enumerate(statements):
        text = statement.text
        heading = statement.headings[-1:]
        concludes = bool(_CONCLUDING.search(text)) or (at == 0 and text == " unknown ")
        is_under_conclusion = any(map(_CONCLUDING.search, heading))
        if text.endswith(": ") or not (concludes or is_under_conclusion):
            open_heading = None
            yield statement, 0, at == 0
            continue
        opens = concludes or heading != open_heading
        if opens:
            conclusions += 1
        open_heading = heading
        yield statement, conclusions, opens


def _ranked(
    statement: Statement,
    mentions: list[ObjectMention],
    conclusion: int,
    opens: bool,
    so_far: _SoFar,
) -> _Ranked:
    """Return a statement's rank, mentions and words of refusal, and bring `so_far` up to date.

    `conclusion` is the number of the conclusion that the statement is in, or 0. `opens` says that
    it opens a conclusion or the answer. A statement after a mere preamble counts as first too.
    """
    text = statement.text
    if object_roles.PATCH_WORD.search(text):
        so_far.has_patch = True
    mentions = _with_surroundings_cancelled(text, mentions, so_far)
    is_first = opens or not (so_far.has_begun or conclusion)
    refusal_match = _REFUSAL.search(text)
    refusal = refusal_match[0] if refusal_match else ""
    rank = _rank(statement, mentions, so_far, is_first=is_first, refuses=bool(refusal))
    if CLAIM <= rank < CONCLUSION and text != " unknown ":
        refusal = ""  # "Not sure, but it is a lamp" makes a claim, and so is no refusal.
    if rank == REMARK:
        mentions = [_with_earlier_cue(mention, so_far) for mention in mentions]
    _note_what_is_beside_an_offer(mentions, so_far)
    so_far.has_only_names = so_far.has_only_names and rank == ANCHORED and _is_short(text)
    if _offers(mentions) and (rank > REMARK or is_first):
        so_far.has_subject = True
    if rank > REMARK or mentions or refusal or so_far.has_patch:
        so_far.has_begun = True
    so_far.expects_correction = (is_first or rank == REMARK) and bool(_CORRECTING.search(text))
    return _Ranked((conclusion, rank), mentions, refusal)


def _with_earlier_cue(mention: ObjectMention, so_far: _SoFar) -> ObjectMention:
    """Return a mention, cancelled if it refers back to a thing that was only beside an offer.

    After "A man carries a backpack", "The backpack is red" offers no backpack.
    """
    statement, start, _ = mention.place
    if mention.cue or not statement.text.endswith(" the ", 0, start):
        return mention
    return mention._replace(cue=so_far.beside_offer.get(mention.category, ""))


def _note_what_is_beside_an_offer(mentions: list[ObjectMention], so_far: _SoFar) -> None:
    """Record the cue of each cancelled mention, if the statement also offers another category."""
    offered = {offer.category for offer in _offers(mentions)}
    for mention in mentions:
        if offered and mention.category not in offered:
            so_far.beside_offer[mention.category] = mention.cue


def _offers(mentions: Iterable[ObjectMention]) -> list[ObjectMention]:
    """Return the mentions that no cue has cancelled."""
    return [mention for mention in mentions if not mention.cue]


def _offer(statements: list[_Ranked]) -> Offer:
    """Return what an answer offers, which is what its statements of highest precedence offer.

    If those offer no category, their words of refusal count. Too many categories count as none.
    """
    highest = max((statement.precedence for statement in statements), default=None)
    deciding = [statement for statement in statements if statement.precedence == highest]
    offers = _offers(_all_mentions(deciding))
    offered = frozenset(offer.category for offer in offers)
    why_not = "not the conclusion"
    if _count_things(offers) >= _LIST_OF_GUESSES:
        offered = frozenset()
        why_not = "a list of guesses"
    offered_alone = {offer.category for offer in offers if not offer.with_person}
    refusals = [statement.refusal for statement in deciding if statement.refusal]
    refusal = refusals[0] if refusals and not offered else ""
    mentions = _cancelled_unless_offered(_all_mentions(statements), offered, why_not)
    return Offer(offered, offered - offered_alone, refusal, mentions)


def _count_things(offers: list[ObjectMention]) -> int:
    """Return how many different things are offered. A name of two categories is still one thing."""
    categories_at: dict[Passage, set[str]] = {}
    for offer in offers:
        categories_at.setdefault(offer.place, set()).add(offer.category)
    return len({frozenset(categories) for categories in categories_at.values()})


def _all_mentions(statements: list[_Ranked]) -> list[ObjectMention]:
    return [mention for statement in statements for mention in statement.mentions]


def _cancelled_unless_offered(
    mentions: list[ObjectMention], offered: frozenset[str], cue: str
) -> list[ObjectMention]:
    """Return the mentions, with each whose category is not in `offered` cancelled by the cue."""
    return [
        mention if mention.cue or mention.category in offered else mention._replace(cue=cue)
        for mention in mentions
    ]


def _with_surroundings_cancelled(
    text: str, mentions: list[ObjectMention], so_far: _SoFar
) -> list[ObjectMention]:
    """Return a statement's mentions, cancelling those that it places near the object.

    The bed of "Beside it is a bed" is cancelled, for example.
    """
    scope = _surroundings(text, so_far)
    if not scope:
        return mentions
    updated = []
    for mention in mentions:
        is_placed = not mention.cue and scope.start <= mention.place.start < scope.end
        updated.append(mention._replace(cue=scope.cue) if is_placed else mention)
    return updated


def _surroundings(text: str, so_far: _SoFar) -> Scope | None:
    """Return the stretch of a statement that names what is near the object, or None.

    There is none once the patch has been spoken of, or if the statement is about the marked region.
    Until the answer has begun, only "elsewhere" and words such as "beside it" count.
    """
    if so_far.has_patch or _ANCHORING.search(text):
        return None
    placing = _PLACED.search(text)
    if not placing:
        return None
    if not so_far.has_begun and not placing[0].endswith((" it", " them", "elsewhere")):
        return None
    opens_statement = placing.start() == 1
    if opens_statement or text.startswith((" is ", " are "), placing.end()):
        return Scope(0, len(text), placing[0])
    if _CLAIMING.search(text, 0, placing.start()):
        return None  # "It is a bus in the distance" offers the bus.
    return Scope(cues.subject_start(text, placing.start()), placing.start(), placing[0])


def _rank(
    statement: Statement,
    mentions: list[ObjectMention],
    so_far: _SoFar,
    *,
    is_first: bool,
    refuses: bool,
) -> int:
    """Return a statement's rank, from REMARK up to CONCLUSION, given what came before it.

    A statement is anchored if it speaks of the marked region before it offers anything.
    """
    text = statement.text
    offers = _offers(mentions)
    rank = _basic_rank(statement, has_offer=bool(offers), is_first=is_first, refuses=refuses)
    if rank == CONCLUSION:
        return CONCLUSION
    is_anchored = _ANCHORING.search(text, 0, offers[0].place.start + 1 if offers else len(text))
    if refuses and rank == REMARK:
        return SUBJECT if is_anchored and not offers else REMARK
    corrects = not is_first and (so_far.expects_correction or _CORRECTING.search(text))
    if corrects and (rank == CLAIM or offers):
        return CORRECTION
    is_opening_name = (is_first or so_far.has_only_names) and rank == CLAIM and _is_short(text)
    if offers and (is_anchored or is_opening_name):
        return ANCHORED
    if rank == CLAIM and is_anchored:
        return ANCHORED_OTHER
    if rank == CLAIM:  # After "The train is silver", "It is a cloudy afternoon" names no object.
        return REMARK if so_far.has_subject and not offers else CLAIM
    return SUBJECT if is_first and _opens_with_object(statement, mentions) else REMARK


def _is_short(text: str) -> bool:
    """Return whether a statement's text has at most three words."""
    return text.count(" ") <= 4


def _opens_with_object(statement: Statement, mentions: list[ObjectMention]) -> bool:
    """Return whether a statement opens with a subject that may be the object: "A bus waits".

    The subject must not be a cancelled mention, or a word such as "the image". A statement that
    has a heading, ends in a colon or speaks of the patch does not count.
    """
    text = statement.text
    if statement.headings or text.endswith(": ") or object_roles.PATCH_WORD.search(text):
        return False
    subject = _OPENS_WITH_SUBJECT.match(text)
    if not subject:
        return False
    if mentions and mentions[0].place.start < subject.end():
        return not mentions[0].cue
    return not _NO_SUBJECT.search(text)


def _basic_rank(statement: Statement, *, has_offer: bool, is_first: bool, refuses: bool) -> int:
    """Return CONCLUSION, CLAIM or REMARK for a statement, judged by its own words and heading.

    A claim says what the object is, either in a sentence ("It is a bus") or as a bare name.
    """
    text = statement.text
    if text.endswith(": "):
        return REMARK
    if is_first and _is_conclusion(statement, has_answer=has_offer or refuses):
        return CONCLUSION
    has_name_form = not statement.headings and not cues.HAS_VERB.search(text)
    is_bare_name = has_name_form and (is_first or _is_short(text))
    if has_offer or text == " unknown ":
        return CLAIM if is_bare_name or _CLAIMING.search(text) else REMARK
    is_opening_name = is_bare_name and is_first
    return CLAIM if _claims_other_thing(text, is_opening_name, refuses) else REMARK


def _is_conclusion(statement: Statement, *, has_answer: bool) -> bool:
    """Return whether a statement or its heading announces the answer, as "Final answer:" does.

    Without an offer or a refusal (`has_answer`), a statement that has a verb such as "is" or speaks
    of the patch only leads up to the answer.
    """
    text = statement.text
    if not any(map(_CONCLUDING.search, (text, *statement.headings[-1:]))):
        return False
    return has_answer or not (cues.HAS_VERB.search(text) or object_roles.PATCH_WORD.search(text))


def _claims_other_thing(text: str, is_opening_name: bool, refuses: bool) -> bool:
    """Return whether a statement that offers no category names another object: "It is a lamp."

    It does not if the name is vague or negated, or is about the patch or a first thought. If the
    statement also `refuses`, the claim must follow a "but".
    """
    claim = _CLAIMING.search(text)
    if not claim and not (is_opening_name and text.startswith((" a ", " an "))):
        return False
    name_start = claim.end() if claim else 0
    if _VAGUE.search(text, name_start, name_start + 40):
        return False
    if object_roles.PATCH_WORD.search(text) or _FORMER.search(text):
        return False
    if cues.cue_at(list(cues.negated(text)), name_start + 1):
        return False
    return not refuses or " but " in text[:name_start]
