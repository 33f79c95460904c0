"""NVDEC gives the software decoder's frames in device memory, or leaves a video to that one."""

import logging
from pathlib import Path

import numpy as np
import pytest
from arrays import noise
from videos import COUNT, X264, X265, ffmpeg, stacked

import framelane

pytestmark = pytest.mark.usefixtures("gpu")


@pytest.fixture(autouse=True)
def with_notices(caplog):
    caplog.set_level(logging.INFO, "framelane")


def make(output):
    """A pan, of a size that NVDEC takes and that is not a whole number of macroblocks."""
    scene = noise(50, 100, 3).repeat(5, 0).repeat(5, 1)
    frames = np.stack([scene[:, 3 * n : 3 * n + 328] for n in range(COUNT)])
    ffmpeg(f"-f rawvideo -pix_fmt rgb24 -s 328x250 -i - {output}", frames.tobytes())
    return output.split()[-1]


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
    expect_the_same_frames(make(output))
    assert "decoded by NVDEC" in caplog.text
    assert "in software" not in caplog.text


@pytest.mark.parametrize(
    "output", ["-c:v ffv1 a.mkv", f"{X264} -pix_fmt yuv444p a.mp4", f"{X264}:slice-max-mbs=1 a.mp4"]
)
def test_the_rest_falls_back_and_says_so(output, caplog):
    expect_the_same_frames(make(output))
    assert "is decoded in software" in caplog.text


def test_too_many_slices_later_on_fall_back_there(caplog):
    parts = [make(f"{X264} a.h264"), make(f"{X264}:slice-max-mbs=1 b.h264")]
    Path("c.h264").write_bytes(b"".join(Path(name).read_bytes() for name in parts))
    expect_the_same_frames("c.h264")
    assert f"NVDEC cannot give frame {COUNT} " in caplog.text


def test_to_gives_tensors(torch):
    name = make(f"{X264} a.mp4")
    expected = np.asarray(framelane.open(name, to="rgb_planar")[[30, 3]]).astype(int)
    batch = torch.from_dlpack(framelane.open(name, to="rgb_planar", device="cuda")[[30, 3]])
    assert batch.is_cuda
    assert batch.shape == (2, 3, 250, 328)
    assert np.abs(batch.cpu().numpy() - expected).max() <= 2
