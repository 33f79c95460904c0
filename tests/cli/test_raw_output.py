"""A .raw file holds the frames as they came."""

import re
from pathlib import Path

import numpy as np
import pytest
from tools import convert, run, streams


@pytest.mark.parametrize(
    ("format", "size", "frame_bytes"),
    [
        ("bggr8", "2064x1544", 2064 * 1544),
        ("rggb12_mipi", "64x6", 96 * 6),
        ("BayerRG10p", "7x8", 70),  # Its rows run on in the middle of a byte.
        ("gray16", "5x5", 50),
        ("i420", "6x4", 36),
    ],
)
def test_it_is_the_input_bit_for_bit(format, size, frame_bytes):
    samples = np.random.default_rng(1).bytes(3 * frame_bytes)
    Path("in.bin").write_bytes(samples)
    convert(f"in.bin out.raw --size {size} --format {format}")
    assert Path("out.raw").read_bytes() == samples


def test_padding_is_left_out():
    rows = np.random.default_rng(1).integers(0, 256, (12, 20), np.uint8)
    rows.tofile("in.bin")
    convert("in.bin out.raw --size 16x4 --format bggr8 --stride 20 --offset 80")
    assert Path("out.raw").read_bytes() == rows[4:, :16].tobytes()


def test_a_camera_is_recorded_and_options_without_effect_are_named():
    done = run("record sim: -o a.raw --size 64x48 --frames 5 --crop 8x8+0+0 --stats s.json")
    assert "[a.raw] a .raw file holds the samples as they are" in done.message
    assert Path("a.raw").stat().st_size == streams()[0]["frames_out"] * 64 * 48 > 0


def test_the_flags_that_auto_prints_give_its_picture():
    convert("sim: a.raw --size 96x64 --frames 1")
    frames = "a.raw --size 96x64 --format bggr8"
    flags = re.search("last measured: (.*)", convert(f"{frames} auto.rgb --auto").message)[1]
    assert "last measured" not in convert(f"{frames} frozen.rgb {flags}").message
    auto, frozen = (np.fromfile(f"{name}.rgb", np.uint8).astype(int) for name in ("auto", "frozen"))
    assert np.abs(auto - frozen).max() <= 1
