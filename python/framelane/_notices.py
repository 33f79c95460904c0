"""Warnings about arguments that only Python has, so that the library cannot give them."""

from __future__ import annotations

from . import _core
from ._core import Pictures
from ._frame import Frame
from ._layout import Layout, is_ycbcr
from ._options import Matrix, Range
from ._reports import log


class Notices:
    """Gives each warning once, however many calls cause it."""

    def __init__(self) -> None:
        self._told: set[str] = set()

    def _warn(self, kind: str, message: str) -> None:
        if kind not in self._told:
            self._told.add(kind)
            log(True, message)

    def unused_stream(self) -> None:
        self._warn("stream", "stream has no effect, as the arrays are on the host")

    def padded_rows(self, layout: Layout) -> None:
        self._warn(
            "padding",
            f"the rows do not end with a whole group of {layout.format}'s samples, so they are "
            f"padded, and some of the {layout.width} columns may be padding; give "
            "size=(width, height)",
        )

    def check_colour(
        self, source: Pictures, to: str, out: object, matrix: Matrix | None, range: Range | None
    ) -> None:
        """Warns of an unused `matrix` or `range`: they describe YCbCr arrays, and not Frames."""
        sides = (source.layout.format, source.array), (to, out)
        ycbcr = [array for format, array in sides if is_ycbcr(format)]
        if not all(isinstance(array, Frame) for array in ycbcr):
            return
        if _core.format_info(to).name.startswith("gray") and not ycbcr:
            matrix = None  # For grey it selects the luma weights, so it has an effect.
        for name, value in (("matrix", matrix), ("range", range)):
            if value is None:
                continue
            if not ycbcr:
                self._warn(name, f"{name} has no effect, as neither picture is YCbCr")
            elif all(getattr(frame, name) != value for frame in ycbcr):
                self._warn(
                    f"frame's {name}",
                    f"{name}={value!r} has no effect on a Frame, which has its own "
                    f"({getattr(ycbcr[0], name)!r}); give it to framelane.open",
                )
