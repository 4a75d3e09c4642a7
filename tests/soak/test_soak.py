"""Weeks, a year and ten years of faults through the real daemon. `pytest -s` prints what each run went through."""

import os
from collections import Counter
from copy import deepcopy
from dataclasses import replace as replace_fields
from pathlib import Path

import pytest
from msgspec.structs import replace

from plantd.core.base.parts import record
from plantd.core.base.units import DAY, HOUR
from plantd.core.care.pump import Hold
from plantd.core.continuity.trajectory.judge import Trajectory
from tests.soak import checks
from tests.soak.dosing import key_of, pours_and_doses
from tests.soak.evidence import Mark
from tests.soak.plan import QUICK_CHORES, SMALL_RIG, Plan, short_plan, with_chores, year_plan, years_plan
from tests.soak.soak import START, soaked

pytestmark = pytest.mark.xdist_group("soak")


def tally(soak):
    seen = soak.seen
    return {
        "days": round((soak.now - START) / DAY),
        "starts": soak.starts,
        "turns": Counter(soak.taken),
        "timeline": Counter(kind for kind, _ in {(entry["kind"], entry["hour"]) for entry in soak.plan.timeline}),
        "answers": Counter(exchange.route for exchange in seen.exchanges),
        "interlocks": Counter(each.reply["interlock"] for each in seen.exchanges if "interlock" in each.reply),
        "doses": Counter(dose.cause for dose in seen.of_kind("dose")),
        "news": len({news["id"] for news in seen.heard}),
        "events": Counter(event.kind for event in seen.of_kind("event")),
        "drift": Counter(day.cause for day in seen.of_kind("drift_verdict")),
        "trajectory": Counter(change.cause for change in seen.of_kind("trajectory_changed")),
    }


def assert_sound(soak):
    print(went_through := tally(soak))
    assert soak.findings == {}
    assert len(soak.taken) == len(soak.plan.turns)
    assert "Traceback" not in soak.seen.log
    # A run in which nothing happened would pass too.
    assert set(went_through["answers"]) == {"mqtt", "socket"}
    assert {"dose_limit", "rest"} <= set(went_through["interlocks"])
    assert set(went_through["drift"]) - {"settling"}
    assert soak.seen.pours
    for words in ("Electrode e", "Nothing can be stored", "The system clock is", "broker at"):
        assert words in soak.seen.log


@pytest.fixture(scope="module")
def weeks(tmp_path_factory, machine_library):
    return soaked(with_chores(short_plan(1), QUICK_CHORES), tmp_path_factory.mktemp("soak"), machine_library)


def test_three_weeks_with_every_kind_of_fault(weeks):
    assert_sound(weeks)
    assert "paused" in tally(weeks)["interlocks"]
    assert weeks.seen.dates


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_a_year(tmp_path, machine_library, seed):
    soak = soaked(year_plan(seed), tmp_path, machine_library)
    assert_sound(soak)
    assert {("drift", "stable"), ("trajectory", "steady")} <= soak.seen.causes
    assert {"asked", "automatic"} <= set(tally(soak)["doses"])
    assert tally(soak)["events"]["variation_potential"]


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_ten_years(tmp_path, machine_library):
    path = os.pathsep.join([str(Path(__file__).with_name("long_steps")), str(Path(__file__).parents[2])])
    soak = soaked(years_plan(1, 10), tmp_path, machine_library, {"PYTHONPATH": path}, SMALL_RIG)
    assert_sound(soak)
    assert {"asked", "automatic", "fallback"} <= set(tally(soak)["doses"])


def last(seen, kind):
    return next(record for record in reversed(seen.records) if record.kind == kind)


def first_entry(seen):
    return next(record for record in seen.records if record.uid.endswith(":soak-1"))


def add_dose(seen, after_s, ml, cause="asked"):
    record = last(seen, "dose")
    dose = replace(record.body, at=record.at + after_s, ml=ml, seconds=ml / 20, cause=cause)
    seen.records.append(replace(record, uid=f"dose:{dose.at}:{ml}", at=dose.at, body=dose))


def resume(seen):
    seen.records.append(record("pump_held", START, Hold("resume", START), "soak-0"))


def dose_after(seen, what, after_s):
    resume(seen)
    seen.marks.append(Mark(what, len(seen.records), last(seen, "dose").at + 2 * DAY, 250))
    add_dose(seen, 2 * DAY + after_s, 10, "automatic")


def dose_in_a_pause(seen):
    resume(seen)
    seen.records.append(record("pump_held", START, Hold("pause", START), "for good"))
    add_dose(seen, 2 * DAY, 10)


def lose_a_pumps_entry(seen):
    dose = next(dose for _, _, dose in pours_and_doses(seen))
    seen.records = [each for each in seen.records if (each.kind, key_of(each)) != ("care", key_of(dose))]


def blame_a_watered_plant(seen):
    seen.records.append(record("trajectory_changed", max(seen.pours) + 8 * DAY, Trajectory("plant", "")))


def answer_again(seen, **reply):
    seen.exchanges.append(seen.exchanges[0]._replace(reply=reply))


