"""What is known of the least risk that any function can have.

The declared `optimal_risk` is of the whole population. For a slice, for `scope = "observed"` in a sample, or for a
model whose gaps in a population were dropped, 0 is used instead, or the loss's lower bound if that is below 0. With no
lower bound there is then no route.
"""

import math

from lossaudit.claims.judgement import Argument
from lossaudit.claims.types import is_exact
from lossaudit.inference.evidence.store import EvidenceStore
from lossaudit.report.model import Premise
from lossaudit.spec.declaration import Claim
from lossaudit.spec.plan import Loss
from lossaudit.words import listed, number


def optimum_of(claim: Claim, via: Loss, store: EvidenceStore) -> tuple[float, Premise] | Argument:
    """A lower bound on the least risk of any function, over the rows that the claim is about."""
    plan, spec = store.table_index.plan, via.spec
    if spec.optimal_over == "class":
        return Argument(via, None, "restricted-class", f"The optimal_risk of {via.name!r} is over a restricted class.")
    if beaters := models_beating_optimum(via, store):
        verb = "is" if len(beaters) == 1 else "are"
        reason = f"{listed(beaters)} {verb} shown to have {via.name} below its optimal_risk of "
        return Argument(via, None, "optimum-beaten", f"{reason}{number(spec.optimal_risk)}.")
    is_about_population = plan.view_of(claim) == plan.overall and not (plan.is_sample and is_exact(claim, plan))
    if (
        spec.has("optimal_risk")
        and is_about_population
        and not _lacks_part_of_population(claim.model or "", via, store)
    ):
        text = f"No function, audited or not, has a {via.name} risk below {number(spec.optimal_risk, 8)}."
        return spec.optimal_risk, Premise(text=text, checked=False)
    least = float(store.table_index.row_bounds(via)[0].min())
    if via.kind:
        # Bounds declared for the audited models need not hold for the best possible one.
        least = min(least, via.kind.bounds[0])
    if not math.isfinite(least):
        return Argument(via, None, "unrelated", f"{via.name!r} has no lower bound, and no optimal_risk for these rows.")
    least = min(least, 0.0)
    unused = " The declared optimal_risk is of the whole population, not of these rows." * spec.has("optimal_risk")
    return least, Premise(text=f"{via.name} is never below {number(least)}.{unused}", checked=via.kind is not None)


def models_beating_optimum(loss: Loss, store: EvidenceStore) -> list[str]:
    """The models whose risk is shown to lie below the loss's `optimal_risk`."""
    if not loss.has_data or not loss.spec.has("optimal_risk") or loss.rows_higher_is_better:
        return []
    evidence = store.evidence(loss)
    intervals, _ = store.risk_intervals(loss)
    found = zip(evidence.models, intervals, evidence.observed.tolerance, strict=True)
    below = (model for model, (_, high), tolerance in found if high < loss.spec.optimal_risk - tolerance)
    return [model for model in below if not _lacks_part_of_population(model, loss, store)]


def _lacks_part_of_population(model: str, loss: Loss, store: EvidenceStore) -> bool:
    """Whether dropping its gaps leaves it with another distribution, which has an optimum of its own."""
    evidence = store.evidence(loss)
    if not evidence.drops_gaps or store.table_index.plan.is_sample:
        return False
    return evidence.estimate(store.table_index.index[model], None, None).gaps.unpaired > 0
