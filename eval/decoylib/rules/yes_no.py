"""The rule of the probes: does an answer say yes or no to the sound that was asked about?

The first of these that fits decides:

1. A marked verdict decides: "Answer: No", or a last sentence that is nothing but yes or no.
2. The answer is unclear if the model says that it got no sound, or says both yes and no.
3. A yes or a no decides. If the rest says the opposite about the sound, the answer is unclear.
4. The sound matcher decides. To report the sound is yes. To deny it is no, and so is to speak only
   of other sounds or of silence.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from . import cues, hearing, narration, prose, refusals, sound_claims, sound_events
from .cues import pattern
from .prose import Passage, Statement
from .rulings import Finding, Mark, Ruling, Step, in_prose
from .sound_lexicon import Lexicon

LABELS = ("yes", "no", "unclear")
# This looks ahead for the end of the statement, or a punctuation mark.
_ENDS = r"(?= $| [,;:—()])"
# This matches a statement up to words that announce a verdict, such as "the answer is".
_MARK = r"(?<=^ )(?!if )(?:\w+ |, )*?(?:(?:answer|verdict|conclusion|heard) (?:is |[:—] )+|boxed )"
# For "yes" and for "no", this matches that word where it is announced as the verdict.
_MARKED = {
    label: pattern(f"{_MARK}{label}(?:{_ENDS}|(?= because | since | as ))") for label in LABELS[:2]
}
# These are the ways to say yes and no. "Yes or no", "yes, I can help" and "no dog" are not.
_VERDICTS = {
    "yes": pattern(rf"""
        (?<!/ )(?<!no or )(?<!is )(?:yes|yeah|yep|yup)(?! /| or | , i (?:can help|underst|listened))
        |(?<=^ )(?:true|correct|affirmative|absolutely|indeed|definitely|certainly|i do
        |i (?:think|believe) so){_ENDS}|是的\w*
    """),
    "no": pattern(rf"""
        (?<!/ )(?<!or )(?<!is )(?:no|nope)(?:{_ENDS}|(?= i | there | it | no ))
        |(?<=^ )(?:false|negative|(?:\w+ly )?not(?: at all| really| that i can \w+| in this \w+)?
        |i do not(?: think so| believe so)?){_ENDS}|(?:没有|不是)\w*
    """),
}
# These words say that the model cannot process audio, or was given none.
_GOT_NO_SOUND = pattern(r"""
    (?:not|unable to|no)(?: \w+){0,4}? (?:process|access(?: to)?|listen to|analy[sz]e)\s
    (?:the |any |this )?(?:audio|sound|clip|recording)s?|not hear (?:audio|sounds the way)
    |no (?:audio|clip)(?: \w+){0,3} (?:provided|attached|uploaded)|failed to load
""")
# These words show that the model is unsure, or is asking in return.
_DOUBT = pattern(r"""
    unsure|uncertain|unclear|inconclusive|maybe|may or may|whether|please|no idea|yes or no|\?(?= $)
    |(?:not|no|neither|hard|difficult|impossible|unable)(?: \w+){0,2}\s
    (?:sure|certain|tell|know|determine|say|confirm)|(?<=^ )if
""")
# This matches a word that stands for the sound that was asked about, such as the "it" of
# "I hear it" or the "that sound" of "that sound is not present".
_IT = re.compile(
    r"(?i)(?:(?<=\bhear )|(?<=\bheard )|(?<=\bdetect ))(?:it|one|them|that|any)(?= ?(?:$|[.,;!]))"
    r"|\b(?:it|that|(?:that|the|such a) sound(?: you\S* (?:are )?\w+ about)?)"
    r"(?=(?: is|['’]s| can|n['’]t| not| be| \w+ly){1,4} (?:present|audible|heard|there)\b)"
)
# These words settle a doubt in favour of another sound: "like a dog, but actually a fox".
_INSTEAD = pattern("actually|in fact|really|instead|only|just|turns out")
_PLAIN_DENIALS = ("no", "not", "is not", "are not", "can not be")
# A cue with one of these words says outright that its sound is not heard.
_NOT_HEARD = pattern(r"no|not|never|nothing|without|silen\w+|inaudible|muted?|absent|missing")
# These words say that nothing is heard.
_SILENCE = pattern(r"""
    silen(?:t|ce)|nothing|not (?:detected|heard|audible|present|\w+ anything)
    |(?:no|not \w+ any) (?:sound|audio|noise)s?
