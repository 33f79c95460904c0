"""What is in a video or a picture from elsewhere arrives as its tags say."""

import io
import os
import struct
import threading
from pathlib import Path

import numpy as np
import pytest
from arrays import noise
from PIL import Image, ImageOps
from tools import needs_ffmpeg_5
from videos import COUNT, HEIGHT, WIDTH, X264, decoded, ffmpeg, make, same_as, stacked

import framelane

BARS = np.array([[200, 30, 30], [30, 200, 30], [30, 30, 200], [40, 180, 160]], "u1")


def from_array(array, pixels, output):
    size = "{1}x{0}".format(*array.shape[-2:] if "gbr" in pixels else array.shape[1:3])
    ffmpeg(f"-f rawvideo -pix_fmt {pixels} -s {size} -i - {output}", array.tobytes())
    return output.split()[-1]


def error(array, expected):
    return np.abs(np.asarray(array).astype(int) - expected).max()


@pytest.mark.parametrize("bits", [8, 9, 10, 12, 16])
def test_grey_keeps_its_samples(bits):
    raw = np.random.default_rng(1).integers(0, 1 << bits, (3, 31, 45), "u1" if bits == 8 else "u2")
    video = framelane.open(from_array(raw, f"gray{bits}le".replace("8le", ""), "-c:v ffv1 a.mkv"))
    assert video.format == f"gray{16 if bits == 9 else bits}"
    assert video.look == ({"white": 511} if bits == 9 else {})
    assert np.array_equal(video[:], raw)


@pytest.mark.parametrize("bits", [10, 12, 16])
def test_deep_rgb_keeps_its_samples(bits):
    gbr = np.random.default_rng(1).integers(0, 1 << bits, (2, 3, 31, 45), "u2")
    rgb = gbr[:, [2, 0, 1]].transpose(0, 2, 3, 1)
    name = from_array(gbr, f"gbrp{bits}le", "-c:v ffv1 -strict -2 a.mkv")
    assert np.array_equal(framelane.open(name)[:], rgb)
    assert error(framelane.open(name, to="rgb")[:], rgb / ((1 << bits) - 1) * 255) <= 1


@pytest.mark.parametrize(
    ("pixels", "output", "channels"),
    [
        ("bgr0", "-c:v ffv1 a.mkv", [2, 1, 0]),
        ("bgra", "-c:v ffv1 a.mkv", [2, 1, 0, 3]),
        ("bgr0", "-c:v rawvideo -pix_fmt bgr24 a.avi", [2, 1, 0]),
        ("bgr0", "-frames:v 1 -pix_fmt bgr24 a.bmp", [2, 1, 0]),
    ],
)
def test_rgb_keeps_its_samples(pixels, output, channels):
    bgra = noise(1, 31, 45, 4)
    assert np.array_equal(framelane.open(from_array(bgra, pixels, output))[:], bgra[..., channels])


def test_grey_video_may_be_a_mosaic():
    raw = noise(2, 32, 48)
    name = from_array(raw, "gray", "-c:v rawvideo a.avi")
    video = framelane.open(name, "grbg8", to="rgb")
    assert np.array_equal(video[:], framelane.develop(raw, "grbg8"))
    with pytest.raises(framelane.ArgumentError, match="48x32 gray8, which cannot be rgb"):
        framelane.open(name, "rgb")
    with pytest.raises(framelane.ArgumentError, match="leave out the size"):
        framelane.open(name, "gray8", size=(32, 32))


@pytest.mark.parametrize("levels", ["tv", "pc"])
@pytest.mark.parametrize(
    ("matrix", "pixels"),
    [
        ("bt709", "yuv420p"),
        ("smpte170m", "yuv420p"),
        ("bt2020nc", "yuv420p10le"),
        ("bt709", "yuv422p"),
        ("bt709", "yuv444p10le"),
    ],
)
def test_colours_follow_the_tags(matrix, pixels, levels):
    bars = BARS.repeat(32, 0)[None, None].repeat(32, 1)
    scale = f"scale=out_color_matrix={matrix.removesuffix('nc')}:out_range={levels}"
    tags = f"-colorspace {matrix} -color_range {levels}"
    name = from_array(bars, "rgb24", f"-vf {scale} -pix_fmt {pixels} {tags} -qp 1 a.mp4")
    assert error(np.asarray(framelane.open(name, to="rgb")[0])[16, 16::32], BARS) <= 3


