"""Holds verdicts against the paired t-test on a real table with one score for each model and task.

On the table itself it counts the pairs that each can order. It then takes the table as a population: it draws as many
tasks again for a random pair of models, so that the truth is known, and counts as the other scenarios do.

In the manual's figures, the t-test is one-sided and the claims are planned. Its ratios have the seasonal naive
forecast as `--baseline`.
"""

from itertools import permutations
from pathlib import Path

import click
import numpy as np
import pandas as pd
from benchmarks.soundness.rivals import t_bound
from benchmarks.soundness.simulation import ALPHA, Sample, Scenario, simulate
from numpy.random import Generator

import lossaudit
from lossaudit.spec.array_types import Floats

_EFFECT = 2.5
_EVENTS = [f"{test}{event}" for test in ("", "likely ", "t ") for event in ("wrong support", "power")]


def ordered_pairs(scores: pd.DataFrame, bounds: list[float]) -> dict[str, int]:
    """Of the pairs that the t-test orders, how many are supported and how many at least likely."""
    pairs = list(permutations(scores.columns, 2))
    claims = [{"type": "better", "loss": "x", "model": one, "than": other, "planned": True} for one, other in pairs]
    rows = (
        scores.reset_index(drop=True).melt(var_name="model", value_name="x", ignore_index=False).reset_index(names="id")
    )
    judged = lossaudit.check(rows, {"losses": {"x": {"higher_is_better": False, "bounds": bounds}}, "claims": claims})
    ones, rng = np.ones(len(scores)), np.random.default_rng(0)
    by_t = np.array([t_bound((scores[one] - scores[other]).to_numpy(), ones, ALPHA, rng) < 0 for one, other in pairs])
    supported = np.array([claim.verdict == "supported" for claim in judged.claims])
    likely = supported | [claim.leaning == "supported" for claim in judged.claims]
    found = {"t": by_t, "supported": by_t & supported, "likely": by_t & likely, "likely alone": likely & ~by_t}
    return {"pairs": len(pairs) // 2} | {name: int(each.sum()) for name, each in found.items()}


def redrawn(scores: Floats, rng: Generator) -> Sample:
    """In standard errors of the pair's difference, so that one slack suits every pair."""
    both = scores[rng.choice(len(scores), 2, replace=False)]
    both = both / (np.std(both[0] - both[1]) / np.sqrt(both.shape[1]))
    a, b = both[:, rng.integers(both.shape[1], size=both.shape[1])]
    return Sample({"x": [a, b]}, float(np.mean(both[0] - both[1])), naive=a - b)


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--model", default="model")
@click.option("--task", multiple=True, required=True, help="The columns of one unit. Its rows are averaged.")
@click.option("--loss", required=True, help="Models that lack a task are left out.")
@click.option("--baseline", help="Take logarithms of the ratios to this model, clipped to [0.01, 100].")
@click.option("--bounds", default=(0, np.inf), type=(float, float))
@click.option("--samples", default=600)
def main(
    path: Path, model: str, task: tuple[str, ...], loss: str, baseline: str, bounds: tuple[float, float], samples: int
) -> None:
    scores = pd.read_parquet(path).pivot_table(loss, list(task), model).dropna(axis=1)
    if baseline:
        scores, bounds = np.log(scores.div(scores[baseline], axis=0).clip(0.01, 100)), (np.log(0.01), np.log(100))
    print(f"{scores.shape[1]} models, {len(scores)} tasks:", ordered_pairs(scores, list(bounds)))
    scenario = Scenario(path.parent.name, lambda rng: redrawn(scores.to_numpy().T, rng), _EFFECT, {"x": {}})
    rates = simulate(scenario, samples)
    print("redrawn, with no bounds:", {event: round(rates.rate(event) or 0, 3) for event in _EVENTS})


if __name__ == "__main__":
    main()
