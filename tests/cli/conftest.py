"""The command line is tested as a user meets it, with FFmpeg as the independent decoder."""

import os

import pytest
from tools import capabilities


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def gpu():
    if "cuda:0" not in capabilities():
        if os.environ.get("FRAMELANE_REQUIRE_GPU") == "1":
            pytest.fail("needs a GPU")
        pytest.skip("needs a GPU")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param
