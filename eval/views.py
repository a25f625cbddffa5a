"""The report's plain names, and the address of the cases behind each of its numbers."""

from collections.abc import Iterable, Mapping
from itertools import product
from urllib.parse import urlencode

import otc_counts
from event_scores import hit_labels as hit_labels
from records import Row, fingerprint
from tasks import TASKS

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


def of_rate(task: str, row: Row, *, whole: bool = False) -> str:
    """Return the view behind a row of a summary, or with `whole`, behind its n.

    A difference leads to all that it is made of.
    """
    measure = TASKS[task].measures[row.get("metric") or row["label"]]
    kinds = product(row.get("operation", "").split("-"), measure.about.split() or [""])
    columns = [
        column(" ".join(kind).strip(), condition)
        for kind in kinds
        for condition in row["condition"].split("-")
    ]
    filters = {"model": row["model"]}
    if measure.unit:
        filters |= {"unit": measure.unit} | ({"each": "2"} if whole else {})
    if measure.labels and not whole:
        if len(columns) == 1:
            return view(task, {columns[0]: measure.labels}, **filters)
        filters["label"] = "|".join(measure.labels)
    return view(task, None, **filters, condition="|".join(columns))


def way(case: Row) -> str:
    """Return a name for an answer's text with its label under each rule, if the rules differ."""
    labels = [label_name(label) for label in (case["rules"] or {}).values()]
    return fingerprint([case["text"], labels]) if labels else ""


# Kept for programs written against earlier releases.


def of_events(row: Row) -> str:
    return of_rate("events", row)


def of_clash(row: Row) -> str:
    return of_rate("clash", row)
