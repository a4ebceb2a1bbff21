"""One column holds fractions for some models and percentages for others."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lossaudit.loaders.completing.usual_losses import may_be_percentages
from lossaudit.rule import Block, DataContext, Fault, Loss, Rule, Tallier, Veto
from lossaudit.scan.measuring.cells import cells_of, grouping_of
from lossaudit.scan.reducers.moments import Moments
from lossaudit.spec.array_types import Bools
from lossaudit.words import listed, number
from lossaudit_rules.relations.order import observed_means

# An error rate can pass 1 as a fraction too, but seldom this on average.
_PERCENT_MEAN = 2
_GREATEST_FRACTION = 1 + 1e-6
# Fewer rows than this share above 1 are outliers, such as transcripts that run on.
_PERCENT_ROWS = 0.1


@dataclass(frozen=True)
class _AboveOne(Tallier):
    loss: Loss

    def flag(self, block: Block) -> Bools:
        return block.values(self.loss) > _GREATEST_FRACTION


class MixedScales(Rule):
    """A rate is stored as a fraction for some models and as a percentage for others.

    Why: 45.6 is then taken to be more than 0.556. Comparisons with the smaller group are unsupported. The rule
    applies to columns with the name of a rate, such as pass_rate, bleu or wer, and no declared bounds. It fires where
    all values of one model lie in [0, 1], and another has a mean over 2 and a tenth of its values over 1.

    Example: a new version of the scorer writes BLEU from 0 to 100, where the old one wrote it from 0 to 1.

    Fix: store every model on one scale. If they already are, declare the bounds, such as [0, 100] or [0, inf].
    """

    id = "mixed-scales"
    family = "scale"
    severity = "warning"

    def skip_reason(self, facts: DataContext) -> str | None:
        if len(facts.models) == 1:
            return "there is only one model"
        return None if _open_rates(facts) else "no column has the name of a rate and lacks bounds"

    def faults(self, facts: DataContext) -> Iterator[Fault]:
        table_index, summaries, view = facts.internals.table_index, facts.internals.summaries, facts.plan.overall
        for loss in _open_rates(facts):
            own = summaries[Moments(loss, grouping_of(facts.plan, view))].own
            means, cells = observed_means(table_index, summaries, loss), cells_of(table_index, view)
            is_fraction = (own.greatest[cells].max(axis=0) <= _GREATEST_FRACTION) & (means > 0)
            if not (is_fraction.any() and (means > _PERCENT_MEAN).any()):
                continue
            is_often_above = facts.summary(_AboveOne(loss)).counts >= _PERCENT_ROWS * own.count.sum(axis=0)
            fractions, percentages = (
                {facts.models[place]: float(means[place]) for place in np.flatnonzero(fits)}
                for fits in (is_fraction, (means > _PERCENT_MEAN) & is_often_above)
            )
            if percentages:
                finding = self.finding(
                    f"{loss.name} seems to be a fraction for {listed(fractions, 3)}, and a percentage for "
                    f"{listed(percentages, 3)}",
                    details=[
                        listed((f"{model} has a mean of {number(mean)}" for model, mean in group.items()), 3)
                        for group in (fractions, percentages)
                    ],
                    fix=f"store every model on one scale; if they already are, declare the bounds of {loss.name}",
                    loss=loss.name,
                    models=[*fractions, *percentages],
                    evidence={"fractions": fractions, "percentages": percentages},
                )
                odd = frozenset(fractions if len(fractions) <= len(percentages) else percentages)
                yield Fault(finding, Veto(loss.name, odd, comparisons_only=True))


def _open_rates(facts: DataContext) -> list[Loss]:
    return [
        loss
        for loss in facts.plan.row_losses
        if loss.column and loss.rows_are_values and not loss.per and may_be_percentages(loss.column)
        if not loss.spec.has("bounds") and loss.bounds(None)[1] > 1
    ]
