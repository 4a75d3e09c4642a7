"""`plantd web`."""

import logging
import os
import signal
import sys
import threading
from pathlib import Path

import click

from plantd.cli import show
from plantd.cli.client import Target
from plantd.cli.options import FILE, FOLDER, config_to_use
from plantd.client.connection import Connection
from plantd.config import load_config, with_broker
from plantd.core import wire
from plantd.core.base.choice import choose_plant
from plantd.files.text import read_text
from plantd.mqtt.credentials import broker_of
from plantd.store.folder import StateFolder
from plantd.web.process import require_extra

_LONGEST_TOKEN_FILE_BYTES = 4096


@click.command()
@click.option("--config", type=FILE, envvar="PLANTD_CONFIG", help="The config file (or set PLANTD_CONFIG).")
@click.option("--state", type=FOLDER, help="The state folder, in place of the config's.")
@click.option("--plant", help="Show only this plant.")
@click.option("--broker", metavar="HOST:PORT", help="List every plant on this broker, with the config's login if any.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Where to listen. Beyond loopback needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8080, show_default=True, help="0 takes a free one.")
@click.option("--token-file", type=FILE, help="Holds the token that readers must give (or set PLANTD_WEB_TOKEN).")
@click.option("--allow-host", "names", multiple=True, metavar="NAME", help="Another name that the page goes by.")
@click.option("--as-child", is_flag=True, hidden=True)
def web(
    config: Path | None,
    state: Path | None,
    plant: str | None,
    broker: str | None,
    host: str,
    port: int,
    token_file: Path | None,
    names: tuple[str, ...],
    as_child: bool,
) -> None:
    """Serve the live page of this node's plants, or with --broker a list of every plant on a broker."""
    require_extra()
    from plantd.web.fleet_page import add_fleet
    from plantd.web.guard import TOKEN_VARIABLE, AccessGuard
    from plantd.web.metrics import add_metrics
    from plantd.web.node import NodePages
    from plantd.web.server import application, serve
    from plantd.web.watch import reading

    if broker and (state or plant):
        raise click.UsageError("--broker lists every plant on the broker. Leave out --state and --plant.")
    if not (broker or config or state):
        raise click.UsageError("say where the plants are, with --config FILE, --state DIR or --broker HOST:PORT.")
    config = config_to_use(config, state)
    settings = load_config(config) if config else None
    token = read_text(token_file, _LONGEST_TOKEN_FILE_BYTES).strip() if token_file else os.environ.get(TOKEN_VARIABLE)
    app = application(AccessGuard(host, None if as_child else token, names))
    logging.basicConfig(level=logging.WARNING, format="%(levelname)s %(message)s")

    def ask(name: str, request: wire.Reply) -> wire.Reply:
        return Target(config, state, name).ask(**request)

    if broker:
        add_fleet(app, broker_of(with_broker(settings.mqtt if settings else None, broker))).start()
    else:
        folder = StateFolder(state or Path(settings.state if settings else ""))
        if settings and plant:
            choose_plant(plant, [each.name for each in settings.plants])
        elif not settings and not as_child:  # With a config, the page may come up before the daemon's first start.
            with reading(folder) as store:
                if plant:
                    choose_plant(plant, store.setups())
        NodePages(folder, ask, plant).add_to(app)
        add_metrics(app, Connection(folder, plant))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    if as_child:
        threading.Thread(target=_end_with_input, daemon=True).start()
    serve(app, host, port, lambda address: show.say(f"The page is at {address}"))


def _end_with_input() -> None:
    while os.read(0, 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
