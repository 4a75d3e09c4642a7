"""A simulated plant as wires see it: a value at any moment. Bus threads and the main one share it."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Generic, TypeVar

import numpy as np
from msgspec.structs import replace

from plantd.core.base.block import Series
from plantd.core.base.quantities import QuantityName
from plantd.core.base.units import HOUR, Floats
from plantd.hardware.config import PlantHardware
from plantd.simulator.happenings import SIMULATED_QUANTITIES
from plantd.simulator.scenario import Scenario
from plantd.simulator.simulation import Simulation

T = TypeVar("T")

_SENSED_EVERY_S = 10.0
_AHEAD_S = 2.0
_KEPT_S = 3 * _SENSED_EVERY_S
_LONGEST_UNMEASURED_S = 2 * HOUR  # Longer is a clock that caught up.
_NO_READINGS = Series(np.empty(0), np.empty(0))


def fitted(scenario: Scenario, plant: PlantHardware) -> Scenario:
    """The config says what is measured, and how often. The scenario says what happens."""
    electrodes = max(scenario.electrodes, len(plant.electrodes))
    rate_hz = max(plant.rate_hz if plant.electrodes else 0, 1 / _SENSED_EVERY_S)
    sampled = replace(scenario, electrodes=electrodes, rate_hz=rate_hz, bursts=None)
    return replace(sampled, sensors=SIMULATED_QUANTITIES, sensor_every_s=_SENSED_EVERY_S)


class _Recent(Generic[T]):
    """The latest values of one signal. They are in lists, since numpy is slow to give one value at a time."""

    def __init__(self) -> None:
        self._kept: tuple[list[float], list[T]] = [], []  # Replaced whole, so that it can be read without the lock.

    def extend(self, times: Floats, values: Floats, keep_from: float) -> None:
        old_times, old_values = self._kept
        first = bisect_left(old_times, keep_from)
        self._kept = old_times[first:] + times.tolist(), old_values[first:] + values.tolist()

    def at(self, at: float) -> T | None:
        times, values = self._kept
        return values[bisect_right(times, at, 1) - 1] if times else None


class WiredPlant:
    def __init__(
        self, simulation: Simulation, lock: AbstractContextManager[bool], plant_time: Callable[[float], float]
    ) -> None:
        self._simulation, self._lock, self._plant_time = simulation, lock, plant_time
        self._rows = _Recent[list[float]]()
        self._readings = {quantity: _Recent[float]() for quantity in SIMULATED_QUANTITIES}
        self._advance(simulation.now + _KEPT_S / 2, -math.inf)

    def millivolts(self, column: int, moment: float) -> float:
        row = self._rows.at(self.reach(moment))
        return math.nan if row is None else row[column]

    def reading(self, quantity: QuantityName, moment: float) -> float:
        """NaN while the scenario has the sensor broken or quiet, and for a quantity that is not simulated."""
        at = self.reach(moment)
        value = self._readings[quantity].at(at) if quantity in self._readings else None
        return math.nan if value is None else value

    def do(self, action: str, amount: float, moment: float) -> None:
        with self._lock:
            self._simulation.do(action, amount, self._plant_time(moment))

    def reach(self, moment: float) -> float:
        """Runs the simulation a little past the moment, and returns that moment in plant time."""
        at, simulation = self._plant_time(moment), self._simulation
        if at >= self._reached - _AHEAD_S / 4:
            with self._lock:
                if at - simulation.now > _LONGEST_UNMEASURED_S:
                    simulation.skip(at - _KEPT_S)
                self._advance(at + _AHEAD_S, at - _KEPT_S)
        return at

    def _advance(self, until: float, keep_from: float) -> None:
        block = self._simulation.advance(until)
        self._rows.extend(block.times, block.millivolts, keep_from)
        for quantity, recent in self._readings.items():
            recent.extend(*block.readings.get(quantity, _NO_READINGS), keep_from)
        self._reached = self._simulation.now  # Last, so that a thread without the lock finds the values there.
