"""`genicam:` against Aravis's fake GigE Vision camera."""

import json
import re
import signal
import socket
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from fake_camera import (
    CAMERA,
    GVCP_PORT,
    edited_camera,
    extended_camera,
    fake_camera,
    require_loopback_only,
    running,
)
from recorded import Recording, real_indices
from tools import command, convert, frame_log, run, wait_for

WIDTH, HEIGHT = 64, 48
FPS = 100
SMALL = f"--size {WIDTH}x{HEIGHT} --fps {FPS}"
LAST_ID = 65535


@pytest.fixture(autouse=True)
def loopback_only():
    require_loopback_only()


@pytest.fixture
def camera():
    with fake_camera() as process:
        yield process


def record(arguments, source=CAMERA, size=(HEIGHT, WIDTH)):
    """The frames, their account and the messages."""
    done = run(f"record {source} -o out.rgb --overwrite --stats stats.json {arguments}")
    stats = json.loads(Path("stats.json").read_text())["streams"][0]
    frames = np.fromfile("out.rgb", np.uint8).reshape(-1, *size, 3)
    assert len(frames) == stats["frames_out"] + stats["repeated"] > 0
    return frames, stats, done.message


def ramp(phase, height=HEIGHT, width=WIDTH):
    """What the camera draws. The phase is the frame's number."""
    return (np.add.outer(np.arange(height), np.arange(width)) + int(phase)) % 255


def misplaced(frames):
    """Counts the real grey frames that are not whole, or not where their number and time say.

    Now and then the camera skips beats without counting them, and then its clock decides. The
    recorder bends steps that are nearly whole beats by up to 1%, and this adds up.
    """
    rows = frame_log("out")
    real = real_indices(rows)
    ids, clock = (
        np.array([int(rows[i][name]) for i in real]) for name in ("frame_id", "camera_ns")
    )
    spoilt = (frames[real] != np.array([ramp(number) for number in ids])[..., None]).any((1, 2, 3))
    counted = (ids - ids[0]) % LAST_ID
    skipped = real - real[0] - counted
    steps = np.diff(clock, prepend=clock[0]) * FPS / 1e9
    late = steps.cumsum() - counted
    slack = 0.8 + np.minimum(abs(steps - steps.round()).cumsum(), 0.01 * steps.round().cumsum())
    too_few, too_many = skipped < late - slack, skipped > np.maximum.accumulate(late) + slack
    return np.sum(spoilt | too_few | too_many)


def developed(samples, arguments):
    Path("drawn.raw").write_bytes(samples.tobytes())
    convert(f"drawn.raw drawn.rgb --overwrite {arguments}")
    return np.fromfile("drawn.rgb", np.uint8)


def is_among(frame, candidates):
    return (candidates.reshape(-1, frame.size) == frame.ravel()).all(axis=1).any()


def test_frames_are_whole_and_the_wrap_of_their_numbers_is_no_gap(camera):
    # The camera starts 135 frames short of 65535, which is followed by 1.
    frames, stats, _ = record(f"{SMALL} --frames 150")
    assert stats["frames_in"] == 150
    assert stats["dropped"] < 50
    assert misplaced(frames) == 0


def test_rgb_and_bayer(camera):
    wide, _, _ = record("--size 255x2 --format RGB8 --frames 1", size=(2, 255))
    palette = wide[0, 0]
    assert len(np.unique(palette, axis=0)) > 200
    assert (wide[0, 1] == np.roll(palette, -1, axis=0)).all()

    # The camera has red and blue the wrong way round: its BayerBG8 starts with red.
    colours = np.add.outer(np.arange(HEIGHT) % 2, np.arange(WIDTH) % 2)
    drawn = np.array([palette[ramp(phase), colours] for phase in range(255)])
    expected = developed(drawn, f"{SMALL} --format bggr8")
    frames, _, _ = record(f"{SMALL} --format BayerBG8 --frames 3")
    assert all(is_among(frame, expected) for frame in frames)


