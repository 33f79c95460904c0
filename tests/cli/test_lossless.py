"""FFV1 in Matroska holds the frames as they came."""

import glob
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from lossless import STORED, check_with, frames_of, mosaics_by_the_manual, write
from timeline import NUMBERED, log_of, numbers_in, write_numbered
from tools import (
    command,
    convert,
    decode,
    files,
    probe,
    real_data,
    recording,
    run,
    streams,
    times,
)


@pytest.fixture(params=["passes", "cpu", "cuda"])
def writer(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.mark.parametrize("format", STORED)
def test_ffmpeg_and_framelane_find_every_sample(format, writer):
    samples, data = frames_of(format)
    write(writer, format, data)
    check_with("ffmpeg", format, samples)
    convert("a.mkv back.raw")
    assert Path("back.raw").read_bytes() == data


@pytest.mark.parametrize(
    "size", [(1, 1), (1, 300), (400, 1), (2, 3), (353, 5), (7, 8), (16, 16), (17, 3001)]
)
def test_any_size_comes_back(size, writer):
    data = np.random.default_rng(1).bytes(size[0] * size[1] * 2 * 2)
    write(writer, "gray16", data, size)
    assert decode("a.mkv").tobytes() == data


@pytest.mark.parametrize("size", [(37, 23), (135, 131), (139, 143)])
@pytest.mark.parametrize("format", ["yuyv", "nv12"])
def test_ycbcr_of_an_odd_size_keeps_its_last_chroma(format, size, writer):
    (width, height), pairs = size, (size[0] + 1) // 2
    count = height * pairs * 4 if format == "yuyv" else width * height + pairs * (height + 1)
    samples = np.random.default_rng(1).integers(1, 256, count, "u1")
    if format == "yuyv":
        samples.reshape(height, -1)[:, -2] = 0  # The luma of a pixel beyond the last.
    write(writer, format, samples.tobytes(), size)
    convert("a.mkv back.raw")
    assert Path("back.raw").read_bytes() == samples.tobytes()


def test_a_picture_too_large_for_four_slices_of_libavcodec_comes_back():
    data = np.tile(np.arange(4096 * 3, dtype="<u2"), 2600).tobytes()
    write("cpu", "rgb16", data, (4096, 2600))
    convert("a.mkv back.raw")
    assert Path("back.raw").read_bytes() == data


@pytest.mark.parametrize("format", ["bggr8", "grbg10", "rggb10_mipi"])
def test_the_manual_rebuilds_a_mosaic_without_us(format):
    samples, data = frames_of(format)
    write("passes", format, data)
    assert np.array_equal(mosaics_by_the_manual("a.mkv"), samples)


@pytest.mark.parametrize(
    ("name", "format", "size", "ratio"),
    [
        ("infinite_outdoor1_2592x1536_grbg8.raw", "grbg8", (2592, 1536), 2.28),
        ("fastvideo_calendar_1920x1080_bggr8.pgm", "bggr8", (1920, 1080), 2.57),
        ("halide_dog_2592x304_grbg10.pgm", "grbg10be", (2592, 304), 1.57),
        ("alam_flower_768x512_rggb14.raw", "rggb14", (768, 512), 1.69),
    ],
)
def test_real_mosaics_come_back_and_are_small(name, format, size, ratio, writer):
    bits = int(format[4:].removesuffix("be"))
    count = size[0] * size[1]
    data = real_data(f"raw/{name}").read_bytes()[-count * (1 if bits == 8 else 2) :]
    write(writer, format, data, size)
    convert("a.mkv back.raw")
    assert Path("back.raw").read_bytes() == data
    assert count * bits / 8 / int(probe("a.mkv")["packets"][0]["size"]) > ratio


def test_a_file_of_format_version_1_opens():
    path = Path(__file__).parent / "formats/raw-version1.mkv"
    t, y, x = np.ogrid[:2, :67, :65]
    samples = (200 + 31 * x + 17 * y + 500 * t + x * y % 7).astype("<u2")
    assert np.array_equal(mosaics_by_the_manual(str(path)), samples)
    convert(f"{path} back.raw")
    assert Path("back.raw").read_bytes() == samples.tobytes()
    options = "--black 200 --wb 1.5,1,2 --gamma srgb --crop 60x62+1+2 --flip h --demosaic best"
    convert(f"back.raw direct.rgb --size 65x67 --format grbg12 {options}")
    convert(f"{path} later.rgb")
    assert Path("later.rgb").read_bytes() == Path("direct.rgb").read_bytes()


@pytest.mark.parametrize(
    ("recorded", "later", "direct"),
    [
        ("--auto --black 3", "", "--auto --black 3"),
        ("", "--auto --demosaic best", "--auto --demosaic best"),
        ("--ccm 2,-1,0,0,1,0,0,0,1 --white 200", "", "--ccm 2,-1,0,0,1,0,0,0,1 --white 200"),
        ("--wb auto --flip v --demosaic best", "--wb 1,1,1 --flip none --demosaic malvar", ""),
        ("--crop 32x32+4+4 --gamma srgb", "--crop none --gamma none", ""),
    ],
)
def test_picture_options_are_kept_for_later(recorded, later, direct):
    frames = "--size 96x64 --frames 2"
    assert "warning" not in convert(f"sim: a.mkv --codec ffv1 {frames} {recorded}").message
    convert(f"sim: a.raw {frames}")
    assert mosaics_by_the_manual("a.mkv").tobytes() == Path("a.raw").read_bytes()
    convert(f"a.mkv later.rgb {later}")
    convert(f"sim: direct.rgb {frames} {direct}")
    assert Path("later.rgb").read_bytes() == Path("direct.rgb").read_bytes()


def test_a_copy_by_ffmpeg_is_still_a_mosaic_and_a_lossy_one_is_not():
    write("cpu", "bggr8", frames_of("bggr8")[1])
    for name, codec in ("copy.mkv", "copy"), ("lossy.mkv", "mjpeg"):
        subprocess.run(["ffmpeg", "-v", "error", "-i", "a.mkv", "-c:v", codec, name], check=True)
    convert("copy.mkv back.raw")
    assert Path("back.raw").read_bytes() == Path("in.raw").read_bytes()
    assert "bggr8" not in convert("lossy.mkv lossy.raw").message


def test_a_damaged_frame_is_named_and_never_passed_off_as_whole():
    data = np.random.default_rng(1).bytes(5 * 128 * 128)
    write("passes", "gray8", data, (128, 128))
    damaged = bytearray(Path("a.mkv").read_bytes())
    damaged[int(probe("a.mkv")["packets"][2]["pos"]) + 9000] ^= 1
    Path("a.mkv").write_bytes(damaged)
    done = subprocess.run(command("convert a.mkv back.raw"), capture_output=True, text=True)
    assert "frame 2" in done.stderr
    frames = np.frombuffer(data, "u1").reshape(5, -1)
    assert Path("back.raw").read_bytes() == frames[[0, 1, 3, 4]].tobytes()


def test_it_goes_through_a_pipe():
    data = frames_of("bggr8")[1]
    flags = "--size 135x131 --format bggr8 --codec ffv1 --encoder software"
    video = convert(f"- - {flags}", input=data).stdout
    assert convert("- - --container raw", input=video).stdout == data


def test_a_live_file_holds_the_timeline_in_segments_beside_a_video(device):
    write_numbered("clip.raw", 256)
    done = run(
        f"record sim:clip.raw {NUMBERED} -o raw.mkv -o small.mp4 --codec ffv1 --qp 20 --fps 50 "
        f"--frames 40 --segment 0.4 --set LoseFrames=0.3 --device {device} --stats s.json"
    )
    assert "no effect" not in done.message
    assert streams()[0]["encoder"] == {"cpu": "software", "cuda": "cuda"}[device]
    assert probe("small-000000.mp4")["codec_name"] == "h264"
    offsets = set()
    for name in sorted(glob.glob("raw-*.mkv")):
        rows, shown = log_of(name), numbers_in(decode(name).reshape(-1, 48, 64))
        assert len(rows) == len(shown) == 20
        assert np.abs(times(name) * 50 - np.arange(20)).max() < 0.01
        assert all("K" in packet["flags"] for packet in probe(name)["packets"])
        real = np.array([row["status"] == "ok" for row in rows])
        assert not real.all()
        assert (shown[1:] == shown[:-1])[~real[1:]].all()
        offsets |= set((shown - [int(row["index"]) for row in rows])[real])
    assert len(offsets) == 1


@pytest.mark.parametrize("flags", ["--trials", "--pre-roll 0.2", "--trials --segment 0.3"])
def test_a_trial_decodes(flags, device):
    write_numbered("clip.raw", 256)
    line = f"record sim:clip.raw {NUMBERED} -o t.mkv --codec ffv1 --fps 50 --duration 0.5"
    run(f"{line} {flags} --device {device}", input=b"start a\n")
    names = glob.glob("*.mkv")
    assert sum(len(log_of(name)) for name in names) >= 25
    for name in names:
        assert decode(name).size == len(log_of(name)) * 64 * 48


def test_a_slow_reader_gets_blank_frames_for_those_that_it_costs():
    Path("noise.raw").write_bytes(np.random.default_rng(1).bytes(2 * 256 * 256))
    line = "record sim:noise.raw -o - --codec ffv1 --size 256x256 --format gray8 --fps 100"
    with (
        subprocess.Popen(command(line, "--frames", 250), stdout=subprocess.PIPE) as process,
        open("a.mkv", "wb") as file,
    ):
        while chunk := process.stdout.read(1 << 16):
            file.write(chunk)
            time.sleep(0.03)
    assert process.returncode == 0
    frames = decode("a.mkv").reshape(-1, 256 * 256)
    blank = ~frames.any(axis=1)
    assert len(frames) == 250
    assert blank.sum() > 20


def test_a_killed_recording_opens(device):
    line = f"record sim: --size 320x240 --fps 50 -o a.mkv --codec ffv1 --device {device}"
    with recording(line, ["a.mkv"]) as process:
        time.sleep(0.9)
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
    convert("a.mkv back.raw")
    mosaics = mosaics_by_the_manual("a.mkv")
    assert len(mosaics) >= 20
    assert Path("back.raw").read_bytes() == mosaics.tobytes()


def test_a_sample_above_its_depth_is_never_clipped_in_silence(device):
    frames = np.full((30, 48, 64), 1023, "<u2")
    frames[20, 47, 63] = 1053
    frames.tofile("in.raw")
    flags = f"--size 64x48 --format gray10 --codec ffv1 --device {device}"
    assert "--format gray16 keeps all" in convert(f"in.raw a.mkv {flags}", status=1).message
    assert decode("a.mkv").tobytes() == frames[:20].tobytes()
    assert "clips such samples" in run(f"record in.raw -o b.mkv {flags}").message
    assert decode("b.mkv").view("<u2").min() == 1023


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("sim: a.mp4 --codec ffv1", "stored in a .mkv file"),
        ("sim: a.png --codec ffv1", "stored in a .mkv file"),
        ("sim: a.mkv --codec ffv1 --encoder nvenc", "cannot make FFV1"),
        ("sim: a.mkv --codec ffv1 --crop 64x64+9000+0", "reaches outside"),
        ("sim: a.mkv --codec ffv1 --white 1023", "above 255"),
        ("sim: a.dng --black 200 --white 100", "black"),
        ("/dev/zero a.mkv --codec ffv1 --size 8x8 --format rgb_f32", "a .raw file holds any"),
    ],
)
def test_what_it_cannot_do_is_refused(arguments, words):
    assert words in convert(arguments, status=2).message
    assert files() == []


def test_deep_input_with_qp_0_is_pointed_here():
    Path("depth.raw").write_bytes(bytes(64 * 48 * 2))
    line = "depth.raw --size 64x48 --qp 0 --overwrite a.mp4"
    assert "--codec ffv1" in convert(f"{line} --format gray16").message
    assert "--codec ffv1" not in convert(f"{line} --format gray8").message
