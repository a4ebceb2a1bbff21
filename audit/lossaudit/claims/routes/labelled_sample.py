"""The route `labelled-sample`: people's labels on a random few rows correct a judge that scored them all.

An id counts as labelled once any model has a label there, so another model's missing label is a gap. Of several judges
the first is used, unless the claim's `via` names another.
"""

from collections.abc import Iterator
from dataclasses import replace

from lossaudit.claims.deciding.transfers import CarriedEvidence
from lossaudit.claims.routes.base import Attempt, ClaimRoute, Offer
from lossaudit.claims.types import type_of
from lossaudit.inference.evidence.estimate import Estimate, Pairs
from lossaudit.inference.evidence.judged import JudgedRows
from lossaudit.spec.declaration import Claim
from lossaudit.spec.plan import Loss, Plan
from lossaudit.words import count, number


class LabelledEvidence(CarriedEvidence):
    """The labels with the judge where that gives the narrower interval, and else the labels alone."""

    def __init__(self, attempt: Attempt) -> None:
        self.source = self._labels = labels = attempt.evidence(attempt.target)
        self.loss, self.view, self.models, self.observed = labels.loss, labels.view, labels.models, labels.observed
        self.drops_gaps, self.incomparable = labels.drops_gaps, labels.incomparable
        self._judge, self._summaries = attempt.via, attempt.store.summaries
        self._rows = JudgedRows(attempt.store, attempt.target, attempt.via, labels.view)

    def ask(self, pairs: Pairs, level: float | None, ratio: float = 1.0) -> None:
        self.source.ask(pairs, level, ratio)
        self._summaries.ask(self._rows.reducer(first, second, ratio) for first, second in pairs)
        self._summaries.ask(self._rows.reducer(model) for pair in pairs for model in pair if model is not None)

    def estimate(self, first: int, second: int | None, level: float | None, ratio: float = 1.0) -> Estimate:
        """Approximate either way, since the rows themselves choose between the two."""
        found = self._corrected(first, second, level, ratio) or self.source.estimate(first, second, level, ratio)
        low, high = (end._replace(guarantee="approximate") for end in (found.low, found.high))
        return replace(found, low=low, high=high)

    def _corrected(self, first: int, second: int | None, level: float | None, ratio: float) -> Estimate | None:
        alone, reducer = self.source.estimate(first, second, level, ratio), self._rows.reducer(first, second, ratio)
        return self._rows.estimate(reducer, alone, is_likely=self.source is not self._labels)

    def derivation(self, first: int, second: int | None, level: float | None, ratio: float) -> list[str]:
        sums, judge = self._rows.sums(self._rows.reducer(first, second, ratio)), self._judge.name
        labelled, observations = int(sums.labels.sum()), int(sums.observations.sum())
        labels = f"{self.loss.name} is labelled on {labelled:,} of {count(observations, 'observation')}."
        if not self._corrected(first, second, level, ratio):
            return [labels, f"{judge} does not narrow the interval here, so the labels decide alone."]
        return [
            labels,
            f"The estimate is {number(self._rows.factor(sums))} times the mean of {judge} on all of them, plus the "
            "mean of what that misses on the labelled ones, so the judge's bias cancels.",
            f"Together they are worth about {count(round(self._rows.worth_in_labels(sums)), 'label')}.",
        ]


class LabelledSampleRoute(ClaimRoute):
    name = "labelled-sample"

    def replaces_own_rows(self, claim: Claim, plan: Plan) -> bool:
        return any(claim.via in (None, judge.name) for judge in _judges_for(claim, plan))

    def offers(self, attempt: Attempt) -> Iterator[Offer]:
        if attempt.via in _judges_for(attempt.claim, attempt.store.table_index.plan):
            yield Offer(attempt.via, self.name, LabelledEvidence(attempt), premises=(), is_as_good_as_own_rows=True)


def _judges_for(claim: Claim, plan: Plan) -> list[Loss]:
    """Printed numbers and claims about rows are about the labels themselves."""
    kind = type_of(claim)
    if kind.is_about_printed_results or kind.needs_exact_relation or kind.is_about_optimum or plan.has_training_runs:
        return []
    return [] if claim.scope == "observed" else plan.judges_of(plan.losses[claim.loss])


ROUTE = LabelledSampleRoute()
