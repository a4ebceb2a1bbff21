"""One audit, from a declaration and its tables to the report."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from lossaudit.align.frame import Frame
from lossaudit.align.prepare import Columns, Preparation
from lossaudit.assembly.leaderboards import ask_for_leaderboards
from lossaudit.assembly.report import assemble
from lossaudit.claims.collect import check_forms, collect_claims
from lossaudit.claims.faults import vetoes_of
from lossaudit.claims.judge import Judge
from lossaudit.declaration import Claim, Declaration
from lossaudit.engine.checks import check_against_tables, check_ignores, check_percentages
from lossaudit.engine.findings import blaming, checks_of, explain_all, find_faults, passes
from lossaudit.engine.local import LocalScanner
from lossaudit.engine.scanner import Progress, Scanner, plan_shuffle
from lossaudit.evidence.book import Book, first_pass
from lossaudit.loaders import open_dataset
from lossaudit.plan import Plan, View, make_plan
from lossaudit.report import FailOn, Report
from lossaudit.rule import Facts, Judgement, Outcome, Rule, load_rules
from lossaudit.schemas import preload_pandera
from lossaudit.summary.counts import ObservationCounts
from lossaudit.summary.reducer import Reducer, Summaries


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


def run_audit(declaration: Declaration, source: object | None, options: Options) -> Report:
    started, rules = time.perf_counter(), options.rules
    check_ignores(declaration, rules)
    dataset = open_dataset(declaration, source, skip=options.out)
    plan = make_plan(dataset.declaration)
    check_forms(plan)
    reducers, unfit = _reducers_of(rules, plan, dataset.columns)

    with closing(_scanner(options)) as scanner:
        shuffle, tasks = plan_shuffle(Preparation(plan, _columns_of(reducers)), dataset.pieces)
        frame = scanner.load(shuffle, tasks, meanwhile=lambda: preload_pandera(plan))
        check_against_tables(frame, dataset.inputs[0].name)
        collected = collect_claims(frame, options.sentences)
        summaries = Summaries(scanner.scan)
        summaries.prefetch([*_first_pass(frame, collected.claims), *reducers])

        statements = [statement for _, found in collected.statements for statement in found]
        facts = Facts(frame, dataset, summaries, collected.claims, statements)
        faults, skipped = find_faults([rule for rule in rules if rule.id not in unfit], facts)
        skipped |= unfit

        book = Book(frame, summaries, {name: vetoes_of(faults, loss, frame) for name, loss in plan.losses.items()})
        check_percentages(collected.claims, book)
        judge = Judge(collected.claims, book, faults)

        def verdicts() -> list[Judgement]:
            ask_for_leaderboards(book)
            return judge.judge_all()

        known = {each.name: getattr(facts, each.name) for each in fields(facts)}
        outcome = Outcome(**known, book=book, faults=faults, judgements=book.settle(verdicts))
        findings = book.settle(lambda: explain_all([rule for rule in rules if rule.id not in skipped], outcome))
        checks, passed = checks_of(rules, findings, skipped), passes(findings, options.fail_on)
        return book.settle(
            lambda: assemble(
                outcome, findings, checks, collected.statements, passed=passed, fail_on=options.fail_on, started=started
            )
        )


def _scanner(options: Options) -> Scanner:
    if options.scheduler is None:
        return LocalScanner(options.progress)
    from lossaudit.engine.cluster import ClusterScanner

    return ClusterScanner(options.scheduler, options.progress)


def _reducers_of(
    rules: Sequence[Rule], plan: Plan, columns: Sequence[str]
) -> tuple[list[Reducer[Any, Any]], dict[str, str]]:
    """The first pass's reducers, and why some rules cannot run: a plugin's column is not in every table."""
    reducers: list[Reducer[Any, Any]] = []
    unfit: dict[str, str] = {}
    for rule in rules:
        with blaming(rule):
            own = list(dict.fromkeys(rule.reducers(plan)))
            wanted = _columns_of(own)
        if absent := [column for column in (*wanted.numbers, *wanted.labels) if column not in columns]:
            unfit[rule.id] = f"the tables have no column {absent[0]!r}"
        else:
            reducers += own
    return reducers, unfit


def _columns_of(reducers: Sequence[Reducer[Any, Any]]) -> Columns:
    wanted = [reducer.columns() for reducer in reducers]
    return Columns(
        numbers=tuple(column for each in wanted for column in each.numbers),
        labels=tuple(column for each in wanted for column in each.labels),
    )


def _first_pass(frame: Frame, claims: Sequence[Claim]) -> list[Reducer[Any, Any]]:
    plan = frame.plan
    # One value stands for all of its column, as they share their reducers.
    views: list[View] = [plan.overall, *(plan.overall.narrowed(column, "") for column in plan.data.slices)]
    wanted = {(loss, view): None for loss in plan.losses.values() for view in views}
    for claim in claims:
        for name in filter(None, (claim.loss, claim.via)):
            wanted[plan.losses[name], plan.view_of(claim)] = None
    expected = plan.data.expected_observations
    counts = [ObservationCounts(), ObservationCounts(tuple(expected) if isinstance(expected, dict) else ())]
    return [*counts, *(reducer for loss, view in wanted for reducer in first_pass(frame, loss, view))]
