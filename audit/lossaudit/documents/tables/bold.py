"""What bold type in a table claims.

Where blocks of rows have titles, or over a third of the columns have bold in several blocks, a cell is compared within
its block. A bold cell that is not the best is only a note where bold may mean something else: in a row that is bold
together with its model's name, in several rows or a column that are bold throughout, where a third of the columns have
unequal numbers in bold, or under a caption such as "bold: not significantly worse".
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from lossaudit.documents.names import Names
from lossaudit.documents.tables.entries import Entry, Unresolved
from lossaudit.documents.tables.layout import NumberCell
from lossaudit.documents.tables.outsiders import Outsider

BOLD_UNCLEAR = "it is bold and not the best, but bold may mean something else in this table"
OURS = re.compile(r"(?i)\b(?:ours?|proposed|this (?:work|paper|code|repo))\b")
_MEANS_MORE = re.compile(
    r"(?i)(?=.*\bbold)(?=.*\b(?:significan|within|indistinguishable|ours\b|our (?:model|method)|top[- ](?:two|three|\d)"
    r"|two best|worst|improve|default|per row|each row))"
)


def is_bold_explained(notes: str) -> bool:
    """Whether a table's caption or note gives bold another meaning than the one best."""
    return any(_MEANS_MORE.match(sentence) for sentence in re.split(r"\.\s", notes[:2000]))


class BoldCells(NamedTuple):
    # The models that each says it is the best of.
    rivals: dict[Entry, list[str]]
    # The labels of any numbers that beat it, and that the data lacks.
    apart_from: dict[Entry, list[str]]
    # Why it is not checked, or not in full.
    doubts: dict[Entry, Unresolved]


def read_bold(
    entries: dict[NumberCell, Entry],
    outsiders: Mapping[Any, Sequence[Outsider]],
    numbers: list[NumberCell],
    notes: str,
    names: Names,
) -> BoldCells:
    explained = is_bold_explained(notes)
    emphasised = _emphasised_models(entries)
    bold, by_block = BoldCells({}, {}, {}), _bold_by_block(numbers)
    groups = list(_comparisons(entries.values(), by_block=by_block))
    # Where many comparisons have unequal numbers in bold, it marks something else than the one best.
    several = sum(
        len({it.number.figure.amount for it in group if it.number.cell.bold and it.number.figure}) > 1
        for group in groups
    )
    explained = explained or (several > 2 and 3 * several > len(groups))
    for group in groups:
        styled = explained or _is_styled(group)
        choose = max if names.term(group[0].loss).higher_is_better else min
        blocks = {_compared_within(entry.number, by_block) for entry in group}
        in_line = outsiders.get(group[0].quantity, ())
        beside = [it for it in in_line if _compared_within(it.number, by_block) in blocks]
        for entry, amounts in _fields(group, choose).items():
            best = choose(amounts.values())
            own = amounts[entry.model]
            # Numbers that print alike are a tie, whatever their further digits.
            among = [model for model, amount in amounts.items() if model == entry.model or amount != own]
            if own != best and (styled or entry.model in emphasised or _shares_the_lead(entry, group, best)):
                bold.doubts[entry] = Unresolved("cell", None, BOLD_UNCLEAR)
            elif len(among) > 1:
                bold.rivals[entry] = among
                if ahead := list(dict.fromkeys(it.label for it in beside if choose(own, it.amount) != own)):
                    reason = f'it is bold, but "{ahead[0]}" prints a better number, which is not in the data'
                    bold.apart_from[entry] = ahead
                    bold.doubts[entry] = Unresolved("cell", None, reason, "compare them yourself, or declare an alias")
    return bold


def _shares_the_lead(bold: Entry, group: list[Entry], best: Decimal) -> bool:
    """Whether the best is bold too, and ahead only by one in the last digit, which authors take for a tie."""
    figures = [entry.number.figure for entry in group if entry.number.cell.bold and entry.number.figure]
    own = bold.number.figure
    is_close = own is not None and abs(own.amount - best) <= Decimal(1).scaleb(-own.decimals)
    return is_close and len(best.as_tuple().digits) > 2 and any(figure.amount == best for figure in figures)


