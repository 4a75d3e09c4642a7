"""Rows of cells under a header, in batches of columns."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

import msgspec
import numpy as np

from plantd.core.base.units import Floats
from plantd.recordings import limits
from plantd.recordings.formats.cells import MONITOR_ARROW, ROWS_A_BATCH, Batch, Row, is_comment, is_value, split
from plantd.recordings.formats.header import Header, unique_names
from plantd.recordings.formats.source import Text
from plantd.recordings.notes import Notes
from plantd.recordings.numbers import is_number

_LINES_A_CELL = 20
_ROWS_TO_LEARN_A_FORMAT = 20
_ROWS_TO_SHOW_A_NEW_COLUMN = 5
_JSON_NUMBERS = msgspec.json.Decoder(list[float | None])


class DelimitedTable:
    """Fits each row to the header, and notes those that do not fit."""

    def __init__(self, header: Header, notes: Notes, *, cells_may_be_left_off: bool = False) -> None:
        self._header, self._notes = header, notes
        self._names = header.names
        self._fewest = 0 if cells_may_be_left_off else header.fewest_cells
        self._last: Sequence[str] = ()  # The cells of the last row that was kept.
        self._grown_to = 0  # The width of rows since the logger began to write more columns than it named.

    def from_text(self, texts: Iterable[Text], delimiter: str, *, plain_numbers: bool) -> Iterator[Batch]:
        before: list[str] = []
        unclosed: list[str] = []
        for text in texts:
            skipped = max(self._header.data_line - text.first_line, 0)
            first, lines = text.first_line + skipped - len(unclosed), unclosed + text.lines[skipped:]
            if text.ends_abruptly and lines and _was_cut(lines[-1], before, delimiter):
                self._notes.skip("cut off", [first + len(lines) - 1])
                lines.pop()
            before, unclosed = lines[-_ROWS_TO_LEARN_A_FORMAT:], []
            if plain_numbers and (batch := self._all_numbers(first, lines, delimiter)):
                self._last = lines[-1].split(delimiter)
                yield batch
            else:
                yield from self.from_rows(_rows(first, lines, delimiter, unclosed))
        if unclosed:
            end = first + len(lines)
            yield from self.from_rows(
                Row(n, split(each, delimiter)) for n, each in enumerate(unclosed, end - len(unclosed))
            )

    def _all_numbers(self, first: int, lines: list[str], delimiter: str) -> Batch | None:
        """The quick way. None when anything is out of the ordinary."""
        if len(delimiter) > 1 or delimiter == " " or not lines or "" in lines or lines[0].isspace():
            return None
        values = _loaded_as_json(lines, delimiter, len(self._names))
        if values is None:
            values = _loaded(lines, delimiter)
        if values is None:
            gap, filled = delimiter * 2, f"{delimiter}nan{delimiter}"
            text = ("\n".join(lines) + "\n").replace(gap, filled).replace(gap, filled)
            values = _loaded(text.replace(f"{delimiter}\n", f"{delimiter}nan\n")[:-1].split("\n"), delimiter)
        if values is None or values.shape != (len(lines), len(self._names)):
            return None
        return Batch(np.arange(first, first + len(lines)), dict(zip(self._names, values.T, strict=True)))

    def from_rows(self, rows: Iterable[Row]) -> Iterator[Batch]:
        kept: list[Row] = []
        known = set(self._names)
        for row in self._watching_widths(rows, kept):
            cells = row.cells
            if row.line < self._header.data_line or not cells:
                continue
            if self._header.line and not known.isdisjoint(map(str.strip, cells[:3])) and self._is_header(cells):
                yield from self._batch(kept)
                kept.clear()
                self._set_header(row)
            elif (len(cells) == len(self._names) and cells[0][:1].isdigit()) or self._mend(row):
                kept.append(row)
                if len(kept) == ROWS_A_BATCH:
                    yield from self._batch(kept)
                    kept.clear()
        yield from self._batch(kept)

    def _watching_widths(self, rows: Iterable[Row], kept: Sequence[Row]) -> Iterator[Row]:
        """Holds back rows that are too wide, to see whether they go on."""
        wide: list[Row] = []
        for row in rows:
            if wide and len(row.cells) != len(wide[0].cells):
                yield from wide
                wide = []
            if len(row.cells) <= len(self._names) or len(row.cells) == self._grown_to:
                yield row
                continue
            wide.append(row)
            if len(wide) == _ROWS_TO_SHOW_A_NEW_COLUMN:
                if _has_grown_at_the_end(kept[-1].cells if kept else self._last, wide[0].cells):
                    self._grown_to = len(row.cells)
                yield from wide
                wide = []
        yield from wide

    def _is_header(self, cells: Sequence[str]) -> bool:
        names = [cell.strip() for cell in cells if cell.strip()]
        known = sum(name in self._names for name in names)
        return 2 * known >= len(names) and not any(is_number(name) and name not in self._names for name in names)

    def _set_header(self, row: Row) -> None:
        """After a restart, a logger may write other columns, or the same in another order."""
        limits.require_columns(len(row.cells), row.line)
        self._notes.skip("the header again", [row.line])
        names = unique_names([cell.strip() for cell in row.cells])
        if len(names) == len(self._names) and all(
            new == old or new not in self._names for new, old in zip(names, self._names, strict=True)
        ):
            return  # The same, but for units from another row or a serial monitor's clock.
        self._grown_to = 0
        self._names, self._fewest = names, min(self._fewest and len(names) - 1, len(names))

    def _mend(self, row: Row) -> bool:
        """Fits a row to the header. False when it holds no readings, or none that can be trusted."""
        cells, width = row.cells, len(self._names)
        if not any(map(str.strip, cells)):
            return False
        limits.require_columns(len(cells), row.line)
        is_a_unit = cells[0] == "%" and len(cells) == width  # As Home Assistant names a series in InfluxDB.
        if (is_comment(cells) and not is_a_unit) or not any(map(is_value, cells)):
            self._notes.skip("text, not readings", [row.line])
            return False
        if len(cells) < self._fewest:
            self._notes.skip("cut off, or too few cells", [row.line])
            return False
        if len(cells) == self._grown_to and any(map(is_value, cells[width:])):
            self._notes.note("read without their last values, which the header does not name", [row.line])
        elif any(map(is_value, cells[width:])):
            self._notes.skip("more values than there are columns", [row.line])
            return False
        elif any(map(str.strip, cells[width:])):
            self._notes.note("read without a mark after the last column", [row.line])
        cells[:] = [*cells[:width], *[""] * (width - len(cells))]
        return True

    def _batch(self, rows: Sequence[Row]) -> Iterator[Batch]:
        if rows:
            self._last = rows[-1].cells
            columns = zip(*(row.cells for row in rows), strict=True)
            yield Batch(np.array([row.line for row in rows]), dict(zip(self._names, columns, strict=True)))


def _has_grown_at_the_end(before: Sequence[str], after: Sequence[str]) -> bool:
    """Whether the old columns go on best where they were, and not shifted by new ones among them."""

    def number(cell: str) -> float:
        found = re.match(r"\s*[-+]?\d{1,30}(?:[.,]\d+)?", cell)
        return float(found[0].replace(",", ".")) if found else 0.0

    old, new, added = np.array([*map(number, before)]), np.array([*map(number, after)]), len(after) - len(before)
    if not len(old) or added <= 0 or np.fmod(old, 1).any() > np.fmod(new, 1).any():  # Decimal commas part cells too.
        return False
    misfits = [np.abs(np.delete(new, range(at, at + added)) - old).sum() for at in range(len(old) + 1)]
    return bool(misfits[-1] < min(misfits[:-1]))


def _loaded_as_json(lines: list[str], delimiter: str, width: int) -> Floats | None:
    """Most loggers write numbers as JSON would, and msgspec reads those in a third of numpy's time."""
    if delimiter != "," and any("," in line for line in lines):
        return None
    try:  # A null marks the end of each row, so that a short row and a long one cannot make up for each other.
        cells = _JSON_NUMBERS.decode(f"[{',null,'.join(lines)},null]".replace(delimiter, ","))
        table = np.fromiter(cells, np.float64, len(cells)).reshape(len(lines), width + 1)
    except ValueError:
        return None
    return None if np.isnan(table[:, :width]).any() else table[:, :width]


