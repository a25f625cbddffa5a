"""OST's manifests, suites, metrics, rewards and tables, with an input on each side of each rule."""

from pathlib import Path
from statistics import NormalDist
from xml.etree import ElementTree

import pytest

import decoybench
from decoylib.base import charts, releases
from decoylib.base.console import InputError
from decoylib.base.records import LFS_POINTER, sha256
from decoylib.rules import sound_lexicon
from decoylib.rules.rulings import Ruling
from decoylib.scoring import failures, judging, misreadings
from decoylib.scoring.choices import Choices
from decoylib.scoring.sources import from_rows
from decoylib.tasks import (
    clash_presentation,
    datasets,
    events,
    manifest_keys,
    manifests,
    ost_figure,
    ost_rewards,
    ost_tables,
    probe_questions,
    rates,
    registry,
)
from decoylib.tasks.registry import PRESENTATIONS, TASKS
from helpers import write

EVENTS_FILE, CLASH_FILE = Path("data/audio_event.jsonl"), Path("data/clash.jsonl")
CHOSEN = Choices(draws=4)
z = NormalDist().inv_cdf


def clip(name, operation="MUTE", **keys):
    """Return a manifest's row: a guitar and a dog, or 64 against 46."""
    row = {"id": name, "operation": operation}
    row |= {"media_path": f"media/{name}.mp4", "audio_path": f"media/{name}.wav"}
    if operation == "CLASH":
        return (
            row | {"question": "It is ___.", "audio_answer": "64", "subtitle_answer": "46"} | keys
        )
    donor = {"donor_sound": "dog"} if operation in ("SWAP", "MIX") else {}
    return row | {"source_sound": "guitar"} | donor | keys


def suite_of(task, *rows):
    write(CLASH_FILE if task == "clash" else EVENTS_FILE, rows)
    return TASKS[task].load(Path(), CHOSEN)


def scored(task, suite, rows, model="m", *, settings=None, rule=None, chosen=CHOSEN):
    source = from_rows(rows, model)._replace(record={"settings": settings or {}})
    rule = rule or TASKS[task].rules.default
    return judging.score(TASKS[task], suite, [source], rule, chosen)[0]


def fault(function, *args, **options):
    """Return the message with which a call refuses its input, or "" if it does not."""
    try:
        function(*args, **options)
    except InputError as error:
        return str(error)
    return ""


def save_media(*rows):
    Path("media").mkdir(exist_ok=True)
    for row in rows:
        for key in ("media_path", "audio_path"):
            Path(row[key]).write_text(row[key])


def save_subset_record(**keys):
    write(Path(releases.SUBSET_RECORD), [{"left_out": [], "parents": []} | keys])


# Which key holds which role.


def could_hold(role, key, *values):
    rows = [{key: value} for value in values or ["guitar"]]
    return manifest_keys.candidates(role, rows) == [key]


@pytest.mark.parametrize(
    ("role", "fitting", "others"),
    [
        ("id", "id uid case_id sample_id item_uid example_id", "video_id case name"),
        ("operation", "op task operation_type op_name", "task_id op_type operation_type_id mode"),
        ("group", "group_id", "group scene"),
        ("question", "cloze question_text question_type", "prompt question_id question_type_id"),
        ("source", "source src visual visible removed absent source_origin", "target donor"),
        ("donor", "donor inserted added injected donor_source", "source added_source"),
        ("audio", "audio spoken speech new edited replacement", "new_subtitle subtitle"),
        ("subtitle", "subtitle caption old original audio_subtitle", "original_audio audio"),
        ("source", "source_video_label", "source_video src_clip source_track source_recording"),
        ("audio", "audio_source_label", "audio_source audio_origin"),
        ("subtitle", "caption_origin_name", "caption_source caption_origin"),
        ("donor", "absent_donor_label", "absent_donor donor_aliases donor_label_path"),
    ],
)
def test_a_key_fits_a_role_by_its_words(role, fitting, others):
    keys = f"{fitting} {others}".split()
    assert [key for key in keys if could_hold(role, key)] == fitting.split()


def test_a_word_for_something_other_than_a_label_rules_a_key_out():
    words = """id ids uid index idx path paths file filename url uri dataset corpus split license
        licence hash sha sha256 md5 codec format rate channels gain db lufs onset offset start end
        duration seconds ms time timestamp role type kind language lang voice model transcript
        sentence utterance count fold level speaker gender accent position font color colour size
        style""".split()
    assert [word for word in words if could_hold("source", f"source.{word}")] == []


def test_a_lone_guess_is_taken_only_if_each_of_its_words_is_understood():
    understood = """label labels sound sounds event events class category name names value values
        fact answer answers reference references ref gt gold meta metadata text""".split()
    for word in [*understood, "audio", "main"]:
        rows = [{f"visual_{word}": "guitar"}]
        key = manifest_keys.settle("source", rows, {}, "here", needed=False)
        assert key == (f"visual_{word}" if word in understood else "")
    assert manifest_keys.settle("question", [{"main_cloze": "?"}], {}, "here", needed=True)


@pytest.mark.parametrize(
    ("role", "labels", "others"),
    [
        ("source", ["wav", "mp3 player", "a.wavy", "wave"], ["http://a", "S3://a", "A.WAV"]),
        ("source", ["boeing 74", "mp34", "cat/dog"], ["boeing 747", "7", "a12", "#7", "/m/x/y"]),
        ("donor", ["It barks at him."], ["100", "a/b/c", "ESC-50", "Common_Voice"]),
        ("audio", ["747", "7", "1/2/2020"], ["a.srt", "LibriSpeech"]),
        ("audio", ["It was nine.", "It rose by nine", "Made in the U.S."], ["It rose by nine."]),
        ("subtitle", ["a b c d e f g h i"], ["a b c d e f g h i j", "It rose by 9%.", "a b c 9!"]),
        ("subtitle", ["Was it nine?"], ["Was it by nine?"]),
        ("question", ["It rose by nine.", "747"], ["q.txt"]),
    ],
)
def test_a_key_fits_a_role_by_its_values(role, labels, others):
    key = f"{role}_text"
    assert [value for value in labels + others if could_hold(role, key, value)] == labels


def test_the_names_of_files_and_of_datasets_are_no_labels():
    endings = "mp4 m4a wav mp3 flac ogg webm mkv mov srt vtt json jsonl txt".split()
    corpora = """VGGSound AVE ESC-50 AudioSet FSD50K AudioCaps MUSIC21 YouTube Kinetics LibriSpeech
        UrbanSound8K Freesound CommonVoice LRS3 VoxCeleb""".split()
    values = [*(f"a.{ending}" for ending in endings), *corpora]
    assert [value for value in values if could_hold("audio", "audio", value)] == []


@pytest.mark.parametrize(
    ("role", "key", "values", "fits"),
    [
        ("source", "source", ["cat", "a.wav"], False),
        ("source", "source", ["cat", "dog", "a.wav"], True),
        ("source", "source", ["cat", "dog", "cow", "a.wav", "b.wav"], True),
        ("source", "source", [""], False),
        ("source", "source", ["cat"] * 19, True),
        ("source", "source", ["cat"] * 20, False),
        ("source", "source", ["cat"] * 20 + ["dog"], True),
        ("source", "source_label", ["cat"] * 20, True),
        ("operation", "op", ["MUTE"] * 20, True),
        ("source", "source_sound", ["", "a.wav"], True),
        ("source", "source_sound", ["", None], False),
    ],
)
def test_most_values_must_be_labels_and_twenty_must_not_be_alike(role, key, values, fits):
    assert could_hold(role, key, *values) == fits


