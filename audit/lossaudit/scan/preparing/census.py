"""What one reading of the rows tells about the whole table."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from lossaudit.scan.preparing.prediction_counts import Trait
from lossaudit.scan.preparing.splits import Split

_MOST_EXAMPLES = 4096


@dataclass
class Census:
    # Rows by model, of those that are audited.
    rows: Counter[str] = field(default_factory=Counter)
    # Every model in the data, also those that `data.models` or `data.where` leave out.
    candidates: set[str] = field(default_factory=set)
    # For each set of columns that picks rows, the combinations of values in all of the data.
    choices: dict[tuple[str, ...], set[tuple[str, ...]]] = field(default_factory=dict)
    # The values of each group column among the audited rows.
    values: dict[str, set[str]] = field(default_factory=dict)
    # The group columns that are empty in some row which holds a result.
    unlabelled: set[str] = field(default_factory=set)
    # Rows by (model, repeat).
    runs: Counter[tuple[str, ...]] = field(default_factory=Counter)
    # By group column: rows by (value, repeat).
    group_runs: dict[str, Counter[tuple[str, ...]]] = field(default_factory=dict)
    # How many ids there are. It takes a pass, so it is only counted where `TableIndex.needs_observations`.
    observations: int | None = None
    # The relative rounding of (column key, model), where it is coarser than a double's.
    rounding: dict[tuple[str, str], float] = field(default_factory=dict)
    # Rows by model and by what their prediction is like, unless it is a value or a declared score.
    predictions: Counter[tuple[str, Trait]] = field(default_factory=Counter)
    has_fractional_outcomes: bool = False
    # The most entries that a prediction has.
    classes: int = 1
    # Some classes of the outcome, by code: all of them where there are few. Only where a loss depends on them.
    outcomes: dict[float, str] = field(default_factory=dict)
    # The audited rows that are called training rows or held-out rows.
    splits: set[Split] = field(default_factory=set)
    # Some labels of each column by which rows may be related.
    examples: dict[str, list[Any]] = field(default_factory=dict)
    # Why a stored loss could not be computed from outcome and prediction, by loss.
    unverifiable: dict[str, str] = field(default_factory=dict)

    def add(self, other: "Census") -> None:
        self.rows.update(other.rows)
        self.candidates |= other.candidates
        for columns, combinations in other.choices.items():
            self.choices.setdefault(columns, set()).update(combinations)
        for column, values in other.values.items():
            self.values.setdefault(column, set()).update(values)
        self.unlabelled |= other.unlabelled
        self.runs.update(other.runs)
        for column, counts in other.group_runs.items():
            self.group_runs.setdefault(column, Counter()).update(counts)
        for key, rounding in other.rounding.items():
            self.note_rounding(*key, rounding)
        self.predictions.update(other.predictions)
        self.has_fractional_outcomes |= other.has_fractional_outcomes
        self.classes = max(self.classes, other.classes)
        self.outcomes |= other.outcomes
        self.splits |= other.splits
        for column, labels in other.examples.items():
            self.note_examples(column, labels)
        self.unverifiable = other.unverifiable | self.unverifiable

    def note_examples(self, column: str, labels: list[Any]) -> None:
        self.examples[column] = [*self.examples.get(column, ()), *labels][:_MOST_EXAMPLES]

    def note_rounding(self, key: str, model: str, rounding: float) -> None:
        self.rounding[key, model] = max(rounding, self.rounding.get((key, model), 0))
