"""bench/bd_rate.py: its arithmetic against values that are known, and one whole run."""

import math
import subprocess
import sys

import pytest
from bd_rate import MeasurementError, Point, bd_rate, qualities_of
from tools import ROOT, convert, needs_ffmpeg_5

PEER = [Point(43.1, 9000), Point(40.2, 4100), Point(37.0, 2000), Point(33.5, 1100)]


def curve(psnrs, log_size):
    return [Point(value, math.exp(log_size(value))) for value in psnrs]


@pytest.mark.parametrize("factor", [0.8, 1, 1.25])
def test_sizes_in_one_proportion_give_that_proportion(factor):
    ours = [Point(point.quality, factor * point.size) for point in PEER]
    assert bd_rate(ours, PEER) == pytest.approx(factor - 1)
    assert bd_rate(PEER, ours) == pytest.approx(1 / factor - 1)


def test_a_decibel_is_worth_a_third_of_a_doubling_where_three_double_the_size():
    peer = curve([32, 35, 38, 41], lambda db: db / 3 * math.log(2))
    ours = [Point(point.quality + 1, point.size) for point in peer]
    assert bd_rate(ours, peer) == pytest.approx(2 ** (-1 / 3) - 1)


def test_the_gap_is_averaged_over_the_qualities_that_both_reach():
    """From 32 to 40 dB, the mean of (dB - 30) cubed is (10^4 - 2^4) / (4 * 8) = 312."""
    peer = curve([30, 33, 37, 40], lambda db: db / 4)
    ours = curve([44, 39, 36, 32], lambda db: db / 4 + (db - 30) ** 3 / 1000)
    assert bd_rate(ours, peer) == pytest.approx(math.expm1(0.312))


def test_curves_that_barely_overlap_are_refused():
    with pytest.raises(MeasurementError, match="too little in common"):
        bd_rate([Point(point.quality + 6, point.size) for point in PEER], PEER)


def test_the_qualities_are_as_defined_and_need_every_frame(tmp_path):
    def clip(name, frames, y, u, v):
        frame = b"FRAME\n" + bytes([y] * 1024 + [u] * 256 + [v] * 256)
        (tmp_path / name).write_bytes(b"YUV4MPEG2 W32 H32 F25:1\n" + frame * frames)
        return tmp_path / name

    source = clip("source.y4m", 3, 100, 100, 100)
    expected = [20 * math.log10(255 / error) for error in (10, 2, 8)]
    *psnrs, ssim = qualities = qualities_of(clip("a.y4m", 3, 110, 98, 108), source)
    assert psnrs == pytest.approx(expected)
    assert ssim == pytest.approx(-10 * math.log10(1 - 2 * 100 * 110 / (100**2 + 110**2)), abs=0.01)
    assert qualities.weighted_psnr == pytest.approx(sum([*expected, 5 * expected[0]]) / 8)
    with pytest.raises(MeasurementError, match="3 frames went in, and 2 came out"):
        qualities_of(clip("b.y4m", 2, 101, 98, 108), source)


@needs_ffmpeg_5
def test_the_slower_preset_compresses_better(tmp_path):
    clip = tmp_path / "a clip.y4m"
    convert("sim: --size 320x240 --frames 20", clip)
    command = [sys.executable, ROOT / "bench/bd_rate.py", "--encoder", "software", clip]
    row = subprocess.check_output(command, text=True).splitlines()[-1]
    name, *cells = row.strip("| ").split(" | ")
    balanced, fast, balanced_by_ssim, fast_by_ssim = (float(cell.rstrip("%")) for cell in cells)
    assert name == clip.name
    assert balanced < fast
    assert balanced_by_ssim < fast_by_ssim
