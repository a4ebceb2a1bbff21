import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, metrics
from sklearn.linear_model import LinearRegression, LogisticRegression

from loading import opened
from lossaudit.errors import AuditError
from lossaudit.predictions import loss_table


def risks(table, model="m"):
    return table[table.model == model].drop(columns=["model", "id"]).mean().to_dict()


def fitted(names):
    features, codes = datasets.make_classification(200, n_informative=4, n_classes=len(names), random_state=0)
    labels = np.array(names)[codes]
    return LogisticRegression().fit(features, labels), features, labels


def test_text_classes_follow_the_order_of_the_estimator():
    model, features, labels = fitted(["wolf", "cat", "dog"])
    probabilities = model.predict_proba(features)
    table = loss_table(labels, {"m": probabilities})
    expected = {
        "accuracy": model.score(features, labels),
        "log_loss": metrics.log_loss(labels, probabilities),
        "brier": ((probabilities - (labels[:, None] == model.classes_)) ** 2).sum(axis=1).mean(),
    }
    assert risks(table) == pytest.approx(expected)
    assert list(opened(table).declaration.losses) == list(expected)
    reordered = pd.DataFrame(probabilities, columns=model.classes_)[["wolf", "cat", "dog"]]
    assert risks(loss_table(labels, {"m": reordered})) == pytest.approx(expected)


def test_a_class_that_the_test_set_lacks_must_be_named():
    model, features, labels = fitted([5, 1, 3])
    kept = labels != 1
    predictions = {"m": model.predict_proba(features[kept])}
    with pytest.raises(AuditError, match="classes_"):
        loss_table(labels[kept], predictions)
    table = loss_table(labels[kept], predictions, classes=model.classes_)
    assert risks(table)["log_loss"] == pytest.approx(metrics.log_loss(labels[kept], predictions["m"], labels=[1, 3, 5]))


@pytest.mark.parametrize("names", [["yes", "no"], [1, 2], [-1, 1], [False, True], [0.0, 1.0]], ids=str)
def test_two_classes(names):
    model, features, labels = fitted(names)
    positive, margins = model.predict_proba(features)[:, 1], model.decision_function(features)
    accuracy = model.score(features, labels)
    brier = metrics.brier_score_loss(labels == model.classes_[1], positive)
    assert risks(loss_table(labels, {"m": positive}))["brier_binary"] == pytest.approx(brier)
    assert risks(loss_table(labels, {"m": model.predict(features), "p": positive})) == {"accuracy": accuracy}
    hinge = metrics.hinge_loss(labels, margins)
    table = loss_table(labels, {"m": margins}, prediction_is="margin")
    assert risks(table) == pytest.approx({"accuracy": accuracy, "hinge": hinge})


def test_regression_on_whole_numbers_keeps_the_index():
    features, target = datasets.load_diabetes(return_X_y=True, as_frame=True)
    features, target = features[::-2], target[::-2]
    predicted = LinearRegression().fit(features, target).predict(features)
    table = loss_table(target, {"m": predicted})
    assert risks(table)["squared_error"] == pytest.approx(metrics.mean_squared_error(target, predicted))
    assert list(table.id) == list(target.index)


@pytest.mark.parametrize(
    ("truth", "predicted", "words"),
    [
        ([0, 1], [-2.0, 0.5], "prediction_is"),
        ([1.0, 2.0, 3.0], [1.0, 2.0, 2.0], "prediction_is"),
        ([0, 1], [0], "shape"),
        (["cat", "dog"], [0, 1], "one coding"),
        ([0, None], [0, 1], "missing"),
        (pd.Series([0, 1], [7, 8]), pd.Series([1, 0], [8, 7]), "another index"),
    ],
    ids=range(6),
)
def test_what_is_unclear_is_refused(truth, predicted, words):
    with pytest.raises(AuditError, match=words):
        loss_table(truth, {"m": predicted})
