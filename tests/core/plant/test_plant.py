import math
from functools import cache

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plantd.core.base.block import Block, Electrode, Series
from plantd.core.base.errors import BadInput
from plantd.core.base.parts import Part, Tier, pack
from plantd.core.base.units import DAY, HOUR, MINUTE
from plantd.core.plant.plant import Plant
from plantd.core.plant.state import PART_TYPES, PlantState, packed
from plantd.simulator.happenings import ContactFailure, Drought, Knock, LoggerGap, ProbeMoved, Wound
from plantd.simulator.scenario import Bursts, ContactTraits, Scenario
from plantd.simulator.simulation import Simulation
from tests.support.plants import START, Bench, SimulatedBench, setup_of
from tests.support.pots import pot

SETTLED = ContactTraits(settling_days=0, knocks_per_day=0)
AGEING = ContactFailure(day=23, electrode="e2", severity=10)
SCENARIOS = {
    "season": Scenario(days=34, electrodes=2, bursts=Bursts(5, 180), timeline=(Wound(day=24, minute=1), AGEING)),
    "fast": Scenario(days=HOUR / DAY / 2, rate_hz=50, timeline=(Wound(minute=12), Knock(minute=25))),
    "continuous": Scenario(days=0.2, timeline=(Wound(minute=59.5), Knock(minute=130))),
    "slow": Scenario(days=9, rate_hz=1 / 300),
    "no range": pot(
        days=26,
        step=1,
        glitches_per_day=1,
        dips_per_day=1,
        timeline=(LoggerGap(day=6), ProbeMoved(day=11, days=1), Drought(day=16)),
    ),
    "hopping probe": pot(days=0.5, soil=30, every_s=7, hop=30, dips_per_day=50),
}


@cache
def samples(name):
    simulation = Simulation(SCENARIOS[name], START)
    setup = setup_of(simulation, soil_range=None) if SCENARIOS[name].probe else setup_of(simulation)
    return setup, simulation.advance(START + SCENARIOS[name].days * DAY)


def verdicts(name, cuts=()):
    setup, block = samples(name)
    bench, start, length = Bench(setup), START, SCENARIOS[name].days * DAY
    for share, restart, says_until in sorted(cuts):
        end = START + share * length
        bench.stored.observe(block.between(start, end), end if says_until and end > START else -math.inf)
        start = end
        if restart:
            bench.restart()
    bench.observe(block.between(start, math.inf), START + length)
    bench.restart()
    return bench.ask("status", id="s") | {"plant_id": ""}, sorted((each.uid, pack(each.body)) for each in bench.records)


unbroken = cache(verdicts)


@pytest.mark.parametrize("name", SCENARIOS)
@settings(max_examples=5)
@given(seed=st.integers(0, 2**32), count=st.integers(1, 40))
def test_any_blocks_and_restarts_give_the_same_verdicts(name, seed, count):
    chance = np.random.default_rng(seed)
    # Some cuts fall inside a wound's wave, where the most is undecided.
    wounds = [wound.begins_s for wound in SCENARIOS[name].happenings(Wound)]
    inside = [(at + chance.uniform(0, 120)) / (SCENARIOS[name].days * DAY) for at in wounds * 3]
    cuts = [(share, chance.random() < 0.5, chance.random() < 0.5) for share in [*chance.random(count), *inside]]
    assert verdicts(name, cuts) == unbroken(name)


def test_the_season_of_that_test_has_verdicts_to_compare():
    status, _ = unbroken("season")
    assert (status["drift"]["cause"], list(status["drift"]["suspects"])) == ("electrode", ["e2"])
    assert len(status["drift"]["history"]) == 34
    assert "variation_potential" in {event["kind"] for event in status["events"]}
    assert status["care_log"]["count"] > 5


@pytest.mark.parametrize("name", PART_TYPES)
def test_every_stored_part_has_an_identity_tier(name):
    assert issubclass(PART_TYPES[name], Part)
    assert isinstance(getattr(PART_TYPES[name], "TIER", None), Tier)


def test_a_part_without_a_tier_cannot_be_stored(monkeypatch):
    monkeypatch.delattr(PART_TYPES["stress"], "TIER")
    with pytest.raises(AttributeError, match="TIER"):
        packed(PlantState())


