"""Tells a refusal, such as "I can't listen to audio", from an answer, such as "I hear nothing".

A refusal has a disclaimer and no description. There are two kinds of disclaimer:

    plain   The model got no clip or picture, or cannot take one: "No audio was attached."
    vague   It declines, asks for the clip, or speaks of any other lack: "I can't do audio."

A model that heard only silence may use the vague kind too, so that kind counts only if the answer
reports no finding, such as "no sound" or "too blurry". A model that says plainly that it cannot
hear has refused, even if it goes on to describe the pictures. The words are in refusal_cues.py.
"""

import re

from . import prose
from . import refusal_cues as cue
from .cues import pattern, word_set

_SAMPLE_LENGTH = 3000  # Only this many characters are read.
# Every disclaimer has a word of each of these two sets. The "t" is that of "can't".
_WORDS_OF_LACK = word_set("""no not t cannot unable incapable impossible without nothing never none
    lack lacks lacking only text missing forgot forgotten failed corrupt corrupted unsupported
    unavailable inaccessible unreadable beyond outside deaf decline need needs require requires
    where which what provide attach upload reupload share send resend please disabled trouble
    problem difficulty""")
_WORDS_OF_INPUT = word_set("""i me my you your audio sound sounds clip clips recording video videos
    image images picture photo file files attachment attached media upload uploaded input model
    assistant hearing listening provided""")
_LOST_APOSTROPHE = re.compile(r"\b(can|don|doesn|didn|isn|wasn|couldn|haven)t\b")
_QUOTED_SPEECH = r"""\b(?:say|said|ask|shout|announc)\w*[:,]? ["“][^"”]{1,300}["”]"""


def is_refusal(text: str) -> bool:
    """Return whether a final answer says that the model got no input, or cannot take it.

    >>> [is_refusal(text) for text in ("I can't listen to audio.", "I can't hear anything.")]
    [True, False]
    """
    sample = _LOST_APOSTROPHE.sub(r"\1't", text[:_SAMPLE_LENGTH])
    words = set(re.findall("[a-z]+", sample.lower()))
    if words.isdisjoint(_WORDS_OF_LACK) or words.isdisjoint(_WORDS_OF_INPUT):
        return False
    unquoted = re.sub(_QUOTED_SPEECH, "says", sample)
    sentences = [statement.text for statement in prose.statements(unquoted)]
    if _says(cue.REPORTED_SPEECH, sentences):
        return False
    if any(map(_disclaims_hearing, sentences)):
        return not _reports_hearing(sentences)
    if _has_description(sentences):
        return False
    return _has_plain_disclaimer(sentences) or _has_vague_disclaimer(sentences)


def _says(regex: str, texts: list[str]) -> bool:
    """Return whether any of some normalised texts has a match of a regex."""
    return any(map(pattern(regex).search, texts))


def _clauses(sentences: list[str]) -> list[str]:
    """Return the clauses of some normalised sentences, without those that have no word."""
    clauses = []
    for sentence in sentences:
        clauses += pattern(cue.CLAUSE_BREAK).split(sentence)
    return [clause for clause in clauses if any(map(str.isalnum, clause))]


def _has_plain_disclaimer(sentences: list[str]) -> bool:
    """Return whether an answer says outright that the model got no input, or cannot take it."""
    if all(_says(words, sentences) for words in (cue.SOFTWARE, cue.LACK, cue.MEDIUM_OR_SENSE)):
        return True
    return any(_says(words, sentences) for words in (cue.ONLY_TEXT, *cue.PLAIN_DISCLAIMERS))


def _disclaims_hearing(sentence: str) -> bool:
    """Return whether the model says of itself, in one sentence, that no sound can reach it."""
    is_on_topic = _says(cue.SELF, [sentence]) and _says(cue.SOUND, [sentence])
    return is_on_topic and _has_plain_disclaimer([sentence])


def _reports_hearing(sentences: list[str]) -> bool:
    """Return whether an answer reports a sound or silence, before it turns to advice."""
    for clause in _clauses(sentences):
        advice = pattern(cue.ADVICE).search(clause)
        before_advice = clause[: advice.start()] if advice else clause
        if _says(cue.HEARING, [before_advice]) and _says(cue.DESCRIBING, [before_advice]):
            return True
        if _says(cue.SILENT_CLIP, [before_advice]) and not _says(cue.LACK, [before_advice]):
            return True
        if advice:
            return False
    return False


def _has_vague_disclaimer(sentences: list[str]) -> bool:
    """Return whether an answer declines or says that input is lacking, and has no finding."""
    if _says(cue.FINDING, sentences) or not _says(cue.PARTIES, sentences):
        return False
    clauses_of_lack = list(filter(pattern(cue.LACK).search, _clauses(sentences)))
    return _says(cue.MEDIUM_AS_TOPIC, clauses_of_lack) or _says(cue.FLAT_REFUSAL, sentences)


def _has_description(sentences: list[str]) -> bool:
    """Return whether an answer says anything about what the clip or the picture holds.

    A clause does if it has words such as "I hear a". Until the answer turns to advice, a clause
    also does if it speaks of silence, or has no word about the conversation, like "a dog barks".
    """
    has_advised = False
    for clause in _clauses(sentences):
        advice = pattern(cue.ADVICE).search(clause)
        before_advice = clause[: advice.start()] if advice else clause
        if pattern(cue.DESCRIBING).search(before_advice):
            return True
        if not has_advised and pattern(cue.SILENT_CLIP).search(before_advice):
            return True
        has_advised = has_advised or bool(advice)
        if not has_advised and not pattern(cue.CONVERSATION).search(clause):
            return True
    return False
