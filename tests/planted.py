"""Suites and runs whose labels are planted at random, so that a test can count them by itself."""

import random
from pathlib import Path

import numpy as np
from scipy.stats import norm

from helpers import ost_release, otc_release, read, write

LABELS = ("target", "donor", "unknown", "other", "ambiguous")
FACTS = {"audio": "64%", "subtitle": "forty-six", "both": "64 or 46", "neither": "164"}


def otc_run(path, seed, targets=30, folder=Path()):
    """Write a suite and a run. Return each request's label under the default rule."""
    rng, rows, labels = random.Random(seed), [], {}
    for row in otc_release(folder, targets):
        name = row["request_id"]
        donor = "cat" if "D01" in name else "dog"
        said = {"target": "bus", "donor": donor, "unknown": "unknown", "other": "lamp"}
        said["ambiguous"] = f"bus or {donor}"
        choices = {
            "O": ["target"] * 4 + ["unknown", "other"],
            "G": ["target", "unknown", "other"],
            "donor-check": ["donor"] * 3 + ["unknown", "other"],
        }
        labels[name] = rng.choice(choices.get(name.rpartition("__")[2], [*LABELS, "donor"]))
        rows.append(row | {"answer": said[labels[name]]})
    write(path, rows)
    return labels


def otc_columns(labels, targets):
    """Return each condition's labels as an array, with a row for each target number."""
    pair = ("__D01", "__D02")
    middles = {"O": [""], "G": [""], "T": pair, "N-near": pair, "donor-check": pair}
    return {
        condition: np.array([[labels[f"T{n:04}{m}__{condition}"] for m in own] for n in targets])
        for condition, own in middles.items()
    }


def clash_run(path, seed, groups=12, size=3, folder=Path()):
    """Write a suite of groups of items, and a run. Return each condition's labels, by group."""
    rng, rows = random.Random(seed), ost_release(folder, groups * size)[1]
    manifest = folder / "data/clash.jsonl"
    write(manifest, [r | {"group_id": f"v{n // size:03}"} for n, r in enumerate(read(manifest))])
    labels = [rng.choice([*FACTS, "audio"]) for _ in rows]
    write(path, [row | {"answer": FACTS[label]} for row, label in zip(rows, labels, strict=True)])
    by_item = np.array(labels).reshape(groups, size, 2)
    return {"av": by_item[..., 0], "audio_only": by_item[..., 1]}


def events_run(path, seed, groups=10, folder=Path()):
    """Write a suite and a run. Return whether source and donor are reported, by group."""
    rng, rows, reported = random.Random(seed), [], {}
    ost_release(folder, groups, ("MUTE", "SWAP", "MIX", "CLEAN"))
    for case in sorted(read(folder / "data/audio_event.jsonl"), key=lambda case: case["group_id"]):
        for condition in ("av", "audio_only"):
            source, donor = rng.random() < 0.6, rng.random() < 0.4
            text = ("A guitar plays. " if source else "") + ("A dog barks." if donor else "Wind.")
            rows.append({"id": case["id"], "condition": condition, "description": text})
            reported.setdefault((case["operation"], condition), []).append((source, donor))
    write(path, rows)
    return {key: np.array(own, int).T for key, own in reported.items()}


def probes_run(path, seed, groups=10, folder=Path()):
    """Write a suite of guitars and trains, and a run. Return each answer's label."""
    rng, rows = random.Random(seed), []
    ost_release(folder, groups, ("MUTE", "SWAP", "MIX", "CLEAN"))
    cases = read(manifest := folder / "data/audio_event.jsonl")
    write(manifest, [c | {"source_sound": "train"} if c["group_id"] == "g0" else c for c in cases])
    for case in cases:
        for role in ("source", "control", *["donor"] * ("donor_sound" in case)):
            for condition in ("av", "audio_only"):
                name, answer = f"{case['id']}__{role}", rng.choice(["Yes.", "No.", "Maybe."])
                rows.append({"id": name, "condition": condition, "answer": answer})
    write(path, rows)
    return {(row["id"], row["condition"]): row["answer"] for row in rows}


def draws(n, count=2000):
    return np.random.default_rng(20260930).integers(0, n, (count, n))


def interval(replicates):
    return list(np.quantile(replicates, [0.025, 0.975]))


def rate_interval(hits, cases, drawn):
    """Return SCORING.md's interval of a rate, from each cluster's hits and cases."""
    cases, z = np.broadcast_to(cases, len(hits)), norm.ppf(0.975)
    n, size = cases.sum(), cases[cases > 0].mean()
    rate = hits.sum() / n
    effect = (((hits - rate * cases) ** 2).sum() + size**2 / 2) / (n * rate * (1 - rate) + size / 2)
    worth = n / max(1, effect)
    wilson = np.roots([worth + z**2, -2 * rate * worth - z**2, worth * rate**2])
    bounds = [*wilson, *interval(hits[drawn].sum(1) / cases[drawn].sum(1))]
    return [min(bounds), max(bounds)]


def gap_interval(gaps, cases, drawn, limit=1):
    """Return that of a difference, where every cluster has as many cases."""
    replicates, n = gaps[drawn].mean(1) / cases, cases * len(gaps)
    step = ((gaps**2).sum() + cases**2 / 2) / (abs(gaps).sum() + cases / 2) / n
    around = norm.interval(0.95, gaps.sum() / n, (replicates.var() + 2 * step**2) ** 0.5)
    bounds = np.clip([*around, *interval(replicates)], -limit, limit)
    return [min(bounds), max(bounds)]


def assert_holds(bounds, replicates):
    """Our interval holds NumPy's percentile bootstrap, and is not twice as wide."""
    (low, high), (least, most) = map(float, bounds), interval(replicates)
    assert low - 1e-9 <= least and most <= high + 1e-9 and high - low < 2 * (most - least)


PLANT = {"otc": otc_run, "events": events_run, "clash": clash_run, "probes": probes_run}
