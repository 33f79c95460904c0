"""DNG files that we write, as tifffile, LibRaw and our own reader see them."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from test_pictures import CARDS, developed, grey_card, needs_its_reader
from tools import convert, mosaic, probe, real_data, run, videos

tifffile = pytest.importorskip("tifffile")

HEIGHT, WIDTH = 27, 35
SIZE = f"--size {WIDTH}x{HEIGHT}"
CCM = np.array([[1.6, -0.4, -0.2], [-0.3, 1.5, -0.2], [0.1, -0.6, 1.5]])
LOOK = f"--black 64.5 --white 4000 --wb 2,1,1.6 --ccm {','.join(map(str, CCM.ravel()))}"


@pytest.fixture(autouse=True)
def reader() -> None:
    needs_its_reader(grey_card(*CARDS[0]))


def noise(bits: int, *shape: int) -> Any:
    samples = np.random.default_rng(1).integers(0, 1 << bits, shape or (HEIGHT, WIDTH))
    return samples.astype("<u2" if bits > 8 else "u1")


def by_libraw(name: str, *command: str) -> Any:
    if not shutil.which(command[0]):
        pytest.skip("needs LibRaw's programs")
    subprocess.run([*command, "-T", name], check=True, capture_output=True)
    return tifffile.imread(f"{name}.tiff")


def tags_of(name: str) -> dict[int, Any]:
    with tifffile.TiffFile(name) as file:
        return {tag.code: tag.value for tag in file.pages[0].tags}


def fractions(values: tuple[int, ...]) -> Any:
    return np.divide(values[::2], values[1::2])


def mipi12(samples: Any) -> Any:
    even, odd = np.pad(samples, ((0, 0), (0, WIDTH % 2))).reshape(HEIGHT, -1, 2).transpose(2, 0, 1)
    return np.stack([even >> 4, odd >> 4, even & 15 | (odd & 15) << 4], -1).astype("u1")


LAYOUTS = {
    "bggr8": (noise(8), noise(8)),
    "grbg10": (noise(10), noise(10)),
    "gbrg14be": (noise(14), noise(14).astype(">u2")),
    "rggb10_shift6": (noise(10), noise(10) << 6 | 33),
    "rggb12_mipi": (noise(12), mipi12(noise(12))),
    "bggr16": (noise(16), noise(16)),
    "gray8": (noise(8), noise(8)),
    "gray12": (noise(12), noise(12)),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_reader_gets_the_samples_and_the_pattern(name: str) -> None:
    samples, stored = LAYOUTS[name]
    convert(f"- a.dng {SIZE} --format {name} --white 200", input=stored.tobytes())
    assert np.array_equal(tifffile.imread("a.dng"), samples)
    assert convert("a.dng - --container raw").stdout == samples.tobytes()
    pattern = None if name.startswith("gray") else bytes(map("rgb".index, name[:4]))
    assert tags_of("a.dng").get(33422) == pattern
    assert np.array_equal(by_libraw("a.dng", "unprocessed_raw"), samples)


def test_samples_above_their_depth_are_kept() -> None:
    convert(f"- a.dng {SIZE} --format rggb10", input=noise(11).tobytes())
    assert convert("a.dng - --container raw").stdout == noise(11).tobytes()


@pytest.mark.parametrize("name", ["rgb", "bgra", "bgr16", "rgb16be", "rgb_planar"])
def test_colour_is_stored_as_rgb(name: str) -> None:
    rgb = noise(16 if "16" in name else 8, HEIGHT, WIDTH, 3)
    stored = {
        "bgra": rgb[..., [2, 1, 0, 0]],
        "bgr16": rgb[..., ::-1],
        "rgb16be": rgb.astype(">u2"),
        "rgb_planar": np.moveaxis(rgb, -1, 0),
    }.get(name, rgb)
    convert(f"- a.dng {SIZE} --format {name}", input=stored.tobytes())
    assert np.array_equal(tifffile.imread("a.dng"), rgb)
    assert developed(f"a.dng --depth {8 * rgb.itemsize}") == rgb.tobytes()


def test_the_options_become_standard_tags() -> None:
    options = f"{SIZE} --format bggr12 {LOOK} --fps 30000/1001 --crop 20x10+3+4 --flip v"
    convert(f"- a.dng {options}", input=noise(12).tobytes())
    tags = tags_of("a.dng")
    assert fractions(tags[50714]) == [64.5]
    assert tags[50717] == 4000
    assert fractions(tags[50728]) == pytest.approx([1 / 2, 1, 1 / 1.6])
    assert tags[51044] == (30000, 1001)
    assert [*fractions(tags[50719]), *fractions(tags[50720]), tags[274]] == [3, 4, 20, 10, 4]
    convert("a.dng a.y4m")
    assert probe("a.y4m")["r_frame_rate"] == "30000/1001"


def test_libraw_develops_the_colours_that_the_options_give() -> None:
    raw = mosaic(np.full((HEIGHT, WIDTH, 3), [700, 1200, 600], "<u2"))
    convert(f"- a.dng {SIZE} --format bggr12 {LOOK}", input=raw.tobytes())
    wanted = CCM @ ((np.array([700, 1200, 600]) - 64.5) / (4000 - 64.5) * [2, 1, 1.6])
    linear = by_libraw("a.dng", "dcraw_emu", "-4", "-w", "-c", "0")
    assert linear[13, 17] / 65535 == pytest.approx(wanted, abs=0.002)


@pytest.mark.parametrize(
    "look",
    [
        "",
        f"{LOOK} --gamma srgb",
        "--wb 0.8,3,1.5 --ccm 1,0,0,1,0,0,0,0.5,0 --gamma bt709",
        "--auto",
    ],
)
def test_developing_the_files_gives_the_pictures_of_the_options(look: str) -> None:
    scene = np.linspace(0.2, 1, WIDTH)[:, None] * [900, 1500, 700] + noise(6, 3, HEIGHT, WIDTH, 3)
    Path("in").write_bytes(
        mosaic(scene * np.array([1, 1.5, 2]).reshape(3, 1, 1, 1)).astype("<u2").tobytes()
    )
    source = f"in {SIZE} --format bggr12 {look}"
    convert(f"{source} {{frame}}.dng")
    direct = np.frombuffer(developed(source), "u1").astype(int)
    assert np.abs(np.frombuffer(developed("*.dng"), "u1") - direct).max() <= (look == "--auto")


def test_each_source_file_hands_on_its_own_tags() -> None:
    cards = [card for card in CARDS if card[1] < 4096]
    for i, card in enumerate(cards):
        Path(f"in{i}.dng").write_bytes(grey_card(*card, {51044: (10, [(100, 3)])}))
    convert("in{frame}.dng out{frame}.dng")
    for i, (black, white, red, blue) in enumerate(cards):
        tags = tags_of(f"out{i:06}.dng")
        assert [*fractions(tags[50714]), tags[50717], tags[51044]] == [black, white, (100, 3)]
        assert fractions(tags[50728]) == pytest.approx([red, 1, blue])
    assert developed("out{frame}.dng") == developed("in{frame}.dng")


def test_a_real_dng_keeps_its_picture() -> None:
    path = real_data("raw/magiclantern_colorchart_1888x1182_rggb14.dng")
    convert(f"{path} a.dng")
    assert developed("a.dng") == developed(str(path))


def test_a_camera_is_recorded_with_a_file_for_each_frame() -> None:
    run("record sim: -o {frame}.dng --size 64x48 --fps 50 --frames 3")
    assert videos() == ["000000.dng", "000001.dng", "000002.dng"]
    assert tags_of("000002.dng")[51044] == (50, 1)


def test_ycbcr_is_refused() -> None:
    done = convert("- a.dng --size 32x24 --format nv12", input=bytes(32 * 36), status=2)
    assert "not nv12" in done.message
    assert videos() == []