def _fields(group: list[Entry], choose: Callable[..., Decimal]) -> dict[Entry, dict[str, Decimal]]:
    """The numbers that each bold one stands against.

    Where models fill a grid, several bold cells are the best of their columns or of their rows, whichever more are.
    """

    def amounts(entries: Iterable[Entry]) -> dict[str, Decimal]:
        return {entry.model: entry.number.figure.amount for entry in entries if entry.number.figure}

    bold = [entry for entry in group if entry.number.cell.bold]
    by_column = {it: amounts(each for each in group if each.number.column == it.number.column) for it in bold}
    by_row = {it: amounts(each for each in group if each.number.row == it.number.row) for it in bold}
    if len(bold) < 2 or min(map(len, [*by_column.values(), *by_row.values()])) < 2:
        return dict.fromkeys(bold, amounts(group))
    return max(
        by_column, by_row, key=lambda by: sum(choose(line.values()) == line[it.model] for it, line in by.items())
    )


def _comparisons(entries: Iterable[Entry], *, by_block: bool) -> Iterator[list[Entry]]:
    """The groups of entries within which a bold one is the best."""
    quantities: dict[Any, list[Entry]] = defaultdict(list)
    for entry in entries:
        quantities[entry.quantity].append(entry)
    for group in quantities.values():
        blocks: dict[Any, list[Entry]] = defaultdict(list)
        for entry in group:
            blocks[_compared_within(entry.number, by_block)].append(entry)
        bold = [block for block in blocks.values() if any(entry.number.cell.bold for entry in block)]
        # The only bold cell, alone under a title such as "Ours", can only be meant against the other blocks.
        yield from [group] if len(bold) == 1 and len(bold[0]) == 1 and not by_block else bold


def _compared_within(number: NumberCell, by_block: bool) -> object:
    return _block(number) if by_block else number.section


def _is_styled(group: list[Entry]) -> bool:
    """Whether a whole row or column is bold, as totals and main metrics often are."""
    labels = [heading for heading in group[0].number.headings if not heading.label.model]
    marked = any(heading.cell.bold or heading.label.average or heading.label.overall for heading in labels)
    return all(entry.number.cell.bold for entry in group) and (len(group) > 2 or marked)


def _has_bold_name(number: NumberCell) -> bool:
    return any(heading.cell.bold for heading in number.headings if heading.label.model)


def _emphasised_models(entries: dict[NumberCell, Entry]) -> set[str]:
    """The models set wholly in bold, name and all, which marks the authors' own rather than the best."""
    wholly: dict[str, bool] = {}
    plain_name = False
    for number, entry in entries.items():
        named = _has_bold_name(number)
        wholly[entry.model] = wholly.get(entry.model, True) and named and number.cell.bold
        plain_name = plain_name or not named
    cells: dict[str, list[bool]] = defaultdict(list)
    for number, entry in entries.items():
        cells[entry.model].append(number.cell.bold)
    # Several models cannot each be the best throughout.
    throughout = {model for model, bold in cells.items() if len(bold) > 1 and all(bold)}
    named_too = {model for model, bold in wholly.items() if bold and plain_name}
    with_bold = {model for model, bold in cells.items() if any(bold)}
    quantities = {entry.quantity for entry in entries.values()}
    # Bold that no other model ever gets, and that some columns lack, picks out a headline figure.
    if len(with_bold) == 1 and {it.quantity for number, it in entries.items() if number.cell.bold} < quantities:
        named_too |= {it.model for number, it in entries.items() if plain_name and _has_bold_name(number)}
    return named_too | (throughout if len(throughout) > 1 else set())


def _bold_by_block(numbers: list[NumberCell]) -> bool:
    """Whether bold marks the best of each block of rows: many columns have it in two blocks, one of several rows."""
    rows: dict[Any, set[Any]] = defaultdict(set)
    bold: dict[int, set[Any]] = defaultdict(set)
    for number in numbers:
        rows[_block(number)].add(number.row)
        if number.cell.bold:
            bold[number.column].add(_block(number))
    by_block = [len(blocks) > 1 and any(len(rows[block]) > 1 for block in blocks) for blocks in bold.values()]
    return 3 * sum(by_block) > len(by_block)


def _block(number: NumberCell) -> tuple[Any, ...]:
    """Rules and titles part blocks, and so does a label to the left of the model's."""
    first = number.beside[0].label if len(number.beside) > 1 else None
    return number.block, first.text if first and not first.model else None
