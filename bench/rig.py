"""Reference cameras that are triggered together, through `framelane record`, each into its own MP4.

    python3 bench/rig.py CLIP.raw [--cameras 8] [--seconds 60] [--pause 1] [--lossless]
        [-- OPTIONS OF RECORD]

The clip is headerless 2064x1544 BGGR frames, which every camera loops from memory at 100 fps.
FRAMELANE names the program, and TMPDIR where the files go. It fails unless the files line up.
"""

import argparse
import csv
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FPS = 100
COMPARED = 20  # The last pictures of each file.


@dataclass
class Usage:
    time: float
    cpu_time: float
    resident_mb: float
    descriptors: int

    @staticmethod
    def of(pid: int) -> "Usage":
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        user, system, pages = int(fields[11]), int(fields[12]), int(fields[21])
        return Usage(
            time.monotonic(),
            (user + system) / os.sysconf("SC_CLK_TCK"),
            pages * os.sysconf("SC_PAGESIZE") / 1e6,
            len(os.listdir(f"/proc/{pid}/fd")),
        )


def record(command: list[str], first_log: Path, seconds: int, pause: float) -> tuple[Usage, Usage]:
    """Gives the process's usage after a tenth of the time, and just before its end."""
    with subprocess.Popen(command) as process:
        while not first_log.exists():
            if process.poll() is not None:
                sys.exit("nothing was recorded")
            time.sleep(0.01)
        start = time.monotonic()

        def wait_until(share: float) -> None:
            time.sleep(max(start + share * seconds - time.monotonic(), 0))

        wait_until(0.1)
        early = Usage.of(process.pid)
        if pause:
            wait_until(0.5)
            process.send_signal(signal.SIGSTOP)
            time.sleep(pause)
            process.send_signal(signal.SIGCONT)
        wait_until(0.95)
        late = Usage.of(process.pid)
    if process.returncode:
        sys.exit("the recording failed")
    return early, late


def last_pictures(video: Path, frames: int) -> NDArray[np.float64]:
    """Found by their time, as a player seeks."""
    start = ["ffmpeg", "-nostdin", "-v", "error", "-ss", str((frames - COMPARED) / FPS)]
    small = ["-vf", "scale=128:96", "-pix_fmt", "gray", "-f", "rawvideo", "-"]
    samples = subprocess.check_output([*start, "-i", str(video), *small])
    return np.frombuffer(samples, np.uint8).reshape(COMPARED, -1).astype(float)


def check_alignment(videos: list[Path], frames: int) -> None:
    logs = []
    for video in videos:
        with video.with_suffix(".frames.csv").open(newline="") as file:
            logs.append(list(csv.DictReader(file)))
        count = ["ffprobe", "-v", "error", "-show_entries", "stream=nb_frames", "-of", "csv=p=0"]
        assert int(subprocess.check_output([*count, video])) == len(logs[-1]) == frames, video
    for rows in zip(*logs, strict=True):
        assert len({row["host_ns"] for row in rows if row["status"] == "ok"}) <= 1, rows
    with ThreadPoolExecutor() as pool:
        pictures = list(pool.map(lambda video: last_pictures(video, frames), videos))
    real = np.array([[row["status"] == "ok" for row in log[-COMPARED:]] for log in logs])
    for video, own, is_real in zip(videos, pictures, real, strict=True):
        (both,) = np.nonzero(is_real & real[0])
        distances = np.abs(own[both, None] - pictures[0][None, both]).mean(axis=2)
        # A clip that runs there and back shows each moment twice, but never in a row.
        neighbours = np.abs(both[:, None] - both[None]) == 1
        assert (distances > distances.diagonal()[:, None])[neighbours].all(), video
    print(f"The files line up: {frames} frames each, {real.sum()} of the last pictures compared")


def check_lossless(video: Path, clip: Path, frames: int) -> None:
    """Its last pictures must be frames of the clip, exactly."""
    mosaics = np.memmap(clip, np.uint8, "r").reshape(-1, 1544, 2064)
    start = ["ffmpeg", "-nostdin", "-v", "error", "-ss", str((frames - COMPARED) / FPS)]
    samples = subprocess.check_output([*start, "-i", str(video), "-f", "rawvideo", "-"])
    for picture in np.frombuffer(samples, np.uint8).reshape(COMPARED, 1544, 2064):
        (own,) = mosaics[(mosaics[:, 0, ::2] == picture[0, :1032]).all(axis=1)]
        quadrants = np.block([[own[y::2, x::2] for x in (0, 1)] for y in (0, 1)])
        assert np.array_equal(picture, quadrants), video


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip")
    parser.add_argument("--cameras", type=int, default=8)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--pause", type=float, default=0, help="freeze the process halfway")
    parser.add_argument("--lossless", action="store_true", help="each also into an FFV1 file")
    parser.add_argument("options", nargs="*")
    given = parser.parse_intermixed_args()
    frames = given.seconds * FPS

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [os.environ.get("FRAMELANE", "framelane"), "record"]
        command += [f"sim:{given.clip}"] * given.cameras
        command += ["--size", "2064x1544", "--format", "bggr8", "--fps", str(FPS), "--quiet"]
        command += ["--duration", str(given.seconds), "-o", f"{folder}/{{n}}.mp4"]
        if given.lossless:
            command += ["-o", f"{folder}/{{n}}-raw.mkv", "--codec", "ffv1"]
        command += ["--stats", f"{folder}/stats.json", *given.options]
        early, late = record(command, folder / "0.frames.csv", given.seconds, given.pause)

        streams = json.loads((folder / "stats.json").read_text())["streams"]
        outputs = [output for s in streams for output in (s, *s.get("further_outputs", ()))]
        drops = {
            why: sum(s["dropped_by"][why] for s in outputs) for why in streams[0]["dropped_by"]
        }
        worst = {p: max(s["latency_ms"][p] for s in outputs) for p in streams[0]["latency_ms"]}
        print(
            f"{given.cameras} cameras, {streams[0]['encoder']} encoder, {' '.join(given.options)}"
        )
        print(f"{streams[0]['bytes_out'] * 8e-6 / given.seconds:.0f} Mbit/s each")
        print(f"Dropped of {frames * len(outputs)}: {drops}")
        print(f"Latency of the worst camera, in ms: {worst}")
        print(f"{(late.cpu_time - early.cpu_time) / (late.time - early.time):.2f} CPU cores")
        for when, usage in [("Early", early), ("Late", late)]:
            print(f"{when}: {usage.resident_mb:.0f} MB resident, {usage.descriptors} descriptors")
        check_alignment([folder / f"{n}.mp4" for n in range(given.cameras)], frames)
        for video in folder.glob("*-raw.mkv"):
            check_lossless(video, Path(given.clip), frames)


if __name__ == "__main__":
    main()
