"""Rules on sampling noise, and on claims about the models near the best."""

from lossaudit.rule import Rule
from lossaudit_rules.noise.ambiguous_reference import AmbiguousReference
from lossaudit_rules.noise.contradicted_claim import ContradictedClaim
from lossaudit_rules.noise.deviation_bound import DeviationBound
from lossaudit_rules.noise.no_guarantee import NoGuarantee
from lossaudit_rules.noise.pointwise_excess import PointwiseExcess
from lossaudit_rules.noise.radius_units import RadiusUnits
from lossaudit_rules.noise.reference_not_minimizer import ReferenceNotMinimizer
from lossaudit_rules.noise.slice_reversal import SliceReversal
from lossaudit_rules.noise.within_noise import WithinNoise

RULES: tuple[type[Rule], ...] = (
    WithinNoise,
    SliceReversal,
    NoGuarantee,
    ContradictedClaim,
    ReferenceNotMinimizer,
    AmbiguousReference,
    RadiusUnits,
    PointwiseExcess,
    DeviationBound,
)
