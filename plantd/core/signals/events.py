"""Finds wounds' waves, action potentials and knocked leads in a stream of rows.

Time is cut into slices of the clock, and each is judged once, on a fixed stretch of rows around it. So the events do
not depend on how the rows arrive. Only a slice that moved more than usual is looked at closely.
"""

from collections import deque
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from plantd.core.base.block import Electrode, Series
from plantd.core.base.parts import Tier
from plantd.core.base.units import Floats
from plantd.core.signals.doubts import DATED_EARLY_S, DATED_LATE_S, Doubts
from plantd.core.signals.measuring import Event, as_event, began_at
from plantd.core.signals.ongoing import COURSES, Ongoing
from plantd.core.signals.shapes import (
    KNOCK_MV,
    KNOCK_OVER_USUAL,
    LOOK_AHEAD_S,
    LOOK_BACK_S,
    EventKind,
    ShapeFinding,
    read,
)
from plantd.core.signals.slices import REFRESH_S, SLICE_S, Baseline, trace_around
from plantd.core.signals.slow_waves import SLOW_WAVE_LOOK_BACK_S, read_slow_wave, slow_wave_candidates

__all__ = ["Event", "EventDetector", "EventKind"]

# Stands in for an endless time, which has no slice.
FAR_S = 1e15