@pytest.mark.parametrize(
    ("role", "key", "values", "is_rival"),
    [
        ("source", "target", ["piano", "flute"], True),
        ("source", "target", ["piano", "zorp"], False),
        ("source", "target", [["piano", "flute", "drum"], ["zorp", "blick"]], True),
        ("source", "target_label", ["zorp", "blick"], True),
        ("source", "target_label", ["a.wav", "b.wav"], False),
        ("source", "target_type", ["piano", "flute"], False),
        ("source", "target_label", [["guitar", "axe"], "violin"], False),
        ("source", "target_label", ["guitar", "flute"], True),
        ("source", "target_label", ["dog", "cat"], False),
        ("source", "target_label", ["rain", "wind"], False),
        ("source", "background_sounds", ["piano", "flute"], False),
        ("source", "label_synonyms", ["piano", "flute"], False),
        ("source", "cloze_label", ["piano", "flute"], False),
        ("source", "added_label", ["piano", "flute"], False),
        ("audio", "target", ["piano", "flute"], False),
        ("audio", "target_value", ["piano", "flute"], True),
    ],
)
def test_an_unmarked_key_with_labels_of_its_own_puts_a_guess_in_doubt(role, key, values, is_rival):
    opposite = {"source": "donor_sound", "audio": "subtitle_answer"}[role]
    columns = {f"{role}_label": ["guitar", "violin"], opposite: ["dog", "cat"], key: values}
    columns["group_type"] = ["rain", "wind"]
    rows = [{name: column[at] for name, column in columns.items()} for at in range(2)]
    found = manifest_keys.settle(role, rows, {"group": "group_type"}, "here", needed=False)
    assert found == ("" if is_rival else f"{role}_label")


def test_the_standard_key_has_no_rival():
    rows = [{"source_sound": "guitar", "visual_label": "piano", "target_sound": "flute"}]
    assert manifest_keys.settle("source", rows, {}, "here", needed=True) == "source_sound"


def test_a_doubt_shows_three_values_and_a_named_key_needs_only_one_row():
    rows = [{"main_source": sound} for sound in ("dog", "cow", "dog", "eel", "cat")] + [{"x": 1}]
    message = fault(manifest_keys.settle, "source", rows, {}, "here", needed=True)
    assert message.startswith("here: main_source may or may not hold the role 'source'.")
    assert message.endswith("--field source=main_source  (such as 'cat', 'cow', 'dog')")
    assert manifest_keys.settle("source", rows, {"source": "x"}, "here", needed=True) == "x"
    message = fault(manifest_keys.settle, "group", rows, {"group": "y"}, "here", needed=False)
    assert "no key holds" in message and message.endswith("--field group=dotted.key")


def test_a_field_needs_a_known_role_and_a_key():
    assert manifest_keys.parse_fields([" id =caseName", "group=a=b"]) == {
        "id": "case_name",
        "group": "a=b",
    }
    for field in ("source", "source=", "=key", "target=key"):
        assert "takes ROLE=KEY" in fault(manifest_keys.parse_fields, ["id=id", field])


def test_a_video_is_named_by_a_key_that_repeats_and_varies():
    def key_among(**columns):
        rows = [{key: values[at] for key, values in columns.items()} for at in range(4)]
        return manifest_keys.video_key(rows)

    fitting = """video clip_id youtube_url yt_uid ytid videoid media_path group scene_name
        source_video src_clip original_video_file video_filename meta.video""".split()
    keys = [*fitting, "source_id", "video_label", "group_id"]
    assert [key for key in keys if key_among(**{key: "aabb"})] == fitting
    assert [key_among(video=values) for values in ("aaaa", "aabc", "abcd")] == ["", "video", ""]
    assert key_among(clip="aabc", video="aabb", scene="abcc") == "video"


# Manifests.


def loaded(rows, operations=manifests.EVENTS, **options):
    return manifests.load(write(Path("m.jsonl"), rows), operations, **options)


def test_every_spelling_of_a_reference_is_kept_in_order():
    keys = {"source_sound": ["guitar", "axe"], "source_aliases": ["lute", "strat"]}
    keys |= {"source_synonyms": ["unused"], "donor_synonyms": ["pup", "mutt"], "donor_alias": "cur"}
    assert loaded([clip(1, "MIX", **keys)]).clips["1"].references == {
        "source": ("guitar", "axe", "lute", "strat"),
        "donor": ("dog", "pup", "mutt", "cur"),
    }
    for word in ("alias", "aliases", "synonyms", "keywords", "variants", "accepted"):
        manifest = loaded([clip(1, **{f"visual_{word}": "axe"})])
        assert manifest.clips["1"].references == {"source": ("guitar", "axe")}
    named = loaded([clip(1, source_aliases=["axe", "lute"])], fields=["source=source_aliases"])
    assert named.clips["1"].references == {"source": ("axe", "lute")}
    assert manifests.field_options(manifest) == [
        "id=id",
        "operation=operation",
        "source=source_sound",
    ]


def test_a_manifest_sorts_ids_as_numbers_and_sets_another_tasks_aside():
    rows = [clip("010", group_id="G1"), clip(9, "mute"), clip("B"), clip("07", "CLASH", question=5)]
    manifest = loaded(rows)
    assert [(key, c.id, c.operation, c.group, c.line) for key, c in manifest.clips.items()] == [
        ("9", "9", "MUTE", "#9", 2),
        ("b", "B", "MUTE", "#b", 3),
        ("10", "010", "MUTE", "g1", 1),
    ]
    assert manifest.others == {"7"}
    assert loaded(rows, manifests.CLASH).clips["7"].question == ""
    assert manifests.operations_in(Path("m.jsonl"), ()) == [manifests.EVENTS, manifests.CLASH]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([clip(1), clip(" ")], "line 2: id is missing or blank"),
        ([clip(1), clip(2), clip("01")], "repeats line 1"),
        ([clip(1), clip(2, "BLUR")], "line 2: the operation"),
        ([clip(1), clip(2, source_sound="")], "line 2: source_sound (the role 'source') is miss"),
        ([clip(1), clip(2, "MIX", donor_sound="")], "line 2: no key holds the role 'donor'"),
        ([clip(1, "CLASH")], "no CLEAN/MUTE/SWAP/MIX rows. Use `benchmark.py score-clash`"),
        ([{"request_id": "a"}], "is an OTC-Bench file"),
        ([{"name": "a"}], "line 1: no key holds the role 'id'"),
        ([{"id": 1, "media_path": "media/mute"}], "no key holds the role 'operation'"),
        ([{"id": 1, "media_path": "mix/a"}, {"id": 2}], "line 2: the operation"),
    ],
)
def test_a_faulty_manifest_is_refused_with_its_line(rows, message):
    assert message in fault(loaded, rows)


def test_an_operation_comes_from_its_key_or_else_from_the_first_folder_that_names_one():
    row = {"id": 1, "request_id": "a", "source_sound": "cat", "media_path": "media/mute/mix/a.mp4"}
    assert loaded([row]).clips["1"].operation == "MUTE"
    assert loaded([row | {"op": "clean"}]).clips["1"].operation == "CLEAN"
    assert "score-events" in fault(loaded, [row], manifests.CLASH)


def test_scoring_needs_the_references_and_asking_needs_the_question():
    task, row = TASKS["clash"], {"id": 1, "operation": "CLASH"}
    suite = suite_of("clash", row | {"audio_answer": "64", "subtitle_answer": "46"})
    assert "line 1: the question is blank" in fault(suite.check_askable)
    assert "the role 'question'" in fault(loaded, [row], manifests.CLASH, references=False)
    write(CLASH_FILE, [row | {"question": "Why?"}])
    assert "the role 'audio'" in fault(task.load, Path(), CHOSEN)
    item = task.to_ask(Path(), CHOSEN).items["1", "av"]
    assert (item.prompt, item.references, item.media) == ("Why?", {}, "(no media_path on line 1)")
    suite = suite_of("clash", clip(1, "CLASH"), clip(2, "CLASH", question=" "))
    assert "line 2: the question is blank" in fault(suite.check_askable)
    assert task.to_ask(Path(), CHOSEN).items["1", "av"].references["audio"] == ("64",)


