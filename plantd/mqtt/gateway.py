"""All that the daemon says and hears over MQTT, on one connection."""

import logging
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from paho.mqtt.client import MQTTMessage

from plantd.config import Mqtt
from plantd.core import wire
from plantd.core.base.errors import BadInput, quoted
from plantd.core.base.parts import Record
from plantd.mqtt import topics
from plantd.mqtt.announcer import Announcer
from plantd.mqtt.credentials import Broker
from plantd.mqtt.home_assistant.entities import Profile
from plantd.mqtt.link import Link
from plantd.mqtt.node_name import NodeName
from plantd.mqtt.outbox import Outbox
from plantd.mqtt.presence import DuplicateWatch
from plantd.mqtt.publisher import Publisher
from plantd.requests.handler import only_reads, parse, refusal
from plantd.requests.inbox import Inbox, PendingRequest
from plantd.requests.news import Subscriber
from plantd.requests.verbs import VERBS
from plantd.store.database import StoreFault
from plantd.store.store import Store
from plantd.store.stored_plant import StoredPlant

# In a flood, replies are dropped before they can fill the memory or crowd out the retained topics. Errors go first.
_MOST_BEHIND_AN_ERROR, _MOST_BEHIND_AN_ANSWER = 2000, 3000
_MOST_BYTES_BEHIND = 8 * 1024 * 1024


class RequestListener:
    def __init__(self, plants: Sequence[str], inbox: Inbox, link: Link) -> None:
        self._plants = {topics.of_plant(plant, "request"): plant for plant in plants}
        self._inbox, self._link = inbox, link
        self.subscriptions = [f"{prefix}/+" for prefix in self._plants]

    def on_message(self, message: MQTTMessage) -> None:
        prefix, _, verb = message.topic.rpartition("/")
        plant = self._plants.get(prefix)
        if plant is None or (message.retain and not message.payload):  # The second is someone clearing the topic.
            return

        def respond(reply: wire.Reply) -> None:
            messages, size = self._link.backlog()
            most = _MOST_BEHIND_AN_ANSWER if reply["ok"] else _MOST_BEHIND_AN_ERROR
            if messages < most and size < _MOST_BYTES_BEHIND:
                self._link.publish(topics.of_plant(plant, f"response/{verb}"), wire.to_json(reply))

        try:
            request = parse(bytes(message.payload))
        except BadInput as error:
            respond(refusal(error))
            return
        if message.retain:
            respond(
                refusal("a retained request is never acted on. Send it without the retain flag.", request.get("id"))
            )
        elif request.setdefault("verb", verb) != verb:
            problem = f"the topic says {quoted(verb)}, but the request says {quoted(request['verb'])}."
            respond(refusal(problem, request.get("id")))
        elif verb in VERBS and VERBS[verb].local_only:
            respond(refusal(f"'{verb}' is only taken from the command line on the node.", request.get("id")))
        elif not message.payload and not self._link.has_mqtt5 and not only_reads(request):
            respond(refusal("without MQTT 5, an empty request looks like the clearing of its topic, so send {}."))
        else:
            self._inbox.put_remote(PendingRequest(plant, request, respond), len(message.topic) + len(message.payload))


_log = logging.getLogger(__name__)

# A broker close by then has the first posture at the first step.
_FIRST_CONNECTION_S = 0.5
# Room for a request of the greatest size on the longest topic, and for a plant's own discovery.
_LONGEST_PACKET_BYTES = 512 * 1024


