"""Several outputs from one recorder, and frames that keep their identity."""

import socket
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from arrays import noise, run_python

import framelane
from framelane import Identity, Output

SIZE = (96, 64)


def camera(frames, **options):
    return framelane.open("sim:", size=SIZE, frames=frames, **options)


def record(*arguments, frames=6, device="cpu", **options):
    with framelane.Recorder(*arguments, device=device, **options) as video:
        for frame in camera(frames, device=device):
            video.write(frame)
    return video


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("torch")
    return request.param


def test_outputs_inherit_the_keywords_that_they_leave_out(device):
    crop = (2, 2, 48, 32)
    outputs = ["a.raw", Output("small.h264", crop=crop, qp=35), Output("b.h264", preset="fast")]
    shared = {"gamma": "srgb", "gop": 3, "device": device}
    video = record("a.h264", bitrate=1e6, outputs=outputs, **shared)
    record("1.h264", bitrate=1e6, **shared)
    record("2.h264", crop=crop, qp=35, **shared)
    record("3.h264", bitrate=1e6, preset="fast", **shared)
    for together, alone in ("a", 1), ("small", 2), ("b", 3):
        assert Path(f"{together}.h264").read_bytes() == Path(f"{alone}.h264").read_bytes()
    assert Path("a.raw").read_bytes() == b"".join(np.asarray(raw).tobytes() for raw in camera(6))
    assert [stats.frames_out for stats in video.output_stats] == [6] * 4


def test_a_sole_raw_output_takes_frames_from_any_device(device):
    record("a.raw", device=device)
    assert Path("a.raw").read_bytes() == b"".join(np.asarray(raw).tobytes() for raw in camera(6))


def test_packets_carry_the_identity_and_are_a_video(device):
    packets = []
    given = [Identity(index=3 * i, frame_id=np.uint16(i), camera_ns=i * 10**7) for i in range(3)]
    with framelane.Recorder(format="bggr8", on_packet=packets.append, device=device) as video:
        before = time.monotonic_ns()
        video.write(noise(3, 64, 96), identity=given)
        frame = next(camera(1, live=True, device=device))
        video.write(frame, timestamp=5 * 10**7, identity=Identity(frame_id=9))
    assert [(p.identity.index, p.identity.frame_id, p.time) for p in packets] == [
        (0, 0, 0),
        (3, 1, 10**7),
        (6, 2, 2 * 10**7),
        (7, 9, 5 * 10**7),
    ]
    assert before <= packets[0].identity.host_ns <= frame.identity.host_ns
    assert (
        packets[3].identity.utc_ns
        == frame.identity.utc_ns
        == pytest.approx(time.time_ns(), abs=6e10)
    )
    Path("a.h264").write_bytes(b"".join(packet.data for packet in packets))
    decode = ["ffmpeg", "-v", "error", "-xerror", "-i", "a.h264", "-f", "rawvideo", "-"]
    assert len(subprocess.check_output(decode)) == 4 * 96 * 64 * 3 // 2


def test_a_consumer_that_keeps_every_frame_costs_nothing(device):
    preview = Output(to="rgb", crop=(0, 0, 32, 16), device=device)
    kept = []
    with framelane.Recorder("a.raw", outputs=[preview], device=device) as video:
        with pytest.raises(framelane.TimeLimitError):
            video.newest(timeout=0.01)
        consumer = threading.Thread(target=lambda: kept.extend(iter(video.newest, None)))
        consumer.start()
        for frame in camera(60):
            video.write(frame)
            time.sleep(0.002)
    consumer.join()
    assert video.stats.frames_out == 60
    indices = [frame.identity.index for frame in kept]
    assert indices == sorted(set(indices))
    assert (indices[-1], kept[-1].device[:3]) == (59, device[:3])
    expected = framelane.develop(np.asarray(frame), "bggr8", crop=(0, 0, 32, 16))
    assert np.abs(np.asarray(kept[-1]).astype(int) - expected).max() <= 1


def test_a_callback_that_raises_ends_only_its_output():
    def close_it(_):
        video.close()

    video = framelane.Recorder("a.mp4", outputs=[Output(on_packet=close_it)])
    for frame in camera(30):
        video.write(frame)
    with pytest.raises(framelane.Error, match="on_packet raised") as failure:
        video.close()
    assert isinstance(failure.value.__cause__, framelane.ArgumentError)
    assert (video.stats.frames_out, video.stats.failure) == (30, None)
    assert "cannot write to its recorder" in video.output_stats[1].failure
    assert Path("a.mp4").exists()


@pytest.mark.parametrize("live", [True, False])
def test_a_callback_that_never_returns_is_given_up_on(live):
    done = run_python(f"""
import os, signal, threading
framelane._callbacks._STALL_TIMEOUT = 0.5
stuck = framelane.Output(on_packet=lambda packet: threading.Event().wait())
with framelane.Recorder("a.mp4", outputs=[stuck], live={live}) as video:
    video.write(np.zeros((48, 64, 3), np.uint8))
    if not {live}:
        threading.Timer(2, os.kill, [os.getpid(), signal.SIGINT]).start()
""")
    assert ("has not returned" if live else "KeyboardInterrupt") in done.stderr
    assert Path("a.mp4").stat().st_size > 0


