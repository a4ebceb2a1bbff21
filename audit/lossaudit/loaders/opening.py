"""Opens what is to be audited, and settles what must hold for the whole of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from lossaudit.errors import AuditError
from lossaudit.loaders.columns.classes import class_words
from lossaudit.loaders.columns.sparse_keys import with_failed_column, with_late_keys, with_partial_columns
from lossaudit.loaders.completing.completion import (
    declared_columns,
    named_columns,
    offered_losses,
    with_id,
    with_layout,
    with_losses,
)
from lossaudit.loaders.completing.format_defaults import with_format_defaults
from lossaudit.loaders.completing.identities import id_by_values, with_model_column
from lossaudit.loaders.completing.predicted import with_backtest_ids, with_predictions
from lossaudit.loaders.completing.slice_columns import with_ids_within_slices, with_slice_columns
from lossaudit.loaders.completing.summaries import with_summaries, without_open_summaries
from lossaudit.loaders.completing.unusual_losses import with_model_columns, with_verdict_column
from lossaudit.loaders.completing.usual_losses import with_share_bounds
from lossaudit.loaders.dataset import Input, OpenedDataset, Piece
from lossaudit.loaders.harness.runs import Run
from lossaudit.loaders.layouts.long import LongPiece
from lossaudit.loaders.layouts.model_names import with_model_names
from lossaudit.loaders.layouts.positions import ROW, by_position
from lossaudit.loaders.layouts.roles import ColumnRoles, column_roles
from lossaudit.loaders.layouts.tidy import tidy_metrics, tidy_piece
from lossaudit.loaders.layouts.wide import wide_pieces, wide_value
from lossaudit.loaders.peeking import peek
from lossaudit.loaders.sources import open_tables
from lossaudit.loaders.table import SourceTable, find_column, folded, is_unnamed, no_column
from lossaudit.metrics.implied_keys import with_implied_keys
from lossaudit.spec.declaration import Declaration
from lossaudit.spec.declaration.models import KeyPath


def open_dataset(declaration: Declaration, source: object | None = None, *, skip: Path | None = None) -> OpenedDataset:
    """The tables of `declaration.data.paths`, or `source` in their place. `skip` is the audit's output folder."""
    notes: list[str] = []
    return dataset_of(declaration, open_tables(declaration, source, skip, notes), notes)


def dataset_of(declaration: Declaration, tables: list[SourceTable], notes: list[str]) -> OpenedDataset:
    inputs = [Input(table.name, table.format, table.file.size if table.file else None) for table in tables]
    names_id = declaration.data.has("id")
    if declaration.data.pair_by_row and names_id:
        raise AuditError(f"{declaration.place('data', 'pair_by_row')}: rows are paired by position or by id, not both")
    declaration, summaries = without_open_summaries(declaration, tables)
    runs: list[Run] = []
    if any(table.runs for table in tables):
        from lossaudit.loaders.harness.logs import from_logs

        declaration, tables, runs = from_logs(declaration, tables, notes)
        tables = [replace(table, may_hold_summaries=False) for table in tables]
    declaration = with_implied_keys(with_format_defaults(declaration, tables, notes))
    tables = with_failed_column(declaration, with_late_keys(declaration, tables), notes)
    unlike = _unlike(tables)
    declaration = with_layout(declaration, unlike, notes)
    peek_at = partial(_peek_at, declaration)
    declaration = with_backtest_ids(with_model_column(declaration, tables, peek_at, notes), tables, notes)
    declaration = with_id(declaration, unlike, partial(id_by_values, declaration, tables, peek_at), notes)
    declaration = with_model_column(declaration, tables, peek_at, notes)
    declares_form = declaration.data.prediction_is is not None
    declaration = with_predictions(declaration, tables, partial(_peek_at, declaration), notes)
    declaration = with_verdict_column(with_model_columns(declaration, tables, notes), tables, peek_at, notes)
    arrange = {"long": _long, "wide": _wide, "tidy": _tidy}[declaration.data.layout]
    tables, in_some = with_partial_columns(declaration, tables, unlike, notes)
    declaration, pieces, columns = arrange(declaration, tables, notes)
    in_all = [name for name in columns if folded(name) not in in_some]
    declaration = with_share_bounds(declaration, partial(peek, pieces), notes)
    declaration = with_summaries(declaration, summaries, notes)
    if not names_id:
        declaration = with_ids_within_slices(declaration, pieces, in_all, notes)
    declaration = with_slice_columns(declaration, tables[0], pieces, in_all, notes)
    if declaration.data.pair_by_row:
        pieces = pieces if declaration.data.layout == "tidy" else by_position(pieces, declaration.data.repeat)
        declaration, columns = declaration.but(data=declaration.data.but(id=[ROW])), [*columns, ROW]
    if any(each.format in ("csv", "tsv", "jsonl") for each in inputs):
        from lossaudit.loaders.layouts.sections import in_sections

        pieces = [section for piece in pieces for section in in_sections(piece)]
    declared = [name for _, name in declared_columns(declaration)]
    spelled = {folded(name) for name in declared}
    others = [name.strip() for name in columns if folded(name) not in spelled and not is_unnamed(name)]
    columns = list(dict.fromkeys([*declared, *others]))
    return OpenedDataset(pieces, inputs, declaration, columns, notes, runs, declares_form)


