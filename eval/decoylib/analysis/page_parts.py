"""Joins the HTML, the style sheet and the scripts in pages/ into one file that needs no network."""

import json
import re
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from ..base.records import Row, read_text

_FOLDER = Path(__file__).with_name("pages")
_SHARED_SCRIPTS = ("elements.js", "players.js", "place.js", "headings.js")


def files() -> list[Path]:
    """Return the files from which pages are made."""
    return sorted(_FOLDER.iterdir())


def page(template: str, scripts: Sequence[str], data: Row, **slots: str) -> str:
    """Return a whole page, whose body is a template with HTML in place of each @SLOT@.

    The named scripts run in order after the shared ones, and know `data` by that name.
    """
    slots["STYLE"] = _read("style.css")
    slots["TERMS"] = _read("terms.html")
    slots["SCRIPT"] = "\n".join(map(_read, (*_SHARED_SCRIPTS, *scripts)))
    slots["DATA"] = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    outline = _read("frame.html").replace("@TEMPLATE@", _read(template))
    # All the slots are filled in one pass, so a user's text that looks like a slot stays as it is.
    return re.sub("@([A-Z]+)@", lambda slot: slots[slot[1]], outline)


def warnings(texts: Iterable[str]) -> str:
    """Return a paragraph of HTML for each warning."""
    return "\n".join(f"<p class=warning>{escape(text)}</p>" for text in texts)


def _read(name: str) -> str:
    return read_text(_FOLDER / name)
