"""Builds a daemon from a config, and takes it down again."""

import logging
import signal
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from plantd.clock import CLOCK_KEY, Clock, FastClock, RealClock
from plantd.config import Config, without_secrets
from plantd.core import wire
from plantd.core.base.parts import pack
from plantd.core.base.phrases import listed
from plantd.core.base.units import DAY
from plantd.daemon.backups import Backups
from plantd.daemon.child import Child
from plantd.daemon.loop import Daemon
from plantd.daemon.rig import Rig
from plantd.daemon.source import BlockSource
from plantd.daemon.systemd import Journal, Notifier
from plantd.mqtt.credentials import Broker, broker_of
from plantd.mqtt.gateway import Gateway
from plantd.requests.local import LocalServer
from plantd.requests.texts import check_rule_packs
from plantd.store import renames
from plantd.store.bundles import CONFIG_KEY
from plantd.store.database import StoreFault
from plantd.store.folder import StateFolder
from plantd.store.recovery import RECOVERY_KEY, open_or_recover, recovery_of
from plantd.store.store import Store

_log = logging.getLogger("plantd.node")

# A command that opened the store for a moment must not keep the daemon from starting.
_LOCK_PATIENCE_S = 2.0
_TOLD_FOR_S = 7 * DAY


@contextmanager
def assembled(
    config: Config, *, start: float | None = None, clear_topics: bool = False, damaged: bool = False
) -> Iterator[Daemon]:
    """`start` puts a simulation at that time, unless the store has already gone further."""
    _check_files(config)
    broker = broker_of(config.mqtt) if config.mqtt else None
    folder = StateFolder(Path(config.state))
    with ExitStack() as stack:
        backups = folder.backup_folders(config.backup.folder)
        names = [plant.name for plant in config.plants]
        store = stack.enter_context(open_or_recover(folder, names, backups, _LOCK_PATIENCE_S, damaged=damaged))
        renames.follow_config(store, names, backups)
        _warn_of_renaming(names, list(store.setups().keys() - renames.retired(store)))
        clock = _clock(config, store, start)
        rig = stack.enter_context(Rig(config, store, clock))
        lighting = {plant.name: plant.lighting for plant in config.plants if plant.lighting}
        daemon = Daemon(store, clock, rig, _sources(config, rig, store, clock), lighting)
        daemon.subscribers.append(Journal())
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT:  # As under nohup.
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: daemon.stop()))
        try:
            stack.callback(LocalServer(folder.socket, daemon.inbox).close)
        except OSError as error:
            why = f"Commands cannot reach this daemon, because {folder.socket} cannot be made: {error.strerror}."
            daemon.faults.report("socket", why, clock.now())
        if broker:
            stack.callback(connect(daemon, broker, config).close, clear=clear_topics)
        _follow_up_recovery(daemon)
        with suppress(StoreFault):
            store.put_node_values({CONFIG_KEY: wire.to_json(without_secrets(config))})
        schedule = Backups(daemon, config)
        daemon.backups = schedule.reports
        daemon.chores.append(schedule.step)
        stack.callback(schedule.close, clear=clear_topics)
        _reach_the_owner(daemon, config, stack)
        notifier = Notifier()
        daemon.chores.append(lambda _: notifier.step(rig.advancing()))
        stack.callback(daemon.inbox.close)
        yield daemon


def _check_files(config: Config) -> None:
    """Before anything is made or switched."""
    for simulated in (plant.simulated for plant in config.plants if plant.simulated):
        from plantd.daemon.simulated import scenario_of  # A real rig has no use for the simulator.

        scenario_of(simulated)
    if config.rule_packs:
        with closing(Child()) as child:
            child.run(partial(check_rule_packs, config.rule_packs))


def _reach_the_owner(daemon: Daemon, config: Config, stack: ExitStack) -> None:
    if config.notify is None:
        return
    from plantd.daemon.alerts import Alerts, Heartbeat

    if config.notify.urls_file:
        alerts = stack.enter_context(closing(Alerts(daemon, config.notify, config.node)))
        daemon.subscribers.append(alerts)
        daemon.chores.append(alerts.step)
    if config.notify.heartbeat_file:
        daemon.chores.append(stack.enter_context(closing(Heartbeat(config.notify.heartbeat_file))).step)


def _warn_of_renaming(names: Sequence[str], stored: Sequence[str]) -> None:
    new, left = [name for name in names if name not in stored], [name for name in stored if name not in names]
    if new and left:
        _log.warning(
            "The history of %s is kept, but not in use, and there is none for %s. If they are one plant, "
            "'plantd identity export' it under the old name, and restore that under the new one with --force. "
            "Another time, use 'plantd rename' in place of editing the name.",
            listed(left),
            listed(new),
        )


def _follow_up_recovery(daemon: Daemon) -> None:
    """Doses since the backup are missing from the record, so the day's total cannot be trusted for a day."""
    recovery, now = recovery_of(daemon.store), daemon.clock.now()
    if recovery is None:
        return
    if recovery.at is None:
        recovery.at = now
        for stored in daemon.plants.values():
            stored.plant.parts.dosing.wait_a_day(now)
        with suppress(StoreFault):
            for stored in daemon.plants.values():
                stored.commit()
            daemon.store.put_node_values({RECOVERY_KEY: pack(recovery)})
    since, why = recovery.at, recovery.why
    daemon.chores.append(
        lambda now: daemon.faults.report("store_damaged", why if now - since < _TOLD_FOR_S else None, now)
    )


def _clock(config: Config, store: Store, start: float | None) -> Clock:
    # Only of these plants: a recording that was replayed beside them may be dated in any year.
    reached = store.reached([plant.name for plant in config.plants])
    if start is not None:
        return FastClock(max(start, reached), config.speed)
    real = RealClock(store.node_value(CLOCK_KEY), reached, trust=config.trust_clock, last_record=store.last_record)
    return real if config.speed == 1 else FastClock(real.now(), config.speed, real.dates)


def _sources(config: Config, rig: Rig, store: Store, clock: Clock) -> list[BlockSource]:
    sources: list[BlockSource] = []
    for plant in config.plants:
        if plant.simulated and not plant.has_hardware:
            from plantd.daemon.simulated import SimulatedSource, scenario_of

            sources.append(SimulatedSource(plant, scenario_of(plant.simulated), store, clock.now()))
        else:
            sources.append(rig.sources[plant.name])
        sources[-1].setup = replace(sources[-1].setup, **config.settings(plant))
    return sources


def connect(daemon: Daemon, broker: Broker, config: Config) -> Gateway:
    assert config.mqtt is not None
    gateway = daemon.gateway = Gateway(broker, config.mqtt, config.node, daemon.plants, daemon.inbox, daemon.store)

    def report_faults(now: float) -> None:
        daemon.faults.report("broker", gateway.link.fault, now)
        daemon.faults.report("node_name_shared", gateway.name.problem, now)
        for plant in daemon.plants:
            daemon.faults.report("live_twice", gateway.twins.get(plant), now, plant)

    gateway.outbox.dates = lambda: daemon.clock.dates
    gateway.listen(daemon.rig.remote.subscriptions, daemon.rig.remote.on_message)
    daemon.chores.append(lambda now: daemon.rig.remote.update(daemon.plants, now))
    daemon.subscribers.append(gateway)
    daemon.chores.append(report_faults)
    gateway.start()
    return gateway
