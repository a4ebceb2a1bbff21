"""Claims that a model is ahead of some rivals, on whichever readings a clause allows.

A comparison that names no slice is about all rows. Where it fails there, but holds on most slices or on their average,
it is unchecked. Where only slices have figures, it passes or fails if more than three quarters of them agree.

With rivals that are not named, as in "A beats older systems", it passes if A beats all other models. It fails only for
rivals such as "the tested libraries", where A beats none.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from lossaudit.documents.names import Slice
from lossaudit.documents.sentences.lexicon import Degree, Kind
from lossaudit.documents.sentences.narrowing import lift_qualifiers
from lossaudit.documents.sentences.reading import NAME_THE_SLICE, Reading, still_of
from lossaudit.documents.sentences.tokens import ModelName
from lossaudit.documents.sentences.topic import Topic
from lossaudit.documents.statement import NAME_THE_LOSS, NO_LOSS, Unreadable
from lossaudit.documents.vocabulary import Quantity

NO_RIVAL = "it does not say what the model is compared with"
NAME_THE_RIVAL = 'add "than" and the other model'
_MOST_READINGS = 200
_AUDITED_RIVALS = re.compile(r"(?i)\b(?:baselines|other|studied|compared|evaluated|tested)\b")
_AGAINST_MOST = "it holds against most of the models, and may mean only those"


@dataclass(frozen=True)
class Contest:
    """One reading: in this quantity, the model is better than each rival, or with a negative `merit` worse."""

    model: str
    rivals: tuple[str, ...]
    quantity: Quantity
    merit: int
    # As in "is beaten by".
    is_passive: bool = False

    def lead(self, reading: Reading) -> float | None:
        return reading.figures.lead(self.model, self.rivals, self.quantity, self.merit)

    def on(self, quantity: Quantity) -> "Contest":
        return replace(self, quantity=quantity)

    @property
    def against_each(self) -> list["Contest"]:
        return [replace(self, rivals=(rival,)) for rival in self.rivals]

    @property
    def as_active(self) -> "Contest":
        """For one rival, with the side that acts as the model."""
        return Contest(self.rivals[0], (self.model,), self.quantity, -self.merit) if self.is_passive else self

    @property
    def winner_and_loser(self) -> tuple[str, str]:
        return (self.model, self.rivals[0]) if self.merit > 0 else (self.rivals[0], self.model)


def losses_compared(topic: Topic, degree: Degree, reading: Reading) -> Sequence[str | None]:
    """Each loss that a comparing word is said of, or None where the clause leaves it open."""
    if degree.loss and not topic.clause.find(Kind.LOSS):
        return [reading.names.losses.find(degree.loss) or reading.names.losses.find("error rate") or degree.loss]
    scores = bool(topic.clause.find(Kind.SCORE_NOUN))
    if not topic.clause.find(Kind.LOSS) and degree.may_be_size and not scores:
        raise Unreadable("it may speak of a model's size", "name the loss")
    scores = scores or any(token.text.startswith("scor") for token in topic.clause.find(Kind.HAS))
    scores = scores or ("gap" in topic.match and topic.match["gap"].meanings[0].unit != "%")
    if not topic.losses and degree.of_number and not (scores or reading.context.names_loss or topic.slices):
        raise Unreadable(NO_LOSS, NAME_THE_LOSS)
    return topic.losses or [None]


def contests(
    topic: Topic,
    reading: Reading,
    sides: tuple[ModelName, Sequence[Sequence[str]]],
    degree: Degree,
    about: tuple[str | None, Slice | None],
) -> list[Contest]:
    """Each reading of one comparison. `sides` is its subject, and each group of rivals that may be meant."""
    (subject, groups), (named, part) = sides, about
    found = []
    for model, group, loss in product(subject.models, groups, reading.losses_meant(topic, named)):
        merit = degree.merit(higher_is_better=reading.names.term(named or loss).higher_is_better)
        if rivals := tuple(rival for rival in group if rival != model):
            quantities = reading.quantities(topic, loss, part)
            meant = quantities if topic.possible_slices else quantities[:1]
            found += [Contest(model, rivals, it, merit, "passive" in topic.match) for it in meant]
    if not found or len(found) > _MOST_READINGS:
        raise Unreadable("it is not clear which models it compares")
    if reading.is_strict or topic.clause.find(Kind.SEVERAL_SLICES):
        return found
    if topic.has_unnamed_rivals and not _leads_everywhere(reading, found):
        raise Unreadable(NO_RIVAL, NAME_THE_RIVAL)
    measured = [contest for contest in found if contest.lead(reading) is not None]
    if not measured and not part and not topic.clause.find(Kind.OVERALL):
        # Printed tables may have a figure for each slice, and none for all rows.
        each = (contest.on(it) for contest in found for it in reading.figures.every_slice(contest.quantity))
        measured = [contest for contest in each if contest.lead(reading) is not None]
    if not measured and len(found) > 1 and named is None:
        raise Unreadable(NO_LOSS, NAME_THE_LOSS)
    if not measured and (len(found) > 1 or reading.figures.of(found[0].quantity)):
        raise Unreadable("the data has no figures of these models for it")
    return measured or found


def settle(topic: Topic, reading: Reading, readings: Sequence[Contest], *, as_best: bool = False) -> None:
    """Claim what holds on every reading, or fails on every one. Anything between is not checked."""
    if topic.qualifiers:
        lift_qualifiers(topic, reading, _leads_everywhere(reading, readings))
    by_slice = len({contest.quantity.where for contest in readings}) > 1
    for contest in () if reading.is_strict or topic.slices or by_slice else readings:
        _check_other_rows(topic, reading, contest)
    leads = [contest.lead(reading) for contest in readings]
    holds = [contest for contest, lead in zip(readings, leads, strict=True) if lead is None or lead >= 0]
    fails = [contest for contest in readings if contest not in holds]
    # Where only slices have figures, a few exceptions make a comparison neither right nor wrong.
    if by_slice and len(fails) > 3 * len(holds):
        holds = []
    elif by_slice and fails and len(holds) > 3 * len(fails):
        reading.doubts.append(_undecided(holds[0], fails[0]))
        fails = []
    if holds and fails:
        raise _undecided(holds[0], fails[0])
    if topic.has_unnamed_rivals:
        _check_unnamed_rivals(topic, reading, holds or fails, is_wrong=bool(fails))
    if fails and not (topic.is_plain or topic.via) and _beats_most(reading, fails[0]):
        raise Unreadable(_AGAINST_MOST, "name the rivals")
    if fails and as_best and not reading.is_strict and not topic.via and _is_tied_in_print(reading, fails[0]):
        raise Unreadable("it ties with another model to three digits, and is behind it beyond them")
    for contest in holds or fails[:1]:
        # A sentence that has the order backwards misreports these rows, whatever their noise.
        is_backwards = bool(fails) and not reading.is_strict and not topic.via
        is_descriptive = len(readings) > 1 and not any("significant" in it.text for it in topic.clause.tokens)
        claim(topic, reading, contest, as_best=as_best, observed=is_backwards or is_descriptive)


def claim(topic: Topic, reading: Reading, contest: Contest, *, as_best: bool, observed: bool = False) -> None:
    scope = "observed" if observed else None
    figures = reading.figures.of(contest.quantity)
    rivals = [rival for rival in contest.rivals if rival in figures or reading.is_strict] or contest.rivals
    if as_best and contest.merit > 0:
        among = [contest.model, *rivals] if len(rivals) + 1 < len(reading.names.vocabulary.models) else None
        reading.claim("best", contest.model, contest.quantity, topic.via, among=among, scope=scope)
        return
    for rival in rivals:
        winner, loser = replace(contest, rivals=(rival,)).winner_and_loser
        reading.claim("better", winner, contest.quantity, topic.via, than=loser, scope=scope)


def _check_other_rows(topic: Topic, reading: Reading, contest: Contest) -> None:
    """A comparison that names no slice may be of all rows, of the slices' average, or of most slices."""
    figures, lead = reading.figures, contest.lead(reading)
    for quantity in reading.quantities(topic, contest.quantity.loss, None)[1:]:
        other = contest.on(quantity).lead(reading)
        if reading.recent_slice and (lead is None or (other is not None and (lead >= 0) != (other >= 0))):
            raise still_of(reading.recent_slice)
    if lead is None:
        return
    models = {contest.model, *contest.rivals} & figures.of(contest.quantity).keys()
    for column in figures.open_columns(contest.quantity):
        parts = figures.slices(contest.quantity, column).values()
        leads = [each for part in parts if (each := contest.on(part).lead(reading)) is not None]
        on_most = 2 * sum(each > 0 for each in leads) > len(leads)
        if lead < 0 and len(contest.rivals) > 1 and not topic.is_plain and not topic.via:
            near_top = sum(_beats_most(reading, contest.on(part)) for part in parts)
            if 2 * near_top > len(leads):
                raise Unreadable(_AGAINST_MOST, "name the rivals")
        if lead < 0:
            averages = figures.averages(contest.quantity, list(models))
            if on_most or any((contest.on(average).lead(reading) or 0) > 0 for average in averages):
                raise Unreadable("it holds on most slices or on their average, but not on all rows", NAME_THE_SLICE)
        elif not on_most and any(0 < len(models & figures.of(part).keys()) < len(models) for part in parts):
            raise Unreadable("the models have different slices, and it does not hold on most of those they share")


