"""MP4 and Matroska, against their specifications and through other people's readers."""

import itertools
import os
import struct
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from boxes import boxes, elements, find, fragment_spans
from tools import GREYS, convert, decode, greys, probe, run

CLIP = "sim: --size 64x48 --fps 50 --frames 60 --gop 10 --device cpu"
WANTED = "gstreamer:gst-plugins-good"  # Scanning every plug-in takes seconds.

SEEK = """
import sys, gi
gi.require_version("Gst", "1.0")
from gi.repository import Gst
Gst.init(None)
player = Gst.parse_launch(f"filesrc location={sys.argv[1]} ! {sys.argv[2]} ! fakesink name=end")
player.set_state(Gst.State.PAUSED)
player.get_state(60 * Gst.SECOND)
flags = Gst.SeekFlags.FLUSH | Gst.SeekFlags.KEY_UNIT | Gst.SeekFlags.SNAP_BEFORE
player.seek_simple(Gst.Format.TIME, flags, 700 * Gst.MSECOND)
player.get_state(60 * Gst.SECOND)
print(player.get_by_name("end").props.last_sample.get_buffer().pts)
print(player.query_duration(Gst.Format.TIME)[1])
player.set_state(Gst.State.NULL)
"""


def demux(path):
    av = pytest.importorskip("av")
    with av.open(path) as file:
        stream = file.streams.video[0]
        return stream.frames, [bytes(packet) for packet in file.demux(stream) if packet.size]


def unit_types(sample, codec):
    while sample:
        yield sample[4] & 31 if codec == "h264" else sample[4] >> 1
        sample = sample[4 + int.from_bytes(sample[:4], "big") :]


@pytest.mark.parametrize("verb", ["convert {} a.mp4", "record {} -o a.mp4"])
def test_a_closed_mp4_has_an_ordinary_index(verb):
    run(verb.format(CLIP))
    tree = boxes(Path("a.mp4").read_bytes())
    assert [kind for kind, _ in tree] == ["ftyp", "mdat", "moov"]
    assert "mvex" not in dict(find(tree, "moov"))
    count, samples = demux("a.mp4")
    assert count == len(samples) == len(decode("a.mp4")) // (64 * 48 * 3 // 2) > 0
    sizes = find(tree, "moov/trak/mdia/minf/stbl/stsz")[12:]
    assert [size for (size,) in struct.iter_unpack(">I", sizes)] == list(map(len, samples))


@pytest.mark.parametrize(("codec", "tag"), [("h264", "avc1"), ("hevc", "hvc1")])
def test_parameter_sets_are_in_the_header_alone(codec, tag):
    convert(f"{CLIP} --codec {codec} a.mp4")
    assert probe("a.mp4")["codec_tag_string"] == tag
    found = {kind for sample in demux("a.mp4")[1] for kind in unit_types(sample, codec)}
    assert found
    assert not found & ({7, 8} if codec == "h264" else {32, 33, 34})


def test_the_fragments_of_a_piped_mp4_follow_each_other():
    spans = list(fragment_spans(boxes(convert(f"{CLIP} --container mp4 -").stdout)))
    assert len(spans) >= 6
    assert all(end == start for (_, end), (start, _) in itertools.pairwise(spans))


def test_a_closed_mkv_lists_its_parts_where_they_are():
    convert(f"{CLIP} a.mkv")
    _, (_, _, segment) = elements(Path("a.mkv").read_bytes())
    parts = elements(segment)
    places = {position: kind for kind, position, _ in parts}
    listed = []
    for _, _, seek in elements(parts[0][2]):
        (_, _, kind), (_, _, position) = elements(seek)
        assert places[int.from_bytes(position, "big")] == kind.hex()
        listed.append(kind.hex())
    info, tracks, cues = "1549a966", "1654ae6b", "1c53bb6b"
    assert listed == [info, tracks, cues]
    assert len(elements(parts[-1][2])) == 6


@pytest.mark.parametrize(("name", "demuxer"), [("a.mkv", "matroskademux"), ("a.mp4", "qtdemux")])
def test_gstreamer_seeks_to_the_key_frame_before(name, demuxer):
    pytest.importorskip("gi")
    convert(f"{CLIP} {name}")
    environment = os.environ | {"GST_REGISTRY": "registry", "GST_PLUGIN_LOADING_WHITELIST": WANTED}
    said = subprocess.check_output([sys.executable, "-c", SEEK, name, demuxer], env=environment)
    assert np.array(said.split(), float) / 1e9 == pytest.approx([0.6, 1.2])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.h264", "a.y4m"])
@pytest.mark.parametrize("rate", ["100", "12.5", "30000/1001"])
def test_a_file_states_the_rate_of_its_source(name, rate):
    Path("a.raw").write_bytes(greys(30))
    convert(f"a.raw {GREYS} --device cpu --fps {float(Fraction(rate))} in.y4m")
    convert(f"in.y4m --device cpu {name}")
    assert Fraction(probe(name)["r_frame_rate"]) == Fraction(rate)
