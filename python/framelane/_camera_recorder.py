"""One camera of a rig that is open."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from . import _core
from ._base_recorder import BaseRecorder
from ._callbacks import Callbacks
from ._camera_setup import CameraSetup
from ._frame import Frame
from ._recording import Recording
from ._reports import ArgumentError
from ._source import SourceStats


@dataclass(frozen=True, slots=True)
class CameraStats:
    """The counts are those of the camera's output 0."""

    indices: int  # The index after its latest frame.
    frames_out: int
    dropped: int  # By all causes together, as in a Trial.
    dropped_by: dict[Literal["camera", "corrupt", "queue"], int]
    repeated: int
    lag_mean_ms: float  # How long after the earliest camera's its frames were taken.
    lag_max_ms: float
    triggered: bool  # Otherwise it runs free, and cannot be matched exactly.
    reconnections: int
    state: Literal["running", "stalled", "lost"] | None  # None without a source.
    failure: str | None  # Why its source or its last output has ended.


class CameraRecorder(BaseRecorder):
    """A camera's recorder, which its rig opens and closes. Only one without a source takes writes.

    Attributes:
        name, serial: of the camera, or None.
        size, format, fps: of the frames that it takes.
    """

    def __init__(self, rig: _core.Rig, setup: CameraSetup, callbacks: Callbacks) -> None:
        spec = setup.spec
        self.name, self.serial, self.fps = setup.name, setup.serial, setup.fps
        self.size, self.format = (spec.width, spec.height), spec.format
        super().__init__(setup.plan, callbacks, self.format, self.size, spec.colour)
        self._rig: _core.Rig | None = rig
        self._number, self._source = setup.number, setup.source
        self._is_pushed = setup.source is None
        core = rig.recorder(setup.number)
        self._begin(Recording(core, setup.plan, spec, setup.tags, setup.targets))
        self._last_camera_stats: CameraStats = self._camera_stats()

    def _set_targets(self) -> Callable[[], Frame]:
        """The output of the sets is the last."""
        assert self._recording is not None
        return functools.partial(self._recording.target_for, len(self._plan.outputs) - 1)

    def _check_writer(self) -> None:
        super()._check_writer()
        if not self._is_pushed:
            raise ArgumentError(
                f"camera {self._number} has a source, which the rig reads; for frames of your own, "
                "use a Camera without one"
            )

    def _camera_stats(self) -> CameraStats:
        rig, core = self._rig, self._source
        if rig is None:
            return self._last_camera_stats
        indices, lag_mean_ms, lag_max_ms, triggered, failure = rig.stats(self._number)
        output = self.stats
        source = None if core is None else SourceStats(*core.stats)
        return CameraStats(
            indices=indices,
            frames_out=output.frames_out,
            dropped=output.missed + output.corrupt + output.dropped,
            dropped_by={
                "camera": output.missed,
                "corrupt": output.corrupt,
                "queue": output.dropped,
            },
            repeated=output.repeated,
            lag_mean_ms=lag_mean_ms,
            lag_max_ms=lag_max_ms,
            triggered=triggered,
            reconnections=source.reconnections if source else 0,
            state=source.state if source else None,
            failure=failure,
        )

    def _close(self) -> None:
        """Keeps what can be asked later, and lets go of the camera."""
        with self._turn:
            self._last_camera_stats = self._camera_stats()
            self._closed, self._rig, self._source = True, None, None
            self._keep_results()
