"""Token caps: which ones a run asks with, and finding the largest one that a server takes."""

import re
from collections.abc import Callable
from typing import NamedTuple

from .retries import Refused

DEFAULT_CAPS = (512, 2048, 8192)  # An answer that one of these cuts off is asked with the next.


class Caps(NamedTuple):
    """The token caps of a run. A cap of None leaves the length to the model's own settings."""

    first: int | None  # The run began with this cap, and its record has it.
    in_turn: tuple[int | None, ...]  # This command asks with these, one after the other.


def for_new_run(given: int | None) -> Caps:
    """Return the caps of a run that has no answer yet. `given` is the user's own cap, if any."""
    in_turn = (given,) if given else DEFAULT_CAPS
    return Caps(in_turn[0], in_turn)


def for_resumed_run(given: int | None, first: int | None) -> Caps:
    """Return the caps of a run that began with the cap `first`, and may go on with larger ones.

    A smaller cap is returned as the first, so that it is refused as a changed setting.
    """
    if not first or (given and given < first):
        return Caps(given, (given,))
    wanted = (given,) if given else DEFAULT_CAPS
    return Caps(first, tuple(cap for cap in wanted if cap >= first) or (first,))


def likely_limits(refusal: Refused, prompt_tokens: int) -> set[int]:
    """Return the caps around those that a refusal's numbers suggest. They only shorten a search.

    A number may be the limit on the answer, or on the prompt and the answer together.
    """
    numbers = map(int, re.findall(r"\d{3,7}", str(refusal)))
    limits = {limit for number in numbers for limit in (number, number - prompt_tokens)}
    return {limit + step for limit in limits for step in (-1, 0, 1)}


def search(finishes: Callable[[int], bool], caps: range, likely: set[int]) -> bool:
    """Try these caps until an answer comes to its end, or the server takes no larger one.

    `finishes` asks under one cap, and returns whether the answer came to its end. Return whether
    one did. The likely caps are tried first, from the top, since a refusal costs no tokens.
    """
    while caps:
        cap = max((cap for cap in likely if cap in caps), default=caps[len(caps) // 2])
        try:
            if finishes(cap):
                return True
            caps = range(cap + 1, caps.stop)
        except Refused:
            caps = range(caps.start, cap)
    return False
