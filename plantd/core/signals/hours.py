"""Five-minute means of every channel, gathered an hour at a time. The slow analyses read only these."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from plantd.core.base.parts import Part, Tier
from plantd.core.base.quantities import QuantityName
from plantd.core.base.units import HOUR, Floats

SLOT_S = 300.0
SLOTS = int(HOUR / SLOT_S)
# Sums of whole millionths are exact, so they do not depend on how the samples were cut into blocks.
_SCALE = 1e6
_SIGNS = np.array((1.0, -1.0))
_WIDEST = 60_000.0  # That a 16-bit float holds.
_NOT_MEASURED = np.broadcast_to(np.nan, SLOTS)
_NO_TALLY, _NO_EXTREMES = np.zeros((2, SLOTS)), np.full((SLOTS, 2), np.nan)


class Hour(msgspec.Struct, frozen=True, eq=False):
    """A row for each five minutes from `at`; NaN where nothing was measured."""

    at: float
    contacts: tuple[str, ...]
    millivolts: Floats  # A column for each contact.
    readings: dict[QuantityName, Floats]  # Only of the quantities that were measured in this hour.
    # How far each five minutes' lowest and highest sample lay from its mean, as 16-bit floats. Empty if not at all.
    spread: bytes = b""
    reading_spreads: dict[QuantityName, bytes] = {}

    def reading(self, quantity: QuantityName) -> Floats:
        return self.readings.get(quantity, _NOT_MEASURED)

    def extremes(self) -> Floats:
        """For each five minutes and contact, its lowest and highest sample."""
        return _widened(self.millivolts, self.spread)

    def reading_extremes(self, quantity: QuantityName) -> Floats:
        return _widened(self.reading(quantity), self.reading_spreads.get(quantity, b""))


class Tally(NamedTuple):
    """Some rows of one hour, column by column, in the form that `HourSums` keeps."""

    sums: Floats
    extremes: Floats


class HourSums(Part):
    """Running totals of the hour that is not over yet."""

    TIER = Tier.REESTABLISHED

    # Sums and counts by slot: for each contact's id, and for each quantity.
    contacts: dict[str, Floats] = {}
    roles: dict[QuantityName, Floats] = {}
    # By slot, the lowest sample and minus the highest: for each contact's id, and for each quantity.
    extremes: dict[str, Floats] = {}
    role_extremes: dict[QuantityName, Floats] = {}

    def add_millivolts(self, tally: Tally, contacts: Sequence[str]) -> None:
        _add(self.contacts, self.extremes, contacts, tally)

    def add_readings(self, quantity: QuantityName, readings: Sequence[tuple[float, float]]) -> None:
        if readings:
            times, values = np.array(list(zip(*readings, strict=True)))
            _add(self.roles, self.role_extremes, [quantity], tallies(times, values[:, None])[0])

    def close(self, end: float, contacts: Sequence[str]) -> Hour | None:
        """The hour that ends at `end`, unless nothing was measured in it."""
        if not self.contacts and not self.roles:
            return None
        quantities = sorted(self.roles)
        millivolts, spread = _closed(self.contacts, self.extremes, contacts)
        means, spreads = _closed(self.roles, self.role_extremes, quantities)
        self.contacts, self.roles, self.extremes, self.role_extremes = {}, {}, {}, {}
        return Hour(
            end - HOUR,
            tuple(contacts),
            millivolts.T.copy(),
            dict(zip(quantities, means, strict=True)),
            _packed(spread.swapaxes(0, 1)),
            {name: packed for name, each in zip(quantities, spreads, strict=True) if (packed := _packed(each))},
        )


def tallies(times: Floats, values: Floats) -> list[Tally]:
    """One for each hour from the first row's to the last's. The rows are in order."""
    first, columns = times[0] // HOUR, values.shape[1]
    hours = int(times[-1] // HOUR - first) + 1
    edges = times.searchsorted(first * HOUR + np.arange(hours * SLOTS + 1) * SLOT_S)
    filled = (edges[1:] > edges[:-1]).nonzero()[0]
    starts, present, (hour, slot) = edges[filled], values == values, np.divmod(filled, SLOTS)
    sums, bounds = np.zeros((hours, columns, 2, SLOTS)), np.full((hours, columns, SLOTS, 2), np.nan)
    sums[hour, :, 0, slot] = np.add.reduceat(np.rint(np.where(present, values, 0.0) * _SCALE), starts)
    sums[hour, :, 1, slot] = np.add.reduceat(present, starts, dtype=np.float64)
    bounds[hour, :, slot, 0] = np.fmin.reduceat(values, starts)
    bounds[hour, :, slot, 1] = -np.fmax.reduceat(values, starts)
    return list(map(Tally, sums, bounds))


def _add(totals: dict[str, Floats], extremes: dict[str, Floats], names: Sequence[str], tally: Tally) -> None:
    for name, sums, bounds in zip(names, *tally, strict=True):
        totals[name] = totals.get(name, 0.0) + sums
        extremes[name] = np.fmin(extremes[name], bounds) if name in extremes else bounds


def _closed(totals: dict[str, Floats], extremes: dict[str, Floats], names: Sequence[str]) -> tuple[Floats, Floats]:
    """By name and slot, the mean, and how far the lowest and the highest sample lay from it."""
    if not names:
        return np.empty((0, SLOTS)), np.empty((0, SLOTS, 2))
    sums, counts = np.array([totals.get(name, _NO_TALLY) for name in names]).swapaxes(0, 1)
    means = sums / np.where(counts, counts * _SCALE, np.nan)
    spread = np.array([extremes.get(name, _NO_EXTREMES) for name in names]) * _SIGNS - means[..., None]
    spread[np.isnan(spread)] = 0.0
    return means, np.minimum(np.maximum(spread.round(5), -_WIDEST), _WIDEST)


def _packed(spread: Floats) -> bytes:
    return spread.astype("<f2").tobytes() if np.count_nonzero(spread) else b""


def _widened(means: Floats, spread: bytes) -> Floats:
    offsets = np.frombuffer(spread or bytes(4 * means.size), "<f2").reshape(*means.shape, 2)
    widened: Floats = means[..., None] + offsets
    return widened
