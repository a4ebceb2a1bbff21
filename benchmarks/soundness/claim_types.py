"""A scenario for each type of claim, and for each route where the route's bound is attained."""

from collections.abc import Callable
from functools import partial

import numpy as np
from benchmarks.soundness.distributions import errors
from benchmarks.soundness.simulation import Sample, Scenario, Table, difference_at_most, risk_at_most
from numpy.random import Generator

N = 300
UNMEASURED = {"source": "none", "kind": "zero_one"}
HINGE = {"z": UNMEASURED, "x": {"kind": "hinge", "bounds": [0, 2], "surrogate_for": "z"}}


def with_rates(rates: list[float], truth: float, claim: Callable[[float], Table | None]) -> Callable[..., Sample]:
    return lambda rng: Sample({"x": errors(rng, rates, N)}, truth, claim)


def best(limit: float) -> Table:
    return {"loss": "x", "model": "a"} | ({"type": "best"} if limit < 0 else {"type": "near-best", "radius": limit})


def localized(limit: float) -> Table:
    return {"type": "localized-class", "loss": "x", "radius": limit, "members": ["a", "b"]}


def deviation(rng: Generator) -> Sample:
    """The truth is this sample's own Δₙ, so no sample leaves it at 0."""
    x = errors(rng, [0.2, 0.3001], N)
    claim = {"type": "deviation-at-most", "loss": "x", "radius": 0.5}
    return Sample({"x": x}, abs((x[1] - x[0]).mean() - 0.1001), lambda limit: claim | {"value": limit})


def stated(rng: Generator) -> Sample:
    """The false value is one off in its last digit."""
    x = rng.random(N)
    claim = {"type": "value", "loss": "x", "model": "a"}
    return Sample({"x": x}, 0, lambda limit: claim | {"value": f"{x.mean() + 0.001 * (limit < 0):.3f}"})


def dominance(rng: Generator) -> Sample:
    """a is worse on one row in N of the population. The true claim is that of a sample without such a row."""
    is_worse = rng.random(N) < 1 / N
    claim = {"type": "dominates", "loss": "x", "model": "a", "than": "b"}
    observed = None if is_worse.any() else claim | {"scope": "observed"}
    return Sample({"x": [1.0 * is_worse, rng.random(N)]}, 0, lambda limit: claim if limit < 0 else observed)


_ON_TARGET = partial(difference_at_most, loss="z", via="x")
_RISK_ON_TARGET = partial(risk_at_most, loss="z", via="x")

SCENARIOS = [
    Scenario("no-worse", with_rates([0.32, 0.3], 0.02, difference_at_most), 0.07),
    Scenario("better by a margin", with_rates([0.2, 0.3], -0.1, difference_at_most), 0.07),
    Scenario("equivalent", with_rates([0.35, 0.3], 0.05, partial(difference_at_most, type="equivalent")), 0.07),
    Scenario("at-most", with_rates([0.05], 0.05, risk_at_most), 0.04),
    Scenario("at-least", with_rates([0.9], -0.9, lambda limit: risk_at_most(-limit, type="at-least")), 0.05),
    Scenario("best", with_rates([0.3, 0.3, 0.6], 0, best), 0.07),
    Scenario("near-best", with_rates([0.35, 0.3, 0.6], 0.05, best), 0.07),
    Scenario("localized-class", with_rates([0.3, 0.35, 0.7], 0.05, localized), 0.09, is_picked=True),
    Scenario("deviation-at-most", deviation, 0.05, is_picked=True),
    Scenario("value", stated, 1),
    Scenario("dominates", dominance, 1),
    Scenario("route affine", with_rates([0.2, 0.3], -0.3, _ON_TARGET), 0.2,
             {"z": {"source": "none"}, "x": {"bounds": [0, 1], "derived_from": "z", "scale": 1 / 3, "offset": 0.1}}),
    Scenario("route discrepancy", with_rates([0.2, 0.3], -0.1 + 2 * 0.02, _ON_TARGET), 0.07,
             {"z": {"source": "none"}, "x": {"bounds": [0, 1], "surrogate_for": "z", "epsilon": 0.02}}),
    # A model that scores 0 where it errs, on outcomes without noise, has a hinge loss equal to its zero-one loss.
    Scenario("route domination", with_rates([0.2], 0.2, _RISK_ON_TARGET), 0.06, HINGE),
    Scenario("route excess-risk", with_rates([0.2], 0.2, partial(_RISK_ON_TARGET, type="excess-at-most")), 0.06, HINGE),
    Scenario("route bounds", with_rates([0.2], 1, lambda limit: risk_at_most(np.minimum(limit, 1).item(), loss="z")), 1,
             {"z": UNMEASURED, "x": {}}),
]  # fmt: skip
