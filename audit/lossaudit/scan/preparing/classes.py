"""Which class of the outcome a loss is about: `data.positive`, or the plain average over all of them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lossaudit.errors import AuditError
from lossaudit.loaders.columns.buffers import from_numpy
from lossaudit.scan.preparing.census import Census
from lossaudit.spec.array_types import Floats
from lossaudit.spec.catalogue import columns
from lossaudit.spec.declaration import Data
from lossaudit.spec.plan import Loss

_CLASSES_KEPT = 13


def is_macro_average(loss: Loss, data: Data, census: Census) -> bool:
    is_binary = data.positive is not None or any(census.outcomes.keys() <= {other, 1} for other in (0, -1))
    return loss.metric.averages_classes and (loss.spec.average == "macro" or not is_binary)


def class_code(label: str) -> float:
    return float(columns.class_codes(pa.array([label], pa.large_string()), "positive class")[0])


def note_outcomes(outcome: pa.Array, data: Data, census: Census) -> None:
    """Keep enough of the outcome's classes to tell two from many, and whether the positive one occurs."""
    labels = pc.unique(outcome)
    codes = columns.class_codes(labels, "outcome")
    places = np.flatnonzero(~np.isnan(codes))[:_CLASSES_KEPT].tolist()
    places += [] if data.positive is None else np.flatnonzero(codes == class_code(data.positive)).tolist()
    census.outcomes |= {float(codes[place]): str(labels[place]) for place in places}


def as_asked(loss: Loss, data: Data, outcome: pa.Array, prediction: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The outcomes and predictions, recoded so that 1 is the positive class; or no class is, for a macro average."""
    is_macro = loss.spec.average == "macro"
    if (data.positive is None and not is_macro) or (loss.kind and loss.kind.takes == "text"):
        return outcome, prediction
    outcome, prediction = columns.plain(outcome), columns.plain(prediction)
    are_labels = data.prediction_is == "label" or (data.prediction_is is None and columns.holds_labels(prediction))
    if is_macro:
        if not are_labels and prediction.null_count < len(prediction):
            raise AuditError('average = "macro" needs predicted labels. If these are, set prediction_is = "label".')
        return _without_binary_codes(outcome), _without_binary_codes(prediction)
    positive = class_code(data.positive or "")
    if are_labels:
        recoded = _is_class(outcome, positive), _is_class(prediction, positive)
        return recoded if loss.metric.is_of_one_class else (outcome, prediction)
    if (scores := columns.scores(prediction)).ndim == 1:
        return _is_class(outcome, positive), prediction
    if not loss.metric.is_of_one_class:
        return outcome, prediction
    if positive not in range(scores.shape[1]):
        raise AuditError(
            f"With predictions by class, data.positive is a place in the list: 0 to {scores.shape[1] - 1}."
        )
    return _is_class(outcome, positive), _against_the_rest(loss, data, scores, int(positive))


def _is_class(labels: pa.Array, positive: float) -> pa.Array:
    codes = columns.class_codes(labels, "label")
    return pa.array(codes == positive, mask=np.isnan(codes))


def _without_binary_codes(labels: pa.Array) -> pa.Array:
    """Class codes in which −1, 0 and 1 have moved far below any other, so that no class is the positive one."""
    codes = columns.class_codes(labels, "label")
    is_binary_code = (codes == 0) | (np.abs(codes) == 1)
    return from_numpy(np.where(is_binary_code, (codes - 2) * columns.FIRST_TEXT_CODE, codes))


def _against_the_rest(loss: Loss, data: Data, scores: Floats, place: int) -> pa.Array:
    """For a metric of order, the class's own score. For one of decisions, the best other score and then that."""
    own, rival = scores[:, place], np.delete(scores, place, axis=1).max(axis=1)
    if loss.metric.reads_scores:
        return pa.array(own - rival if scores.shape[1] == 2 and data.prediction_is == "margin" else own)
    # A tie goes to the first class, as it does among all of them.
    rival = np.where(scores.argmax(axis=1) == place, np.nextafter(rival, -np.inf), rival)
    return pa.FixedSizeListArray.from_arrays(pa.array(np.column_stack([rival, own]).ravel()), 2)
