"""The results that a table prints beside those of the data, and that the data lacks. "Best" and "all" take them in."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from lossaudit.documents.numbers import first_figure
from lossaudit.documents.statement import shortened
from lossaudit.documents.tables.entries import Entry, Unresolved, is_no_result
from lossaudit.documents.tables.layout import Heading, NumberCell

# Results that are printed for reference, and do not compete.
_CEILING = re.compile(r"(?i)\b(?:humans?|oracle|upper[- ]bound|ceiling|gold)\b")
# Whole labels, since "Diffusion" and "Time-LLM" are models.
_NO_MODEL = re.compile(
    r"(?i)\W*(?:(?:rel(?:ative)?|abs(?:olute)?)\.? )?(?:[Δ∆].*|(?:diff(?:erence)?|gain|improvement|change|total|sum|std"
    r"|stderr|s[de]|p(?:[- ]value)?|hours|time|latency|params|size)(?: (?:vs|over)\b.*| ?[(\[%].*)?)\W*"
)
_LONGEST_LABEL = 80


class Outsider(NamedTuple):
    """A number of another model, or setting, in the column or row of a checked quantity."""

    label: str
    # On the scale of the checked numbers.
    amount: Decimal
    number: NumberCell


class OtherMeasure(NamedTuple):
    """A column or row of the data's models, on a task or a metric that the data lacks."""

    label: str
    amounts: dict[str, Decimal]


def outsiders_by_quantity(
    entries: Mapping[NumberCell, Entry], unresolved: Mapping[NumberCell, Unresolved]
) -> dict[Any, list[Outsider]]:
    by_line: dict[tuple[str, object], list[NumberCell]] = defaultdict(list)
    for number in filter(_may_compete, unresolved):
        by_line["column", number.column].append(number)
        by_line["row", number.row].append(number)
    found: dict[Any, list[Outsider]] = defaultdict(list)
    for (quantity, line), entry in {(it.quantity, _line_of_rivals(it.number)): it for it in entries.values()}.items():
        found[quantity] += _outsiders(entry, by_line.get(line, []))
    return found


def other_measures(unresolved: Mapping[NumberCell, Unresolved]) -> list[OtherMeasure]:
    found: dict[object, OtherMeasure] = {}
    for number, why in unresolved.items():
        model = next(filter(None, (heading.label.model for heading in number.headings)), None)
        if model and why.heading and number.figure and not (number.figure.is_bare_integer or is_no_result(why.heading)):
            label = shortened(why.heading.label.text, _LONGEST_LABEL)
            found.setdefault(label, OtherMeasure(label, {})).amounts[model] = number.figure.amount
    return list(found.values())


def _line_of_rivals(number: NumberCell) -> tuple[str, object]:
    is_named_above = any(heading.label.model for heading in number.above)
    return ("row", number.row) if is_named_above else ("column", number.column)


def _may_compete(number: NumberCell) -> bool:
    is_other_data = any(heading.names_data and not heading.label.understood for heading in number.headings)
    return not is_other_data and not any(_CEILING.search(heading.label.text) for heading in number.headings)


def _outsiders(entry: Entry, numbers: Sequence[NumberCell]) -> Iterator[Outsider]:
    own = entry.number.figure
    assert own
    for number in numbers:
        names = _names(number, entry.number)
        is_average = any(name.label.average and name.label.understood for name in names)
        if not names or is_average or _NO_MODEL.fullmatch(names[0].cell.text[:_LONGEST_LABEL]):
            continue
        figure = number.figure or first_figure(number.cell.text)
        is_count = number.figure is not None and number.figure.is_bare_integer and not own.is_bare_integer
        if figure and not is_count and not figure.has_plus_sign and _slices(number) == _slices(entry.number):
            amount = figure.amount
            if "%" in (own.unit, figure.unit) and own.unit != figure.unit and min(own.amount, amount) <= 1:
                amount = amount / 100 if figure.unit else amount * 100
            yield Outsider(shortened(names[0].cell.text, _LONGEST_LABEL), amount, number)


def _names(number: NumberCell, beside: NumberCell) -> Sequence[Heading]:
    """The labels that stand where those of the checked number's model do."""
    return number.above[::-1] if _line_of_rivals(beside)[0] == "row" else number.beside


def _slices(number: NumberCell) -> set[tuple[str, str]]:
    return {part for heading in (*number.headings, number.section) if heading for part in heading.label.slices}
