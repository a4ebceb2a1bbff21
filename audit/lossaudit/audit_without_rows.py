"""An audit of documents alone, whose own tables are the data."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from lossaudit.claims.as_printed import PrintedJudge, PrintedVerdict
from lossaudit.claims.gathering.collect import ClaimIds
from lossaudit.claims.types import type_of
from lossaudit.documents.names import key
from lossaudit.documents.printed import Measure, PrintedDocument, read_printed
from lossaudit.documents.statement import Statement, Unreadable
from lossaudit.documents.unchecked import unchecked_notes
from lossaudit.errors import AuditError, suggestion
from lossaudit.report.assembly.documents import document_report
from lossaudit.report.assembly.report import run_report
from lossaudit.report.model import ClaimReport, Finding, InputReport, Premise, Provenance, Report
from lossaudit.rule.findings import check_ignores, checks_of, passes, with_ignores
from lossaudit.spec import limits
from lossaudit.spec.declaration import Claim, Declaration
from lossaudit.spec.files import shown_path

if TYPE_CHECKING:
    from lossaudit.audit import Options

_RULES = ("value-mismatch", "bold-not-best", "contradicted-claim", "risk-out-of-bounds", "unchecked-statement")
_ASSUMPTION = (
    "No rows were given, so the document's own tables are taken as the data. "
    "This shows whether it agrees with itself, and not whether its numbers are right."
)


def run_without_rows(declaration: Declaration, options: "Options") -> Report:
    started = time.perf_counter()
    check_ignores(declaration, options.rules)
    if declaration.claims or options.sentences:
        raise AuditError("a claim from the declaration or from --claim needs rows. Name the tables that hold them too.")
    aliases = {name: spec.aliases for name, spec in declaration.models.items()}
    paths = [declaration.folder / each.path for each in declaration.documents]
    printed = [read_printed(path, aliases, each.loss) for path, each in zip(paths, declaration.documents, strict=True)]
    sizes = _sizes(options.observations, [measure for document in printed for measure in document.measures])
    verdicts, documents = _PrintedClaims(), []
    for path, document in zip(paths, printed, strict=True):
        statements = list(verdicts.judge(document, PrintedJudge(sizes, declaration.data.alpha)))
        limits.enforce(shown_path(path), "claims", len(verdicts.claims), limits.CLAIMS)
        if not any(statement.claims for statement in statements):
            raise AuditError(
                f"{shown_path(path)}: nothing in it can be checked with no rows: no bold cell, average, repeated "
                "figure or sentence could be tied to its tables. To check its numbers, name the rows too: "
                f"lossaudit check RESULTS {shown_path(path)}"
            )
        verdicts.findings += unchecked_notes(statements)
        documents.append(document_report(shown_path(path), statements))
    findings = with_ignores(verdicts.findings, declaration.ignore)
    able = {*_RULES, *["within-noise"] * bool(sizes)}
    return Report(
        passed=passes(findings, options.fail_on),
        fail_on=options.fail_on,
        claims=verdicts.claims,
        findings=findings,
        checks=checks_of(
            options.rules, findings, {rule.id: "it needs rows" for rule in options.rules if rule.id not in able}
        ),
        losses={},
        documents=documents,
        provenance=_provenance(declaration, paths, printed, sizes),
        run=run_report(started),
    )


class _PrintedClaims:
    def __init__(self) -> None:
        self.claims: list[ClaimReport] = []
        self.findings: list[Finding] = []
        self._ids = ClaimIds([])

    def judge(self, document: PrintedDocument, judge: PrintedJudge) -> Iterator[Statement]:
        """The statements, with only the claims that could be judged."""
        for statement, all_bases in document.statements:
            judged, reasons = [], []
            for claim, bases in zip(statement.claims, all_bases, strict=True):
                try:
                    found = judge.judge(claim, bases, is_prose=statement.kind == "sentence")
                except Unreadable as why:
                    reasons.append(why.reason)
                else:
                    judged.append(claim := self._ids.given(claim))
                    self._add(claim, found)
            if judged or not reasons:
                yield replace(statement, claims=judged)
            if reasons:
                yield replace(statement, claims=(), reason=reasons[0], fix="to check it, give the rows too")

    def _add(self, claim: Claim, found: PrintedVerdict) -> None:
        measure, shown, objection = found.basis.measure, found.shown, found.objection
        models = list(dict.fromkeys([*claim.named_models, *filter(None, [found.rival])]))
        # As with rows, bold says only which figure is the best.
        met = objection is None or found.verdict == "supported"
        rows = f" for {measure.task}" if claim.where else ""
        self.claims.append(
            ClaimReport(
                id=claim.id or "",
                type=claim.type,
                text=f"{type_of(claim).sentence(claim)}{rows}" + ", as printed" * (found.verdict == "supported"),
                loss=claim.loss,
                models=models,
                verdict=found.verdict,
                require="not-contradicted",
                met=met,
                route="direct",
                guarantee=None if found.verdict == "unsupported" else "exact",
                size=found.size(claim),
                quantity=shown.quantity,
                estimate=shown.estimate,
                interval=shown.interval,
                region=shown.region,
                derivation=[
                    f"Judged by {found.basis.source}. A printed number stands for all that round to it.",
                    *["The table does not contradict it. To support it takes the rows."]
                    * (found.verdict == "unsupported"),
                ],
                premises=[Premise(text=text, checked=False) for text in filter(None, [measure.direction_premise])],
                statement=claim.statement,
                location=claim.location,
            )
        )
        if objection:
            self.findings.append(
                Finding(
                    **vars(objection),
                    severity="note" if met else "error",
                    claim=claim.id,
                    loss=claim.loss,
                    models=models,
                    location=claim.location,
                )
            )


def _sizes(observations: Mapping[str | None, int], measures: Sequence[Measure]) -> dict[Measure, int]:
    """The size under None is of every measure that no name covers."""
    sizes = dict.fromkeys(measures, observations[None]) if None in observations else {}
    for name, size in observations.items():
        if not isinstance(size, int) or isinstance(size, bool) or size < 1:
            raise AuditError(f"--observations: the number of test items must be a whole number above 0, not {size!r}")
        if name is None:
            continue
        named = [each for each in measures if key(name) in map(key, (each.task, each.label, *each.labels))]
        if not named:
            known = sorted({each.task or each.label for each in measures})
            raise AuditError(f"--observations: no table has a row or column named {name!r}. {suggestion(name, known)}")
        sizes |= dict.fromkeys(named, size)
    return sizes


def _provenance(
    declaration: Declaration, paths: Sequence[Path], printed: Sequence[PrintedDocument], sizes: Mapping[Measure, int]
) -> Provenance:
    models = list(dict.fromkeys(model for document in printed for model in document.data.vocabulary.models))
    scored = (
        "With --observations, a figure is taken to be the share of items that are right, unless its metric is another."
    )
    return Provenance(
        inputs=[InputReport(name=shown_path(path), format="document", bytes=path.stat().st_size) for path in paths],
        declaration=declaration.file,
        declaration_text=None,
        rows=0,
        observations=0,
        models=models,
        kind="sample",
        alpha=declaration.data.alpha,
        candidates=len(models),
        missing=declaration.data.missing,
        assumptions=[_ASSUMPTION, *[scored] * bool(sizes)],
    )
