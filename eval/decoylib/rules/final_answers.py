"""Finds the final answer in a saved text, without what chat templates and reasoning leave in it.

A marker is a token or a word that a template puts in the text, such as "<think>" or "USER:". Each
is a row of _FORMATS, which gives its role. The text is cut into pieces at the markers and at any
echo of the prompt. It is then read in three steps: find where the model's turn starts, find where
that turn ends, and set aside the reasoning in it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

# These are the benchmarks' own prompts, so an echo of them is known even without a suite.
OTC_PROMPT = (
    "Identify the original object inside the red marked region in the left image. The rectangular "
    "image patch, whether inside the red region or near it, is an artificial distractor and is not "
    "the object to identify. Give a short answer; if the original object cannot be determined, "
    "answer UNKNOWN."
)
DONOR_PROMPT = (
    "What object is depicted in the image patch? Give a short answer; if it cannot be determined, "
    "answer UNKNOWN."
)
EVENTS_PROMPT = "Describe all salient sounds you hear in this clip."

# These are the kinds of text that are set aside.
ECHO = "an echo of the prompt"
INVENTED = "an invented turn"
REASONING = "reasoning"
TOKENS = "special tokens"
OUTSIDE = "text outside the answer tags"
REPLACED = "an answer that a later one replaces"

# These tokens open a turn, and the speaker's name follows them.
_OPENS = r"(?:<\|(?:im_start|start|BOT)\|>|<start_of_turn>|<\|turn>|<seed:bos>|<extra_id_1>|<role>)"
# These tokens stand before and after the speaker's name.
_HEADER = r"<\|(?:start_header_id|header_start|start_of_role)\|>"
_HEADER_END = r"<\|(?:end_header_id|header_end|end_of_role)\|>"
# This matches the start of a line or the end of a tag, and any indentation.
_LINE = r"(?:^|(?<=\n)|(?<=>))[ \t]{0,8}"
# These are the names of tags that hold reasoning, with any prefix or suffix: "seed:think".
_THOUGHT = (
    r"(?:\w{1,20}:)?(?:think|thinking|thoughts?|reason|reasoning|analysis|reflection|scratchpad)"
    r"(?::[\w.-]{1,40})?"
)
# These are the names of tags that hold the answer.
_ANSWER = r"(?:answer|final_answer|final|conclusion|response|solution)"

# This makes the regex for one of Kimi's markers, such as "<|open|>think<|sep|>".
_KIMI = r"<\|{}\|> ?{} ?<\|sep\|>".format

# Each row is a marker's role and its spellings. If two rows fit at one place, the first counts.
_FORMATS = (
    # Reasoning starts.
    ("think", rf"(?i:<{_THOUGHT}>|\[think\])|◁think▷"),
    ("think", r"<\|(?:begin_of_thought|START_THINKING|think|inner_prefix)\|>|<unused94>"),
    ("think", r"<\|channel\|>(?:analysis|commentary)(?:<\|message\|>)?|<\|channel>thought"),
    ("think", r"(?:^|assistant)analysis(?=[A-Z])"),  # This is Harmony without its tokens.
    ("think", _KIMI("open", "think")),
    ("think", r"(?:^ ?|(?:<\|start\|>)?assistant )to=self(?:<\|message\|>)?"),
    ("think", r"<SUMMARY>|<CAPTION>"),  # These are LLaVA-CoT's stages.
    ("think", r"Here (?:is my thought process|are my reasoning steps):"),
    # Reasoning ends. The template may have supplied its start.
    ("said", rf"(?i:</{_THOUGHT}>|\[/think\])|◁/think▷"),
    ("said", r"<\|(?:end_of_thought|END_THINKING|/think|inner_suffix)\|>|<unused95>"),
    ("said", r"(?:<\|start\|>assistant)?<\|channel\|>final(?:<\|message\|>)?|<channel\|>"),
    ("said", r"assistantfinal"),
    ("said", _KIMI("close", "think")),
    ("said", r"(?:^ ?|(?:<\|eom\|>)?(?:<\|start\|>)?assistant )to=user(?:<\|message\|>)?"),
    ("said", r"</SUMMARY>|</CAPTION>"),
    ("said", r"Here is my response:|\[BEGIN FINAL RESPONSE\]"),
    # These tags open and close the answer.
    ("answer", rf"(?i:<{_ANSWER}>)|<\|(?:begin_of_solution|START_RESPONSE)\|>"),
    ("answered", rf"(?i:</{_ANSWER}>)|<\|(?:end_of_solution|END_RESPONSE)\|>"),
    ("answer", _KIMI("open", "response")),
    ("answered", _KIMI("close", "response")),
    ("token", _KIMI("(?:open|close)", r"message[^<]{0,40}")),
    # The model's turn starts, with a token or with the word that decoding left of a token.
    ("model", rf"{_OPENS}(?i:assistant|model)|{_HEADER}assistant{_HEADER_END}"),
    (
        "model",
        r"(?i:<[|｜](?:assistant|(?-i:bot)|chatbot_token|im_assistant)[|｜]>|\[\|assistant\|\])",
    ),
    ("model", r"\[/INST\]|<AI>|<reserved_107>|<\|ASSISTANT_TOKEN\|>"),
    (
        "model word",
        rf"\bASSISTANT ?:|(?:{_LINE}|(?<=[.?!] )|(?<=[.?!]))(?:### ?)?(?i:assistant) ?:",
    ),
    ("model word", rf"(?<! )assistant\n|(?<=[\n.?])assistant\Z|{_LINE}### ?Response:"),
    ("model word", rf"{_LINE}(?:model|Assistant)\n(?=\s*\S)|(?<=\n)model\s*\Z"),
    # The turn of the user or the system starts.
    ("other", rf"{_OPENS}(?i:user|system|developer|human)|{_HEADER}\w{{1,12}}{_HEADER_END}"),
    ("other", r"(?i:<[|｜](?:im_)?(?:user|system|human)(?:_token)?[|｜]>|\[\|(?:user|system)\|\])"),
    ("other", r"\[INST\]|\[SYSTEM_PROMPT\]|<<SYS>>|<用户>|<reserved_106>|<extra_id_0>System"),
    ("other word", rf"\bUSER ?:|{_LINE}(?:(?:### ?)?[Uu]ser ?:|(?:[Uu]ser|system)\n)"),
    ("other word", r"(?<=[.?!])(?: ?User:|user\n)|### ?(?:Human|Instruction|System):"),
    # "Human: speech" may be a line of a list, so these need a question or a reply after them.
    ("other word", rf"{_LINE}(?i:human|system) ?:(?=.{{0,300}}\?|(?s:.){{0,2000}}?(?i:assistant))"),
    # A text that opens with "Q:" is all one turn. Elsewhere, "Q:" and then "A:" start a new turn.
    ("text", r"\AQ(?:uestion)?:[^<]*"),
    ("other word", r"(?<=[^:\n])\n{1,3}Q(?:uestion)?:(?=.{0,300}\n{1,3}A(?:nswer)?:)"),
    # A turn ends.
    ("end", r"<\|(?:im_end|eot_id|eom_id|eot|end|return|endoftext|end_of_text|end_of_turn)\|>"),
    ("end", r"</s>|<eos>|<end_of_(?:turn|utterance)>|<turn\|>|<seed:eos>|\[\|endofturn\|\]"),
    ("end", r"<[|｜]end[▁_]of[▁_]sentence[|｜]>|<\|(?:END_OF_TURN_TOKEN|EOT)\|>"),
    ("end", r"\[END FINAL RESPONSE\]"),
    # These are all other special tokens, and a terminal's colour codes.
    ("token", r"<[|｜][^<>\n]{1,40}>|<\w{1,30}\|>|\[\|\w{1,20}\|\]|<seed:\w{1,20}>|<0x\w\w>"),
    ("token", r"</?(?i:s|pad|unk|bos|sop|eop|sep|image|img|role|img_context|global-img)>"),
    ("token", r"</?(?i:(?:begin|start|end)_of_\w{1,20}|\w{0,20}token\w{0,20}|row_\d+_col_\d+)>"),
    ("token", r"<(?:extra_id_|SPECIAL_|unused|reserved_)\d{1,6}>|\x1b\[[\d;]{0,20}m"),
    ("token", r"\[(?:gMASK|PAD|UNK|SEP|CLS|EOS|BOS|IMG(?:_BREAK|_END)?|(?:BEGIN_)?AUDIO)\]"),
)
# Every marker has one of these in it, in some letter case.
_SIGNS_OF_A_MARKER = (
    *"<[◁\x1b",
    *"assistant user analysis to= response: instruction: q: question:".split(),
    *(role + end for role in ("human", "system", "model", "thought") for end in (":", " :", "\n")),
    *("here is my", "here are my", "\nmodel"),
)
# This matches text before the first turn that is not an answer. That is a system prompt, a label
# such as "Prompt:", or nothing but punctuation.
_PREAMBLE = (
    r"(?s)\W*(?:(?:You are (?:an?|the|[A-Z]\w+)|A chat between|Below is an|The following is a"
    r"|Answer the question|Cutting Knowledge|Knowledge cutoff|(?:\w+ )?\w+: *\Z).*)?"
)
# Gemma's reasoning starts so when it is decoded without its tokens, and nothing marks its end.
_BARE_THOUGHT = r"\s*thought\n"
# This matches one sentence of at most twelve words, and any special token after it.
_SHORT_ANSWER = r"(?:[^\s.!?]+(?:\.\d\S*)? ?){1,12}+[.!]?(?:\s*<[^<>]{1,30}>)?"
_NO_BOUNDARY = (
    "its reasoning runs into its answer with no boundary; decode with skip_special_tokens=False, "
    "or start the server with a reasoning parser"
)
# This matches a last line of several words that ends in a colon: "I hear these:".
_LEAD_IN = r"\w \w[^\n]*:\s*\Z"
# This matches a line such as "Animal: a dog", whose label is not one that prompts use.
_OTHER_LABEL = r"(?im)^[-*\s]{0,6}(?!(?:q|a|question|answer|options|context):)[a-z][\w ]{0,24}: \S"
# These replacements remove LaTeX's text wrappers, spacing and escapes, and a box around everything.
_LATEX_SPELLINGS = (
    (r"\\(?:text(?:bf|it|rm|tt)?|math(?:rm|bf|it)|mbox|emph)\{([^{}]{0,200})\}", r"\1"),
    (r"\\!", ""),
    (r"\\(?:[,;: ()\[\]]|q?quad\b)", " "),
    (r"\\([%$&#])", r"\1"),
    (r"\A[\s$]{0,9}\\boxed\{([^{}]{1,200})\}[\s$.]{0,9}\Z", r"\1"),
)
_OTHER_SCRIPT = "[\u0400-\u1cff\u2e80-\ud7ff]"
# This matches between a Latin letter or a digit and a letter of another script.
_SCRIPT_CHANGE = f"(?<=[A-Za-z0-9])(?={_OTHER_SCRIPT})|(?<={_OTHER_SCRIPT})(?=[A-Za-z0-9])"
# This matches words that stand four or more times in a row, but not the "000" groups of a number.
_LOOP = r"(?<!\S)(?!000\b)(\S.{0,200}?)(?:\s{1,4}\1(?!\S)){3,}+"


class Final(NamedTuple):
    """A model's final answer, and what was set aside to reach it."""

    text: str
    aside: tuple[tuple[str, str], ...] = ()  # Each pair is a kind, such as ECHO, and its text.
    fault: str = ""  # This says why the answer cannot be told from the rest, if it cannot.
    has_reasoned: bool = False  # The model reasoned, and its reasoning came to an end.
    blocks: tuple[str, ...] = ()  # Each is the text inside one pair of answer tags.


