"""One timeline for all of a rig's files, as other people's readers see it."""

import datetime
import glob
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from timeline import NUMBERED, check_against_log, log_of, numbers_in, pictures, write_numbered
from tools import ROOT, decode, files, probe, recording, run, times, wait_for

ONE = f"record sim:clip.raw {NUMBERED}"
PAIR = f"record sim:clip.raw sim:clip.raw {NUMBERED}"
LOSSY = "--set LoseFrames=0.3 --camera 0 --set Seed=1 --camera 1 --set Seed=2 --set LateStart=3"


@pytest.fixture(autouse=True)
def clip():
    write_numbered("clip.raw", 2048)


def in_step(paths, fps):
    """Whether one index shows one moment in all these files."""
    shown = [check_against_log(path, fps) for path in paths]
    return len({number - index for real in shown for index, number in real.items()}) == 1


def rows_written(log):
    return len(Path(log).read_text().splitlines()) - 1 if os.path.exists(log) else 0


def test_a_pause_and_ctrl_c_leave_files_that_line_up(device):
    line = f"{PAIR} -o cam{{n}}.mp4 --fps 100 --device {device}"
    with recording(line, ["cam0.mp4", "cam1.mp4"]) as process:
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.8)
        process.send_signal(signal.SIGCONT)
        wait_for(lambda: rows_written("cam0.frames.csv") > 120)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert len(log_of("cam0.mp4")) == len(log_of("cam1.mp4"))
    assert sum(row["status"] == "camera" for row in log_of("cam0.mp4")) > 30
    assert in_step(["cam0.mp4", "cam1.mp4"], 100)
    assert probe("cam0.mp4")["avg_frame_rate"] == "100/1"


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_segments_start_at_the_same_indices_even_on_a_missing_frame(codec):
    run(
        f"{PAIR} -o {{n}}.mkv --fps 30000/1001 --duration 1.5 --segment 0.2 --codec {codec} {LOSSY}"
    )
    segments = sorted(glob.glob("*.mkv"))
    starts = [(name[2:], log_of(name)[0]["index"]) for name in segments]
    assert starts == 2 * [(f"{i:06}.mkv", str(6 * i)) for i in range(8)]
    assert sum(log_of(name)[0]["status"] != "ok" for name in segments) > 1
    assert in_step(segments, 30000 / 1001)


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_repeats_cost_the_cuda_encoder_no_key_frame(gpu, codec):
    run(f"{PAIR} -o {{n}}.mp4 --fps 50 --duration 1 --encoder cuda --codec {codec} {LOSSY}")
    assert sum(row["status"] != "ok" for row in log_of("0.mp4")) > 5
    assert in_step(["0.mp4", "1.mp4"], 50)
    flags = "ffprobe -v error -show_entries packet=flags -of csv=p=0 0.mp4"
    assert subprocess.check_output(flags.split(), text=True).count("K") == 1


def test_numbered_pictures_are_named_by_their_indices():
    run(f"{PAIR} -o {{n}}/p_{{frame}}.png --fps 50 --duration 0.4 {LOSSY}")
    offsets = set()
    for n in "01":
        names = [f"p_{i:06}.png" for i in range(20)]
        assert sorted(os.listdir(n)) == ["p.frames.csv", "p.tags.csv", *names]
        shown = numbers_in(decode(f"{n}/p_%06d.png").reshape(-1, 48, 64))
        real = [row["status"] == "ok" for row in log_of(f"{n}/p.png")]
        offsets |= set((shown - np.arange(20))[real])
        assert not all(real)
    assert len(offsets) == 1


def test_uncompressed_outputs_hold_the_timeline_and_keep_their_own_logs():
    run(f"{ONE} -o a.y4m -o a.raw --fps 50 --frames 30 --set LoseFrames=0.3")
    assert files() == [
        *["a.frames.csv", "a.raw", "a.raw.frames.csv", "a.raw.tags.csv", "a.tags.csv", "a.y4m"],
        "clip.raw",
    ]
    assert 10 < len(check_against_log("a.y4m", 50)) < 30
    stored = np.fromfile("a.raw", np.uint8).reshape(-1, 48, 64)
    assert list(numbers_in(stored)) == list(numbers_in(pictures("a.y4m")))


def test_gaps_keep_gives_true_times_and_still_a_row_for_every_index():
    run(f"{ONE} -o a.mp4 --fps 50 --frames 40 --gaps keep --set LoseFrames=0.3")
    rows = log_of("a.mp4")
    real = [int(row["index"]) for row in rows if row["status"] == "ok"]
    assert len(real) < len(rows) == 40
    assert np.abs(times("a.mp4") * 50 - real).max() < 0.01


@pytest.mark.parametrize("video", ["--qp 1", "--qp 1 --gop 1", "--codec hevc"])
def test_a_recorder_that_is_overloaded_holds_the_timeline(video):
    Path("noise.raw").write_bytes(np.random.default_rng(1).bytes(640 * 480 * 32))
    line = "record sim:noise.raw --size 640x480 --format gray8 --fps 4000 --frames 2000"
    run(f"{line} -o a.mp4 --device cpu {video}")
    statuses = [row["status"] for row in log_of("a.mp4")]
    assert len(statuses) == len(probe("a.mp4")["packets"]) == 2000
    assert statuses.count("ok") < 1500
    assert "queue" in statuses


