"""Bold cells against the other numbers of their table. One is wrong only if no usual meaning of bold explains it."""

from collections import Counter, defaultdict

from lossaudit.documents.printed.grid import LabelledNumber
from lossaudit.documents.printed.results import Basis, CellChecks, Measure, plain_name
from lossaudit.documents.tables.bold import BOLD_UNCLEAR, OURS, is_bold_explained

_NO_DIRECTION = "it is bold, and nothing says whether higher or lower is better"


def check_bold(measures: list[Measure], checks: CellChecks) -> None:
    bold = {number: measure for measure in measures for number in measure.numbers if number.cell.bold}
    rivals = _rivals(measures, bold)
    better = {
        number: [rival for rival in rivals[number] if _leads(rival, number, measure)]
        for number, measure in bold.items()
    }
    own = _own_models(measures)
    has_groups = _has_unmarked_groups(measures, own)
    # A model that is never bold and leads several bold cells is there for reference only.
    leads = Counter(rival.model for number in bold if number.model not in own for rival in better[number])
    references = {model for model, times in leads.items() if times > 1} - {number.model for number in bold}
    set_aside = {number: [each.model for each in better[number] if each.model in references] for number in bold}
    for others in (rivals, better):
        others.update({number: [each for each in others[number] if each.model not in references] for number in bold})
    beaten = {
        number
        for number, measure in bold.items()
        if not all(rival.cell.bold for rival in better[number])
        and number.model not in own
        and not has_groups
        and not _is_explained(number, measure, better[number])
    }
    is_best_meant = (len(beaten) < 2 or 4 * len(beaten) <= len(bold)) and not is_bold_explained(measures[0].notes)
    for number, measure in bold.items():
        if measure.higher_is_better is None or measure.is_direction_circular:
            checks.doubts[number] = _NO_DIRECTION
        elif (better[number] or _is_led_by_unread(number, measure)) and not (number in beaten and is_best_meant):
            checks.doubts[number] = BOLD_UNCLEAR
        elif rivals[number]:
            # Of a name that stands in several rows, the best row counts.
            sign = 1 if measure.higher_is_better else -1
            ranked = sorted(rivals[number], key=lambda rival: sign * rival.figure.amount)
            figures = {plain_name(each.model): measure.interval(each) for each in [*ranked, number]}
            claim = measure.claim(number, type="best", highlighted=True, scope="observed", among=list(figures))
            if set_aside[number]:
                checks.doubts[number], claim = BOLD_UNCLEAR, claim.but(apart_from=set_aside[number])
            checks.claims[number].append((claim, Basis(measure, figures, "its table")))


def _rivals(measures: list[Measure], bold: dict[LabelledNumber, Measure]) -> dict[LabelledNumber, list[LabelledNumber]]:
    """The other models of a bold cell's block; or of all blocks, if it is alone in its own or best among them all."""
    rivals = {}
    for measure in measures:
        blocks = defaultdict(list)
        for number in measure.numbers:
            blocks[number.block].append(number)
        for number in (number for number in measure.numbers if number in bold):
            everyone, near = (
                [each for each in group if plain_name(each.model) != plain_name(number.model)]
                for group in (measure.numbers, blocks[number.block])
            )
            is_best = not any(_leads(rival, number, measure) for rival in everyone)
            rivals[number] = everyone if is_best or not near else near
    return rivals


def _leads(rival: LabelledNumber, number: LabelledNumber, measure: Measure) -> bool:
    own, other = measure.interval(number), measure.interval(rival)
    return not own.meets(other) and (other.middle > own.middle) == bool(measure.higher_is_better)


def _is_led_by_unread(number: LabelledNumber, measure: Measure) -> bool:
    sign = 1 if measure.higher_is_better else -1
    return any(sign * (rival.amount - number.figure.amount) > 0 for rival in number.unread_rivals)


def _own_models(measures: list[Measure]) -> set[str]:
    """The models whose every number is bold, as authors mark their own."""
    by_model = defaultdict(list)
    for measure in measures:
        for number in measure.numbers:
            by_model[number.model].append(number)
    return {
        model
        for model, numbers in by_model.items()
        if all(number.cell.bold for number in numbers)
        and (len(numbers) > 1 or numbers[0].is_marked or OURS.search(model) or model == next(reversed(by_model)))
    }


def _has_unmarked_groups(measures: list[Measure], own: set[str]) -> bool:
    """Whether it is usual in this table for one block to have several different numbers in bold."""
    amounts = defaultdict(set)
    for measure in measures:
        for number in (number for number in measure.numbers if number.cell.bold and number.model not in own):
            amounts[measure, number.block].add(number.figure.amount)
    return sum(len(each) > 1 for each in amounts.values()) > max(1, len(amounts) / 2)


def _is_explained(number: LabelledNumber, measure: Measure, leaders: list[LabelledNumber]) -> bool:
    """Whether it may be the best of a group that the table does not set off, or tie within its error bar."""
    has_company = any(each.cell.bold for each in measure.numbers if each is not number)
    bar = float((number.figure.error_bar or "0").replace(",", ""))
    if has_company and all(float(abs(rival.figure.amount - number.figure.amount)) <= bar for rival in leaders):
        return True
    place = measure.numbers.index(number)
    neighbours = measure.numbers[max(place - 1, 0) : place] + measure.numbers[place + 1 : place + 2]
    return has_company and any(_leads(number, each, measure) and not each.cell.bold for each in neighbours)
