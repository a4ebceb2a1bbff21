"""CSV and TSV. Every cell is read as text, so that ids and names stay as typed."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from lossaudit.errors import AuditError
from lossaudit.loaders.columns.numbers import decimal_mark, telling_cells
from lossaudit.loaders.columns.summary_rows import refuse_summary_ending
from lossaudit.loaders.files.file import File, reading
from lossaudit.loaders.formats.callbacks import awaited_at_exit
from lossaudit.loaders.formats.headers import RECORDS_SAMPLED, Record, header_position, text_columns
from lossaudit.loaders.formats.quoting import Quoting, find_quoting, swallowed_rows, unquoted
from lossaudit.loaders.table import SourceTable, Spelling
from lossaudit.spec import limits

_DELIMITERS = ",;\t|"
_BLOCK_BYTES = 2**23


@dataclass(frozen=True)
class DelimitedRows:
    file: File
    names: tuple[str, ...]
    # The positions of the columns of numbers.
    numeric: tuple[int, ...]
    delimiter: str
    quoting: Quoting
    # The bytes up to the end of the header.
    skip: int
    rows: int

    def read(self, columns: Sequence[str], repetitive: Collection[str]) -> Iterator[pa.RecordBatch]:
        last = None
        for batch in _without_short_ones(self._batches()):
            if self.quoting is Quoting.NONE:
                batch = pa.record_batch([unquoted(cells) for cells in batch.columns], schema=batch.schema)
            else:
                self._refuse_swallowed_rows(batch)
            if (batch := _without_empty_rows(batch)).num_rows:
                yield batch
                last = batch
        if last is not None and (self.file.span is None or self.file.span[1] == self.file.size):
            refuse_summary_ending(last, set(columns) - set(repetitive), self.file.shown)
            self._refuse_open_quote(last.columns[-1][-1].as_py() or "")

    def first_telling_cells(self) -> list[str]:
        """Numbers that show the decimal mark, from as far into the file as it takes. `read` reports any fault."""
        with suppress(AuditError), reading(self.file.shown):
            for batch in self._batches():
                if cells := [cell for at in self.numeric for cell in telling_cells(batch.column(at))]:
                    return cells
        return []

    def _batches(self) -> Iterator[pa.RecordBatch]:
        ragged = []

        def on_ragged(row: Any) -> str:
            if not row.text.strip(self.delimiter + " \t\x1a"):
                return "skip"
            ragged.append(row)
            return "error"

        with self.file.unpacked() as stream:
            stream.read(self.skip)
            try:
                yield from arrow_csv.open_csv(
                    stream,
                    arrow_csv.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES, column_names=self.names),
                    arrow_csv.ParseOptions(
                        delimiter=self.delimiter,
                        quote_char=self.quoting is not Quoting.NONE and '"',
                        escape_char=self.quoting is Quoting.BACKSLASH and "\\",
                        newlines_in_values=self.quoting is not Quoting.NONE,
                        # Polars and DuckDB write the null of a single column as an empty line.
                        ignore_empty_lines=len(self.names) > 1,
                        invalid_row_handler=awaited_at_exit(on_ragged),
                    ),
                    arrow_csv.ConvertOptions(
                        column_types=dict.fromkeys(self.names, pa.string()), null_values=[""], strings_can_be_null=True
                    ),
                )
            except pa.ArrowInvalid as error:
                if "straddl" in str(error):
                    raise AuditError(
                        f"{self.file.shown}: one row is past the limit of {_BLOCK_BYTES // limits.MIB} MiB. "
                        "Look for a quote that is never closed."
                    ) from None
                if not ragged:
                    raise
                row = ragged[0]
                raise AuditError(
                    f"{self.file.shown}: data row {row.number:,} has {row.actual_columns} cells where the header has "
                    f"{row.expected_columns}: {row.text!r:.120}. Remove it if it is a note; else look for a cell that "
                    f"needs quotes around its {self.delimiter!r}, or for a file cut short."
                ) from None

    def _refuse_swallowed_rows(self, batch: pa.RecordBatch) -> None:
        if cell := swallowed_rows(batch, self.delimiter, self.numeric):
            raise AuditError(
                f"{self.file.shown}: the quote before {cell!r:.60} is never closed in its own row, and makes one cell "
                "of several rows. Write the file with a CSV library, which marks the quotes within a cell."
            )

    def _refuse_open_quote(self, last_cell: str) -> None:
        if "\n" in last_cell:
            with self.file.unpacked() as stream:
                tail = b""
                while block := stream.read(_BLOCK_BYTES):
                    tail = (tail + block).rstrip(self.delimiter.encode() + b" \r\n")[-1:]
            if tail != b'"':
                raise AuditError(f"{self.file.shown}: the quote before {last_cell!r:.60} is never closed.")


def _without_short_ones(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A column's type is told from each batch, so the few rows at the end of a file or section join those before."""
    held = None
    for batch in batches:
        if held is not None and batch.num_rows < held.num_rows // 4:
            yield pa.concat_batches([held, batch])
            held = None
            continue
        if held is not None:
            yield held
        held = batch
    if held is not None:
        yield held


