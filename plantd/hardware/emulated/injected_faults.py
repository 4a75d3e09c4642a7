"""Faults of an emulated rig, from a file in the state folder that is read again whenever it changes."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from plantd.core.base.errors import BadInput, quoted, suggestion
from plantd.files.toml import read_toml
from plantd.hardware.config import ConfigTable, NodeHardware
from plantd.hardware.pacing import Pace

CONTROL_FILE = "emulated.toml"
# In real seconds, of which a rig that runs faster than life has few to spare.
_LOOK_EVERY_S, _STEPPED_LOOK_EVERY_S = 0.5, 0.02

Kind = Literal[
    "errors", "never_finishes", "unplugged", "hangs", "counterfeit", "open", "railed", "flat", "hum",
    "empty", "leak", "blocked", "pressed",
]  # fmt: skip
_HAPPENS_TO = {"empty": "tank", "leak": "tank", "blocked": "pump", "pressed": "plant"}  # All others happen to a chip.


class InjectedFault(ConfigTable, frozen=True, kw_only=True):
    kind: Kind
    on: str
    input: int | None = None  # For open, railed, flat and hum. None is every input.
    after_s: Annotated[float, Meta(ge=0)] = 0  # From the daemon's start, in plant time.
    for_s: Annotated[float, Meta(gt=0)] = math.inf


class _FaultsFile(ConfigTable, frozen=True, kw_only=True):
    injected_faults: tuple[InjectedFault, ...] = msgspec.field(default=(), name="fault")


class InjectedFaults:
    def __init__(self, node: NodeHardware, state: Path, pace: Pace) -> None:
        self.fault: str | None = None
        self._path, self._pace, self._began = state / CONTROL_FILE, pace, pace.now()
        self.names = node.names | {"plant": list[str]()}  # Those with a marker, once they are wired.
        self._injected_faults: tuple[InjectedFault, ...] = ()
        self._look_at, self._version = -math.inf, (0, 0)

    def listed(self) -> tuple[InjectedFault, ...]:
        if time.monotonic() >= self._look_at:
            self._look()
        return self._injected_faults

    def holding(self, on: str, number: int | None = None) -> Sequence[Kind]:
        if not (listed := self.listed()):
            return ()
        elapsed = self._pace.now() - self._began
        own = (each for each in listed if each.on == on and each.input in (None, number))
        return [each.kind for each in own if 0 <= elapsed - each.after_s < each.for_s]

    def holds(self, kind: Kind, on: str) -> bool:
        return kind in self.holding(on)

    def _look(self) -> None:
        self._look_at = time.monotonic() + (_LOOK_EVERY_S if self._pace.real else _STEPPED_LOOK_EVERY_S)
        try:
            status = self._path.stat()
        except OSError:
            self._injected_faults, self._version, self.fault = (), (0, 0), None
            return
        if self._version != (version := (status.st_mtime_ns, status.st_size)):
            self._version = version
            try:
                self._injected_faults, self.fault = (
                    self._checked(read_toml(self._path, _FaultsFile).injected_faults),
                    None,
                )
            except BadInput as error:
                self.fault = str(error)

    def _checked(self, injected_faults: tuple[InjectedFault, ...]) -> tuple[InjectedFault, ...]:
        for each in injected_faults:
            what = _HAPPENS_TO.get(each.kind, "chip")
            if each.on not in self.names[what]:
                hint = suggestion(each.on, self.names[what])
                raise BadInput(f"{self._path}: there is no {what} {quoted(each.on)}. {hint}")
        return injected_faults
