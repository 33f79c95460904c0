import os
import threading
from pathlib import Path

import numpy as np
import pytest
from arrays import flat, lumas, noise, run_python
from tools import ROOT, decode, files, mosaic, probe, times

import framelane
from framelane import ArgumentError, Recorder, develop

ORANGE = flat((200, 100, 50), 48, 64)


@pytest.mark.parametrize(
    ("format", "picture"),
    [
        (None, ORANGE),
        (None, ORANGE.transpose(2, 0, 1).astype(np.float32) / 255),
        ("bgr", ORANGE[..., ::-1].copy()),
        ("BayerBG8", mosaic(ORANGE)),
        ("nv12", develop(ORANGE, to="nv12")),
    ],
)
def test_raw_rgb_and_nv12_give_one_video(format, picture):
    with Recorder(Path("a.mp4"), format, fps=100) as video:
        video.write(picture)
        video.write(np.stack([picture] * 4))
    assert (video.stats.frames_out, probe("a.mp4")["avg_frame_rate"]) == (5, "100/1")
    assert np.abs(decode("a.mp4", "rgb24").reshape(5, 48, 64, 3).astype(int) - ORANGE).max() <= 3


def test_the_readme_s_picture_has_a_photograph_s_colours():
    with Recorder("in.png") as picture:
        picture.write(ORANGE)
    program = (ROOT / "examples/picture.py").read_text()
    done = run_python(f"sys.argv += ['in.png', 'a.png']\n{program}")
    assert done.returncode == 0, done.stderr
    developed = decode("a.png").reshape(400, 900, 3)[:, 300:600]
    assert np.abs(developed.astype(int) - ORANGE[0, 0]).max() <= 5


def test_the_array_is_the_caller_s_again_at_once():
    picture = np.empty((48, 64, 3), np.uint8)
    with Recorder("a.y4m") as video:
        for level in range(200):
            picture[...] = level
            video.write(picture)
    assert lumas(decode("a.y4m"), 48, 64) == pytest.approx(range(200), abs=0.7)


def test_the_arrangement_may_change_and_the_size_may_not():
    picture = noise(48, 64, 3)
    with Recorder("a.rgb", flip="v") as video:
        video.write(picture)
        video.write(picture.transpose(2, 0, 1).copy())
        video.write(picture[..., ::-1].copy()[..., ::-1])
        with pytest.raises(ArgumentError, match=r"expected 64x48 rgb, .* this is 64x24 rgb"):
            video.write(picture[:24])
        with pytest.raises(ArgumentError, match="this is 64x48 rgb_f32"):
            video.write(picture.astype(np.float32))
    assert Path("a.rgb").read_bytes() == picture[::-1].tobytes() * 3
    with pytest.raises(ArgumentError, match="closed"):
        video.write(picture)


@pytest.mark.parametrize("bitrate", [float("nan"), float("inf"), -1e30, 10**30, -5])
def test_a_wild_bitrate_is_refused(bitrate):
    with pytest.raises(ArgumentError, match="bitrate"):
        Recorder("a.mp4", "rgb", size=(64, 48), bitrate=bitrate)
    with Recorder("a.mp4", bitrate=1e6) as video:
        video.write(ORANGE)
        with pytest.raises(ArgumentError, match="bitrate"):
            video.set_bitrate(bitrate)


def test_an_array_unlike_the_one_before_is_looked_at_afresh():
    picture = np.random.default_rng(1).integers(0, 256, (48, 64, 3), np.uint8)
    padded = np.pad(picture, ((0, 0), (0, 5), (0, 0)))[:, :64]
    kinds = [padded, np.asfortranarray(picture), picture[::-1].copy()[::-1], picture[None]]
    with Recorder("a.rgb") as video:
        for kind in kinds:
            for array in (picture, picture, kind, kind):
                video.write(array)
        for wrong in (picture.view(np.int8), picture[:40], picture.astype("datetime64[s]")):
            video.write(picture)
            with pytest.raises(ArgumentError):
                video.write(wrong)
        video.write(picture)
    with pytest.raises(ArgumentError, match="closed"):
        video.write(picture)
    assert Path("a.rgb").read_bytes() == picture.tobytes() * 20


def test_timestamps_and_key_frames():
    with Recorder("a.mp4", fps=100, bitrate=1e6) as video:
        video.write(np.stack([ORANGE] * 2), timestamp=[5_000_000, 25_000_000])
        video.set_bitrate(2e6)
        video.write(ORANGE, key_frame=True)
        with pytest.raises(ArgumentError, match="expected 1 timestamps"):
            video.write(ORANGE, timestamp=[1, 2])
        with pytest.raises(ArgumentError, match="whole nanoseconds"):
            video.write(ORANGE, timestamp=0.5)
        video.write(ORANGE, timestamp=np.int64(105_000_000))
    assert times("a.mp4") == pytest.approx([0, 0.02, 0.03, 0.1])
    assert [packet["flags"][0] for packet in probe("a.mp4")["packets"]] == list("K_K_")


