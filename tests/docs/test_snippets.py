"""What the manual offers to copy compiles as it stands."""

import os
import subprocess
from pathlib import Path

import pytest
from tools import ROOT, snippets, times

LIBRARY = Path(os.environ.get("FRAMELANE_LIBRARY", ROOT / "build/release/lib/libframelane.so"))


@pytest.mark.parametrize("code", snippets("cpp"))
def test_it_compiles_and_a_whole_program_records(code, tmp_path):
    (tmp_path / "a.cpp").write_text(code)
    compile = [os.environ.get("CXX", "c++"), "-std=c++20", f"-I{ROOT}/include", "a.cpp"]
    if "int main(" not in code:
        subprocess.run([*compile, "-fsyntax-only"], cwd=tmp_path, check=True)
        return
    subprocess.run([*compile, LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}"], cwd=tmp_path, check=True)
    subprocess.run("./a.out", cwd=tmp_path, check=True)
    assert times(tmp_path / "out.mp4") == pytest.approx([frame / 100 for frame in range(100)])
