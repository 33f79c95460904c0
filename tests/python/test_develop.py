import ast
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from arrays import flat, noise, run_python
from tools import convert, mosaic

import framelane
from framelane import ArgumentError, develop

ORANGE = (200, 100, 50)


def test_a_mosaic_gives_its_colour():
    rgb = develop(mosaic(flat(ORANGE)), "BayerBG8")
    assert type(rgb) is np.ndarray
    assert (rgb.dtype, rgb.flags.c_contiguous, rgb.flags.writeable) == (np.uint8, True, True)
    assert np.array_equal(rgb, flat(ORANGE))


@pytest.mark.parametrize(
    ("arguments", "look"),
    [
        ("", {}),
        ("--auto", {"auto": True}),
        ("--auto --black 3 --gamma bt709", {"auto": True, "black": 3, "gamma": "bt709"}),
        ("--wb auto --demosaic best", {"wb": "auto", "demosaic": "best"}),
        ("--wb 2,1,1.5 --white 200", {"wb": np.array([2, 1, 1.5]), "white": 200}),
        ("--crop 11x9+3+1 --flip hv", {"crop": (3, 1, 11, 9), "flip": "hv"}),
        ("--ccm 0,1,0,0,0,1,1,0,0", {"ccm": [[0, 1, 0], [0, 0, 1], [1, 0, 0]]}),
    ],
)
def test_the_options_mean_what_the_command_line_s_do(arguments, look):
    raw = noise(48, 64) // 2 + 20
    raw.tofile("a.raw")
    convert(f"a.raw a.rgb --size 64x48 --format bggr8 --device cpu {arguments}")
    assert develop(raw, "bggr8", **look).tobytes() == Path("a.rgb").read_bytes()


@pytest.mark.parametrize(
    ("to", "shape", "dtype", "first"),
    [
        ("bgr", (16, 24, 3), np.uint8, 50),
        ("rgba", (16, 24, 4), np.uint8, 200),
        ("rgb16", (16, 24, 3), np.uint16, 200 * 257),
        ("rgb_f32", (16, 24, 3), np.float32, 200 / 255),
        ("bgr_f16", (16, 24, 3), np.float16, 50 / 255),
        ("rgb_planar", (3, 16, 24), np.uint8, 200),
        ("rgb_planar_f16", (3, 16, 24), np.float16, 200 / 255),
        ("gray8", (16, 24), np.uint8, 118),
        ("nv12", (24, 24), np.uint8, 117),
        ("i420", (24, 24), np.uint8, 117),
        ("p010", (24, 24), np.uint16, 468 << 6),
    ],
)
def test_each_result_has_its_shape_and_can_be_read_again(to, shape, dtype, first):
    result = develop(mosaic(flat(ORANGE)), "bggr8", to=to)
    assert (result.shape, result.dtype) == (shape, dtype)
    assert result.flat[0] == pytest.approx(first, rel=1e-3)
    colour = (118,) * 3 if to == "gray8" else ORANGE
    assert np.abs(develop(result, to).astype(int) - colour).max() <= 1


def test_packed_rows_are_bytes():
    rows = np.tile(np.array([0x12, 0x34, 0x56, 0x78, 0b11100100], np.uint8), (4, 2))
    grey = develop(rows, "gray10_mipi", to="gray16")
    assert list(np.round(grey[3] / 65535 * 1023)) == [0x48, 0xD1, 0x15A, 0x1E3] * 2


@pytest.mark.parametrize(
    ("format", "picture"),
    [
        ("bggr8", noise(16, 40)),
        ("SBGGR12_CSI2P", noise(16, 60)),
        ("BayerBG10p", noise(16, 50)),
        ("SBGGR12", noise(16, 40).astype("u2") * 16),
        ("gray16be", noise(16, 80).view(">u2")),
        ("nv12", noise(24, 40)),
        ("p010", noise(24, 80).view("u2")),
        ("bgr", noise(16, 40, 3)),
    ],
)
@pytest.mark.parametrize("padding", [0, 6, 40])
def test_with_a_size_rows_may_be_padded_and_may_be_bytes(format, picture, padding):
    wanted = develop(picture, format)
    rows = np.pad(picture.reshape(len(picture), -1).view("u1"), ((0, 0), (0, padding)), "reflect")
    for padded in (rows, rows.view(picture.dtype), np.asfortranarray(rows)):
        assert np.array_equal(develop(padded, format, size=(40, 16)), wanted)
    assert np.array_equal(framelane.Developer(format, size=(40, 16))(rows), wanted)
    with framelane.Recorder("a.rgb", format, size=(40, 16), device="cpu") as video:
        video.write(rows)
    assert Path("a.rgb").read_bytes() == wanted.tobytes()


