"""A recorder of the library's, once the frames' size and format are known."""

from __future__ import annotations

import contextlib
import copy
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from . import _core
from ._core import Pictures
from ._frame import Frame, Spares
from ._identity import Stamp
from ._layout import is_ycbcr, usual_colour
from ._options import (
    CPU,
    Look,
    Tags,
    to_device,
    to_lent_options,
    to_look,
    to_rearranging_options,
)
from ._output import RAW, Output
from ._plan import Plan
from ._reports import TimeLimitError
from ._waiting import WAIT_SLICE

_Fill = Callable[[_core.Frame, _core.Frame, int | None], None]

# More than a recorder's queue holds, so that only the recorder decides when to wait or drop.
_BACKLOG = 32


@dataclass(frozen=True, slots=True)
class RecorderStats:
    frames_in: int = 0  # Written, dropped or on their way.
    frames_out: int = 0
    dropped: int = 0
    bytes_out: int = 0
    fps: float = 0  # Frames written a second, from the first.
    latency_p50_ms: float = 0
    latency_p99_ms: float = 0
    latency_max_ms: float = 0
    device: str = ""
    encoder: str = ""
    failure: str | None = None  # Why this output has ended.
    # A live recorder's indices that got no frame. They are counted when the next frame comes.
    missed: int = 0
    corrupt: int = 0
    repeated: int = 0  # Of those and of `dropped`, the ones whose place a repeat holds.


def _push_until_taken(core: _core.Recorder, frame: _core.Frame) -> None:
    while True:
        with contextlib.suppress(TimeLimitError):
            return core.push(frame)


class Recording:
    def __init__(
        self,
        core: _core.Recorder,
        plan: Plan,
        spec: _core.Spec,
        tags: Tags,
        targets: Mapping[int, Spares],
    ) -> None:
        """`core` and `targets` were made from the other three."""
        self.core, self.spec, self.tags, self._plan = core, spec, tags, plan
        self._outputs = list(plan.outputs)
        self._targets = targets
        stats = self.stats(0)
        self._options = plan.develop_options(plan.outputs[0], tags)
        self._developer = _core.Developer(self._options)
        self._rearranger = self._new_rearranger()
        # A recorder that may drop a frame cannot wait for one of the encoder's.
        drops = plan.live or plan.outputs[0]._drop_when_full
        self._can_lend = len(plan.outputs) == 1 and stats.encoder != "none" and not drops
        self._lending = False
        self._device = to_device(stats.device)
        kind = _core.format_info(spec.format)
        self._is_ycbcr = is_ycbcr(spec.format)
        self._takes_pixels = not drops and not self._is_ycbcr and kind.planes == 1
        self._spares: dict[int, Spares] = {}

    def _new_rearranger(self) -> _core.Developer:
        later = [self._plan.develop_options(output, self.tags) for output in self._outputs]
        return _core.Developer(to_rearranging_options(later, self.spec.format))

    def stats(self, output: int) -> RecorderStats:
        return RecorderStats(*self.core.stats(output))

    def measured(self, output: int) -> Look | None:
        if self._lending:
            return to_look(self._developer.measured())
        # The first frame may still be on its way to the meter.
        give_up = time.monotonic() + 1
        while (found := self.core.measured(output)) is None and time.monotonic() < give_up:
            stats = self.stats(output)
            if stats.frames_in == stats.frames_out + stats.dropped:
                return to_look(self.core.measured(output))
            time.sleep(0.001)
        return to_look(found)

    def replace_look(self, number: int, look: Look) -> None:
        """It stands in the place of all that the output had, or inherited."""
        output = copy.copy(self._outputs[number])
        output._look = cast(Look, {**dict.fromkeys(self._plan.look), **look})
        self._apply(number, output)
        self._outputs[number] = output
        self._rearranger = self._new_rearranger()

    def _apply(self, number: int, output: Output) -> None:
        options = self._plan.develop_options(output, self.tags)
        self.core.set_develop_options(options, number)
        if number == 0:
            self._options, self._lending = options, False
            self._developer = _core.Developer(options)

    def target_for(self, output: int) -> Frame:
        """A frame for an output with `to` to fill."""
        frame = self._targets[output].take()
        frame._tags = self.tags if self._outputs[output]._to == RAW else ()
        return frame

    def read_newest(self, output: int, milliseconds: int) -> Frame | None:
        frame = self.target_for(output)
        return frame if self.core.read_newest(output, frame._handle, milliseconds) else None

    def follow(self, tags: Tags) -> None:
        """For the frames that come after those written so far."""
        self.tags = tags
        for number, output in enumerate(self._outputs):
            self._apply(number, output)
        self._rearranger = self._new_rearranger()

    def _spare_for(self, device: int) -> Frame:
        if device not in self._spares:
            spec = self.spec
            gpu = self._device if device == CPU else device
            kind = spec.format, spec.width, spec.height, spec.colour
            self._spares[device] = Spares(*kind, gpu, pinned=device == CPU, backlog=_BACKLOG)
        return self._spares[device].take()

    def _way_to_copy(self, source: _core.Spec) -> _Fill:
        colour = usual_colour(self.spec.format, self.spec.colour)
        same_colour = not self._is_ycbcr or source.colour.same_as(colour)
        same = same_colour and source.format == self.spec.format
        return _core.copy if same else self._rearranger.develop

    def _core_can_copy(self, pictures: Pictures) -> bool:
        """That takes the GIL once for each picture, and memory that the last recorder left. A live
        recorder could not wait while all of it is allocated."""
        is_array = pictures.device == CPU and pictures.address != 0
        return is_array and self._takes_pixels and pictures.layout.format == self.spec.format

    def shortcut_for(self, pictures: Pictures) -> _core.Shortcut | None:
        """For arrays like these, which it has just written."""
        is_plain = isinstance(pictures.array, np.ndarray) and pictures.layout.count == 1
        if is_plain and self._core_can_copy(pictures):
            return _core.Shortcut(self.core, pictures)
        return None

    def _write_copies(
        self, pictures: Pictures, stamps: Sequence[Stamp], stream: int | None
    ) -> None:
        if self._core_can_copy(pictures):
            for index, stamp in enumerate(stamps):
                while not self.core.try_copy(pictures, index, stamp):
                    pass
            return
        for picture, stamp in zip(pictures.frames, stamps, strict=True):
            spare = self._spare_for(pictures.device)
            self._way_to_copy(picture.spec)(picture, spare._handle, stream)
            spare._handle.restamp(stamp)
            _push_until_taken(self.core, spare._handle)

    def write(self, pictures: Pictures, stamps: Sequence[Stamp], stream: int | None) -> None:
        """GPU pictures are developed straight into a sole encoder's frames. Others are copied."""
        gpu = pictures.device
        # A stream serves only its own GPU, so work for another is waited for.
        queued = gpu != CPU and (self._plan.live or self._device in (gpu, CPU))
        stream = (stream or pictures.stream) if queued else None
        pictures.begin_use(gpu, stream)
        try:
            lending = gpu != CPU and self._can_lend
            if lending != self._lending:
                options, self._lending = self._options, lending
                self.core.set_develop_options(to_lent_options(options) if lending else options, 0)
            if not lending:
                self._write_copies(pictures, stamps, stream)
                return
            try_write = self.core.try_write
            for index, stamp in enumerate(stamps):
                while not try_write(self._developer, pictures, index, stamp, stream, WAIT_SLICE):
                    pass
        finally:
            pictures.end_use(gpu, stream)
