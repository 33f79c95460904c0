import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from tools import GREYS, command, convert, decode, files, greys, probe, run

FRAME = 64 * 48


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("in.raw a.mp4", "--size 2064x1544 --format bggr8"),
        ("in.raw a.mp4 --size 64x48 --format bgrg8", "did you mean bggr8"),
        ("in.raw a.mp4 --size 40000x40000 --format bggr8", "limit of 32768x32768"),
        ("in.raw a.mp4 --size 64 --format bggr8", "'64' is not a size"),
        ("in.raw a.mp4 --size 2x2 --format bggr8", "least is 4x4"),
        ("in.raw a.h265 --size 8x8 --format bggr8", "sides of 16"),
        (f"in.raw a.mp4 {GREYS} --stride 60", "below the 64 bytes"),
        (f"in.raw a.mp4 {GREYS} --fps 0", "not a frame rate"),
        (f"in.raw a.mp4 {GREYS} --fps 1e-200/1e200", "not a frame rate"),
        (f"in.raw a.mp4 {GREYS} --qp 52", "0 to 51"),
        (f"in.raw a.mp4 {GREYS} --qp 20 --bitrate 1M", "only one"),
        (f"in.raw a.mp4 {GREYS} --encoder x", "unknown encoder 'x'"),
        (f"in.raw a.mp4 {GREYS} --device cuda:99", "GPU"),
        (f"in.raw a.mp4 {GREYS} --stats nowhere/s.json", "No such file"),
        (f"in.raw a.mp4 {GREYS} --stats in.raw", "would write over"),
        (f"in.raw a.mp4 {GREYS} --what", "--what"),
        (f"in.raw a.h264 {GREYS} --codec hevc", "cannot hold HEVC"),
        ("sim: a.mp4 --stats in.raw", "holds something else"),
        (f"in.raw a.mp4 {GREYS} --encoder cuda --device cpu", "GPU"),
        (f"in.raw a.avi {GREYS}", "mp4, mkv"),
        (f"in.raw a.png {GREYS}", "--frames 1"),
        (f"in.raw nowhere/a.mp4 {GREYS}", "No such file"),
        (f"in.raw in.raw {GREYS} --container rgb --overwrite", "both input and output"),
        (f"missing.raw a.mp4 {GREYS}", "'missing.raw': No such file"),
        (f"/usr a.mp4 {GREYS}", "is a folder with no pictures"),
        (f"/dev/null a.mp4 {GREYS}", "is empty"),
    ],
)
def test_a_wrong_call_is_explained_and_writes_nothing(arguments, words):
    Path("in.raw").write_bytes(greys(3))
    assert words in convert(arguments, status=2).message
    assert files() == ["in.raw"]
    assert Path("in.raw").read_bytes() == greys(3)


def test_no_command_shows_the_help():
    assert "convert" in run("", status=2).message
    assert b"--demosaic" in run("convert --help").stdout


def test_a_wrong_size_shows_the_arithmetic_and_the_sizes_that_fit():
    with open("in.raw", "wb") as file:
        file.truncate(7 * 2064 * 1544)
    message = convert("in.raw a.mp4 --size 2048x1536 --format bggr8", status=2).message
    assert "22307712 bytes = 7 x 3145728 + 287616 left over" in message
    assert "fit: 2064x1544 (7 frames)" in message
    assert files() == ["in.raw"]


def test_frames_takes_the_whole_frames_of_a_cut_file():
    Path("in.raw").write_bytes(greys(4)[:-1])
    assert "--frames 3" in convert(f"in.raw a.mp4 {GREYS}", status=2).message
    convert(f"in.raw a.mp4 {GREYS} --frames 3")
    assert len(probe("a.mp4")["packets"]) == 3


def test_a_pipe_that_ends_mid_frame_keeps_what_came(device):
    done = convert(f"- a.mp4 {GREYS} --device {device}", input=greys(4)[:-72], status=1)
    assert "after 3 whole frames, 3000 of 3072 bytes" in done.message
    assert decode("a.mp4").size == 3 * FRAME * 3 // 2