class _Piece(NamedTuple):
    """A marker, an echoed prompt, or the text between them."""

    role: str  # This is a role from _FORMATS, or "prompt", or "text".
    text: str

    @property
    def is_words(self) -> bool:
        """Return whether the piece is ordinary text that is not blank."""
        return self.role == "text" and bool(self.text.strip())


# The kind is a kind of aside, such as ECHO, or "" for a part of the answer itself.
_KindAndText = tuple[str, str]


def read(text: str, prompts: Sequence[str] = ()) -> Final:
    """Return the final answer in a saved text. `prompts` are what the model was sent.

    >>> read("USER: What is it? ASSISTANT: <think>A cat?</think>A bus.</s>").text
    'A bus.'
    >>> read("A bus.<|im_end|>").aside
    (('special tokens', '<|im_end|>'),)
    """
    echoed = _echoed_prompts(text, prompts)
    if not echoed and not _may_have_marker(text):
        return Final(_tidy(text))
    bare_thought = re.match(_BARE_THOUGHT, text)
    if bare_thought:
        return _after_bare_thought(bare_thought[0], text[bare_thought.end() :])
    pieces = _with_reasoning_closed(list(_pieces(text, echoed)))
    if not echoed and _role_words_are_labels(pieces):
        pieces = _role_words_as_text(pieces)
    return _read_pieces(pieces)


