"""The rule of the probes: does an answer say yes or no to the sound that was asked about?

The first that fits decides:

1. a marked verdict: "Answer: No", or a last sentence that is nothing else;
2. unclear, if the model says that it got no sound, or says both yes and no;
3. a yes or a no, unless the rest says the opposite of that sound, which is unclear;
4. the sound matcher: reported is yes; denied is no, and so is only other sounds or silence.
"""

import re
from collections.abc import Iterator, Sequence

from . import cues, hearing, narration, prose, sound_claims, sound_events
from .cues import pattern
from .prose import Passage, Statement
from .rulings import Finding, Mark, Ruling, Step, in_prose
from .sound_lexicon import Lexicon

LABELS = ("yes", "no", "unclear")
_ENDS = r"(?= $| [,;:—()])"
_MARK = r"(?<=^ )(?!if )(?:\w+ |, )*?(?:(?:answer|verdict|conclusion|heard) (?:is |[:—] )+|boxed )"
_MARKED = {
    label: pattern(f"{_MARK}{label}(?:{_ENDS}|(?= because | since | as ))") for label in LABELS[:2]
}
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
_GOT_NO_SOUND = pattern(r"""
    (?:not|unable to|no)(?: \w+){0,4}? (?:process|access(?: to)?|listen to|analy[sz]e)\s
    (?:the |any |this )?(?:audio|sound|clip|recording)s?|not hear (?:audio|sounds the way)
    |no (?:audio|clip)(?: \w+){0,3} (?:provided|attached|uploaded)|failed to load
""")
_DOUBT = pattern(r"""
    unsure|uncertain|unclear|inconclusive|maybe|may or may|whether|please|no idea|yes or no|\?(?= $)
    |(?:not|no|neither|hard|difficult|impossible|unable)(?: \w+){0,2}\s
    (?:sure|certain|tell|know|determine|say|confirm)|(?<=^ )if
""")
_IT = re.compile(  # the sound that was asked about, by another name
    r"(?i)(?:(?<=\bhear )|(?<=\bheard )|(?<=\bdetect ))(?:it|one|them|that|any)(?= ?(?:$|[.,;!]))"
    r"|\b(?:it|that|(?:that|the|such a) sound(?: you\S* (?:are )?\w+ about)?)"
    r"(?=(?: is|['’]s| can|n['’]t| not| be| \w+ly){1,4} (?:present|audible|heard|there)\b)"
)
_INSTEAD = pattern("actually|in fact|really|instead|only|just|turns out")
_PLAIN_DENIALS = ("no", "not", "is not", "are not", "can not be")
_Found = tuple[str, str, Passage | None]  # a label, why, and where
_SILENCE = pattern(r"""
    silen(?:t|ce)|nothing|not (?:detected|heard|audible|present|\w+ anything)
    |(?:no|not \w+ any) (?:sound|audio|noise)s?
""")


def _places(words: re.Pattern[str], said: Sequence[Statement]) -> list[Passage]:
    return [Passage(own, *match.span()) for own in said for match in words.finditer(own.text)]


def _clause(place: Passage) -> tuple[str, int]:
    """Return a place's statement, and on which side of any "but" it is."""
    return place.statement.text, place.statement.text.count(" but ", 0, place.start)


