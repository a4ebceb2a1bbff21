"""Runs as long tables that all have the same columns.

They are `task`, `id`, `epoch`, `error`, `doc_hash`, `cluster` and one for each score. `cut_off` is 1 where the output
stopped at the token limit, and empty where the log does not say. Where no answer could be extracted for some row of a
score, `SCORE no answer` is 1 on those rows.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from lossaudit.loaders.columns.buffers import from_numpy, from_texts
from lossaudit.loaders.columns.labels import as_text
from lossaudit.loaders.formats.memory import arrow_table
from lossaudit.loaders.harness.matching import LoggedRun
from lossaudit.loaders.harness.runs import CUT_OFF, OUTPUT, REFERENCES, Run, no_answer_column
from lossaudit.loaders.table import SourceTable, folded

_LABELS = ("model", "task", "id", "epoch", "error", "doc_hash", "cluster", CUT_OFF)
_MOST_SLICE_VALUES = 100

# By task and id.
ClusterById = Mapping[tuple[str, str], str]


def column_of(score: str) -> str:
    return f"{score},score" if folded(score) in _LABELS else score


def clusters_of(runs: Sequence[Run], twins: Mapping[str, str]) -> ClusterById:
    """A cluster that one log records holds for all. The rows of one question in twin tasks share a cluster."""
    twinned = {*twins, *twins.values()}
    recorded = {(twins.get(run.task, run.task), row.id): row.cluster for run in runs for row in run.rows if row.cluster}
    return {
        (run.task, id): f"{task}/{recorded.get((task, id), id)}"
        for run in (runs if recorded or twins else ())
        for task in [twins.get(run.task, run.task)]
        for id in run.questions
        if run.task in twinned or (task, id) in recorded
    }


def metadata_columns(
    runs: Sequence[Run], scores: Iterable[str], declared: Iterable[str]
) -> tuple[dict[str, str], list[str]]:
    """The key of the metadata behind each column that is declared or could slice, and those that could slice."""
    values: dict[str, set[str]] = defaultdict(set)
    for run in runs:
        for row in run.rows:
            for key, value in row.metadata.items():
                values[key].add(value)
    taken, wanted = {*_LABELS, *map(folded, scores)}, set(map(folded, declared))
    most = min(_MOST_SLICE_VALUES, sum({run.task: len(run.questions) for run in runs}.values()) // 2)
    columns, slices = {}, []
    for key, own in values.items():
        in_full = f"metadata.{key}"
        name = in_full if folded(key) in taken or folded(in_full) in wanted else key
        taken.add(folded(name))
        if could_slice := 1 < len(own) <= most:
            slices.append(name)
        if could_slice or folded(name) in wanted:
            columns[name] = key
    return columns, slices


def as_tables(
    logs: Sequence[LoggedRun], scores: Sequence[str], clusters: ClusterById, metadata: Mapping[str, str]
) -> list[SourceTable]:
    unanswered = {score for log in logs for row in log.run.rows for score in row.unanswered}
    has_segments = any(row.segment for log in logs for row in log.run.rows)
    tables = []
    for table, run, _ in logs:
        rows, present = run.rows, set(run.scores)
        absent = from_numpy(np.full(len(rows), np.nan))
        columns = {
            "id": from_texts([row.id for row in rows]),
            "epoch": from_numpy(np.array([row.repeat for row in rows], np.int64)),
            "error": _optional([row.error for row in rows]),
            "doc_hash": _optional([row.fingerprint for row in rows]),
            "cluster": from_texts([clusters.get((run.task, row.id)) or f"{run.task}/{row.id}" for row in rows]),
            CUT_OFF: _numbers([row.cut_off for row in rows]),
        }
        columns |= {name: _optional([row.metadata.get(key) for row in rows]) for name, key in metadata.items()}
        if has_segments:
            references, outputs = zip(*(row.segment or (None, None) for row in rows), strict=True)
            columns |= {REFERENCES: pa.array(references, pa.list_(pa.string())), OUTPUT: pa.array(outputs, pa.string())}
        for name in scores:
            columns[column_of(name)] = _numbers([row.scores.get(name) for row in rows]) if name in present else absent
            if name in unanswered:
                columns[no_answer_column(column_of(name))] = _numbers([name in row.unanswered for row in rows])
        stored = arrow_table(pa.table(columns), table.name, table.format, table.file)
        tables.append(replace(stored, model=run.model, constants={**table.constants, "task": run.task}))
    return tables


def _numbers(values: Sequence[float | None]) -> pa.Array:
    return from_numpy(np.array(values, float))


def _optional(texts: Sequence[str | None]) -> pa.Array:
    if not any(texts):
        return pa.nulls(len(texts), pa.string())
    return as_text(from_texts([text or "" for text in texts]))
