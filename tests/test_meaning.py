"""The matchers read meaning, not sentences; every cue earns its row; one signature, one score."""

import json
import re
import sys

import pytest

import clash_scores
import cue_table
import decoybench
import event_scores
import loading
import object_answers
import sound_claims
import sound_lexicon
from agreement import verdicts
from helpers import ROOT, cli, ok, ost_release, read, reference, write
from records import fingerprint


def holds(case, load):
    """Return whether a case of the cue table comes out as it says, under a copy of the matchers."""
    label, text = case[2:].replace("\\n", "\n").split(" | ")
    if label.startswith("["):
        verdict = load("object_answers").Matcher().read(text)
        found = label[1:-1] in verdict.offered or (label == "[unknown]" and verdict.refusal != "")
    else:
        found = load("sound_claims").judge(text, [label], sound_lexicon.load()).reported
    return found == (case[0] == "+")


@pytest.mark.parametrize("cue", cue_table.CUES, ids=lambda cue: f"{cue.kind}: {cue.name}")
def test_a_cue_decides_its_example_and_spares_its_counter_example(cue):
    assert {cue.example[0], cue.counter_example[0]} == {"+", "-"}
    assert holds(cue.example, __import__) and holds(cue.counter_example, __import__)
    prefix = f"without_{cue_table.CUES.index(cue)}"
    load = loading.importer(prefix)
    load("cue_table").CUES.remove(cue)
    assert not holds(cue.example, load)
    sys.meta_path.pop(0)


def labelled(key):
    paths = [*sorted((ROOT / "tests/cases").iterdir()), *sorted(reference("cases").glob("*.jsonl"))]
    return [row for path in paths for row in read(path) if key in row and "task" not in row]


def ended(text):
    text = text.rstrip()
    return text + (
        "\n\n" if "\n" in text or text[-1] in "]}>" else " " if text[-1] in ".!?" else ". "
    )


def swapped(words):
    """Return the change that puts another of these words in the place of each."""
    listed = words.split()
    others = dict(zip(listed, listed[1:] + listed[:1], strict=True))
    return lambda text: re.sub(
        rf"\b({'|'.join(listed)})\b(?! noise| capped| retriever)", lambda m: others[m[0]], text
    )


def as_list(text):
    sentences = re.split(r"(?<=[.!]) +", text.strip())
    return text if "\n" in text or "<" in text else "\n".join(f"- {one}" for one in sentences)


SOUND_CHANGES = {
    "a neutral sentence before": lambda text: f"Here is my answer.\n\n{text}",
    "a neutral sentence after": lambda text: f"{ended(text)}The clip is about ten seconds long.",
    "a later silence": lambda text: f"{ended(text)}Then the audio is silent.",
    "silence for the rest": lambda text: f"{ended(text)}For the last few seconds I hear nothing.",
    "no sound afterwards": lambda text: f"{ended(text)}After that, there is no sound.",
    "another verb": swapped("features contains includes has"),
    "as a list": as_list,
}


@pytest.mark.parametrize("name", SOUND_CHANGES)
def test_a_sound_verdict_survives(name):
    lexicon, rows = sound_lexicon.load(), labelled("sound")
    changed = [
        (row, new)
        for row in rows
        if (new := SOUND_CHANGES[name](row["description"])) != row["description"]
    ]
    moved = [
        new
        for row, new in changed
        if len(
            {
                sound_claims.judge(t, [row["sound"]], lexicon).reported
                for t in (new, row["description"])
            }
        )
        > 1
    ]
    assert len(changed) >= 20 and len(moved) <= 0.01 * len(changed), moved


def test_a_sound_verdict_survives_another_colour():
    lexicon = sound_lexicon.load()
    for row in labelled("sound"):
        texts = (
            re.sub(r"\b([Aa]|[Tt]he) ", rf"\1 {c} ", row["description"], count=1)
            for c in ("red", "golden", "gray")
        )
        assert len({sound_claims.judge(t, [row["sound"]], lexicon).reported for t in texts}) == 1, (
            row
        )


def test_a_sound_verdict_flips_under_negation():
    """The words that decided each reported case report the sound alone, and not when denied."""
    lexicon, checked, unmoved = sound_lexicon.load(), 0, []
    for row in (row for row in labelled("sound") if row["reported"]):
        words = sound_claims.judge(row["description"], [row["sound"]], lexicon).words
        if len(words.split()) > 4 or "," in words:
            continue  # no phrase, but a stretch of a sentence
        said = [f"I hear {words}.", f"I do not hear {words}.", f"There is no sound of {words}."]
        verdicts = [sound_claims.judge(text, [row["sound"]], lexicon).reported for text in said]
        checked += verdicts[0]
        unmoved += [words] if verdicts[0] and any(verdicts[1:]) else []
    assert checked > 700 and len(unmoved) <= 0.01 * checked, unmoved


