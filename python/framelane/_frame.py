"""Frames that framelane owns, and how other libraries get at them."""

from __future__ import annotations

import collections
import itertools
import sys
import weakref
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._identity import Identity, from_numbers
from ._layout import Dtype, Geometry, dtype_of, geometry_of
from ._options import CPU, Tags
from ._protocols import (
    DLPACK_CPU,
    DLPACK_CUDA,
    DLPACK_KINDS,
    LEGACY_STREAM,
    PER_THREAD_STREAM,
    Interface,
)
from ._reports import ArgumentError, TimeLimitError

_UNORDERED = -1


class _Export:
    """Lives as long as another library's array of a frame, and keeps what that needs."""

    __slots__ = ("__weakref__", "address", "frame", "stream", "stream_owner")

    def __init__(self, frame: Frame, address: int, stream: int | None) -> None:
        self.frame, self.address, self.stream = frame, address, stream
        self.stream_owner = frame._stream_owner(stream)


class Frame:
    """A picture on the host or a GPU. Take it with `from_dlpack` or `numpy.asarray`.

    Neither copies it. Its memory is used again only once the frame and every array made of it have
    gone, and the GPU has run what was queued on each array's stream.
    """

    __slots__ = ("__weakref__", "_exports", "_give_back", "_handle", "_spec", "_tags", "_view")

    def __init__(self, handle: _core.Frame, give_back: Callable[[], object] | None = None) -> None:
        """Frames come from a Source, or from developing."""
        self._give_back = give_back
        self._handle = handle
        self._spec = handle.spec
        self._tags: Tags = ()
        self._view: Geometry | None = None  # The array that its bytes are, if it holds a Batch.
        self._exports: list[weakref.ref[_Export]] = []  # Those on a GPU.

    def __del__(self) -> None:
        if hasattr(self, "_spec"):
            self._handle.release()
            if self._give_back:
                self._give_back()

    def __copy__(self) -> Frame:
        return self._copied(self._spec.device)

    def __deepcopy__(self, _: object) -> Frame:
        return self.__copy__()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Frame cannot be pickled; pickle numpy.asarray(frame)")

    def __repr__(self) -> str:
        return "<framelane.Frame {}x{} {} on {}>".format(*self.size, self.format, self.device)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height, in pixels."""
        return self._spec.width, self._spec.height

    @property
    def format(self) -> str:
        return self._spec.format

    @property
    def device(self) -> str:
        """Either "cpu" or "cuda:N"."""
        return "cpu" if self._spec.device == CPU else f"cuda:{self._spec.device}"

    @property
    def matrix(self) -> str:
        """This and `range` describe YCbCr pixels."""
        matrix = self._spec.colour.matrix
        return "bt709" if matrix is _core.Matrix.auto else matrix.name

    @property
    def range(self) -> str:
        return self._spec.colour.range.name

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the array that the frame becomes."""
        return (self._view or geometry_of(self.format, *self.size)).shape

    @property
    def dtype(self) -> Dtype:
        return np.dtype(self._view.dtype) if self._view else dtype_of(self.format)

    @property
    def timestamp(self) -> int | None:
        """When it was captured, in nanoseconds."""
        return self._handle.stamp[0]

    @property
    def sequence(self) -> int:
        """The frame's number. A camera's numbers skip the frames that were lost."""
        return self._handle.stamp[1]

    @property
    def identity(self) -> Identity:
        return from_numbers(self._handle.identity)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self._spec.device != CPU:
            if copy is False:
                raise ValueError(f"the frame is on {self.device}, and NumPy needs a copy")
            return self._copied(CPU).__array__(dtype)
        access = self._handle.read(None)
        array = np.asarray(Interface((self, access), access.address, self._geometry(access), True))
        return array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))

    def __dlpack_device__(self) -> tuple[int, int]:
        return (DLPACK_CPU, 0) if self._spec.device == CPU else (DLPACK_CUDA, self._spec.device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        place, number = self.__dlpack_device__() if dl_device is None else dl_device
        moves = (place, number) != self.__dlpack_device__()
        if place not in (DLPACK_CPU, DLPACK_CUDA) or (moves and copy is False):
            raise BufferError(f"the frame is on {self.device}, not on DLPack's {dl_device}")
        if not self.dtype.isnative:
            raise BufferError(f"DLPack has no big-endian words; develop the {self.format} frame")
        if place == DLPACK_CUDA and stream is not None and (stream == 0 or stream < _UNORDERED):
            raise ArgumentError(f"DLPack has no stream {stream}; the default one is 1 or None")
        frame = self._copied(CPU if place == DLPACK_CPU else number) if moves or copy else self
        versioned = max_version is not None and max_version[0] >= 1
        return frame._export(stream, versioned, copied=frame is not self)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self._spec.device == CPU:
            raise AttributeError("a frame on the host has no __cuda_array_interface__")
        self._leave_pool()
        access = self._handle.read(LEGACY_STREAM)
        interface = Interface(self, access.address, self._geometry(access), True)
        return {**interface.__array_interface__, "stream": LEGACY_STREAM}

    def _export(self, stream: int | None, versioned: bool, copied: bool) -> Any:
        if self._spec.device == CPU:
            stream = None
        else:
            # The deleter cannot record the end of the work if there is no stream, or if it is
            # another thread's per-thread default stream.
            if stream in (_UNORDERED, PER_THREAD_STREAM):
                self._leave_pool()
            stream = LEGACY_STREAM if stream in (None, _UNORDERED) else stream
        access = self._handle.read(stream)
        shape, strides, _ = self._geometry(access)
        item = self.dtype.itemsize
        export = _Export(self, access.address, stream)
        if stream is not None:
            self._exports = [*(ref for ref in self._exports if ref()), weakref.ref(export)]
        return _core.export(
            access,
            shape,
            [step // item for step in strides or ()],
            (DLPACK_KINDS[self.dtype.kind], 8 * item),
            self.__dlpack_device__(),
            export,
            versioned,
            copied,
        )

    def _await_exports(self) -> None:
        """Its arrays count as reads, but their owners may have queued writes to them."""
        if not self._exports:
            return
        _core.run_errands()
        living = [export for ref in self._exports if (export := ref())]
        for export in living:
            _core.wait_for_stream(export.address, export.stream)
        if not living:  # Each deleter has recorded the end of its array's work.
            self._handle.wait()
            self._exports = []

    def _stream_owner(self, stream: int | None) -> object:
        """Keeps CuPy from destroying the stream before the deleter records an event on it."""
        if stream is None or stream <= PER_THREAD_STREAM or "cupy" not in sys.modules:
            return None
        return sys.modules["cupy"].cuda.get_current_stream(self._spec.device)

    def _leave_pool(self) -> None:
        """Stops reuse, for a use whose end we cannot see. Freeing then waits for the whole GPU."""
        self._give_back = None

    def _geometry(self, access: _core.Access) -> Geometry:
        return self._view or geometry_of(self.format, *self.size, access.pitch)

    def _copied(self, device: int) -> Frame:
        copy = Spares(self.format, *self.size, self._spec.colour, device).take()
        self._await_exports()
        _core.copy(self._handle, copy._handle, None)
        copy._tags, copy._view = self._tags, self._view
        return copy


class Spares:
    """Frames of one kind: as many as the caller keeps, and a few for the GPU to catch up with."""

    def __init__(
        self,
        format: str,
        width: int,
        height: int,
        colour: _core.Colour,
        device: int,
        *,
        pinned: bool = False,
        backlog: int = 4,
    ) -> None:
        """With `pinned`, they are in host memory that is page-locked for that GPU."""
        memory = "host" if device == CPU else "pinned" if pinned else "device"
        self.spec = _core.Spec(format, width, height, colour, _core.Memory[memory], max(device, 0))
        self._backlog = backlog
        # Each frame has a pool of its own, which knows when the GPU is done with the frame, and can
        # be freed alone.
        self._returned: collections.deque[_core.Pool] = collections.deque()

    def take(self) -> Frame:
        """Waits only for work that is under way, never for a frame that the caller holds."""
        _core.run_errands()
        for limit in itertools.chain([0], itertools.repeat(1)):
            for _ in range(min(len(self._returned), self._backlog)):
                if frame := self._take_oldest(limit):
                    return frame
            if len(self._returned) < self._backlog:
                break
        return self._take_from(_core.Pool(self.spec, 1), 0)

    def clear(self) -> None:
        self._returned.clear()

    def _take_oldest(self, milliseconds: int) -> Frame | None:
        try:
            oldest = self._returned.popleft()
        except IndexError:  # Another thread was quicker.
            return None
        try:
            return self._take_from(oldest, milliseconds)
        except TimeLimitError:
            self._returned.append(oldest)
            return None

    def _take_from(self, pool: _core.Pool, milliseconds: int) -> Frame:
        returned = self._returned
        return Frame(pool.acquire(milliseconds), lambda: returned.append(pool))
