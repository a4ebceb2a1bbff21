"""A claim's changes equal what pandas makes of the same rows."""

import json

import numpy as np
import pandas as pd
import pytest

import lossaudit
from lossaudit import AuditError
from lossaudit.scan.executors import scanner
from support import audit, claim, paired, table


def costs(size=300):
    rng = np.random.default_rng(0)
    old = rng.integers(1, 6, size) * 1.0
    rows = table(cost={"old": old, "new": np.where(rng.random(size) < 0.5, old, rng.integers(1, 7, size))})
    return rows.assign(
        task=rows.id % 3, site=np.minimum(rows.id % 5, 2), w=1 + rows.id % 4, note="n" + rows.id.astype(str)
    )


def compared(rows, loss=None, show=(), **data):
    declaration = {"data": data, "losses": {"cost": {"higher_is_better": False, **(loss or {})}}}
    return lossaudit.compare("old", "new", rows, declaration, show=show)


def differences(rows):
    wide = rows.pivot_table(index="id", columns="model", values="cost")
    return (wide.new - wide.old).dropna()


@pytest.mark.parametrize("block_bytes", [2**11, 2**24])
def test_counts_worst_ids_and_table_in_any_number_of_blocks(monkeypatch, block_bytes):
    monkeypatch.setattr(scanner, "BLOCK_BYTES", block_bytes)
    rows = costs().drop(index=[3, 310]).sample(frac=1, random_state=0)
    result, expected = compared(rows), differences(rows)
    changes = result.claims[0].changes
    assert (changes.worse, changes.better) == ((expected > 0).sum(), (expected < 0).sum())
    assert (changes.observations, changes.not_compared) == (298, 2)
    assert [row.label for row in changes.worst] == list(map(str, (-expected).sort_values(kind="stable").index[:20]))
    assert list(result.changes.columns) == ["claim", "id", "value", "than_value", "difference"]
    assert result.changes.set_index("id").difference.to_dict() == expected[expected != 0].to_dict()


@pytest.mark.parametrize("places", [np.arange(400), np.arange(30), np.arange(0, 400, 20), [7, 399]])
def test_the_worst_rows_are_listed_wherever_they_lie(places):
    harms = np.zeros(400)
    harms[places] = 1 + np.random.default_rng(0).random(len(places))
    [gate] = compared(table(cost={"old": np.ones(400), "new": 1 + harms})).claims
    assert [int(row.label) for row in gate.changes.worst] == np.argsort(-harms)[: min(len(places), 20)].tolist()


@pytest.mark.parametrize("data", [{}, {"weight": "w"}, {"macro": "site"}, {"macro": "task", "weight": "w"}])
def test_each_slice_has_its_share_of_the_difference(data):
    rows = costs()
    [gate] = compared(rows, slices=["task", "site"], **data).claims
    own = rows[rows.model == "new"].set_index("id")
    weights = own.w if "weight" in data else pd.Series(1.0, own.index)
    weights = weights / weights.groupby(own[data["macro"]]).transform("sum") if "macro" in data else weights
    parts = weights * differences(rows)
    assert parts.sum() / weights.sum() == pytest.approx(gate.estimate)
    for column in ("task", "site"):
        shares = {int(each.value): each.share for each in gate.changes.slices if each.column == column}
        assert shares == pytest.approx((parts.groupby(own[column]).sum() / parts.sum()).to_dict())


def test_repeats_are_averaged_and_their_order_is_no_change():
    rows = pd.DataFrame({"model": np.repeat(["old", "new"], 6), "id": np.tile([0, 0, 0, 1, 1, 1], 2)})
    rows = rows.assign(run=np.tile([0, 1, 2], 4), cost=[0.1, 0.2, 0.3, 1, 1, 1, 0.3, 0.2, 0.1, 1, 1, 4])
    changes = compared(rows, repeat="run", repeat_is="sampling").claims[0].changes
    assert (changes.better, [(row.label, row.value, row.than_value) for row in changes.worst]) == (0, [("1", 2, 1)])


def test_a_geometric_mean_lists_ratios_and_keeps_its_baseline():
    rows = table(cost={"naive": [2, 10, 4], "old": [1, 5, 4], "new": [4, 10, 2], "other": [1, 1, np.nan]})
    result = compared(rows, {"relative_to": "naive", "mean": "geometric"})
    worst = result.claims[0].changes.worst
    assert [(row.value, row.than_value) for row in worst] == [pytest.approx((2, 0.5)), pytest.approx((1, 0.5))]
    assert result.report.provenance.models == ["naive", "new", "old"]


def test_f1_counts_right_predictions_and_auc_has_no_changes():
    rows = table(y={"old": [1, 1, 0, 0], "new": [1, 1, 0, 0]}, f={"old": [0.9, 0.8, 0.7, 0], "new": [0.1, 0.2, 0.3, 0]})
    losses = {name: {"source": "computed"} for name in ("f1", "auc")}
    data = {"outcome": "y", "prediction": "f", "prediction_is": "probability"}
    f1, auc = lossaudit.compare("old", "new", rows, {"data": data, "losses": losses}).claims
    assert (f1.changes.worse, f1.changes.better, auc.changes) == (2, 1, None)


def test_check_has_changes_only_for_claims_that_fall_short():
    report = audit(paired(2, 30, 0, 68), None, claim("better", "a", "b"), claim("better", "b", "a", id="back"))
    assert [each.changes and each.changes.worse for each in report.claims] == [None, 30]


def test_text_is_shown_only_when_asked_for_and_only_of_the_audited_rows():
    rows = costs().assign(note=lambda rows: "secret " + rows.model + rows.id.astype(str), part="a")
    rows = pd.concat([rows, rows.assign(part="b", note="other part")])
    assert "secret" not in json.dumps(compared(rows, where={"part": "a"}).to_dict())
    first = compared(rows, show="note", where={"part": "a"}).claims[0].changes.worst[0]
    assert first.shown == {"note": (f"secret new{first.label}", f"secret old{first.label}")}
    with pytest.raises(AuditError, match=r"--show.*'nte'.*note"):
        compared(rows, show="nte")


def test_a_log_shows_its_questions_and_answers(tmp_path):
    for model, answer in (("old", "4"), ("new", "5")):
        line = {"doc_id": 0, "doc": {"question": "2 + 2?"}, "filtered_resps": [answer], "doc_hash": "h"}
        (tmp_path / model).mkdir()
        path = tmp_path / model / "samples_sums_2025-01-01T00-00-00.jsonl"
        path.write_text(json.dumps(line | {"acc": float(answer == "4")}))
    [gate] = lossaudit.compare(tmp_path / "old", tmp_path / "new", show=["question", "answer"]).claims
    assert gate.changes.worst[0].shown == {"question": ("2 + 2?", "2 + 2?"), "answer": ("5", "4")}


def test_too_many_changes_to_keep_are_read_again(monkeypatch, tmp_path):
    kept = compared(costs()).changes
    monkeypatch.setattr("lossaudit.api._KEPT_CHANGES", 5)
    [path] = compared(costs()).write(tmp_path, "changes")
    assert pd.read_parquet(path).equals(kept)