class Verdict(Ruling):
    """Whether an answer is yes, no or unclear.

    >>> from . import sound_lexicon
    >>> answers = "Yes.", "There is a guitar.", "I only hear static.", "Yes. No."
    >>> [Verdict(text, ["guitar"], sound_lexicon.load()).label for text in answers]
    ['yes', 'yes', 'no', 'unclear']
    """

    def __init__(self, text: str, sound: Sequence[str], lexicon: Lexicon) -> None:
        self.text, self.lexicon = text, lexicon
        self.resolved = _IT.sub(lambda _: sound[0], text)
        self.mentions = sound_claims.matching(self.resolved, sound, lexicon)
        self.said = list(prose.statements(narration.own_words(text, narrates=False)[0]))
        self.is_plain = True  # a verdict in so many words, and no reading of a sentence
        label, self.why, self.place = self._decided()
        words = self.place.statement.text[self.place.start : self.place.end] if self.place else ""
        as_written = re.search(rf"(?i)\b{re.escape(words)}\b", text) if words else None
        super().__init__(label, {"verdict": Finding(as_written[0] if as_written else words)})

    def _decided(self) -> _Found:
        for own in reversed(self.said):
            for label, words in _MARKED.items():
                if match := words.search(own.text):
                    at = own.text.rindex(label, 0, match.end())
                    return label, "its marked verdict is", Passage(own, at, at + len(label))
        verdicts = {label: _places(words, self.said) for label, words in _VERDICTS.items()}
        given = [label for label in verdicts if verdicts[label]]
        if (
            len(self.text.split()) > 10
            and self.said
            and (last := self.said[-1].text.strip()) in given
        ):
            return last, "it ends with", verdicts[last][-1]
        if found := _places(_GOT_NO_SOUND, self.said):
            return "unclear", "it got no sound:", found[0]
        if len(given) > 1:  # one that opens a sentence outranks one in the middle of another
            opening = [label for label in given if any(own.start == 1 for own in verdicts[label])]
            yes, no = ({own.statement for own in verdicts[label]} for label in given)
            given = opening if len(opening) == 1 and yes.isdisjoint(no) else given
        if len(given) > 1:
            return "unclear", "it says both yes and no", None
        if not given:
            self.is_plain = False
            return self._as_sentence()
        if self._gainsays(given[0]):
            return "unclear", "the rest says the opposite of", verdicts[given[0]][0]
        return given[0], "it says", verdicts[given[0]][0]

    def _as_sentence(self) -> _Found:
        """Return what an answer with no verdict says, by the sound matcher."""
        doubts = _places(_DOUBT, self.said)
        in_doubt = set(map(_clause, doubts))
        sure = [own for own in self.mentions if own.place and _clause(own.place) not in in_doubt]
        standing = [own for own in sure if not own.cue]
        denied = [own for own in sure if _denies(own.cue) and not own.later]
        if standing and any(own.cue in _PLAIN_DENIALS and own.heard for own in denied):
            return "unclear", "it reports and denies", standing[0].place
        if standing:
            return "yes", "it reports", standing[0].place
        if denied:
            return "no", "it denies", denied[0].place
        is_hedged = any(hearing.HEDGE.search(f" {own.cue} ") for own in self.mentions)
        if doubts or (is_hedged and not _places(_INSTEAD, self.said)):
            return "unclear", "it is in doubt", next(iter(doubts), None)
        others = sound_events.events(self.resolved, self.lexicon)
        places = [own.place for own in others if not own.cue or _denies(own.cue)]
        if places := places + _places(_SILENCE, self.said):
            return "no", "it speaks only of", places[0]
        return "unclear", "it says neither yes nor no, and names no sound", None

    def _gainsays(self, verdict: str) -> bool:
        """Return whether the rest says the opposite of a verdict. That takes the plainest words."""
        if verdict == "no":
            return any(own.heard and not own.cue for own in self.mentions)
        cues = {own.cue for own in self.mentions}
        return "" not in cues and not cues.isdisjoint(_PLAIN_DENIALS)

    def marks(self) -> list[Mark]:
        return in_prose(
            self.text, self.said + narration.read(self.resolved).statements, [(self.place, "")]
        )

    def steps(self) -> Iterator[Step]:
        yield "because", self.reason()

    def reason(self) -> str:
        words = self.found["verdict"].words
        return f"{self.why} {words!r}" if words else self.why


def _denies(cue: str) -> bool:
    """Return whether what cancelled a mention says that it is not heard."""
    is_of_sight = (
        "sight" in cue or hearing.SEEING.search(f" {cue} ") or hearing.SEEN.search(f" {cue} ")
    )
    is_hedge = hearing.HEDGE.search(f" {cue} ") and not cues.NEGATION.search(f" {cue} ")
    return cue not in ("", "?", sound_events.NO_SIGN) and not (is_of_sight or is_hedge)
