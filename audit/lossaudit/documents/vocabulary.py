"""The names that a document may use, as the data and the declaration supply them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class LossTerm:
    """One loss. The direction and the bounds are those of the reported risk."""

    aliases: Sequence[str]
    column: str | None
    kind: str | None
    higher_is_better: bool
    bounds: tuple[float, float]
    # False for a root, ratio, skill or win rate, which the names of its column and kind do not describe.
    plain: bool = True


@dataclass(frozen=True)
class Vocabulary:
    """Each model with its aliases, each loss, and each slice column with its values."""

    models: Mapping[str, Sequence[str]]
    losses: Mapping[str, LossTerm]
    slices: Mapping[str, Sequence[str]] = field(default_factory=dict)
