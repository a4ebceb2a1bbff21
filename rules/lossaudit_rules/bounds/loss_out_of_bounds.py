from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from lossaudit.rule import Block, DataContext, Fault, Finding, Loss, Plan, Reducer, Rule, Tally, Veto
from lossaudit.scan.pairing.table_index import TableIndex
from lossaudit.scan.pairing.weights import is_zero_weight
from lossaudit.scan.schema.allowed import AllowedRange, allowed_ranges
from lossaudit.spec.array_types import Bools, Floats
from lossaudit.words import count, enough_digits, number, span
from lossaudit_rules._tallies import Tallies, computed_from, tally_fields, who
from lossaudit_rules.relations.checked import follows_declaration

# An excess below this share of the bound is more likely arithmetic than a wrong bound.
_SLIGHT = 1e-5
# The most that rounding to decimals may move a value, as a share of the column's spread.
_DECIMAL_ROUNDING = 0.005


@dataclass(frozen=True)
class Extremes(Reducer[dict[str, Floats], dict[str, Floats]]):
    """By bounded loss: [least, greatest] × models, NaN for a model with no value."""

    def update(self, block: Block) -> dict[str, Floats]:
        losses = block.table_index.plan.value_losses
        bounded = {loss.name: _bound_values(block, loss) for loss in losses if _is_bounded(block, loss)}
        # Other reducers need the block's extremes too, but those do not pass over missing values.
        return {
            name: _extremes(values) if np.isnan(ends := block.extremes(values)).any() else ends
            for name, values in bounded.items()
        }

    def merge(self, left: dict[str, Floats], right: dict[str, Floats]) -> dict[str, Floats]:
        return {name: _extremes(np.concatenate([ends, right[name]]).T) for name, ends in left.items()}


@dataclass(frozen=True)
class CountOutside(Tallies[tuple[str, str]]):
    """By loss, for the given models: the rows that are "outside", and those that are "nonzero"."""

    models: tuple[tuple[Loss, tuple[bool, ...]], ...]

    def flags(self, block: Block) -> Iterator[tuple[tuple[str, str], Bools]]:
        for loss, chosen in self.models:
            values = np.where(np.array(chosen)[:, None], _bound_values(block, loss), np.nan)
            yield ("outside", loss.name), _failure_cases(values, _ranges(block.table_index, loss))
            yield ("nonzero", loss.name), np.abs(values) > 0


class LossOutOfBounds(Rule):
    """A value lies outside its loss's bounds.

    Why: every finite-sample interval, and the worst case for every missing row, rests on the bounds. A value beyond
    them shows that they are false, or that the column is not the loss that it is said to be. Claims that use this
    loss for that model are unsupported. The rounding of the storage type is allowed for.

    Example: one model's accuracy was logged as 0 or 100 and the others' as 0 or 1. Or a scorer negated the log loss
    so that higher is better.

    Fix: convert the column, or declare the bounds that really hold. Mark sentinel values such as −1 in the `failed`
    column. Where only rows of weight 0 lie outside, set bounds_hold = "almost-surely".
    """

    id = "loss-out-of-bounds"
    family = "bounds"

    def reducers(self, plan: Plan) -> list[Extremes]:
        return [Extremes()]

    def skip_reason(self, facts: DataContext) -> str | None:
        return None if facts.summary(Extremes()) else "no loss with a value for each row has a finite bound"

    def faults(self, facts: DataContext) -> Iterator[Fault]:
        extremes = facts.summary(Extremes())
        failing = _screen(facts.internals.table_index, extremes)
        losses = [facts.losses[name] for name in failing]
        own = {loss: _at_fault(facts, loss, failing, extremes[loss.name]) for loss in losses}
        counter = CountOutside(tuple((loss, tuple(models.tolist())) for loss, models in own.items() if models.any()))
        # Losses that average one column in different ways share its finding.
        by_values: dict[object, Finding] = {}
        for loss, _ in counter.models:
            tallies = facts.summary(counter)
            outside = tallies["outside", loss.name]
            finding = self._report(facts, loss, outside, tallies.get(("nonzero", loss.name)), extremes[loss.name])
            values = (
                loss.column or loss,
                loss.per,
                facts.internals.table_index.bounds(loss).tobytes(),
                outside.counts.tobytes(),
            )
            finding = by_values.setdefault(values, finding)
            yield Fault(finding, Veto(loss.name, frozenset(outside.by_model)))
            for heir in facts.losses.values():
                if heir.spec.source != "computed" and loss in _lenders(heir):
                    yield Fault(finding, Veto(heir.name, frozenset(outside.by_model)))

    def _report(
        self, facts: DataContext, loss: Loss, outside: Tally, nonzero: Tally | None, extremes: Floats
    ) -> Finding:
        flagged, bounds = outside.counts > 0, facts.internals.table_index.bounds(loss)
        worst = int(outside.counts.argmax())
        seen, allowed = extremes[:, flagged], bounds[:, flagged]
        observed = float(seen[0].min()), float(seen[1].max())
        is_shared = bool((allowed == bounds[:, [worst]]).all())
        limits = span(bounds[:, worst], 10) if is_shared else "its bounds"
        is_typical = nonzero is not None and 2 * outside.total >= nonzero.total
        hint, fix = _diagnose(seen, allowed, is_typical)
        digits = enough_digits(product(observed, set(allowed.ravel().tolist())), most=17)
        details = [f"values run from {number(observed[0], digits)} to {number(observed[1], digits)}{hint}"]
        if not is_shared:
            details.append(f"the bounds of {facts.models[worst]} are {span(bounds[:, worst], 10)}")
        elif loss.spec.bounds is None:
            source = f"the catalogue kind {loss.kind.name}" if loss.kind else "its declared derivation"
            details.append(f"the bounds come from {source}")
        return self.finding(
            f"{loss.name}{f' per unit of {loss.per}' if loss.per else ''} lies outside {limits} "
            f"in {count(outside.total, 'row')} of {who(outside)}",
            fix=fix,
            loss=loss.name,
            location=facts.locate("losses", loss.name, "bounds"),
            **tally_fields(outside, *details, rows=outside.total, observed=observed, bounds=bounds[:, worst]),
        )


