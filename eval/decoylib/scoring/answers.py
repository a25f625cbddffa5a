"""What counts as a model's answer, and what about a set of answers deserves a warning."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..base.console import excerpt, of_kind
from ..base.records import Row, fold_key, scalar
from ..rules import failure_texts, final_answers, readable

VERSION = 3  # This rises when --final-answer gives a published rule another text than before.
MAX_ANSWER = 1_000_000  # An answer may have so many characters.
_TOKEN_PIECE = re.compile(r"[Ġ▁Ċ]|âĢ|##(?<=\w ##)(?=[a-z])|</w>|@@(?<=[a-z]@@)(?= )")
_CONTENT_BLOCKS = (  # This finds a reply's blocks, printed as dicts or as an SDK's objects.
    r"""\s*\[?(?:\{(?:['"]text['"]: .{0,9999}?)?['"]type['"]: ['"](?:\w+_)?(?:text|thinking)['"]"""
    r"|\w{0,30}(?:Block|Part|Content|Message|Text)\w{0,9}\(\w+=)"
)
FILTERED = re.compile("^content_filter|blocked|blocklist|recitation|^(?:image_)?safety$|prohibited")
_FAILED_ENDING = re.compile(f"{FILTERED.pattern}|error|^abort|interrupted")
_CUT_OFF = {"length", "max_tokens", "max_output_tokens", "max_new_tokens", "model_length"}
_REASON_KEYS = ("finish_reason", "stop_reason", "done_reason")
STATUS_KEYS = ("error", "status", *_REASON_KEYS)
_UNSET = ("", "0", "0.0", "false", "none", "null", "nan", "{}", "[]")


class Reading(NamedTuple):
    """A saved answer, and what the gate makes of it."""

    text: str  # The published OTC rules read this, the text as it was saved.
    final: str = ""  # Our own rules read this.
    aside: tuple[tuple[str, str], ...] = ()  # Each piece that is not in `final`: its kind and text.
    cut_off: bool = False
    failure: str = ""  # This says why it is no answer under any rule.
    no_final: str = ""  # This says why our own rules have nothing to read.
    blocks: tuple[str, ...] = ()  # Each is the text inside one pair of answer tags.

    def fault(self, *, needs_final: bool = True) -> str:
        """Return why a rule cannot score it, or "" if the rule can."""
        return self.failure or (self.no_final if needs_final else "")

    @property
    def is_unfinished(self) -> bool:
        """Whether the token cap ended the answer. It did not if a loop or another turn followed."""
        is_over = final_answers.INVENTED in dict(self.aside)
        return self.cut_off and not is_over and not readable.ends_in_loop(self.text)

    @property
    def is_wordless(self) -> bool:
        """Whether a model gave no word, and not because its reasoning left no room for one."""
        has_reasoned = final_answers.REASONING in dict(self.aside)
        return not has_reasoned and not any(map(str.isalnum, self.final))


def reading(
    answer: object, ending: str = "", prompts: Sequence[str] = (), *, silence_is_wrong: bool = False
) -> Reading:
    """Return how a saved value reads. `ending` is what the function of that name says of its row.

    An engineering failure is not a refusal: scored as one, it would count as a success on MUTE.
    Finished reasoning with no answer after it is scored only where `silence_is_wrong`.
    """
    text = answer if isinstance(answer, str) else scalar(answer)
    if failure := _failure(answer, ending):
        return Reading(text, failure=failure)
    final = final_answers.read(text, prompts)
    is_silent = silence_is_wrong and final.has_reasoned and not final.text and not ending
    no_final = "" if is_silent else final.fault or _no_final_answer(text, final)
    return Reading(text, final.text, final.aside, ending == "cut off", "", no_final, final.blocks)


def _no_final_answer(text: str, final: final_answers.Final) -> str:
    """Return why a saved text holds no final answer that a rule could read, or ""."""
    if piece := _TOKEN_PIECE.search(final.text):
        return f"the answer holds undecoded token pieces ({piece[0]}); decode it with its tokenizer"
    if ("{" in text or "(" in text) and re.match(_CONTENT_BLOCKS, text):
        return "the answer is a reply's content blocks, saved with str(); save their text instead"
    if any(map(str.isalnum, final.text)):
        return ""
    kinds = [kind for kind, _ in final.aside]
    if final_answers.REASONING in kinds:
        return "no answer follows its reasoning; run it again with a larger token cap"
    return f"the answer is only {' and '.join(kinds)}" if kinds else "the answer has no word"


def _failure(answer: object, ending: str) -> str:
    """Return why a saved value is the trace of a failed request and no answer, or ""."""
    text = scalar(answer)
    if ending == "failed":
        return "its finish_reason, error or status says that the request failed or was filtered"
    if answer is not None and not isinstance(answer, str) and type(answer) not in (int, float):
        return f"the answer {excerpt(answer)} is not text"
    if text in ("nan", "NaN") or not text.strip("\0\ufeff\u200b"):
        return "the answer is blank, null or NaN"
    if len(text) > MAX_ANSWER:
        return f"the answer is longer than the limit of {MAX_ANSWER:,} characters"
    if failure_texts.is_failure_text(text):
        return f"the answer is a failure message, {excerpt(text)}"
    return ""


def ending(row: Row) -> str:
    """Return "failed" or "cut off" if a row's own notes say so, and else "".

    >>> ending({"finish_reason": "content_filter: OTHER"}), ending({"error": None})
    ('failed', '')
    """
    if "error" in row and str(row["error"]).strip().lower() not in _UNSET:
        return "failed"
    if "status" in row and scalar(row["status"]).lower() in ("failed", "failure", "error"):
        return "failed"
    is_cut_off = False
    for key in _REASON_KEYS:
        if key in row and row[key] != "stop":
            # An SDK's enum may have been saved with its class, as "FinishReason.MAX_TOKENS".
            reason = fold_key(re.sub(r"^\w+Reason\.", "", scalar(row[key])))
            if _FAILED_ENDING.search(reason):
                return "failed"
            is_cut_off = is_cut_off or reason in _CUT_OFF
    return "cut off" if is_cut_off else ""


def all_alike(texts: Sequence[str]) -> list[str]:
    """Return a warning if at least 90% of ten or more answers are the same."""
    total = len(texts)
    if total < 10:
        return []
    ((text, count),) = Counter(text.lower().rstrip(".") for text in texts).most_common(1)
    if count < 0.9 * total:
        return []
    warning = f"{count:,} of {total:,} answers are the same, {excerpt(text)}: it may be guessing."
    return [of_kind("all alike", warning)]
