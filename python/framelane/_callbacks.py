"""The user's on_packet functions, which run on a recorder's own threads."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TypeAlias

from ._identity import IdentityNumbers, from_numbers
from ._output import Packet
from ._reports import ArgumentError

# It returns why its output must end, or None.
PacketCallback: TypeAlias = Callable[[bytes, int, bool, IdentityNumbers], str | None]


class Callbacks:
    """Those of one recorder. One that raises ends its output, and its exception is kept."""

    def __init__(self) -> None:
        self.raised: BaseException | None = None
        self._threads: set[int] = set()

    def wrap(self, on_packet: Callable[[Packet], object]) -> PacketCallback:
        def call(data: bytes, time: int, key: bool, identity: IdentityNumbers) -> str | None:
            self._threads.add(threading.get_ident())
            try:
                on_packet(Packet(data, time, key, from_numbers(identity)))
            except BaseException as error:
                self.raised = self.raised or error
                return f"on_packet raised {error!r}"
            finally:
                self._threads.discard(threading.get_ident())
            return None

        return call

    def refuse_this_thread(self) -> None:
        if self._threads and threading.get_ident() in self._threads:
            raise ArgumentError("on_packet cannot write to its recorder or close it")
