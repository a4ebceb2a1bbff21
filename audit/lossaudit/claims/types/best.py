"""`best`: one model is ahead of every other."""

from collections.abc import Mapping

from lossaudit.claims.deciding.conditions import Condition, among_others
from lossaudit.claims.types._by_conditions import ConditionType
from lossaudit.claims.types.base import Problems
from lossaudit.scan.pairing.table_index import TableIndex
from lossaudit.spec.declaration import Claim, ClaimSpec
from lossaudit.spec.plan import Loss
from lossaudit.words import listed


class Best(ConditionType):
    needed_keys = ("model",)
    is_among_all_models = True
    claims_a_lead = True

    def sentence(self, claim: Claim) -> str:
        return f"{claim.model} is the best on {claim.loss}{self.field(claim)}"

    def field(self, claim: Claim) -> str:
        return f" apart from {listed(claim.apart_from)}" if claim.apart_from else ""

    def shortfall(self, claim: Claim, loss: Loss, is_false: bool) -> str:
        return f"{claim.model} {'is not' if is_false else 'is not shown to be'} the best on {claim.loss}"

    def conditions(self, claim: Claim, loss: Loss, index: Mapping[str, int]) -> list[Condition]:
        return among_others(claim, loss, index, index[claim.named_models[0]], 0.0, strict=True)

    def table_problems(self, claim: ClaimSpec, table_index: TableIndex) -> Problems:
        if len(table_index.models) == 1:
            yield "type", f"{claim.model!r} is the only model, so there is nothing for it to be better than"

    def ways_to_contradict(self, models: int) -> int:
        return max(models - 1, 1)


TYPE = Best()
