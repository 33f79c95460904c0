"""Videos as inputs: what comes out, and what a file cannot make the program do."""

import os
import re
import shutil
import socket
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from tools import (
    PASSTHROUGH,
    command,
    convert,
    decode,
    files,
    frame_log,
    probe,
    recording,
    run,
    times,
    wait_for,
)

PATTERN = "-f lavfi -i testsrc2=s=96x64:r=25:d=0.8"


def ffmpeg(arguments):
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *arguments.split()], check=True)


@pytest.mark.parametrize("piped", [False, True])
def test_samples_tags_and_uneven_times_pass_through(device, piped):
    uneven = f"-vf setpts=(N+3*floor(N/7))/25/TB {PASSTHROUGH}"
    ffmpeg(f"{PATTERN} {uneven} -colorspace smpte170m -color_range pc a.mkv")
    name, content = ("-", Path("a.mkv").read_bytes()) if piped else ("a.mkv", None)
    convert(f"{name} b.mkv --encoder software --qp 0 --device {device}", input=content)
    assert np.array_equal(decode("b.mkv"), decode("a.mkv"))
    assert times("b.mkv") == pytest.approx(np.sort(times("a.mkv")), abs=1e-4)
    assert (probe("b.mkv")["color_space"], probe("b.mkv")["color_range"]) == ("smpte170m", "pc")


def test_record_plays_a_video_as_a_camera():
    ffmpeg(f"{PATTERN} -r 50 -frames:v 10 a.mp4")
    run("record a.mp4 -o b.y4m")
    assert np.array_equal(decode("b.y4m"), decode("a.mp4"))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_recording_that_was_killed_gives_what_ffmpeg_finds_in_it(name):
    with recording(f"record sim: -o {name} --size 64x48 --fps 100", [name, "a.frames.csv"]):
        wait_for(lambda: len(frame_log("a")) > 50)
    convert(f"{name} b.y4m")
    line = f"ffmpeg -v quiet -i {name} {PASSTHROUGH} -f rawvideo -"
    assert decode("b.y4m").tobytes() == subprocess.check_output(line.split())


def test_damage_fails_the_run_and_keeps_the_sound_frames():
    ffmpeg(f"{PATTERN} -c:v ffv1 -level 3 -g 1 a.mkv")
    expected = decode("a.mkv").reshape(20, -1)
    content = bytearray(Path("a.mkv").read_bytes())
    content[int(probe("a.mkv")["packets"][7]["pos"]) + 100] ^= 1
    Path("a.mkv").write_bytes(content)
    message = convert("a.mkv b.y4m", status=1).message
    assert "frame 7 of 'a.mkv' is damaged" in message
    assert "lacks 1 frame" in message
    assert np.array_equal(decode("b.y4m").reshape(19, -1), np.delete(expected, 7, 0))


def test_an_mp4_whose_index_comes_last_cannot_be_piped():
    ffmpeg(f"{PATTERN} -vf noise=alls=99:allf=t -qp 1 a.mp4")
    message = convert("- b.y4m", input=Path("a.mp4").read_bytes(), status=2).message
    assert "save it as a file" in message


def test_sound_alone_is_refused():
    ffmpeg("-f lavfi -i sine=d=0.1 a.mkv")
    assert "holds no video" in convert("a.mkv b.y4m", status=2).message


def mov_that_refers_to(target):
    """Its samples are in another file, which an alias record names."""
    ffmpeg(f"{PATTERN} -movflags faststart a.mov")
    content = Path("a.mov").read_bytes()
    os.rename("a.mov", target)
    path = b":" + target.encode()
    alias = bytes(130) + struct.pack(">hh", 1, 1) + bytes(16)
    alias += struct.pack(">hh", 2, len(path)) + path + bytes(len(path) % 2) + b"\xff\xff\0\0"
    entry = struct.pack(">I4sI", 12 + len(alias), b"alis", 0) + alias
    at = content.index(b"url ", content.index(b"dref")) - 4
    head = bytearray(content[:at])
    for box in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        field = head.index(box) - 4
        struct.pack_into(
            ">I", head, field, struct.unpack_from(">I", head, field)[0] + len(entry) - 12
        )
    return bytes(head) + entry + content[at + 12 : content.index(b"mdat") - 4]


