import contextlib
import csv
import functools
import json
import os
import re
import shlex
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("FRAMELANE", str(ROOT / "build/release/bin/framelane"))


# The FFmpeg that judges results may be Ubuntu 22.04's.
FFMPEG_4 = bool(re.match(r"ffmpeg version n?4\.", subprocess.getoutput("ffmpeg -version")))
PASSTHROUGH = "-vsync passthrough" if FFMPEG_4 else "-fps_mode passthrough"
needs_ffmpeg_5 = pytest.mark.skipif(FFMPEG_4, reason="needs FFmpeg 5.1")


def command(arguments, *more):
    return [PROGRAM, *shlex.split(arguments), *map(str, more)]


def run(arguments, *more, status=0, **options):
    done = subprocess.run(command(arguments, *more), capture_output=True, timeout=300, **options)
    done.message = done.stderr.decode()
    assert status in (done.returncode, None), done.message
    return done


def convert(arguments, *more, **options):
    return run("convert " + arguments, *more, **options)


def streams():
    return json.loads(Path("s.json").read_text())["streams"]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextlib.contextmanager
def recording(arguments, names, **options):
    """Gives the process once its files have appeared, which they do with their first frames."""
    with subprocess.Popen(command(arguments), **options) as process:
        try:
            wait_for(lambda: all(map(os.path.exists, names)) or process.poll() is not None)
            yield process
        finally:
            process.kill()


@functools.cache
def capabilities():
    lines = run("doctor").stdout.decode().splitlines()
    return {line[:16].strip() for line in lines if line[16:].startswith("ok ")}


def snippets(language):
    """The manual's blocks of code, as parameters of a test."""
    return [
        pytest.param(code, id=f"{page.name}-{number}")
        for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
        for number, code in enumerate(
            re.findall(f"```{language}\n(.*?)```", page.read_text(), re.S)
        )
    ]


def real_data(name):
    """A file of the sample collection, which is not part of the project."""
    path = Path(os.environ.get("FRAMELANE_TEST_DATA", ROOT.parent / "shared/data")) / name
    if not path.exists():
        pytest.skip("needs FRAMELANE_TEST_DATA")
    return path


def decode(path, pixel_format=None, before=()):
    """All samples, with any error fatal. A conversion to RGB goes by the stream's tags alone."""
    exact = "scale=flags=accurate_rnd+full_chroma_int+bitexact"
    conversion = ["-vf", exact, "-pix_fmt", pixel_format] if pixel_format else []
    start = ["ffmpeg", "-nostdin", "-v", "error", "-xerror", "-err_detect", "explode", *before]
    end = [*PASSTHROUGH.split(), *conversion, "-f", "rawvideo", "-"]
    done = subprocess.run([*start, "-i", f"file:{path}", *end], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return np.frombuffer(done.stdout, np.uint8)


def probe(path):
    """The video stream's description, with its packets."""
    arguments = ["ffprobe", "-v", "error", "-show_streams", "-show_packets", "-of", "json"]
    found = json.loads(subprocess.check_output([*arguments, f"file:{path}"]))
    return {**found["streams"][0], "packets": found["packets"]}


def times(path):
    return np.array([float(packet["pts_time"]) for packet in probe(path)["packets"]])


def mosaic(rgb):
    """Samples pictures as a BGGR sensor would."""
    raw = rgb[..., 1].copy()
    raw[..., 0::2, 0::2] = rgb[..., 0::2, 0::2, 2]
    raw[..., 1::2, 1::2] = rgb[..., 1::2, 1::2, 0]
    return raw


def greys(count, width=64, height=48):
    """Flat frames of levels 0, 4, 8 and so on."""
    return np.repeat((np.arange(count) * 4).astype(np.uint8), width * height).tobytes()


GREYS = "--size 64x48 --format bggr8"


def psnr(a, b):
    return 10 * np.log10(255**2 / np.mean((a.astype(float) - b) ** 2))


def files():
    return sorted(os.listdir())


def videos(folder="."):
    """The files without those that describe a recording."""
    return sorted(name for name in os.listdir(folder) if not name.endswith((".csv", ".json")))


def frame_log(stem):
    with open(f"{stem}.frames.csv", newline="") as log:
        return list(csv.DictReader(log))


def need_gpu():
    if "cuda:0" not in capabilities():
        if os.environ.get("FRAMELANE_REQUIRE_GPU") == "1":
            pytest.fail("needs a GPU")
        pytest.skip("needs a GPU")
