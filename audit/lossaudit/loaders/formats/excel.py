"""Excel workbooks, through openpyxl. A sheet's cells are read as a CSV file's are, with numbers at full precision.

Where several sheets are read, their names are the models, or the column `sheet` if there is a column `model`.
"""

import io
import warnings
import zipfile
from dataclasses import replace
from typing import Any

import openpyxl
import pyarrow as pa

from lossaudit.errors import AuditError
from lossaudit.loaders.columns.labels import as_text, spell
from lossaudit.loaders.columns.summary_rows import refuse_summary_ending
from lossaudit.loaders.files.file import File
from lossaudit.loaders.formats.headers import RECORDS_SAMPLED, Record, header_position, text_columns
from lossaudit.loaders.formats.json_text import read_limited
from lossaudit.loaders.formats.memory import arrow_table
from lossaudit.loaders.table import SourceColumn, SourceTable, Spelling, folded, is_unnamed
from lossaudit.spec import limits
from lossaudit.words import listed

SheetTable = tuple[tuple[SourceColumn, ...], pa.Table]


def open_workbook(file: File) -> SourceTable:
    """The longest sheet, together with those that have the same header."""
    sheets = {title: _table(records) for title, records in _read_sheets(file).items() if len(records) > 1}
    if not sheets:
        raise AuditError(f"{file.shown}: has no rows.")
    columns, longest = max(sheets.values(), key=lambda sheet: sheet[1].num_rows)
    alike = {title: table for title, (_, table) in sheets.items() if _header(table) == _header(longest)}
    for title, table in alike.items():
        refuse_summary_ending(table.to_batches()[0], (), f"{file.shown}, sheet {title!r}")
    notes = []
    if others := [repr(title) for title in sheets if title not in alike]:
        read = listed(map(repr, alike))
        notes.append(f"In {file.shown}, read {read} and passed over the sheets with another header: {listed(others)}.")
    if len(alike) > 1:
        label = "sheet" if "model" in _header(longest) else "model"
        notes.append(f"In {file.shown}, the name of each sheet is the column {label!r}.")
        named = [column for column in columns if not is_unnamed(column.name)]
        columns = (*named, SourceColumn(label, "text"))
        longest = pa.concat_tables(_labelled(table, title, columns) for title, table in alike.items())
    stored = arrow_table(longest, file.shown, "excel", file)
    return replace(stored, columns=columns, spelling=Spelling(), notes=notes)


def _header(table: pa.Table) -> list[str]:
    return sorted(folded(name) for name in table.column_names if not is_unnamed(name))


def _labelled(table: pa.Table, title: str, columns: tuple[SourceColumn, ...]) -> pa.Table:
    by_name = dict(zip(map(folded, table.column_names), table.columns, strict=True))
    arrays = [*(by_name[folded(name)] for name, _ in columns[:-1]), pa.repeat(title, table.num_rows)]
    return pa.table(arrays, names=[name for name, _ in columns])


def _read_sheets(file: File) -> dict[str, list[Record]]:
    with file.unpacked() as stream:
        stored = io.BytesIO(read_limited(stream, file.shown))
    if not zipfile.is_zipfile(stored):
        raise AuditError(f"{file.shown}: is no Excel workbook, or is cut short or locked by a password.")
    unpacked = sum(member.file_size for member in zipfile.ZipFile(stored).infolist())
    limits.enforce(f"{file.shown}, unpacked", "bytes", unpacked, limits.UNPACKED_BYTES)
    # openpyxl warns of the styles and extensions that it does not keep.
    with warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(stored, read_only=True, data_only=True)
        return {sheet.title: _records(sheet) for sheet in workbook.worksheets}


def _records(sheet: Any) -> list[Record]:
    """The rows that are not empty, all of one width and without the margin to their left."""
    # Some writers misstate a sheet's size, and the rows beyond it would be lost.
    sheet.reset_dimensions()
    rows = [[spell(value).strip() for value in row] for row in sheet.iter_rows(values_only=True)]
    used = sorted({at for row in rows for at, cell in enumerate(row) if cell})
    # In a single column, an empty cell is a missing value that keeps its position.
    filled = [at for at, row in enumerate(rows) if any(row)]
    kept = range(filled[0], filled[-1] + 1) if len(used) == 1 else filled
    return [Record([rows[row][at] if at < len(rows[row]) else "" for at in used]) for row in kept]


def _table(records: list[Record]) -> SheetTable:
    position = header_position(records[:RECORDS_SAMPLED])
    header, body = records[position], records[position + 1 :]
    columns = text_columns(header, body[:RECORDS_SAMPLED])
    arrays = [as_text(pa.array([record.cells[at] for record in body], pa.string())) for at in range(len(columns))]
    return columns, pa.table(arrays, names=[column.name for column in columns])
