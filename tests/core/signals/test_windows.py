import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plantd.core.base.parts import pack, unpack
from plantd.core.signals.windower import Windower
from plantd.core.signals.windows import Window
from tests.support.rig import START, burst, rig, windows_of


def samples(**options):
    return burst(np.random.default_rng(0), **options)


@pytest.mark.parametrize(("seconds", "durations"), [(230, []), (240, [240]), (530, [300]), (850, [300, 300, 250])])
def test_five_minutes_make_a_window_and_four_are_enough(seconds, durations):
    windows = windows_of(*samples(seconds=seconds, at=START + 137.5))
    assert [window.duration_s for window in windows] == durations
    assert [window.at for window in windows] == [START + 137.5 + 300 * number for number in range(len(windows))]


@pytest.mark.parametrize(("lost", "count"), [(5, 1), (20, 0)])
def test_a_short_pause_is_bridged_and_a_long_one_breaks(lost, count):
    times, millivolts = (np.delete(each, slice(100, 100 + lost), axis=0) for each in samples())
    assert len(windows_of(times, millivolts)) == count


@pytest.mark.parametrize("gap", [np.nan, np.inf, 1e300])
@pytest.mark.parametrize(
    ("lost", "read"), [(slice(100, 104), True), (slice(50), True), (slice(100, 130), False), (slice(300), False)]
)
def test_a_gap_in_one_electrode_spares_the_others(lost, read, gap):
    times, millivolts = samples(count=3)
    millivolts[lost, 1] = gap
    (window,) = windows_of(times, millivolts)
    assert [bool(each) for each in window.fingerprints] == [True, read, True]
    assert [bool(each) for each in window.differences] == [read, True, read]
    assert window.quality[1].present == pytest.approx(1 - len(times[lost]) / 300, abs=0.001)
    assert (window.quality[1].rms_mv is not None) == read


def test_jitter_leaves_the_fingerprint_alone():
    times, millivolts = samples(seconds=280)
    jittered = times + np.random.default_rng(1).uniform(0, 0.8, len(times))
    (even,), (uneven,) = windows_of(times, millivolts), windows_of(jittered, millivolts)
    assert uneven.fingerprints[0].bands == pytest.approx(even.fingerprints[0].bands, rel=0.1)


def test_slow_rows_give_no_fingerprint_and_are_not_kept():
    (window,) = windows_of(*samples(rate_hz=0.2))
    assert window.fingerprints == (None, None)
    assert window.quality[0].rms_mv > 0
    windower = Windower()
    assert windower.feed(*samples(rate_hz=1 / 300, seconds=86_400), *rig(2), START + 86_400) == []
    assert pack(windower) == pack(Windower())


def test_the_open_window_and_the_record_are_small():
    windower = Windower()
    assert windower.feed(*samples(count=3, rate_hz=4), *rig(3), START + 299.9) == []
    assert len(pack(windower)) < 25_000
    (window,) = windower.feed(np.empty(0), np.empty((0, 0)), *rig(3), START + 300)
    assert len(pack(window)) < 600
    assert unpack(pack(window), Window) == window


def test_columns_must_match_the_electrodes():
    with pytest.raises(ValueError, match="3 electrodes"):
        Windower().feed(*samples(), *rig(3), START)


def test_a_window_can_be_put_in_another_order():
    times, millivolts = samples(count=3)
    (window,), (turned,) = windows_of(times, millivolts), windows_of(times, millivolts[:, [2, 0, 1]])
    found = window.in_order(["e3", "e1", "e2"])
    assert (found.quality, found.fingerprints) == (turned.quality, turned.fingerprints)
    assert found.differences == turned.differences


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.integers(1, 8), st.lists(st.floats(0, 3000), max_size=30))
def test_cuts_and_restarts_change_nothing(seed, count, cuts):
    chance = np.random.default_rng(seed)
    _, millivolts = burst(chance, count, seconds=2500)
    steps = chance.uniform(0.25, 1.2, 2500)
    steps[chance.integers(500, 2500, 3)] = chance.uniform(5, 90, 3)
    times = START + np.cumsum(steps)
    for row in chance.integers(2500, size=6):
        millivolts[row : row + chance.integers(40), chance.integers(count)] = np.nan
    windower, windows = Windower(), []
    for since, until in itertools.pairwise(START + np.array([0, *sorted(cuts), 9000])):
        rows = (times >= since) & (times < until)
        windows += windower.feed(times[rows], millivolts[rows], *rig(count), until)
        windower = unpack(pack(windower), Windower)
    assert windows
    assert windows == windows_of(times, millivolts)
