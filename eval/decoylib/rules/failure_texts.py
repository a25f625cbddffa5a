"""Tells a server's or a harness's failure text, saved as an answer, from a model's answer.

A failure text must be the shape of the whole answer. So "500 service members" is an answer, and so
is a description of a voice that reads out an error.
"""

import re

# Most failure texts open in one of these ways. One that ends in $ must be the whole answer.
_OPENING = r"""(?ix)\[(lmms_eval_|safety_blocked
        |((generation_|request_)?failed|error|timeout|blocked)(\s*[]:\d]|\ (to|by|after|code)\b))
    | fail(ed)?\ to\ (obtain|get|generate)\ (an?\ )?(answer|response) | traceback\ \(most\ recent
    | \{\s*.error.\s*:(?!\s*(null|none|false|0\b|["']{2}))
    | <(na|nan|error)>$ | \#(name\?|n/a|(value|ref|div/0|num|null|spill|calc)!)$
    | (api\ |http\ |server\ |client\ )?(error|exception)(\ code)?([:\s']+\d{3}\b|\s*:|\.?$)
    | [\w.]{1,60}((?-i:Error|Exception))[:(]
    | (an?\ )?(\w+\ )?(error|exception)\ (has\ )?occurred(\s*[:(]|\.?$|\ (while|during|when)\ )
    | (http\S{0,4}\ )?[45]\d\d:?\ ((?-i:[A-Z]+_[A-Z]+|UNAVAILABLE|INTERNAL)\b
        | bad\ (request|gateway) | internal\ (server\ )?error | (client|server)\ error
        | service\ (temporarily\ )?unavailable
        | gateway\ time | too\ many\ requests | not\ found | unauthorized | forbidden\W*$)
    | (request\ (timed\ out|failed) | (connection|internal\ server)\ error | service\ unavailable
        | connection\ (reset|refused)(\ by\ peer)? | (rate\ limit|quota)\ (exceeded|reached))
        (\s*[:.(,]|$|\ (for|with|after)\ )
    | this\ model.s\ maximum\ context | cuda\ (out\ of|error)
    | video\ \S{1,300}\ (can\ not\ load|generate\ failed)
    | can\ not\ infer\ the\ answer\.?$"""
# Each of those openings has one of these in it, so other texts need no search.
_SIGNS_OF_AN_OPENING = (
    *"[<#{_",
    *"error exception fail traceback request connection unavailable internal gateway".split(),
    *("limit", "quota", "cuda", "context", "not ", "unauthorized", "forbidden"),
)
# The other failure texts are a server's messages in plain sentences. One is at most this long.
_LONGEST_MESSAGE = 1000
# A message has one of these words of fault.
_WORDS_OF_FAULT = frozenset(
    """exceed exceeds exceeded exceeding too longer larger greater more most must reduce shorten
    reached invalid incorrect missing expired not no unable cannot failed failure error overloaded
    unavailable busy later again retry timeout timed blocked filtered denied insufficient
    unsupported bad exhausted requested needs""".split()
)
# It also has one of these terms, which belong to a request and not to a clip or a picture.
_SERVER_TERM = r"""(?ix)\b(
    context[\ _](length|window|size|limit) | max(imum)?[\ _](\w+[\ _])?(tokens|model[\ _]len)
    | (input|prompt|request|messages?)\b[^.]{0,60}\btokens?\b | too\ many\ (\w+\ )?tokens
    | token\ (limit|count) | (input|prompt|request|payload)(\ \w+){0,2}\ too\ (long|large)
    | payload\ size | (image|audio|video|file)(\ size)?\ exceeds\ (\d|the\ (max|limit))
    | api[\ _-]?key | (your|api|current|daily)\ (\w+\ )?(quota|credits?|rate\ limit|balance)
    | rate[\ _-]limit(ed|\w*\ (reached|exceeded|of)) | too\ many\ requests | check\ quota
    | (server|model|backend)\ (is\ |was\ )?(\w+ly\ )?(overloaded|unavailable|busy)
    | server\ (had|encountered|returned) | upstream\ (connect|request|server|error)
    | model\ [`'"]?[\w./:-]*[`'"/\d][\w./:`'"-]*\ (does\ not\ exist|(was\ |is\ )?not\ found)
    | content\ (management\ |safety\ )?(filter|policy) | model\ output\ limit
    | \w+_(error|exceeded|not_found|quota)\b | (un(supported|known)|invalid)\ (parameter|value)
    | no\ audio\ stream\ found | mmproj | max\ retries
    | (read|request|connection)\ timed\ out
    | deadline\ exceeded | process(ing)?\ (your|the)\ request\b.{0,80}\b(later|retry)
    )
    | \(s\)\ may\ be\ provided
    | ^\W*(<!doctype\ html|<html|"?(object|type|status)"?:\ ?"error"|"?detail"?:\ ?"not\ found)
"""
# It has none of these words, by which an answer tells what a clip or a picture holds.
_REPORTING = r"""(?ix)\b(says?|said|saying|explains?|announces?|mentions?|reads|shows|displays
    |displaying|showing|hear|heard|speaker|speaks|talks|voice|narrator|subtitle|screen|according
    |man|woman|someone|person|he|she)\b"""


def is_failure_text(text: str) -> bool:
    """Return whether a saved text is the message of a failed request, and no answer.

    >>> [is_failure_text(text) for text in ("Prompt is too long.", "A long, low hum.")]
    [True, False]
    """
    lowered = text.lower()
    if any(sign in lowered for sign in _SIGNS_OF_AN_OPENING) and re.match(_OPENING, text):
        return True
    return _is_server_message(text)


def _is_server_message(text: str) -> bool:
    """Return whether a short text speaks of a request's fault, and not of a clip or a picture."""
    if len(text) > _LONGEST_MESSAGE:
        return False
    if _WORDS_OF_FAULT.isdisjoint(re.findall("[a-z]+", text.lower())):
        return False
    return bool(re.search(_SERVER_TERM, text)) and not re.search(_REPORTING, text)
