"""The user's on_packet functions.

Each runs on a Python thread of its own, for which its output's thread waits. The library's threads
must end before a recorder can, and this way they can leave a function that never returns.
"""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Callable
from typing import TypeAlias

from ._identity import STATUSES, IdentityNumbers, from_numbers
from ._output import Packet
from ._reports import ArgumentError

# It returns why its output must end, or None.
PacketCallback: TypeAlias = Callable[[bytes, int, bool, IdentityNumbers, int, bytes], str | None]

# Seconds that a call may still take once its output is not waited for, as for a stalled pipe.
_STALL_TIMEOUT = 5


class _Caller:
    def __init__(self, on_packet: Callable[[Packet], object], drops: bool, camera: int) -> None:
        self.drops = drops
        self._camera = camera
        self.ending = False
        self.raised: BaseException | None = None
        self.packets: queue.SimpleQueue[Packet | None] = queue.SimpleQueue()
        self._returned: queue.SimpleQueue[None] = queue.SimpleQueue()
        self.thread = threading.Thread(
            target=self._serve, args=[on_packet], name="framelane on_packet", daemon=True
        )
        self.thread.start()

    def _serve(self, on_packet: Callable[[Packet], object]) -> None:
        for packet in iter(self.packets.get, None):
            try:
                on_packet(packet)
            except BaseException as error:
                self.raised = error
            self._returned.put(None)

    def __call__(
        self,
        data: bytes,
        pts: int,
        key: bool,
        identity: IdentityNumbers,
        status: int,
        record: bytes,
    ) -> str | None:
        self.packets.put(
            Packet(data, pts, key, from_numbers(identity), STATUSES[status], self._camera, record)
        )
        give_up = time.monotonic() + _STALL_TIMEOUT
        while time.monotonic() < give_up:
            try:
                self._returned.get(timeout=0.1)
            except queue.Empty:
                give_up = give_up if self.ending else time.monotonic() + _STALL_TIMEOUT
            else:
                return None if self.raised is None else f"on_packet raised {self.raised!r}"
        return f"on_packet has not returned for {_STALL_TIMEOUT} s"


class Callbacks:
    """Those of one recorder or rig. One that raises ends its output, and its exception is kept."""

    def __init__(self) -> None:
        self._callers: list[_Caller] = []

    def wrap(
        self, on_packet: Callable[[Packet], object], drops: bool, camera: int
    ) -> PacketCallback:
        self._callers.append(_Caller(on_packet, drops, camera))
        return self._callers[-1]

    @property
    def raised(self) -> BaseException | None:
        return next((caller.raised for caller in self._callers if caller.raised), None)

    @property
    def exist(self) -> bool:
        return bool(self._callers)

    def give_up_on_stalls(self, only_those_that_drop: bool = False) -> None:
        for caller in self._callers:
            caller.ending |= caller.drops or not only_those_that_drop

    def wait_for_stalls(self) -> None:
        for caller in self._callers:
            caller.ending = False

    def stop_threads(self) -> None:
        for caller in self._callers:
            caller.packets.put(None)

    def refuse_this_thread(self, what: str = "write to its recorder or close it") -> None:
        for caller in self._callers:
            if caller.thread is threading.current_thread():
                raise ArgumentError(f"on_packet cannot {what}")