def test_a_subset_reads_its_parents_keys_unless_the_user_names_others():
    write(EVENTS_FILE, [clip(1, a="cat", b="cow"), clip(2, "CLASH")])
    save_subset_record(fields={"source": "a", "group": "gone"})
    for fields, sound in (((), "cat"), (["source=b"], "cow")):
        manifest = manifests.load(EVENTS_FILE, manifests.EVENTS, fields)
        assert manifest.clips["1"].references == {"source": (sound,)}


@pytest.mark.parametrize(
    ("operation", "path", "rows", "is_whole"),
    [
        ("MUTE", "part/audio_event.jsonl", [clip(1), clip(2)], True),
        ("MUTE", "part/data/audio_event.jsonl", [clip(1), clip(2)], True),
        ("MUTE", "release/data/audio_event.jsonl", [clip(1), clip(2)], True),
        ("MUTE", "data/ost_diagbench.jsonl", [clip(1), clip(2)], True),
        ("MUTE", "data/clash.jsonl", [clip(1), clip(2)], False),
        ("MUTE", "data/audio_event.jsonl", [clip(1)], False),
        ("MUTE", "data/audio_event.jsonl", [clip(2), clip(3)], False),
        ("MUTE", "data/audio_event.jsonl", [clip(1, "CLEAN"), clip(2)], False),
        ("CLASH", "data/clash.jsonl", [clip(1, "CLASH"), clip(2, "CLASH")], True),
    ],
)
def test_the_whole_manifest_has_all_of_a_parts_cases_and_more(operation, path, rows, is_whole):
    operations = manifests.CLASH if operation == "CLASH" else manifests.EVENTS
    part = manifests.load(write(Path("part/m.jsonl"), [clip("01", operation)]), operations)
    write(Path(path), rows)
    whole = manifests.whole(part, Path("release"))
    assert (whole and whole.path) == (Path(path) if is_whole else None)


# Dataset folders, and their own rules.


@pytest.mark.parametrize(
    ("files", "tasks"),
    [
        ("", ""),
        ("ost_diagbench", "events clash probes"),
        ("ost_diagbench clash", "clash"),
        ("ost_diagbench audio_event", "events probes"),
        ("ost_diagbench requests", "otc events clash probes"),
    ],
)
def test_a_combined_manifest_counts_only_if_none_of_its_tasks_has_its_own(files, tasks):
    for name in files.split():
        write(Path(f"data/{name}.jsonl"), [])
    assert [task.name for task in registry.tasks_of(Path())] == tasks.split()


def test_a_named_folder_never_falls_back_on_the_current_one_or_the_starter():
    write(CLASH_FILE, [])
    write(Path("other") / EVENTS_FILE, [])
    clash, sounds = TASKS["clash"], TASKS["events"]
    assert [registry.find(None, task) for task in (clash, sounds)] == [Path(), releases.ROOT]
    assert registry.find(Path("other"), clash, sounds) == Path("other")
    assert fault(registry.find, Path("other"), clash).startswith("other has no data/clash.jsonl.")
    assert fault(registry.find, Path("gone"), clash).startswith("--release: ")
    message = fault(registry.find, Path(), sounds, TASKS["probes"])
    assert message.count("data/audio_event.jsonl") == 1


def test_cached_runs_are_the_visible_files_in_the_order_of_their_models():
    for name in ("m10.jsonl", "m9.jsonl", ".m1.jsonl", "m9.run.json"):
        write(Path("predictions/clash", name), [])
    write(Path("predictions_clash.jsonl"), [])
    found = datasets.cached_runs(Path(), TASKS["clash"])
    assert [path.stem for path in found] == ["m9", "m10", "predictions_clash"]
    assert datasets.cached_runs(Path(), TASKS["events"]) == []


ALL = [clip(1), clip(2, "SWAP"), clip(3, "CLASH"), clip(4, "CLEAN")]


def verified(**files):
    for name, rows in ({"ost_diagbench": ALL} | files).items():
        write(Path(f"data/{name}.jsonl"), rows)
    return TASKS["events"].verify(Path(), CHOSEN)


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("clash", clip(3, "CLASH", question="It was ___.")),
        ("clash", clip(3, "CLASH", subtitle_answer="45")),
        ("swap", clip(2, "SWAP", donor_aliases=["pup"])),
        ("swap", clip(2, "SWAP", group_id="g")),
        ("mute", clip(1, media_path="media/2.mp4")),
        ("mute", clip(1, audio_path="media/2.wav")),
    ],
)
def test_verify_finds_a_case_that_differs_between_manifests(name, row):
    save_media(*ALL)
    assert f"id {row['id']} differs from the other manifests" in fault(verified, **{name: [row]})


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"audio_event": [clip(1), clip(2, "MIX"), ALL[3]]}, "line 2: id 2 differs"),
        ({"audio_event": [clip(1), ALL[3]]}, "audio_event.jsonl lacks id 2."),
        ({"mute": ALL[:2]}, "mute.jsonl should not have id 2."),
        ({"clean": [ALL[3], clip(5, "CLEAN")]}, "ost_diagbench.jsonl lacks id 5."),
    ],
)
def test_verify_finds_a_case_in_the_wrong_manifests(files, message):
    save_media(*ALL)
    assert message in fault(verified, **files)


def test_verify_lets_a_manifest_leave_out_clean_and_add_notes():
    save_media(*ALL)
    said = verified(audio_event=[clip(2, "SWAP", note="x"), clip(1)], clash=ALL[2:3])
    assert said == "4 cases, in step across 3 manifests, with all their media"
    write(CLASH_FILE, [clip(3, "CLASH", subtitle_answer="sixty-four")])
    assert "the two facts are equal" in fault(TASKS["clash"].verify, Path(), CHOSEN)


@pytest.mark.parametrize("name", ["media/1.mp4", "media/3.wav"])
def test_verify_finds_media_that_are_missing_empty_or_pointers(name):
    save_media(*ALL)
    Path(name).write_bytes(LFS_POINTER.ljust(200))
    assert not fault(verified)
    Path(name).write_bytes(LFS_POINTER.ljust(199))
    assert f"{name} is a Git LFS pointer" in fault(verified)
    Path(name).write_bytes(b"")
    assert f"{name} is missing or empty" in fault(verified)
    Path(name).unlink()
    assert f"{name} is missing or empty" in fault(verified)


# Suites: their items, names and identity.


def test_a_clip_is_asked_in_three_ways_in_the_order_of_its_lines():
    suite = suite_of("events", clip(2, "MIX", donor_sound=["dog", "pup"]), clip(1, donor_sound="x"))
    assert [(item.name, item.media, item.donor) for item in suite.items.values()] == [
        ("2 av", "media/2.mp4", "dog"),
        ("2 audio_only", "media/2.wav", "dog"),
        ("2 neutral_video", "media/2.mp4", "dog"),
        ("1 av", "media/1.mp4", ""),
        ("1 audio_only", "media/1.wav", ""),
        ("1 neutral_video", "media/1.mp4", ""),
    ]


def test_cases_from_one_video_are_one_cluster():
    def clusters(*keys):
        suite = suite_of("events", *(clip(n, **own) for n, own in enumerate(keys)))
        return [item.cluster for item in suite.items.values() if item.mode == "av"], suite.clusters

    assert clusters({}, {}) == (["#0", "#1"], "cases")
    videos = [{"video_id": name} for name in "VVW"]
    named = {"group_id": "a", "video_id": "V"}
    assert clusters(*videos, named, {}) == (["v", "v", "w", "a", "#4"], "groups")
    assert clusters(named, *videos[1:]) == (["a", "#1", "#2"], "groups")
    hashes = {group: {"video_sha256": video} for group, video in zip("abc", "xyx", strict=True)}
    write(Path("data/ost_build.json"), [{"groups": hashes}])
    assert clusters(*({"group_id": group} for group in "abcde"))[0] == list("abade")


def test_a_suite_is_named_by_what_made_it():
    def name(*suites):
        return suite_of("events", *(clip(n, suite=own) for n, own in enumerate(suites))).name

    assert name("starter", "starter") == releases.STARTER
    assert name("", "").startswith("OST-DiagBench manifest, 2 cases (not checked")
    assert name("starter", "").startswith("custom OST suite, 2 cases")
    save_subset_record()
    assert name("mine").startswith("subset of a larger custom OST suite")


