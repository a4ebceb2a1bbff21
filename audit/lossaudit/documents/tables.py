"""Tables → statements."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from lossaudit.declaration.models import Claim, Location
from lossaudit.documents.context import Context
from lossaudit.documents.entries import Entry, Untied, is_no_result, settle_averages, settle_repeats, tie
from lossaudit.documents.layout import Spot
from lossaudit.documents.names import Names
from lossaudit.documents.numbers import Figure, is_share
from lossaudit.documents.statement import Statement, StatementKind, shortened

_BOLD_MEANS_MORE = re.compile(
    r"(?i)(?=.*\bbold)(?=.*\b(?:significan|within|indistinguishable|ours\b|our (?:model|method)|top[- ](?:two|three|\d)"
    r"|two best|worst|improve|default|per row|each row))"
)


@dataclass
class ReadTable:
    """The numbers of one table, tied to the data or not."""

    names: Names
    context: Context
    spots: list[Spot]
    # Its caption and the note below it.
    notes: str = ""
    kind: StatementKind = "cell"
    entries: dict[Spot, Entry] = field(default_factory=dict)
    untied: dict[Spot, Untied] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for spot in self.spots:
            try:
                entry = tie(spot, self.names, self.context)
                if spot.figure is None:
                    raise Untied("cell", None, "it is not one plain number")
                self.entries[spot] = entry
            except Untied as why:
                self.untied[spot] = why.with_traceback(None)
        self.drop(settle_averages(list(self.entries.values()), list(self.untied.items())))
        self.drop(settle_repeats(list(self.entries.values())))
        if self.context.foreign:
            self.drop(dict.fromkeys(self.entries.values(), Untied("row", None, self.context.foreign)))

    def drop(self, failed: dict[Entry, Untied]) -> None:
        for entry, why in failed.items():
            self.untied[entry.spot] = why
            del self.entries[entry.spot]

    def statements(self) -> Iterator[Statement]:
        figures, rivals = self._figures(), self._rivals_of_bold()
        reported: set[Any] = set()
        about_results = self._is_about_results()
        for spot in self.spots:
            assert spot.cell.location
            if entry := self.entries.get(spot):
                yield self._checked(entry, figures[entry], rivals.get(entry), spot.cell.location)
                continue
            why = self.untied[spot]
            subject = why.heading.cell if why.heading else spot.row if why.kind == "row" else spot
            is_result = (spot.figure or why.kind == "cell") and not (why.heading and is_no_result(why.heading))
            if about_results and is_result and subject not in reported:
                reported.add(subject)
                yield self._unchecked(spot, why, spot.cell.location)

    def _is_about_results(self) -> bool:
        labels = (heading.label for spot in self.spots for heading in (*spot.above, *spot.beside))
        measured = any(spot.figure and not spot.figure.is_bare_integer for spot in self.spots)
        return bool(self.entries) or any(label.loss or (measured and (label.model or label.slices)) for label in labels)

    def _checked(self, entry: Entry, figure: Figure, rivals: list[str] | None, location: Location) -> Statement:
        text = _described(entry.spot)
        keys = entry.keys | {"location": location, "statement": text}
        value = figure.printed(self.names.term(entry.loss))
        claims = [
            Claim(type="value", value=value, **keys, **({"error_bar": figure.error_bar} if figure.error_bar else {}))
        ]
        if rivals:
            claims.append(Claim(type="best", highlighted=True, scope="observed", among=rivals, **keys))
        return Statement(location, self.kind, text, claims)

    def _unchecked(self, spot: Spot, why: Untied, location: Location) -> Statement:
        text, fix = _described(spot), why.fix
        if why.heading:
            text, location = why.heading.label.text, why.heading.cell.location or location
            fix = fix or self.names.alias_hint([text]) or "if the data has it by another name, add it to `aliases`"
        elif why.kind == "row":
            text = " · ".join(heading.label.text for heading in spot.beside) or text
        kind = why.kind if self.kind == "cell" else self.kind
        return Statement(location, kind, shortened(text), reason=why.reason, fix=fix)

    def _figures(self) -> dict[Entry, Figure]:
        """Each number, as a percentage where its header or the numbers around it say so."""
        by_loss: dict[str, list[tuple[Entry, Figure]]] = defaultdict(list)
        for entry in self.entries.values():
            assert entry.spot.figure
            by_loss[entry.loss].append((entry, entry.spot.figure))
        figures = {}
        for loss, group in by_loss.items():
            term = self.names.term(loss)
            decimals = [figure.decimals for _, figure in group if figure.is_percentage(term)]
            mostly = is_share(term) and 2 * len(decimals) >= len(group)
            finest = max([1, *decimals])
            for entry, figure in group:
                in_caption = self.context.percent and len(by_loss) == 1 and is_share(term)
                percent = entry.percent or in_caption or (mostly and figure.decimals <= finest)
                figures[entry] = figure.as_percent() if percent else figure
        return figures

    def _rivals_of_bold(self) -> dict[Entry, list[str]]:
        """For each cell whose bold type says "best": the models that it is the best of."""
        if any(_BOLD_MEANS_MORE.match(sentence) for sentence in re.split(r"\.\s", self.notes[:2000])):
            return {}
        comparisons: dict[tuple[Any, ...], list[Entry]] = defaultdict(list)
        for entry in self.entries.values():
            comparisons[entry.quantity].append(entry)
        emphasised, grouped = self._emphasised_models(), self._bold_by_block()
        rivals = {}
        for entries in comparisons.values():
            if len({e.spot.cell.text for e in entries}) > 1 and all(e.spot.cell.bold for e in entries):
                continue
            blocks: dict[Any, list[Entry]] = defaultdict(list)
            for entry in entries:
                blocks[_block(entry.spot) if grouped else entry.spot.section].append(entry)
            for block in blocks.values():
                amounts = {entry.model: entry.spot.figure and entry.spot.figure.amount for entry in block}
                for entry in block:
                    if entry.spot.cell.bold and entry.model not in emphasised:
                        # Numbers that print alike are a tie, whatever their further digits.
                        among = [m for m in amounts if m == entry.model or amounts[m] != amounts[entry.model]]
                        if len(among) > 1:
                            rivals[entry] = among
        return rivals

    def _emphasised_models(self) -> set[str]:
        """The models set wholly in bold, name and all, which marks the authors' own rather than the best."""
        wholly: dict[str, bool] = {}
        plain_name = False
        for spot, entry in self.entries.items():
            named = any(h.cell.bold for h in (*spot.above, *spot.beside) if h.label.model)
            wholly[entry.model] = wholly.get(entry.model, True) and named and spot.cell.bold
            plain_name = plain_name or not named
        return {model for model, bold in wholly.items() if bold and plain_name}

    def _bold_by_block(self) -> bool:
        """Whether bold marks the best of each block of rows: some column has it in two blocks of several rows."""
        rows: dict[Any, set[Any]] = defaultdict(set)
        bold: dict[int, set[Any]] = defaultdict(set)
        for spot in self.spots:
            rows[_block(spot)].add(spot.row)
            if spot.cell.bold:
                bold[spot.column].add(_block(spot))
        return any(len(blocks) > 1 and any(len(rows[block]) > 1 for block in blocks) for blocks in bold.values())


