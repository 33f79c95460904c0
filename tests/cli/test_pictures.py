"""Picture files as inputs. Their variants are tested sample by sample in tests/input/pictures."""

import os
import struct
import subprocess
import time
import zlib
from pathlib import Path

import numpy as np
import pytest
from tools import command, convert, files, probe, real_data

WIDTH, HEIGHT = 32, 24
SHORT, LONG, RATIONAL, SRATIONAL = 3, 4, 5, 10


def noise(bits, frames=1):
    samples = np.random.default_rng(1).integers(0, 1 << bits, (frames, HEIGHT, WIDTH))
    return samples.astype("<u2" if bits > 8 else "u1")


def pgm(samples):
    header = b"P5\n%d %d\n%d\n" % (WIDTH, HEIGHT, np.iinfo(samples.dtype).max)
    return header + samples.astype(samples.dtype.newbyteorder(">")).tobytes()


def ffmpeg(samples, *arguments):
    if b"image2pipe" not in subprocess.check_output(["ffmpeg", "-v", "error", "-muxers"]):
        pytest.skip("needs an FFmpeg that writes pictures")
    pixels = "gray" if samples.itemsize == 1 else "gray16le"
    source = ["-f", "rawvideo", "-pix_fmt", pixels, "-s", f"{WIDTH}x{HEIGHT}", "-i", "-"]
    line = ["ffmpeg", "-v", "error", *source, *arguments]
    return subprocess.check_output(line, input=samples.tobytes())


def tiff(data, fields):
    """One strip of 16-bit grey, unless `fields` says otherwise."""
    layout = {256: WIDTH, 257: HEIGHT, 258: 16, 262: 1, 273: 8, 279: len(data)}
    fields = {tag: (LONG, [value]) for tag, value in layout.items()} | fields
    directory = struct.pack("<H", len(fields))
    for tag, (kind, values) in sorted(fields.items()):
        content = np.array(values, {1: "u1", SHORT: "<u2"}.get(kind, "<i4")).tobytes()
        if len(content) > 4:
            content, data = struct.pack("<I", 8 + len(data)), data + content
        directory += struct.pack("<HHI4s", tag, kind, len(values), content)
    return b"II*\0" + struct.pack("<I", 8 + len(data)) + data + directory + bytes(4)


def dng(data, fields):
    mosaic = {262: (SHORT, [32803]), 33421: (SHORT, [2, 2]), 33422: (1, [0, 1, 1, 2])}
    return tiff(data, {50706: (1, [1, 4, 0, 0])} | mosaic | fields)


def png(width, height, rows):
    header = struct.pack(">IIB4x", width, height, 16)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def needs_its_reader(content):
    done = subprocess.run(
        command("convert - - --container rgb"), input=content, capture_output=True
    )
    if b"this build has no" in done.stderr:
        pytest.skip(done.stderr.decode())


def developed(arguments, **options):
    return convert(f"{arguments} - --container rgb --device cpu", **options).stdout


def as_headerless(samples, name):
    return developed(f"- --size {WIDTH}x{HEIGHT} --format {name}", input=samples.tobytes())


@pytest.mark.parametrize(
    ("bits", "encoding"),
    [
        (8, "pgm"),
        (10, "pgm"),
        (8, "png -flags +ildct"),
        (12, "png -pred paeth"),
        (8, "tiff -compression_algo packbits"),
        (14, "tiff -compression_algo lzw"),
        (16, "tiff -compression_algo deflate"),
    ],
)
def test_a_mosaic_in_a_picture_file_develops_like_its_samples(bits, encoding):
    samples = noise(bits)
    content = ffmpeg(samples, "-c:v", *encoding.split(), "-f", "image2pipe", "-")
    needs_its_reader(content)
    Path("picture").write_bytes(content)
    expected = as_headerless(samples, f"grbg{bits}")
    assert developed(f"picture --format grbg{bits}") == expected
    assert developed(f"- --format grbg{bits}", input=content) == expected


