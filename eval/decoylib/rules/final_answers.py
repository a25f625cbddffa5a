"""The final answer: a saved text without what chat templates and reasoning leave around it.

Every format is a row of _FORMATS, which says what its marker does. The text is then read in
three steps: find where the model's turn starts, where it ends, and what in it is no reasoning.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

# The benchmarks' own prompts, whose echo is known even without a suite.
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

ECHO, INVENTED = "an echo of the prompt", "an invented turn"
REASONING, TOKENS, OUTSIDE = "reasoning", "special tokens", "text outside the answer tags"

_OPENS = r"(?:<\|(?:im_start|start|BOT)\|>|<start_of_turn>|<\|turn>|<seed:bos>|<extra_id_1>|<role>)"
_HEADER = r"<\|(?:start_header_id|header_start|start_of_role)\|>"
_HEADER_END = r"<\|(?:end_header_id|header_end|end_of_role)\|>"
_LINE = r"(?:^|(?<=\n)|(?<=>))[ \t]{0,8}"
_THOUGHT = (
    r"(?:\w{1,20}:)?(?:think|thinking|thoughts?|reason|reasoning|analysis|reflection|scratchpad)"
    r"(?::[\w.-]{1,40})?"
)
_ANSWER = r"(?:answer|final_answer|final|conclusion|response|solution)"

_KIMI = r"<\|{}\|> ?{} ?<\|sep\|>".format

# What a marker does, and its spellings. Of two rows that fit at one place, the first counts.
_FORMATS = (
    # Reasoning starts.
    ("think", rf"(?i:<{_THOUGHT}>|\[think\])|◁think▷"),
    ("think", r"<\|(?:begin_of_thought|START_THINKING|think|inner_prefix)\|>|<unused94>"),
    ("think", r"<\|channel\|>(?:analysis|commentary)(?:<\|message\|>)?|<\|channel>thought"),
    ("think", r"(?:^|assistant)analysis(?=[A-Z])"),  # harmony, decoded without its tokens
    ("think", _KIMI("open", "think")),
    ("think", r"(?:^ ?|(?:<\|start\|>)?assistant )to=self(?:<\|message\|>)?"),
    ("think", r"<SUMMARY>|<CAPTION>"),  # LLaVA-CoT's stages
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
    # Tags that hold the answer.
    ("answer", rf"(?i:<{_ANSWER}>)|<\|(?:begin_of_solution|START_RESPONSE)\|>"),
    ("answered", rf"(?i:</{_ANSWER}>)|<\|(?:end_of_solution|END_RESPONSE)\|>"),
    ("answer", _KIMI("open", "response")),
    ("answered", _KIMI("close", "response")),
    ("token", _KIMI("(?:open|close)", r"message[^<]{0,40}")),
    # The model's turn starts: by a token, or by the word that is left of one.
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
    # Another's turn starts.
    ("other", rf"{_OPENS}(?i:user|system|developer|human)|{_HEADER}\w{{1,12}}{_HEADER_END}"),
    ("other", r"(?i:<[|｜](?:im_)?(?:user|system|human)(?:_token)?[|｜]>|\[\|(?:user|system)\|\])"),
    ("other", r"\[INST\]|\[SYSTEM_PROMPT\]|<<SYS>>|<用户>|<reserved_106>|<extra_id_0>System"),
    ("other word", rf"\bUSER ?:|{_LINE}(?:(?:### ?)?[Uu]ser ?:|(?:[Uu]ser|system)\n)"),
    ("other word", r"(?<=[.?!])(?: ?User:|user\n)|### ?(?:Human|Instruction|System):"),
    # "Human: speech" may be a line of a list, so these need a question or a reply after them.
    ("other word", rf"{_LINE}(?i:human|system) ?:(?=.{{0,300}}\?|(?s:.){{0,2000}}?(?i:assistant))"),
    ("text", r"\AQ(?:uestion)?:[^<]*"),  # an answer that is all questions and replies is one turn
    ("other word", r"(?<=[^:\n])\n{1,3}Q(?:uestion)?:(?=.{0,300}\n{1,3}A(?:nswer)?:)"),
    # A turn ends.
    ("end", r"<\|(?:im_end|eot_id|eom_id|eot|end|return|endoftext|end_of_text|end_of_turn)\|>"),
    ("end", r"</s>|<eos>|<end_of_(?:turn|utterance)>|<turn\|>|<seed:eos>|\[\|endofturn\|\]"),
    ("end", r"<[|｜]end[▁_]of[▁_]sentence[|｜]>|<\|(?:END_OF_TURN_TOKEN|EOT)\|>"),
    ("end", r"\[END FINAL RESPONSE\]"),
    # Any other special token, and a terminal's colour codes.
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
# Unmarked text before the first turn that is no answer: a system prompt, or the prompt's label.
_PREAMBLE = (
    r"(?s)\W*(?:(?:You are (?:an?|the|[A-Z]\w+)|A chat between|Below is an|The following is a"
    r"|Answer the question|Cutting Knowledge|Knowledge cutoff|(?:\w+ )?\w+: *\Z).*)?"
)
_BARE_THOUGHT = r"\s*thought\n"  # Gemma's, decoded without its tokens
_SHORT_ANSWER = r"(?:[^\s.!?]+(?:\.\d\S*)? ?){1,12}+[.!]?(?:\s*<[^<>]{1,30}>)?"
_NO_BOUNDARY = (
    "its reasoning runs into its answer with no boundary; decode with skip_special_tokens=False, "
    "or start the server with a reasoning parser"
)
_LEAD_IN = r"\w \w[^\n]*:\s*\Z"
_OTHER_LABEL = r"(?im)^[-*\s]{0,6}(?!(?:q|a|question|answer|options|context):)[a-z][\w ]{0,24}: \S"
_SPELLINGS = (
    (r"\\(?:text(?:bf|it|rm|tt)?|math(?:rm|bf|it)|mbox|emph)\{([^{}]{0,200})\}", r"\1"),
    (r"\\!", ""),
    (r"\\(?:[,;: ()\[\]]|q?quad\b)", " "),
    (r"\\([%$&#])", r"\1"),
    (r"\A[\s$]{0,9}\\boxed\{([^{}]{1,200})\}[\s$.]{0,9}\Z", r"\1"),
)
_OTHER_SCRIPT = "[\u0400-\u1cff\u2e80-\ud7ff]"
_SCRIPT_CHANGE = f"(?<=[A-Za-z0-9])(?={_OTHER_SCRIPT})|(?<={_OTHER_SCRIPT})(?=[A-Za-z0-9])"
_LOOP = r"(?<!\S)(?!000\b)(\S.{0,200}?)(?:\s{1,4}\1(?!\S)){3,}+"  # not the groups of a number


class Final(NamedTuple):
    text: str
    aside: tuple[tuple[str, str], ...] = ()  # each kind of text that was set aside, and that text
    fault: str = ""  # why there is no telling what the model's answer is
    has_reasoned: bool = False  # it reasoned, and to the end


class _Piece(NamedTuple):
    """A marker, a prompt, or the text between them."""

    role: str  # as in _FORMATS, or "prompt" or "text"
    text: str

    @property
    def is_words(self) -> bool:
        return self.role == "text" and bool(self.text.strip())


def read(text: str, prompts: Sequence[str] = ()) -> Final:
    """Return the final answer in a saved text. `prompts` are what the model was sent.

    >>> read("USER: What is it? ASSISTANT: <think>A cat?</think>A bus.</s>").text
    'A bus.'
    >>> read("A bus.<|im_end|>").aside
    (('special tokens', '<|im_end|>'),)
    """
    known = (*prompts, OTC_PROMPT, DONOR_PROMPT, EVENTS_PROMPT)
    echoed = [prompt.strip() for prompt in known if prompt.strip() and prompt.strip() in text]
    if not echoed and not any(map(text.lower().__contains__, _SIGNS_OF_A_MARKER)):
        return Final(_tidy(text))
    if thought := re.match(_BARE_THOUGHT, text):
        if re.fullmatch(_SHORT_ANSWER, rest := text[thought.end() :].strip()):
            return Final(read(rest).text, ((TOKENS, thought[0].strip()),))
        return Final("", fault=_NO_BOUNDARY)
    pieces = _closed(list(_pieces(text, echoed)))
    pieces = pieces if echoed else _labels_as_text(pieces)
    start = _turn_start(pieces)
    if start is None:
        return Final("", fault="the text before the echoed prompt may be the answer or a preamble")
    end = start + _turn_length(pieces[start:])
    parts = [
        *((ECHO, piece.text) for piece in pieces[:start]),
        *_kinds(pieces[start:end]),
        *((INVENTED, piece.text) for piece in pieces[end:]),
    ]
    aside: dict[str, list[str]] = {}
    for kind, part in parts:
        aside.setdefault(kind, []).append(part)
    said = "".join(part if not kind else "\n" if kind == OUTSIDE else " " for kind, part in parts)
    joined = ((kind, "".join(own).strip()) for kind, own in aside.items())
    steps = [piece.role for piece in pieces[start:end] if piece.role in ("think", "said")]
    listed = tuple((kind, part) for kind, part in joined if kind and part)
    return Final(_tidy(said), listed, has_reasoned=steps[-1:] == ["said"])


@cache
def _markers() -> re.Pattern[str]:
    return re.compile("|".join(f"({spelling})" for _, spelling in _FORMATS))


def _pieces(text: str, prompts: list[str]) -> Iterator[_Piece]:
    longest_first = "|".join(map(re.escape, sorted(prompts, key=len, reverse=True)))
    parts = re.split(rf"(?<!\w)({longest_first})", text) if prompts else [text]
    for number, part in enumerate(parts):
        if number % 2:
            yield _Piece("prompt", part)
            continue
        at = 0
        for marker in _markers().finditer(part):
            yield _Piece("text", part[at : marker.start()])
            yield _Piece(_FORMATS[(marker.lastindex or 0) - 1][0], marker[0])
            at = marker.end()
        yield _Piece("text", part[at:])


def _closed(pieces: list[_Piece]) -> list[_Piece]:
    """Close reasoning that was left open, if whole answer tags end the text."""
    at = {piece.role: number for number, piece in enumerate(pieces)}
    said, think, answer, answered = (at.get(r, -1) for r in ("said", "think", "answer", "answered"))
    if said < think < answer < answered and not any(piece.is_words for piece in pieces[answered:]):
        return [*pieces[:answer], _Piece("said", ""), *pieces[answer:]]
    return pieces


def _labels_as_text(pieces: list[_Piece]) -> list[_Piece]:
    """Take role words for text where a line leads in to them, or they are labels among others."""
    first = _first(pieces, "other word", "model word")
    if first == len(pieces) or _first(pieces, "other", "model") < first:
        return pieces
    lead = "".join(piece.text for piece in pieces[:first] if piece.role == "text")
    lines = "".join(piece.text for piece in pieces if piece.role == "text")
    roles = [piece.text.strip() for piece in pieces if piece.role.endswith(" word")]
    is_no_chat = _first(pieces, "model") == len(pieces) and len(set(roles)) == len(roles)
    if not (re.search(_LEAD_IN, lead[-200:]) or (is_no_chat and re.search(_OTHER_LABEL, lines))):
        return pieces
    return [p._replace(role="text") if p.role.endswith(" word") else p for p in pieces]


def _first(pieces: list[_Piece], *roles: str, start: int = 0) -> int:
    """Return where the next piece is whose role starts with one of these, or else the end."""
    places = range(start, len(pieces))
    return next((at for at in places if pieces[at].role.startswith(roles)), len(pieces))


def _turn_start(pieces: list[_Piece]) -> int | None:
    """Return where the model's turn starts, after any echo; None if that cannot be told."""
    first = _first(pieces, "other", "model", "prompt", "think", "answer")
    if first == len(pieces) or pieces[first].role in ("think", "answer", "answered"):
        return 0
    lead = "".join(piece.text for piece in pieces[:first] if piece.role == "text")
    is_preamble = re.fullmatch(_PREAMBLE, re.sub(r"</?[\w:-]{1,30}>", "", lead).strip())
    reply, prompt = _first(pieces, "model", start=first), _first(pieces, "prompt", start=first)
    is_over = any(piece.role in ("end", "said") for piece in pieces[:first])
    if first == reply:  # only the model's marker shows, and the prompt is none that we know
        is_asked = pieces[first].role == "model" or "?" in lead or "___" in lead
        return first + 1 if is_preamble or (is_asked and not is_over) else 0
    if not is_preamble:
        if is_over or _starts_in_reasoning(pieces) or not prompt < reply < len(pieces):
            return 0
        if first < prompt and not (pieces[1].role == "token" and not pieces[0].is_words):
            return None  # with no start-of-text token, this may be an answer and an invented turn
    if prompt >= reply:
        return min(reply + 1, len(pieces))
    return _after_prompt(pieces, first, prompt, reply)


