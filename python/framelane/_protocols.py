"""The constants and conventions of DLPack, the array interfaces and CUDA's stream handles."""

from typing import Any

import numpy as np

from ._layout import Geometry
from ._reports import ArgumentError

LEGACY_STREAM = 1
PER_THREAD_STREAM = 2

DLPACK_CPU = 1
DLPACK_CUDA = 2
DLPACK_PINNED = 3
DLPACK_MANAGED = 13
DLPACK_KINDS = {"i": 0, "u": 1, "f": 2}


class Interface:
    """Lets NumPy see memory, and keeps its owner alive for as long."""

    def __init__(self, owner: object, address: int, geometry: Geometry, writable: bool) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "data": (address, not writable),
            "shape": geometry.shape,
            "strides": geometry.strides,
            "typestr": np.dtype(geometry.dtype).str,
        }


def stream_number(stream: Any) -> int:
    """The handle of a stream of PyTorch, CuPy or cuda.core, or a handle itself."""
    if hasattr(stream, "cuda_stream"):
        stream = stream.cuda_stream
    elif hasattr(stream, "ptr"):
        stream = stream.ptr
    elif hasattr(stream, "__cuda_stream__"):
        stream = stream.__cuda_stream__()[1]
    if not isinstance(stream, int) or isinstance(stream, bool) or not 0 <= stream < 2**63:
        raise ArgumentError(f"the stream is {stream!r}; expected a CUDA stream or its handle")
    return stream or LEGACY_STREAM
