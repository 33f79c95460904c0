"""Borrowing the arrays of NumPy, PyTorch and CuPy, and of any library by the two protocols.

It imports neither PyTorch nor CuPy: whoever has one of their arrays has done that already. Most of
a call's time on the host is spent here, so all that a shape and strides decide is looked up.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._core import Colour, Pictures
from ._frame import Frame
from ._layout import Geometry, Layout, Numbers, Size, layout_of
from ._options import CPU, Tags
from ._protocols import (
    DLPACK_CPU,
    DLPACK_CUDA,
    DLPACK_KINDS,
    DLPACK_MANAGED,
    DLPACK_PINNED,
    LEGACY_STREAM,
    Interface,
)
from ._reports import ArgumentError


class Library:
    """The base is for libraries that we know only by DLPack or __cuda_array_interface__."""

    def borrow(
        self,
        array: Any,
        format: str | None,
        colour: Colour,
        stream: int | None,
        size: Size | None = None,
    ) -> Pictures:
        """If no frame can have the array's strides and type, its layout has no placement."""
        if hasattr(array, "__dlpack__"):
            return _by_dlpack(array, format, colour, stream, size)
        if (interface := getattr(array, "__cuda_array_interface__", None)) is not None:
            return _by_cuda_interface(array, interface, format, colour, stream, size)
        if isinstance(array, memoryview) or any(
            hasattr(array, name) for name in ("__array_interface__", "__array__")
        ):
            return _NUMPY.borrow(np.asarray(array), format, colour, stream, size)
        raise TypeError(f"expected an array or a framelane.Frame, not {type(array).__name__}")

    def read(
        self,
        array: Any,
        format: str | None,
        colour: Colour,
        stream: int | None,
        size: Size | None = None,
    ) -> Pictures:
        pictures = self.borrow(array, format, colour, stream, size)
        if pictures.layout.placement is None:
            return self.borrow(self.compact(pictures), format, colour, stream, size)
        return pictures

    def empty(self, like: Pictures, shape: Numbers, dtype: Any) -> tuple[Any, int] | None:
        """A new array and its address, unless this library cannot be asked for one."""
        if like.device != CPU:
            return None
        array = np.empty(shape, dtype)
        return array, array.__array_interface__["data"][0]

    def compact(self, pictures: Pictures) -> Any:
        """A contiguous copy, with floats in place of doubles."""
        if pictures.device != CPU:
            raise ArgumentError(
                "this array would have to be copied, as it is float64, it overlaps out, or its "
                "rows do not run downwards with their pixels side by side; make a contiguous copy, "
                "with float32 in place of float64"
            )
        return _compact(pictures.array)


def _compact(array: Any) -> Any:
    return array.astype(np.float32 if array.dtype == np.float64 else array.dtype, order="C")


class _Frames(Library):
    def borrow(
        self,
        array: Any,
        format: str | None,
        colour: Colour,
        stream: int | None,
        size: Size | None = None,
    ) -> Pictures:
        spec = array._spec
        if format is not None and _core.format_info(format).name != spec.format:
            raise ArgumentError(f"expected {format}, and the frame is {spec.format}")
        if size is not None and size != array.size:
            raise ArgumentError("expected {}x{}, and the frame is {}x{}".format(*size, *array.size))
        array._await_exports()
        layout = _frame_layout(spec.format, spec.width, spec.height, array._tags)
        return _core.of_frame(layout, array, array._handle, spec.device)

    read = borrow

    def empty(self, like: Pictures, shape: Numbers, dtype: Any) -> None:
        return None


@functools.lru_cache(64)
def _frame_layout(format: str, width: int, height: int, tags: Tags) -> Layout:
    return Layout(format, width, height, (), None, tags=tags)


class _NumPy(Library):
    def borrow(
        self,
        array: Any,
        format: str | None,
        colour: Colour,
        stream: int | None,
        size: Size | None = None,
    ) -> Pictures:
        layout = layout_of(array.shape, array.strides, array.dtype, format, colour, size)
        return _core.of_numpy(layout, layout.placement, array)


class _CuPy(Library):
    def __init__(self) -> None:
        self._cupy = sys.modules["cupy"]
        self._current_stream = self._cupy.cuda.get_current_stream

    def borrow(
        self,
        array: Any,
        format: str | None,
        colour: Colour,
        stream: int | None,
        size: Size | None = None,
    ) -> Pictures:
        layout = layout_of(array.shape, array.strides, array.dtype, format, colour, size)
        data = array.data
        current = self._current_stream(data.device_id).ptr or LEGACY_STREAM
        return _core.of_array(
            layout, layout.placement, array, data.ptr, True, data.device_id, current
        )

    def empty(self, like: Pictures, shape: Numbers, dtype: Any) -> tuple[Any, int]:
        array = self._cupy.ndarray(shape, dtype)
        if array.data.device_id != like.device:
            with like.array.device:
                array = self._cupy.ndarray(shape, dtype)
        return array, array.data.ptr

    def compact(self, pictures: Pictures) -> Any:
        return _compact(pictures.array)


