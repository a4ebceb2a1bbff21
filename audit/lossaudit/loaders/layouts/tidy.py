"""A table with one row for each model, observation and metric, as a long one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lossaudit.errors import AuditError
from lossaudit.loaders.columns.buffers import codes_of, decoded, flags, from_numpy
from lossaudit.loaders.columns.labels import as_dictionary
from lossaudit.loaders.dataset import Batch, Piece, Request
from lossaudit.loaders.layouts.positions import ROW, first_rows, group_numbers, occurrences, without
from lossaudit.loaders.table import BATCH_ROWS, SourceTable, find_column, folded
from lossaudit.spec import limits
from lossaudit.spec.array_types import Ints
from lossaudit.spec.declaration import Declaration
from lossaudit.words import listed


@dataclass(frozen=True)
class Tidy:
    """Gathers the rows of one model and observation, wherever they lie, into one.

    A metric's second row for an observation starts a second long row, so that it is reported as a duplicate.
    """

    source: str
    pieces: Sequence[Piece]
    metrics: tuple[str, ...]
    # With the model, what tells long rows apart.
    keys: tuple[str, ...]
    pair_by_row: bool
    is_quick_to_read = False

    @property
    def rows(self) -> int:
        return max(sum(piece.rows for piece in self.pieces) // len(self.metrics), 1)

    def has_exact_numbers(self, columns: Sequence[str]) -> bool:
        return False

    def read(self, request: Request) -> Iterator[Batch]:
        metrics = [name for name in (*request.numbers, *request.stored) if find_column(name, self.metrics, self.source)]
        labels = without([*self.keys, *request.labels], [ROW])
        numbers, stored = without(request.numbers, metrics), without(request.stored, metrics)
        wanted = Request((*labels, "metric"), (*numbers, "value"), stored)
        batches = [batch for piece in self.pieces for batch in piece.read(wanted)]
        models = as_dictionary(_joined(batch.models for batch in batches))
        columns = {name: _joined(batch.labels[name] for batch in batches) for name in wanted.labels}
        values = {name: np.concatenate([batch.numbers[name] for batch in batches]) for name in wanted.numbers}
        extras = {name: _joined(batch.stored[name] for batch in batches) for name in stored}
        del batches

        metric = as_dictionary(columns["metric"])
        spellings = [folded(name) for name in metric.dictionary.to_pylist()]
        codes = np.array([spellings.index(name) for name in spellings])[codes_of(metric)]
        keys = [
            models,
            *(columns[name] for name in (self.keys if self.pair_by_row else without(labels, request.incidental))),
        ]
        rows = group_numbers(keys)
        earlier = occurrences(group_numbers([from_numpy(rows), from_numpy(codes)]))
        rows = group_numbers([from_numpy(rows), from_numpy(earlier)]) if earlier.any() else rows
        firsts = first_rows(rows)

        gathered = {
            name: self._agreed(name, from_numpy(values[name], ~np.isnan(values[name])), rows) for name in numbers
        }
        floats = {name: column.to_numpy(zero_copy_only=False) for name, column in gathered.items()}
        for name in metrics:
            chosen = codes == spellings.index(folded(name))
            floats[name] = np.full(len(firsts), np.nan, values["value"].dtype)
            floats[name][rows[chosen]] = values["value"][chosen]
        extras = {name: self._agreed(name, column, rows) for name, column in extras.items()}
        extras |= {name: from_numpy(floats[name], ~np.isnan(floats[name])) for name in metrics}
        columns[ROW] = from_numpy(earlier)
        for start in range(0, len(firsts), BATCH_ROWS):
            span = slice(start, start + BATCH_ROWS)
            taken = from_numpy(firsts[span])
            yield Batch(
                self.source,
                as_dictionary(models.take(taken)),
                {name: columns[name].take(taken) for name in request.labels},
                {name: floats[name][span] for name in request.numbers},
                {name: extras[name][span] for name in request.stored},
            )

    def _agreed(self, name: str, column: pa.Array, rows: Ints) -> pa.Array:
        """The one value that each long row's tidy rows give, where any does."""
        given = np.flatnonzero(flags(column.is_valid()))
        chosen = np.full(rows.max() + 1, -1)
        chosen[rows[given]] = given
        agreed = column.take(from_numpy(chosen, chosen >= 0))
        comparable = len(given) and not pa.types.is_nested(column.type)
        if comparable and pc.any(pc.not_equal(agreed.take(from_numpy(rows)), column)).as_py():
            raise AuditError(f"{self.source}: column {name!r} differs between the metrics of one model and observation")
        return agreed


def _joined(arrays: Iterable[pa.Array]) -> pa.Array:
    arrays = list(arrays)
    if all(pa.types.is_dictionary(array.type) for array in arrays):
        return pa.concat_arrays(arrays)
    plain = [decoded(array) for array in arrays]
    types = {array.type for array in plain} - {pa.null()}
    numeric = all(pa.types.is_integer(type) or pa.types.is_floating(type) for type in types)
    common = next(iter(types), pa.null()) if len(types) <= 1 else pa.float64() if numeric else pa.string()
    return pa.concat_arrays([array.cast(common) for array in plain])


def tidy_metrics(pieces: Iterable[Piece]) -> list[str]:
    names: dict[str, str] = {}
    for batch in (batch for piece in pieces for batch in piece.read(Request(labels=("metric",)))):
        metric = as_dictionary(batch.labels["metric"])
        if metric.null_count:
            raise AuditError(f"{batch.source}: column 'metric' has an empty cell. Every row must name its metric.")
        for name in metric.dictionary.to_pylist():
            names.setdefault(folded(name), name.strip())
        limits.enforce(batch.source, "metrics", len(names), limits.LOSSES)
    return list(names.values())


def tidy_piece(
    declaration: Declaration, pieces: Sequence[Piece], metrics: list[str], tables: list[SourceTable]
) -> Piece:
    data = declaration.data
    keys = (*([] if data.pair_by_row else data.id), *filter(None, [data.repeat]))
    return Tidy(listed((table.name for table in tables), 2), pieces, tuple(metrics), keys, data.pair_by_row)
