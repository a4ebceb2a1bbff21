"""Refuses predictions whose form, such as label or probability, is in doubt once all of their rows have been read."""

from lossaudit.scan.pairing.table_index import TableIndex
from lossaudit.scan.preparing.definitions import defined_losses
from lossaudit.scan.preparing.prediction_counts import Trait
from lossaudit.scan.schema.probabilities import proper_losses
from lossaudit.spec.catalogue.predictions import one_sided_scores

# Fewer margins than this may all lie in [0, 1], or on one side of 0, by chance.
_TELLING_ROWS = 20
_STORE_ALIKE = "Store every model's predictions in one form, and name it with --prediction-is or data.prediction_is."


def form_problem(table_index: TableIndex, *, is_declared: bool) -> str | None:
    """`is_declared` is false where `prediction_is` is unset, or was inferred from the first rows."""
    form = table_index.plan.data.prediction_is
    if form == "label":
        return _scores_among_labels(table_index, is_declared)
    if is_declared or not (losses := _losses_that_depend_on_form(table_index)):
        return None
    if form == "probability":
        return _margins_among_probabilities(table_index)
    if form is None and (doubt := _doubt(table_index)):
        return (
            f'it is required for {losses[0]!r}, since {doubt}. Say whether each is a "probability", a "margin" or a '
            '"label", there or with --prediction-is.'
        )
    all_losses = table_index.plan.losses
    cut_at_zero = [name for name in losses if all_losses[name].spec.threshold is None]
    if not cut_at_zero or any(loss.kind and loss.kind.takes == "margin" for loss in all_losses.values()):
        return None
    traits = _traits(table_index)
    if traits & Trait.OUTLYING and len(traits & (Trait.POSITIVE | Trait.NEGATIVE)) == 1 and not traits & Trait.LIST:
        return one_sided_scores(cut_at_zero[0])
    return _scores_among_margins(table_index)


def _traits(table_index: TableIndex) -> Trait:
    """Those that some prediction has."""
    return Trait(sum({trait for _, trait in table_index.census.predictions}))


def _losses_that_depend_on_form(table_index: TableIndex) -> list[str]:
    data = table_index.plan.data
    return [
        loss.name
        for loss in defined_losses(table_index.plan)
        if loss.kind and loss.kind.takes not in ("probability", "value", "text") and not loss.metric.reads_scores
        if not loss.spec.link and loss.name not in table_index.census.unverifiable
        if not (data.decision and loss.reads_decisions)
    ]


def _doubt(table_index: TableIndex) -> str | None:
    """Why predictions of no stated form cannot be taken for margins, or their words for labels."""
    if (traits := _traits(table_index)) == Trait.WORD:
        return None
    if table_index.plan.data.positive is not None:
        return "the numbers could be classes or scores"
    return None if traits & Trait.OUTLYING else "every prediction lies in [0, 1]"


def _scores_among_labels(table_index: TableIndex, is_declared: bool) -> str | None:
    census = table_index.census
    for model, rows in census.rows.items():
        fractions, words = (census.predictions[model, trait] for trait in (Trait.FRACTION, Trait.WORD))
        if is_declared:
            # A tree's probabilities are mostly 0 and 1, and some wrong answers to sums are fractions.
            are_shares = not words and not census.predictions[model, Trait.OUTLYING]
            are_scores = fractions > rows * (0.1 if are_shares else 0.9) and not census.has_fractional_outcomes
        else:
            are_scores = fractions > words
        if are_scores:
            taken = "are declared to be labels" if is_declared else "look like labels in the first rows"
            return (
                f"the predictions {taken}, but {fractions:,} of the {rows:,} that {model!r} gives are fractions. "
                'If they are scores, say whether each is a "probability", a "margin" or a "value", there or with '
                "--prediction-is." + ("" if is_declared else ' If they are labels too, say "label".')
            )
    return None


def _margins_among_probabilities(table_index: TableIndex) -> str | None:
    """A proper loss reports such predictions as a finding."""
    census = table_index.census
    for model in () if proper_losses(table_index.plan) else census.rows:
        if outlying := census.predictions[model, Trait.OUTLYING]:
            return (
                f"the predictions look like probabilities in the first rows, but {model!r} gives {outlying:,} outside "
                f"[0, 1]. {_STORE_ALIKE}"
            )
    return None


def _scores_among_margins(table_index: TableIndex) -> str | None:
    counts = table_index.census.predictions
    for model in table_index.census.rows:
        fractions, outlying, zeros = (counts[model, trait] for trait in (Trait.FRACTION, Trait.OUTLYING, Trait.ZERO))
        signs = counts[model, Trait.POSITIVE], counts[model, Trait.NEGATIVE]
        # A few others, such as −1, may mark failed runs.
        if fractions >= _TELLING_ROWS * max(outlying, 1):
            found = f"the predictions of {model!r} lie in [0, 1], as probabilities do"
        elif max(signs) >= _TELLING_ROWS and outlying and not min(signs) and (fractions or signs[0]):
            found = f"the predictions of {model!r} all lie on one side of 0, as percentages and log-probabilities do"
        elif zeros and max(signs) and zeros + max(signs) >= _TELLING_ROWS and not (fractions or outlying):
            found = f"the predictions of {model!r} are all 0 or 1, as labels are"
        else:
            continue
        return (
            f"{found}, and other models give margins, which are cut at 0. {_STORE_ALIKE} If all are margins, add "
            "--prediction-is margin."
        )
    return None
