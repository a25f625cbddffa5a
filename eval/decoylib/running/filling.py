"""Filling one predictions file: resume it, prove that the media arrive, and ask what it lacks."""

from collections import Counter
from contextlib import suppress
from functools import partial

from ..base import console
from ..base.console import plural
from ..base.records import Row
from ..scoring import gate
from ..scoring.sources import unmade_checks
from . import journal, proofs, remedies, streaming
from .adapters import Adapter
from .asking import Asker
from .chat_format import Query
from .chat_server import ChatModel
from .journal import Journal
from .requests import Request
from .retries import OutOfTokens
from .run_plan import RunPlan


def fill(plan: RunPlan, model: ChatModel | Adapter) -> int:
    """Ask what the plan's file still lacks, and return the exit status."""
    with journal.opened(plan.output, plan.task.rows) as saved:
        _resume(plan, saved)
        asker = Asker(plan, model.ask, saved)
        has_asked = _ask_under_each_cap(asker, model)
        if plan.served_as:  # The user can confirm the name of a run that is complete, too.
            saved.add_to_record(asker.served_name.recorded)
    ending = "." if has_asked else "; there was nothing to ask."
    console.show(
        f"{plan.output} has {len(saved.rows):,} of {len(plan.questions):,} answers{ending}"
    )
    _report_refused_caps(asker)
    _report_failures(asker)
    return 1 if asker.failures else 0


def _resume(plan: RunPlan, saved: Journal) -> None:
    """Read the saved answers, having checked that they are of this run and this suite."""
    saved.agree("settings", plan.settings)
    if media := plan.suite.media_record():
        saved.agree("media", media)
    gate.check_suite(saved.record, plan.suite, plan.output)
    saved.record.setdefault("suite", plan.suite.recorded())
    saved.load({question.item.key for question in plan.questions})


def _ask_under_each_cap(asker: Asker, model: ChatModel | Adapter) -> bool:
    """Ask what is lacking under each token cap in turn. Return whether anything was asked."""
    plan = asker.plan
    has_asked = False
    for cap in plan.caps.in_turn:
        questions = asker.lacking(cap)
        if not questions:
            continue
        proofs.check_media(questions, may_skip=plan.skips_proofs)
        if isinstance(model, Adapter):
            _load_adapter(model, cap, asker)
        if has_asked:
            cut_off = plural(len(questions), "cut-off answer")
            console.note(f"asking again for {cut_off}, with up to {cap:,} tokens")
        else:
            _begin_record(asker, questions, is_adapter=isinstance(model, Adapter))
        has_asked = True
        asker.ask_all(questions, cap)
        if isinstance(model, Adapter) and not model.takes_cap:
            break
    return has_asked


def _load_adapter(adapter: Adapter, cap: int | None, asker: Asker) -> None:
    """Load an adapter for a cap, and record what it says of its model. That must not change."""
    first_cap = asker.plan.caps.first
    adapter.load(first_cap, cap)
    if not adapter.takes_cap:
        asker.saved.record["settings"]["decoding"].pop("max_tokens", None)
    asker.saved.agree("adapter", adapter.about, excused=(first_cap, cap))


def _begin_record(asker: Asker, questions: list[Request], *, is_adapter: bool) -> None:
    """Prove that the media arrive, and save the run record before any answer.

    The proofs are not repeated if only a new cap is to be tried. A check that was skipped for
    earlier answers stays skipped.
    """
    saved = asker.saved
    if any(question.item.key not in saved.rows for question in questions):
        saved.record |= _checks(asker, is_adapter=is_adapter) | unmade_checks(saved.record)
    saved.record |= asker.served_name.recorded
    saved.save_record()


def _checks(asker: Asker, *, is_adapter: bool) -> Row:
    """Return the record's proofs that the media arrive. An image given to an adapter needs none."""
    plan = asker.plan
    if plan.skips_proofs:
        return proofs.unproven(plan.questions, plan.route, "skipped")
    if is_adapter and not plan.task.has_clips:
        return {}
    send = partial(_send_with_enough_tokens, asker)
    return proofs.prove(plan.questions, plan.route, send, plan.retries, is_adapter=is_adapter)


def _send_with_enough_tokens(asker: Asker, query: Query) -> Row:
    """Send a proof's request under its usual cap, and under larger ones if that runs out."""
    if query.is_for_note:
        with suppress(OutOfTokens):
            return asker.send(query, streaming.NOTE_CAP)
        query = query._replace(is_for_note=False)
    caps = asker.plan.caps
    *smaller_caps, largest_cap = dict.fromkeys([caps.first, *caps.in_turn])
    for cap in smaller_caps:
        with suppress(OutOfTokens):
            return asker.send(query, cap)
    return asker.send(query, largest_cap)


def _report_refused_caps(asker: Asker) -> None:
    """Say which answers stay cut off because the server takes no larger cap."""
    kept = [question for question in asker.refused_caps if question not in asker.failures]
    if kept:
        console.note(
            f"note: kept {plural(len(kept), 'cut-off answer')}, since the server takes no larger "
            f'token cap. It says "{asker.refused_caps[kept[0]]}".\n  {remedies.MORE_CONTEXT}'
        )


def _report_failures(asker: Asker) -> None:
    """Say how many questions failed, and what to do, once for each remedy."""
    for remedy, count in Counter(map(remedies.for_failure, asker.failures.values())).items():
        console.note(f"{plural(count, 'question')} failed, as shown above.\n  {remedy}")
