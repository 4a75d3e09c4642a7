"""Lets a node that only listens step less often. Most of a step's cost is the same however few samples it takes."""

import time

from plantd.requests.inbox import Inbox

REST_S = 5.0
# Long enough for a new connection's exchanges with the broker, which go a step at a time.
AWAKE_S = 15.0


class Rest:
    def __init__(self, inbox: Inbox, *, allowed: bool) -> None:
        self._inbox, self._allowed = inbox, allowed
        self._news: object = None
        self.put_off()

    def put_off(self) -> None:
        self._not_before = time.monotonic() + AWAKE_S

    def take(self, news: object) -> bool:
        """Whether it rested. A request ends the rest at once, and is left waiting until the plants have caught up."""
        if not self._allowed:
            return False
        if news != self._news:
            self._news = news
            self.put_off()
        if time.monotonic() < self._not_before or self._inbox.wait(0):
            return False
        if self._inbox.wait(REST_S):
            self.put_off()
        return True
