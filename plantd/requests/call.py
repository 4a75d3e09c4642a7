"""What a verb is, and what its handler is given to work with."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from msgspec import Struct, structs, to_builtins

from plantd.core import wire
from plantd.core.base.errors import BadInput
from plantd.core.base.units import DAY, MINUTE
from plantd.core.care.pump import Plumbing
from plantd.core.care.setup import Setup
from plantd.core.plant.attention import Concern
from plantd.core.plant.plant import Plant
from plantd.core.plant.state import PlantState
from plantd.core.wire import arguments
from plantd.requests.status import status
from plantd.store.stored_plant import StoredPlant

_CLOCKS_DIFFER_BY_S = 5 * MINUTE
_OLDEST_ENTRY_S = 3660 * DAY

Delivery = Literal["delivered", "waiting", "no_broker"]


class Node:
    """What a handler may ask of the daemon. These defaults serve where none runs, as in a replay."""

    def health(self) -> wire.Health | None:
        return None

    def plumbing(self, plant: str) -> Plumbing | None:
        """None where nothing can run a pump or a lamp."""
        return None

    def concerns(self, plant: str) -> list[Concern]:
        return []

    def status_of(self, plant: Plant, at: float) -> wire.Status:
        """With all that the node knows."""
        name = plant.setup.name
        return status(plant, at, self.health(), self.plumbing(name), self.concerns(name))

    def headlines(self) -> dict[str, str]:
        """Of every plant, by name."""
        raise BadInput("no daemon is running this plant.")

    def probe(self) -> object:
        raise BadInput("no daemon is running this plant.")

    def wall_time(self, at: float) -> float:
        """What a sender's own clock should say."""
        return at

    def delivery(self, plant: str, uid: str) -> Delivery:
        return "no_broker"

    def apart(self, work: Callable[[], wire.Reply]) -> wire.Reply:
        """For a `Later` whose imports are heavy. A daemon runs it in another process, so it must be picklable."""
        return work()


class Call(NamedTuple):
    """One request's plant, id and time."""

    stored: StoredPlant
    id: str
    at: float
    node: Node

    @property
    def plant(self) -> Plant:
        return self.stored.plant

    @property
    def parts(self) -> PlantState:
        return self.stored.plant.parts

    @property
    def setup(self) -> Setup:
        return self.stored.plant.setup

    def delivery(self, uid: str) -> Delivery:
        """Whether the event for that record has reached the broker."""
        return self.node.delivery(self.plant.setup.name, uid)

    def past(self, key: str, when: float | None) -> float:
        """A time that a request gives for something that has happened."""
        if when is None:
            return self.at
        if not self.at - _OLDEST_ENTRY_S <= when <= self.at + _CLOCKS_DIFFER_BY_S:
            problem = "in the future" if when > self.at else "over ten years ago"
            given, now = self.stored.store.dates().shown((when, self.at))
            raise BadInput(f"{key}: {given:.0f} is {problem}. Give Unix seconds; it is now {now:.0f}.")
        return min(when, self.at)


class Later(NamedTuple):
    """A slow answer. `work` touches no plant, so any thread may run it; `finish` is for the thread that owns them."""

    work: Callable[[], Any]
    finish: Callable[[Any], Struct | wire.Reply] = lambda reply: reply
    id: wire.RequestId = ""


class Verb(NamedTuple):
    """One kind of request: its types, its handler, and how carefully it must be treated."""

    takes: type[arguments.Request]
    gives: type[Struct] | str  # The reply's type, or "module:name" for one that is too costly to import unasked.
    run: Callable[[Call, Any], Struct | Later]
    # A request that changes something acts once, and is on disk before its reply.
    changes: Callable[[Any], bool] = lambda _: False
    needs_id: bool = False
    local_only: bool = False  # Not for MQTT, where anyone on the broker can ask.
    # Safer done than not. So another verb's id does not pre-empt it, and a daemon holds it in memory if the disk fails.
    stops_the_pump: bool = False


def plain_fields(answer: Struct) -> wire.Reply:
    """Only what JSON can hold, so that whoever gets it need not import its type."""
    fields: wire.Reply = to_builtins(structs.asdict(answer))
    return fields


def always(_: arguments.Request) -> bool:
    return True
