"""A comparison says how far apart the two models are, or how far at least or at most.

"By 3%" is 3 points or 3% of the rival's figure, whichever fits, unless it says "absolute" or "relative". It fails only
if neither comes near. A gap that is off by one in its last digit may be of two rounded numbers, and is unchecked.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from lossaudit.documents.numbers import Figure, is_share
from lossaudit.documents.sentences.contest import Contest, contests, losses_compared
from lossaudit.documents.sentences.doubts import says_where
from lossaudit.documents.sentences.evidence import Candidate, significant_digits
from lossaudit.documents.sentences.forms.value import with_units
from lossaudit.documents.sentences.lexicon import Degree, Kind
from lossaudit.documents.sentences.narrowing import narrowing_qualifiers, rival_variants
from lossaudit.documents.sentences.reading import Reading
from lossaudit.documents.sentences.stated_number import FEW_NEIGHBOURS, confirm
from lossaudit.documents.sentences.tokens import ModelName
from lossaudit.documents.sentences.topic import Topic, subject_of
from lossaudit.documents.statement import Unreadable
from lossaudit.documents.vocabulary import LossTerm

PATTERNS = [
    "limit:comparative than gap:number beats|comparative|limit",
    "by roughly? limit:limit|comparative? than? gap:number",
    "limit:limit? gap:number beats|comparative|change|limit|leads",
    "change|beats|leads of? roughly? limit:limit? gap:number",
]
EXAMPLES = {
    "forest beats linear on accuracy by 10 points.": "forest > linear accuracy; forest - linear accuracy = 10%",
    "forest's log loss is 0.2 higher than linear's.": "linear > forest log_loss; linear - forest log_loss = -0.2",
    "linear has a 40% lower log loss than forest.": "linear > forest log_loss; linear / forest log_loss = -40%",
    "forest beats linear on accuracy by at least 5 points.": "forest > linear accuracy margin 0.05",
    "knn-5 is at most 2 points worse than linear on accuracy.": "knn-5 >~ linear accuracy margin 0.02",
    "knn-5 does not trail linear on accuracy by more than 2 points.": "knn-5 >~ linear accuracy margin 0.02",
}
# A gap of "about" so much is wrong only where it is off by more than this factor.
_ROUGH = 1.5
# A gap that is off by more than this factor may well be of other figures.
_FAR = 2
# Measures that no report prints in percent, so that a percentage of them is relative.
_NEVER_IN_PERCENT = re.compile(
    r"(?i)(?:.*[_ ])?(?:r?mse|mae|(?:absolute|squared)_error|log_loss|cross_entropy|nll|perplexity|latency|cost)"
    r"(?:_\w{1,3})?"
)


def stated(topic: Topic, reading: Reading, comparisons: int) -> Sequence[Figure | None]:
    """The gap of each of a clause's comparisons."""
    gaps = with_units(topic.match["gap"].meanings) if "gap" in topic.match else []
    if "limit" in topic.match and len(gaps) == 1:
        return gaps * comparisons
    lists = sum(len(items) > 1 for items in (topic.subjects, topic.rivals, topic.losses, topic.slices))
    if topic.clause.find(Kind.RESPECTIVELY) and len(gaps) < 2:
        raise Unreadable("it is not clear what is paired with what")
    if gaps and (len(gaps) != comparisons or lists > 1):
        if is_negated(topic):
            raise Unreadable("it is negated")
        reading.doubts.append(Unreadable("it is not clear which difference the gap is"))
        gaps = []
    return gaps or [None] * comparisons


def is_negated(topic: Topic) -> bool:
    return bool(topic.clause.find(Kind.NEGATION))


def add_claim(topic: Topic, reading: Reading, readings: list[Contest], gap: Figure) -> list[Contest]:
    """Claim the gap, and return the readings of the comparison that are left to be claimed."""
    if "limit" in topic.match:
        _add_margin(topic, reading, readings, gap)
        return []
    if topic.clause.find(Kind.SEVERAL_SLICES):
        reading.doubts.append(Unreadable("it may speak of each slice, or of their average"))
        return readings
    pairs = [] if reading.is_strict else _candidates(reading, readings, gap)
    for contest, candidate in pairs:
        is_telling = significant_digits(gap) > 1 or (len(readings) == 1 and not topic.qualifiers)
        if is_telling and fits_in_size(candidate):
            confirm(topic, reading, candidate)
            return [contest]
    if (
        not reading.is_strict
        and not topic.clause.find(Kind.ROUGHLY)
        and (found := _told_by_gap(topic, reading, readings, gap))
    ):
        confirm(topic, reading, found[1])
        return [found[0]]
    try:
        _add_doubtful(topic, reading, readings, gap, _likeliest([candidate for _, candidate in pairs]))
    except Unreadable as doubt:
        reading.doubts.append(doubt)
    return readings


def fits_in_size(gap: Candidate) -> bool:
    """Whether the gap is so large, whichever model is ahead."""
    return replace(gap, actual=abs(gap.actual), number=_size(gap.number)).fits


