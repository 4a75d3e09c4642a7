"""Samples and windows for the tests of windows, contacts and drift."""

import numpy as np

from plantd.core.base.block import Electrode
from plantd.core.base.units import DAY, HOUR
from plantd.core.continuity.drift import DriftJudge
from plantd.core.signals.windower import Windower

START = 20_000 * DAY
LIMIT_MV = 2048.0


def rig(count, limit_mv=LIMIT_MV):
    """Electrodes, and their contact ids."""
    electrodes = [Electrode(f"e{number + 1}", "test", limit_mv) for number in range(count)]
    return electrodes, {electrode.name: f"{electrode.name}-first" for electrode in electrodes}


def burst(chance, count=2, rate_hz=1.0, at=START, seconds=300, plant=1.0, gain=1.0, noise=1.0, reference=1.0):
    """Times and millivolts. `gain` and `noise` may have an item for each electrode."""
    rows = round(seconds * rate_hz)
    walks = np.cumsum(chance.normal(0, 0.03 / rate_hz**0.5, (rows, count + 1)), axis=0)
    hiss = chance.normal(0, 0.04, (rows, count + 1))
    heard = plant * np.asarray(gain) * (walks[:, :1] + walks[:, 1:])
    return at + np.arange(rows) / rate_hz, 20 + heard + np.asarray(noise) * hiss[:, 1:] - reference * hiss[:, :1] / 2


def windows_of(times, millivolts, contacts=None, limit_mv=LIMIT_MV):
    electrodes, first = rig(millivolts.shape[1], limit_mv)
    return Windower().feed(times, millivolts, electrodes, contacts or first, times[-1] + HOUR)


class Season:
    """A judge that is shown a plant day after day, in six bursts a day."""

    def __init__(self, count=2, seed=0):
        self.count, self.contacts = count, rig(count)[1]
        self.judge, self.day, self.records = DriftJudge(), 0, []
        self.chance = np.random.default_rng(seed)

    @property
    def drift(self):
        return self.judge.report(self.contacts)

    def play(self, days, spoil=None, bursts=6, plant=1.0, **levels):
        """Returns each day's cause. `spoil` changes a burst's millivolts in place."""
        causes = []
        for _ in range(days):
            today = plant * self.chance.lognormal(0, 0.25)
            for number in range(bursts):
                at = START + (self.day + number / bursts) * DAY
                now = today * self.chance.lognormal(0, 0.3)
                times, millivolts = burst(self.chance, self.count, at=at, plant=now, **levels)
                if spoil:
                    spoil(millivolts)
                for window in windows_of(times, millivolts, self.contacts):
                    self.judge.add(window)
            self.day += 1
            self.records += self.judge.close_day(START + self.day * DAY, self.contacts)
            causes.append(self.drift.cause)
        return causes


def spoiler(fault, column=0):
    """Makes a burst show that fault on that electrode, or on a slice of them."""
    chance = np.random.default_rng(1)

    def spoil(millivolts):
        if fault == "popping":
            millivolts[chance.integers(10, 200) :, column] += chance.uniform(3, 30)
        elif fault == "floating":
            millivolts[:, column] += 200 * np.sin(np.arange(len(millivolts)) / 9) + chance.normal(0, 9, len(millivolts))
        else:
            millivolts[:, column] = {"flat": 3.0, "clipping": LIMIT_MV, "missing": np.nan}[fault]

    return spoil
