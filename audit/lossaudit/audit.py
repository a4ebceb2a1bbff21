"""One audit, from a declaration and its tables to the report."""

import math
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from lossaudit.claims.changes.of_claims import ASK_FOR_CHANGES, ChangesFile, ClaimChanges, ask_ahead
from lossaudit.claims.changes.shown_text import ShownText
from lossaudit.claims.faults import vetoes_of
from lossaudit.claims.gathering.claimed_rows import check_claimed_rows
from lossaudit.claims.gathering.collect import check_forms, collect_claims
from lossaudit.claims.gathering.comparison import Comparison
from lossaudit.claims.gathering.mentioned_passes import with_mentioned_passes
from lossaudit.claims.gathering.percentages import check_percentages
from lossaudit.claims.gathering.written import Collected, add_written_claims
from lossaudit.claims.judge import ClaimJudge
from lossaudit.errors import AuditError
from lossaudit.inference.evidence.store import EvidenceStore, first_pass, overall_reducers
from lossaudit.loaders import open_dataset
from lossaudit.loaders.dataset import OpenedDataset
from lossaudit.report.assembly.report import assemble
from lossaudit.report.model import FailOn, Report
from lossaudit.rule import DataContext, Outcome, Rule
from lossaudit.rule.findings import check_ignores, checks_of, explain_all, find_faults, passes
from lossaudit.rule.internals import ScanState
from lossaudit.rule.plugin import isolate_plugins
from lossaudit.rule.reducers import RuleReducers
from lossaudit.rule.registry import load_rules
from lossaudit.scan.declared_names import TooFewSamples, check_against_tables
from lossaudit.scan.executors.scanner import Progress, Scanner, plan_shuffle
from lossaudit.scan.pairing.table_index import TableIndex
from lossaudit.scan.reducers.counts import ObservationCounts
from lossaudit.scan.reducers.reducer import Reducer
from lossaudit.scan.start import open_scanner, preparation_for, rescan, summaries_of
from lossaudit.spec.declaration import Claim, Declaration
from lossaudit.spec.plan import Plan, View, make_plan
from lossaudit.words import listed


@dataclass(frozen=True)
class Options:
    fail_on: FailOn = "error"
    # Claims in words.
    sentences: Sequence[str] = ()
    # The address of a Dask scheduler.
    scheduler: str | None = None
    # The folder that reports go to, which is never read as input.
    out: Path | None = None
    progress: Progress = lambda stage, done, total: None
    rules: Sequence[Rule] = field(default_factory=load_rules)
    # Keys such as `planned`, for each claim in `sentences`.
    claim_keys: Mapping[str, Any] = field(default_factory=dict)
    # With no rows: how many items each named benchmark has, and under None how many the others have.
    observations: Mapping[str | None, int] = field(default_factory=dict)
    comparison: Comparison | None = None
    # The columns whose text goes beside each listed id.
    show: Sequence[str] = ()
    # Is given every observation that differs, for the claims that have `changes`.
    changes_file: ChangesFile | None = None

    def new_scanner(self) -> Scanner:
        return open_scanner(self.scheduler, self.progress)


def run_audit(declaration: Declaration, source: object | None, options: Options) -> Report:
    started = time.perf_counter()
    check_ignores(declaration, options.rules)
    dataset = _open(declaration, source, options)
    try:
        return _audit(with_mentioned_passes(dataset, options.sentences, None), options, started)
    except TooFewSamples as refusal:
        # A document may speak of more samples than the rows have, which only reading them shows.
        if not declaration.documents:
            raise
        return _audit(with_mentioned_passes(dataset, options.sentences, refusal.samples), options, started)