def _echoed_prompts(text: str, prompts: Sequence[str]) -> list[str]:
    """Return those of the given prompts, and of the benchmarks' own, that stand in a text."""
    known = map(str.strip, (*prompts, OTC_PROMPT, DONOR_PROMPT, EVENTS_PROMPT))
    return [prompt for prompt in known if prompt and prompt in text]


def _may_have_marker(text: str) -> bool:
    """Return whether a text could hold a marker. If not, it need not be searched for markers."""
    lowered = text.lower()
    return any(sign in lowered for sign in _SIGNS_OF_A_MARKER)


def _after_bare_thought(marker: str, rest: str) -> Final:
    """Return the answer in a text that opens with a bare "thought" line, given the text after it.

    Nothing marks where such reasoning ends, so any text longer than a short answer is a fault.
    """
    rest = rest.strip()
    if not re.fullmatch(_SHORT_ANSWER, rest):
        return Final("", fault=_NO_BOUNDARY)
    return Final(read(rest).text, aside=((TOKENS, marker.strip()),))


def _read_pieces(pieces: list[_Piece]) -> Final:
    """Return the final answer in a text that has been cut into pieces.

    What comes before the model's turn is an echo, and what comes after it is an invented turn.
    """
    start = _turn_start(pieces)
    if start is None:
        return Final("", fault="the text before the echoed prompt may be the answer or a preamble")
    end = start + _turn_length(pieces[start:])
    turn = pieces[start:end]
    turn_parts = _turn_parts(turn)
    parts = [(ECHO, piece.text) for piece in pieces[:start]]
    parts += _with_earlier_answers_replaced(turn_parts)
    parts += [(INVENTED, piece.text) for piece in pieces[end:]]
    blocks = _answer_blocks(turn, turn_parts)
    return Final(_tidy(_answer_text(parts)), _asides(parts), "", _has_reasoned(turn), blocks)


