"""TIFF files whose samples are not plain grey or RGB words, as tifffile and Pillow write them."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
from test_pictures import developed, needs_its_reader, tiff
from tools import convert

tifffile = pytest.importorskip("tifffile")
Image = pytest.importorskip("PIL.Image")

HEIGHT, WIDTH = 35, 50
RAMP = np.linspace(0, 1, HEIGHT * WIDTH).reshape(HEIGHT, WIDTH)
COLOURS = (255 * np.stack([RAMP, 1 - RAMP, np.abs(2 * RAMP - 1)], -1)).astype("u1")


@pytest.fixture(autouse=True)
def reader() -> None:
    needs_its_reader(tiff(bytes(2 * 32 * 24), {}))


def floats_of(name: str) -> Any:
    return np.frombuffer(convert(f"{name} - --container raw").stdout, "f4")


def greys_of(arguments: str) -> Any:
    return np.frombuffer(developed(arguments), "u1")[::3].reshape(-1, HEIGHT, WIDTH)


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8", "u4", "u8", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    "kind",
    [{"truncate": True, "byteorder": ">"}, {"compression": "zlib", "tile": (16, 32)}],
)
def test_wide_and_signed_samples_keep_their_values(dtype: str, kind: dict[str, Any]) -> None:
    lowest = 0 if dtype[0] == "u" else -100
    values = np.random.default_rng(1).uniform(lowest, 100, (2, HEIGHT, WIDTH)).astype(dtype)
    tifffile.imwrite("a.tif", values, **kind)
    assert np.array_equal(floats_of("a.tif"), values.astype("f4").ravel())


def test_float_colours_may_lie_in_planes() -> None:
    values = COLOURS.astype("f4") / 255
    tifffile.imwrite(
        "a.tif", np.moveaxis(values, -1, 0), photometric="rgb", planarconfig="separate"
    )
    assert np.array_equal(floats_of("a.tif"), values.ravel())
    assert developed("a.tif") == COLOURS.tobytes()


@pytest.mark.parametrize(
    ("dtype", "lowest", "highest", "black", "white"),
    [
        ("f4", 0, 0.5, 0, 1),
        ("f4", -0.02, 1.02, 0, 1),
        ("f4", -1, 1, -1, 1),
        ("f4", 0, 240, 0, 255),
        ("i2", -50, 2000, 0, 2047),
        ("i2", -32768, 32767, -32768, 32767),
        ("u4", 0, 3_000_000, 0, 2**22 - 1),
    ],
)
def test_the_levels_span_the_samples(
    dtype: str, lowest: float, highest: float, black: float, white: float
) -> None:
    values = (lowest + RAMP * (highest - lowest)).astype(dtype)
    tifffile.imwrite("a.tif", values)
    wanted = 255 * np.clip((values.astype(float) - black) / (white - black), 0, 1)
    assert np.abs(greys_of("a.tif") - wanted).max() <= 1
    assert np.abs(greys_of(f"a.tif --black={lowest} --white {highest}") - 255 * RAMP).max() <= 1


def test_all_pictures_share_levels_that_span_the_brightest() -> None:
    values = np.stack([RAMP * peak for peak in (10, 100, 1000)]).astype("f4")
    values[0, 0, :2] = np.nan, np.inf
    tifffile.imwrite("a.tif", values, photometric="minisblack")
    for i, picture in enumerate(values):
        tifffile.imwrite(f"{i}.tif", picture)
    for name in ("a.tif", "{frame}.tif"):
        assert greys_of(name)[:, -1, -1].tolist() == [2, 25, 249]


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        ("1", "group4"),
        ("1", "raw"),
        ("P", "tiff_lzw"),
        ("PA", "raw"),
        ("LA", "packbits"),
        ("RGBX", "raw"),
        ("CMYK", "tiff_lzw"),
        ("CMYK", "jpeg"),
        ("YCbCr", "raw"),
        ("YCbCr", "jpeg"),
    ],
)
def test_other_kinds_of_colour_come_out_as_in_pillow(mode: str, compression: str) -> None:
    picture = Image.fromarray(COLOURS).convert("P" if mode == "PA" else mode).convert(mode)
    picture.save("a.tif", compression=compression)
    wanted = np.asarray(
        (Image.open("a.tif") if compression == "jpeg" else picture).convert("RGB")
    ).astype(int)
    error = np.abs(np.frombuffer(developed("a.tif"), "u1") - wanted.ravel()).max()
    assert error <= (2 if mode in ("YCbCr", "CMYK") else 0)


@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_cmyk_in_planes_is_converted_and_turned_once(orientation: int) -> None:
    inks = np.stack([*(255 - np.moveaxis(COLOURS, -1, 0)), np.zeros((HEIGHT, WIDTH), "u1")])
    tags = [(274, "H", 1, orientation)]
    tifffile.imwrite(
        "a.tif", inks, photometric="separated", planarconfig="separate", extratags=tags
    )
    assert developed("a.tif") == np.rot90(COLOURS, {1: 0, 3: 2, 6: 3}[orientation]).tobytes()


def test_subsampled_ycbcr_is_read() -> None:
    red_cell = bytes([76, 76, 76, 76, 85, 255])
    fields = {258: (3, [8] * 3), 262: (3, [6]), 277: (3, [3]), 530: (3, [2, 2])}
    Path("a.tif").write_bytes(tiff(red_cell * (16 * 12), fields))
    pixels = np.frombuffer(developed("a.tif"), "u1").reshape(24 * 32, 3)
    assert np.abs(pixels - np.array([255, 0, 0])).max() <= 1
