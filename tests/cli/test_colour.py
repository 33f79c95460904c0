"""Raw layouts, the colour options and deep outputs."""

import subprocess

import numpy as np
import pytest
from tools import capabilities, convert, decode, mosaic, probe, psnr, real_data

SIZE = "--size 64x48"


def ramps(bits):
    """A smooth picture, and its BGGR mosaic."""
    y, x = np.mgrid[0:48, 0:64]
    rgb = np.stack([x / 80 + 0.1, y / 60 + 0.1, (x + y) / 140 + 0.05], axis=-1)
    return rgb, mosaic(np.rint(rgb * (2**bits - 1)).astype("<u2"))


def flat(colour, path="in.raw"):
    mosaic(np.full((48, 64, 3), colour, "<u2")).tofile(path)


def first_pixel(options, device="cpu"):
    convert(f"in.raw out.rgb {SIZE} --device {device} --overwrite {options}")
    return list(np.fromfile("out.rgb", np.uint8)[:3])


def test_every_layout_of_one_scene_gives_one_picture(device):
    raw = ramps(12)[1]
    even, odd = raw[:, 0::2].astype(int), raw[:, 1::2].astype(int)
    nibbles = even & 15 | (odd & 15) << 4
    layouts = {
        "--format BayerBG12": raw,
        "--format bggr12be": raw.astype(">u2"),
        "--format BG12 --shift 4": raw << 4 | raw >> 8,
        "--format SBGGR12P": np.stack([even >> 4, odd >> 4, nibbles], -1).astype("u1"),
        "--format BayerBG12Packed": np.stack([even >> 4, nibbles, odd >> 4], -1).astype("u1"),
        "--format BayerBG12p": np.stack([even, even >> 8 | odd << 4, odd >> 4], -1).astype("u1"),
    }
    pictures = set()
    for options, data in layouts.items():
        rows = data.view("u1").reshape(48, -1)
        padded = np.pad(rows, ((0, 0), (0, 7)), constant_values=0xEE).tobytes()
        more = f"--stride {rows.shape[1] + 7} --offset 5 --device {device} --depth 16"
        done = convert(f"- - --container rgb {SIZE} {options} {more}", input=b"12345" + padded)
        assert "warning" not in done.message
        pictures.add(done.stdout)
    (picture,) = pictures
    error = np.frombuffer(picture, "<u2").reshape(48, 64, 3) / 65535 - ramps(12)[0]
    assert np.abs(error[2:-2, 2:-2]).max() < 1 / 2048


def test_the_colour_options(device):
    flat([154, 604, 304])
    levels = "--format bggr10 --black 64 --white 964 --wb 2,1,1.5"
    assert first_pixel(levels, device) == [51, 153, 102]
    assert first_pixel(f"{levels} --gamma srgb", device) == [124, 203, 170]
    assert first_pixel(f"{levels} --ccm '-1,1,0; 0 0 1; +1, 0, 0'", device) == [102, 102, 51]
    assert first_pixel(f"{levels} --ccm -1,1,0,0,0,1,1,0,0", device) == [102, 102, 51]
    assert first_pixel(f"{levels} --auto --gamma none", device) == [51, 153, 102]
    assert first_pixel(f"{levels.replace('2,1,1.5', 'auto')}", device) == [153, 153, 153]


def test_auto_gives_a_finished_picture_no_second_gamma():
    np.repeat(np.arange(256, dtype="u1"), 36).tofile("in.rgb")
    done = convert(f"in.rgb - --container rgb {SIZE} --format rgb --auto")
    assert abs(np.frombuffer(done.stdout, "u1").mean() - 127.5) < 5


def test_a_flipped_crop_is_that_part_of_the_whole(device):
    np.random.default_rng(1).integers(0, 1024, (48, 64), "<u2").tofile("in.raw")
    common = f"{SIZE} --format grbg10 --device {device}"
    convert(f"in.raw whole.png {common}")
    convert(f"in.raw part.png {common} --crop 21x10+3+5 --flip hv")
    whole = decode("whole.png").view(">u2").reshape(48, 64, 3).astype(int)
    part = decode("part.png").view(">u2").reshape(10, 21, 3)
    assert np.abs(whole[5:15, 3:24][::-1, ::-1] - part).max() <= 1


