"""Lets a table's numbers and names confirm each other, and relabels the cells with what they were found to mean.

A label is tied as follows:

- An exact name or alias always is. Numbers never overrule it, so a row that prints another model's figures fails.
- A like name is, if no name is closer and at least half of its numbers agree. In a table that agrees otherwise, a name
  that differs only by its owner, or links to the model's page, is tied even if its numbers are wrong. So is a
  shortened name with a single number.
- Any other label is, if at least half of its numbers agree and the chance of a coincidence is under 0.001.

Numbers alone never tie a label to what another row or column names. Sentences use the labels that tables have tied.
"""

from dataclasses import replace
from functools import cache
from typing import Any

from lossaudit.documents.context import Context
from lossaudit.documents.likeness import Grade
from lossaudit.documents.names import Names, TiedLabels
from lossaudit.documents.statement import Tie
from lossaudit.documents.tables.agreement import Agreement, agreement, is_among, scale_of
from lossaudit.documents.tables.layout import Heading, NumberCell
from lossaudit.documents.tables.lines import TableLine, find_lines, likely_sides

# The most that the chance of a coincidence may be, for a tie by numbers alone and for a loose name.
_BY_NUMBERS, _BY_LOOSE_NAME = 0.001, 0.1
_BY_COPIED_NUMBERS = 0.01
_SAMPLE = 8