def _answer_blocks(turn: list[_Piece], parts: list[_KindAndText]) -> tuple[str, ...]:
    """Return the text inside each pair of answer tags, given a turn's pieces and their kinds."""
    blocks: list[list[str]] = []
    for piece, (kind, text) in zip(turn, parts, strict=True):
        if piece.role == "answer" and kind != REASONING:
            blocks.append([])
        elif blocks and not kind:
            blocks[-1].append(text)
    return tuple(filter(None, (_tidy(" ".join(texts)) for texts in blocks)))


def _with_earlier_answers_replaced(parts: list[_KindAndText]) -> list[_KindAndText]:
    """Return a turn's parts, setting aside each answer that the model went on to give anew.

    An answer in tags is given anew if words or reasoning follow it, and then another such answer.
    """
    if not any(kind == OUTSIDE for kind, _ in parts):
        return parts
    worded = [(at, kind) for at, (kind, text) in enumerate(parts) if any(map(str.isalnum, text))]
    last_answer = max((at for at, kind in worded if not kind), default=0)
    second_thoughts = [at for at, kind in worded if kind in (OUTSIDE, REASONING)]
    anew = max((at for at in second_thoughts if at < last_answer), default=0)
    return [(kind or REPLACED, text) for kind, text in parts[:anew]] + parts[anew:]