def test_after_a_crash_the_log_reaches_as_far_as_the_video():
    with recording(f"{ONE} -o a.mp4 --fps 100 --set LoseFrames=0.1", ["a.mp4"]):
        wait_for(lambda: rows_written("a.frames.csv") > 70)
    rows, shown = log_of("a.mp4"), numbers_in(pictures("a.mp4"))
    assert 30 < len(shown) <= len(rows)
    real = [i for i in range(len(shown)) if rows[i]["status"] == "ok"]
    assert len(set(shown[real] - real)) == 1


def tags_of(path):
    arguments = ["ffprobe", "-v", "error", "-show_format", "-of", "json", path]
    tags = json.loads(subprocess.check_output(arguments))["format"]["tags"]
    return {name.lower(): value for name, value in tags.items()}


@pytest.mark.parametrize("kind", ["mp4", "mkv"])
def test_the_time_and_the_camera_are_inside_the_video(kind):
    before = time.time_ns()
    faults = "--set DeviceSerialNumber=../A=1 --set DriftPpm=1000"
    run(f"{ONE} -o {{date}}/{{serial}}.{kind} --frames 15 {faults}")
    (path,) = glob.glob(f"*/*.{kind}")
    rows, tags = log_of(path), tags_of(path)
    utc = [int(row["utc_ns"]) for row in rows]
    assert before < utc[0] < utc[-1] < time.time_ns()
    assert path == f"{datetime.date.fromtimestamp(before / 1e9)}/_._A=1.{kind}"
    assert (tags["serial"], tags["driftppm"]) == ("../A=1", "1000")
    created = datetime.datetime.fromisoformat(tags["creation_time"].replace("Z", "+00:00"))
    assert 0 <= utc[0] / 1e9 - created.timestamp() < 1
    spans = [int(rows[-1][name]) - int(rows[0][name]) for name in ["camera_ns", "host_ns"]]
    assert spans[0] / spans[1] == pytest.approx(1.001, abs=1e-6)

    # ST 0604 has a status byte, and then microseconds with 0xff after each two bytes.
    stamps = [part[1:12] for part in Path(path).read_bytes().split(b"MISPmicrosectime")[1:]]
    microseconds = [int.from_bytes(s[0:2] + s[3:5] + s[6:8] + s[9:11], "big") for s in stamps]
    assert microseconds == [ns // 1000 for ns in utc]


def test_a_cameras_text_is_no_formula_among_the_tags():
    run(
        f"{ONE} -o a.h264 --frames 2",
        "--set",
        'DeviceSerialNumber==A("b")\n',
    )
    assert '"serial","\'=A(""b"")\\x0a"\n' in Path("a.tags.csv").read_text()


def test_unequal_durations_and_unknown_placeholders_are_pointed_out():
    said = run(f"{PAIR} -o {{Name}}{{n}}.mp4 --duration 0.1 --camera 1 --duration 0.2").message
    assert "camera 1 records for 0.2 s and camera 0 for 0.1 s" in said
    assert "{Name} stays as it is" in said
    assert "{n} stays" not in said


def test_no_log_of_another_recording_is_lost():
    line = f"{ONE} --fps 100"
    run(f"{line} -o a.mp4 --frames 3")
    run(f"{line} -o a.mkv --frames 4")
    run(f"{line} -o a.mkv --frames 5 --overwrite")
    assert [rows_written(name) for name in ["a.frames.csv", "a.mkv.frames.csv"]] == [3, 5]
    os.rename("a.mp4", "moved.mp4")
    assert "a.old1.frames.csv" in run(f"{line} -o a.mp4 --frames 6").message
    assert [rows_written(name) for name in ["a.old1.frames.csv", "a.frames.csv"]] == [3, 6]


def test_a_log_that_is_removed_costs_the_video_nothing():
    line = f"{ONE} -o a.mp4 --fps 20 --frames 60"
    with recording(line, ["a.frames.csv"], stderr=subprocess.PIPE) as process:
        os.remove("a.frames.csv")
        message = process.communicate(timeout=60)[1].decode()
    assert (process.returncode, len(pictures("a.mp4"))) == (1, 60)
    assert "the video goes on" in message


def test_a_disk_that_will_not_last_is_named_at_once():
    line = "record sim: --size 640x480 --fps 30 -o a.raw --duration 100000000"
    with recording(line, ["a.raw"], stderr=subprocess.PIPE) as process:
        while b"before the recording ends" not in (said := process.stderr.readline()):
            assert said


def test_the_first_version_of_the_frame_log_is_what_is_written_still():
    kept = ROOT / "tests/cli/formats"
    for name in ["version1.mp4", "version1.frames.csv"]:
        shutil.copy(kept / name, name)
    faults = "--set Seed=5 --set LoseFrames=0.2 --set CorruptFrames=0.2"
    run(f"{ONE} -o new.mp4 --fps 20 --frames 12 {faults}")
    assert check_against_log("new.mp4", 20) == check_against_log("version1.mp4", 20)
    old, new = (
        [list(row.values())[:4] for row in log_of(name)] for name in ["version1.mp4", "new.mp4"]
    )
    assert old == new
    assert {row[1] for row in old} == {"ok", "camera", "corrupt"}
