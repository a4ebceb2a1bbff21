"""The shapes in which one JSON value holds a table.

Settings and summaries come in the same shapes. So an object that a search finds counts as a table only if it has
`columns` and `data`, an id column, or keys that look like ids. Beside other tables, it must also share a numeric
column with them and have their model column. A file that is named is read in any case.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from lossaudit.errors import AuditError
from lossaudit.loaders.columns.nested import FieldPath
from lossaudit.loaders.columns.numbers import OUTCOME_WORDS
from lossaudit.loaders.files.file import File
from lossaudit.loaders.formats.cv_results import is_fold_score
from lossaudit.loaders.formats.json_lines import open_lines
from lossaudit.loaders.formats.json_rows import JsonRow, table_of_rows
from lossaudit.loaders.formats.json_text import first_character, is_lines, read_object, read_value
from lossaudit.loaders.table import UNNAMED_INDEX, SourceTable, folded
from lossaudit.words import listed

_ID_NAME = re.compile(r"(.*[_ ])?(id|idx|qid|uid|uuid)")
_SPLIT = re.compile(r"(train(ing)?|test|val(id(ation)?)?|dev)([_ ].*)?")
_MANY_ROWS = 20
_DEEPEST_ARRAY = 2


def open_json(file: File) -> SourceTable | None:
    first = first_character(file)
    notes: list[str] = []
    if first == "[":
        rows = _checked_rows(read_value(file), file)
    elif file.suffix != ".json" or not first or is_lines(file):
        return open_lines(file)
    else:
        value, wrapped = read_object(file), partial(_wrapped_rows, notes=notes)
        shapes = (_columns_and_data, _lists_by_column, wrapped, _keyed_rows, _keyed_values)
        rows = next((rows for shape in shapes if value and (rows := shape(value, file)) is not None), None)
    if rows is None:
        return None
    return replace(table_of_rows(rows, file), is_doubtful=first == "{" and not file.named, notes=notes)


def _checked_rows(items: list[Any], file: File) -> list[JsonRow] | None:
    if strays := [position for position, row in enumerate(items, 1) if not isinstance(row, dict)]:
        if len(strays) == len(items):
            return None
        raise AuditError(f"{file.shown}: item {strays[0]:,} of the array is no object, so it cannot be a row.")
    return items


def _columns_and_data(value: dict[str, Any], file: File) -> list[JsonRow] | None:
    """{"columns": ["id", "mse"], "data": [[1, 0.5]]}, as MLflow, W&B and pandas' orient="split" write."""
    names, data, index = value.get("columns"), value.get("data"), value.get("index")
    if not (isinstance(names, list) and isinstance(data, list)) or (data and isinstance(data[0], dict)):
        return None
    names = list(map(str, names))
    if twice := [name for at, name in enumerate(names) if name in names[:at]]:
        raise AuditError(f"{file.shown}: two columns are named {twice[0]!r}. Rename one.")
    for position, cells in enumerate(data, 1):
        if not isinstance(cells, list) or len(cells) != len(names):
            raise AuditError(f"{file.shown}: row {position:,} of 'data' is no list of {len(names)} cells.")
    rows = [dict(zip(names, cells, strict=True)) for cells in data]
    if isinstance(index, list) and len(index) == len(rows):
        return [row | {UNNAMED_INDEX: label} for row, label in zip(rows, index, strict=True)]
    return rows


def _lists_by_column(value: dict[str, Any], file: File) -> list[JsonRow] | None:
    """{"id": [1, 2], "mse": [0.5, 0.7]}"""
    if not all(isinstance(cells, list) for cells in value.values()) or len(value) < 2:
        return None
    if len(set(map(len, value.values()))) > 1 or all(map(_holds_objects, value.values())):
        return None
    is_results = file.named or _has_id(value) or any(map(is_fold_score, value))
    return [dict(zip(value, cells, strict=True)) for cells in zip(*value.values(), strict=True)] if is_results else None


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _arrays(value: dict[str, Any], above: FieldPath = ()) -> Iterator[tuple[FieldPath, list[Any]]]:
    for key, inner in value.items():
        if _holds_objects(inner):
            yield (*above, key), inner
        elif isinstance(inner, dict) and len(above) < _DEEPEST_ARRAY:
            yield from _arrays(inner, (*above, key))


