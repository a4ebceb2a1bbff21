"""Whether a loss is better when higher. Where nothing says so, it is asked for and never guessed.

The first of these that applies gives it:

- `higher_is_better`, or `kind`;
- the name of a well-known metric;
- a word such as `loss`, `error`, `cost` or `latency` in its name or its column's;
- `mean = "skill"` or `includes_penalty`, for which lower is better;
- the direction of `mean_of` or `derived_from`, reversed by a negative `scale`. A `"nonlinear"` transform only passes
  on lower-is-better;
- that of `surrogate_for`, where there is an `epsilon` or lower is better for the target.
"""

import re

from lossaudit.spec.catalogue import kind_of
from lossaudit.spec.catalogue.usual_names import usual_name
from lossaudit.spec.declaration import Declaration, LossSpec
from lossaudit.spec.plan.loss import Loss
from lossaudit.words import name_words

_LOSS_WORD = re.compile(
    r"loss(es)?|err(ors?)?|costs?|latency|latencies|regrets?|risks?|penalty|penalties|mistakes?|wrong|incorrect"
    r"|r?ms[el]e?|mae|[sw]?mape|mase|rmsse|crps|pinball|nll|perplexity|ppl|wer|cer|brier|hinge|logloss|deviance"
)
_SCORE_WORD = re.compile(
    r"f1|auc|auroc|bleu\d*|rouge\w?|precision|recall|rewards?|scores?|wins?|pass(ed|\d*)|acc\d*|accuracy|correct"
)
# These turn a loss into its opposite, as in neg_log_loss, error_free and cost_saving.
_REVERSING_WORD = re.compile(
    r"neg(ative|ated)?|minus|inv(erse|erted)?|no[nt]?|without|free|under|within|below|ok|reduction|reduced|savings?"
    r"|saved|gains?|improvements?|skill|efficiency|avoided|fixed|found|caught|detected|detection|handling|recovery"
    r"|adjusted|returns?"
)


def says_loss(name: str) -> bool:
    """Whether a word in the name says that lower is better, and none casts doubt on that.

    >>> says_loss("abs_error"), says_loss("neg_log_loss"), says_loss("resolved")
    (True, False, False)
    """
    words = [*name_words(name), name.lower()]
    is_doubtful = any(_SCORE_WORD.fullmatch(word) or _REVERSING_WORD.fullmatch(word) for word in words)
    return not is_doubtful and any(_LOSS_WORD.fullmatch(word.rstrip("0123456789")) for word in words)


def direction_of(name: str, inputs: tuple[Loss, ...], declaration: Declaration) -> bool | None:
    """True where higher is better, and None where nothing says. `inputs` are the losses that it follows from."""
    spec = declaration.losses[name]
    if (own := own_direction(name, spec)) is not None:
        return own
    sounds_like_a_score = any(map(_SCORE_WORD.fullmatch, name_words(f"{name} {spec.column or ''}")))
    if inputs and spec.transform == "nonlinear":
        # A score is as often bent into a loss, as a probability is by −log, as into another score.
        return None if inputs[0].higher_is_better or sounds_like_a_score else False
    if inputs and (keeps_order := _keeps_order(spec, inputs[0])) is not None:
        return inputs[0].higher_is_better == keeps_order
    if spec.surrogate_for is None:
        return None
    # A loss often stands in for a score, as log loss does for accuracy, unless the two are said to be close.
    target = own_direction(spec.surrogate_for, declaration.losses[spec.surrogate_for])
    return target if spec.epsilon is not None or not (target or sounds_like_a_score) else None


def own_direction(name: str, spec: LossSpec) -> bool | None:
    """What its own keys and name say, apart from any relation to another loss."""
    if spec.higher_is_better is not None:
        return spec.higher_is_better
    if kind := kind_of(name, spec):
        return kind.higher_is_better
    if not (spec.derived_from or spec.mean_of) and (usual := usual_name(spec.kind or spec.column or name)):
        return usual.higher_is_better
    is_named_so = says_loss(spec.column or name) or says_loss(f"{name} {spec.column or ''}")
    is_loss = is_named_so or spec.mean == "skill" or spec.includes_penalty
    return False if is_loss and not spec.mean_of else None


def _keeps_order(spec: LossSpec, base: Loss) -> bool | None:
    """Whether it rises with its base. A scale that is left to the fit is taken as positive, which the fit checks."""
    if spec.transform == "square" and base.higher_is_better and base.bounds(None)[0] < 0:
        return None
    scales = spec.scale.values() if isinstance(spec.scale, dict) else [spec.scale or 1]
    return not all(scale < 0 for scale in scales)
