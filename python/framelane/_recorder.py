"""Arrays in, a video out."""

from __future__ import annotations

import contextlib
import numbers
import operator
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from . import _core
from ._callbacks import Callbacks
from ._core import Pictures
from ._frame import Frame
from ._identity import Identity, to_stamps
from ._layout import interchangeable
from ._libraries import library_of
from ._notices import Notices
from ._options import (
    CPU,
    Look,
    Matrix,
    Path,
    Range,
    Tags,
    expect,
    to_colour,
    to_device,
    to_options,
    to_size,
)
from ._output import Output, Packet, Video
from ._protocols import stream_number
from ._recording import Plan, RecorderStats, Recording
from ._reports import ArgumentError, Error, TimeLimitError, flush_log
from ._waiting import WAIT_SLICE, wait_for_frame

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


def _finish(core: _core.Recorder, callbacks: Callbacks) -> None:
    """A recording without a picture is no reason to make a file, or to replace one."""
    if RecorderStats(*core.stats(0)).frames_in == 0:
        return _abandon(core, callbacks)
    callbacks.give_up_on_stalls(only_those_that_drop=True)
    try:
        core.finish(callbacks.give_up_on_stalls)
    finally:
        callbacks.stop_threads()


def _abandon(core: _core.Recorder, callbacks: Callbacks) -> None:
    callbacks.give_up_on_stalls()
    try:
        core.abandon()
    finally:
        callbacks.stop_threads()


def _abandon_if_ours(core: _core.Recorder, callbacks: Callbacks, process: int) -> None:
    """The script may have crashed, so the frames are kept but replace no file."""
    if os.getpid() == process:  # A forked child has none of its threads.
        _abandon(core, callbacks)
        _core.run_errands()


