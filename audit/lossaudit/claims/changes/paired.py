"""Two models' values side by side, on the observations of one block."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lossaudit.scan.measuring.cells import cells_of, grouping_of, sorted_cells
from lossaudit.scan.measuring.measure import disputes_of, measure
from lossaudit.scan.pairing.block import Block
from lossaudit.spec.array_types import Floats, Ints
from lossaudit.spec.declaration import Claim
from lossaudit.spec.plan import Loss, Plan, View

# A mean of repeats depends in its last bits on their order.
_LEAST_ROUNDING = 2.0**-48


class PairedValues(NamedTuple):
    """The observations that both models have, and that weigh something."""

    # Their places in the block.
    places: Ints
    # [model, than] × observations, on the scale that is averaged.
    values: Floats
    weights: Floats
    # The model less the other; 0 where only rounding sets them apart.
    differences: Floats
    # The same, signed so that a change for the worse is positive.
    harms: Floats
    not_compared: int


@dataclass(frozen=True)
class ModelPair:
    """Two models on one loss and view."""

    loss: Loss
    view: View
    model: str
    than: str

    @classmethod
    def of(cls, claim: Claim, plan: Plan) -> "ModelPair | None":
        """None where the claim is not about two models whose observations can be set side by side."""
        loss = plan.losses[claim.loss]
        if claim.model is None or claim.than is None or claim.than_loss not in (None, claim.loss):
            return None
        has_values = loss.metric.has_rows or not loss.from_predictions or loss.metric.is_of_decisions
        return cls(loss, plan.view_of(claim), claim.model, claim.than) if loss.has_data and has_values else None

    @property
    def measure(self) -> str:
        """What the value of one observation is."""
        loss, baseline = self.loss, self.loss.spec.relative_to
        if loss.metric.is_of_decisions:
            return "1 for a correct prediction"
        if loss.spec.mean == "rank":
            return "rank among the models"
        if loss.spec.mean == "win-rate":
            return f"wins against {baseline or 'the other models'}"
        name = " of ".join(filter(None, [loss.spec.over_repeats, loss.column or loss.name]))
        return " / ".join(filter(None, [name, loss.per, baseline and f"{baseline}'s"]))

    def as_shown(self, values: Floats) -> Floats:
        """A geometric mean averages logarithms, and users know the numbers that they are of."""
        return np.exp(values) if self.loss.metric.takes_logarithms else values

    def rows(self, block: Block) -> PairedValues:
        loss, table_index, places = self.loss, block.table_index, _places_in(block, self.view)
        pair = np.array([table_index.index[self.model], table_index.index[self.than]])
        values, weights = (_mean_values if loss.metric.has_rows else _whole_table_values)(block, loss, pair, places)
        is_paired = ~(np.isnan(values[0]) | np.isnan(values[1]))
        for dispute in disputes_of(block, loss).values():
            is_paired &= ~dispute.between(pair[:1], pair[1:])[0, places]
        not_compared = int(np.count_nonzero(~is_paired & (weights > 0)))
        if not (counts := is_paired & (weights > 0)).all():
            places, values, weights = places[counts], values[:, counts], weights[counts]
        rounding = max(float(table_index.rounding(loss)[pair].max()), _LEAST_ROUNDING)
        with np.errstate(invalid="ignore"):
            differences = values[0] - values[1]
        # Two equal infinities leave NaN, which is no change either.
        is_change = np.abs(differences) > rounding * np.minimum(*np.abs(values))
        differences[~is_change & (differences != 0)] = 0.0
        worse_sign = -1 if loss.metric.is_of_decisions else loss.worse_sign
        return PairedValues(places, values, weights, differences, worse_sign * differences, not_compared)


def _places_in(block: Block, view: View) -> Ints:
    """The view's observations. Many claims each have a slice, so the cost follows the view's size."""
    places = np.arange(block.observations)
    if not (columns := grouping_of(block.table_index.plan, view)):
        return places
    cells = sorted_cells(block, columns)
    wanted, ordered = np.isin(cells.cells, cells_of(block.table_index, view)), places[cells.order]
    spans = zip(cells.starts[wanted], cells.ends[wanted], strict=True)
    return np.concatenate([places[:0], *(ordered[start:end] for start, end in spans)])


def _mean_values(block: Block, loss: Loss, pair: Ints, places: Ints) -> tuple[Floats, Floats]:
    measured = measure(block, loss)
    is_whole = len(places) == block.observations and bool((places[1:] > places[:-1]).all())

    def own(matrix: NDArray[Any]) -> NDArray[Any]:
        return matrix[pair] if is_whole else np.stack([matrix[model].take(places) for model in pair])

    values = own(measured.value)
    stand_ins = ((measured.plus_infinite, np.inf), (measured.minus_infinite, -np.inf), (measured.absent, np.nan))
    for mask, value in stand_ins:
        if mask is not None:
            values = np.where(own(mask), value, values)
    weights = measured.model_weights
    return values, np.ones(len(places)) if weights is None else own(measured.weight_matrix).max(axis=0)


def _whole_table_values(block: Block, loss: Loss, pair: Ints, places: Ints) -> tuple[Floats, Floats]:
    classes, inputs = block.classes_and_inputs(loss)
    values = inputs[pair, :, 0]
    if loss.metric.is_of_decisions:
        values = np.where(np.isnan(values + classes[pair]), np.nan, values == classes[pair])
    is_present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        means = block.by_observation(np.where(is_present, values, 0)) / block.by_observation(is_present.astype(float))
    weight, applies = block.table_index.plan.data.weight, block.applies(loss)
    weights = np.ones(block.observations) if weight is None else np.nan_to_num(block.consensus[weight])
    return means[:, places], (weights if applies is None else weights * applies)[places]
