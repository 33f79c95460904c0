"""Raw, RGB or YCbCr arrays in; pictures out."""

from __future__ import annotations

import atexit
import functools
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, overload

from numpy.typing import NDArray

from . import _core
from ._core import Colour, DevelopOptions, Pictures
from ._frame import Frame, Spares
from ._layout import Layout, Numbers, Size, geometry_of, layout_of
from ._libraries import Library, library_of
from ._notices import Notices
from ._options import (
    CPU,
    Look,
    Matrix,
    Range,
    developed_size,
    to_colour,
    to_look,
    to_options,
    to_size,
    with_calibrations,
)
from ._protocols import stream_number
from ._reports import ArgumentError

if TYPE_CHECKING:
    from typing_extensions import Unpack

_NEUTRAL = to_options({})


class _TorchTensor(Protocol):
    """These two name no library, as none need be installed."""

    @property
    def is_cuda(self) -> bool: ...
    def data_ptr(self) -> int: ...


class _CuPyArray(Protocol):
    def reduced_view(self) -> Any: ...


# What comes back as its own type.
Native = TypeVar("Native", bound="Frame | _TorchTensor | _CuPyArray")
Out = TypeVar("Out")


@functools.lru_cache(64)
def _plan_result(
    source: Layout, to: str, colour: Colour, options: DevelopOptions
) -> tuple[Numbers, Any, Layout]:
    if not isinstance(to, str):
        raise TypeError(f"to is {to!r}; expected the name of a format")
    shape, _, dtype = geometry_of(
        to, *developed_size(source.format, (source.width, source.height), to, options)
    )
    shape = source.batch + shape
    return shape, dtype, layout_of(shape, None, dtype, to, colour)


@functools.lru_cache(64)
def _require_fit(source: Layout, out: Layout, options: DevelopOptions) -> None:
    width, height = developed_size(
        source.format, (source.width, source.height), out.format, options
    )
    if (out.count, out.width, out.height) != (source.count, width, height):
        raise ArgumentError(
            f"expected out to hold {source.count} of {width}x{height}, and it holds "
            f"{out.count} of {out.width}x{out.height}"
        )


def _may_overlap(one: Pictures, other: Pictures) -> bool:
    apart = other.address - one.address
    (first, end), (other_first, other_end) = one.layout.span, other.layout.span
    return first < apart + other_end and apart + other_first < end


@functools.cache
def _colour_of(matrix: Matrix | None, range: Range | None) -> Colour:
    return to_colour("auto" if matrix is None else matrix, "limited" if range is None else range)


class _Engine:
    """A developer of the library's, and the frames for results that no array library can hold."""

    def __init__(self, *, separately: bool) -> None:
        """With `separately`, what is automatic is measured in each picture by itself."""
        self._core = _core.Developer(_NEUTRAL)
        self._separately = separately
        self._spares = functools.lru_cache(4)(Spares)
        self._notices = Notices()
        self._has_developed = False

    def develop(
        self,
        raw: Any,
        format: str | None,
        size: Size | None,
        to: str,
        out: Any,
        stream: Any,
        matrix: Matrix | None,
        range: Range | None,
        look: Look,
    ) -> Any:
        colour = _colour_of(matrix, range)
        if stream is not None:
            stream = stream_number(stream)
        library = library_of(type(raw))
        source = library.read(raw, format, colour, stream, size)
        given = source.layout
        if given.ragged:
            self._notices.padded_rows(given)
        if matrix or range:
            self._notices.check_colour(source, to, out, matrix, range)
        options = to_options(look, given.tags) if look or given.tags else _NEUTRAL
        self._has_developed = True
        if out is None:
            target = self._new_result(library, source, to, colour, options)
            if stream and source.device == CPU:
                self._notices.unused_stream()
            self._core.develop_all(source, target, options, self._separately, stream)
            return target.array

        theirs = library_of(type(out))
        target = theirs.borrow(out, to, colour, stream)
        if not target.writable:
            raise ArgumentError("out is read-only, or requires a gradient")
        _require_fit(given, target.layout, options)
        if stream and source.device == target.device == CPU:
            self._notices.unused_stream()
        if _may_overlap(source, target):
            source = library.read(library.compact(source), format, colour, stream, size)
        if target.layout.placement is None and target.address:
            compact = theirs.borrow(theirs.compact(target), to, colour, stream)
            self._core.develop_all(source, compact, options, self._separately, stream)
            target.array[...] = compact.array
        else:
            self._core.develop_all(source, target, options, self._separately, stream)
        return out

    def measured(self) -> Look | None:
        return to_look(self._core.measured()) if self._has_developed else None

    def _new_result(
        self, library: Library, source: Pictures, to: str, colour: Colour, options: DevelopOptions
    ) -> Pictures:
        shape, dtype, layout = _plan_result(source.layout, to, colour, options)
        if made := library.empty(source, shape, dtype):
            return _core.of_result(source, layout.placement, *made)
        if layout.batch:
            raise ArgumentError("a batch from this library needs out= for its result")
        frame = self._spares(
            layout.format, layout.width, layout.height, colour, source.device
        ).take()
        return _core.of_frame(layout, frame, frame._handle, source.device)