def test_packed_rows_that_run_on():
    with edited_camera('"Mono16"', '"Mono12p"'):
        frames, _, _ = record("--size 33x8 --format Mono12p --frames 3", size=(8, 33))
    diagonals = np.add.outer(np.arange(8), np.arange(33)).ravel()
    words = 256 * np.add.outer(np.r_[65400:65500], diagonals) % 65535
    drawn = words.astype("<u2").view(np.uint8)[:, : 33 * 8 * 12 // 8]
    expected = developed(drawn, "--size 33x8 --format Mono12p")
    assert all(is_among(frame, expected) for frame in frames)


def test_each_frame_has_the_last_word_on_its_pitch():
    pitch = '<Integer Name="LinePitch"><Value>64</Value><Min>64</Min><Max>256</Max></Integer>'
    with extended_camera(pitch):
        frames, _, _ = record(f"{SMALL} --stride 80 --frames 3")
    assert misplaced(frames) == 0


def test_exposure_and_gain_reach_the_camera(camera):
    # It multiplies its ramp by 1 + gain + log10(exposure / 10 ms).
    frames, _, _ = record("--size 255x2 --exposure 100000 --gain 3 --frames 1", size=(2, 255))
    assert set(np.unique(frames)) == set(range(0, 256, 5))


def test_a_rate_is_approximated_with_a_warning(camera):
    done = run(f"record {CAMERA} -o out.y4m --size 64x48 --fps 5000 --frames 1")
    assert "gives 1000 frames a second, the nearest it can to 5000" in done.message
    assert b" F1000:1 " in Path("out.y4m").read_bytes()[:80]


def test_an_unknown_format_is_left_for_the_best_known():
    with edited_camera('"Mono8"', '"Coord3D_C8"'):
        _, _, message = record(f"{SMALL} --frames 1")
    assert re.search(r"switched to \w+ \(Bayer..8\)", message)


def test_lost_packets_spoil_no_frame_that_is_kept():
    with fake_camera("-r", "40"):
        frames, stats, _ = record(f"{SMALL} --frames 80")
    assert stats["frames_in"] == 80
    assert stats["dropped_by"]["corrupt"] > 0
    assert len(frames) == 80
    assert misplaced(frames) == 0


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--size 4096x48", "does not give 4096x48; it offers widths from 1 to 2048 and heights"),
        ("--format rggb12", r"does not give rggb12; it offers .*rggb8 \(BayerRG8\)"),
        ("--size 64x48 --stride 128", "stride of 128 bytes; .* its rows are 64 bytes"),
        ("--exposure 1", "goes from 10 to 10000000 microseconds, and cannot be 1"),
        ("--gain 11", "goes from 0 to 10, and cannot be 11"),
        ("--shift 2", "gray8 has no spare bits"),
    ],
)
def test_wrong_settings(camera, arguments, complaint):
    done = run(f"record {CAMERA} -o out.mp4 --frames 1 {arguments}", status=2)
    assert re.search(complaint, done.message)


def test_a_missing_control():
    with edited_camera("GainRaw", "Amplifier"):
        done = run(f"record {CAMERA} -o out.mp4 --frames 1 --gain 1", status=2)
    assert "has no gain control" in done.message


def test_a_broken_description_is_an_error_and_glib_prints_nothing():
    with edited_camera("RegisterDescription", "Nonsense"):
        done = run(f"record {CAMERA} -o out.mp4 --frames 1", status=2)
    assert re.fullmatch(f"framelane: error: could not open {CAMERA}: .*\n", done.message)


def test_only_a_search_broadcasts():
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(("255.255.255.255", GVCP_PORT))
        listener.setblocking(False)
        assert "does not answer" in convert(f"{CAMERA} out.rgb", status=2).message
        with fake_camera("-s", "A1"):
            record(f"{SMALL} --frames 1")
            run("doctor")
            with pytest.raises(BlockingIOError):
                listener.recv(64)
            done = convert("genicam:B2 out.mp4", status=2)
        assert "genicam:B2 was not found; try genicam:Aravis-Fake-A1" in done.message
        assert listener.recv(64)


def test_a_camera_that_dies_is_picked_up_again_and_no_other_in_its_place():
    def said(text):
        return text in Path("log").read_text()

    arguments = "record genicam: sim: -o cam{n}.mkv --stats stats.json --size 64x48 --fps 25"
    with ExitStack() as stack:
        with fake_camera("-s", "A1"):
            log = stack.enter_context(open("log", "w"))
            recorder = stack.enter_context(running(command(arguments), stderr=log))
            wait_for(lambda: any(file.stat().st_size > 2000 for file in Path().glob("cam0.*")))
        with fake_camera("-s", "B2"):
            wait_for(lambda: said("genicam: is lost"))
            time.sleep(2)  # Time for a search.
            assert not said("is back")
        with fake_camera("-s", "A1"):
            wait_for(lambda: said("genicam: is back"))
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait(60) == 0

    hurt, other = json.loads(Path("stats.json").read_text())["streams"]
    assert hurt["reconnections"] == 1
    assert hurt["dropped_by"]["camera"] >= 2 * 25
    assert other["reconnections"] == 0
    first, second = (Recording(f"cam{n}.mkv", (HEIGHT, WIDTH), 25) for n in range(2))
    assert np.diff(first.real).max() > 2 * 25
    assert len(first.rows) == len(second.rows) > 3 * 25
    assert set(second.statuses[second.real[0] :]) == {"ok"}