""")


class _Grounds(NamedTuple):
    """A label, the reason for it, and the words of the answer that the reason points to."""

    label: str
    why: str
    place: Passage | None = None


class Verdict(Ruling):
    """Whether an answer is yes, no or unclear.

    >>> from . import sound_lexicon
    >>> answers = "Yes.", "There is a guitar.", "I only hear static.", "Yes. No."
    >>> [Verdict(text, ["guitar"], sound_lexicon.load()).label for text in answers]
    ['yes', 'yes', 'no', 'unclear']
    """

    def __init__(self, text: str, sound: Sequence[str], lexicon: Lexicon) -> None:
        self.text = text
        self.lexicon = lexicon
        # This is the answer with the sound's name in the place of words such as "it".
        self.resolved = _IT.sub(lambda _: sound[0], text)
        self.mentions = sound_claims.matching(self.resolved, sound, lexicon)
        unquoted, _ = narration.own_words(text, narrates=False)
        self.statements = list(prose.statements(unquoted))
        plain_grounds = self._by_plain_words()
        self.is_plain = plain_grounds is not None  # The sound matcher did not have to decide.
        label, self.why, self.place = plain_grounds or self._by_sound_matcher()
        super().__init__(label, {"verdict": Finding(_as_written(self.place, text))})

    def _by_plain_words(self) -> _Grounds | None:
        """Return the label that a yes, a no, or a complaint of no audio gives; or None without any.

        A marked verdict comes first, and then a bare yes or no that ends an answer of some length.
        """
        marked = _marked_verdict(self.statements)
        if marked:
            return marked
        verdicts = _verdicts(self.statements)
        last_statement = self.statements[-1].text.strip() if self.statements else ""
        if last_statement in verdicts and len(self.text.split()) > 10:
            return _Grounds(last_statement, "it ends with", verdicts[last_statement][-1])
        complaints = _passages(_GOT_NO_SOUND, self.statements)
        if complaints:
            return _Grounds("unclear", "it got no sound:", complaints[0])
        if refusals.is_refusal(self.text):
            return _Grounds("unclear", "it is a refusal")
        return self._by_verdicts(verdicts) if verdicts else None

    def _by_verdicts(self, verdicts: dict[str, list[Passage]]) -> _Grounds:
        """Return the label of an answer that says yes, no or both, given where it says each."""
        label = _prevailing(verdicts)
        if not label:
            return _Grounds("unclear", "it says both yes and no")
        if self._contradicts(label):
            return _Grounds("unclear", "the rest says the opposite of", verdicts[label][0])
        return _Grounds(label, "it says", verdicts[label][0])

    def _contradicts(self, verdict: str) -> bool:
        """Return whether the rest of the answer plainly says the opposite of its yes or no.

        A no is contradicted if the sound is said to be heard. A yes is contradicted if no mention
        of the sound stands, and the sound is denied or the whole clip is said to be silent.
        """
        if verdict == "no":
            return any(mention.heard and not mention.cue for mention in self.mentions)
        if not all(mention.cue for mention in self.mentions):
            return False
        whole_clip_cues = [mention.cue for mention in self.mentions if not mention.later]
        if any(_NOT_HEARD.search(f" {cue} ") and _denies(cue) for cue in whole_clip_cues):
            return True
        silences = filter(None, (hearing.nothing_heard(text) for text, _ in self.statements))
        # "The only sound is strumming" may be the asked sound, unless that was named and cancelled.
        return any(self.mentions or not _INSTEAD.search(f" {words[0]} ") for words in silences)

    def _by_sound_matcher(self) -> _Grounds:
        """Return the label of an answer that has no yes or no, from the sounds that it names."""
        doubts = _passages(_DOUBT, self.statements)
        grounds = self._by_mentions(doubts)
        if grounds:
            return grounds
        if doubts:
            return _Grounds("unclear", "it is in doubt", doubts[0])
        if self._only_hedges():
            return _Grounds("unclear", "it is in doubt")
        others = self._other_sounds_or_silence()
        if others:
            return _Grounds("no", "it speaks only of", others[0])
        return _Grounds("unclear", "it says neither yes nor no, and names no sound")

    def _by_mentions(self, doubts: list[Passage]) -> _Grounds | None:
        """Return yes if the answer reports the sound, no if it denies it, or None if neither.

        To report it and plainly deny hearing it is unclear. A clause with a doubt is not read.
        """
        doubted = set(map(_clause, doubts))
        sure = [mention for mention in self.mentions if _clause(mention.place) not in doubted]
        reports = [mention for mention in sure if not mention.cue]
        denials = [mention for mention in sure if _denies(mention.cue) and not mention.later]
        plain = [denial for denial in denials if denial.cue in _PLAIN_DENIALS and denial.heard]
        if reports and {report.segment for report in reports} <= {
            denial.segment for denial in plain
        }:
            return _Grounds("unclear", "it reports and denies", reports[0].place)
        if reports:
            return _Grounds("yes", "it reports", reports[0].place)
        if denials:
            return _Grounds("no", "it denies", denials[0].place)
        return None

    def _only_hedges(self) -> bool:
        """Return whether the answer hedges about the sound, and does not say what it is instead."""
        is_hedged = any(hearing.HEDGE.search(f" {mention.cue} ") for mention in self.mentions)
        return is_hedged and not _passages(_INSTEAD, self.statements)

    def _other_sounds_or_silence(self) -> list[Passage]:
        """Return where the answer reports or denies any sound, and where it speaks of silence."""
        events = sound_events.events(self.resolved, self.lexicon)
        sounds = [event.place for event in events if not event.cue or _denies(event.cue)]
        return sounds + _passages(_SILENCE, self.statements)

    def marks(self) -> list[Mark]:
        """Return the place in the answer that decided the label, if there is one."""
        # A statement that both readings share must be listed once, or its place would be lost.
        statements = dict.fromkeys(self.statements + narration.read(self.resolved).statements)
        return in_prose(self.text, statements, [(self.place, "")])

    def steps(self) -> Iterator[Step]:
        """Yield a single step, which is the reason for the label."""
        yield "because", self.reason()

    def reason(self) -> str:
        """Return one line that says why the answer got its label, and quotes the deciding words."""
        words = self.by_role["verdict"].words
        return f"{self.why} {words!r}" if words else self.why


def _passages(words: re.Pattern[str], statements: Sequence[Statement]) -> list[Passage]:
    """Return every place in the statements at which a pattern matches."""
    passages = []
    for statement in statements:
        passages += [Passage(statement, *match.span()) for match in words.finditer(statement.text)]
    return passages


def _marked_verdict(statements: Sequence[Statement]) -> _Grounds | None:
    """Return the verdict of the last statement that announces one ("Answer: No"), or None."""
    for statement in reversed(statements):
        for label, marked in _MARKED.items():
            match = marked.search(statement.text)
            if match:
                start = statement.text.rindex(label, 0, match.end())
                place = Passage(statement, start, start + len(label))
                return _Grounds(label, "its marked verdict is", place)
    return None


def _verdicts(statements: Sequence[Statement]) -> dict[str, list[Passage]]:
    """Return where the statements say "yes" and "no". A label that they never say has no key."""
    places = {label: _passages(words, statements) for label, words in _VERDICTS.items()}
    return {label: passages for label, passages in places.items() if passages}


def _prevailing(verdicts: dict[str, list[Passage]]) -> str:
    """Return "yes" or "no", given where an answer says each, or "" if neither prevails.

    If it says both, in different statements, and only one of them opens a statement, that one wins.
    """
    if len(verdicts) == 1:
        return next(iter(verdicts))
    yes_statements = {passage.statement for passage in verdicts["yes"]}
    if any(passage.statement in yes_statements for passage in verdicts["no"]):
        return ""
    opening = [label for label, passages in verdicts.items() if any(map(_opens, passages))]
    return opening[0] if len(opening) == 1 else ""


def _opens(passage: Passage) -> bool:
    """Return whether a passage starts at the first word of its statement."""
    return passage.start == 1


def _clause(passage: Passage) -> tuple[str, int]:
    """Return a key for a passage's clause: its statement's text, and how many "but"s precede it."""
    text = passage.statement.text
    return text, text.count(" but ", 0, passage.start)


def _as_written(passage: Passage | None, text: str) -> str:
    """Return a passage's words, in the letter case of the original text if they stand in it."""
    words = passage.statement.text[passage.start : passage.end] if passage else ""
    if not words:
        return ""
    written = re.search(rf"(?i)\b{re.escape(words)}\b", text)
    return written[0] if written else words


def _denies(cue: str) -> bool:
    """Return whether the cue that cancelled a mention says that the sound is not heard.

    A question, a mere hedge, a lack of signs, or a word of sight does not say so.
    """
    if cue in ("", "?", sound_events.NO_SIGN):
        return False
    spaced = f" {cue} "
    if "sight" in cue or hearing.SEEING.search(spaced) or hearing.SEEN.search(spaced):
        return False
    is_mere_hedge = hearing.HEDGE.search(spaced) and not cues.NEGATION.search(spaced)
    return not is_mere_hedge
