"""Waits that Ctrl-C can end."""

import math
import time
from collections.abc import Callable
from typing import TypeVar

from ._reports import TimeLimitError

# A wait is made in slices of this many milliseconds, between which Python handles signals.
WAIT_SLICE = 50

_Result = TypeVar("_Result")


def wait_for_frame(attempt: Callable[[int], _Result], seconds: float | None) -> _Result:
    """Calls `attempt` with a short timeout in milliseconds, until it succeeds or time is up."""
    end = time.monotonic() + (math.inf if seconds is None else seconds)
    while True:
        try:
            return attempt(math.ceil(min(max(end - time.monotonic(), 0) * 1000, WAIT_SLICE)))
        except TimeLimitError:
            if time.monotonic() >= end:
                raise TimeLimitError(f"no frame came within {seconds:g} s") from None
