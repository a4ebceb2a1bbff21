"""What only later rows, or only some files, show counts as it would at the start."""

import numpy as np
import pandas as pd
import pytest

import lossaudit
from lossaudit import AuditError
from support import rules_of

USERS = np.arange(400) // 40
OLD = pd.DataFrame({"id": np.arange(400), "accuracy": 1.0 * (USERS < 4)})
NEW = OLD.assign(accuracy=1.0 * (USERS >= 3))
CLAIM = "new beats old"


def verdict(source, declaration=None):
    [judged] = lossaudit.check(source, declaration, claims=CLAIM).claims
    return judged.verdict


def together(old, new):
    return pd.concat([old.assign(model="old"), new.assign(model="new")], ignore_index=True)


@pytest.mark.parametrize(
    ("tables", "expected"),
    [
        ({"old": OLD, "new": NEW}, "supported"),
        ({"old": OLD.assign(user_id=USERS), "new": NEW}, "unsupported"),
        ({"old": OLD, "new": NEW.assign(user_id=USERS)}, "unsupported"),
        ({"old": OLD.assign(user_id=USERS), "new": NEW.assign(userId=USERS)}, "unsupported"),
        ({"old": OLD.assign(user_id=USERS), "new": NEW.assign(user_id=USERS), "other": OLD}, "unsupported"),
        ({"old": OLD, "new": NEW.assign(prompt="Answer briefly.", subset=USERS % 2)}, "supported"),
    ],
)
def test_clusters_that_only_some_tables_have(tables, expected):
    assert verdict(tables) == expected


def test_training_rows_that_only_one_table_marks():
    with pytest.raises(AuditError, match="'new' has both training and held-out rows"):
        verdict({"old": OLD, "new": NEW.assign(split=np.where(USERS < 5, "test", "train"))})


def test_the_test_rows_can_be_picked_where_only_one_table_marks_them():
    tables = {"old": OLD[USERS >= 5], "new": NEW.assign(split=np.where(USERS >= 5, "test", "train"))}
    report = lossaudit.check(tables, {"data": {"where": {"split": "test"}}}, claims=CLAIM).report
    assert [own.n for own in report.losses["accuracy"].models.values()] == [200, 200]
    assert any("The others are taken to be 'test'" in each for each in report.provenance.assumptions)


def test_a_cluster_key_that_starts_late(tmp_path):
    rows = together(OLD, NEW).assign(text="x" * 300)
    rows["user_id"] = np.where(rows.model == "new", np.tile(USERS, 2).astype(str), None)
    lines = (row.dropna().to_json() for _, row in rows.iterrows())
    (tmp_path / "rows.jsonl").write_text("\n".join(lines))
    assert verdict(tmp_path / "rows.jsonl", {"losses": {"accuracy": {}}}) == "unsupported"


def test_a_first_query_that_is_a_number():
    queries = np.where(USERS, [f"query {user}" for user in USERS], "1984")
    assert verdict(together(OLD.assign(query=queries), NEW.assign(query=queries))) == "unsupported"


def test_dates_in_two_spellings():
    days = pd.date_range("2023-01-01", periods=400)
    dates = [*days[:300].strftime("%Y-%m-%d"), *days[300:].strftime("%m/%d/%Y")]
    rows = together(OLD.assign(date=dates), NEW.assign(date=dates)).drop(columns="id")
    with pytest.raises(AuditError, match="several spellings, such as '2023-01-01' and '1"):
        verdict(rows, {"data": {"id": "date"}})
    assert verdict(rows, {"data": {"id": "date", "time": False}}) == "supported"


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("column", ["pass_rate", "ndcg", "bleu", "wer"])
def test_fractions_beside_percentages(column, order):
    shares = np.linspace(0.3, 0.8, 50)
    values = {"old": shares, "new": 80 * shares} if column != "wer" else {"old": 80 * shares, "new": shares}
    tables = {model: pd.DataFrame({"id": range(50), column: values[model]}) for model in [*values][::order]}
    report = lossaudit.check(tables, claims=CLAIM).report
    assert report.claims[0].verdict == "unsupported"
    assert rules_of(report) in ({"mixed-scales"}, {"loss-out-of-bounds"})
    assert (
        verdict(tables, {"losses": {column: {"bounds": [0, 100], "higher_is_better": column != "wer"}}}) == "supported"
    )


@pytest.mark.parametrize(("third", "warnings"), [(np.append(np.full(49, 0.5), 900), set()), (2.5, {"mixed-scales"})])
def test_a_bad_third_model_leaves_the_others_comparable(third, warnings):
    rates = {"old": np.linspace(0.5, 0.8, 50), "new": np.linspace(0.1, 0.3, 50), "third": third}
    tables = {model: pd.DataFrame({"id": range(50), "wer": own}) for model, own in rates.items()}
    report = lossaudit.check(tables, claims=CLAIM).report
    assert (report.passed, rules_of(report, "warning") & {"mixed-scales"}) == (True, warnings)


def test_a_cost_may_be_a_hundred_times_anothers():
    tables = {
        model: pd.DataFrame({"id": range(50), "cost": size * np.linspace(0.3, 0.8, 50)})
        for model, size in (("old", 80), ("new", 1))
    }
    assert verdict(tables, {"losses": {"cost": {"higher_is_better": False}}}) == "supported"
