"""Tables → statements."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from lossaudit.documents.context import Context
from lossaudit.documents.cues import QUOTED
from lossaudit.documents.datasets import is_ordinary_title
from lossaudit.documents.names import Names, TiedLabels
from lossaudit.documents.numbers import Figure, agree, is_share
from lossaudit.documents.statement import NO_LOSS, Dataset, Statement, StatementKind, shortened
from lossaudit.documents.tables.agreement import agreement, scale_of
from lossaudit.documents.tables.bold import OURS, BoldCells, read_bold
from lossaudit.documents.tables.entries import (
    Entry,
    Unresolved,
    is_no_result,
    parts_of_totals,
    settle_averages,
    settle_repeats,
    tie,
)
from lossaudit.documents.tables.layout import NumberCell
from lossaudit.documents.tables.outsiders import Outsider, outsiders_by_quantity
from lossaudit.documents.tables.voting import vote
from lossaudit.documents.vocabulary import Quantity
from lossaudit.spec.declaration.models import Claim, Location

_DERIVED = re.compile(
    r"(?i)(?:(?:relative|absolute|mean|average|pairwise|paired) )?(?:(?:accuracy|loss|performance) )?"
    r"(?:(?:improvement|gain|drop|change|difference|reduction|increase|ratio)s? (?:over|in|from|to|against|vs|relative)"
    r"|p-values?|standard (?:deviation|error)s?|variance|deltas?|Δ)\b"
)
# The most that the chance of a coincidence may be, where names are exact.
_CHANCE = 0.1
# In units of its last digit, how far a number that is marked as approximate may be off.
_ROUGH_STEPS = 10
_MARK = re.compile(r"[*∗†‡§¶]+")


@dataclass
class ReadTable:
    """The numbers of one table, tied to the data or not."""

    names: Names
    context: Context
    numbers: list[NumberCell]
    # Its caption and the note below it.
    notes: str = ""
    kind: StatementKind = "cell"
    entries: dict[NumberCell, Entry] = field(default_factory=dict)
    unresolved: dict[NumberCell, Unresolved] = field(default_factory=dict)
    # The labels that earlier tables have tied.
    known: TiedLabels = field(default_factory=TiedLabels)

    def __post_init__(self) -> None:
        self.numbers, self.ties = vote(self.numbers, self.names, self.context, self.known)
        for number in self.numbers:
            self._tie(number, self.context)
        # An average that names no loss is of the one loss that its parts name.
        if len(losses := {entry.loss for entry in self.entries.values()}) == 1:
            implied = replace(self.context, loss=losses.pop())
            for number in [number for number, why in self.unresolved.items() if why.reason == NO_LOSS]:
                if any(heading.label.average for heading in number.headings):
                    self._tie(number, implied)
        parts = [self.entries[number] for number in parts_of_totals(self.numbers) if number in self.entries]
        self.drop(dict.fromkeys(parts, Unresolved("cell", None, "it is a part of the total below it")))
        self.drop(dict.fromkeys(self._roughly_right(), Unresolved("cell", None, "it is marked as approximate")))
        self.drop(settle_averages(list(self.entries.values()), list(self.unresolved.items())))
        self.drop(settle_repeats(list(self.entries.values()), self._in_agreeing_rows()))
        actuals = self._actuals()
        found = agreement([(it.number.figure, actual, ()) for it, actual in actuals.items() if it.number.figure])
        self.is_confirmed = found.is_majority and found.chance < _CHANCE
        if self.context.foreign and not self.is_confirmed:
            self.drop(dict.fromkeys(self.entries.values(), Unresolved("row", None, self.context.foreign)))
        if self.context.setting and (cue := _DERIVED.match(self.context.setting[-1])):
            reason = f'it stands under "{cue[0]}", so its numbers may not be risks'
            self.drop(dict.fromkeys(self.entries.values(), Unresolved("row", None, reason)))
        lacking = [entry for entry in self.entries.values() if entry not in actuals and self._has_figures(entry)]
        self.drop(dict.fromkeys(lacking, Unresolved("cell", None, "the data has no rows of this model for it")))
        coarse = [entry for entry in self.entries.values() if _says_nothing(entry, actuals.get(entry), self.names)]
        self.drop(dict.fromkeys(coarse, Unresolved("cell", None, "it has too few digits for a share")))
        self.drop(dict.fromkeys(self._quoted(), Unresolved("cell", None, "its mark says that it is from other work")))

    def _actuals(self) -> dict[Entry, float]:
        """The data's figure for each entry that has one."""
        observed = self.names.vocabulary.observed
        figures = {entry: observed(Quantity(*entry.quantity)).get(entry.model) for entry in self.entries.values()}
        return {entry: actual for entry, actual in figures.items() if actual is not None}

    def _in_agreeing_rows(self) -> set[Entry]:
        """The entries of each row whose numbers show it to be of the model that it names."""
        rows: dict[object, list[tuple[Entry, Figure, float]]] = defaultdict(list)
        for entry, actual in self._actuals().items():
            assert entry.number.figure
            rows[entry.number.row, entry.model, entry.unknown].append((entry, entry.number.figure, actual))
        found = ((row, agreement([(figure, actual, ()) for _, figure, actual in row])) for row in rows.values())
        return {entry for row, it in found if it.is_majority and it.chance < _CHANCE for entry, _, _ in row}

    def _tie(self, number: NumberCell, context: Context) -> None:
        try:
            entry = tie(number, self.names, context)
            if number.figure is None:
                raise Unresolved("cell", None, "it is not one plain number")
            if number.figure.has_plus_sign and self.names.term(entry.loss).bounds[0] >= 0:
                raise Unresolved("cell", None, "its plus sign may mark a change")
            self.entries[number] = entry
            self.unresolved.pop(number, None)
        except Unresolved as why:
            self.unresolved[number] = why.with_traceback(None)

    def _has_figures(self, entry: Entry) -> bool:
        """Whether the loss has figures at all, so that the lack of one means a lack of rows."""
        return bool(self.names.vocabulary.observed(Quantity(entry.loss)))

    def _roughly_right(self) -> Iterator[Entry]:
        """The entries such as "~91" that are not the figure as printed, and not known to be far from it either."""
        for number, entry in self.entries.items():
            if (figure := number.figure) and figure.is_rough:
                figures = {} if entry.average else self.names.vocabulary.observed(Quantity(*entry.quantity))
                actual = figures.get(entry.model)
                if actual is None or not (scale_of(figure, actual) or _is_far(figure, actual)):
                    yield entry

    def _quoted(self) -> Iterator[Entry]:
        """The entries with a mark that a note explains as in "† taken from the original paper"."""
        notes = [note for note in re.split(r"[.;]\s", self.notes[:3000]) if QUOTED.search(note)]
        marks = {mark.replace("∗", "*") for note in notes for mark in _MARK.findall(note)}
        for number, entry in self.entries.items() if marks else ():
            texts = " ".join([number.cell.text, *(heading.cell.text for heading in number.headings)])
            if marks.intersection(_MARK.findall(texts.replace("∗", "*"))):
                yield entry

    def lacked(self, known: TiedLabels) -> bool:
        """Whether it could not tie a label that is now known to be a model's."""
        labels = {why.heading.label.bare for why in self.unresolved.values() if why.heading}
        return any(label in known.models and label not in self.known.models for label in labels)

    def drop(self, failed: dict[Entry, Unresolved]) -> None:
        for entry, why in failed.items():
            self.unresolved[entry.number] = why
            del self.entries[entry.number]

    def statements(self) -> Iterator[Statement]:
        figures, bold = self._figures(), read_bold(self.entries, self.outsiders, self.numbers, self.notes, self.names)
        about_results, ties = self._is_about_results(), self.ties
        competing = {each.number for found in self.outsiders.values() for each in found}
        results = (
            (number, why) for number, why in self.unresolved.items() if number in competing or _is_result(number, why)
        )
        subjects = {number: _subject(number, why) for number, why in results}
        cells = Counter(subjects.values())
        for number in self.numbers:
            assert number.cell.location
            if entry := self.entries.get(number):
                checked = self._checked(entry, figures[entry], bold, number.cell.location)
                yield replace(checked, ties=ties)
                ties = []
                if entry in bold.doubts:
                    yield self._unchecked(number, bold.doubts[entry], number.cell.location)
            elif about_results and number in subjects and (count := cells.pop(subjects[number], 0)):
                yield replace(self._unchecked(number, self.unresolved[number], number.cell.location), cells=count)

    @cached_property
    def outsiders(self) -> dict[Any, list[Outsider]]:
        """By quantity. It is asked for only once no more entries will be dropped."""
        return outsiders_by_quantity(self.entries, self.unresolved)

    @cached_property
    def _models(self) -> set[str]:
        return {entry.model for entry in self.entries.values()}

    @cached_property
    def own_models(self) -> list[str]:
        """Those that it marks as the authors'."""
        labels = {heading.label: None for number in self.entries for heading in number.headings}
        return [label.model for label in labels if label.model and OURS.search(label.text)]

    def _is_about_results(self) -> bool:
        labels = (heading.label for number in self.numbers for heading in number.headings)
        measured = any(number.figure and not number.figure.is_bare_integer for number in self.numbers)
        return bool(self.entries) or any(label.loss or (measured and (label.model or label.slices)) for label in labels)

    def _checked(self, entry: Entry, figure: Figure, bold: BoldCells, location: Location) -> Statement:
        text = _described(entry.number)
        keys = entry.keys | {"location": location, "statement": text}
        value = figure.digits + "%" * (figure.unit == "%" and self.names.term(entry.loss).bounds != (0, 100))
        claims = [
            Claim(type="value", value=value, **keys, **({"error_bar": figure.error_bar} if figure.error_bar else {}))
        ]
        if entry in bold.rivals:
            rivals = {"among": bold.rivals[entry], "apart_from": bold.apart_from.get(entry)}
            claims.append(Claim(type="best", highlighted=True, scope="observed", **rivals, **keys))
        return Statement(location, self.kind, text, claims, dataset=self.dataset_of(entry))

    def dataset_of(self, entry: Entry) -> Dataset | None:
        """A slice that the table names ties a number to this data, though not to this split."""
        dataset = self.context.dataset
        return None if (entry.own_slices or entry.macro) and dataset and not dataset.is_split else dataset

    def _unchecked(self, number: NumberCell, why: Unresolved, location: Location) -> Statement:
        text, fix = _described(number), why.fix
        if why.heading:
            text, location = why.heading.label.text, why.heading.cell.location or location
            hint = None if fix else self.names.alias_hint([text], self._models)
            fix = fix or hint or "if the data has it by another name, add it to `aliases`"
        elif why.kind == "row":
            text = " · ".join(heading.label.text for heading in number.beside) or text
        kind = why.kind if self.kind == "cell" else self.kind
        return Statement(location, kind, shortened(text), reason=why.reason, fix=fix)

    def _figures(self) -> dict[Entry, Figure]:
        """Each number, as a percentage where its sign, its header or the vote of its column says so."""
        by_loss: dict[str, list[tuple[Entry, Figure]]] = defaultdict(list)
        for entry in self.entries.values():
            assert entry.number.figure
            by_loss[entry.loss].append((entry, entry.number.figure))
        votes: dict[object, Counter[float]] = defaultdict(Counter)
        actuals = self._actuals()
        for entry, actual in actuals.items():
            if actual and entry.number.figure and (scale := scale_of(entry.number.figure, actual)):
                votes[entry.quantity][scale] += 1
                votes[entry.loss][scale] += 1
        figures = {}
        for loss, group in by_loss.items():
            term = self.names.term(loss)
            decimals = [figure.decimals for _, figure in group if figure.is_percentage(term)]
            mostly = is_share(term) and 2 * len(decimals) >= len(group)
            finest = max([1, *decimals])
            in_caption = self.context.percent and len(by_loss) == 1 and is_share(term)
            for entry, figure in group:
                percent = entry.percent or in_caption or (mostly and figure.decimals <= finest)
                percent = percent or figure.is_percentage(term)
                is_stated = is_share(term) and (entry.percent or figure.unit == "%")
                if not is_stated and (voted := votes[entry.quantity] or votes[loss]):
                    percent = voted[100] > voted[1]
                    if voted[0.01] > voted[1] + voted[100] and figure.amount <= 1:
                        figure = figure.hundredfold()
                elif not is_share(term) and actuals.get(entry):
                    # With no agreement at all, the nearer scale gives the clearer message.
                    ratio = float(figure.amount) / actuals[entry]
                    percent = ratio > 10 if percent else 30 < ratio < 300
                figures[entry] = replace(figure, unit="%" if percent else "")
        return figures


