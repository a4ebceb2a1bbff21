"""From true labels and each model's predictions, as scikit-learn gives them, to a loss table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from lossaudit.errors import AuditError, suggestion
from lossaudit.loaders.completing.prediction_values import Form
from lossaudit.loaders.formats.memory import DECLARED
from lossaudit.metrics.registry import metric_kind
from lossaudit.spec.catalogue import find_kind, kind_names
from lossaudit.spec.catalogue.compute import compute_loss

Values = NDArray[Any]

_SUM_TOLERANCE = 1e-3


def loss_table(
    y_true: ArrayLike,
    predictions: Mapping[str, ArrayLike],
    *,
    prediction_is: Form | Mapping[str, Form] | None = None,
    classes: ArrayLike | None = None,
    losses: Sequence[str] | Mapping[str, Mapping[str, Any]] | None = None,
) -> pd.DataFrame:
    """One row for each model and observation, which `lossaudit.check` takes with no declaration.

    `predictions` holds each model's `predict`, `predict_proba` or `decision_function`, in the order of `y_true`.
    `prediction_is` says which, where the values do not. `classes` is the estimators' `classes_`; by default it is
    the sorted labels of `y_true`. `losses` are catalogue kinds; by default, the usual ones that every model can give.
    As a dict, they have the keys of a declaration, such as {"recall_at_fpr": {"fpr": 0.01}}. For such a loss, and for
    a metric of the whole table such as AUC, the table holds the predictions, and `attrs` says what to compute.

    The ids are the index of `y_true` if it is a Series, and else positions. For `decision_function`, give
    `prediction_is="margin"`. Columns by class are in the order of `classes`.

    >>> loss_table(["cat", "dog"], {"tree": ["cat", "cat"]})
      model  id  accuracy
    0  tree   0       1.0
    1  tree   1       0.0
    """
    truth = _as_array(y_true, "y_true")
    if truth.ndim != 1 or not len(truth) or pd.isna(truth).any():
        raise AuditError("y_true must hold one label or number for each observation, with none missing.")
    if not isinstance(predictions, Mapping) or not predictions:
        raise AuditError("predictions must be a dict from each model's name to its predictions.")
    known = pd.Index(np.unique(truth) if classes is None else np.asarray(classes))
    arrays = {model: _aligned(model, each, y_true, len(truth), known) for model, each in predictions.items()}
    stated = prediction_is if isinstance(prediction_is, Mapping) else dict.fromkeys(arrays, prediction_is)
    forms = {model: stated.get(model) or _form(model, values, truth, known) for model, values in arrays.items()}
    names = [losses] if isinstance(losses, str) else losses or _usual_losses(forms, len(known))
    index = y_true.index if isinstance(y_true, pd.Series) else None
    ids = index if index is not None and index.is_unique and index.nlevels == 1 else np.arange(len(truth))
    settings = names if isinstance(names, Mapping) else {name: {} for name in names}
    left_to_audit = {
        name: {"source": "computed", **keys} for name, keys in settings.items() if keys or _has_no_column(name)
    }
    frames = []
    for model, values in arrays.items():
        try:
            outcome, prediction = _as_arrow(truth, values, forms[model], known)
            columns: dict[str, Any] = {
                name: _computed(name, outcome, prediction, forms[model]) for name in names if name not in left_to_audit
            }
        except AuditError as error:
            raise AuditError(f"The model {model!r}: {error}") from None
        if left_to_audit:
            columns |= {"y_true": outcome.to_numpy(), "y_pred": prediction.to_numpy(zero_copy_only=False)}
        frames.append(pd.DataFrame({"model": str(model), "id": ids, **columns}))
    table = pd.concat(frames, ignore_index=True)
    if left_to_audit:
        data = {"outcome": "y_true", "prediction": "y_pred", "prediction_is": _one_form(forms, list(left_to_audit))}
        table.attrs[DECLARED] = {"data": data, "losses": {name: left_to_audit.get(name, {}) for name in names}}
    return table


def _has_no_column(name: str) -> bool:
    """Whether it has a metric of its own, which the mean of a column would not reproduce."""
    return metric_kind(name.casefold()) is not None


def _one_form(forms: Mapping[str, Form], names: Sequence[str]) -> Form:
    first, *others = set(forms.values())
    if others:
        kinds = ", ".join(f"{model!r} gives a {form}" for model, form in forms.items())
        raise AuditError(f"For {names[0]}, every model must give the same kind of prediction, but {kinds}.")
    return first


def _as_array(values: ArrayLike, name: str) -> Values:
    try:
        array = np.asarray(values)
    except ValueError:
        raise AuditError(f"{name} has rows of different lengths.") from None
    array = array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array
    return pd.Series(array).infer_objects().to_numpy() if array.dtype == object and array.ndim == 1 else array


def _aligned(model: str, given: Any, y_true: Any, rows: int, classes: pd.Index) -> Values:
    """Rows are paired by position, so two pandas objects must not say that their order differs."""
    if isinstance(given, pd.DataFrame) and set(given.columns) == set(classes):
        given = given[list(classes)]
    indexed = isinstance(given, pd.Series | pd.DataFrame) and isinstance(y_true, pd.Series)
    if indexed and not given.index.equals(y_true.index) and not given.index.equals(pd.RangeIndex(rows)):
        raise AuditError(f"The predictions of {model!r} have another index than y_true. Put them in its order.")
    values = _as_array(given, f"The prediction of {model!r}")
    if values.ndim not in (1, 2) or len(values) != rows:
        raise AuditError(f"The predictions of {model!r} have the shape {values.shape}, but y_true has {rows:,} rows.")
    return values


def _is_whole(values: Values) -> bool:
    return values.dtype.kind != "f" or bool((np.isnan(values) | (values == np.rint(values))).all())


def _form(model: str, values: Values, truth: Values, classes: pd.Index) -> Form:
    """What the values can only be. A classifier answers in the type of its labels, and a regressor in floats."""
    if not _is_whole(truth):
        return "value"
    if values.dtype.kind != "f" and values.ndim == 1:
        return "label"
    present = values[~pd.isna(values)]
    in_unit_interval = values.dtype.kind in "fiub" and bool(((present >= 0) & (present <= 1)).all())
    if values.ndim == 2:
        if in_unit_interval and not (np.abs(values.sum(axis=1) - 1) > _SUM_TOLERANCE).any():
            return "probability"
    elif len(classes) <= 2:
        if truth.dtype.kind == "f" and np.isin(present, classes).all():
            return "label"
        if in_unit_interval:
            return "probability"
    elif truth.dtype.kind in "fiu" and not _is_whole(values):
        return "value"
    raise AuditError(
        f"The predictions of {model!r} could be of several kinds. Say which with prediction_is: 'label' or 'value' "
        "for predict, 'probability' for predict_proba, or 'margin' for decision_function."
    )


def _usual_losses(forms: Mapping[str, Form], classes: int) -> list[str]:
    usual = {
        "label": ["accuracy"],
        "probability": ["accuracy", "log_loss", "brier_binary" if classes == 2 else "brier"],
        "margin": ["accuracy", "hinge" if classes == 2 else "crammer_singer"],
        "value": ["squared_error", "absolute_error"],
    }
    if unknown := [form for form in forms.values() if form not in usual]:
        raise AuditError(f"prediction_is cannot be {unknown[0]!r}. {suggestion(str(unknown[0]), usual)}")
    first, *others = (usual[form] for form in forms.values())
    if shared := [name for name in first if all(name in other for other in others)]:
        return shared
    kinds = ", ".join(f"{model!r} gives a {form}" for model, form in forms.items())
    raise AuditError(f"No loss suits every model: {kinds}. Say what the predictions are with prediction_is.")


def _as_arrow(truth: Values, values: Values, form: Form, classes: pd.Index) -> tuple[pa.Array, pa.Array]:
    """Outcomes and predictions, with each class as its place in `classes`."""
    if form == "label":
        return _label_codes(truth, values, classes)
    try:
        scores = values.astype(np.result_type(values.dtype, np.float32) if values.dtype.kind == "f" else float)
        outcome = truth.astype(float) if form == "value" else classes.get_indexer(truth)
    except (ValueError, TypeError, pd.errors.InvalidIndexError):
        raise AuditError(f"a {form} needs numbers, and classes that are distinct.") from None
    width = values.shape[1] if values.ndim == 2 else 2
    if form != "value" and (width != len(classes) or (outcome < 0).any()):
        raise AuditError(
            f"its predictions are for {width} classes, which must be the {len(classes)} of {list(classes)!r:.200} "
            "and include every label of y_true. Pass classes=estimator.classes_."
        )
    flat = pa.array(scores.ravel())
    return pa.array(outcome), flat if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, width)


def _label_codes(truth: Values, values: Values, classes: pd.Index) -> tuple[pa.Array, pa.Array]:
    if values.ndim != 1:
        raise AuditError("a label is one value for each observation.")
    if (truth.dtype.kind in "biuf") != (values.dtype.kind in "biuf") and not pd.Index(values).isin(truth).any():
        raise AuditError(
            f"it predicts labels such as {values[:1].tolist()[0]!r}, and y_true has labels such as "
            f"{truth[:1].tolist()[0]!r}. Give both in one coding."
        )
    codes = pd.factorize(np.concatenate([np.asarray(each, object) for each in (classes, truth, values)]))[0][
        len(classes) :
    ]
    predicted = codes[len(truth) :]
    return pa.array(codes[: len(truth)]), pa.array(predicted, mask=predicted < 0)


def _computed(name: str, outcome: pa.Array, prediction: pa.Array, form: Form) -> Values:
    if (kind := find_kind(name)) is None:
        raise AuditError(f"{name!r} is no known loss. {suggestion(name, kind_names())}")
    if kind.takes == "value" and form == "label":
        raise AuditError(f"{name} needs numbers, not labels. If they are numbers, set prediction_is='value'.")
    return compute_loss(kind, outcome, prediction, prediction_is=form, threshold=None)