@pytest.mark.parametrize(
    "pixels",
    [
        "gray",
        "gray16le",
        "yuv411p",
        "yuv422p",
        "yuv444p",
        "yuv420p12le",
        pytest.param("yuva444p", marks=needs_ffmpeg_5),
    ],
)
def test_every_y4m(pixels):
    bars = BARS.repeat(32, 0)[None, None].repeat(32, 1).repeat(2, 0)
    name = from_array(bars, "rgb24", f"-pix_fmt {pixels} -strict -1 a.y4m")
    video = framelane.open(name, to="rgb")
    assert (len(video), video.fps) == (2, 25)
    expected = decoded(name, "rgb24", (32, 128, 3))[1, 16, 16::32]
    assert error(np.asarray(video[1])[16, 16::32], expected) <= 2


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_video_is_turned_as_ffmpeg_turns_it(angle):
    content = bytearray(Path(make(f"-frames:v 3 {X264} a.mp4")).read_bytes())
    cos, sin = {90: (0, 1), 180: (-1, 0), 270: (0, -1)}[angle]
    matrix = content.rindex(b"tkhd") + 44
    content[matrix : matrix + 20] = struct.pack(
        ">5i", *(65536 * n for n in (cos, sin, 0, -sin, cos))
    )
    Path("a.mp4").write_bytes(content)
    video = framelane.open("a.mp4")
    assert video.size == ((WIDTH, HEIGHT) if angle == 180 else (HEIGHT, WIDTH))
    assert np.array_equal(video[:], same_as(video, "a.mp4"))


def jpeg(width=45, height=31, shade=0, orientation=None, mode="RGB", **options):
    y, x = np.mgrid[:height, :width]
    picture = Image.fromarray(np.dstack([x * 4, y * 6, x + y + shade]).astype("u1")).convert(mode)
    exif = Image.Exif()
    if orientation:
        exif[274] = orientation
        options["exif"] = exif
    picture.save(file := io.BytesIO(), "JPEG", quality=95, **options)
    return file.getvalue()


def as_pillow_reads(content):
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))))


@pytest.mark.parametrize(
    "options",
    [
        *({"orientation": tag} for tag in range(1, 9)),
        *({"subsampling": way} for way in (0, 1)),
        {"progressive": True},
        {"mode": "L"},
    ],
    ids=str,
)
def test_a_jpeg_is_what_libjpeg_makes_of_it(options):
    Path("a.jpg").write_bytes(content := jpeg(**options))
    picture = framelane.open("a.jpg")
    assert (picture.frames, len(picture)) == (1, 1)
    assert picture[0].shape == as_pillow_reads(content).shape
    assert error(picture[0], as_pillow_reads(content)) <= 4


def test_the_chroma_of_a_jpeg_is_interpolated_as_libjpeg_does_it():
    Image.fromarray(noise(8, 8, 3).repeat(3, 0).repeat(3, 1)).save("a.jpg", subsampling=2)
    assert error(framelane.open("a.jpg")[0], np.asarray(Image.open("a.jpg"))) <= 4


def test_what_follows_a_photograph_is_not_a_frame():
    Path("a.jpg").write_bytes(jpeg(orientation=1) + jpeg(16, 16))
    assert len(list(framelane.open("a.jpg"))) == 1


def test_numbered_jpegs_and_a_stream_of_them():
    contents = [jpeg(shade=40 * n, subsampling=2) for n in range(4)]
    for number, content in enumerate(contents):
        Path(f"{number:03}.jpg").write_bytes(content)
    Path("all.mjpeg").write_bytes(b"".join(contents))
    expected = np.stack([as_pillow_reads(content) for content in contents])
    for name in ("%03d.jpg", "all.mjpeg"):
        assert error(stacked(framelane.open(name)), expected) <= 4
        assert error(framelane.open(name)[::-1], expected[::-1]) <= 4


