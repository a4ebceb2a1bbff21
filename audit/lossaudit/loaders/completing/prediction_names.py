"""What the name of a column says: that it holds the truth, a prediction, the end of an interval or a feature."""

import re
from collections.abc import Sequence

from lossaudit.words import name_words

# Each in the order of preference, with the words of a name joined by "_".
_SURE_OUTCOMES = (
    *("y_true", "ytrue", "true_label", "ground_truth", "groundtruth", "y_test", "y_actual", "actual", "actuals"),
    *("truth", "gt", "y"),
)
OUTCOMES = (*_SURE_OUTCOMES, "gold_label", "gold", "label", "labels", "target", "observed", "true", "true_class")
DECISIONS = (
    *("y_pred", "ypred", "y_hat", "yhat", "pred_label", "predicted_label", "predicted_class", "prediction"),
    *("predictions", "predicted", "pred", "preds", "forecast"),
)
SCORES = ("y_score", "y_prob", "y_proba", "y_pred_proba", "y_pred_prob", "pred_proba", "probability", "proba", "prob")
INTERVAL_END = re.compile(
    r".+-((lo|hi)-[\d.]+|ql?-?[\d.]+)|(?i:(.+[_ ])?((lower|upper)(_bound)?(_?\d+)?|(lo|hi)_?\d\d"
    r"|(q|quantile)_?(?!50$|0\.50?$)(\d\d|0\.\d+)|p(05|10|25|75|90|95|99)))"
)
FEATURES = {"amount", "age", "price", "weight", "sample_weight", "scale", "fold", "seed", "step", "horizon", "h"}

_SCORE_WORDS = {"p", "prob", "probs", "proba", "probability", "probabilities", "score"}
_DECISION_WORDS = {"pred", "preds", "prediction", "predictions", "predicted", "predict", "forecast", "hat", "yhat"}
_PREDICTION_WORDS = _SCORE_WORDS | _DECISION_WORDS
_TRUTH_WORDS = {"actual", "true", "ground", "truth", "groundtruth", "gt"}
# These mark the truth only beside a prediction of the same thing, as in `expected_intent` and `predicted_intent`.
_PAIRED_TRUTH_WORDS = {"expected", "gold", "real", "observed", "target", "correct"}
# As in `true_positives`, `is_true` and `actual_error`.
_DERIVED_WORD = re.compile(r"(positive|negative|error|residual)s?|pos|neg|is|vs|diff|rank|conf(idence)?")
_MODEL_WORD = re.compile(
    r"(model|base(line)?|old|new|champion|challenger|candidate|prod(uction)?|ours|s?naive|persistence|random|ensemble"
    r"|v|lr|logreg|logistic|linear|ridge|lasso|rf|forest|tree|gbm|xgb(oost)?|lgbm?|lightgbm|catboost|svm|knn|mlp|nn"
    r"|cnn|lstm|s?arimax?|ets|prophet)\d*|[ab]"
)


def first_named(columns: Sequence[str], usual: Sequence[str]) -> str | None:
    by_words = {"_".join(name_words(name)): name for name in reversed(columns)}
    return next((by_words[name] for name in usual if name in by_words), None)


def truth_among(columns: Sequence[str]) -> str | None:
    """The column that is most plainly named as the truth.

    >>> truth_among(["label", "gt"]), truth_among(["label", "true_age", "pred_age"]), truth_among(["true_positives"])
    ('gt', 'true_age', None)
    >>> truth_among(["churn_probabilities_True", "churn_probabilities_False"])
    """
    paired = next((name for name in columns if counterpart_of(name, columns)), None)
    marked = list(filter(is_surely_truth, columns))
    only = marked[0] if len(marked) == 1 else None
    return first_named(columns, _SURE_OUTCOMES) or paired or first_named(columns, OUTCOMES) or only


def is_surely_truth(name: str) -> bool:
    """As `y_true` and `actual_price` are, where `label` could also be a prediction or a group."""
    words = name_words(name)
    if "_".join(words) in _SURE_OUTCOMES:
        return True
    is_derived = is_named_as_prediction(name) or any(map(_DERIVED_WORD.fullmatch, words))
    return len(words) > 1 and not is_derived and not _TRUTH_WORDS.isdisjoint({words[0], words[-1]})


def counterpart_of(truth: str, columns: Sequence[str]) -> str | None:
    """The prediction that is named after the same thing as this truth.

    >>> counterpart_of("Actual Price", ["predicted_tax", "price_pred"]), counterpart_of("price", ["price_pred"])
    ('price_pred', None)
    """
    words = name_words(truth)
    thing = [word for word in words if word not in _TRUTH_WORDS | _PAIRED_TRUTH_WORDS]
    if thing in ([], words) or is_named_as_prediction(truth):
        return None
    for name in filter(is_named_as_decision, columns):
        if thing == [word for word in name_words(name) if word not in _DECISION_WORDS]:
            return name
    return None


def is_named_as_prediction(name: str) -> bool:
    return not _PREDICTION_WORDS.isdisjoint(name_words(name))


def is_named_as_score(name: str) -> bool:
    return not _SCORE_WORDS.isdisjoint(name_words(name))


def is_named_as_decision(name: str) -> bool:
    return is_named_as_prediction(name) and not is_named_as_score(name)


def is_named_as_model(name: str) -> bool:
    return any(map(_MODEL_WORD.fullmatch, name_words(name)))


def model_words(name: str) -> tuple[str, ...]:
    """What is left of a name such as `tree_pred_label` to tell its model by."""
    return tuple(word for word in name_words(name) if word not in {*_PREDICTION_WORDS, "y", "label"})
