"""A partition's rows as blocks."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from lossaudit.align import keys
from lossaudit.align.agreement import agree, agree_on_labels, agree_on_place
from lossaudit.align.block import Block, Dispute, Repeats
from lossaudit.align.fragment import Fragment, column_of, joined
from lossaudit.align.frame import Frame
from lossaudit.align.labels import encode, word_codes
from lossaudit.align.layout import Layout, cut_to_size, lay_out, parts_needed
from lossaudit.arrays import Floats, Ints
from lossaudit.buffers import from_numpy

# Text keeps 15 digits of a double at least, and sums over repeats lose a few more bits.
_LEAST_ROUNDING = 1e-13


def build_blocks(fragments: Sequence[Fragment], frame: Frame) -> Iterator[Block]:
    cluster = frame.plan.data.cluster
    for layout in lay_out(fragments, frame):
        units = None
        if cluster is not None and parts_needed(layout) > 1:
            units = layout.least(layout.split(encode(column_of(layout.fragments, keys.label(cluster)))[0]))
        yield from map(_build, cut_to_size(layout, units))


def cluster_of_rows(fragments: Sequence[Fragment], frame: Frame) -> Iterator[tuple[pa.RecordBatch, pa.Array]]:
    """A partition's rows in parts, with the cluster that each row's observation belongs to."""
    id_key = keys.id(frame.plan.id_columns[0])
    for part in (part for layout in lay_out(fragments, frame) for part in cut_to_size(layout, None)):
        codes, labels = part.place_labels(keys.label(frame.plan.data.cluster or ""))
        clusters = labels.take(from_numpy(part.of_rows(_places(codes, part.repeats)[0])))
        yield joined([fragment.spelled_out(id_key) for fragment in part.fragments]), clusters


def _build(layout: Layout) -> Block:
    frame, fragments, repeats = layout.frame, layout.fragments, layout.repeats
    data = frame.plan.data
    matrices: dict[str, Floats] = {}
    dictionaries: dict[str, pa.Array] = {}
    for key in fragments[0].rows.column_names:
        if key.startswith(keys.label("")):
            matrices[key], dictionaries[key.removeprefix(keys.label(""))] = layout.place_labels(key)
        elif keys.holds_numbers(key):
            matrices[key] = layout.place([fragment.numbers(key) for fragment in fragments])

    def rounding(key: str) -> float:
        return max(2 * frame.column_rounding(key).max(), _LEAST_ROUNDING)

    disputes: dict[str, Dispute | None] = {}
    for column in data.same:
        disputes[column] = agree_on_labels(matrices[keys.label(column)], repeats)
    if data.outcome is not None:
        outcomes = matrices.pop(keys.OUTCOME)
        # Codes of text labels are whole numbers so large that any relative rounding would merge some.
        is_text = np.fmax.reduce(outcomes, axis=None) >= 2**52
        disputes[data.outcome] = agree_on_labels(outcomes, repeats, 0 if is_text else rounding(keys.OUTCOME))
    consensus = {}
    for column in sorted(filter(None, {data.weight, *(loss.per for loss in frame.plan.row_losses)})):
        weights = mean_weights(matrices[keys.number(column)], repeats)
        consensus[column], disputes[column] = agree(weights, rounding(keys.number(column)))
    groups: dict[str, Ints] = {}
    clusters = None
    for column in frame.plan.group_columns:
        codes = [word_codes(words, frame.places[column]) for words in column_of(fragments, keys.group(column))]
        groups[column] = np.empty(layout.ids.num_rows, np.intp)
        for observations, own in zip(layout.observations, codes, strict=True):
            groups[column][observations] = own
        if not all(map(np.array_equal, (groups[column][each] for each in layout.observations), codes)):
            groups[column], disputes[column] = _places(layout.place(codes), repeats, layout.least(codes))
    if data.cluster is not None:
        clusters, disputes[data.cluster] = _places(matrices[keys.label(data.cluster)], repeats)
    found = {column: dispute for column, dispute in disputes.items() if dispute is not None}
    return Block(frame, layout.ids, layout.copies, matrices, repeats, groups, clusters, found, consensus, dictionaries)


def mean_weights(weights: Floats, repeats: Repeats | None) -> Floats:
    """By model and observation, the mean of the valid weights of its repeats; NaN where there is none."""
    valid = (weights >= 0) & (weights < np.inf)
    if repeats is None:
        return weights if valid.all() else np.where(valid, weights, np.nan)
    totals = np.add.reduceat(np.where(valid, weights, 0), repeats.starts, axis=1)
    with np.errstate(invalid="ignore"):
        return totals / np.add.reduceat(valid, repeats.starts, axis=1, dtype=float)


def _places(codes: Floats, repeats: Repeats | None, otherwise: Ints | int = 0) -> tuple[Ints, Dispute | None]:
    """`otherwise` stands in where an observation has only duplicated rows."""
    usual, dispute = agree_on_place(codes, repeats)
    return np.where(np.isnan(usual), otherwise, usual).astype(np.intp), dispute
