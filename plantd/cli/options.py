"""Kinds of value that several commands take."""

import math
import re
import time
from datetime import datetime
from pathlib import Path

import click

from plantd.core.base.errors import quoted
from plantd.core.base.units import DAY, HOUR, MINUTE

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")

_AGO = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([mhd])(?: ago)?")
_UNITS = {"m": MINUTE, "h": HOUR, "d": DAY}


def was_typed(parameter: str) -> bool:
    """And not taken from the environment or a default."""
    return click.get_current_context().get_parameter_source(parameter) == click.core.ParameterSource.COMMANDLINE


def config_to_use(config: Path | None, state: Path | None, parameter: str = "config") -> Path | None:
    """A state folder named on the command line stands alone, whatever the environment says."""
    return config if was_typed(parameter) or state is None else None


class Number(click.ParamType[float]):
    """Finite, and within its bounds."""

    name = "number"

    def __init__(self, least: float = -math.inf, most: float = math.inf) -> None:
        self._least, self._most = least, most

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            number = float(str(value))
        except ValueError:
            self.fail(f"{quoted(value)} is not a number. Write it like 12.5.", param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        if not self._least <= number <= self._most:
            self.fail(f"{value} is not between {self._least:g} and {self._most:g}.", param, ctx)
        return number


class Moment(click.ParamType[float]):
    """Unix seconds, an ISO date and time (local unless it names a zone), or how long ago."""

    name = "time"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text = str(value).strip()
        if ago := _AGO.fullmatch(text):
            return self._ago(float(ago[1]) * _UNITS[ago[2]])
        if re.fullmatch(r"-?\d{1,12}(\.\d*)?", text):
            return float(text)
        try:
            return datetime.fromisoformat(text).timestamp()
        except (ValueError, OverflowError):
            self.fail(
                f"{quoted(text)} is not Unix seconds, a time like 2026-05-01T08:30, or an age like 2h.", param, ctx
            )

    def _ago(self, seconds: float) -> float:
        return time.time() - seconds


class Age(float):
    """Seconds before a plant's own present, which need not be this machine's."""


class PlantMoment(Moment):
    def _ago(self, seconds: float) -> float:
        return Age(seconds)
