"""The changes of each claim that has them: as the report gives them, and as a table of all that differ."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa

from lossaudit.claims.changes.paired import ModelPair
from lossaudit.claims.changes.reducers import ChangeSums, ChangeTally, GatherChanges, TallyChanges
from lossaudit.claims.changes.shown_text import ShownText
from lossaudit.claims.judgement import Judgement
from lossaudit.claims.types import type_of
from lossaudit.loaders.columns.buffers import constant, from_numpy
from lossaudit.report.model import ChangedRow, Changes, SliceChange
from lossaudit.scan.pairing.table_index import TableIndex
from lossaudit.scan.reducers.reducer import Summaries
from lossaudit.spec.array_types import Floats
from lossaudit.spec.declaration import Claim

ASK_FOR_CHANGES = "--format changes lists them all"
_OWN_COLUMNS = ("claim", "value", "than_value", "difference")
# A whole difference this small beside its slices' parts is rounding, and has no shares.
_CANCELLED = 1e-9
_MOST_AHEAD = 2


def pair_of(judgement: Judgement, table_index: TableIndex) -> ModelPair | None:
    """The two models that a claim concludes something about, where no fault keeps their rows from being compared."""
    if judgement.fault or type_of(judgement.claim).is_about_printed_results:
        return None
    return ModelPair.of(judgement.claim, table_index.plan)


def ask_ahead(claims: Sequence[Claim], table_index: TableIndex, summaries: Summaries) -> None:
    """Tally a few claims' changes in the next pass. That saves a pass where one fails."""
    compared = (claim for claim in claims if claim.than and not type_of(claim).is_about_printed_results)
    if len(few := list(islice(compared, _MOST_AHEAD + 1))) <= _MOST_AHEAD:
        summaries.ask(TallyChanges(pair) for claim in few if (pair := ModelPair.of(claim, table_index.plan)))


def worse_observations(pair: ModelPair, summaries: Summaries) -> int:
    return int(ChangeSums(*summaries[TallyChanges(pair)].sums[None]).worse.sum())


class ClaimChanges:
    def __init__(self, judgements: Sequence[Judgement], table_index: TableIndex, summaries: Summaries) -> None:
        self._table_index, self._summaries = table_index, summaries
        wanted = (each for each in judgements if each.claim.lists_changes or each.verdict != "supported")
        self._pairs = {each.id: pair for each in wanted if (pair := pair_of(each, table_index))}
        summaries.ask(map(TallyChanges, self._pairs.values()))

    def reports(self, text: ShownText) -> dict[str, Changes]:
        """By the claim's id."""
        tallies = {pair: self._summaries[TallyChanges(pair)] for pair in self._pairs.values()}
        texts = text.read({(pair, row.labels) for pair, tally in tallies.items() for row in tally.worst})
        reports = {}
        for pair, tally in tallies.items():
            whole = ChangeSums(*tally.sums[None])
            worst = [
                ChangedRow(
                    id=dict(zip(self._table_index.plan.id_columns, row.labels, strict=True)),
                    value=value,
                    than_value=than_value,
                    shown=texts.get((pair, row.labels), {}),
                )
                for row in tally.worst
                for value, than_value in [pair.as_shown(np.array([row.value, row.than_value])).tolist()]
            ]
            reports[pair] = Changes(
                observations=int(whole.observations.sum()),
                better=int(whole.better.sum()),
                worse=int(whole.worse.sum()),
                not_compared=tally.not_compared,
                measure=pair.measure,
                worst=worst,
                slices=list(self._slices(pair, tally)),
            )
        return {claim: reports[pair] for claim, pair in self._pairs.items()}

    @property
    def size(self) -> int:
        """How many rows `table` has."""
        sums = (ChangeSums(*self._summaries[TallyChanges(pair)].sums[None]) for pair in self._pairs.values())
        return int(sum((each.better + each.worse).sum() for each in sums))

    def table(self) -> pa.Table:
        """For each claim, every observation that differs, in the order of their ids."""
        self._summaries.ask(map(GatherChanges, self._pairs.values()))
        parts = []
        for claim, pair in self._pairs.items():
            ids, values = self._summaries[GatherChanges(pair)]
            part = _changes_table(claim, ids, pair.as_shown(values))
            parts.append(part.sort_by([(name, "ascending") for name in part.column_names[1:-3]]))
        return pa.concat_tables(parts) if parts else _no_changes(self._table_index.plan.id_columns)

    def _slices(self, pair: ModelPair, tally: ChangeTally) -> Iterator[SliceChange]:
        group_weights = ChangeSums(*tally.sums[None]).weight
        by_column: dict[str | None, Floats] = {}
        with np.errstate(all="ignore"):
            for column, sums in tally.sums.items():
                # Each group of a macro average has the same total weight.
                scaled = np.concatenate([sums[:3], np.where(group_weights > 0, sums[3:] / group_weights, 0)])
                by_column[column or pair.view.macro] = scaled.sum(axis=1 if column else 2)
        for column in filter(by_column.__contains__, self._table_index.plan.data.slices):
            yield from _slices_of(pair, column, self._table_index.values[column], ChangeSums(*by_column[column]))


def _slices_of(pair: ModelPair, column: str, values: Sequence[str], sums: ChangeSums) -> Iterator[SliceChange]:
    """A metric of the whole table is no sum over slices, so they have counts alone."""
    is_mean = pair.loss.metric.has_rows
    with np.errstate(all="ignore"):
        whole, differences = sums.difference.sum(), sums.difference / sums.weight
        has_shares = is_mean and abs(whole) > _CANCELLED * np.abs(sums.difference).sum()
    harms = pair.loss.worse_sign * sums.difference if is_mean else sums.worse - sums.better
    for at in np.argsort(-harms, kind="stable"):
        if sums.observations[at]:
            yield SliceChange(
                column=column,
                value=values[at],
                observations=int(sums.observations[at]),
                better=int(sums.better[at]),
                worse=int(sums.worse[at]),
                difference=differences[at] if is_mean and not math.isnan(differences[at]) else None,
                share=sums.difference[at] / whole if has_shares else None,
            )


def _no_changes(id_columns: Sequence[str]) -> pa.Table:
    return _changes_table("", pa.table({name: pa.nulls(0, pa.string()) for name in id_columns}), np.zeros((2, 0)))


def _changes_table(claim: str, ids: pa.Table, values: Floats) -> pa.Table:
    id_columns: Mapping[str, pa.ChunkedArray] = {
        f"id.{name}" if name in _OWN_COLUMNS else name: ids[name] for name in ids.column_names
    }
    numbers = dict(zip(_OWN_COLUMNS[1:], map(from_numpy, [*values, values[0] - values[1]]), strict=True))
    return pa.table({"claim": constant(claim, values.shape[1]).cast(pa.string()), **id_columns, **numbers})


class ChangesFile:
    """Takes the table of changes while an audit has the rows at hand, unless it has more than `most_rows`."""

    def __init__(self, place: str = "changes.parquet", most_rows: float = math.inf) -> None:
        self.where_to_find, self._most_rows = f"{place} lists them all", most_rows
        # None where it was too large.
        self.table: pa.Table | None = _no_changes(())

    def gather(self, changes: ClaimChanges) -> None:
        self.table = changes.table() if changes.size <= self._most_rows else None