def test_padded_pixels_and_padded_i420():
    canvas = noise(16, 64, 4)
    assert np.array_equal(develop(canvas, "bgra", size=(40, 16)), canvas[:, :40, 2::-1])
    planes = noise(16, 64), noise(8, 32, seed=2), noise(8, 32, seed=3)
    padded = np.concatenate([plane.ravel() for plane in planes]).reshape(24, 64)
    tight = np.concatenate([plane[:, : plane.shape[1] * 5 // 8].ravel() for plane in planes])
    wanted = develop(tight.reshape(24, 40), "i420")
    assert np.array_equal(develop(padded, "i420", size=(40, 16)), wanted)


def test_doubles_are_recorded():
    picture = noise(16, 24, 3)
    with framelane.Recorder("a.rgb") as video:
        video.write(picture / 255)
        video.write((picture / 255).astype("f4"))
        video.write(np.moveaxis(picture / 255, 2, 0).copy())
    assert Path("a.rgb").read_bytes() == picture.tobytes() * 3


def test_read_only_memory_and_big_endian_words():
    words = np.frombuffer(b"\x12\x34" * 16, ">u2").reshape(4, 4)
    assert (develop(words, "gray16be", to="gray16") == 0x1234).all()
    assert (develop(memoryview(noise(4, 4)), "gray8", to="gray8") == noise(4, 4)).all()


RGB_VIEWS = {
    "region": lambda a: a[3:15, 5:21],
    "every other row": lambda a: a[::2],
    "every other pixel": lambda a: a[:, ::2],
    "upside down": lambda a: a[::-1],
    "channels reversed": lambda a: a[..., ::-1],
    "transposed": lambda a: a.transpose(1, 0, 2),
    "stored channels first": lambda a: a.transpose(2, 0, 1).copy().transpose(1, 2, 0),
    "three of four channels": lambda a: np.concatenate([a, a[..., :1]], 2)[..., :3],
}


@pytest.mark.parametrize("view", RGB_VIEWS.values(), ids=RGB_VIEWS)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float16, np.float32, np.float64])
def test_any_strides_are_read_and_written(view, dtype):
    scale = {np.uint8: 1, np.uint16: 257}.get(dtype, 1 / 255)
    pixels = noise(18, 26, 3)
    typed = (pixels.astype(float) * scale).astype(dtype)
    wanted = view(pixels)
    assert np.array_equal(develop(view(typed)), wanted)
    assert np.array_equal(develop(view(typed).transpose(2, 0, 1), "bgr"), wanted[..., ::-1])

    out = view(np.zeros_like(typed))
    assert develop(wanted.copy(), out=out) is out
    assert np.allclose(out, view(typed), atol=1e-3)
    develop(wanted.copy(), to="bgr", out=out.transpose(2, 0, 1))
    assert np.allclose(out, view(typed)[..., ::-1], atol=1e-3)


def test_out_leaves_its_surroundings_alone():
    canvas = np.full((20, 30, 3), 7, np.uint8)
    develop(mosaic(flat(ORANGE)), "bggr8", out=canvas[1:17, 3:27])
    canvas[1:17, 3:27] -= flat(ORANGE) - 7
    assert (canvas == 7).all()


@pytest.mark.parametrize("shift", [0, 2, -2])
def test_out_may_overlap_the_input(shift):
    canvas = noise(52, 64, 3)
    wanted = canvas[2:50][::-1].copy()
    assert np.array_equal(develop(canvas[2:50], flip="v", out=canvas[2 + shift :][:48]), wanted)


def test_batches():
    raw = noise(5, 20, 28)[::2, 2:18, 2:26]
    each = np.stack([develop(picture.copy(), "bggr8") for picture in raw])
    for batch in (raw, raw[:, None], raw[..., None]):
        assert np.array_equal(develop(batch, "bggr8"), each)
    assert np.array_equal(develop(each, to="rgb_planar"), each.transpose(0, 3, 1, 2))
    assert np.array_equal(develop(each[::-1]), each[::-1])
    assert develop(raw[:0], "bggr8").shape == (0, 16, 24, 3)


def test_the_function_measures_each_picture_and_a_developer_follows_slowly():
    bright, dim = noise(48, 64), noise(48, 64) // 4
    alone = develop(dim, "bggr8", auto=True)
    assert np.array_equal(develop(np.stack([bright, dim]), "bggr8", auto=True)[1], alone)
    developer = framelane.Developer("bggr8", auto=True)
    assert np.array_equal(developer(bright), develop(bright, "bggr8", auto=True))
    assert developer(dim).mean() < alone.mean() - 20


RAW = noise(16, 24)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: develop(RAW.astype("f4"), "bggr8"), "expected bggr8 as uint8, .* is float32"),
        (lambda: develop(RAW, "BayerBG12"), "as uint16, and the array is uint8; .* give size="),
        (lambda: develop(RAW.ravel(), "bggr8"), r"shape \(H, W\), .* is \(384,\)"),
        (lambda: develop(flat(ORANGE), "bggr8"), r"shape \(H, W\), .* is \(16, 24, 3\)"),
        (lambda: develop(RAW, "rgb"), r"\(H, W, 3\) or \(3, H, W\)"),
        (lambda: develop(RAW, "nv12"), r"H \* 3 / 2"),
        (lambda: develop(RAW), "name its format"),
        (lambda: develop(flat(ORANGE).astype("i8")), "is int64; convert it to uint8 from 0 to 255"),
        (lambda: develop(RAW > 9, "gray8"), "is bool; convert it to uint8 from 0 to 255"),
        (lambda: develop(RAW.astype("i4"), "gray12"), "convert it to uint16 from 0 to 4095"),
        (lambda: develop(RAW, "bggr8", size=(26, 16)), r"expected 26x16 bggr8, .* is \(16, 24\)"),
        (lambda: develop(RAW, "bggr8", size=(24, 14)), "expected 24x14 bggr8"),
        (lambda: develop(RAW, "bggr12", size=(24, 16)), "expected 24x16 bggr12"),
        (lambda: develop(noise(4, 1920), "bggr8", size=(1280, 4)), "expected 1280x4 bggr8"),
        (lambda: develop(noise(4, 128, 3), size=(64, 4)), "expected 64x4 rgb"),
        (lambda: develop(RAW, "BayerXX8"), "unknown pixel format 'BayerXX8'; did you mean"),
        (lambda: develop(RAW[:0], "bggr8"), "expected some pixels"),
        (lambda: develop(RAW, "bggr8", to="bggr8"), "cannot develop into bggr8"),
        (lambda: develop(RAW, "bggr8", crop=(9, 9, 99, -1)), "the crop 99x-1"),
        (lambda: develop(RAW, "bggr8", demosaic="vng"), "use one of 'bilinear', 'malvar'"),
        (lambda: develop(RAW, "bggr8", wb=(1, 2)), "expected three numbers"),
        (lambda: develop(RAW, "bggr8", black=-1), "a black level of -1"),
        (lambda: develop(RAW, "bggr8", matrix=709), "use one of 'bt709'"),
        (lambda: develop(RAW, "bggr8", stream="fast"), "expected a CUDA stream"),
        (lambda: develop(RAW, "bggr8", out=flat(ORANGE, 8)), "1 of 24x16, and it holds 1 of 24x8"),
        (lambda: develop(RAW, "bggr8", out=noise(2, 16, 24, 3)), "it holds 2 of"),
        (lambda: develop(RAW, "bggr8", out=np.broadcast_to(RAW, (3, 16, 24))), "read-only"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(ArgumentError, match=message):
        call()


def test_what_is_no_array_or_no_option_is_a_type_error():
    with pytest.raises(TypeError, match="not list"):
        develop([[1, 2]], "gray8")
    with pytest.raises(TypeError, match="'gama'"):
        develop(RAW, "bggr8", gama="srgb")
    with pytest.raises(TypeError, match="to is None"):
        develop(RAW, "bggr8", to=None)
    with pytest.raises(TypeError, match="bitrate is '40M'; expected a number"):
        framelane.Recorder("a.mp4", bitrate="40M")
    with pytest.raises(TypeError, match=r"frames is 100\.0; expected a whole number"):
        framelane.open("sim:", frames=1e2)


def test_no_reference_to_the_arrays_is_kept():
    out = flat(ORANGE)
    before = sys.getrefcount(RAW), sys.getrefcount(out)
    develop(RAW, "bggr8", out=out)
    after = sys.getrefcount(RAW), sys.getrefcount(out)
    assert after == before


def test_other_threads_run_meanwhile():
    raw, out = noise(3000, 3000), np.empty((3000, 3000, 3), np.uint8)
    out[0, 0], out[-1, -1] = 0, 0
    raw[:8], raw[-8:] = 255, 255
    look = {"demosaic": "best", "threads": 1, "out": out}
    worker = threading.Thread(target=develop, args=(raw, "bggr8"), kwargs=look)
    worker.start()
    halfway = False
    while worker.is_alive():
        halfway |= out[0, 0, 0] == 255 and out[-1, -1, 0] == 0
        time.sleep(0.001)
    assert halfway


def test_a_forked_child_develops_and_ends():
    done = run_python("""
import os, sys
raw = np.full((512, 512), 9, np.uint8)
framelane.develop(raw, "bggr8", threads=3)
if child := os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
for _ in range(20):
    total = framelane.develop(raw, "bggr8", threads=3).mean()
print(total)
""")
    assert (done.returncode, done.stdout) == (0, "9.0\n"), done.stderr


def test_the_stub_names_what_the_module_has():
    def names(body):
        declared = (
            getattr(line, "target", None) or getattr(line, "targets", [line])[0] for line in body
        )
        found = {getattr(what, "id", None) or getattr(what, "name", "_") for what in declared}
        return {name for name in found if not name.startswith("_")}

    def public(thing):
        return {name for name in vars(thing) if not name.startswith("_")}

    stub = ast.parse(Path(framelane.__file__).with_name("_core.pyi").read_text())
    assert names(stub.body) == public(framelane._core)
    for kind in stub.body:
        if isinstance(kind, ast.ClassDef):
            assert names(kind.body) == public(getattr(framelane._core, kind.name))
