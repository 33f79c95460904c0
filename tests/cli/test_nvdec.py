"""NVIDIA's decoder gives exactly the frames that FFmpeg's own does."""

import subprocess

import numpy as np
import pytest
from bitstream import slices_in_each_picture
from tools import PASSTHROUGH, convert, mosaic, probe, real_data

pytestmark = [
    pytest.mark.usefixtures("nvdec"),
    pytest.mark.parametrize("video", ["--codec h264", "--codec hevc", "--depth 10"]),
    pytest.mark.parametrize("preset", ["balanced", "fast"]),
]
at_full_sizes = pytest.mark.parametrize("size", ["2064x1544", "3840x2160"])


@pytest.fixture
def nvdec(gpu):
    if b"h264_cuvid" not in subprocess.check_output(["ffmpeg", "-v", "error", "-decoders"]):
        pytest.skip("needs an FFmpeg with h264_cuvid")


def ffmpeg(*arguments):
    return subprocess.check_output(["ffmpeg", "-nostdin", "-v", "error", "-xerror", *arguments])


def frame_hashes(path, pixels, before=(), after=()):
    output = [*PASSTHROUGH.split(), "-pix_fmt", pixels, "-f", "framemd5", "-"]
    lines = ffmpeg(*before, "-i", path, *after, *output).decode().splitlines()
    return [line.split()[-1] for line in lines if not line.startswith("#")]


def expect_the_same_frames(path, count):
    assert max(slices_in_each_picture(path)) <= 32
    stream = probe(path)
    pixels = "p010le" if "10" in stream["pix_fmt"] else "nv12"
    expected = frame_hashes(path, pixels)
    assert len(expected) == count
    assert frame_hashes(path, pixels, ["-c:v", f"{stream['codec_name']}_cuvid"]) == expected
    # Without the output format and the download, FFmpeg falls back to software and does not say so.
    hwaccel = ["-hwaccel", "cuda", "-hwaccel_output_format", "cuda"]
    assert frame_hashes(path, pixels, hwaccel, ["-vf", f"hwdownload,format={pixels}"]) == expected


@at_full_sizes
@pytest.mark.parametrize("options", ["", "--qp 16"])
def test_a_simulated_camera(size, video, preset, options):
    convert(
        f"sim: a.mp4 --size {size} --frames 12 --encoder cuda {video} --preset {preset} {options}"
    )
    expect_the_same_frames("a.mp4", 12)


def test_a_long_run_through_many_qps_and_noise(video, preset):
    options = f"a.mp4 --size 354x290 --encoder cuda {video} --preset {preset} --overwrite"
    convert(f"sim: {options} --frames 1000 --gop 1000 --bitrate 200k")
    expect_the_same_frames("a.mp4", 1000)
    convert(
        f"- {options} --format bggr8 --qp 0", input=np.random.default_rng(1).bytes(3 * 354 * 290)
    )
    expect_the_same_frames("a.mp4", 3)


@at_full_sizes
def test_real_footage_with_sensor_noise(size, video, preset):
    width, height = map(int, size.split("x"))
    clip = real_data("video/drive_1080p_moving.264")
    output = ["-frames:v", "12", "-s", size, "-pix_fmt", "rgb24", "-f", "rawvideo", "-"]
    rgb = np.frombuffer(ffmpeg("-i", f"file:{clip}", *output), np.uint8)
    raw = mosaic(rgb.reshape(-1, height, width, 3))
    noisy = raw + 1.5 * np.random.default_rng(1).standard_normal(raw.shape, np.float32)
    convert(
        f"- a.mp4 --size {size} --format bggr8 --encoder cuda {video} --preset {preset}",
        input=noisy.round().clip(0, 255).astype(np.uint8).tobytes(),
    )
    expect_the_same_frames("a.mp4", 12)
