"""The C interface keeps what it promised, and the check can tell."""

import os
import shutil
import subprocess
import sys

import pytest
from tools import ROOT


def check(*arguments):
    return subprocess.run([sys.executable, ROOT / "scripts/check_abi.py", *arguments]).returncode


def test_the_library_has_the_recorded_interface():
    library = os.environ.get("FRAMELANE_LIBRARY", ROOT / "build/release/lib/libframelane.so")
    assert check("--library", library) == 0


LAST_OPTION = "size_t tag_count;"


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        (LAST_OPTION, LAST_OPTION + "double later;", False),
        ("FL_PRESET_FAST = 1", "FL_PRESET_FAST = 1, FL_PRESET_SLOW = 2", False),
        (
            "FL_API const char* fl_version",
            "FL_API int fl_new(void); FL_API const char* fl_version",
            False,
        ),
        ("} fl_source_stats;", "int32_t reserved; int32_t later; } fl_source_stats;", False),
        ("} fl_source_stats;", "int32_t later; } fl_source_stats;", True),
        (LAST_OPTION, "double earlier;" + LAST_OPTION, True),
        (LAST_OPTION, "double tag_count; double later;", True),
        ("FL_PRESET_FAST = 1", "FL_PRESET_FAST = 2", True),
        ("FL_NO_TIMESTAMP INT64_MIN", "FL_NO_TIMESTAMP 0", True),
        ("} fl_plane;", "size_t rows; } fl_plane;", True),
        ("fl_frame_wait(fl_frame* frame)", "fl_frame_wait(fl_frame* frame, int limit)", True),
        ("recorder, int64_t bitrate", "recorder, int32_t bitrate", True),
        ("fl_gl_collect(", "fl_gl_sweep(", True),
    ],
)
def test_it_allows_additions_alone(tmp_path, old, new, breaks):
    headers = shutil.copytree(ROOT / "include/framelane", tmp_path / "framelane")
    (header,) = (one for one in headers.glob("*.h") if old in one.read_text())
    text = header.read_text()
    assert text.count(old) == 1
    header.write_text(text.replace(old, new))
    assert check("--headers", tmp_path) == breaks
