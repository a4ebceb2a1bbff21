"""Refuses a declaration that does not fit what the tables turn out to hold."""

from collections.abc import Iterator, Sequence

from lossaudit.align.definitions import defined_losses
from lossaudit.align.frame import Frame
from lossaudit.claims.amounts import is_percentage, is_stored_in_percent, margin_of
from lossaudit.claims.validate import model_problem
from lossaudit.declaration import Claim, Declaration
from lossaudit.declaration.models import KeyPath
from lossaudit.errors import AuditError, suggestion
from lossaudit.evidence.book import Book
from lossaudit.rule import Rule
from lossaudit.words import number

_Problems = Iterator[tuple[KeyPath, str]]


def check_ignores(declaration: Declaration, rules: Sequence[Rule]) -> None:
    known = [rule.id for rule in rules]
    for place, ignore in enumerate(declaration.ignore):
        if ignore.rule not in known:
            hint = suggestion(ignore.rule, known)
            raise AuditError(f"{declaration.place('ignore', place, 'rule')}: no rule is named {ignore.rule!r}. {hint}")


def check_against_tables(frame: Frame, source: str) -> None:
    declaration, data, census = frame.plan.declaration, frame.plan.data, frame.census
    if not census.candidates:
        raise AuditError(f"{source}: there are no rows")
    for problems in (_selection_problems(frame), _model_problems(frame)):
        for keys, problem in problems:
            raise AuditError(f"{declaration.place(*keys)}: {problem}")
    takes_no_probabilities = [
        loss.name
        for loss in defined_losses(frame.plan)
        if loss.kind and loss.kind.takes not in ("probability", "value") and loss.kind.name != "auc"
        if not loss.spec.link and loss.name not in census.unverifiable
    ]
    if takes_no_probabilities and data.prediction_is is None and not census.predictions_are_clear:
        raise AuditError(
            f"{declaration.place('data', 'prediction_is')}: it is required for {takes_no_probabilities[0]!r}, since "
            f'every prediction lies in [0, 1]. Say whether each is a "probability", a "margin" or a "label".'
        )


def check_percentages(claims: Sequence[Claim], book: Book) -> None:
    """A percentage has one meaning only where the rows allow no other."""
    plan = book.frame.plan
    for claim in claims:
        loss = plan.losses[claim.loss]
        is_threshold = claim.type in ("at-most", "at-least") and is_percentage(claim.value)
        if not (is_threshold or margin_of(claim)[1]) or loss.reporting == "exp":
            continue
        models = [book.frame.index[model] for model in claim.named_models]
        observed = book.evidence(loss, plan.view_of(claim)).observed if loss.has_data else None
        place = f"{claim.location or 'declaration'}: claim {claim.id!r}"
        least = observed.least[models].min() if observed else book.frame.row_bounds(loss)[0, models].min()
        if not is_threshold and least < 0:
            raise AuditError(f"{place}: a percentage margin needs values that are never negative, unlike {loss.name!r}")
        if is_threshold and observed and loss.is_plain and not is_stored_in_percent(loss):
            risk = loss.report(float(observed.mean[models[0]]))
            if risk > 1 and loss.bounds(claim.model)[1] > 1:
                raise AuditError(
                    f"{place}: {claim.model} has {loss.name} {number(risk)}, so {claim.value} is ambiguous. "
                    "Write a plain number, or declare bounds = [0, 100] if the column holds percentages."
                )


def _selection_problems(frame: Frame) -> _Problems:
    data, census = frame.plan.data, frame.census
    for model in data.models or ():
        if model not in census.candidates:
            yield ("data", "models"), f"no model is named {model!r}. {suggestion(model, sorted(census.candidates))}"
    if not frame.has_rows(frame.plan.overall):
        columns = frame.plan.overall.where_columns
        wanted = ", ".join(data.where[column] for column in columns)
        hint = suggestion(wanted, sorted(", ".join(values) for values in census.choices[columns]))
        yield ("data", "where"), f"no row has {', '.join(columns)} = {wanted!r}. {hint}"
    if not census.rows:
        yield ("data", "models"), "no row is left to audit"


def _model_problems(frame: Frame) -> _Problems:
    declaration = frame.plan.declaration
    named: list[tuple[KeyPath, str]] = [(("models", model), model) for model in declaration.models]
    for place, ignore in enumerate(declaration.ignore):
        named += [(("ignore", place, "models"), model) for model in ignore.models or ()]
    for name, spec in declaration.losses.items():
        for key in ("bounds", "scale", "offset"):
            if isinstance(table := getattr(spec, key), dict):
                named += [(("losses", name, key), model) for model in table]
    for keys, model in named:
        if model not in frame.census.candidates:
            yield keys, model_problem(model, frame) or ""
    for name, loss in frame.plan.losses.items():
        spec = loss.spec
        if spec.relative_to is not None and (problem := model_problem(spec.relative_to, frame)):
            yield ("losses", name, "relative_to"), problem
        if spec.mean == "win-rate" and len(frame.models) == 1:
            yield ("losses", name, "mean"), "a win rate needs a second model"
        for key in ("scale", "offset"):
            if isinstance(table := getattr(spec, key), dict):
                for model in (model for model in frame.models if model not in table):
                    yield ("losses", name, key), f"the table has no entry for the model {model!r}"
        if spec.transform == "normalized" and loss.base and spec.source != "column":
            for model in (model for model in frame.models if loss.line(model) is None):
                yield ("losses", name, "transform"), f"{loss.base.name!r} has no finite bounds for the model {model!r}"
        for column, values in spec.applies_to.items():
            if not set(values) & set(frame.values[column]):
                yield ("losses", name, "applies_to"), f"no row has any of these values of {column!r}"
