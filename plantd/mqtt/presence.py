"""Finds a plant that is live on two nodes, by heartbeats under its name and under its id."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

import msgspec
from paho.mqtt.client import MQTTMessage

from plantd.core import wire
from plantd.core.base.errors import quoted
from plantd.core.wire.status import Heartbeat
from plantd.mqtt.link import Link

BEAT_EVERY_S = 30.0
_GONE_AFTER_S = 2.5 * BEAT_EVERY_S
_MOST_RUNS = 8
_LONGEST_BEAT_BYTES = 4096


class DuplicateWatch:
    """Another daemon counts only once it shows that it has heard this one. A dead one's last beat cannot."""

    def __init__(self, link: Link, node: str, topics_of: Callable[[str, str], Iterable[str]]) -> None:
        """`topics_of` gives the heartbeats' topics for a plant's name and id."""
        self._topics_of = topics_of
        self._link, self._node, self._run = link, node, os.urandom(8).hex()
        self._arrived: deque[tuple[str, bytes]] = deque(maxlen=1000)
        self._ids: Mapping[str, str] = {}
        self._plants: dict[str, str] = {}  # By heartbeat topic.
        self._heard: dict[str, dict[str, tuple[float, Heartbeat]]] = {}  # By plant, and then by run.
        self._connection, self._next_beat = 0, 0.0

    def on_message(self, message: MQTTMessage) -> None:
        if message.topic in self._plants and not message.retain and len(message.payload) < _LONGEST_BEAT_BYTES:
            self._arrived.append((message.topic, bytes(message.payload)))

    def step(self, ids: Mapping[str, str]) -> None:
        """`ids` has each plant's id, by name."""
        now = time.monotonic()
        if self._link.connected and (self._connection, self._ids) != (self._link.connections, ids):
            self._follow(ids)
        due = set(self._ids) if now >= self._next_beat else set()
        if due:
            self._next_beat = now + BEAT_EVERY_S
        while self._arrived:
            with suppress(ValueError, KeyError):
                topic, payload = self._arrived.popleft()
                if self._add_beat(self._plants[topic], msgspec.json.decode(payload, type=Heartbeat), now):
                    due.add(self._plants[topic])
        for heard in self._heard.values():
            for run in [run for run, (at, _) in heard.items() if now - at > _GONE_AFTER_S]:
                del heard[run]
        for plant in due:
            self._beat(plant, leaving=False)

    def rival(self, plant: str) -> Heartbeat | None:
        """The latest beat of another daemon on this plant's topics."""
        return next((beat for _, beat in self._heard.get(plant, {}).values() if self._run in beat.heard), None)

    def problem(self, plant: str) -> str | None:
        """A sentence, if another daemon is running this plant."""
        if (beat := self.rival(plant)) is None:
            return None
        where = f"{'another node that is also named' if beat.node == self._node else 'the node'} {quoted(beat.node)}"
        if beat.plant_id == self._ids[plant]:
            return f"The plant {quoted(plant)} is also live on {where}, with the same id. Stop one of them."
        return f"A plant named {quoted(plant)} is also live on {where}, on the same topics. Rename one."

    def sign_off(self) -> None:
        for plant in self._ids:
            self._beat(plant, leaving=True)

    def _follow(self, ids: Mapping[str, str]) -> None:
        plants = {topic: plant for plant, plant_id in ids.items() for topic in self._topics_of(plant, plant_id)}
        self._link.unsubscribe(self._plants.keys() - plants.keys())
        self._connection, self._ids, self._plants, self._next_beat = self._link.connections, ids, plants, 0.0
        self._link.subscribe_for_now(plants)

    def _add_beat(self, plant: str, beat: Heartbeat, now: float) -> bool:
        """True for the first beat of another run, which is answered in this step so that both soon know."""
        if beat.run == self._run:
            return False
        heard = self._heard.setdefault(plant, {})
        is_new = heard.pop(beat.run, None) is None
        if not beat.leaving:
            heard[beat.run] = (now, beat)
        for oldest in list(heard)[:-_MOST_RUNS]:
            del heard[oldest]
        return is_new and not beat.leaving

    def _beat(self, plant: str, *, leaving: bool) -> None:
        beat = Heartbeat(plant, self._ids[plant], self._node, self._run, list(self._heard.get(plant, ())), leaving)
        for topic in self._topics_of(plant, beat.plant_id):
            self._link.publish(topic, wire.to_json(beat))
