"""Rows with no answer could reverse a result."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from lossaudit.claims.deciding.conditions import ROUNDING, Condition, one_sided
from lossaudit.loaders.peeking import FirstRows
from lossaudit.report.units import Units
from lossaudit.rule import DataContext, Finding, Judgement, Loss, Outcome, Plan, Reducer, Rule, View
from lossaudit.spec.array_types import Floats
from lossaudit.words import listed, number
from lossaudit_rules.pipeline._marked import MarkedPart, SumMarked, is_grade, marked_part
from lossaudit_rules.pipeline._unanswered import Unanswered, find_unanswered, signs_of

_MODELS_SHOWN = 8


class _Reversal(NamedTuple):
    model: int
    # None where a claim is about one model alone.
    rival: int | None
    # None for the order at the top of a leaderboard.
    source: Judgement | None


class NoAnswer(Rule):
    """Answers that were not found, or were cut off at the token limit, could reverse a claim or the lead.

    Why: such rows are scored as wrong, so the score also measures the extractor or the limit. It is a warning if giving
    them the best score would change the leader or a claim, and otherwise a note with each model's share. The signs are
    in harness logs, in columns such as finish_reason, in answers such as null or [invalid], and in five or more outputs
    that stop at the same round, greatest length.

    Example: thinker trails quick by 13 points, and a third of its outputs stop at 4,096 tokens.

    Fix: raise the limit or mend the extractor. To count the rows as missing, set failed = { finish_reason = "length" }.
    """

    id = "no-answer"
    family = "pipeline"
    severity = "warning"

    def find_reducers(self, plan: Plan, first_rows: FirstRows) -> Iterable[Reducer[Any, Any]]:
        return find_unanswered(plan, first_rows) if _scores(plan) else ()

    def skip_reason(self, facts: DataContext) -> str | None:
        return None if facts.internals.found[self.id] else "no column tells where a scored answer is missing or cut off"

    def review(self, outcome: Outcome) -> Iterator[Finding]:
        signs = [sign for search in outcome.internals.found[self.id] for sign in signs_of(outcome, search)]
        by_loss = {loss: [sign for sign in signs if sign.bears_on(loss)] for loss in _scores(outcome.plan)}
        overall = outcome.plan.overall
        outcome.prefetch(
            SumMarked.of(outcome, loss, view, group)
            for loss, own in by_loss.items()
            if own
            for view in _views(outcome, loss)
            for group in (own, *([sign] for sign in own))
        )
        noted = set()
        for loss, own in by_loss.items():
            if not (own := [sign for sign in own if not _are_real_answers(outcome, loss, sign)]):
                continue
            warnings = [each for view in _views(outcome, loss) for each in self._warnings(outcome, loss, view, own)]
            yield from warnings
            shares = _shares(outcome, part := marked_part(outcome, loss, overall, own))
            if shares and not warnings and tuple(own) not in noted:
                yield self.finding(
                    f"some answers {_what_happened(own)}, which reverses no claim and no lead on {loss.name}",
                    details=[_reach(outcome, loss, overall, part, int(part.share.argmax())), _share_line(shares)],
                    fix=_fix(own),
                    severity="note",
                    loss=loss.name,
                    models=list(shares),
                    evidence={"shares": shares},
                )
            noted.add(tuple(own))

    def _warnings(self, outcome: Outcome, loss: Loss, view: View, signs: Sequence[Unanswered]) -> Iterator[Finding]:
        part, means = marked_part(outcome, loss, view, signs), outcome.evidence(loss, view).observed.mean
        at_best = _at_best(outcome, loss, view, part)
        first = {each.model: each for each in reversed(list(_reversals(outcome, loss, view, means, at_best)))}
        if not first:
            return
        found = sorted(first.values(), key=lambda each: (each.source is None, -part.share[each.model]))
        names, shares = outcome.models, _shares(outcome, part)
        lines = []
        for model, rival, source in found:
            claimed = f", which decides whether {source.text}" if source else ""
            lines.append(_reach(outcome, loss, view, part, model, rival) + claimed)
        worst, where = found[0], "".join(f" where {column} = {value}" for column, value in view.where[-1:])
        yield self.finding(
            f"{_percent(part.share[worst.model])} of the answers of {names[worst.model]} {_what_happened(signs)}"
            f"{where}, enough to reverse {'a claim' if worst.source else 'the lead'} on {loss.name}",
            details=[*lines[:_MODELS_SHOWN], _share_line(shares)],
            fix=_fix(signs),
            loss=loss.name,
            models=[names[each.model] for each in found],
            evidence={
                "shares": shares,
                "at_best": {names[each.model]: float(at_best[each.model]) for each in found},
                "claims": [each.source.id for each in found if each.source],
                "columns": list(dict.fromkeys(sign.column for sign in signs)),
            },
        )


def _scores(plan: Plan) -> list[Loss]:
    means = (loss for loss in plan.row_losses if loss.metric.is_usual_figure)
    return list(filter(is_grade, means))


def _claims(outcome: Outcome, loss: Loss) -> list[Judgement]:
    """Those with one edge. That a stated number is right, or two models are alike, is no order."""
    return [
        each
        for each in outcome.judgements
        if each.loss is loss and each.route == "direct" and (condition := each.decision.condition)
        if math.isinf(condition.low) != math.isinf(condition.high)
    ]


def _views(outcome: Outcome, loss: Loss) -> list[View]:
    return list(dict.fromkeys([outcome.plan.overall, *(each.view for each in _claims(outcome, loss))]))


def _best(outcome: Outcome, loss: Loss) -> float:
    """The best value that a row can have; with no bound, the best that any has."""
    observed, (low, high) = outcome.evidence(loss).observed, loss.bounds(None)
    if loss.higher_is_better:
        return high if math.isfinite(high) else float(np.fmax.reduce(observed.greatest))
    return low if math.isfinite(low) else float(np.fmin.reduce(observed.least))


def _at_best(outcome: Outcome, loss: Loss, view: View, part: MarkedPart) -> Floats:
    """Each model's mean, if its marked rows had the best value."""
    return outcome.evidence(loss, view).observed.mean + (part.share * _best(outcome, loss) - part.total)


