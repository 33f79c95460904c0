import json
import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest
from tools import (
    GREYS,
    capabilities,
    command,
    convert,
    decode,
    files,
    greys,
    mosaic,
    probe,
    psnr,
    real_data,
)

BARS = np.array([[255 * (i >> bit & 1) for bit in (1, 2, 0)] for i in range(8)] + [[190, 120, 40]])


@pytest.mark.parametrize("output", ["out.mp4", "out.mkv --codec hevc", "out.h264"])
@pytest.mark.parametrize("colour", ["bt709 limited", "bt709 full", "bt601 limited", "bt601 full"])
def test_colour_bars_decode_by_their_tags_alone(device, output, colour):
    picture = np.tile(np.repeat(BARS, 120, axis=0), (64, 1, 1)).astype(np.uint8)
    mosaic(np.stack([picture] * 3)).tofile("bars.raw")
    matrix, levels = colour.split()
    convert(
        f"bars.raw {output} --size 1080x64 --format bggr8 --device {device}",
        *("--matrix", matrix, "--range", levels),
    )
    decoded = decode(output.split()[0], "rgb24").reshape(3, 64, 9, 120, 3)
    assert np.abs(decoded[:, :, :, 40:80] - BARS[:, None]).max() <= 3


@pytest.mark.parametrize("output", ["a.mp4", "a.mkv", "a.h264", "a.h265", "a.y4m"])
@pytest.mark.parametrize("count", [1, 2, 41])
def test_every_frame_comes_out_once_and_in_order(device, output, count):
    Path("in.raw").write_bytes(greys(count))
    convert(f"in.raw {output} {GREYS} --range full --device {device}")
    levels = decode(output).reshape(count, -1)[:, : 64 * 48].mean(axis=1)
    assert np.abs(levels - 4 * np.arange(count)).max() < 2
    assert files() == [output, "in.raw"]


@pytest.mark.parametrize(("codec", "level", "tag"), [("h264", 52, "avc1"), ("hevc", 153, "hvc1")])
def test_the_reference_camera_gets_its_level_tags_and_timing(device, codec, level, tag):
    convert(f"sim: out.mp4 --frames 3 --codec {codec} --device {device}")
    wanted = {
        "width": 2064,
        "height": 1544,
        "level": level,
        "codec_tag_string": tag,
        "pix_fmt": "yuv420p",
        "color_space": "bt709",
        "color_primaries": "bt709",
        "color_transfer": "bt709",
        "color_range": "tv",
        "chroma_location": "left",
        "avg_frame_rate": "100/1",
        "start_time": "0.000000",
        "duration": "0.030000",
    }
    stream = probe("out.mp4")
    assert {key: stream[key] for key in wanted} == wanted


@pytest.mark.parametrize("output", ["a.mp4", "a.mkv", "a.h264", "a.h265", "a.y4m"])
def test_a_fractional_rate_stays_exact(output):
    convert(f"sim: {output} --size 64x48 --frames 40 --fps 30000/1001")
    assert probe(output)["r_frame_rate"] == "30000/1001"


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_the_video_options_take_effect(codec):
    def packets(options):
        convert(f"sim: a.mp4 --size 320x240 --frames 200 --overwrite --codec {codec} {options}")
        return probe("a.mp4")["packets"]

    def bits(options):
        return 8 * sum(int(packet["size"]) for packet in packets(options))

    assert bits("--qp 20") > 2 * bits("--qp 40")
    assert 0.6 < bits("--bitrate 300k --preset fast") / 600_000 < 1.4
    assert [i for i, p in enumerate(packets("--gop 80")) if "K" in p["flags"]] == [0, 80, 160]


def test_auto_prefers_the_gpu_and_says_what_it_chose(gpu):
    def choice(options):
        done = convert(f"sim: a.mp4 --frames 2 --overwrite --stats s.json {options}")
        return json.loads(Path("s.json").read_text())["streams"][0]["encoder"], done.message

    encoder, message = choice("--size 320x240")
    assert encoder == ("nvenc" if "h264 nvenc" in capabilities() else "cuda")
    assert encoder == "nvenc" or "using the cuda encoder (nvenc: " in message
    encoder, message = choice("--size 320x240 --depth 10")
    assert encoder == ("nvenc" if "hevc nvenc" in capabilities() else "cuda")
    encoder, message = choice("--size 8x8")
    assert encoder == "software"
    assert "cuda: the cuda encoder takes sides of 16" in message


def test_an_odd_size_loses_its_last_row_and_column_and_says_so(device):
    done = convert(f"sim: out.mp4 --size 67x35 --frames 2 --qp 0 --quiet --device {device}")
    assert "67x35 loses its last row and column and becomes 66x34" in done.message
    convert(f"sim: out.y4m --size 67x35 --frames 2 --matrix bt709 --device {device}")
    assert decode("out.mp4").size == 2 * 66 * 34 * 3 // 2
    assert psnr(decode("out.mp4") + 0.01, decode("out.y4m")) > 55


