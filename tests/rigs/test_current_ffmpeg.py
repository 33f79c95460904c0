"""A current FFmpeg decodes our lossless files, as the system's older one does in tests/cli."""

import os

import pytest
from lossless import STORED, check_with, frames_of, write


@pytest.mark.parametrize("writer", ["passes", "cpu"])
@pytest.mark.parametrize("format", STORED)
def test_it_finds_every_sample(format, writer):
    samples, data = frames_of(format)
    write(writer, format, data)
    check_with(os.environ["CURRENT_FFMPEG"], format, samples)
