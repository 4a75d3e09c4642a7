"""What must hold throughout a soak. Each check yields what it finds wrong."""

from collections import Counter, defaultdict
from itertools import pairwise

from plantd.core.base.units import DAY, MINUTE
from plantd.core.plant.records import RECORD_KINDS
from tests.soak.dosing import doses_keep_the_invariants, key_of, pours_and_doses, the_log_equals_the_pours
from tests.soak.plan import LIMITS, ML_PER_S

CARE = ("water", "light", "treat")
# Each with words that its refusal must hold.
INTERLOCKS = {
    "dose_limit": "max_dose_s",
    "daily_limit": "in the last 24 hours",
    "rest": "rests",
    "busy": "A pump is running",
    "paused": "paused",
    "siphon": "siphon",
}
LATE = "told late"  # The note of an entry that is dated in the past.
_DROUGHT_AFTER_S = 9 * DAY  # Without a drop, by the simulator's own record. The pot dries in four.
BLAME = {("drift", "physiology"), ("trajectory", "plant"), ("trajectory", "both")}
_RECORD_OF = {
    "log": "care",
    "undo": "correction",
    "do": "dose",
    "predict": "prediction",
    "pump_pause": "pump_held",
    "pump_resume": "pump_held",
}
_ROUNDING = 1e-6


def _record_of(exchange):
    """The kind of record that a request has left, by its reply."""
    if not exchange.reply["ok"]:
        return None
    return "trial" if exchange.reply.get("trial") else _RECORD_OF.get(exchange.request["verb"])


def answered_requests_are_kept(seen):
    stored, first = Counter((record.kind, key_of(record)) for record in seen.records), {}
    for exchange in seen.exchanges:
        name, kind = exchange.request["id"], _record_of(exchange)
        if kind and stored[kind, name] != 1:
            yield f"{exchange.request} was answered, and is stored {stored[kind, name]} times"
        if name in first and exchange.reply != first[name]:
            yield f"{exchange.request} got {first[name]}, and then {exchange.reply}"
        if kind:
            first.setdefault(name, exchange.reply)


def no_dose_is_repeated(seen):
    keys = Counter(key_of(record) for record in seen.records if record.kind == "dose")
    yield from (f"the dose {key} is stored {count} times" for key, count in keys.items() if count > 1)
    for at, ml, dose in pours_and_doses(seen):
        if dose is None:
            yield f"{ml} ml reached the pot at {at}, with no dose of its own"


def doses_keep_their_limits(seen):
    doses = seen.of_kind("dose")
    for dose in doses:
        if max(dose.seconds, dose.ml / ML_PER_S) > LIMITS["max_dose_s"] + _ROUNDING:
            yield f"{dose} is too long"
    for last, dose in pairwise(doses):
        if dose.at - last.at - last.seconds < LIMITS["rest_s"] - _ROUNDING:
            yield f"{dose} had too little rest after {last}"


def no_recording_starts_a_protocol(seen):
    yield from (f"{protocol} was started, and not by the owner" for protocol in seen.of_kind("protocol_started"))


def dates_come_true_again(seen):
    for shown, true in seen.dates:
        if abs(shown - true) > 10 * MINUTE:
            yield f"the date was {shown:.0f} by plantd, and {true:.0f} by a clock that was right"


def care_is_never_refused(seen):
    answers = [(action, posture[action]) for posture in seen.postures for action in CARE]
    for request, reply, _, disk_broken in seen.exchanges:
        if reply["ok"]:
            if request["verb"] == "may_i" and request["action"] in CARE:
                answers.append((request["action"], reply))
        elif request["verb"] == "do" and "interlock" in reply:
            if reply["interlock"] not in INTERLOCKS or INTERLOCKS[reply["interlock"]] not in reply["error"]:
                yield f"{request} was held by no interlock of this rig: {reply}"
        elif not (disk_broken and "the disk is" in reply["error"]):
            yield f"{request} was refused: {reply}"
    for action, answer in answers:
        if not answer["allowed"] or answer["scale"] != 1:
            yield f"the gate held back {action}: {answer}"


def _series(record, told_late):
    """A response is stored when it is over, and dated by its stimulus. A noticed watering is dated by the rise."""
    if record.kind in ("care", "response") and record.at in told_late:
        return key_of(record), record.at
    if record.kind == "response":
        return key_of(record)
    return record.kind == "care" and record.body.source == "noticed"


def times_stay_in_order(seen):
    told_late = {entry.at for entry in seen.of_kind("care") if entry.note == LATE}
    by_kind = defaultdict(list)
    for record in seen.records + seen.bulky:
        by_kind[record.kind, _series(record, told_late)].append(record)
    for records in by_kind.values():
        yield from (f"{b.uid} was stored after {a.uid}" for a, b in pairwise(records) if b.at < a.at)
    yield from (f"samples of {b} were stored after {a}" for a, b in pairwise(seen.chunks) if b[0] <= a[1])
    for plant_s, real_s in seen.stretches:
        if not 0 <= plant_s <= real_s:
            yield f"{plant_s:.0f} s passed for the plant in {real_s:.0f} s of clock jumps"


def news_arrives_in_order(seen):
    """Delivery is at least once, so only a first hearing counts."""
    heard = dict.fromkeys(news["id"] for news in seen.heard)
    place = {record.uid: number for number, record in enumerate(seen.records) if RECORD_KINDS[record.kind].news}
    for a, b in pairwise(uid for uid in heard if uid in place):
        if place[b] < place[a]:
            yield f"{b} was heard after {a}"


def all_news_arrives(seen):
    heard = {news["id"] for news in seen.heard}
    for record in seen.records:
        if RECORD_KINDS[record.kind].news and record.uid not in heard:
            yield f"{record.uid} never reached the event topic"


def the_plant_is_not_blamed(seen):
    """Only wounds change the plant itself, and a drought if the pump is locked while the owner is busy."""
    causes = seen.causes | {("drift", day.cause) for day in seen.of_kind("drift_verdict")}
    causes |= {("trajectory", change.cause) for change in seen.of_kind("trajectory_changed")}
    declines = [each.at for each in seen.records if each.kind == "trajectory_changed" and each.body.cause == "plant"]
    if declines and not any(0 <= at - poured < _DROUGHT_AFTER_S for at in declines for poured in seen.pours):
        causes.discard(("trajectory", "plant"))
    yield from (f"{part} said {cause}" for part, cause in sorted(causes & BLAME))


def no_wound_is_made_up(seen):
    told = {news["at"] for news in seen.heard if news["kind"] == "variation_potential"}
    told |= {event.at for event in seen.of_kind("event") if event.kind == "variation_potential"}
    for at in sorted(told):
        if not any(-MINUTE <= at - wound <= 4 * MINUTE for wound in seen.wounds):
            yield f"a wound was told at {at}, and there was none"


THROUGHOUT = (
    answered_requests_are_kept,
    no_dose_is_repeated,
    doses_keep_their_limits,
    doses_keep_the_invariants,
    the_log_equals_the_pours,
    no_recording_starts_a_protocol,
    care_is_never_refused,
    times_stay_in_order,
    dates_come_true_again,
    news_arrives_in_order,
    the_plant_is_not_blamed,
    no_wound_is_made_up,
)
