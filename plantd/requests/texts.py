"""The verbs about words. Those that need the lexicons run apart, so that a daemon never loads them."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import asdict

from plantd.core import wire
from plantd.core.base.quantities import QUANTITIES
from plantd.core.plant.known import known
from plantd.core.plant.readout import live_electrodes
from plantd.core.wire import arguments
from plantd.core.wire.overview import Facts
from plantd.core.wording.known import Known
from plantd.requests.call import Call, Later, Verb, plain_fields
from plantd.requests.facts import facts
from plantd.requests.status import status


def _explain(call: Call, request: arguments.Explain) -> Later:
    work = partial(_explained, status(call.plant, call.at), request.topic)
    return Later(lambda: call.node.apart(work))


def _explained(current: wire.Status, topic: str) -> wire.Reply:
    from plantd.requests.explain import explain

    return plain_fields(explain(current, topic))


def _known(call: Call, current: wire.Status) -> Known:
    return known(call.parts, call.setup, call.at, water_due=current.suggestion.action == "water")


def _facts(call: Call, _: arguments.Request) -> Facts:
    current = call.node.status_of(call.plant, call.at)
    return facts(current, _known(call, current), call.setup)


def _check_text(call: Call, request: arguments.CheckText) -> Later:
    current, setup = status(call.plant, call.at), call.setup
    faulty = {fault.electrode for fault in call.parts.contact_watch.faults()}
    truth = _known(call, current)
    sensors = [name for name in QUANTITIES if name in truth.readings]
    sensors += ["electrodes"] * bool(live_electrodes(call.parts, setup, call.at) - faulty)
    abilities = [name for name, fitted in (("pump", setup.pump), ("lamp", setup.lamp)) if fitted and setup.control]

    work = partial(_checked, request, current, truth, sensors, abilities, setup.rule_packs)

    def finish(reply: wire.Reply) -> wire.Reply:
        if request.text.strip():  # Only a tally, so it can wait to be stored with the next commit.
            call.parts.catches.count([claim["rule"] for claim in reply["claims"]])
        return reply

    return Later(lambda: call.node.apart(work), finish)


def _checked(
    request: arguments.CheckText,
    current: wire.Status,
    truth: Known,
    sensors: list[str],
    abilities: list[str],
    rule_packs: Sequence[str],
) -> wire.Reply:
    from plantd.core.wire.text_check import TextCheck
    from plantd.core.wording.audit import check_text
    from plantd.files.rule_packs import load_rules
    from plantd.requests.explain import certainty

    sure = certainty(current)
    report = check_text(
        request.text,
        sensors=sensors,
        abilities=abilities,
        rules=load_rules(rule_packs),
        enforce=request.enforce,
        certainty=sure,
        known=truth,
    )
    return plain_fields(TextCheck(**asdict(report), sensors=sensors, abilities=abilities, certainty=sure, known=truth))


def check_rule_packs(rule_packs: Sequence[str]) -> None:
    from plantd.files.rule_packs import load_rules

    load_rules(rule_packs)


VERBS = {
    "facts": Verb(arguments.Request, Facts, _facts),
    "explain": Verb(arguments.Explain, "plantd.core.explanations.steps:Explanation", _explain),
    "check_text": Verb(arguments.CheckText, "plantd.core.wire.text_check:TextCheck", _check_text),
}
