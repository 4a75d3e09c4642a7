"""What a few minutes of samples look like: how well they were read, and their spectrum in four bands."""

import functools
import itertools
import math

import msgspec
import numpy as np

from plantd.core.base.units import Floats
from plantd.core.signals.hum import hum_mv

# The plant dominates the slow band and the contact's own noise the top one, which is the last octave that was sampled.
BANDS = ("slow", "middle", "fast", "top")
SLOW_BELOW_HZ = 0.025
MIDDLE_BELOW_HZ = 0.08
MIN_RATE_HZ = 0.45

# An artefact is a step this many times the usual one, at least this big, and with no rise leading up to it.
# It must also exceed the window's RMS: a fresh insertion is full of small, sharp steps.
ARTEFACT_SIGMAS = 8.0
ARTEFACT_MIN_MV = 0.5
ARTEFACT_ABRUPTNESS = 4.0
SHARED_WITHIN = 0.3  # Steps this close in size, in one row of every electrode, came through the reference.
HUM_RMS_MV = 0.25  # Less is lost in a resting plant's own signal.
FLAT_SHARE = 0.98  # Of steps that are exactly zero.
RAIL = 0.995  # Of the converter's limit.
PLATEAU_SHARE = 0.1  # With no limit known, clipping is this share of samples at one extreme...
PLATEAU_LEVELS = 20  # ...of a signal that spans this many of its own smallest steps.


class Quality(msgspec.Struct, frozen=True, array_like=True):
    present: float  # Share of the window's rows.
    artefacts: int = 0
    shared: bool = False  # The largest artefact was the same on every electrode.
    clipped: float = 0.0  # Share of the samples.
    flat: bool = False
    rms_mv: float | None = None  # About a straight line. None without four unbroken minutes.
    mean_mv: float | None = None
    hum_mv: float = 0.0  # From trough to crest, if the window looks like aliased mains hum.

    @property
    def clean(self) -> bool:
        return self.rms_mv is not None and not (self.artefacts or self.clipped or self.flat)


class Fingerprint(msgspec.Struct, frozen=True, array_like=True):
    bands: tuple[float, ...]  # µV/√Hz in each of BANDS.
    slope: float  # Power falls as 1/f^slope from the slow band to the fast one.


def qualities(traces: Floats, present: list[list[float]], limits: list[float | None]) -> list[list[Quality]]:
    """By window and electrode, as `traces` and `present` are. The traces have no gap."""
    count = traces.shape[2]
    steps = traces[..., 1:] - traces[..., :-1]
    sizes = np.sort(np.abs(steps))
    zeros = np.count_nonzero(sizes == 0, axis=2)
    smallest = np.take_along_axis(sizes, np.minimum(zeros, count - 2)[..., None], axis=2)[..., 0]
    # The ninth decile, since most steps of a coarse converter are zero. It is 1.645 sigma.
    usual = np.maximum(sizes[..., int(0.9 * (count - 1))], smallest) / 1.645
    means = traces.sum(axis=2) / count
    centred, line = traces - means[..., None], _line(count)
    slopes = np.einsum("wen,n->we", centred, line)
    variances = (np.einsum("wen,wen->we", centred, centred) - slopes**2) / count
    clipped = np.transpose([_clipped(traces[:, row], limit, smallest[:, row]) for row, limit in enumerate(limits)])
    figures = np.stack((variances, usual, sizes[..., -1], zeros, clipped / count, means), axis=2).tolist()

    def quality(window: int, row: int) -> Quality:
        variance, usual, largest, zeros, clipped, mean = figures[window][row]
        rms = _rounded(math.sqrt(max(0.0, variance)))
        threshold = max(ARTEFACT_MIN_MV, ARTEFACT_SIGMAS * usual, rms)
        artefacts, shared = _artefacts(steps[window], row, threshold) if largest > threshold else (0, False)
        hum = _rounded(hum_mv(centred[window, row] - slopes[window, row] * line)) if rms >= HUM_RMS_MV else 0.0
        flat = zeros >= FLAT_SHARE * (count - 1)
        return Quality(present[window][row], artefacts, shared, round(clipped, 4), flat, rms, round(mean, 2), hum)

    return [[quality(window, row) for row in range(len(limits))] for window in range(len(traces))]


