"""The sums that the first pass has for every row loss, so that reading them costs nothing."""

from lossaudit.rule import Facts, Loss, LossMoments, Moments, View, grouping_of


def moments_of(facts: Facts, loss: Loss, view: View | None = None) -> LossMoments:
    """By cell of the view's grouping, which covers every row."""
    return facts.summary(Moments(loss, grouping_of(facts.plan, view or facts.plan.overall)))
