"""What is settled about columns for the whole dataset, before any row is read."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from lossaudit.loaders.table import SourceTable, folded
from lossaudit.spec.catalogue import kind_of
from lossaudit.spec.declaration import Data, Declaration, LossSpec
from lossaudit.spec.missing import MISSING_WORDS

# How R, pandas and Excel write an empty cell. A model is more likely to have said "None" or "N/A" itself.
_WRITTEN_BY_TOOLS = ("na", "<na>", "#n/a")


@dataclass(frozen=True)
class ColumnRoles:
    """The sets hold folded names."""

    model: str
    integers: frozenset[str]
    # Labels with too many values to gain from a dictionary.
    distinct: frozenset[str]
    ids: frozenset[str]
    # The columns of losses for which higher is better.
    scores: frozenset[str]
    # The parts of the id that no key picks rows by, so that their spelling is free.
    bare_ids: frozenset[str]
    # The columns of generated text, such as a translation.
    outputs: frozenset[str]
    # The columns of class labels, each with the words that stand for a missing value in it.
    classes: Mapping[str, tuple[str, ...]]

    def with_named_classes(self, outcome: str, known: Collection[str]) -> "ColumnRoles":
        """Where the true labels are words, such as those `known`, "None" and "NA" may be classes too."""
        no_prediction = ("", *(word for word in _WRITTEN_BY_TOOLS if word not in known))
        return replace(self, classes=dict.fromkeys(self.classes, no_prediction) | {folded(outcome): ("",)})


def column_roles(declaration: Declaration, tables: Sequence[SourceTable]) -> ColumnRoles:
    """`tables` holds one table with each header."""
    data = declaration.data
    whole = {folded(name) for name, holds in tables[0].columns if holds == "integers"}
    for table in tables:
        whole &= {folded(name) for name, _ in table.columns}
        whole -= {folded(name) for name, holds in table.columns if holds != "integers"}
    distinct = {*data.id, *data.same, *data.clusters} - set(data.slices)
    scores = [spec.column or name for name, spec in declaration.losses.items() if _is_score(name, spec)]
    if data.layout != "long" and scores and len(scores) == len(declaration.losses):
        # The values lie in the models' columns, or in `value`.
        scores = [name for table in tables for name in table.names]
    picking = {*data.slices, *data.where, data.macro}
    picking |= {name for claim in declaration.claims for name in (*(claim.where or ()), claim.each, claim.macro)}
    kinds = [kind_of(name, spec) for name, spec in declaration.losses.items() if spec.is_from_predictions]
    has_text = any(kind and kind.takes == "text" for kind in kinds)
    outputs = (data.model_columns or [data.prediction or ""]) if has_text else []
    return ColumnRoles(
        data.model,
        frozenset(whole - {folded(data.model)}),
        frozenset(map(folded, distinct)),
        frozenset(map(folded, data.id)),
        frozenset(map(folded, scores)),
        frozenset(map(folded, set(data.id) - picking)),
        frozenset(map(folded, outputs)),
        {} if has_text else dict.fromkeys(_class_columns(data), MISSING_WORDS),
    )


def _class_columns(data: Data) -> list[str]:
    predicted = (data.model_columns or data.predicted) if data.prediction_is == "label" else []
    has_classes = data.decision or data.prediction_is not in (None, "value")
    return [folded(name) for name in (*predicted, data.decision, data.outcome if has_classes else None) if name]


def _is_score(name: str, spec: LossSpec) -> bool:
    if spec.higher_is_better is not None:
        return spec.higher_is_better
    kind = kind_of(name, spec)
    return kind is not None and kind.higher_is_better
