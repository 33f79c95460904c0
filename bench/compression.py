"""The cuda encoder's Bjontegaard delta rate against x264 superfast. Below zero is smaller.

python3 bench/compression.py CLIP.y4m...
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

PROGRAM = os.environ.get("FRAMELANE", "framelane")
FFMPEG = ["ffmpeg", "-nostdin", "-nostats", "-xerror"]
FRAMES = 100
QPS = (22, 27, 32, 37)
PRESETS = ("balanced", "fast")

Point = tuple[float, float]  # PSNR, and the logarithm of the size.


def encode(clip: str, encoder: str, qp: int, path: Path) -> None:
    if encoder in PRESETS:
        options = f"--encoder cuda --frames {FRAMES} --gop 100 --preset {encoder} --qp {qp} --quiet"
        command = [PROGRAM, "convert", clip, str(path), *options.split()]
    else:
        options = (
            f"-v error -frames:v {FRAMES} -c:v libx264 -preset superfast -tune psnr -threads 1 "
            f"-bf 0 -rc-lookahead 0 -g 100 -qp {qp}"
        )
        command = [*FFMPEG, "-i", f"file:{clip}", *options.split(), str(path)]
    subprocess.run(command, check=True)


def psnr(clip: str, path: Path) -> float:
    """Weighted 6:1:1. Frames are paired by their numbers, as a bare stream has no times."""
    graph = "[0]settb=1,setpts=N[a];[1]settb=1,setpts=N[b];[a][b]psnr=shortest=1"
    command = [*FFMPEG, "-i", str(path), "-i", f"file:{clip}", "-lavfi", graph, "-f", "null", "-"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    y, u, v = map(float, re.findall(r"PSNR y:(\S+) u:(\S+) v:(\S+)", log)[-1])
    return (6 * y + u + v) / 8


def measure(clip: str, encoder: str, qp: int) -> Point:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "video.h264"
        encode(clip, encoder, qp, path)
        return psnr(clip, path), float(np.log(path.stat().st_size))


def delta_rate(ours: list[Point], peer: list[Point]) -> float:
    """The mean distance between two cubic curves, over the qualities that both reach."""
    curves = [np.transpose(points) for points in (ours, peer)]
    shared = np.linspace(max(c[0].min() for c in curves), min(c[0].max() for c in curves), 1000)
    means = [np.polyval(np.polyfit(c[0], c[1], 3), shared).mean() for c in curves]
    return float(np.expm1(means[0] - means[1]))


def main() -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = {
            clip: {
                encoder: [pool.submit(measure, clip, encoder, qp) for qp in QPS]
                for encoder in ("x264", *PRESETS)
            }
            for clip in sys.argv[1:]
        }
        for clip, encoders in jobs.items():
            points = {name: [job.result() for job in qps] for name, qps in encoders.items()}
            rates = (f"{p} {delta_rate(points[p], points['x264']):+6.1%}" for p in PRESETS)
            print(f"{Path(clip).name:<24}", *rates, sep="  ", flush=True)


if __name__ == "__main__":
    main()