class _Vote:
    """With `from_numbers`, the first guesses ignore like names, which may have led the vote astray."""

    def __init__(
        self, models: list[TableLine], quantities: list[TableLine], names: Names, *, from_numbers: bool = False
    ) -> None:
        self.models, self.quantities, self._observed = models, quantities, names.vocabulary.observed
        self._in_order = cache(lambda quantity: sorted(self._observed(quantity).values()))
        self.model_of = {number: line for line in models for number in line.numbers}
        self.quantity_of = {number: line for line in quantities for number in line.numbers}
        self.how: dict[TableLine, str] = {}
        self._open = [line for line in (*quantities, *models) if not line.is_exact and line.possible]
        for line in self._open:
            line.meaning = None if from_numbers else line.named
        for line in (line for line in quantities if from_numbers and line in self._open):
            line.meaning = self._most_printed(line, [*line.close, *line.possible])
        # The quantities' guesses are then the better ones, so the models go first.
        self._open = self._open[:: -1 if from_numbers else 1]
        # A guess depends on those of the crossing lines, so a change calls for a second round.
        for _ in range(2):
            before = [line.meaning for line in self._open]
            for line in self._open:
                line.meaning = self._guess(line)
            if before == [line.meaning for line in self._open]:
                break
        while self._drop_unconfirmed():
            pass

    def _pairs(self, line: TableLine, meaning: Any, numbers: list[NumberCell]) -> list[Any]:
        """The line's numbers, each with the figure that it would be under this meaning."""
        pairs = []
        for number in numbers:
            of_model, of_quantity = self.model_of[number], self.quantity_of[number]
            model = meaning if of_model is line else of_model.meaning
            quantity = meaning if of_quantity is line else of_quantity.meaning
            if model and quantity and model in (figures := self._observed(quantity)):
                pairs.append((number.figure, figures[model], self._in_order(quantity)))
        return pairs

    def overall(self) -> Agreement:
        return agreement([pair for line in self.models for pair in self._pairs(line, line.meaning, line.numbers)])

    def _guess(self, line: TableLine) -> Any:
        """A close name that most numbers agree with, or else whatever most of them agree with."""
        sample = line.numbers[:: max(1, len(line.numbers) // _SAMPLE)]

        def votes(meaning: Any) -> int:
            return sum(bool(scale_of(*pair[:2])) for pair in self._pairs(line, meaning, sample))

        # Numbers choose among the close names, but not one that another label points to alone.
        taken = self._named_by_others(line)
        close = [meaning for meaning in line.close if meaning not in taken] or line.close
        named = max(close, key=votes, default=None)
        found = agreement(self._pairs(line, named, sample))
        # Where the label names no slice, most may agree with all rows only because some models have no other rows.
        is_weak = line.grade == Grade.OVERLAPPING and found.agreed < found.compared
        if found.is_majority and not is_weak:
            return named
        if not isinstance(line.possible[0], str) and not any(self.model_of[number].meaning for number in sample):
            return self._most_printed(line, line.close or line.possible)
        voted = max(_within_close(line) if self._has_closer_name(line) else line.possible, key=votes, default=named)
        leads = votes(voted) > (votes(named) if named else 0)
        if leads and (voted in close or voted not in taken) and self._is_no_coincidence(line, voted):
            return voted
        if found.is_majority:
            return named
        with_figures = [meaning for meaning in line.close if self._pairs(line, meaning, line.numbers)]
        return with_figures[0] if len(with_figures) == 1 else line.named

    def _most_printed(self, line: TableLine, quantities: list[Any]) -> Any:
        """The quantity in which most of the line's numbers are the figure of some model."""
        sample = [number.figure for number in line.numbers[:_SAMPLE] if number.figure]
        return max(quantities, key=lambda it: sum(is_among(figure, self._in_order(it)) for figure in sample))

    def _rivals(self, line: TableLine, meaning: Any) -> list[TableLine]:
        lines = self.models if isinstance(meaning, str) else self.quantities
        return [other for other in lines if other is not line and other.meaning == meaning]

    def _named_by_others(self, line: TableLine) -> set[Any]:
        lines = self.models if isinstance(line.possible[0], str) else self.quantities
        # A label that names no slice does not lay claim to all rows.
        return {it.named for it in lines if it is not line and it.named and (it.is_exact or it.has_likeness)}

    def _prints_anothers(self, line: TableLine) -> bool:
        """Whether its numbers are those of another row or column, as no variant's would be."""
        others = self._named_by_others(line) - {line.meaning}
        found = (agreement(self._pairs(line, other, line.numbers[:_SAMPLE])) for other in others)
        return any(1 < it.agreed == it.compared and it.chance * len(others) < _BY_COPIED_NUMBERS for it in found)

    def _has_closer_name(self, line: TableLine) -> bool:
        """Whether its label resembles a name that no closer label has taken."""
        return bool(line.grade and line.grade > Grade.OVERLAPPING) and not all(
            any(other.is_exact or (other.grade or 0) > (line.grade or 0) for other in self._rivals(line, meaning))
            for meaning in line.close
        )

    def _is_no_coincidence(self, line: TableLine, meaning: Any) -> bool:
        found = agreement(self._pairs(line, meaning, line.numbers))
        if not found.is_majority:
            return False
        sample = line.numbers[:_SAMPLE]
        tried = float(max(1, sum(bool(self._pairs(line, each, sample)) for each in line.possible)))
        # A crossing line that was itself chosen by its numbers spreads that freedom over its cells.
        for number in sample:
            for other in (self.model_of[number], self.quantity_of[number]):
                if other is not line and other.meaning and not other.is_exact and other.meaning not in other.close:
                    tried *= len(other.possible) ** (1 / len(other.numbers))
        return found.chance * tried < _BY_NUMBERS

    def _drop_unconfirmed(self) -> bool:
        table = self.overall()
        is_confirmed = table.is_majority and table.chance < _BY_LOOSE_NAME
        self.how = {
            line: how for line in self._open if line.meaning and (how := self._confirmation(line, is_confirmed))
        }
        failed = [line for line in self._open if line.meaning and line not in self.how]
        # Those with no likeness or a weak one go first, so that their numbers do not count against the others.
        weakest = min((line.grade or 0 for line in failed), default=0)
        for line in (line for line in failed if (line.grade or 0) == weakest):
            line.meaning = None
        return bool(failed)

    def _confirmation(self, line: TableLine, is_table_confirmed: bool) -> str | None:
        found = agreement(self._pairs(line, line.meaning, line.numbers))
        rivals = self._rivals(line, line.meaning)
        is_taken = any(other.is_exact or self._standing(other) > self._standing(line) for other in rivals)
        # A "0" or a "1" agrees with any share, and so tells nothing.
        agrees_throughout = found.agreed == found.compared and found.chance < 1
        # Where another label means it more surely, this one counts only if it is much like it and prints the same.
        is_much_alike = line.meaning in line.close and (line.grade or 0) > Grade.OVERLAPPING
        if is_taken and not (agrees_throughout and is_much_alike):
            return None
        # An average of slices lies so near the mean of all their rows that many of the two print alike.
        if line.is_average and 4 * found.agreed <= 3 * found.compared:
            return None
        tally = f"{found.agreed} of {found.compared} numbers"
        if line.meaning not in line.close:
            return f"{tally} alone" if self._is_no_coincidence(line, line.meaning) else None
        if found.is_majority and (line.grade == Grade.SAME or found.chance * len(line.close) < _BY_LOOSE_NAME):
            return f"a like name and {tally}"
        is_narrow = found.is_majority or (found.compared == 1 and len(line.close) == 1)
        if is_table_confirmed and (line.grade == Grade.SAME or (line.grade == Grade.SHORTER and is_narrow)):
            return "a like name and the numbers of its table"
        if line.named and line.has_likeness and not found.is_majority and self._prints_anothers(line):
            return "a like name, though it prints the numbers of another"
        mostly_agrees = agrees_throughout or (found.compared > 2 and 2 * found.agreed > found.compared)
        return f"a like name and {tally}" if is_table_confirmed and mostly_agrees else None

    def _standing(self, line: TableLine) -> tuple[int, int]:
        agreed = sum(bool(scale_of(*pair[:2])) for pair in self._pairs(line, line.meaning, line.numbers))
        return (line.grade or 0) if line.meaning in line.close else 0, agreed


def _within_close(line: TableLine) -> list[Any]:
    """What numbers may still choose where a label resembles a name: the slices of that quantity."""
    if isinstance(line.possible[0], str):
        return []
    return [
        part
        for part in line.possible
        if any(part.loss == whole.loss and set(whole.where) <= set(part.where) for whole in line.close)
    ]


def vote(
    numbers: list[NumberCell], names: Names, context: Context, known: TiedLabels
) -> tuple[list[NumberCell], list[Tie]]:
    """The cells under the labels that they were tied to, and the ties. `known` has earlier tables' labels."""
    plain = [number for number in numbers if number.figure]
    likely, other = likely_sides(plain, names)
    votes = [_Vote(*find_lines(plain, names, context, known, side), names) for side in likely]
    if 2 * max(each.overall().agreed for each in votes) <= len(plain):
        lines = (find_lines(plain, names, context, known, side) for side in (*likely, *other))
        votes += [_Vote(*each, names, from_numbers=True) for each in lines]
    won = max(votes, key=lambda each: each.overall().agreed)
    if not won.how:
        return numbers, []
    relabelled = [_relabelled(number, won) if number.figure else number for number in numbers]
    return relabelled, [tie for line, how in won.how.items() for tie in _ties(line, how, context)]


def _relabelled(number: NumberCell, won: _Vote) -> NumberCell:
    model, quantity = won.model_of[number], won.quantity_of[number]
    explained = {it.label.text for line in (model, quantity) if line in won.how for it in line.headings}
    meaning: dict[str, Any] = {"model": model.meaning} if model in won.how else {}
    if quantity in won.how:
        meaning |= {"loss": quantity.meaning.loss, "slices": quantity.meaning.where}

    def understood(heading: Heading) -> Heading:
        if heading.label.text not in explained:
            return heading
        is_model = heading.label.text in (it.label.text for it in model.headings)
        label = replace(heading.label, understood=True, model=model.meaning if is_model else None)
        if quantity in won.how:
            label = replace(label, loss=label.loss and quantity.meaning.loss, average=False)
        return Heading(label, heading.cell)

    above, beside = tuple(map(understood, number.above)), tuple(map(understood, number.beside))
    return replace(number, above=above, beside=beside, voted=replace(number.voted, **meaning))


def _ties(line: TableLine, how: str, context: Context) -> list[Tie]:
    location = line.numbers[0].cell.location
    unknown = [heading.label.bare for heading in line.headings if not heading.label.understood]
    if isinstance(line.meaning, str):
        is_crossed = all(set(line.headings) & set(side) for side in (line.numbers[0].above, line.numbers[0].beside))
        return [
            Tie(
                unknown[0] if unknown and not (line.settings or is_crossed) else "",
                "model",
                line.meaning,
                how,
                location,
            )
        ]
    label = unknown[-1] if unknown else context.setting[-1] if context.setting else ""
    named = {*context.where.items(), *(part for heading in line.headings for part in heading.label.slices)}
    if added := [part for part in line.meaning.where if part not in named]:
        return [Tie(label, "slice", value, how, location, column) for column, value in added]
    named_losses = [heading.label.loss for heading in line.headings] + [None if unknown else context.loss]
    is_named = line.meaning.loss in named_losses
    return [] if is_named else [Tie(label if unknown and not named else "", "loss", line.meaning.loss, how, location)]
