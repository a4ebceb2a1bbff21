"""Groups a table's numbers by the labels of their model and of their quantity, with what those labels may mean."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from lossaudit.documents.context import Context
from lossaudit.documents.cues import is_elsewhere
from lossaudit.documents.datasets import is_ordinary_title
from lossaudit.documents.likeness import Grade, NameLikeness
from lossaudit.documents.names import Names, Slice, TiedLabels
from lossaudit.documents.tables.entries import is_no_result
from lossaudit.documents.tables.layout import Heading, NumberCell
from lossaudit.documents.vocabulary import Quantity

# Of a label that an earlier table has tied.
_AS_BEFORE = NameLikeness(Grade.SHORTER, 1)
# Each table may give such a role to another model.
_ROLE = re.compile(r"(?i)(the )?(base(line)?|control|reference|default|vanilla|previous|original)( model)?")
_TRAINING = re.compile(r"(?i)^train")


@dataclass(eq=False)
class TableLine:
    """The numbers of one model, or of one quantity. It is usually a row or a column."""

    headings: tuple[Heading, ...]
    numbers: list[NumberCell] = field(default_factory=list)
    # A model's name or a `Quantity`. If `is_exact`, the labels name it and nothing can change it.
    meaning: Any = None
    is_exact: bool = False
    # The meanings with the closest names, how close those are, and all that numbers alone may choose from.
    close: list[Any] = field(default_factory=list)
    grade: Grade | None = None
    possible: list[Any] = field(default_factory=list)
    # Whether its own words resemble those names. They are also close where it names no loss or no slice.
    has_likeness: bool = False
    # What tells it from the other rows with its labels, such as a batch size.
    settings: tuple[str, ...] = ()

    @property
    def is_average(self) -> bool:
        return any(heading.label.average for heading in self.headings)

    @property
    def named(self) -> Any:
        """The one meaning that its labels point to, if there is one."""
        return self.meaning if self.is_exact else self.close[0] if len(self.close) == 1 else None

    @property
    def text(self) -> str:
        return " ".join([*(heading.label.bare for heading in self.headings), *self.settings])


def _grade(close: dict[Any, NameLikeness]) -> Grade | None:
    return max((alike.grade for alike in close.values()), default=None)


def find_lines(
    numbers: list[NumberCell], names: Names, context: Context, known: TiedLabels, side: str
) -> tuple[list[TableLine], list[TableLine]]:
    """The models' lines and the quantities', if the models' labels stand here: above, beside, crossed or title."""
    models: dict[Any, TableLine] = {}
    quantities: dict[Any, TableLine] = {}
    has_settings = side == "beside" and _repeats_labels(numbers)
    for number in numbers:
        labels = _labels_on(side, number, names)
        own = tuple(it for it in labels if it.label.model or not (it.label.names_quantity or it.names_data))
        rest = tuple(it for it in number.headings if it not in own or it.label.names_quantity)
        rest += (number.section,) if number.section and number.section.label.names_quantity else ()
        for lines, headings, settings in ((models, own, number.settings * has_settings), (quantities, rest, ())):
            texts = (*(it.label.text for it in headings), *settings)
            lines.setdefault(texts, TableLine(headings, settings=settings)).numbers.append(number)
    for line in models.values():
        if side == "crossed":
            _propose_crossed(line, names)
        else:
            _propose_models(line, names, context, known)
    _tell_namesakes_apart(list(models.values()), names)
    if side != "crossed":
        _share_out(list(models.values()), names)
    candidates = {model for line in models.values() for model in ([line.meaning] if line.is_exact else line.close)}
    for line in quantities.values():
        _propose_quantities(line, names, context, known, candidates)
    return list(models.values()), list(quantities.values())


def _labels_on(side: str, number: NumberCell, names: Names) -> tuple[Heading, ...]:
    if side == "crossed":
        unlike_data = (it for it in number.headings if not names.loose_slices(it.label.bare))
        return tuple(it for it in unlike_data if not names.loose_losses(it.label.bare))
    return () if side == "title" else getattr(number, side)


