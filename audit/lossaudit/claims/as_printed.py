"""Verdicts from printed figures alone. Each figure stands for all the numbers that round to it."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from lossaudit.claims.deciding.conditions import Condition
from lossaudit.claims.judgement import Shown
from lossaudit.claims.printed import PrintedNumber
from lossaudit.claims.types import type_of
from lossaudit.claims.types._by_conditions import ConditionType
from lossaudit.claims.types.value import quantity_of, stated_of
from lossaudit.documents.printed import Basis, Interval, Measure
from lossaudit.documents.statement import Unreadable
from lossaudit.report.model import Verdict
from lossaudit.spec.declaration import Claim, parse_declaration
from lossaudit.spec.plan import Loss, make_plan
from lossaudit.words import count, number

# A sentence's number that is further than this share from the table's is taken to be about something else.
_NEAR = 0.15
# A sentence that only says which number is higher can be judged where nothing says which is better.
_BY_SIZE = re.compile(r"(?i)\b(?:high|low|larg|small)(?:er|est)\b")
_BY_MERIT = re.compile(r"(?i)\b(?:be(?:tter|st|at\w*)|wors[et]|(?:out|under)perform\w*|surpass\w*|ahead|behind)\b")


@dataclass(frozen=True)
class Objection:
    rule: str
    message: str
    fix: str
    evidence: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class PrintedVerdict:
    verdict: Verdict
    basis: Basis
    shown: Shown
    # The model that it stands or falls against.
    rival: str | None = None
    objection: Objection | None = None

    def size(self, claim: Claim) -> str | None:
        """The figures behind it, in the table's own unit."""
        figures, other = self.basis.figures, self.rival or claim.than
        if claim.model not in figures:
            return None
        own, *others = (
            _as_printed(figures[model].middle, self.basis.measure) for model in (claim.model, other) if model
        )
        return f"{self.basis.source} gives {own}" + "".join(f" against {each} for {other}" for each in others)


class PrintedJudge:
    """`observations` has the size of each measure's test set, where it was given."""

    def __init__(self, observations: Mapping[Measure, int], alpha: float) -> None:
        self._observations, self._alpha = observations, alpha

    def judge(self, claim: Claim, bases: Sequence[Basis], *, is_prose: bool) -> PrintedVerdict:
        """The most favourable verdict, since any of the tables may be meant. Raises `Unreadable` if there is none."""
        if not bases or claim.than_loss not in (None, claim.loss):
            raise Unreadable("no one table prints the figures that it is about")
        decide = _decide_value if type_of(claim).states_number else self._decide_by_conditions
        order = ["supported", "unsupported", "contradicted"]
        found = min(
            (decide(claim, basis) for basis in bases),
            key=lambda each: (order.index(each.verdict), each.objection is not None, _miss(each.shown)),
        )
        is_wrong_number = is_prose and type_of(claim).states_number and found.verdict == "contradicted"
        if is_wrong_number and _miss(found.shown) > _NEAR * abs(found.basis.figures[claim.named_models[0]].middle):
            raise Unreadable("its number is far from the table's, so it may be about something else")
        return found

    def _decide_by_conditions(self, claim: Claim, basis: Basis) -> PrintedVerdict:
        claim_type, measure = type_of(claim), basis.measure
        if not isinstance(claim_type, ConditionType):
            raise Unreadable("such a claim needs the rows")
        is_about_size = _BY_SIZE.search(claim.statement or "") and not _BY_MERIT.search(claim.statement or "")
        if measure.higher_is_better is None and not claim_type.has_threshold and not is_about_size:
            raise Unreadable(f'nothing says whether higher or lower is better for "{measure.label}"')
        models = list(basis.figures)
        among = claim.among and [model for model in claim.among if model in basis.figures]
        places = {model: place for place, model in enumerate(models)}
        conditions = claim_type.conditions(claim.but(among=among), _loss_like(measure), places)
        if not conditions or (claim.among and len(among or ()) < len(claim.among)):
            raise Unreadable("no one table prints the figures of all the models that it compares")
        figures = list(basis.figures.values())
        spans = {condition: _span(condition, figures) for condition in conditions}
        condition = max(conditions, key=lambda each: max(each.low - spans[each].middle, spans[each].middle - each.high))
        span, rival = spans[condition], None if condition.second is None else models[condition.second]
        # The ends are left out, so that 0.52 is above 0.51.
        verdict = condition.verdict(*Interval(span.middle, span.radius * (1 - 1e-6)).ends)
        quantity = f"{claim.loss}: {claim.model} − {rival}" if rival else f"{claim.loss} of {claim.model}"
        found = PrintedVerdict(
            verdict, basis, Shown(quantity, span.middle, span.ends, (condition.low, condition.high)), rival
        )
        if verdict == "contradicted":
            return replace(found, objection=_contradiction(claim, found))
        if claim_type.is_about_printed_results:
            found = replace(found, verdict="supported")
        elif claim.scope != "observed":
            # The table agrees, and that does not show that other items would.
            found = replace(found, verdict="unsupported")
        may_be_noise = claim_type.claims_a_lead and (claim.scope != "observed" or claim.highlighted)
        return replace(found, objection=self._noise(claim, found)) if may_be_noise else found

    def _noise(self, claim: Claim, found: PrintedVerdict) -> Objection | None:
        """A lead of k items is clearest if the two differ on no others, and then chance gives it once in 2^k times."""
        measure, size = found.basis.measure, self._observations.get(found.basis.measure)
        if not size or not measure.counts_items or not found.shown.interval:
            return None
        items = math.floor(max(map(abs, found.shown.interval)) * size + 1e-9)
        needed = math.ceil(-math.log2(self._alpha))
        if items >= needed:
            return None
        return Objection(
            "within-noise",
            f"{claim.model} leads {found.rival} on {measure.label} by at most {items} of {count(size, 'item')}, "
            f"and however the items pair up, a lead of fewer than {needed} may be chance",
            "say that the two are level, or test on more items",
            {"observations": size, "lead": items, "needed": needed},
        )