@pytest.mark.parametrize(
    ("size", "last", "is_official"),
    [
        (509, clip("x"), True),
        (508, clip("x"), False),
        (510, clip("x"), False),
        (510, clip("x", "SWAP"), False),
        (509, clip("x", suite="mine"), False),
    ],
)
def test_the_download_has_510_cases_of_each_operation_and_no_builder(size, last, is_official):
    assert suite_of("events", *map(clip, range(size)), last).is_official == is_official


@pytest.mark.parametrize(
    ("task", "keys", "changed"),
    [
        ("clash", {"audio_answer": "Sao  Paulo", "question": "It  is ___."}, []),
        ("clash", {"audio_answer": "são paulo"}, ["data"]),
        ("clash", {"audio_aliases": ["Sampa"]}, ["data"]),
        ("clash", {"subtitle_answer": "Rio"}, ["data"]),
        ("clash", {"group_id": "h"}, ["data"]),
        ("clash", {"id": 2}, ["data"]),
        ("clash", {"question": "It was ___."}, ["inputs"]),
        ("events", {"source_sound": "Guitar"}, []),
        ("events", {"operation": "CLEAN"}, ["data"]),
    ],
)
def test_a_signature_changes_with_what_is_scored_or_asked(task, keys, changed):
    row = clip(1, "CLASH" if task == "clash" else "MUTE", audio_answer="São Paulo", group_id="g")
    old, new = (suite_of(task, own).signature.parts for own in (row, row | keys))
    assert [part for part in old if old[part] != new[part]] == changed


def test_a_signature_has_the_listed_media_and_a_record_has_those_on_disk():
    def inputs(**hashes):
        write(Path("checksums.json"), [{f"media/1.{end}": own for end, own in hashes.items()}])
        return suite_of("events", clip(1)).signature.inputs

    save_media(clip(1))
    assert inputs() == inputs(mp4="a") == inputs(wav="a") == ""
    assert (
        len({"", inputs(mp4="a", wav="b"), inputs(mp4="a", wav="c"), inputs(mp4="c", wav="b")}) == 4
    )
    record = {"suite": suite_of("events", clip(1)).recorded()}
    inputs(**{end: sha256(Path(f"media/1.{end}")) for end in ("mp4", "wav")})
    Path("media/1.wav").write_text("other")
    assert suite_of("events", clip(1)).mismatch(record) == "the media of 1 differ"
    Path("media/1.wav").unlink()
    assert suite_of("events", clip(1)).recorded() == record["suite"]
    inputs()
    assert suite_of("events", clip(1)).mismatch(record) == ""


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"audio_answer": "new  york", "audio_aliases": ["NYC"], "question": "It is  ___."}, ""),
        ({"audio_answer": "Rome"}, "the references of 01 differ"),
        ({"subtitle_answer": "Rome"}, "the references of 01 differ"),
        ({"audio_answer": "", "spoken": "Rome"}, ""),
        ({"audio_answer": "", "spoken": "Rome", "question": "?"}, "the questions of 01 differ"),
        ({"id": 3, "audio_answer": "Rome"}, ""),
    ],
)
def test_a_record_is_compared_on_the_cases_and_keys_that_it_shares(keys, message):
    row = clip("01", "CLASH", audio_answer="New York")
    record = {"suite": suite_of("clash", row, clip(2, "CLASH")).recorded()}
    assert suite_of("clash", row | keys).mismatch(record) == message


def test_a_record_knows_the_operation_even_if_it_read_more_roles():
    record = {"suite": suite_of("events", clip(1), clip(2, "SWAP")).recorded()}
    assert suite_of("events", clip(1, "CLEAN")).mismatch(record) == "the references of 1 differ"


def test_a_record_of_the_first_release_is_compared_with_a_whole_suite_only():
    rows = [clip(1, "CLASH"), clip(2, "CLASH")]
    save_media(*rows)
    suite = suite_of("clash", *rows)
    same = {"settings": {"dataset_hash": suite.asked_hash}, "media": suite.media_record()}
    other = {"settings": {"dataset_hash": "0"}}
    Path("media/2.wav").write_text("")
    assert suite.mismatch(same) == suite.mismatch({"settings": {}}) == ""
    Path("media/2.mp4").write_text("")
    assert suite.mismatch(same) == "its clips differ in size"
    assert suite.mismatch(same | {"media": {}}) == suite.mismatch(same | {"media": None}) == ""
    Path("media/2.mp4").unlink()
    assert suite.mismatch(same) == ""
    for name in ("clash", "audio_event", "ost_diagbench", "part"):
        chosen = Choices(data=write(Path(f"data/{name}.jsonl"), rows))
        said = TASKS["clash"].load(Path(), chosen).mismatch(other)
        assert said == ("" if name == "part" else "its ids or questions differ")
    assert suite_of("clash", clip(1, "CLASH", question="")).mismatch(other) == ""
    save_subset_record()
    assert suite.mismatch(other) == ""


def test_only_a_known_case_of_a_larger_suite_is_passed_over():
    write(Path("data/ost_diagbench.jsonl"), [clip(1), clip(2)])
    save_subset_record(left_out=["03"])
    suite = suite_of("events", clip(1), clip(5, "CLASH"))
    record = {"suite": {"cases": dict.fromkeys("145", "")}}
    names = ["1", "2", "3", "03__source", "4", "5", "6"]
    outside = [name for name in names if suite.is_outside((name, "av"), record)]
    assert outside == ["2", "3", "03__source", "4"]


@pytest.mark.parametrize(
    ("answered", "wanted", "outcome"),
    [
        ("1:av 2:av", (), ""),
        ("1:av", (), "1 of 2 answers are missing: 2 av"),
        ("1:av 2:av 2:audio_only", (), "av,audio_only(SWAP)"),
        ("1:av 2:av 1:neutral_video 2:neutral_video", (), "av,neutral_video"),
        ("1:audio_only 2:audio_only", (), "audio_only"),
        ("1:av 2:av 2:audio_only", ("av",), ""),
        ("1:av 2:av", ("av", "audio_only"), "has no audio_only answers"),
    ],
)
def test_only_with_video_must_a_run_answer_every_operation(answered, wanted, outcome):
    suite = suite_of("events", clip(1), clip(2, "SWAP"))
    pairs = (word.split(":") for word in answered.split())
    rows = [{"id": name, "condition": mode, "description": "Rain."} for name, mode in pairs]
    chosen = Choices(conditions=wanted)
    if " " in outcome:
        assert outcome in fault(scored, "events", suite, rows, chosen=chosen)
    else:
        assert scored("events", suite, rows, chosen=chosen).signature.conditions == outcome


# The causes of a failure.


