"""Bayer to MP4 through our GStreamer elements, beside GStreamer's own.

    GST_PLUGIN_PATH=build/release/lib/gstreamer-1.0 python3 bench/gst_pipeline.py CLIP.raw

The clip has headerless reference frames, and is looped from ordinary memory. The time is
gst-launch-1.0's own, from the first packet to the end of the file.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

WIDTH, HEIGHT = 2064, 1544
PICTURE = f"width={WIDTH},height={HEIGHT},framerate=100/1"
OURS = "framelanedevelop auto=true ! framelaneh264enc"
THEIRS = "bayer2rgb ! videoconvert n-threads=0 ! video/x-raw,format=I420 ! x264enc"


def measure(clip: Path, loops: int, elements: str, video: Path) -> None:
    size = clip.stat().st_size
    length = size // (WIDTH * HEIGHT)
    # The whole clip is repeated as one tall picture. Reading it anew would set the pace.
    pipeline = (
        f"filesrc location={clip} blocksize={size} "
        f"! rawvideoparse format=gray8 width={WIDTH} height={length * HEIGHT} "
        f"! imagefreeze num-buffers={loops} ! video/x-raw,framerate=100/{length} "
        f"! rawvideoparse format=gray8 {PICTURE.replace(',', ' ')} "
        f"! capssetter join=false replace=true caps=video/x-bayer,format=bggr,{PICTURE} "
        f"! {elements} ! h264parse ! mp4mux ! filesink location={video}"
    )
    said = subprocess.check_output(["gst-launch-1.0", *pipeline.split()], text=True)
    hours, minutes, seconds = map(float, re.findall(r"after (\d+):(\d+):([\d.]+)", said)[0])
    frames = loops * length
    count = ["ffprobe", "-v", "error", "-show_entries", "stream=nb_frames", "-of", "csv=p=0"]
    if int(subprocess.check_output([*count, video])) != frames:
        raise SystemExit(f"{elements} did not write {frames} frames")
    print(
        f"{frames / (hours * 3600 + minutes * 60 + seconds):6.0f} fps "
        f"{video.stat().st_size * 8e-4 / frames:6.1f} Mbit/s  {elements}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--loops", type=int, default=30, help="the peer gets a tenth of them")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        clip, video = Path(folder, "clip.raw"), Path(folder, "a.mp4")
        clip.symlink_to(given.clip.resolve())  # Its own name might not be one word.
        for preset in ("balanced", "fast"):
            measure(clip, given.loops, f"{OURS} preset={preset}", video)
        for preset in ("medium", "ultrafast"):
            settings = f"speed-preset={preset} pass=quant quantizer=22"
            measure(clip, max(given.loops // 10, 1), f"{THEIRS} {settings}", video)


if __name__ == "__main__":
    main()
