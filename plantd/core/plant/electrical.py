"""The electrodes' way through a plant: from samples to events, windows and the daily drift verdict."""

import copy
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from plantd.core.base.block import Electrode
from plantd.core.base.parts import Record, record
from plantd.core.base.units import HOUR, Floats
from plantd.core.continuity.drift import Drift
from plantd.core.plant.history import DriftChange, DriftDay
from plantd.core.plant.records import apply_record
from plantd.core.plant.state import PlantState
from plantd.core.signals.downsampling import BIN_S, Downsampler
from plantd.core.signals.events import Event, EventDetector
from plantd.core.signals.hours import tallies
from plantd.core.signals.windower import Windower
from plantd.core.signals.windows import WINDOW_S, Window

# No converter reads this much, so it is a gap and not a sample.
_IMPOSSIBLE_MV = 1e5


def fit(parts: PlantState, electrodes: Sequence[Electrode], at: float) -> None:
    """Starts afresh whatever was measured through electrodes that have been changed."""
    before = parts.timeline.electrodes
    if tuple(electrodes) != before:
        parts.timeline.electrodes, parts.timeline.fitted_at = tuple(electrodes), at
        parts.thinner = Downsampler()
        removed = {electrode.name for electrode in before} - {electrode.name for electrode in electrodes}
        _forget(parts, [*parts.contacts.fit(electrodes, at), *sorted(removed)])


def reanchor(parts: PlantState, names: Sequence[str], at: float) -> None:
    parts.contacts.renew(names, at)
    _forget(parts, names)


def drop_samples(parts: PlantState) -> None:
    parts.thinner = Downsampler()
    _forget(parts, ())


def _forget(parts: PlantState, names: Sequence[str]) -> None:
    parts.windower, parts.detector = Windower(), EventDetector()
    parts.contact_watch.forget(names)


def contact_ids(parts: PlantState) -> list[str]:
    return [parts.contacts.ids[electrode.name] for electrode in parts.timeline.electrodes]


def add_samples(parts: PlantState, times: Floats, millivolts: Floats, ends: Sequence[float]) -> Iterator[list[Record]]:
    """Takes the plant to each of `ends` in turn, and must be run to the last. Each step stays within a clock hour.

    The signal is measured for all of them at once, since nothing that the plant learns in between bears on that.
    """
    electrodes = parts.timeline.electrodes
    if not electrodes:
        yield from ([] for _ in ends)
        return
    millivolts = np.where(np.abs(millivolts) < _IMPOSSIBLE_MV, millivolts, np.nan)
    hours = tallies(times, millivolts) if len(times) else []
    thinned = parts.thinner.feed(times, millivolts, ends[-1])
    thinned_to = [end // BIN_S * BIN_S for end in ends]
    events = parts.detector.feed_in_steps(*thinned, electrodes, thinned_to)
    windows = parts.windower.feed_in_steps(*thinned, electrodes, parts.contacts.ids, thinned_to)
    ids, first = contact_ids(parts), 0
    for end, last, decided in zip(ends, times.searchsorted(ends).tolist(), events, strict=True):
        if last > first:
            parts.presence.add(times[first:last], millivolts[first:last], electrodes)
            parts.hour.add_millivolts(hours[int(times[first] // HOUR - times[0] // HOUR)], ids)
        first = last
        records = _add_events(parts, decided) + _add_windows(parts, next(windows))
        if end % HOUR == 0:  # The watch is written out whenever it changes, so it is given an hour at a time.
            _pass_on_detail(parts, end)
        yield records


def _pass_on_detail(parts: PlantState, now: float) -> None:
    names = {parts.contacts.ids[electrode.name]: electrode.name for electrode in parts.timeline.electrodes}
    parts.response_watch.recent.add_detail(now, names, parts.windower.pop_close_ups(), parts.recent_events.events)


def _add_windows(parts: PlantState, windows: Iterable[Window]) -> list[Record]:
    records = []
    for window in windows:
        parts.contact_watch.add(window)
        parts.drift.add(window)
        records.append(record("window", window.at, window))
    return records


def flush(parts: PlantState, at: float) -> list[Record]:
    """Decides what can be decided, when no more samples will come."""
    records = []
    if electrodes := parts.timeline.electrodes:
        nothing, later = (np.empty(0), np.empty((0, 0))), at + BIN_S + WINDOW_S
        records += next(add_samples(parts, *nothing, [at + BIN_S]))
        records += _add_windows(parts, parts.windower.feed(*nothing, electrodes, parts.contacts.ids, later))
        records += _add_events(parts, parts.detector.flush(electrodes))
        _pass_on_detail(parts, at)
    unfinished = copy.copy(parts.hour).close((at // HOUR + 1) * HOUR, contact_ids(parts))
    return records + parts.response_watch.flush(parts.stress_memory, unfinished)


def _add_events(parts: PlantState, events: Iterable[Event]) -> list[Record]:
    records = []
    for event in events:
        is_new = parts.recent_events.add(event)
        records.append(record("event" if is_new else "event_ended", event.at, event, event.kind))
        if is_new and event.kind == "variation_potential":
            parts.stress.add_wound(event.at)
        elif event.kind == "artefact" and event.at in parts.stress.unsure:
            parts.stress.review_wounds({event.at})
    return records


def close_day(parts: PlantState, end: float) -> list[Record]:
    records = parts.drift.close_day(end, parts.contacts.ids)
    verdict = drift(parts)
    changed = parts.drift_history.changes_to(verdict.cause, verdict.suspects, end)
    records.append(apply_record(parts, "drift_verdict", end, DriftDay(end, verdict.cause)))
    if changed:
        records.append(record("drift_changed", end, DriftChange(verdict.cause, verdict.suspects, verdict.verdict)))
    return records


def drift(parts: PlantState) -> Drift:
    return parts.drift.report(parts.contacts.ids)
