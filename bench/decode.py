"""Decoding beside FFmpeg's own, and random access beside OpenCV's.

    python3 bench/decode.py VIDEO [--device cuda] [--seconds 10]

Each run is checked first: all frames against FFmpeg's software decoder, and the random ones against
reading in order. A rate leaves out start-up: it is that of a long run beyond a short one.
"""

import argparse
import logging
import statistics
import subprocess
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import framelane

ROUNDS = 3
PICKS = 64
FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-xerror"]


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def checksum(picture: object) -> int:
    return zlib.crc32(np.asarray(picture).tobytes())


def planar_bytes(samples: Any) -> bytes:
    """From NV12 or P010 to the layout of FFmpeg's software decoders."""
    luma, chroma = np.split(samples >> (6 * (samples.itemsize - 1)), [len(samples) * 2 // 3])
    return b"".join(plane.tobytes() for plane in (luma, chroma[:, 0::2], chroma[:, 1::2]))


def check_frames(path: str, device: str) -> None:
    video = framelane.open(path, device=device)
    output = ["-an", "-fps_mode", "passthrough", "-f", "rawvideo", "-"]
    with subprocess.Popen([*FFMPEG, "-i", path, *output], stdout=subprocess.PIPE) as ffmpeg:
        assert ffmpeg.stdout
        for frame in video:
            ours = planar_bytes(np.asarray(frame))
            assert ours == ffmpeg.stdout.read(len(ours)), frame.sequence
        assert not ffmpeg.stdout.read()


def compare_decoding(path: str, device: str, seconds: float, folder: Path) -> None:
    def ours(name: str) -> None:
        for _ in framelane.open(name, device=device):
            pass

    def theirs(name: str) -> None:
        nvdec = ["-hwaccel", "cuda", "-hwaccel_output_format", "cuda"] * (device != "cpu")
        output = ["-an", "-fps_mode", "passthrough", "-f", "null", "-"]
        subprocess.run([*FFMPEG, *nvdec, "-i", name, *output], check=True)

    loops = max(1, round(seconds / seconds_of(lambda: ours(path))))
    long = str(folder / "long.mp4")
    repeat = ["-stream_loop", str(loops), "-i", path, "-an", "-c", "copy", long]
    subprocess.run([*FFMPEG, *repeat], check=True)
    frames = len(framelane.open(long)) - len(framelane.open(path))

    def rate(decode: Callable[[str], None]) -> float:
        return frames / (seconds_of(lambda: decode(long)) - seconds_of(lambda: decode(path)))

    rates = [(rate(ours), rate(theirs)) for _ in range(ROUNDS)]
    own, peer = map(statistics.median, zip(*rates, strict=True))
    print(f"in order: {own:.0f} frames a second; FFmpeg {peer:.0f}; {own / peer:.0%} of its rate")


def compare_random_access(path: str, device: str) -> None:
    video = framelane.open(path, to="bgr", device=device)
    print(f"first len(): {seconds_of(lambda: len(video)) * 1000:.1f} ms for {len(video)} frames")
    picks = np.random.default_rng(1).integers(0, len(video), PICKS).tolist()
    in_order = [checksum(frame) for frame in video]
    assert [checksum(video[i]) for i in picks] == [in_order[i] for i in picks]

    def report(what: str, work: Callable[[], object], note: str = "") -> None:
        each = statistics.median(seconds_of(work) for _ in range(ROUNDS)) / PICKS
        print(f"{what}: {each * 1000:.1f} ms a frame{note}")

    report("video[i]", lambda: [video[i].sequence for i in picks])
    report(f"video[{PICKS} indices]", lambda: video[picks])
    try:
        import cv2  # type: ignore[import-not-found, unused-ignore]
    except ImportError:
        print("OpenCV is not installed")
        return
    capture = cv2.VideoCapture(path)
    in_order = [checksum(capture.read()[1]) for _ in range(len(video))]

    def read_at(index: int) -> Any:
        capture.set(cv2.CAP_PROP_POS_FRAMES, index)
        return capture.read()[1]

    found = [(i, read_at(i)) for i in picks]
    wrong = sum(picture is None or checksum(picture) != in_order[i] for i, picture in found)
    report(
        "OpenCV", lambda: [read_at(i) is None for i in picks], f"; {wrong} of {PICKS} were wrong"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", help="4:2:0 H.264 or HEVC in MP4 or MKV")
    parser.add_argument("--device", default="cuda" if framelane.gpu_count() else "cpu")
    parser.add_argument("--seconds", type=float, default=10, help="of each timed decoding")
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")  # It names the decoder.
    check_frames(options.video, options.device)
    logging.getLogger("framelane").setLevel(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        compare_decoding(options.video, options.device, options.seconds, Path(folder))
    compare_random_access(options.video, options.device)


if __name__ == "__main__":
    main()
