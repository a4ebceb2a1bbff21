from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lossaudit.rule import Block, Bools, Facts, Fault, Finding, Judgement, Outcome, Plan, Rule
from lossaudit.words import count, listed
from lossaudit_rules._tallies import Tallies, group_alike, tally_fields, who
from lossaudit_rules.evidence._gaps import agreed_columns, blamed_gaps, unsettled_fields

_FIX = "score every model on one version of the data, and check that an id means the same item in every file"


@dataclass(frozen=True)
class CountDisputes(Tallies[str]):
    """By column: the models that differ from the majority, or all of them where there is none."""

    def flags(self, block: Block) -> Iterator[tuple[str, Bools]]:
        for column, dispute in block.disputes.items():
            has_say = ~np.isnan(dispute.versions)
            is_split = 2 * dispute.odd.sum(axis=0) >= has_say.sum(axis=0)
            yield column, dispute.odd | (has_say & is_split)


class MisalignedObservations(Rule):
    """For one id, the weight, cluster, outcome or a `same` column differs between models.

    Why: the models were then scored on different items, or on different distributions, and their difference is not
    due to the models alone. In a comparison of two models that disagree, those ids count as missing. The columns
    that rows are sliced or grouped by must agree too.

    Example: a benchmark corrects 40 gold answers between two evaluations. With same = ["answer"], the audit sees
    that the older models were marked against another key.

    Fix: score every model on one version of the data. If ids are row numbers, check that no file was shuffled or
    filtered before they were given.
    """

    id = "misaligned-observations"
    family = "evidence"

    def reducers(self, plan: Plan) -> list[CountDisputes]:
        return [CountDisputes()]

    def skip_reason(self, facts: Facts) -> str | None:
        return None if agreed_columns(facts) else "no weight, cluster, outcome, slice or `same` column is declared"

    def faults(self, facts: Facts) -> Iterator[Fault]:
        disputes = facts.summary(CountDisputes())
        ours = {column: disputes[column] for column in agreed_columns(facts) if column in disputes}
        for columns, tally in group_alike(ours):
            sides = "between models or their runs" if facts.data.repeat else "between models"
            where = f"{tally.observations:,} of {count(facts.observations, 'observation')}"
            message = f"{listed(columns)} {'differs' if len(columns) == 1 else 'differ'} {sides} on {where}"
            fields = tally_fields(tally, f"without a majority behind them: {who(tally)}", columns=columns)
            yield Fault(self.finding(message, fix=_FIX, **fields))

    def explain(self, judgement: Judgement, outcome: Outcome) -> Finding | None:
        if blamed_gaps(judgement, outcome) != "misaligned":
            return None
        columns = [column for column in agreed_columns(outcome) if column in outcome.summary(CountDisputes())]
        size = judgement.decision.gaps.misaligned
        return self.finding(
            f"misaligned rows leave it open whether {judgement.text}: the models disagree on "
            f"{listed(columns) or 'what is measured'} at {count(size, 'observation') if size else 'some observations'}",
            fix=_FIX,
            **unsettled_fields(judgement, outcome, columns=columns),
        )
