"""Wrong samples and options without effect are told once, with advice that works."""

import ast
import logging
import threading
from pathlib import Path

import numpy as np
import pytest
from arrays import noise
from tools import convert, mosaic, real_data

import framelane
from framelane import Developer, Recorder, develop

_Y, _X = np.mgrid[:48, :64]
GREY = 0.5 + 0.3 * np.sin(_X / 11) + 0.19 * np.cos(_Y / 7) + noise(48, 64) / 50000
RGB = np.dstack([GREY, GREY[::-1], GREY[:, ::-1]])

WRONG = {
    "floats to 255": ((RGB * 255).astype("f4"), "rgb_f32", RGB),
    "halves to 4095": ((RGB * 4095).astype("f2"), "bgr_f16", RGB[..., ::-1]),
    "floats from -1": ((RGB * 2 - 1).astype("f4"), "rgb_f32", RGB),
    "12 bits as rgb16": ((RGB * 4095).astype("u2"), "rgb16", RGB),
    "8 bits as rgb16": ((RGB * 255).astype("u2"), "rgb16", RGB),
    "swapped rgb16": ((RGB * 65535).astype("u2").byteswap(), "rgb16", RGB),
    "16 bits as 12": ((GREY * 65535).astype("u2"), "gray12", GREY[..., None]),
    "10 bits as 16": ((GREY * 1023).astype("u2"), "gray16", GREY[..., None]),
    "8 bits as 12": ((GREY * 255).astype("u2"), "gray12", GREY[..., None]),
    "swapped, at the top": (
        ((GREY * 4095).astype("u2") << 4).byteswap(),
        "gray16",
        GREY[..., None],
    ),
    "swapped, at the bottom": ((GREY * 4095).astype("u2").byteswap(), "gray16", GREY[..., None]),
    "not shifted": ((GREY * 1023).astype("u2"), "gray10_shift6", GREY[..., None]),
}


@pytest.mark.parametrize(("array", "format", "scene"), WRONG.values(), ids=WRONG)
def test_the_advice_works_in_python_and_on_the_command_line(array, format, scene, caplog):
    Developer(format)(array)
    (message,) = caplog.messages
    finding, _, keywords = message.rpartition("try ")
    pairs = (pair.split("=") for pair in keywords.split(", "))
    options = {"format": format} | {name: ast.literal_eval(value) for name, value in pairs}
    assert np.abs(Developer(**options)(array) - scene * 255).max() < 1.6
    assert caplog.messages == [message]

    array.tofile("a.raw")
    common = "a.raw - --container rgb --size 64x48"
    told = convert(f"{common} --format {format}").message
    assert told.count(finding.partition(";")[0]) == 1
    advice = told.rpartition("try ")[2].splitlines()[0]
    done = convert(f"{common} {'' if '--format' in advice else '--format ' + format} {advice}")
    assert "warning" not in done.message
    assert np.abs(np.frombuffer(done.stdout, "u1").reshape(48, 64, 3) - scene * 255).max() < 1.6


