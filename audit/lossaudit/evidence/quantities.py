"""What is known of a loss's quantities before any bound: their reach, their gaps, and how to sketch them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lossaudit.align.frame import Frame
from lossaudit.arrays import Bools, Floats, Ints
from lossaudit.evidence.refiner import Quantity
from lossaudit.evidence.totals import Spread, Totals
from lossaudit.plan import Loss
from lossaudit.stats.sketch import Sketch, SketchPlan
from lossaudit.summary.contrasts import ALONE, Contrasts, Fill, Sketched


@dataclass(frozen=True, eq=False)
class Quantities:
    """A quantity is loss(first) − ratio × loss(second), and each method takes arrays of them."""

    frame: Frame
    loss: Loss
    grouping: tuple[str, ...]
    totals: Totals
    # Expected observations that are in no row, and count as gaps.
    absent: int
    trusts_bounds: bool

    @cached_property
    def bounds(self) -> Floats:
        return self.frame.row_bounds(self.loss, self.trusts_bounds)

    @cached_property
    def has_gaps(self) -> Bools:
        """By model."""
        return (self.totals.own.gap > 0) | (self.absent > 0)

    def extreme(self, first: Ints, second: Ints, ratio: Floats | float, highest: bool) -> Floats:
        """The most, or the least, that a row could be."""
        return _combined(self.bounds, first, second, ratio, highest)

    def is_unknown(self, first: Ints, second: Ints, fill: Fill) -> Bools:
        """Whether a gap in an unbounded direction, or of unknown weight, leaves the filled quantity at its extreme."""
        if fill == "shared":
            return np.zeros(len(first), bool)
        own, other = self._is_unknown[::-1] if fill == "high" else self._is_unknown
        return own[first] if second[0] == ALONE else own[first] | other[second]

    def spread(self, first: Ints, second: Ints, ratio: Floats | float, fill: Fill) -> tuple[Spread, Floats]:
        """The first pass's view of the quantities, and a limit on how far a unit is from the mean."""
        absent = self.absent if fill != "shared" else 0
        spread = self.totals.spread(first, second, ratio, fill, absent, self._at_gap(first, second, ratio, fill))
        with np.errstate(all="ignore"):
            ends = (_combined(self._range, first, second, ratio, highest) for highest in (False, True))
            reach = spread.max_weight * np.fmax(*(np.abs(end - spread.mean) for end in ends))
            return spread, np.fmin(reach, np.sqrt(spread.squares))

    def reducer(self, quantities: Sequence[Quantity]) -> Contrasts:
        first, second, ratio, _ = (np.array(column) for column in zip(*quantities, strict=True))
        fill = quantities[0].fill
        spread, reach = self.spread(first, second, ratio, fill)
        with np.errstate(all="ignore"):
            hints = spread.mean, np.sqrt((spread.squares - spread.doubt) / spread.units), reach, spread.units
        plan = SketchPlan(*(np.nan_to_num(hint, posinf=0, neginf=0) for hint in hints))
        at_conflict, scales = self._at_gap(first, second, ratio, fill), self.totals.scales(first, second, fill)
        return Contrasts(
            self.loss, self.grouping, self.totals.cells, fill, first, second, ratio, at_conflict, scales, plan
        )

    def completed(self, reducer: Contrasts, sketched: Sketched) -> Sketch:
        if not self.absent or reducer.fill == "shared":
            return sketched.sketch
        return sketched.sketch.merge(Sketch.of(reducer.plan, reducer.at_conflict[:, None], copies=self.absent))

    def _at_gap(self, first: Ints, second: Ints, ratio: Floats | float, fill: Fill) -> Floats:
        """What a row that neither model has counts as, or 0 where that is infinite."""
        return np.nan_to_num(self.extreme(first, second, ratio, fill == "high"), posinf=0, neginf=0)

    @cached_property
    def _is_unknown(self) -> Bools:
        """[filled low, filled high] × models."""
        data = self.frame.plan.data
        has_weights = any((data.weight, data.cluster, self.loss.per, len(self.totals.cells) > 1))
        unknown_weight = (self.totals.own.unknown_weight > 0) | (self.absent > 0 and has_weights)
        was_filled_wrongly = self.bounds != self.frame.row_bounds(self.loss)
        return unknown_weight | (self.has_gaps & (np.isinf(self.bounds) | was_filled_wrongly))

    @cached_property
    def _range(self) -> Floats:
        """[least, greatest] × models, of the rows with gaps filled."""
        seen = np.stack([self.totals.own.least, self.totals.own.greatest])
        filled = np.nan_to_num(self.frame.row_bounds(self.loss), posinf=0, neginf=0)
        return np.where(self.has_gaps, [np.fmin(seen[0], filled.min(0)), np.fmax(seen[1], filled.max(0))], seen)


def _combined(spans: Floats, first: Ints, second: Ints, ratio: Floats | float, highest: bool) -> Floats:
    own = spans[int(highest), first]
    with np.errstate(invalid="ignore"):
        return own if second[0] == ALONE else own - np.where(np.equal(ratio, 0), 0, ratio * spans[1 - highest, second])