def test_a_receiver_beside_a_file_neither_holds_it_up_nor_fails_it():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"rtsp://127.0.0.1:{silent.getsockname()[1]}/a"
        video = record("a.raw", outputs=[address], frames=30)
    assert [stats.frames_out for stats in video.output_stats] == [30, 0]


def test_a_raw_file_holds_an_array_in_its_own_order():
    picture = noise(16, 24, 3)
    for name, view in ("a.raw", picture[..., ::-1]), ("b.raw", picture.transpose(2, 0, 1)):
        with framelane.Recorder(name) as video:
            video.write(view)
        assert Path(name).read_bytes() == view.tobytes()


def test_a_running_recorder_can_be_frozen(device):
    dim = (noise(64, 96) // 4).astype("u1")
    whole = Output("whole.rgb", crop=None)
    options = {"auto": True, "crop": (0, 0, 32, 16), "outputs": [whole], "device": device}
    with framelane.Recorder("a.rgb", "bggr8", **options) as video:
        video.write(dim)
        video.replace_look(**video.measured())
        video.write(np.stack([dim * 3] * 20 + [dim]))
    part = np.fromfile("a.rgb", "u1").reshape(22, 16, 32, 3).astype(int)
    still_automatic = np.fromfile("whole.rgb", "u1").reshape(22, 64, 96, 3).astype(int)
    assert np.abs(part[-1] - part[0]).max() <= 1
    assert np.abs(still_automatic[-1] - still_automatic[0]).max() > 10


def test_a_script_may_end_with_callbacks_and_consumers_at_work():
    done = run_python("""
import threading, time
outputs = [framelane.Output(to="rgb")]
video = framelane.Recorder(on_packet=lambda packet: time.sleep(0.01), outputs=outputs, live=True)
threading.Thread(target=lambda: list(iter(video.newest, None)), daemon=True).start()
for _ in range(8):
    video.write(np.zeros((48, 64, 3), np.uint8))
""")
    assert done.returncode == 0, done.stderr


def test_what_auto_measured_can_be_frozen(device):
    raw = next(camera(1, device=device))
    developer = framelane.Developer(auto=True, flip="h")
    assert developer.measured() is None
    live = np.asarray(developer(raw)).astype(int)
    look = developer.measured()
    assert (look["gamma"], look["flip"], "auto" in look) == ("srgb", "h", False)
    assert np.abs(np.asarray(framelane.develop(raw, **look)) - live).max() <= 1

    source = camera(1, to="rgb", auto=True, flip="h", device=device)
    next(source)
    for other in source, record("a.mp4", auto=True, flip="h", frames=1, device=device):
        assert other.measured()["wb"] == pytest.approx(look["wb"], rel=1e-3)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: framelane.Recorder(), "needs a path"),
        (lambda: framelane.Recorder("a.mp4", outputs=[Output(qp=3)]), "needs a path"),
        (lambda: framelane.Recorder("a.mp4", outputs="b.mp4"), "a list"),
        (lambda: framelane.Recorder(outputs=["a.mp4"], segment_seconds=1), "each Output"),
        (lambda: framelane.Recorder("a.mp4").newest(), "to='rgb'"),
        (lambda: framelane.Recorder("a.mp4").measured(1), "no output 1"),
        (lambda: framelane.Recorder("a.mp4").write(noise(16, 16, 3), identity=3), "an Identity"),
        (lambda: record("a.mp4", outputs=["a.mp4"]), "two outputs"),
        (lambda: record(outputs=[Output(to="rgb", qp=3)]), "encodes nothing"),
        (lambda: record(outputs=[Output(to="rggb8")]), "cannot develop into"),
        (lambda: Output("a.mp4", device="cpu"), "goes with to="),
    ],
)
def test_wrong_calls_say_what_is_wrong(call, words):
    with pytest.raises((framelane.ArgumentError, TypeError), match=words):
        call()
    assert not list(Path().iterdir())


def test_advice_is_in_keywords():
    Path("a.bin").write_bytes(bytes(100))
    with pytest.raises(framelane.ArgumentError, match=r'size=\(2064, 1544\), format="bggr8"'):
        framelane.open("a.bin")


def test_floats_in_another_layout_are_not_clipped_at_the_first_output_s_levels():
    picture = np.full((16, 24, 3), 102, np.float32)
    with framelane.Recorder("a.rgb", outputs=[Output("b.rgb", white=255)], device="cpu") as video:
        video.write(picture)
        video.write(picture.transpose(2, 0, 1).copy())
        video.replace_look(1, white=510)
        video.write(picture.transpose(2, 0, 1).copy() * 4)
    assert np.fromfile("b.rgb", "u1").reshape(3, -1).mean(1) == pytest.approx([102, 102, 204])
