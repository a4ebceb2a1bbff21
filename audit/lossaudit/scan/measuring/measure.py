"""A loss in one block, ready to be summed: repeats averaged, rows formed, gaps filled and weights settled."""

from dataclasses import dataclass

import numpy as np

from lossaudit.metrics.mean import Bracket
from lossaudit.scan.measuring.repeats import average_repeats, repeat_weights, share_of_repeats, weight_columns
from lossaudit.scan.measuring.samples import summarise_repeats
from lossaudit.scan.pairing import keys
from lossaudit.scan.pairing.agreement import agree
from lossaudit.scan.pairing.block import Block, Dispute
from lossaudit.scan.pairing.weights import breaks_bounds_over_zero, is_valid_weight, is_zero_weight, mean_weights
from lossaudit.spec.array_types import Bools, Floats, Ints
from lossaudit.spec.plan import Loss


@dataclass(frozen=True)
class MeasuredLoss:
    """Matrices are models × observations, and a mask that is None holds nowhere.

    The three matrices of numbers are finite: they hold 0 where there is nothing to add, and masks say why.
    """

    value: Floats
    # The value with whatever is missing set to its least, and to its most.
    low: Floats
    high: Floats
    # By observation; None where all weigh 1. It is 0 where it is unknown or the loss does not apply.
    weight: Floats | None = None
    # Each model's own, where models disagree on weights.
    own_weight: Floats | None = None
    # No value.
    absent: Bools | None = None
    # Something is missing at an observation that may weigh something.
    gap: Bools | None = None
    # A gap where no other model has a value either.
    lonely_gap: Bools | None = None
    unknown_weight: Bools | None = None
    plus_infinite: Bools | None = None
    minus_infinite: Bools | None = None
    # A duplicate, an invalid weight or an undefined ratio: the model has no risk.
    void: Bools | None = None
    # The model differs from most in some column that should agree.
    odd: Bools | None = None
    # It differs in a weight or a denominator.
    odd_weight: Bools | None = None

    def take(self, observations: Ints | slice) -> "MeasuredLoss":
        if isinstance(observations, slice) and observations == slice(None):
            return self
        arrays = {name: array for name, array in vars(self).items() if array is not None}
        # Fields that are one array stay one, which saves copies and tells later steps that nothing was filled.
        distinct = {id(array): array for array in arrays.values()}
        taken = {
            key: array[..., observations] if isinstance(observations, slice) else array.take(observations, axis=-1)
            for key, array in distinct.items()
        }
        return MeasuredLoss(**{name: taken[id(array)] for name, array in arrays.items()})

    @property
    def model_weights(self) -> Floats | None:
        """The weights of each model's own risk, broadcasting to the matrices."""
        return self.weight if self.own_weight is None else self.own_weight

    @property
    def weight_matrix(self) -> Floats:
        """`model_weights` at every cell."""
        return np.broadcast_to(1.0 if self.model_weights is None else self.model_weights, self.value.shape)

    def weights_of_values(self) -> Floats:
        """`weight_matrix`, with 0 where a model has no value."""
        return self.weight_matrix if self.absent is None else np.where(self.absent, 0.0, self.weight_matrix)


def measure(block: Block, loss: Loss) -> MeasuredLoss:
    return block.shared(("measured", loss.name), lambda: _measure(block, loss))


def averaged(block: Block, loss: Loss) -> Bracket:
    """The loss's values by observation, before any ratio or clip."""
    combine = summarise_repeats if loss.over_repeats else average_repeats
    return block.shared(("averaged", loss.name), lambda: combine(block, loss))


def disputes_of(block: Block, loss: Loss) -> dict[str, Dispute]:
    """The disputes that bear on this loss: all but those over other losses' denominators and scales."""
    if not block.disputes:
        return {}
    plan = block.table_index.plan
    scales = (column for each in (loss, *loss.ancestors()) for column in each.metric.number_columns)
    own = {*weight_columns(block, loss), *scales, *plan.data.same}
    foreign = {*(other.per for other in plan.row_losses), *plan.scale_columns} - own
    return {column: dispute for column, dispute in block.disputes.items() if column not in foreign}


def invalid_weights(block: Block, loss: Loss) -> Bools | None:
    """A row matrix: where a value has a weight or denominator that is negative, missing or infinite."""
    if not (columns := weight_columns(block, loss)):
        return None
    root = loss
    while root.per and root.base and root.spec.source == "computed":
        root = root.base
    stored = block.matrices[keys.source(root)] if root.per else block.values_or_inputs(loss)
    invalid = np.any([~is_valid_weight(block.numbers(column)) for column in columns], axis=0)
    if loss.per and (is_zero := is_zero_weight(block.numbers(loss.per))).any():
        invalid |= is_zero & breaks_bounds_over_zero(stored, *block.table_index.bounds(root)[:, :, None])
    applies = block.applies(loss)
    return invalid & ~np.isnan(stored) & (True if applies is None else block.by_column(applies))


def invalid_ratios(block: Block, loss: Loss) -> Bools | None:
    """Where a ratio or a geometric mean meets a value that it cannot take, at an observation that weighs something."""
    undefined = loss.row_metric.undefined(block, loss, averaged(block, loss).value)
    weight = block.consensus.get(block.table_index.plan.data.weight or "")
    return undefined if undefined is None or weight is None else undefined & (weight != 0)


