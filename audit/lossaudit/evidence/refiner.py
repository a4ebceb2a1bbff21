"""Collects the bounds that need a sketch, so that one more pass over the rows and one batched solve serve them all."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from lossaudit.arrays import Floats, Ints
from lossaudit.stats.gaffke import upper_bounds
from lossaudit.stats.sketch import Sketch, SketchPlan
from lossaudit.summary.contrasts import ALONE, Contrasts, Fill, Sketched, Sketches
from lossaudit.summary.reducer import Summaries


class Quantity(NamedTuple):
    first: int
    second: int
    ratio: float
    fill: Fill


class Refined(NamedTuple):
    """Of a quantity, or of its negative. Each field is a number; or an array, for several."""

    # Its upper bound; its mean, where no level was given.
    bound: Any
    mean: Any
    units: Any
    standard_error: Any
    equal_weights: Any
    all_zero: Any
    conflicts: Any
    weight_conflicts: Any


class Recipe(NamedTuple):
    """How to sketch some quantities: from the rows, from values whose counts are known, or from both."""

    plan: SketchPlan
    contrasts: Contrasts | None
    # Quantities × the same few columns.
    values: Floats
    counts: Floats


class Source(Protocol):
    def recipe(self, quantities: Sequence[Quantity]) -> Recipe:
        """For quantities that have one fill, and are all pairs or all alone."""


class _Request(NamedTuple):
    source: Source
    quantity: Quantity
    sign: int
    level: float | None


class Refiner:
    def __init__(self, summaries: Summaries) -> None:
        self._summaries = summaries
        # How many times it has refined. An answer can differ only between rounds.
        self.round = 0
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
        self.round += bool(wanted)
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
        recipes = [(source, source.recipe(list(found)), found) for (source, _, _), found in batches.items()]
        for needs_rows in (True, False):
            if chosen := [each for each in recipes if (each[1].contrasts is not None) == needs_rows]:
                for source, _, quantities in chosen:
                    self._places.update({(source, each): len(self._places) + at for at, each in enumerate(quantities)})
                sketch, conflicts = self._cook([recipe for _, recipe, _ in chosen])
                self._sketch = Sketch.stack([self._sketch, sketch])
                self._conflicts = np.concatenate([self._conflicts, conflicts], axis=1)

    def _cook(self, recipes: Sequence[Recipe]) -> Sketched:
        plan = SketchPlan.stack([recipe.plan for recipe in recipes])
        values, counts = np.concatenate([(recipe.values, recipe.counts) for recipe in recipes], axis=1)
        contrasts = tuple(recipe.contrasts for recipe in recipes if recipe.contrasts)
        if not contrasts:
            return Sketched(Sketch.of_counts(plan, values, counts), np.zeros((2, len(values)), np.int64))
        sketch, conflicts = self._summaries[Sketches(contrasts, plan)]
        return Sketched(sketch.merge(Sketch.of_counts(plan, values, counts)) if counts.any() else sketch, conflicts)
