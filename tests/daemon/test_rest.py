"""The daemon on the real clock. Each wait is noted and cut short, so nothing here is timed."""

import pytest

from plantd.clock import RealClock
from plantd.config import load_config
from plantd.daemon import rest
from plantd.daemon.assembly import assembled
from plantd.daemon.plant_runner import COMMIT_EVERY_S
from plantd.hardware.collector import MOST_LAG_S
from plantd.requests.inbox import Inbox, PendingRequest
from tests.support.processes import simulated_config


def story(folder, monkeypatch, extra=""):
    """Two steps, with a request arriving during the first rest."""
    monkeypatch.setattr(rest, "AWAKE_S", 0)
    config, told = simulated_config(folder, top="control = true"), []
    config.write_text(config.read_text() + extra)
    with assembled(load_config(config)) as daemon:

        def wait(timeout_s):
            if timeout_s == rest.REST_S:
                if "rest" not in told:
                    daemon.inbox.put(PendingRequest(None, {"verb": "status"}, lambda reply: told.append(reply["ok"])))
                told.append("rest")
            Inbox.wait(daemon.inbox, 0)

        daemon.inbox.wait = wait
        daemon.chores.append(lambda _: told.append("step"))
        daemon.run(unless=lambda: told.count("step") == 2)
    return told


def test_a_request_ends_a_rest_and_is_answered_once_the_plant_has_caught_up(tmp_path, monkeypatch):
    assert story(tmp_path, monkeypatch) == ["rest", "step", True, "rest", "step"]


@pytest.mark.parametrize("output", ["watering = {dose_ml = 20}", "lamp = {pin = 17}"])
def test_a_node_that_switches_anything_never_rests(tmp_path, monkeypatch, output):
    assert story(tmp_path, monkeypatch, output) == ["step"] * 2


def test_news_keeps_it_awake_for_a_while(monkeypatch):
    monkeypatch.setattr(rest, "AWAKE_S", 0)
    inbox, waits = Inbox(), []
    inbox.wait = waits.append
    resting = rest.Rest(inbox, allowed=True)
    resting.wait_if_idle("connected once")
    monkeypatch.setattr(rest, "AWAKE_S", 1000)
    for news in ("connected once", "twice", "twice"):
        resting.wait_if_idle(news)
    assert waits == [rest.REST_S] * 2


def test_a_power_cut_during_a_rest_loses_under_five_minutes():
    assert COMMIT_EVERY_S + RealClock.step_s + rest.REST_S + MOST_LAG_S < 300
