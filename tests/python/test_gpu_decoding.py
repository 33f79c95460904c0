"""NVDEC gives the software decoder's frames in device memory, or leaves a video to that one."""

import logging
from pathlib import Path

import numpy as np
import pytest
from videos import PATTERN, X264, X265, entries, make, stacked

import framelane

# NVDEC has a smallest size, and this one is not a whole number of macroblocks.
SOURCE = PATTERN.replace("96x64", "328x250")

pytestmark = pytest.mark.usefixtures("gpu")


@pytest.fixture(autouse=True)
def with_notices(caplog):
    caplog.set_level(logging.INFO, "framelane")


def expect_the_same_frames(name):
    expected = stacked(framelane.open(name))
    video = framelane.open(name, device="cuda")
    assert np.array_equal(stacked(video), expected)
    order = np.random.default_rng(1).permutation(len(video))
    for index in order[:10]:
        assert video[index].device == "cuda:0"
        assert np.array_equal(video[index], expected[index])
    assert np.array_equal(video[order], expected[order])
    video.close()


@pytest.mark.parametrize(
    "output",
    [
        f"{X264}:bframes=0 a.mkv",
        f"{X264}:open-gop=1 a.mp4",
        f"{X264} a.h264",
        f"{X265} a.mp4",
        f"{X265} -pix_fmt yuv420p10le a.mkv",
    ],
)
def test_nvdec_is_exact(output, caplog):
    expect_the_same_frames(make(output, SOURCE))
    assert "decoded by NVDEC" in caplog.text
    assert "in software" not in caplog.text


@pytest.mark.parametrize(
    "output", ["-c:v ffv1 a.mkv", f"{X264} -pix_fmt yuv444p a.mp4", f"{X264}:slice-max-mbs=1 a.mp4"]
)
def test_the_rest_falls_back_and_says_so(output, caplog):
    expect_the_same_frames(make(output, SOURCE))
    assert "is decoded in software" in caplog.text


def test_too_many_slices_later_on_fall_back_there(caplog):
    parts = [make(f"{X264} a.h264", SOURCE), make(f"{X264}:slice-max-mbs=1 b.h264", SOURCE)]
    Path("c.h264").write_bytes(b"".join(Path(name).read_bytes() for name in parts))
    expect_the_same_frames("c.h264")
    assert f"NVDEC cannot give frame {len(entries('a.h264', 'packets'))} " in caplog.text


def test_to_gives_tensors(torch):
    name = make(f"{X264} a.mp4", SOURCE)
    expected = np.asarray(framelane.open(name, to="rgb_planar")[[30, 3]]).astype(int)
    batch = torch.from_dlpack(framelane.open(name, to="rgb_planar", device="cuda")[[30, 3]])
    assert batch.is_cuda
    assert batch.shape == (2, 3, 250, 328)
    assert np.abs(batch.cpu().numpy() - expected).max() <= 2
