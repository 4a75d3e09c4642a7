"""Runs tasks that say how long to wait, so that one thread can keep several chips converting."""

import heapq
import itertools
import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")
# It yields the seconds to wait before it goes on.
Waits = Generator[float, None, T]

_log = logging.getLogger(__name__)

_LONGEST_SLEEP_S = 1.0
_HUNG_AFTER_S = 5.0
_JOIN_S = 1.0
_SHORTEST_SPEND_S = 0.002


class _Bus(threading.local):
    free_at = 0.0


class Pace:
    """The monotonic clock, and a thread for each lane of tasks."""

    real = True

    def __init__(self) -> None:
        self._lanes: dict[str, _Lane] = {}
        self._bus = _Bus()

    def now(self) -> float:
        return time.monotonic()

    def spend(self, seconds: float) -> None:
        """For an emulated bus, whose transfers take time. Short ones add up, since a sleep costs more than they do."""
        now = time.monotonic()
        self._bus.free_at = free_at = max(self._bus.free_at, now) + seconds
        if free_at - now > _SHORTEST_SPEND_S:
            time.sleep(free_at - now)

    def add(self, lane: str, task: Waits[None]) -> None:
        if lane not in self._lanes:
            self._lanes[lane] = _Lane(lane)
        self._lanes[lane].add(task)

    def run_to(self, moment: float) -> None:
        """The threads need no telling."""

    def stuck(self) -> list[str]:
        return [name for name, lane in self._lanes.items() if time.monotonic() - lane.beat > _HUNG_AFTER_S]

    def close(self) -> None:
        for lane in self._lanes.values():
            lane.close()


class SteppedPace(Pace):
    """For an emulated rig that runs faster than life. Time moves only in `run_to`, so no sample is ever late."""

    real = False

    def __init__(self, start: float) -> None:
        super().__init__()
        self._now, self._agenda = start, _Agenda(self.now)

    def now(self) -> float:
        return self._now

    def spend(self, seconds: float) -> None:
        self._now += seconds

    def add(self, lane: str, task: Waits[None]) -> None:
        self._agenda.add(task)

    def run_to(self, moment: float) -> None:
        while self._agenda.due <= moment:
            self._now = max(self._now, self._agenda.due)
            self._agenda.run_next()
        self._now = max(self._now, moment)


class _Agenda:
    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._heap: list[tuple[float, int, Waits[None]]] = []
        self._order = itertools.count()

    @property
    def due(self) -> float:
        return self._heap[0][0] if self._heap else math.inf

    def add(self, task: Waits[None], wait: float = 0.0) -> None:
        heapq.heappush(self._heap, (self._now() + wait, next(self._order), task))

    def run_next(self) -> None:
        """Gives the task that is due first one turn."""
        task = heapq.heappop(self._heap)[2]
        if (wait := next(task, None)) is not None:
            self.add(task, wait)


class _Lane:
    def __init__(self, name: str) -> None:
        self.beat = time.monotonic()
        self._new: deque[Waits[None]] = deque()
        self._asleep = threading.Lock()  # Released to wake the thread. An Event or a queue costs more at each wait.
        self._closing = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def add(self, task: Waits[None]) -> None:
        self._new.append(task)
        self._wake()

    def close(self) -> None:
        self._closing = True
        self._wake()
        self._thread.join(_JOIN_S)

    def _wake(self) -> None:
        with suppress(RuntimeError):  # It has been woken already.
            self._asleep.release()

    def _run(self) -> None:
        """An error that no task expects ends the lane, which then shows as stuck."""
        agenda = _Agenda(time.monotonic)
        try:
            while not self._closing:
                self.beat = now = time.monotonic()
                if self._new:
                    agenda.add(self._new.popleft())
                elif agenda.due <= now:
                    agenda.run_next()
                else:
                    self._asleep.acquire(True, min(agenda.due - now, _LONGEST_SLEEP_S))
        except Exception:
            _log.exception("the thread of %s failed", self._thread.name)
