"""With nothing but defaults, an audit gives the right result or stops and names the cause."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import lossaudit
from lossaudit import AuditError
from support import EXACT, audit, claim, findings, paired, risks, table, verdicts

BEATS = claim("better", "a", "b", "correct")


def scores(size=200, start=0, **percent):
    rows = table(correct={model: 1 * (np.arange(size) % 100 < right) for model, right in percent.items()})
    return rows.assign(id=rows.id + start)


SEEN, HELD_OUT = scores(600, a=95, b=50), scores(200, 1000, a=55, b=75)
BOTH = pd.concat([SEEN.assign(split="train"), HELD_OUT.assign(split="test")]).assign(task="qa")


def direction(name, spec):
    rows = scores(a=30, b=90).assign(**{name: lambda t: t.correct, "cost": lambda t: t.correct})
    report = lossaudit.check(rows, {"losses": {"correct": {}, "cost": {}, name: spec}}).report
    return report.losses[name].higher_is_better


@pytest.mark.parametrize(
    ("name", "spec"),
    [
        *((name, {}) for name in ("resolved", "rating", "neg_log_loss", "error_free", "cost_saving", "error_score")),
        ("mine", {"column": "correct"}),
        ("mine", {"derived_from": "correct", "transform": "nonlinear"}),
        ("mine", {"surrogate_for": "correct"}),
    ],
)
def test_a_direction_is_not_guessed(name, spec):
    with pytest.raises(AuditError, match="Add the line `higher_is_better = true`"):
        direction(name, spec)


@pytest.mark.parametrize(
    ("name", "spec", "higher_is_better"),
    [
        *((name, {}, False) for name in ("absError", "latency_ms", "total cost", "val_loss2", "WER")),
        ("spent", {"column": "cost"}, False),
        ("percent", {"source": "computed", "derived_from": "correct", "scale": 100}, True),
        ("missed", {"source": "computed", "derived_from": "correct", "scale": -1, "offset": 1}, False),
        ("headroom", {"source": "computed", "derived_from": "cost", "scale": -1}, True),
        ("mine", {"surrogate_for": "correct", "epsilon": 0.1}, True),
    ],
)
def test_a_word_or_a_relation_gives_the_direction(name, spec, higher_is_better):
    assert direction(name, spec) == higher_is_better


@pytest.mark.parametrize("type", ["better", "no-worse", "equivalent"])
def test_a_margin_as_wide_as_the_loss_is_refused(type):
    with pytest.raises(AuditError, match=r"margin = 0\.01"):
        audit(paired(5, 1), None, claim(type, "a", "b", margin=1))


@pytest.mark.parametrize(("name", "stored"), [("solved", int), ("mine", bool)])
def test_points_of_a_share_are_hundredths(name, stored):
    rows = scores(a=50, b=80).astype({"correct": stored}).rename(columns={"correct": name})
    sentence = f"a is within 2 points of b on {name}"
    (judged,) = lossaudit.check(rows, {"losses": {name: {"higher_is_better": True}}}, claims=sentence).claims
    assert judged.verdict == "contradicted"


@pytest.mark.parametrize("sentence", ["a is within 2 points of b on mine", "a beats b by at least 2 points on mine"])
def test_points_of_an_unknown_scale_are_asked_about(sentence):
    rows = scores(a=50, b=80).rename(columns={"correct": "mine"})
    with pytest.raises(AuditError, match="bounds"):
        lossaudit.check(rows, {"losses": {"mine": {"higher_is_better": True}}}, claims=sentence)


@pytest.mark.parametrize(("value", "passed"), [(100.00000000000004, True), (-1e-14, True), (100.000001, False)])
def test_a_rounding_error_is_within_the_bounds(value, passed):
    assert audit(table(x={"a": [value, 20]}), {"x": {"bounds": [0, 100]}}).passed == passed


def recall(truth, said, keys=(), **data):
    data = {"outcome": "y", "prediction": "f", **data}
    losses = {"recall": {"source": "computed", **dict(keys)}, "accuracy": {"source": "computed"}}
    return audit(table(y={"a": truth}, f={"a": said}), losses, claim("at-least", loss="recall", value=0.1), data=data)


@pytest.mark.parametrize(("classes", "data"), [(("fraud", "ok"), {}), ((2, 1), {"prediction_is": "label"})])
def test_recall_of_two_named_classes(classes, data):
    truth, said = np.repeat(classes, [100, 900]), np.repeat(classes, [30, 970])
    with pytest.raises(AuditError, match="positive = "):
        recall(truth, said, **data)
    with pytest.raises(AuditError, match="no row has y = 'frod'"):
        recall(truth, said, positive="frod", **data)
    one = recall(truth, said, positive=classes[0], **data)
    assert (risks(one, "recall"), "macro" in one.claims[0].text) == (pytest.approx({"a": 0.3}), False)
    both = recall(truth, said, {"average": "macro"}, **data)
    assert risks(both, "recall") == pytest.approx({"a": 0.65})
    assert "macro average" in both.claims[0].text
    assert "macro average" in both.losses["recall"].description


@pytest.mark.parametrize("classes", [(1, 0), (1, -1), (0, -1), (-3, -1), (True, False), ("1", "class 1")])
def test_a_macro_average_has_no_positive_class(classes):
    truth, said = np.repeat(classes, [100, 900]), np.repeat(classes, [30, 970])
    both = recall(truth, said, {"average": "macro"}, prediction_is="label")
    assert risks(both, "recall") == pytest.approx({"a": 0.65})


def test_numbered_classes_are_not_taken_for_margins():
    with pytest.raises(AuditError, match="prediction_is"):
        recall([1, 2, 2], [1, 1, 2], positive=2)


@pytest.mark.parametrize("form", ["label", "probability"])
def test_one_class_of_three_is_positive_and_accuracy_still_sees_three(form):
    said = np.array([0, 2, 2, 1, 1, 1])
    report = recall(
        [0, 0, 1, 1, 2, 2], said if form == "label" else list(np.eye(3)[said]), positive=0, prediction_is=form
    )
    assert (risks(report, "recall"), risks(report, "accuracy")) == (
        pytest.approx({"a": 0.5}),
        pytest.approx({"a": 1 / 3}),
    )


@pytest.mark.parametrize(("where", "lead"), [({"task": "qa"}, -0.2), ({"split": "train"}, 0.45)])
def test_a_claims_where_narrows_that_of_the_data(where, lead):
    report = audit(BOTH, "correct", BEATS | {"where": where}, data={"where": {"split": "test"}})
    assert report.claims[0].estimate == pytest.approx(lead)


@pytest.mark.parametrize("data", [{}, {"slices": ["split"]}, {"where": {"task": "qa"}}])
def test_training_rows_are_pooled_only_when_asked(data):
    with pytest.raises(AuditError, match="--where split=test"):
        audit(BOTH, "correct", BEATS, data=data)
    assert verdicts(audit(BOTH, "correct", BEATS, data=data | {"pool_splits": True})) == {"c": "supported"}
    assert verdicts(audit(BOTH, "correct", BEATS | {"where": {"split": "test"}}, data=data)) == {"c": "contradicted"}


@pytest.mark.parametrize(
    ("names", "is_pooled"),
    [
        (("train-00000-of-00001", "test-00000-of-00001"), True),
        (("train/rows", "validation/rows"), True),
        (("training/mmlu", "training/gsm8k_test"), False),
    ],
)
def test_files_named_for_their_split(names, is_pooled, tmp_path):
    for name, rows in zip(names, (SEEN, HELD_OUT), strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        rows.to_parquet(tmp_path / f"{name}.parquet")
    if is_pooled:
        with pytest.raises(AuditError, match="training and held-out rows"):
            lossaudit.check(tmp_path)
    else:
        assert lossaudit.check(tmp_path).passed


def test_a_model_that_where_removes():
    rows = scores(a=60, b=30, c=90).assign(split=lambda t: np.where(t.model == "c", "Test", "test"))
    data, best = {"where": {"split": "test"}}, claim("best", loss="correct")
    with pytest.raises(AuditError, match="no row of 'c'"):
        audit(rows, "correct", best, data=data)
    assert findings(audit(rows, "correct", BEATS, data=data), "removed-model")[0].evidence == {"removed": ["c"]}
    assert audit(rows, "correct", best, data=data | {"models": ["a", "b"]}).findings == []


@pytest.mark.parametrize(
    ("columns", "data"),
    [({"correct": np.nan}, {}), ({"correct": None}, {"missing": "drop"}), ({"e": 1}, {"failed": "e"})],
)
def test_an_audit_with_no_value_does_not_pass(columns, data):
    with pytest.raises(AuditError, match="no model has a value"):
        audit(scores(a=50, b=50).assign(**columns), "correct", data=data)


@pytest.mark.parametrize("values", [[1e200], [1e160, 1e290], [sys.float_info.max] * 2])
def test_huge_losses_give_a_verdict(values):
    usual = np.random.default_rng(0).random((2, 100))
    rows = table(mse={"a": usual[0], "b": np.r_[values, usual[1, len(values) :]]})
    assert verdicts(audit(rows, "mse", claim("better", "a", "b", "mse"))) == {"c": "unsupported"}


@pytest.mark.parametrize("gate", [claim("no-worse", "a", "b", margin=0.02), claim("at-most", value=0.9)])
def test_a_few_rows_at_a_bound_are_not_said_to_lack_bounds(gate):
    (finding,) = findings(audit(paired(5, 0), None, gate), "within-noise")
    assert "bounds" not in finding.message + finding.fix


def test_gaps_are_named_for_the_loss_whose_rows_were_used():
    rows = table(cost={"a": [1, np.nan, 1], "b": [2, 2, 2]}, far={"a": [2, 2, 2], "b": [4, 4, 4]})
    losses = {
        "cost": {},
        "far": {"derived_from": "cost", "scale": 2},
        "goal": {"source": "none", "derived_from": "cost", "scale": 3},
    }
    report = audit(rows, losses, claim("better", "a", "b", "goal", via="far"), data=EXACT)
    (finding,) = (each for each in report.findings if each.claim == "c")
    assert finding.rule == "unpaired-observations"


def test_a_long_chain_of_losses_is_refused_in_any_order():
    chain = {f"cost{step + 1}": {"source": "computed", "derived_from": f"cost{step}", "scale": 1} for step in range(70)}
    with pytest.raises(AuditError, match="64 levels"):
        audit(table(cost0={"a": [1.0]}), {"cost0": {}} | chain)


def test_format_names_may_have_spaces(tmp_path):
    assert len(lossaudit.check(paired(1, 1)).write(tmp_path, "json, SARIF")) == 2


def test_overlapping_audits_restore_the_switch_interval():
    usual = sys.getswitchinterval()
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(lossaudit.check, [paired(1, 1)] * 3))
    assert sys.getswitchinterval() == usual


@pytest.mark.skipif(sys.platform != "linux", reason="the cap is watched only on Linux")
@pytest.mark.parametrize(
    ("body", "status"),
    [("sys.exit(0)", 0), ("sys.exit(1)", 1), ("os._exit(1)", 2), ("os.kill(os.getpid(), 9)", 2), ("time.sleep(99)", 2)],
)
def test_under_a_memory_cap_only_the_audit_gives_a_status(body, status):
    program = (
        "import os, sys, time; from lossaudit.cli import memory_cap; memory_cap._GRACE_SECONDS = 0.5; "
        f"memory_cap.run_under_cap(lambda: {body}, 2**{20 if 'sleep' in body else 40})"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60, check=False)
    assert (done.returncode, "ulimit -v" in done.stderr) == (status, status == 2)
