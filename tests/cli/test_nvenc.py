"""NVENC with the real driver, whether or not the GPU has one."""

import os
import re
from pathlib import Path

import pytest
from tools import capabilities, convert, decode, files, greys

INPUT = "--size 320x240 --format bggr8 --device cuda"
FRAMES = greys(5, 320, 240)


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_it_encodes_or_says_why_not_in_one_line(gpu, codec):
    arguments = f"- a.mp4 {INPUT} --encoder nvenc --codec {codec}"
    if f"{codec} nvenc" in capabilities():
        convert(arguments, input=FRAMES)
        assert decode("a.mp4").size == len(FRAMES) * 3 // 2
    else:
        (line,) = convert(arguments, input=FRAMES, status=2).message.splitlines()
        assert re.search("has no (NVENC|HEVC)|cannot be loaded|too old|built without", line)
        assert files() == []


def test_a_library_that_cannot_be_loaded_is_named_and_auto_goes_on(gpu):
    Path("libnvidia-encode.so.1").touch()
    path = f"{Path.cwd()}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    options = {"input": FRAMES, "env": {**os.environ, "LD_LIBRARY_PATH": path}}
    refused = convert(f"- a.mp4 {INPUT} --encoder nvenc", status=2, **options)
    (line,) = refused.message.splitlines()
    assert "libnvidia-encode cannot be loaded" in line
    # Of a model that has no NVENC, auto does not ask the library.
    went_on = convert(f"- a.mp4 {INPUT}", **options).message
    assert re.search("libnvidia-encode cannot be loaded|has no NVENC", went_on)
    assert decode("a.mp4").size == len(FRAMES) * 3 // 2