class _ThisThread(threading.local):
    def __init__(self) -> None:
        self.start_afresh()

    def start_afresh(self) -> None:
        self.engine = _Engine(separately=True)


_this_thread = _ThisThread()
# A developer logs the results of its pending GPU checks when it is destroyed, so that must happen
# while logging still works.
atexit.register(_this_thread.start_afresh)


@overload
def develop(
    raw: NDArray[Any],
    format: str | None = None,
    *,
    size: Sequence[int] | None = None,
    to: str = "rgb",
    out: None = None,
    stream: Any = None,
    matrix: Matrix | None = None,
    range: Range | None = None,
    **look: Unpack[Look],
) -> NDArray[Any]: ...
@overload
def develop(  # type: ignore[overload-overlap]
    raw: Native,
    format: str | None = None,
    *,
    size: Sequence[int] | None = None,
    to: str = "rgb",
    out: None = None,
    stream: Any = None,
    matrix: Matrix | None = None,
    range: Range | None = None,
    **look: Unpack[Look],
) -> Native: ...
@overload
def develop(
    raw: object,
    format: str | None = None,
    *,
    size: Sequence[int] | None = None,
    to: str = "rgb",
    out: None = None,
    stream: Any = None,
    matrix: Matrix | None = None,
    range: Range | None = None,
    **look: Unpack[Look],
) -> NDArray[Any] | Frame: ...
@overload
def develop(
    raw: object,
    format: str | None = None,
    *,
    size: Sequence[int] | None = None,
    to: str = "rgb",
    out: Out,
    stream: Any = None,
    matrix: Matrix | None = None,
    range: Range | None = None,
    **look: Unpack[Look],
) -> Out: ...
def develop(
    raw: Any,
    format: str | None = None,
    *,
    size: Sequence[int] | None = None,
    to: str = "rgb",
    out: Any = None,
    stream: Any = None,
    matrix: Matrix | None = None,
    range: Range | None = None,
    **look: Unpack[Look],
) -> Any:
    """Develops a picture, or a batch of them, where it is.

    The result is a NumPy array, a PyTorch tensor, a CuPy array or a Frame, as `raw` is. GPU work
    is queued on that library's current stream, like one of its own operations.

    Args:
        raw: an array of any library that has DLPack or __cuda_array_interface__, or a Frame.
        format: that of `raw`, such as "BayerBG8", "SRGGB12P" or "nv12". RGB needs none.
        size: the width and height of `raw`, if its rows are padded or are given as bytes.
        to: that of the result, such as "bgr", "rgb_planar_f16" or "nv12".
        out: an array to fill and return. With "rgb" or "bgr", its shape and type choose the layout.
        stream: another CUDA stream to work on.
        matrix, range: of YCbCr arrays, by default "bt709" ("bt601" for YUYV and UYVY) and
            "limited". A Frame has its own.
        look: see Look. What is automatic is measured in each picture by itself.
    """
    if look.get("denoise"):
        raise ArgumentError("denoise works over a camera's frames; give them to a Developer")
    sides = None if size is None else to_size(size)
    return _this_thread.engine.develop(raw, format, sides, to, out, stream, matrix, range, look)


class Developer:
    """`develop` for the frames of one camera: what is automatic follows them smoothly."""

    def __init__(
        self,
        format: str | None = None,
        *,
        size: Sequence[int] | None = None,
        to: str = "rgb",
        matrix: Matrix | None = None,
        range: Range | None = None,
        **look: Unpack[Look],
    ) -> None:
        for name in filter(None, (format, to)):
            _core.format_info(name)
        self._format, self._to, self._look = format, to, with_calibrations(look)
        self._size = None if size is None else to_size(size)
        self._matrix, self._range = matrix, range
        _colour_of(matrix, range)
        self._engine = _Engine(separately=False)
        to_options(look)

    def __reduce__(self) -> tuple[Callable[[], Developer], tuple[()]]:
        """The copy has the same settings, and measures what is automatic afresh."""
        again = functools.partial(
            type(self),
            self._format,
            size=self._size,
            to=self._to,
            matrix=self._matrix,
            range=self._range,
            **self._look,
        )
        return again, ()

    @overload
    def __call__(
        self, raw: NDArray[Any], *, out: None = None, stream: Any = None
    ) -> NDArray[Any]: ...
    @overload
    def __call__(self, raw: Native, *, out: None = None, stream: Any = None) -> Native: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(
        self, raw: object, *, out: None = None, stream: Any = None
    ) -> NDArray[Any] | Frame: ...
    @overload
    def __call__(self, raw: object, *, out: Out, stream: Any = None) -> Out: ...
    def __call__(self, raw: Any, *, out: Any = None, stream: Any = None) -> Any:
        return self._engine.develop(
            raw,
            self._format,
            self._size,
            self._to,
            out,
            stream,
            self._matrix,
            self._range,
            self._look,
        )

    def measured(self) -> Look | None:
        """Keywords that reproduce the latest picture's look, with nothing left automatic.

        It is None before the first picture.
        """
        return self._engine.measured()