def find_subject(topic: Topic, reading: Reading, degree: Degree) -> None:
    """Tell from the gap which model "our method beats B by 3.2 points" is about."""
    gaps = topic.match["gap"].meanings if "gap" in topic.match and "limit" not in topic.match else []
    if len(gaps) != 1 or len(topic.rivals) != 1 or reading.is_strict:
        return
    if significant_digits(gaps[0]) < (2 if not topic.stranger else 3 if topic.losses else 4):
        return
    anyone = ModelName(tuple(reading.names.vocabulary.models), is_exact=False)
    about = next(iter(losses_compared(topic, degree, reading))), topic.parts[0]
    readings = contests(topic, reading, (anyone, [(rival,) for rival in topic.rivals[0].models]), degree, about)
    found = _told_by_gap(topic, reading, readings, gaps[0])
    if found and found[1].fits:
        subjects = [ModelName((found[0].model,), is_exact=False)]
        for each in (topic, topic.following):
            if each and not each.subjects and (each is topic or not subject_of(each.clause)):
                each.subjects, each.slices, each.is_plain = subjects, list(found[0].quantity.where[-1:]), False


def _told_by_gap(
    topic: Topic, reading: Reading, readings: Sequence[Contest], gap: Figure
) -> tuple[Contest, Candidate] | None:
    """The rival and the slice that a clause leaves open, where few of their gaps come near its own."""
    each = [one for contest in readings for one in contest.against_each] if topic.has_unnamed_rivals else readings
    found = _only_fit(reading, each, gap)
    if found or topic.slices or (topic.subjects and not any(map(says_where, topic.qualifiers))):
        return found
    return _only_fit(reading, [it.on(part) for it in each for part in reading.figures.every_slice(it.quantity)], gap)


def _only_fit(reading: Reading, each: Sequence[Contest], gap: Figure) -> tuple[Contest, Candidate] | None:
    pairs = _candidates(reading, each, gap)
    near = [pair for pair in pairs if replace(pair[1], actual=abs(pair[1].actual), number=_size(gap)).is_neighbour]
    fitting = sorted((pair for pair in near if fits_in_size(pair[1])), key=lambda pair: not pair[1].fits)
    return fitting[0] if fitting and len(near) <= FEW_NEIGHBOURS and significant_digits(gap) > 1 else None


def _with_nearest_rival(reading: Reading, contest: Contest) -> Contest:
    """A gap to all the others is that to the strongest of them."""
    return min(contest.against_each, key=lambda one: math.inf if (lead := one.lead(reading)) is None else lead)


def _size(gap: Figure) -> Figure:
    return replace(gap, digits=gap.digits.lstrip("+-"))


def candidate_of(reading: Reading, contest: Contest, gap: Figure) -> Candidate | None:
    winner, loser = _with_nearest_rival(reading, contest).winner_and_loser
    sign = "" if reading.names.term(contest.quantity.loss).higher_is_better else "-"
    return reading.figures.candidate(replace(gap, digits=sign + _size(gap).digits), winner, contest.quantity, loser)


def _as_change(reading: Reading, contest: Contest, gap: Figure) -> Figure:
    """With the sign of the subject's figure less the rival's."""
    rises = (contest.merit > 0) == reading.names.term(contest.quantity.loss).higher_is_better
    return replace(gap, digits=("" if rises else "-") + _size(gap).digits)


def _candidates(reading: Reading, readings: Sequence[Contest], gap: Figure) -> list[tuple[Contest, Candidate]]:
    """The gap of each reading as a difference, and then as a percentage of the rival's figure."""
    found = [(it, candidate_of(reading, it, gap)) for it in readings if not _is_relative(gap, reading, it)]
    for contest in () if reading.kind_of_gap == "absolute" else readings:
        active = _with_nearest_rival(reading, contest).as_active
        number = _as_change(reading, active, gap)
        found.append((contest, reading.figures.relative(number, active.model, active.quantity, active.rivals[0])))
    return [(contest, candidate) for contest, candidate in found if candidate]


def _is_relative(gap: Figure, reading: Reading, contest: Contest) -> bool:
    """Whether it can be nothing else."""
    loss = contest.quantity.loss
    has_own_unit = any(map(_NEVER_IN_PERCENT.fullmatch, (loss, reading.names.term(loss).kind or "")))
    return gap.unit == "%" and (has_own_unit or reading.kind_of_gap == "relative")


def _likeliest(candidates: Sequence[Candidate]) -> Candidate | None:
    """Of those that do not fit. It is the plain difference, unless only the relative one is anywhere near."""
    return next((it for it in candidates if _times_off(it) <= _FAR), candidates[0] if candidates else None)


def _times_off(candidate: Candidate) -> float:
    """By what factor the number is too large or too small."""
    least, most = sorted((abs(candidate.actual), abs(float(candidate.number.amount))))
    return most / least if least else math.inf


def _is_a_limit(topic: Topic) -> bool:
    return any(token.text == "up to" for token in topic.clause.find(Kind.ROUGHLY))


