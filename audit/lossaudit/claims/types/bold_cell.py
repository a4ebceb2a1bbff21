"""A table's bold cell: no other model of that table has a better observed risk."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from lossaudit.claims.deciding.levels import Levels
from lossaudit.claims.judgement import Decision, Shown
from lossaudit.claims.printed import PrintedNumber, own_risks
from lossaudit.claims.types.best import Best
from lossaudit.inference.evidence.estimate import Evidence
from lossaudit.inference.evidence.store import EvidenceStore
from lossaudit.spec.declaration import Claim
from lossaudit.spec.plan import Loss
from lossaudit.words import number


@dataclass(frozen=True)
class TableRisks:
    # The reported risk of each model in the table.
    risks: Mapping[str, float]


class BoldCell(Best):
    is_about_printed_results = True
    needs_exact_relation = True

    def field(self, claim: Claim) -> str:
        return f" in its table{super().field(claim)}"

    def ask(self, claim: Claim, evidence: Evidence, levels: Levels, store: EvidenceStore) -> None:
        """The observed risks decide it."""

    def decide(self, claim: Claim, evidence: Evidence, levels: Levels, store: EvidenceStore) -> Decision:
        """A tie may be highlighted, also one that only the printed digits make."""
        assert claim.model is not None
        has_rows = dict(zip(evidence.models, evidence.observed.count > 0, strict=True))
        others = [name for name in claim.among or evidence.models if name != claim.model and has_rows[name]]
        risks = own_risks([claim.model, *others], evidence)
        if isinstance(risks, Decision):
            return risks
        sign = -1 if evidence.loss.reported_higher_is_better else 1
        rival = min(others or [claim.model], key=lambda name: sign * risks[name][0])
        (own, own_tolerance), (other, other_tolerance) = risks[claim.model], risks[rival]
        is_best = sign * (own - other) <= own_tolerance + other_tolerance
        printed = None if claim.value is None else PrintedNumber(str(claim.value), evidence.loss)
        prints_alike = printed is not None and printed.rounds_from(own) and printed.rounds_from(other)
        region = None if prints_alike and not is_best else (-math.inf, 0.0) if sign > 0 else (0.0, math.inf)
        holds = is_best or prints_alike
        return Decision(
            "supported" if holds else "contradicted",
            None if holds else "not-best",
            "exact",
            Shown(f"{claim.loss}: {claim.model} − {rival}", own - other, (own - other, own - other), region),
            models=(claim.model, rival),
            derivation=(
                f"{claim.model} has {number(own, 6)}, and the best of the others, {rival}, has {number(other, 6)}.",
            ),
            result=TableRisks({name: risk for name, (risk, _) in risks.items()}),
        )

    def decide_by_bounds(self, claim: Claim, store: EvidenceStore) -> None:
        return None

    def needs_offset(self, claim: Claim, loss: Loss) -> bool:
        return True


TYPE = BoldCell()