def _says_nothing(entry: Entry, actual: float | None, names: Names) -> bool:
    """Whether it is a bare 0 or 1, which any share rounds to, and not the figure itself."""
    figure = entry.number.figure
    if not figure or actual is None or not figure.is_bare_integer or not is_share(names.term(entry.loss)):
        return False
    return scale_of(figure, actual) == 1 and f"{actual:.1f}" != f"{figure.amount:.1f}"


def _is_far(figure: Figure, actual: float) -> bool:
    return all(abs(actual * scale - float(figure.amount)) > _ROUGH_STEPS * figure.step for scale in (1, 100))


def _subject(number: NumberCell, why: Unresolved) -> object:
    """The row, column or cell that one note is about."""
    return why.heading.cell if why.heading else number.row if why.kind == "row" else number


def _is_result(number: NumberCell, why: Unresolved) -> bool:
    return bool(number.figure or why.kind == "cell") and not (why.heading and is_no_result(why.heading))


def tied_labels(tables: Collection[ReadTable]) -> TiedLabels:
    """The labels that mean one thing in all of these tables, and the models that they mark as the authors' own."""
    meanings: dict[str, set[tuple[str, str, str]]] = defaultdict(set)
    for tied in (each for table in tables for each in table.ties if each.label):
        meanings[tied.label].add((tied.kind, tied.column, tied.name))
    clear = [(label, *min(found)) for label, found in meanings.items() if len(found) == 1]
    own = (model for table in tables for model in table.own_models)
    return TiedLabels(
        models={label: name for label, kind, _, name in clear if kind == "model"},
        losses={label: name for label, kind, _, name in clear if kind == "loss"},
        slices={label: (column, name) for label, kind, column, name in clear if kind == "slice"},
        own_models=tuple(dict.fromkeys(own)),
    )


