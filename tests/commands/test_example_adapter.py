"""What the example adapter does without torch. tools/adapter_families.py runs it on real models."""

import os
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from helpers import ROOT, copy


@pytest.fixture
def revision(monkeypatch):
    """The adapter's `revision`, under a hub whose every model is cached at the commit abc123."""

    def cached_file(model, name):
        return Path(model if Path(model).is_dir() else "snapshots/abc123", name)

    hub = SimpleNamespace(utils=SimpleNamespace(cached_file=cached_file))
    monkeypatch.setitem(sys.modules, "transformers", hub)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace())
    return runpy.run_path(str(ROOT / "eval/transformers_adapter.py"))["revision"]


def test_the_revision_of_a_model_from_the_hub_is_its_commit(revision):
    assert revision("someone/some-model") == "abc123"


@pytest.mark.parametrize(
    "name",
    [
        "model.safetensors",
        "model-00002-of-00002.safetensors",
        "pytorch_model.bin",
        "speech-lora/adapter_model.safetensors",
    ],
)
def test_a_local_models_revision_changes_with_its_weights_and_nothing_else(revision, name):
    weights = Path("tuned", name)
    weights.parent.mkdir(parents=True)
    weights.write_bytes(b"step 1")
    saved = weights.stat()
    first = revision("tuned")
    Path("tuned/training_args.bin").write_bytes(b"other arguments")
    assert revision(str(copy(Path("tuned"), Path("moved")))) == revision("tuned") == first
    weights.write_bytes(b"step 2")
    os.utime(weights, ns=(saved.st_atime_ns, saved.st_mtime_ns))
    assert revision("tuned") != first
