"""Bounds: the declared range must hold, and be used as what it is."""

from lossaudit.rule import Rule
from lossaudit_rules.bounds.loss_out_of_bounds import LossOutOfBounds
from lossaudit_rules.bounds.risk_out_of_bounds import RiskOutOfBounds
from lossaudit_rules.bounds.sample_derived_bound import SampleDerivedBound
from lossaudit_rules.bounds.unnormalized_width import UnnormalizedWidth
from lossaudit_rules.bounds.width_mismatch import WidthMismatch

RULES: tuple[type[Rule], ...] = (
    LossOutOfBounds,
    RiskOutOfBounds,
    SampleDerivedBound,
    WidthMismatch,
    UnnormalizedWidth,
)