class EventDetector(Doubts):
    """Returns a wound twice, when it is recognised and when it has ended. Other events come once, when over.

    A wound that proves to have been hum is told again, as an artefact of the same time.
    """

    TIER = Tier.REESTABLISHED

    times: Floats = msgspec.field(default_factory=lambda: np.empty(0))
    millivolts: Floats = msgspec.field(default_factory=lambda: np.empty((0, 0)))
    judged_until: float = -FAR_S
    baseline: Baseline = msgspec.field(default_factory=Baseline)
    ongoing: Ongoing | None = None
    last_wave_ended: float = -FAR_S

    def feed(self, times: Floats, millivolts: Floats, electrodes: Sequence[Electrode], until: float) -> list[Event]:
        """Adds downsampled rows. No later row may be earlier than `until`."""
        return self.feed_in_steps(times, millivolts, electrodes, [max(until, *times[-1:].tolist(), -FAR_S)])[0]

    def feed_in_steps(
        self, times: Floats, millivolts: Floats, electrodes: Sequence[Electrode], untils: Sequence[float]
    ) -> list[list[Event]]:
        """As if fed up to each of `untils` in turn. But all the slices are measured at once, which is quicker."""
        if len(times):
            if millivolts.shape != (len(times), len(electrodes)):
                raise ValueError(f"{len(times)} times of {len(electrodes)} electrodes, but {millivolts.shape} samples")
            fresh = np.where(np.isinf(millivolts), np.nan, millivolts)
            self.millivolts = np.concatenate((self.millivolts, fresh)) if len(self.times) else fresh
            self.times = np.concatenate((self.times, times))
        ends = [((min(until, FAR_S) - LOOK_AHEAD_S) // SLICE_S + 1) * SLICE_S for until in untils]
        return self._advance(ends, electrodes) if ends[-1] > self.judged_until else [[] for _ in ends]

    def flush(self, electrodes: Sequence[Electrode]) -> list[Event]:
        """The recording ended: decides what the rows so far allow, as a gap would."""
        events: list[Event] = []
        if len(self.times):
            end = (float(self.times[-1]) // SLICE_S + 1) * SLICE_S
            (events,) = self._advance([max(end, self.judged_until)], electrodes)
        events += self._end_by(FAR_S, electrodes) + self.withdraw_hum(self.baseline, self.judged_until)
        self.times, self.millivolts = self.times[:0], self.millivolts[:0]
        return events

    def _advance(self, ends: Sequence[float], electrodes: Sequence[Electrode]) -> list[list[Event]]:
        """The events that are decided by each of `ends`."""
        added = self.baseline.extend(self.times, self.millivolts, self.judged_until, ends[-1])
        first = len(self.baseline.starts) - added
        judged, starts = self._judge_slices(first, electrodes), deque(self.baseline.starts[first:].tolist())
        steps = []
        for end in ends:
            events = []
            while starts and starts[0] < end:
                starts.popleft()
                events += next(judged)
            steps.append(events + self._end_by(end, electrodes))
        self._forget_before(ends[-1])
        return steps

    def _forget_before(self, end: float) -> None:
        self.baseline.trim()
        self.judged_until = end
        measured_in_rows = self.ongoing and self.ongoing.kind not in ("artefact", "slow_wave")
        needed_from = self.times.searchsorted(
            (self.ongoing.noticed if self.ongoing and measured_in_rows else end) - LOOK_BACK_S
        )
        self.times, self.millivolts = self.times[needed_from:].copy(), self.millivolts[needed_from:].copy()
        self.mutes = [span for span in self.mutes if span[1] >= end - SLOW_WAVE_LOOK_BACK_S]

    def _judge_slices(self, first: int, electrodes: Sequence[Electrode]) -> Iterator[list[Event]]:
        """What each slice from `first` on decides."""
        moved, rising = self._moved(first), slow_wave_candidates(self.baseline, first)
        notable = set(np.nonzero(moved | rising)[0].tolist())
        for offset, start in enumerate(self.baseline.starts[first:].tolist()):
            events = self._end_by(start, electrodes) if self.ongoing else []
            if self.unproven:
                events += self.withdraw_hum(self.baseline, start)
            if offset in notable:
                findings = self._waves_and_knocks(start, moved[offset], electrodes)
                findings |= self._slow_waves(first + offset, rising[offset])
                events += self._add(findings, start, electrodes)
            if self.ongoing:
                self.ongoing.follow(*Series(self.times, self.millivolts).between(start, start + SLICE_S))
            yield events

    def _moved(self, first: int) -> NDArray[np.bool_]:
        """For each slice from `first` on, the electrodes that moved enough to hold the smallest event."""
        spans = self.baseline.spans[first:]
        moved = spans >= KNOCK_MV
        periods = self.baseline.starts[first:] // REFRESH_S
        for period in set(periods[moved.any(axis=1)].tolist()):
            within = slice(*periods.searchsorted((period, period + 1)))
            moved[within] &= spans[within] >= KNOCK_OVER_USUAL * self.baseline.usual(period * REFRESH_S)
        return moved

    def _waves_and_knocks(
        self, start: float, moved: NDArray[np.bool_], electrodes: Sequence[Electrode]
    ) -> dict[int, ShapeFinding]:
        times, millivolts = Series(self.times, self.millivolts).between(start - LOOK_BACK_S, start + LOOK_AHEAD_S)
        usual, findings = self.baseline.usual(start), {}
        for column in np.flatnonzero(moved).tolist():
            trace = trace_around(times, millivolts[:, column], start)
            if trace and (found := read(trace, start, float(usual[column]), electrodes[column].limit_mv)):
                findings[column] = found
        return findings

    def _slow_waves(self, index: int, rising: NDArray[np.bool_]) -> dict[int, ShapeFinding]:
        start = float(self.baseline.starts[index])
        since = start - SLOW_WAVE_LOOK_BACK_S
        in_wave = self.ongoing and self.ongoing.kind == "variation_potential"
        # The recovery from an earlier wave is no new one, and a slow wave is too slow to be dated against a mute.
        if not rising.any() or in_wave or self.last_wave_ended > since or self.muted(since, start):
            return {}
        usual = self.baseline.usual(start)
        columns = np.flatnonzero(rising).tolist()
        read_out = {column: read_slow_wave(self.baseline, index, column, float(usual[column])) for column in columns}
        return {column: found for column, found in read_out.items() if found}

    def _add(self, findings: dict[int, ShapeFinding], start: float, electrodes: Sequence[Electrode]) -> list[Event]:
        """Adds a slice's findings to the ongoing event, or begins a new one."""
        checked = [(column, self.doubted(found, self.baseline, column, start)) for column, found in findings.items()]
        events, wounded = [], False
        for column, found in sorted(checked, key=lambda pair: (-COURSES[pair[1].kind].rank, pair[1].at)):
            if self.ongoing and self.ongoing.covers(found, column):
                self.ongoing.add(found, column)
            elif not found.drift:
                muted = self.muted(found.at - DATED_LATE_S, found.at + DATED_EARLY_S)
                if self.ongoing and self.ongoing.grows_into(found):
                    muted |= self.ongoing.muted and self.ongoing.kind != "artefact"
                else:
                    events += self._end(start, electrodes)
                self.ongoing = Ongoing(found.kind, found.at, found.at, muted, start)
                self.ongoing.add(found, column)
                wounded = found.kind == "variation_potential" and not muted
        if wounded and self.ongoing:
            rows = self._rows(self.ongoing, start + LOOK_AHEAD_S)
            self.ongoing.at = began_at(self.ongoing, rows, electrodes)
            events.append(as_event(self.ongoing, rows, electrodes, is_over=False))
        return events

    def _rows(self, ongoing: Ongoing, until: float) -> Series:
        """A slow wave began before the rows that are held, and a level for each slice is enough for it."""
        if ongoing.kind == "slow_wave":
            return self.baseline.levels_between(ongoing.noticed - SLOW_WAVE_LOOK_BACK_S, until)
        return Series(self.times, self.millivolts).between(ongoing.noticed - LOOK_BACK_S, until)

    def _end_by(self, now: float, electrodes: Sequence[Electrode]) -> list[Event]:
        return self._end(now, electrodes) if self.ongoing and now >= self.ongoing.deadline() else []

    def _end(self, now: float, electrodes: Sequence[Electrode]) -> list[Event]:
        ended, self.ongoing = self.ongoing, None
        if not ended:
            return []
        until = min(now, ended.deadline())
        event = as_event(ended, self._rows(ended, until), electrodes, is_over=True)
        if ended.kind != "artefact":
            self.last_wave_ended = ended.last_seen
        self.follow_up(ended, event, until)
        return [event]
