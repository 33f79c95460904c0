import importlib
import os

import pytest

import framelane


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def on_gpu(library):
    try:
        if framelane.gpu_count() > 0:
            return importlib.import_module(library)
    except ImportError:
        pass
    stop = pytest.fail if os.environ.get("FRAMELANE_REQUIRE_GPU") == "1" else pytest.skip
    return stop(f"needs a GPU and {library}")


@pytest.fixture
def gpu():
    on_gpu("numpy")


@pytest.fixture
def torch():
    return on_gpu("torch")


@pytest.fixture
def cupy():
    return on_gpu("cupy")