@pytest.mark.parametrize("tags", ["C420jpeg", "C420mpeg2 XCOLORRANGE=FULL"])
def test_y4m_reaches_the_encoder_untouched(device, tags):
    frames = np.random.default_rng(1).integers(0, 256, (3, 48 * 32 * 3 // 2), np.uint8)
    body = b"".join(b"FRAME\n" + frame.tobytes() for frame in frames)
    Path("in.y4m").write_bytes(f"YUV4MPEG2 W48 H32 F25:1 {tags}\n".encode() + body)
    convert(f"in.y4m out.mp4 --qp 0 --encoder software --device {device}")
    assert np.array_equal(decode("out.mp4"), frames.ravel())
    for key in ("chroma_location", "r_frame_rate"):
        assert probe("out.mp4")[key] == probe("in.y4m")[key]
    assert (probe("out.mp4").get("color_range") == "pc") == ("FULL" in tags)


def test_pictures_and_headerless_outputs_agree(device):
    source = f"--size 161x120 --matrix bt601 --frames 2 --device {device}"
    for output in ("a.rgb", "a{frame}.png", "a.nv12", "a.y4m"):
        convert(f"sim: {output} {source}")
    pictures = np.concatenate([decode("a000000.png"), decode("a000001.png")])
    assert np.array_equal(pictures, np.fromfile("a.rgb", np.uint8))
    assert np.array_equal(decode("a.y4m", "nv12"), np.fromfile("a.nv12", np.uint8))
    convert(f"a.y4m b.rgb --device {device}")
    assert psnr(np.fromfile("b.rgb", np.uint8), decode("a.y4m", "rgb24")) > 32


@pytest.mark.parametrize("options", ["", "--codec hevc", "--container mp4", "--container mkv"])
def test_pipes_work_at_both_ends(options):
    done = convert(f"- - {GREYS} {options}", input=greys(20))
    Path("piped").write_bytes(done.stdout)
    assert decode("piped").size == 20 * 64 * 48 * 3 // 2


@pytest.mark.parametrize(
    ("options", "start"),
    [("--depth 8", b"YUV4"), ("--preset balanced", b"\0\0\0\1"), ("--encoder auto", b"\0\0\0\1")],
)
def test_a_video_option_encodes_standard_output_even_at_its_default(options, start):
    assert convert(f"- - {GREYS} {options}", input=greys(2)).stdout.startswith(start)


def test_stats_account_for_every_frame(device):
    done = convert(f"- a.mp4 {GREYS} --stats s.json --quiet --device {device}", input=greys(30))
    assert (done.stdout, done.stderr) == (b"", b"")
    (stream,) = json.loads(Path("s.json").read_text())["streams"]
    assert (stream["frames_in"], stream["frames_out"], stream["dropped"]) == (30, 30, 0)
    assert stream["device"].startswith(device)
    assert stream["fps"] > 0
    latency = stream["latency_ms"]
    assert 0 < latency["p50"] <= latency["p99"] <= latency["max"]


def test_progress_shows_only_on_a_terminal():
    arguments = "sim: out.y4m --size 64x48 --frames 5 --overwrite"
    assert "of 5" not in convert(arguments).message
    ours, theirs = pty.openpty()
    subprocess.run(command("convert " + arguments), stderr=theirs, check=True)
    assert b" of 5 (" in os.read(ours, 4096)


def test_peak_memory_does_not_grow_with_the_input(device):
    environment = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"}

    def peak_kilobytes(frames):
        arguments = f"convert sim: /dev/null --container nv12 --size 640x480 --device {device}"
        child = subprocess.Popen(command(arguments, "--frames", frames), env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        return usage.ru_maxrss

    assert peak_kilobytes(2000) < peak_kilobytes(200) + 8000  # A frame is 300 kB.


def test_malvar_scores_its_published_figure_on_kodak(device):
    scores = []
    for path in sorted(real_data("kodak").glob("*.png")):
        width, height = probe(path)["width"], probe(path)["height"]
        truth = decode(path, "rgb24").reshape(height, width, 3)
        done = convert(
            f"- - --container rgb --size {width}x{height} --format rggb8 --device {device}",
            input=mosaic(truth[..., ::-1]).tobytes(),
        )
        result = np.frombuffer(done.stdout, np.uint8).reshape(truth.shape)
        scores.append(psnr(result[10:-10, 10:-10], truth[10:-10, 10:-10]))
    assert np.mean(scores) == pytest.approx(35.78, abs=0.05)
