"""Videos from FFmpeg, and the frames that FFmpeg finds in them."""

import json
import subprocess

import numpy as np
import pytest
from tools import PASSTHROUGH

WIDTH, HEIGHT, COUNT = 96, 64, 40
PATTERN = f"-f lavfi -i testsrc2=s={WIDTH}x{HEIGHT}:r=25:d={COUNT / 25}"
X264 = "-c:v libx264 -pix_fmt yuv420p -x264-params keyint=10:scenecut=0:b-adapt=0"
X265 = "-c:v libx265 -pix_fmt yuv420p -x265-params log-level=0:keyint=10:scenecut=0:b-adapt=0"


def ffmpeg(arguments, data=None):
    line = ["ffmpeg", "-y", "-v", "error", *arguments.split()]
    done = subprocess.run(line, input=data or b"", capture_output=True)
    lacks = (b"Unknown encoder", b"Unknown input format", b"Unrecognized option 'cpu-used'")
    if any(words in done.stderr for words in lacks):
        pytest.skip(done.stderr.decode())
    assert done.returncode == 0, done.stderr
    return done.stdout


def make(arguments, source=PATTERN):
    """Gives the output's name, which comes last."""
    ffmpeg(f"{source} {arguments}")
    return arguments.split()[-1]


def decoded(name, pixels, shape):
    exact = "-sws_flags accurate_rnd+full_chroma_int+bilinear"
    data = ffmpeg(f"-i {name} {PASSTHROUGH} {exact} -pix_fmt {pixels} -f rawvideo -")
    return np.frombuffer(data, "<u2" if pixels.endswith("le") else "u1").reshape(-1, *shape)


def same_as(source, name):
    """FFmpeg's frames, in the format of the source's."""
    width, height = source.size
    pixels = {"nv12": "nv12", "i420": "yuv420p", "p010": "p010le", "i010": "yuv420p10le"}
    return decoded(name, pixels[source.format], (height * 3 // 2, width))


def entries(name, kind):
    line = f"ffprobe -v error -select_streams v -show_{kind} -of json {name}"
    return json.loads(subprocess.check_output(line.split()))[kind]


def stacked(frames):
    return np.stack([np.asarray(frame) for frame in frames])
