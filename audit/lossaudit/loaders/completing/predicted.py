"""Recognises a table of true values and predictions, and declares the usual losses of it.

With no model column, each column that is named like `p_tree`, or whose values fit the truth, is a model. A backtest is
known by `ds` and `y`, and `unique_id` unless there is one series. Its id is `unique_id`, `ds` and any `cutoff`; `ds`
is time, and each series a cluster.
"""

import shlex
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import pyarrow as pa

from lossaudit.errors import AuditError
from lossaudit.loaders.completing import prediction_names as names
from lossaudit.loaders.completing.completion import declared_columns, known_losses, offered_losses
from lossaudit.loaders.completing.prediction_names import FEATURES, INTERVAL_END
from lossaudit.loaders.completing.prediction_values import Form, Outcomes, have_both_signs
from lossaudit.loaders.peeking import Peek
from lossaudit.loaders.table import SourceTable, folded, is_unnamed, no_column
from lossaudit.spec.catalogue import find_kind, kind_of
from lossaudit.spec.declaration import Declaration, LossSpec
from lossaudit.spec.declaration.models import WIDE_PREDICTION
from lossaudit.words import listed, name_words

_BACKTEST_IDS = ("unique_id", "ds", "cutoff")
_USUAL_LOSSES: dict[Form, tuple[str, ...]] = {
    "label": ("accuracy",),
    "probability": ("accuracy", "auc", "log_loss", "brier_binary"),
    "margin": ("auc",),
    "value": ("mae", "mse"),
}
_USUAL_BY_CLASS: dict[Form, tuple[str, ...]] = {"probability": ("accuracy", "log_loss"), "margin": ("accuracy",)}
_COLUMNS_LISTED = 20


def with_backtest_ids(declaration: Declaration, tables: Sequence[SourceTable], notes: list[str]) -> Declaration:
    data, first = declaration.data, tables[0]
    if data.has("id") or data.pair_by_row or first.find("id") or not _is_backtest(first):
        return declaration
    ids = [name for name in _BACKTEST_IDS if first.find(name) and name != data.repeat]
    notes.append(f"The columns {listed(map(repr, ids))} identify an observation.")
    return declaration.but(data=data.but(id=ids))


