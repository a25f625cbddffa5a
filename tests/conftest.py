import os
import random
import subprocess
import time
from pathlib import Path

import pytest
from hypothesis import settings

import helpers
from decoylib.running import retries

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")
if folder := os.environ.get("DECOYBENCH_REFERENCE"):
    os.environ["DECOYBENCH_REFERENCE"] = os.path.abspath(folder)


def pytest_addoption(parser):
    parser.addoption("--shuffle", type=int, metavar="SEED", help="run the tests in a random order")


def pytest_collection_modifyitems(config, items):
    if (seed := config.getoption("shuffle")) is not None:
        random.Random(seed).shuffle(items)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def otc():
    """A small OTC suite in the current folder, its run in p.jsonl, and that run's rows."""
    rows = helpers.otc_release(Path())
    helpers.write(Path("p.jsonl"), rows)
    return rows


@pytest.fixture
def ost():
    """A small OST suite and its runs in the current folder, under the card's file names."""
    events, clash = helpers.ost_release(Path())
    helpers.write(Path("predictions_audio_event.jsonl"), events)
    helpers.write(Path("predictions_clash.jsonl"), clash)
    return events, clash


@pytest.fixture
def waits(monkeypatch):
    """The seconds that retries would have slept."""
    slept = []
    monkeypatch.setattr(
        retries,
        "time",
        type("Clock", (), {"sleep": slept.append, "monotonic": time.monotonic}),
    )
    return slept


@pytest.fixture
def clone():
    """A git repository of the working tree's files, without anything that git ignores."""
    listed = subprocess.check_output(
        [helpers.program("git"), "ls-files", "-zco", "--exclude-standard"],
        cwd=helpers.ROOT,
        text=True,
    )
    for name in filter(lambda name: (helpers.ROOT / name).is_file(), listed.split("\0")):
        Path("clone", name).parent.mkdir(parents=True, exist_ok=True)
        Path("clone", name).write_bytes((helpers.ROOT / name).read_bytes())
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "test"]):
        subprocess.run(["git", *command], cwd="clone", check=True)
    return Path("clone").resolve()
