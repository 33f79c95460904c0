"""Which GPUs each way of building is for. These only configure, beside a double of the driver."""

from pathlib import Path

import pytest
import tomllib
from gpu_code import compiled_for, every_architecture, needs_cuda
from packaging_steps import ROOT, run

pytestmark = needs_cuda


@pytest.fixture
def configure(monkeypatch):
    monkeypatch.delenv("CUDAARCHS", raising=False)
    run("cc", "-shared", "-fPIC", ROOT / "tests/packages/driver_double.c", "-o", "libcuda.so.1")

    def configure(*options, gpus, status=0):
        project = ["-GNinja", "-S", ROOT, "-B", Path("build").resolve(), "-DFRAMELANE_TESTS=OFF"]
        machine = {"LD_LIBRARY_PATH": str(Path.cwd()), "GPUS": gpus}
        listing = "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
        return run("cmake", *project, listing, *options, env=machine, status=status)

    return configure


@pytest.mark.parametrize("preset", ["release", "portable", "cuda-only"])
def test_a_preset_for_installing_has_every_architecture(configure, preset):
    configure("--preset", preset, gpus="86")
    assert compiled_for("build") == every_architecture()
    assert Path("build/CPackConfig.cmake").exists()


def test_so_has_a_wheel(configure):
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["scikit-build"]["cmake"]
    options = [f"-D{name}={value}" for name, value in settings["define"].items()]
    configure(*settings.get("args", []), *options, "-DFRAMELANE_PYTHON=OFF", gpus="86")
    assert compiled_for("build") == every_architecture()


def test_a_native_build_follows_the_gpus_that_are_there(configure):
    def native(*options, gpus):
        return configure("--preset", "native", *options, gpus=gpus)

    assert "no working GPU" in native(gpus="")
    assert compiled_for("build") == set()

    assert "code for 86, which suits this machine" in native(gpus="86 86")
    assert compiled_for("build") == {"sm_86", "compute_86"}
    assert not Path("build/CPackConfig.cmake").exists()

    native(gpus="61 75 89")
    assert compiled_for("build") == {"sm_75", "compute_75", "sm_89", "compute_89"}

    native(gpus="990")
    latest = max(int(name[3:]) for name in run("nvcc", "--list-gpu-code").split())
    assert f"compute_{latest}" in compiled_for("build")

    assert "as was asked for" in native("-DCMAKE_CUDA_ARCHITECTURES=80-real", gpus="")
    assert compiled_for("build") == {"sm_80"}

    assert "no working GPU" in native("-UCMAKE_CUDA_ARCHITECTURES", gpus="61")
    assert compiled_for("build") == set()


def test_a_native_build_that_insists_on_cuda_needs_a_gpu(configure):
    message = configure("--preset", "native", "-DFRAMELANE_CUDA=ON", gpus="", status=1)
    assert "CMAKE_CUDA_ARCHITECTURES=86" in message