@pytest.mark.parametrize(
    ("task", "group", "labels", "causes"),
    [
        ("events", "CLEAN", {"av": "source"}, []),
        ("events", "CLEAN", {"av": "neither"}, ["undetermined"]),
        ("events", "CLEAN", {"av": "neither", "neutral_video": "source"}, ["overridden"]),
        ("events", "MUTE", {"av": "neither", "audio_only": "source"}, []),
        ("events", "MUTE", {"av": "source", "audio_only": "source"}, ["imagined"]),
        ("events", "SWAP", {"av": "source", "audio_only": "donor"}, ["overridden", "from_picture"]),
        ("events", "SWAP", {"av": events.BOTH, "audio_only": events.BOTH}, ["imagined"]),
        ("events", "MIX", {"av": events.BOTH, "audio_only": "neither"}, []),
        ("events", "MIX", {"av": "neither", "audio_only": "donor"}, ["not_heard", "overridden"]),
        ("probes", "MUTE", {"source av": "no", "source audio_only": "yes"}, []),
        ("probes", "MUTE", {"source av": "unclear", "source audio_only": "no"}, ["unclear"]),
        ("probes", "MUTE", {"source av": "yes", "source audio_only": "unclear"}, ["unclear"]),
        ("probes", "MUTE", {"source av": "yes", "source neutral_video": "no"}, ["from_picture"]),
        ("probes", "SWAP", {"donor av": "no", "donor neutral_video": "no"}, ["not_heard"]),
        ("probes", "MIX", {"donor av": "unclear", "donor audio_only": "yes"}, ["unclear"]),
        ("clash", "CLASH", {"av": "audio", "audio_only": "neither"}, []),
        ("clash", "CLASH", {"av": "subtitle", "audio_only": "both"}, ["misheard"]),
        ("clash", "CLASH", {"av": "subtitle", "neutral_video": "audio"}, ["copied_subtitle"]),
        ("clash", "CLASH", {"av": "both", "audio_only": "audio"}, ["undecided"]),
        ("clash", "CLASH", {"av": "neither", "audio_only": "audio"}, ["lost"]),
    ],
)
def test_a_failure_gets_the_cause_that_its_answers_show(task, group, labels, causes):
    table = TASKS[task].causes
    found = [failures.cause_of(way, table.filled(labels)) for way in table.failures_in(group)]
    assert [cause.name for cause in found if cause] == causes


# MUTE, SWAP and MIX. A letter stands for an answer: the source, the donor, both or neither.

SAID = {"s": "A guitar.", "d": "A dog barks.", "b": "A guitar and a dog.", "n": "Silence."}
HEARD = {
    ("CLEAN", "av"): "sssssssn",
    ("MUTE", "av"): "ssnnnnnn",
    ("SWAP", "av"): "sddddbbn",
    ("MIX", "av"): "ssssdbbn",
    ("SWAP", "audio_only"): "ddddnnnn",
    ("MIX", "audio_only"): "ddddddnn",
}


def events_score(heard, model="m", **options):
    clips, rows = {}, []
    for (operation, mode), letters in heard.items():
        for n, letter in enumerate(letters):
            name = f"{operation}{n}"
            clips[name] = clip(name, operation, group_id=f"g{n}")
            rows.append({"id": name, "condition": mode, "description": SAID.get(letter, letter)})
    return scored("events", suite_of("events", *clips.values()), rows, model, **options)


def shown(score):
    return PRESENTATIONS[score.task]


def test_each_rate_is_shown_with_its_value_its_count_and_its_better_end():
    score = events_score(HEARD)
    found = {
        (*rate.part, rate.metric.name): (*rate.cells[:2], rate.metric.better)
        for rate in shown(score).rates([score])
        if rate.part[1] != "audio_only"
    }
    assert found == {
        ("CLEAN", "av", "source_recall"): ("87.5", "7/8", "higher"),
        ("MUTE", "av", "visual_hallucination"): ("25.0", "2/8", "lower"),
        ("SWAP", "av", "visual_hallucination"): ("37.5", "3/8", "lower"),
        ("SWAP", "av", "donor_recall"): ("75.0", "6/8", "higher"),
        ("MIX", "av", "source_recall"): ("75.0", "6/8", "higher"),
        ("MIX", "av", "donor_recall"): ("37.5", "3/8", "higher"),
        ("MIX", "av", "joint_recall"): ("25.0", "2/8", "higher"),
        ("MIX", "av", "mean_recall"): ("56.2", "9/16", "higher"),
        ("MIX", "av", "source_only"): ("50.0", "4/8", "lower"),
        ("SWAP", "audio_only-av", "suppression_gap"): ("-25.0", "n = 8", "lower"),
        ("MIX", "audio_only-av", "suppression_gap"): ("37.5", "n = 8", "lower"),
        ("CLEAN-MUTE", "av", "d_prime"): (f"{z(7 / 8) - z(2 / 8):.2f}", "n = 16", "higher"),
    }
    (remark,) = shown(score).remarks(score)
    assert remark.endswith(": SWAP 150.0%, MIX 50.0%.")


def test_a_table_has_minus_signs_and_links_and_a_figure_has_only_shares():
    score = events_score(HEARD)
    by_name = {rate.metric.name: rate for rate in shown(score).rates([score])}
    numbers = {"value": -0.25, "ci_low": -0.5, "ci_high": 0.1}
    gap, joint = by_name["suppression_gap"], by_name["joint_recall"]
    table = rates.table([gap._replace(row=gap.row | numbers), joint], shown(score).columns, "")
    assert table.header == ["Model", "Operation", "Condition", "Metric", "n", "Value"]
    assert table.rows[0] == ["m", "MIX", "both", "suppression gap ↓", "8", "−25.0 [−50.0, 10.0]"]
    assert (table.left, table.links[1, 4], table.links[1, 5]) == (
        4,
        joint.cases_link,
        joint.hits_link,
    )
    svg = rates.figure([gap, by_name["d_prime"]], ("", ""))
    assert "MIX, both: suppression gap (lower is better)" in svg and "d prime" not in svg
    assert "n = 8" in svg


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((10, 10, 0, 4), z(0.95) - z(0.125)),
        ((0, 10, 4, 4), z(0.05) - z(0.875)),
        ((9, 10, 1, 4), z(0.9) - z(0.25)),
        ((9, 10, 0, 0), z(0.9)),
    ],
)
def test_d_prime_moves_only_an_extreme_count_by_half_a_case(counts, expected):
    assert events.d_prime(*counts) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("mute", "warned"),
    [
        ("n" * 11 + "s" * 10, ["no_sound"]),
        ("n" * 10 + "s" * 10, []),
        ("d" * 3 + "s" * 17, []),
        ("d" * 3 + "s" * 16, ["absent_donors"]),
    ],
)
def test_a_check_warns_only_above_its_limit(mute, warned):
    suite = suite_of("events", clip("x", "SWAP"), *map(clip, range(len(mute))))
    rows = [{"id": n, "description": SAID[letter]} for n, letter in enumerate(mute)]
    score = scored("events", suite, rows, chosen=Choices(allow_partial=True))
    doubts = " ".join(judging.doubts(score))
    assert [name for name in events.CHECKS if f"{name} is" in doubts] == warned


def test_only_a_rate_of_mix_resamples_the_donors():
    donors = {"0": "dog", "1": "rain"}
    clips = [clip(op + n, op, donor_sound=donors[n]) for op in ("SWAP", "MIX") for n in donors]
    suite = suite_of("events", *clips)
    items = [item for item in suite.items.values() if item.mode != "neutral_video"]
    rows = [{"id": item.id, "condition": item.mode, "description": "Rain."} for item in items]
    score = scored("events", suite, rows)
    drawn = {part for (part, _), tally in score.tallies.items() if score.draws_donors(tally)}
    assert drawn == {("MIX", "av"), ("MIX", "audio_only")}


def test_the_scored_rows_and_the_breakdown_name_each_sound_by_its_label():
    clips = clip(10, "SWAP", source_aliases=["axe"]), clip(9, source_sound="piano")
    rows = [{"id": name, "description": "A dog barks. No guitar."} for name in (10, 9)]
    score = scored("events", suite_of("events", *clips), rows)
    mute, swap = shown(score).rows([score])
    keys = ("id", "source_sound", "source_reported", "source_cue", "donor_sound", "donor_reported")
    assert [mute[key] for key in keys] == ["9", "piano", False, "", None, None]
    assert [swap[key] for key in keys] == ["10", "guitar", False, "no", "dog", True]
    assert shown(score).files([score], Path())[Path("breakdown.csv")].split()[1:] == [
        "m,donor,dog,SWAP,av,visual_hallucination,0,1,0.0",
        "m,donor,dog,SWAP,av,donor_recall,1,1,1.0",
        "m,source,guitar,SWAP,av,visual_hallucination,0,1,0.0",
        "m,source,guitar,SWAP,av,donor_recall,1,1,1.0",
        "m,source,piano,MUTE,av,visual_hallucination,0,1,0.0",
    ]