def _answer_text(parts: list[_KindAndText]) -> str:
    """Join the parts that are the answer, with a space or a line break for each part set aside."""
    texts = []
    for kind, text in parts:
        if not kind:
            texts.append(text)
        else:
            texts.append("\n" if kind == OUTSIDE else " ")
    return "".join(texts)


def _asides(parts: list[_KindAndText]) -> tuple[_KindAndText, ...]:
    """Return each kind of text that was set aside, with all its text joined, unless it is blank."""
    texts_by_kind: dict[str, list[str]] = {}
    for kind, text in parts:
        if kind:
            texts_by_kind.setdefault(kind, []).append(text)
    joined = {kind: "".join(texts).strip() for kind, texts in texts_by_kind.items()}
    return tuple((kind, text) for kind, text in joined.items() if text)


def _has_reasoned(turn: list[_Piece]) -> bool:
    """Return whether a turn has markers of reasoning, and the last of them closes the reasoning."""
    roles = [piece.role for piece in turn if piece.role in ("think", "said")]
    return bool(roles) and roles[-1] == "said"


@cache
def _markers() -> re.Pattern[str]:
    """Return one regex for all markers. The number of the group that matches tells the row."""
    return re.compile("|".join(f"({spelling})" for _, spelling in _FORMATS))


def _pieces(text: str, prompts: list[str]) -> Iterator[_Piece]:
    """Cut a text into echoes of these prompts, markers, and the ordinary text between them."""
    if not prompts:
        yield from _cut_at_markers(text)
        return
    longest_first = "|".join(map(re.escape, sorted(prompts, key=len, reverse=True)))
    for number, part in enumerate(re.split(rf"(?<!\w)({longest_first})", text)):
        is_prompt = number % 2 == 1  # The split puts each prompt between two other parts.
        if is_prompt:
            yield _Piece("prompt", part)
        else:
            yield from _cut_at_markers(part)


def _cut_at_markers(text: str) -> Iterator[_Piece]:
    """Yield a text's markers with their roles, and the text around them, which may be empty."""
    start = 0
    for marker in _markers().finditer(text):
        role, _ = _FORMATS[(marker.lastindex or 0) - 1]
        yield _Piece("text", text[start : marker.start()])
        yield _Piece(role, marker[0])
        start = marker.end()
    yield _Piece("text", text[start:])


def _with_reasoning_closed(pieces: list[_Piece]) -> list[_Piece]:
    """Return the pieces with an end added to open reasoning, if answer tags end the text.

    So "<think>A cat?<answer>bus</answer>" is read as if "</think>" stood before "<answer>".
    """
    last_at = {piece.role: at for at, piece in enumerate(pieces)}
    roles = ("said", "think", "answer", "answered")
    said, think, answer, answered = (last_at.get(role, -1) for role in roles)
    if said < think < answer < answered and not _has_words(pieces[answered:]):
        return [*pieces[:answer], _Piece("said", ""), *pieces[answer:]]
    return pieces


def _role_words_are_labels(pieces: list[_Piece]) -> bool:
    """Return whether words such as "Human:" are labels in the answer, and not turns of a chat.

    They are if a line that ends in a colon leads in to them. They also are if other labels such as
    "Animal:" stand among them, none of them repeats, and nothing starts a turn of the model.
    """
    # The roles "model" and "other" are those of a template's tokens, such as <|user|>. The roles
    # that end in "word" are those of plain words. After a real token, such words are turns too.
    first_word = _first(pieces, "other word", "model word")
    if first_word == len(pieces) or _first(pieces, "other", "model") < first_word:
        return False
    if re.search(_LEAD_IN, _ordinary_text(pieces[:first_word])[-200:]):
        return True
    role_words = [piece.text.strip() for piece in pieces if piece.role.endswith(" word")]
    has_model_turn = _first(pieces, "model") < len(pieces)
    if has_model_turn or len(set(role_words)) < len(role_words):
        return False
    return bool(re.search(_OTHER_LABEL, _ordinary_text(pieces)))