def _propose_crossed(line: TableLine, names: Names) -> None:
    """A row and a column name the model together, as a backbone and a method do."""
    alike = [set(names.alike_models(it.label.bare)) for it in line.headings]
    if close := sorted(set.intersection(*filter(None, alike))) if any(alike) else []:
        line.close = line.possible = close
        line.grade, line.has_likeness = Grade.SHORTER if all(alike) and len(alike) > 1 else Grade.OVERLAPPING, True


def _linked_model(line: TableLine, names: Names) -> str | None:
    """The model whose page its first label links to, as the labels of a model card do."""
    path = line.headings[0].cell.link.rstrip("/").split("/")[-2:] if line.headings else []
    return names.models.find("/".join(path)) if len(path) == 2 else None


def _repeats_labels(numbers: list[NumberCell]) -> bool:
    rows = {number.row: tuple(it.label.text for it in (*number.beside, number.section) if it) for number in numbers}
    return len(set(rows.values())) < len(rows)


def _propose_models(line: TableLine, names: Names, context: Context, known: TiedLabels) -> None:
    headings = [*line.headings, *filter(None, [line.numbers[0].section])]
    exact = next((it.label.model for it in headings if it.label.model), None if line.headings else context.model)
    if exact:
        line.meaning, line.is_exact = exact, True
        return
    texts = [it.label.bare for it in line.headings] or [title[:80] for title in context.setting]
    # One label of several, such as a backbone, may fit many models that the labels together tell apart.
    whole, in_part = names.loose_models(line.text), names.loose_models(" ".join(texts[:2]), *texts)
    close = whole if (_grade(whole) or 0) >= max(_grade(in_part) or 0, Grade.LONGER) else in_part or whole
    line.close, line.grade, line.possible = list(close), _grade(close), list(names.vocabulary.models)
    line.has_likeness = bool(line.headings)
    if line.text.startswith("+"):
        # It adds to a model that its own table names, so the same words may mean another model in each table.
        line.grade = line.grade and Grade.OVERLAPPING
        return
    earlier = next((known.models[text] for text in (line.text, *texts) if text in known.models), None)
    # A label that fits several models may mean another of them in each table.
    if linked := _linked_model(line, names):
        line.close, line.grade = [linked], Grade.SAME
    elif earlier and len(close) < 2 and not line.settings and not _ROLE.fullmatch(line.text):
        line.close, line.grade = [earlier], Grade.SAME
    elif not line.headings and len(line.possible) == 1:
        line.close, line.grade = line.possible, Grade.SAME


def _tell_namesakes_apart(lines: list[TableLine], names: Names) -> None:
    """Where rows name one model and differ in other labels, at most one is that model. Their numbers say which."""
    uses = Counter(line.meaning for line in lines if line.is_exact)
    for line in lines:
        if line.is_exact and uses[line.meaning] > 1 and not all(it.label.understood for it in line.headings):
            line.close = list(dict.fromkeys([line.meaning, *names.alike_models(line.text)]))
            line.grade, line.possible = Grade.OVERLAPPING, list(names.vocabulary.models)
            line.meaning, line.is_exact = None, False


def _share_out(lines: list[TableLine], names: Names) -> None:
    """Where another label is closer to a label's closest name, the label may mean any name that it resembles."""
    wanted = defaultdict(list)
    for line in (line for line in lines if line.named):
        wanted[line.named].append(line)

    def closeness(line: TableLine, model: str) -> tuple[bool, tuple[Any, ...]]:
        return line.is_exact, tuple(names.alike_models(line.text).get(model, ()))

    for model, rivals in wanted.items():
        closest = max(closeness(line, model) for line in rivals) if len(rivals) > 1 else None
        for line in (line for line in rivals if closest and not line.is_exact and closeness(line, model) < closest):
            if free := [other for other in names.alike_models(line.text) if other not in wanted]:
                line.close, line.grade = [model, *free], Grade.OVERLAPPING


