"""Run the tests: python tests/run.py [pytest's arguments]

The first run makes .venv-tests and installs the pinned tools of tests/requirements.txt there.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / ".venv-tests"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
ON_ALL_CORES = ("-n", "auto", "--dist", "worksteal")  # a later -n 0 runs them in one process


def prepare():
    requirements, stamp = ROOT / "tests" / "requirements.txt", HOME / "installed.txt"
    wanted = f"{sys.version}\n{requirements.read_text()}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"installing the test tools in {HOME}", file=sys.stderr)
    venv.create(HOME, with_pip=True, clear=True)
    install = [PYTHON, "-m", "pip", "install", "-q", "--no-compile", "--disable-pip-version-check"]
    if subprocess.call([*install, "-r", requirements]):
        sys.exit("error: the test tools did not install. Check that pip can reach its index.")
    stamp.write_text(wanted)


if __name__ == "__main__":
    prepare()
    sys.exit(subprocess.call([PYTHON, "-m", "pytest", *ON_ALL_CORES, *sys.argv[1:]], cwd=ROOT))
