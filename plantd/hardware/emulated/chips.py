"""What all emulated chips share: the voltages at their inputs, and an I²C or SPI bus whose transfers take time."""

import errno
import math
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from plantd.hardware.channels import supply_mv
from plantd.hardware.config import Chip
from plantd.hardware.emulated.injected_faults import InjectedFaults, Kind
from plantd.hardware.pacing import Pace

# Never exactly 50, so that what is left of it wanders through the band as real hum does.
MAINS_HZ = 50.03
HUM_MV, BAD_HUM_MV = 0.3, 40.0
_RAIL_MARGIN_MV = 10.0

Signal = Callable[[float], float]
I2C_HZ = 100_000
_ERROR_SHARE = 0.2


@dataclass
class ChipInputs:
    chip: Chip
    pace: Pace
    injected_faults: InjectedFaults
    # By input, in mV above ground; or by quantity, for a chip that is a sensor. Each takes the time.
    signals: dict[int | str, Signal] = field(default_factory=dict)
    humming: set[int] = field(default_factory=set)

    def faults(self, number: int | None = None) -> Sequence[Kind]:
        """Those that the whole chip has now, and with `number` those of that input too."""
        return self.injected_faults.holding(self.chip.name, number)

    def has(self, kind: Kind) -> bool:
        return kind in self.faults()

    def sense(self, quantity: str, otherwise: float) -> float:
        """A sensor that the scenario has broken stops answering."""
        value = self.signals[quantity](self.pace.now()) if quantity in self.signals else otherwise
        if math.isnan(value):
            raise OSError(5, "Input/output error")
        return value

    def millivolts(self, number: int, begins: float, seconds: float) -> float:
        """The mean over a conversion."""
        top, faults = supply_mv(self.chip) - _RAIL_MARGIN_MV, self.faults(number)
        if "railed" in faults:
            return top
        if "flat" in faults:
            return supply_mv(self.chip) / 2
        if number not in self.signals or "open" in faults:
            mv = top / 2 + _floating(begins + 17 * number) + 5 * BAD_HUM_MV * _hum(begins, seconds)
        else:
            hum_mv = BAD_HUM_MV if "hum" in faults else HUM_MV * (number in self.humming)
            mv = self.signals[number](begins + seconds / 2) + hum_mv * _hum(begins, seconds)
        return 0.0 if math.isnan(mv) else min(max(mv, 0.0), top)


def quantised(mv: float, full_mv: float, codes: int) -> int:
    return min(max(round(mv / full_mv * codes), -codes), codes - 1)


def _hum(begins: float, seconds: float) -> float:
    half = math.pi * MAINS_HZ * seconds
    return math.sin(math.tau * MAINS_HZ * begins + half) * (math.sin(half) / half if half else 1)


def _floating(at: float) -> float:
    return 250 * math.sin(at / 7.3) + 120 * math.sin(at / 2.9) + 40 * math.sin(at * 1.7)


class EmulatedChip(ABC):
    def __init__(self, inputs: ChipInputs) -> None:
        self.inputs = inputs
        # Of its control pins. Until one is driven, the Pi pulls it down.
        self.is_high = dict.fromkeys(inputs.chip.control_pins, False)
        self._rng = random.Random(inputs.chip.name)
        self.power_on()

    @abstractmethod
    def power_on(self) -> None: ...

    def drive(self, signal: str, level: bool) -> None:
        self.is_high[signal] = level

    def level_of(self, signal: str) -> bool:
        """Of a control pin that the chip itself drives."""
        return self.is_high[signal]

    def is_reached(self) -> bool:
        if not self.inputs.injected_faults.listed():
            return True
        while self.inputs.pace.real and self.inputs.has("hangs"):
            time.sleep(0.05)
        if self.inputs.has("unplugged"):
            self.power_on()
            return False
        return not (self.inputs.has("errors") and self._rng.random() < _ERROR_SHARE)


class I2cChip(EmulatedChip):
    @abstractmethod
    def write(self, data: bytes) -> None: ...

    @abstractmethod
    def read(self, count: int) -> bytes: ...


class SpiChip(EmulatedChip):
    """Also the spidev device."""

    mode = 0
    max_speed_hz = 500_000

    @abstractmethod
    def frame(self, sent: Sequence[int]) -> list[int]:
        """What comes back while chip select is low."""

    def xfer2(self, sent: Sequence[int]) -> list[int]:
        self.inputs.pace.spend(8 * len(sent) / self.max_speed_hz)
        return self.frame(sent) if self.is_reached() else [0] * len(sent)


class I2cBus:
    """Has the methods that Adafruit's drivers call."""

    def __init__(self, pace: Pace) -> None:
        self.chips: dict[int, I2cChip] = {}
        self._pace = pace

    def try_lock(self) -> bool:
        return True

    def unlock(self) -> None:
        pass

    def writeto(self, address: int, buffer: bytes, *, start: int = 0, end: int | None = None) -> None:
        data = bytes(buffer[start:end])
        chip = self._call(address, 1 + len(data))
        if data:
            chip.write(data)

    def readfrom_into(self, address: int, buffer: bytearray, *, start: int = 0, end: int | None = None) -> None:
        count = len(buffer[start:end])
        buffer[start:end] = self._call(address, 1 + count).read(count)

    def writeto_then_readfrom(
        self, address: int, out: bytes, into: bytearray, *, out_start: int, out_end: int, in_start: int, in_end: int
    ) -> None:
        chip = self._call(address, 2 + out_end - out_start + in_end - in_start)
        chip.write(bytes(out[out_start:out_end]))
        into[in_start:in_end] = chip.read(in_end - in_start)

    def _call(self, address: int, byte_count: int) -> I2cChip:
        self._pace.spend((9 * byte_count + 2) / I2C_HZ)  # An acknowledgement a byte, a start and a stop.
        chip = self.chips.get(address)
        if chip is None or not chip.is_reached():
            raise OSError(errno.EIO, "Input/output error")
        return chip
