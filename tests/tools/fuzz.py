"""Fuzz a reader or a matcher: python tests/tools/fuzz.py TARGET [SECONDS]   (needs atheris)

A finding is any exception but InputError, an input that takes over 10 seconds, or over 2 GB of
memory. One input in 64 is repeated to 40,000 characters, where quadratic time would show, and one
has each word repeated, where a pattern that backtracks would.
"""

import os
import sys
import tempfile
import zlib
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import helpers


def text_of(data):
    text = data.decode(errors="replace")
    if zlib.crc32(data) % 64 == 1:
        return " ".join(word for word in text.split(" ")[:40] for _ in range(40))
    return text * (40_000 // max(1, len(text))) if zlib.crc32(data) % 64 == 0 else text


def sounds(data):
    from decoylib.rules import sound_claims, sound_lexicon

    text = text_of(data)
    for names in (["dog barking"], [text[:20], text[-9:]]):
        sound_claims.reports(text, names, sound_lexicon.load())


def facts(data):
    from decoylib.rules import fact_answers, facts

    text = text_of(data)
    assert facts.Occurring(text, [text[:24]], [text[-12:]]).label in facts.LABELS
    assert fact_answers.Given(text, ["64"], ["46"], text[:60]).label in facts.LABELS
    facts.why_inseparable([text[:24]], [text[-12:]])


def objects(data, readers={}):  # noqa: B006
    from decoylib.rules import readable, refusals
    from decoylib.rules.objects import ObjectJudge
    from decoylib.scoring import answers

    text = text_of(data)
    readable.is_english(answers.reading(text).final)
    refusals.is_refusal(text)
    for rule in ("frozen", "semantic"):
        if rule not in readers:
            readers[rule] = ObjectJudge(rule, ["cat", "bus"]).judge
        readers[rule](text, "T" if len(data) % 2 else "donor-check", "bus", "cat")


def gate(data):
    from decoylib.scoring import answers

    text = text_of(data)
    for prompts in ((), (text[:12], text[-7:])):
        found = answers.reading(text, prompts=prompts)
        assert found.fault() or any(map(str.isalnum, found.final))
        assert not Counter(filter(str.isalnum, found.final)) - Counter(text)  # nothing is added


def readers(data):
    """Put the bytes in the place of each file that a command reads, in turn."""
    name, command = FILES[data[0] % len(FILES) if data else 0]
    path = Path(name)
    original = path.read_bytes()
    path.write_bytes(data[1:])
    try:
        assert helpers.cli(*command.split()).status in (0, 1, 2)
    finally:
        path.write_bytes(original)


FILES = [
    ("p.jsonl", "evaluate --predictions p.jsonl"),
    ("data/requests.jsonl", "evaluate --predictions p.jsonl"),
    ("data/human_votes.jsonl", "evaluate --predictions p.jsonl"),
    ("data/model_inputs.jsonl", "verify"),
    ("checksums.json", "verify"),
    ("data/audio_event.jsonl", "score-events --draws 2"),
    ("predictions_audio_event.jsonl", "score-events --draws 2"),
    ("data/clash.jsonl", "score-clash --draws 2"),
    ("predictions_clash.jsonl", "score-clash --draws 2"),
    ("log.csv", "import log.csv --task events --output o.jsonl --force"),
    ("log.json", "import log.json --task events --output o.jsonl --force"),
    ("log.csv", "diff log.csv old.csv"),
    ("log.json", "diff log.json checksums.json"),
]


def seeds(target):
    """Return inputs to start from, having made the files that `readers` needs."""
    if target is not readers:
        rows = (
            row for path in (helpers.ROOT / "tests/cases").iterdir() for row in helpers.read(path)
        )
        kind = {sounds: "sound", facts: "label", objects: "class", gate: "family"}[target]
        return [row.get("answer", row.get("description")).encode() for row in rows if kind in row]
    helpers.write(Path("p.jsonl"), helpers.otc_release(Path(), 1))
    for name, rows in zip(("audio_event", "clash"), helpers.ost_release(Path(), 1), strict=True):
        helpers.write(Path(f"predictions_{name}.jsonl"), rows)
    Path("checksums.json").write_text('{"p.jsonl": "0"}')
    for name in ("log.csv", "old.csv"):
        Path(name).write_text('id;description;value\n1;"a dog";0,5\n')
    logs = [
        {"samples": [{"id": 1, "epoch": 1, "output": {"completion": "a", "choices": [{}]}}]},
        {"doc_id": 1, "resps": [["a"]], "doc": {}},
        {
            "custom_id": "3",
            "response": {"status_code": 200, "body": helpers.completion("a")},
            "error": None,
        },
    ]
    helpers.write(Path("log.json"), logs)
    return [bytes([at]) + Path(name).read_bytes() for at, (name, _) in enumerate(FILES)]


if __name__ == "__main__":
    import atheris

    target = {f.__name__: f for f in (sounds, facts, objects, gate, readers)}[sys.argv[1]]
    seconds = sys.argv[2] if sys.argv[2:] else 600
    os.chdir(folder := tempfile.mkdtemp(prefix="fuzz-"))
    Path("corpus").mkdir()
    with atheris.instrument_imports(include=["decoylib"]):
        for number, seed in enumerate(seeds(target)):
            Path("corpus", str(number)).write_bytes(seed)
            target(seed)
    print(f"findings go to {folder}")
    limits = [f"-max_total_time={seconds}", "-timeout=10", "-rss_limit_mb=2048", "-max_len=4096"]
    atheris.Setup([sys.argv[0], "corpus", *limits, "-print_final_stats=1"], target)
    atheris.Fuzz()
