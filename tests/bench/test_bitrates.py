"""bench/bitrates.py: its interpolation, and one whole run."""

import re
import subprocess
import sys

import pytest
from bd_rate import MeasurementError, Point
from bitrates import quality_at
from tools import ROOT, convert, needs_ffmpeg_5

PEER = [Point(36, 4000), Point(30, 1000), Point(40, 8000)]


def test_quality_is_interpolated_over_the_log_of_the_size():
    assert quality_at(2000, PEER) == pytest.approx(33)


@pytest.mark.parametrize("size", [999, 8001])
def test_a_size_that_the_peer_did_not_bracket_is_refused(size):
    with pytest.raises(MeasurementError, match="1000 to 8000 bytes"):
        quality_at(size, PEER)


@needs_ffmpeg_5
def test_a_higher_bitrate_gives_more_bytes_and_a_better_picture(tmp_path):
    clip = tmp_path / "a clip.y4m"
    convert("sim: --size 160x120 --frames 100", clip)
    options = "--encoder software --presets balanced --fps 25 --mbits 0.1 0.3"
    command = [sys.executable, ROOT / "bench/bitrates.py", clip, *options.split()]
    table = subprocess.check_output(command, text=True)
    (low, worse), (high, better) = re.findall(r"(\S+) Mbit/s, (\S+) dB", table)
    assert [float(low), float(high)] == pytest.approx([0.1, 0.3], rel=0.3)
    assert float(worse) < float(better)
