"""Cuts samples into stretches of five minutes, and gives out their windows."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from plantd.core.base.block import Electrode
from plantd.core.base.parts import Part, Tier
from plantd.core.base.units import Floats
from plantd.core.signals.close_ups import CloseUp, close_ups
from plantd.core.signals.windows import BREAK_S, WINDOW_S, Stretch, Window, summed_up

MAX_MV = 1e7  # Anything larger is no reading, and counts as a gap.
_MOST_CLOSE_UPS = 30  # Of each electrode. An unbroken hour has 12.


class Windower(Part):
    """A window opens with a row, not with the clock, and is given out five minutes later."""

    TIER = Tier.REESTABLISHED

    # The open window, as doubles and as singles: this is written to the card every few minutes.
    times: bytes = b""
    millivolts: bytes = b""
    # Of every stretch that has closed since they were last popped, even one too short to be a window.
    close_ups: list[CloseUp] = []

    def pop_close_ups(self) -> list[CloseUp]:
        made, self.close_ups = self.close_ups, []
        return made

    def feed(
        self,
        times: Floats,
        millivolts: Floats,
        electrodes: Sequence[Electrode],
        contacts: Mapping[str, str],
        until: float,
    ) -> list[Window]:
        """Takes rows, and returns the windows that were over by `until`. No later row may be earlier than that."""
        return next(self.feed_in_steps(times, millivolts, electrodes, contacts, [until]))

    def feed_in_steps(
        self,
        times: Floats,
        millivolts: Floats,
        electrodes: Sequence[Electrode],
        contacts: Mapping[str, str],
        untils: Sequence[float],
    ) -> Iterator[list[Window]]:
        """As if fed up to each of `untils` in turn. But all the windows are summed up at once, which is quicker."""
        stretches = self._pop_stretches(times, millivolts, len(electrodes), untils[-1])
        waiting = deque(zip(stretches, summed_up(stretches, electrodes, contacts), strict=True))
        ids = [contacts[electrode.name] for electrode in electrodes]
        for until in untils:
            windows = []
            while waiting and waiting[0][0].times[0] + WINDOW_S <= until:
                stretch, window = waiting.popleft()
                self.close_ups += close_ups(*stretch, ids)
                del self.close_ups[: -_MOST_CLOSE_UPS * len(ids)]
                windows += [window] if window else []
            yield windows

    def _pop_stretches(self, times: Floats, millivolts: Floats, electrodes: int, until: float) -> list[Stretch]:
        if len(times) and electrodes:
            if millivolts.shape != (len(times), electrodes):
                raise ValueError(f"{millivolts.shape} samples for {len(times)} times and {electrodes} electrodes")
            self.times += times.astype("<f8", copy=False).tobytes()
            self.millivolts += np.where(np.abs(millivolts) <= MAX_MV, millivolts, np.nan).astype("<f4").tobytes()
        held = np.frombuffer(self.times, "<f8")
        if not len(held) or until < held[0] + WINDOW_S:
            return []
        spans, done = _cut(held, until)
        rows = np.frombuffer(self.millivolts, "<f4").reshape(len(held), -1)
        self.times, self.millivolts = held[done:].tobytes(), rows[done:].tobytes()
        traces = np.ascontiguousarray(rows[:done].T, dtype=np.float64)
        return [Stretch(held[span], traces[:, span]) for span in spans]


def _cut(times: Floats, until: float) -> tuple[list[slice], int]:
    """The rows of each finished stretch of more than one, and how many rows are done with."""
    spans: list[slice] = []
    first = 0
    for end in (*((times[1:] - times[:-1] > BREAK_S).nonzero()[0] + 1).tolist(), len(times)):
        while first < end:
            closes = times[first] + WINDOW_S
            if closes > until:
                return spans, first
            last = end if times[end - 1] < closes else int(times.searchsorted(closes))
            if last - first > 1:
                spans.append(slice(first, last))
            first = last
    return spans, first