SPOILED = [
    (checks.answered_requests_are_kept, "stored 0 times", lambda seen: seen.records.remove(first_entry(seen))),
    (checks.answered_requests_are_kept, "and then", lambda seen: answer_again(seen, ok=True)),
    (checks.no_dose_is_repeated, "stored 2 times", lambda seen: seen.records.append(last(seen, "dose"))),
    (checks.no_dose_is_repeated, "no dose of its own", lambda seen: (ml := seen.pours[max(seen.pours)]).extend(ml)),
    (checks.doses_keep_their_limits, "too long", lambda seen: add_dose(seen, 2 * DAY, 161)),
    (checks.doses_keep_the_invariants, "in 24 hours", lambda seen: [add_dose(seen, 23 * HOUR, 126) for _ in range(2)]),
    (checks.doses_keep_their_limits, "too little rest", lambda seen: add_dose(seen, 2 * HOUR, 1)),
    (checks.doses_keep_the_invariants, "held by paused", dose_in_a_pause),
    (checks.doses_keep_the_invariants, "held by restored", lambda seen: dose_after(seen, "brought_in", 23 * HOUR)),
    (checks.doses_keep_the_invariants, "no fresh reading", lambda seen: dose_after(seen, "started", 1)),
    (checks.the_log_equals_the_pours, "it has None ml", lose_a_pumps_entry),
    (checks.the_log_equals_the_pours, "the pins did not give", lambda seen: seen.pours.clear()),
    (checks.dates_come_true_again, "the date was", lambda seen: seen.dates.append((START + HOUR, START))),
    (
        checks.no_recording_starts_a_protocol,
        "not by the owner",
        lambda seen: seen.records.append(record("protocol_started", START, None, "replayed")),
    ),
    (checks.care_is_never_refused, "held back", lambda seen: seen.postures[-1]["water"].update(scale=0.75)),
    (checks.care_is_never_refused, "was refused", lambda seen: answer_again(seen, ok=False, error="the disk is full")),
    (checks.times_stay_in_order, "was stored after", lambda seen: add_dose(seen, -1, 1)),
    (checks.times_stay_in_order, "samples of", lambda seen: seen.chunks.update({(START - 1, START): None})),
    (checks.times_stay_in_order, "clock jumps", lambda seen: seen.stretches.append((DAY, 5))),
    (checks.news_arrives_in_order, "heard after", lambda seen: seen.heard.reverse()),
    (checks.all_news_arrives, "never reached", lambda seen: seen.heard.clear()),
    (checks.the_plant_is_not_blamed, "physiology", lambda seen: seen.causes.add(("drift", "physiology"))),
    (checks.the_plant_is_not_blamed, "both", lambda seen: seen.causes.add(("trajectory", "both"))),
    (checks.the_plant_is_not_blamed, "said plant", blame_a_watered_plant),
    (checks.no_wound_is_made_up, "none", lambda seen: seen.heard.append({"kind": "variation_potential", "at": START})),
]


@pytest.mark.parametrize(("check", "said", "spoil"), SPOILED, ids=[said for _, said, _ in SPOILED])
def test_a_check_fails_on_spoiled_evidence(weeks, check, said, spoil):
    spoil(seen := deepcopy(replace_fields(weeks.seen, bulky=[])))
    assert any(said in finding for finding in check(seen))


# Each breaks the daemon itself: the check that must notice, the code, and the turns that bring it out.
BROKEN = {
    checks.answered_requests_are_kept: (
        "from plantd.daemon.loop import Daemon as D; serve = D._serve\n"
        "D._serve = lambda d, asked: (d.store.database.run('PRAGMA synchronous = NORMAL'), serve(d, asked))",
        ["power_cut"] * 3,
    ),
    checks.no_dose_is_repeated: (
        "from plantd.daemon.simulated import SimulatedSource as S\n"
        "once = S.react; S.react = lambda *told: (once(*told), once(*told))",
        ["clock_jumps"],
    ),
    checks.doses_keep_their_limits: (
        "import plantd.core.care.interlocks as i; i._limits = lambda *_: iter(())",
        ["clock_jumps"],
    ),
    checks.care_is_never_refused: ("import plantd.core.care.gate as a; a.ACTIONS['water'] = a.SIZED", []),
    checks.times_stay_in_order: (
        "from plantd.clock import RealClock as C\n"
        "C.advance = lambda c, _: setattr(c, '_offset', c._offset + max(c.wall() - c.now(), 0) / 1000)",
        ["clock_jumps"],
    ),
    checks.all_news_arrives: (
        "import os, plantd.mqtt.outbox as o; o._KEY = f'outbox-{os.getpid()}'",
        ["broker_down", "kill", "broker_up"],
    ),
    checks.doses_keep_the_invariants: (
        "import plantd.core.care.interlocks as i; i.holding = lambda *_: iter(())",
        ["pause"] * 3,
    ),
    checks.no_recording_starts_a_protocol: (
        "from plantd.recordings.live_plant import LivePlant as L; L.objection = lambda *_: None",
        ["replay"],
    ),
    checks.dates_come_true_again: (
        "from plantd.clock import RealClock as C; C._withdraw_correction = lambda _: False\n"
        "once = C._correct; C._correct = lambda c, seconds: seconds > 0 and once(c, seconds)",
        ["boot_years_ahead"],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("check", BROKEN, ids=lambda check: check.__name__)
def test_a_check_fails_on_a_broken_daemon(tmp_path, machine_library, check):
    code, turns = BROKEN[check]
    (tmp_path / "sitecustomize.py").write_text(code)
    wounds = [{"kind": "wound", "hour": hour, "minute": 1.5} for hour in range(2, 20, 2)]
    plan = Plan(1, 4, [(1 + place, turn) for place, turn in enumerate(turns)], wounds)
    assert check.__name__ in soaked(plan, tmp_path, machine_library, {"PYTHONPATH": str(tmp_path)}).findings.values()
