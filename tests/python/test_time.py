"""Timestamps and rates."""

import logging
import time
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from arrays import flat, lumas
from boxes import boxes, fragment_spans
from tools import FFMPEG_4, decode, probe, times

import framelane
from framelane import Recorder

GREY = flat((90, 90, 90), 48, 64)


def record(name, stamps, **options):
    with Recorder(name, device="cpu", **options) as video:
        for stamp in stamps:
            video.write(GREY, timestamp=int(stamp))


@pytest.mark.parametrize("bad", [0, 40_000_000, 10**18])
def test_one_bad_timestamp_costs_a_warning(bad, caplog):
    stamps = np.arange(10) * 10_000_000
    stamps[5] = bad
    record("a.mp4", stamps, fps=100)
    assert times("a.mp4") == pytest.approx(np.arange(10) / 100)
    (warning,) = (entry for entry in caplog.records if entry.levelno == logging.WARNING)
    assert f"timestamp {bad} ns" in warning.message


@pytest.mark.parametrize("step", [10, 10_000])
def test_milliseconds_and_microseconds_get_a_message(step, caplog):
    record("a.mp4", np.arange(50) * step, fps=100)
    assert "timestamps are nanoseconds" in caplog.text
    assert times("a.mp4") == pytest.approx(np.arange(50) / 100)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.h264", "a.y4m"])
def test_the_stated_rate_is_that_of_the_frames(name):
    jitter = np.random.default_rng(1).uniform(-0.02, 0.02, 200)
    record(name, (np.arange(200) + jitter) * 10_000_000)
    rate = "r_frame_rate" if FFMPEG_4 and name == "a.h264" else "avg_frame_rate"
    assert Fraction(probe(name)[rate]) == pytest.approx(100, rel=0.001)


@pytest.mark.parametrize("name", ["a.y4m", "a.h264"])
def test_a_file_without_timestamps_says_what_gaps_it_loses(name, caplog):
    record(name, [frame * 10**7 + (frame >= 20) * 8 * 10**9 for frame in range(40)], fps=100)
    assert "8 s of gaps" in caplog.text


def test_a_faster_rate_than_planned_raises_the_level():
    with Recorder("a.mp4", device="cpu", preset="fast") as video:
        for frame in range(6):
            video.write(flat((90, 90, 90), 720, 1280), timestamp=frame * 1_000_000)
    assert probe("a.mp4")["level"] == 60  # 3600 macroblocks, 1000 times a second.


@pytest.mark.parametrize(
    ("source_fps", "fps", "expected"), [(None, 100, 100), (25, None, 25), (None, None, 30)]
)
@pytest.mark.parametrize("live", [False, True])
def test_a_given_rate_beats_a_made_up_one(source_fps, fps, expected, live):
    Path("a.raw").write_bytes(GREY.tobytes() * 20)
    with Recorder("a.mkv", fps=fps, device="cpu") as video:
        for frame in framelane.open("a.raw", "rgb", size=(64, 48), fps=source_fps, live=live):
            video.write(frame)
    assert Fraction(probe("a.mkv")["avg_frame_rate"]) == expected
    assert times("a.mkv") == pytest.approx(np.arange(20) / expected, abs=1e-5)


def test_fragments_do_not_overlap_under_jitter_and_pauses():
    stamps = np.cumsum(np.random.default_rng(1).integers(1, 30, 100)) * 1_000_000
    with Recorder("a.mp4", fps=25, device="cpu") as video:
        for number, stamp in enumerate(stamps):
            video.write(GREY, timestamp=stamp)
            time.sleep(0.8 if number in (40, 99) else 0)
        spans = np.array(list(fragment_spans(boxes(Path("a.partial.mp4").read_bytes()))))
    assert len(spans) > 3
    assert np.array_equal(spans[1:, 0], spans[:-1, 1])


@pytest.mark.parametrize(("codec", "tag"), [("h264", "avc1"), ("hevc", "hvc1")])
def test_the_software_encoder_holds_no_frame_of_a_slow_source(codec, tag):
    with Recorder("a.mp4", codec=codec, device="cpu") as video:
        for count in range(1, 5):
            video.write(flat([50 * count] * 3, 48, 64))
            deadline = time.monotonic() + 60
            while video.stats.frames_out < count:
                assert time.monotonic() < deadline
                time.sleep(0.01)
    assert lumas(decode("a.mp4"), 48, 64) == pytest.approx([50, 100, 150, 200], abs=2)
    assert probe("a.mp4")["codec_tag_string"] == tag