@pytest.mark.parametrize("codec", ["pgm", "png"])
def test_streams_and_numbered_files_give_every_frame(codec):
    samples = noise(8, frames=12)
    expected = as_headerless(samples, "bggr8")
    stream = ffmpeg(samples, "-c:v", codec, "-f", "image2pipe", "-")
    assert developed("- --format bggr8", input=stream) == expected
    ffmpeg(samples, f"a%d.{codec}")
    assert developed(f"a%d.{codec} --format bggr8") == expected


def test_a_dng_develops_by_its_tags_unless_options_override_them():
    cell = np.array([[100 + 100, 100 + 200], [100 + 200, 100 + 50]], "<u2")
    fields = {
        50714: (SHORT, [100]),
        50717: (SHORT, [1100]),
        50728: (RATIONAL, [(1, 2), (1, 1), (1, 4)]),
        51044: (SRATIONAL, [(24000, 1001)]),
    }
    content = dng(np.tile(cell, (HEIGHT // 2, WIDTH // 2)).tobytes(), fields)
    needs_its_reader(content)
    Path("a.dng").write_bytes(content)

    def colour(options):
        return np.frombuffer(developed(f"a.dng {options}"), np.uint8).reshape(-1, 3).mean(0)

    assert colour("") == pytest.approx([124, 124, 124], abs=1)  # A fifth of white, in sRGB.
    assert colour("--gamma none --wb 1,1,1") == pytest.approx([25.5, 51, 12.75], abs=1)
    convert("a.dng a.mp4")
    assert probe("a.mp4")["r_frame_rate"] == "24000/1001"


HUGE = {256: (LONG, [30000]), 257: (LONG, [30000])}
FLAT = bytes(2 * WIDTH * HEIGHT)
BAD_FILES = {
    "cut pgm": pgm(noise(16))[:-1],
    "huge pgm": b"P5 30000 30000 65535\n" + FLAT,
    "huge plain pgm": b"P2 30000 30000 65535\n1 2 3",
    "huge y4m": b"YUV4MPEG2 W30000 H30000\nFRAME\n" + FLAT,
    "cut png": png(1, 1, bytes(3))[:-20],
    "huge png": png(15000, 15000, FLAT),
    "short png": png(1, 9, bytes(24)),
    "cut tiff": tiff(FLAT, {})[:-40],
    "huge tiff": tiff(FLAT, HUGE),
    "huge deflated tiff": tiff(zlib.compress(FLAT), HUGE | {259: (SHORT, [8])}),
    "short deflated tiff": tiff(zlib.compress(FLAT[2:]), {259: (SHORT, [8])}),
    "huge dng": dng(FLAT, HUGE),
    "huge jpeg dng": dng(FLAT, HUGE | {259: (SHORT, [7])}),
    "dng over zero": dng(FLAT, {50728: (RATIONAL, [(1, 0)] * 3)}),
}


@pytest.mark.parametrize("name", BAD_FILES)
@pytest.mark.parametrize("source", ["bad", "-"])
def test_a_bad_file_fails_quickly_in_little_memory(name, source):
    Path("bad").write_bytes(BAD_FILES[name])
    start = time.monotonic()
    child = subprocess.Popen(
        command(f"convert {source} a.rgb --device cpu --quiet"),
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    if source == "-":
        child.stdin.write(BAD_FILES[name])
    child.stdin.close()
    message = child.stderr.read().decode()
    _, status, usage = os.wait4(child.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 2, message
    assert len(message.splitlines()) == 1
    assert ("'bad'" if source == "bad" else "standard input") in message
    assert time.monotonic() - start < 10
    assert usage.ru_maxrss < 400 * 1024
    assert files() == ["bad"]


def test_a_real_dng_gives_its_active_area():
    path = real_data("raw/magiclantern_colorchart_1888x1182_rggb14.dng")
    needs_its_reader(dng(FLAT, {}))
    assert len(developed(str(path))) == 1734 * 1156 * 3


def grey_card(black, white, red, blue, more=None):
    """At a fifth of white, under a light whose red and blue are these shares of its green."""
    cell = black + (white - black) / 5 * np.array([[red, 1], [1, blue]])
    fields = {
        50714: (SHORT, [black]),
        50717: (SHORT, [white]),
        50728: (RATIONAL, [(round(100 * share), 100) for share in (red, 1, blue)]),
    }
    samples = np.tile(np.rint(cell).astype("<u2"), (HEIGHT // 2, WIDTH // 2))
    return dng(samples.tobytes(), fields | (more or {}))


CARDS = [
    (100, 4000, 0.5, 0.25),
    (256, 3000, 0.8, 0.5),
    (64, 1023, 0.25, 1),
    (512, 16000, 1, 0.5),
    (100, 4000, 0.5, 0.25),
]


def middles(arguments):
    rgb = convert(f"{arguments} - --container rgb").stdout
    return np.frombuffer(rgb, "u1").reshape(-1, HEIGHT, WIDTH, 3)[:, HEIGHT // 2, WIDTH // 2]


def test_each_dng_of_a_sequence_has_its_own_levels_and_colours(device):
    needs_its_reader(grey_card(*CARDS[0]))
    for i, card in enumerate(CARDS):
        Path(f"{i}.dng").write_bytes(grey_card(*card))
    sequence = f"{{frame}}.dng --device {device} --gamma none"
    assert middles(sequence) == pytest.approx(np.full((5, 3), 51), abs=1)
    # An option holds for all, even if it is just what the first file says.
    tinted = [[51 * 2 * red, 51, 51 * 4 * blue] for _, _, red, blue in CARDS]
    assert middles(f"{sequence} --wb 2,1,4") == pytest.approx(np.array(tinted), abs=1)
    assert middles(f"{sequence} --black 100")[1, 1] == pytest.approx(62, abs=1)
    assert middles(f"{sequence} --white 4000")[1, 1] == pytest.approx(37, abs=1)


def test_each_pgm_has_its_own_white(device):
    pictures = [
        b"P5 %d %d %d " % (WIDTH, HEIGHT, white) + bytes([white // 5]) * (WIDTH * HEIGHT)
        for white in (255, 100, 15, 255)
    ]
    Path("all.pgm").write_bytes(b"".join(pictures))
    for i, picture in enumerate(pictures):
        Path(f"{i}.pgm").write_bytes(picture)
    for name in ("all.pgm", "{frame}.pgm"):
        assert middles(f"{name} --device {device}")[:, 0].tolist() == [51] * 4
        assert middles(f"{name} --device {device} --white 255")[:, 0].tolist() == [51, 20, 3, 51]


def upright(picture, tag):
    turned = picture.swapaxes(0, 1) if tag > 4 else picture
    return turned[:: -1 if tag in (3, 4, 7, 8) else 1, :: -1 if tag in (2, 3, 6, 7) else 1]


def test_a_dng_comes_out_upright_in_every_orientation(device):
    def picture(name):
        return np.frombuffer(convert(f"{name} - --container rgb --device {device}").stdout, "u1")

    for tag in range(1, 9):
        Path(f"{tag}.dng").write_bytes(dng(noise(16).tobytes(), {274: (SHORT, [tag])}))
    needs_its_reader(Path("1.dng").read_bytes())
    stored = picture("1.dng").reshape(HEIGHT, WIDTH, 3).astype(int)
    for tag in range(2, 9):
        assert np.abs(picture(f"{tag}.dng") - upright(stored, tag).ravel()).max() <= 1, tag
    corner = upright(stored, 3)[:4, :6][:, ::-1]
    assert np.abs(picture("3.dng --crop 6x4+0+0 --flip h") - corner.ravel()).max() <= 1
