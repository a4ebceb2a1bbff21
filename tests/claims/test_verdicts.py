"""Verdicts on a loss's own rows."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

from support import EXACT, WEIGHTED, audit, claim, paired, risks, rules_of, table, verdicts

BETTER = claim("better", "a", "b")


def only(report):
    (found,) = report.claims
    return found


@pytest.mark.parametrize(("only_a", "only_b"), [(2, 9), (2, 10), (2, 11), (0, 5), (0, 6), (11, 2), (30, 48), (30, 49)])
@pytest.mark.parametrize("planned", [False, True])
def test_a_paired_verdict_is_the_sign_test(only_a, only_b, planned):
    def significant(wins, losses):
        return stats.binom.sf(wins - 1, wins + losses, 0.5) < (0.05 if planned else 0.025)

    expected = "supported" if significant(only_b, only_a) else "unsupported"
    expected = "contradicted" if significant(only_a, only_b) else expected
    assert only(audit(paired(only_a, only_b, 7, 40), None, BETTER | {"planned": planned})).verdict == expected


def test_levels_pay_for_models_slices_and_planned_claims():
    rows = pd.concat([paired(5, 5, 0, 50), table(zero_one={"c": np.zeros(60)})]).assign(task=lambda f: f.id % 4)
    planned = {"planned": True, "margin": 0.001}
    claims = [
        BETTER,
        claim("at-most", value=0.1, id="one"),
        BETTER | {"id": "sliced", "where": {"task": 1}},
        claim("equivalent", "a", "b", id="two ends", **planned),
        claim("no-worse", "a", "b", id="passes", planned=True, margin=0.5),
    ]
    levels = {each.id: each.level for each in audit(rows, None, *claims).claims}
    assert levels == approx({"c": 0.05 / 6, "one": 0.05 / 6, "sliced": 0.05 / 24, "two ends": 0.05 / 4, "passes": 0.05})
    assert only(audit(rows, None, BETTER, data={"where": {"task": 1}, "models": ["a", "b"]})).level == approx(0.05 / 24)
    assert only(audit(rows, None, BETTER, data={"candidates_tried": 10})).level == approx(0.05 / 90)


def test_a_claims_where_takes_the_place_of_the_datas():
    rows = pd.concat([paired(0, 4).assign(split="test"), paired(4, 0).assign(split="dev")])
    report = audit(
        rows, None, BETTER, BETTER | {"id": "dev", "where": {"split": "dev"}}, data=EXACT | {"where": {"split": "test"}}
    )
    assert verdicts(report) == {"c": "supported", "dev": "contradicted"}
    assert risks(report) == {"a": 0, "b": 1}


@pytest.mark.parametrize(
    ("type", "margin", "verdict"),
    [("better", 0.1, "contradicted"), ("better", 0.09, "supported"), ("equivalent", 0.1, "supported")],
)
def test_a_difference_that_equals_its_margin_up_to_rounding(type, margin, verdict):
    rows = table(cost={"a": [0.1, 0.2, 0.3] * 1000, "b": [0.2, 0.3, 0.4] * 1000})
    assert only(audit(rows, "cost", claim(type, "a", "b", "cost", margin=margin), data=EXACT)).verdict == verdict


def test_a_row_of_weight_zero_adds_nothing_even_if_infinite_or_missing():
    rows = table([1, 1, 0, 0], cost={"a": [1, 2, np.inf, np.nan], "b": [2, 3, 0, 0]})
    report = audit(rows, "cost", claim("better", "a", "b", "cost"), data=WEIGHTED)
    assert (only(report).verdict, risks(report, "cost")) == ("supported", {"a": 1.5, "b": 2.5})


def test_a_gap_counts_only_in_a_direction_that_is_unbounded():
    rows = table(mse={"a": [1.0, 1, 1], "b": [3, 3, np.nan]})
    report = audit(rows, "mse", claim("better", "a", "b", "mse"), claim("better", "b", "a", "mse", id="d"), data=EXACT)
    assert verdicts(report) == {"c": "supported", "d": "contradicted"}
    assert report.claims[0].interval == (-np.inf, -1)


def test_expected_observations_are_filled_like_any_gap():
    rows, gate = table(zero_one={"a": np.zeros(90)}), claim("at-most", value=0.1)
    assert only(audit(rows, None, gate, data=EXACT | {"expected_observations": 100})).interval == approx((0, 0.1))
    assert only(audit(rows, None, gate, data=EXACT | {"expected_observations": 101})).verdict == "unsupported"
    filled = audit(table(zero_one={"a": np.arange(100) >= 90}), None, gate)
    assert only(audit(rows, None, gate, data={"expected_observations": 100})).interval[1] == approx(
        only(filled).interval[1]
    )


def test_an_absent_observation_of_unknown_weight_settles_nothing():
    rows = table(np.ones(90), zero_one={"a": np.zeros(90)})
    report = audit(rows, None, claim("at-most", value=0.9), data=WEIGHTED | {"expected_observations": 91})
    assert only(report).verdict == "unsupported"


def test_a_loss_that_applies_to_some_tasks_lacks_nothing_elsewhere():
    rows = paired(0, 6).assign(task=lambda f: np.where(f.id < 4, "qa", "code"))
    rows.loc[rows.task == "code", "zero_one"] = np.nan
    report = audit(rows, {"zero_one": {"applies_to": {"task": ["qa"]}}}, BETTER, data=EXACT | {"slices": ["task"]})
    assert (only(report).verdict, report.findings) == ("supported", [])
    assert list(report.losses["zero_one"].slices["task"]) == ["qa"]


@pytest.mark.parametrize("models", ["ab", "a"])
def test_cross_validation_folds_are_no_gaps(models):
    rng = np.random.default_rng(0)
    rows = table(zero_one={model: rng.random(2003) < 0.1 + 0.3 * place for place, model in enumerate(models)})
    gate = BETTER if models == "ab" else claim("at-most", value=0.3)
    report = audit(rows.assign(fold=rows.id % 5), None, gate, data={"repeat": "fold"})
    assert (only(report).verdict_text, rules_of(report, "warning")) == ("supported (approximate)", set())


def test_rows_lost_from_one_training_run_are_gaps():
    rows = pd.concat(table(zero_one={"a": np.arange(100) < 20 * run}).assign(run=run) for run in range(3))
    lost = rows[~rows.zero_one]
    assert (
        only(audit(lost, None, claim("at-most", value=0.1, scope="observed"), data={"repeat": "run"})).verdict
        == "unsupported"
    )


def test_training_runs_widen_the_interval_to_welchs():
    means = {"a": [0.10, 0.20, 0.30], "b": [0.35, 0.40, 0.42]}
    ids = np.arange(10_000)
    rows = pd.concat(
        table(zero_one={m: ids < 10_000 * each[run] for m, each in means.items()}).assign(run=run) for run in range(3)
    )
    welch = stats.ttest_ind(means["a"], means["b"], equal_var=False).confidence_interval(0.95)
    assert only(audit(rows, None, BETTER, data={"repeat": "run"})).interval == approx(tuple(welch), abs=1e-3)


def test_per_is_a_ratio_of_sums_and_exp_comes_after():
    rows = table(nll={"a": [2.0, 6, 0], "b": [3.0, 9, 0]}, tokens={"a": [1, 3, 0], "b": [1, 3, 0]})
    losses = {"ppl": {"column": "nll", "per": "tokens", "after_mean": "exp"}}
    claims = [claim("better", "a", "b", "ppl", margin=margin, id=margin) for margin in ("63%", "64%")]
    report = audit(rows, losses, *claims, claim("at-most", loss="ppl", value=7.4), data=EXACT)
    assert risks(report, "ppl") == approx({"a": np.exp(2), "b": np.exp(3)})
    assert verdicts(report) == {"63%": "supported", "64%": "contradicted", "c": "supported"}


def test_a_percentage_margin_on_a_score_is_a_share_of_the_other_models():
    rows = table(accuracy={"a": [0.76, 0.76], "b": [0.8, 0.8]})
    claims = [claim("no-worse", "a", "b", "accuracy", margin=margin, id=margin) for margin in ("4.9%", "5%")]
    assert verdicts(audit(rows, "accuracy", *claims, data=EXACT)) == {"4.9%": "contradicted", "5%": "supported"}


RELATIVE = table(mase={"a": [1.0, 8, 1], "b": [3.0, 2, 4], "naive": [2.0, 2, 4]})


@pytest.mark.parametrize(
    ("spec", "expected", "bounds"),
    [
        ({"relative_to": "naive"}, {"a": 4.75 / 3, "b": 3.5 / 3, "naive": 1}, (0, np.inf)),
        ({"relative_to": "naive", "clip": [0.5, 2]}, {"a": 1, "b": 3.5 / 3, "naive": 1}, (0.5, 2)),
        (
            {"relative_to": "naive", "mean": "geometric"},
            {"a": 0.5 ** (1 / 3), "b": 1.5 ** (1 / 3), "naive": 1},
            (0, np.inf),
        ),
        (
            {"relative_to": "naive", "mean": "skill", "clip": [0.5, 2]},
            {"a": 1 - 0.5 ** (1 / 3), "b": 1 - 1.5 ** (1 / 3), "naive": 0},
            (-1, 0.5),
        ),
        ({"relative_to": "naive", "mean": "win-rate"}, {"a": 2 / 3, "b": 1 / 3, "naive": 0.5}, (0, 1)),
        ({"mean": "win-rate"}, {"a": 2 / 3, "b": 1 / 3, "naive": 0.5}, (0, 1)),
    ],
)
def test_relative_scores(spec, expected, bounds):
    report = audit(RELATIVE, {"mase": spec}, data=EXACT)
    assert risks(report, "mase") == approx(expected)
    assert report.losses["mase"].bounds == approx(bounds)


@pytest.mark.parametrize(
    "spec",
    [{"relative_to": "naive", "clip": [0.2, 5]}, {"relative_to": "naive", "mean": "win-rate"}, {"mean": "win-rate"}],
)
@pytest.mark.parametrize("lost", range(9))
def test_a_gap_under_a_ratio_or_a_win_keeps_the_true_risk_in_the_interval(spec, lost):
    truth = risks(audit(RELATIVE, {"mase": spec}, data=EXACT), "mase")
    for model, standing in audit(RELATIVE.drop(lost), {"mase": spec}, data=EXACT).losses["mase"].models.items():
        assert standing.interval[0] - 1e-12 <= truth[model] <= standing.interval[1] + 1e-12


def test_a_threshold_on_a_skill_score_points_the_other_way():
    losses = {"mase": {"relative_to": "naive", "mean": "skill"}}
    claims = [claim(type, loss="mase", value=0.2, id=type) for type in ("at-least", "at-most")]
    assert verdicts(audit(RELATIVE, losses, *claims, data=EXACT)) == {
        "at-least": "supported",
        "at-most": "contradicted",
    }


def test_dominance_needs_every_row():
    dominates = claim("dominates", "a", "b", scope="observed")
    assert only(audit(paired(0, 3, 1, 1), None, dominates)).verdict == "supported"
    assert only(audit(paired(0, 3, 1, 1).drop(4), None, dominates)).verdict == "unsupported"
    # Whatever a's value was, it was no worse than b's 1.
    assert only(audit(paired(0, 3, 1, 1).drop(0), None, dominates)).verdict == "supported"
    assert only(audit(paired(1, 3, 1, 1).drop(6), None, dominates)).verdict == "unsupported"
    assert only(audit(paired(1, 3, 1, 1), None, dominates)).verdict == "contradicted"


def test_the_localized_class_grows_with_the_radius():
    rows = table(cost={"a": [1.0, 1], "b": [1.5, 1.5], "c": [3.0, 3]})
    loss = audit(rows, {"cost": {"optimal_risk": 0.25}}, data=EXACT).losses["cost"]
    assert [(step.radius, step.surely) for step in loss.localization] == [(0, ["a"]), (0.5, ["b"]), (2, ["c"])]
    assert (loss.excess_split["c"].to_best, loss.excess_split["c"].best_to_optimum) == ((2, 2), (0.75, 0.75))


def test_each_model_may_have_its_own_folds():
    rng = np.random.default_rng(0)
    rows = table(zero_one={"a": rng.random(2003) < 0.1, "b": rng.random(2003) < 0.4})
    folds = np.concatenate([rng.permutation(2003) % 5 for _ in "ab"])
    report = audit(rows.assign(fold=folds), None, BETTER, data={"repeat": "fold"})
    assert (only(report).verdict, rules_of(report, "warning")) == ("supported", set())