def _after_prompt(pieces: list[_Piece], first: int, prompt: int, reply: int) -> int:
    """Return where the model's turn starts, in an echo that holds a prompt that we know.

    The model's marker, at `reply`, may be missing, or be that of a turn that it invented.
    """
    if "system" in pieces[first].text.lower():  # go on from its prompt to the user's
        prompt = max(at for at in range(prompt, reply) if pieces[at].role == "prompt")
    following = _first(pieces, "other", "model", start=prompt)
    between = pieces[prompt:following]
    has_ended = first == prompt and any(piece.role in ("end", "said") for piece in between)
    if any(piece.is_words for piece in between) and (has_ended or following != reply):
        return prompt + 1
    return reply + 1 if reply < len(pieces) else prompt + 1


def _starts_in_reasoning(turn: list[_Piece]) -> bool:
    """Return whether the template opened the reasoning, so that the text only closes it."""
    first = _first(turn, "think", "said", "model")
    return first < len(turn) and turn[first].role == "said"


def _turn_length(turn: list[_Piece]) -> int:
    """Return how many pieces come before any turn that the model invented."""
    thinking, has_spoken = _starts_in_reasoning(turn), False
    for at, piece in enumerate(turn):
        if piece.role in ("think", "said"):
            thinking = piece.role == "think"
        elif thinking:
            continue
        elif piece.role.startswith("other"):
            return at
        elif has_spoken and piece.role.startswith(("end", "model")):
            goes_on = any(later.is_words for later in turn[at:])
            return at if goes_on else len(turn)
        has_spoken = has_spoken or piece.is_words
    return len(turn)