def test_only_success_with_overwrite_replaces_a_file():
    Path("a.mp4").write_text("old")
    assert "--overwrite" in convert(f"- a.mp4 {GREYS}", input=greys(1), status=2).message
    done = convert(f"- a.mp4 {GREYS} --overwrite", input=greys(3)[:-1], status=1)
    assert "a.partial.mp4" in done.message
    assert Path("a.mp4").read_text() == "old"
    assert len(probe("a.partial.mp4")["packets"]) == 2
    convert(f"- a.mp4 {GREYS} --overwrite", input=greys(3))
    assert len(probe("a.mp4")["packets"]) == 3


@pytest.mark.parametrize("container", ["mp4", "mkv", "h264", "y4m", "png", "rgb"])
def test_a_full_disk_is_a_failure_that_spares_the_old_file(container):
    source = f"--size 320x240 --frames {1 if container == 'png' else 30}"
    done = convert(f"sim: /dev/full --container {container} {source}", status=1)
    assert "No space left on device" in done.message

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    old = Path(f"a.{container}")
    old.write_text("old")
    done = convert(f"sim: {old} {source} --overwrite --device cpu", status=1, preexec_fn=limit)
    assert "File too large" in done.message
    assert set(files()) <= {old.name, f"a.partial.{container}"}
    assert ("a.partial" in done.message) == (len(files()) == 2)
    assert old.read_text() == "old"


def test_a_full_disk_keeps_the_frames_that_fitted():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10 * FRAME, 10 * FRAME))

    convert(f"- a.rgb {GREYS} --device cpu", input=greys(9), status=1, preexec_fn=limit)
    assert Path("a.partial.rgb").read_bytes()[: 9 * FRAME : 3] == greys(3)


def test_a_failed_run_replaces_no_numbered_picture():
    Path("a000000.png").write_text("old")
    convert(f"- a{{frame}}.png {GREYS} --overwrite", input=greys(3)[:-1], status=1)
    assert Path("a000000.png").read_text() == "old"
    assert files() == ["a000000.partial.png", "a000000.png", "a000001.png"]


def test_messages_never_reach_the_output_when_standard_error_is_closed():
    arguments = command("convert sim: a.y4m --size 65x48 --frames 1")
    subprocess.run(arguments, preexec_fn=lambda: os.close(2), check=True)
    assert Path("a.y4m").read_bytes().startswith(b"YUV4MPEG2")


def test_a_stalled_pipe_can_be_interrupted():
    child = subprocess.Popen(command(f"convert - a.y4m {GREYS}"), stdin=subprocess.PIPE)
    child.stdin.write(greys(3)[:-1])
    child.stdin.flush()
    while not (files() and os.path.getsize(files()[0]) > 3 * FRAME):
        assert child.poll() is None
        time.sleep(0.02)
    child.terminate()
    assert child.wait(30) == 1
    assert decode("a.y4m").size == 3 * FRAME


def test_a_closed_pipe_is_a_failure_and_not_a_signal():
    child = subprocess.Popen(
        command("convert sim: -"), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    child.stdout.close()
    assert b"Broken pipe" in child.stderr.read()
    assert child.wait() == 1


def test_an_interrupt_leaves_a_file_that_plays():
    child = subprocess.Popen(command("convert sim: a.mp4 --size 320x240 --frames 100000000"))
    while not (files() and os.path.getsize(files()[0])):
        assert child.poll() is None
        time.sleep(0.02)
    child.send_signal(signal.SIGINT)
    assert child.wait() == 1
    assert decode("a.mp4").size > 0


@pytest.mark.parametrize("name", ["%s%n {0} 100%d.mp4", "$(x);'é.MKV", "pipe:1.h264", "%d.png"])
def test_names_stay_text(name):
    Path("{} %s.raw").write_bytes(greys(1))
    convert(GREYS, "{} %s.raw", name)
    assert files() == sorted([name, "{} %s.raw"])
    assert name in convert(GREYS, "{} %s.raw", name, status=2).message


def test_only_auto_falls_back_and_it_says_why():
    hidden = {"env": {**os.environ, "CUDA_VISIBLE_DEVICES": ""}, "input": greys(1)}
    assert "on the CPU, as no GPU" in convert(f"- a.mp4 {GREYS}", **hidden).message
    assert "no GPU" in convert(f"- b.mp4 {GREYS} --device cuda", status=2, **hidden).message
