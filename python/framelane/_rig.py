"""Several cameras with one start, one stop and one numbering."""

from __future__ import annotations

import contextlib
import dataclasses
import numbers
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, cast

from . import _core
from ._callbacks import Callbacks
from ._camera import Camera, CameraOptions, merged, to_cameras, to_settings, without_none
from ._camera_recorder import CameraRecorder, CameraStats
from ._camera_setup import CameraSetup, set_up
from ._frame_set import FrameSet, SetReader
from ._options import Path, expect, to_text
from ._reports import ArgumentError, Error
from ._rig_file import RigFile
from ._rig_handle import RigHandle
from ._waiting import interruptibly, wait_until

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


@dataclasses.dataclass(slots=True)
class Trial:
    """Its indices are those of camera 0."""

    name: str
    first_index: int  # The rig's index of its files' frame 0.
    pre_roll_frames: int  # How many of its frames are from before its start.
    frames: int
    dropped: int  # In all its files together.
    running: bool


class Rig:
    """Records cameras so that frame N is the same moment in every file, and yields a FrameSet for
    each index. Use it in a `with` block.

    Attributes:
        recorders: a CameraRecorder for each camera.
    """

    def __init__(
        self,
        cameras: Iterable[Camera | Path] | None = None,
        path: Path | None = None,
        *,
        config: Path | None = None,
        trials: bool | None = None,
        pre_roll: float | None = None,
        **options: Unpack[CameraOptions],
    ) -> None:
        """Opens the cameras and their outputs. They start with the `with` block.

        Args:
            cameras: their sources, as for `framelane.open`, or a Camera for each.
            path: of each camera's file, with "{n}", "{name}", "{serial}", "{date}", "{time}" and
                "{trial}" for those. Without any output, the rig yields its frames raw.
            config: a rig file, which the other arguments override.
            trials: files are written only during trials.
            pre_roll: a trial also gets this many seconds from before its start. It implies trials.
            options: see CameraOptions.
        """
        expect(numbers.Real, pre_roll=pre_roll)
        keywords = without_none({"path": path, **to_settings(options)})
        given = None if cameras is None else to_cameras(cameras)
        own = without_none({"trials": trials, "pre_roll": pre_roll})
        if config is None:
            described = [merged(keywords, camera) for camera in given or ()]
        else:
            file = RigFile(config)
            described = file.cameras(given, keywords)
            own = {} if own == {"trials": False} else file.options | own
        setups = set_up(described, given or ())

        self._callbacks = Callbacks()
        self._turn = threading.RLock()  # A signal handler may close it during a close.
        self._started = False
        self._last_trial: Trial | None = None
        try:
            self._open(setups, bool(own.get("trials")), own.get("pre_roll", 0))
        except BaseException:
            self._callbacks.stop_threads()
            setups.clear()  # A traceback that is kept must not keep the cameras.
            raise

    def _open(self, setups: Sequence[CameraSetup], trials: bool, pre_roll: float) -> None:
        callbacks = self._callbacks
        core = _core.Rig([setup.to_core(callbacks) for setup in setups], trials, pre_roll)
        self._handle = RigHandle(core, len(setups), callbacks)
        self._finalizer = weakref.finalize(self, self._handle.cut_short)
        self.recorders = tuple(CameraRecorder(core, setup, callbacks) for setup in setups)
        self._sets: SetReader | None = None
        if all(setup.has_sets for setup in setups):
            self._sets = SetReader(core, [recorder._set_targets() for recorder in self.recorders])

    def start(self) -> None:
        """Waits until all cameras are armed. An external trigger may start then.

        The `with` block calls this, and so do a wait, a read and the start of a trial.
        """
        if not self._handle.is_open:
            raise ArgumentError("the rig is closed")
        self._start_once()

    def _start_once(self) -> None:
        if self._handle.is_open and not self._started and not self._handle.stopped:
            interruptibly(lambda: self._handle.core.start())
            self._started = True

    def stop(self) -> None:
        """Ends the rig with the frames taken until now. It does not wait, and any thread or signal
        handler may call it."""
        self._handle.stop()

    def wait(self, timeout: float | None = None) -> bool:
        """Waits for a stop, or for every camera's duration or end, and until the files are closed.

        Args:
            timeout: in seconds. If it passes first, the result is False.
        """
        self._callbacks.refuse_this_thread("wait for its rig")
        self._start_once()
        return wait_until(self._handle.has_ended_within, timeout)

    def read(self, timeout: float | None = None) -> FrameSet | None:
        """The next index's frames, or None after the last. `timeout` is in seconds.

        Every index comes. A reader that is behind finds frames missing, with the status "queue",
        and costs the files none.
        """
        return self._set_reader().read(timeout)

    def __iter__(self) -> Iterator[FrameSet]:
        return iter(self._set_reader())

    def _set_reader(self) -> SetReader:
        if self._sets is None:
            raise ArgumentError(
                "this rig only records; for sets of frames too, add to='rgb' or to='raw'"
            )
        self._start_once()
        return self._sets

    def start_trial(self, name: str | None = None) -> Trial:
        """Opens new files, whose frame 0 is the next, or the first of the pre-roll.

        Args:
            name: for "{trial}". The default is the next of "001", "002" and so on that is free.
        """
        expect(str, name=name)
        if name == "":  # The library would take that for none.
            raise ArgumentError("the trial's name is empty; leave it out to number the trials")
        self._callbacks.refuse_this_thread("start or stop a trial")
        # In this order, a trial that starts the rig has its very first frame.
        self._handle.core.start_trial(to_text(name or "", "the trial's name"))
        self._start_once()
        return cast(Trial, self.latest_trial)

    def stop_trial(self) -> Trial:
        """Ends the trial, unless its duration has, and waits until its files are on the disk."""
        self._callbacks.refuse_this_thread("start or stop a trial")
        try:
            interruptibly(lambda: self._handle.core.stop_trial())
        except Error as error:
            raise error from self._callbacks.raised
        return cast(Trial, self.latest_trial)

    def wait_for_trial(self, timeout: float | None = None) -> bool:
        """Waits until no trial is running, as when one has reached the rig's `duration`.

        Args:
            timeout: in seconds. If it passes first, the result is False.
        """
        self._callbacks.refuse_this_thread("wait for its rig")

        def has_ended_within(milliseconds: int) -> bool:
            if (trial := self.latest_trial) is None or not trial.running:
                return True
            return self._handle.has_ended_within(min(milliseconds, 10))

        return wait_until(has_ended_within, timeout)

    @contextlib.contextmanager
    def trial(self, name: str | None = None) -> Iterator[Trial]:
        """A trial that lasts for a `with` block. Its Trial has the final counts after that."""
        trial = self.start_trial(name)
        try:
            yield trial
        except BaseException:
            with contextlib.suppress(Error):
                self._stop_into(trial)
            raise
        self._stop_into(trial)

    def _stop_into(self, trial: Trial) -> None:
        try:
            if self._handle.is_open:
                self.stop_trial()
        finally:
            if (final := self.latest_trial) is not None:
                for field in dataclasses.fields(Trial):
                    setattr(trial, field.name, getattr(final, field.name))

    @property
    def latest_trial(self) -> Trial | None:
        """As it is now, or None before the first."""
        try:
            fields = self._handle.core.trial()
        except ArgumentError:
            if self._handle.is_open:
                raise
            return self._last_trial
        return None if fields is None else Trial(*fields)

    @property
    def stats(self) -> tuple[CameraStats, ...]:
        """Of each camera. Its recorder has those of each output."""
        return tuple(recorder._camera_stats() for recorder in self.recorders)

    def close(self) -> None:
        """Stops the rig, waits for its files, and raises the failure of the first camera with one.

        A loop over the sets on another thread still gets all that are queued.
        """
        if not self._handle.is_ours:
            return
        self._callbacks.refuse_this_thread("close its rig; it can stop() it")
        self.stop()
        with self._turn:
            if self._handle.is_open:
                try:
                    self._handle.finish()
                finally:
                    self._keep_results()

    def _keep_results(self) -> None:
        self._last_trial = self.latest_trial
        for recorder in self.recorders:
            recorder._close()
        if self._sets is not None:
            self._sets.close()
        self._finalizer.detach()
        self._handle.release()

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException as failure:
            self.__exit__(type(failure))
            raise
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        """After an exception too, the files end together."""
        if failure is None:
            self.close()
        else:
            with contextlib.suppress(Error):
                self.close()
