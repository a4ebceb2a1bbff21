"""Turns a clause and its roles into claims."""

import re
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from lossaudit.documents.lexicon import MOVES
from lossaudit.documents.names import Names, Slice
from lossaudit.documents.numbers import Figure, Unit, is_share
from lossaudit.documents.roles import NAME_THE_RIVAL, NO_RIVAL, Roles
from lossaudit.documents.statement import Unreadable
from lossaudit.documents.vocabulary import LossTerm

_CLAIMS_PER_CLAUSE = 2_000
_UNCLEAR_NUMBER = "it is not clear what each number belongs to"
_SIGNED = "its sign may mark a change"


@dataclass
class Reading:
    """The keys of each claim that a sentence makes, and why any part of it stays unchecked."""

    names: Names
    where: dict[str, str]
    claims: list[dict[str, Any]] = field(default_factory=list)
    doubts: list[Unreadable] = field(default_factory=list)

    def add(self, roles: Roles) -> None:
        sizes = len(roles.subjects) * len(roles.losses) * max(len(roles.slices), 1) * max(len(roles.others), 1)
        if sizes > _CLAIMS_PER_CLAUSE:
            raise Unreadable("it makes too many claims at once")
        if roles.is_open:
            self._open_argument(roles)
            return
        form = roles.clause.form
        {"values": self._values, "closeness": self._closeness}.get(form, self._order)(roles)
        self._bracketed(roles)
        if roles.clause.connector == "f" and len(self.names.vocabulary.models) > 2:
            self.doubts.append(Unreadable('the order after "followed by" is not checked', "state each comparison"))

    def _claim(self, kind: str, model: str, loss: str, part: Slice | None, via: str | None = None, **keys: Any) -> None:
        if absence := self.names.absence(loss):
            self.doubts.append(absence)
            return
        where = self.where | dict([part] if part else [])
        optional = {"where": where, "via": via if via and via != loss and not self.names.absence(via) else None, **keys}
        claim = {"type": kind, "model": model, "loss": loss} | {k: v for k, v in optional.items() if v or v == 0}
        if claim not in self.claims:
            self.claims.append(claim)

    def _value(self, model: str, loss: str, part: Slice | None, figure: Figure) -> None:
        if figure.unit.endswith("points") and is_share(self.names.term(loss)):
            raise Unreadable("it gives points, which may be a difference, as a model's value")
        self._claim("value", model, loss, part, value=figure.printed(self.names.term(loss)), error_bar=figure.error_bar)

    def _open_argument(self, roles: Roles) -> None:
        """Only its conclusion is claimed, as its premise may be about any one of the rivals."""
        self._beside(roles)
        self._bracketed(roles)
        if not roles.via:
            return
        if any(merit < 0 or loss == roles.via for loss, merit in roles.losses) or self.names.absence(roles.via):
            raise Unreadable(NO_RIVAL, NAME_THE_RIVAL)
        among = [*roles.subjects, *roles.others] if len(roles.others) + 1 < len(self.names.vocabulary.models) else None
        for loss, part in product(roles.loss_names, roles.parts):
            self._claim("best", roles.subjects[0], loss, part, roles.via, among=among)

    def _order(self, roles: Roles) -> None:
        clause = roles.clause
        # After "A beats B", "B wins" is about those two.
        contest = "A" in clause.symbols or len(roles.others) == len(self.names.vocabulary.models) - 1
        everyone = roles.is_against_all and contest
        if clause.form == "superlative" and re.search("[hk]U(pL)?pS", clause.symbols) and "K" not in clause.symbols:
            raise Unreadable("it may mean the model's best slice, or the slice's best model")
        gaps = _with_units([token.meaning for token in clause.find("N", "gap", "lead", "amount")])
        if "R" in clause.symbols and len(gaps) < 2:
            raise Unreadable("it is not clear what is paired with what")
        rivals = [None] if everyone else roles.others
        cases = list(product(roles.subjects, rivals, roles.losses, roles.parts))
        lists = sum(len(items) > 1 for items in (roles.subjects, rivals, roles.losses, roles.slices))
        if gaps and (everyone or len(gaps) != len(cases) or lists > 1):
            self.doubts.append(Unreadable("it is not clear which difference the gap is"))
            gaps = []
        for index, (model, other, (loss, merit), part) in enumerate(cases):
            if other is None and merit > 0:
                among = [model, *roles.others] if "A" in clause.symbols else None
                self._claim("best", model, loss, part, roles.via, among=among)
                continue
            for rival in [other] if other else roles.others:
                winner, loser = (model, rival) if merit > 0 else (rival, model)
                margin = self._gap(roles, gaps[index], winner, loser, loss, part) if gaps else None
                self._claim("better", winner, loss, part, roles.via, than=loser, margin=margin)
        self._beside(roles)

    def _gap(self, roles: Roles, gap: Figure, winner: str, loser: str, loss: str, part: Slice | None) -> float | None:
        """Claim a stated gap, or return the margin that "by at least" sets."""
        term = self.names.term(loss)
        limit = roles.clause.find("Ty", "gap", "lead", "amount")
        try:
            gap = _difference(gap, term)
            if limit and (limit[0].meaning.sign < 0 or not term.plain):
                raise Unreadable("such a limit on a gap cannot be checked")
        except Unreadable as doubt:
            self.doubts.append(doubt)
            return None
        if limit:
            return _margin(gap)
        sign = "" if term.higher_is_better else "-"
        self._claim("value", winner, loss, part, than=loser, value=sign + gap.digits + gap.unit)
        return None

    def _beside(self, roles: Roles) -> None:
        """The numbers of "(0.9 vs 0.8)" and of "the best accuracy, 0.9"."""
        clause = roles.clause
        for group in ("own", "early", "number", "pair"):
            figures = _with_units([token.meaning for token in clause.find("N", group)])
            if not figures:
                continue
            models = [*roles.subjects, *(roles.others if group == "pair" else ())]
            if len(models) != len(figures) or len(roles.losses) > 1 or len(roles.slices) > 1:
                raise Unreadable(_UNCLEAR_NUMBER)
            loss, merit = roles.losses[0]
            first_is_better = (figures[0].amount > figures[-1].amount) == self.names.term(loss).higher_is_better
            # After "is beaten by", the winner's number may come first.
            if merit < 0 and first_is_better and clause.find("W"):
                figures.reverse()
            for model, figure in zip(models, figures, strict=True):
                self._sure_value(roles, model, figure)

    def _bracketed(self, roles: Roles) -> None:
        """The numbers of "A (0.9) beats B (0.8)"."""
        tokens = roles.clause.tokens
        for match in re.finditer(r"M\((L[o:]?)?(N)L?\)", roles.clause.symbols):
            self._sure_value(roles, tokens[match.start()].meaning, tokens[match.start(2)].meaning)

    def _sure_value(self, roles: Roles, model: str, figure: Figure) -> None:
        if figure.is_bare_integer or len(set(roles.loss_names)) > 1 or len(roles.slices) > 1:
            raise Unreadable(_UNCLEAR_NUMBER)
        if figure.has_plus_sign or figure.amount < 0 <= self.names.term(roles.loss_names[0]).bounds[0]:
            self.doubts.append(Unreadable(_SIGNED))
            return
        self._value(model, roles.loss_names[0], next(iter(roles.slices), None), figure)

    def _closeness(self, roles: Roles) -> None:
        stated = roles.clause.find("N", "margin")
        if not stated:
            raise Unreadable("closeness can be shown only within a margin", 'add one, as in "within 1 point"')
        kind = next((token.meaning for token in roles.clause.find("Q")), "equivalent")
        for model, other, loss, part in product(roles.subjects, roles.others, roles.loss_names, roles.parts):
            if not self.names.term(loss).plain:
                raise Unreadable("such a limit on a gap cannot be checked")
            margin = _margin(_difference(stated[0].meaning, self.names.term(loss)))
            self._claim(kind, model, loss, part, roles.via, than=other, margin=margin)

    def _values(self, roles: Roles) -> None:
        clause = roles.clause
        numbers = list(re.finditer(r"([TyX]|Ct)?(N)(Z)?", re.sub(r"\([^()]*\)", _blank, clause.symbols)))
        if not numbers:
            return
        if not roles.slices and any(token.text in MOVES.split(", ") for token in clause.find("i")):
            raise Unreadable("it speaks of a change, and names no slice")
        losses = roles.loss_names if len(set(roles.loss_names)) > 1 else roles.loss_names[:1]
        cases = list(product(roles.subjects, losses, roles.parts))
        lists = sum(len(items) > 1 for items in (roles.subjects, losses, roles.slices))
        shared = len(numbers) == 1 and len(losses) == 1 and (len(roles.slices) < 2 or numbers[0][1])
        if not shared and (lists != 1 or len(numbers) != len(cases)):
            raise Unreadable(_UNCLEAR_NUMBER)
        limits = [number[1] or number[3] for number in numbers]
        if any(limits) and not all(limits) and re.search("N,?[,&]N", clause.symbols):
            raise Unreadable(_UNCLEAR_NUMBER)
        if "X" in clause.symbols and not all(limits):
            raise Unreadable(_UNCLEAR_NUMBER)
        figures: list[Figure] = [clause.tokens[number.start(2)].meaning for number in numbers]
        if any(figure.has_plus_sign for figure in figures):
            raise Unreadable(_SIGNED)
        figures = _with_units(figures) if len(losses) == 1 else figures
        for index, (model, loss, part) in enumerate(cases):
            number, figure = (numbers[0], figures[0]) if shared else (numbers[index], figures[index])
            term = self.names.term(loss)
            if figure.is_bare_integer and not re.search(r"L(pS|[op]M)?[oi:]?$", clause.symbols[: number.start()]):
                raise Unreadable(f"{figure.digits} may be a count")
            if not (number[1] or number[3]):
                self._value(model, loss, part, figure)
                continue
            degree = clause.tokens[number.start(1 if number[1] else 3)].meaning
            upward = (degree.sign > 0) == (degree.of_number or term.higher_is_better)
            value = figure.printed(term) if figure.is_percentage(term) else float(figure.amount)
            self._claim("at-least" if upward else "at-most", model, loss, part, roles.via, value=value)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _with_units(figures: list[Figure]) -> list[Figure]:
    """In "3 and 4 points", the last unit is everyone's."""
    return [figure if figure.unit else replace(figure, unit=figures[-1].unit) for figure in figures]


def _difference(gap: Figure, term: LossTerm) -> Figure:
    """A difference between two risks, with the unit "%" where it is in percentage points."""
    if gap.unit == "%":
        raise Unreadable(f"{gap.digits}% may be relative or absolute", 'write "percentage points" if it is absolute')
    in_percent = term.bounds != (0, 100) and (gap.unit == "percentage points" or is_share(term))
    small = gap.amount < 1 and gap.unit != "percentage points"
    unclear = (gap.decimals > 1 if gap.unit else gap.decimals == 1 and gap.amount > 0.1) if small else False
    if gap.amount < 0 or (is_share(term) and (unclear or gap.is_bare_integer)):
        raise Unreadable(f"the unit of the gap {gap.digits} is not clear", 'write it in "percentage points"')
    unit: Unit = "%" if in_percent and (gap.unit or gap.amount > 1) else ""
    return replace(gap, digits=gap.digits.removeprefix("+"), unit=unit)


def _margin(gap: Figure) -> float:
    return float(gap.amount / 100 if gap.unit else gap.amount)
