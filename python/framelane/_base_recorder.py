"""What a recorder does while it runs, whether it stands alone or belongs to a rig."""

from __future__ import annotations

import contextlib
import numbers
import operator
import os
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import _core
from ._callbacks import Callbacks
from ._core import Pictures
from ._frame import Frame
from ._identity import Identity, to_numbers, to_stamps
from ._layout import Size, interchangeable, is_ycbcr
from ._libraries import library_of
from ._notices import Notices
from ._options import CPU, Look, expect
from ._output import Output, to_bitrate
from ._plan import Plan
from ._protocols import stream_number
from ._recording import RecorderStats, Recording
from ._reports import ArgumentError, Error, TimeLimitError
from ._waiting import wait_for_frame

if TYPE_CHECKING:
    from typing_extensions import Unpack


class BaseRecorder:
    """A subclass opens the recording, and ends it."""

    def __init__(
        self,
        plan: Plan,
        callbacks: Callbacks,
        format: str | None,
        size: Size | None,
        colour: _core.Colour,
    ) -> None:
        """The last three describe the arrays that will be written."""
        self._plan, self._callbacks = plan, callbacks
        self._format, self._size, self._colour = format, size, colour
        self._stores_raw = any(output._is_raw() for output in plan.outputs)
        self._consumers = [n for n, one in enumerate(plan.outputs) if one._to and not one._sets]
        self._turn = threading.RLock()  # A signal handler may close it during a write.
        self._process = os.getpid()
        self._recording: Recording | None = None
        self._shortcut: _core.Shortcut | None = None
        self._opened_or_closed = threading.Event()
        self._closed = False
        self._last_stats = tuple(RecorderStats() for _ in plan.outputs)
        self._last_measured: Sequence[Look | None] = [None] * len(plan.outputs)
        self._for_consumers: Recording | None = None  # Its last frame can be read after the close.
        self._notices = Notices()

    def _open_for(self, given: Pictures) -> Recording:
        """For a write that finds the recording not begun."""
        raise NotImplementedError

    def _begin(self, recording: Recording) -> Recording:
        self._recording = recording
        if self._consumers:
            self._for_consumers = recording
        self._opened_or_closed.set()
        return recording

    def write(
        self,
        pictures: Any,
        *,
        timestamp: int | Sequence[int] | None = None,
        identity: Identity | Sequence[Identity] | None = None,
        key_frame: bool = False,
        stream: Any = None,
    ) -> None:
        """Adds a picture, or a batch. You may change or drop the array as soon as this returns.

        Args:
            pictures: a Frame, or an array as for `develop`.
            timestamp: in nanoseconds, for each picture. The default is a Frame's own, or else its
                identity's camera_ns, or else 1/fps after the picture before.
            identity: for each picture. What it leaves out is a Frame's own.
            key_frame: makes the first of them a key frame.
            stream: another CUDA stream to read the array on.
        """
        self._check_writer()
        plain = timestamp is None and identity is None and stream is None and not key_frame
        if plain and self._shortcut:
            with self._turn:
                if self._shortcut and self._shortcut.try_write(pictures):
                    return
        number = None if stream is None else stream_number(stream)
        library = library_of(type(pictures))
        given = library.read(pictures, self._format, self._colour, number, self._size)
        if self._stores_raw and not isinstance(pictures, Frame) and _is_rgb(given.layout.format):
            # Reversed channels or permuted axes would be stored in the order of their memory.
            with contextlib.suppress(ArgumentError):  # Not every library's GPU array can be copied.
                compact = library.compact(given)
                given = library_of(type(compact)).read(
                    compact, self._format, self._colour, number, self._size
                )
        if given.layout.ragged:
            self._notices.padded_rows(given.layout)
        if number and given.device == CPU:
            self._notices.unused_stream()
        stamps = to_stamps(timestamp, identity, given.layout.count)
        self._callbacks.refuse_this_thread()
        with self._turn:
            self._shortcut = None
            recording = self._recording_for(given)
            if key_frame:
                recording.core.request_key_frame()
            try:
                recording.write(given, stamps, number)
            except Error as error:
                raise error from self._callbacks.raised
            # A callback's own thread must be refused before it waits for its turn.
            if plain and given.array is pictures and not (self._callbacks.exist or self._closed):
                self._shortcut = recording.shortcut_for(given)

    def report_corrupt(self, identity: Identity | None = None) -> None:
        """Tells a live recorder of a frame that arrived damaged, so that its log can say so."""
        self._check_writer()
        numbers = to_numbers(Identity() if identity is None else identity)
        self._callbacks.refuse_this_thread()
        with self._turn:
            if self._closed:
                raise ArgumentError("the recorder is closed")
            if self._recording is None:
                raise ArgumentError(
                    "the recorder is not open before its first write; give it a format and a size"
                )
            self._recording.core.report_corrupt(numbers)

    def _check_writer(self) -> None:
        if os.getpid() != self._process:
            raise ArgumentError(
                "this recorder was made before a fork, and belongs to the parent process; make "
                "the recorder in the process that uses it"
            )

    def _recording_for(self, given: Pictures) -> Recording:
        if self._closed:
            raise ArgumentError("the recorder is closed")
        layout = given.layout
        format, width, height = layout.format, layout.width, layout.height
        if self._recording is None:
            return self._open_for(given)
        spec = self._recording.spec
        if (width, height) != (spec.width, spec.height) or not interchangeable(format, spec.format):
            raise ArgumentError(
                f"expected {spec.width}x{spec.height} {spec.format}, as the recording began, and "
                f"this is {width}x{height} {format}"
            )
        if isinstance(given.array, Frame) and layout.tags != self._recording.tags:
            self._recording.follow(layout.tags)  # They are of another source.
        return self._recording

    def set_bitrate(self, bitrate: float, output: int | Output = 0) -> None:
        """For the frames that follow, in a recording that was opened with a bitrate."""
        if (recording := self._recording) is None:
            raise ArgumentError("the bitrate can change only between the first write and the close")
        expect(numbers.Real, bitrate=bitrate)
        recording.core.set_bitrate(to_bitrate(bitrate), self._number_of(output))

    def replace_look(self, output: int | Output = 0, **look: Unpack[Look]) -> None:
        """Replaces all of an output's picture options for the frames that follow.

        `replace_look(**measured())` freezes them. A crop can move, but keeps its size, and a
        video keeps the gamma tag that it began with.
        """
        self._callbacks.refuse_this_thread()
        with self._turn:
            if self._recording is None:
                raise ArgumentError(
                    "the look can change only between the first write and the close"
                )
            self._recording.replace_look(self._number_of(output), look)

    def newest(
        self, output: int | Output | None = None, *, timeout: float | None = None
    ) -> Frame | None:
        """Waits for a picture that it has not given yet, and gives the newest. Any thread may ask.

        It is None once the recorder is closed, and the last picture has been given.

        Args:
            output: one that has `to`. The default is the first such.
            timeout: in seconds.
        """
        consumers = self._consumers
        number = next(iter(consumers), None) if output is None else self._number_of(output)
        if number is None or number not in consumers:
            which = "no output has" if number is None else f"output {number} has no"
            raise ArgumentError(f"{which} `to`; the newest frame needs one as Output(to='rgb')")

        def attempt(milliseconds: int) -> Frame | None:
            if not self._opened_or_closed.wait(milliseconds / 1000):
                raise TimeLimitError
            recording = self._for_consumers
            return None if recording is None else recording.read_newest(number, milliseconds)

        return wait_for_frame(attempt, timeout)

    def measured(self, output: int | Output = 0) -> Look | None:
        """As Developer.measured(), for an output."""
        number, recording = self._number_of(output), self._recording
        return self._last_measured[number] if recording is None else recording.measured(number)

    @property
    def stats(self) -> RecorderStats:
        """Of output 0."""
        return self.output_stats[0]

    @property
    def output_stats(self) -> tuple[RecorderStats, ...]:
        recording, count = self._recording, len(self._plan.outputs)
        return self._last_stats if recording is None else tuple(map(recording.stats, range(count)))

    def _number_of(self, output: int | Output) -> int:
        outputs = self._plan.outputs
        if isinstance(output, Output):
            if output in outputs:
                return outputs.index(output)
            raise ArgumentError("that Output is not one of this recorder's")
        if not 0 <= (number := operator.index(output)) < len(outputs):
            raise ArgumentError(f"there is no output {number}: they are 0 to {len(outputs) - 1}")
        return number

    def _keep_results(self) -> None:
        self._last_stats = self.output_stats
        with contextlib.suppress(Error):  # A GPU that has failed has nothing to tell.
            self._last_measured = [self.measured(number) for number in range(len(self._last_stats))]
        self._recording = self._shortcut = None


def _is_rgb(format: str) -> bool:
    info = _core.format_info(format)
    return not is_ycbcr(format) and info.channels * info.planes > 1
