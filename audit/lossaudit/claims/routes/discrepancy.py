"""The route `discrepancy`: a surrogate that is within ε of its target on every row has a risk within ε too.

It carries no `value`, `dominates` or `deviation-at-most` claim. Along a chain of affine maps and ε, in either
direction, each ε is multiplied by the scales after it.
"""

from collections.abc import Iterator

from lossaudit.claims.judgement import Argument
from lossaudit.claims.routes._along_relations import mapped_offer, needs_no_rows, usable_path
from lossaudit.claims.routes.base import Attempt, ClaimRoute, Offer
from lossaudit.claims.routes.relations import compose, route_along
from lossaudit.claims.types import type_of


class DiscrepancyRoute(ClaimRoute):
    name = "discrepancy"

    def offers(self, attempt: Attempt) -> Iterator[Offer | Argument]:
        path = usable_path(attempt)
        if path is None or route_along(path) != self.name or needs_no_rows(attempt, path):
            return
        _, epsilon = compose(path)
        if not (epsilon and type_of(attempt.claim).needs_exact_relation):
            yield from mapped_offer(attempt, path)


ROUTE = DiscrepancyRoute()
