"""A table with one column for each model, as a long one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lossaudit.errors import AuditError
from lossaudit.loaders.columns.buffers import constant
from lossaudit.loaders.completing.completion import loss_columns
from lossaudit.loaders.dataset import Batch, Piece, Request
from lossaudit.loaders.layouts.positions import without
from lossaudit.loaders.table import SourceTable, is_unnamed, no_column
from lossaudit.spec import limits
from lossaudit.spec.declaration import Declaration
from lossaudit.words import listed


@dataclass(frozen=True)
class Wide:
    """One batch for each model's column."""

    piece: Piece
    models: tuple[str, ...]
    value: str

    @property
    def rows(self) -> int:
        return self.piece.rows * len(self.models)

    @property
    def is_quick_to_read(self) -> bool:
        return self.piece.is_quick_to_read

    def has_exact_numbers(self, columns: Sequence[str]) -> bool:
        return self.piece.has_exact_numbers(self._spread(columns))

    def _spread(self, names: Sequence[str]) -> tuple[str, ...]:
        return (*without(names, [self.value]), *self.models) if self.value in names else tuple(names)

    def read(self, request: Request) -> Iterator[Batch]:
        def pick(columns: Mapping[str, Any], names: tuple[str, ...], model: str) -> dict[str, Any]:
            return {name: columns[model if name == self.value else name] for name in names}

        for batch in self.piece.read(Request(*map(self._spread, (request.labels, request.numbers, request.stored)))):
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
    declaration: Declaration, table: SourceTable, pieces: Iterable[Piece], named: Sequence[str], notes: list[str]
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
    # Beside columns of models, nested numbers are details of the row, such as `usage.tokens`.
    objects = tuple(f"{name}." for name, holds in table.columns if holds == "other")
    outer = [name for name in models if not name.startswith(objects) or name in kept]
    free = [column for column in free if column.name in outer or not outer or not column.name.startswith(objects)]
    models = outer or models
    if chosen := declaration.data.model_columns:
        if absent := next((name for name in chosen if not table.find(name)), None):
            raise AuditError(
                f"{declaration.place('data', 'model_columns')}: {no_column(absent, table.names, table.name)}"
            )
        free = [column for column in table.columns if column.name in map(table.find, chosen)]
        models = [name for name, _ in free]
    if not models:
        raise AuditError(f"{place}: {table.name} has no numeric column that could be a model")
    limits.enforce(table.name, "models", len(models), limits.MODELS)
    if others := [repr(name) for name, _ in free if name not in models]:
        notes.append(f"In {table.name}, these columns hold no numbers and are no models: {listed(others)}.")
    return [Wide(piece, tuple(models), value) for piece in pieces]
