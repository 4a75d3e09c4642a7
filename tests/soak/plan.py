"""What goes wrong in a soak, and when. All of it follows from the seed."""

import random
from itertools import cycle
from typing import NamedTuple

from plantd.simulator.happenings import SIMULATED_QUANTITIES

LIMITS = {"max_dose_s": 8, "max_ml_per_day": 250, "rest_s": 7200}
WATERING = {"automatic": True, "dose_ml": 150, "fallback_ml": 100, **LIMITS}
ML_PER_S = 20
PROBE = {"scale": [-5, 95], "step": 1, "per_degree": 0.3, "glitches_per_day": 1, "dips_per_day": 0.5}

# Each names a method of `Soak`.
STOPS = ("kill", "power_cut", "boot_with_wrong_clock", "clock_jumps", "late_synchronisation")
SPELLS = {
    "broker_down": "broker_up",
    "disk_full": "disk_emptied",
    "disk_without_room": "disk_emptied",
    "disk_read_only": "disk_writable",
}
# Each names a method of `Soak`. Those in one row follow each other at once.
CHORES = (
    ("export", "pause", "rename", "log_and_undo", "restore"),
    ("change_config", "pause", "replay"),
    ("boot_years_ahead",),
    ("pause", "new_card"),
)
# The commands come while the daemon is still at speed 1, so that no days go by meanwhile.
QUICK_CHORES = (
    ("boot_years_ahead", "export", "pause", "rename", "restore", "change_config", "replay"),
    ("log_and_undo", "pause", "new_card"),
    ("pause",),
)
RIG = {"bursts.minutes": 5} | {f"probe.{key}": value for key, value in PROBE.items()}
# One electrode, read for five minutes in every six hours, and a soil probe with no quirks.
SMALL_RIG = {
    "electrodes": 1,
    "rate_hz": 1,
    "bursts.every_minutes": 360,
    "sensors": ["soil", "temperature"],
    "sensor_every_s": 1800,
}
_YEAR_ROUND = (*STOPS, *SPELLS, "kill", "kill", "power_cut", "power_cut", "broker_down")
_CONTACT_FAULTS = ("off", "flat", "clip")
_SENSOR_FAULTS = ("stuck", "quiet", "nan")
_POT_FAULTS = ("probe_moved", "logger_gap")
_ELECTRODES = ("e1", "e2", "e3")


class Plan(NamedTuple):
    seed: int
    days: float
    turns: list[tuple[float, str]]  # The day, and what is done to the machine.
    timeline: list[dict]  # What happens to the plant and its sensors.


def short_plan(seed):
    """Every kind of fault once."""
    return _plan(seed, 21, (*STOPS, *SPELLS), 9, sensor_faults=6, wounds=2, longest_days=2)


def year_plan(seed):
    return _plan(seed, 365, _YEAR_ROUND, 98, sensor_faults=36, wounds=8, longest_days=6)


def with_chores(plan, rows):
    """Between the plan's own turns."""
    rng = random.Random(plan.seed + 1000)
    days = _spread(rng, plan.days, len(rows))
    chores = [(day, turn) for day, row in zip(days, rows, strict=True) for turn in row]
    return plan._replace(turns=sorted([*plan.turns, *chores], key=lambda turn: turn[0]))


def years_plan(seed, years):
    """Each year has three faults of the machine, two rows of chores, and about a dozen faults of the rig."""
    rng = random.Random(seed)
    kinds = (*STOPS, *SPELLS)
    plan = _plan(seed, 365 * years, kinds, 3 * years, sensor_faults=18 * years, wounds=2 * years, longest_days=6)
    fitted = (None, "e1", *SMALL_RIG["sensors"])
    timeline = [
        entry | {"hour": entry["hour"] // 6 * 6}
        for entry in plan.timeline
        if entry.get("electrode", entry.get("sensor")) in fitted and entry["kind"] not in _POT_FAULTS
    ]
    rows = [row for row, _ in zip(_dealt(rng, CHORES), range(2 * years), strict=False)]
    return with_chores(plan._replace(timeline=timeline), rows)


def _plan(seed, days, kinds, count, *, sensor_faults, wounds, longest_days):
    rng, turns = random.Random(seed), []
    for day, kind in zip(_spread(rng, days, count), _dealt(rng, kinds), strict=False):
        turns.append((day, kind))
        if kind in SPELLS:  # It may outlast the next turn, so that faults overlap.
            turns.append((min(day + rng.uniform(0.5, longest_days), days), SPELLS[kind]))
    faults = zip(_spread(rng, days, sensor_faults), _dealt(rng, _CONTACT_FAULTS + _SENSOR_FAULTS), strict=False)
    roles = cycle(("soil", "soil", *SIMULATED_QUANTITIES))
    timeline = [entry for day, how in faults for entry in _fault(rng, day, how, roles, longest_days)]
    # Electrodes are read in the first five minutes of each hour.
    timeline += [{"kind": "wound", "hour": round(day * 24), "minute": 1.5} for day in _spread(rng, days, wounds)]
    timeline += [
        {"kind": kind, "hour": round(day * 24), "days": rng.uniform(0.2, longest_days / 2)}
        | ({"reads": rng.choice((0, 0.3))} if kind == "probe_moved" else {})
        for day, kind in zip(_spread(rng, days, wounds), _dealt(rng, _POT_FAULTS), strict=False)
    ]
    return Plan(seed, days, sorted(turns), timeline)


def _spread(rng, days, count):
    return [1 + (days - 3) * (place + rng.random()) / count for place in range(count)]


def _dealt(rng, kinds):
    while True:
        yield from rng.sample(kinds, len(kinds))


def _fault(rng, day, how, roles, longest_days):
    """It begins and ends while the electrodes are being read, when it is likeliest to pass for a wave."""
    begins, ends = rng.uniform(0, 5), rng.uniform(0, 5)
    hours = rng.randint(24, longest_days * 24)
    when = {"hour": round(day * 24), "minute": begins, "days": (hours + (ends - begins) / 60) / 24, "how": how}
    if how in _CONTACT_FAULTS:
        broken = rng.sample(_ELECTRODES, rng.choice((1, 1, 2, 3)))
        return [{"kind": "contact_fault", "electrode": name, **when} for name in broken]
    role = next(roles)
    value = rng.choice(({}, {"value": 12}, {"value": 97})) if (role, how) == ("soil", "stuck") else {}
    return [{"kind": "sensor_fault", "sensor": role, **when, **value}]