def _reach(outcome: Outcome, loss: Loss, view: View, part: MarkedPart, model: int, rival: int | None = None) -> str:
    means, at_best = outcome.evidence(loss, view).observed.mean, _at_best(outcome, loss, view, part)
    now, best, *other = Units.of(loss).values(means[model], at_best[model], *([] if rival is None else [means[rival]]))
    against = "" if rival is None else f", against {other[0]} for {outcome.models[rival]}"
    return f"{outcome.models[model]} has {now}, and at best {best} with those rows answered{against}"


def _are_real_answers(outcome: Outcome, loss: Loss, sign: Unanswered) -> bool:
    """Nulls are real where they score about as well as other answers, and a word such as None where it ever scores."""
    if sign.is_of_limit or not sign.values:
        return False
    share, total, _ = marked_part(outcome, loss, outcome.plan.overall, [sign])
    observed = outcome.evidence(loss).observed
    worst = np.fmin.reduce(observed.least) if loss.higher_is_better else np.fmax.reduce(observed.greatest)
    if not np.isfinite(worst):
        return False
    earned = np.abs(total - share * worst)
    usual = np.nansum(share * np.abs(observed.mean - worst))
    return bool(earned.sum() > usual * (1e-6 if sign.may_be_real else 0.75))


def _reversals(outcome: Outcome, loss: Loss, view: View, means: Floats, at_best: Floats) -> Iterator[_Reversal]:
    claims = [each for each in _claims(outcome, loss) if each.view == view]
    tests: list[tuple[Condition, Judgement | None]] = [
        (each.decision.condition, each) for each in claims if each.decision.condition
    ]
    is_ranked = view == outcome.plan.overall or any(c.second is not None and not j.claim.than for c, j in tests if j)
    if is_ranked and not np.isnan(means).all():
        leader = int(np.nanargmin(loss.worse_sign * means))
        # A claim's margin says how much of a difference between its two models matters.
        claimed = [{condition.first, condition.second} for condition, _ in tests]
        rivals = [rival for rival in range(len(means)) if rival != leader and {leader, rival} not in claimed]
        tests += [(one_sided(leader, rival, loss.worse_sign, 1.0, 0.0, strict=False), None) for rival in rivals]
    for condition, source in tests:
        for model, rival in ((condition.first, condition.second), (condition.second, condition.first)):
            if model is not None:
                moved = np.where(np.arange(len(means)) == model, at_best, means)
                if {_verdict(condition, means), _verdict(condition, moved)} == {"supported", "contradicted"}:
                    yield _Reversal(model, rival, source)


def _verdict(condition: Condition, means: Floats) -> str:
    other = 0.0 if condition.second is None else condition.ratio * means[condition.second]
    value = float(means[condition.first] - other)
    return condition.verdict(value, value, 64 * ROUNDING * abs(means[condition.first]))


def _shares(outcome: Outcome, part: MarkedPart) -> dict[str, float]:
    return {
        outcome.models[at]: float(part.share[at]) for at in np.argsort(-part.share, kind="stable") if part.share[at]
    }


def _share_line(shares: dict[str, float]) -> str:
    return "such answers by model: " + listed((f"{name} {_percent(of)}" for name, of in shares.items()), _MODELS_SHOWN)


def _percent(share: float) -> str:
    return f"{number(100 * share, 3 if share >= 0.1 else 2)}%"


def _what_happened(signs: Sequence[Unanswered]) -> str:
    words = {"cut off at the token limit" if sign.is_of_limit else "not found" for sign in signs}
    return "were " + " or ".join(sorted(words))


def _fix(signs: Sequence[Unanswered]) -> str:
    remedies = {"raise the token limit" if sign.is_of_limit else "mend the prompt or the extractor" for sign in signs}
    values: dict[str, set[str]] = {}
    for sign in signs:
        own = values.setdefault(json.dumps(sign.column, ensure_ascii=False), set())
        own.update("null" if each is None else each for each in sign.values)
    pairs = (f"{column} = {json.dumps(sorted(own or ['1', 'true']))}" for column, own in values.items())
    failed = f"{{ {', '.join(pairs)} }}" if len(values) > 1 or any(values.values()) else next(iter(values))
    return (
        f"{' and '.join(sorted(remedies))}, and rerun. To count those rows as missing, add failed = {failed} to [data]"
    )
