"""What the command prints: the leaderboard, the claims, then the findings.

A large audit is cut to the leading models and those that claims name, 25 claims, and the first findings of each rule.
Colour appears only on a terminal, and never with NO_COLOR set.
"""

from __future__ import annotations

import os
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click
from rich.cells import cell_len

from lossaudit.errors import AuditError
from lossaudit.report.outputs.shared.column import Column
from lossaudit.report.outputs.shared.judges import judge_sentences
from lossaudit.report.outputs.shared.outcome import GateResult, direction, figure_title, named, ranks, size
from lossaudit.report.outputs.shared.text import distinct_labels, printable, printable_lines, without_commands
from lossaudit.report.outputs.shared.trade_offs import trade_offs
from lossaudit.spec.files import shown_path
from lossaudit.words import clipped, count, listed

if TYPE_CHECKING:
    from lossaudit.report.model import LossReport, Report

_LOSSES = 6
_MODEL_ROWS = 36  # shared among the losses shown
_CLAIMS = 25
_MATCHING_VALUES = 5
_FINDINGS = 25
_FINDINGS_PER_RULE = 5
_LONGEST_LINE = 2000
_COLOURS = {
    "error": "red",
    "warning": "yellow",
    "note": "blue",
    "contradicted": "red",
    "unsupported": "yellow",
    "supported": "green",
}
_ASCII = str.maketrans(
    {"−": "-", "–": "-", "—": "-", "…": "...", "≤": "<=", "≥": ">=", "×": "x", "±": "+/-", "→": "->", "∞": "inf"}
    | {"α": "alpha", "ε": "epsilon", "ψ": "psi", "φ": "phi", "Δ": "Delta", "ₙ": "_n", "“": '"', "”": '"', "’": "'"}
)


def print_report(report: Report, written: Sequence[Path]) -> None:
    outcome = GateResult(report)
    width = shutil.get_terminal_size((120, 24)).columns
    # A log keeps its lines whole, so that it can be searched.
    wrap = max(width, 30) if sys.stdout is not None and sys.stdout.isatty() else None
    blocks = [
        *_leaderboards(report, width),
        [line for text in trade_offs(report) for line in _wrapped(f"trade-off: {text}", wrap, 2)],
        [line for text in judge_sentences(report) for line in _wrapped(f"judge: {text}", wrap, 2)],
        list(_claims(outcome, wrap)),
        *_findings(outcome, wrap),
        [line for text in report.provenance.assumptions for line in _wrapped(f"assumed: {text}", wrap, 2)],
        list(_summary(outcome, written, wrap)),
    ]
    echo("\n\n".join("\n".join(block) for block in blocks if block))


def print_text(text: str) -> None:
    echo(without_commands(printable_lines(text)))


def print_error(message: str) -> None:
    echo(f"{click.style('error', fg='red', bold=True)}: {without_commands(printable_lines(message))}", err=True)


def echo(text: str, err: bool = False) -> None:
    """Print text that is already safe, in what the stream can encode, and in colour only where that is wanted."""
    encoding = getattr(sys.stderr if err else sys.stdout, "encoding", None) or "utf-8"
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        text = text.translate(_ASCII).encode(encoding, "backslashreplace").decode(encoding)
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    try:
        click.echo(text, err=err, color=False if plain else None)
    except OSError as error:
        # Python would try the same bytes again as it exits, and change the status.
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), (sys.stderr if err else sys.stdout).fileno())
        # A reader that has seen enough, such as `head`, changes no verdict.
        if not err and not isinstance(error, BrokenPipeError):
            raise AuditError(f"standard output: cannot be written: {error.strerror}") from error


def _wrapped(text: str, width: int | None, indent: int) -> list[str]:
    text = clipped(printable(text), _LONGEST_LINE)
    lines = textwrap.wrap(text, width, subsequent_indent=" " * indent, break_on_hyphens=False) if width else [text]
    return [without_commands(line) for line in lines]


def _headed(lines: list[str], heading: str, colour: str | None) -> list[str]:
    return [lines[0].replace(heading, click.style(heading, fg=colour, bold=True), 1), *lines[1:]]


def _dim(text: str) -> str:
    return click.style(text, dim=True)