def fingerprints(traces: Floats, pairs: list[tuple[int, int]], rate_hz: float) -> list[list[Fingerprint]]:
    """For each window of `traces`: one for each electrode, then one for each pair's difference."""
    # Steps of a 1/f² signal are white, so no taper is needed, and every frequency in a band counts alike.
    singles = np.fft.rfft(traces[..., 1:] - traces[..., :-1]).swapaxes(0, 1)
    starts, scales, decades = _bands(traces.shape[2] - 1, rate_hz)
    spectra = itertools.chain(singles, (singles[first] - singles[second] for first, second in pairs))
    powers = np.stack([np.add.reduceat(each.real**2 + each.imag**2, starts, axis=1) for each in spectra], axis=1)
    return [
        [Fingerprint(tuple(map(_rounded, at)), round(2 * math.log10(at[0] / at[2]) / decades, 2)) for at in window]
        for window in np.maximum(1000 * np.sqrt(powers * scales), 0.001).tolist()
    ]


def _artefacts(steps: Floats, row: int, threshold: float) -> tuple[int, bool]:
    sizes = np.abs(np.concatenate(([0.0, 0.0], steps[row], [0.0, 0.0])))
    size = sizes[2:-2]
    # A plant's wave builds up over several samples. A knock is there at once, or split over two by averaging.
    abrupt = (size > ARTEFACT_ABRUPTNESS * sizes[:-4]) & (2 * size > sizes[3:-1]) & (size > sizes[4:])
    found = np.flatnonzero(abrupt & (size > threshold))
    if not len(found):
        return 0, False
    largest = steps[:, found[size[found].argmax()]]
    shared = len(steps) > 1 and bool(np.abs(largest - largest[row]).max() < SHARED_WITHIN * abs(largest[row]))
    return 1 + int(np.count_nonzero(found[1:] - found[:-1] > 2)), shared


def _clipped(traces: Floats, limit_mv: float | None, smallest_steps: Floats) -> np.ndarray:
    """How many samples of each row lie on a rail."""
    if limit_mv is not None:
        railed: np.ndarray = np.count_nonzero(np.abs(traces) >= RAIL * limit_mv, axis=1)
        return railed
    highest, lowest = traces.max(axis=1), traces.min(axis=1)
    at_ends = np.count_nonzero(traces == np.stack((highest, lowest))[..., None], axis=2)
    railed = (at_ends * (at_ends > int(PLATEAU_SHARE * traces.shape[1]))).sum(axis=0)
    return np.where(highest - lowest > PLATEAU_LEVELS * smallest_steps, railed, 0)


@functools.lru_cache(maxsize=16)
def _line(count: int) -> Floats:
    line = np.arange(count) - (count - 1) / 2
    return line / math.sqrt((line**2).sum())


@functools.lru_cache(maxsize=256)  # Uneven rows give windows of many lengths.
def _bands(count: int, rate_hz: float) -> tuple[np.ndarray, Floats, float]:
    """Each band's first bin, what turns its summed power into a density, and the decades from slow to fast."""
    hertz = np.fft.rfftfreq(count, 1 / rate_hz)
    starts = hertz.searchsorted((hertz[1], SLOW_BELOW_HZ, MIDDLE_BELOW_HZ, rate_hz / 4))
    gains = np.add.reduceat(4 * np.sin(np.pi * hertz / rate_hz) ** 2, starts)
    centres = np.sqrt(gains / np.diff(starts, append=len(hertz)))
    return starts, 2 / (rate_hz * count * gains), math.log10(centres[2] / centres[0])


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
