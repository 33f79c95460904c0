import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from tools import convert, decode, probe, psnr, times

REFERENCE = "--size 2064x1544 --format bggr8 --fps 100"
UPLOAD = "cudaupload ! video/x-raw(memory:CUDAMemory)"
SMALL = "videotestsrc num-buffers=10 pattern=ball ! video/x-bayer,width=320,height=240"


def has(element):
    return subprocess.run(["gst-inspect-1.0", "--exists", element]).returncode == 0


def launch(pipeline, fails=False):
    words = shlex.split(pipeline)
    for element in {words[i + 1] for i, word in enumerate(words) if word == "!"}:
        if element.isalnum() and not element.startswith("framelane") and not has(element):
            pytest.skip(f"needs GStreamer's {element}")
    done = subprocess.run(["gst-launch-1.0", "-v", *words], capture_output=True, timeout=200)
    said = (done.stdout + done.stderr).decode()
    assert (done.returncode != 0) == fails, said
    assert "CRITICAL" not in said
    assert fails or "WARNING" not in said
    return said


def first_error(pipeline):
    """gst-launch-1.0 does not end if an error comes before its main loop has started."""
    command = ["gst-launch-1.0", *shlex.split(pipeline)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        said = next((line for line in process.stderr if "from element" in line), "")
        process.kill()
    assert "ERROR" in said
    return said


def camera(path):
    """GStreamer has no parser of mosaics, so they are read as grey."""
    return (
        f"filesrc location={path} blocksize=1000000 "
        "! rawvideoparse format=gray8 width=2064 height=1544 framerate=100/1 "
        "! capssetter join=false replace=true "
        "caps=video/x-bayer,format=bggr,width=2064,height=1544,framerate=100/1"
    )


@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_the_reference_camera_reaches_mp4_as_the_command_line_develops_it(codec):
    convert("sim: a.raw --frames 8")
    convert(f"a.raw a.rgb {REFERENCE} --auto")
    launch(
        f"{camera('a.raw')} ! framelanedevelop auto=true ! framelane{codec}enc ! {codec}parse "
        "! mp4mux ! filesink location=a.mp4"
    )
    video = probe("a.mp4")
    tags = [video[f"color_{name}"] for name in ("space", "range", "transfer")]
    assert tags == ["bt709", "tv", "iec61966-2-1"]
    assert times("a.mp4") == pytest.approx(np.arange(8) / 100)
    assert psnr(decode("a.mp4", "rgb24"), np.fromfile("a.rgb", np.uint8)) > 30


def test_the_bare_stream_decodes_to_what_went_in_beside_it():
    launch(
        f"{SMALL} ! framelanedevelop ! tee name=t ! queue ! filesink location=a.nv12 "
        "t. ! queue ! framelaneh264enc qp=10 ! filesink location=a.h264"
    )
    assert psnr(decode("a.h264", "nv12"), np.fromfile("a.nv12", np.uint8)) > 50


@pytest.mark.parametrize("pattern", ["bggr", "rggb", "grbg", "gbrg"])
def test_colours_and_row_padding_are_gstreamer_s(pattern):
    launch(
        "videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xffc86428 "
        f"! video/x-bayer,format={pattern},width=62,height=48 ! framelanedevelop "
        "! video/x-raw,format=RGBx ! filesink location=a.rgbx"
    )
    assert np.unique(np.fromfile("a.rgbx", np.uint8).reshape(-1, 4), axis=0).tolist() == [
        [200, 100, 40, 255]
    ]


@pytest.mark.parametrize("colorimetry", ["bt601", "bt709", "1:4:5:1"])
def test_videoconvert_undoes_the_colorimetry_that_is_asked_for(colorimetry):
    launch(
        "videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xffc86428 "
        f"! video/x-raw,format=RGB ! framelanedevelop ! video/x-raw,format=I420,"
        f"colorimetry={colorimetry} ! videoconvert ! video/x-raw,format=RGB ! filesink location=a"
    )
    assert np.abs(np.fromfile("a", np.uint8).reshape(-1, 3) - [200, 100, 40]).max() <= 3


def test_a_size_that_is_asked_for_downstream_reaches_the_source():
    launch(
        "videotestsrc num-buffers=1 ! framelanedevelop rotate=90 "
        "! video/x-raw,format=GRAY8,width=48,height=100 ! filesink location=a"
    )
    assert Path("a").stat().st_size == 4800


def test_a_live_source_loses_no_frame_and_segments_start_with_key_frames():
    launch(
        "videotestsrc is-live=true num-buffers=60 ! video/x-bayer,framerate=30/1 "
        "! framelanedevelop ! framelaneh264enc gop=1000 ! h264parse "
        "! splitmuxsink location=%d.mp4 max-size-time=1000000000 send-keyframe-requests=true"
    )
    assert [decode(f"{i}.mp4").size // (320 * 240 * 3 // 2) for i in range(2)] == [30, 30]


def test_seeks_restart_the_stream_at_the_right_frame():
    gi = pytest.importorskip("gi")
    gi.require_version("Gst", "1.0")
    from gi.repository import Gst

    Gst.init(None)
    pipeline = Gst.parse_launch(
        "videotestsrc ! video/x-bayer,framerate=100/1 ! framelanedevelop ! framelaneh264enc "
        "! fakesink name=sink"
    )
    try:
        pipeline.set_state(Gst.State.PAUSED)
        for frame in [0, 500, 20, 21, 3000, 7] * 3:
            pipeline.get_state(60 * Gst.SECOND)
            assert pipeline.seek_simple(Gst.Format.TIME, Gst.SeekFlags.FLUSH, frame * 10**7)
            assert pipeline.get_state(60 * Gst.SECOND)[0] == Gst.StateChangeReturn.SUCCESS
            packet = pipeline.get_by_name("sink").props.last_sample.get_buffer()
            assert packet.pts == frame * 10**7
            assert not packet.has_flags(Gst.BufferFlags.DELTA_UNIT)
    finally:
        pipeline.set_state(Gst.State.NULL)


@pytest.mark.parametrize(
    ("elements", "words"),
    [
        ("framelanedevelop wb=warm", "wb cannot be 'warm'"),
        ("framelanedevelop crop=400x100+0+0", "400x100"),
        ("framelanedevelop undistort=absent.yaml", "absent.yaml"),
        ("framelanedevelop device=gpu", "auto, cpu, cuda or cuda:N"),
        ("framelanedevelop device=cuda:99", "GPU"),
        ("framelanedevelop ! video/x-raw,format=NV12,colorimetry=bt2020", "BT.601 or BT.709"),
        ("framelanedevelop ! framelaneh264enc encoder=x264", "unknown encoder"),
    ],
)
def test_a_mistake_is_named(elements, words):
    assert words in first_error(f"{SMALL} ! {elements} ! fakesink")


@pytest.mark.parametrize("element", ["framelanedevelop", "framelaneh265enc"])
@pytest.mark.parametrize("colours", ["NV12,colorimetry=2:3:14:1", "RGB,colorimetry=1:1:7:7"])
def test_hdr_and_wide_gamuts_are_not_tagged_as_bt709(element, colours):
    source = f"videotestsrc num-buffers=1 ! video/x-raw,format={colours}"
    assert "BT.601 or BT.709" in first_error(f"{source} ! {element} ! fakesink")


def test_a_failure_downstream_stops_the_source():
    assert "No space" in launch(
        "videotestsrc pattern=snow ! framelaneh264enc ! filesink location=/dev/full", fails=True
    )


@pytest.mark.parametrize(
    "elements",
    [
        f"{UPLOAD} ! framelanedevelop flip=h ! cudadownload",
        "framelanedevelop flip=h ! cudadownload",
        f"{UPLOAD} ! framelanedevelop flip=h ! framelanedevelop",
    ],
)
def test_gstreamer_s_cuda_memory_goes_in_and_out(gpu, elements):
    source = "videotestsrc num-buffers=20 pattern=ball ! video/x-raw,format=RGBA,width=322"
    sink = "video/x-raw,format=RGBA ! filesink location"
    said = launch(f"{source} ! {elements} ! {sink}=a")
    assert "CUDAMemory" in re.findall("framelanedevelop0.GstPad:src: caps = .*", said)[-1]
    launch(f"{source} ! framelanedevelop flip=h ! {sink}=b")
    assert Path("a").read_bytes() == Path("b").read_bytes()


def test_cuda_memory_encodes_as_the_host_s_does(gpu):
    source = "videotestsrc num-buffers=20 pattern=ball ! video/x-raw,format=NV12,width=322"
    launch(f"{source} ! {UPLOAD} ! framelaneh264enc ! filesink location=a")
    launch(f"{source} ! framelaneh264enc ! filesink location=b")
    assert Path("a").read_bytes() == Path("b").read_bytes()