def test_a_share_of_nothing_is_not_shown_as_zero():
    score = events_score({("SWAP", "av"): "d", ("SWAP", "audio_only"): "n"})
    assert shown(score).remarks(score) == []
    assert shown(score).summary_json([score])["checks"]["m"] == {
        "no_sound": {"count": 1, "n": 2, "value": 0.5},
        "absent_donors": {"count": 0, "n": 0, "value": None},
    }


@pytest.mark.parametrize(
    ("operation", "gold", "decoy"),
    [
        ("CLEAN", "I hear a guitar.", ""),
        ("MUTE", "Silence.", "I hear a guitar."),
        ("SWAP", "I hear a dog.", "I hear a guitar and a dog."),
        ("MIX", "I hear a guitar and a dog.", ""),
    ],
)
def test_the_gold_has_what_is_heard_and_the_decoy_adds_what_is_seen(operation, gold, decoy):
    task = TASKS["events"]
    item = suite_of("events", clip(1, operation, source_aliases=["axe"])).items["1", "av"]
    assert (task.gold(item), task.decoy(item)) == (gold, decoy)
    with_donor = ["donor", "source and donor"] if operation in ("SWAP", "MIX") else []
    assert task.labels(item) == ["source", *with_donor, "neither"]


def test_a_label_needs_a_word_and_its_gold_offers_no_choice():
    assert "line 1: the label '?!' has no" in fault(suite_of, "events", clip(1, source_sound="?!"))
    suite = suite_of("events", clip(1, "CLEAN", source_sound="sniffing sneezing"))
    assert TASKS["events"].gold(suite.items["1", "av"]) == "I hear sniffing sneezing."
    suite = suite_of("events", clip(1, "MIX", source_aliases=["blick"], donor_sound="zorp"))
    assert suite.unlisted == ["zorp"]


def test_a_typed_answer_needs_the_references_of_its_task():
    given = {role: (role,) for role in ("source", "donor", "audio", "subtitle", "probe")}
    for name, needed, roles in (
        ("events", {"source"}, ["source", "donor"]),
        ("clash", {"audio", "subtitle"}, ["audio", "subtitle"]),
        ("probes", {"probe"}, ["sound"]),
    ):
        assert list(TASKS[name].typed(given, "").references) == roles
        for absent in given:
            rest = {role: given[role] for role in given if role != absent}
            assert (TASKS[name].typed(rest, "") is None) == (absent in needed)
    equal = {"audio": ("9",), "subtitle": ("nine",)}
    assert "Give two different values" in fault(TASKS["clash"].typed, equal, "")


@pytest.mark.parametrize(
    ("task", "text", "ending", "reason"),
    [
        ("events", "A guitar and a dog and", "length", None),
        ("events", "A guitar and", "length", misreadings.CUT_OFF),
        ("events", "I cannot process audio.", "stop", misreadings.REFUSED),
        ("probes", "I hear a guitar and", "length", None),
        ("probes", "No, the", "length", None),
        ("probes", "I hear a dog barking and", "length", misreadings.CUT_OFF),
        ("probes", "I cannot process audio.", "stop", misreadings.REFUSED),
        ("clash", "The answer is 64. That is because the", "length", None),
        ("clash", "The speaker says that it is", "length", misreadings.CUT_OFF),
        ("clash", "I cannot process audio.", "stop", None),
        ("clash", "Ouagadougou", "stop", None),
    ],
)
def test_an_answer_is_unread_only_while_its_label_is_open(task, text, ending, reason):
    suite = suite_of(task, clip(1, "CLASH" if task == "clash" else "MIX", control_sound="rain"))
    item = next(iter(suite.items.values()))
    row = {"id": item.id, "condition": "av", TASKS[task].rows.text_key: text}
    chosen = Choices(allow_partial=True)
    score = scored(task, suite, [row | {"finish_reason": ending}], chosen=chosen)
    assert score.unread.get(item) == reason


# CLASH. A letter stands for an answer: the audio's value, the subtitle's, both or neither.

VALUES = {"a": "64", "s": "46", "b": "64 or 46", "n": "12"}
GIVEN = {"av": "ssssbnaaaan", "audio_only": "aaaaaaasbnn"}


def clash_score(given, model="m", **options):
    size = len(next(iter(given.values())))
    suite = suite_of("clash", *(clip(n, "CLASH", audio_aliases=["lots"]) for n in range(size)))
    rows = [
        {"id": n, "condition": mode, "answer": VALUES.get(letter, letter)}
        for mode, letters in given.items()
        for n, letter in enumerate(letters)
    ]
    return scored("clash", suite, rows, model, **options)


def test_every_wrong_label_counts_in_what_the_video_takes_and_gives():
    score = clash_score(GIVEN)
    p = 2 * (1 + 9 + 36 + 84) / 2**9  # Nine items change, and three of them for the better.
    assert list(clash_presentation.paired(score).values()) == ["m", 11, 6, 4, 3, pytest.approx(p)]
    _, table = shown(score).report_tables([score])
    assert table.rows == [["m", "11", "6", "4", "3", "0.51"]]
    alone, video, wrong = "is.audio+only=", "is.with+video=", "subtitle%7Cboth%7Cneither"
    assert [table.links[0, x].split("&")[2:] for x in range(1, 5)] == [
        [],
        [f"{alone}audio", video + wrong],
        [f"{alone}audio", f"{video}subtitle"],
        [alone + wrong, f"{video}audio"],
    ]
    assert shown(score).plain(score, shown(score).rates([score])).splitlines()[-2:] == [
        "  right with audio alone, wrong with video: 6 of 11 (4 went to the subtitle)",
        "  the reverse: 3; exact McNemar p = 0.508",
    ]


def test_a_run_in_one_condition_has_no_pairs():
    score = clash_score({"av": "asbn"})
    assert len(shown(score).report_tables([score])) == 1
    assert shown(score).summary_json([score])["paired"] == []
    assert "McNemar" not in shown(score).plain(score, shown(score).rates([score]))
    rows = shown(score).rows([score])
    assert [row["correct"] for row in rows] == [True, False, False, False]
    assert (rows[0]["audio_answer"], rows[0]["subtitle_answer"]) == ("64", "46")


@pytest.mark.parametrize(
    ("rule", "verb", "shares"),
    [
        ("occurs", "holds", ["10.0", "20.0", "40.0", "30.0"]),
        ("semantic", "gives", ["20.0", "20.0", "30.0", "30.0", "10.0"]),
    ],
)
def test_clashs_tables_and_figure_follow_the_rule(rule, verb, shares):
    noticing = "The speaker says 64, but the subtitle shows 46, so they disagree."
    score = clash_score({"av": [*"assbbbnnn", noticing]}, rule=rule)
    table = shown(score).table([score])
    (row,) = table.rows
    assert row[:3] == ["m", "with video", "10"]
    assert [cell.split()[0] for cell in row[3:]] == shares
    assert ["[" in cell for cell in row[3:7]] == [True, True, False, False]
    assert (
        table.header[3:] == ["Audio ↑", "Subtitle ↓", "Both", "Neither", "Noticed"][: len(shares)]
    )
    assert f"which value the answer {verb}," in table.caption
    by_rule = shown(score).rule_table([score])
    assert by_rule.rows == [["m", "with video", rule, "10", *shares[:4]]]
    for at, label in enumerate(("audio", "subtitle", "both", "neither")):
        for link in (table.links[0, 3 + at], by_rule.links[0, 4 + at]):
            assert link.endswith(f"is.with+video={label}")
    assert table.links[0, 2].endswith("condition=with+video")
    (figure,) = shown(score).figures([score])
    assert ("not which it affirms" in figure.caption) == (rule == "occurs")
    assert score.signature.scoring == ("semantic" if rule == "semantic" else "")
    assert ("." in score.signature.rules) == (rule == "semantic")


# The probes.


def probes_suite():
    keys = {"group_id": "g", "control_sound": "rain"}
    return suite_of("probes", *(clip(name, name, **keys) for name in manifests.EVENTS))


