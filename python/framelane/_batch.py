"""Several frames in one array."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator
from typing import Any, NoReturn

from numpy.typing import DTypeLike, NDArray

from . import _core
from ._frame import Frame, Spares
from ._identity import Identity, from_numbers
from ._layout import Dtype, Geometry, contiguous_strides, dtype_of, geometry_of
from ._options import Tags
from ._protocols import LEGACY_STREAM


class Batch:
    """Frames that were read together, as one array with an axis more in front.

    Take it with `from_dlpack` or `numpy.asarray`, under the rules of a Frame. `batch[n]` is a copy
    of one frame, with the matrix, range and tags that an array does not have.
    """

    def __init__(self, block: Frame, frames: Spares, tags: Tags) -> None:
        """Batches come from indexing a Source. `block` has a row of bytes for each frame."""
        self._block, self._spares, self._tags = block, frames, tags
        address = block._handle.read(None if block.device == "cpu" else LEGACY_STREAM).address
        self._parts = [
            _core.frame_at(frames.spec, address + n * block.size[0]) for n in range(len(self))
        ]

    def __repr__(self) -> str:
        return "<framelane.Batch of {} frames, {}x{} {} on {}>".format(
            len(self), *self.size, self.format, self.device
        )

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Batch cannot be pickled; pickle numpy.asarray(batch)")

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, number: int) -> Frame:
        part = self._parts[operator.index(number)]
        frame = self._spares.take()
        self._block._await_exports()
        _core.copy(part, frame._handle, None)
        frame._tags = self._tags
        return frame

    def __iter__(self) -> Iterator[Frame]:
        return map(self.__getitem__, range(len(self)))

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of each frame, in pixels."""
        return self._spares.spec.width, self._spares.spec.height

    @property
    def format(self) -> str:
        return self._spares.spec.format

    @property
    def device(self) -> str:
        return self._block.device

    @property
    def shape(self) -> tuple[int, ...]:
        return self._block.shape

    @property
    def dtype(self) -> Dtype:
        return self._block.dtype

    @property
    def timestamps(self) -> list[int | None]:
        return [part.stamp[0] for part in self._parts]

    @property
    def identities(self) -> list[Identity]:
        return [from_numbers(part.identity) for part in self._parts]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self._block.__array__(dtype, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._block.__dlpack_device__()

    def __dlpack__(self, **options: Any) -> Any:
        return self._block.__dlpack__(**options)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return self._block.__cuda_array_interface__


class SpareBatches:
    """Batches of one kind of frame. The memory of the latest length is used again."""

    def __init__(self, frames: Spares, tags: Tags) -> None:
        self._frames, self._tags = frames, tags
        self._blocks: Spares | None = None

    def take(self, count: int) -> Batch:
        spec = self._frames.spec
        shape, dtype = (
            geometry_of(spec.format, spec.width, spec.height).shape,
            dtype_of(spec.format),
        )
        rows = max(count, 1)
        blocks = self._blocks
        if blocks is None or blocks.spec.height != rows:
            row_bytes = math.prod(shape) * dtype.itemsize
            blocks = self._blocks = Spares("u8", row_bytes, rows, spec.colour, spec.device)
        block = blocks.take()
        shape = (count, *shape)
        block._view = Geometry(shape, contiguous_strides(shape, dtype.itemsize), dtype)
        return Batch(block, self._frames, self._tags)

    def clear(self) -> None:
        self._blocks = None
