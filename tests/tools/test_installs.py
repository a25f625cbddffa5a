"""Each way to install."""

import os
import zipfile
from pathlib import Path

import pytest

import decoybench
from helpers import (
    process,
)


@pytest.mark.parametrize("kind", ["folder", "wheel", "git", "editable"])
def test_installs(clone, kind):
    pip, source = ["-m", "pip", "--disable-pip-version-check", "-q"], clone
    offline = ["--no-index", "--no-build-isolation"]
    if kind == "wheel":
        assert process(*pip, "wheel", *offline, "-w", "dist", clone).status == 0
        (source,) = Path("dist").iterdir()
        assert {name.split("/")[0] for name in zipfile.ZipFile(source).namelist()} == {
            "_decoybench",
            "decoybench.py",
            f"decoybench-{decoybench.__version__}.dist-info",
        }
    site = Path("site").resolve()
    result = process(
        *pip,
        "install",
        *offline,
        "--target",
        site,
        *{"git": [f"git+{clone.as_uri()}"], "editable": ["-e", source]}.get(kind, [source]),
    )
    assert result.status == 0, result.err
    before = {path: path.stat().st_mtime_ns for path in site.rglob("*")}
    Path("empty").mkdir()

    def python(*args):
        paths = [site, *(path.read_text().strip() for path in site.glob("*.pth"))]
        env = {"PYTHONPATH": os.pathsep.join(map(str, paths)), "PYTHONDONTWRITEBYTECODE": "1"}
        return process("-S", *args, cwd="empty", env=env)

    def installed(*args):
        return python(site / "bin/decoybench", *args)

    asked = "import decoybench as d; print(d.load('clash').label('90073', '37%').label)"
    assert python("-c", asked).out.split() == ["audio"]
    assert installed("--version").out.split() == ["decoybench", decoybench.__version__]
    for command in ("evaluate", "score-events", "score-clash", "report"):
        assert "starter suite" in installed(command).out
    assert installed("verify").status == 0
    if kind == "editable":
        return
    events = site / "_decoybench/predictions/audio_event/smolvlm2-500m-frames-only.jsonl"
    assert "`decoybench score-events`" in installed("evaluate", "--predictions", events).err
    assert "inside the installed program" in installed("verify", "--update").err
    assert {path: path.stat().st_mtime_ns for path in site.rglob("*")} == before
