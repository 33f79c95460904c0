"""Arrays in, a video out."""

from __future__ import annotations

import contextlib
import numbers
import operator
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import _core
from ._core import Pictures
from ._frame import Frame, Spares
from ._layout import interchangeable
from ._libraries import library_of
from ._notices import Notices
from ._options import (
    CPU,
    WAIT_SLICE,
    Look,
    Matrix,
    Path,
    Range,
    Tags,
    choose,
    expect,
    to_colour,
    to_device,
    to_lent_options,
    to_options,
    to_path,
    to_rearranging_options,
    to_size,
)
from ._protocols import stream_number
from ._reports import ArgumentError, Error, TimeLimitError, flush_log

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

_Times = Sequence[int | None]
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


def _push_patiently(core: _core.Recorder, frame: _core.Frame) -> None:
    while True:
        with contextlib.suppress(TimeLimitError):
            return core.push(frame)


def _finish(core: _core.Recorder) -> None:
    """A recording without a picture is no reason to make a file, or to replace one."""
    if RecorderStats(*core.stats).frames_in > 0:
        core.finish()
    else:
        core.abandon()


def _abandon_if_ours(core: _core.Recorder, process: int) -> None:
    """The script may have crashed, so the frames are kept but replace no file."""
    if os.getpid() == process:  # A forked child has none of its threads.
        core.abandon()
        _core.run_errands()


class _Recording:
    """A recorder of the library's, once the frames' size and format are known."""

    def __init__(
        self, core: _core.Recorder, spec: _core.Spec, options: _core.DevelopOptions, live: bool
    ) -> None:
        self.core = core
        self.spec = spec
        self._developer = _core.Developer(options)
        self._rearranger = _core.Developer(to_rearranging_options(options, spec.format))
        self._options, self._lending = options, False
        self._live = live
        self._device = to_device(RecorderStats(*core.stats).device)
        self._is_ycbcr = _core.format_info(spec.format).subsampled
        self._spares: dict[int, Spares] = {}

    def follow(self, options: _core.DevelopOptions) -> None:
        """For the frames that come after those written so far."""
        self.core.set_develop_options(options)
        self._developer = _core.Developer(options)

    def _spare_for(self, device: int) -> Frame:
        if device not in self._spares:
            spec = self.spec
            gpu = self._device if device == CPU else device
            kind = spec.format, spec.width, spec.height, spec.colour
            self._spares[device] = Spares(*kind, gpu, pinned=device == CPU, backlog=_BACKLOG)
        return self._spares[device].take()

    def _way_to_copy(self, source: _core.Spec) -> _Fill:
        same_colour = not self._is_ycbcr or source.colour.same_as(self.spec.colour)
        same = same_colour and source.format == self.spec.format
        return _core.copy if same else self._rearranger.develop

    def _write_copies(self, pictures: Pictures, times: _Times, stream: int | None) -> None:
        for picture, time in zip(pictures.frames, times, strict=True):
            spare = self._spare_for(pictures.device)
            self._way_to_copy(picture.spec)(picture, spare._handle, stream)
            if time is not None:
                spare._handle.set_timestamp(time)
            _push_patiently(self.core, spare._handle)

    def write(self, pictures: Pictures, times: _Times, stream: int | None) -> None:
        """GPU pictures are developed straight into the encoder's frames. Others are copied."""
        gpu = pictures.device
        # A stream serves only its own GPU, so work for another is waited for.
        queued = gpu != CPU and (self._live or self._device in (gpu, CPU))
        stream = (stream or pictures.stream) if queued else None
        pictures.lend(gpu, stream)
        try:
            # A live recorder may drop a frame, so it cannot wait for one of the encoder's.
            lending = gpu != CPU and not self._live
            if lending != self._lending:
                options, self._lending = self._options, lending
                self.core.set_develop_options(to_lent_options(options) if lending else options)
            if not lending:
                self._write_copies(pictures, times, stream)
                return
            try_write = self.core.try_write
            for index, time in enumerate(times):
                while not try_write(self._developer, pictures, index, time, stream, WAIT_SLICE):
                    pass
        finally:
            pictures.give_back(gpu, stream)


