"""Sums up five minutes of samples as a window."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from plantd.core.base.block import Electrode
from plantd.core.base.units import MINUTE, Floats
from plantd.core.signals.fingerprint import MIN_RATE_HZ, Fingerprint, Quality, fingerprints, qualities

WINDOW_S = 5 * MINUTE
ENOUGH_S = 4 * MINUTE
BREAK_S = 10.0  # A longer pause breaks a window; a shorter one is bridged.
MIN_PRESENT = 0.5  # Of the rows in an electrode's unbroken stretch.


class Window(msgspec.Struct, frozen=True):
    at: float  # Of the first row.
    duration_s: float
    rate_hz: float
    # These four have an item for each electrode, in one order.
    electrodes: tuple[str, ...]
    contacts: tuple[str, ...]
    quality: tuple[Quality, ...]
    fingerprints: tuple[Fingerprint | None, ...]  # None unless the electrode was read cleanly and fast enough.
    # Of each pair's difference, in the order of `pairs`.
    differences: tuple[Fingerprint | None, ...]

    def in_order(self, names: Sequence[str]) -> "Window":
        """The same window, with its electrodes in another order."""
        order = [self.electrodes.index(name) for name in names]
        by_pair = dict(zip(map(frozenset, pairs(len(order))), self.differences, strict=True))
        return msgspec.structs.replace(
            self,
            electrodes=tuple(names),
            contacts=tuple(self.contacts[index] for index in order),
            quality=tuple(self.quality[index] for index in order),
            fingerprints=tuple(self.fingerprints[index] for index in order),
            differences=tuple(by_pair[frozenset(pair)] for pair in itertools.combinations(order, 2)),
        )


def pairs(count: int) -> list[tuple[int, int]]:
    return list(itertools.combinations(range(count), 2))


class Stretch(NamedTuple):
    times: Floats
    traces: Floats  # A row for each electrode.


class _Unbroken(NamedTuple):
    times: Floats
    rate_hz: float
    present: list[float]  # Each electrode's share of the rows.
    read: tuple[int, ...]  # The electrodes with four unbroken minutes...
    traces: Floats  # ...and the samples that these share, with short gaps bridged.


def _enough(first: float, last: float, rows: int) -> bool:
    """Each row stands for one step of time, and jitter may cost a second."""
    return rows > 1 and (last - first) * rows / (rows - 1) >= ENOUGH_S - 1


def summed_up(
    stretches: Sequence[Stretch], electrodes: Sequence[Electrode], contacts: Mapping[str, str]
) -> list[Window | None]:
    """None for a stretch that is too short. Those of one shape are stacked, and so share numpy's calls."""
    alike: dict[tuple[tuple[int, ...], int, float], dict[int, _Unbroken]] = {}
    for place, (times, traces) in enumerate(stretches):
        if _enough(times[0], times[-1], len(times)):
            each = _unbroken(times, traces)
            alike.setdefault((each.read, each.traces.shape[1], round(each.rate_hz, 2)), {})[place] = each
    windows: dict[int, Window] = {}
    for group in alike.values():
        windows.update(zip(group, _windows(list(group.values()), electrodes, contacts), strict=True))
    return [windows.get(place) for place in range(len(stretches))]


def _windows(
    group: Sequence[_Unbroken], electrodes: Sequence[Electrode], contacts: Mapping[str, str]
) -> Iterator[Window]:
    read, stack, places = group[0].read, np.array([each.traces for each in group]), range(len(electrodes))
    shares = [[each.present[index] for index in read] for each in group]
    judged = qualities(stack, shares, [electrodes[index].limit_mv for index in read]) if read else [[]] * len(group)
    keys: list[tuple[int, ...]] = [*((index,) for index in read), *itertools.combinations(read, 2)]
    names, spectra = tuple(electrode.name for electrode in electrodes), None
    for place, each in enumerate(group):
        quality = dict(zip(read, judged[place], strict=True))
        clean = {i for i in read if quality[i].clean and each.rate_hz * each.present[i] >= MIN_RATE_HZ}
        prints = {}
        if clean:
            spectra = spectra or fingerprints(stack, pairs(len(read)), round(each.rate_hz, 2))
            prints = {key: found for key, found in zip(keys, spectra[place], strict=True) if clean.issuperset(key)}
        yield Window(
            at=float(each.times[0]),
            duration_s=round(len(each.times) / each.rate_hz, 1),
            rate_hz=round(each.rate_hz, 3),
            electrodes=names,
            contacts=tuple(contacts[name] for name in names),
            quality=tuple(quality.get(index) or Quality(each.present[index]) for index in places),
            fingerprints=tuple(prints.get((index,)) for index in places),
            differences=tuple(prints.get(pair) for pair in pairs(len(places))),
        )


def _unbroken(times: Floats, traces: Floats) -> _Unbroken:
    # Uneven rows are taken as even ones: resampling them would dull the top band by as much as they jitter.
    rate_hz, missing = (len(times) - 1) / float(times[-1] - times[0]), np.isnan(traces)
    if not missing.any():
        return _Unbroken(times, rate_hz, [1.0] * len(traces), tuple(range(len(traces))), traces)
    present, read, start, stop, traces = [], [], 0, len(times), traces.copy()
    for index, trace in enumerate(traces):
        known = np.flatnonzero(~missing[index])
        present.append(round(len(known) / len(times), 3))
        run = max(np.split(known, np.flatnonzero(np.diff(times[known]) > BREAK_S) + 1), key=len)
        if not len(run):
            continue
        rows = int(run[-1] - run[0]) + 1
        if _enough(times[run[0]], times[run[-1]], rows) and len(run) >= MIN_PRESENT * rows:
            read.append(index)
            start, stop = max(start, run[0]), min(stop, run[-1] + 1)
            trace[missing[index]] = np.interp(times[missing[index]], times[known], trace[known])
    return _Unbroken(times, rate_hz, present, tuple(read), traces[read, start:stop])
