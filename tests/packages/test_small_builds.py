"""The presets that leave parts out: what is left works, and what is not there is named."""

from pathlib import Path

import numpy as np
import pytest
from gpu_code import check_every_architecture, needs_cuda
from packaging_steps import (
    SIMULATED,
    build_with_cmake,
    check_caller,
    check_program,
    needed_libraries,
    run,
)
from tools import decode, files, psnr


@pytest.fixture(scope="module", params=["minimal", pytest.param("cuda-only", marks=needs_cuda)])
def small(request, released):
    return released(request.param)


def test_it_needs_only_the_cpp_runtime(small):
    for binary in (small.library, small.program):
        assert needed_libraries(binary) <= {"c", "dl", "gcc_s", "m", "pthread", "rt", "stdc++"}


@pytest.mark.parametrize("source", ["record.c", "record.cpp"])
def test_a_caller_records(small, source):
    check_caller(build_with_cmake(source, small.prefix), "out.y4m")


def test_the_uncompressed_outputs_hold_the_same_pictures(small):
    check_program(small.program, "sim.y4m")
    run(small.program, "convert", "sim:", "sim.nv12", "--matrix=bt601", *SIMULATED)
    run(small.program, "convert", "sim:", "sim.rgb", *SIMULATED)
    assert np.array_equal(np.fromfile("sim.nv12", np.uint8), decode("sim.y4m", "nv12"))
    assert psnr(np.fromfile("sim.rgb", np.uint8), decode("sim.y4m", "rgb24")) > 25


def test_doctor_finds_nothing_broken(small):
    report = run(small.program, "doctor")
    for part in ("FFmpeg", "Video4Linux", "Aravis"):
        assert f"has no {part}" in report


@pytest.mark.parametrize(
    ("arguments", "part"),
    [
        ("convert sim: out.mp4", "FFmpeg"),
        ("convert sim: out.mkv", "FFmpeg"),
        ("convert sim: out.png --frames 1", "FFmpeg"),
        ("convert sim: out.tif --frames 1", "FFmpeg"),
        ("convert sim: out.h264 --encoder software", "FFmpeg"),
        ("convert sim: out.h265 --device cpu", "FFmpeg"),
        ("convert sim: out.h264 --encoder v4l2", "Video4Linux"),
        ("convert in.png out.y4m", "FFmpeg"),
        ("convert in.mkv out.y4m", "FFmpeg"),
        ("convert in.tif out.y4m", "libtiff"),
        ("record sim: -o udp://127.0.0.1:9 --frames 1", "FFmpeg"),
        ("record genicam: -o out.y4m", "Aravis"),
        ("record v4l2:/dev/video0 -o out.y4m", "Video4Linux"),
        ("view sim:", "GLFW"),
        ("record sim: -o out.y4m --preview", "GLFW"),
        ("record --config rig.yaml", "yaml-cpp"),
        ("doctor --self-test", "FFmpeg"),
    ],
)
def test_the_program_names_the_missing_part(small, arguments, part):
    Path("in.png").write_bytes(b"\x89PNG\r\n\x1a\n".ljust(64))
    Path("in.mkv").write_bytes(b"\x1a\x45\xdf\xa3".ljust(64))
    Path("in.tif").write_bytes(b"II*\0".ljust(64))
    message = run(small.program, *arguments.split(), status=2)
    assert part in message
    assert "this build" in message
    assert files() == ["in.mkv", "in.png", "in.tif"]


def test_the_library_names_opengl(small):
    assert "has no OpenGL" in run(build_with_cmake("wrap_texture.c", small.prefix))


@pytest.mark.parametrize("option", ["--device=cuda", "--encoder=cuda", "--encoder=nvenc"])
def test_the_minimal_build_names_cuda(released, option):
    message = run(released("minimal").program, "convert", "sim:", "out.h264", option, status=2)
    assert "has no CUDA" in message


@needs_cuda
def test_cuda_alone_makes_h264(released):
    program = released("cuda-only").program
    if "h264 cuda       ok" not in run(program, "doctor"):
        pytest.skip("needs a GPU")
    check_program(program, "sim.h264")


@needs_cuda
def test_cuda_alone_has_code_for_every_gpu(released):
    check_every_architecture(released("cuda-only").library)
