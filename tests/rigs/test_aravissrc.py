"""The manual's pipeline, from Aravis's own element and its fake GigE camera."""

import os
import subprocess
from pathlib import Path

import numpy as np
from fake_camera import ADDRESS, fake_camera, require_loopback_only
from tools import PROGRAM, decode, times


def test_a_genicam_mosaic_reaches_mp4():
    require_loopback_only()
    plugin = Path(PROGRAM).parents[1] / "lib/gstreamer-1.0"
    variables = {"GST_PLUGIN_PATH": str(plugin), "GST_REGISTRY": str(Path.cwd() / "registry.bin")}
    pipeline = (
        f"aravissrc camera-name={ADDRESS} num-buffers=20 "
        "! video/x-bayer,format=rggb,width=128,height=96,framerate=25/1 "
        "! framelanedevelop auto=true ! framelaneh264enc ! h264parse ! mp4mux "
        "! filesink location=a.mp4"
    )
    with fake_camera():
        command = ["gst-launch-1.0", "-e", *pipeline.split()]
        subprocess.run(command, env=os.environ | variables, check=True, timeout=60)
    frames = decode("a.mp4", "rgb24").reshape(-1, 96, 128, 3)
    assert len(frames) >= 20
    assert (np.diff(times("a.mp4")) > 0).all()
    assert frames[0].std() > 20
    assert (frames[0] != frames[-1]).any()
