"""Which GPUs a binary or a build has code for, named as nvcc does: sm_86, or compute_90 for PTX."""

import json
import os
import platform
import re
import shutil
import struct
from pathlib import Path

import pytest
from packaging_steps import run

needs_cuda = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")


def every_architecture():
    """What docs/install.md promises of a package."""
    promised = {"sm_75", "sm_80", "sm_90", "compute_90"}
    if platform.machine() == "aarch64":
        promised.add("sm_87")
    if "sm_120" in run("nvcc", "--list-gpu-code"):
        promised |= {"sm_100", "sm_120"}
    return promised


def compiled_for(build):
    """What all the CUDA files of a configured build have in common. Empty if there are none."""
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    commands = [entry["command"] for entry in entries if entry["file"].endswith(".cu")]
    found = [set(",".join(re.findall(r"code=\[(.*?)\]", c)).split(",")) for c in commands]
    return set.intersection(*found) if found else set()


def fat_binaries(binary):
    """A set for each CUDA file. Not every toolkit has cuobjdump, which would list the same."""
    run("objcopy", "-O", "binary", "--only-section=.nv_fatbin", binary, "fatbin")
    section = Path("fatbin").read_bytes()
    magic = struct.pack("<I", 0xBA55ED50)
    at = 0
    while (at := section.find(magic, at)) >= 0:
        header, length = struct.unpack_from("<6xHQ", section, at)
        at += header
        end, names = at + length, set()
        while at < end:
            kind, header, length, architecture = struct.unpack_from("<H2xIQ12xI", section, at)
            names.add({1: "compute_", 2: "sm_"}[kind] + str(architecture))
            at += header + length
        yield names


def check_every_architecture(binary):
    if "CUDAARCHS" in os.environ:
        pytest.skip("CUDAARCHS has chosen the architectures")
    files = list(fat_binaries(binary))
    assert files, f"{binary} has no GPU code"
    for names in files:
        assert names == every_architecture()
