"""Converts a folder of lossless raw recordings to MP4, on every worker of a Ray cluster.

pip install ray
python3 examples/convert_with_ray.py raw/ videos/

It joins the cluster in RAY_ADDRESS, or starts one on this machine. Each worker needs framelane, and
both folders at the same paths. Run it again after a failure: finished videos are left as they are.
"""

import sys
from pathlib import Path

import ray

import framelane


def convert(raw: Path, video: Path) -> int:
    """The video gets its name only when it is whole."""
    unfinished = video.with_name(f"unfinished-{video.name}")
    with (
        framelane.open(raw) as frames,
        framelane.Recorder(unfinished, auto=True, overwrite=True) as recorder,
    ):
        for frame in frames:
            recorder.write(frame)
    if frames.stats.corrupt:
        raise ValueError(f"{frames.stats.corrupt} frames are damaged; the rest are in {unfinished}")
    unfinished.rename(video)
    return recorder.stats.frames_out


source, target = (Path(folder).resolve() for folder in sys.argv[1:])
target.mkdir(parents=True, exist_ok=True)
ray.init()
# One stream does not fill a GPU. Ray shows each task only the GPU that it has a share of.
share = 0.25 if ray.cluster_resources().get("GPU") else 0
task = ray.remote(num_cpus=1, num_gpus=share)(convert)
videos = {raw: target / f"{raw.stem}.mp4" for raw in sorted(source.glob("*.mkv"))}
jobs = {raw: task.remote(raw, video) for raw, video in videos.items() if not video.exists()}

failed = False
for raw, job in jobs.items():
    try:
        print(f"{raw.name}: {ray.get(job)} frames")
    except ray.exceptions.RayError as error:
        print(f"{raw.name} failed: {getattr(error, 'cause', error)}", file=sys.stderr)
        failed = True
sys.exit(failed)