def _add_doubtful(
    topic: Topic, reading: Reading, readings: Sequence[Contest], gap: Figure, candidate: Candidate | None
) -> None:
    """Claim a gap that the figures do not confirm, unless another reading may be right."""
    contest = readings[0]
    if len(contest.rivals) > 1 or topic.has_unnamed_rivals:
        raise Unreadable("it is not clear which difference the gap is")
    term, (winner, loser) = reading.names.term(contest.quantity.loss), contest.winner_and_loser
    is_rough = bool(topic.clause.find(Kind.ROUGHLY))
    qualifiers = topic.qualifiers
    if is_rough and candidate and _times_off(candidate) > _ROUGH and not _is_a_limit(topic):
        qualifiers = [*narrowing_qualifiers(topic), *rival_variants(topic)]
    if qualifiers or len(readings) > 1 or (candidate and not topic.is_plain and _times_off(candidate) > _FAR):
        raise Unreadable(f"the gap {gap.digits} is not that of these figures, and may be of others")
    if candidate and candidate.steps_off <= 1 + 1e-6:
        raise Unreadable(f"the gap {gap.digits} may be the difference of two rounded numbers")
    if candidate and gap.unit == "%" and not _may_be_relative(reading, candidate):
        reading.claim_value(candidate)
        return
    if _is_relative(gap, reading, contest):
        if candidate:
            raise Unreadable(f"the gap {gap.digits}% may be worked out from rounded numbers, or on the other model")
        active = contest.as_active
        value = _as_change(reading, active, gap).digits + "%"
        reading.claim("value", active.model, active.quantity, than=active.rivals[0], value=value, is_relative=True)
        return
    size = difference(gap, term)
    sign = "" if term.higher_is_better else "-"
    reading.claim("value", winner, contest.quantity, than=loser, value=sign + size.digits + size.unit)


def _may_be_relative(reading: Reading, candidate: Candidate) -> bool:
    """Whether the percentage is the gap as a share of either figure, or of either error rate."""
    figures = reading.figures.of(candidate.quantity)
    both = [figures[candidate.model], figures[candidate.than or candidate.model]]
    bases = [abs(base) for figure in both for base in (figure, 1 - figure) if base]
    stated, step = abs(float(candidate.number.amount)), 10.0**-candidate.number.decimals
    return any(abs(100 * abs(both[0] - both[1]) / base - stated) <= max(step, 0.1 * stated) for base in bases)


def _add_margin(topic: Topic, reading: Reading, readings: Sequence[Contest], gap: Figure) -> None:
    """To be "better by at least" is `better` with a margin, and "worse by at most" is `no-worse`."""
    is_at_most = (topic.match["limit"].meaning.sign < 0) != is_negated(topic)
    if is_negated(topic) and not is_at_most:
        raise Unreadable("it is negated")
    if topic.qualifiers:
        raise reading.not_tied(topic)
    if len(readings) > 1 or len(readings[0].rivals) > 1:
        raise Unreadable("it is not clear which difference the gap is", "name the loss and the models in full")
    winner, loser = readings[0].winner_and_loser
    # A margin is a share of the loser's figure for `better`, and of the winner's for `no-worse`.
    is_of_rival = (readings[0].as_active.merit > 0) != is_at_most
    is_relative = is_of_rival and _is_relative(gap, reading, readings[0])
    size = f"{gap.digits}%" if is_relative else margin(gap, reading.names.term(readings[0].quantity.loss))
    for quantity in reading.each_slice(topic, readings[0].quantity):
        if is_at_most:
            reading.claim("no-worse", loser, quantity, topic.via, than=winner, margin=size)
        if not is_at_most or (readings[0].merit > 0 and not is_negated(topic)):
            reading.claim("better", winner, quantity, topic.via, than=loser, margin=None if is_at_most else size)


def margin(gap: Figure, term: LossTerm) -> float:
    """A limit on a gap, as a claim's `margin`."""
    if not term.plain:
        raise Unreadable("such a limit on a gap cannot be checked")
    if gap.unit == "points" and not all(map(math.isfinite, term.bounds)):
        raise Unreadable(
            f"the scale of the loss is not known, so {gap.digits} points could be {gap.digits} or {gap.amount / 100}",
            "give its bounds, as in --score COLUMN:0..1, or write the margin without a unit",
        )
    size = difference(gap, term)
    return float(size.amount / 100 if size.unit else size.amount)


def difference(gap: Figure, term: LossTerm) -> Figure:
    """A difference between two risks, with the unit "%" where it is in percentage points."""
    if gap.unit == "%":
        raise Unreadable(f"{gap.digits}% may be relative or absolute", 'write "percentage points" if it is absolute')
    in_percent = term.bounds != (0, 100) and (gap.unit == "percentage points" or is_share(term))
    small = gap.amount < 1 and gap.unit != "percentage points"
    unclear = (gap.decimals > 1 if gap.unit else gap.decimals == 1 and gap.amount > 0.1) if small else False
    if gap.amount.is_signed() or (is_share(term) and (unclear or gap.is_bare_integer)):
        raise Unreadable(f"the unit of the gap {gap.digits} is not clear", 'write it in "percentage points"')
    is_percent = in_percent and (gap.unit or gap.amount > 1)
    return replace(gap, digits=gap.digits.removeprefix("+"), unit="%" if is_percent else "")