def _block(spot: Spot) -> tuple[Any, ...]:
    """Rules and titles part blocks, and so does a label to the left of the model's."""
    first = spot.beside[0].label if len(spot.beside) > 1 else None
    return spot.block, first.text if first and not first.model else None


def _described(spot: Spot) -> str:
    labels = " · ".join(shortened(heading.label.text, 80) for heading in (*spot.beside, *spot.above))
    return f"{labels}: {shortened(spot.cell.text, 120)}"


def settle_settings(tables: list[ReadTable]) -> None:
    """Tables that disagree throughout are of different data. Those whose titles name something unknown are dropped."""
    first: dict[tuple[Any, ...], tuple[int, Figure]] = {}
    agreements: dict[tuple[int, int], list[bool]] = defaultdict(list)
    for index, table in enumerate(tables):
        for spot, entry in table.entries.items():
            assert spot.figure
            earlier, figure = first.setdefault((entry.model, entry.quantity), (index, spot.figure))
            if tables[earlier].context.setting != table.context.setting:
                agreements[earlier, index].append(_agree(figure, spot.figure))
    for pair, agreed in agreements.items():
        if len(agreed) < 2 or 2 * sum(agreed) >= len(agreed):
            continue
        one, other = (tables[index] for index in pair)
        for table, rival in ((one, other), (other, one)):
            if own := [title for title in table.context.setting if title not in rival.context.setting]:
                reason = f'another table has other numbers for it, and "{own[-1][:80]}" names no part of the data'
                why = Untied("row", None, reason, "name the slice in the heading or caption")
                table.drop(dict.fromkeys(table.entries.values(), why))


def _agree(one: Figure, other: Figure) -> bool:
    """Whether two numbers may be one, printed to other digits or as a percentage."""
    steps = 10.0**-one.decimals, 10.0**-other.decimals
    return any(
        abs(float(one.amount) - float(other.amount) * scale) <= max(steps[0], steps[1] * scale) * 0.51
        for scale in (1, 100, 0.01)
    )
