"""The manylinux wheel of scripts/wheel, or the one that FRAMELANE_WHEEL names."""

import os
import re
import zipfile
from pathlib import Path

import pytest
from gpu_code import check_every_architecture, needs_cuda
from packaging_steps import ROOT, check_program, check_video, run

# OpenCV brings an FFmpeg of its own.
USE = """
import cv2, framelane, numpy as np

with framelane.Recorder("out.mp4", fps=100) as video:
    for frame in range(30):
        video.write(np.full((240, 320, 3), 8 * frame, np.uint8))
assert abs(np.asarray(framelane.open("out.mp4", to="rgb")[20]).mean() - 160) < 2
assert cv2.VideoCapture("out.mp4").read()[1].shape == (240, 320, 3)

raw = np.random.default_rng(1).integers(0, 4096, (48, 64), np.uint16)
for name, codec in ("a.dng", None), ("a.mkv", "ffv1"):
    with framelane.Recorder(name, "rggb12", codec=codec) as file:
        file.write(raw)
    assert np.array_equal(framelane.open(name)[0], raw)
print(open("/proc/self/maps").read())
"""
OF_EVERY_SYSTEM = (
    r"ld-linux|lib(c|m|dl|rt|util|pthread|resolv|z|gcc_s|stdc\+\+|cuda|nvidia-.*|nvcuvid)\.so"
)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    if "FRAMELANE_WHEEL" in os.environ:
        return ROOT / os.environ["FRAMELANE_WHEEL"]
    source = tmp_path_factory.mktemp("manylinux") / "source"
    run("git", "clone", ROOT, source)
    run(source / "scripts/wheel")
    return next(source.glob("dist/*.whl"))


def test_it_is_small_and_has_the_licences_of_all_that_it_holds(wheel):
    assert "manylinux" in wheel.name
    assert wheel.stat().st_size <= 50_000_000
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        about = archive.read(next(name for name in names if name.endswith("/METADATA"))).decode()
    licensed = {name.split("/")[2] for name in names if "/licenses/" in name}
    assert {
        "LICENSE",
        "ffmpeg",
        "aravis",
        "libraw",
        "libglib",
        "cuda-cudart-static",
        "fmt",
    } <= licensed
    assert any("libx264" in name for name in names) == ("x264" in licensed) == ("AND GPL" in about)


@needs_cuda
def test_it_has_code_for_every_gpu(wheel):
    with zipfile.ZipFile(wheel) as archive:
        check_every_architecture(archive.extract("framelane/libframelane.so.1"))


def test_it_works_beside_opencv_without_the_system_s_libraries(wheel):
    user = Path("user").resolve()
    run("micromamba", "create", "-qy", "-p", "./python", "-c", "conda-forge", "python=3.13")
    run("python/bin/python", "-m", "venv", user)
    run(user / "bin/pip", "install", wheel, "opencv-python-headless")
    loaded = set(re.findall(r" (/\S+\.so\S*)$", run(user / "bin/python", "-I", "-c", USE), re.M))
    assert any("framelane.libs/libavcodec" in path for path in loaded)
    foreign = [Path(path).name for path in loaded if not path.startswith(str(Path.cwd()))]
    assert [name for name in foreign if not re.match(OF_EVERY_SYSTEM, name)] == []
    check_video("out.mp4")
    check_program(user / "bin/framelane")
