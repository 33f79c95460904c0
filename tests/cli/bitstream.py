"""What a bitstream declares and holds, by FFmpeg's parsers and the standards' own tables."""

import re
import subprocess
from fractions import Fraction

import numpy as np
import pytest
from tools import probe

# level_idc: MaxMBPS, MaxFS, MaxBR, MaxCPB, MinCR (ITU-T H.264, Table A-1).
H264 = {
    41: (245_760, 8_192, 50_000, 62_500, 2),
    42: (522_240, 8_704, 50_000, 62_500, 2),
    50: (589_824, 22_080, 135_000, 135_000, 2),
    51: (983_040, 36_864, 240_000, 240_000, 2),
    52: (2_073_600, 36_864, 240_000, 240_000, 2),
    60: (4_177_920, 139_264, 240_000, 240_000, 2),
    61: (8_355_840, 139_264, 480_000, 480_000, 2),
    62: (16_711_680, 139_264, 800_000, 800_000, 2),
}

# general_level_idc: MaxLumaSr, MaxLumaPs, and for each tier MaxBR, which is also MaxCPB, and
# MinCrBase (ITU-T H.265, A.4).
HEVC = {
    123: (133_693_440, 2_228_224, (20_000, 4), (50_000, 4)),
    150: (267_386_880, 8_912_896, (25_000, 6), (100_000, 4)),
    153: (534_773_760, 8_912_896, (40_000, 8), (160_000, 4)),
    156: (1_069_547_520, 8_912_896, (60_000, 8), (240_000, 4)),
    180: (1_069_547_520, 35_651_584, (60_000, 8), (240_000, 4)),
    183: (2_139_095_040, 35_651_584, (120_000, 8), (480_000, 4)),
    186: (4_278_190_080, 35_651_584, (240_000, 6), (800_000, 4)),
}


def ffmpeg(path, before, after):
    command = ["ffmpeg", "-nostdin", "-nostats", *before, "-i", f"file:{path}", *after, "-"]
    return subprocess.run(command, capture_output=True, check=True)


def nal_units(path, codec):
    # FFmpeg 5.1 would not add the filter if the first unit's length looked like a start code.
    annex_b = ["-c", "copy", "-bsf:v", f"{codec}_mp4toannexb", "-f", codec]
    return ffmpeg(path, [], annex_b).stdout.split(b"\0\0\1")[1:]


def slices_in_each_picture(path):
    codec = probe(path)["codec_name"]
    units = nal_units(path, codec)
    if codec == "h264":
        starts = [unit[1] for unit in units if unit[0] & 31 in (1, 5)]
    else:
        starts = [unit[2] for unit in units if unit[0] >> 1 < 32]
    # In both standards, the header of a picture's first slice begins with a 1.
    firsts = [i for i, byte in enumerate(starts) if byte & 0x80]
    return np.diff([*firsts, len(starts)]).tolist()


def slice_qps(path):
    """The set of QPs that slices begin with."""
    if probe(path)["codec_name"] == "h264":
        log = ffmpeg(path, ["-v", "debug", "-threads", "1", "-debug", "pict"], ["-f", "null"])
        qps = {int(qp) for qp in re.findall(rb"slice:\d+ .* qp:(\d+)", log.stderr)}
        assert qps
        return qps
    try:
        log = ffmpeg(path, [], ["-c", "copy", "-bsf:v", "trace_headers", "-f", "null"])
    except subprocess.CalledProcessError:
        pytest.skip("needs an FFmpeg that can trace HEVC's headers")
    (offset,) = set(re.findall(rb"init_qp_minus26 .* = (-?\d+)", log.stderr))
    deltas = re.findall(rb"slice_qp_delta .* = (-?\d+)", log.stderr)
    assert deltas
    return {26 + int(offset) + int(delta) for delta in deltas}


def shares_of_level(path, endless=False):
    """How much of each limit of its level a video uses. Above 1 it breaks that limit.

    With `endless`, its mean bitrate counts too, as it would if the video went on like this.
    """
    stream = probe(path)
    if stream["codec_name"] == "h264":
        max_mbps, max_fs, max_br, max_cpb, min_cr = H264[stream["level"]]
        luma_rate, luma_size = 256 * max_mbps, 256 * max_fs
        factor, highest_fps = 1250, 172 if stream["level"] < 60 else 300
    else:
        luma_rate, luma_size, *tiers = HEVC[stream["level"]]
        (tier,) = {unit[3] >> 5 & 1 for unit in nal_units(path, "hevc") if unit[0] >> 1 == 33}
        max_br, min_cr = tiers[tier]
        max_cpb, factor, highest_fps = max_br, 1000, 300

    fps = float(Fraction(stream["r_frame_rate"]))
    samples = -(-stream["width"] // 16) * -(-stream["height"] // 16) * 256
    bits = [8 * int(packet["size"]) for packet in stream["packets"]]
    bucket = fullest = 0
    for picture in bits:
        fullest = max(fullest, bucket + picture)
        bucket = max(bucket + picture - factor * max_br / fps, 0)
    return {
        "size": samples / luma_size,
        "rate": samples * fps / luma_rate,
        "bitrate": endless * sum(bits) / len(bits) * fps / (factor * max_br),
        "buffer": fullest / (factor * max_cpb),
        "first picture": bits[0] / (12 * max(samples, luma_rate / highest_fps) / min_cr),
        "other pictures": max(bits[1:], default=0) / (12 * luma_rate / fps / min_cr),
    }
