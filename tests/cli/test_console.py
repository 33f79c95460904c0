"""Signals, standard error and pipes cost no frames, and never keep the program from ending."""

import contextlib
import fcntl
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from tools import GREYS, command, decode, files, greys, recording, run, streams, times, wait_for

CAMERA = f"record sim: {GREYS} --device cpu --fps 50 --stats s.json"


@contextlib.contextmanager
def full_pipe():
    out, into = os.pipe()
    os.write(into, bytes(fcntl.fcntl(into, 1031, 4096)))  # F_SETPIPE_SZ, which some Pythons lack.
    with open(out), open(into, "w") as pipe:
        yield pipe


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_repeated_signal_still_closes_the_file(number):
    with recording(f"{CAMERA} -o a.mp4", ["a.mp4"]) as process:
        while not os.path.exists("s.json") and process.poll() is None:
            process.send_signal(number)
            time.sleep(0.0005)
        assert process.wait(60) == 0
    assert len(times("a.mp4")) == streams()[0]["frames_in"]
    assert Path("a.mp4").read_bytes().rindex(b"moov") > Path("a.mp4").read_bytes().rindex(b"moof")


@pytest.mark.parametrize("state", ["paused", "closed"])
def test_standard_error_may_be(state):
    Path("a.raw").write_bytes(greys(50))
    arguments = f"record a.raw {GREYS} --fps 200 --qp 20 --stats s.json -o a.y4m"  # It warns.
    with full_pipe() as paused:
        out, closed = os.pipe()
        os.close(out)
        errors = paused if state == "paused" else closed
        assert subprocess.run(command(arguments), stderr=errors, timeout=60).returncode == 0
        os.close(closed)
    assert streams()[0]["frames_in"] == 50
    assert len(times("a.y4m")) == 50


@pytest.mark.parametrize("verb", ["record sim: --duration 0.3 -o", "convert sim:"])
def test_a_stalled_pipe_does_not_hang_the_exit(verb):
    arguments = command(f"{verb} - --size 640x480 --device cpu")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(arguments, **pipes) as process:
        process.stdout.read(1)
        time.sleep(0.3)
        if verb.startswith("convert"):  # It has no end of its own, and waits as any filter does.
            process.terminate()
        assert process.wait(60) == 1
        assert b"has taken nothing" in process.stderr.read()


@pytest.mark.parametrize("content", ['{"calibration": 1}', '{"streams": [{"url": "a"}]}', "notes"])
def test_stats_replaces_only_its_own_reports(content):
    arguments = f"convert sim: {GREYS} --frames 2 --device cpu --stats s.json --overwrite a.y4m"
    Path("s.json").write_text(content)
    assert "holds something else" in run(arguments, status=2).message
    assert (files(), Path("s.json").read_text()) == (["s.json"], content)
    os.remove("s.json")
    run(arguments)
    run(arguments.replace("--frames 2", "--frames 3"))
    assert streams()[0]["frames_out"] == 3


@pytest.mark.parametrize(
    "arguments",
    [
        "convert rtsp://me:hunter2@127.0.0.1:1/a a.mp4",
        "convert sim: rtps://me:hunter2@127.0.0.1:1/a",
        "convert sim: rtsp:/me:hunter2@127.0.0.1:1/a",
        "convert sim: a.mp4 rtsp://me:hunter2@127.0.0.1:1/a extra",
        "convert sim: a.mp4 --fps rtsp://me:hunter2@127.0.0.1:1/a",
        "record sim: --camera rtsp://me:hunter2@127.0.0.1:1/a",
        "rtsp://me:hunter2@127.0.0.1:1/a",
    ],
)
def test_no_message_shows_a_password(arguments):
    done = run(arguments, status=2)
    assert done.message
    assert b"hunter2" not in done.stdout + done.stderr


def test_convert_keeps_its_frames_when_it_is_killed():
    arguments = f"convert - {GREYS} --device cpu a.mp4"
    with recording(arguments, [], stdin=subprocess.PIPE) as process:
        process.stdin.write(greys(7))
        process.stdin.flush()
        wait_for(lambda: files() and os.path.getsize(files()[0]) and len(times(files()[0])) == 7)
    assert len(decode("a.partial.mp4")) == 7 * 64 * 48 * 3 // 2
