"""The list of parts that make up a plant."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec
from msgspec import field

from plantd.core.base.errors import BadInput, Damaged
from plantd.core.base.parts import pack, unpack
from plantd.core.care.dosing import Dosing
from plantd.core.care.experiments import Experiments, Protocol
from plantd.core.care.log import CareLog
from plantd.core.care.rhythm import Rhythm
from plantd.core.care.soil import SoilWatch
from plantd.core.care.spells import Surroundings
from plantd.core.care.stress import Stress
from plantd.core.care.trials import Trials
from plantd.core.continuity.drift import DriftJudge
from plantd.core.continuity.hysteresis.memory import StressMemory
from plantd.core.continuity.hysteresis.watch import ResponseWatch
from plantd.core.continuity.trajectory.judge import TrajectoryJudge
from plantd.core.learning.habits.watch import Habits
from plantd.core.learning.ledger import Ledger
from plantd.core.learning.pot import Pot, SoilCycle
from plantd.core.learning.priors import Priors
from plantd.core.learning.resolutions import Attempts, Resolutions
from plantd.core.learning.soil_range import OwnRange
from plantd.core.learning.thresholds import SoilRange, Triggers
from plantd.core.plant.history import DriftHistory, Identity, RecentEvents, Timeline
from plantd.core.signals.contact import Contacts, Presence
from plantd.core.signals.contact_faults import ContactWatch
from plantd.core.signals.downsampling import Downsampler
from plantd.core.signals.events import EventDetector
from plantd.core.signals.hours import HourSums
from plantd.core.signals.sensors import SensorWatch
from plantd.core.signals.windower import Windower
from plantd.core.wording.catches import Catches


class PlantState(msgspec.Struct, eq=False):
    """A part is stored under its name here, so a name never changes."""

    identity: Identity = field(default_factory=Identity)
    timeline: Timeline = field(default_factory=Timeline)
    contacts: Contacts = field(default_factory=Contacts)
    presence: Presence = field(default_factory=Presence)
    thinner: Downsampler = field(default_factory=Downsampler)
    detector: EventDetector = field(default_factory=EventDetector)
    recent_events: RecentEvents = field(default_factory=RecentEvents)
    windower: Windower = field(default_factory=Windower)
    contact_watch: ContactWatch = field(default_factory=ContactWatch)
    drift: DriftJudge = field(default_factory=DriftJudge)
    drift_history: DriftHistory = field(default_factory=DriftHistory)
    sensors: SensorWatch = field(default_factory=SensorWatch)
    soil: SoilWatch = field(default_factory=SoilWatch)
    hour: HourSums = field(default_factory=HourSums)
    rhythm: Rhythm = field(default_factory=Rhythm)
    stress: Stress = field(default_factory=Stress)
    care_log: CareLog = field(default_factory=CareLog)
    response_watch: ResponseWatch = field(default_factory=ResponseWatch)
    stress_memory: StressMemory = field(default_factory=StressMemory)
    trajectory: TrajectoryJudge = field(default_factory=TrajectoryJudge)
    dosing: Dosing = field(default_factory=Dosing)
    trials: Trials = field(default_factory=Trials)
    experiments: Experiments = field(default_factory=Experiments)
    protocol: Protocol = field(default_factory=Protocol)
    ledger: Ledger = field(default_factory=Ledger)
    cycle: SoilCycle = field(default_factory=SoilCycle)
    pot: Pot = field(default_factory=Pot)
    triggers: Triggers = field(default_factory=Triggers)
    soil_range: SoilRange = field(default_factory=SoilRange)
    own_range: OwnRange = field(default_factory=OwnRange)
    attempts: Attempts = field(default_factory=Attempts)
    resolutions: Resolutions = field(default_factory=Resolutions)
    priors: Priors = field(default_factory=Priors)
    habits: Habits = field(default_factory=Habits)
    surroundings: Surroundings = field(default_factory=Surroundings)
    catches: Catches = field(default_factory=Catches)


PART_TYPES = {entry.name: entry.type for entry in msgspec.structs.fields(PlantState)}


class PackedPart(NamedTuple):
    tier: str
    body: bytes


def packed(parts: PlantState) -> dict[str, PackedPart]:
    return {name: PackedPart(kind.TIER.value, pack(getattr(parts, name))) for name, kind in PART_TYPES.items()}


def unpacked(stored: Mapping[str, PackedPart]) -> PlantState:
    """A part that is missing starts afresh."""
    for name in stored:
        if name not in PART_TYPES:
            raise BadInput(f"its part {name!r} was written by a newer plantd. Upgrade plantd to open it.")
    try:
        return PlantState(**{name: unpack(part.body, PART_TYPES[name]) for name, part in stored.items()})
    except (ValueError, TypeError) as error:
        raise Damaged(f"one of its parts is damaged ({error}).") from None
