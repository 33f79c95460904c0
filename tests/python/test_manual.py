"""The manual's Python, and all of its page for labs, run as they stand."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from tools import PROGRAM, ROOT, files, probe, snippets

SNIPPETS = [one for one in snippets("python") if not one.id.startswith("lab.md")]


def of_rigs(wanted):
    return [one for one in SNIPPETS if ("Rig(" in one.values[0]) == wanted]


@pytest.mark.parametrize("code", of_rigs(False))
def test_the_manual_s_code_runs_as_it_stands(code):
    exec(code, {})
    assert set(files()) == set(re.findall(r'"(\w+\.(?:mp4|raw))"', code))
    assert "Recorder" not in code or probe("out.mp4")["width"] == 2064


@pytest.mark.parametrize("code", of_rigs(True))
def test_so_do_its_rigs(code):
    exec(code, variables := {})
    assert all(stats.frames_out > 0 for stats in variables["rig"].stats)
    videos = list(Path().rglob("*.mp4"))
    assert bool(videos) == (".mp4" in code)
    assert all(video.with_suffix(".frames.csv").exists() for video in videos)


def test_a_lab_gets_from_doctor_to_aligned_arrays(monkeypatch):
    pytest.importorskip("av")
    monkeypatch.setenv("PATH", str(Path(PROGRAM).parent), prepend=os.pathsep)
    page = (ROOT / "docs/lab.md").read_text()
    variables, printed = {}, ""
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page, re.S):
        if language == "yaml":
            Path("rig.yaml").write_text(code)
        elif language == "python":
            exec(code, variables)
        elif "--preview" not in code:  # That needs a display, so tests/rigs runs it.
            done = subprocess.run(["sh", "-ec", code], capture_output=True, text=True, timeout=200)
            assert done.returncode == 0, done.stderr
            printed += done.stdout + done.stderr
    assert "the cameras are armed" in printed
    assert [len(probe(f"first/cam{number}.mp4")["packets"]) for number in range(2)] == [60, 60]
    assert sorted(os.listdir("data/walk")) == sorted(os.listdir("data/reach"))

    videos, real, trial = (variables[name] for name in ("videos", "real", "trial"))
    assert (videos.shape, real.shape) == ((trial.frames, 2, 480, 640, 3), (trial.frames, 2))
    assert 0 < len(variables["seen_by_all"]) < trial.frames
    assert trial.pre_roll_frames <= variables["cue_index"] < trial.frames
    # Both cameras film one moving scene, so a picture is most like the other's of its index.
    left, right = variables["seen_by_all"][:, :, ::4, ::4, 1].astype(np.int16).swapaxes(0, 1)
    nearest = [np.abs(right - picture).mean(axis=(1, 2)).argmin() for picture in left]
    assert nearest == list(range(len(left)))