def _loaded(lines: list[str], delimiter: str) -> Floats | None:
    try:
        return np.loadtxt(lines, delimiter=delimiter, comments=None, ndmin=2)
    except ValueError:
        return None


def _rows(first: int, lines: list[str], delimiter: str, unclosed: list[str]) -> Iterator[Row]:
    """A quoted cell may run over several lines. Those of one that is still open at the end go to `unclosed`."""
    simple = len(delimiter) == 1
    opens = re.compile(rf'(?:^|{re.escape(delimiter)})"(?:[^"]|"")*$')
    numbered = enumerate(lines)
    for index, line in numbered:
        if simple and '"' not in line and MONITOR_ARROW not in line:
            yield Row(first + index, line.split(delimiter))
            continue
        if simple and line.count('"') % 2 and opens.search(line):
            following = lines[index + 1 : index + _LINES_A_CELL]
            more = next((n for n, each in enumerate(following, 1) if each.count('"') % 2), 0)
            if not more and len(following) < _LINES_A_CELL - 1:
                unclosed += lines[index:]
                return
            if more and not opens.search(following[more - 1].replace(f'{delimiter}"{delimiter}', "")[:-1]):
                line = " ".join([line, *(each for _, each in itertools.islice(numbered, more))])
        yield Row(first + index, split(line, delimiter))


def _was_cut(line: str, before: Sequence[str], delimiter: str) -> bool:
    """Whether a last line stops within a number, to judge by the fixed form of those above it."""

    def digits(each: str) -> tuple[bool, int]:
        cell = (split(each, delimiter) or [""])[-1].strip()
        pointed = re.fullmatch(r"-?\d*[.,](\d*)", cell)
        return (True, len(pointed[1])) if pointed else (False, len(cell) * cell.lstrip("-").isdigit())

    forms = set(map(digits, before))
    return len(before) == _ROWS_TO_LEARN_A_FORMAT and len(forms) == 1 and (False, 0) < digits(line) < min(forms)
