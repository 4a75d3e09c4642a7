"""Cells as numbers, in any locale, with or without a unit."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from plantd.core.base.errors import BadInput, quoted
from plantd.core.base.unit_names import converted, unit_named
from plantd.core.base.units import Floats

_NO_VALUE = "nan -nan na n/a #n/a null none nil - -- --- . ? unknown unavailable undefined \\n"
MISSING = frozenset(["", *_NO_VALUE.split()])
_SPACES = "[ '\u2019\u00a0\u202f\u2009]"
_NUMBER = re.compile(
    rf"'?([-+−–]?) ?(\d{{1,3}}(?:{_SPACES}\d{{3}})+(?:[.,]\d+)?|[.,]?\d(?:[\d.,]{{0,40}}\d)?\.?)([eE][-+−]?\d{{1,3}})?"
    r"\s?((?:[^\W\d_]|[%°˚*℃℉¡\ufffd]|'(?=[CF]))[^\d,;:=]{0,14}[23]?)?"
)
_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(?:\{mark}\d{{2,3}})*\{mark}\d{{3}}") for mark in ".,"}
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_MINUS_ELSEWHERE = re.compile(r"^(?:\(([\d.,]+)\)|([\d.,]+)-)$")
_OTHER = {".": ",", ",": "."}


def _usual(cell: str) -> str:
    """Mends full-width digits, and the minus of accountants: (1.5) or 1.5-."""
    cell = cell.strip().translate(_FULL_WIDTH)
    return _MINUS_ELSEWHERE.sub(r"-\1\2", cell) if cell[-1:] in ")-" else cell


def is_number(cell: str) -> bool:
    found = _NUMBER.fullmatch(_usual(cell))
    return found is not None and (not found[4] or unit_named(found[4]) is not None or found[4].isalpha())


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that these cells prove to be the decimal one. `1,234` proves nothing."""
    votes: Counter[str] = Counter()
    for cell in cells:
        if (found := _NUMBER.fullmatch(_usual(cell))) and (marks := re.findall("[.,]", found[2])):
            last = marks[-1]
            if not _GROUPED[last].fullmatch(found[2]):
                votes[last] += marks.count(last) == 1
            elif len(marks) > 1:
                votes[_OTHER[last]] += 1
    return votes.most_common(1)[0][0] if votes.total() else None


class NumberReader:
    """Reads one column. Its unit is the one that most cells name, and other cells are converted to that."""

    def __init__(self, file_mark: str | None, *, stated: bool) -> None:
        self.unit: str | None = None
        self.strange_unit: str | None = None  # One that plantd does not know, such as hPa.
        self.doubt: str | None = None  # A cell that may be a thousand times what it was read as.
        self._file_mark = file_mark
        self._mark = file_mark if stated else None

    def read(self, cells: Sequence[str]) -> tuple[Floats, list[int]]:
        """The values, and the positions of cells that are neither numbers nor empty."""
        if (self._mark or self._file_mark) != "," and "_" not in "".join(cells):
            try:
                return np.array([float(cell) if cell else math.nan for cell in cells]), []
            except ValueError:
                pass
        distinct = dict.fromkeys(cells)
        self._mark = self._mark or decimal_mark(distinct)
        self._find_unit(cells)
        known = {cell: self._number(_usual(cell)) for cell in distinct}
        values = [known[cell] for cell in cells]
        return np.array(values, dtype=np.float64), [n for n, value in enumerate(values) if value is None]

    def require_certain(self, column: str) -> None:
        if self.doubt and self._mark != ",":
            raise BadInput(
                f"column {quoted(column)}: in {quoted(self.doubt)}, the comma may mark decimals or thousands. "
                "Give --decimal comma or --decimal point."
            )

    def _number(self, cell: str) -> float | None:
        if not (found := _NUMBER.fullmatch(cell)):
            return math.nan if cell.lower() in MISSING else None
        sign, digits, exponent, suffix = found.groups("")
        mark = self._mark or self._file_mark
        if mark is None and "," in digits:
            self.doubt, mark = self.doubt or cell, ","
        try:
            value = float(_plain(digits, mark or ".") + exponent.replace("−", "-")) * (1 if sign in "+" else -1)
        except ValueError:
            return None
        if not suffix:
            return value
        unit = unit_named(suffix) or suffix
        if unit in (self.unit, self.strange_unit):
            return value
        return converted(value, unit, self.unit) if self.unit else None

    def _find_unit(self, cells: Sequence[str]) -> None:
        """Most cells must name one, so that a stray letter does not rescale a column."""
        if self.unit or self.strange_unit:
            return
        filled = [cell for cell in cells if cell][:200]
        suffixes = [found[4] for cell in filled if (found := _NUMBER.fullmatch(_usual(cell)))]
        named = Counter(suffix for suffix in suffixes if suffix)
        if 2 * named.total() > len(suffixes):
            usual = named.most_common(1)[0][0]
            self.unit = unit_named(usual)
            self.strange_unit = None if self.unit else usual


def _plain(digits: str, mark: str) -> str:
    if not digits.replace(mark, "").isdigit():
        digits = re.sub(_SPACES, "", digits)
        whole, point, decimals = digits.partition(mark)
        if _GROUPED[_OTHER[mark]].fullmatch(whole):
            digits = whole.replace(_OTHER[mark], "") + point + decimals
    return digits.replace(",", ".")
