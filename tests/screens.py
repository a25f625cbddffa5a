"""Runs that answer by chance, perhaps with a planted effect, and what `diagnose` says of them."""

import random
from pathlib import Path

import decoybench
from helpers import copy, ost_release, read, reference, write

SOURCES = ["guitar", "train", "violin", "bell", "goat", "drum"]
DONORS = ["rain", "siren", "clapping", "dog barking", "footsteps"]
PICTURE_CAUSES = "overridden from_picture copied_subtitle undecided lost".split()
PICTURE_CAUSES += ["needs_hidden_part", "patch_on_target", "disturbed"]


def suite_with_fields(task, clusters=510):
    """Write a suite whose clusters have the field `planted` and some idle ones, and load it."""
    rng = random.Random(0)
    if task == "otc":
        copy(reference("otc-release") / "data", Path("data"))
        paths, key = [Path("data/requests.jsonl")], "target_id"
    else:
        ost_release(Path(), clusters)
        paths, key = [Path("data/audio_event.jsonl"), Path("data/clash.jsonl")], "group_id"
    fields = {}
    for path in paths:
        rows = read(path)
        for row in rows:
            drawn = {
                "planted": rng.choice("ab"),
                "seconds": rng.random(),
                "site": rng.choice("abcde"),
            }
            drawn |= {"source_sound": rng.choice(SOURCES), "donor_sound": rng.choice(DONORS)}
            of_cluster = fields.setdefault(row.get(key, row.get("id")), drawn)
            row |= {name: of_cluster[name] for name in drawn if name in row or "sound" not in name}
        write(path, rows)
    suite = decoybench.load(task, draws=2, **{"cohort": "new_500"} if task == "otc" else {})
    rows = {row.get("id") or row["request_id"]: row for path in paths for row in read(path)}
    return suite, rows


def text(task, question, row, fails):
    """Return an answer. Each call of `fails` says whether one thing in it is wrong."""
    if task == "otc":
        names = [row["target_category"], row["donor_category"] or "lamp"]
        return names[fails() != (question.condition == "donor-check")]
    if task == "clash":
        return "46%" if fails() else "64%"
    there = {"source": row["operation"] == "MIX", "donor": "donor_sound" in row, "control": False}
    if task == "probes":
        return "Yes." if there[question.id.rpartition("__")[2]] != fails() else "No."
    roles = [role for role in ("source", "donor") if f"{role}_sound" in row]
    heard = [row[f"{role}_sound"] for role in roles if there[role] != fails()]
    return f"I hear {' and '.join(heard or ['wind'])}."


def screens(task, times, *, factor=0.0, picture=0.0, clusters=510):
    """Yield the screen of each of some runs that fail in 30% of their answers.

    `factor` is added to that where `planted` is a, and `picture` under the decoy's condition. In
    half of the clusters, all the answers under one condition fail together.
    """
    suite, rows = suite_with_fields(task, clusters)
    questions = suite.questions(audio_only=True)
    rng = random.Random(1)
    for _ in range(times):
        shared = {}
        answers = []
        for question in questions:
            row = rows[question.id if task == "otc" else question.id.partition("__")[0]]
            cluster = row.get("target_id") or row.get("group_id") or row["id"]
            drawn = rng.random() if rng.random() < 0.5 else None
            luck = shared.setdefault((cluster, question.condition), drawn)
            rate = 0.3 + (factor if row["planted"] == "a" else 0)
            rate += picture if question.condition in ("av", "T") else 0

            def fails(luck=luck, rate=rate):
                return (luck or rng.random()) < rate

            answers.append(question.row(text(task, question, row, fails)))
        yield " ".join(str(suite.score(answers).diagnose()).split())


def names_a_factor(screen, factor=""):
    return f" answers by {factor}" in screen


def blames_the_picture(screen):
    is_largest = any(f"largest cause is {cause}" in screen for cause in PICTURE_CAUSES)
    return is_largest or "more than chance (p" in screen