def with_predictions(
    declaration: Declaration,
    tables: Sequence[SourceTable],
    peek_at: Callable[[SourceTable, Sequence[str]], Mapping[str, pa.Array]],
    notes: list[str],
) -> Declaration:
    """The declaration with the outcome, the predictions and their losses, where it needs them and leaves them out."""
    given, table, peek = declaration.data, tables[0], partial(peek_at, tables[0])
    if not _needs_predictions(declaration, tables):
        if given.outcome and given.prediction and not declaration.losses:
            notes.append("The table has its own loss, so none is computed from predictions. --metric NAME adds one.")
        return declaration
    taken = {folded(name) for _, name in declared_columns(declaration)} | {folded(given.model)}
    # Some answers, such as "error", may be declared to mark a failed run.
    taken.discard(folded(names.first_named(list(given.failed_values), names.DECISIONS) or ""))
    free = [each.name.strip() for each in table.columns if folded(each.name) not in taken and not is_unnamed(each.name)]
    if (outcome := given.outcome or names.truth_among(free)) is None:
        if given.prediction and not declaration.losses:
            raise AuditError(f"{table.name}: name the column of true labels or values with --outcome or data.outcome.")
        return declaration
    free, is_wide = [name for name in free if name != outcome], given.layout == "wide"
    single = None if is_wide else given.prediction or _usual_prediction(declaration, outcome, free)
    named = [outcome, *(given.model_columns or ()), *filter(None, [single])]
    if absent := next((name for name in named if not table.find(name)), None):
        raise AuditError(no_column(absent, table.names, table.name))

    is_expected = is_wide or bool(given.outcome or given.prediction) or names.is_surely_truth(outcome)
    is_expected = is_expected or names.counterpart_of(outcome, free) is not None
    may_be_wide = is_wide or (is_expected and not (table.model or table.find(given.model) or given.has("layout")))
    is_declared = bool(declaration.losses and given.prediction)
    if single and is_declared and not _may_infer_form(declaration):
        return declaration.but(data=given.but(outcome=outcome))
    outcomes = Outcomes(peek([outcome])[outcome], is_backtest=_is_backtest(table))
    if single and not given.prediction:
        single, decision = _named_predictions(declaration, tables, outcome, free, outcomes, peek) or (single, None)
        if not is_expected and not decision and outcomes.are_cut_from(peek([single])[single]):
            raise AuditError(
                f"{table.name}: {outcome!r} follows {single!r} on every row, so it may be the model's decision and not "
                f"the truth. Name the truth with --outcome; if it is this column, add --outcome {shlex.quote(outcome)}."
            )
        others = _further_predictions([name for name in free if name not in (single, decision)], outcomes, peek)
        rivals = list(filter(names.is_named_as_model, others))
        if rivals and may_be_wide and len(tables) == 1 and not decision:
            given, single = given.but(model_columns=[single, *rivals]), None
            others = [name for name in others if name not in rivals]
        if others:
            notes.append(f"Left out {listed(map(repr, others))}. If they are models, name every one with --prediction.")
        if decision:
            given = given.but(decision=decision)
            notes.append(f"The predicted labels are in {decision!r}, and metrics of decisions are taken from them.")
    columns = [single] if single else given.model_columns
    if may_be_wide and not single and not columns:
        columns = _model_columns(declaration, table, free, outcomes, peek, notes)
        # Where each of several files has the one column, the files are the models.
        single = columns[0] if len(columns) == 1 and len(tables) > 1 and not is_wide else None
    if not columns:
        if is_expected:
            raise AuditError(
                f"{table.name}: no column has the name of a known loss, or plainly holds predictions of {outcome!r}. "
                "Name the predictions with --prediction COLUMN, once for each model that has its own column; or a "
                f"loss with --loss or --score. The other columns are {listed(map(repr, free), _COLUMNS_LISTED)}."
            )
        if not declaration.losses and not table.find(given.model) and (fitting := outcomes.predicted_by(peek(free))):
            raise AuditError(
                f"{table.name}: no column has the name of a known loss. If {outcome!r} is the truth, and columns such "
                f"as {listed(map(repr, fitting), 3)} predict it, add --outcome {shlex.quote(outcome)}. Else name a "
                f"loss with --loss COLUMN, or with --score COLUMN if higher is better. The other columns are "
                f"{listed(map(repr, free), _COLUMNS_LISTED)}."
            )
        return declaration
    data = given.but(outcome=outcome, prediction=single or given.prediction or WIDE_PREDICTION)
    data = data if single else data.but(layout="wide", model_columns=columns)
    if not (given.outcome and given.prediction):
        notes.append(f"The truth is in {outcome!r}, and the predictions are in {listed(map(repr, columns))}.")
    if is_declared and not _may_infer_form(declaration):
        return declaration.but(data=data)
    # One model's file may hold labels where another's holds probabilities.
    predictions = {
        f"{name!r} of {each.name}": values for each in tables for name, values in peek_at(each, columns).items()
    }
    if is_declared and not _show_their_form(declaration, outcomes, list(predictions.values())):
        return declaration.but(data=data)
    return _with_losses(declaration.but(data=data), outcomes, predictions, notes)


def _needs_predictions(declaration: Declaration, tables: Sequence[SourceTable]) -> bool:
    layout, specs = declaration.data.layout, declaration.losses.values()
    if layout == "tidy" or (layout == "wide" and any(spec.source == "column" for spec in specs)):
        return False
    if specs:
        return any(spec.source == "computed" and not (spec.derived_from or spec.mean_of) for spec in specs)
    return layout == "wide" or not known_losses(declaration, offered_losses(tables[:1]))


def _needs_scores(declaration: Declaration) -> bool:
    kinds = (find_kind(spec.kind or name) for name, spec in declaration.losses.items())
    return any(kind and kind.needs_scores for kind in kinds)


