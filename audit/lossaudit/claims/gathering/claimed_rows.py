"""Refuses claims that would silently rest on other rows or models than their author means."""

import json
import shlex
from collections.abc import Sequence

from lossaudit.claims.types import type_of
from lossaudit.errors import AuditError
from lossaudit.loaders.completing.split_names import is_split_column
from lossaudit.scan.pairing.table_index import TableIndex
from lossaudit.scan.preparing.splits import pooled
from lossaudit.spec.declaration import Claim
from lossaudit.words import listed


def check_claimed_rows(table_index: TableIndex, claims: Sequence[Claim]) -> None:
    """Refuse where the audit would take in training rows, or rank without a model, and nobody asked for that."""
    plan, census = table_index.plan, table_index.census
    for training, held_out in () if plan.data.pool_splits else pooled(census.splits):
        is_kept_apart = all(training.column in (claim.where or {}) for claim in claims)
        if is_kept_apart and training.column and (claims or training.column in plan.data.slices):
            continue
        if not training.column and any(map(is_split_column, [*plan.data.where, *plan.group_columns])):
            continue
        found, fix = f"in {training.label} and {held_out.label}", f"Give only files such as {held_out.label}"
        if column := training.column:
            found = f"{column} = {training.label!r} and {held_out.label!r}"
            line = f"where = {{ {json.dumps(column)} = {json.dumps(held_out.label)} }}"
            fix = f"Add --where {shlex.quote(f'{column}={held_out.label}')}, or the line `{line}` to [data]"
        raise AuditError(
            f"The model {training.model!r} has both training and held-out rows ({found}), and a result on rows that a "
            f"model was trained on flatters it. {fix}. To audit them together, add --pool-splits, or the line "
            "`pool_splits = true` to [data]."
        )
    ranks_all = next((claim for claim in claims if _is_against_all(claim)), None)
    if ranks_all and (removed := table_index.removed_models):
        raise AuditError(
            f"{plan.declaration.place('data', 'where')}: it leaves no row of {listed(map(repr, removed))}, which the "
            f"claim {ranks_all.id!r} would then not be compared with. Look for another spelling of the value in those "
            f"rows. If that is meant, add the line `models = {json.dumps(table_index.models)}` to [data]."
        )


def _is_against_all(claim: Claim) -> bool:
    return type_of(claim).is_among_all_models and claim.among is None
