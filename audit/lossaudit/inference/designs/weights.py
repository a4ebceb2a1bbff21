"""Units may weigh differently: by a weight, a denominator, their macro group, or how many rows they hold."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from lossaudit.inference.designs.design import Approximation, Design
from lossaudit.scan.pairing.table_index import TableIndex
from lossaudit.spec.plan import Loss, View


@dataclass(frozen=True)
class Weights(Design):
    # By key of the declaration, the column that it names.
    columns: Mapping[str, str]

    has_unequal_units = True

    @classmethod
    def of(cls, table_index: TableIndex, loss: Loss, view: View) -> Iterator[Self]:
        data = table_index.plan.data
        keys = {"cluster": data.unit_column, "weight": data.weight, "per": loss.per, "macro": view.macro}
        if columns := {key: column for key, column in keys.items() if column}:
            yield cls(columns)

    @property
    def premise(self) -> str:
        return "The population has the observed mix of unit sizes."

    def approximation(self, is_only_reason: bool) -> Approximation:
        named = ", ".join(f"{key} = {column}" for key, column in self.columns.items())
        differ = "differ" if is_only_reason else "may differ"
        remedy = "give each independent unit one row of equal weight"
        if column := self.columns.get("macro"):
            remedy = f'evaluate equally many observations of each {column}, or claim it with each = "{column}"'
            remedy += ", on units of equal weight" * (len(self.columns) > 1)
        return Approximation(
            f"the units {differ} in size ({named}), and another sample may mix sizes otherwise", remedy
        )
