"""All that a rule needs, whether it is built in or comes from a plugin."""

from lossaudit.align.block import Block, Dispute
from lossaudit.align.prepare import Columns
from lossaudit.claims.faults import Fault, Veto
from lossaudit.claims.judgement import Argument, Decision, Judgement
from lossaudit.claims.validate import is_comparison
from lossaudit.declaration import Claim
from lossaudit.evidence.estimate import Estimate
from lossaudit.plan import Loss, Plan, View
from lossaudit.report import Finding, Severity
from lossaudit.rule.base import Rule
from lossaudit.rule.context import Facts, Outcome
from lossaudit.rule.registry import load_rules
from lossaudit.summary.measure import Measured, measure
from lossaudit.summary.reducer import Reducer
from lossaudit.summary.tally import Tallier, Tally

__all__ = [
    "Argument",
    "Block",
    "Claim",
    "Columns",
    "Decision",
    "Dispute",
    "Estimate",
    "Facts",
    "Fault",
    "Finding",
    "Judgement",
    "Loss",
    "Measured",
    "Outcome",
    "Plan",
    "Reducer",
    "Rule",
    "Severity",
    "Tallier",
    "Tally",
    "Veto",
    "View",
    "is_comparison",
    "load_rules",
    "measure",
]
