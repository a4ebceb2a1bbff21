"""A claim's reference is not shown to be a population minimiser."""

from lossaudit.rule import Finding, Judgement, Outcome, Rule
from lossaudit_rules._claims import numbers_of, observed_words


class ReferenceNotMinimizer(Rule):
    """A claim's reference is not shown to minimise the population risk.

    Why: a localized class and its excess risks are measured from the model with the least population risk. The
    winner on a sample need not be that model, and measuring from it makes every other model look closer to the best
    than it may be. The claim is unsupported where the reference is not shown to be a minimiser, and contradicted
    where another model is shown to beat it.

    Example: reference = "a", which errs on 10 of 200 rows against 14 for b.

    Fix: leave out `reference`, and the claim is judged against every model that could be the best.
    """

    id = "reference-not-minimizer"
    family = "noise"

    def explain(self, judgement: Judgement, outcome: Outcome) -> Finding | None:
        if judgement.cause != "reference":
            return None
        decision, reference = judgement.decision, judgement.claim.reference
        rival = next((model for model in decision.models if model != reference), "another model")
        standing = f"does not minimise {judgement.loss.name}, since {rival} is shown to be better"
        if judgement.verdict != "contradicted":
            standing = f"is not shown to minimise the population's {judgement.loss.name}, since {rival} may be better"
        return self.finding(
            f"the reference {reference} {standing}: {observed_words(decision)}",
            fix="leave out `reference`, so that the claim is judged against every model that could be the best",
            evidence=numbers_of(decision) | {"reference": reference, "rival": rival},
        )
