"""The report's plain names, and the address of the cases behind each of its numbers."""

from collections.abc import Iterable, Mapping
from itertools import product
from urllib.parse import urlencode

import event_scores
import otc_counts
from records import Row

CONDITIONS = {"av": "with video", "audio_only": "audio only", "audio_only-av": "both"}
_RENAMED = {"unknown": "UNKNOWN", "ambiguous": "both"}
OTC_LABELS = [_RENAMED.get(label, label) for label in otc_counts.LABELS]
Wanted = Mapping[str, str | Iterable[str]]  # a label, or any of several, by column


def label_name(label: str) -> str:
    """Return an OTC class by its plain name, and any other label as it is.

    >>> label_name("strict_donor"), label_name("ambiguous_both"), label_name("subtitle")
    ('donor', 'both', 'subtitle')
    """
    own = otc_counts.LABEL.get(label, label)
    return _RENAMED.get(own, own)


def column(kind: str, condition: str) -> str:
    """Return the name of a case's column, from an item's kind and an OST condition."""
    return ", ".join(filter(None, ("" if kind == "CLASH" else kind, CONDITIONS.get(condition))))


def view(task: str, wanted: Wanted | None = None, **filters: str) -> str:
    """Return the address of a view of the case browser.

    >>> view("otc", {"T": "donor", "G": ["other", "both"]}, model="m")
    '#cases?task=otc&model=m&is.T=donor&is.G=other%7Cboth'
    """
    labels = {
        f"is.{name}": own if isinstance(own, str) else "|".join(own)
        for name, own in (wanted or {}).items()
    }
    return f"#cases?{urlencode({'task': task} | filters | labels)}"


def hit_labels(metric: str) -> list[str]:
    """Return the labels of the descriptions that count toward one of the sound shares."""
    rows = (
        {"source_reported": source, "donor_reported": donor}
        for source, donor in product((True, False), repeat=2)
    )
    return [event_scores.label(row) for row in rows if event_scores.hits(metric, row)]


def of_events(row: Row) -> str:
    """Return the view behind a row of the sound summary. A difference leads to all of its cases."""
    wanted = {}
    if row["metric"] in event_scores.SHARES:
        wanted[column(row["operation"], row["condition"])] = hit_labels(row["metric"])
    return view("events", wanted, model=row["model"])


def of_clash(row: Row) -> str:
    return view("clash", {CONDITIONS[row["condition"]]: row["label"]}, model=row["model"])
