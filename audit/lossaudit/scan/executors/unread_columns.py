"""Which stored losses a pass can do without."""

from collections.abc import Sequence
from typing import Any

from lossaudit.scan.reducers.reducer import Reducer
from lossaudit.spec.plan import Loss, Plan


def unread_columns(reducers: Sequence[Reducer[Any, Any]], plan: Plan) -> frozenset[str]:
    """The columns of losses that none of the reducers reads.

    Weights, slices and outcomes are settled by which rows have any loss at all, so with those every loss is read.
    """
    data, losses = plan.data, plan.losses.values()
    if data.weight or data.outcome or plan.group_columns or any(loss.per for loss in losses):
        return frozenset()
    read: set[Loss] = set()
    for reducer in reducers:
        # A metric that makes its own rows may make them from other losses, as a judge's correction does.
        if (own := reducer.losses_read()) is None or not all(loss.metric.keeps_values for loss in own):
            return frozenset()
        read.update(each for loss in own for each in (loss, *loss.ancestors()))
    return frozenset(filter(None, {loss.column for loss in losses} - {loss.column for loss in read}))