@pytest.mark.parametrize(("name", "order"), [("out.png", ">u2"), ("out.tif", "<u2")])
def test_pictures_keep_the_depth_unless_told(name, order):
    if name == "out.tif" and "tiff" not in capabilities():
        pytest.skip("needs FFmpeg's TIFF encoder")
    flat([4095, 819, 1])
    read = ["ffmpeg", "-v", "error", "-i", name, "-f", "rawvideo", "-"]
    convert(f"in.raw {name} {SIZE} --format bggr12")
    assert list(np.frombuffer(subprocess.check_output(read), order)[:3]) == [65535, 13107, 16]
    convert(f"in.raw {name} {SIZE} --format bggr12 --depth 8 --overwrite")
    assert list(subprocess.check_output(read)[:3]) == [255, 51, 0]


def test_ten_bit_hevc_holds_more_than_eight_bits(device):
    ramps(12)[1].tofile("in.raw")
    common = f"{SIZE} --format bggr12 --device {device} --gamma srgb"
    convert(f"in.raw out.mp4 {common} --depth 10 --qp 0")
    convert(f"in.raw out.p010 {common}")
    stream = probe("out.mp4")
    assert (stream["codec_name"], stream["pix_fmt"]) == ("hevc", "yuv420p10le")
    assert stream["color_transfer"] == "iec61966-2-1"
    luma = np.fromfile("out.p010", "<u2")[: 64 * 48] >> 6
    assert psnr(decode("out.mp4").view("<u2")[: 64 * 48] / 4, luma / 4) > 59.5
    assert len(set(luma % 4)) == 4


def test_the_curve_that_was_applied_is_tagged(device):
    for gamma, tag in [("srgb", "iec61966-2-1"), ("bt709", "bt709")]:
        convert(
            f"sim: {gamma}.h264 {SIZE} --format pRAA --frames 2 --gamma {gamma} --device {device}"
        )
        assert probe(f"{gamma}.h264")["color_transfer"] == tag


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--format bggr10p", "bggr10_mipi (MIPI, as V4L2's SBGGR10P) or bggr10_pfnc"),
        ("--format bggr10 --shift 7", "outside 0 to 6"),
        ("--wb 1,2", "three gains"),
        ("--wb 1,-2,1", "gain of -2"),
        ("--ccm 1,0,0,0,1,0,0,0,1,0", "nine numbers"),
        ("--black 300", "not below the white level 255"),
        ("--crop 32x32+40+0", "reaches outside 64x48"),
        ("--crop 32x32", "a rectangle such as"),
        ("--depth 10 --codec h264", "H.264 cannot have a depth of 10"),
        ("--depth 16", ".mp4 file cannot have a depth of 16"),
    ],
)
def test_wrong_options_are_named(options, words):
    assert words in convert(f"sim: out.mp4 {SIZE} {options}", status=2).message


@pytest.mark.parametrize(
    ("name", "layout", "known"),
    [
        (
            "infinite_outdoor1_2592x1536_grbg8.raw",
            "--size 2592x1536 --format grbg8",
            "--black 12.5 --wb 1.7686,1,1.6410",
        ),
        (
            "alam_flower_768x512_gbrg14.raw",
            "--size 768x512 --format gbrg14",
            "--black 600 --white 15520 --wb 1.9492,1,1.34375",
        ),
    ],
)
def test_auto_comes_near_a_real_sensors_known_colours(name, layout, known):
    means = []
    for options in ["--auto", f"{known} --gamma srgb"]:
        done = convert(f"{layout} {options} --container rgb", real_data(f"raw/{name}"), "-")
        means.append(np.frombuffer(done.stdout, np.uint8).reshape(-1, 3).mean(0))
    assert 0.9 * means[1].mean() < means[0].mean() < 150
    assert np.abs(means[0] / means[0].sum() - means[1] / means[1].sum()).max() < 0.07


@pytest.mark.parametrize(
    ("name", "bits", "stored"),
    [("a.png", 8, "u1"), ("a.tif", 8, "u1"), ("a.png", 16, ">u2"), ("a.tif", 16, "<u2")],
)
def test_a_mono_picture_is_stored_as_grey(name, bits, stored, device):
    if name == "a.tif" and "tiff" not in capabilities():
        pytest.skip("needs FFmpeg's TIFF encoder")
    samples = np.random.default_rng(1).integers(0, 1 << bits, 35 * 21).astype(f"<u{bits // 8}")
    arguments = f"- {name} --size 35x21 --format gray{bits} --wb 2,1,1.5 --device {device}"
    assert "white balance has no effect" in convert(arguments, input=samples.tobytes()).message
    read = ["ffmpeg", "-v", "error", "-i", name, "-f", "rawvideo", "-"]
    assert np.array_equal(np.frombuffer(subprocess.check_output(read), stored), samples)
