"""Losses computed from a batch's outcomes and predictions, to be audited or to check stored columns against."""

import numpy as np
import pyarrow as pa

from lossaudit.errors import AuditError
from lossaudit.loaders.dataset import Batch
from lossaudit.metrics import PredictionColumns, WholeTableMetric
from lossaudit.scan.pairing import keys
from lossaudit.scan.pairing.labels import as_words, count_words, is_among
from lossaudit.scan.preparing.census import Census
from lossaudit.scan.preparing.classes import as_asked, note_outcomes
from lossaudit.scan.preparing.prediction_counts import Trait, are_fractions, count_traits
from lossaudit.scan.schema.probabilities import proper_losses
from lossaudit.spec.array_types import Bools, Floats
from lossaudit.spec.catalogue import columns
from lossaudit.spec.plan import Loss, Plan


def defined_losses(plan: Plan) -> list[Loss]:
    """The losses that outcome and prediction determine: the computed ones, and the stored ones that can be checked."""
    if plan.data.outcome is None or plan.data.prediction is None:
        return []
    checks_columns = not _reads_text(plan)
    return [loss for loss in plan.losses.values() if loss.from_predictions or (checks_columns and _is_checkable(loss))]


def _reads_text(plan: Plan) -> bool:
    return any(loss.kind and loss.kind.takes == "text" for loss in plan.losses.values())


def _is_checkable(loss: Loss) -> bool:
    has_row_formula = loss.kind is not None and loss.kind.takes not in (None, "table")
    return bool(loss.column) and has_row_formula and not loss.per and not loss.inputs


def needs_true_values(plan: Plan) -> bool:
    return any(loss.kind and loss.kind.takes == "value" for loss in defined_losses(plan))


def select_rows(batch: Batch, kept: Bools) -> Batch:
    return Batch(
        batch.source,
        batch.models.filter(kept),
        {name: column.filter(kept) for name, column in batch.labels.items()},
        {name: column[kept] for name, column in batch.numbers.items()},
        {name: column.filter(kept) for name, column in batch.stored.items()},
    )


def add_definitions(
    numbers: dict[str, Floats], batch: Batch, plan: Plan, census: Census, *, counts_predictions: bool
) -> None:
    data = plan.data
    if data.outcome is not None:
        try:
            outcome = columns.plain(batch.stored[data.outcome])
            if _reads_text(plan) and pa.types.is_nested(outcome.type):  # Several references are compared as one.
                outcome = pa.array([repr(texts) if texts else None for texts in outcome.to_pylist()], pa.large_string())
            numbers[keys.OUTCOME] = columns.class_codes(outcome, "outcome").astype(columns.storage_type(outcome))
            if data.positive is not None or any(loss.metric.is_of_one_class for loss in plan.losses.values()):
                note_outcomes(outcome, data, census)
        except AuditError as error:
            raise AuditError(f"{batch.source}: column {data.outcome!r}: {error}") from error
    if data.prediction is None or not (losses := defined_losses(plan)):
        return
    prediction = columns.plain(batch.stored[data.prediction])
    if proper_losses(plan):
        numbers[keys.OUTLYING_PREDICTION] = columns.outlying_entries(prediction)
    if counts_predictions and not _reads_text(plan):
        census.predictions.update(counts := count_traits(prediction, as_words(batch.models)))
        if data.prediction_is == "label" and any(trait is Trait.FRACTION for _, trait in counts):
            census.has_fractional_outcomes |= bool(are_fractions(numbers[keys.OUTCOME]).any())
    if any(loss.column or loss.spec.epsilon is not None for loss in plan.losses.values()):
        _keep_predictions(numbers, prediction, plan, census)
    rounding = float(np.finfo(columns.storage_type(prediction)).eps)
    for loss in (loss for loss in losses if loss.twin is None):
        try:
            numbers |= _define(loss, batch, plan)
        except AuditError as error:
            if loss.from_predictions:
                raise AuditError(f"{batch.source}: loss {loss.name!r}: {error}") from error
            census.unverifiable.setdefault(loss.name, str(error))
            numbers[keys.definition(loss.name)] = np.full(len(batch), np.nan)
        if rounding > np.finfo(np.float64).eps and loss.kind and loss.kind.takes not in ("decision", "table", "text"):
            for (model,) in count_words([as_words(batch.models)]):
                census.note_rounding(keys.definition(loss.name), model, rounding)


def _keep_predictions(numbers: dict[str, Floats], prediction: pa.Array, plan: Plan, census: Census) -> None:
    """As much of them as it takes to allow for their rounding."""
    absent = np.full(len(prediction), np.nan)
    try:
        scores = columns.scores(prediction).astype(columns.storage_type(prediction))
    except AuditError:  # Labels have no rounding, and any other fault is reported for the loss that meets it.
        scores = absent
    if scores.ndim == 1:
        numbers[keys.PREDICTION], numbers[keys.RUNNER_UP] = scores, absent
    else:
        census.classes = max(census.classes, scores.shape[1])
        numbers[keys.RUNNER_UP], numbers[keys.PREDICTION] = np.partition(scores, -2, axis=1)[:, -2:].T.copy()
    if needs_true_values(plan):
        numbers[keys.TRUE_VALUE] = numbers[keys.OUTCOME]


def _define(loss: Loss, batch: Batch, plan: Plan) -> dict[str, Floats]:
    if not (loss.spec.link or isinstance(loss.spec.threshold, dict)):
        return _compute(loss, batch, plan, None)
    defined: dict[str, Floats] = {}
    models = as_words(batch.models)
    for (model,) in count_words([models]):
        if loss.spec.link and plan.trained_with(model) is None:
            raise AuditError(f"link = true needs `trained_with` under [models] for {model!r}")
        own = is_among(models, [model])
        for key, values in _compute(loss, select_rows(batch, own), plan, model).items():
            defined.setdefault(key, np.full((len(batch), *values.shape[1:]), np.nan))[own] = values
    return defined or _compute(loss, batch, plan, None)


def _compute(loss: Loss, batch: Batch, plan: Plan, model: str | None) -> dict[str, Floats]:
    data, metric = plan.data, loss.metric
    assert loss.kind
    if data.decision and loss.reads_decisions:
        data = data.but(prediction=data.decision, prediction_is="label")
    outcome, prediction = as_asked(loss, data, batch.stored[data.outcome or ""], batch.stored[data.prediction or ""])
    if loss.spec.average == "macro":  # `as_asked` has made numbers of the labels.
        data = data.but(prediction_is="label")
    link = plan.trained_with(model) if model is not None and loss.spec.link else None
    stored = PredictionColumns(outcome, prediction, batch.numbers, data, link, loss.spec.threshold_for(model))
    if not isinstance(metric, WholeTableMetric):
        return {keys.definition(loss.name): metric.inputs(loss.kind, stored)}
    classes, inputs = metric.classes_and_inputs(loss.kind, stored)
    return {
        keys.classes(loss.name): classes,
        keys.definition(loss.name): inputs[:, None] if inputs.ndim == 1 else inputs,
    }
