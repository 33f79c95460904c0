"""Measures the picture at given bitrates, against x264 at equal bytes in the same run.

x264 misses a low bitrate by more than a little, so its PSNR is interpolated between runs on either
side of our size. It is set up as in bd_rate.py. Both sides have a key frame every two seconds.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from bd_rate import (
    FFMPEG,
    PROGRAM,
    X264_OPTIONS,
    MeasurementError,
    Point,
    count_frames,
    extract_frames,
    print_row,
    qualities_of,
    run,
)

PEER_FACTORS = (0.7, 0.9, 1.1, 1.4)


def quality_at(size: float, curve: Sequence[Point]) -> float:
    qualities, sizes = np.transpose(sorted(curve, key=lambda point: point.size))
    if not sizes[0] <= size <= sizes[-1]:
        raise MeasurementError(f"x264 made {sizes[0]:.0f} to {sizes[-1]:.0f} bytes, not {size:.0f}")
    return float(np.interp(np.log(size), np.log(sizes), qualities))


def measure(source: Path, *command: str | Path) -> Point:
    """Of the luma. The command lacks only the name of its output."""
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, "video.h264")
        run(*command, video)
        return Point(qualities_of(video, source).y, video.stat().st_size)


def compare(source: Path, mbits: float, options: argparse.Namespace) -> list[str]:
    def ours(preset: str) -> Point:
        given = f"--encoder {options.encoder} --preset {preset} --fps {options.fps}"
        return measure(source, PROGRAM, "convert", *given.split(), f"--bitrate={mbits}M", source)

    def peer(factor: float) -> Point:
        given = f"{X264_OPTIONS} -preset {options.peer} -g {2 * options.fps} -b:v {mbits * factor}M"
        retimed = ["-r", str(options.fps), "-i", str(source), "-fps_mode", "passthrough"]
        return measure(source, *FFMPEG, *retimed, *given.split())

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        points, curve = pool.map(ours, options.presets.split(",")), pool.map(peer, PEER_FACTORS)
    peer_curve = list(curve)
    seconds = count_frames(source) / options.fps
    return [
        f"{8e-6 * size / seconds:.2f} Mbit/s, {psnr:.2f} dB "
        f"({psnr - quality_at(size, peer_curve):+.2f})"
        for psnr, size in points
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("clip", type=Path, metavar="CLIP", help="any video that FFmpeg reads")
    add("--mbits", nargs="+", type=float, default=[2, 4, 8, 20], help="(default: %(default)s)")
    add("--fps", default=100, type=int, help="(default: %(default)s)")
    add("--encoder", default="cuda", help="framelane's (default: %(default)s)")
    add("--presets", default="balanced,fast", help="a column for each (default: %(default)s)")
    add("--peer", default="veryfast", help="x264's preset (default: %(default)s)")
    add("--frames", default=200, type=int, help="at most (default: %(default)s)")
    options = parser.parse_args()

    columns = [f"`{preset}`" for preset in options.presets.split(",")]
    print_row([f"luma PSNR (less x264 {options.peer}'s)", *columns])
    print_row(["---"] * (1 + len(columns)))
    try:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "source.y4m")
            extract_frames(options.clip, options.frames, source)
            for mbits in options.mbits:
                print_row([f"{mbits:g}M", *compare(source, mbits, options)])
    except (MeasurementError, OSError) as error:
        sys.exit(f"{options.clip}: {error}")


if __name__ == "__main__":
    main()
