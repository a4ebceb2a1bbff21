"""Routes from a surrogate that rest on its kind or its optimum: domination, and excess risk."""

import math
from dataclasses import dataclass

from lossaudit.claims.judgement import Argument, Obstacle
from lossaudit.claims.relations import Path, compose
from lossaudit.claims.transfers import CappedEvidence, MappedEvidence
from lossaudit.declaration import Claim
from lossaudit.evidence.book import Book
from lossaudit.plan import Loss
from lossaudit.report import Premise, Route
from lossaudit.words import listed, number


@dataclass(frozen=True)
class Offer:
    """A route that applies to a claim, before it is known whether it is strong enough."""

    via: Loss
    route: Route
    evidence: MappedEvidence | CappedEvidence
    premises: tuple[Premise, ...]
    epsilon: float = 0.0


def models_beating_optimum(loss: Loss, book: Book) -> list[str]:
    """The models whose risk is shown to lie below the loss's `optimal_risk`."""
    if not loss.has_data or not loss.spec.has("optimal_risk") or loss.rows_higher_is_better:
        return []
    evidence = book.evidence(loss)
    intervals, _ = book.risk_intervals(loss)
    found = zip(evidence.models, intervals, evidence.observed.tolerance, strict=True)
    return [model for model, (_, high), tolerance in found if high < loss.spec.optimal_risk - tolerance]


def by_kind(claim: Claim, target: Loss, via: Loss, book: Book) -> Offer | Argument | None:
    """The route from a surrogate's kind to the zero-one risk, or what stands in its way; None if none is near."""
    route = _route_for(claim, target)
    is_zero_one = target.kind is not None and target.kind.zero_one is not None
    if route is None or not is_zero_one or not via.has_data or via.spec.surrogate_for not in (None, target.name):
        return None
    if via.kind is None or (via.kind.domination is None and via.kind.calibrated is None):
        return None

    def blocked(obstacle: Obstacle, reason: str) -> Argument:
        return Argument(via, None, obstacle, reason)

    kind = via.kind
    if route == "excess-risk" and not kind.calibrated:
        return blocked("uncalibrated", f"{kind.name} is not calibrated: its least risk does not imply the least error.")
    if via.spec.kind is None:
        return blocked("kind-not-declared", f"A column's name is no premise: {via.name!r} does not declare its `kind`.")
    for loss in (target, via):
        if not loss.is_plain or loss.per or loss.reporting or loss.spec.threshold is not None:
            return blocked(
                "unrelated", f"The theorem is for plain means at the usual threshold, and {loss.name!r} is not one."
            )
        if loss.kind and loss.higher_is_better != loss.kind.higher_is_better:
            return blocked("unrelated", f"{loss.name!r} is declared with the opposite direction of its kind.")
    if target.spec.applies_to != via.spec.applies_to:
        return blocked("unrelated", f"{via.name!r} and {target.name!r} apply to different observations.")
    source = book.evidence(via, book.frame.plan.view_of(claim))
    is_verified = via.from_predictions
    premises = [
        Premise(text=f"{via.name} is the {kind.name} loss, {kind.formula}.", checked=is_verified),
        Premise(
            text="A row is one decision, by the sign or argmax of the same scores, with ties broken toward a class.",
            checked=False,
        ),
    ]
    if route == "domination":
        if (constant := kind.domination) is None:
            return blocked(
                "unrelated", f"{kind.name} can be 0 on a wrong decision, so it does not bound the error rate."
            )
        theorem = f"On every row {kind.name} ≥ c × zero-one with c = {number(constant)}, so error rate ≤ risk / c"
        return Offer(
            via, route, CappedEvidence(target, source, lambda risk: risk / constant, theorem, False), tuple(premises)
        )
    optimum = _optimum(claim, via, book)
    if isinstance(optimum, Argument):
        return optimum
    least, premise = optimum
    theorem = f"With ψ(t) = {kind.psi_formula}, the excess error rate is at most ψ⁻¹(risk − {number(least)})"
    evidence = CappedEvidence(target, source, lambda risk: kind.psi_inverse(risk - least), theorem, True)
    return Offer(via, route, evidence, (*premises, premise))


def by_optimum(claim: Claim, target: Loss, via: Loss, path: Path, book: Book) -> Offer | Argument:
    """Excess risk on a loss that is an affine map of `via`, or within ε of one."""
    (scale, _), epsilon = compose(path)
    if via.rows_higher_is_better or via.reporting or not via.is_plain or math.isnan(scale):
        reason = f"Excess risk needs a declared scale and a plain mean where lower is better, which {via.name!r} lacks."
        return Argument(via, None, "unrelated", reason)
    optimum = _optimum(claim, via, book)
    if isinstance(optimum, Argument):
        return optimum
    least, premise = optimum
    theorem = f"The excess risk is at most {number(abs(scale))} × (risk − {number(least)})" + " + 2ε" * bool(epsilon)
    source = book.evidence(via, book.frame.plan.view_of(claim))
    evidence = CappedEvidence(
        target, source, lambda risk: abs(scale) * max(risk - least, 0) + 2 * epsilon, theorem, True
    )
    premises = (*(premise for link in path for premise in link.premises), premise)
    return Offer(via, "discrepancy" if epsilon else "affine" if path else "excess-risk", evidence, premises, epsilon)


def _route_for(claim: Claim, target: Loss) -> Route | None:
    if claim.type == ("at-least" if target.higher_is_better else "at-most"):
        return "domination"
    if claim.type == "no-worse":
        return None if isinstance(claim.margin, str) and "%" in claim.margin else "excess-risk"
    return "excess-risk" if claim.type in ("excess-at-most", "near-best") and claim.reference is None else None


def _optimum(claim: Claim, via: Loss, book: Book) -> tuple[float, Premise] | Argument:
    """A lower bound on the least risk of any function, over the rows that the claim is about."""
    plan, spec = book.frame.plan, via.spec
    if spec.optimal_over == "class":
        return Argument(via, None, "restricted-class", f"The optimal_risk of {via.name!r} is over a restricted class.")
    if beaters := models_beating_optimum(via, book):
        reason = f"{listed(beaters)} is shown to have {via.name} below its optimal_risk of {number(spec.optimal_risk)}."
        return Argument(via, None, "optimum-beaten", reason)
    is_about_population = plan.view_of(claim) == plan.overall and (claim.scope == "population" or not plan.is_sample)
    if spec.has("optimal_risk") and is_about_population:
        text = f"No function has a {via.name} risk below {number(spec.optimal_risk)}."
        return spec.optimal_risk, Premise(text=text, checked=False)
    least = float(book.frame.row_bounds(via)[0].min())
    if via.kind:
        # Bounds declared for the audited models need not hold for the best possible one.
        least = min(least, via.kind.bounds[0])
    if not math.isfinite(least):
        return Argument(via, None, "unrelated", f"{via.name!r} has no lower bound, and no optimal_risk for these rows.")
    least = min(least, 0.0)
    unused = " The declared optimal_risk is of the whole population, not of these rows." * spec.has("optimal_risk")
    return least, Premise(text=f"{via.name} is never below {number(least)}.{unused}", checked=via.kind is not None)
