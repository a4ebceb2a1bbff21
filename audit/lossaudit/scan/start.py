"""Sets a scan up: where it runs, which columns it reads, and the scheduler of its passes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from lossaudit.loaders.dataset import OpenedDataset
from lossaudit.scan.executors.local import LocalScanner
from lossaudit.scan.executors.scanner import Progress, Scanner, plan_shuffle
from lossaudit.scan.pairing.table_index import TableIndex
from lossaudit.scan.preparing.hashes import MANY_ROWS
from lossaudit.scan.preparing.prepare import Columns, Preparation
from lossaudit.scan.preparing.related import telling_columns
from lossaudit.scan.preparing.splits import split_columns
from lossaudit.scan.reducers.counts import ObservationCounts
from lossaudit.scan.reducers.reducer import Reducer, Summaries
from lossaudit.spec.plan import Plan


def open_scanner(scheduler: str | None, progress: Progress) -> Scanner:
    """`scheduler` is the address of a Dask scheduler, or None for this machine's threads."""
    if scheduler is None:
        return LocalScanner(progress)
    from lossaudit.scan.executors.cluster import ClusterScanner

    return ClusterScanner(scheduler, progress)


def columns_of(reducers: Sequence[Reducer[Any, Any]]) -> Columns:
    wanted = [reducer.columns() for reducer in reducers]
    return Columns(
        numbers=tuple(column for each in wanted for column in each.numbers),
        labels=tuple(column for each in wanted for column in each.labels),
        grouped_by=tuple(column for each in wanted for column in each.grouped_by),
        readings=tuple(reading for each in wanted for reading in each.readings),
    )


def preparation_for(reducers: Sequence[Reducer[Any, Any]], plan: Plan, dataset: OpenedDataset) -> Preparation:
    columns = columns_of(reducers)
    columns = replace(columns, grouped_by=(*columns.grouped_by, *telling_columns(plan, dataset.columns)))
    has_many_rows = sum(piece.rows for piece in dataset.pieces) >= MANY_ROWS
    form = plan.data.prediction_is
    counts_predictions = form == "label" or (form != "value" and not dataset.declares_form)
    return Preparation(plan, columns, split_columns(plan, dataset.columns), has_many_rows, counts_predictions)


def summaries_of(scanner: Scanner, table_index: TableIndex) -> Summaries:
    summaries = Summaries(scanner.scan)
    if table_index.needs_observations:
        table_index.census.observations = int(summaries[ObservationCounts()].sum())
    return summaries


@contextmanager
def rescan(
    new_scanner: Callable[[], Scanner], dataset: OpenedDataset, preparation: Preparation, first: TableIndex, plan: Plan
) -> Iterator[tuple[TableIndex, Summaries]]:
    """Reads the tables again under another plan, with rows related as the `first` reading found them."""
    with closing(new_scanner()) as scanner:
        extra = replace(preparation.extra, readings=())
        again = replace(preparation, plan=plan, extra=extra, split_columns=(), counts_predictions=False)
        table_index = scanner.load(*plan_shuffle(again, dataset.pieces))
        table_index.relate_as(first)
        yield table_index, summaries_of(scanner, table_index)