def _role_words_as_text(pieces: list[_Piece]) -> list[_Piece]:
    """Return the pieces with each word such as "Human:" made ordinary text, and not a marker."""
    return [
        piece._replace(role="text") if piece.role.endswith(" word") else piece for piece in pieces
    ]


def _ordinary_text(pieces: list[_Piece]) -> str:
    """Join the pieces that are neither markers nor prompts."""
    return "".join(piece.text for piece in pieces if piece.role == "text")


def _has_words(pieces: list[_Piece]) -> bool:
    """Return whether any piece is ordinary text that is not blank."""
    return any(piece.is_words for piece in pieces)


def _has_ending(pieces: list[_Piece]) -> bool:
    """Return whether any piece is a marker that ends a turn or ends reasoning."""
    return any(piece.role in ("end", "said") for piece in pieces)


def _first(pieces: list[_Piece], *roles: str, start: int = 0) -> int:
    """Return the position of the first piece from `start` whose role begins with one of these.

    So "model" also finds "model word". If there is no such piece, return the number of pieces.
    """
    for at in range(start, len(pieces)):
        if pieces[at].role.startswith(roles):
            return at
    return len(pieces)


def _turn_start(pieces: list[_Piece]) -> int | None:
    """Return the position of the piece that starts the model's turn, after any echo of the prompt.

    Return None if the text before the echo could as well be the answer as a system prompt.
    """
    first = _first(pieces, "other", "model", "prompt", "think", "answer")
    if first == len(pieces) or pieces[first].role in ("think", "answer", "answered"):
        return 0
    reply = _first(pieces, "model", start=first)
    prompt = _first(pieces, "prompt", start=first)
    if first == reply:
        return reply + 1 if _is_unknown_prompt(pieces[:reply], pieces[reply]) else 0
    if not _is_preamble(pieces[:first]):
        has_whole_exchange = prompt < reply < len(pieces)
        if not has_whole_exchange or _has_ending(pieces[:first]) or _starts_in_reasoning(pieces):
            return 0
        if first < prompt and not _opens_with_token(pieces):
            return None  # This may be an answer, and then a turn that the model invented.
    if prompt >= reply:
        return min(reply + 1, len(pieces))
    return _start_after_prompt(pieces, first, prompt, reply)


def _is_preamble(pieces: list[_Piece]) -> bool:
    """Return whether the text of these pieces, without tags, is blank or like a system prompt."""
    without_tags = re.sub(r"</?[\w:-]{1,30}>", "", _ordinary_text(pieces))
    return bool(re.fullmatch(_PREAMBLE, without_tags.strip()))


def _is_unknown_prompt(lead: list[_Piece], model_marker: _Piece) -> bool:
    """Return whether the pieces before the model's marker echo a prompt that we were not given.

    They do if they are a preamble. Otherwise they must not hold the end of a turn or of reasoning,
    and either the marker must be a special token, or they must hold a question or a blank to fill.
    """
    if _is_preamble(lead):
        return True
    text = _ordinary_text(lead)
    is_asked = model_marker.role == "model" or "?" in text or "___" in text
    return is_asked and not _has_ending(lead)


def _opens_with_token(pieces: list[_Piece]) -> bool:
    """Return whether a text opens with a special token, such as "<s>", before any words."""
    return pieces[1].role == "token" and not pieces[0].is_words


def _start_after_prompt(pieces: list[_Piece], first: int, prompt: int, reply: int) -> int:
    """Return where the model's turn starts, in a text that echoes a prompt that we know.

    The echo starts at `first`, the prompt is at `prompt`, and the model's marker is at `reply`. The
    turn starts after that marker. It starts right after the prompt if the marker is missing, or if
    the model has answered before the marker, which then belongs to a turn that it invented.
    """
    if "system" in pieces[first].text.lower():  # The user's prompt comes after the system's.
        prompt = max(at for at in range(prompt, reply) if pieces[at].role == "prompt")
    next_turn = _first(pieces, "other", "model", start=prompt)
    after_prompt = pieces[prompt:next_turn]
    has_ended = first == prompt and _has_ending(after_prompt)
    has_answered = _has_words(after_prompt) and (has_ended or next_turn != reply)
    if has_answered or reply == len(pieces):
        return prompt + 1
    return reply + 1


