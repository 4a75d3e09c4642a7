"""`plantd doctor`."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click

from plantd.cli import show
from plantd.cli.options import FILE, FOLDER, Number, config_to_use, json_option
from plantd.config import load_config
from plantd.core.base.choice import choose_plant
from plantd.doctor.examination import Report, examine
from plantd.store.folder import StateFolder
from plantd.store.store import Store

_MARKS = {"ok": "ok", "unknown": "?", "warn": "warn", "fail": "FAIL"}


@click.command()
@click.option("--config", "path", type=FILE, envvar="PLANTD_CONFIG", help="The config file (or set PLANTD_CONFIG).")
@click.option("--state", type=FOLDER, help="The state folder, in place of the config's.")
@click.option("--plant", help="Only this plant's electrodes and sensors.")
@click.option(
    "--away", "days", type=Number(0.01, 3660), metavar="DAYS", help="Also say whether it can be left that long."
)
@click.option(
    "--seconds", type=Number(1, 3600), default=15, help="The longest to listen to the rig for. 15 if not given."
)
@json_option
def doctor(
    path: Path | None, state: Path | None, plant: str | None, days: float | None, seconds: float, as_json: bool
) -> None:
    """Check the rig, the clock, the disk and the broker. Exits 1 on a failure."""
    file = config_to_use(path, state, "path")
    config = load_config(file) if file else None
    if config:
        folder, names = StateFolder(state or Path(config.state)), [each.name for each in config.plants]
    elif state:
        with Store.reading(folder := StateFolder(state)) as store:
            names = list(store.setups())
    else:
        raise click.UsageError("say where the plant is, with --config FILE or --state DIR.")
    report = examine(config, folder, [choose_plant(plant, names)] if plant or not names else names, seconds, days)
    if as_json:
        show.print_json(report)
    else:
        show.table("Checks, through the daemon" if report.daemon_running else "Checks", _rows(report))
        click.echo()
        show.say(report.verdict)
    sys.exit(0 if report.ok else 1)


def _rows(report: Report) -> Iterator[list[str]]:
    for check in report.checks:
        yield [_MARKS[check.result], check.subject, check.why]
        if check.fix:
            yield ["", "", f"Fix: {check.fix}"]