class _PyTorch(Library):
    def __init__(self) -> None:
        torch = self._torch = sys.modules["torch"]
        names = ("uint8", "uint16", "float16", "float32", "float64")
        self._theirs = {
            np.dtype(name): getattr(torch, name) for name in names if hasattr(torch, name)
        }
        self._layout_of = functools.lru_cache(256)(self._find_layout)
        # The public way takes several microseconds.
        self._current_stream = getattr(
            torch._C,
            "_cuda_getCurrentRawStream",
            lambda device: torch.cuda.current_stream(device).cuda_stream,
        )

    def _find_layout(
        self,
        shape: Numbers,
        steps: Numbers,
        dtype: Any,
        format: str | None,
        colour: Colour,
        size: Size | None,
    ) -> Layout:
        ours = next((ours for ours, theirs in self._theirs.items() if theirs == dtype), None)
        if ours is None:
            return layout_of(tuple(shape), None, str(dtype), format, colour, size)
        strides = tuple(ours.itemsize * step for step in steps)
        return layout_of(tuple(shape), strides, ours, format, colour, size)

    def borrow(
        self,
        array: Any,
        format: str | None,
        colour: Colour,
        stream: int | None,
        size: Size | None = None,
    ) -> Pictures:
        layout = self._layout_of(array.shape, array.stride(), array.dtype, format, colour, size)
        if array.is_cuda:
            device = array.get_device()
            current = self._current_stream(device) or LEGACY_STREAM
        elif array.is_cpu:
            device, current = CPU, None
        else:
            raise ArgumentError(f"expected a tensor on 'cpu' or 'cuda', not on '{array.device}'")
        writable = not array.requires_grad
        return _core.of_array(
            layout, layout.placement, array, array.data_ptr(), writable, device, current
        )

    def empty(self, like: Pictures, shape: Numbers, dtype: Any) -> tuple[Any, int]:
        if dtype not in self._theirs:
            raise ArgumentError(f"this PyTorch has no tensors of {dtype}")
        array = like.array.new_empty(shape, dtype=self._theirs[dtype])
        return array, array.data_ptr()

    def compact(self, pictures: Pictures) -> Any:
        torch, array = self._torch, pictures.array.detach()
        dtype = torch.float32 if array.dtype == torch.float64 else array.dtype
        return array.to(dtype, memory_format=torch.contiguous_format, copy=True)


_NUMPY = _NumPy()


@functools.lru_cache(64)
def _library_of(kind: type) -> Library:
    if issubclass(kind, np.ndarray):
        return _NUMPY
    if issubclass(kind, Frame):
        return _Frames()
    if "torch" in sys.modules and issubclass(kind, sys.modules["torch"].Tensor):
        return _PyTorch()
    if "cupy" in sys.modules and issubclass(kind, sys.modules["cupy"].ndarray):
        return _CuPy()
    return Library()


library_of: Callable[[type], Library] = _library_of


def _by_dlpack(
    array: Any, format: str | None, colour: Colour, stream: int | None, size: Size | None = None
) -> Pictures:
    place, device = array.__dlpack_device__()
    on_gpu = place in (DLPACK_CUDA, DLPACK_MANAGED)
    if not on_gpu and place not in (DLPACK_CPU, DLPACK_PINNED):
        raise ArgumentError(f"expected an array on the host or a CUDA device, not on {place!r}")
    ours = (stream or LEGACY_STREAM) if on_gpu else None
    try:
        capsule = array.__dlpack__(stream=ours, max_version=(1, 0))
    except TypeError:
        capsule = array.__dlpack__(stream=ours)
    tensor = _core.Import(capsule)

    code, bits, lanes = tensor.dtype
    kind = next((kind for kind, known in DLPACK_KINDS.items() if known == code), None)
    known = kind is not None and lanes == 1 and bits in (8, 16, 32, 64)
    dtype = np.dtype(f"{kind}{bits // 8}") if known else f"DLPack's type {tensor.dtype}"
    strides = tuple(step * bits // 8 for step in tensor.strides) or None
    geometry = Geometry(tuple(tensor.shape), strides, dtype)
    layout = layout_of(*geometry, format, colour, size)
    address, writable = tensor.address, not tensor.read_only
    if not on_gpu:
        seen = np.asarray(Interface(tensor, address, geometry, writable))
        return _core.of_array(layout, layout.placement, seen, address, writable)
    if place == DLPACK_MANAGED:  # DLPack gives managed memory the device 0, wherever it is.
        device = _core.gpu_holding(address)
    unknown_stream = stream is None
    return _core.of_array(
        layout, layout.placement, tensor, address, writable, device, ours, unknown_stream
    )


def _by_cuda_interface(
    array: Any,
    interface: dict[str, Any],
    format: str | None,
    colour: Colour,
    stream: int | None,
    size: Size | None = None,
) -> Pictures:
    if interface.get("mask") is not None:
        raise ArgumentError("expected an array without a mask")
    if interface.get("stream") == 0:
        raise ArgumentError("__cuda_array_interface__ may not name stream 0; use 1 or 2")
    strides = tuple(interface.get("strides") or ()) or None
    dtype = np.dtype(interface["typestr"])
    layout = layout_of(tuple(interface["shape"]), strides, dtype, format, colour, size)
    address, read_only = interface["data"]
    named = interface.get("stream") or stream
    place = _core.gpu_holding(address), named or LEGACY_STREAM, named is None
    return _core.of_array(layout, layout.placement, array, address, not read_only, *place)
