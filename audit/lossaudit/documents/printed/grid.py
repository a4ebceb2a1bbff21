"""Finds a table's numbers, and which of their labels name the model, with no data to say what the models are."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from lossaudit.documents.formats import Cell, Table
from lossaudit.documents.numbers import Figure, first_figure, read_cell
from lossaudit.documents.printed.metrics import is_average, is_benchmark, is_descriptive, metrics_in
from lossaudit.documents.tables.layout import DITTO

_MODELS = re.compile(
    r"(?i)\b(?:model|method|system|approach|algo(?:rithm)?|classifier|architecture|network|tool|pipeline|llm|agent|name"
    r"|backbone|variant)s?\b"
)
_MEASURES = re.compile(
    r"(?i)\b(?:data ?set|data|task|benchmark|metric|measure|language|subset|split|domain|corpus|category|class|horizon"
    r"|subject)s?\b"
)
_MOST_LABELS = 8


@dataclass(frozen=True, eq=False)
class LabelledNumber:
    cell: Cell
    figure: Figure
    model: str
    # Its model's name is bold.
    is_marked: bool
    # The other labels, which say what was measured.
    measure: tuple[str, ...]
    # Rules, titles and shared labels part the models into blocks.
    block: tuple[object, ...]
    # Of a bold one: what the other models' cells start with, where they are no plain numbers or are called averages.
    unread_rivals: tuple[Figure, ...] = ()


@dataclass(frozen=True)
class _Row:
    cells: list[Cell]
    figures: list[Figure | None]
    labels: dict[int, Cell]
    title: str
    block: int


class _ModelCell(NamedTuple):
    cell: Cell
    figure: Figure | None
    name: Cell


def labelled_numbers(table: Table) -> list[LabelledNumber]:
    return list(_Grid(table).numbers()) if len(table.rows) > 1 else []


class _Grid:
    def __init__(self, table: Table) -> None:
        width = max(map(len, table.rows))
        self._cells = [row + [Cell()] * (width - len(row)) for row in table.rows]
        self._figures = [[read_cell(cell.text) if cell.text else None for cell in row] for row in self._cells]
        self._header = self._header_rows()
        self._above = [self._labels_above(column) for column in range(width)]
        self._titles = [labels[-1].text if labels else "" for labels in self._above]
        self._results = [column for column in range(1, width) if self._holds_numbers(column)]
        leading = range(min([*self._results, _MOST_LABELS]) if self._results else 0)
        self._label_columns = [
            column
            for column in leading
            if not (column and self._titles[column] and is_descriptive(self._titles[column]))
        ]
        self._rows = list(self._body(table))

    def _header_rows(self) -> int:
        """A further row is of the header if it has no name of its own, and no number that looks measured."""
        for place, (row, figures) in enumerate(zip(self._cells, self._figures, strict=True)):
            is_measured = any(figure and not figure.is_bare_integer for figure in figures[1:])
            above = self._cells[place - 1]
            has_groups = len(set(above)) < len(above) and not any(figures) and len(set(row)) > 1
            if place and (is_measured or (row[0].text and row[0] is not above[0] and not has_groups)):
                return place
            if place and (row[1:2] and row[1].text and row[1] is not above[1] and _MEASURES.search(above[1].text)):
                return place
        return len(self._cells)

    def _labels_above(self, column: int) -> list[Cell]:
        cells = []
        for place, row in enumerate(self._cells[: self._header]):
            # Markdown has no spans, so a group's title is followed by empty cells.
            reach = range(column, 0, -1) if place + 1 < self._header else ()
            cells.append(next((row[each] for each in (column, *reach) if row[each].text), None))
        return [cell for cell in dict.fromkeys(cells) if cell]

    def _holds_numbers(self, column: int) -> bool:
        body = list(zip(self._cells, self._figures, strict=True))[self._header :]
        kinds = Counter(bool(figures[column]) for row, figures in body if re.search(r"\w", row[column].text))
        return kinds[True] > kinds[False]

    def _body(self, table: Table) -> Iterator[_Row]:
        title, block, carried = "", 0, dict[int, Cell]()
        for place in range(self._header, len(self._cells)):
            cells, figures = self._cells[place], self._figures[place]
            filled = list(dict.fromkeys(cell for cell in cells if cell.text))
            block += place in table.ruled or len(filled) < 2
            if len(filled) == 1 and not any(figures):
                title = filled[0].text
            for column in self._label_columns:
                text = cells[column].text
                if text not in DITTO and (text or column == self._label_columns[-1]):
                    carried[column] = cells[column]
            if any(figures[column] for column in self._results):
                yield _Row(cells, figures, {key: cell for key, cell in carried.items() if cell.text}, title, block)

    def numbers(self) -> Iterator[LabelledNumber]:
        if not self._rows:
            return
        model_columns = self._model_columns()
        # A label that several models share, such as "7B" or "Ours", parts them into blocks.
        shared = [
            key for key in self._label_columns if model_columns and key < model_columns[-1] and self._repeats(key)
        ]
        settings = [
            key for key in self._label_columns if key not in model_columns and _MEASURES.search(self._titles[key])
        ]
        names = self._model_names(model_columns, settings)
        for row, name in zip(self._rows, names, strict=True):
            for column in self._results:
                cell, figure, above = row.cells[column], row.figures[column], self._above[column]
                if not figure or not above or cell is row.cells[column - 1]:
                    continue
                if model_columns:
                    own = [row.labels[key] for key in model_columns if key in row.labels]
                    measure = [row.labels[key].text for key in settings if key in row.labels]
                    measure += [label.text for label in above]
                    groups = [row.labels[key].text for key in shared if key in row.labels]
                    yield LabelledNumber(
                        cell,
                        figure,
                        name,
                        any(each.bold for each in own),
                        tuple(measure),
                        (row.block, row.title, *groups),
                        _unread(self._beside_names(column, model_columns[0])) if cell.bold else (),
                    )
                elif not is_descriptive(above[-1].text):
                    model = " ".join(label.text for label in above)
                    labels = (row.title, *(label.text for _, label in sorted(row.labels.items())))
                    is_marked = above[-1].bold and not all(
                        self._above[each][-1].bold for each in self._results if self._above[each]
                    )
                    measure = list(dict.fromkeys(filter(None, labels)))
                    unread = _unread(self._under_names(row)) if cell.bold else ()
                    yield LabelledNumber(cell, figure, model, is_marked, tuple(measure), tuple(above[:-1]), unread)

    def _beside_names(self, column: int, name_column: int) -> Iterator[_ModelCell]:
        """Where the models are rows."""
        for place in range(self._header, len(self._cells)):
            yield _ModelCell(self._cells[place][column], self._figures[place][column], self._cells[place][name_column])

    def _under_names(self, row: _Row) -> Iterator[_ModelCell]:
        """Where the models are columns."""
        for column in range(self._results[0], len(row.cells)):
            if (above := self._above[column]) and not is_descriptive(above[-1].text):
                yield _ModelCell(row.cells[column], row.figures[column], above[-1])

    def _repeats(self, column: int) -> bool:
        texts = [row.labels[column].text for row in self._rows if column in row.labels]
        return 3 * len(set(texts)) <= 2 * len(texts)

    def _model_columns(self) -> list[int]:
        """The columns that name the models; none where the models are the table's columns."""
        titles = {column: self._titles[column] for column in self._label_columns}
        measures = [column for column, title in titles.items() if _MEASURES.search(title)]
        others = [
            column for column in titles if column not in measures and any(column in row.labels for row in self._rows)
        ]
        if named := [column for column in others if _MODELS.search(titles[column])]:
            return named
        across = _share_of_measures([" ".join(label.text for label in self._above[each]) for each in self._results])
        down = _share_of_measures([" ".join(label.text for label in row.labels.values()) for row in self._rows])
        if max(across, down) >= 0.5 or (across != down and not measures):
            return (others or list(titles))[:1] if across >= down else []
        return [] if measures or self._bold_runs_along_rows() else others[:1]

    def _bold_runs_along_rows(self) -> bool:
        lines: dict[tuple[bool, int], list[tuple[Figure, Cell]]] = defaultdict(list)
        for place, row in enumerate(self._rows):
            for column in self._results:
                if figure := row.figures[column]:
                    lines[True, place].append((figure, row.cells[column]))
                    lines[False, column].append((figure, row.cells[column]))
        votes: Counter[tuple[bool, object]] = Counter()
        for (is_row, _), line in lines.items():
            for extreme in (min, max) if len(line) > 1 else ():
                votes[is_row, extreme] += extreme(line, key=lambda pair: pair[0].amount)[1].bold
        return max(votes[True, min], votes[True, max]) > max(votes[False, min], votes[False, max])

    def _model_names(self, model_columns: list[int], settings: list[int]) -> list[str]:
        """Where a name stands in several rows, the rest of their labels tells them apart."""

        def joined(row: _Row, columns: list[int]) -> str:
            return " ".join(dict.fromkeys(row.labels[column].text for column in columns if column in row.labels))

        uses = Counter((joined(row, model_columns), joined(row, settings)) for row in self._rows)
        rest = [column for column in self._label_columns if column not in settings]
        return [
            joined(row, model_columns if uses[joined(row, model_columns), joined(row, settings)] == 1 else rest)
            for row in self._rows
        ]


def _unread(line: Iterable[_ModelCell]) -> tuple[Figure, ...]:
    unread = (each.cell for each in line if not each.figure or is_average(each.name.text))
    return tuple(filter(None, (first_figure(cell.text) for cell in unread if not cell.bold)))


def _share_of_measures(labels: list[str]) -> float:
    labels = [label for label in labels if not is_descriptive(label)]
    named = [label for label in labels if metrics_in(label) or is_benchmark(label) or is_average(label)]
    return len(named) / max(len(labels), 1)
