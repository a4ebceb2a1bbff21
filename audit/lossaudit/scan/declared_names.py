"""Refuses a declaration that does not fit what the tables turn out to hold."""

import json
from collections.abc import Iterator

from lossaudit.errors import AuditError, suggestion
from lossaudit.loaders.dataset import OpenedDataset
from lossaudit.scan.pairing.table_index import TableIndex
from lossaudit.scan.prediction_form import form_problem
from lossaudit.scan.preparing.classes import class_code, is_macro_average
from lossaudit.spec.declaration.models import KeyPath
from lossaudit.words import listed

_Problems = Iterator[tuple[KeyPath, str]]


class TooFewSamples(AuditError):
    def __init__(self, message: str, samples: int = 0) -> None:
        """`samples` is how many repeats the model with the fewest has."""
        super().__init__(message)
        self.samples = samples


def check_against_tables(table_index: TableIndex, dataset: OpenedDataset) -> None:
    declaration = table_index.plan.declaration
    if not table_index.census.candidates:
        raise AuditError(f"{dataset.inputs[0].name}: there are no rows")
    for problems in (_selection_problems, _model_problems, _sample_problems, _class_problems):
        for keys, problem in problems(table_index):
            raise AuditError(f"{declaration.place(*keys)}: {problem}")
    if doubt := form_problem(table_index, is_declared=dataset.declares_form):
        raise AuditError(f"{declaration.place('data', 'prediction_is')}: {doubt}")


def _selection_problems(table_index: TableIndex) -> _Problems:
    data, census = table_index.plan.data, table_index.census
    for model in data.models or ():
        if model not in census.candidates:
            yield ("data", "models"), f"no model is named {model!r}. {suggestion(model, sorted(census.candidates))}"
    if not table_index.has_rows(table_index.plan.overall):
        columns = table_index.plan.overall.where_columns
        wanted = ", ".join(data.where[column] for column in columns)
        hint = suggestion(wanted, sorted(", ".join(values) for values in census.choices[columns]))
        yield ("data", "where"), f"no row has {', '.join(columns)} = {wanted!r}. {hint}"
    if not census.rows:
        yield ("data", "models"), "no row is left to audit"


def _sample_problems(table_index: TableIndex) -> _Problems:
    samples, models = table_index.has_run.sum(axis=1).clip(1).tolist(), table_index.models
    (fewest, with_fewest), *_ = counts = sorted(zip(samples, models, strict=True))
    most, with_most = counts[-1]
    for name, loss in table_index.plan.losses.items():
        keys, summary = ("losses", name, "over_repeats"), loss.over_repeats
        if summary and fewest < summary.fewest_samples:
            raise TooFewSamples(
                f"{table_index.plan.declaration.place(*keys)}: {summary.name} needs at least {summary.fewest_samples} "
                f"samples of each id, and {with_fewest!r} has {fewest}. Draw more, or leave out that model or metric.",
                fewest,
            )
        if summary and summary.depends_on_count and fewest < most:
            yield (
                keys,
                f"the {summary.name} of {most} samples, as {with_most!r} has, is not comparable with that of {fewest}, "
                f"as {with_fewest!r} has. Keep the same number for every model.",
            )


def _class_problems(table_index: TableIndex) -> _Problems:
    data, census = table_index.plan.data, table_index.census
    labels = sorted(census.outcomes.values())
    if data.positive is not None and labels and class_code(data.positive) not in census.outcomes:
        yield (
            ("data", "positive"),
            f"no row has {data.outcome} = {data.positive!r}. {suggestion(data.positive, labels)}",
        )
    for loss in table_index.plan.losses.values():
        if len(labels) <= 2 and not loss.spec.average and is_macro_average(loss, data, census):
            yield (
                ("data", "positive"),
                f"{loss.name} is of one class, and {data.outcome!r} holds {listed(map(repr, labels))}. Say which with "
                f"--positive CLASS, or with a line such as `positive = {json.dumps(labels[0])}` in [data]. For the "
                'macro average of both, add `average = "macro"` to the loss.',
            )


def _model_problems(table_index: TableIndex) -> _Problems:
    declaration = table_index.plan.declaration
    named: list[tuple[KeyPath, str]] = [(("models", model), model) for model in declaration.models]
    for place, ignore in enumerate(declaration.ignore):
        named += [(("ignore", place, "models"), model) for model in ignore.models or ()]
    for name, spec in declaration.losses.items():
        for key in ("bounds", "scale", "offset", "threshold"):
            if isinstance(table := getattr(spec, key), dict):
                named += [(("losses", name, key), model) for model in table]
    for keys, model in named:
        if model not in table_index.census.candidates:
            yield keys, model_problem(model, table_index) or ""
    for name, loss in table_index.plan.losses.items():
        spec = loss.spec
        if spec.relative_to is not None and (problem := model_problem(spec.relative_to, table_index)):
            yield ("losses", name, "relative_to"), problem
        if loss.metric.compares_models and spec.relative_to is None and len(table_index.models) == 1:
            yield ("losses", name, "mean"), f'mean = "{spec.mean}" needs a second model'
        for key in ("scale", "offset", "threshold"):
            if isinstance(table := getattr(spec, key), dict):
                for model in (model for model in table_index.models if model not in table):
                    yield ("losses", name, key), f"the table has no entry for the model {model!r}"
        if spec.transform == "normalized" and loss.base and spec.source != "column":
            for model in (model for model in table_index.models if loss.line(model) is None):
                yield ("losses", name, "transform"), f"{loss.base.name!r} has no finite bounds for the model {model!r}"
        for column, values in spec.applies_to.items():
            if not set(values) & set(table_index.values[column]):
                yield ("losses", name, "applies_to"), f"no row has any of these values of {column!r}"


def model_problem(model: str, table_index: TableIndex) -> str | None:
    if model in table_index.index:
        return None
    if model in table_index.census.candidates:
        return f"the model {model!r} has no rows that pass data.models and data.where"
    return f"no model is named {model!r}. {suggestion(model, table_index.models)}"
