"""Draws the README's picture: a photograph as a Bayer sensor would give it, and developed.

python3 examples/picture.py coffee.png docs/picture.png

That photograph is by Rachel Michetti (CC0), and is among scikit-image's sample data.
"""

import functools
import sys

import numpy as np

import framelane

WIDTH, HEIGHT = 600, 400
ZOOM = 5
DETAIL = (338, 226, WIDTH // 4 // ZOOM, HEIGHT // 2 // ZOOM)
GAINS = (1.9, 1.0, 1.5)

# A sensor is linear, is most sensitive to green, and has one colour for each pixel.
photograph = framelane.open(sys.argv[1], to="rgb_f32", resize=(WIDTH, HEIGHT), fit="crop")[0]
linear = np.asarray(photograph) ** 2.2 / GAINS
y, x = np.indices((HEIGHT, WIDTH))
raw = np.round(linear[y, x, y % 2 + x % 2] * 4095).astype(np.uint16)

sheet = np.full((HEIGHT, WIDTH * 3 // 2, 3), 255, np.uint8)
develop = functools.partial(framelane.develop, raw, "rggb12", wb=GAINS, gamma="srgb")
develop(out=sheet[:, :WIDTH], demosaic="best")
framelane.develop(raw[:, : WIDTH // 2], "gray12", out=sheet[:, : WIDTH // 2], gamma="srgb")

details = [
    framelane.develop(raw, "gray12", crop=DETAIL, gamma="srgb"),
    develop(crop=DETAIL, demosaic="bilinear"),
    develop(crop=DETAIL, demosaic="malvar"),
    develop(crop=DETAIL, demosaic="best"),
]
for number, detail in enumerate(details):
    large = detail.repeat(ZOOM, 0).repeat(ZOOM, 1)[2:-2, 4:]
    top, left = number // 2 * (HEIGHT // 2 + 4), WIDTH + number % 2 * WIDTH // 4 + 4
    sheet[top : top + large.shape[0], left : left + large.shape[1]] = large

with framelane.Recorder(sys.argv[2], overwrite=True) as picture:
    picture.write(sheet)
