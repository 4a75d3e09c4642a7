import copy
import functools
import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plantd.core.base.parts import pack, unpack
from plantd.core.base.units import DAY, HOUR
from plantd.core.continuity.anchor import AnchorComparison
from plantd.core.continuity.drift import Drift, DriftJudge
from plantd.core.continuity.evidence import GAIN_LIMIT
from plantd.core.signals.contact_faults import RULES
from plantd.core.signals.windower import Windower
from tests.support.rig import START, Season, burst, rig, spoiler, windows_of


@functools.cache
def _anchored(count):
    season = Season(count)
    assert changes(season.play(24)) == ["settling", "stable"]
    return season


def anchored(count=2):
    return copy.deepcopy(_anchored(count))


def changes(causes):
    return [cause for cause, _ in itertools.groupby(causes)]


def anchors(season):
    return [each for each in season.records if each.kind == "anchor"]


@pytest.mark.parametrize(
    ("count", "levels", "cause", "suspects"),
    [
        (2, {}, "stable", ()),
        (2, {"noise": (1, 6)}, "electrode", ("e2",)),
        (3, {"noise": 6}, "electrode", ("e1", "e2", "e3")),
        (2, {"gain": (0.3, 1)}, "electrode", ("e1",)),
        (3, {"gain": (0.3, 1, 0.3)}, "electrode", ("e1", "e3")),
        (3, {"plant": 4, "noise": (25, 1, 1)}, "electrode", ("e1",)),
        (3, {"reference": 8}, "reference", ()),
        (2, {"plant": 4}, "physiology", ()),
        (3, {"plant": 0.25}, "physiology", ()),
        (1, {}, "stable", ()),
        (1, {"noise": 6}, "unattributable", ()),
        (1, {"plant": 1.5, "noise": 2.6}, "unattributable", ()),
        (1, {"plant": 0.25}, "unattributable", ()),
    ],
)
def test_each_cause_is_told_once_and_stays(count, levels, cause, suspects):
    season = anchored(count)
    assert changes(["stable", *season.play(18, **levels)]) == changes(["stable", cause])
    assert season.drift.suspects == suspects
    assert season.drift.anchored_at == anchors(season)[0].at
    assert unpack(pack(season.drift), Drift) == season.drift


def test_a_quieter_plant_is_given_with_the_limit():
    season = anchored()
    season.play(14, gain=0.25)
    assert season.drift.cause == "physiology"
    assert GAIN_LIMIT in season.drift.verdict


def test_a_quieter_plant_on_somewhat_noisier_contacts_is_unattributable():
    season = anchored()
    assert "physiology" not in season.play(18, plant=0.25, noise=2.1)
    assert season.drift.cause == "unattributable"


def test_new_noise_in_a_quiet_week_does_not_make_the_sound_contacts_suspects():
    season = anchored(3)

    def wandering(millivolts):
        millivolts[:, 1] += np.cumsum(season.chance.normal(0, 0.045, len(millivolts)))

    for _ in range(8):
        season.play(1, wandering, plant=0.6)
        assert set(season.drift.suspects) <= {"e2"}


def test_slow_noise_on_one_contact_shows_against_the_other_before_it_has_doubled():
    season = anchored()

    def wandering(millivolts):
        own = burst(season.chance, 1, noise=0, reference=0)[1][:, 0]
        millivolts[:, 1] += 1.4 * own

    season.play(18, wandering)
    assert (season.drift.cause, season.drift.suspects) == ("electrode", ("e2",))
    assert season.drift.evidence["e2"].signal_ratio < 1.9


def _wildly(season, days, plant=1.0, **levels):
    return [season.play(1, plant=plant * 4 * season.chance.lognormal(0, 0.7), **levels)[0] for _ in range(days)]


def test_a_signal_that_could_hide_a_threefold_change_is_not_called_stable():
    season = Season(1)
    assert changes(_wildly(season, 30) + _wildly(season, 15, plant=3)) == ["settling", "too_variable"]
    assert season.drift.detectable_ratio > 3
    assert f"{season.drift.detectable_ratio:g} times could be missed" in season.drift.verdict
    _wildly(season, 18, plant=0.005, noise=0.005, reference=0.005)
    assert season.drift.cause == "unattributable"


def test_a_signal_near_the_limit_does_not_flap_in_and_out_of_too_variable(monkeypatch):
    season, causes = anchored(1), []
    for ratio in (3.2, 2.9, 3.2, 2.9, 2.6):
        monkeypatch.setattr(AnchorComparison, "detectable", lambda _, ratio=ratio: np.log(ratio))
        causes += season.play(7)
        assert season.drift.detectable_ratio == ratio
    assert changes(causes) == ["stable", "too_variable", "stable"]


