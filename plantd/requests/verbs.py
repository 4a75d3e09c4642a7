"""The table of every verb, and the handlers of the everyday ones."""

import math
from typing import cast

from msgspec import Struct
from msgspec.structs import asdict, replace

from plantd.core import wire
from plantd.core.base.errors import BadInput, nearest, quoted
from plantd.core.base.parts import record
from plantd.core.care.gate import action_name
from plantd.core.care.log import NOTE, CareEntry
from plantd.core.learning.soil_range import SoilRangeReport
from plantd.core.plant import beliefs, care_log
from plantd.core.plant.corrections import resume
from plantd.core.plant.history import Reanchored
from plantd.core.plant.records import apply_record
from plantd.core.wire import arguments, replies
from plantd.core.wire.status import DriftReport
from plantd.requests import corrections, coupling, identity, learning, overview, pump, texts
from plantd.requests.call import Call, Verb, always
from plantd.requests.status import drift_report

_MAX_SAMPLE_ROWS = 5000


def _status(call: Call, _: arguments.Request) -> wire.Status:
    return call.node.status_of(call.plant, call.at)


def _posture(call: Call, _: arguments.Request) -> replies.Posture:
    return replies.Posture(call.plant.posture(call.at))


def _samples(call: Call, request: arguments.GetSamples) -> replies.Samples:
    block = call.stored.latest.last(request.seconds)
    names = [electrode.name for electrode in call.plant.setup.electrodes]
    columns = block.millivolts[-_MAX_SAMPLE_ROWS:].T.tolist() or [[] for _ in names]
    millivolts = [[None if math.isnan(value) else value for value in column] for column in columns]
    return replies.Samples(block.times[-_MAX_SAMPLE_ROWS:].tolist(), dict(zip(names, millivolts, strict=True)))


def _may_i(call: Call, request: arguments.MayI) -> replies.ActionAnswer:
    action, trial = action_name(request.action), None
    if request.force:
        answer, records = care_log.force(call.parts, call.setup, action, call.id, call.at, request.note)
        call.plant.add_records(records)
        trial = call.id if records else None
    else:
        answer = call.plant.may_i(action, call.at)
    return replies.ActionAnswer(**asdict(answer), trial=trial, action=action)


def _log(call: Call, request: arguments.Log) -> replies.Logged:
    entry = CareEntry(
        call.id, call.past("when", request.when), action_name(request.action), request.amount, request.note
    )
    corrections.possible_amount(entry.action, entry.amount)
    interrupted = resume.note(call.parts, entry, call.at)
    trial, records = care_log.log(call.parts, call.setup, entry, call.at)
    call.plant.add_records([*records, interrupted])
    meant = nearest(entry.action, [*call.plant.actions, NOTE])
    warning = f"{quoted(entry.action)} counts as an action of its own. Did you mean {quoted(meant)}?"
    why = call.parts.trials.running[trial].trial.why if trial else None
    if entry.action == "repot" and not care_log.is_vouched_for(entry, call.setup):
        why = "The pump still goes by the old pot, until a person logs the repotting."
    return replies.Logged(
        cast(CareEntry, records[0].body), trial, None if meant in (None, entry.action) else warning, why
    )


def _reanchor(call: Call, request: arguments.Reanchor) -> DriftReport:
    if request.soil and request.electrode:
        raise BadInput("give either 'electrode' or 'soil', not both.")
    in_general = not request.soil and request.electrode is None
    only_soil = request.soil or (in_general and "soil" in call.setup.sensors and not call.setup.electrodes)
    soil = only_soil or (in_general and call.parts.soil.steps.moved is not None)
    if not only_soil:
        call.plant.reanchor(request.electrode, call.at)
    if soil:
        call.plant.add_records(care_log.move_soil_probe(call.parts, call.at))
        call.parts.stress_memory.change_pot(call.at)
    call.plant.add_records([record("reanchor", call.at, Reanchored(call.at, request.electrode, soil), call.id)])
    return drift_report(call.plant)


def _soil_range(call: Call, request: arguments.GetSoilRange) -> SoilRangeReport:
    report = beliefs.soil_report(call.parts, call.setup, call.at)
    if report is None:
        raise BadInput("this plant has no soil sensor.")
    if not request.accept:
        return report
    if call.setup.soil_range:
        raise BadInput("the config sets soil_range, which always wins. Take it out, and restart plantd first.")
    if report.learned is None:
        raise BadInput("there is no learned range to accept yet. It takes two waterings by hand.")
    accepted = replace(report.learned, source="accepted")
    call.plant.add_records([apply_record(call.parts, "soil_range_accepted", call.at, accepted, call.id)])
    return _soil_range(call, arguments.GetSoilRange())


def _save(call: Call, _: arguments.Request) -> Struct:
    call.stored.commit()
    return Struct()


VERBS: dict[str, Verb] = {
    "status": Verb(arguments.Request, wire.Status, _status),
    "posture": Verb(arguments.Request, replies.Posture, _posture),
    "samples": Verb(arguments.GetSamples, replies.Samples, _samples),
    "may_i": Verb(arguments.MayI, replies.ActionAnswer, _may_i, lambda request: request.force),
    "log": Verb(arguments.Log, replies.Logged, _log, always),
    "reanchor": Verb(arguments.Reanchor, DriftReport, _reanchor, always),
    "soil_range": Verb(arguments.GetSoilRange, SoilRangeReport, _soil_range, lambda request: request.accept),
    "save": Verb(arguments.Request, Struct, _save, local_only=True),
    **pump.VERBS,
    **learning.VERBS,
    **corrections.VERBS,
    **texts.VERBS,
    **overview.VERBS,
    **coupling.VERBS,
    **identity.VERBS,
}
