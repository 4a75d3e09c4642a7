"""The bounded queue that carries requests from other threads to the one that owns the plants."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from plantd.core import wire
from plantd.requests.handler import refusal

# The difference is reserved for the command line, so that a flood on the broker cannot shut out `plantd pump pause`.
_MOST_WAITING, _MOST_WAITING_REMOTE = 600, 500
_MOST_REMOTE_BYTES = 512 * 1024  # Once parsed, JSON can take thirty times as much.
LONGEST_WAIT_S = 55.0  # The command line gives up after a minute.
_CLOSED = "the daemon is stopping or starting again"


class PendingRequest(NamedTuple):
    plant: str | None
    request: dict[str, Any]
    respond: Callable[[wire.Reply], None]


class _Waiting(NamedTuple):
    pending: PendingRequest
    size: int
    since: float


class Inbox:
    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[_Waiting | Callable[[], None]] = queue.SimpleQueue()
        self._first: _Waiting | Callable[[], None] | None = None
        self._remote_bytes, self._closed, self._admitting = 0, False, threading.Lock()

    def put(self, pending: PendingRequest) -> None:
        self._admit(pending, 0, self._queue.qsize() < _MOST_WAITING)

    def put_remote(self, pending: PendingRequest, size: int) -> None:
        has_room = self._queue.qsize() < _MOST_WAITING_REMOTE and self._remote_bytes + size <= _MOST_REMOTE_BYTES
        self._admit(pending, size, has_room)

    def call(self, task: Callable[[], None]) -> None:
        """Has the owning thread do it. Safe in a signal handler."""
        self._queue.put(task)

    def wake(self) -> None:
        self.call(lambda: None)

    def close(self) -> None:
        """Refuses what is waiting and what still comes, so that nobody waits for an answer in vain."""
        with self._admitting:
            self._closed = True
        while item := self.get(0):
            if isinstance(item, PendingRequest):
                _refuse(item, _CLOSED)

    def wait(self, timeout_s: float) -> None:
        """Until there is something to get. Like `get`, it is only for the owning thread."""
        if self._first is None:
            with suppress(queue.Empty):
                self._first = self._queue.get(timeout=max(timeout_s, 0.0))

    def get(self, timeout_s: float) -> PendingRequest | Callable[[], None] | None:
        self.wait(timeout_s)
        item, self._first = self._first, None
        if not isinstance(item, _Waiting):
            return item
        with self._admitting:
            self._remote_bytes -= item.size
        if time.monotonic() - item.since > LONGEST_WAIT_S:
            return lambda: _refuse(item.pending, f"it waited for over {LONGEST_WAIT_S:g} s")
        return item.pending

    def _admit(self, pending: PendingRequest, size: int, has_room: bool) -> None:
        with self._admitting:
            if has_room and not self._closed:
                self._remote_bytes += size
                self._queue.put(_Waiting(pending, size, time.monotonic()))
                return
        _refuse(pending, _CLOSED if self._closed else "too many requests are waiting")


def _refuse(pending: PendingRequest, why: str) -> None:
    pending.respond(refusal(f"{why}, so this one was not done.", pending.request.get("id")))
