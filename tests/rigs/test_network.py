"""Publishing to MediaMTX and to FFmpeg, on the loopback address."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
from tools import PASSTHROUGH, command, decode, files, run

WIDTH, HEIGHT = 160, 120
FRAME_BYTES = WIDTH * HEIGHT * 3 // 2
CAMERA = f"record sim: --size {WIDTH}x{HEIGHT} --fps 25 --gop 5 --device cpu"


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as finder:
        finder.bind(("127.0.0.1", 0))
        return finder.getsockname()[1]


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def logged(words, name="framelane.log"):
    return Path(name).read_text().count(words)


@contextlib.contextmanager
def running(arguments, log):
    with open(log, "w") as out, subprocess.Popen(arguments, stdout=out, stderr=out) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def mediamtx(port, **more):
    """A server that is killed without notice at the end."""
    if "MEDIAMTX" not in os.environ:
        pytest.skip("needs MEDIAMTX, the path of that program")
    settings = {"rtspAddress": f"127.0.0.1:{port}", "rtspTransports": ["tcp"]}
    settings |= dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False)
    Path("mediamtx.yml").write_text(json.dumps({**settings, "paths": {"all_others": {}}, **more}))
    with running([os.environ["MEDIAMTX"], "mediamtx.yml"], "mediamtx.log"):
        wait_for(lambda: logged("listener opened", "mediamtx.log"))
        yield


@contextlib.contextmanager
def publishing(address, options=""):
    """Records beside the address, and checks that the file holds every frame that was encoded."""
    arguments = command(f"{CAMERA} {options} --stats s.json -o a.mp4 -o", address)
    with running(arguments, "framelane.log") as process:
        yield
        start = time.monotonic()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
        assert time.monotonic() - start < 3
    stream = json.loads(Path("s.json").read_text())["streams"][0]
    assert stream["dropped_by"]["queue"] == 0
    assert len(decode("a.mp4")) == stream["frames_in"] * FRAME_BYTES > 0
    lines = Path("framelane.log").read_text().splitlines()
    assert [line for line in lines if not line.startswith("framelane")] == []


def watch(address, *options):
    """Five frames as a viewer decodes them, after five more in which it finds a key frame."""
    start = ["ffmpeg", "-nostdin", "-v", "fatal", "-analyzeduration", "500000", *options]
    end = ["-frames:v", "10", *PASSTHROUGH.split(), "-f", "rawvideo", "-"]
    frames = subprocess.check_output([*start, "-i", address, *end], timeout=30)
    assert len(frames) == 10 * FRAME_BYTES
    return frames[5 * FRAME_BYTES :]


def watch_server(address):
    wait_for(lambda: logged("is publishing", "mediamtx.log"))
    return watch(address, "-rtsp_transport", "tcp")


def test_rtsp_outlasts_a_server_that_is_late_killed_and_restarted():
    port = free_port()
    address = f"rtsp://127.0.0.1:{port}/camera"
    seen = []
    with publishing(address):
        for outages in [1, 2]:
            wait_for(lambda n=outages: logged("cannot publish") == n)
            with mediamtx(port):
                seen.append(watch_server(address))
                wait_for(lambda n=outages: logged("is back") == n)
                assert logged("cannot publish") == outages
    recorded = decode("a.mp4").tobytes()
    assert all(frames in recorded for frames in seen)


@pytest.mark.parametrize(("method", "codec"), [("basic", "h264"), ("digest", "hevc")])
def test_rtsp_with_a_password_that_no_message_shows(method, codec):
    port = free_port()
    users = [
        {"user": "me", "pass": "se@cret", "permissions": [{"action": "publish"}]},
        {"user": "you", "pass": "open", "permissions": [{"action": "read"}]},
    ]
    place = f"127.0.0.1:{port}/camera"
    with mediamtx(port, rtspAuthMethods=[method], authInternalUsers=users):
        with publishing(f"rtsp://me:se%40cret@{place}", f"--codec {codec}"):
            seen = watch_server(f"rtsp://you:open@{place}")
        assert logged("torn down", "mediamtx.log") == 2
    assert seen in decode("a.mp4").tobytes()
    assert (logged("cannot publish"), logged("cret")) == (0, 0)
    assert "cret" not in Path("s.json").read_text()


def test_a_receiver_that_accepts_and_never_reads_harms_nothing():
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        publishing(f"rtsp://127.0.0.1:{server.getsockname()[1]}/camera"),
    ):
        server.settimeout(30)
        client, _ = server.accept()
        time.sleep(2.5)  # Longer than the publisher's queue.
    client.close()
    assert logged("does not answer") == 1


def test_udp_reaches_a_receiver_that_starts_late():
    port = free_port(socket.SOCK_DGRAM)
    with publishing(f"udp://127.0.0.1:{port}"):
        wait_for(lambda: logged("cannot publish"))
        seen = watch(f"udp://127.0.0.1:{port}?localaddr=127.0.0.1")
    assert seen in decode("a.mp4").tobytes()


def test_an_address_alone_makes_no_file():
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        run(f"{CAMERA} --duration 0.2 -o udp://127.0.0.1:{receiver.getsockname()[1]}")
        assert len(receiver.recv(2000, socket.MSG_DONTWAIT)) == 1316
    assert "use rtsp://" in run(f"{CAMERA} -o a.mp4 -o file://b.mp4", status=2).message
    assert files() == []


def test_falling_behind_does_not_show_the_password():
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"rtsp://me:secret@127.0.0.1:{server.getsockname()[1]}/camera"
        said = run(
            f"record sim: --fps 5000 --duration 1 --device cpu -o {address}", status=1
        ).message
    assert "/camera' cannot keep up" in said
    assert "no frame reached" in said
    assert "secret" not in said
