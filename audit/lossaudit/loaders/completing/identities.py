"""Finds the column that names the model, and the one that names the observation, under less usual names.

The id is `id`, or else the one column with a usual name, or the only one that ends in `id`. A lone table of nothing
but a truth and its predictions needs none. A pandas index with no name is the id only with `--id index`.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import pyarrow as pa

from lossaudit.loaders.columns.labels import as_text
from lossaudit.loaders.columns.summary_rows import summary_id
from lossaudit.loaders.completing.completion import declared_columns, unused
from lossaudit.loaders.completing.prediction_names import is_named_as_prediction, truth_among
from lossaudit.loaders.completing.usual_losses import usual_loss
from lossaudit.loaders.table import SourceTable, folded, is_unnamed
from lossaudit.spec.declaration import Declaration
from lossaudit.words import name_words

PeekAt = Callable[[SourceTable, Sequence[str]], Mapping[str, pa.Array]]

_MODEL = re.compile(r"model_?(name|id)|(system|llm)_(name|id)")
# These may as well name a group of observations, or hold a system prompt.
_PERHAPS_MODEL = re.compile(
    r"(system|method|algo(rithm)?|estimator|classifier|llm|variant|agent|checkpoint|approach)(_name)?|model_(type|version)"
)
# In the order of preference.
_OBSERVATIONS = [
    re.compile(pattern)
    for pattern in (
        r"(?!(model|system|run|experiment|class|label|metric)_).+_name|name",
        r"(\w+_)?(file|filename|path|url)|image|img|smiles",
        r"(user_)?(question|query|prompt|input)(_text)?|text|sentence",
    )
]
# These identify an observation only if they never recur for a model.
_DATE = re.compile(r"(\w+_)?(date|datetime|timestamp)|time|day|week|month|period")
_ANY_ID = re.compile(r"(?!(model|system|run|experiment|class|label|request|trace)_).+_id")
_ROW_NUMBER = re.compile(r"index|row")
# A column with such a word tells runs apart, or shows that rows are related.
_NOT_ONE_SAMPLE = re.compile(
    r"(model|system|method|algo(rithm)?|estimator|classifier|llm|variant|agent|checkpoint|approach|experiment|config"
    r"|run|seed|trial|rep(eat|etition)?|attempt|sample|epoch|step|iter(ation)?|fold|horizon|id|date(time)?|time(stamp)?"
    r"|year|quarter|month|week|day)s?"
)
_MOST_COLUMNS_TRIED = 30
# The rows of a text file are estimated from its size, and too many where the header is much of it.
_FEW_ROWS = 100
# Runs of one evaluation have about as many rows each.
_EVEN = 0.8


def with_model_column(
    declaration: Declaration, tables: Sequence[SourceTable], peek_at: PeekAt, notes: list[str]
) -> Declaration:
    """The declaration with the column that tells a table's models apart, where none is called `model`.

    A name such as `method` counts only once the id is known, and where it tells rows of one id apart.
    """
    data = declaration.data
    if data.has("model") or data.layout == "wide" or any(table.model or table.find(data.model) for table in tables):
        return declaration
    first, ids = tables[0], [] if data.pair_by_row else data.id
    found = _named(declaration, tables, _MODEL)
    # Files that each hold one model go on naming it, as two runs of one model must.
    if len(found) == 1 and _distinct(peek_at(first, found)) == 1 and (len(tables) > 1 or declaration.claims):
        return declaration
    if not found and ids and all(map(first.find, ids)) and (found := _named(declaration, tables, _PERHAPS_MODEL)):
        keys = [*ids, *filter(first.find, filter(None, [data.repeat]))]
        alone = _distinct(peek_at(first, keys))
        found = [name for name in found if _distinct(peek_at(first, [*keys, name])) > alone]
    if len(found) != 1:
        return declaration
    notes.append(f"The column {found[0]!r} names the model. If another does, give it with --model.")
    return declaration.but(data=data.but(model=found[0]))


def id_by_values(declaration: Declaration, tables: Sequence[SourceTable], peek_at: PeekAt) -> list[str] | None:
    """The column that names an observation, or none at all where a lone table plainly has a row for each."""
    data, first = declaration.data, tables[0]
    runs = [name for name in (data.model, data.repeat) if name and first.find(name)]
    # A row's number pairs models only by their order, which must be asked for.
    methods = _named(declaration, tables, _PERHAPS_MODEL)
    is_one_model = len(tables) == 1 and not runs and not methods
    for pattern in [_DATE, *_OBSERVATIONS, _ANY_ID, *[_ROW_NUMBER] * is_one_model]:
        for name in _named(declaration, tables, pattern):
            values = peek_at(first, [name, *runs])
            # `time` may be the seconds that a row took. With no truth beside it, `date` may be when a row was run.
            is_fit = pattern is not _DATE or (_is_label(values[name]) and truth_among(first.names) is not None)
            if is_fit and _names_rows(values, name):
                return [name]
    groups = _groups(declaration, first, peek_at)
    uneven = [name for name, values in groups.items() if not _is_even(values)]
    for name in (name for pattern in _OBSERVATIONS for name in _named(declaration, tables, pattern)):
        # The other column is then found to name the model, or is shown as what the duplicates differ in.
        others = [other for other in groups if other not in (name, *uneven)] if name not in uneven else []
        tried = ([*dict.fromkeys([name, other, *runs, *methods])] for other in others[:_MOST_COLUMNS_TRIED])
        if name not in methods and any(_names_rows(peek_at(first, columns), name) for columns in tried):
            return [name]
    # As the id, a column with a row of totals is refused for that.
    if summed := [name for name in uneven if _has_summary(groups[name])]:
        return summed[:1] if is_one_model else None
    is_named = any(_NOT_ONE_SAMPLE.fullmatch(word) for name in groups for word in name_words(name))
    # The first rows of a large table may all be of one run.
    rows = sum(part.rows for part in first.parts)
    is_seen = rows <= _FEW_ROWS or all(len(values) >= _EVEN * rows for values in groups.values())
    return [] if is_one_model and is_seen and not is_named and len(uneven) == len(groups) else None


def _groups(declaration: Declaration, table: SourceTable, peek_at: PeekAt) -> dict[str, pa.Array]:
    """The first rows of each column of text, dates or whole numbers that is no loss, truth or prediction."""
    free = unused(declaration, {name.strip(): None for name in table.names if not is_unnamed(name)})
    known = (truth_among(free), *declaration.data.predicted)
    free = [name for name in free if not (name in known or usual_loss(name) or is_named_as_prediction(name))]
    return {name: values for name, values in (peek_at(table, free) if free else {}).items() if _is_label(values)}


def _is_label(values: pa.Array) -> bool:
    if pa.types.is_floating(values.type):
        return all(value is None or not value % 1 > 0 for value in values.to_pylist())
    return not pa.types.is_nested(values.type) and not pa.types.is_boolean(values.type)


def _names_rows(values: Mapping[str, pa.Array], name: str) -> bool:
    own = values[name]
    return not own.null_count and _distinct({name: own}) > 1 and _distinct(values) == len(own)


def _has_summary(values: pa.Array) -> bool:
    return _distinct({"": values}) > len(values) / 2 and summary_id(as_text(values), is_whole_id=True) is not None


def _is_even(values: pa.Array) -> bool:
    """Whether it has several values, which all recur about equally often."""
    counts = Counter(map(repr, values.to_pylist())).values()
    return len(counts) > 1 and min(counts) >= max(2, _EVEN * max(counts))


def _named(declaration: Declaration, tables: Sequence[SourceTable], pattern: re.Pattern[str]) -> list[str]:
    """The columns of every table that have no role yet, hold plain values, and have such a name."""
    taken = {folded(name) for _, name in declared_columns(declaration)} | {folded(declaration.data.model)}
    return [
        name.strip()
        for name, holds in tables[0].columns
        if (holds != "other" or pattern is _DATE) and folded(name) not in taken
        if pattern.fullmatch("_".join(name_words(name)))
        if all(table.find(name) for table in tables)
    ]


def _distinct(columns: Mapping[str, pa.Array]) -> int:
    return len(set(zip(*(map(repr, values.to_pylist()) for values in columns.values()), strict=True)))
