"""The columns by which rows may be related: those that are declared, and those whose names or values say so."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from lossaudit.errors import AuditError
from lossaudit.loaders.columns.buffers import from_numpy, from_texts
from lossaudit.loaders.columns.dates import as_times, could_be_day_first, date_format, may_be_a_date, two_spellings
from lossaudit.loaders.completing.cluster_names import ID, QUESTION, QUESTION_ID, SOURCE, fits_name, is_named_as_cluster
from lossaudit.loaders.table import folded
from lossaudit.spec.plan import Plan
from lossaudit.words import name_words

# By column, some of its labels. Those of dates come from the same rows.
Examples = Mapping[str, Sequence[Any]]

_FIXED_GROUP = re.compile(
    "(.+ )?(task|subtask|subject|dataset|benchmark|suite|scenario|category|subcategory|domain|topic|language|lang"
    "|subset|split|fold|difficulty|level|config|variant|condition)( name| type| id)?"
)
# Fixed groups that put the same questions in another way.
_VERSION = re.compile("(.+ )?(language|lang|variant|condition)( name| type| id)?")
_HORIZON = re.compile(f"h|fh|(.+ )?(horizon|steps?|lead|ahead)( time| days?| hours?| ahead)?{ID}?")
_TIME = re.compile(
    f"t|ds|(.+ )?(date|datetime|time|timestamp|timestep|hour|day|week|month|quarter|period|cutoff|origin){ID}?"
)
_FOLD = re.compile(f"((cv|k|outer|test) ?)?fold{ID}?|(cv )?split{ID}?")
_FOLD_LABEL = re.compile(r"fold[ _-]?\d+([ ._-]rep\d+)?", re.IGNORECASE)
_REPETITION = re.compile(f"(cv )?(repeat|repetition|rep|iteration|run|seed|trial){ID}?")
_SAMPLING = re.compile("sample|attempt|epoch")
_CALENDAR = ("hour", "day", "week", "month", "quarter", "year")
_EXAMPLES_AT_ONCE = 128
# Fewer cannot show how long a change lasts, and fewer years are more often the editions of a test.
FEWEST_TIMES = 8


@dataclass(frozen=True)
class RelatedColumns:
    """Only the rows can tell whether an inferred cluster repeats, and so whether it is one."""

    time: str | None = None
    # As `as_times` takes it.
    time_format: str | None = None
    could_be_day_first: bool = False
    # Besides the first declared one, which is the unit.
    clusters: tuple[str, ...] = ()
    # The parts of the id that tell folds apart, with the fold's own number last.
    folds: tuple[str, ...] = ()
    # Those of the clusters whose numbers may start again in each of the `tasks`. Only a repeat within one counts.
    counters: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()


def examples_of(plan: Plan, column: str, labels: pa.Array) -> list[Any]:
    """One label; or where they could be times or counters, the first few and some that are evenly spaced."""
    if not (first := labels[:1].to_pylist()):
        return first
    may_count = _are_numbers(first) and is_named_as_cluster(column)
    if not (may_count or column == plan.data.time or is_named_as_time(column) or may_be_a_date(first[0])):
        return first
    start = np.arange(min(len(labels), _EXAMPLES_AT_ONCE))
    spaced = np.linspace(0, len(labels) - 1, len(start)).astype(np.intp)
    return labels.take(from_numpy(np.union1d(start, spaced))).to_pylist()


def is_named_as_time(column: str) -> bool:
    return (fits_name(_TIME, column) or folded(column) == "year") and not fits_name(_HORIZON, column)


def is_named_as_fold(column: str) -> bool:
    return fits_name(_FOLD, column)


def telling_columns(plan: Plan, columns: Sequence[str]) -> tuple[str, ...]:
    """Those that may be clusters by their names, and the tasks within which one of them may only count the rows."""
    named = _named_clusters(plan, columns)
    may_count = any(_is_named_as_counter(name) and name not in plan.data.id for name in named)
    return (*named, *(_tasks(plan, columns) if may_count else ()))


def related_columns(plan: Plan, examples: Examples) -> RelatedColumns:
    """`examples` covers the id, the declared time, and the `telling_columns`."""
    data = plan.data
    if not plan.is_sample:
        return RelatedColumns()
    ids = [name for name in data.id if name in examples]
    formats = {name: date_format(_given(examples, name)) for name in (*ids, data.time or "")}
    for name in ids if data.time is None else ():
        if is_named_as_time(name) and not formats[name] and (mixed := two_spellings(_given(examples, name))):
            raise AuditError(
                f"The column {name!r} has dates in several spellings, such as {mixed[0]!r} and {mixed[1]!r}, so their "
                "order is not plain. Write them all as in 2024-01-31; or, if nearby rows are independent, set "
                "data.time = false."
            )
    dates = {name: when for name in ids if (when := _usual_time(name, _given(examples, name), formats[name]))}
    time = max(dates, key=dates.__getitem__, default=None) if data.time is None else data.time or None
    format = formats.get(time or "")
    is_ambiguous = could_be_day_first(_given(examples, time or ""), format)
    related = RelatedColumns(time, format, is_ambiguous, tuple(data.clusters[1:]), _fold_columns(plan, examples))
    if data.cluster is not None:
        return related

    others = [name for name in ids if name not in dates and name != time and not fits_name(_HORIZON, name)]
    if dates or time in ids:
        parts = [name for name in others if not _is_fixed(plan, name)]
    else:
        parts = [] if related.folds else _repeated_parts(plan, others)
    named = _named_clusters(plan, list(examples))
    numbered = [name for name in named if name not in parts and _are_numbers(_given(examples, name))]
    tasks = _tasks(plan, [name for name in examples if _given(examples, name)])
    counters = [name for name in numbered if tasks and _is_named_as_counter(name)]
    # A `question` of numbers may be a kind of question. A counter that completes the id cannot repeat within a task.
    spared = [name for name in numbered if fits_name(QUESTION, name)]
    spared += [name for name in counters if set(ids) - set(tasks) == {name}]
    named = [name for name in named if name not in spared]
    return replace(related, clusters=tuple(dict.fromkeys([*parts, *named])), counters=tuple(counters), tasks=tasks)


def _named_clusters(plan: Plan, columns: Sequence[str]) -> list[str]:
    data = plan.data
    if data.cluster is not None or not plan.is_sample:
        return []
    taken = {*_with_roles(plan), *_declared_groups(plan)}
    return [name for name in columns if name not in taken and is_named_as_cluster(name) and (name,) != plan.id_columns]


def _with_roles(plan: Plan) -> set[object]:
    data = plan.data
    taken = {data.model, data.repeat, data.weight, *data.failed_values, data.outcome, *data.predicted, data.time}
    return taken | {name for loss in plan.losses.values() for name in (loss.column, loss.per)}


def _is_named_as_counter(column: str) -> bool:
    """Harnesses count the rows of each task from 0, as `doc_id` or `question_id`."""
    return name_words(column) == ["doc", "id"] or fits_name(QUESTION_ID, column)


def _tasks(plan: Plan, columns: Sequence[str]) -> tuple[str, ...]:
    """The fixed groups that each have questions of their own."""
    fixed = (name for name in columns if _is_named_as_fixed(name) or (name in plan.data.id and _is_fixed(plan, name)))
    return tuple(name for name in fixed if name not in _with_roles(plan) and not fits_name(_VERSION, name))


def _repeated_parts(plan: Plan, ids: Sequence[str]) -> list[str]:
    """Where the id holds the number of a seed or a trial: the parts that say what was repeated."""
    repeated = [name for name in ids if not fits_name(_REPETITION, name, _SAMPLING)]
    # A `run` may be a batch of other items, whose numbers start again. A user who puts it in the id says that it is.
    if all(name in repeated or name_words(name)[0] == "run" for name in ids):
        return []
    # In code benchmarks, a `task_id` is one problem.
    problems = [name for name in repeated if name_words(name) == ["task", "id"] and name not in _declared_groups(plan)]
    return [name for name in repeated if not _is_fixed(plan, name)] or problems


def _fold_columns(plan: Plan, examples: Examples) -> tuple[str, ...]:
    data = plan.data
    labelled = [name for name in data.id if any(_FOLD_LABEL.fullmatch(str(label)) for label in _given(examples, name))]
    folds = [name for name in data.id if is_named_as_fold(name) or name in labelled]
    others = [name for name in data.id if name not in folds and not _is_fixed(plan, name)]
    is_only_a_fold = bool(folds) and all(fits_name(_REPETITION, name) for name in others)
    if data.folds is False or not (data.folds or is_only_a_fold):
        return ()
    # Beside anything else, a split is a part of the data, such as the test set.
    if not data.folds and len(data.id) > 1 and not any("fold" in folded(name) for name in folds):
        return ()
    return (*others, *sorted(folds, key=lambda name: "fold" in folded(name))) or tuple(data.id)


def _usual_time(column: str, labels: Sequence[Any], format: str | None) -> tuple[bool, bool, int, float] | None:
    """What ranks a column of times as the latest; None for any other column. Of a day and an hour, it is the day."""
    if not labels or (format is None and not is_named_as_time(column)):
        return None
    times = as_times(from_texts([str(label) for label in labels]), format)
    if np.isnan(times).any() or (folded(column) == "year" and len(set(labels)) < FEWEST_TIMES):
        return None
    is_part_of_a_date = format is None and len(set(labels)) >= FEWEST_TIMES and folded(column) in _CALENDAR
    length = _CALENDAR.index(folded(column)) if is_part_of_a_date else 0
    return format is not None, len(set(labels)) > 1, length, float(times.mean())


def _are_numbers(labels: Sequence[Any]) -> bool:
    return bool(labels) and all(str(label).isdigit() for label in labels)


def _given(examples: Examples, column: str) -> list[Any]:
    return [label for label in examples.get(column, ()) if label is not None]


def _declared_groups(plan: Plan) -> Iterable[str]:
    """A claim's `where` is none: asking about one user leaves the users of other claims a sample."""
    data, claims = plan.data, plan.declaration.claims
    of_claims = (name for claim in claims for name in (claim.each, claim.macro))
    return filter(None, (*data.slices, data.macro, *data.where, *of_claims))


def _is_fixed(plan: Plan, column: str) -> bool:
    return _is_named_as_fixed(column) or column in _declared_groups(plan)


def _is_named_as_fixed(column: str) -> bool:
    return (fits_name(_FIXED_GROUP, column) and not fits_name(SOURCE, column)) or is_named_as_fold(column)
