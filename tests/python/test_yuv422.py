"""YUYV, UYVY and BGRx, from arrays, files and pipes."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
from tools import convert

import framelane

HEIGHT, WIDTH = 24, 32
PLANES = np.random.default_rng(1).integers(16, 236, (2, HEIGHT, WIDTH), "u1")
LUMA, CHROMA = PLANES


def packed(format: str) -> Any:
    return np.stack([LUMA, CHROMA] if format == "yuyv" else [CHROMA, LUMA], -1)


def as_nv12() -> bytes:
    return (
        LUMA.tobytes() + ((CHROMA[::2].astype(int) + CHROMA[1::2] + 1) // 2).astype("u1").tobytes()
    )


@pytest.mark.parametrize("format", ["yuyv", "uyvy"])
def test_every_way_in_keeps_the_luma_and_halves_the_chroma(format: str) -> None:
    frame = packed(format)
    source = f"--size {WIDTH}x{HEIGHT} --format {format.upper()} --container nv12"
    assert convert(f"- - {source}", input=frame.tobytes()).stdout == as_nv12()
    with framelane.Recorder("a.nv12", format=format) as recorder:
        recorder.write(frame)
        recorder.write(frame.reshape(HEIGHT, -1))
        recorder.write(np.asfortranarray(frame))
    assert Path("a.nv12").read_bytes() == 3 * as_nv12()

    with framelane.Recorder("a.raw", format=format) as recorder:
        recorder.write(np.stack([frame, frame]))
    with framelane.open("a.raw", format=format, size=(WIDTH, HEIGHT), device="cpu") as video:
        assert [np.array_equal(each, frame) for each in video] == [True, True]


def test_the_matrix_is_bt601_unless_one_is_named() -> None:
    green = np.tile(np.array([[145, 54], [145, 34]], "u1"), (HEIGHT, WIDTH // 2, 1))
    assert np.abs(framelane.develop(green, format="yuyv") - np.array([0, 255, 0])).max() <= 1
    assert framelane.develop(green, format="yuyv", matrix="bt709")[0, 0, 1] == 216
    piped = convert(
        f"- - --size {WIDTH}x{HEIGHT} --format YUY2 --container rgb", input=green.tobytes()
    )
    assert piped.stdout[:3] == framelane.develop(green, format="yuyv")[0, 0].tobytes()


def test_padded_rows_need_a_size_and_an_odd_width_its_last_chroma() -> None:
    whole = framelane.develop(packed("yuyv"), format="yuyv")
    padded = np.pad(packed("yuyv").reshape(HEIGHT, -1), ((0, 0), (0, 32)))
    for width in (WIDTH, WIDTH - 1):
        picture = framelane.develop(padded, format="yuyv", size=(width, HEIGHT))
        assert np.array_equal(picture, whole[:, :width])
    with pytest.raises(framelane.ArgumentError, match="W even"):
        framelane.develop(packed("yuyv")[:, :-1], format="yuyv")


@pytest.mark.parametrize(("format", "order"), [("BGRx", [2, 1, 0]), ("rgb0", [0, 1, 2])])
def test_the_fourth_byte_is_ignored(format: str, order: list[int]) -> None:
    pixels = np.random.default_rng(1).integers(0, 256, (HEIGHT, WIDTH, 4), "u1")
    assert np.array_equal(framelane.develop(pixels, format=format), pixels[..., order])
