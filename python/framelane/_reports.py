"""The library's statuses as exceptions, and its notices in Python's log."""

import atexit
import contextlib
import functools
import logging
import os
import queue
import select
import threading
import time
from collections.abc import Callable


class Error(Exception):
    """The base of framelane's exceptions."""


class ArgumentError(Error, ValueError):
    """The call is wrong."""


class InputError(Error, OSError):
    """The input is missing, malformed or cut short."""


class UnavailableError(Error):
    """This build or this machine lacks what was asked for."""


class IoError(Error, OSError):
    """A read or a write failed."""


class GpuError(Error):
    """CUDA reported a failure."""


class OutOfMemoryError(Error, MemoryError):
    """Host memory, device memory or threads ran out."""


class TimeLimitError(Error, TimeoutError):
    """The time limit passed, and the call did nothing."""


BY_STATUS: dict[int, type[Error]] = {
    -1: ArgumentError,
    -2: InputError,
    -3: UnavailableError,
    -4: IoError,
    -5: GpuError,
    -6: OutOfMemoryError,
    -7: TimeLimitError,
    -10: Error,
}


_FLUSH_TIMEOUT = 2.0


def _streams_take_more() -> bool:
    """False while a handler would block, on a paused terminal or a full pipe."""
    handlers: list[logging.Handler | None] = []
    logger: logging.Logger | None = logging.getLogger("framelane")
    while logger is not None:
        handlers += logger.handlers
        logger = logger.parent if logger.propagate else None
    for handler in handlers or [logging.lastResort]:
        with contextlib.suppress(OSError, TypeError, ValueError):  # It has no file.
            if not select.select([], [getattr(handler, "stream", -1)], [], 0)[1]:
                return False
    return True


class _LogThread:
    """Logs from a thread of its own, as a handler may be stuck on a paused terminal."""

    def __init__(self) -> None:
        self._calls: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="framelane log", daemon=True)

    def _serve(self) -> None:
        while True:
            call = self._calls.get()
            # A handler that blocks holds locks which Python needs to exit.
            while not _streams_take_more():
                time.sleep(0.05)
            with contextlib.suppress(Exception):  # A handler's own failure.
                call()

    def send(self, call: Callable[[], None]) -> None:
        if self._thread.ident is None:
            with contextlib.suppress(RuntimeError):
                # Python is exiting, or the thread has just been started.
                self._thread.start()
        if self._thread.is_alive():
            self._calls.put(call)
        else:
            call()

    def flush(self) -> None:
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            delivered = threading.Event()
            self._calls.put(delivered.set)
            delivered.wait(_FLUSH_TIMEOUT)


_log_thread = _LogThread()


def log(is_warning: bool, message: str, from_frame_path: bool = False) -> None:
    level = logging.WARNING if is_warning else logging.INFO
    call = functools.partial(logging.getLogger("framelane").log, level, message)
    if from_frame_path or not _streams_take_more():
        _log_thread.send(call)
    else:
        call()


def flush_log() -> None:
    """Waits until the messages about frames are logged, but not for a handler that is stuck."""
    _log_thread.flush()


os.register_at_fork(after_in_child=functools.partial(_LogThread.__init__, _log_thread))
atexit.register(flush_log)