def _described(number: NumberCell) -> str:
    labels = " · ".join(shortened(heading.label.text, 80) for heading in (*number.beside, *number.above))
    return f"{labels}: {shortened(number.cell.text, 120)}"


def settle_settings(tables: list[ReadTable], own_data: Collection[Dataset]) -> None:
    """Tables that disagree throughout are of different data. Those whose titles name something unknown are dropped."""
    first: dict[tuple[Any, ...], tuple[int, Figure]] = {}
    agreements: dict[tuple[int, int], list[bool]] = defaultdict(list)
    for index, table in enumerate(tables):
        for number, entry in table.entries.items():
            assert number.figure
            earlier, figure = first.setdefault((entry.model, entry.quantity), (index, number.figure))
            if tables[earlier].context.setting != table.context.setting:
                agreements[earlier, index].append(agree(figure, number.figure))
    for pair, agreed in agreements.items():
        if len(agreed) < 2 or 2 * sum(agreed) >= len(agreed):
            continue
        one, other = (tables[index] for index in pair)
        for table, rival in ((one, other), (other, one)):
            is_own = table.context.dataset in own_data and rival.context.dataset not in own_data
            if table.is_confirmed or (is_own and not rival.is_confirmed):
                continue
            titles = [title for title in table.context.setting if not is_ordinary_title(title)]
            if own := [title for title in titles if title not in rival.context.setting]:
                reason = f'another table has other numbers for it, and "{own[-1][:80]}" names no part of the data'
                why = Unresolved("row", None, reason, "name the slice in the heading or caption")
                table.drop(dict.fromkeys(table.entries.values(), why))
    confirmed = [table for table in tables if table.is_confirmed]
    # Where the tables that agree are each of a slice, one that names none is of a slice that the data lacks.
    are_sliced = all(entry.where or entry.macro for table in confirmed for entry in table.entries.values())
    by_title = any(it.kind == "slice" and it.label in table.context.setting for table in confirmed for it in table.ties)
    if confirmed and (are_sliced or by_title):
        why = Unresolved(
            "row", None, "its numbers are of no slice of the data", "name the slice in the heading or caption"
        )
        for table in (table for table in tables if not table.is_confirmed and table.context.setting):
            if not is_ordinary_title(table.context.setting[-1]):
                table.drop({entry: why for entry in table.entries.values() if not entry.where and not entry.macro})
