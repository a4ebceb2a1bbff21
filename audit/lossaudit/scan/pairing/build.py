"""A partition's rows as blocks."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from lossaudit.loaders.columns.buffers import from_numpy
from lossaudit.scan.pairing import keys
from lossaudit.scan.pairing.agreement import agree_on_labels, agree_on_place, agree_on_weights
from lossaudit.scan.pairing.block import Block, Dispute, Repeats
from lossaudit.scan.pairing.labels import NO_LABEL, encode, first_equals, word_codes
from lossaudit.scan.pairing.layout import Layout, cut_to_size, lay_out, parts_needed
from lossaudit.scan.pairing.lost_rows import borrow_weights, without_values
from lossaudit.scan.pairing.matrices import Matrices
from lossaudit.scan.pairing.table_index import TableIndex
from lossaudit.scan.pairing.weights import with_zeros_counted
from lossaudit.scan.shuffling.fragment import Fragment, column_of, joined
from lossaudit.spec.array_types import Floats, Ints
from lossaudit.spec.catalogue.columns import FIRST_TEXT_CODE

# Text keeps 15 digits of a double at least, and sums over repeats lose a few more bits.
_LEAST_ROUNDING = 1e-13
# Each model's run may have worked out a scale for itself, and written it with six digits.
_SCALE_ROUNDING = 1e-5


def build_blocks(fragments: Sequence[Fragment], table_index: TableIndex) -> Iterator[Block]:
    cluster = table_index.plan.data.unit_column
    for layout in lay_out(fragments, table_index):
        units = None
        if cluster is not None and parts_needed(layout) > 1:
            codes, _ = encode(column_of(layout.fragments, keys.label(cluster)))
            units = layout.least(layout.split(codes))
        yield from map(_build, cut_to_size(layout, units))


def cluster_of_rows(
    fragments: Sequence[Fragment], table_index: TableIndex
) -> Iterator[tuple[pa.RecordBatch, pa.Array]]:
    """A partition's rows in parts, with the cluster that each row's observation belongs to."""
    id_key = keys.id(table_index.plan.id_columns[0])
    for part in (part for layout in lay_out(fragments, table_index) for part in cut_to_size(layout, None)):
        codes, labels = part.place_labels(keys.label(table_index.plan.data.unit_column or ""))
        by_observation, _ = _places(codes, part.repeats)
        clusters = labels.take(from_numpy(part.of_rows(by_observation)))
        yield joined([fragment.spelled_out(id_key) for fragment in part.fragments]), clusters


def _build(layout: Layout) -> Block:
    table_index, repeats, data = layout.table_index, layout.repeats, layout.table_index.plan.data
    matrices, dictionaries = _matrices(layout)

    def rounding(key: str) -> float:
        return max(2 * table_index.column_rounding(key).max(), _LEAST_ROUNDING)

    disputes: dict[str, Dispute | None] = {}
    for column in data.same:
        disputes[column] = agree_on_labels(matrices[keys.label(column)], repeats)
    if data.outcome is not None:
        outcomes = matrices.pop(keys.OUTCOME)
        # Codes of text labels are whole numbers so large that any relative rounding would merge some.
        is_text = np.fmax.reduce(outcomes, axis=None) >= FIRST_TEXT_CODE
        disputes[data.outcome] = agree_on_labels(outcomes, repeats, 0 if is_text else rounding(keys.OUTCOME))
    for column in table_index.plan.scale_columns:
        key = keys.number(column)
        disputes[column] = agree_on_labels(matrices[key], repeats, max(rounding(key), _SCALE_ROUNDING))
    consensus, losses = {}, table_index.plan.losses.values()
    for column in sorted(filter(None, {data.weight, *(loss.per for loss in table_index.plan.row_losses)})):
        key, is_weight = keys.number(column), column == data.weight
        weighed = [loss for loss in losses if is_weight or loss.per == column]
        if (is_lost := without_values(matrices, weighed, 2) & (layout.copies <= 1)).any():
            is_due = True if repeats is None else table_index.has_run[:, repeats.run]
            matrices[key] = borrow_weights(matrices[key], is_lost, is_due, is_denominator=not is_weight)
        if not is_weight:
            sources = (keys.source(loss) for loss in weighed if loss.column or loss.from_predictions)
            matrices[key] = with_zeros_counted(matrices[key], [matrices[each] for each in sources])
        consensus[column], disputes[column] = agree_on_weights(matrices[key], repeats, rounding(key))
    groups: dict[str, Ints] = {}
    clusters = None
    for column in table_index.plan.group_columns:
        groups[column], disputes[column] = _group_codes(layout, column, matrices)
    if data.unit_column is not None:
        clusters, disputes[data.unit_column] = _places(matrices[keys.label(data.unit_column)], repeats)
    found = {column: dispute for column, dispute in disputes.items() if dispute is not None}
    return Block(
        table_index, layout.ids, layout.copies, matrices, repeats, groups, clusters, found, consensus, dictionaries
    )


def _matrices(layout: Layout) -> tuple[Matrices, dict[str, pa.Array]]:
    """The matrices by key, and by column what the codes in those of labels stand for."""
    matrices = Matrices()
    dictionaries: dict[str, pa.Array] = {}
    for key in layout.fragments[0].rows.column_names:
        if keys.holds_labels(key):
            matrices[key], dictionaries[keys.user_column(key)] = layout.place_labels(key)
        elif keys.holds_numbers(key):
            matrices[key] = layout.place([fragment.numbers(key) for fragment in layout.fragments])
    return matrices, dictionaries


def _group_codes(layout: Layout, column: str, matrices: Mapping[str, Floats]) -> tuple[Ints, Dispute | None]:
    """Each observation's place in `TableIndex.values`. A matrix is made only if some rows disagree."""
    places = layout.table_index.places[column]
    chunks = column_of(layout.fragments, keys.group(column))
    twins = first_equals(chunks)
    distinct = {twin: word_codes(chunks[twin], places) for twin in set(twins)}
    codes = [distinct[twin] for twin in twins]
    by_fragment = list(zip(layout.observations, codes, strict=True))
    groups = np.empty(layout.ids.num_rows, np.intp)
    for observations, own in by_fragment:
        groups[observations] = own
    if all(np.array_equal(groups[observations], own) for observations, own in by_fragment):
        return groups, None
    matrix = layout.place(codes)
    # A row with neither a value nor a label has no say.
    is_lost = without_values(matrices, layout.table_index.plan.losses.values(), 2)
    matrix[is_lost & (matrix == places.get(NO_LABEL, -1))] = np.nan
    return _places(matrix, layout.repeats, layout.least(codes))


def _places(codes: Floats, repeats: Repeats | None, otherwise: Ints | int = 0) -> tuple[Ints, Dispute | None]:
    """`otherwise` stands in where an observation has only duplicated or lost rows."""
    usual, dispute = agree_on_place(codes, repeats)
    return np.where(np.isnan(usual), otherwise, usual).astype(np.intp), dispute
