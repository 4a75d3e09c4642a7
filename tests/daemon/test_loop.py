"""The real daemon in the test's own process, at full speed."""

import logging
import math

import pytest

from plantd.config import Config, PlantConfig, Simulated
from plantd.core.base.units import DAY, HOUR
from plantd.core.plant import periodic
from plantd.daemon.assembly import assembled
from plantd.requests.inbox import PendingRequest
from plantd.requests.news import Subscriber
from plantd.store.folder import StateFolder
from plantd.store.store import Store
from tests.support.plants import START, Bench

QUIET = "contacts.settling_days = 0\ngardener.present = false\n"


@pytest.fixture
def daemon_of(tmp_path):
    def daemon(scenario="", names=("fern", "basil"), start=START, speed=math.inf):
        (path := tmp_path / "scenario.toml").write_text(QUIET + scenario)
        plants = tuple(PlantConfig(name=name, simulated=Simulated(scenario=str(path))) for name in names)
        return assembled(Config(plants=plants, state=str(tmp_path / "state"), speed=speed), start=start)

    return daemon


def reasons(daemon, plant):
    return [each.reason for each in daemon.status(plant).needs_attention if "backup" not in each.reason]


def test_a_plant_whose_step_fails_says_so_and_gets_past_it_while_the_others_go_on(daemon_of, monkeypatch, caplog):
    close_hour = periodic.close_hour

    def failing(parts, setup, end):
        return 1 / 0 if setup.name == "fern" and end <= START + 3 * HOUR else close_hour(parts, setup, end)

    monkeypatch.setattr(periodic, "close_hour", failing)
    with daemon_of() as daemon:
        daemon.run(until=START + 5 * HOUR)
        assert (reasons(daemon, "fern"), reasons(daemon, "basil")) == (["internal_error"], [])
        assert daemon.store.reached(["fern"]) == daemon.store.reached(["basil"]) == START + 5 * HOUR
        assert daemon.status("fern").states["defense_activation"].level == "low"
        assert caplog.text.count("Traceback") == 1
        daemon.run(until=START + DAY + 5 * HOUR)
        assert reasons(daemon, "fern") == []


def test_a_failing_chore_subscriber_or_job_stops_nothing_else(daemon_of):
    class Broken(Subscriber):
        tell = show = show_health = lambda *_: 1 / 0

    class Listening(Subscriber):
        def show(self, status):
            shown.append(status.plant)

    shown, done = [], []
    with daemon_of() as daemon:
        daemon.subscribers += [Broken(), Listening()]
        daemon.chores += [lambda _: 1 / 0, done.append]
        daemon.inbox.call(lambda: 1 / 0)
        daemon.run(until=START + 2 * HOUR)
        assert done == [START + HOUR, START + 2 * HOUR]
        assert shown == ["fern", "basil"] * 2
        assert set(reasons(daemon, "fern")) == {"internal_error"}


def test_a_request_that_comes_too_late_to_be_served_is_refused(daemon_of):
    replies = []
    late = PendingRequest("fern", {"verb": "log", "action": "water"}, replies.append)
    with daemon_of() as daemon:
        daemon.inbox.put(late)
    daemon.inbox.put_remote(late, 10)
    assert ["stopping or starting again" in reply["error"] for reply in replies] == [True, True]


def test_the_scenario_and_its_electrodes_can_change_between_runs(daemon_of):
    for run, count in enumerate((2, 4, 0, 1), 1):
        with daemon_of(f"electrodes = {count}\n", ["fern"]) as daemon:
            daemon.run(until=START + run * 1.5 * HOUR)
            assert reasons(daemon, "fern") == []
            assert daemon.status("fern").states["defense_activation"].level == ("low" if count else "unknown")


def test_a_renamed_plant_is_warned_of_once(daemon_of, caplog):
    for run, name in enumerate(("fern", "Fern", "Fern"), 1):
        with daemon_of(names=[name]) as daemon:
            daemon.run(until=START + run * HOUR)
    assert caplog.text.count("The history of fern is kept, but not in use, and there is none for Fern") == 1


def test_a_recording_from_the_future_does_not_move_the_time_of_the_plants_beside_it(daemon_of, tmp_path):
    with Store.open(StateFolder(tmp_path / "state")) as store:
        recording = Bench(store=store, start=START + 4000 * DAY)
        recording.read([50])
        recording.restart()
    with daemon_of() as daemon:
        assert daemon.clock.now() == START


def test_two_simulated_people_can_ask_the_same_at_one_moment(daemon_of):
    asked = '[[timeline]]\nkind = "request"\nminute = 5\nask = {verb = "log", action = "treat"}\n'
    with daemon_of(asked * 2, ["fern"]) as daemon:
        daemon.run(until=START + HOUR)
        assert daemon.status("fern").care_log.count == 2


def test_the_log_tells_a_wound_and_not_the_silence_of_an_outage(daemon_of, caplog):
    caplog.set_level(logging.INFO)
    scenario = '[[timeline]]\nkind = "wound"\nminute = 20\n'
    with daemon_of(scenario, ["fern"]) as daemon:
        daemon.run(until=START + HOUR)
    with daemon_of(scenario, ["fern"], START + DAY + 7) as daemon:
        daemon.run(until=START + DAY + 8)
        assert reasons(daemon, "fern") == []
        assert daemon.status("fern").headline.startswith("plantd was off for 23 hours")
        daemon.run(until=START + DAY + HOUR)
    assert caplog.text.count("fern: a wound's wave on e") == 1
    assert "silent" not in caplog.text
