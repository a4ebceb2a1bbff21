"""Wide and tidy tables as long ones, and positions as ids."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lossaudit import limits
from lossaudit.arrays import Ints
from lossaudit.declaration import Declaration
from lossaudit.errors import AuditError
from lossaudit.loaders.buffers import codes_of, constant, flags, from_numpy
from lossaudit.loaders.completion import loss_columns
from lossaudit.loaders.dataset import Batch, Piece, Request
from lossaudit.loaders.labels import as_dictionary
from lossaudit.loaders.table import BATCH_ROWS, Table, find_column, folded, is_unnamed
from lossaudit.words import listed

ROW = "(row)"


def _without(names: Iterable[str], unwanted: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for name in dict.fromkeys(names) if name not in unwanted)


def _group_numbers(columns: Iterable[pa.Array]) -> Ints:
    """Numbers the distinct combinations of values from 0, in the order of their first rows."""
    groups: Any = 0
    for column in columns:
        encoded = column.dictionary_encode()
        combined = groups * (len(encoded.dictionary) + 1) + codes_of(encoded).astype(np.int64) + 1
        groups = codes_of(from_numpy(combined).dictionary_encode()).astype(np.int64)
    return groups


def _occurrences(groups: Ints) -> Ints:
    """For each row, how many earlier rows are in its group."""
    sizes = np.bincount(groups)
    earlier = np.empty(len(groups), np.int64)
    earlier[np.argsort(groups, kind="stable")] = np.arange(len(groups)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return earlier


@dataclass(frozen=True)
class Numbered:
    """Adds each row's position among the rows of its model and repeat."""

    piece: Piece
    repeat: tuple[str, ...]
    before: Mapping[tuple[object, ...], int]

    @property
    def rows(self) -> int:
        return self.piece.rows

    def read(self, request: Request) -> Iterator[Batch]:
        seen = Counter(self.before)
        for batch in self.piece.read(replace(request, labels=_without([*request.labels, *self.repeat], [ROW]))):
            labels = {**batch.labels, ROW: from_numpy(_positions(batch, self.repeat, seen))}
            yield replace(batch, labels={name: labels[name] for name in request.labels})


def _positions(batch: Batch, repeat: Sequence[str], seen: Counter[tuple[object, ...]]) -> Ints:
    columns = [batch.models, *(batch.labels[name] for name in repeat)]
    groups = _group_numbers(columns)
    earlier = _occurrences(groups)
    firsts = from_numpy(np.flatnonzero(earlier == 0))
    keys = list(zip(*(column.take(firsts).to_pylist() for column in columns), strict=True))
    starts = np.array([seen[key] for key in keys], np.int64)
    seen.update(dict(zip(keys, np.bincount(groups).tolist(), strict=True)))
    return starts[groups] + earlier


def by_position(pieces: Sequence[Piece], repeat: str | None) -> list[Piece]:
    """Counts each piece's rows by model first, so that the pieces can then be read in any order."""
    repeats = (repeat,) if repeat else ()
    seen: Counter[tuple[object, ...]] = Counter()
    numbered: list[Piece] = []
    for piece in pieces:
        numbered.append(Numbered(piece, repeats, dict(seen)))
        for batch in piece.read(Request(labels=repeats)) if piece is not pieces[-1] else ():
            _positions(batch, repeats, seen)
    return numbered


@dataclass(frozen=True)
class Wide:
    """One batch for each model's column."""

    piece: Piece
    models: tuple[str, ...]
    value: str

    @property
    def rows(self) -> int:
        return self.piece.rows * len(self.models)

    def read(self, request: Request) -> Iterator[Batch]:
        def spread(names: tuple[str, ...]) -> tuple[str, ...]:
            return (*_without(names, [self.value]), *self.models) if self.value in names else names

        def pick(columns: Mapping[str, Any], names: tuple[str, ...], model: str) -> dict[str, Any]:
            return {name: columns[model if name == self.value else name] for name in names}

        for batch in self.piece.read(Request(spread(request.labels), spread(request.numbers), spread(request.stored))):
            for model in self.models:
                yield Batch(
                    batch.source,
                    constant(model.strip(), len(batch)),
                    pick(batch.labels, request.labels, model),
                    pick(batch.numbers, request.numbers, model),
                    pick(batch.stored, request.stored, model),
                )


def wide_value(declaration: Declaration) -> str:
    """The column of the long table that a wide table's cells make up."""
    names = {name for _, name in loss_columns(declaration)} or set(filter(None, [declaration.data.prediction]))
    if len(names) != 1:
        raise AuditError(
            f"{declaration.place('data', 'layout')}: a wide table holds one loss, but {len(names)} are declared. "
            "Say what its cells are with one [losses.NAME]."
        )
    return names.pop()


def wide_pieces(
    declaration: Declaration, table: Table, pieces: Iterable[Piece], named: Sequence[str], notes: list[str]
) -> list[Piece]:
    place = declaration.place("data", "layout")
    if table.model:
        raise AuditError(f"{place}: the columns of a wide table name its models, so {table.name} cannot be given one")
    taken = {table.find(name) for name in named}
    free = [column for column in table.columns if column.name not in taken and not is_unnamed(column.name)]
    value = wide_value(declaration)
    textual = value == declaration.data.prediction and declaration.data.prediction_is == "label"
    kept = declaration.data.models or ()
    models = [name for name, holds in free if holds in ("integers", "numbers") or textual or name.strip() in kept]
    if not models:
        raise AuditError(f"{place}: {table.name} has no numeric column that could be a model")
    limits.enforce(table.name, "models", len(models), limits.MODELS)
    if others := [repr(name) for name, _ in free if name not in models]:
        notes.append(f"In {table.name}, these columns hold no numbers and are no models: {listed(others)}.")
    return [Wide(piece, tuple(models), value) for piece in pieces]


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

    @property
    def rows(self) -> int:
        return max(sum(piece.rows for piece in self.pieces) // len(self.metrics), 1)

    def read(self, request: Request) -> Iterator[Batch]:
        metrics = [name for name in (*request.numbers, *request.stored) if find_column(name, self.metrics, self.source)]
        labels = _without([*self.keys, *request.labels], [ROW])
        numbers, stored = _without(request.numbers, metrics), _without(request.stored, metrics)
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
        keys = [models, *(columns[name] for name in (self.keys if self.pair_by_row else labels))]
        observations = from_numpy(_group_numbers(keys))
        earlier = _occurrences(_group_numbers([observations, from_numpy(codes)]))
        rows = _group_numbers([observations, from_numpy(earlier)])
        firsts = np.unique(rows, return_index=True)[1]

        gathered = {
            name: self._agreed(name, from_numpy(values[name], values[name] == values[name]), rows) for name in numbers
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
    plain = [array.dictionary_decode() if pa.types.is_dictionary(array.type) else array for array in arrays]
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


def tidy_piece(declaration: Declaration, pieces: Sequence[Piece], metrics: list[str], tables: list[Table]) -> Piece:
    data = declaration.data
    keys = (*([] if data.pair_by_row else data.id), *filter(None, [data.repeat]))
    return Tidy(listed((table.name for table in tables), 2), pieces, tuple(metrics), keys, data.pair_by_row)
