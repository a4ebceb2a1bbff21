"""Where an excess-risk claim's own loss has data, that data can show a premise of the route to be false."""

from dataclasses import dataclass

import numpy as np

from lossaudit.align.block import Block
from lossaudit.arrays import Bools
from lossaudit.claims.conditions import among_others
from lossaudit.claims.levels import Levels
from lossaudit.claims.regions import decide
from lossaudit.claims.transfers import CappedEvidence
from lossaudit.declaration import Claim
from lossaudit.evidence.book import Book
from lossaudit.plan import Loss
from lossaudit.summary.tally import Tallier
from lossaudit.words import count, listed, number


@dataclass(frozen=True)
class UndecidedRows(Tallier):
    """Errors at a score of 0, where a surrogate equals its domination constant."""

    target: Loss
    surrogate: Loss

    def flag(self, block: Block) -> Bools | None:
        decided, scored = block.definition(self.target), block.definition(self.surrogate)
        if decided is None or scored is None or self.surrogate.kind is None:
            return None
        is_wrong = decided == float(not self.target.higher_is_better)
        return np.logical_and(is_wrong, scored == self.surrogate.kind.domination)


def unbroken_ties(claim: Claim, target: Loss, via: Loss, book: Book) -> str | None:
    """Why calibration says nothing of this model's measured error rate, if it has scores of exactly 0."""
    reads_margins = via.kind is not None and (via.kind.phi is not None or via.spec.link) and not target.spec.link
    if not (target.has_data and reads_margins and book.frame.plan.data.prediction):
        return None
    if not (rows := book.summaries[UndecidedRows(target, via)].by_model.get(claim.model or "")):
        return None
    return (
        f"The score of {claim.model} is exactly 0 on {count(rows, 'row')}, which {target.name} counts as wrong for "
        "either outcome, and the theorem needs ties broken toward a class."
    )


def excess_beyond_cap(claim: Claim, capped: CappedEvidence, book: Book) -> str | None:
    """Why the cap is false, if the model is shown to trail another by more. No model beats the Bayes risk."""
    target, frame = capped.loss, book.frame
    if claim.type != "excess-at-most" or not target.has_data or target is capped.source.loss:
        return None
    model, levels = frame.index[claim.model or ""], Levels.of(claim, book, 1)
    cap = capped.estimate(model, None, levels.steps(is_pair=False)[0])
    within_cap = among_others(claim, target, frame.index, model, cap.high.at + cap.tolerance, strict=False)
    found = decide(within_cap, book.evidence(target, capped.view), levels.unplanned())
    if found.verdict != "contradicted" or found.estimate is None:
        return None
    return (
        f"The premises put {claim.model} within {number(cap.high.at)} of the Bayes risk, but on {target.name} it "
        f"trails {listed(found.models[1:])} by {number(abs(found.estimate.value))}, so one of them is false."
    )