class Recorder:
    """Writes pictures to a video, a stream or picture files. Use it in a `with` block."""

    def __init__(
        self,
        path: Path,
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
            matrix, range: of the video and of YCbCr arrays. By default "bt709" and "limited", or
                those of a first Frame that is YCbCr.
            look: see Look.
        """
        expect(str, format=format, encoder=encoder, container=container, publish=publish)
        expect(numbers.Integral, qp=qp, gop=gop, depth=depth)
        expect(numbers.Real, fps=fps, bitrate=bitrate, segment_seconds=segment_seconds)
        if format is not None:
            _core.format_info(format)
        elif size is not None:
            raise ArgumentError("a size needs a format too, such as 'rgb', 'rgb_f32' or 'BayerBG8'")
        to_options(look)
        self._path, self._format, self._look, self._live = to_path(path), format, look, bool(live)
        self._colour = to_colour(matrix or "auto", range or "limited")
        self._colour_is_chosen = bool(matrix or range)
        self._options = _core.RecorderOptions(
            fps=0 if fps is None else _to_rate(fps),
            codec=choose(_core.Codec, "codec", codec),
            encoder=encoder or "auto",
            preset=choose(_core.Preset, "preset", preset),
            qp=qp,
            bitrate=round(bitrate or 0),
            gop=gop or 0,
            depth=depth or 0,
            container=container or "",
            device=to_device(device),
            overwrite=bool(overwrite),
            live=self._live,
            timeout=WAIT_SLICE,
            segment=segment_seconds or 0,
            publish=publish or "",
        )
        self._turn = threading.RLock()  # A signal handler may close it during a write.
        self._process = os.getpid()
        self._recording: _Recording | None = None
        self._closed = False
        self._last_stats = RecorderStats()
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
    ) -> _Recording:
        memory = _core.Memory.host if device == CPU else _core.Memory.device
        name = _core.format_info(format).name
        spec = _core.Spec(name, *size, colour, memory, max(device, 0))
        spec.fps = source_fps
        options = self._options.develop = to_options(self._look, name, tags)
        core = _core.Recorder(self._path, spec, self._options)
        self._tags = tags
        self._finalizer = weakref.finalize(self, _abandon_if_ours, core, self._process)
        self._recording = _Recording(core, spec, options, self._live)
        return self._recording

    def write(
        self,
        pictures: Any,
        *,
        timestamp: int | Sequence[int] | None = None,
        key_frame: bool = False,
        stream: Any = None,
    ) -> None:
        """Adds a picture, or a batch. You may change or drop the array as soon as this returns.

        Args:
            pictures: a Frame, or an array as for `develop`.
            timestamp: in nanoseconds, for each picture. The default is a Frame's own, or else 1/fps
                after the picture before.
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
        if given.layout.ragged:
            self._notices.padded_rows(given.layout)
        if number and given.device == CPU:
            self._notices.unused_stream()
        times = _times(timestamp, given.layout.count)
        with self._turn:
            recording = self._recording_for(given)
            if key_frame:
                recording.core.request_key_frame()
            recording.write(given, times, number)

    def _recording_for(self, given: Pictures) -> _Recording:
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
        if isinstance(given.array, Frame) and layout.tags != self._tags:  # Of another source.
            self._recording.follow(to_options(self._look, spec.format, layout.tags))
            self._tags = layout.tags
        return self._recording

    def set_bitrate(self, bitrate: float) -> None:
        """For the frames that follow, in a recording that was opened with a bitrate."""
        if (recording := self._recording) is None:
            raise ArgumentError("the bitrate can change only between the first write and the close")
        expect(numbers.Real, bitrate=bitrate)
        recording.core.set_bitrate(round(bitrate))

    @property
    def stats(self) -> RecorderStats:
        recording = self._recording
        return self._last_stats if recording is None else RecorderStats(*recording.core.stats)

    def close(self) -> None:
        """Waits until every frame is written, and gives the file its name."""
        self._end(_finish)

    def _end(self, how: Callable[[_core.Recorder], None]) -> None:
        if os.getpid() != self._process:  # The file is the parent's to close.
            return
        try:
            with self._turn:
                self._closed = True
                if self._recording is None:
                    return
                self._finalizer.detach()
                try:
                    how(self._recording.core)
                finally:
                    self._last_stats, self._recording = self.stats, None
        finally:
            _core.run_errands()
            flush_log()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        """After an exception the frames are kept, but replace a file only if it is live."""
        if failure is None:
            self.close()
        else:
            with contextlib.suppress(Error):
                self._end(_core.Recorder.abandon)


def _to_rate(fps: float) -> float:
    if fps == 0:  # The library would take that for none.
        raise ArgumentError("the frame rate 0 is outside 0.001 to 100000 frames a second")
    return float(fps)


def _times(timestamp: Any, count: int) -> _Times:
    if timestamp is None:
        return [None] * count
    try:
        times = [operator.index(time) for time in np.ravel(timestamp)]
    except TypeError:
        raise ArgumentError(f"the timestamp is {timestamp!r}; expected whole nanoseconds") from None
    if len(times) != count:
        raise ArgumentError(f"expected {count} timestamps, one for each picture, not {len(times)}")
    return times
