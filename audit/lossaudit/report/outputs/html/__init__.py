"""audit.html: one file that loads nothing, with its charts as inline SVG."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from lossaudit import words
from lossaudit.report.model import Report
from lossaudit.report.outputs.html import boards, comparer, documents, links, overview, relations, verdicts
from lossaudit.report.outputs.html.room import Room
from lossaudit.report.outputs.shared import changed, headline, outcome, text
from lossaudit.report.outputs.shared.column import Column
from lossaudit.report.outputs.shared.judges import judge_sentences
from lossaudit.report.outputs.shared.trade_offs import trade_offs
from lossaudit.rule.registry import load_rules
from lossaudit.words import clipped

MOST_BYTES = 1_900_000
_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPTS = ("report.js", "comparer.js")
_STYLES = ("report.css", "charts.css", "media.css")
_LONGEST_TEXT = 1500
_LONGEST_NAME = 80


def render(report: Report, *, framed: bool = False) -> str:
    """The page, with as much of the report as fits. It says what it leaves out."""
    result = outcome.GateResult(report)
    fired = {finding.rule for finding in report.findings}
    explanations = {
        rule.id: [" ".join(each.split()) for each in rule.explanation.split("\n\n")[1:]]
        for rule in load_rules()
        if rule.id in fired
    }
    template = _environment().get_template("page.html")
    room = Room()
    while True:
        leaderboards, marked = boards.boards(result, room), documents.documents(result, room)
        surrogates, rescalings = relations.surrogates(report, room), relations.rescalings(report, room)
        page = template.render(
            report=report,
            outcome=result,
            room=room,
            framed=framed,
            explanations=explanations,
            headline=headline.headline(result),
            lede=headline.lede(result),
            verdicts=verdicts.Verdicts(result, room),
            documents=marked,
            placed={claim.id for document in marked for block in document.blocks for claim in block.flawed},
            overview=overview.overview(report, room),
            judges=list(judge_sentences(report)),
            trade_offs=list(trade_offs(report)),
            comparer=comparer.comparer(result, room),
            boards=leaderboards,
            ranges=boards.ranges(report, room),
            surrogates=surrogates,
            rescalings=rescalings,
            charts=links.Charts(leaderboards, surrogates, rescalings),
        )
        size = len(page.encode())
        if size <= MOST_BYTES or room == room.shrunk(0):
            return page
        room = room.shrunk(0.8 * MOST_BYTES / size)


def notebook_html(report: Report) -> str:
    """The page in a frame of its own, so that neither restyles the other."""
    result = outcome.GateResult(report)
    frame = Markup(
        '<p>Audit {}: {}.</p><iframe title="lossaudit report" sandbox="allow-scripts" srcdoc="{}" '
        'style="width:100%;height:640px;border:1px solid #8884;resize:vertical"></iframe>'
    )
    return str(frame.format(result.status(), result.summary(), render(report, framed=True)))


def _finalize(value: object) -> object:
    """Applied to all that a template prints. What it has already escaped, such as a chart's path, is not cut."""
    if isinstance(value, Markup | int | float):
        return value
    return "" if value is None else text.printable(clipped(str(value), _LONGEST_TEXT))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        # A process renders few pages, so folding constants takes longer than it saves.
        optimized=False,
    )
    script = "\n".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    style = "\n".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in _STYLES)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {
        "style": Markup(style),
        "script": Markup(script),
        "script_hash": Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
        "count": words.count,
        "Column": Column,
    }
    environment.filters |= {
        "number": lambda value, digits=4: _typeset(words.number(value, digits)),
        "span": lambda ends: _typeset(words.span(ends)),
        "typeset": _typeset,
        "whole": "{:,}".format,
        "listed": words.listed,
        "name": lambda name, most=_LONGEST_NAME: text.shortened(name, most),
        "ranks": lambda rank: outcome.ranks(rank).replace("-", "–"),
        "conclusion": outcome.conclusion,
        "size": outcome.size,
        "checked": outcome.checked,
        "confidence": outcome.confidence,
        "figure_title": lambda loss: outcome.figure_title(loss.higher_is_better).capitalize(),
        "tally": changed.tally,
        "message": _message,
        "unclipped": lambda passage: escape(text.printable(passage)),
        "direction": outcome.direction,
        "lines": lambda lines, most: escape(text.printable_lines(clipped(lines, most))),
    }
    return environment


@pass_context
def _message(context: Context, message: str) -> Markup:
    """A rule's words, in which keys and options are code."""
    parts = context["outcome"].split_code(text.printable(clipped(message, _LONGEST_TEXT)))
    return Markup().join(Markup("<code>{}</code>").format(part) if is_code else part for part, is_code in parts)


def _typeset(numbers: str) -> str:
    return numbers.replace("inf", "∞").replace("-", "−")
