"""pip install, into a fresh virtual environment."""

import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from gpu_code import check_every_architecture, needs_cuda
from packaging_steps import ROOT, check_program, check_video, run

RECORD = """
import framelane
import numpy as np

with framelane.Recorder("out.mp4", fps=100) as video:
    for frame in range(30):
        video.write(np.full((240, 320, 3), 8 * frame, np.uint8))
"""


def environment(name):
    run(sys.executable, "-m", "venv", name)
    return Path(name, "bin").resolve()


def check_installing(requirement):
    programs = environment("user")
    run(programs / "pip", "install", "--no-cache-dir", requirement, "numpy")
    run(programs / "python", "-I", "-c", RECORD)
    check_video("out.mp4")
    check_program(programs / "framelane")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run("git", "clone", ROOT, folder / "source")
    run(environment(folder / "builder") / "pip", "wheel", "--no-deps", "./source", cwd=folder)
    shutil.rmtree(folder / "source")
    shutil.rmtree(folder / "builder")
    return next(folder.glob("framelane-*.whl"))


def test_a_wheel(wheel):
    check_installing(wheel)


@needs_cuda
def test_a_wheel_has_code_for_every_gpu(wheel):
    with zipfile.ZipFile(wheel) as archive:
        check_every_architecture(archive.extract("framelane/libframelane.so.1"))


def test_a_git_url():
    check_installing(f"git+{ROOT.as_uri()}")
