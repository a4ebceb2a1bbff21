"""Where each row of a partition goes in its matrices."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lossaudit.loaders.columns.buffers import from_numpy, pooled_floats, view
from lossaudit.scan.pairing import keys
from lossaudit.scan.pairing.block import Repeats
from lossaudit.scan.pairing.labels import encode, renumber, run_starts, word_codes
from lossaudit.scan.pairing.table_index import TableIndex
from lossaudit.scan.shuffling.fragment import Fragment, column_of, split_by
from lossaudit.spec.array_types import Floats, Ints

# Where models have few ids in common, a partition's matrices would be far larger than its rows. It is then cut up.
_MOST_CELLS = 2**22
_MOST_CELLS_PER_ROW = 2


@dataclass(frozen=True)
class Layout:
    fragments: Sequence[Fragment]
    table_index: TableIndex
    ids: pa.Table
    repeats: Repeats | None
    # For each fragment: its rows' observations, and their places in a flattened matrix.
    observations: Sequence[Ints | slice]
    cells: Sequence[Ints | slice]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.table_index.models), self.ids.num_rows if self.repeats is None else len(self.repeats.run)

    @cached_property
    def rows(self) -> int:
        return sum(len(fragment.rows) for fragment in self.fragments)

    @cached_property
    def copies(self) -> Ints:
        copies = np.zeros(math.prod(self.shape), np.uint8)
        for cells in self.cells:
            copies[cells] = 1
        if np.count_nonzero(copies) == self.rows:
            return copies.reshape(self.shape)
        every_cell = np.arange(len(copies))
        cells = np.concatenate([every_cell[cells] for cells in self.cells])
        return np.bincount(cells, minlength=len(copies)).reshape(self.shape)

    @property
    def has_duplicates(self) -> bool:
        """`copies` is counted in a wider type only then."""
        return self.copies.dtype != np.uint8

    def split(self, values: Floats | Ints) -> list[Floats | Ints]:
        """Something given for all rows, by fragment."""
        return _split(values, self.fragments)

    def place(self, parts: Sequence[Floats | Ints]) -> Floats:
        """Each fragment's values as one matrix, with NaN where the table has no row, or several.

        Bytes stay bytes where no NaN is needed.
        """
        depth = max(part.shape[1:] for part in parts)
        is_even = all(part.shape[1:] == depth for part in parts)
        is_full = is_even and self.copies.size == self.rows and not self.has_duplicates
        is_narrow = is_full and all(part.dtype == np.uint8 for part in parts)
        shape = self.copies.size, *depth
        matrix: Any = np.empty(shape, np.uint8) if is_narrow else pooled_floats(shape)
        if not is_full:
            matrix.fill(np.nan)
        for cells, part in zip(self.cells, parts, strict=True):
            target = matrix[:, : part.shape[1]] if depth else matrix
            # Casting while scattering is several times slower.
            target[cells] = part if isinstance(cells, slice) else part.astype(matrix.dtype, copy=False)
        if self.has_duplicates:
            matrix[self.copies.ravel() > 1] = np.nan
        return matrix.reshape(*self.shape, *depth)

    def place_labels(self, key: str) -> tuple[Floats, pa.Array]:
        """Codes as a matrix, and their labels. Codes rise with the labels, so they do not depend on row order."""
        codes, labels = encode(column_of(self.fragments, key))
        order = pc.sort_indices(labels)
        # The extra last entry serves the code −1 of a null.
        ranks = np.full(len(order) + 1, np.nan)
        ranks[view(order)] = np.arange(len(order))
        return self.place(self.split(ranks.take(codes))), labels.take(order)

    def of_rows(self, by_observation: Ints) -> Ints:
        """Something given for each observation, for each row."""
        return np.concatenate([by_observation[observations] for observations in self.observations])

    def least(self, parts: Iterable[Floats | Ints]) -> Ints:
        """By observation, the least of its rows' integers."""
        least = np.full(self.ids.num_rows, np.iinfo(np.int32).max, np.int32)
        for observations, part in zip(self.observations, parts, strict=True):
            np.minimum.at(least, np.r_[observations], part)
        return least


def lay_out(fragments: Sequence[Fragment], table_index: TableIndex) -> list[Layout]:
    """One layout for each range of ids, where stretches fill such ranges and no cluster spans them; else just one."""
    if all(fragment.stretch for fragment in fragments):
        layouts = [_of_stretches(overlapping, table_index) for overlapping in _overlapping(fragments)]
        keeps_clusters = len(layouts) == 1 or table_index.plan.data.unit_column is None
        if keeps_clusters and all(parts_needed(layout) == 1 for layout in layouts):
            return layouts
    return [_by_look_up(fragments, table_index)] if fragments else []