@pytest.mark.parametrize(
    ("format", "shift", "words"),
    [("p010", -6, "left by 6 bits"), ("i010", 6, "right by 6 bits")],
)
def test_ten_bit_video_at_the_wrong_end_of_its_words(format, shift, words, caplog):
    video = develop(RGB, to=format)
    Developer(format)(video)
    assert not caplog.messages
    Developer(format)((video * 2.0**shift).astype("u2"))
    assert [words in message for message in caplog.messages] == [True]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_nan_is_told_and_overshoot_is_not(dtype, caplog):
    bright = (RGB * 1.5 - 0.1).astype(dtype)
    bright[:8, :16] = 40
    Developer()(bright)
    assert not caplog.messages
    bright[20:24] = np.nan
    Developer()(bright)
    assert ["NaN" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize("calls", [1, 40])
def test_wrong_calls_are_told_once_however_many_good_ones_came_first(calls, caplog):
    def work():
        for _ in range(100):
            develop(RGB)
            develop((GREY * 65535).astype("u2"), "gray16")
        for height in range(48, 48 - calls, -1):
            develop(RGB[:height] * 255)
            develop((GREY[:height] * 4095).astype("u2"), "gray16")

    thread = threading.Thread(target=work)  # It has a developer that has told nothing yet.
    thread.start()
    thread.join()
    framelane._core.run_errands()
    assert len(caplog.messages) == 2


def test_each_recording_is_told_and_a_source_adds_no_message(caplog):
    np.stack([GREY * 0] * 40 + [GREY * 65535] * 20).astype("u2").tofile("a.raw")
    for count in (1, 2):
        with Recorder(f"{count}.nv12") as video:
            for frame in framelane.open("a.raw", "rggb12", size=(64, 48)):
                video.write(frame)
        assert ['format="rggb16"' in message for message in caplog.messages] == [True] * count


@pytest.mark.parametrize(
    ("array", "levels"),
    [
        (RGB * 255, {"white": 255}),
        (RGB * 2 - 1, {"black": -1}),
        ((RGB * 4095).astype("u2"), {"white": 4095}),
    ],
)
def test_levels_hold_when_a_recording_s_arrays_change_their_arrangement(array, levels, caplog):
    with Recorder("a.rgb", **levels) as video:
        video.write(array)
        video.write(np.moveaxis(array, 2, 0).copy())
    assert np.abs(np.fromfile("a.rgb", "u1").reshape(2, 48, 64, 3) - RGB * 255).max() < 0.6
    assert not caplog.messages


def test_automatic_levels_take_floats_below_zero():
    wanted = develop(RGB / 2, black=0, auto=True).astype(int)
    assert np.abs(develop(RGB - 1, black=-1, auto=True) - wanted).max() <= 1


def test_a_dark_and_green_mosaic_gets_one_notice_that_names_auto(caplog):
    caplog.set_level(logging.INFO, "framelane")
    raw = mosaic((GREY[..., None] * (50, 100, 60)).astype("u1"))
    for look in ({"auto": True}, {"wb": (2, 1, 1.7)}):
        Developer("bggr8", **look)(raw)
    Developer("bggr8")((GREY * 255).astype("u1"))
    assert not caplog.messages
    Developer("bggr8")(np.stack([raw * 0] * 3 + [raw] * 40))
    assert [(told.levelname, "auto=True" in told.message) for told in caplog.records] == [
        ("INFO", True)
    ]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("infinite_outdoor1_2592x1536_grbg8.raw", "--size 2592x1536 --format grbg8"),
        ("alam_flower_768x512_rggb14.raw", "--size 768x512 --format rggb14"),
        ("halide_dog_2592x304_grbg10.pgm", "--format grbg10"),
    ],
)
def test_real_sensors_earn_the_notice_and_no_warning(name, options):
    message = convert(f"{options} --container rgb", real_data(f"raw/{name}"), "-").message
    assert (message.count("try --auto"), "warning" in message) == (1, False)


@pytest.mark.parametrize(
    ("format", "options", "call", "words"),
    [
        ("gray8", {"mean": (0.5,) * 3}, {}, "mean and scale have no effect on rgb"),
        ("gray8", {"wb": (2, 1, 1)}, {}, "white balance has no effect on gray8"),
        ("gray8", {"wb": "auto"}, {}, "white balance has no effect on gray8"),
        ("nv12", {"demosaic": "best"}, {}, "demosaic has no effect on nv12"),
        ("gray8", {"range": "full"}, {}, "range has no effect"),
        ("gray8", {}, {"stream": 1}, "stream has no effect"),
        ("gray12_mipi", {}, {}, "give size="),
    ],
)
def test_what_has_no_effect_is_told_once(format, options, call, words, caplog):
    developer = Developer(format, **options)
    for _ in range(3):
        developer(noise(48, 64), **call)
    assert [words in message for message in caplog.messages] == [True]


@pytest.mark.parametrize(("name", "value"), [("matrix", "bt601"), ("range", "full")])
def test_a_recording_without_ycbcr_has_no_use_for_a_matrix_or_range(name, value, caplog):
    for output in ("a.nv12", "a.rgb"):
        assert not caplog.messages
        with Recorder(output, **{name: value}) as video:
            video.write(RGB)
    assert [f"the {name} has no effect" in message for message in caplog.messages] == [True]
    done = convert(f"a.rgb b.png --size 64x48 --format rgb --{name} {value}")
    assert caplog.messages[0].replace("[a.rgb]", "[b.png]") in done.message


def test_options_that_have_an_effect_are_not(caplog):
    raw = noise(48, 64)
    Developer("gray8", auto=True, to="rgb_f16", mean=(0.5,) * 3, ccm=np.eye(3) / 2)(raw)
    Developer("nv12", matrix="bt601", range="full", wb=(2, 1, 1))(raw)
    Developer("bggr8", to="gray8", matrix="bt601", demosaic="best")(raw)
    assert not caplog.messages


def test_a_frame_keeps_its_own_matrix_and_says_so(caplog):
    Path("a.nv12").write_bytes(noise(72, 64).tobytes())
    (frame,) = framelane.open("a.nv12", "nv12", size=(64, 48), matrix="bt601")
    own = Developer(matrix="bt601")(frame)
    assert Developer(to="nv12", matrix="bt709")(frame).matrix == "bt709"
    assert not caplog.messages
    assert np.array_equal(Developer(matrix="bt709")(frame), own)
    assert ["has its own ('bt601')" in message for message in caplog.messages] == [True]