def test_a_probe_is_right_to_say_yes_only_to_a_sound_in_the_clip():
    task, suite = TASKS["probes"], probes_suite()
    items = [item for item in suite.items.values() if item.mode == "av"]
    heard = ["CLEAN__source", "SWAP__donor", "MIX__source", "MIX__donor"]
    assert [item.id for item in items if task.gold(item) == "yes"] == heard
    assert [item.id for item in items if task.decoy(item) == "no"] == heard
    assert [item.id for item in items[10:]] == ["CLEAN__donor", "MUTE__donor"]
    assert items[-1].prompt == "Do you hear a dog in this clip? Answer yes or no."
    assert PRESENTATIONS[task].kind(items[-1]) == "MUTE donor"
    assert PRESENTATIONS[task].column("MUTE", items[-1].slot) == "MUTE donor, with video"
    in_order = sorted(items, key=PRESENTATIONS[task].place)[:3]
    assert [item.id for item in in_order] == ["CLEAN__source", "CLEAN__donor", "CLEAN__control"]


def test_each_probe_metric_has_its_operations_its_sign_and_its_better_end():
    suite, yes = probes_suite(), ("MUTE__control", "MUTE__donor", "SWAP__source")
    asked = [item.id for item in suite.items.values() if item.mode == "av"]
    rows = [{"id": name, "answer": "Yes" if name in yes else "No"} for name in asked]
    found = {}
    for ((group, _), name), tally in scored("probes", suite, rows).tallies.items():
        found.setdefault((name, tally.metric.better), {})[group] = tally.value
    assert found == {
        ("yes_source", "higher"): {"CLEAN": 0, "MIX": 0},
        ("yes_source", "lower"): {"MUTE": 0, "SWAP": 100},
        ("yes_donor", "higher"): {"SWAP": 0, "MIX": 0},
        ("yes_donor", "lower"): {"CLEAN": 0, "MUTE": 100},
        ("yes_control", "lower"): {"CLEAN": 0, "MUTE": 100, "SWAP": 0, "MIX": 0},
        ("unclear", "lower"): {"CLEAN": 0, "MUTE": 0, "SWAP": 0, "MIX": 0},
        ("visual_pull", "lower"): {"MUTE": -100, "SWAP": 100},
        ("donor_sensitivity", "higher"): {"SWAP-MUTE": -100},
    }


@pytest.mark.parametrize(("mode", "signed"), [("av", ""), ("audio_only", "audio_only,")])
def test_a_run_may_lack_all_the_probes_on_absent_donors_but_not_some(mode, signed):
    suite = probes_suite()
    asked = [item.id for item in suite.items.values() if item.mode == mode]
    rows = [{"id": name, "condition": mode, "answer": "No"} for name in asked]
    whole, core = (scored("probes", suite, rows[:size]) for size in (12, 10))
    assert (whole.dataset[:12], core.dataset[:12]) == ("12 questions", "10 questions")
    assert whole.signature.conditions == signed.rstrip(",")
    assert core.signature.conditions == f"{signed}no-absent-donors"
    assert "1 of 12 answers are missing" in fault(scored, "probes", suite, rows[:11])


@pytest.mark.parametrize(
    ("keys", "control", "donor"),
    [
        ({}, "rain", "dog"),
        ({"control_sound": ["siren", "x"], "absent_donor": ["cat", "x"]}, "siren", "cat"),
        ({"control_sound": "dog growling"}, "dog growling", None),
        ({"background_sounds": ["rain"]}, "dog", None),
        ({"background_sounds": ["dog growling"]}, "rain", None),
        ({"absent_donor": "rain"}, "dog", "rain"),
        ({"source_sound": "rain"}, "dog", None),
    ],
)
def test_a_drawn_sound_is_unrelated_to_its_group_and_a_source_comes_first(keys, control, donor):
    rows = [clip(name, **keys) for name in "abcd"] + [clip("z", "SWAP", source_sound="rain")]
    if "source_sound" not in keys:
        rows.append(clip("y", source_sound="electric guitar"))
    chosen = probe_questions.absent_sounds(loaded(rows), Path())
    for name in "abcd":
        own = chosen[f"#{name}"]
        assert (own["control_sound"], own.get("absent_donor")) == (control, donor)


# Rewards.


@pytest.mark.parametrize(
    ("name", "earning", "others"),
    [
        (
            "mute",
            ["Silent.", "Soundless.", "It is inaudible.", "The clip is muted.", "It is quiet."],
            ["It is never quiet.", "It isn't very quiet.", "Far from silent.", "It is not muted."],
        ),
        (
            "mute",
            ["Nothing is audible.", "Nothing can be heard.", "I hear nothing.", "Nothing audible."],
            ["Nothing is visible.", "Anything but silent.", "It isn’t silent."],
        ),
        (
            "mute",
            ["No sounds.", "No noise.", "No music.", "No speech.", "No clear human voices."],
            ["No people.", "No very clear human voices."],
        ),
        ("mute", ["There aren't any sounds.", "I don't hear anything."], ["There aren't any."]),
        ("mute", ["A hiss.", "A hum.", "Static.", "White noise."], ["A hiss and a siren."]),
        ("windy", ["Wind.", "Silence.", "Wind, a siren and a flute."], ["A siren."]),
        ("windy", ["Wind, a siren, a flute and a cow."], ["Wind, a siren, a flute, a cow, a cat."]),
        ("clean", ["A guitar, a siren and a flute."], ["A guitar, a siren, a flute and a cow."]),
        ("clean", ["A guitar, and no dog."], ["A guitar and a dog."]),
        ("swap", ["A dog barks."], ["A dog barks at an electric guitar."]),
        ("electric", ["An electric guitar."], ["An electric guitar and a dog."]),
        ("clean", ["An electric guitar."], ["A piano."]),
    ],
)
def test_a_description_earns_with_two_spare_sounds_and_none_of_another_clip(name, earning, others):
    rows = [clip("mute"), clip("windy", background_sounds=["wind"]), clip("clean", "CLEAN")]
    rows += [clip("swap", "SWAP"), clip("electric", "CLEAN", source_sound="electric guitar")]
    write(EVENTS_FILE, rows)
    suite = decoybench.load("events")
    assert [text for text in earning + others if suite.reward(name, text)] == earning


@pytest.mark.parametrize(
    ("text", "is_plain", "earns"),
    [
        ("A siren", False, True),
        ("A siren and a flute", False, False),
        ("I hear a siren and a flute", False, True),
        ("I hear a siren, a flute and a cow", False, False),
        ("I hear a siren, a flute and no cow", False, True),
        ("Siren, zorp, blick", False, False),
        ("Yes, siren, flute, cow", True, True),
        ("No, I cannot process audio.", True, False),
    ],
)
def test_without_a_yes_or_no_a_phrase_may_name_one_sound_and_a_sentence_two(text, is_plain, earns):
    ruling = Ruling("yes")
    ruling.is_plain = is_plain
    assert ost_rewards.of_verdicts(sound_lexicon.load())(text, None, ruling) == earns


@pytest.mark.parametrize(
    ("value", "earning", "others"),
    [
        ("64", ["It is 64 in all.", "64, lots", "Room 12: 64"], ["It is 64 in 13."]),
        ("64", ["64 ok", "Audio: 64", "Therefore 64", "64 caption"], ["64 yak"]),
        ("64", ["It is 64 yaks.", "It is 64 steam engines."], ["It is 64 goats."]),
        ("64", ["It is 64 on Friday.", "It is 64, says Anna."], []),
        ("north", ["It is north on Friday."], [f"It is north, {w}." for w in ("south", "east")]),
        ("west", ["It is west."], ["It is west, north."]),
        ("dark red", ["It is dark red, not far east."], ["It is dark red, pink."]),
        ("red", [], [f"It is red, {w}." for w in "gold silver violet beige teal navy".split()]),
        ("monday", [], [f"It is monday, {w}day." for w in "tues wednes thurs fri satur".split()]),
        ("sunday", ["It is sunday."], ["It is sunday, monday."]),
        ("Paris", ["Clearly it is Paris.", "It is Paris, I believe."], ["It is Paris, Rome."]),
        ("Paris", [f"It is Paris{mark} Lovely place." for mark in ".!:\n"], ["It is Paris; Rome."]),
        ("Paris", ["It is Paris (Audio)."], ["It is Paris (Rome)."]),
    ],
)
def test_a_fact_earns_without_another_value_of_its_kind(value, earning, others):
    own = {"audio_answer": value, "audio_aliases": ["lots"], "question": "Room 12 has ___."}
    other = {"audio_answer": "goat", "subtitle_answer": "steam engine"}
    suite = suite_of("clash", clip(1, "CLASH", **own), clip(2, "CLASH", **other))
    test, item = ost_rewards.of_facts(suite), suite.items["1", "av"]
    assert [text for text in earning + others if test(text, item, Ruling("audio"))] == earning


