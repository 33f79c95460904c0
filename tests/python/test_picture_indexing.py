"""Stacks, animations and folders give by index what reading from the start gives."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
from test_pictures import CARDS, grey_card, needs_its_reader
from test_stacks import moving_patch, save_animation, stack

import framelane

tifffile = pytest.importorskip("tifffile")
Image = pytest.importorskip("PIL.Image")


@pytest.fixture(autouse=True)
def readers() -> None:
    needs_its_reader(grey_card(*CARDS[0]))


def summary(frame: framelane.Frame) -> tuple[Any, ...]:
    return np.asarray(framelane.develop(frame)).tobytes(), frame.timestamp, frame.identity.index


def write_inputs() -> None:
    tifffile.imwrite("pages.tif", stack(5), compression="zlib")
    tifffile.imwrite("imagej.tif", stack(5), imagej=True, truncate=True, metadata={"axes": "TYX"})
    tifffile.imwrite("floats.tif", stack(5).astype("f4"))
    frames = moving_patch("RGBA")
    save_animation("a.png", frames, disposal=[0, 2, 1, 0, 2], duration=[40, 40, 200, 40, 40])
    Path("jpeg").mkdir()
    for i, card in enumerate(CARDS):
        Path(f"{i}.dng").write_bytes(grey_card(*card))
        frames[i].convert("RGB").save(f"jpeg/{5 * i}.jpg")
    for i, part in enumerate(np.split(stack(5), [2, 3])):
        tifffile.imwrite(f"part{i}.tif", part, photometric="minisblack")


@pytest.mark.parametrize(
    "name", ["pages.tif", "imagej.tif", "floats.tif", "a.png", "*.dng", "jpeg", "part{frame}.tif"]
)
def test_any_order_gives_the_frames_of_reading_from_the_start(name: str) -> None:
    write_inputs()
    in_order = [summary(frame) for frame in framelane.open(name, device="cpu")]
    video = framelane.open(name, device="cpu")
    assert len(video) == len(in_order) == 5
    for index in (4, 0, 3, 3, 1, 2, 0):
        assert summary(video[index]) == in_order[index]
    assert [summary(frame) for frame in video] == in_order


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_a_damaged_file_keeps_its_place(suffix: str, caplog: pytest.LogCaptureFixture) -> None:
    for i, picture in enumerate(stack(5)):
        Image.fromarray(picture).save(f"{i}.{suffix}")
    whole = [summary(frame) for frame in framelane.open(".", device="cpu")]
    for path in Path(f"0.{suffix}"), Path(f"3.{suffix}"):
        path.write_bytes(path.read_bytes()[:-150])
    video = framelane.open(".", device="cpu")
    assert [summary(frame) for frame in video] == [whole[1], whole[2], whole[4]]
    assert f"3.{suffix}" in caplog.text
    assert (len(video), summary(video[4])) == (5, whole[4])
    with pytest.raises(framelane.InputError, match=f"3.{suffix}"):
        video[3]
