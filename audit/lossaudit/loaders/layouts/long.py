"""The piece that turns what a part stores into long batches."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from lossaudit.errors import AuditError
from lossaudit.loaders.columns.buffers import constant, decoded, flags
from lossaudit.loaders.columns.classes import as_classes
from lossaudit.loaders.columns.labels import as_dictionary, as_integers, as_text, without_point_zero
from lossaudit.loaders.columns.numbers import NotANumber, as_floats, as_typed
from lossaudit.loaders.columns.summary_rows import summary_id
from lossaudit.loaders.dataset import Batch, Request
from lossaudit.loaders.files.file import File, reading
from lossaudit.loaders.formats.parquet import RowGroups
from lossaudit.loaders.layouts.roles import ColumnRoles
from lossaudit.loaders.read_ahead import read_ahead
from lossaudit.loaders.table import Spelling, TablePart, find_column, folded, no_column
from lossaudit.spec.array_types import Floats


@dataclass(frozen=True)
class LongPiece:
    source: str
    file: File | None
    part: TablePart
    names: tuple[str, ...]
    # These take the place of stored columns.
    constants: Mapping[str, str | None]
    spelling: Spelling | None
    roles: ColumnRoles
    # How many of the table's rows come before this part; None where that is not known.
    start: int | None
    may_hold_summaries: bool

    @property
    def rows(self) -> int:
        return self.part.rows

    @property
    def is_quick_to_read(self) -> bool:
        return isinstance(self.part, RowGroups) and self.part.file.filesystem is None

    def has_exact_numbers(self, columns: Sequence[str]) -> bool:
        return isinstance(self.part, RowGroups) and self.part.exact_numbers.issuperset(map(self._header, columns))

    def read(self, request: Request) -> Iterator[Batch]:
        labels = (self.roles.model, *request.labels)
        headers = {name: self._header(name) for name in (*labels, *request.numbers, *request.stored)}
        stored = [header for header in dict.fromkeys(headers.values()) if header not in self.constants]
        repetitive = {headers[name] for name in labels if folded(name) not in self.roles.distinct}
        repetitive -= {headers[name] for name in (*request.numbers, *request.stored, *request.incidental)}
        start = self.start
        self._require_unchanged()
        try:
            with reading(self.source):
                for rows in read_ahead(self.part.read(stored, repetitive), self.rows):
                    if rows.num_rows:
                        columns = {name: self._column(rows, header) for name, header in headers.items()}
                        yield self._batch(columns, headers, request, start)
                        start = None if start is None else start + rows.num_rows
        except AuditError:
            self._require_unchanged()
            raise
        self._require_unchanged()

    def _require_unchanged(self) -> None:
        if self.file is not None:
            self.file.require_unchanged()

    def _header(self, name: str) -> str:
        if name in self.constants:
            return name
        if (header := find_column(name, self.names, self.source)) is None:
            raise AuditError(no_column(name, self.names, self.source))
        return header

    def _column(self, rows: pa.RecordBatch, header: str) -> pa.Array:
        return constant(self.constants[header], rows.num_rows) if header in self.constants else rows.column(header)

    def _batch(
        self, columns: Mapping[str, pa.Array], headers: Mapping[str, str], request: Request, start: int | None
    ) -> Batch:
        trim = self.spelling is not None
        models = as_dictionary(columns[self.roles.model], trim)
        if models.null_count:
            place = self._place(self.roles.model, start, int(flags(models.is_null()).argmax()))
            raise AuditError(f"{place}: is empty. Every row must name its model.")
        labels = {
            name: as_integers(columns[name]) if folded(name) in self.roles.integers else as_text(columns[name], trim)
            for name in request.labels
        }
        for name in labels if trim else ():
            if folded(name) in self.roles.bare_ids:
                labels[name] = without_point_zero(labels[name])
        if self.may_hold_summaries:
            self._refuse_summary_ids(labels)
        numbers = {name: self._numbers(name, columns[name], start) for name in request.numbers}
        stored = {name: self._stored(columns[name], headers[name]) for name in request.stored}
        return Batch(self.source, models, labels, numbers, stored)

    def _refuse_summary_ids(self, labels: Mapping[str, pa.Array]) -> None:
        text_ids = self.roles.ids - self.roles.integers
        for name, ids in labels.items():
            if folded(name) in text_ids and (word := summary_id(ids, len(self.roles.ids) == 1)):
                raise AuditError(
                    f"{self.source}: the row whose {name!r} is {word!r} looks like a summary of the others. "
                    "Remove it and any like it, or give it another id if it is an observation."
                )

    def _numbers(self, name: str, column: pa.Array, start: int | None) -> Floats:
        try:
            return as_floats(column, self.spelling, folded(name) in self.roles.scores)
        except NotANumber as error:
            raise AuditError(f"{self._place(name, start, error.row)}: {error}.") from None

    def _stored(self, column: pa.Array, header: str) -> pa.Array:
        column = decoded(column)
        column = column.cast(pa.string()) if column.type in (pa.large_string(), pa.string_view()) else column
        if self.spelling and folded(header) in self.roles.outputs:
            # A text file writes an empty output as an empty cell, and "None" or "7" is what the model said.
            return column.cast(pa.string()).fill_null("")
        spelling = self.spelling or (Spelling(".") if header in self.constants else None)
        if not spelling or column.type != pa.string():
            return column
        missing_words = self.roles.classes.get(folded(header))
        return as_typed(column, spelling) if missing_words is None else as_classes(column, spelling, missing_words)

    def _place(self, name: str, start: int | None, row: int | None) -> str:
        position = "" if start is None or row is None else f", data row {start + row + 1:,}"
        return f"{self.source}: column {name!r}{position}"
