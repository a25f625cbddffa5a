"""What counts as a model's answer, and what about a set of answers deserves a warning."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from console import excerpt
from records import Row, fold_key, scalar

MAX_ANSWER = 1_000_000  # characters
FAILURE = re.compile(
    r"""\[lmms_eval_ | failed\ to\ obtain\ answer | traceback\ \(most\ recent | \{\s*.error.\s*:
    | \[?(api\ |http\ )?error(\ code)?\]?([:\s]+\d{3}\b|\s*:|$) | \[error\]
    | [\w.]{1,60}(error|exception):
    | (http\ )?[45]\d\d:?\ (bad\ |internal|service|gateway|too\ many)
    | request\ (timed\ out|failed) | (connection|internal\ server)\ error | cuda\ (out\ of|error)
    | rate\ limit\ (exceeded|reached) | \#(name\?|n/a|value!|ref!)$""",
    re.IGNORECASE | re.VERBOSE,
)
THINK = r"(?i)<(/?)(?:think|thinking|thought|reasoning)>|\[(/?)think\]|◁(/?)think▷"
FOREIGN_WORDS = frozenset(
    "der das ein eine einen ist und nicht ich une est le les des dans avec je c'est el los las "
    "una es que y con del se il che sono um uma não een het".split()
)
ENGLISH_WORDS = frozenset("the a an is are of and in it i to".split())
ENDINGS = dict.fromkeys(("error", "abort"), "failed") | dict.fromkeys(
    ("length", "max_tokens", "max_output_tokens", "max_new_tokens", "model_length"), "cut off"
)


def final_answer(text: str) -> str:
    """Return the text without its reasoning. A chat template may have supplied the opening tag.

    >>> [final_answer(t) for t in ("<think>a cat?</think>Bus", "a cat?</think>Bus", "<think>a")]
    ['Bus', 'Bus', '']
    """
    if "<" not in text and "[" not in text and "◁" not in text:
        return text.strip()
    text = re.sub(r"\x1b\[[\d;]{0,20}m", "", text)  # a terminal's colour codes
    kept: list[str] = []
    at, thinking = 0, False
    for tag in re.finditer(THINK, text):
        closing = any(tag.groups())
        if not thinking:
            kept = [] if closing else kept
            kept.append("" if closing else text[at : tag.start()])
        at, thinking = tag.end(), not closing
    return "\n".join([*kept, "" if thinking else text[at:]]).strip()


def unusable(answer: object, *, needs_final: bool, ending: str = "") -> str:
    """Return why a saved value is no answer, or "" if it is one.

    An engineering failure is not a refusal: scored as one, it would count as a success on MUTE.
    """
    text = scalar(answer)
    if answer is not None and type(answer) not in (int, float) and not isinstance(answer, str):
        return f"the answer {excerpt(answer)} is not text"
    if text in ("nan", "NaN") or not text.strip("\0\ufeff\u200b"):
        return "the answer is blank, null or NaN"
    if len(text) > MAX_ANSWER:
        return f"the answer is longer than the limit of {MAX_ANSWER:,} characters"
    if ending == "failed":
        return "its finish_reason says that the request failed"
    if FAILURE.match(text):
        return f"the answer is a failure message, {excerpt(text)}"
    if (
        needs_final
        and not final_answer(text)
        and any(not any(t) for t in re.findall(THINK, text)[-1:])
    ):
        return "the answer ends inside its reasoning; run it again with a larger token cap"
    return ""


def as_text(answer: object) -> str:
    """Return a usable answer as text, spaces and all."""
    return answer if isinstance(answer, str) else scalar(answer)


def ending(row: Row) -> str:
    """Return "cut off" or "failed" if a row's finish_reason says so, and else ""."""
    reason = row.get("finish_reason", "stop")
    return "" if reason == "stop" else ENDINGS.get(fold_key(scalar(reason)), "")


def is_foreign(answer: str) -> bool:
    """Return whether an answer is mostly in another script, or in a common European language."""
    text = final_answer(answer).lower()[:2000]
    if not text.isascii():
        letters = [letter for letter in text if letter.isalpha()]
        if 4 * sum(letter > "\u036f" for letter in letters) > len(letters):
            return True
    words = text.split()
    return not FOREIGN_WORDS.isdisjoint(words) and ENGLISH_WORDS.isdisjoint(words)


def counted(answers: Counter[str], test: Callable[[str], object], what: str) -> list[str]:
    """Return a warning that counts the answers that pass the test and shows one, if any does."""
    hits = sorted(filter(test, answers))
    count = sum(answers[hit] for hit in hits)
    noun = "answer" if count == 1 else "answers"
    return [f"{count:,} {noun} {what} (such as {excerpt(hits[0], 120)})."] if hits else []


def warnings_for(answers: Counter[str], cut_off: Iterable[str]) -> list[str]:
    """Return the warnings that every scorer gives."""
    return [
        *counted(Counter(cut_off), bool, "cut off by the token cap"),
        *counted(answers, lambda text: not final_answer(text), "with nothing after the reasoning"),
        *counted(answers, is_foreign, "not in English, the only language that the rules read"),
    ]
