"""Every encoder's stream stays within the level that it declares, and within 32 slices."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from bitstream import shares_of_level, slice_qps, slices_in_each_picture
from tools import convert, decode, files, probe, run

X264 = "--encoder software --device cpu"
X265 = "--encoder software --device cpu --codec hevc"
CUDA = "--encoder cuda"
CUDA_HEVC = "--encoder cuda --codec hevc"


@pytest.fixture(params=[X264, X265, CUDA, CUDA_HEVC], ids=["x264", "x265", "cuda", "cuda-hevc"])
def encoder(request):
    if CUDA in request.param:
        request.getfixturevalue("gpu")
    return request.param


def speckles(width, height, count):
    """The dearest NV12 frames there are. They repeat only after no encoder remembers them."""
    frames = np.random.default_rng(1).integers(0, 2, (7, width * height * 3 // 2), np.uint8) * 255
    return b"".join(frames[i % 7].tobytes() for i in range(count))


def encode(options, width, height, frames):
    size = f"--size {width}x{height} --format nv12"
    done = convert(f"- a.mp4 {size} --overwrite {options}", input=frames)
    shares = shares_of_level("a.mp4")
    if X265 in options and 1 < shares["first picture"] < 1.1:  # It aims at that very limit.
        assert "exceeded" in done.message
        shares["first picture"] = 1
    elif X265 not in options:
        assert "exceeded" not in done.message
    assert max(shares.values()) <= 1, shares
    return shares, done.message


def qps_for(qp, encoder):
    """What the manual allows. Key frames get the lowest."""
    return set(range(qp - 5, qp + 4)) if CUDA in encoder else {qp, max(qp - 3, 0)}


def test_the_default_quality_gives_way_to_the_level_and_says_so(encoder):
    shares, message = encode(f"{encoder} --preset fast --fps 40", 640, 480, speckles(640, 480, 100))
    assert shares["buffer"] > 0.125  # Or the test has not reached the limit.
    assert message.count("its quality drops") == 1


def test_the_first_picture_is_compressed_as_much_as_the_level_demands(encoder):
    noise = np.random.default_rng(1).bytes(1280 * 720 * 3)
    shares, _ = encode(f"{encoder} --preset fast --fps 4", 1280, 720, noise)
    assert shares["first picture"] > 0.3


def test_a_noisy_sensor_is_far_from_the_limit(encoder):
    raw = np.random.default_rng(1).normal(100, 4, (30, 240, 320)).astype(np.uint8)
    done = convert(f"- a.mp4 --size 320x240 --format bggr8 {encoder}", input=raw.tobytes())
    assert max(shares_of_level("a.mp4").values()) < 0.25
    assert "needs more" not in done.message


@pytest.mark.parametrize("preset", ["balanced", "fast"])
@pytest.mark.parametrize("qp", [1, 20, 51])
def test_a_qp_is_kept_in_a_level_that_holds_any_picture(encoder, preset, qp):
    options = f"{encoder} --preset {preset} --qp {qp} --fps 300"
    _, message = encode(options, 320, 240, speckles(320, 240, 4))
    assert slice_qps("a.mp4") <= qps_for(qp, encoder)
    assert "needs more" not in message
    assert shares_of_level("a.mp4", endless=True)["bitrate"] <= 1


def test_a_qp_is_kept_on_ordinary_pictures_when_no_level_holds_the_worst(encoder):
    convert(f"sim: a.mp4 --size 640x480 --fps 500 --frames 20 --qp 20 {encoder}")
    assert probe("a.mp4")["level"] in (62, 186)
    assert slice_qps("a.mp4") <= qps_for(20, encoder)


@pytest.mark.parametrize(("bitrate", "levels"), [("2M", (41, 123)), ("60M", (50, 150))])
def test_a_bitrate_gets_a_level_that_allows_it(encoder, bitrate, levels):
    encode(
        f"{encoder} --preset fast --fps 100 --bitrate {bitrate}", 320, 240, speckles(320, 240, 20)
    )
    assert probe("a.mp4")["level"] in levels


@pytest.mark.parametrize(("codec", "most"), [("h264", 1_000_000_000), ("hevc", 800_000_000)])
def test_a_bitrate_beyond_every_level_is_refused(codec, most):
    arguments = f"sim: a.mp4 --size 64x48 --frames 2 --codec {codec} --bitrate"
    assert f"above {most} bits" in convert(arguments, most + 1000, status=2).message
    assert files() == []
    convert(arguments, most)


@pytest.mark.parametrize("preset", ["balanced", "fast"])
@pytest.mark.parametrize(
    ("options", "width", "height", "count", "level"),
    [
        ("--fps 100", 2064, 1544, 220, 52),
        ("--fps 60", 3840, 2160, 70, 52),
        ("--fps 100 --codec hevc", 2064, 1544, 120, 153),
        ("--fps 100 --depth 10 --qp 0", 2064, 1544, 120, 186),
        ("--fps 100 --qp 0", 2064, 1544, 120, 62),
        ("--fps 100 --bitrate 240M", 2064, 1544, 120, 52),
        ("--fps 30 --qp 0", 8192, 4320, 6, 62),
    ],
)
def test_cuda_holds_large_pictures_of_noise_to_their_level(
    gpu, preset, options, width, height, count, level
):
    calm = bytes([128]) * (width * height * 3 // 2 * 2)
    frames = calm + speckles(width, height, count)
    _, message = encode(f"{CUDA} --preset {preset} {options}", width, height, frames)
    assert probe("a.mp4")["level"] == level
    assert ("the QP rises" in message) == ("--qp" in options)
    assert max(slices_in_each_picture("a.mp4")) <= 32


@pytest.mark.parametrize(("bitrate", "told"), [("10k", 1), ("40M", 0)])
@pytest.mark.parametrize("own", [CUDA, CUDA_HEVC], ids=["h264", "hevc"])
def test_cuda_says_once_that_it_blurs(gpu, own, bitrate, told):
    _, message = encode(f"{own} --fps 100 --bitrate {bitrate}", 320, 240, speckles(320, 240, 60))
    assert message.count("what moves is blurred") == told


def test_the_reference_camera_has_at_most_32_slices(encoder):
    run(f"record sim: -o live.mp4 --frames 3 {encoder}")
    convert(f"sim: file.mp4 --frames 3 {encoder}")
    for path in ("live.mp4", "file.mp4"):
        counts = slices_in_each_picture(path)
        assert 1 <= min(counts) <= max(counts) <= 32


@pytest.mark.parametrize("software", [X264, X265], ids=["x264", "x265"])
def test_a_host_with_many_cores_makes_no_more_slices(software):
    Path("cores.c").write_text(
        "#include <string.h>\n"
        "int sched_getaffinity(int pid, size_t size, void* set) {"
        "  memset(set, 0, size); memset(set, 0xff, 64 / 8); return 0; }"
    )
    subprocess.run(["cc", "-shared", "-fPIC", "cores.c", "-o", "cores.so"], check=True)
    many = {"LD_PRELOAD": os.path.abspath("cores.so"), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    run(f"record sim: -o a.mp4 --size 256x4096 --frames 2 {software}", env={**os.environ, **many})
    # Each of x264's threads makes a slice.
    assert slices_in_each_picture("a.mp4") == [32 if software == X264 else 1] * 2


def test_an_untagged_video_stays_untagged(encoder):
    frame = b"FRAME\n" + bytes(64 * 48 * 3 // 2)
    y4m = b"YUV4MPEG2 W64 H48 F25:1 C420mpeg2 XYSCSS=420MPEG2\n" + frame
    Path("in.y4m").write_bytes(y4m)
    path = "a.h265" if "hevc" in encoder else "a.h264"
    convert(f"in.y4m {path} {encoder}")
    assert decode(path).size == 64 * 48 * 3 // 2
    assert not {"color_space", "color_primaries", "color_transfer"} & probe(path).keys()


@pytest.mark.parametrize("options", ["--size 4096x30", "--size 16x64 --bitrate 200M"])
def test_x265_refuses_a_thin_picture_at_a_high_level(options):
    done = convert(f"sim: a.mp4 --frames 2 {X265} {options}", status=2)
    assert "libx265 takes sides from 32 pixels" in done.message
    assert not files()
