"""One plant's turn in the daemon: it is stepped and committed, and only then acted on and shown."""

import math
import time
from collections import deque
from contextlib import suppress
from typing import Protocol

from plantd.clock import Clock
from plantd.core.base.block import Block
from plantd.core.base.parts import Record
from plantd.core.plant import outage
from plantd.core.plant.attention import Concern, instruments
from plantd.daemon.actuators import Actuators
from plantd.daemon.error_boundary import ErrorBoundary
from plantd.daemon.faults import Faults
from plantd.daemon.source import BlockSource
from plantd.requests.call import Node
from plantd.requests.handler import handle, observe_between
from plantd.requests.news import Subscriber, is_urgent
from plantd.requests.status import status
from plantd.store.database import StoreFault
from plantd.store.stored_plant import StoredPlant

# With a rest, and the seconds by which a rig's samples lag, under five minutes.
COMMIT_EVERY_S = 280.0
# A simulation at full speed would otherwise spend its time waiting for the disk.
_LEAST_REAL_S_BETWEEN_COMMITS = 0.1
# Whatever leaves a record is shown at once. This is for what only drifts, such as a fading score.
_SHOW_EVERY_S = 5.0


class Surroundings(Protocol):
    """What the plants of one daemon share."""

    clock: Clock
    faults: Faults
    actuators: Actuators
    subscribers: list[Subscriber]

    def news(self) -> object:
        """When this changes, every plant is shown again."""


class PlantRunner:
    def __init__(self, stored: StoredPlant, source: BlockSource, around: Surroundings) -> None:
        self.name, self.stored, self.source, self._around = source.setup.name, stored, source, around
        self._clock = around.clock
        self._boundary = ErrorBoundary(around.faults, stored.store, around.clock, self.name)
        outage.note(stored.plant.parts, around.clock.now())
        self._shown_at = self._committed_at = self._committed_real_at = -math.inf
        self._seen: object = None

    def postpone(self, since: float, seconds: float) -> None:
        self._boundary.attempt("count an outage", self.stored.plant.postpone, since, seconds)
        outage.note(self.stored.plant.parts, since + seconds)
        self._committed_at = -math.inf

    def observe(self, now: float, node: Node) -> None:
        self._boundary.attempt("take in samples", self._observe, now, node)
        self._boundary.step()

    def tend(self) -> None:
        self._boundary.attempt("tend the pump or lamp", self._around.actuators.tend, self.name, self._clock.now())

    def settle(self, at: float) -> None:
        hurried = not self._clock.step_s and time.monotonic() - self._committed_real_at < _LEAST_REAL_S_BETWEEN_COMMITS
        overdue = self._clock.now() - self._committed_at >= COMMIT_EVERY_S and not hurried
        if overdue or any(is_urgent(record) for record in self.stored.uncommitted):
            self.commit()
        news = self._around.news()
        if self.act() or at - self._shown_at >= _SHOW_EVERY_S or news != self._seen:
            self._shown_at, self._seen = at, news
            self._boundary.attempt("gather the status", self._show, at)

    def commit(self) -> None:
        self._committed_at, self._committed_real_at = self._clock.now(), time.monotonic()
        self._boundary.attempt("store the history", self._commit)
        self._around.faults.report("store", self.stored.store.trouble(), self._clock.now())

    def act(self) -> bool:
        """False when there was nothing new."""
        if records := self.stored.pop_unpublished():
            now = self._clock.now()
            self._boundary.attempt("switch the pump", self._around.actuators.act, self.name, records, now)
            self._boundary.attempt("move the simulation", self._react, records, now)
            for subscriber in self._around.subscribers:
                self._boundary.attempt("tell an event", subscriber.tell, self.name, records)
        return bool(records)

    def instruments(self, now: float) -> list[Concern]:
        plant = self.stored.plant
        return self._boundary.attempt("gather the status", instruments, plant.parts, plant.setup, now) or []

    def _observe(self, now: float, node: Node) -> None:
        block, until = self.source.pop_block(now)
        try:
            self._around.actuators.follow_switchings(self.name)
            self._feed(block, until, node)
        except Exception:  # Or the next step would meet the same failure, and the plant would never get past it.
            self.stored.skip_to(until)
            raise

    def _feed(self, block: Block, until: float, node: Node) -> None:
        waiting = deque((min(at, math.nextafter(until, 0)), request) for at, request in self.source.requests())
        for at, request in observe_between(self.stored, block, until, waiting):
            self.commit()
            self.settle(at)
            reply = handle(self.stored, request, at, node)
            for subscriber in self._around.subscribers:
                self._boundary.attempt("tell an event", subscriber.overhear, at, request, reply)
            self.settle(at)

    def _commit(self) -> None:
        with suppress(StoreFault):  # The verdicts go on from memory.
            self.stored.commit()

    def _react(self, records: list[Record], now: float) -> None:
        for record in records:
            self.source.react(record, now)

    def _show(self, at: float) -> None:
        faults, of_node = self._around.faults, self._around.faults.of_plant(self.name)
        current = status(self.stored.plant, at, plumbing=self._around.actuators.plumbing(self.name), faults=of_node)
        faults.report_plant(self.name, [each for each in current.needs_attention if each not in of_node], at)
        for subscriber in self._around.subscribers:
            self._boundary.attempt("publish the status", subscriber.show, self._clock.dates.shown(current))
