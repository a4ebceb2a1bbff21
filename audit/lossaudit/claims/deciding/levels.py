"""The level of each one-sided bound, which pays for however the claim was picked.

With K models, or `candidates_tried`, the level is:

- α / (K (K − 1)) for a difference between two models, and α / 2K for one model's risk;
- that divided by G, in one of G slices;
- α to support a planned claim, and α / (P M) to contradict one of P planned claims by any of M bounds.

So all the comparisons on one loss, overall or within one slicing, hold together with probability 1 − α, and so do all
its risks. A leaderboard draws on both families, which gives 1 − 2α.
"""

from dataclasses import dataclass, replace

from lossaudit.claims.types import is_exact, type_of
from lossaudit.inference.evidence.store import EvidenceStore
from lossaudit.spec.declaration import Claim
from lossaudit.words import count, number


@dataclass(frozen=True)
class Levels:
    """None asks for exact answers."""

    # For a difference and for a risk that were picked after seeing the data.
    pair: float | None = None
    risk: float | None = None
    # To support a planned claim, and to contradict it.
    planned: tuple[float, float] | None = None
    # Why they are what they are.
    pair_reason: str = ""
    risk_reason: str = ""
    planned_reason: str = ""

    @classmethod
    def of(cls, claim: Claim, store: EvidenceStore, planned_claims: int) -> "Levels":
        table_index, plan = store.table_index, store.table_index.plan
        if is_exact(claim, plan):
            return cls()
        view, alpha, candidates = plan.view_of(claim), plan.data.alpha, table_index.candidates
        choices = table_index.choices(view.where_columns)
        sliced = f" in each of {choices:,} slices" if choices > 1 else ""
        shared = f"α = {number(alpha)} is shared by both ends of every"
        levels = cls(
            store.pair_level(view),
            store.risk_level(view),
            pair_reason=f"{shared} difference among {count(candidates, 'model')}{sliced}",
            risk_reason=f"{shared} risk of {count(candidates, 'model')}{sliced}",
        )
        if not claim.planned:
            return levels
        bounds = planned_claims * type_of(claim).ways_to_contradict(len(table_index.models))
        reason = f"a planned claim is supported at α = {number(alpha)}, and contradicted at α / {bounds:,}"
        return replace(levels, planned=(alpha, alpha / bounds), planned_reason=reason)

    def steps(self, is_pair: bool) -> tuple[float | None, ...]:
        """The level at which the claim can be supported; then, if it differs, the one for any other verdict."""
        return tuple(dict.fromkeys(self.planned)) if self.planned else (self.pair if is_pair else self.risk,)

    def reason(self, is_pair: bool) -> str:
        return self.planned_reason or (self.pair_reason if is_pair else self.risk_reason)

    def unplanned(self) -> "Levels":
        return replace(self, planned=None, planned_reason="")

    def uncorrected(self, alpha: float) -> "Levels":
        """As if the claim were the only one that could have been made."""
        return self if self.pair is None else replace(self, planned=(alpha, alpha), planned_reason="it stands alone")

    def of_one_risk(self) -> "Levels":
        """For a route that answers every question from one model's risk."""
        return replace(self, pair=self.risk, pair_reason=self.risk_reason)

    def shared_by(self, losses: int) -> "Levels":
        """Where several losses each get a try at one claim."""
        if losses == 1 or self.pair is None or self.risk is None:
            return self
        split = f", and split over the {losses} losses that could carry the claim"
        return Levels(
            self.pair / losses,
            self.risk / losses,
            self.planned and (self.planned[0] / losses, self.planned[1] / losses),
            self.pair_reason + split,
            self.risk_reason + split,
            self.planned_reason and self.planned_reason + split,
        )
