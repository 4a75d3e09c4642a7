"""The daemon on the real clock. Each wait is noted and cut short, so nothing here is timed."""

import pytest

from plantd.config import load_config
from plantd.daemon import rest
from plantd.daemon.assembly import assembled
from plantd.daemon.plant_runner import COMMIT_EVERY_S
from plantd.hardware.collector import MOST_LAG_S
from plantd.requests.inbox import Inbox, PendingRequest
from tests.support.processes import simulated_config


def story(folder, monkeypatch, extra=""):
    """Three steps, with a request arriving during the first rest."""
    monkeypatch.setattr(rest, "AWAKE_S", 0)
    config, told = simulated_config(folder, top="control = true"), []
    config.write_text(config.read_text() + extra)
    with assembled(load_config(config)) as daemon:

        def wait(timeout_s):
            if timeout_s == rest.REST_S:
                if "rest" not in told:
                    daemon.inbox.put(PendingRequest(None, {"verb": "status"}, lambda reply: told.append(reply["ok"])))
                told.append("rest")
            return Inbox.wait(daemon.inbox, 0)

        daemon.inbox.wait = wait
        daemon.chores.append(lambda _: told.append("step"))
        daemon.run(unless=lambda: told.count("step") == 3)
    return told


def test_a_request_ends_a_rest_and_is_answered_once_the_plant_has_caught_up(tmp_path, monkeypatch):
    assert story(tmp_path, monkeypatch) == ["step", "rest", "step", True, "step", "rest"]


@pytest.mark.parametrize("output", ["watering = {dose_ml = 20}", "lamp = {pin = 17}"])
def test_a_node_that_switches_anything_never_rests(tmp_path, monkeypatch, output):
    assert story(tmp_path, monkeypatch, output) == ["step"] * 3


def test_news_keeps_it_awake_for_a_while(monkeypatch):
    monkeypatch.setattr(rest, "REST_S", 0)
    monkeypatch.setattr(rest, "AWAKE_S", 0)
    resting = rest.Rest(Inbox(), allowed=True)
    assert resting.take("connected once")
    monkeypatch.setattr(rest, "AWAKE_S", 1000)
    assert [resting.take(news) for news in ("connected once", "twice", "twice")] == [True, False, False]


def test_a_power_cut_during_a_rest_loses_under_five_minutes():
    assert COMMIT_EVERY_S + rest.REST_S + MOST_LAG_S < 300