def cut_to_size(layout: Layout, units: Ints | None) -> Iterator[Layout]:
    """The layout in parts of a moderate size. Observations with one code in `units` stay together."""
    if (parts := parts_needed(layout)) == 1:
        yield layout
        return
    part_of = (np.arange(layout.ids.num_rows) if units is None else units) % parts
    pieces: defaultdict[int, list[Fragment]] = defaultdict(list)
    for fragment, observations in zip(layout.fragments, layout.observations, strict=True):
        for part_number, piece in split_by(fragment.rows, part_of[observations]).items():
            pieces[part_number].append(piece)
    for part_number in sorted(pieces):
        yield _by_look_up(pieces.pop(part_number), layout.table_index)


def parts_needed(layout: Layout) -> int:
    return math.ceil(math.prod(layout.shape) / max(_MOST_CELLS, _MOST_CELLS_PER_ROW * layout.rows))


def _overlapping(fragments: Sequence[Fragment]) -> list[list[Fragment]]:
    """Stretches in groups, each of which covers a range of ids that no other touches."""
    groups: list[list[Fragment]] = []
    end = None
    for fragment in sorted(fragments, key=_first_id):
        first_id = _first_id(fragment)
        if end is None or first_id >= end:
            groups.append([])
            end = first_id
        groups[-1].append(fragment)
        end = max(end, first_id + len(fragment.rows))
    return groups


def _first_id(fragment: Fragment) -> int:
    assert fragment.stretch
    return fragment.stretch.first_id


def _of_stretches(fragments: Sequence[Fragment], table_index: TableIndex) -> Layout:
    base = _first_id(fragments[0])
    spans = [(_first_id(each) - base, _first_id(each) - base + len(each.rows)) for each in fragments]
    width = max(end for _, end in spans)
    lines = [table_index.index[each.stretch.model] * width for each in fragments if each.stretch]
    ids = pa.Table.from_arrays(
        [from_numpy(np.arange(base, base + width, dtype=np.int64))], list(table_index.plan.id_columns)
    )
    cells = [slice(line + start, line + end) for line, (start, end) in zip(lines, spans, strict=True)]
    return Layout(fragments, table_index, ids, None, [slice(*span) for span in spans], cells)


def _by_look_up(fragments: Sequence[Fragment], table_index: TableIndex) -> Layout:
    names = table_index.plan.id_columns
    fragments = [fragment.spelled_out(keys.id(names[0])) for fragment in fragments]
    observation, ids = _number_observations(fragments, names)
    repeats, column, width = None, observation, ids.num_rows
    if table_index.plan.data.repeat is not None:
        repeats, column = _number_columns(fragments, table_index, observation)
        width = len(repeats.run)
    lines = {model: place * width for model, place in table_index.index.items()}
    models = column_of(fragments, keys.MODEL)
    cells = [
        word_codes(words, lines) + columns for words, columns in zip(models, _split(column, fragments), strict=True)
    ]
    return Layout(fragments, table_index, ids, repeats, _split(observation, fragments), cells)


def _number_observations(fragments: Sequence[Fragment], names: Sequence[str]) -> tuple[Ints, pa.Table]:
    """Each row's observation, and each observation's ids."""
    observation, distinct = encode(column_of(fragments, keys.id(names[0])))
    ids = [distinct]
    for name in names[1:]:
        codes, distinct = encode(column_of(fragments, keys.id(name)))
        observation, pairs = renumber(observation.astype(np.int64) * len(distinct) + codes)
        earlier, own = map(from_numpy, np.divmod(pairs, len(distinct)))
        ids = [*(labels.take(earlier) for labels in ids), distinct.take(own)]
    return observation, pa.Table.from_arrays(ids, list(names))


def _number_columns(fragments: Sequence[Fragment], table_index: TableIndex, observation: Ints) -> tuple[Repeats, Ints]:
    """A column for each repeat of each observation, in that order; and each row's column."""
    runs = np.concatenate([word_codes(words, table_index.run_places) for words in column_of(fragments, keys.REPEAT)])
    unsorted, pairs = renumber(observation.astype(np.int64) * len(table_index.runs) + runs)
    order = np.argsort(pairs)
    owner, run = np.divmod(pairs[order], len(table_index.runs))
    return Repeats(owner, run, run_starts(owner)), np.argsort(order).take(unsorted)


def _split(values: Any, fragments: Sequence[Fragment]) -> list[Any]:
    ends = accumulate((len(fragment.rows) for fragment in fragments), initial=0)
    return [values[start:end] for start, end in pairwise(ends)]
