"""All the evidence of one audit, by loss and view, and the levels that it is read at."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from lossaudit import limits
from lossaudit.align.frame import Frame
from lossaudit.evidence.estimate import Evidence, Vetoes
from lossaudit.evidence.means import MeanEvidence
from lossaudit.evidence.quantities import Quantities
from lossaudit.evidence.ranking import Ranking
from lossaudit.evidence.refiner import Refiner
from lossaudit.evidence.runs import RunSpread
from lossaudit.evidence.totals import Totals
from lossaudit.plan import Loss, View
from lossaudit.report import Guarantee
from lossaudit.summary.cells import cell_count, cells_of, grouping_of
from lossaudit.summary.counts import ObservationCounts
from lossaudit.summary.moments import Moments
from lossaudit.summary.predictions import Gather
from lossaudit.summary.reducer import Reducer, Summaries
from lossaudit.summary.runs import RunSums

# Up to this many models × rows, every bound of a leaderboard is solved. Solving one costs as much as some rows do.
_SHARP_RANKING_VALUES = 2 * 10**6
_LEAST_COST_IN_ROWS = 10_000
_Answer = TypeVar("_Answer")


def first_pass(frame: Frame, loss: Loss, view: View) -> Iterator[Reducer[Any, Any]]:
    """The reducers that evidence on this loss and view starts from."""
    columns = grouping_of(frame.plan, view)
    size = cell_count(frame, columns) * len(frame.models) ** 2
    limits.enforce(f"slicing by {', '.join(columns)}", "slices × models × models", size, limits.SLICED_PAIRS)
    if loss.of_whole_table:
        yield Gather(loss)
    elif loss.has_data:
        yield Moments(loss, columns)
        if frame.plan.has_training_runs and frame.plan.is_sample:
            yield RunSums(loss, columns)


def absent_observations(frame: Frame, summaries: Summaries, loss: Loss | None = None, view: View | None = None) -> int:
    """How many expected ids are in no row. Unless their slices are known, any slice may have lost them."""
    expected = frame.plan.data.expected_observations
    if not isinstance(expected, dict):
        return max(0, (expected or 0) - int(summaries[ObservationCounts()].sum()))
    ((column, sizes),) = expected.items()
    found = dict(zip(frame.values[column], summaries[ObservationCounts((column,))].tolist(), strict=True))
    wanted = set(loss.spec.applies_to.get(column, sizes) if loss else sizes) & set(sizes)
    view = view or View()
    if column in view.where_columns:
        wanted &= {dict(view.where)[column]}
    if column == view.macro and view.macro_values is not None:
        wanted &= set(view.macro_values)
    return sum(max(0, sizes[value] - found.get(value, 0)) for value in wanted)


class Book:
    def __init__(self, frame: Frame, summaries: Summaries, vetoes: Mapping[str, Vetoes]) -> None:
        self.frame, self.summaries, self._vetoes = frame, summaries, vetoes
        self._refiner = Refiner(summaries)
        self._evidence: dict[tuple[str, View], Evidence] = {}
        self._rankings: dict[tuple[str, View], Ranking] = {}
        self._intervals: dict[tuple[str, View], tuple[list[tuple[float, float]], Guarantee]] = {}

    def evidence(self, loss: Loss, view: View | None = None) -> Evidence:
        """For a loss that has data; by default over the audit's own view."""
        view = view or self.frame.plan.overall
        if (loss.name, view) not in self._evidence:
            self._evidence[loss.name, view] = self._open(loss, view)
        return self._evidence[loss.name, view]

    def ranking(self, loss: Loss, view: View | None = None) -> Ranking:
        """At the level of the leaderboard. Where it costs little, every bound is sharp and not only its sign."""
        evidence = self.evidence(loss, view)
        if (key := (loss.name, evidence.view)) not in self._rankings:
            cost = len(evidence.models) * max(self.frame.census.rows.total(), _LEAST_COST_IN_ROWS)
            is_cheap = evidence.view == self.frame.plan.overall and cost <= _SHARP_RANKING_VALUES
            self._rankings[key] = Ranking.of(evidence, self.pair_level(evidence.view), None if is_cheap else ())
        return self._rankings[key]

    def risk_intervals(self, loss: Loss, view: View | None = None) -> tuple[list[tuple[float, float]], Guarantee]:
        """Each model's interval at the level of the leaderboard, and the weakest guarantee among them."""
        evidence = self.evidence(loss, view)
        if (key := (loss.name, evidence.view)) not in self._intervals:
            self._intervals[key] = evidence.risk_intervals(self.risk_level(evidence.view))
        return self._intervals[key]

    def slice_views(self, loss: Loss) -> Iterator[tuple[str, str, View]]:
        """The column, value and view of each slice that the loss has a leaderboard for."""
        frame = self.frame
        for column in frame.plan.data.slices:
            for value in frame.values[column]:
                view = frame.plan.overall.narrowed(column, value)
                is_in_scope = frame.plan.data.where.get(column, value) == value and frame.has_rows(view)
                if is_in_scope and value in loss.spec.applies_to.get(column, [value]):
                    yield column, value, view

    def vetoes(self, loss: Loss) -> Vetoes:
        return self._vetoes[loss.name]

    def absent(self, loss: Loss, view: View) -> int:
        return absent_observations(self.frame, self.summaries, loss, view)

    def settle(self, ask: Callable[[], _Answer]) -> _Answer:
        """What `ask` gives once all that it asks of the evidence is sharp."""
        while True:
            answer = ask()
            if not self._refiner.refine():
                return answer
            self._rankings.clear()
            self._intervals.clear()

    def pair_level(self, view: View) -> float | None:
        """For a difference between two models that were picked after seeing the data; None in a population."""
        candidates = self.frame.candidates
        return self._level(view, max(candidates * (candidates - 1), 1))

    def risk_level(self, view: View) -> float | None:
        """For the risk of a model that was picked after seeing the data; None in a population."""
        return self._level(view, 2 * self.frame.candidates)

    def _level(self, view: View, bounds: int) -> float | None:
        plan = self.frame.plan
        return plan.data.alpha / bounds / self.frame.choices(view.where_columns) if plan.is_sample else None

    def _open(self, loss: Loss, view: View) -> Evidence:
        frame, vetoes, absent = self.frame, self.vetoes(loss), self.absent(loss, view)
        grouping = grouping_of(frame.plan, view)
        reducers = list(first_pass(frame, loss, view))
        self.summaries.prefetch(reducers)
        if loss.of_whole_table:
            from lossaudit.evidence.tables import TableEvidence

            return TableEvidence(frame, loss, view, self.summaries[Gather(loss)], absent, vetoes)
        totals = Totals(self.summaries[Moments(loss, grouping)], cells_of(frame, view))
        quantities = Quantities(frame, loss, grouping, totals, absent, vetoes.trusts_bounds, view.macro is not None)
        runs: list[RunSpread] = []
        if (run_sums := RunSums(loss, grouping)) in reducers:
            fills = [None, None] if frame.plan.data.missing == "drop" else list(quantities.bounds)
            runs = [RunSpread.of(self.summaries[run_sums], totals.cells, frame.baseline(loss), fill) for fill in fills]
        return MeanEvidence(view, quantities, runs, vetoes, self._refiner)
