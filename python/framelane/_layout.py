"""How pixel formats lie in arrays: shapes, strides and sample types. It touches no memory."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._options import Tags, expect
from ._reports import ArgumentError

Numbers: TypeAlias = tuple[int, ...]
Size: TypeAlias = tuple[int, int]
Dtype: TypeAlias = "np.dtype[Any]"


class Geometry(NamedTuple):
    shape: Numbers
    strides: Numbers | None  # In bytes. None is contiguous.
    dtype: Dtype | str  # A name, if NumPy has no such type.


@dataclasses.dataclass(frozen=True, eq=False, slots=True)
class Layout:
    """One picture, or a batch of them."""

    format: str
    width: int
    height: int
    batch: Numbers  # The number of pictures, or nothing if the array has no such axis.
    placement: _core.Placement | None  # None if no frame can have the array's strides and type.
    span: tuple[int, int] = (0, 0)  # Its first byte and its end, from the array's address.
    tags: Tags = ()
    ragged: bool = False  # Its rows end within a group of samples, and no size explains that.

    @property
    def count(self) -> int:
        return self.batch[0] if self.batch else 1


class _Found(NamedTuple):
    format: str
    width: int
    height: int
    batch: Numbers
    planes: list[tuple[int, int]] | None  # Offsets and pitches.
    ragged: bool = False


class _Rgb(NamedTuple):
    order: str
    dtype: Dtype
    channels: int
    planar: bool


def _describe_rgb(name: str) -> _Rgb:
    info = _core.format_info(name)
    return _Rgb(name[:3], dtype_of(name), max(info.channels, info.planes), info.planes > 1)


@functools.cache
def dtype_of(format: str) -> Dtype:
    info = _core.format_info(format)
    order = ">" if info.name.partition("_")[0].endswith("be") else "<"
    return np.dtype(f"{order}{'f' if info.floating else 'u'}{max(info.sample_bytes, 1)}")


_RGB = {
    name: _describe_rgb(name)
    for names in (
        "rgb bgr rgba bgra rgb16 bgr16 rgb16be rgb_f16 bgr_f16 rgb_f32 bgr_f32",
        "rgb_planar rgb16_planar rgb_planar_f16 rgb_planar_f32",
    )
    for name in names.split()
}
_RGB_NAMES = {kind: name for name, kind in _RGB.items()}
_YUV422 = ("yuyv", "uyvy")


def interchangeable(one: str, other: str) -> bool:
    """Whether they differ only in how the samples are arranged."""
    return one == other or (one in _RGB and other in _RGB and _RGB[one].dtype == _RGB[other].dtype)


def is_ycbcr(format: str) -> bool:
    info = _core.format_info(format)
    return bool(info.subsampled) or info.name in _YUV422


def usual_colour(format: str, colour: _core.Colour) -> _core.Colour:
    """What the library makes of the matrix "auto"."""
    if colour.matrix is _core.Matrix.auto and format in _YUV422:
        return _core.Colour(_core.Matrix.bt601, colour.range)
    return colour


def contiguous_strides(shape: Numbers, item: int) -> Numbers:
    strides = []
    for length in reversed(shape):
        strides.append(item)
        item *= length
    return tuple(reversed(strides))


@functools.lru_cache(256)
def geometry_of(format: str, width: int, height: int, pitch: int = 0) -> Geometry:
    """Of a frame whose planes follow one another. A pitch of 0 means no padding."""
    info = _core.format_info(format)
    dtype = dtype_of(format)
    if info.name in _YUV422 and width % 2:
        raise BufferError(f"{width}x{height} {format} has no shape, as its width is odd")
    if info.channels > 1:
        shape: Numbers = (height, width, info.channels)
    elif info.subsampled:
        if width % 2 or height % 2:
            raise BufferError(f"{width}x{height} {format} has no shape, as a side is odd")
        shape = (height * 3 // 2, width)
    elif info.planes > 1:
        shape = (info.planes, height, width)
    else:
        row = -(-width // info.group_samples) * info.group_bytes // dtype.itemsize
        shape = (height, min(row, pitch or row))
    strides = contiguous_strides(shape, dtype.itemsize)
    return Geometry(shape, (pitch, *strides[1:]) if pitch and info.planes == 1 else strides, dtype)


@functools.lru_cache(256)
def layout_of(
    shape: Numbers,
    strides: Numbers | None,
    dtype: Dtype | str,
    format: str | None,
    colour: _core.Colour,
    size: Size | None = None,
) -> Layout:
    """The formats "rgb" and "bgr" take their sample type and channel axis from the array.

    With a size the rows may be padded, and may be given as bytes.
    """
    if strides is None:
        strides = contiguous_strides(shape, 1 if isinstance(dtype, str) else dtype.itemsize)
    expect(str, format=format)
    if format is None and _channel_axis(shape, (3, 4), (3,)) is None:
        raise ArgumentError(
            f"an array of shape {shape} is not RGB, so name its format: a mosaic such as "
            "'BayerBG8', 'gray8' or 'nv12'"
        )
    if 0 in shape[-2:] or (len(shape) > 3 and shape[-3] == 0):
        raise ArgumentError(f"expected some pixels, and the array is {shape}")
    name = _core.format_info("rgb" if format is None else format).name
    as_rows = size is not None and len(shape) == 2 and _core.format_info(name).planes == 1
    find = _rows_layout
    if name in _RGB and not as_rows:
        find = _rgb_layout
    elif name in _YUV422:
        find = _yuv422_layout
    name, width, height, batch, planes, ragged = find(shape, strides, dtype, name, size)
    reaches = [max(length - 1, 0) * step for length, step in zip(shape, strides, strict=True)]
    span = sum(min(reach, 0) for reach in reaches), sum(max(reach, 0) for reach in reaches) + 1
    if planes is None:
        return Layout(name, width, height, batch, None, span)
    spec = _core.Spec(name, width, height, colour, _core.Memory.host, 0)
    placement = _core.Placement(spec, planes, batch[0] if batch else 1, strides[0])
    return Layout(name, width, height, batch, placement, span, ragged=ragged)


def _require_dtype(dtype: Dtype | str, allowed: list[Dtype], format: str) -> Dtype:
    if not isinstance(dtype, str) and dtype in allowed:
        return dtype
    # What such numbers stand for is not known, so converting them here could only guess.
    if dtype == np.uint8 and allowed[0].itemsize == 2 and format not in _RGB:
        advice = "if these are the bytes of its rows, give size=(width, height)"
    elif format in ("rgb", "bgr"):
        advice = "convert it to uint8 from 0 to 255, or to floats from 0 to 1"
    else:
        info = _core.format_info(format)
        white = 1 if info.floating else 2**info.sample_bits - 1
        plain = info.sample_bytes and not info.subsampled and "shift" not in format
        advice = f"convert it to {allowed[0]}" + (f" from 0 to {white}" if plain else "")
    expected = " or ".join(map(str, allowed))
    raise ArgumentError(f"expected {format} as {expected}, and the array is {dtype}; {advice}")


def _either_order(stored: Dtype) -> list[Dtype]:
    """Big-endian samples are read as they are stored, whichever byte order the dtype states."""
    return list(dict.fromkeys([stored.newbyteorder("<"), stored]))


def _is_aligned(length: int, needed: int, most: int) -> bool:
    """Whether `length` is `needed`, rounded up to a multiple of a power of two up to `most`."""
    return 0 <= length - needed < min(length & -length, most)


def _wrong_size(shape: Numbers, format: str, size: Size) -> ArgumentError:
    return ArgumentError(
        f"expected {size[0]}x{size[1]} {format}, whose rows may be padded a little, and the array "
        f"is {shape}"
    )


def _wrong_shape(shape: Numbers, format: str, expected: str) -> ArgumentError:
    return ArgumentError(
        f"expected {format} in the shape {expected}, or a batch of those, and the array is {shape}"
    )


def _channel_axis(shape: Numbers, last: Numbers, first: Numbers) -> int | None:
    """`last` and `first` are the channel counts allowed for channels-last and channels-first."""
    if len(shape) not in (3, 4):
        return None
    return -1 if shape[-1] in last else -3 if shape[-3] in first else None


def _rgb_layout(
    shape: Numbers, strides: Numbers, given: Dtype | str, format: str, size: Size | None
) -> _Found:
    kind = _RGB[format]
    adapts = format in ("rgb", "bgr")
    types = [dtype_of(name) for name in ("rgb", "rgb16", "rgb_f16", "rgb_f32")]
    # The library has no doubles, so such an array gets no placement, and its copy has floats.
    doubles = isinstance(given, np.dtype) and given == np.float64
    doubles = doubles and (adapts or kind.dtype == np.float32)
    if doubles:
        dtype = types[-1]
    elif adapts:
        dtype = _require_dtype(given, types, format)
    else:
        dtype = kind.dtype
        _require_dtype(given, _either_order(dtype), format)
    last = (3, 4) if adapts and dtype == np.uint8 else () if kind.planar else (kind.channels,)
    axis = _channel_axis(shape, last, (3,) if adapts or kind.planar else ())
    if axis is None:
        ways = [f"(H, W, {kind.channels})"] * bool(last) + ["(3, H, W)"] * (adapts or kind.planar)
        raise _wrong_shape(shape, format, " or ".join(ways))

    # The strides say how the samples really lie, whatever the order of the axes.
    axes = (-3, -2, -1) if axis == -1 else (-2, -1, -3)
    height, width, channels = (shape[i] for i in axes)
    pitch, across, between = (strides[i] for i in axes)
    item = 8 if doubles else dtype.itemsize
    if size is not None:
        pixel = channels * item if axis == -1 else item
        padded = _is_aligned(width, size[0], 64) or _is_aligned(width * pixel, size[0] * pixel, 256)
        if height != size[1] or not padded:
            raise _wrong_size(shape, format, size)
        width = size[0]
    order, offsets = kind.order, None
    if across == item:
        kind = _Rgb("rgb", dtype, channels, planar=True)
        offsets = [between * order.index(colour) for colour in "rgb"]
    elif across == channels * item and between == item:
        kind, offsets = _Rgb(order, dtype, channels, planar=False), [0]
    elif across == 3 * item and between == -item and channels == 3:
        kind, offsets = _Rgb(order[::-1], dtype, 3, planar=False), [2 * between]
    usable = offsets is not None and kind in _RGB_NAMES and pitch >= width * across
    planes = [(offset, pitch) for offset in offsets or ()] if usable and not doubles else None
    return _Found(_RGB_NAMES.get(kind, format), width, height, shape[:-3], planes)


def _rows_layout(
    shape: Numbers, strides: Numbers, given: Dtype | str, format: str, size: Size | None
) -> _Found:
    """For mosaics, grey, YCbCr and the bytes of RGB rows: arrays with no axis for channels."""
    info = _core.format_info(format)
    allowed = _either_order(dtype_of(format))
    if size is not None and np.dtype(np.uint8) not in allowed:
        allowed.append(np.dtype(np.uint8))
    item = _require_dtype(given, allowed, format).itemsize
    whole = shape
    single = len(shape) - 1 if len(shape) > 2 and shape[-1] == 1 else 1
    if len(shape) > 2 and shape[single] == 1 and (single > 1 or len(shape) == 4):
        shape, strides = (part[:single] + part[single + 1 :] for part in (shape, strides))

    if info.subsampled:
        expected = "(H * 3 / 2, W) with H and W even"
    else:
        expected = "(H, W)" if info.sample_bytes else "(H, bytes of a row)"
    fits = len(shape) == 2 or (len(shape) == 3 and shape[-1] not in (3, 4))
    # Interleaved chroma has the luma's pitch, whatever that is.
    halved = shape[-1:] if size is None or info.planes == 3 else size[:1]
    if not fits or (info.subsampled and (shape[-2] % 3 or halved[0] % 2)):
        raise _wrong_shape(whole, format, expected)

    (rows, columns), (pitch, across) = shape[-2:], strides[-2:]
    width = columns * item // info.group_bytes * info.group_samples
    height = rows // 3 * 2 if info.subsampled else rows
    if size is not None:
        if height != size[1] or not _holds_row(columns * item, size[0], format):
            raise _wrong_size(whole, format, size)
        width = size[0]
    ragged = size is None and columns * item % info.group_bytes != 0
    # Two of I420's chroma rows share one row of the array, so it cannot be padded.
    rows_fit = pitch == columns * item if info.planes == 3 else pitch >= columns * item
    planes = [(0, pitch)] if across == item and rows_fit else None
    return _Found(format, width, height, shape[:-2], planes, ragged)


def _yuv422_layout(
    shape: Numbers, strides: Numbers, given: Dtype | str, format: str, size: Size | None
) -> _Found:
    """(H, W, 2) as in OpenCV, or (H, bytes of a row) as a driver gives them."""
    if len(shape) not in (2, 3, 4) or (len(shape) == 4 and shape[-1] != 2):
        raise _wrong_shape(shape, format, "(H, W, 2) or (H, bytes of a row)")
    _require_dtype(given, [dtype_of(format)], format)
    whole, interleaved = shape, strides[-1] == 1
    if len(shape) > 2 and shape[-1] == 2:
        interleaved = strides[-2:] == (2, 1)
        shape, strides = (*shape[:-2], 2 * shape[-2]), strides[:-1]
    (height, row), pitch = shape[-2:], strides[-2]
    if size is None and row % 4:
        raise _wrong_shape(whole, format, "(H, W, 2) or (H, W * 2) with W even")
    width = row // 2 if size is None else size[0]
    if size is not None and (height != size[1] or not _holds_row(row, width + width % 2, format)):
        raise _wrong_size(whole, format, size)
    planes = [(0, pitch)] if interleaved and pitch >= row else None
    return _Found(format, width, height, shape[:-2], planes)


def _holds_row(length: int, width: int, format: str) -> bool:
    """More padding than a driver would add means a wider picture, which must not be cropped."""
    info = _core.format_info(format)
    if format.endswith("_pfnc"):
        needed = -(-width * info.sample_bits // 8)
    else:
        needed = -(-width * info.channels // info.group_samples) * info.group_bytes
    return 0 <= length - needed < min(256, max(needed, 64)) or _is_aligned(length, needed, 4096)
