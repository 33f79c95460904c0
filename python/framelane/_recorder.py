"""Arrays in, a video out."""

from __future__ import annotations

import contextlib
import os
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Literal

from . import _core
from ._base_recorder import BaseRecorder
from ._callbacks import Callbacks
from ._core import Pictures
from ._frame import Frame
from ._layout import is_ycbcr
from ._options import (
    CPU,
    Gaps,
    Look,
    Matrix,
    NamedValues,
    Path,
    Range,
    Tags,
    expect,
    to_colour,
    to_size,
)
from ._output import Output, Packet, Video, all_outputs
from ._plan import Plan
from ._recording import RecorderStats, Recording
from ._reports import ArgumentError, Error, flush_log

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


class Recorder(BaseRecorder):
    """Writes pictures to a video, a stream or picture files. Use it in a `with` block."""

    def __init__(
        self,
        path: Path | None = None,
        format: str | None = None,
        *,
        fps: float | None = None,
        size: Sequence[int] | None = None,
        codec: Literal["auto", "h264", "hevc", "ffv1"] = "auto",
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
        gaps: Gaps | None = None,
        fail_on_drop: bool = False,
        tags: NamedValues | None = None,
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
            qp, bitrate: a quantiser from 0 to 51, or bits a second. Otherwise a default quality.
            gop: the most frames from one key frame to the next.
            depth: 8; 10 for HEVC and .p010; 16 for PNG, TIFF and .rgb.
            device: "cpu", "cuda", "cuda:N", or "auto" for a GPU if there is one.
            live: drops and counts frames rather than wait, names the file from its first frame,
                and writes a frame log beside it. The next three go with it.
            gaps: "repeat", the default, holds a missing frame's place with the picture before.
                "keep" leaves a gap in the times.
            fail_on_drop: the recording goes on after a drop, but the close raises.
            tags: names and values to keep with each file.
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
        if format is not None:
            _core.format_info(format)
        elif size is not None:
            raise ArgumentError("a size needs a format too, such as 'rgb', 'rgb_f32' or 'BayerBG8'")
        video = Video(codec, encoder, preset, qp, bitrate, gop, depth)
        own = Output(
            path,
            container=container,
            segment_seconds=segment_seconds,
            publish=publish,
            on_packet=on_packet,
        )
        plan = Plan(
            all_outputs(own, outputs),
            look,
            video,
            fps=fps,
            device=device,
            overwrite=overwrite,
            live=live,
            gaps=gaps,
            fail_on_drop=fail_on_drop,
            tags=tags,
        )
        colour = to_colour(matrix or "auto", range or "limited")
        super().__init__(plan, Callbacks(), format, None if size is None else to_size(size), colour)
        self._colour_is_chosen = bool(matrix or range)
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
            targets = self._plan.targets(spec, tags)
            core = _core.Recorder(spec, self._plan.to_core(tags, self._callbacks))
        except BaseException:
            self._callbacks.stop_threads()
            raise
        self._finalizer = weakref.finalize(
            self, _abandon_if_ours, core, self._callbacks, self._process
        )
        return self._begin(Recording(core, self._plan, spec, tags, targets))

    def _open_for(self, given: Pictures) -> Recording:
        layout, colour = given.layout, self._colour
        if isinstance(given.array, Frame) and is_ycbcr(layout.format):
            colour = colour if self._colour_is_chosen else given.array._spec.colour
        fps = given.frames[0].spec.fps if isinstance(given.array, Frame) else 0
        size = layout.width, layout.height
        return self._open(layout.format, size, colour, given.device, layout.tags, fps)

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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        """After an exception the frames are kept, but replace a file only if it is live."""
        if failure is None:
            self.close()
        else:
            with contextlib.suppress(Error):
                self._end(_abandon)