def _without_empty_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    # In a table of one column, an empty cell is a missing value that keeps its position.
    if batch.num_columns == 1 or not all(column.null_count for column in batch.columns):
        return batch
    return batch.filter(pc.coalesce(*batch.columns).is_valid())


def open_delimited(file: File) -> SourceTable:
    text, whole = file.head()
    start = len(text) - len(text.lstrip("\ufeff"))
    delimiters = "\t" + _DELIMITERS if file.suffix == ".tsv" else _DELIMITERS
    ways = [Quoting.DOUBLED, *[Quoting.BACKSLASH] * ('\\"' in text)]
    readings = [(each, _records(text, start, each, way)) for each in delimiters for way in ways]
    readings += [("\t", _records(text, start, "\t", Quoting.NONE))] if '"' in text else []
    delimiter, records = max(readings, key=lambda each: _evenness(each[1]))
    if not records:
        raise AuditError(f"{file.shown}: is empty: it has no header and no rows.")
    width = _evenness(records)[1] or 1
    first = next((at for at, record in enumerate(records) if len(record.cells) == width), 0)
    quoting = find_quoting(file, delimiter, width, len(text[: records[first - 1].end if first else start].encode()))
    if quoting is Quoting.DOUBLED and delimiter == "\t" and not _quotes_are_regular(text[start:], whole):
        quoting = Quoting.NONE
    records = _records(text, start, delimiter, quoting)
    if not whole and len(records) > 2:
        records.pop()
    position = header_position(records)
    header, body = records[position], records[position + 1 :]
    columns = text_columns(header, body)
    numeric = tuple(at for at, column in enumerate(columns) if column.holds == "numbers")
    rows = file.rows_like(len(body), records[-1].end - header.end)
    names = tuple(column.name for column in columns)
    part = DelimitedRows(file, names, numeric, delimiter, quoting, len(text[: header.end].encode()), rows)
    cells = {cell for record in body for at, cell in enumerate(record.cells) if at in numeric}
    decimal = decimal_mark(cell for cell in cells if "," in cell or "." in cell)
    if decimal is None and delimiter == ";" and not whole:
        # Else each batch would settle by itself what 1,250 means.
        decimal = decimal_mark(part.first_telling_cells())
    spelling = Spelling(decimal, delimiter == ";")
    format = "tsv" if delimiter == "\t" else "csv"
    return SourceTable(file.shown, format, columns, [part] if body or not whole else [], file, spelling)


def _records(text: str, start: int, delimiter: str, quoting: Quoting) -> list[Record]:
    """The first records that are not empty."""
    lines = io.StringIO(text, newline="")
    lines.seek(start)
    records = (Record(cells, lines.tell()) for cells in csv.reader(lines, delimiter=delimiter, **quoting.csv_options))
    if quoting is Quoting.NONE:
        records = (Record([cell.strip('"') for cell in cells], end) for cells, end in records)
    return list(islice((record for record in records if any(map(str.strip, record.cells))), RECORDS_SAMPLED))


def _evenness(records: list[Record]) -> tuple[int, int]:
    """How many records have the commonest number of cells, and that number."""
    widths = Counter(len(record.cells) for record in records if len(record.cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _quotes_are_regular(text: str, whole: bool) -> bool:
    """Many tools write TSV with no quoting, and there a quotation mark is only a character."""
    try:
        for _ in csv.reader(io.StringIO(text, newline=""), delimiter="\t", strict=True) if '"' in text else ():
            pass
    except csv.Error as error:
        return not whole and "end of data" in str(error)
    return True
