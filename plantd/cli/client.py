"""Sends a command's requests to a plant: through the daemon's socket, or through the store when no daemon runs."""

import copy
import functools
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from plantd.cli.options import FILE, FOLDER, Age, config_to_use, json_option
from plantd.client.connection import Connection, HeldByInterlock, NotRunning, state_folder
from plantd.core.base.choice import choose_plant
from plantd.core.base.errors import BadInput
from plantd.files.toml import read_toml
from plantd.store.folder import FolderInUse, StateFolder

if TYPE_CHECKING:  # With a daemon to ask, a command loads none of the core.
    from plantd.cli.without_daemon import WithoutDaemon
    from plantd.config import Config
    from plantd.core.care.setup import Setup

# Long enough for a daemon that has locked the folder to open its socket.
_PATIENCE_S = 10.0


class Target:
    """The plant that a command is about."""

    as_json = False
    carried_clock: bytes | None = None  # For a store that has no clock of its own yet.

    def __init__(self, config: Path | None, state: Path | None, plant: str | None, *, every: bool = False) -> None:
        """With `every`, no plant need be named, and `plant` is then None."""
        if state is None and config is None:
            raise click.UsageError("say where the plant is, with --config FILE or --state DIR.")
        self.config_file, self.plant = config, plant
        self._names = _names_if_running(config, state) if config else None
        if self._names is None and self.config:
            self._names = [each.name for each in self.config.plants]
        self.folder = StateFolder(state) if state else state_folder(config, None)
        if self._names and not (every and plant is None):
            self.plant = choose_plant(plant, self._names)

    @functools.cached_property
    def config(self) -> "Config | None":
        if self.config_file is None:
            return None
        from plantd.config import load_config

        return load_config(self.config_file)

    def names(self) -> list[str]:
        """Of every plant here that has not been retired."""
        return self._names or self._without_daemon().names()

    def of(self, plant: str) -> "Target":
        other = copy.copy(self)
        other.plant = plant
        return other

    def ask(self, verb: str, **arguments: object) -> dict[str, Any]:
        """The reply, which is `ok`."""
        return self.ask_or_begin(None, verb, None, **arguments)

    def answer(self, verb: str, *keys: str, **arguments: object) -> dict[str, Any]:
        """The reply to put into words, or only its `keys`. With --json it is printed, and the command ends here."""
        try:
            reply = self.ask(verb, **arguments)
        except HeldByInterlock as held:
            if not self.as_json:
                raise
            # A refusal prints no JSON, so a script has only this line to tell the cause by.
            refused, _, why = str(held).partition(". ")
            raise BadInput(f"{refused} ({held.interlock}). {why}") from None
        reply = {key: reply[key] for key in keys} or reply
        if self.as_json:
            click.echo(msgspec.json.encode(reply))
            raise click.exceptions.Exit
        return reply

    def plant_time(self, moment: float | None) -> float | None:
        """An age counts back from the plant's own time, which need not be the wall clock's."""
        return self.ask("status")["at"] - moment if isinstance(moment, Age) else moment

    def ask_or_begin(
        self, new: "Setup | None", verb: str, attachment: bytes | None, /, **arguments: object
    ) -> dict[str, Any]:
        """Where the plant has no history yet, it is begun with the setup `new`."""
        given = {key: value for key, value in arguments.items() if value is not None}
        try:
            message = msgspec.json.encode({"verb": verb, **given})
        except UnicodeEncodeError:
            raise BadInput("the command line is not valid UTF-8.") from None
        request = msgspec.json.decode(message) | {"attachment": attachment or None}
        deadline = time.monotonic() + _PATIENCE_S
        while True:
            with suppress(NotRunning):
                return Connection(self.folder, self.plant).ask(verb, **request)
            try:
                return self._without_daemon().ask(message, attachment, new)
            except FolderInUse:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)

    def _without_daemon(self) -> "WithoutDaemon":
        from plantd.cli.without_daemon import WithoutDaemon

        return WithoutDaemon(self.folder, self.config, self.plant, self.carried_clock)


class _Named(msgspec.Struct):
    name: str


class _Outline(msgspec.Struct):
    """All of a config that is needed to ask its daemon."""

    plant: list[_Named]


def _names_if_running(config: Path, state: Path | None) -> list[str] | None:
    """A daemon has checked its config already. Without one it is read whole, which says best what is wrong with it."""
    with suppress(BadInput, OSError):
        if state_folder(config, state).socket.exists():
            return [each.name for each in read_toml(config, _Outline).plant] or None
    return None


def with_place(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command --config, --state and --plant, as its first three arguments."""

    @click.option("--config", type=FILE, envvar="PLANTD_CONFIG", help="The config file (or set PLANTD_CONFIG).")
    @click.option("--state", type=FOLDER, help="The state folder, in place of the config's.")
    @click.option("--plant", help="Which plant, where there are several.")
    @functools.wraps(command)
    def placed(config: Path | None, state: Path | None, plant: str | None, **others: object) -> None:
        command(config_to_use(config, state), state, plant, **others)

    return placed


def with_target(command: Callable[..., None], every: str | bool = False) -> Callable[..., None]:
    """The same, as one `Target`."""

    @with_place
    @functools.wraps(command)
    def targeted(config: Path | None, state: Path | None, plant: str | None, **others: object) -> None:
        command(Target(config, state, plant, every=every is True or bool(others.get(str(every)))), **others)

    return targeted


def with_target_or_all(flag: str | bool = True) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Like `with_target`, for a command that can be about every plant: always, or when it is given that flag."""
    return functools.partial(with_target, every=flag)


def with_target_and_json(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --json, for a command that prints what `Target.answer` returns."""

    @with_target
    @json_option
    @functools.wraps(command)
    def targeted(target: Target, as_json: bool, **others: object) -> None:
        target.as_json = as_json
        command(target, **others)

    return targeted
