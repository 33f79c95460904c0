"""What is left when a script ends badly, or forks."""

import signal
from pathlib import Path

import pytest
from arrays import run_python
from tools import decode, files, times

START = """
import os, signal, time
picture = np.zeros((48, 64, 3), np.uint8)
video = framelane.Recorder("a.mp4", device="cpu", overwrite=True)
video.write(np.stack([picture] * 25))
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL, signal.SIGABRT])
def test_a_killed_script_leaves_its_frames(number):
    done = run_python(f"""{START}
import resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
while video.stats.frames_out < 25:
    time.sleep(0.01)
time.sleep(1)
os.kill(os.getpid(), {int(number)})
""")
    assert done.returncode == -number
    assert len(decode("a.partial.mp4")) == 25 * 64 * 48 * 3 // 2


@pytest.mark.parametrize("ending", ["raise KeyError", "sys.exit(3)"])
def test_a_crashed_script_replaces_no_older_video(ending):
    Path("a.mp4").write_text("dear")
    assert run_python(START + ending).returncode != 0
    assert Path("a.mp4").read_text() == "dear"
    assert len(times("a.partial.mp4")) == 25


def test_a_forked_child_is_told_so_and_can_make_its_own():
    done = run_python(f"""{START}
source = framelane.open("sim:", size=(64, 48), frames=3)
if os.fork() == 0:
    signal.alarm(60)
    for call in (lambda: video.write(picture), source.read):
        try:
            call()
        except framelane.ArgumentError as error:
            print("fork" in str(error))
    with framelane.Recorder("child.mp4", device="cpu") as own:
        for frame in framelane.open("sim:", size=(640, 480), frames=4):
            own.write(frame)
    sys.exit()
assert os.wait()[1] == 0
assert len(list(source)) == 3
video.close()
""")
    assert (done.returncode, done.stdout) == (0, "True\nTrue\n"), done.stderr
    assert files() == ["a.mp4", "child.mp4"]
    assert (len(times("a.mp4")), len(times("child.mp4"))) == (25, 4)


def test_a_stuck_log_handler_costs_no_frame():
    done = run_python("""
import logging, threading
class Stuck(logging.Handler):
    def handle(self, record):
        threading.Event().wait()
with framelane.Recorder("a.mp4", "rgb", size=(64, 48), device="cpu") as video:
    logging.getLogger("framelane").addHandler(Stuck())
    for _ in range(50):
        video.write(np.zeros((48, 64, 3), np.uint8), timestamp=5)
""")
    assert done.returncode == 0, done.stderr
    assert len(times("a.mp4")) == 50


def test_a_paused_standard_error_costs_no_frame_and_does_not_hang_the_exit():
    done = run_python("""
import fcntl, os
out, into = os.pipe()
os.write(into, bytes(fcntl.fcntl(into, 1031, 4096)))  # F_SETPIPE_SZ, which some Pythons lack.
os.dup2(into, 2)
with framelane.Recorder("a.mp4", device="cpu") as video:
    for _ in range(50):
        video.write(np.full((48, 64, 3), 200, np.float32), timestamp=5)
""")
    assert (done.returncode, len(times("a.mp4"))) == (0, 50)


def test_no_exception_shows_a_password():
    done = run_python("""
address = "rtsp://me:hunter2@127.0.0.1:1/a"
for call in (
    lambda: framelane.open(address),
    lambda: framelane.Recorder("a.mp4", publish=address.encode()),
    lambda: framelane.Recorder("a.y4m", "rgb", size=(64, 48), publish=address),
):
    try:
        call()
    except Exception as error:
        print(repr(error))
""")
    assert len(done.stdout.splitlines()) == 3
    assert "hunter2" not in done.stdout + done.stderr
