"""Pipelines as gst-launch-1.0 runs them, with FFmpeg as the independent decoder."""

from pathlib import Path

import pytest
from tools import PROGRAM, need_gpu


@pytest.fixture(autouse=True)
def with_the_plugin(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GST_PLUGIN_PATH", str(Path(PROGRAM).parents[1] / "lib/gstreamer-1.0"))
    monkeypatch.setenv("GST_REGISTRY", str(tmp_path_factory.getbasetemp() / "registry.bin"))


@pytest.fixture
def gpu():
    need_gpu()
