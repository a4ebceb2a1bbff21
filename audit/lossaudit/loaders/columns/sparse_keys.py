"""Keys that only some rows or files have. Spark, and most loggers, leave out a key whose value is null."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

from lossaudit.loaders.completing.cluster_names import is_named_as_cluster
from lossaudit.loaders.completing.completion import declared_columns
from lossaudit.loaders.completing.split_names import is_split_column
from lossaudit.loaders.table import SourceTable, folded
from lossaudit.spec.declaration import Declaration

_FAILURE_WORD = re.compile(r"(?<![a-z])(err(ors?)?|fail\w*|exception|timeout|status)(?![a-z])")


def with_late_keys(declaration: Declaration, tables: list[SourceTable]) -> list[SourceTable]:
    """The tables with the keys that first appear far down a file, where any of those could matter."""
    data, wanted = declaration.data, {name for _, name in declared_columns(declaration)}

    def completed(table: SourceTable) -> SourceTable:
        has_all = bool(declaration.losses) and data.layout == "long" and all(map(table.find, wanted))
        if table.rescan is None or (has_all and data.cluster is not None):
            return table
        whole = replace(table.rescan(), model=table.model, constants=table.constants)
        return table if has_all and not any(map(_is_telling, set(whole.names) - set(table.names))) else whole

    return list(map(completed, tables))


def with_partial_columns(
    declaration: Declaration, tables: list[SourceTable], headers: Sequence[SourceTable], notes: list[str]
) -> tuple[list[SourceTable], set[str]]:
    """The tables, each with any column of clusters or splits that another has; and the folded names of those.

    What one model's file says of an observation holds for all models, so the added column can be empty. A split that
    `data.where` picks gets the value picked, and any other rows of that file then show as unpaired. `headers` holds one
    table with each header.
    """
    picked = {folded(name): value for name, value in declaration.data.where.items() if is_split_column(name)}
    declared = {folded(name) for _, name in declared_columns(declaration)} - picked.keys()
    partial = {
        folded(name): (name.strip(), table.name)
        for table in reversed(headers)
        for name, holds in table.columns
        if holds != "other" and folded(name) not in (*declared, folded(declaration.data.model)) and _is_telling(name)
        if not all(folded(name) in map(folded, other.names) for other in headers)
    }
    for key, (name, source) in partial.items():
        meaning = f"The others are taken to be {picked[key]!r}." if key in picked else "It counts for every model."
        notes.append(f"Only some tables, such as {source}, have the column {name!r}. {meaning}")
    completed = []
    for table in tables:
        own = set(map(folded, table.names)) if partial else set()
        added = {name: picked.get(key) for key, (name, _) in partial.items() if key not in own}
        completed.append(replace(table, constants={**table.constants, **added}) if added else table)
    return completed, set(partial)


def _is_telling(column: str) -> bool:
    return is_named_as_cluster(column) or is_split_column(column)


def with_failed_column(declaration: Declaration, tables: list[SourceTable], notes: list[str]) -> list[SourceTable]:
    """The tables, where one in which nothing failed has an empty `data.failed` column in place of none."""
    name = declaration.data.failed
    if not isinstance(name, str) or all(table.find(name) for table in tables):
        return tables
    having = [table for table in tables if table.find(name)]
    # A key that the files with failures have too is no other spelling of theirs.
    explained = {folded(each) for table in having for each in table.names}
    explained |= {folded(each) for _, each in declared_columns(declaration)}
    completed = []
    for table in tables:
        others = {folded(each) for each in table.names} - explained
        may_be_renamed = get_close_matches(folded(name), others, cutoff=0.75) or any(map(_FAILURE_WORD.search, others))
        if not table.find(name) and not may_be_renamed and (having or table.format in ("json", "jsonl")):
            table = replace(table, constants={**table.constants, name: None})
        completed.append(table)
    if not having:
        notes.append(f"No row has the key {name!r}, so none failed.")
    return completed