@pytest.mark.parametrize("kind", ["concat", "hls", "hls of an address", "dash", "sdp", "mov"])
def test_a_file_opens_no_other_file_and_no_connection(kind):
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    ffmpeg(f"{PATTERN} secret.ts")
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        texts = {
            "concat": "ffconcat version 1.0\nfile secret.ts\n",
            "hls": playlist.format("secret.ts"),
            "hls of an address": playlist.format(f"http://127.0.0.1:{port}/a.ts"),
            "dash": '<MPD profiles="urn:mpeg:dash:profile:isoff-live:2011">'
            "<BaseURL>secret.ts</BaseURL></MPD>",
            "sdp": f"v=0\nc=IN IP4 127.0.0.1\nm=video {port} RTP/AVP 96\n",
        }
        content = mov_that_refers_to("secret.mov") if kind == "mov" else texts[kind].encode()
        Path("in.m3u8").write_bytes(content)
        traced = ["strace", "-f", "-o", "calls", "-e", "trace=%file,%network"]
        # LeakSanitizer cannot work under a tracer.
        environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
        done = subprocess.run(
            [*traced, *command("convert in.m3u8 a.y4m --device cpu")], env=environment
        )
    calls = Path("calls").read_text()
    assert done.returncode == 2
    assert "in.m3u8" in calls
    assert "secret" not in calls
    assert "AF_INET" not in calls


@pytest.mark.parametrize("name", ["concat:a.ts", "file:a.ts", "subfile,,start,0,end,0,,:a.ts"])
def test_a_name_is_never_a_protocol(name):
    ffmpeg(f"{PATTERN} a.ts")
    assert "cannot open" in convert(f"{name} a.y4m", status=2).message


def test_headerless_frames_are_never_taken_for_a_video():
    random = np.random.default_rng(1)
    dark = [random.poisson(level, 1 << 18) for level in (0.02, 0.3, 1, 3)]
    syncs = np.where(np.arange(1 << 18) % 188 == 0, 0x47, 0x10)  # As of a transport stream.
    for samples in [*dark, random.integers(0, 256, 1 << 18), np.full(1 << 18, 0x47), syncs]:
        content = samples.astype("u1").tobytes()
        Path("a.mp4").write_bytes(content)
        assert "give their size and format" in convert("a.mp4 a.y4m", status=2).message
        assert convert("a.mp4 - --container raw --size 512x512 --format gray8").stdout == content


def huge(kind):
    if kind == "y4m":
        return b"YUV4MPEG2 W16000 H16000 C444\nFRAME\n" + bytes(99)
    if kind == "ser":
        return (
            b"LUCAM-RECORDER" + struct.pack("<7i", 0, 0, 0, 15000, 15000, 8, 1 << 30) + bytes(999)
        )
    ffmpeg(f"{PATTERN} -frames:v 1 {'-c:v ffv1' * (kind == 'avi')} a.{kind}")
    content = Path(f"a.{kind}").read_bytes()
    os.remove(f"a.{kind}")
    layout = {"jpg": (">HH", 64, 96), "avi": ("<II", 96, 64), "bmp": ("<II", 96, 64)}[kind]
    return content.replace(struct.pack(*layout), struct.pack(layout[0], 16000, 16000))


@pytest.mark.parametrize("kind", ["y4m", "ser", "jpg", "avi", "bmp"])
def test_a_huge_claimed_size_is_refused_in_little_memory(kind):
    Path("in").write_bytes(huge(kind))
    with subprocess.Popen(
        command("convert in a.y4m --device cpu"), stderr=subprocess.PIPE
    ) as child:
        message = child.stderr.read().decode()
        _, status, usage = os.wait4(child.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 2
    assert re.fullmatch(r"framelane: .*(claims|no whole frame).*\n", message), message
    assert usage.ru_maxrss < 400 << 10
    assert files() == ["in"]