def _kinds(turn: list[_Piece]) -> list[tuple[str, str]]:
    """Return each piece of the model's turn with the kind of aside that it is, or "" if none."""
    kinds: list[str] = []
    tagged: list[bool] = []
    thinking, in_tags, settled = False, False, 0
    for piece in turn:
        if piece.role == "said" and not thinking:  # all before it was reasoning
            kinds[settled:] = [REASONING] * (len(kinds) - settled)
            settled = len(kinds)
        if piece.role in ("think", "said"):
            thinking = piece.role == "think"
            kinds.append(REASONING)
        elif thinking:
            kinds.append(REASONING)
        else:
            kinds.append({"text": "", "prompt": ECHO}.get(piece.role, TOKENS))
        if not thinking and piece.role in ("answer", "answered", "said"):
            in_tags = piece.role == "answer"
        tagged.append(in_tags)
    has_tags = any(
        piece.role == "answer" and kind != REASONING
        for piece, kind in zip(turn, kinds, strict=True)
    )
    return [
        (OUTSIDE if has_tags and not inside and not kind else kind, piece.text)
        for piece, kind, inside in zip(turn, kinds, tagged, strict=True)
    ]


def _tidy(text: str) -> str:
    r"""Return text without LaTeX's spacing and wrappers, with scripts apart and each loop once.

    >>> _tidy(r"5\,\text{km}"), _tidy("oven烤箱"), _tidy("no dog and no dog and " * 3)
    ('5 km', 'oven 烤箱', 'no dog and')
    """
    if "\\" in text:
        for spelling, plain in _SPELLINGS:
            text = re.sub(spelling, plain, text)
    if not text.isascii():
        text = re.sub(_SCRIPT_CHANGE, " ", text)
    words = text.split()
    triples = Counter(zip(words, words[1:], words[2:], strict=False))
    if any(times > 2 or a == b == c for (a, b, c), times in triples.items()):  # as any loop has
        text = re.sub(_LOOP, r"\1", text)
    return text.strip()
