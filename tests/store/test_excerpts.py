import numpy as np
import pytest

from plantd.core.base.block import Block, Electrode, Series
from plantd.core.base.parts import pack, record
from plantd.core.base.units import DAY, HOUR
from plantd.core.care.log import CareEntry
from plantd.core.care.setup import Setup
from plantd.core.signals.events import Event
from plantd.core.signals.excerpts import Excerpt, excerpt
from plantd.core.signals.hours import HourSums, tallies
from plantd.store.excerpts import BUDGET_BYTES
from plantd.store.store import Change, Store
from tests.support.plants import START

SETUP = Setup(electrodes=(Electrode("a"), Electrode("b")), keep_samples_days=1)
TIMES = START + np.arange(0, 4 * HOUR, 0.5)
MILLIVOLTS = np.random.default_rng(0).normal(-20, 0.05, (len(TIMES), 2))
MILLIVOLTS[7300, 1] = -95.0


def event(at, kind):
    return record("event", at, Event(at, kind, ("a",), 9.0, 5.0), kind)


def outlived(records, then=lambda store: None):
    """The excerpts left once four hours of samples have expired, a few minutes at a time."""
    store, whole = Store.in_memory(), Block(TIMES, MILLIVOLTS, {"soil": Series(TIMES[::120], TIMES[::120] % 7)})
    starts = np.arange(START, TIMES[-1], 280).tolist()
    for at in starts:
        store.commit(Change(SETUP, at, {}, [], whole.between(at, at + 280)))
    store.commit(Change(SETUP, at, {}, records, Block()))
    then(store)
    for at in np.arange(START, TIMES[-1] + HOUR, 280).tolist():  # They are dropped an hour's worth at a time.
        store.commit(Change(SETUP, at, {}, [], Block(np.array([at + DAY + 280]), np.zeros((1, 2)))))
    assert not list(store.samples("plant", until=TIMES[-1]))
    return list(store.records("plant", "excerpt", Excerpt))


def test_the_samples_around_a_wound_and_a_stimulus_outlive_the_rest():
    touch = CareEntry("t", START + 2 * HOUR, "touch")
    wound, touched = outlived([event(START + 3610, "variation_potential"), record("care", touch.at, touch)])
    times, values = wound.series(wound.electrodes)["b"]
    wanted = Series(TIMES, MILLIVOLTS[:, 1]).between(START + 3300, START + 4800)
    np.testing.assert_allclose(times, wanted.times, atol=5e-4, rtol=0)
    np.testing.assert_allclose(values, wanted.values, atol=5e-4, rtol=0)
    assert (wound.thinned, touched.at) == (False, touch.at)
    assert len(touched.series(touched.readings)["soil"].times) == 25


def test_a_popping_contact_keeps_to_the_budget_and_leaves_room_for_a_wound():
    knocks = [event(START + 30.0 * n, "artefact") for n in range(400)]
    kept = outlived([*knocks, event(START + 3.5 * HOUR, "variation_potential")])
    assert sum(len(pack(each)) for each in kept) < BUDGET_BYTES / 2
    assert (kept[-1].at, kept[-1].thinned) == (START + 3.5 * HOUR, False)
    assert (
        sum(len(pack(each)) for each in outlived([event(k.at, "variation_potential") for k in knocks])) < BUDGET_BYTES
    )


def test_damaged_samples_do_not_stop_the_commits():
    def damage(store):
        store.database.run("UPDATE samples SET body = x'00'")

    assert outlived([event(START + HOUR, "variation_potential")], damage) == []


def test_a_thinned_excerpt_keeps_its_spike():
    cut = excerpt(START, {"b": Series(TIMES, MILLIVOLTS[:, 1]), "dead": Series(TIMES, TIMES * np.nan)}, {}, 500)
    ((times, values),) = cut.series(cut.electrodes).values()
    assert cut.thinned
    assert cut.size <= 500
    assert (times[values.argmin()], values.min()) == (TIMES[7300], -95)


def test_an_hour_keeps_each_five_minutes_extremes_however_it_was_cut():
    hours = []
    for pieces in (1, 37):
        sums = HourSums()
        for rows in np.array_split(np.arange(7200, 13000), pieces):
            sums.add_millivolts(*tallies(TIMES[rows], MILLIVOLTS[rows]), "ab")
            sums.add_readings("light", np.c_[TIMES[rows], 2.5 * MILLIVOLTS[rows, 1] ** 2].tolist())
        sums.add_readings("soil", [(START + HOUR, 41.3)])
        hours.append(sums.close(START + 2 * HOUR, "ab"))
    assert hours[0].spread == hours[1].spread
    extremes = hours[0].extremes()
    assert extremes[0, 1] == pytest.approx((-95, MILLIVOLTS[7200:7800, 1].max()), abs=0.04)
    assert np.isnan(extremes[-1]).all()
    assert hours[1].reading_extremes("light")[0, 1] == pytest.approx(22_562, rel=1e-3)
    assert hours[1].reading_extremes("soil")[0].tolist() == [41.3, 41.3]
    assert list(hours[1].reading_spreads) == ["light"]  # One reading in five minutes costs nothing more.