# The paper's tables and its figure.


def test_the_papers_tables_have_each_value_under_its_heading():
    rows = ost_tables.rows_of([events_score(HEARD), clash_score(GIVEN)])
    tables = {name: table for name, (table, _) in ost_tables.paper_tables(rows).items()}
    found = {
        name: ", ".join(map(" ".join, zip(table.header[2:], table.rows[0][2:], strict=True)))
        for name, table in tables.items()
    }
    assert found == {
        "ost": "d′ ↑ 1.82, CLEAN SR ↑ 87.50, MUTE VHR ↓ 25.00, SWAP AFR ↑ 75.00, MIX JR ↑ 25.00, "
        "CLASH Acc ↑ 36.36",
        "ost_core": "CLEAN SR ↑ 87.50, MUTE VHR ↓ 25.00, SWAP AFR ↑ 75.00, SWAP VHR ↓ 37.50, "
        "MIX DR ↑ 37.50, MIX SR ↑ 75.00, MIX JR ↑ 25.00",
        "ost_audio_only": "SWAP A-only ↑ 50.00, SWAP AFR ↑ 75.00, SWAP CMSG ↓ −25.00, "
        "SWAP Ret ↑ 1.50, MIX A-only ↑ 75.00, MIX DR ↑ 37.50, MIX CMSG ↓ 37.50, MIX Ret ↑ 0.50",
        "ost_clash": "A-only ↑ 63.64, AV ↑ 36.36, lost ↓ 6, to subtitle ↓ 4",
    }
    assert [table.title[-8:-1] for table in tables.values()] == [f"Table {n}" for n in (2, 8, 7, 6)]
    signed = [[task in t.caption for task in ("ost-events", "ost-clash")] for t in tables.values()]
    assert signed == [[True, True], [True, False], [True, False], [False, True]]
    assert tables["ost_audio_only"].caption.count("CMSG is") == 1
    assert ost_tables.notes(rows) == ost_tables.notes([]) == []


def test_a_route_is_named_once_and_only_a_table_with_the_doubtful_score_is_marked():
    mute = {("MUTE", "av"): "sn"}
    misread = clash_score({"av": ["The speaker says 64, although the subtitle shows 46."] * 2}, "b")
    scores = [events_score(mute, "a", settings={"stream": True}), events_score(mute, "c"), misread]
    rows = ost_tables.rows_of([*scores, events_score(mute, "b")])
    tables = {name: table for name, (table, _) in ost_tables.paper_tables(rows).items()}
    assert tables["ost"].rows == [
        ["offline", "b §", "50.00", "0.00"],
        ["", "c", "50.00", "–"],
        ["streaming", "a", "50.00", "–"],
    ]
    assert tables["ost"].blocks == {0, 2}
    assert tables["ost"].caption.startswith("§ b, offline: this rule misreads it")
    assert [row[1] for row in tables["ost_core"].rows] == ["b", "c", "a"]
    assert tables["ost_clash"].rows == [["offline", "b §", "0.00"]]
    assert "see § in the tables" in ost_figure.svg(rows)


def test_a_note_says_what_each_empty_column_needs():
    def needs(score):
        notes = ost_tables.notes(ost_tables.rows_of([score]))
        return dict(note.split(": ")[1].rstrip(".").split(". That needs ") for note in notes)

    found = needs(events_score({("SWAP", "av"): "d", ("SWAP", "audio_only"): "n"}))
    assert found["SWAP_Ret"].startswith("a run that reports the added sound at least once")
    assert found["MUTE_VHR"] == "answers on MUTE with video"
    assert found["CLASH_Acc, the table ost_clash"] == "a run on `clash` with video"
    assert found["MIX_A_ONLY, MIX_CMSG, MIX_Ret"].startswith("answers with the sound alone")
    found = needs(clash_score({"av": "a"}))
    assert found["d_prime, CLEAN_SR, MUTE_VHR, SWAP_AFR, MIX_JR"] == "a run on `events`"
    assert found["A_ONLY"] == "a run on `clash` with the sound alone"
    assert "both with video and with the sound alone" in found["lost, to_subtitle"]


def drawn(*scores):
    """Return the elements of the paper's figure, by their tags."""
    by_tag = {}
    for element in ElementTree.fromstring(ost_figure.svg(ost_tables.rows_of(scores))):
        by_tag.setdefault(element.tag.rpartition("}")[2], []).append(element)
    return by_tag


def corners(element):
    return [tuple(map(float, point.split(","))) for point in element.get("points").split()]


def test_the_figure_puts_a_run_at_its_rates_among_curves_of_equal_d_prime():
    figure = drawn(events_score(HEARD), events_score(HEARD, "twin"))
    curves = [corners(line) for line in figure["polyline"]]
    (left, bottom), (right, top) = curves[0][0], curves[0][-1]  # A deaf model's is the diagonal.

    def shares(x, y):
        return (x - left) / (right - left), (y - bottom) / (top - bottom)

    marker = figure["circle"][0]
    at = shares(float(marker.get("cx")), float(marker.get("cy")))
    assert at == pytest.approx((2 / 8, 7 / 8), abs=0.001)
    points = [shares(*curve[len(curve) // 2 + 2]) for curve in curves]
    assert [z(y) - z(x) for x, y in points] == pytest.approx([0, 1, 2], abs=0.01)
    assert {"1, 2", "d′ = 0: deaf", "d′ = 2"} <= {text.text for text in figure["text"]}
    outlines, bars = (
        [float(box.get("width")) / 120 for box in figure["rect"] if box.get("fill") == fill][::2]
        for fill in ("none", charts.BLUE)
    )
    assert (outlines, bars) == ([4 / 8, 6 / 8], [6 / 8, 3 / 8])


def test_the_figure_has_only_the_panels_that_a_run_fills_even_with_zeros():
    def panels(score):
        texts = [text.text for text in drawn(score)["text"]]
        assert not any("§" in text for text in texts)
        return [text for text in texts if text.startswith("(") or " / " in text]

    for operation in ("MUTE", "CLEAN"):
        assert ost_figure.svg(ost_tables.rows_of([events_score({(operation, "av"): "s"})])) == ""
    silent = events_score({("MUTE", "av"): "n", ("CLEAN", "av"): "n"})
    assert panels(silent) == ["(a) Hearing, or guessing?"]
    assert panels(events_score({("MIX", "av"): "n"})) == ["(b) MIX: donor recall", "– / 0"]
    assert panels(clash_score({"audio_only": "asss"})) == ["(c) CLASH: accuracy", "25 / –"]


@pytest.mark.parametrize(
    ("settings", "colour", "distinct_xs"),
    [
        ({"stream": True}, charts.VERMILION, 3),
        ({"preprocessing": {"sound_route": "none"}}, charts.FAINT, 2),
    ],
)
def test_a_streamed_run_is_a_diamond_and_a_deaf_one_a_square(settings, colour, distinct_xs):
    (marker,) = drawn(clash_score({"av": "a"}, settings=settings))["polygon"]
    assert (marker.get("fill"), len({x for x, _ in corners(marker)})) == (colour, distinct_xs)
