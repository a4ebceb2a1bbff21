"""The second pass: sketches of just those quantities that a verdict or a rank turns on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from lossaudit.inference.bounds.sketch import Sketch, SketchPlan
from lossaudit.scan.measuring.cells import sorted_cells, sorted_measure
from lossaudit.scan.measuring.measure import MeasuredLoss, disputes_of
from lossaudit.scan.measuring.repeats import weight_columns
from lossaudit.scan.pairing.block import Block
from lossaudit.scan.pairing.labels import run_starts
from lossaudit.scan.reducers.reducer import Reducer
from lossaudit.spec.array_types import Bools, Floats, Ints
from lossaudit.spec.plan import Loss

# How gaps are treated: set so that the quantity is at its highest, at its lowest, or left out.
Fill = Literal["high", "low", "shared"]
OPPOSITE_FILL: dict[Fill, Fill] = {"high": "low", "low": "high", "shared": "shared"}
# In place of a second model, where a quantity is one model's risk.
ALONE = -1
_VALUES_AT_ONCE = 2**18


def is_alone(second: Ints) -> bool:
    """Whether these quantities are single models' risks. Those and pairs are never mixed."""
    return bool(second[0] == ALONE)


class Sketched(NamedTuple):
    sketch: Sketch
    # [observations at which the two models disagree, those of them at which they disagree on the weight] × quantities.
    conflicts: Ints


class _UnitSums(NamedTuple):
    sums: Floats
    weights: Floats | None
    conflicts: Ints


@dataclass(frozen=True, eq=False)
class Contrasts:
    """The quantities loss(first) − ratio × loss(second) over some cells. Either all or none of `second` is ALONE."""

    loss: Loss
    grouping: tuple[str, ...]
    cells: Ints
    fill: Fill
    first: Ints
    second: Ints
    ratio: Floats
    # What an observation counts as where the two models disagree on it.
    at_conflict: Floats
    # Cells × quantities: a factor on the weights, which makes cells count equally. None for a single cell.
    scales: Floats | None
    # [stretch, shift] × cells × quantities: a line that each row is put through, to centre it within its cell.
    centring: Floats | None = None

    def units(self, block: Block) -> Iterator[_UnitSums]:
        """A block's units, for a few quantities at a time."""
        positions, cell = self._select(block)
        measured = sorted_measure(block, self.loss, self.grouping).take(positions)
        order = sorted_cells(block, self.grouping).order
        observations = positions if isinstance(order, slice) else order[positions]
        step = max(1, _VALUES_AT_ONCE // max(measured.value.shape[1], 1))
        for start in range(0, len(self.first), step):
            yield self._units(block, measured, observations, cell, slice(start, start + step))

    def _select(self, block: Block) -> tuple[Ints | slice, Ints | None]:
        """The sorted observations that are in the cells, with a cluster's together, and the cell that each is in."""
        found = sorted_cells(block, self.grouping)
        if self.scales is None:
            place = np.searchsorted(found.cells, self.cells[0])
            has_cell = place < len(found.cells) and found.cells[place] == self.cells[0]
            return slice(found.starts[place], found.ends[place]) if has_cell else slice(0), None
        cell = np.repeat(found.cells, found.ends - found.starts)
        positions = np.flatnonzero(np.isin(cell, self.cells))
        if block.clusters is not None:
            positions = positions[np.argsort(block.clusters[found.order][positions], kind="stable")]
        return positions, np.searchsorted(self.cells, cell[positions])

    def _units(
        self, block: Block, measured: MeasuredLoss, observations: Ints | slice, cell: Ints | None, chunk: slice
    ) -> _UnitSums:
        first, second, is_pair = self.first[chunk], self.second[chunk], not is_alone(self.second)
        own, other = {
            "high": (measured.high, measured.low),
            "low": (measured.low, measured.high),
            "shared": (measured.value, measured.value),
        }[self.fill]
        sums = own[first]
        if is_pair:
            sums -= other[second] if (self.ratio == 1).all() else other[second] * self.ratio[chunk, None]
        weights = measured.weight if measured.own_weight is None else measured.own_weight[first]
        counted = None
        if self.fill == "shared" and measured.absent is not None:
            counted = ~(measured.absent[first] | measured.absent[second if is_pair else first])

        conflicts = np.zeros((2, len(first)), np.int64)
        if is_pair and measured.odd is not None:
            conflict, weight_conflict = self._conflicts(block, first, second, observations, weights)
            conflicts = np.count_nonzero([conflict, weight_conflict], axis=2)
            if self.fill == "shared":
                counted = ~conflict if counted is None else counted & ~conflict
            sums = np.where(conflict, self.at_conflict[chunk, None], sums)

        if self.centring is not None and cell is not None:
            stretch, shift = self.centring[:, :, chunk]
            sums = sums * stretch.T[:, cell] + shift.T[:, cell]
        scales = None if self.scales is None else self.scales[:, chunk].T
        if scales is not None:
            # Weights that all quantities share are sketched once.
            scales = scales[0, cell] if (scales == scales[0]).all() else scales[:, cell]
        for factor in (counted, scales):
            if factor is not None:
                weights = factor.astype(float) if weights is None else weights * factor
        if weights is not None:
            sums *= weights
        if block.clusters is not None and sums.size:
            starts = run_starts(block.clusters[observations])
            sizes = np.ones(sums.shape[1]) if weights is None else weights
            sums, weights = (np.add.reduceat(matrix, starts, axis=-1) for matrix in (sums, sizes))
        return _UnitSums(sums, weights, conflicts)

    def _conflicts(
        self, block: Block, first: Ints, second: Ints, observations: Ints | slice, weights: Floats | None
    ) -> tuple[Bools, Bools]:
        """Pairs × observations: where the two models disagree on anything that counts, and where on the weight."""
        conflict = on_weight = np.zeros((), bool)
        for column, dispute in disputes_of(block, self.loss).items():
            disagree = dispute.between(first, second)[:, observations]
            conflict = conflict | (disagree if weights is None else disagree & (weights > 0))
            on_weight = on_weight | (disagree & (column in weight_columns(block, self.loss)))
        return conflict | on_weight, on_weight


@dataclass(frozen=True, eq=False)
class Sketches(Reducer[Sketched, Sketched]):
    """One sketch of the quantities of all these, in order. Many small slices cost little more than one large one."""

    contrasts: tuple[Contrasts, ...]
    plan: SketchPlan

    def losses_read(self) -> list[Loss]:
        return [each.loss for each in self.contrasts]

    def update(self, block: Block) -> Sketched:
        sketches, conflicts = [], []
        held: list[tuple[Floats, Floats | None]] = []
        start = end = size = 0
        for units in (units for contrasts in self.contrasts for units in contrasts.units(block)):
            held.append((units.sums, units.weights))
            conflicts.append(units.conflicts)
            end, size = end + len(units.sums), size + units.sums.size
            if size >= _VALUES_AT_ONCE // 2 or end == len(self.plan.centre):
                sketches.append(Sketch.of_many(self.plan.take(slice(start, end)), held))
                held, start, size = [], end, 0
        return Sketched(Sketch.stack(sketches), np.concatenate(conflicts, axis=1))

    def merge(self, left: Sketched, right: Sketched) -> Sketched:
        return Sketched(left.sketch.merge(right.sketch), left.conflicts + right.conflicts)
