"""Pairs of models that two rankings put in opposite orders."""

from typing import NamedTuple

import numpy as np

from lossaudit.arrays import Bools
from lossaudit.evidence.ranking import Ranking


class Reversals(NamedTuple):
    """At [i, j]: the first ranking puts i ahead of j, and the second puts j ahead of i."""

    observed: Bools
    # Both orders are established.
    established: Bools


def reversals(first: Ranking, second: Ranking) -> Reversals:
    established = first.beats & second.beats.T
    return Reversals(established | (_leads(first) & _leads(second).T), established)


def _leads(ranking: Ranking) -> Bools:
    """At [i, j]: i has the better observed risk, and no fault keeps the two from being compared."""
    evidence = ranking.evidence
    risks = evidence.observed.mean * (-1 if evidence.loss.rows_higher_is_better else 1)
    risks = np.where(np.isfinite(risks) & ~evidence.incomparable, risks, np.nan)
    return risks[:, None] < risks - evidence.pair_tolerance