def _is_tied_in_print(reading: Reading, contest: Contest) -> bool:
    figures = reading.figures.of(contest.quantity)
    ahead = [one.rivals[0] for one in contest.against_each if (one.lead(reading) or 0) < 0]
    return all(f"{figures[rival]:.3g}" == f"{figures[contest.model]:.3g}" for rival in ahead)


def _leads_everywhere(reading: Reading, readings: Sequence[Contest]) -> list[float]:
    each = [it.on(part) for it in readings for part in reading.figures.every_slice(it.quantity) or [it.quantity]]
    return [lead for contest in each if (lead := contest.lead(reading)) is not None]


def _beats_most(reading: Reading, contest: Contest) -> bool:
    leads = [one.lead(reading) for one in contest.against_each]
    return sum(1 if lead > 0 else -1 for lead in leads if lead is not None) > 0


def _check_unnamed_rivals(topic: Topic, reading: Reading, readings: Sequence[Contest], *, is_wrong: bool) -> None:
    """Rivals that are not named may be any of the models, or none of them: "older systems", its own past."""
    if topic.is_confirmed and len(readings[0].rivals) == 1:
        return
    rival = topic.match.get("rival")
    unclear = Unreadable(f'it is not clear which models "{rival.text}" are', "name them") if rival else None
    are_audited = bool(rival and _AUDITED_RIVALS.search(rival.text))
    for contest in readings:
        leads = [lead for one in contest.against_each if (lead := one.lead(reading)) is not None]
        if (is_wrong and not (are_audited and max(leads, default=0) < 0)) or (rival and len(leads) < 2):
            raise unclear or Unreadable(NO_RIVAL, NAME_THE_RIVAL)
    if unclear and not are_audited:
        reading.doubts.append(unclear)


def _undecided(holds: Contest, fails: Contest) -> Unreadable:
    if holds.quantity.where != fails.quantity.where:
        return Unreadable("it holds on some slices but not on others", NAME_THE_SLICE)
    if holds.quantity.loss != fails.quantity.loss:
        return Unreadable(f"it holds for {holds.quantity.loss} but not for {fails.quantity.loss}", NAME_THE_LOSS)
    return Unreadable("it holds for only some of the models that it may mean", "name the models in full")