class Recorder:
    """Writes pictures to a video, a stream or picture files. Use it in a `with` block."""

    def __init__(
        self,
        path: Path | None = None,
        format: str | None = None,
        *,
        fps: float | None = None,
        size: Sequence[int] | None = None,
        codec: Literal["auto", "h264", "hevc"] = "auto",
        encoder: str = "auto",
        preset: Literal["balanced", "fast"] = "balanced",
        qp: int | None = None,
        bitrate: float | None = None,
        gop: int | None = None,
        depth: int | None = None,
        container: str | None = None,
        device: object = "auto",
        overwrite: bool = False,
        live: bool = False,
        segment_seconds: float | None = None,
        publish: str | None = None,
        on_packet: Callable[[Packet], object] | None = None,
        outputs: Iterable[Output | Path] = (),
        matrix: Matrix | None = None,
        range: Range | None = None,
        **look: Unpack[Look],
    ) -> None:
        """The output is opened at the first write, or now if `size` is given.

        Args:
            path: its extension picks the container, unless `container` names one.
            format: that of the arrays, such as "BayerBG8", "bgr" or "nv12". RGB needs none.
            fps: by default that of the first Frame's source, or else 30.
            size: their width and height. Their rows may then be padded, or be given as bytes.
            encoder: "auto", "nvenc", "v4l2", "v4l2:DEVICE", "cuda" or "software".
            qp, bitrate: a constant quantiser, or bits a second. The default is constant quality.
            gop: the most frames from one key frame to the next.
            depth: 8; 10 for HEVC and .p010; 16 for PNG, TIFF and .rgb.
            device: "cpu", "cuda", "cuda:N", or "auto" for a GPU if there is one.
            live: drops and counts frames rather than wait, and names the file from its first frame.
            segment_seconds: starts a new file this often.
            publish: an rtsp:// or udp:// address that gets the video too.
            on_packet: gets each Packet, on another thread. If it raises, its output ends.
            outputs: further outputs, or their paths. They are numbered after the recorder's own,
                if that has a path, `publish` or `on_packet`. A slow or failed one costs the others
                no frame.
            matrix, range: of the video and of YCbCr arrays. By default "bt709" and "limited", or
                those of a first Frame that is YCbCr.
            look: see Look.
        """
        expect(str, format=format)
        expect(numbers.Real, fps=fps)
        if format is not None:
            _core.format_info(format)
        elif size is not None:
            raise ArgumentError("a size needs a format too, such as 'rgb', 'rgb_f32' or 'BayerBG8'")
        to_options(look)
        video = Video(codec, encoder, preset, qp, bitrate, gop, depth)
        own = Output(
            path,
            container=container,
            segment_seconds=segment_seconds,
            publish=publish,
            on_packet=on_packet,
        )
        self._format = format
        self._colour = to_colour(matrix or "auto", range or "limited")
        self._colour_is_chosen = bool(matrix or range)
        options = _core.RecorderOptions(
            fps=0 if fps is None else _to_rate(fps),
            encode=video.to_core(),
            device=to_device(device),
            overwrite=bool(overwrite),
            live=bool(live),
            timeout=WAIT_SLICE,
        )
        self._plan = Plan(options, bool(live), look, video, _all_outputs(own, outputs))
        self._callbacks = Callbacks()
        self._stores_raw = any(output._is_raw() for output in self._plan.outputs)
        self._turn = threading.RLock()  # A signal handler may close it during a write.
        self._process = os.getpid()
        self._recording: Recording | None = None
        self._opened_or_closed = threading.Event()
        self._closed = False
        self._last_stats = tuple(RecorderStats() for _ in self._plan.outputs)
        self._last_measured: Sequence[Look | None] = [None] * len(self._plan.outputs)
        self._for_consumers: Recording | None = None  # Its last frame can be read after the close.
        self._notices = Notices()
        self._size = None if size is None else to_size(size)
        if self._size is not None and format is not None:
            self._open(format, self._size, self._colour, CPU)

    def _open(
        self,
        format: str,
        size: tuple[int, int],
        colour: _core.Colour,
        device: int,
        tags: Tags = (),
        source_fps: float = 0,
    ) -> Recording:
        memory = _core.Memory.host if device == CPU else _core.Memory.device
        name = _core.format_info(format).name
        spec = _core.Spec(name, *size, colour, memory, max(device, 0))
        spec.fps = source_fps
        try:
            recording = self._recording = Recording(self._plan, spec, tags, self._callbacks)
        except BaseException:
            self._callbacks.stop_threads()
            raise
        self._finalizer = weakref.finalize(
            self, _abandon_if_ours, recording.core, self._callbacks, self._process
        )
        if any(output._to for output in self._plan.outputs):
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
        if os.getpid() != self._process:
            raise ArgumentError(
                "this recorder was made before a fork, and belongs to the parent process; make "
                "the recorder in the process that uses it"
            )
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
            recording = self._recording_for(given)
            if key_frame:
                recording.core.request_key_frame()
            try:
                recording.write(given, stamps, number)
            except Error as error:
                raise error from self._callbacks.raised

    def _recording_for(self, given: Pictures) -> Recording:
        if self._closed:
            raise ArgumentError("the recorder is closed")
        layout = given.layout
        format, width, height = layout.format, layout.width, layout.height
        if self._recording is None:
            colour = self._colour
            if isinstance(given.array, Frame) and _core.format_info(format).subsampled:
                colour = colour if self._colour_is_chosen else given.array._spec.colour
            fps = given.frames[0].spec.fps if isinstance(given.array, Frame) else 0
            return self._open(format, (width, height), colour, given.device, layout.tags, fps)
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
        recording.core.set_bitrate(round(bitrate), self._number_of(output))

    def set_look(self, output: int | Output = 0, **look: Unpack[Look]) -> None:
        """Replaces all of an output's picture options for the frames that follow.

        `set_look(**measured())` freezes them. A crop can move, but keeps its size, and a video
        keeps the gamma tag that it began with.
        """
        self._callbacks.refuse_this_thread()
        with self._turn:
            if self._recording is None:
                raise ArgumentError(
                    "the look can change only between the first write and the close"
                )
            self._recording.set_look(self._number_of(output), look)

    def newest(
        self, output: int | Output | None = None, *, timeout: float | None = None
    ) -> Frame | None:
        """Waits for a picture that it has not given yet, and gives the newest. Any thread may ask.

        It is None once the recorder is closed, and the last picture has been given.

        Args:
            output: one that has `to`. The default is the first such.
            timeout: in seconds.
        """
        consumers = [number for number, one in enumerate(self._plan.outputs) if one._to]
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

    def close(self) -> None:
        """Waits until every frame is written, and gives the files their names.

        If outputs have failed, it finishes the others and raises the failure of the first.
        """
        self._end(_finish)

    def _end(self, how: Callable[[_core.Recorder, Callbacks], None]) -> None:
        if os.getpid() != self._process:  # The file is the parent's to close.
            return
        self._callbacks.refuse_this_thread()
        try:
            with self._turn:
                self._closed = True
                self._opened_or_closed.set()
                if self._recording is None:
                    return
                self._finalizer.detach()
                try:
                    how(self._recording.core, self._callbacks)
                except Error as error:
                    raise error from self._callbacks.raised
                finally:
                    self._keep_results()
        finally:
            _core.run_errands()
            flush_log()

    def _keep_results(self) -> None:
        self._last_stats = self.output_stats
        with contextlib.suppress(Error):  # A GPU that has failed has nothing to tell.
            self._last_measured = [self.measured(number) for number in range(len(self._last_stats))]
        self._recording = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        """After an exception the frames are kept, but replace a file only if it is live."""
        if failure is None:
            self.close()
        else:
            with contextlib.suppress(Error):
                self._end(_abandon)


def _is_rgb(format: str) -> bool:
    info = _core.format_info(format)
    return not info.subsampled and info.channels * info.planes > 1


def _to_rate(fps: float) -> float:
    if fps == 0:  # The library would take that for none.
        raise ArgumentError("the frame rate 0 is outside 0.001 to 100000 frames a second")
    return float(fps)


def _all_outputs(own: Output, further: Iterable[Output | Path]) -> list[Output]:
    if isinstance(further, str | bytes | os.PathLike | Output):
        raise TypeError(f"outputs is {further!r}; expected a list of them")
    outputs = [one if isinstance(one, Output) else Output(one) for one in further]
    if own._has_destination():
        outputs.insert(0, own)
    elif own._container or own._segment_seconds:
        raise ArgumentError(
            "container and segment_seconds go with a path; give them to each Output"
        )
    if not outputs or not all(output._has_destination() for output in outputs):
        raise ArgumentError("each output needs a path, publish, on_packet or to")
    return outputs