def _leaderboards(report: Report, width: int) -> Iterator[list[str]]:
    claimed = {claim.loss for claim in report.claims}
    measured = [name for name, loss in report.losses.items() if any(it.risk is not None for it in loss.models.values())]
    names = sorted(measured, key=lambda name: name not in claimed)
    named = {model for claim in report.claims[:_CLAIMS] for model in claim.models[:2]}
    for name in names[:_LOSSES]:
        rows = min(12, _MODEL_ROWS // len(names[:_LOSSES]))
        yield list(_leaderboard(name, report.losses[name], named, rows, width))
    if rest := names[_LOSSES:]:
        yield _wrapped(f"not shown: {count(len(rest), 'more loss', 'more losses')} ({listed(rest)})", width, 2)


def _leaderboard(name: str, loss: LossReport, named: set[str], most: int, width: int) -> Iterator[str]:
    """The leading models, then those further down that a claim names."""
    models = list(loss.models)
    shown = models[:most] + [model for model in models[most:] if model in named][:most]
    shown = models if len(models) <= len(shown) + 1 else shown
    facts = [loss.description] * (loss.description != "mean")
    facts += [direction(loss.higher_is_better)]
    facts += ["approximate intervals"] * (loss.guarantee == "approximate")
    yield from _headed(_wrapped(f"{name}: {', '.join(facts)}", max(width, 30), 2), printable(name), None)

    standings = [loss.models[model] for model in shown]
    risks = Column((s.risk for s in standings), is_share=loss.is_share)
    columns = {
        "rank": [ranks(s.rank) for s in standings],
        "likely": [ranks(s.likely_rank or s.rank) for s in standings],
        "model": [printable(model) for model in shown],
        figure_title(loss.higher_is_better): [risks.number(s.risk) for s in standings],
        "interval": [risks.span(s.interval) for s in standings],
        "n": [f"{s.n:,}" for s in standings],
        "missing": [f"{s.missing:,}" if s.missing else "" for s in standings],
    }
    if all(s.interval[0] == s.interval[1] for s in standings):
        del columns["interval"]
    if columns["likely"] == columns["rank"]:
        del columns["likely"]
    if not any(s.missing for s in standings):
        del columns["missing"]
    header, *rows = _aligned(columns, width)
    yield _dim(header)
    yield from map(without_commands, rows)
    if len(shown) < len(models):
        yield _dim(f"  and {count(len(models) - len(shown), 'more model')}")


def _aligned(columns: dict[str, list[str]], width: int) -> list[str]:
    """The table's lines. Where it is too wide, `n` goes, then names are cut, then the interval goes."""

    def room_for_names() -> int:
        others = (max(map(len, [title, *cells])) + 2 for title, cells in columns.items() if title != "model")
        return width - 2 - sum(others)

    longest = max(map(cell_len, columns["model"]))
    for title, least in (("n", longest), ("interval", min(longest, 16))):
        if room_for_names() < least:
            columns.pop(title, None)
    columns["model"] = distinct_labels(columns["model"], max(room_for_names(), 12))
    padded = []
    for title, cells in columns.items():
        size = max(map(cell_len, [title, *cells]))
        gaps = ((cell, " " * (size - cell_len(cell))) for cell in [title, *cells])
        padded.append([cell + gap if title in ("model", "interval") else gap + cell for cell, gap in gaps])
    return [f"  {'  '.join(row)}".rstrip() for row in zip(*padded, strict=True)]


def _claims(outcome: GateResult, width: int | None) -> Iterator[str]:
    """The most pressing claims. Stated numbers that match are only counted, where there are many."""
    matching = [claim.id for claim in outcome.claims if outcome.is_matching_number(claim)]
    counted = set(matching) if len(matching) > _MATCHING_VALUES else set()
    told = [claim for claim in outcome.claims if claim.id not in counted]
    shown = told[:_CLAIMS]
    margin = max((len(claim.verdict_text) for claim in shown), default=0) + 2
    indent = margin if width is None or width > 3 * margin else 2
    for claim in shown:
        remarks = "".join(f" ({remark})" for remark in outcome.remarks(claim))
        lines = _wrapped(f"{claim.verdict_text:<{margin}}{named(claim)}{remarks}", width, indent)
        colour = "warning" if claim.verdict == "supported" and outcome.warnings_of(claim) else claim.verdict
        yield from _headed(lines, claim.verdict_text, _COLOURS[colour])
        is_explained = any(size(claim) in each.details for each in outcome.findings_of(claim))
        for text in filter(None, [size(claim) * (not is_explained), *outcome.unreported_changes(claim)]):
            yield from _wrapped(" " * indent + text, width, indent)
    if rest := told[_CLAIMS:]:
        verdicts = Counter(claim.verdict_text for claim in rest)
        yield _dim(f"and {len(rest):,} more: " + ", ".join(f"{size:,} {text}" for text, size in verdicts.items()))
    if counted:
        yield f"{len(counted):,} stated numbers match the data"
    for document in outcome.report.documents:
        statements = count(document.checked + document.unchecked, "statement")
        yield from _wrapped(f"{document.path}: {document.checked:,} of {statements} checked", width, 2)


def _findings(outcome: GateResult, width: int | None) -> Iterator[list[str]]:
    """All findings where they are few; otherwise the first of each rule, so that one rule hides no other."""
    shown: Counter[str] = Counter()
    hidden: Counter[str] = Counter()
    per_rule = _FINDINGS if len(outcome.findings) <= _FINDINGS else _FINDINGS_PER_RULE
    for finding in outcome.findings:
        if shown[finding.rule] >= per_rule or (shown.total() >= _FINDINGS and shown[finding.rule]):
            hidden[finding.rule] += 1
            continue
        shown[finding.rule] += 1
        heading, *body = outcome.finding_lines(finding)
        colour = _COLOURS[finding.severity] if finding.ignored is None else None
        lines = _headed(_wrapped(heading, width, 2), heading.partition(": ")[0], colour)
        yield lines + [line for text in body for line in _wrapped(text, width, 5)]
    if hidden:
        rules = ", ".join(f"{size:,} {rule}" for rule, size in hidden.items())
        yield _wrapped(f"and {count(hidden.total(), 'more finding')} in the JSON report: {rules}", width, 2)


def _summary(outcome: GateResult, written: Sequence[Path], width: int | None) -> Iterator[str]:
    if written:
        yield from _wrapped(f"wrote {', '.join(map(shown_path, written))}", width, 2)
    status = f"audit {outcome.status()}"
    colour = "green" if outcome.report.passed else "red"
    yield from _headed(_wrapped(f"{status}: {outcome.summary()}", width, 2), status, colour)
