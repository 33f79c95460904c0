"""Records a rig into an MCAP file that Foxglove plays, with a topic for each camera.

pip install mcap-protobuf-support foxglove-schemas-protobuf
python3 examples/rig_to_mcap.py rig.yaml rig.mcap

It ends after the rig file's duration, or with Ctrl-C.
"""

import argparse
import threading

from foxglove_schemas_protobuf.CompressedVideo_pb2 import CompressedVideo
from mcap.writer import CompressionType
from mcap_protobuf.writer import Writer

import framelane

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("config")
parser.add_argument("output")
given = parser.parse_args()
lock = threading.Lock()  # Each camera's packets come on a thread of its own.


def write(packet: framelane.Packet) -> None:
    """A packet is what the schema asks for: one frame of Annex B, with an SPS in each key frame.

    That of a missing frame repeats the picture before, and later frames need it.
    """
    utc_ns, name = packet.identity.utc_ns, names[packet.camera]
    assert utc_ns is not None  # A rig gives every index a time.
    message = CompressedVideo(frame_id=name, data=packet.data, format="h264")
    message.timestamp.FromNanoseconds(utc_ns)
    with lock:
        mcap.write_message(f"/{name}/video", message, utc_ns, utc_ns, packet.identity.index)


rig = framelane.Rig(config=given.config, codec="h264", on_packet=write)
names = [camera.name or f"cam{n}" for n, camera in enumerate(rig.recorders)]
with open(given.output, "xb") as file, Writer(file, compression=CompressionType.NONE) as mcap, rig:
    rig.wait()
for name, stats in zip(names, rig.stats, strict=True):
    print(f"{name}: {stats.frames_out} frames and {stats.repeated} repeats")
