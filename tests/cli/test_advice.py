"""What is not headerless frames as described is refused, with advice that works."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from tools import GREYS, command, convert, files, greys, run

FRAME = 64 * 48


def scene(width, height):
    y, x = np.mgrid[:height, :width]
    noise = np.random.default_rng(0).normal(0, 1, (height, width))
    return (128 + 60 * np.sin(x / 5) + 50 * np.cos(y / 17) + noise).astype("u1")


def padded(picture, stride, frames):
    return np.pad(picture, ((0, 0), (0, stride - picture.shape[1]))).tobytes() * frames


def grey_output(arguments, **options):
    return convert(f"{arguments} - --container rgb --device cpu", **options)


@pytest.mark.parametrize(("width", "stride"), [(508, 512), (100, 128), (101, 102), (90, 117)])
@pytest.mark.parametrize("limit", ["", "--frames 2"])
def test_padded_rows_lead_to_their_stride(width, stride, limit):
    picture = scene(width, 60)
    Path("in.raw").write_bytes(padded(picture, stride, 3))
    described = f"in.raw --size {width}x60 --format gray8"
    message = grey_output(f"{described} {limit}", status=2).message
    assert re.findall(r"--\w+ \d+", message) == [f"--stride {stride}"]
    assert grey_output(f"{described} --stride {stride}").stdout[::3] == picture.tobytes() * 3


def test_padding_is_noticed_where_the_length_does_not_betray_it():
    content = padded(scene(96, 60), 128, 3)
    Path("in.raw").write_bytes(content)
    for name in ("in.raw", "-"):
        message = grey_output(f"{name} --size 96x60 --format gray8", input=content).message
        assert "--stride 128" in message
        message = grey_output(f"{name} --size 128x60 --format gray8", input=content).message
        assert "--stride" not in message


def test_blank_padded_frames_get_the_strides_that_fit():
    Path("in.raw").write_bytes(bytes(512 * 60 * 3))
    message = grey_output("in.raw --size 508x60 --format gray8", status=2).message
    assert "--stride 512 (3 frames)" in message


def test_a_cut_file_can_be_looped_as_advised():
    Path("in.raw").write_bytes(greys(4)[:-1])
    assert "--frames 3 " in run(f"record sim:in.raw -o a.y4m {GREYS}", status=2).message
    run(f"record sim:in.raw -o a.y4m {GREYS} --frames 3")


def test_a_limit_beyond_the_end_does_not_hide_a_cut():
    Path("in.raw").write_bytes(greys(4)[:-1])
    assert "3071 left over" in grey_output(f"in.raw {GREYS} --frames 9").message


def in_memory(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def write_zip(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a.raw", greys(2))


def write_tar(file):
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("a.raw"))


def refusal(content):
    """The length is made to fit, so that only the content tells."""
    content += bytes(-len(content) % FRAME)
    Path("in").write_bytes(content)
    assert "not headerless frames" in convert(f"- a.y4m {GREYS}", input=content, status=2).message
    message = convert(f"in a.y4m {GREYS}", status=2).message
    assert "not headerless frames" in message
    assert files() == ["in"]
    return message


def follow(message, options=""):
    (program,) = re.findall("`(.*)`", message)
    if not shutil.which(program.split()[0]):
        pytest.skip(f"needs {program}")
    content = subprocess.check_output(program, shell=True, stdin=subprocess.DEVNULL)
    return grey_output(f"- {options}", input=content).stdout


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_compressed_frames_are_refused(module):
    message = refusal(module.compress(greys(2)))
    Path("in").write_bytes(module.compress(greys(2)))
    assert follow(message, GREYS)[::3] == greys(2)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (in_memory(write_zip), "zip"),
        (in_memory(write_tar), "tar"),
        (bytes.fromhex("28b52ffd2401090000619b6ee9a9"), "zstd"),
    ],
    ids=["zip", "tar", "zstd"],
)
def test_archives_are_refused(content, kind):
    assert kind in refusal(content)


def test_a_numpy_file_is_read_past_its_header():
    content = in_memory(lambda file: np.save(file, np.frombuffer(greys(2), "u1")))
    (advice,) = re.findall(r"--offset \d+", refusal(content))
    assert grey_output(f"- {GREYS} {advice}", input=content).stdout[::3] == greys(2)


def test_a_numpy_file_by_columns_is_not_advised_an_offset():
    content = in_memory(lambda file: np.save(file, np.asfortranarray(scene(64, 48))))
    assert "tofile()" in refusal(content)


def test_bytes_at_the_top_of_words_are_not_taken_for_the_other_order():
    picture = scene(64, 48)
    Path("in.raw").write_bytes((picture.astype("<u2") << 8).tobytes())
    message = grey_output("in.raw --size 64x48 --format gray12").message
    done = grey_output(f"in.raw --size 64x48 {message.split('try ')[1].splitlines()[0]}")
    assert np.abs(np.frombuffer(done.stdout, "u1")[::3] - picture.ravel().astype(int)).max() <= 1


@pytest.mark.parametrize(
    "output",
    [
        *("a.mp4", "a.mov", "a.mkv", "a.avi", "a.ts", "a.mpg", "a.flv", "a.h264", "a.hevc"),
        *("a.nut", "a.mjpeg", "a.gif", "-frames 1 a.jpg", "-frames 1 a.bmp", "-frames 1 a.jp2"),
    ],
)
def test_coded_pictures_and_video_are_not_taken_for_samples(output):
    source = "-f rawvideo -pix_fmt gray -s 64x48 -i - -pix_fmt yuv420p"
    line = ["ffmpeg", "-v", "error", *source.split(), *output.split()]
    if subprocess.run(line, input=greys(9)).returncode != 0:
        pytest.skip("needs an FFmpeg that writes it")
    path = Path(output.split()[-1])
    if path.suffix == ".jpg" and "jpeg_pipe" not in subprocess.getoutput("ffmpeg -demuxers"):
        pytest.skip("needs an FFmpeg that knows JPEG by its content")
    path.rename("in")
    wrong = "--size 32x16 --format bggr8"
    assert "leave out" in convert(f"in a.y4m {wrong}", status=2).message
    assert files() == ["in"]
    assert len(grey_output("in").stdout) == 3 * FRAME * (1 if "-frames" in output else 9)


@pytest.mark.parametrize("start", ["ffd8ffe0ffd9", "0000000109010000", "1f8b0880", "424d4248"])
def test_samples_that_begin_like_a_signature_are_read(start):
    content = bytes.fromhex(start).ljust(FRAME, b"\x40")
    done = subprocess.run(command(f"convert - a.y4m {GREYS}"), input=content)
    assert done.returncode == 0
