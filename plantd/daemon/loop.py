"""The one thread that owns the plants and the store. It gives each plant its turn, and serves requests between."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from plantd.clock import CLOCK_KEY, Clock
from plantd.config import Lighting
from plantd.core import wire
from plantd.core.base.choice import choose_plant
from plantd.core.base.errors import BadInput
from plantd.core.care.pump import Plumbing
from plantd.core.plant.attention import Concern
from plantd.daemon.actuators import Actuators
from plantd.daemon.error_boundary import ErrorBoundary
from plantd.daemon.faults import Faults
from plantd.daemon.handover import Handover
from plantd.daemon.plant_runner import PlantRunner
from plantd.daemon.rest import Rest
from plantd.daemon.rig import Rig
from plantd.daemon.source import BlockSource
from plantd.daemon.worker import Worker
from plantd.mqtt.gateway import Gateway
from plantd.requests.call import Delivery, Later, Node
from plantd.requests.handler import begin, finish, refusal
from plantd.requests.inbox import Inbox, PendingRequest
from plantd.requests.news import Subscriber
from plantd.store.store import Store
from plantd.store.stored_plant import StoredPlant
from plantd.version import VERSION

_MOST_OVERTIME_S = 0.05


class Daemon(Node):
    def __init__(
        self, store: Store, clock: Clock, rig: Rig, sources: Sequence[BlockSource], lighting: Mapping[str, Lighting]
    ) -> None:
        self.store, self.clock, self.rig = store, clock, rig
        self.inbox, self.faults = Inbox(), Faults()
        self.worker = Worker(self.inbox)
        self.subscribers: list[Subscriber] = []
        self.chores: list[Callable[[float], None]] = []  # Each is done once a step.
        self.backups: Callable[[], dict[str, wire.BackupReport]] = dict
        self.gateway: Gateway | None = None
        self._handover = Handover(store)
        self.plants = {source.setup.name: self._stored(source) for source in sources}
        self._handover.follow(rig.config, self.plants, clock.now())
        self.actuators = Actuators(self.plants, rig, lighting, clock, self.faults)
        self.actuators.starts.wake = lambda: self.inbox.call(self._follow_starts)
        self._runners = {each.setup.name: PlantRunner(self.plants[each.setup.name], each, self) for each in sources}
        self._boundary = ErrorBoundary(self.faults, store, clock)
        switches = any(each.setup.pump or each.setup.lamp for each in sources)
        self._rest = Rest(self.inbox, allowed=clock.basis != "simulated" and not switches)
        self.stopping = False

    def stop(self) -> None:
        """Safe in a signal handler."""
        self.stopping = True
        self.inbox.wake()

    def run(self, until: float = math.inf, unless: Callable[[], bool] = bool) -> None:
        while not (self.stopping or self.store.damaged or unless()) and self.clock.now() < until:
            self._rest.wait_if_idle(self.news())
            next_step = time.monotonic() + self.clock.step_s
            self._step(until)
            # At least one request a step, and never so many that sampling falls behind.
            while not self.stopping and (item := self.inbox.get(next_step - time.monotonic())):
                self._rest.stay_awake()
                self._boundary.attempt("answer a request", self._serve, item)
                if time.monotonic() > next_step + _MOST_OVERTIME_S:
                    break
        self._boundary.attempt("stop the pumps", self.rig.stop_doses)
        self._boundary.attempt("stop the pumps", self._follow_starts)
        for runner in self._runners.values():
            if self.clock.step_s:
                runner.observe(self.clock.now(), self)
            runner.commit()
            runner.act()

    def status(self, plant: str) -> wire.Status:
        return self.status_of(self.plants[plant].plant, self.clock.now())

    def headlines(self) -> dict[str, str]:
        return {plant: self.status(plant).headline for plant in self.plants}

    def health(self) -> wire.Health:
        now = self.clock.now()
        return wire.Health(
            at=now,
            version=VERSION,
            store="failing" if self.store.fault else "short_of_space" if self.store.short_of_space else "ok",
            clock=self.clock.basis,
            broker="none" if self.gateway is None else "connected" if self.gateway.link.connected else "away",
            faults=self.faults.current,
            backups=self.backups(),
            sensors={name: runner.instruments(now) for name, runner in self._runners.items()},
        )

    def news(self) -> object:
        """The broker is newly there, or the node has a new fault to tell."""
        return self.gateway and self.gateway.link.connections, self.faults.current

    def plumbing(self, plant: str) -> Plumbing:
        return self.actuators.plumbing(plant)

    def concerns(self, plant: str) -> list[Concern]:
        return self.faults.of_plant(plant)

    def wall_time(self, at: float) -> float:
        return time.time()

    def delivery(self, plant: str, uid: str) -> Delivery:
        return self.gateway.outbox.delivery(plant, uid) if self.gateway else "no_broker"

    def apart(self, work: Callable[[], wire.Reply]) -> wire.Reply:
        return self.worker.child.run(work)

    def probe(self) -> object:
        return self.rig.probe()

    def _stored(self, source: BlockSource) -> StoredPlant:
        stored = StoredPlant(self.store, source.setup)
        stored.node_values = lambda: {
            CLOCK_KEY: self.clock.save(),
            **source.node_values(),
            **self._handover.node_values(),
            **(self.gateway.outbox.node_values() if self.gateway else {}),
        }
        return stored

    def _step(self, until: float) -> None:
        runners = self._runners.values()
        if catch_up := self.clock.advance(min(until, *(runner.source.next_request_at() for runner in runners))):
            self._handover.postpone(*catch_up)
            for runner in runners:
                runner.postpone(*catch_up)
        now = self.clock.now()
        self._boundary.attempt("check the node", self._report_faults, now)
        for runner in runners:
            runner.observe(now, self)
            if not self.stopping:
                runner.tend()
            runner.settle(now)
        for chore in self.chores:
            self._boundary.attempt("do a chore", chore, now)
        self._boundary.step()
        if health := self._boundary.attempt("check the node", self.health):
            for subscriber in self.subscribers:
                self._boundary.attempt("publish its health", subscriber.show_health, self.clock.dates.shown(health))

    def _follow_starts(self) -> None:
        self.actuators.starts.apply_reports(self.clock.now())
        for runner in self._runners.values():
            if runner.stored.unpublished:
                runner.settle(self.clock.now())

    def _report_faults(self, now: float) -> None:
        self.faults.report("clock", self.clock.fault(), now)
        self.faults.report_all("rig", self.rig.faults(), now)

    def _serve(self, asked: PendingRequest | Callable[[], None]) -> None:
        if not isinstance(asked, PendingRequest):
            asked()
            return
        # That verb is about the node, so any plant will do.
        plant = next(iter(self._runners)) if asked.request.get("verb") == "list_plants" else asked.plant
        try:
            runner = self._runners[choose_plant(plant, self._runners)]
        except BadInput as error:
            asked.respond(refusal(error, asked.request.get("id")))
            return
        reply = begin(runner.stored, self.clock.dates.meant(asked.request), self.clock.now(), self)
        self.faults.report("store", self.store.trouble(), self.clock.now())
        self.actuators.settle_brought_in(runner.name, self.clock.now())
        if isinstance(reply, Later):
            self._serve_later(asked, reply)
            return
        self.actuators.starts.answer(runner.name, self.clock.dates.shown(reply), asked.respond)
        if runner.stored.unpublished:
            runner.settle(self.clock.now())

    def _serve_later(self, asked: PendingRequest, later: Later) -> None:
        def respond(result: Any) -> None:
            asked.respond(self.clock.dates.shown(finish(later, result)))

        if not self.worker.submit(later.work, respond):
            asked.respond(refusal("too many requests are waiting, so this one was not done.", later.id))