def _needs_decisions(declaration: Declaration) -> bool:
    return any(
        (kind := kind_of(name, spec)) and kind.takes in ("decision", "table") and not kind.needs_scores
        for name, spec in declaration.losses.items()
        if spec.threshold is None
    )


def _may_infer_form(declaration: Declaration) -> bool:
    specs = declaration.losses
    takes_margins = any(spec.link or ((kind := kind_of(name, spec)) and kind.phi) for name, spec in specs.items())
    return not declaration.data.prediction_is and not takes_margins and _needs_decisions(declaration)


def _show_their_form(declaration: Declaration, outcomes: Outcomes, predictions: Sequence[pa.Array]) -> bool:
    """Declared predictions in [0, 1] could be margins, unless they are the truth's 0 and 1, or are named as scores."""
    data = declaration.data
    is_named = bool(data.model_columns) or names.is_named_as_score(data.prediction or "")
    are_labels = not _needs_scores(declaration) and all(map(outcomes.are_zero_or_one, predictions))
    return are_labels or (is_named and outcomes.are_probabilities(predictions))


def _decisions(outcome: str, columns: Sequence[str]) -> list[str]:
    usual = (names.first_named(columns, [name]) for name in names.DECISIONS)
    return list(dict.fromkeys(filter(None, [names.counterpart_of(outcome, columns), *usual])))


def _usual_prediction(declaration: Declaration, outcome: str, free: Sequence[str]) -> str | None:
    decision, score = next(iter(_decisions(outcome, free)), None), names.first_named(free, names.SCORES)
    return (score or decision) if _needs_scores(declaration) else (decision or score)


def _further_predictions(columns: Sequence[str], outcomes: Outcomes, peek: Peek) -> list[str]:
    """Those beside a column such as `y_pred` that look like another model's, as `y_pred_old` and `baseline` do."""
    named = [
        name
        for name in columns
        if names.is_named_as_decision(name) or all(map(names.is_named_as_model, name_words(name) or [""]))
        if names.model_words(name) and not INTERVAL_END.fullmatch(name) and not names.is_named_as_score(name)
    ]
    return outcomes.predicted_by(peek(named)) if named else []


def _named_predictions(
    declaration: Declaration,
    tables: Sequence[SourceTable],
    outcome: str,
    free: Sequence[str],
    outcomes: Outcomes,
    peek: Peek,
) -> tuple[str, str | None] | None:
    """The column of predictions and, if those are scores, any column of the labels that were decided from them."""
    shared = [name for name in free if all(table.find(name) for table in tables)]
    named = _decisions(outcome, shared)
    score, values = names.first_named(shared, names.SCORES), peek(named) if named else {}
    if (decision := next((name for name in named if outcomes.is_shaped_like(values[name])), None)) is None:
        return None
    if score is None:
        return decision, None
    if declaration.losses:
        if _needs_scores(declaration) or any(spec.threshold is not None for spec in declaration.losses.values()):
            has_labels = outcomes.are_labels(values[decision])
            return score, decision if has_labels and _needs_decisions(declaration) else None
        return decision, None
    data = declaration.data
    if data.prediction_is or (outcomes.needs_positive and data.positive is None):
        return decision, None
    return (score, decision) if outcomes.are_scores_behind(peek([score])[score], values[decision]) else (decision, None)


def _with_losses(
    declaration: Declaration, outcomes: Outcomes, predictions: Mapping[str, pa.Array], notes: list[str]
) -> Declaration:
    data, specs = declaration.data, declaration.losses
    form = data.prediction_is or outcomes.form_of(predictions)
    # The scan refuses to cut these at 0, unless the user says that they are margins.
    is_open = not data.prediction_is and form == "margin" and not have_both_signs(predictions.values())
    if not data.prediction_is:
        notes.append(f"Each prediction is taken for a {form}. If it is not, say so with --prediction-is.")
    if not specs:
        by_class = any(pa.types.is_nested(values.type) for values in predictions.values())
        usual = (_USUAL_LOSSES | _USUAL_BY_CLASS if by_class else _USUAL_LOSSES)[form]
        specs = {name: LossSpec(source="computed") for name in usual}
        notes.append(f"Computed {listed(usual, _COLUMNS_LISTED)} from the predictions.")
    return declaration.but(data=data if is_open else data.but(prediction_is=form), losses=specs)