@pytest.mark.parametrize("power", [1, -1])
def test_a_change_of_the_stated_size_is_found_and_a_much_smaller_one_is_not(power):
    ratio = anchored().drift.detectable_ratio
    assert 1.8 < ratio <= 3
    assert f"{ratio:g} times" in anchored().drift.verdict
    for share, found in ((1, True), (0.4, False)):
        scale = ratio ** (power * share)
        assert ("physiology" in anchored().play(25, plant=scale, noise=scale, reference=scale)) == found


def test_no_smallest_change_is_given_without_an_anchor():
    season = anchored()
    season.contacts["e1"] = "e1-second"
    season.play(2)
    assert (season.drift.cause, season.drift.detectable_ratio) == ("settling", None)


def test_a_slow_change_is_not_followed():
    season = anchored()
    for day in range(50):
        season.play(1, plant=4 ** (day / 50))
    assert season.drift.cause == "physiology"
    assert len(anchors(season)) == 1


def test_the_evidence_and_the_records_give_the_size_of_the_change():
    season = anchored()
    season.play(10, noise=(1, 6))
    sound, noisy = season.drift.evidence.values()
    assert (sound.noise_ratio, noisy.noise_ratio) == pytest.approx((1, 4.7), rel=0.15)
    before, now = (each.body.electrodes["e2"] for each in (*anchors(season), season.records[-1]))
    assert now.noise / before.noise == pytest.approx(4.7, rel=0.15)
    assert now.contact == season.contacts["e2"]


@pytest.mark.parametrize("fault", RULES)
def test_a_broken_electrode_is_named_in_a_day_and_cleared_when_mended(fault):
    season = anchored(3)
    assert season.play(2, spoiler(fault, 1)) == ["electrode"] * 2
    assert season.drift.suspects == ("e2",)
    assert changes(season.play(12)) == ["electrode", "stable"]


def test_a_contact_that_pops_now_and_then_is_named():
    season, turn, pop = anchored(), itertools.count(), spoiler("popping")
    season.play(10, lambda millivolts: next(turn) % 3 or pop(millivolts))
    assert (season.drift.cause, season.drift.suspects) == ("electrode", ("e1",))


@pytest.mark.parametrize(
    ("count", "fault", "cause"),
    [(1, "flat", "unattributable"), (2, "clipping", "unattributable"), (2, "popping", "reference")],
)
def test_a_fault_on_every_electrode_names_no_suspect(count, fault, cause):
    for season in (Season(count), anchored(count)):
        assert season.play(2, spoiler(fault, slice(None))) == [cause] * 2
        assert season.drift.suspects == ()


def test_an_electrode_that_was_dead_at_the_anchor_is_left_out_and_that_is_said():
    season = Season(3)
    assert changes(season.play(24, spoiler("flat"))) == ["electrode"]
    assert season.play(8, gain=(5, 1, 1))[-1] == "stable"
    assert "leaves out e1" in season.drift.verdict


def test_a_slowly_fading_insertion_is_kept_out_of_the_anchor():
    season = Season()
    causes = [season.play(1, plant=1 + 15 * np.exp(-day / 3))[0] for day in range(45)]
    assert changes(causes) == ["settling", "stable"]
    assert causes.index("stable") < 23
    level, true = (anchors(each)[0].body.electrodes["e1"].signal for each in (season, anchored()))
    assert level == pytest.approx(true, rel=0.25)


def test_nothing_is_known_until_a_window_is_fast_enough():
    judge, contacts, chance = DriftJudge(), rig(2)[1], np.random.default_rng(0)
    assert judge.report({}).cause == judge.report(contacts).cause == "unmeasured"
    judge.add(*windows_of(*burst(chance, rate_hz=0.2)))
    assert judge.close_day(START + DAY, contacts) == []
    assert judge.report(contacts).cause == "unmeasured"
    judge.add(*windows_of(*burst(chance, at=START + DAY)))
    assert judge.report(contacts).cause == "settling"
    assert "20 to 23 days" in judge.report(contacts).verdict


def test_a_new_contact_starts_a_new_anchor_at_once():
    season = anchored()
    assert season.play(6, noise=(6, 1))[-1] == "electrode"
    season.contacts["e1"] = "e1-second"
    assert (season.drift.cause, season.drift.suspects, season.drift.anchored_at) == ("settling", (), None)
    assert changes(season.play(30, gain=(5, 1))) == ["settling", "stable"]
    assert [each.body.electrodes["e1"].contact for each in anchors(season)] == ["e1-first", "e1-second"]


