"""What a claim that noise leaves open comes to by the usual standard, and what would overturn that.

"Unless more than 1 in 64 unseen rows is as bad as the bounds allow" gives the share of such rows that would take the
estimate to the claim's edge. Faults and gaps block a likely result as they block a verdict.
"""

import math

from lossaudit.claims.judgement import Decision
from lossaudit.spec.plan import Loss
from lossaudit.words import roughly


def is_open_through_noise(decision: Decision) -> bool:
    """Only such a claim leans either way: a fault or a gap blocks that as it blocks a verdict."""
    return decision.verdict == "unsupported" and decision.cause in ("noise", "reference")


def what_would_overturn(likely: Decision, loss: Loss, unit: str) -> str:
    """A clause that starts with "unless", for a decision from the likely intervals of a loss's rows."""
    way = "bad" if likely.verdict == "supported" else "good"
    noun = "row" if unit == "observation" else unit
    share = likely.overturning_share
    if not loss.metric.has_rows or not 0 < share < math.inf:
        return f"unless some unseen {noun}s are far {'worse' if way == 'bad' else 'better'} for it than any seen"
    return f"unless more than 1 in {roughly(1 / share):,} unseen {noun}s is as {way} as the bounds allow"
