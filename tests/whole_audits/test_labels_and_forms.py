"""A prediction means the same whatever its neighbours are, and wherever a batch of rows ends."""

import numpy as np
import pandas as pd
import pytest

import lossaudit
from lossaudit import AuditError
from lossaudit.loaders.formats import delimited
from support import table

ROWS = 600
TRUTH = np.arange(ROWS) % 2
CHANCES = np.where(TRUTH, 0.8, 0.3)
MARGINS = 4 * CHANCES - 2


@pytest.fixture(params=[2**10, 2**23], ids=["many batches", "one batch"])
def accuracies(request, tmp_path, monkeypatch):
    """Each model's rows and accuracy, by way of a CSV file."""
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", request.param)

    def audit(truth, said, separator=",", column="y_pred", **data):
        rows = table(y_true=dict.fromkeys(said, truth), **{column: said})
        rows.to_csv(tmp_path / "rows.csv", index=False, sep=separator)
        declaration = {"data": data, "losses": {"accuracy": {"source": "computed"}}} if data else {}
        models = lossaudit.check(tmp_path / "rows.csv", declaration).report.losses["accuracy"].models
        return {model: (own.n, pytest.approx(own.risk)) for model, own in models.items()}

    return audit


def ending_in(cells, last):
    return [*cells[:-1], last]


@pytest.mark.parametrize(
    ("separator", "truths", "answers"),
    [
        (",", ["1,000", "2.5", "7"], ["1,000", "2.5", "7"]),
        (",", ["1,000", "2.50", "007"], ["1000.0", "2.5", "7"]),
        (",", ["12345678901234567890", "2.5", "7"], ["12345678901234567890", "2.5", "7"]),
        (";", ["1", "2", "3"], ["1.000", "2.000", "3.000"]),
        (";", ["1", "2", "3"], ["1,000", "2,000", "3,000"]),
        (";", ["0,5", "1", "1.250,5"], ["0,5", "1,0", "1250,5"]),
    ],
)
def test_one_word_among_numbers_costs_one_row(accuracies, separator, truths, answers):
    said = {"a": ending_in(answers * 200, "no answer"), "b": ending_in(answers * 200, "0")}
    found = accuracies(truths * 200, said, separator, prediction_is="label")
    assert found == dict.fromkeys("ab", (ROWS, 1 - 1 / ROWS))


def test_a_comma_and_a_point_are_two_classes(accuracies):
    truth = [",", ".", "2,5"] * 200
    assert accuracies(truth, {"a": [".", ",", "2,5"] * 200}, ";", prediction_is="label") == {"a": (ROWS, 1 / 3)}


@pytest.mark.parametrize("last", ["3", "unsure"])
@pytest.mark.parametrize("word", ["None", "NA", ""])
def test_none_and_na_are_missing_among_numbers(accuracies, word, last):
    said = ending_in([word] * 200 + ["1"] * 300 + ["2"] * 100, last)
    assert accuracies(["1"] * ROWS, {"a": said}, prediction_is="label") == {"a": (400, 3 / 4)}


@pytest.mark.parametrize(("word", "expected"), [("None", (600, 1 / 2)), ("NA", (400, 3 / 4))])
def test_none_is_an_answer_among_words_and_na_is_missing(accuracies, word, expected):
    said = [word] * 200 + ["cat"] * 300 + ["dog"] * 100
    assert accuracies(["cat"] * ROWS, {"a": said}, prediction_is="label") == {"a": expected}


def test_an_answer_can_be_declared_missing(accuracies):
    said = ["error", "1", "2"] * 200
    found = accuracies(["1"] * ROWS, {"a": said}, prediction_is="label", failed={"y_pred": "error"})
    assert found == {"a": (400, 1 / 2)}


def test_a_flag_of_failed_runs_is_no_model():
    rows = pd.DataFrame({"id": range(ROWS), "y_true": TRUTH, "pred_a": TRUTH, "pred_b": 1 - TRUTH})
    declaration = {"data": {"failed": {"prediction_failed": True}}}
    report = lossaudit.check(rows.assign(prediction_failed=rows.id < 9), declaration).report
    assert sorted(report.losses["accuracy"].models) == ["pred_a", "pred_b"]


