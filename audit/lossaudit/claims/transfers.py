"""Evidence on a loss that is drawn from another loss's rows, or from its own bounds alone."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from lossaudit.arrays import Floats
from lossaudit.claims.conditions import Condition
from lossaudit.claims.regions import quantity_name
from lossaudit.evidence.estimate import End, Estimate, Evidence, Observed
from lossaudit.plan import Line, Loss, View
from lossaudit.words import number, span

_NO_LOW_END, _NO_HIGH_END = (End(at, "exact", at, is_open=True) for at in (-math.inf, math.inf))


def _nothing_observed(models: Sequence[str]) -> Observed:
    unknown, zeros = np.full(len(models), np.nan), np.zeros(len(models))
    return Observed(zeros, unknown, unknown, unknown, zeros, zeros)


def _source_step(source: Evidence, condition: Condition, estimate: Estimate) -> str:
    name = quantity_name(condition, source)
    return f"Observed {name} = {number(estimate.value)}, which lies in {span(estimate.interval)}."


class MappedEvidence(Evidence):
    """For loss = scale × source + offset, give or take epsilon on every row."""

    def __init__(self, loss: Loss, source: Evidence, line: Line, epsilon: float) -> None:
        self.loss, self.view, self.models, self.drops_gaps = loss, source.view, source.models, source.drops_gaps
        self.source, self._line, self._epsilon = source, line, epsilon
        own, offset = source.observed, math.nan if line.offset is None or epsilon else line.offset
        least, greatest = np.sort(np.stack([own.least, own.greatest]) * line.scale + offset, axis=0)
        tolerance = abs(line.scale) * own.tolerance + 2.0**-50 * abs(line.offset or 0)
        self.observed = Observed(own.count, own.mean * line.scale + offset, least, greatest, own.gaps, tolerance)

    def estimate(self, first: int, second: int | None, level: float | None, ratio: float = 1.0) -> Estimate:
        found, (scale, offset) = self.source.estimate(first, second, level, ratio), self._line
        share, slack = (1.0, self._epsilon) if second is None else (1 - ratio, (1 + ratio) * self._epsilon)
        if offset is None and share:
            return replace(found, value=math.nan, low=_NO_LOW_END, high=_NO_HIGH_END)
        shift = share * (offset or 0.0)
        low, high = (found.low, found.high) if scale > 0 else (found.high, found.low)
        least, most = sorted(scale * end + shift for end in found.reach)
        return replace(
            found,
            value=math.nan if self._epsilon else found.value * scale + shift,
            low=low.mapped(scale, shift - slack),
            high=high.mapped(scale, shift + slack),
            tolerance=abs(scale) * found.tolerance + 2.0**-50 * (abs(shift) + slack),
            reach=(least - slack, most + slack),
            standard_error=abs(scale) * found.standard_error,
            between_runs=abs(scale) * found.between_runs,
        )

    def upper_matrix(
        self, level: float | None, sharp_at: Sequence[float] | None = (0.0,), best_case: bool = False
    ) -> Floats:
        scale, slack = abs(self._line.scale), 2 * self._epsilon
        source_points = None if sharp_at is None else [(at - slack) / scale for at in sharp_at]
        upper = self.source.upper_matrix(level, source_points, best_case)
        return (upper if self._line.scale > 0 else upper.T) * scale + slack * (1 - np.eye(len(upper)))

    def derivation(self, first: int, second: int | None, level: float | None, ratio: float) -> list[str]:
        estimate, (scale, offset) = self.source.estimate(first, second, level, ratio), self._line
        steps = [_source_step(self.source, Condition(first, second, ratio=ratio), estimate)]
        if (scale, offset) != (1, 0):
            shift = f", and adds {number(offset)} to a risk" if offset else ""
            steps.append(f"The map to {self.loss.name} multiplies it by {number(scale)}{shift}.")
        if self._epsilon:
            size = f"ε = {number(self._epsilon)}" if second is None else f"2ε = {number(2 * self._epsilon)}"
            steps.append(f"The same quantity on {self.loss.name} is within {size} of that.")
        return steps


class CappedEvidence(Evidence):
    """Where a model's risk in the source caps how far it can be from an ideal, so that only one end is known.

    The ideal is a perfect score, or the best possible model. Every other model is no better than that.
    """

    def __init__(
        self, loss: Loss, source: Evidence, cap: Callable[[float], float], theorem: str, of_excess: bool
    ) -> None:
        self.loss, self.view, self.models, self.drops_gaps = loss, source.view, source.models, source.drops_gaps
        self.source, self._cap, self._theorem, self._of_excess = source, cap, theorem, of_excess
        self.observed = _nothing_observed(source.models)

    def estimate(self, first: int, second: int | None, level: float | None, ratio: float = 1.0) -> Estimate:
        found = self.source.estimate(first, None, level)
        cap = found.high._replace(at=self._cap(found.high.at), best_case=self._cap(found.high.best_case))
        tolerance = cap.at - self._cap(found.high.at - found.tolerance) if math.isfinite(cap.at) else 0.0
        low, high = _NO_LOW_END, cap
        if self.loss.higher_is_better and not (self._of_excess and second is None):
            low, high = cap.mapped(-1, 1.0 if second is None else 0.0), _NO_HIGH_END
        return replace(found, value=math.nan, low=low, high=high, tolerance=tolerance, standard_error=math.nan)

    def derivation(self, first: int, second: int | None, level: float | None, ratio: float) -> list[str]:
        found = self.source.estimate(first, None, level)
        steps = [
            _source_step(self.source, Condition(first, None), found),
            f"{self._theorem}, which at {number(found.high.at)} gives {number(self._cap(found.high.at))}.",
        ]
        return steps if second is None else [*steps, f"{self.models[second]} is no better than the best possible."]


class BoundsEvidence(Evidence):
    """A risk lies within the bounds of its rows."""

    def __init__(self, loss: Loss, view: View, models: tuple[str, ...], bounds: Floats) -> None:
        self.loss, self.view, self.models, self._bounds = loss, view, models, bounds
        self.observed = _nothing_observed(models)

    def estimate(self, first: int, second: int | None, level: float | None, ratio: float = 1.0) -> Estimate:
        ends = self._bounds[:, first] - (0 if second is None else ratio * self._bounds[::-1, second])
        low, high = (End(at, "exact", at, is_open=True) for at in ends.tolist())
        return Estimate(math.nan, low, high, None, reach=(low.at, high.at))

    def derivation(self, first: int, second: int | None, level: float | None, ratio: float) -> list[str]:
        return [f"Every row of {self.loss.name} lies in {span(self._bounds[:, first])}, and so does its mean."]
