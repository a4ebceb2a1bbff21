"""Each loss's part of the report."""

import math
from typing import Any

import numpy as np

from lossaudit.claims.routes.optimum import models_beating_optimum
from lossaudit.inference.evidence.estimate import Evidence
from lossaudit.inference.evidence.ranks.ranking import Ranking
from lossaudit.inference.evidence.store import EvidenceStore
from lossaudit.report.assembly.pairs import pair_differences
from lossaudit.report.model import ExcessSplit, Leaderboard, LossReport, RadiusStep, Standing
from lossaudit.report.units import is_resource, is_share
from lossaudit.scan.preparing.classes import is_macro_average
from lossaudit.spec.array_types import Floats, Ints
from lossaudit.spec.plan import Loss


def known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def loss_report(store: EvidenceStore, loss: Loss) -> LossReport:
    table_index = store.table_index
    spans = np.array(
        [loss.row_bounds(model) for model in table_index.models if model != loss.spec.relative_to] or [(1, 1)]
    )
    spans = np.clip(spans, *loss.metric.bounds_among(len(table_index.models)))
    row_bounds = float(spans[:, 0].min()), float(spans[:, 1].max())
    fields: dict[str, Any] = {
        "kind": loss.kind.name if loss.kind else None,
        "source": loss.spec.source,
        "description": loss.description
        + ", macro average over classes" * is_macro_average(loss, table_index.plan.data, table_index.census)
        + f", macro-averaged over {table_index.plan.data.macro}" * bool(table_index.plan.data.macro),
        "bounds": loss.report_span(row_bounds),
        "bounds_hold": loss.bounds_hold,
        "row_bounds": row_bounds,
        "width": known(row_bounds[1] - row_bounds[0]) or 0.0,
        "higher_is_better": loss.reported_higher_is_better,
        "is_share": is_share(loss),
        "is_resource": is_resource(loss),
        "scale": loss.difference_scale or None,
        "optimal_risk": loss.spec.optimal_risk if loss.spec.has("optimal_risk") else None,
    }
    if not loss.has_data:
        return LossReport(models={}, observed=None, **fields)
    ranking, likely = store.leaderboard_rankings(loss, table_index.plan.overall)
    observed, order = ranking.evidence.observed, _order(ranking)
    slices: dict[str, dict[str, Leaderboard]] = {}
    for column, value, view in store.ranked_slices(loss):
        slices.setdefault(column, {})[value] = _leaderboard(store, *store.leaderboard_rankings(loss, view))
    return LossReport(
        **dict(_leaderboard(store, ranking, likely)),
        observed=_range(observed.least.min(), observed.greatest.max()),
        pairs=pair_differences(store.evidence(loss), ranking, order, len(table_index.plan.losses)),
        slices=slices,
        localization=_localization(ranking, order, table_index.plan.is_sample),
        excess_split=_excess_split(store, loss, ranking),
        **fields,
    )


def _order(ranking: Ranking) -> Ints:
    """Best observed risk first."""
    evidence = ranking.evidence
    return np.argsort(evidence.observed.mean * evidence.loss.worse_sign, kind="stable")


def _range(least: float, greatest: float) -> tuple[float, float] | None:
    return (float(least), float(greatest)) if least <= greatest else None


def _leaderboard(store: EvidenceStore, ranking: Ranking, likely: Ranking) -> Leaderboard:
    loss, observed = ranking.evidence.loss, ranking.evidence.observed
    intervals, guarantee = store.risk_intervals(loss, ranking.evidence.view)
    columns = (
        observed.count,
        observed.mean,
        ranking.ranks.T,
        likely.ranks.T,
        ranking.excess.T,
        _own_gaps(store, ranking.evidence),
        observed.least,
        observed.greatest,
    )
    lines = list(zip(ranking.evidence.models, intervals, *(column.tolist() for column in columns), strict=True))
    order = _order(ranking)
    best_first = (lines[place] for place in order)
    models = {
        model: Standing(
            n=int(count),
            risk=known(loss.report(mean)),
            interval=loss.report_span(interval),
            rank=rank,
            likely_rank=likely_rank,
            excess=excess,
            missing=int(gaps),
            observed=_range(*extremes),
        )
        for model, interval, count, mean, rank, likely_rank, excess, gaps, *extremes in best_first
    }
    beats = (ranking.beats[np.ix_(order, order)] + ord("0")).astype(np.uint8)
    return Leaderboard(models=models, guarantee=guarantee, ordered=[line.tobytes().decode() for line in beats])


def _own_gaps(store: EvidenceStore, evidence: Evidence) -> Floats:
    """A win rate against all is uncertain wherever an opponent has a gap, but the model itself lacks nothing there."""
    observed, spec = evidence.observed, evidence.loss.spec
    if spec.mean != "win-rate" or spec.relative_to is not None:
        return observed.gaps
    return np.minimum(observed.gaps, observed.count.max() + store.absent(evidence.loss, evidence.view) - observed.count)


def _localization(ranking: Ranking, order: Ints, is_sample: bool) -> list[RadiusStep]:
    possibly_from, surely_from = ranking.excess
    deviations = ranking.deviations() if is_sample else None

    def entering(radii: Floats, radius: float) -> list[str]:
        return [ranking.evidence.models[model] for model in order[radii[order] == radius]]

    return [
        RadiusStep(
            radius=radius,
            surely=entering(surely_from, radius),
            possibly=entering(possibly_from, radius),
            deviation=None if deviations is None else deviations[possibly_from <= radius].max(initial=0),
        )
        for radius in sorted({0.0, *ranking.excess[np.isfinite(ranking.excess)].tolist()})
    ]


def _excess_split(store: EvidenceStore, loss: Loss, ranking: Ranking) -> dict[str, ExcessSplit]:
    if not loss.spec.has("optimal_risk") or loss.rows_higher_is_better or models_beating_optimum(loss, store):
        return {}
    # The least risk lies between the least of the lower ends and the least of the upper ends.
    low, high = np.maximum(np.min(store.risk_intervals(loss)[0], axis=0) - loss.spec.optimal_risk, 0).tolist()
    gaps = zip(ranking.evidence.models, ranking.excess.T.tolist(), strict=True)
    return {model: ExcessSplit(to_best=gap, best_to_optimum=(low, high)) for model, gap in gaps}
