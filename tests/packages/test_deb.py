"""The package from cpack. One test installs it on this machine, and removes it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from gpu_code import check_every_architecture, needs_cuda
from packaging_steps import (
    build_with_cmake,
    build_with_pkg_config,
    check_caller,
    check_plugin,
    check_program,
    run,
)

pytestmark = pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs dpkg-dev")
APT = ["apt-get", "--yes", "-o", "DPkg::Lock::Timeout=600"]


@pytest.fixture
def deb(released):
    return next(released("release").folder.glob("*.deb"))


def test_it_depends_on_what_it_links_and_not_on_a_driver(deb):
    depends = run("dpkg-deb", "--field", deb, "Depends")
    for package in ("libavcodec", "libavformat", "libavutil", "libc6", "libstdc++6"):
        assert package in depends
    assert "nvidia" not in depends
    assert "cuda" not in depends


@needs_cuda
def test_it_has_code_for_every_gpu(deb):
    run("dpkg-deb", "--extract", deb, "root")
    check_every_architecture(next(Path("root").rglob("libframelane.so.1")))
    check_every_architecture("root/usr/bin/framelane")


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_it_installs_works_and_goes_without_a_trace(deb):
    if subprocess.run(["dpkg", "--status", "framelane"], capture_output=True).returncode == 0:
        pytest.skip("would replace the framelane that is installed")
    try:
        run(*APT, "install", deb)
        paths = run("dpkg", "--listfiles", "framelane").splitlines()
        assert "libframelane.so.1" in run("/sbin/ldconfig", "--print-cache")
        check_program("/usr/bin/framelane")
        check_plugin()
        check_caller(build_with_pkg_config("record.c"), "from_c.mp4")
        check_caller(build_with_cmake("record.cpp"), "from_cpp.mp4")
    finally:
        run(*APT, "purge", "framelane")
    assert not [path for path in paths if "framelane" in path and Path(path).exists()]
    assert "libframelane" not in run("/sbin/ldconfig", "--print-cache")