def _one_for_each_model(columns: Sequence[str], declaration: Declaration) -> list[str]:
    """Of a model's decisions and its scores, such as `tree_pred` and `tree_proba`, the one that the losses need."""
    by_model: dict[tuple[str, ...], list[str]] = {}
    for name in columns:
        model = names.model_words(name) if names.is_named_as_prediction(name) else (name, "")
        by_model.setdefault(model, []).append(name)
    chosen = []
    for own in by_model.values():
        fitting = [name for name in own if names.is_named_as_score(name) == _needs_scores(declaration)]
        if fitting and fitting != own and _needs_scores(declaration) and _needs_decisions(declaration):
            raise AuditError(
                f"{listed(map(repr, own))} are one model's labels and scores, and the metrics need both. Audit the "
                "metrics of labels and those of scores in turn; or name the scores with --prediction, to cut them."
            )
        chosen += fitting or own
    return chosen


def _is_backtest(table: SourceTable) -> bool:
    """One of a single series needs no `unique_id`."""
    has_no_id = not any(name_words(name)[-1:] in (["id"], ["idx"], ["qid"], ["uid"], ["uuid"]) for name in table.names)
    return bool(table.find("ds") and (table.find("unique_id") or has_no_id))


def _model_columns(
    declaration: Declaration, table: SourceTable, free: list[str], outcomes: Outcomes, peek: Peek, notes: list[str]
) -> list[str]:
    """The columns that hold a model's predictions, and not the ends of its intervals or a feature."""
    data = declaration.data
    with_intervals = {name.rsplit("-", 2)[0] for name in free if "-" in name and INTERVAL_END.fullmatch(name)}
    kept = with_intervals | set(data.models or ()) | set(declaration.models)
    kept |= {model for claim in declaration.claims for model in claim.named_models}
    candidates = [
        name for name in free if name in kept or not (INTERVAL_END.fullmatch(name) or folded(name) in FEATURES)
    ]
    values = peek(candidates) if candidates else {}
    if data.has("layout"):
        models = [
            name for name in candidates if name in kept or not outcomes.rules_out(values[name], data.prediction_is)
        ]
    else:
        named = list(filter(names.is_named_as_prediction, candidates))
        named = [name for name in named if outcomes.is_shaped_like(values[name])]
        if len(named) > 1 and all(outcomes.is_class(name_words(name)[-1]) for name in named):
            raise AuditError(
                f"{table.name}: {listed(map(repr, named))} look like one model's scores by class. Name the score of "
                "one class with --prediction COLUMN, and that class with --positive CLASS."
            )
        fitting = outcomes.predicted_by(values)
        unnamed = [name for name in fitting if name not in (*kept, *named) and not names.is_named_as_model(name)]
        if len(named) > 1:  # The table shows how it names its predictions.
            fitting = [name for name in fitting if name not in unnamed]
        elif not _is_backtest(table) and (odd := [n for n in unnamed if outcomes.could_be_a_feature(values[n])]):
            others = [name for name in candidates if name in (*named, *fitting) and name not in odd] or odd
            raise AuditError(
                f"{table.name}: it is not plain whether {listed(map(repr, odd))} holds predictions or a feature, as it "
                "does worse than a constant guess. Name every model's column, as in "
                f"{' '.join(f'--prediction {shlex.quote(name)}' for name in others[:_COLUMNS_LISTED])}"
            )
        found = [name for name in candidates if name in kept or name in named or name in fitting]
        models = _one_for_each_model(found, declaration)
    if models and (others := [repr(name) for name in free if name not in models and not INTERVAL_END.fullmatch(name)]):
        notes.append(
            f"These columns are taken to be no models: {listed(others, _COLUMNS_LISTED)}. "
            "To choose the models, name each with --prediction or in data.model_columns."
        )
    return models
