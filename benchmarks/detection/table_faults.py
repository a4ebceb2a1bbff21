"""Faults of evidence, bounds and scale."""

import numpy as np
import pandas as pd
from benchmarks.detection import study as parts
from benchmarks.detection.planting import is_in_some_ids, plants, some_rows
from benchmarks.detection.study import Study


@plants("duplicate-observation")
def rows_twice(study: Study, strength: float) -> None:
    study.rows = pd.concat([study.rows, study.rows.loc[some_rows(study, strength)]])


@plants("unpaired-observations", "warning")
def rows_absent(study: Study, strength: float) -> None:
    study.rows = study.rows.drop(some_rows(study, strength))


@plants("unpaired-observations", "warning")
def runs_failed(study: Study, strength: float) -> None:
    study.rows["crashed"], study.data["failed"] = study.rows.index.isin(some_rows(study, strength)), "crashed"


@plants("missing-observations", "warning")
def never_scored(study: Study, strength: float) -> None:
    study.rows.loc[is_in_some_ids(study, strength), "cost"] = np.nan


@plants("missing-observations")
def batch_lost(study: Study, strength: float) -> None:
    study.rows, study.data["expected_observations"] = study.rows[~is_in_some_ids(study, strength)], study.n


@plants("removed-model", "warning")
def split_respelt(study: Study, strength: float) -> None:
    unnamed = study.rows[study.is_a].assign(model="respelt", split="Test")
    study.rows, study.data["where"] = pd.concat([study.rows.assign(split="test"), unnamed]), {"split": "test"}
    # Beside a claim against all models, the same fault stops the audit.
    study.claims = [claim for claim in study.claims if claim["type"] != "best"]


@plants("misaligned-observations")
def labels_changed(study: Study, strength: float) -> None:
    study.rows["gold"], study.data["same"] = study.rows.id % 4 + (study.is_a & is_in_some_ids(study, strength)), "gold"


@plants("invalid-weights")
def bad_weights(study: Study, strength: float) -> None:
    parts.weights(study)
    study.rows.loc[is_in_some_ids(study, strength), "w"] = study.rng.choice([-0.5, np.nan])


@plants("invalid-ratio")
def perfect_baseline(study: Study, strength: float) -> None:
    study.add("error", np.abs(study.noise(1)) + 0.1, relative_to="a")
    # In every run of an id, since repeats are averaged before they are divided.
    study.rows.loc[study.is_a & is_in_some_ids(study, strength), "error"] = 0


@plants("infinite-risk", "warning")
def infinite_rows(study: Study, strength: float) -> None:
    study.add("nll", np.abs(study.noise(3)))
    study.rows.loc[some_rows(study, strength), "nll"] = np.inf
    study.storage = study.storage.replace("jsonl", "csv")  # JSON has no infinity.


@plants("identical-models", "warning")
def scored_twice(study: Study, strength: float) -> None:
    study.rows = pd.concat([study.rows, study.rows[study.rows.model == "b"].assign(model="copy")])


@plants("settings-mismatch", "warning")
def more_shots_for_one(study: Study, strength: float) -> None:
    study.shots = dict.fromkeys(study.models, 0) | {"a": 5}
    study.data, study.losses, study.claims = {}, {"cost": {"bounds": [study.low, study.high]}}, study.claims[:1]


@plants("direction-mismatch", "warning")
def error_as_score(study: Study, strength: float) -> None:
    study.add("mse", study.noise(1) ** 2, higher_is_better=True)


@plants("loss-out-of-bounds")
def beyond_a_bound(study: Study, strength: float) -> None:
    beyond = study.rng.choice([study.low - strength / 10, study.high * (1 + strength / 10)])
    study.rows.loc[some_rows(study, strength), "cost"] = beyond


@plants("risk-out-of-bounds")
def impossible_risk(study: Study, strength: float) -> None:
    study.claim("value", value=f"{study.low * (1 - strength):.3f}")


@plants("sample-derived-bound", "warning")
def bounds_read_off(study: Study, strength: float) -> None:
    study.losses["cost"]["bounds_hold"] = "in-sample"


@plants("width-mismatch")
def wrong_width(study: Study, strength: float) -> None:
    study.losses["cost"]["width"] = float(study.rng.choice([study.high, study.width * (1 + strength)]))


@plants("unnormalized-width")
def wrong_normaliser(study: Study, strength: float) -> None:
    parts.normalized(study)
    cost = study.rows.cost
    study.rows["share"] = [cost / study.high, study.rows.share / (1 + strength)][study.rng.integers(2)]


@plants("unnormalized-width")
def mean_of_unequal_widths(study: Study, strength: float) -> None:
    study.add("other", np.abs(study.noise(1)), bounds=[0, study.width * (1 + strength)])
    study.losses["overall"] = {"source": "computed", "mean_of": ["cost", "other"]}


@plants("non-shared-rescaling")
def own_scale(study: Study, strength: float) -> None:
    study.add("shown", study.rows.cost * (1 + strength * study.is_a), derived_from="cost")


@plants("non-shared-rescaling")
def own_offset(study: Study, strength: float) -> None:
    study.add("shown", 2 * study.rows.cost + strength * study.is_a, derived_from="cost")


@plants("non-shared-rescaling", "warning")
def undeclared_own_scale(study: Study, strength: float) -> None:
    study.add("scaled", study.rows.cost * (1 + strength * study.is_a))


@plants("mixed-scales", "warning")
def one_model_in_percent(study: Study, strength: float) -> None:
    study.add("ndcg", (0.5 + study.noise(0.4)) * np.where(study.is_a, 100, 1), higher_is_better=True)


@plants("non-positive-scale")
def order_reversed(study: Study, strength: float) -> None:
    study.add("shown", 7 - strength * study.rows.cost, derived_from="cost")


@plants("transform-mismatch")
def wrong_constant(study: Study, strength: float) -> None:
    study.add("shown", 3 * (1 + strength) * study.rows.cost + 7, derived_from="cost", scale=3, offset=7)


@plants("transform-mismatch")
def rows_off_the_line(study: Study, strength: float) -> None:
    study.add("shown", 3 * study.rows.cost, derived_from="cost")
    study.rows.loc[some_rows(study, strength), "shown"] *= 1 + strength


@plants("nonlinear-transform")
def argued_through_a_curve(study: Study, strength: float) -> None:
    parts.bent(study)
    study.claim("better", model="b", than="a", via="bent")


@plants("cross-loss-comparison")
def other_yardstick(study: Study, strength: float) -> None:
    parts.proxy(study)
    study.claim("better", than="b", than_loss="proxy")


@plants("hidden-regression", "warning")
def worse_in_one_language(study: Study, strength: float) -> None:
    study.rows["language"] = np.where(study.rows.id % 5 < 2, "de", "en")
    is_broken = study.is_a & (study.rows.language == "de")
    study.add("correct_answer", np.where(is_broken, 0, 1), bounds=[0, 1], higher_is_better=True)
    study.claim("no-worse", than="b", loss="correct_answer", margin=0.9, planned=True)


@plants("dominant-row", "warning")
def one_row_diverges(study: Study, strength: float) -> None:
    is_huge = study.is_a & (study.rows.id == 0)
    study.add("time", np.where(is_huge, 1e8 * strength, 1 + study.noise(0.5)))