@pytest.mark.parametrize(
    ("colour", "bits", "format"),
    [(0, 8, "gray8"), (0, 16, "gray16"), (8, 8, "rggb8"), (10, 16, "gbrg16")],
)
def test_ser_with_its_times(colour, bits, format):
    raw = np.random.default_rng(1).integers(0, 1 << bits, (5, 12, 16), f"u{bits // 8}")
    utc = 1_700_000_000 * 10**9 + np.array([0, 20, 40, 61, 80]) * 10**6
    header = b"LUCAM-RECORDER" + struct.pack("<7i", 0, colour, 0, 16, 12, bits, 5) + bytes(136)
    trailer = (utc // 100 + 621_355_968_000_000_000).tobytes()
    Path("a.ser").write_bytes(header + raw.tobytes() + trailer)
    video = framelane.open("a.ser")
    assert (video.format, video.fps, len(video)) == (format, 50, 5)
    assert np.array_equal(video[::-1], raw[::-1])
    assert [frame.identity.utc_ns for frame in video] == utc.tolist()
    assert video[:].timestamps == (utc - utc[0]).tolist()


@pytest.mark.parametrize("flag", [0, 1])
@pytest.mark.parametrize("order", "<>")
def test_the_samples_of_ser_tell_their_byte_order(flag, order):
    raw = (np.mgrid[:12, :16].sum(0) * 300 + noise(12, 16)).astype(f"{order}u2")
    header = b"LUCAM-RECORDER" + struct.pack("<7i", 0, 0, flag, 16, 12, 16, 1) + bytes(136)
    Path("a.ser").write_bytes(header + raw.tobytes())
    assert np.array_equal(framelane.open("a.ser")[0], raw)


@pytest.mark.parametrize("output", ["a.mkv", "a.ts", "a.h264", "-movflags faststart a.mp4"])
def test_a_pipe_that_stalls_lets_a_read_time_out_and_loses_nothing(output):
    name = make(f"-vf noise=alls=50:allf=t {X264} {output}")
    content, expected = Path(name).read_bytes(), stacked(framelane.open(name))
    os.mkfifo("pipe")
    may_go_on = threading.Event()

    def write():
        with open("pipe", "wb", buffering=0) as pipe:
            pipe.write(content[: len(content) * 3 // 4])
            may_go_on.wait(60)
            pipe.write(content[len(content) * 3 // 4 :])

    threading.Thread(target=write, daemon=True).start()
    source, frames = framelane.open("pipe"), []
    with pytest.raises(framelane.TimeLimitError):
        frames.extend(np.array(source.read(timeout=0.2)) for _ in range(COUNT))
    may_go_on.set()
    assert np.array_equal([*frames, *map(np.array, source)], expected)


def test_a_change_of_size_says_how_many_frames_come_before_it():
    parts = [make(f"{X264} a.h264"), make(f"-s 64x48 {X264} b.h264")]
    Path("c.h264").write_bytes(b"".join(Path(name).read_bytes() for name in parts))
    with pytest.raises(framelane.InputError, match=f"another size.*frames={COUNT}"):
        list(framelane.open("c.h264"))
    assert len(list(framelane.open("c.h264", frames=COUNT))) == COUNT


@pytest.mark.parametrize(("flag", "order"), [(0, "<"), (1, ">")])
@pytest.mark.parametrize("shift", [0, 8])
def test_the_flag_of_ser_decides_if_one_byte_is_always_zero(flag, order, shift):
    raw = (noise(12, 16).astype("u2") << shift).astype(f"{order}u2")
    header = b"LUCAM-RECORDER" + struct.pack("<7i", 0, 0, flag, 16, 12, 16, 1) + bytes(136)
    Path("a.ser").write_bytes(header + raw.tobytes())
    assert np.array_equal(framelane.open("a.ser")[0], raw)


@pytest.mark.parametrize(
    "output", ["-c:v ffv1 -pix_fmt yuv422p a.mkv", "-qp 0 -pix_fmt yuv422p a.mp4", "-c copy a.avi"]
)
def test_422_keeps_its_samples(output):
    yuyv = noise(3, 32, 48, 2)
    video = framelane.open(from_array(yuyv, "yuyv422", output))
    assert video.format == "yuyv"
    assert np.array_equal(np.asarray(video[:]).reshape(yuyv.shape), yuyv)


def test_a_video_that_must_be_converted_says_so(caplog):
    caplog.set_level("INFO")
    assert framelane.open(make("-c:v ffv1 -pix_fmt yuv444p a.mkv")).format == "rgb"
    assert "holds yuv444p, which is converted to rgb" in caplog.text


def test_a_matrix_that_cannot_be_converted_is_not_taken_for_another():
    name = make(f"{X264} -bsf:v h264_metadata=matrix_coefficients=8 a.mp4")
    with pytest.raises(framelane.InputError, match="the matrix ycgco"):
        framelane.open(name)
    assert len(framelane.open(name, matrix="bt709")) == COUNT


def test_a_gif_has_its_delays():
    name = "a.gif"
    pictures = [Image.new("RGB", (16, 16), (60 * n, 0, 0)) for n in range(4)]
    pictures[0].save(name, save_all=True, append_images=pictures[1:], duration=[30, 200, 70, 50])
    expected = [milliseconds * 10**6 for milliseconds in (0, 30, 230, 300)]
    assert [frame.timestamp for frame in framelane.open(name)] == expected
    assert framelane.open(name)[::-1].timestamps == expected[::-1]
    assert framelane.open(name).fps == pytest.approx(1000 / 70, rel=1e-3)


@pytest.mark.parametrize("codec", [X264, f"{X264}:open-gop=1", "-c:v mpeg2video -bf 2 -g 9"])
def test_a_whole_transport_stream_that_is_read_backwards_is_not_called_cut(codec, caplog):
    video = framelane.open(make(f"{codec} a.ts"))
    for index in reversed(range(COUNT)):
        video[index]
    assert (len(list(video)), len(video), caplog.text) == (COUNT, COUNT, "")


def test_the_length_of_a_folder_counts_every_picture_of_its_jpeg_files():
    Path("shot").mkdir()
    for number, content in enumerate([jpeg(), jpeg() * 3, jpeg()[:200], b"junk", jpeg()]):
        Path(f"shot/{number}.jpg").write_bytes(content)
    video = framelane.open("shot")
    assert (len(video), [frame.sequence for frame in video]) == (7, [0, 1, 2, 3, 6])


@pytest.mark.parametrize("second", [(64, 48), (32, 24)])
def test_a_photograph_with_further_pictures_is_one_frame(second):
    photo = Image.new("RGB", (64, 48), "red")
    photo.save("a1.jpg", format="MPO", save_all=True, append_images=[photo.resize(second)])
    photo.save("a2.jpg")
    assert len(list(framelane.open("a*.jpg"))) == len(framelane.open("a*.jpg")) == 2