def test_the_order_of_the_electrodes_does_not_matter():
    season = anchored()
    season.judge.close_day(START + 25 * DAY, dict(reversed(season.contacts.items())))
    for hour in range(6):
        times, millivolts = burst(season.chance, at=START + 25 * DAY + hour * HOUR)
        spoiler("flat")(millivolts)
        season.judge.add(windows_of(times, millivolts)[0].in_order(["e2", "e1"]))
    season.judge.close_day(START + 26 * DAY, season.contacts)
    assert (season.drift.suspects, season.drift.anchored_at) == (("e1",), anchors(season)[0].at)


def test_a_lasting_change_of_rate_starts_a_new_anchor_and_a_passing_one_does_not():
    season = anchored()
    assert changes(season.play(1, rate_hz=4) + season.play(2)) == ["stable"]
    assert changes(season.play(20, rate_hz=4, noise=5)) == ["stable", "settling", "stable"]
    assert [each.body.rate_hz for each in anchors(season)] == [1, 4]


def test_gaps_and_thin_days_cause_no_verdict():
    season = anchored()
    season.day += 200
    assert changes(season.play(2, plant=4) + season.play(5, bursts=2, plant=9, noise=9)) == ["stable"]
    season.day += 40
    assert set(season.play(12)) <= {"stable", "unmeasured"}
    assert season.drift.cause == "stable"


@pytest.mark.parametrize("thin", [{"bursts": 0}, {"bursts": 1}, {"rate_hz": 0.2}])
def test_an_old_verdict_is_not_kept_up_without_readings(thin):
    season = anchored()
    assert changes(season.play(12, **thin)) == ["stable", "unmeasured"]
    assert season.play(6)[-1] == "stable"
    assert len(anchors(season)) == 1


def test_the_state_stays_small():
    season = anchored(3)
    season.play(80, bursts=4)
    for window in windows_of(*burst(season.chance, 3, at=START + season.day * DAY, seconds=DAY)):
        season.judge.add(window)
    assert len(pack(season.judge)) < 20_000


@functools.cache
def _recording():
    chance, starts = np.random.default_rng(0), START + np.arange(30 * 5) * DAY / 5 - 100
    bursts = [burst(chance, at=at, seconds=600, noise=(1, 1 + 6 * (at > START + 23 * DAY))) for at in starts]
    return tuple(np.concatenate(each) for each in zip(*bursts, strict=True))


@functools.cache
def _replayed(cuts):
    (times, millivolts), (electrodes, contacts) = _recording(), rig(2)
    windower, judge, told, done = Windower(), DriftJudge(), [], 0
    for until in sorted({*cuts, *(START + DAY * np.arange(31)).tolist()}):
        rows = slice(done, done := times.searchsorted(until))
        for window in windower.feed(times[rows], millivolts[rows], electrodes, contacts, until):
            judge.add(window)
        if until % DAY == 0:
            told += [judge.close_day(until, contacts), judge.report(contacts)]
        if cuts:
            windower, judge = unpack(pack(windower), Windower), unpack(pack(judge), DriftJudge)
    return told


@settings(max_examples=8)
@given(st.lists(st.integers(0, 30 * 5 * 600 - 1), min_size=1, max_size=60))
def test_cuts_and_restarts_change_no_verdict(rows):
    assert _replayed(())[-1].suspects == ("e2",)
    assert _replayed(tuple(_recording()[0][rows].tolist())) == _replayed(())


@pytest.mark.slow
@pytest.mark.parametrize("left_out", ["--years", "--seeds"], ids=["seasons", "steady years"])
def test_simulated_runs_meet_their_targets(left_out):
    script = Path(__file__).parents[3] / "sim" / "drift-trials"
    done = subprocess.run([sys.executable, script, left_out, "0"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_contacts_that_fade_one_after_another_are_not_taken_for_a_quieter_plant():
    season = anchored()
    causes = season.play(18, gain=(0.3, 1)) + season.play(30, gain=0.3)
    assert changes(causes) == ["stable", "electrode"]
    assert season.drift.suspects == ("e1", "e2")


def test_a_faded_contact_that_came_back_does_not_hide_a_quieter_plant():
    season = anchored()
    causes = season.play(18, gain=(0.3, 1)) + season.play(24) + season.play(18, plant=0.25)
    assert changes(causes) == ["stable", "electrode", "stable", "physiology"]
