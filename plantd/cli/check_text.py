"""Audits texts from files or standard input."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

import click
import msgspec

from plantd.cli import show
from plantd.cli.client import Target, with_place
from plantd.cli.options import FILE, json_option, was_typed
from plantd.core.base.errors import BadInput, quoted
from plantd.core.base.phrases import counted
from plantd.core.wording import audit
from plantd.core.wording.audit import MAX_TEXT_BYTES, TextReport
from plantd.core.wording.catches import Catches
from plantd.core.wording.known import Known
from plantd.core.wording.rules import ABILITIES, SENSORS
from plantd.core.wording.tone import Tone, total_tone
from plantd.files.rule_packs import load_rules
from plantd.files.text import read_stream, read_text

_STANDARD_INPUT = Path("-")
_MOST_SHOWN = 50


class _Rig(NamedTuple):
    sensors: list[str]
    abilities: list[str]
    certainty: dict[str, float | None]
    known: Known | None


@click.command("check-text")
@click.argument("files", nargs=-1, type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--sensors", metavar="A,B", help=f"The live sensors, of {', '.join(SENSORS)}. Default: none.")
@click.option("--abilities", metavar="A,B", help=f"What the rig can switch, of {', '.join(ABILITIES)}. Default: none.")
@click.option("--enforce", is_flag=True, help="Print the text with figures corrected and false sentences dropped.")
@click.option("--rules", "packs", type=FILE, multiple=True, help="A rule pack of your own. Repeatable.")
@with_place
@json_option
def check_text(
    config: Path | None,
    state: Path | None,
    plant: str | None,
    files: tuple[Path, ...],
    sensors: str | None,
    abilities: str | None,
    enforce: bool,
    packs: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Check a text in a plant's voice for claims that are untrue, or that the rig cannot back. Exits 1 on a claim."""
    rules = load_rules(packs)
    # A rig that is described on the command line stands alone, whatever the environment says.
    of_a_plant = was_typed("config") or state or plant or (config and sensors is None)
    live = _live_rig(Target(config, state, plant)) if of_a_plant else _Rig([], [], {}, None)
    rig = live._replace(sensors=_names(sensors, live.sensors), abilities=_names(abilities, live.abilities))
    reports = {
        click.format_filename(file): audit.check_text(_read(file), rules=rules, enforce=enforce, **rig._asdict())
        for file in dict.fromkeys(files or [_STANDARD_INPUT])
    }
    if as_json:
        show.print_json({**_payload(reports), "sensors": rig.sensors, "abilities": rig.abilities})
    else:
        _show(reports, enforce=enforce)
    sys.exit(1 if any(report.claims for report in reports.values()) else 0)


def _live_rig(target: Target) -> _Rig:
    """The text stays here, since it may be far longer than a request."""
    reply = target.ask("check_text", text="")
    return _Rig(reply["sensors"], reply["abilities"], reply["certainty"], msgspec.convert(reply["known"], Known))


def _names(given: str | None, otherwise: list[str]) -> list[str]:
    if given is None:
        return otherwise
    return [name for part in given.lower().split(",") if (name := part.strip()) not in ("", "none")]


def _read(file: Path) -> str:
    if " " in str(file) and not os.path.lexists(file):
        raise BadInput(f"there is no file {quoted(str(file))}. To check a text itself, give it on standard input.")
    if file != _STANDARD_INPUT:
        return read_text(file, MAX_TEXT_BYTES)
    if sys.stdin is None:
        raise BadInput("standard input is closed. Name a file to check.")
    return read_stream(sys.stdin.buffer, "standard input", MAX_TEXT_BYTES)


def _catches(reports: dict[str, TextReport]) -> Catches:
    catches = Catches()
    for report in reports.values():
        catches.count([claim.rule for claim in report.claims])
    return catches


def _payload(reports: dict[str, TextReport]) -> dict[str, object]:
    if len(reports) == 1:
        return msgspec.structs.asdict(*reports.values())
    return {
        "claims": [
            {"file": name, **msgspec.structs.asdict(claim)}
            for name, report in reports.items()
            for claim in report.claims
        ],
        "tone": total_tone(report.tone for report in reports.values()),
        "catches_per_thousand": _catches(reports).per_thousand(),
        "files": reports,
    }


def _show(reports: dict[str, TextReport], *, enforce: bool) -> None:
    """When enforcing, standard output holds the text alone, so that it can be piped on."""
    lines = []
    for name, report in reports.items():
        if enforce and report.text:
            click.echo(report.text.removesuffix("\n"))
        lines += [f"{name}: {line}" if len(reports) > 1 else line for line in _findings(report)]
    if len(reports) > 1:
        catches = _catches(reports)
        lines.append(f"In all: claims in {catches.caught} of {counted(catches.texts, 'text')}.")
        lines.append(f"In all: {_tone(total_tone(report.tone for report in reports.values()))}")
    for line in lines:
        click.echo("".join(letter if letter.isprintable() else " " for letter in line), err=enforce)


def _findings(report: TextReport) -> list[str]:
    lists = [
        [f"Claim ({claim.rule}): {claim.sentence} [{claim.why}]" for claim in report.claims] or ["No claim found."],
        [f"Look again at: {sentence}" for sentence in report.second_look],
        [f"Surer than the verdict on {each.topic}: {each.sentence}" for each in report.overstated],
        [_tone(report.tone)],
        [f"  {match.kind} ({match.phrase}): {match.sentence}" for match in report.tone.matches],
        [f"Reasoning: {report.reasoning.summary()}"],
        [f"  unsure ({step.confidence:.2f}): {step.text}" for step in report.reasoning.low_confidence()],
    ]
    lines = []
    for each in lists:
        lines += each[:_MOST_SHOWN]
        if len(each) > _MOST_SHOWN:
            lines.append(f"... and {len(each) - _MOST_SHOWN:,} more, which --json lists.")
    return lines


def _tone(tone: Tone) -> str:
    share = "not defined" if tone.threat_share is None else f"{tone.threat_share:.1%}"
    return (
        f"Tone of {counted(tone.sentences, 'sentence')}: {counted(tone.threats, 'threat')}, "
        f"{counted(tone.soft_conditionals, 'soft conditional')}, {tone.causals:,} causal; threat share {share}."
    )