def _ranges(table_index: TableIndex, loss: Loss) -> list[AllowedRange]:
    return allowed_ranges(loss, table_index.models, table_index.rounding(loss))


def _screen(table_index: TableIndex, extremes: dict[str, Floats]) -> dict[str, Bools]:
    """By loss that some model's extremes leave the bounds of: which models' do."""
    failing = {}
    for name, ends in extremes.items():
        ranges = _ranges(table_index, table_index.plan.losses[name])
        models = np.array([allowed.is_left_by(*own) for allowed, own in zip(ranges, ends.T, strict=True)])
        if models.any():
            failing[name] = models
    return failing


def _failure_cases(values: Floats, ranges: list[AllowedRange]) -> Bools:
    """The cells that pandera rejects. Models with one range are checked together."""
    failed = np.zeros(values.shape, bool)
    for allowed in set(ranges):
        models = [each == allowed for each in ranges]
        failed[models] = allowed.failing(values[models])
    return failed


def _is_bounded(block: Block, loss: Loss) -> bool:
    return bool(np.isfinite(block.table_index.bounds(loss)).any())


def _bound_values(block: Block, loss: Loss) -> Floats:
    """The values that the bounds speak of, with NaN for the rest."""
    values, weight = block.values(loss), block.table_index.plan.data.weight
    for column in filter(None, (loss.per, weight if loss.bounds_hold == "almost-surely" else None)):
        values = np.where(is_zero_weight(block.numbers(column)), np.nan, values)
    if loss.needs_probabilities:
        # A prediction that is no probability is the cause there, and has a rule of its own.
        values = np.where(block.not_probabilities(), np.nan, values)
    return values


def _extremes(values: Floats) -> Floats:
    return np.stack([np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)])


def _lenders(loss: Loss) -> list[Loss]:
    """The losses whose bounds this one's are derived from."""
    inputs = loss.inputs if loss.bounds_are_derived else ()
    return [lender for each in inputs for lender in (each, *_lenders(each))]


def _at_fault(facts: DataContext, loss: Loss, failing: dict[str, Bools], extremes: Floats) -> Bools:
    """The failing models for which no other finding names the cause."""
    models = failing[loss.name]
    if loss.spec.source == "column" and loss.bounds_are_derived and all(each.has_data for each in loss.inputs):
        if not follows_declaration(facts, loss):
            return np.zeros_like(models)
        # The rows follow the derivation, so a little more than its bounds comes from printing them to a few decimals.
        inside = np.clip(extremes, *facts.internals.table_index.bounds(loss))
        spread = np.nanmax(inside) - np.nanmin(inside)
        if np.isfinite(spread):
            models = models & (np.abs(extremes - inside) > _DECIMAL_ROUNDING * spread).any(axis=0)
    for source in (*computed_from(loss), *_lenders(loss)):
        if source.name in failing:
            models = models & ~failing[source.name]
    return models


def _diagnose(seen: Floats, allowed: Floats, is_typical: bool) -> tuple[str, str]:
    """A clause on what would explain the values, and the fix. Both arrays are [least, greatest] × models."""

    def fits(values: Floats) -> bool:
        return bool(((values >= allowed[0]) & (values <= allowed[1])).all())

    if is_typical and fits(-seen):
        return ", which fits a negated score", "negate the column, or declare it as a score with bounds of its own"
    size = np.where(np.isfinite(allowed), np.abs(allowed), 0).max(axis=0)
    if (np.abs(seen - np.clip(seen, *allowed)) <= _SLIGHT * np.maximum(size, 1)).all():
        return ", which looks like rounding before they were stored", "clip the column to its bounds when writing it"
    if is_typical and (allowed[1] == 1).all() and fits(seen / 100):
        return ", which fits percentages", "divide those values by 100, or declare bounds = [0, 100] if all are so"
    return "", "correct the values, or declare the bounds that really hold; mark failed runs in data.failed"