def _audit(dataset: OpenedDataset, options: Options, started: float) -> Report:
    plan = make_plan(dataset.declaration)
    check_forms(plan)
    shown_text = ShownText(options.show, dataset, plan)
    rules = isolate_plugins(options.rules, plan)
    reducers = RuleReducers(rules, plan, dataset)

    with closing(options.new_scanner()) as scanner:
        state, collected = _scan(scanner, dataset, plan, reducers, options)
        table_index, summaries = state.table_index, state.summaries

        context = DataContext(state, tuple(collected.claims))
        faults, skipped = find_faults([rule for rule in rules if rule.id not in reducers.unfit], context)
        skipped |= reducers.unfit

        vetoes = {name: vetoes_of(faults, loss, table_index) for name, loss in plan.losses.items()}
        store = EvidenceStore(table_index, summaries, vetoes)
        check_percentages(collected.claims, store)
        store.ask_for_leaderboards()
        outcome = Outcome.of(context, store, faults, ClaimJudge(collected.claims, store, faults).judge_all())
        changes = ClaimChanges(outcome.judgements, table_index, summaries)

        findings = explain_all([rule for rule in rules if rule.id not in skipped], outcome)
        checks, passed = checks_of(rules, findings, skipped), passes(findings, options.fail_on)

        parts = outcome, rules, findings, checks, collected.statements, changes.reports(shown_text)
        report = assemble(*parts, passed=passed, fail_on=options.fail_on, started=started)
        if options.changes_file:
            options.changes_file.gather(changes)
    _require_a_value(report, dataset.inputs[0].name)
    return report


def _scan(
    scanner: Scanner, dataset: OpenedDataset, plan: Plan, of_rules: RuleReducers, options: Options
) -> tuple[ScanState, Collected]:
    """Reads the tables, gathers the claims against what they hold, and queues the first pass."""
    preparation = preparation_for([*of_rules.all, *overall_reducers(plan)], plan, dataset)
    table_index = scanner.load(*plan_shuffle(preparation, dataset.pieces))
    if options.comparison:
        options.comparison.check_models(table_index)
    check_against_tables(table_index, dataset)

    declared = collect_claims(table_index)
    summaries = summaries_of(scanner, table_index)
    summaries.ask([*_first_pass(table_index, declared), *of_rules.all])
    collected = add_written_claims(declared, options.sentences, table_index, summaries, options.claim_keys)
    check_claimed_rows(table_index, collected.claims)
    summaries.ask(_first_pass(table_index, collected.claims))
    ask_ahead(collected.claims, table_index, summaries)

    statements = [statement for _, found in collected.statements for statement in found]
    again = partial(rescan, options.new_scanner, dataset, preparation, table_index)
    where_changes_are = options.changes_file.where_to_find if options.changes_file else ASK_FOR_CHANGES
    return ScanState(table_index, dataset, summaries, statements, again, where_changes_are, of_rules.found), collected


def _open(declaration: Declaration, source: object | None, options: Options) -> OpenedDataset:
    if (comparison := options.comparison) is None:
        return open_dataset(declaration, source, skip=options.out)
    narrowed = declaration if options.sentences else comparison.narrowed(declaration)
    dataset = open_dataset(narrowed, source, skip=options.out)
    return replace(dataset, declaration=comparison.added_to(dataset.declaration, declaration))


def _require_a_value(report: Report, source: str) -> None:
    """Where nothing was measured, no rule has anything to object to, and that must not count as passing."""
    risks = (standing.risk for loss in report.losses.values() for standing in loss.models.values())
    if report.passed and all(risk is None or math.isnan(risk) for risk in risks):
        raise AuditError(
            f"{source}: no model has a value of {listed(map(repr, report.losses))}, so there is nothing to audit. "
            "Check that the evaluation wrote its results, and that not every row is marked as failed."
        )


def _first_pass(table_index: TableIndex, claims: Sequence[Claim]) -> list[Reducer[Any, Any]]:
    plan = table_index.plan
    # One value stands for all of its column, as they share their reducers.
    views: list[View] = [plan.overall, *(plan.overall.narrowed(column, "") for column in plan.data.slices)]
    wanted = {(loss, view): None for loss in plan.losses.values() for view in views}
    for claim in claims:
        for name in filter(None, (claim.loss, claim.via)):
            wanted[plan.losses[name], plan.view_of(claim)] = None
    expected = plan.data.expected_observations
    counts = [ObservationCounts(), ObservationCounts(tuple(expected) if isinstance(expected, dict) else ())]
    return [*counts, *(reducer for loss, view in wanted for reducer in first_pass(table_index, loss, view))]
