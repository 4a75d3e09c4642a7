"""A file read once, whatever its layout, into columns of numbers. Their meaning is decided afterwards."""

import inspect
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plantd.core.base.errors import BadInput, quoted
from plantd.core.base.units import Floats
from plantd.files.extras import require_extra
from plantd.recordings import limits
from plantd.recordings.column import Column
from plantd.recordings.formats.cells import Batch, Row, in_batches, split
from plantd.recordings.formats.delimiter import find_delimiter, has_header
from plantd.recordings.formats.header import Header, find_header
from plantd.recordings.formats.json_rows import is_json_lines, json_document, json_lines
from plantd.recordings.formats.labelled import Labels, labelled_lines, marked_labels, unmarked_labels
from plantd.recordings.formats.long_form import LongForm, long_form, widened
from plantd.recordings.formats.source import STANDARD_INPUT, SourceFile, Text, numbered, open_source
from plantd.recordings.formats.spike_recorder import wav_batches
from plantd.recordings.formats.table import DelimitedTable
from plantd.recordings.notes import Notes, naming
from plantd.recordings.numbers import NumberReader, decimal_mark
from plantd.recordings.provenance import REQUEST_COLUMN, SETTINGS_COLUMN
from plantd.recordings.read_as import ReadAs
from plantd.recordings.spool import Spool
from plantd.recordings.times.stamps import stamp

_ROWS_OF_DATA_JUDGED = 150
_MOST_ROWS_JUDGED = 2000
_MOST_CHARACTERS_JUDGED = 1 << 18
_MOST_REQUESTS = 100_000
_ONLY_NUMBERS = re.compile(r"[-+\d.,;\t eE]*[\d,]")
_JSON_DOCUMENT = re.compile(r'\s*(?:\[\s*[\[{]|\{[ \t]*\n|\{\s*"\w+"\s*:\s*(?:\[\s*\{|\{[^\n]*"feeds"))')


class Chunk(NamedTuple):
    """Some of a sheet's rows."""

    lines: Floats
    columns: dict[str, Floats]  # As `Column.read` gives them. One that is absent from these rows is left out.

    def numbers(self, column: Column) -> Floats:
        found = self.columns.get(column.name)
        return found[:, 0] if found is not None and found.shape[1] == 1 else np.full(len(self.lines), np.nan)

    def stamps(self, column: Column) -> Floats:
        found = self.columns.get(column.name)
        return found if found is not None and found.shape[1] > 1 else np.full((len(self.lines), 4), np.nan)