def _wrapped_rows(value: dict[str, Any], file: File, notes: list[str]) -> list[JsonRow] | None:
    """{"settings": ..., "results": [{"id": 1, "mse": 0.5}]}; or several like arrays, as one for each model."""
    if not (found := dict(_arrays(value))):
        return None
    longest = max(found, key=lambda path: len(found[path]))
    first = found[longest][0]
    arrays = {
        path: items
        for path, items in found.items()
        if len(path) == len(longest) and 2 * len(first.keys() & items[0].keys()) > len(first.keys() | items[0].keys())
    }
    # Rows that are keyed by id may each hold a short list, such as their turns.
    are_details = len(longest) > 1 and (len(found[longest]) <= len(arrays) or _are_numbered(value))
    if are_details or not (file.named or (_has_id(first) and _has_number(first))):
        return None
    if others := [repr(".".join(path)) for path in found if path not in arrays]:
        notes.append(f"In {file.shown}, the rows are those of {'.'.join(longest)!r}, and not of {listed(others)}.")
    tables = [_checked_rows(items, file) or [] for items in arrays.values()]
    of_file = {"model": value["model"]} if isinstance(value.get("model"), str) else {}
    if len(arrays) == 1:
        return [of_file | row for row in tables[0]]
    levels = [level for level in zip(*arrays, strict=True) if len(set(level)) > 1]
    names = list(map("/".join, zip(*levels, strict=True)))
    column = _column_of_keys(names, tables, has_model="model" in map(folded, of_file | first))
    notes.append(f"In {file.shown}, the column {column!r} holds the key of each array: {listed(map(repr, names))}.")
    return [of_file | {column: name} | row for name, rows in zip(names, tables, strict=True) for row in rows]


def _column_of_keys(keys: list[str], tables: list[list[JsonRow]], has_model: bool) -> str:
    """Arrays are models where the first key of their rows, or their id, has much the same values in each."""
    if all(_SPLIT.fullmatch(key.lower()) for key in keys):
        return "split"
    id = next((name for name in tables[0][0] if _has_id([name])), next(iter(tables[0][0])))
    ids = [{repr(row.get(id)) for row in rows} for rows in tables]
    return "model" if not has_model and all(2 * len(own & ids[0]) > len(own) for own in ids) else "group"


def _keyed_rows(value: dict[str, Any], file: File) -> list[JsonRow] | None:
    """{"q1": {"mse": 0.5}}; or {"mse": {"0": 0.5}}, as pandas writes by default."""
    if not all(isinstance(row, dict | None) for row in value.values()):
        return None
    by_key = {key: row or {} for key, row in value.items()}
    inner = list(dict.fromkeys(key for row in by_key.values() for key in row))
    is_by_column = bool(inner) and not _are_ids(by_key) and all(key.isdigit() for key in inner)
    if is_by_column or (_are_ids(inner) and not _are_ids(by_key) and len(inner) > len(by_key)):
        by_key = {key: {name: cells.get(key) for name, cells in by_key.items()} for key in inner}
    elif len(by_key) < 2 or len(inner) == sum(map(len, by_key.values())):
        # Sections of settings have no key in common.
        return None
    may_be_results = (_are_ids(by_key) or len(by_key) >= _MANY_ROWS) and any(map(_has_number, by_key.values()))
    is_leaderboard = len({str(row.get("model")) for row in by_key.values()}) == len(by_key) > 1
    if not file.named and (is_leaderboard or not may_be_results):
        return None
    names = {name for row in by_key.values() for name in row}
    # Keys that only count the rows must not pair them in place of their own ids.
    are_positions = is_by_column or (_has_id(names) and all(key.isdigit() for key in by_key))
    key_column = UNNAMED_INDEX if are_positions or "id" in map(folded, names) else "id"
    return [{key_column: key} | row for key, row in by_key.items()]


def _keyed_values(value: dict[str, Any], file: File) -> list[JsonRow] | None:
    """{"q1": 0.5, "q2": 0.7}"""
    if not _are_ids(value) or not all(isinstance(cell, int | float | None) for cell in value.values()):
        return None
    return (
        [{"id": key, "value": cell} for key, cell in value.items()] if file.named or len(value) >= _MANY_ROWS else None
    )


def _are_ids(keys: Collection[str]) -> bool:
    """Ids nearly always have a digit, and the names of settings and metrics seldom all do."""
    return all(re.search(r"\d", key) for key in keys)


def _are_numbered(keys: Collection[str]) -> bool:
    """As q1 and q2 are, unlike gpt-4 and llama-3."""
    return len(keys) > 1 and len({re.sub(r"\d+", "", key) for key in keys}) == 1


def _has_id(names: Collection[str]) -> bool:
    return any(_ID_NAME.fullmatch(folded(name)) for name in names)


def _has_number(row: JsonRow) -> bool:
    """Whether a row has a score, or a word for one, apart from its id."""
    return any(
        _has_number(cell)
        if isinstance(cell, dict)
        else isinstance(cell, int | float) or str(cell).lower() in OUTCOME_WORDS
        for name, cell in row.items()
        if not _has_id([name])
    )
