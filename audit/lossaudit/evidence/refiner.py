"""Collects the bounds that need a sketch, so that one more pass over the rows and one batched solve serve them all."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from lossaudit.arrays import Ints
from lossaudit.stats.gaffke import upper_bounds
from lossaudit.stats.sketch import Sketch
from lossaudit.summary.contrasts import ALONE, Contrasts, Fill, Sketched
from lossaudit.summary.reducer import Summaries


class Quantity(NamedTuple):
    first: int
    second: int
    ratio: float
    fill: Fill


class Refined(NamedTuple):
    """Of a quantity, or of its negative."""

    # Its upper bound; its mean, where no level was given.
    bound: float
    mean: float
    units: float
    standard_error: float
    equal_weights: bool
    all_zero: bool
    conflicts: int
    weight_conflicts: int


class Source(Protocol):
    def reducer(self, quantities: Sequence[Quantity]) -> Contrasts:
        """What sketches these, which have one fill and are all pairs or all alone."""

    def completed(self, reducer: Contrasts, sketched: Sketched) -> Sketch:
        """The reducer's sketch, with any units that are in no block."""


class _Request(NamedTuple):
    source: Source
    quantity: Quantity
    sign: int
    level: float | None


class Refiner:
    def __init__(self, summaries: Summaries) -> None:
        self._summaries = summaries
        self._wanted: dict[_Request, float] = {}
        self._answers: dict[_Request, Refined] = {}
        self._sketch = Sketch.stack([])
        self._conflicts: Ints = np.zeros((2, 0), np.int64)
        self._places: dict[tuple[Source, Quantity], int] = {}

    def upper(self, source: Source, quantity: Quantity, sign: int, level: float | None, top: float) -> Refined | None:
        """The bound on sign × quantity, which is at most `top` on any row; None until the next `refine`."""
        request = _Request(source, quantity, sign, level)
        if (answer := self._answers.get(request)) is None:
            self._wanted[request] = top
        return answer

    def refine(self) -> bool:
        """Answer all that was asked. Says whether there was anything."""
        wanted, self._wanted = self._wanted, {}
        self._sketch_new(list(wanted))
        for sign in (1, -1):
            if requests := [request for request in wanted if request.sign == sign]:
                places = np.array([self._places[request.source, request.quantity] for request in requests])
                sketch = self._sketch.take(places) if sign > 0 else self._sketch.take(places).negated()
                levels = np.array([request.level for request in requests], float)
                tops, sampled = np.array([wanted[request] for request in requests]), np.flatnonzero(levels > 0)
                bounds = sketch.mean.copy()
                if len(sampled):
                    bounds[sampled] = upper_bounds(sketch.take(sampled), tops[sampled], levels[sampled])
                facts = bounds, sketch.mean, sketch.units, sketch.standard_error, sketch.equal_weights, sketch.all_zero
                columns = (column.tolist() for column in (*facts, *self._conflicts[:, places]))
                self._answers.update(zip(requests, map(Refined, *columns), strict=True))
        return bool(wanted)

    def _sketch_new(self, requests: Sequence[_Request]) -> None:
        batches: defaultdict[tuple[Source, Fill, bool], dict[Quantity, None]] = defaultdict(dict)
        for source, quantity, _, _ in requests:
            if (source, quantity) not in self._places:
                batches[source, quantity.fill, quantity.second == ALONE][quantity] = None
        if not batches:
            return
        reducers = [source.reducer(list(quantities)) for (source, _, _), quantities in batches.items()]
        self._summaries.prefetch(reducers)
        sketches, conflicts = [self._sketch], [self._conflicts]
        for ((source, _, _), quantities), reducer in zip(batches.items(), reducers, strict=True):
            for quantity in quantities:
                self._places[source, quantity] = len(self._places)
            sketched = self._summaries[reducer]
            sketches.append(source.completed(reducer, sketched))
            conflicts.append(sketched.conflicts)
        self._sketch, self._conflicts = Sketch.stack(sketches), np.concatenate(conflicts, axis=1)
