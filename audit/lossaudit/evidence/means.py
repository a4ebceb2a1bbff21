"""Evidence on a loss whose risk is a mean of rows.

A bound is first screened from the first pass's sums, and refined from a sketch only where the screen leaves open
something that matters.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lossaudit.arrays import Bools, Floats, Ints
from lossaudit.evidence.estimate import End, Estimate, Evidence, Gaps, Observed, Vetoes
from lossaudit.evidence.quantities import Quantities
from lossaudit.evidence.refiner import Quantity, Refiner
from lossaudit.evidence.runs import RunSpread
from lossaudit.plan import Loss, View
from lossaudit.report import Guarantee
from lossaudit.stats.gaffke import MIN_UNITS
from lossaudit.stats.screen import screen
from lossaudit.summary.contrasts import ALONE, Fill

# What adding up doubles can lose, relative to their mean size.
_SUM_ROUNDING = 16 * float(np.finfo(np.float64).eps)
# The first pass adds up shared rows by matrix products, which lose more.
_PRODUCT_ROUNDING = 1e-11
_OPPOSITE: dict[Fill, Fill] = {"high": "low", "low": "high", "shared": "shared"}


@dataclass
class _Uppers:
    """Upper bounds on sign × quantity, with what came to light in finding them."""

    bound: Floats
    mean: Floats
    units: Floats
    standard_error: Floats
    is_approximate: Bools
    is_open: Bools
    conflicts: Ints
    between_runs: Floats


class MeanEvidence(Evidence):
    def __init__(self, view: View, quantities: Quantities, runs: RunSpread | None, vetoes: Vetoes, refiner: Refiner):
        self.loss, self.view, self.models = quantities.loss, view, quantities.frame.models
        self._quantities, self._runs, self._refiner = quantities, runs, refiner
        self._data, self._own = quantities.frame.plan.data, quantities.totals.own
        own, self.drops_gaps = self._own, self._data.missing == "drop"
        self._is_infinite = own.plus_infinite + own.minus_infinite > 0
        self._unusable = vetoes.unusable | self._is_infinite | (own.void > 0)
        self.incomparable = self._unusable | vetoes.incomparable
        self.observed = _observe(quantities)

    def estimate(self, first: int, second: int | None, level: float | None, ratio: float = 1.0) -> Estimate:
        pair = np.array([first]), np.array([ALONE if second is None else second])
        involved = [first] if second is None else [first, second]
        high, low = self._uppers(*pair, ratio, 1, level), self._uppers(*pair, ratio, -1, level)
        own, absent = self._own, self._quantities.absent
        lonely = own.lonely_gap[involved]
        gaps = Gaps(int((own.gap[involved] - lonely).sum()), int(lonely.max()) + absent, int(high.conflicts[0]))

        def end(uppers: _Uppers, sign: int) -> End:
            best_case = self._uppers(*pair, ratio, sign, level, best_case=True) if gaps else uppers
            guarantee = _guarantee(level, bool(uppers.is_approximate[0]))
            return End(
                sign * float(uppers.bound[0]), guarantee, sign * float(best_case.bound[0]), bool(uppers.is_open[0])
            )

        reach = [float(self._quantities.extreme(*pair, ratio, highest)[0]) for highest in (False, True)]
        return Estimate(
            value=float(self.observed.mean[first]) if second is None else self._shared_difference(*pair, ratio),
            low=end(low, -1),
            high=end(high, 1),
            level=level,
            tolerance=float(self.observed.tolerance[involved] @ [1, ratio][: len(involved)]),
            reach=(reach[0], reach[1]),
            units=int(high.units[0]),
            standard_error=float(np.fmin(high.standard_error[0], low.standard_error[0])),
            between_runs=float(high.between_runs[0]),
            gaps=gaps,
            infinite=tuple(self.models[model] for model in involved if self._is_infinite[model]),
        )

    def risk_intervals(self, level: float | None) -> tuple[list[tuple[float, float]], Guarantee]:
        models = np.arange(len(self.models))
        low, high = (self._uppers(models, np.full_like(models, ALONE), 1.0, sign, level) for sign in (-1, 1))
        intervals = list(zip((-low.bound).tolist(), high.bound.tolist(), strict=True))
        return intervals, _guarantee(level, bool((low.is_approximate | high.is_approximate).any()))

    def upper_matrix(
        self, level: float | None, sharp_at: Sequence[float] | None = (0.0,), best_case: bool = False
    ) -> Floats:
        matrix = np.zeros((len(self.models),) * 2)
        if len(matrix) > 1:
            first, second = np.nonzero(~np.eye(len(matrix), dtype=bool))
            matrix[first, second] = self._uppers(first, second, 1.0, 1, level, sharp_at, best_case).bound
        return matrix

    def shared_differences(self) -> tuple[Floats, Floats, Floats]:
        """At [i, j], on the observations that both have: the mean of i, its standard error less j, and their count."""
        first, second = np.indices((len(self.models),) * 2).reshape(2, -1)
        mean = self._quantities.spread(first, second, 0.0, "shared")[0].mean
        spread = self._quantities.spread(first, second, 1.0, "shared")[0]
        with np.errstate(all="ignore"):
            found = np.stack([mean, np.sqrt(spread.squares) / spread.weight, spread.units])
        found[:2, self._unusable[first] | self._unusable[second]] = np.nan
        means, errors, counts = found.reshape(3, len(self.models), -1)
        return means, errors, counts

    def _shared_difference(self, first: Ints, second: Ints, ratio: float) -> float:
        if self._own.void[[*first, *second]].any() or self._is_infinite[[*first, *second]].any():
            return float(self.observed.mean[first[0]]) - ratio * float(self.observed.mean[second[0]])
        return float(self._bounds(first, second, ratio, "shared", 1, None, None, np.zeros(1, bool)).mean[0])

    def _uppers(
        self,
        first: Ints,
        second: Ints,
        ratio: float,
        sign: int,
        level: float | None,
        sharp_at: Sequence[float] | None = None,
        best_case: bool = False,
    ) -> _Uppers:
        """Bounds from the rows, widened for what the rows cannot tell: open gaps, training runs and vetoes."""
        quantities, is_alone = self._quantities, second[0] == ALONE
        fill: Fill = "shared" if self.drops_gaps else "high" if (sign > 0) != best_case else "low"
        vetoed = self._unusable[first] if is_alone else self.incomparable[first] | self.incomparable[second]
        unknown = quantities.is_unknown(first, second, fill)
        uppers = self._bounds(first, second, ratio, fill, sign, level, sharp_at, vetoed | unknown)
        top = sign * quantities.extreme(first, second, ratio, sign > 0)
        if level is not None and self._runs is not None:
            uppers.between_runs = self._runs.half_width(first, second, ratio, level)
            uppers.bound = np.fmax(uppers.bound, uppers.mean + uppers.between_runs)
            uppers.is_approximate[:] = True
        uppers.is_open |= unknown
        uppers.bound = np.where(
            uppers.is_open, sign * quantities.extreme(first, second, ratio, fill == "high"), uppers.bound
        )
        uppers.is_open |= vetoed | ~(uppers.bound < np.inf)
        uppers.is_approximate &= ~uppers.is_open
        uppers.bound = np.where(vetoed, np.inf, np.fmin(uppers.bound, top))
        return uppers

    def _bounds(
        self,
        first: Ints,
        second: Ints,
        ratio: float,
        fill: Fill,
        sign: int,
        level: float | None,
        sharp_at: Sequence[float] | None,
        skipped: Bools,
    ) -> _Uppers:
        quantities, tolerance = self._quantities, self.observed.tolerance[first] + self.observed.tolerance[second]
        top = sign * quantities.extreme(first, second, ratio, sign > 0)
        uppers, floor = self._screen(first, second, ratio, fill, sign, level, top)
        matters = ~(floor >= uppers.bound) if level is None or sharp_at is not None else np.ones(len(first), bool)
        if sharp_at is not None:
            matters &= np.any([(floor <= at + tolerance) & (uppers.bound >= at - tolerance) for at in sharp_at], axis=0)
        for place in np.flatnonzero(matters & ~skipped).tolist():
            pair = int(first[place]), int(second[place])
            quantity, flip = self._canonical(Quantity(*pair, ratio, fill))
            if (refined := self._refiner.upper(quantities, quantity, sign * flip, level, top[place])) is None:
                continue
            uppers.bound[place], uppers.mean[place] = refined.bound, refined.mean
            uppers.units[place], uppers.standard_error[place] = refined.units, refined.standard_error
            uppers.is_approximate[place] = top[place] == np.inf or not refined.equal_weights
            uppers.conflicts[place] = refined.conflicts
            varies = self._own.least[pair[0]] < self._own.greatest[pair[0]]
            if refined.bound == np.inf and refined.all_zero and varies and refined.units >= MIN_UNITS:
                uppers.bound[place] = 0.0
            if refined.conflicts and fill != "shared":
                extreme = quantities.extreme(first[[place]], second[[place]], ratio, fill == "high")[0]
                uppers.is_open[place] = refined.weight_conflicts > 0 or np.isinf(extreme)
        return uppers

    def _screen(
        self, first: Ints, second: Ints, ratio: float, fill: Fill, sign: int, level: float | None, top: Floats
    ) -> tuple[_Uppers, Floats]:
        """Ceilings on the bounds, and floors under them."""
        own, other = self._own, first if second[0] == ALONE else second
        spread, reach = self._quantities.spread(first, second, ratio, fill)
        mean, is_masked = sign * spread.mean, fill == "shared" and bool(own.gap.any())
        if level is None:
            slack = is_masked * _PRODUCT_ROUNDING / _SUM_ROUNDING * self.observed.tolerance
            floor, ceiling = mean - slack[first] - slack[other], mean + slack[first] + slack[other]
        elif self._data.cluster is not None and (is_masked or len(self._quantities.totals.cells) > 1):
            floor, ceiling = mean, top.copy()
        else:
            sums = {
                name: getattr(spread, name) for name in ("units", "weight", "weight_squares", "max_weight", "squares")
            }
            floor, ceiling = screen(**sums, mean=mean, cross=sign * spread.cross, top=top, reach=reach, level=level)
            floor = np.where(spread.doubt > 1e-4 * spread.squares, mean, floor)
        # Disputes are between two models, which sums of products cannot tell.
        is_disputed = (own.odd[first] + own.odd[other] > 0) | np.isnan(ceiling)
        floor, ceiling = np.where(is_disputed, -np.inf, floor), np.where(is_disputed, np.inf, ceiling)
        with np.errstate(all="ignore"):
            error = np.sqrt(spread.squares) / spread.weight
        count = len(first)
        is_open, conflicts = np.zeros(count, bool), np.zeros(count, np.int64)
        return _Uppers(ceiling, mean, spread.units, error, top == np.inf, is_open, conflicts, np.zeros(count)), floor

    def _canonical(self, quantity: Quantity) -> tuple[Quantity, int]:
        """One name for a quantity and its negative, so that both ends, and every asker, share a sketch."""
        first, second, ratio, fill = quantity
        involved = [first] if second == ALONE else [first, second]
        is_whole = not any(self._quantities.has_gaps[model] or self._own.odd[model] for model in involved)
        flips = second != ALONE and ratio == 1 and first > second
        fill = "high" if is_whole else _OPPOSITE[fill] if flips else fill
        return (Quantity(second, first, ratio, fill), -1) if flips else (Quantity(first, second, ratio, fill), 1)


def _guarantee(level: float | None, is_approximate: bool) -> Guarantee:
    return "exact" if level is None else "approximate" if is_approximate else "finite-sample"


def _observe(quantities: Quantities) -> Observed:
    frame, loss, own = quantities.frame, quantities.loss, quantities.totals.own
    rounding = frame.rounding(loss) + frame.weight_rounding
    with np.errstate(all="ignore"):
        infinite = np.where(own.plus_infinite > 0, np.inf, 0) - np.where(own.minus_infinite > 0, np.inf, 0)
        mean = np.where(own.void > 0, np.nan, own.total / own.weight + infinite)
        size = np.nan_to_num(own.absolute_total / own.weight) + _hidden_size(loss, frame.models)
    least = np.where(own.minus_infinite > 0, -np.inf, own.least)
    greatest = np.where(own.plus_infinite > 0, np.inf, own.greatest)
    tolerance = np.maximum(rounding, _SUM_ROUNDING) * size
    return Observed(own.count, mean, least, greatest, own.gap + quantities.absent, tolerance)


def _hidden_size(loss: Loss, models: Sequence[str]) -> Floats | float:
    """A logarithm, or an offset that was taken off, leaves rounding out of proportion to the rows themselves."""
    if loss.is_logged:
        return 2.0
    if loss.base is None or loss.spec.source != "computed" or loss.line(models[0]) is None:
        return 0.0
    scale, offset = np.abs(np.array([loss.line(model) for model in models], float)).T
    return offset + scale * _hidden_size(loss.base, models)
