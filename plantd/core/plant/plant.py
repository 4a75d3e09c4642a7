"""A plant: takes blocks, answers questions. Time is always an argument."""

import math
from collections.abc import Iterable

import msgspec

from plantd.core.base.block import Block
from plantd.core.base.errors import BadInput, quoted, suggestion
from plantd.core.base.parts import Record
from plantd.core.base.units import DAY, HOUR
from plantd.core.care.gate import Permission, action_name, action_table
from plantd.core.care.setup import Setup
from plantd.core.plant import care_log, electrical, periodic, sensing
from plantd.core.plant.advice import Suggestion, suggest
from plantd.core.plant.permissions import permissions
from plantd.core.plant.state import PlantState
from plantd.core.signals.hours import HourSums

# By then nothing is left that waits for a time to come, so the rest of a gap can be passed in one step.
_LONGEST_STEPPED_GAP_S = 35 * DAY
# Of a batch. More would be no quicker, and would take more memory.
_MOST_HOURS, _MOST_ROWS = 96, 16_384


class Plant:
    def __init__(self, setup: Setup, parts: PlantState) -> None:
        self.setup = setup
        self.parts = parts
        self.actions = action_table(setup.extra_actions)
        self._records: list[Record] = []
        if parts.timeline.sampled_to is not None:
            self._fit(parts.timeline.sampled_to)

    def pop_records(self) -> list[Record]:
        """What has happened since this was last called."""
        records, self._records = self._records, []
        return records

    def add_records(self, records: Iterable[Record]) -> None:
        self._records += records

    def observe(self, block: Block, until: float = -math.inf) -> None:
        """Takes samples later than any before. `until` says that none before that time is still to come."""
        timeline, span = self.parts.timeline, block.span()
        if span:
            until = max(until, math.nextafter(span[1], math.inf))
        if timeline.sampled_to is None:
            if until == -math.inf:
                return
            timeline.sampled_to = span[0] if span else until
            self.parts.identity.began_at = timeline.sampled_to
            self._fit(timeline.sampled_to)
        if span and span[0] < timeline.sampled_to:
            raise BadInput(f"samples from {span[0]} come too late: the plant has reached {timeline.sampled_to}.")
        while timeline.sampled_to < until:
            ends = _step_ends(block, timeline.sampled_to, until, self._long_gap_from())
            self._add(block, timeline.sampled_to, ends)
            timeline.sampled_to = self._past_long_gap(block, ends[-1], until)

    def skip_to(self, until: float) -> None:
        """Leaves a gap where `observe` failed, and drops the samples that were still being worked on."""
        timeline = self.parts.timeline
        if timeline.sampled_to is not None and until > timeline.sampled_to:
            electrical.drop_samples(self.parts)
            if until // HOUR != timeline.sampled_to // HOUR:
                self.parts.hour = HourSums()
            timeline.sampled_to = until

    def flush(self) -> None:
        """A recording has ended: decides what can be decided without more samples."""
        if self.parts.timeline.sampled_to is not None:
            self._records += electrical.flush(self.parts, self.parts.timeline.sampled_to)

    def postpone(self, since: float, seconds: float) -> None:
        for part in msgspec.structs.astuple(self.parts):
            part.postpone(since, seconds)

    def posture(self, at: float) -> dict[str, Permission]:
        return permissions(self.parts, self.setup, self.actions, at)

    def may_i(self, action: str, at: float) -> Permission:
        return care_log.may_i(self.parts, self.setup, action_name(action), at)

    def suggest(self, at: float) -> Suggestion:
        return suggest(self.parts, self.setup, self.posture(at), at)

    def reanchor(self, electrode: str | None, at: float) -> None:
        """After one electrode, or all of them, has been cleaned, moved or replaced."""
        names = [each.name for each in self.parts.timeline.electrodes]
        if not names:
            raise BadInput("no electrode of this plant has been read, so there is nothing to anchor.")
        if electrode is not None and electrode not in names:
            raise BadInput(f"there is no electrode {quoted(electrode)}. {suggestion(electrode, names)}")
        electrical.reanchor(self.parts, names if electrode is None else [electrode], at)

    def _fit(self, at: float) -> None:
        electrical.fit(self.parts, self.setup.electrodes, at)
        sensing.fit(self.parts, self.setup, at)

    def _add(self, block: Block, start: float, ends: list[float]) -> None:
        block, timeline = block.between(start, ends[-1]), self.parts.timeline
        steps = electrical.add_samples(self.parts, block.times, block.millivolts, ends)
        for end, found in zip(ends, steps, strict=True):
            self._records += found
            hour = block.between(start, end)
            if span := hour.span():
                self._records += sensing.add_readings(self.parts, self.setup, hour.readings)
                timeline.last_sample_at = span[1]
            if end % HOUR == 0:
                self._records += periodic.close_hour(self.parts, self.setup, end)
            start = timeline.sampled_to = end

    def _long_gap_from(self) -> float:
        timeline = self.parts.timeline
        return max(timeline.last_sample_at or 0.0, timeline.fitted_at) + _LONGEST_STEPPED_GAP_S

    def _past_long_gap(self, block: Block, at: float, until: float) -> float:
        if at <= self._long_gap_from():
            return at
        rest = block.between(at, until).span()
        return rest[0] if rest else until


def _step_ends(block: Block, start: float, until: float, long_gap_from: float) -> list[float]:
    """The whole hours, or `until`, to which the plant is taken in one batch.

    Within an hour the electrodes and the sensors do not affect one another, so only hours need cutting at.
    """
    row = int(block.times.searchsorted(start)) + _MOST_ROWS
    reach = min(until, long_gap_from, start + _MOST_HOURS * HOUR, *block.times[row : row + 1].tolist())
    ends = [min((start // HOUR + 1) * HOUR, until)]
    while ends[-1] < reach:
        ends.append(min(ends[-1] + HOUR, until))
    return ends