class Gateway(Subscriber):
    def __init__(
        self, broker: Broker, mqtt: Mqtt, node: str, plants: Mapping[str, StoredPlant], inbox: Inbox, store: Store
    ) -> None:
        self.node, self._plants, self._inbox, self._store = node, plants, inbox, store
        self._status_topic, self._birth_topic = topics.of_node(node, "status"), topics.birth(mqtt.discovery_prefix)
        self.link = Link(broker, f"plantd-{os.urandom(6).hex()}", (self._status_topic, b"offline"), self._dispatch)
        self.link.longest_packet = _LONGEST_PACKET_BYTES
        self.outbox, self.publisher = Outbox(self.link, store), Publisher(self.link, node)
        self._duplicates = DuplicateWatch(self.link, node, topics.heartbeats)
        self.name = NodeName(self.link, broker, node)
        self._announcer = Announcer(self.link, store, node, mqtt.discovery_prefix, discover=mqtt.discovery)
        self._profiles: dict[str, Profile] = {}
        self._ids: dict[str, str] = {}
        self._home_assistant_started, self._will_was_sent = threading.Event(), threading.Event()
        self.twins: dict[str, str] = {}  # For each plant that another node is running too, a sentence.
        self._listeners: list[Callable[[MQTTMessage], None]] = [self._duplicates.on_message, self._announcer.on_message]
        self._listeners.append(self.name.on_message)
        self.listen([self._status_topic, *[self._birth_topic] * mqtt.discovery], self._on_status)
        requests = RequestListener(list(plants), inbox, self.link)
        # The retain flag is kept on live messages too, so that a request published as retained can be recognised.
        self.listen(requests.subscriptions, requests.on_message, retain_as_published=True)

    def listen(
        self, filters: Sequence[str], on_message: Callable[[MQTTMessage], None], *, retain_as_published: bool = False
    ) -> None:
        """Before `start`. A listener is given every message, on paho's thread, and picks out its own."""
        self.link.subscriptions |= dict.fromkeys(filters, retain_as_published)
        self._listeners.append(on_message)

    def start(self) -> None:
        self.link.start()
        self.link.settled.wait(_FIRST_CONNECTION_S)

    def tell(self, plant: str, records: Sequence[Record]) -> None:
        self.outbox.tell(plant, records)

    def show(self, status: wire.Status) -> None:
        plant = self._plants[status.plant].plant
        former_ids = tuple(plant.parts.identity.former_ids)
        profile = Profile(plant.setup, status.plant_id, former_ids, tuple(status.hysteresis), tuple(status.calibration))
        if profile != self._profiles.get(status.plant):
            self._profiles = self._profiles | {status.plant: profile}
            self._ids = self._ids | {status.plant: status.plant_id}
        self.publisher.show(status)
        self.publisher.show_apart(status, self.name.announced, has_namesake=status.plant in self.twins)

    def show_health(self, health: wire.Health) -> None:
        restarted = _pop_flag(self._home_assistant_started)
        if _pop_flag(self._will_was_sent):
            self.publisher.forget(self._status_topic)
        self._duplicates.step(self._ids)
        before, self.twins = self.twins, {plant: why for plant in self._ids if (why := self._duplicates.problem(plant))}
        # The other node may have written last, before it left.
        if restarted or before.keys() - self.twins.keys():
            self._announcer.repeat()
            self.publisher.forget_all()
        self.name.step(self._ids, health)
        self._announcer.step(self._profiles, self.name.announced)
        self.outbox.send(at_once=restarted)
        self.publisher.show_health(health)

    def close(self, *, clear: bool) -> None:
        self.outbox.send(at_once=True)
        self._duplicates.sign_off()
        self.name.sign_off(clear=clear)
        self._announcer.sign_off(clear=clear)
        self.link.close(self.publisher.sign_off(clear=clear))
        with suppress(StoreFault):
            self._store.put_node_values(self.outbox.node_values())

    def _on_status(self, message: MQTTMessage) -> None:
        if message.topic == self._birth_topic and message.payload == b"online" and not message.retain:
            self._home_assistant_started.set()
        # After a power cut, the broker sends the dead connection's will when the new one is already up.
        elif message.topic == self._status_topic and message.payload == b"offline" and not message.retain:
            self._will_was_sent.set()
        else:
            return
        self._inbox.wake()

    def _dispatch(self, message: MQTTMessage) -> None:
        for listener in self._listeners:
            try:
                listener(message)
            except Exception:  # It would end paho's thread, and a retained message would do so again and again.
                _log.exception("a message could not be read")


def _pop_flag(flag: threading.Event) -> bool:
    if was_set := flag.is_set():
        flag.clear()
    return was_set