@pytest.mark.parametrize(("electrodes", "rate_hz"), [(1, 1), (8, 2), (2, 1000)])
def test_a_wound_closes_the_gate_on_any_rig(electrodes, rate_hz):
    scenario = Scenario(electrodes=electrodes, rate_hz=rate_hz, contacts=SETTLED, timeline=(Wound(minute=5),))
    bench = SimulatedBench(scenario).run(5 * MINUTE, MINUTE)
    assert bench.ask("may_i", action="probe")["allowed"]
    assert not bench.run(2 * MINUTE, MINUTE).ask("may_i", action="probe")["allowed"]


@pytest.fixture
def anchored():
    bench = SimulatedBench(Scenario(electrodes=2, bursts=Bursts(5, 180))).run(24 * DAY, DAY)
    assert bench.ask("status")["drift"]["cause"] == "stable"
    return bench


def test_reanchoring_renews_the_contact_and_keeps_the_old_anchor_as_history(anchored):
    before = dict(anchored.parts.contacts.ids)
    assert "no electrode 'e9'" in anchored.ask("reanchor", electrode="e9")["error"]
    drift = anchored.ask("reanchor", electrode="e2")
    assert (drift["cause"], drift["anchored_at"]) == ("settling", None)
    assert [anchored.parts.contacts.ids[name] == before[name] for name in before] == [True, False]
    drift = anchored.run(24 * DAY, DAY).ask("status")["drift"]
    assert drift["anchored_at"] >= START + 44 * DAY
    # No drift is found. Whether it could have been depends on how far these few days happened to wander.
    assert drift["cause"] == ("too_variable" if drift["detectable_ratio"] > 3 else "stable")
    assert len(anchored.recorded("anchor")) == 2


def test_another_front_end_starts_a_new_anchor(anchored):
    anchored.restart()
    assert anchored.ask("status")["drift"]["cause"] == "stable"
    anchored.setup = msgspec.structs.replace(anchored.setup, electrodes=(Electrode("e1", "gain 16"), Electrode("e2")))
    anchored.restart()
    assert anchored.ask("status")["drift"]["cause"] == "settling"


def test_a_gap_of_decades_is_time_that_passed_and_adds_no_days():
    bench = Bench(start=0.0)
    bench.read([50, 51])
    bench.now = START
    bench.read([40, 41])
    assert len(bench.ask("status")["drift"]["history"]) == 2


def test_a_long_gap_leaves_the_same_state_wherever_a_block_ends_in_it():
    times = START + np.array([0, 600, 40 * DAY])
    block, states = Block(readings={"soil": Series(times, np.full(3, 50.0))}), []
    for cut in (START + DAY, START + 2.5 * DAY):
        plant = Plant(samples("slow")[0], PlantState())
        plant.observe(block.between(START, cut), cut)
        plant.observe(block.between(cut, math.inf))
        states.append(packed(plant.parts))
    assert states[0] == states[1]


def test_a_block_may_end_with_a_sample_on_the_hour():
    setup, block = samples("continuous")
    bench, hour = Bench(setup), (START // HOUR + 1) * HOUR
    bench.stored.observe(block.between(START, hour), hour)
    bench.stored.observe(Block(np.array([hour]), block.millivolts[:1]), -math.inf)
    assert bench.stored.plant.parts.timeline.last_sample_at == hour


def test_samples_from_the_past_are_refused():
    bench = Bench()
    bench.read([50, 51])
    with pytest.raises(BadInput, match="too late"):
        bench.stored.observe(Block(readings={"soil": Series(np.array([START]), np.array([9.0]))}), START)


def test_a_clock_that_catches_up_does_not_age_a_wound_seen_meanwhile():
    bench = SimulatedBench(Scenario(contacts=SETTLED, timeline=(Wound(minute=5),))).run(10 * MINUTE)
    bench.stored.plant.postpone(START, 300 * DAY)
    bench.wait(300 * DAY)
    assert not bench.ask("may_i", action="probe")["allowed"]


def test_the_end_of_a_recording_closes_its_last_window():
    bench = SimulatedBench(Scenario(contacts=SETTLED)).run(4.5 * MINUTE)
    bench.stored.flush()
    assert len(bench.recorded("window")) == 1
    assert bench.ask("status")["drift"]["cause"] == "settling"
