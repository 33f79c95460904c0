"""Turns footage into what the reference camera would deliver: headerless 2064x1544 8-bit BGGR.

The first 100 frames are scaled to cover the sensor, and played forwards and backwards. Each is
sampled to a mosaic and given seeded noise, which compressed footage has lost.
"""

import argparse
import itertools
import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT = 2064, 1544


def mosaics_of(clip: Path, most: int) -> NDArray[np.uint8]:
    cover = (
        f"scale={WIDTH}:{HEIGHT}:force_original_aspect_ratio=increase:flags=lanczos,"
        f"format=rgb24,crop={WIDTH}:{HEIGHT}"
    )
    options = f"-frames:v {most} -vf {cover} -fps_mode passthrough -f rawvideo -"
    command = ["ffmpeg", "-nostdin", "-v", "error", "-i", f"file:{clip}", *options.split()]
    rgb = np.frombuffer(subprocess.check_output(command), np.uint8).reshape(-1, HEIGHT, WIDTH, 3)
    mosaics = rgb[..., 1].copy()
    mosaics[:, 0::2, 0::2] = rgb[:, 0::2, 0::2, 2]
    mosaics[:, 1::2, 1::2] = rgb[:, 1::2, 1::2, 0]
    return mosaics


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("clip", type=Path, help="any video that FFmpeg reads")
    add("output", type=Path)
    add("--frames", default=106, type=int, help="(default: %(default)s)")
    add("--noise", default=1.5, type=float, help="its standard deviation (default: %(default)s)")
    options = parser.parse_args()

    mosaics = mosaics_of(options.clip, min(options.frames, 100))
    there_and_back = itertools.cycle([*mosaics, *mosaics[-2:0:-1]])
    random = np.random.default_rng(1)
    with options.output.open("wb") as file:
        for mosaic in itertools.islice(there_and_back, options.frames):
            noisy = mosaic + options.noise * random.standard_normal(mosaic.shape, np.float32)
            file.write(noisy.round().clip(0, 255).astype(np.uint8).tobytes())


if __name__ == "__main__":
    main()