def test_none_and_na_are_classes_among_words(accuracies):
    truth = ["mild", "NA"] * 50 + ["None"] * 300 + ["NA"] * 200
    assert accuracies(truth, {"a": truth[::-1]}, prediction_is="label") == {"a": (ROWS, 1 / 2)}


@pytest.mark.parametrize("store", [pd.DataFrame.to_csv, pd.DataFrame.to_parquet])
def test_grouped_digits_match_in_every_format(tmp_path, store):
    path = tmp_path / f"rows.{store.__name__.removeprefix('to_')}"
    store(table(y_true={"a": ["6,250", "1.25", "18"]}, y_pred={"a": ["6250", "125", "x"]}), path, index=False)
    report = lossaudit.check(path, {"data": {"prediction_is": "label"}}).report
    assert report.losses["accuracy"].models["a"].risk == pytest.approx(1 / 3)


def test_probabilities_after_labels_are_never_scored_as_labels(accuracies, request):
    said = {"old": TRUTH.astype(str), "new": CHANCES}
    if request.node.callspec.id == "one batch":
        assert accuracies(TRUTH, said) == dict.fromkeys(said, (ROWS, 1))
        return
    with pytest.raises(AuditError, match="600 of the 600 that 'new' gives are fractions"):
        accuracies(TRUTH, said)


@pytest.mark.parametrize("scores", [CHANCES, MARGINS, np.where(np.arange(ROWS) % 3, TRUTH, CHANCES)])
def test_scores_that_are_declared_as_labels_are_refused(accuracies, scores):
    with pytest.raises(AuditError, match=r"declared to be labels, but \d00 of the 600 that 'new' gives"):
        accuracies(TRUTH, {"old": TRUTH, "new": scores}, prediction_is="label")


def test_labels_may_be_fractions(accuracies):
    answers = np.where(np.arange(ROWS) % 3, 7.5, 12)
    assert accuracies([12] * ROWS, {"a": answers}, prediction_is="label") == {"a": (ROWS, 1 / 3)}
    assert accuracies(CHANCES, {"a": CHANCES}, prediction_is="label") == {"a": (ROWS, 1)}


@pytest.mark.parametrize("column", ["y_pred", "y_prob"])
@pytest.mark.parametrize("said", [(MARGINS, CHANCES), (CHANCES, MARGINS)])
def test_margins_beside_probabilities_share_no_cut(accuracies, said, column):
    with pytest.raises(AuditError, match="Store every model's predictions in one form"):
        accuracies(TRUTH, dict(zip("ab", said, strict=True)), column=column, outcome="y_true", prediction=column)


@pytest.mark.parametrize("scores", [100 * CHANCES, np.log(CHANCES), TRUTH, TRUTH + 1, np.append(CHANCES[:-1], -1)])
def test_other_scores_are_not_cut_where_margins_are(accuracies, scores):
    with pytest.raises(AuditError, match=r"the predictions of 'b' .* and other models give margins"):
        accuracies(TRUTH, {"a": MARGINS, "b": scores}, outcome="y_true", prediction="y_pred")


@pytest.mark.parametrize("numbers", [CHANCES, 1 * (np.arange(ROWS) % 3 == 0)])
def test_one_models_words_do_not_make_anothers_numbers_margins(numbers):
    said = {"a": np.where(TRUTH, "true", "no answer"), "b": numbers}
    tables = {model: pd.DataFrame({"id": range(ROWS), "y": TRUTH, "f": own}) for model, own in said.items()}
    declaration = {"data": {"outcome": "y", "prediction": "f"}, "losses": {"accuracy": {"source": "computed"}}}
    with pytest.raises(AuditError, match=r"every prediction lies in \[0, 1\]"):
        lossaudit.check(tables, declaration)


def test_the_word_among_decimal_commas_is_named(accuracies):
    with pytest.raises(AuditError, match="The prediction 'Fehler' is not a number"):
        accuracies(TRUTH, {"a": ending_in(["0,25"] * ROWS, "Fehler")}, ";", prediction_is="probability")
