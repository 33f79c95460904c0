"""Y4M has the same colours in framelane as in FFmpeg, which knows no tag for its matrix."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from tools import convert, decode, probe

COLOURS = np.array([[255, 0, 0], [0, 255, 0], [0, 0, 255], [40, 180, 60]], "u1")
BARS = np.repeat(np.repeat(COLOURS[None], 32, 0), 32, 1).tobytes()
RGB = "--size 128x32 --format rgb"

# Pure red, as release 8423d37 wrote it: BT.709, without XYSCSS or XMATRIX.
OLD_FILE = (
    b"YUV4MPEG2 W4 H4 F30:1 Ip A1:1 C420mpeg2 XCOLORRANGE=LIMITED\n"
    b"FRAME\n????????????????ffff\xf0\xf0\xf0\xf0"
)


def error_of(samples):
    middles = np.frombuffer(samples, "u1").reshape(32, 128, 3)[16, 16::32]
    return np.abs(middles.astype(int) - COLOURS).max()


def header(path):
    return Path(path).read_bytes().partition(b"\n")[0].decode().split()


@pytest.mark.parametrize("levels", ["limited", "full"])
def test_ffmpeg_sees_the_colours_that_we_write(device, levels):
    convert(f"- a.y4m {RGB} --range {levels} --device {device}", input=BARS)
    assert "XMATRIX=BT601" in header("a.y4m")
    assert error_of(decode("a.y4m", "rgb24")) <= 2


@pytest.mark.parametrize("pixels", ["yuv420p", "yuvj420p"])
def test_we_see_the_colours_that_ffmpeg_writes(device, pixels):
    line = f"ffmpeg -v error -f rawvideo -pix_fmt rgb24 -s 128x32 -i - -pix_fmt {pixels} a.y4m"
    subprocess.run(line.split(), input=BARS, check=True)
    assert error_of(convert(f"a.y4m - --container rgb --device {device}").stdout) <= 2

    convert(f"a.y4m a.mp4 --device {device}")
    assert probe("a.mp4").get("color_space", "unknown") == "unknown"
    assert error_of(decode("a.mp4", "rgb24")) <= 4

    convert(f"a.y4m b.y4m --device {device}")
    assert not any(field.startswith("XMATRIX") for field in header("b.y4m"))
    assert error_of(convert("b.y4m - --container rgb").stdout) <= 2

    convert(f"a.y4m flipped.mp4 --flip v --device {device}")
    assert probe("flipped.mp4")["color_space"] in ("smpte170m", "bt470bg")
    assert error_of(decode("flipped.mp4", "rgb24")) <= 4


@pytest.mark.parametrize("matrix", ["bt601", "bt709"])
def test_a_chosen_matrix_is_tagged_and_read_back(device, matrix):
    convert(f"- a.y4m {RGB} --matrix {matrix} --device {device}", input=BARS)
    assert f"XMATRIX={matrix.upper()}" in header("a.y4m")
    convert(f"a.y4m a.mp4 --device {device}")
    assert error_of(decode("a.mp4", "rgb24")) <= 4


def test_a_file_of_the_first_release_stays_bt709():
    rgb = np.frombuffer(convert("- - --container rgb", input=OLD_FILE).stdout, "u1")
    assert np.abs(rgb.reshape(-1, 3).astype(int) - [255, 0, 0]).max() <= 1
    convert("- a.y4m", input=OLD_FILE)
    assert "XMATRIX=BT709" in header("a.y4m")
