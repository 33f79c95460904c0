"""doctor, and its self-test, which records the reference camera with each encoder."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from tools import capabilities, run

SOFTWARE = ["h264 software", "hevc software"]
ENCODERS = [
    "h264 nvenc",
    "hevc nvenc",
    "h264 v4l2",
    "hevc v4l2",
    "h264 cuda",
    "hevc cuda",
    *SOFTWARE,
]

# A fault that a recording could have: what is decoded has a black band at the top.
BLACK_BAND = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

int avcodec_receive_frame(void* decoder, char** planes) {
  int (*real)(void*, char**) = dlsym(RTLD_NEXT, "avcodec_receive_frame");
  const int result = real(decoder, planes);
  if (result == 0) memset(planes[0], 0, 64 * 2064);
  return result;
}
"""


class SelfTest:
    def __init__(self, **options):
        self.text = run("doctor --self-test", **options).stdout.decode()
        _title, *rows, self.summary = self.text.splitlines()
        self.verdicts = {row[:16].strip(): row[16:24].strip() for row in rows}
        self.details = {row[:16].strip(): row[24:] for row in rows}

    def check_recording(self, encoder, device):
        assert self.verdicts[encoder] == "ok", self.text
        pattern = r"(\d+) frames on (\S+) at \d+ a second.*, ([\d.]+) dB at worst"
        frames, where, psnr = re.fullmatch(pattern, self.details[encoder]).groups()
        assert int(frames) >= 24
        assert re.fullmatch(device, where)
        assert 36 <= float(psnr) < 60


@pytest.fixture(scope="module")
def self_test():
    return SelfTest(status=0)


def test_doctor_finds_what_every_machine_has():
    assert {"cpu", "png", "tiff", *SOFTWARE} <= capabilities()


def test_the_self_test_passes_with_each_encoder_that_doctor_finds(self_test):
    working = capabilities() & set(ENCODERS)
    assert self_test.verdicts == {name: "ok" if name in working else "absent" for name in ENCODERS}
    assert all(self_test.details.values())
    assert self_test.summary == f"Passed: {len(working)} working, 0 broken"


@pytest.mark.parametrize("encoder", SOFTWARE)
def test_the_software_encoders_pass_anywhere(self_test, encoder):
    self_test.check_recording(encoder, "cuda:0|cpu")


def test_our_own_encoder_passes_on_a_gpu(gpu, self_test):
    self_test.check_recording("h264 cuda", "cuda:0")


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_wrong_pictures_fail_the_self_test():
    Path("band.c").write_text(BLACK_BAND)
    subprocess.run(["cc", "-shared", "-fPIC", "band.c", "-o", "band.so", "-ldl"], check=True)
    failed = SelfTest(status=1, env={**os.environ, "LD_PRELOAD": str(Path("band.so").resolve())})
    for encoder in SOFTWARE:
        assert failed.verdicts[encoder] == "BROKEN"
        assert "frame 0 has wrong luma" in failed.details[encoder]
    assert failed.summary.startswith("FAILED: 0 working")
