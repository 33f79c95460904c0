"""Stacks, animations and orientations, as tifffile and Pillow write and read them."""

import itertools
import subprocess
from pathlib import Path

import numpy as np
import pytest
from test_pictures import developed, needs_its_reader, png, tiff
from tools import convert, decode, files, probe, times

tifffile = pytest.importorskip("tifffile")
Image = pytest.importorskip("PIL.Image")
ImageOps = pytest.importorskip("PIL.ImageOps")

HEIGHT, WIDTH = 24, 32


@pytest.fixture(autouse=True)
def readers():
    needs_its_reader(tiff(bytes(2 * WIDTH * HEIGHT), {}))
    needs_its_reader(png(1, 1, bytes(3)))


def stack(*lengths, dtype="u1", samples=()):
    shape = (*lengths, HEIGHT, WIDTH, *samples)
    return np.random.default_rng(1).integers(0, np.iinfo(dtype).max + 1, shape).astype(dtype)


def greys_of(arguments, dtype="u1", **options):
    depth = 8 * np.dtype(dtype).itemsize
    rgb = np.frombuffer(developed(f"{arguments} --depth {depth}", **options), dtype)
    return rgb[::3].reshape(-1, HEIGHT, WIDTH)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize(
    "kind",
    [
        {"imagej": True, "metadata": {"axes": "TYX"}},
        {"imagej": True, "metadata": {"axes": "ZYX"}, "truncate": True},
        {"imagej": True, "metadata": {"axes": "TYX"}, "truncate": True, "byteorder": ">"},
        {"ome": True, "metadata": {"axes": "TYX"}},
        {"truncate": True, "rowsperstrip": 5},
    ],
)
def test_a_stack_along_one_axis_gives_every_picture(kind, dtype):
    pictures = stack(7, dtype=dtype)
    tifffile.imwrite("a.tif", pictures, **kind)
    assert np.array_equal(greys_of("a.tif", dtype), pictures)
    assert np.array_equal(greys_of("-", dtype, input=Path("a.tif").read_bytes()), pictures)
    assert np.array_equal(greys_of("a.tif --frames 2", dtype), pictures[:2])


@pytest.mark.parametrize("kind", [{"imagej": True, "truncate": True}, {"ome": True}, {}])
def test_the_samples_of_rgb_are_no_channels(kind):
    pictures = stack(5, samples=[3])
    tifffile.imwrite("a.tif", pictures, photometric="rgb", metadata={"axes": "TYXS"}, **kind)
    assert developed("a.tif") == pictures.tobytes()


@pytest.mark.parametrize(
    ("kind", "axes", "words"),
    [
        ({"imagej": True}, "TCYX", "2 channels and 6 time points"),
        ({"imagej": True, "truncate": True}, "ZCYX", "2 channels and 6 slices"),
        ({"imagej": True}, "TZYX", "2 slices and 6 time points"),
        ({"ome": True}, "TCYX", "2 channels and 6 time points"),
        ({"ome": True}, "CZYX", "6 channels and 2 slices"),
        ({}, "TCYX", "2 channels"),
        ({}, "TZYX", "6 by 2 pictures"),
        ({"planarconfig": "separate", "photometric": "minisblack"}, "TSYX", "2 channels"),
    ],
)
def test_a_stack_that_a_video_would_mix_is_refused(kind, axes, words):
    tifffile.imwrite("a.tif", stack(6, 2), metadata={"axes": axes}, **kind)
    assert words in convert("a.tif a.mp4", status=2).message
    assert files() == ["a.tif"]


def test_ome_series_are_not_joined():
    with tifffile.TiffWriter("a.tif", ome=True) as file:
        for position in stack(2, 5):
            file.write(position, metadata={"axes": "TYX"})
    assert "2 series and 5 time points" in convert("a.tif a.mp4", status=2).message


def test_an_ome_file_that_holds_one_channel_of_several_is_read():
    planes = "".join(
        f'<TiffData FirstC="{c}" PlaneCount="5"><UUID FileName="{c}.tif">urn:{c}</UUID></TiffData>'
        for c in range(2)
    )
    pixels = '<Pixels DimensionOrder="XYZTC" SizeC="2" SizeT="5" SizeZ="1">'
    xml = f'<OME UUID="urn:1"><Image>{pixels}{planes}</Pixels></Image></OME>'
    tifffile.imwrite("1.tif", stack(5), description=xml, metadata=None)
    assert np.array_equal(greys_of("1.tif"), stack(5))


