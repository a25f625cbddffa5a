"""The promises to users of earlier releases: the documented interface, and the files they wrote."""

import re
from pathlib import Path

import pytest

from helpers import ROOT, cli, copy, process, program, reference

RELEASED = ROOT / "tests/released"


def test_the_interface_the_stored_files_and_a_users_program():
    program("ffmpeg")
    copy(reference("otc-release"), Path("otc-release"))
    Path("bare").mkdir()
    Path("bare/PIL.py").write_text("raise ModuleNotFoundError(name='PIL')")
    bare = {"PYTHONPATH": str(Path("bare").resolve())}  # the promises hold without Pillow
    result = process(copy(RELEASED, Path("released").resolve()) / "check", cwd=ROOT, env=bare)
    assert result.status == 0 and result.out.startswith("0 broken"), result.out + result.err


@pytest.mark.parametrize("release", ["otc", "ost"])
def test_the_first_releases_suites_replay(release):
    replayed = cli("replay", "--release", RELEASED / "stored-df7e2f5" / release)
    assert "0 unchecked" in replayed.out and replayed.status == (release == "ost")
    # OST's intervals are corrected results. Nothing else differs, and the cause is named.
    assert set(re.findall(r"(\w+): \S+ -> ", replayed.out)) <= {"ci_low", "ci_high"}
    assert replayed.out.count("DIFFERENT") == replayed.out.count("another method of tests")