def _decide_value(claim: Claim, basis: Basis) -> PrintedVerdict:
    measure, printed = basis.measure, PrintedNumber(str(claim.value), _loss_like(basis.measure))
    # A table of word error rates prints percentages, with or without the sign.
    printed.is_percent = claim.is_relative or (printed.is_percent and (measure.is_share or not _is_in_percent(basis)))
    quantity = quantity_of(claim)
    if not basis.figures:
        objection = Objection(
            "risk-out-of-bounds", f"{claim.value} cannot be right: {basis.source}", "correct the number or its label"
        )
        return PrintedVerdict("contradicted", basis, Shown(quantity, region=printed.region), objection=objection)
    figures = [basis.figures[model] for model in claim.named_models]
    actual = _relative(*figures) if claim.is_relative else _span(Condition(0, 1 if claim.than else None), figures)
    shown = Shown(quantity, actual.middle, actual.ends, printed.region)
    stated = Interval(printed.stated / printed.factor, printed.unit / 2 / printed.factor)
    is_cut_off = printed.unit / printed.factor > 2.5 * actual.radius and printed.is_cut_from(actual.middle)
    if actual.meets(stated) or is_cut_off:
        return PrintedVerdict("supported", basis, shown)
    figure, sign = actual.middle * printed.factor, "%" * ("%" in str(claim.value))
    message = f"{stated_of(claim)} on {measure.label} is {number(figure, 6)}{sign} by {basis.source}, not {claim.value}"
    # The table settles the digits only if every number that it allows prints alike, or the precision is its own.
    is_known = basis.is_authority and printed.unit / printed.factor >= actual.radius * 0.99
    evidence = {"stated": printed.stated, "percent": printed.is_percent} | ({"actual": figure} if is_known else {})
    return PrintedVerdict(
        "contradicted",
        basis,
        shown,
        objection=Objection("value-mismatch", message, "correct whichever is out of date", evidence),
    )


def _relative(own: Interval, base: Interval) -> Interval:
    """The change as a share of the base, for all numbers that print so. The base is not printed as 0."""
    changes = [(end - start) / abs(start) for end in own.ends for start in base.ends]
    return Interval((min(changes) + max(changes)) / 2, (max(changes) - min(changes)) / 2)


def _is_in_percent(basis: Basis) -> bool:
    return any(abs(each.figure.amount) > 1 or each.figure.unit for each in basis.measure.numbers)


def _contradiction(claim: Claim, found: PrintedVerdict) -> Objection:
    measure, figures = found.basis.measure, found.basis.figures
    risks = {model: figures[model].middle for model in filter(None, (claim.model, found.rival))}
    printed = " and ".join(f"{model} has {_as_printed(risk, measure, 8)}" for model, risk in risks.items())
    direction = f", and {'higher' if measure.higher_is_better else 'lower'} is better" * bool(
        found.rival and measure.higher_is_better is not None
    )
    if claim.highlighted:
        return Objection(
            "bold-not-best",
            f"{claim.model} is in bold for {measure.label}, but {printed}{direction}",
            f"move the bold to {found.rival}, or say in the caption what it marks",
            {"best": found.rival, "risks": risks},
        )
    message = f"{found.basis.source} contradicts that {type_of(claim).sentence(claim)}: "
    message += f"on {measure.label}, {printed}{direction}"
    return Objection("contradicted-claim", message, "correct the sentence or the table", {"risks": risks})


def _as_printed(figure: float, measure: Measure, digits: int = 6) -> str:
    return number(figure * (100 if measure.is_percent else 1), digits)


def _span(condition: Condition, figures: Sequence[Interval]) -> Interval:
    first = figures[condition.first]
    second = Interval(0.0, 0.0) if condition.second is None else figures[condition.second]
    return Interval(first.middle - condition.ratio * second.middle, first.radius + abs(condition.ratio) * second.radius)


def _miss(shown: Shown) -> float:
    if shown.estimate is None or shown.region is None:
        return 0.0
    return max(shown.region[0] - shown.estimate, shown.estimate - shown.region[1], 0.0)


def _loss_like(measure: Measure) -> Loss:
    return _plain_loss(measure.higher_is_better is not False)


@cache
def _plain_loss(higher_is_better: bool) -> Loss:
    return make_plan(parse_declaration({"losses": {"printed": {"higher_is_better": higher_is_better}}})).losses[
        "printed"
    ]