Arranged = tuple[Declaration, Sequence[Piece], list[str]]


def _long(declaration: Declaration, tables: list[SourceTable], notes: list[str]) -> Arranged:
    tables = _with_models(declaration, tables, notes)
    unlike = _unlike(tables)
    declaration = with_losses(declaration, offered_losses(unlike), tables[0].name, notes)
    _require(declaration, unlike, declared_columns(declaration))
    roles = _roles(declaration, unlike)
    return declaration, [piece for table in tables for piece in _pieces(table, roles)], _shared(unlike)


def _wide(declaration: Declaration, tables: list[SourceTable], notes: list[str]) -> Arranged:
    value = wide_value(declaration)
    named = [(key, name) for key, name in named_columns(declaration) if name != value]
    _require(declaration, _unlike(tables), named)
    roles = _roles(declaration, _unlike(tables))
    pieces: list[Piece] = []
    for table in tables:
        stored = _pieces(replace(table, model=table.name), roles)
        pieces += wide_pieces(declaration, table, stored, [name for _, name in named], notes)
    text = [column.name for column in tables[0].columns if column.holds == "text"]
    if models := declaration.data.model_columns:
        text = [name for name in tables[0].names if name not in map(tables[0].find, models)]
    return declaration, pieces, [name for name in _shared(tables) if name in (*text, *tables[0].constants)]


def _tidy(declaration: Declaration, tables: list[SourceTable], notes: list[str]) -> Arranged:
    tables = _with_models(declaration, tables, notes)
    _require(declaration, _unlike(tables), [(("data", "layout"), "metric"), (("data", "layout"), "value")])
    roles = _roles(declaration, _unlike(tables))
    pieces = [piece for table in tables for piece in _pieces(table, roles)]
    metrics = tidy_metrics(pieces)
    declaration = with_losses(declaration, dict.fromkeys(metrics, ()), tables[0].name, notes)
    columns = [name for name in _shared(tables) if folded(name) not in ("metric", "value")]
    for key, name in declared_columns(declaration):
        if not find_column(name, metrics, tables[0].name) and not find_column(name, columns, tables[0].name):
            problem = no_column(name, [*metrics, *columns], tables[0].name).replace("column", "metric or column", 1)
            raise AuditError(_at(declaration, key, problem))
    return declaration, [tidy_piece(declaration, pieces, metrics, tables)], [*columns, *metrics]


def _peek_at(
    declaration: Declaration, table: SourceTable, columns: Sequence[str], roles: ColumnRoles | None = None
) -> Mapping[str, pa.Array]:
    table = table if table.find(declaration.data.model) else replace(table, model=table.name)
    return peek(_pieces(table, roles or column_roles(declaration, [table])), columns)


def _roles(declaration: Declaration, tables: Sequence[SourceTable]) -> ColumnRoles:
    roles, outcome = column_roles(declaration, tables), declaration.data.outcome
    as_text = [table for table in tables if table.spelling and outcome and table.find(outcome)]
    if outcome is None or roles.outputs or not as_text:
        return roles
    as_written = roles.with_named_classes(outcome, ())
    words = class_words(_peek_at(declaration, as_text[0], [outcome], as_written)[outcome])
    return roles.with_named_classes(outcome, words) if words else roles


def _unlike(tables: Iterable[SourceTable]) -> list[SourceTable]:
    """The first table with each header."""
    first: dict[object, SourceTable] = {}
    for table in tables:
        first.setdefault((table.columns, *table.constants), table)
    return list(first.values())


def _shared(tables: Sequence[SourceTable]) -> list[str]:
    common = set.intersection(*({folded(name) for name in table.names} for table in _unlike(tables)))
    return [name for name in tables[0].names if folded(name) in common]


def _at(declaration: Declaration, key: KeyPath, problem: str) -> str:
    return f"{declaration.place(*key)}: {problem}" if declaration.file else problem


def _require(declaration: Declaration, tables: Sequence[SourceTable], named: Sequence[tuple[KeyPath, str]]) -> None:
    for table in tables:
        for key, name in {name: (key, name) for key, name in reversed(named)}.values():
            if table.find(name) is None and not (table.model and name == declaration.data.model):
                raise AuditError(_at(declaration, key, no_column(name, table.names, table.name)))


def _with_models(declaration: Declaration, tables: list[SourceTable], notes: list[str]) -> list[SourceTable]:
    column = declaration.data.model
    if declaration.data.has("model"):
        _require(declaration, _unlike(table for table in tables if not table.model), [(("data", "model"), column)])
    return with_model_names(tables, column, notes)


def _pieces(table: SourceTable, roles: ColumnRoles) -> Iterator[LongPiece]:
    constants = {**table.constants, roles.model: table.model} if table.model else table.constants
    names, start = table.names, 0
    for part in table.parts:
        # Only a text file's row counts are estimates.
        known = start == 0 or table.spelling is None
        first = start if known else None
        yield LongPiece(
            table.name, table.file, part, names, constants, table.spelling, roles, first, table.may_hold_summaries
        )
        start += part.rows
