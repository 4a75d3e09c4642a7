"""One connection to the broker, with bounds on what it holds in memory, coming and going."""

import logging
import socket
import ssl
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from paho.mqtt.client import Client, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from plantd.mqtt.credentials import Broker

_log = logging.getLogger(__name__)

_MOST_QUEUED = 4000
_EXPIRES_S = 2  # Brokers count whole seconds, so 1 could be no time at all.
_LONGEST_SLEEP_S = 5.0  # Traffic wakes the thread, so this only delays the keepalive.
_READ_AT_ONCE_BYTES = 64 * 1024
_MOST_REFUSED_TOPICS = 100


class Receipt(MQTTMessageInfo):
    """paho counts any acknowledgement as published. This does not count one that refuses the message."""

    def __init__(self, sent: MQTTMessageInfo, topic: str, size: int, refusals: dict[int, str]) -> None:
        super().__init__(sent.mid)
        self.topic, self.size = topic, size
        self._sent, self._refusals, self._answered = sent, refusals, False
        self.refusal: str | None = None

    def is_answered(self) -> bool:
        if not self._answered and self._sent.is_published():
            self.refusal, self._answered = self._refusals.get(self.mid), True
        return self._answered

    def is_published(self) -> bool:
        return self.is_answered() and self.refusal is None

    def wait_for_publish(self, timeout: float | None = None) -> None:
        self._sent.wait_for_publish(timeout)


class Session(Client):
    """Each attempt to connect gets a new one, so nothing stale is left in paho's own queue."""

    def __init__(self, broker: Broker, client_id: str, longest_packet: int | None, *, mqtt5: bool) -> None:
        protocol = MQTTProtocolVersion.MQTTv5 if mqtt5 else MQTTProtocolVersion.MQTTv311
        super().__init__(CallbackAPIVersion.VERSION2, client_id, protocol=protocol, reconnect_on_failure=False)
        self.mqtt5 = mqtt5
        self.answered = False  # The broker has accepted or refused it, in this version of MQTT.
        self.tls_error: OSError | None = None
        self.ended = threading.Event()
        self.refusal: str | None = None
        self.denied: str | None = None  # A subscription.
        self.asked_for: dict[int | None, list[str]] = {}  # The filters of the first subscription, by its packet id.
        self._longest_packet = longest_packet
        self._lock = threading.Lock()
        self._unanswered: deque[Receipt] = deque()
        self._unanswered_bytes = 0
        self._refused_ids: dict[int, str] = {}
        self._refused_topics: dict[str, str] = {}
        self.on_publish = self._on_answer
        self.max_queued_messages_set(_MOST_QUEUED)
        if broker.username:
            self.username_pw_set(broker.username, broker.password)
        if broker.tls:
            self.tls_set_context(broker.tls)

    def send(self, topic: str, payload: bytes, retain: bool) -> Receipt | None:
        with suppress(ValueError):  # A topic or a payload longer than MQTT allows.
            sent = self.publish(topic, payload, qos=1, retain=retain)
            if sent.rc == MQTTErrorCode.MQTT_ERR_SUCCESS:
                receipt = Receipt(sent, topic, len(topic) + len(payload), self._refused_ids)
                with self._lock:
                    self._collect_answers()
                    self._unanswered.append(receipt)
                    self._unanswered_bytes += receipt.size
                return receipt
        return None

    def send_now(self, topic: str, payload: bytes) -> bool:
        """With QoS 0, which passes the queue and is never sent again. An MQTT 5 broker is told not to hold it."""
        expiry = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
        expiry.MessageExpiryInterval = _EXPIRES_S
        sent = self.publish(topic, payload, qos=0, retain=False, properties=expiry if self.mqtt5 else None)
        return sent.rc == MQTTErrorCode.MQTT_ERR_SUCCESS

    def subscribe_to(self, filters: Mapping[str, bool], qos: int) -> int | None:
        """Returns the packet's id. For each filter, whether live messages keep their retain flag."""
        if not self.mqtt5:
            return self.subscribe([(topic, qos) for topic in filters])[1]
        return self.subscribe([(each, SubscribeOptions(qos, retainAsPublished=filters[each])) for each in filters])[1]

    def honour(self, accepted: Properties) -> None:
        """paho ignores the broker's Receive Maximum, and its setter refuses once connected. Nothing is sent yet."""
        most = self._max_inflight_messages
        self._max_inflight_messages = min(most, getattr(accepted, "ReceiveMaximum", most))

    def backlog(self) -> tuple[int, int]:
        """The messages that the broker has not acknowledged, and their bytes."""
        with self._lock:
            self._collect_answers()
            return len(self._unanswered), self._unanswered_bytes

    def refused_topic(self) -> tuple[str, str] | None:
        """The first topic on which the latest message was refused, and the broker's reason."""
        with self._lock:
            self._collect_answers()
            return next(iter(self._refused_topics.items()), None)

    def loop_forever(self, timeout: float = 1.0, retry_first_connection: bool = False) -> MQTTErrorCode:
        try:
            return super().loop_forever(_LONGEST_SLEEP_S)
        except Exception:
            _log.exception("the MQTT thread failed, and is started again")
            return MQTTErrorCode.MQTT_ERR_UNKNOWN
        finally:
            self.ended.set()

    def _sock_recv(self, bufsize: int) -> bytes:
        """Drops the tail of a long packet as it comes. paho would hold it all, and MQTT allows 256 MB.

        MQTT 5's own limit has the broker drop the message instead, so its sender would get no error.
        """
        if self._longest_packet is not None:
            del self._in_packet["packet"][self._longest_packet :]
        with self._noting(ssl.SSLError):  # TLS 1.3 refuses a client's certificate only after the handshake.
            return super()._sock_recv(min(bufsize, _READ_AT_ONCE_BYTES))

    def _sock_send(self, buf: bytes | bytearray) -> int:
        try:
            return super()._sock_send(buf)
        except (ssl.SSLError, ConnectionError):
            with suppress(OSError):  # The broker may have said why before it hung up.
                self._sock_recv(1)
            raise

    def _ssl_wrap_socket(self, tcp_sock: socket.socket) -> ssl.SSLSocket:
        with self._noting(OSError):
            return super()._ssl_wrap_socket(tcp_sock)

    @contextmanager
    def _noting(self, kind: type[OSError]) -> Iterator[None]:
        try:
            yield
        except kind as error:
            self.tls_error = error
            raise

    def _on_answer(self, _: object, __: object, mid: int, reason: ReasonCode, ___: object) -> None:
        if reason.is_failure:
            self._refused_ids[mid] = str(reason)
        else:
            self._refused_ids.pop(mid, None)

    def _collect_answers(self) -> None:
        while self._unanswered and self._unanswered[0].is_answered():
            receipt = self._unanswered.popleft()
            self._unanswered_bytes -= receipt.size
            if receipt.refusal is None:
                self._refused_topics.pop(receipt.topic, None)
            elif len(self._refused_topics) < _MOST_REFUSED_TOPICS:
                self._refused_topics[receipt.topic] = receipt.refusal