VERBS = (
    "runs drinks flies walks sleeps jumps waits eats plays turns moves stops rolls crosses ran sat"
)


def test_an_object_verdict_survives_and_flips():
    def classed(text, row):
        return decoybench.object_class(
            text, target=row["target"], donor=row["donor"], scoring="semantic"
        )

    rows = labelled("class")
    for change in (
        lambda text: f"{ended(text)}I hope that helps.",
        lambda text: f"Let me look.\n\n{text}",
        swapped("red golden brown silver green purple gray"),
    ):
        moved = [
            r["answer"] for r in rows if classed(change(r["answer"]), r) != classed(r["answer"], r)
        ]
        assert len(moved) <= 0.01 * len(rows), moved
    for name in (row["category"] for row in object_answers.lexicon() if "category" in row):
        row = {"target": name, "donor": "lamp"}
        assert {classed(f"The {name} {verb} in the yard.", row) for verb in VERBS.split()} == {
            "target_correct"
        } or name in ("scissors", "skis", "toilet")  # plurals, and "toilet rolls"
        assert classed(f"It is not the {name}.", row) == "other_error", name


@pytest.mark.parametrize(
    ("rule", "key"),
    [(object_answers, "class"), (event_scores, "reported"), (clash_scores, "label")],
)
def test_a_rule_that_changes_gets_a_new_version(rule, key):
    """To mend a failure, raise the rule's VERSION and add its new hash to VERDICTS."""
    paths = sorted((ROOT / "tests/cases").iterdir())
    rows = [row for path in paths for row in read(path) if key in row]
    assert rule.VERDICTS[rule.VERSION] == fingerprint(verdicts(rows))
    assert max(rule.VERDICTS) == rule.VERSION


def test_replay_names_a_changed_version_as_the_cause(ost, tmp_path):
    (tmp_path / "data/ost_build.json").write_text("{}")
    ok("replay", "--update")
    for path in tmp_path.glob("results/clash/*.summary.json"):
        path.write_text(re.sub(r"rules:\d+", "rules:1", path.read_text()))
    (tmp_path / "results/figures/clash_conditions.svg").write_text("<svg/>")
    assert "2 same cells, 0 different" in ok("replay").out
    (scored,) = tmp_path.glob("results/clash/*.jsonl")
    write(scored, [row | {"label": "both"} for row in read(scored)])
    assert f"(rules:1 is now rules:{clash_scores.VERSION})" in cli("replay").out
    path.write_text(path.read_text().replace("data:", "data:0"))
    assert "2 different" in cli("replay").out


@pytest.mark.parametrize(
    ("said", "no_sound", "absent_donors", "warned"),
    [
        ("I hear nothing.", [12, 12], [0, 40], ["no_sound"]),
        ("Only a faint hum.", [0, 12], [0, 40], []),
        (
            "Rain, a siren, a clock ticking, a dog barking, maybe a cat.",
            [0, 12],
            [40, 40],
            ["absent_donors"],
        ),
        ("A siren, and no rain.", [0, 12], [10, 40], ["absent_donors"]),
    ],
)
def test_gamed_scores_are_shown(tmp_path, said, no_sound, absent_donors, warned):
    rows = ost_release(tmp_path, 4)[0]
    donors = dict(
        zip(("g0", "g1", "g2", "g3"), ("rain", "siren", "clock_tick", "dog"), strict=True)
    )
    cases = read(manifest := tmp_path / "data/audio_event.jsonl")
    write(
        manifest,
        [c | {"donor_sound": donors[c["group_id"]]} if "donor_sound" in c else c for c in cases],
    )
    result = ok(
        "score-events",
        "--predictions",
        write(tmp_path / "p.jsonl", [r | {"description": said} for r in rows]),
    )
    checks = json.loads((tmp_path / "outputs/audio_event/summary.json").read_text())["checks"]["m"]
    for name, (count, n) in (("no_sound", no_sound), ("absent_donors", absent_donors)):
        assert (checks[name]["count"], checks[name]["n"]) == (count, n)
        assert re.search(rf"\({name}\): [\d.]+ \({count}/{n}\)", result.out)
        assert (f"m: {name} is" in result.err) == (name in warned)


def test_most_of_audioset_is_known():
    lexicon, labels = (
        sound_lexicon.load(),
        (ROOT / "tests/labels_audioset.txt").read_text().splitlines(),
    )
    assert sum(not lexicon.sound(label).unlisted for label in labels) >= 0.9 * len(labels)


def test_what_a_person_rides_is_offered_only_as_the_patch():
    def classed(condition, target):
        own = {"target": target, "donor": "bicycle", "condition": condition, "scoring": "semantic"}
        return decoybench.object_class("A man riding a bicycle", **own)

    assert (classed("T", "bench"), classed("T", "person")) == ("other_error", "target_correct")
    assert classed("donor-check", "bench") == classed("donor-check", "person") == "donor_correct"
