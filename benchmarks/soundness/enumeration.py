"""Exact rates of wrong verdicts on paired zero-one losses, from an audit of every outcome that n rows can have."""

from itertools import product

import numpy as np
from benchmarks.soundness.simulation import HAIR, Sample, Scenario, audit_batch
from scipy.stats import multinomial

DIFFERENCES = (-0.5, -0.2, -0.1, 0.0, 0.1, 0.2, 0.5)
# How many shares of rows on which the models disagree are tried, for each true difference.
DISAGREEMENTS = 200


def worst_rates(n: int) -> dict[str, float]:
    """The highest chance of each wrong verdict, over the true differences and the shares of disagreement."""
    outcomes = np.array([(a, b, n - a - b) for a, b in product(range(n + 1), repeat=2) if a + b <= n])
    samples = [Sample({"x": np.repeat([[1.0, 0, 0], [0, 1, 0]], outcome, axis=1)}) for outcome in outcomes]
    scenario = Scenario(f"every outcome of {n} rows", lambda rng: samples[0], 0)
    sides = {"supported": -HAIR, "contradicted": HAIR}
    offsets = {f"{verdict} {truth}": truth + hair for truth in DIFFERENCES for verdict, hair in sides.items()}
    verdicts: dict[str, list[str]] = {name: [] for name in offsets}
    for start in range(0, len(samples), scenario.batch):
        for (_, name), claim in audit_batch(scenario, samples[start : start + scenario.batch], offsets).items():
            verdicts[name].append(claim.verdict)

    worst = dict.fromkeys(sides, 0.0)
    for truth, verdict in product(DIFFERENCES, sides):
        share = np.linspace(abs(truth), 1, DISAGREEMENTS)
        chances = np.column_stack([(share + truth) / 2, (share - truth) / 2, 1 - share]).clip(1e-12)
        wrong = outcomes[np.array(verdicts[f"{verdict} {truth}"]) == verdict]
        by_share = multinomial.pmf(wrong[:, None], n, chances / chances.sum(axis=1, keepdims=True)).sum(axis=0)
        worst[verdict] = max(worst[verdict], float(by_share.max()))
    return worst