def test_a_cut_stack_gives_its_whole_pictures():
    tifffile.imwrite("a.tif", stack(7), imagej=True, truncate=True, metadata={"axes": "TYX"})
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[: -2 * WIDTH * HEIGHT - 100])
    assert "describes 7 pictures, and holds 4" in convert("a.tif a.y4m").message
    assert np.array_equal(greys_of("a.tif"), stack(7)[:4])


def test_a_picture_that_kept_its_stacks_description_is_read():
    description = "ImageJ=1.54f\nimages=12\nchannels=2\nframes=6\n"
    tifffile.imwrite("a.tif", stack(), description=description, metadata=None)
    assert np.array_equal(greys_of("a.tif"), stack(1))


def test_imagejs_rate_is_used():
    tifffile.imwrite("a.tif", stack(5), imagej=True, metadata={"axes": "TYX", "fps": 12.5})
    convert("a.tif a.y4m")
    assert probe("a.y4m")["r_frame_rate"] == "25/2"


@pytest.mark.parametrize(
    ("name", "metadata"),
    [
        ("a.tif", {"finterval": 0.005}),
        ("a.tif", {"finterval": 5, "tunit": "ms"}),
        ("a.ome.tif", {"TimeIncrement": 0.005}),
        ("a.ome.tif", {"TimeIncrement": 5, "TimeIncrementUnit": "ms"}),
    ],
)
def test_the_interval_between_time_points_gives_the_rate(name, metadata):
    tifffile.imwrite(name, stack(5), imagej=name == "a.tif", metadata={"axes": "TYX", **metadata})
    convert(f"{name} a.y4m")
    assert probe("a.y4m")["r_frame_rate"] == "200/1"


@pytest.mark.parametrize("imagej", [True, False])
def test_a_stack_that_lost_its_directories_gives_its_whole_pictures(imagej):
    pictures = stack(10)
    tifffile.imwrite("a.tif", pictures, imagej=imagej, metadata={"axes": "TYX"})
    content = Path("a.tif").read_bytes()
    Path("a.tif").write_bytes(content[: content.index(pictures[7].tobytes()) + 5])
    assert "after the first 7 frames of 'a.tif' is lost" in convert("a.tif a.y4m").message
    assert developed("a.tif")[::3] == pictures[:7].tobytes()
    Path("a.tif").write_bytes(content[:-600])
    assert developed("a.tif")[::3] == pictures.tobytes()


def test_a_damaged_page_is_left_out_and_the_others_keep_their_times():
    pictures = stack(5)
    metadata = {"axes": "TYX", "fps": 10}
    tifffile.imwrite("a.tif", pictures, imagej=True, metadata=metadata, compression="zlib")
    with tifffile.TiffFile("a.tif") as file:
        offset = file.pages[2].dataoffsets[0]
    content = Path("a.tif").read_bytes()
    Path("a.tif").write_bytes(content[:offset] + bytes(20) + content[offset + 20 :])
    assert np.array_equal(greys_of("a.tif", status=1), pictures[[0, 1, 3, 4]])
    assert "frame 2 of 'a.tif' is damaged" in convert("a.tif a.mp4", status=1).message
    assert times("a.mp4") == pytest.approx([0, 0.1, 0.3, 0.4], abs=1e-3)


def test_several_series_of_one_directory_each_are_refused():
    with tifffile.TiffWriter("a.tif") as file:
        for _ in range(2):
            file.write(stack(6), truncate=True)
    assert "several series" in convert("a.tif a.y4m", status=2).message


def moving_patch(mode):
    """Pillow stores only the part of each frame that changes."""
    pictures = np.repeat(stack(1, samples=[3]), 5, axis=0)
    for i, picture in enumerate(pictures):
        picture[i : i + 6, 3 * i : 3 * i + 5] = 50 * i
    return [Image.fromarray(picture).convert(mode) for picture in pictures]


def save_animation(name, frames, **options):
    frames[0].save(name, save_all=True, append_images=frames[1:], **options)


def rgb_of(frames):
    return b"".join(frame.convert("RGB").tobytes() for frame in frames)


