"""What mypy makes of the package, as a user's editor would."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from tools import ROOT

import framelane

PROGRAM = """
from typing import Any
from typing_extensions import assert_type
import framelane
import numpy as np
from numpy.typing import NDArray

class Tensor:  # As much of PyTorch's as tells it from others.
    is_cuda: bool
    def data_ptr(self) -> int: return 0

class Other: ...

raw = np.zeros((4, 4), np.uint8)
frame = next(framelane.open("sim:"))
assert_type(framelane.develop(raw, "bggr8"), NDArray[Any])
assert_type(framelane.develop(frame, auto=True), framelane.Frame)
assert_type(framelane.develop(Tensor(), "bggr8"), Tensor)
assert_type(framelane.develop(Other(), "bggr8"), NDArray[Any] | framelane.Frame)
assert_type(framelane.develop(raw, "bggr8", out=Tensor()), Tensor)
assert_type(framelane.Developer("bggr8")(Tensor()), Tensor)
assert_type(framelane.Developer("bggr8")(frame, out=Other()), Other)
framelane.develop(raw, gama="srgb")  # type: ignore[call-overload]
"""


def test_develop_is_typed_by_its_input():
    pytest.importorskip("mypy")
    Path("user.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "user.py"]
    environment = os.environ | {"MYPYPATH": str(ROOT / "python"), "PYTHONPATH": ""}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_help_opens_with_what_the_package_is_for():
    assert framelane.__doc__.startswith("Debayer, correct and record camera frames")