def _measure(block: Block, loss: Loss) -> MeasuredLoss:
    disputes = disputes_of(block, loss)
    odd = _either(*(dispute.odd for dispute in disputes.values()))
    rows = loss.row_metric.rows(block, loss, _without_mismatches(block, loss, averaged(block, loss), disputes))
    weight, own_weight = _weights(block, loss)
    duplicated = block.copies > 1 if block.copies.max() > 1 else None
    faulty_rows = _either(duplicated, invalid_weights(block, loss))
    faulty = None if faulty_rows is None else block.by_observation(faulty_rows, np.logical_or)
    void = _either(faulty, invalid_ratios(block, loss))
    is_whole = void is None and rows.lacking is None and own_weight is None
    if is_whole and np.isfinite(block.extremes(rows.value)).all() and (weight is None or np.isfinite(weight).all()):
        return MeasuredLoss(rows.value, rows.value, rows.value, weight, odd=odd)

    weights = np.asarray(1.0 if weight is None else weight if own_weight is None else own_weight)
    usable = np.ones(rows.value.shape, bool) if void is None else ~void
    counts, absent = usable & (weights != 0), np.isnan(rows.value) | ~usable
    gap = counts & (absent if rows.lacking is None else absent | rows.lacking)
    has_row = ~np.isnan(averaged(block, loss).value) | ~usable
    value = rows.value.copy()
    value[absent | np.isinf(value)] = 0
    others_with_row = has_row.sum(axis=0, dtype=np.int16) - has_row
    is_unknown = np.isnan(weights) & usable
    if block.repeats is not None and weight is not None and rows.lacking is not None:
        applies = block.applies(loss)
        is_unweighed = usable & rows.lacking & np.isnan(share_of_repeats(block, loss)) & (applies is None or applies)
        gap, is_unknown = gap | is_unweighed, is_unknown | is_unweighed
    cells, bounds = np.flatnonzero(gap), block.table_index.row_bounds(loss)
    low, high = (
        _filled(value, cells, end.take(cells), bound) for end, bound in zip((rows.low, rows.high), bounds, strict=True)
    )
    return MeasuredLoss(
        value,
        low,
        high,
        None if weight is None else np.nan_to_num(weight),
        None if own_weight is None else np.nan_to_num(own_weight),
        absent=_either(absent),
        gap=_either(gap),
        lonely_gap=_either(gap & (others_with_row == 0)),
        unknown_weight=_either(is_unknown),
        plus_infinite=_either(counts & (rows.value == np.inf)),
        minus_infinite=_either(counts & (rows.value == -np.inf)),
        void=void,
        odd=odd,
        odd_weight=_either(*(disputes[column].odd for column in weight_columns(block, loss) if column in disputes)),
    )


def _weights(block: Block, loss: Loss) -> tuple[Floats | None, Floats | None]:
    """The usual weights, and each model's own where they differ; NaN where unknown."""
    columns, applies = weight_columns(block, loss), block.applies(loss)
    if not columns:
        return None if applies is None else applies.astype(float), None
    in_scope = True if applies is None else applies
    usual, joint = _product([block.consensus[column] for column in columns]), None
    if len(columns) > 1 and repeat_weights(block, loss) is not None:
        # Where both differ between repeats, the mean of their product is not the product of their means.
        with np.errstate(invalid="ignore"):
            joint = mean_weights(np.prod([block.numbers(column) for column in columns], axis=0), block.repeats)
        usual = _or_else(agree(joint)[0], usual)
    usual = np.where(in_scope, usual, 0)
    if not any(column in block.disputes for column in columns):
        return usual, None
    own = []
    for column in columns:
        # A model with no row borrows the others' weight, but only where they agree on it.
        dispute, stored = block.disputes.get(column), mean_weights(block.numbers(column), block.repeats)
        borrowed = np.where(dispute is not None and dispute.odd.any(axis=0), np.nan, block.consensus[column])
        own.append(_or_else(stored, borrowed))
    return usual, np.where(in_scope, _product(own) if joint is None else _or_else(joint, _product(own)), 0)


def _or_else(values: Floats, otherwise: Floats) -> Floats:
    return np.where(np.isnan(values), otherwise, values)


def _without_mismatches(block: Block, loss: Loss, values: Bracket, disputes: dict[str, Dispute]) -> Bracket:
    """A ratio or a win compares two models, so it is missing where they disagree on what the observation is."""
    if not disputes or not loss.metric.compares_models:
        return values
    baseline, everyone = block.table_index.baseline(loss), np.arange(len(block.models))
    opposite = np.full_like(everyone, baseline or 0)
    masks = [each.odd if baseline is None else each.between(everyone, opposite) for each in disputes.values()]
    if (mismatched := _either(*masks)) is None:
        return values
    return Bracket(
        value=np.where(mismatched, np.nan, values.value),
        low=np.where(mismatched, -np.inf, values.low),
        high=np.where(mismatched, np.inf, values.high),
        lacking=_either(mismatched, values.lacking),
    )


def _product(factors: list[Floats]) -> Floats:
    """A weight of 0 outweighs an unknown one."""
    return np.where(np.any(np.equal(factors, 0), axis=0), 0, np.prod(factors, axis=0))


def _either(*masks: Bools | None) -> Bools | None:
    """Where any of them holds; None for nowhere."""
    holding = [mask for mask in masks if mask is not None and mask.any()]
    return np.logical_or.reduce(holding) if len(holding) > 1 else next(iter(holding), None)


def _filled(value: Floats, cells: Ints, fills: Floats, bounds: Floats) -> Floats:
    """The values with these cells set: to the fill, the model's bound or 0, whichever is first to be finite."""
    if not (is_finite := np.isfinite(fills)).all():
        fills = np.where(is_finite, fills, np.where(np.isfinite(bounds), bounds, 0)[cells // value.shape[1]])
    if (value.take(cells) == fills).all():
        return value
    filled = value.copy()
    filled.ravel()[cells] = fills
    return filled
