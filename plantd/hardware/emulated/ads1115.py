"""The ADS1115's four registers, and an ADS1015 sold as one."""

import math

from plantd.hardware.emulated.chips import I2cChip, quantised

_CONVERSION, _CONFIG = 0, 1
_START, _SINGLE_SHOT = 0x8000, 0x0100
_MUX = ((0, 1), (0, 3), (1, 3), (2, 3), (0, None), (1, None), (2, None), (3, None))
_FULL_MV = (6144, 4096, 2048, 1024, 512, 256, 256, 256)
_RATES = (8, 16, 32, 64, 128, 250, 475, 860)
_ADS1015_RATES = (128, 250, 490, 920, 1600, 2400, 3300, 3300)
_WAKING_S = 25e-6


class EmulatedAds1115(I2cChip):
    clock_error = 0.0  # Its oscillator may be a tenth off.

    def power_on(self) -> None:
        self._registers = [0, 0x0583, 0x8000, 0x7FFF]
        self._pointer = _CONVERSION
        self._running: tuple[int, float, float] | None = None  # The settings, when it began and how long it takes.

    def write(self, data: bytes) -> None:
        self._settle()
        self._pointer = data[0] & 3
        if len(data) < 3 or self._pointer == _CONVERSION:
            return
        value = int.from_bytes(data[1:3], "big")
        self._registers[self._pointer] = value & ~_START if self._pointer == _CONFIG else value
        # A conversion that is under way ends with the settings that it began with.
        if self._pointer == _CONFIG and not self._running and (value & _START or not value & _SINGLE_SHOT):
            self._begin(self.inputs.pace.now() + _WAKING_S)

    def read(self, count: int) -> bytes:
        self._settle()
        idle = _START if self._pointer == _CONFIG and not self._running else 0
        return (self._registers[self._pointer] | idle).to_bytes(2, "big").ljust(count, b"\xff")[:count]

    def _begin(self, at: float) -> None:
        config = self._registers[_CONFIG]
        rates = _ADS1015_RATES if self.inputs.has("counterfeit") else _RATES
        self._running = config, at, (1 + self.clock_error) / rates[config >> 5 & 7]

    def _settle(self) -> None:
        while self._running:
            config, began, seconds = self._running
            late_s, faults = self.inputs.pace.now() - began - seconds, self.inputs.faults()
            if late_s < 0 or "never_finishes" in faults:
                return
            plus, minus = _MUX[config >> 12 & 7]
            mv = self.inputs.millivolts(plus, began, seconds)
            mv -= 0 if minus is None else self.inputs.millivolts(minus, began, seconds)
            shift = 4 if "counterfeit" in faults else 0
            code = quantised(mv, _FULL_MV[config >> 9 & 7], 1 << 15 - shift) << shift
            self._registers[_CONVERSION], self._running = code & 0xFFFF, None
            if not self._registers[_CONFIG] & _SINGLE_SHOT:
                self._begin(began + seconds * max(1, math.floor(late_s / seconds)))


CHIP = EmulatedAds1115