@pytest.mark.parametrize(
    ("mode", "disposal"),
    [("L", 0), *itertools.product(["RGB", "RGBA"], [0, 1])],  # Pillow cannot dispose of grey.
)
def test_an_animated_png_gives_every_frame(mode, disposal):
    frames = moving_patch(mode)
    save_animation("a.png", frames, disposal=disposal, duration=40)
    assert developed("a.png") == rgb_of(frames)
    assert developed("-", input=Path("a.png").read_bytes()) == rgb_of(frames)


def test_a_frame_may_be_undone_as_ffmpeg_undoes_it():
    if b" apng " not in subprocess.check_output(["ffmpeg", "-v", "error", "-decoders"]):
        pytest.skip("needs an FFmpeg that decodes APNG")
    save_animation("a.png", moving_patch("RGBA"), disposal=[0, 2, 2, 0, 2], duration=40)
    assert developed("a.png") == decode("a.png").reshape(-1, 4)[:, :3].tobytes()


def test_a_default_picture_is_no_frame_of_the_animation():
    frames = moving_patch("RGB")
    save_animation("a.png", frames, default_image=True)
    assert developed("a.png") == rgb_of(frames[1:])


def test_frames_are_blended_over_those_before():
    colours = [(200, 0, 100, 255), (0, 100, 0, 51), (9, 9, 9, 0)]
    save_animation("a.png", [Image.new("RGBA", (4, 4), colour) for colour in colours], blend=1)
    pixels = np.frombuffer(developed("a.png"), "u1").reshape(3, 16, 3)[:, 5]
    assert pixels.tolist() == [[200, 0, 100], [160, 20, 80], [160, 20, 80]]


def test_an_animation_keeps_its_timing_unless_a_rate_is_given():
    save_animation("a.png", moving_patch("RGB"), duration=[40, 40, 200, 40, 40])
    convert("a.png a.mp4")
    assert times("a.mp4") == pytest.approx([0, 0.04, 0.08, 0.28, 0.32], abs=1e-3)
    convert("a.png b.mp4 --fps 10")
    assert times("b.mp4") == pytest.approx([0, 0.1, 0.2, 0.3, 0.4], abs=1e-3)


def test_a_cut_animation_gives_its_whole_frames():
    frames = moving_patch("RGB")
    save_animation("a.png", frames)
    content = Path("a.png").read_bytes()
    last = content.rindex(b"fcTL")
    Path("a.png").write_bytes(content[: last - 4] + content[-12:])
    assert "4 of its 5 frames" in convert("a.png a.y4m").message
    Path("a.png").write_bytes(content[:-30])
    assert developed("a.png") == rgb_of(frames[:4])


def test_damage_to_an_animation_lasts_until_a_frame_replaces_everything():
    frames = [*moving_patch("RGB")[:3], Image.fromarray(~stack(samples=[3]))]
    save_animation("a.png", frames)
    content = bytearray(Path("a.png").read_bytes())
    content[content.index(b"fdAT") + 12] ^= 1
    Path("a.png").write_bytes(content)
    assert "frames 1 to 2 of 'a.png' are damaged" in convert("a.png a.y4m", status=1).message
    assert developed("a.png", status=1) == rgb_of([frames[0], frames[3]])


def test_numbered_stacks_and_animations_give_every_frame():
    pictures = stack(3, 5)
    for i, part in enumerate(pictures):
        tifffile.imwrite(f"{i}.tif", part, imagej=True, truncate=True, metadata={"axes": "TYX"})
        save_animation(f"{i}.png", [Image.fromarray(picture) for picture in part])
    for name in ("{frame}.tif", "{frame}.png"):
        assert np.array_equal(greys_of(name), np.concatenate(pictures))


@pytest.mark.parametrize("tag", range(1, 9))
def test_pictures_come_out_upright(tag):
    picture = Image.fromarray(np.tile(stack(samples=[3]), (3, 3, 1)))
    exif = Image.Exif()
    exif[274] = tag
    picture.save("a.png", exif=exif)
    tifffile.imwrite("a.tif", np.asarray(picture), extratags=[(274, "H", 1, tag)])
    upright = ImageOps.exif_transpose(Image.open("a.png"))
    assert developed("a.png") == upright.tobytes()
    assert developed("a.tif") == upright.tobytes()