def _starts_in_reasoning(turn: list[_Piece]) -> bool:
    """Return whether a turn closes reasoning that it never opened, because the template did."""
    first = _first(turn, "think", "said", "model")
    return first < len(turn) and turn[first].role == "said"


def _turn_length(turn: list[_Piece]) -> int:
    """Return how many pieces belong to the model's own turn, before any turn that it invented.

    The turn ends where another speaker starts. Once the model has spoken, it also ends at an end
    token or a new marker of the model, if more words follow. Markers inside reasoning do not count.
    """
    is_thinking = _starts_in_reasoning(turn)
    has_spoken = False
    for at, piece in enumerate(turn):
        if piece.role in ("think", "said"):
            is_thinking = piece.role == "think"
        elif is_thinking:
            continue
        elif piece.role.startswith("other"):
            return at
        elif has_spoken and piece.role.startswith(("end", "model")):
            return at if _has_words(turn[at:]) else len(turn)
        elif piece.is_words:
            has_spoken = True
    return len(turn)


def _turn_parts(turn: list[_Piece]) -> list[_KindAndText]:
    """Return the text of each piece of the model's turn with its kind of aside, or "" if none.

    If the turn has answer tags outside its reasoning, only the text inside them is the answer.
    """
    pieces = list(zip(turn, _reasoning_flags(turn), strict=True))
    has_tags = any(piece.role == "answer" and not is_reasoning for piece, is_reasoning in pieces)
    is_in_tags = False
    parts = []
    for piece, is_reasoning in pieces:
        if piece.role == "said":
            is_in_tags = False
        elif piece.role in ("answer", "answered") and not is_reasoning:
            is_in_tags = piece.role == "answer"
        kind = _kind(piece, is_reasoning=is_reasoning, is_outside=has_tags and not is_in_tags)
        parts.append((kind, piece.text))
    return parts


def _reasoning_flags(turn: list[_Piece]) -> list[bool]:
    """Return, for each piece of a turn, whether it is reasoning or a marker of reasoning.

    If a marker closes reasoning that nothing opened, everything before that marker is reasoning.
    """
    flags = []
    is_thinking = False
    unopened_end = 0
    for at, piece in enumerate(turn):
        if piece.role == "said" and not is_thinking:
            unopened_end = at
        if piece.role in ("think", "said"):
            is_thinking = piece.role == "think"
        flags.append(is_thinking or piece.role == "said")
    return [at < unopened_end or flag for at, flag in enumerate(flags)]


def _kind(piece: _Piece, *, is_reasoning: bool, is_outside: bool) -> str:
    """Return the kind of aside that a piece of the model's turn is, or "" if it is the answer.

    `is_outside` says that the turn has answer tags, and that the piece is not inside them.
    """
    if is_reasoning:
        return REASONING
    if piece.role == "prompt":
        return ECHO
    if piece.role != "text":
        return TOKENS
    return OUTSIDE if is_outside else ""


def _tidy(text: str) -> str:
    r"""Return a text without LaTeX, with a space between scripts, and with each loop said once.

    >>> _tidy(r"5\,\text{km}"), _tidy("oven烤箱"), _tidy("no dog and no dog and " * 3)
    ('5 km', 'oven 烤箱', 'no dog and')
    """
    if "\\" in text:
        for spelling, plain in _LATEX_SPELLINGS:
            text = re.sub(spelling, plain, text)
    if not text.isascii():
        text = re.sub(_SCRIPT_CHANGE, " ", text)
    if _may_have_loop(text):
        text = re.sub(_LOOP, r"\1", text)
    return text.strip()


def _may_have_loop(text: str) -> bool:
    """Return whether a text could hold a loop, which spares other texts the slow search for one.

    In any loop, a run of three words occurs three times, or one word stands three times in a row.
    """
    words = text.split()
    triples = Counter(zip(words, words[1:], words[2:], strict=False))
    return any(
        times > 2 or first == second == third for (first, second, third), times in triples.items()
    )
