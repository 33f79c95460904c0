"""Frames of every kind, and what another program must find in their FFV1 files."""

import re
import subprocess
from pathlib import Path

import numpy as np
from tools import PROGRAM, ROOT, convert

# Our format, and FFmpeg's for the picture that stores it.
STORED = {
    "bggr8": "gray",
    "grbg10": "gray16le",
    "rggb12be": "gray16le",
    "gbrg10_shift6": "gray16le",
    "rggb10_mipi": "gray10le",
    "bggr12_pfnc": "gray12le",
    "rggb14_pfnc": "gray16le",
    "gray8": "gray",
    "gray12": "gray12le",
    "gray14": "gray16le",
    "gray16": "gray16le",
    "rgb": "bgr0",
    "bgra": "bgra",
    "rgb16": "gbrp16le",
    "i420": "yuv420p",
}


def size_for(format):
    """Several slices, which are of unequal sizes. Packed rows end with a whole group."""
    return (134, 130) if format == "i420" else (132 if "_" in format else 135, 131)


def packed(samples, bits, packing):
    if packing == "mipi":
        groups = samples.reshape(-1, 4)
        low = ((groups & 3) << np.arange(0, 8, 2)).sum(axis=1)
        return np.column_stack([groups >> 2, low]).astype("u1").tobytes()
    digits = (samples.reshape(-1, 1) >> np.arange(bits) & 1).astype("u1")
    return np.packbits(digits, bitorder="little").tobytes()


def frames_of(format):
    """The samples and the bytes of three frames: noise, a slope with grain, and white."""
    width, height = size_for(format)
    shape = {"rgb": (3,), "rgb16": (3,), "bgra": (4,)}.get(format, ())
    shape = (height * 3 // 2 if format == "i420" else height, width, *shape)
    packing = format.partition("_")[2]
    bits = 8 if STORED[format] in ("gray", "bgr0", "bgra", "yuv420p") else 16
    if packing in ("mipi", "pfnc") or format == "gray12":
        bits = int(re.search(r"\d+", format)[0])
    random = np.random.default_rng(1)
    slope = np.linspace(0, 2**bits - 9, np.prod(shape)).reshape(shape) + 8 * random.random(shape)
    frames = [random.integers(0, 2**bits, shape), slope, np.full(shape, 2**bits - 1)]
    samples = np.stack(frames).astype(int)
    if packing in ("mipi", "pfnc"):
        return samples, packed(samples, bits, packing)
    return samples, samples.astype(
        "u1" if bits == 8 else ">u2" if "be" in format else "<u2"
    ).tobytes()


def write(writer, format, data, size=None):
    """`writer` is a device, or "passes" for the CPU build of the cuda encoder."""
    width, height = size or size_for(format)
    Path("in.raw").write_bytes(data)
    if writer == "passes":
        program = Path(PROGRAM).with_name("ffv1_encode")
        subprocess.run([program, "in.raw", "a.mkv", str(width), str(height), format], check=True)
    else:
        convert(
            f"in.raw a.mkv --size {width}x{height} --format {format} --codec ffv1 --device {writer}"
        )


def mosaics_by_the_manual(path):
    code = re.search(
        "```python\n(import json.*?)```", (ROOT / "docs/lossless.md").read_text(), re.S
    )
    scope = {}
    exec(code[1], scope)
    return np.stack(list(scope["mosaics"](path)))


def check_with(ffmpeg, format, samples):
    """FFmpeg only logs a wrong CRC, so it must say nothing."""
    start = [ffmpeg, "-nostdin", "-v", "warning", "-err_detect", "explode+crccheck", "-i", "a.mkv"]
    stored = STORED[format]
    command = [*start, "-pix_fmt", "+" + stored, "-f", "rawvideo", "-"]  # + forbids a conversion.
    done = subprocess.run(command, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    found = np.frombuffer(done.stdout, "<u2" if stored.endswith("le") else "u1")
    if format == "rgb":
        found = found.reshape(-1, 4)[:, 2::-1]
    elif format == "rgb16":
        found = found.reshape(3, 3, -1)[:, [2, 0, 1]].transpose(0, 2, 1)
    elif format[:4] in ("rggb", "grbg", "gbrg", "bggr"):
        quadrants = [[samples[:, y::2, x::2] for x in (0, 1)] for y in (0, 1)]
        samples = np.block(quadrants)
    assert np.array_equal(found.ravel(), samples.ravel())
