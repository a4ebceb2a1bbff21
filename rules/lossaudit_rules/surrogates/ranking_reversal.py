"""Two losses order some models oppositely."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from lossaudit.inference.evidence.ranks.reversals import reversals
from lossaudit.report.model import Severity
from lossaudit.report.units import is_resource
from lossaudit.rule import DataContext, Finding, Loss, Outcome, Rule
from lossaudit.words import count, listed
from lossaudit_rules._claims import risk_lines, risks_of

# Past this many pairs of losses at one severity, the rest share a finding.
_SEPARATE = 10
_LISTED_PAIRS = 20


class _OppositeOrders(NamedTuple):
    first: Loss
    second: Loss
    is_established: bool
    # How many pairs of models are reversed at that strength.
    size: int


class RankingReversal(Rule):
    """Two losses order some models oppositely.

    Why: which model is "the best" then depends on the loss, and a result on one says nothing of the other. It is a
    warning where both orders are established, and a note where either may be noise. There is one finding for each
    pair of losses; where a severity has over eleven pairs, those past the tenth share one.

    Cost against accuracy is a trade-off and no finding. That holds for any loss named for money, time, tokens, memory
    or energy, unless it is a surrogate or a claim argues from it.

    Example: one model has a mean absolute error of 10 against 10.8, and a mean squared error of 1,000 against 981.

    Fix: choose the loss that reflects the real cost before comparing, name it in every conclusion, and report both.
    """

    id = "ranking-reversal"
    family = "surrogates"
    severity = "warning"

    def skip_reason(self, facts: DataContext) -> str | None:
        has_two = len(facts.models) > 1 and sum(loss.has_data for loss in facts.losses.values()) > 1
        return None if has_two else "it takes two models, and two losses with data"

    def review(self, outcome: Outcome) -> Iterator[Finding]:
        argued = {frozenset((claim.loss, claim.via)) for claim in outcome.claims}
        argued |= {frozenset((name, loss.spec.surrogate_for)) for name, loss in outcome.losses.items()}
        found = [
            each
            for each in _reversals(outcome)
            if not _is_trade_off(each.first, each.second) or frozenset((each.first.name, each.second.name)) in argued
        ]
        found.sort(key=lambda each: (frozenset((each.first.name, each.second.name)) not in argued, -each.size))
        for is_established in (True, False):
            alike = [each for each in found if each.is_established == is_established]
            severity: Severity = "warning" if is_established else "note"
            separate = len(alike) if len(alike) <= _SEPARATE + 1 else _SEPARATE
            yield from (self._pair(each, severity, outcome) for each in alike[:separate])
            if rest := alike[separate:]:
                yield self.finding(
                    f"{count(len(rest), 'more pair')} of losses order some models oppositely"
                    + ("" if is_established else ", within noise")
                    + f": {listed(f'{each.first.name} against {each.second.name}' for each in rest)}",
                    fix="name the loss in every conclusion, or audit only the losses that decide",
                    severity=severity,
                    evidence={"losses": [(each.first.name, each.second.name, each.size) for each in rest]},
                )

    def _pair(self, reversal: _OppositeOrders, severity: Severity, outcome: Outcome) -> Finding:
        examples, models = _examples(reversal, outcome)
        first, second, (one, other) = reversal.first, reversal.second, examples[0]
        who = f"{one} and {other} oppositely"
        if reversal.size > 1:
            who = f"{count(reversal.size, 'pair')} of models oppositely, such as {one} and {other}"
        doubt = "" if reversal.is_established else ", though not both orders are established"
        return self.finding(
            f"{first.name} and {second.name} order {who}{doubt}",
            details=risk_lines(
                [(loss.name, loss, risks_of(outcome, loss, None, (one, other))) for loss in reversal[:2]]
            ),
            fix="say which loss each conclusion is about, and do not argue from one to the other",
            severity=severity,
            loss=second.name if first.spec.surrogate_for != second.name else first.name,
            models=models,
            evidence={"losses": [first.name, second.name], "pairs": reversal.size, "examples": examples},
        )


def _is_trade_off(first: Loss, second: Loss) -> bool:
    return is_resource(first) or is_resource(second)


def _reversals(outcome: Outcome) -> Iterator[_OppositeOrders]:
    rankings = {loss: outcome.ranking(loss) for loss in outcome.losses.values() if loss.has_data}
    miscast = _miscast_pairs(outcome)
    for first, second in combinations(rankings, 2):
        found = reversals(rankings[first], rankings[second])
        if (observed := np.count_nonzero(found.observed)) and frozenset((first, second)) not in miscast:
            established = np.count_nonzero(found.established)
            yield _OppositeOrders(first, second, bool(established), int(established or observed))


def _examples(reversal: _OppositeOrders, outcome: Outcome) -> tuple[list[tuple[str, str]], list[str]]:
    """The pairs nearest the top of the first leaderboard, its favourite first; and the models of all pairs."""
    ranking, names = outcome.ranking(reversal.first), outcome.models
    found = reversals(ranking, outcome.ranking(reversal.second))
    ahead, behind = np.nonzero(found.established if reversal.is_established else found.observed)
    means = ranking.evidence.observed.mean * reversal.first.worse_sign
    top = np.lexsort((-means[behind], means[ahead]))[:_LISTED_PAIRS]
    examples = [(names[ahead[place]], names[behind[place]]) for place in top]
    return examples, [names[model] for model in sorted({*ahead, *behind})]


def _miscast_pairs(outcome: Outcome) -> set[frozenset[Loss]]:
    """Views of one column that a reported fault of scale or direction sets apart."""
    faulty = {fault.cuts[1] for fault in outcome.faults if fault.cuts and fault.cuts[0] == "derived_from"}
    linked = set()
    for finding in (fault.finding for fault in outcome.faults):
        if finding.rule in ("direction-mismatch", "non-shared-rescaling", "non-positive-scale") and finding.loss:
            faulty.add(finding.loss)
            linked.add(frozenset((finding.loss, finding.evidence.get("base"))))
    lineage = {loss: [loss, *loss.ancestors()] for loss in outcome.losses.values()} if faulty else {}
    sources = {loss: {each.column or each.name for each in line} for loss, line in lineage.items()}
    flaws = {loss: {each.name for each in line} & faulty for loss, line in lineage.items()}
    return {
        frozenset((one, other))
        for one, other in combinations(lineage, 2)
        if (sources[one] & sources[other] and flaws[one] != flaws[other]) or {one.name, other.name} in linked
    }
