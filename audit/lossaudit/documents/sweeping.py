"""Sentences that speak of models or tasks which only the document's tables hold, by name or as "all" and "the best".

The rows settle such a sentence only for the models and tasks that they have. Where a further one prints against it, the
sentence is also listed as unchecked, and a model is only the best "apart from" it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import chain
from typing import Any

from lossaudit.documents.names import Names
from lossaudit.documents.statement import Statement, shortened
from lossaudit.documents.tables.outsiders import OtherMeasure, Outsider, other_measures
from lossaudit.documents.tables.table import ReadTable
from lossaudit.spec.declaration.models import Claim

_MEASURES = r"(?:task|metric|measure|benchmark|data ?set|subject|topic|language|categor(?:y|ie)|domain|setting)s?"
_EVERY_MEASURE = re.compile(
    rf"(?i)\b(?:(?:all|every|each|both)(?: \w+){{0,2}} {_MEASURES}|consistently|across the board|everywhere)\b"
)
_EVERY_MODEL = re.compile(
    r"(?i)\b(?:all|every|each|any|others?|rest|baselines|best|worst|(?<!at )(?:least|most)|last|runner-up"
    r"|(?:high|low|larg|small|strong|weak|poor|clos|near)est)\b"
)
_FIX = "compare them yourself, or declare an alias if the data has it by another name"


class Sweeping:
    def __init__(self, tables: Sequence[ReadTable], names: Names) -> None:
        self._names = names
        self._measures = [measure for table in tables if table.entries for measure in other_measures(table.unresolved)]
        # By model and quantity: its printed number, with each outsider of that table.
        self._beside: dict[tuple[str, Any], list[tuple[Decimal, Sequence[Outsider]]]] = defaultdict(list)
        for table in tables:
            for number, entry in table.entries.items():
                if number.figure and (outsiders := table.outsiders.get(entry.quantity)):
                    self._beside[entry.model, entry.quantity[:2]].append((number.figure.amount, outsiders))

    def settled(self, statement: Statement) -> Iterator[Statement]:
        """The statement, and a second one for what it says beyond the data."""
        models = list(dict.fromkeys(self._models_against(statement)))
        claims = [
            claim.but(apart_from=models) if models and claim.type == "best" else claim for claim in statement.claims
        ]
        yield replace(statement, claims=claims)
        if label := next(chain(models, self._measures_against(statement)), None):
            reason = f'it also speaks of "{label}", which is not in the data and whose figures may go against it'
            yield Statement(statement.location, "sentence", shortened(statement.text), reason=reason, fix=_FIX)

    def _models_against(self, statement: Statement) -> Iterator[str]:
        is_of_all = _EVERY_MODEL.search(_EVERY_MEASURE.sub("", statement.text))
        # "A is the worst" is read as each other model being better than A.
        is_of_worst = len({claim.model for claim in statement.claims}) > len({claim.than for claim in statement.claims})
        for claim in statement.claims:
            is_open = not claim.among and (claim.type == "best" or is_of_all)
            subject, sign = (claim.than, -1) if is_of_worst and claim.type == "better" else (claim.model, 1)
            for own, outsiders in self._beside.get((str(subject), _quantity(claim)), ()) if _compares(claim) else ():
                for outsider in outsiders:
                    is_against = not _is_order(claim) or sign * self._merit(claim) * (outsider.amount - own) > 0
                    if is_against and (is_open or self._is_named(outsider.label, statement)):
                        yield outsider.label

    def _measures_against(self, statement: Statement) -> Iterator[str]:
        words = _EVERY_MEASURE.search(statement.text)
        # Another metric may be better when lower, where another task is not.
        is_of_metrics = words and re.search("(?i)metric|measure", words[0])
        for measure in self._measures if statement.claims else ():
            if not (words or self._is_named(measure.label, statement)):
                continue
            claims = (claim for claim in statement.claims if claim.model in measure.amounts)
            if any(is_of_metrics or self._goes_against(measure, claim) for claim in claims):
                yield measure.label

    def _is_named(self, label: str, statement: Statement) -> bool:
        """By its label less any remark in brackets, unless that leaves the name of one of the data's models."""
        name = label.partition("(")[0].strip().casefold()
        is_word = name in statement.text.casefold() and re.search(
            rf"(?i)(?<!\w){re.escape(name)}(?!\w)", statement.text
        )
        return bool(name and is_word) and not self._names.models.find(name)

    def _goes_against(self, measure: OtherMeasure, claim: Claim) -> bool:
        if not _is_order(claim):
            return _compares(claim)
        own = measure.amounts[str(claim.model)]
        rivals = [claim.than] if claim.than else claim.among or measure.amounts
        return any(self._merit(claim) * (measure.amounts.get(str(rival), own) - own) > 0 for rival in rivals)

    def _merit(self, claim: Claim) -> int:
        return 1 if self._names.term(claim.loss).higher_is_better else -1


def _quantity(claim: Claim) -> tuple[str, tuple[tuple[str, str], ...]]:
    return claim.loss, tuple(sorted((claim.where or {}).items()))


def _is_order(claim: Claim) -> bool:
    return claim.type in ("best", "better") and not claim.margin


def _compares(claim: Claim) -> bool:
    """Whether it is more than one model's own figure."""
    return claim.type != "value" or claim.than is not None