class Sheet:
    """Keeps a summary of each column in memory, and the rows in a spool."""

    def __init__(self, path: Path, read_as: ReadAs, spool: Spool, on_progress: Callable[[str, float], None]) -> None:
        self.name = "standard input" if str(path) == STANDARD_INPUT else str(path)
        self.notes = Notes(self.name)
        self.columns: dict[str, Column] = {}
        self.rows = 0
        self.has_header = True
        self.is_labelled = False
        self.has_series_in_rows = False  # Each row says what it measures, or whose it is.
        self.long_form: LongForm | None = None
        # What `plantd export` wrote beside the readings, with the line of each.
        self.exported: dict[str, list[tuple[int, str]]] = {SETTINGS_COLUMN: [], REQUEST_COLUMN: []}
        self._path, self._read_as, self._spool = path, read_as, spool
        self._mark = {"point": ".", "comma": ",", None: None}[read_as.decimal]
        self._chunks: list[tuple[int, dict[str, slice]]] = []
        with naming(self.name), open_source(path) as source:
            self.sha256 = source.sha256
            for batch in self._in_wide_form(source):
                self._add(batch)
                on_progress(f"Reading {path.name}", source.share_read)
            self.has_header &= not all(name.startswith("column") for name in self.columns)
            if not self.rows:
                raise BadInput("there are no rows of readings in it.")

    def chunks(self) -> Iterator[Chunk]:
        for number, places in self._chunks:
            table = self._spool.read(number)
            yield Chunk(table[:, 0], {name: table[:, place] for name, place in places.items()})

    def listing(self) -> str:
        """A sentence that names the columns."""
        names = [quoted(name) for name in self.columns]
        return f"Its columns are {', '.join(names[:20])}{', …' * (len(names) > 20)}."

    def _batches(self, source: SourceFile) -> Iterator[Batch]:
        encoding = self._read_as.encoding
        if source.binary_format:
            return self._binary(source)
        if source.is_workbook:
            return self._workbook(source)
        start = next(source.text(encoding)).strip()
        has_json_lines = re.match(r"\{[^\n]*\},?\n\s*\{", start)
        is_one_object = start.startswith('{"') and "\n" not in start
        if is_one_object or (_JSON_DOCUMENT.match(start[:4096]) and not has_json_lines):
            return in_batches(json_document(source.text(encoding)))
        first, unwrap = _first_lines(source.lines(encoding)), None
        if not (is_plain := all(_ONLY_NUMBERS.fullmatch(line) for _, line in first[len(first) // 2 :])):
            from plantd.recordings.formats.captures import unwrapping

            unwrap = unwrapping([line for _, line in first])

        def texts() -> Iterator[Text]:
            for text in source.lines(encoding):
                yield text._replace(lines=list(map(unwrap, text.lines))) if unwrap else text

        first = _first_lines(texts()) if unwrap else first
        lines = [line for _, line in first]
        if is_json_lines(lines):
            return in_batches(json_lines(texts(), self.notes))
        if not is_plain and (labels := _labels(first)):
            self.is_labelled, self.has_series_in_rows = True, labels.with_lead_in
            return in_batches(labelled_lines(texts(), labels, self.notes))
        delimiter = find_delimiter(first)
        rows = [row for number, line in first if "".join((row := Row(number, split(line, delimiter))).cells).strip()]
        table = DelimitedTable(self._header(rows), self.notes)
        if delimiter == ";" and not self._read_as.decimal and any("," in line for line in lines[len(lines) // 2 :]):
            # Semicolons speak for a decimal comma. If some cells speak for a point, each column must prove its own.
            self._mark = None if self._mark == "." else ","
        return table.from_text(texts(), delimiter, plain_numbers=self._mark != ",")

    def _binary(self, source: SourceFile) -> Iterator[Batch]:
        if source.binary_format == "parquet":
            require_extra("research", "reading Parquet", "pyarrow")
            from plantd.recordings.formats.parquet import parquet_batches

            return parquet_batches(source.file, source.size, self.notes)
        if self._read_as.rate is not None:
            raise BadInput("it gives its own rate. Leave out --rate.")
        if source.binary_format == "wav":
            return wav_batches(source.file, self._path, self._read_as.scale, self.notes)
        require_extra("research", "reading EDF", "edfio")
        from plantd.recordings.formats.edf import edf_batches

        return edf_batches(source.file, self._read_as.timezone, self.notes)

    def _workbook(self, source: SourceFile) -> Iterator[Batch]:
        from plantd.recordings.formats.workbook import workbook_rows

        rows = workbook_rows(source.file, self._read_as.sheet, self.notes)
        first = list(itertools.islice(rows, 2 * _ROWS_OF_DATA_JUDGED))
        if first and all(len(row.cells) == 1 for row in first):  # A log that was pasted in, and never parted.
            delimiter = find_delimiter([(row.line, row.cells[0]) for row in first])
            rows = (Row(row.line, split(row.cells[0], delimiter) or [""]) for row in itertools.chain(first, rows))
            first = list(itertools.islice(rows, len(first)))
        width = max((len(row.cells) for row in first), default=0)
        header = self._header([Row(row.line, row.cells + [""] * (width - len(row.cells))) for row in first])
        return DelimitedTable(header, self.notes, cells_may_be_left_off=True).from_rows(itertools.chain(first, rows))

    def _header(self, rows: list[Row]) -> Header:
        header = find_header(rows)
        self.has_header = header.line is not None
        above = [row.line for row in rows if row.line < header.data_line and row.line != header.line]
        self.notes.skip("above the readings", above)
        self._mark = self._mark or decimal_mark(c for row in rows if row.line >= header.data_line for c in row.cells)
        return header

    def _in_wide_form(self, source: SourceFile) -> Iterator[Batch]:
        batches = self._batches(source)
        first = next(batches, None)
        if first is None:
            return
        rest = (batch for batch in batches)
        if REQUEST_COLUMN not in first.columns and source.binary_format not in ("edf", "wav"):
            self.long_form = long_form(first, rest, [text.casefold() for _, text in self._read_as.map])
            self.has_series_in_rows |= bool(self.long_form and self.long_form.keys)
        if inspect.getgeneratorstate(rest) == inspect.GEN_CREATED:
            batches = itertools.chain([first], batches)
        else:  # The search for devices read on.
            self.notes = Notes(self.name)
            batches = self._batches(source)
        yield from in_batches(widened(batches, self.long_form)) if self.long_form else batches

    def _add(self, batch: Batch) -> None:
        parts, places, width = [batch.lines[:, None].astype(np.float64)], {}, 1
        for name, cells in batch.columns.items():
            if name in self.exported:
                written = zip(batch.lines.tolist(), cells, strict=True) if not isinstance(cells, np.ndarray) else ()
                self.exported[name] += [(line, cell) for line, cell in written if cell]
                if len(self.exported[name]) > _MOST_REQUESTS:
                    raise BadInput(f"it has more requests or marks than the limit of {_MOST_REQUESTS:,}.")
                continue
            if name not in self.columns:
                limits.require_columns(len(self.columns) + 1, int(batch.lines[0]))
                series = self.long_form.series.get(name, ()) if self.long_form else ()
                self.columns[name] = Column(name, NumberReader(self._mark, stated=bool(self._read_as.decimal)), *series)
                if _has_bare_date(batch):
                    self.columns[name].expect_clock(cells)
            parts.append(self.columns[name].read(cells, batch.lines))
            places[name], width = slice(width, width + parts[-1].shape[1]), width + parts[-1].shape[1]
        if places:
            self._chunks.append((self._spool.add(np.hstack(parts)), places))
            self.rows += len(batch.lines)


def _labels(first: list[tuple[int, str]]) -> Labels | None:
    lines = [line for _, line in first]
    if marked := marked_labels(lines):
        return marked
    unmarked = unmarked_labels(lines)
    return unmarked if unmarked and not has_header(first) else None


def _has_bare_date(batch: Batch) -> bool:
    """And no clock with colons."""
    firsts = {name: stamp(str(cells[0])) for name, cells in batch.columns.items() if name.lower() != "time"}
    shapes = {first.shape for first in firsts.values() if first}
    return shapes == {"date"} or (not shapes and "date" in map(str.lower, firsts))


def _first_lines(texts: Iterator[Text]) -> list[tuple[int, str]]:
    """Enough to reach past a long preamble and well into the readings."""
    lines: list[tuple[int, str]] = []
    numeric = size = 0
    for number, line in numbered(texts):
        lines.append((number, line))
        numeric += line.lstrip(' "[-,;\t')[:1].isdigit() or line[-2:-1].isdigit()
        size += len(line)
        if numeric > _ROWS_OF_DATA_JUDGED or len(lines) > _MOST_ROWS_JUDGED or size > _MOST_CHARACTERS_JUDGED:
            break
    return lines