def _propose_quantities(
    line: TableLine, names: Names, context: Context, known: TiedLabels, models: Collection[str]
) -> None:
    """`models` are those that the table's labels resemble."""
    labels = [heading.label for heading in line.headings]
    unknown = [label.bare for label in labels if not label.understood]
    named = next((label.loss for label in labels if label.loss), None)
    own = dict(part for label in labels for part in label.slices)
    where = context.where | own
    titles = [title[:80] for title in context.setting if not is_ordinary_title(title)]
    is_open = not context.where and len(own) < max(len(names.vocabulary.slices), 1)
    may_narrow = not any(label.overall for label in labels) and bool(unknown or (titles and is_open))
    close_slices = {
        part: alike
        for part, alike in (names.loose_slices(*(unknown or titles)) if may_narrow else {}).items()
        if part[0] not in own and not _TRAINING.match(part[1])
    }
    earlier = [known.slices[text] for text in unknown if may_narrow and text in known.slices]
    close_slices = {part: _AS_BEFORE for part in earlier if part[0] not in own} or close_slices
    parts: list[Slice] = [
        (column, value)
        for column, values in names.vocabulary.slices.items()
        for value in values
        if may_narrow and column not in own
    ]

    def quantities(of: Collection[str], narrowed: Collection[Slice]) -> list[Quantity]:
        wheres = [where | dict([part]) for part in narrowed] or [where]
        return [Quantity(loss, tuple(sorted(each.items()))) for loss in of for each in wheres]

    loss = named or (None if unknown else context.loss)
    # A name under which the table's models have no figures at all, such as "F1" for span_f1, is only a likeness.
    is_loss_sure = loss is not None and names.has_figures(loss, models)
    close_losses = {} if is_loss_sure else names.loose_losses(*([loss] if loss else unknown))
    close_losses = {name: alike for name, alike in close_losses.items() if name != loss}
    if not loss:
        close_losses = {known.losses[text]: _AS_BEFORE for text in unknown if text in known.losses} or close_losses
    losses = [loss] if loss and is_loss_sure else list(names.vocabulary.losses)
    line.possible = [*quantities(losses, ()), *(quantities(losses, parts) if parts else ())]
    # With no slices, "Mean accuracy" can only be of all rows.
    is_average = line.is_average and bool(names.vocabulary.slices or not named)
    if is_average and not (own or unknown):
        # It is of the numbers beside it, or of all rows, unless its numbers are those of one slice.
        line.possible = quantities(losses, parts) if parts else []
    elif is_loss_sure and not (parts or unknown or is_average):
        line.meaning, line.is_exact = line.possible[0], True
    elif not (named or own or close_losses) and line.headings and is_no_result(line.headings[-1]):
        # "Rank" may be short for a task after all, but only measured numbers can show that.
        if 2 * sum(bool(it.figure and it.figure.is_bare_integer) for it in line.numbers) >= len(line.numbers):
            line.possible = []
    elif (close_slices or close_losses or named or own or not unknown) and not any(map(is_elsewhere, unknown)):
        line.close = quantities(close_losses or losses, close_slices)
        line.has_likeness = bool(unknown and (close_slices or close_losses or own))
        grades = list(filter(None, (_grade(close_slices), _grade(close_losses))))
        # A heading that resembles a slice is weaker evidence than a label that does.
        line.grade = max(grades, default=Grade.OVERLAPPING) if unknown else Grade.SHORTER if own else Grade.OVERLAPPING


def likely_sides(numbers: list[NumberCell], names: Names) -> tuple[list[str], list[str]]:
    """Where the models' labels stand as far as their names tell, and where else they may."""
    named: dict[str, int] = defaultdict(int)
    for side in ("beside", "above"):
        for label in {heading.label for number in numbers for heading in getattr(number, side)}:
            grade = None if label.understood else _grade(names.loose_models(label.bare))
            named[side] += bool(label.model or (grade and grade > Grade.OVERLAPPING))
    sides = sorted(("beside", "above"), key=named.__getitem__, reverse=True)
    is_exact = any(heading.label.model for number in numbers for heading in number.headings)
    others = [] if is_exact else [sides[1], "crossed"]
    return (sides[:1], others) if any(named.values()) else ([*sides, "title"], [])
