"""Lets a node that only listens step less often. Most of a step's cost is the same however few samples it takes."""

import time

from plantd.requests.inbox import Inbox

REST_S = 4.0  # On top of a step's own second.
# Long enough for a new connection's exchanges with the broker, which go a step at a time.
AWAKE_S = 15.0


class Rest:
    def __init__(self, inbox: Inbox, *, allowed: bool) -> None:
        self._inbox, self._allowed = inbox, allowed
        self._news: object = None
        self.stay_awake()

    def stay_awake(self) -> None:
        self._idle_from = time.monotonic() + AWAKE_S

    def wait_if_idle(self, news: object) -> None:
        """Before a step. A request ends the wait at once, and is served once the plants have caught up."""
        if news != self._news:
            self._news = news
            self.stay_awake()
        if self._allowed and time.monotonic() >= self._idle_from:
            self._inbox.wait(REST_S)