def test_frames_bring_their_format_and_their_times():
    with Recorder("a.mkv") as video:
        for frame in framelane.open("sim:", size=(64, 48), fps=25, frames=40):
            video.write(frame)
    assert times("a.mkv") == pytest.approx(np.arange(40) / 25)


def test_a_file_is_replaced_only_on_request_and_on_success():
    Path("a.mp4").write_text("dear")
    with pytest.raises(framelane.Error, match="exists"):
        Recorder("a.mp4", "rgb", size=(64, 48))
    Recorder("a.mp4", "rgb", size=(64, 48), overwrite=True).close()

    def fail_halfway():
        with Recorder("a.mp4", overwrite=True) as video:
            video.write(ORANGE)
            raise KeyError

    with pytest.raises(KeyError):
        fail_halfway()
    assert Path("a.mp4").read_text() == "dear"
    assert len(times("a.partial.mp4")) == 1
    with Recorder("a.mp4", overwrite=True) as video:
        video.write(ORANGE)
    assert len(times("a.mp4")) == 1


def test_without_a_picture_there_is_no_file():
    with Recorder("a.mp4") as video:
        pass
    assert (files(), video.stats.frames_in) == ([], 0)


def test_a_forgotten_recorder_keeps_its_frames():
    done = run_python("""
picture = np.zeros((48, 64, 3), np.uint8)
framelane.Recorder("a.mp4").write(picture)
video = framelane.Recorder("b.mp4")
video.write(np.stack([picture] * 9))
""")
    assert (done.returncode, done.stderr) == (0, "")
    assert (len(times("a.mp4")), len(times("b.mp4"))) == (1, 9)


def test_a_signal_handler_may_close_it_and_a_forked_child_leaves_it_alone():
    done = run_python("""
import os, signal
video = framelane.Recorder("a.mp4", device="cpu")
pictures = np.zeros((1000, 48, 64, 3), np.uint8)
video.write(pictures[0])
if os.fork() == 0:
    sys.exit()
assert os.wait()[1] == 0
signal.signal(signal.SIGALRM, lambda *_: (video.close(), sys.exit(print(video.stats.frames_out))))
signal.setitimer(signal.ITIMER_REAL, 0.05)
while True:
    video.write(pictures)
""")
    assert done.returncode == 0, done.stderr
    assert len(times("a.mp4")) == int(done.stdout)


@pytest.mark.parametrize(
    ("options", "tag"),
    [({}, "pc"), ({"range": "limited"}, "tv"), ({"format": "nv12", "size": (64, 48)}, "tv")],
)
def test_a_frame_s_own_matrix_and_range_are_kept_or_converted(options, tag):
    develop(ORANGE, to="nv12", matrix="bt601", range="full").tofile("a.nv12")
    (frame,) = framelane.open("a.nv12", "nv12", size=(64, 48), matrix="bt601", range="full")
    assert (frame.matrix, frame.range) == ("bt601", "full")
    with Recorder("a.mp4", **options) as video:
        video.write(frame)
    assert probe("a.mp4")["color_range"] == tag
    assert np.abs(decode("a.mp4", "rgb24").reshape(48, 64, 3).astype(int) - ORANGE).max() <= 3


def test_a_full_disk_is_an_os_error():
    def record():
        with Recorder("/dev/full", container="rgb", overwrite=True) as video:
            for _ in range(200):
                video.write(ORANGE)

    with pytest.raises(OSError, match="No space left"):
        record()


@pytest.mark.parametrize("live", [False, True])
def test_a_stuck_output_holds_the_caller_back_unless_it_is_live(live):
    out, into = os.pipe()
    picture = noise(240, 320, 3)
    video = Recorder(f"/dev/fd/{into}", container="rgb", overwrite=True, live=live)
    writer = threading.Thread(target=lambda: [video.write(picture) for _ in range(100)])
    writer.start()
    writer.join(60 if live else 0.3)
    assert writer.is_alive() != live

    def end():
        writer.join()
        video.close()
        os.close(into)

    threading.Thread(target=end).start()
    with open(out, "rb") as pipe:
        assert len(pipe.read()) == video.stats.frames_out * picture.size
    assert video.stats.frames_in == 100
    assert video.stats.dropped > 50 if live else video.stats.dropped == 0
