"""The examples that need packages of their own. Ray stays within this network of loopback alone."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from mcap.reader import make_reader
from mcap_protobuf.decoder import DecoderFactory
from tools import PROGRAM, ROOT, convert, decode, psnr

RIG = """
version: 1
size: 320x240
fps: 30
trigger: Line1
duration: 2.5
cameras:
  - source: "sim:"
  - source: "sim:"
    name: side
    set: {LoseFrames: 0.1}
"""


def example(name, *arguments, **variables):
    package = {"PYTHONPATH": str(Path(PROGRAM).parents[1] / "python")}
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    environment = os.environ | package | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)


def test_a_rig_in_mcap_fits_foxglove_s_schema():
    Path("rig.yaml").write_text(RIG)
    done = example("rig_to_mcap.py", "rig.yaml", "a.mcap")
    assert done.returncode == 0, done.stderr
    assert re.search(r"side: \d+ frames and [1-9]", done.stdout)

    with open("a.mcap", "rb") as file:
        records = list(
            make_reader(file, decoder_factories=[DecoderFactory()]).iter_decoded_messages()
        )
    assert {record.schema.name for record in records} == {"foxglove.CompressedVideo"}
    times = []
    for name in ("cam0", "side"):
        own = [record for record in records if record.channel.topic == f"/{name}/video"]
        assert [record.message.sequence for record in own] == list(range(75))
        decoder, keys = av.CodecContext.create("h264", "r"), 0
        for _, _, message, video in own:
            assert (video.frame_id, video.format) == (name, "h264")
            assert video.timestamp.ToNanoseconds() == message.log_time
            units = {unit[0] & 31 for unit in video.data.split(b"\0\0\1")[1:]}
            if 5 in units:  # A player may start at any key frame.
                decoder, keys = av.CodecContext.create("h264", "r"), keys + 1
            (picture,) = decoder.decode(av.Packet(video.data))
            assert (picture.width, picture.is_corrupt) == (320, False)
        assert keys >= 2
        times.append([record.message.log_time for record in own])
    assert np.abs(np.subtract(*times)).max() < 1e9 / 30 / 2


def test_ray_converts_a_folder_and_goes_on_past_a_bad_file():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("needs a network of loopback alone, as scripts/test-rigs makes")
    os.mkdir("raw")
    for count in (5, 6, 7):
        convert(f"sim: 'raw/take {count}.mkv' --codec ffv1 --size 320x240 --frames {count}")
    Path("raw/bad.mkv").write_bytes(b"")
    alone = {"RAY_ADDRESS": "local", "RAY_USAGE_STATS_ENABLED": "0"}

    done = example("convert_with_ray.py", "raw", "videos", **alone)
    assert (done.returncode, "bad.mkv failed" in done.stderr) == (1, True), done.stderr
    assert sorted(os.listdir("videos")) == ["take 5.mp4", "take 6.mp4", "take 7.mp4"]
    for count in (5, 6, 7):
        convert(f"'raw/take {count}.mkv' {count}.rgb --auto")
        assert (
            psnr(decode(f"videos/take {count}.mp4", "rgb24"), np.fromfile(f"{count}.rgb", np.uint8))
            > 28
        )

    os.remove("raw/bad.mkv")
    os.remove("videos/take 6.mp4")
    done = example("convert_with_ray.py", "raw", "videos", **alone)
    assert (done.returncode, re.findall("take .*", done.stdout)) == (0, ["take 6.mkv: 6 frames"])
