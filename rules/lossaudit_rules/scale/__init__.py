"""Scale: only one positive affine map, shared by all models, leaves their comparisons as they were."""

from lossaudit.rule import Rule
from lossaudit_rules.scale.cross_loss_comparison import CrossLossComparison
from lossaudit_rules.scale.mixed_scales import MixedScales
from lossaudit_rules.scale.non_positive_scale import NonPositiveScale
from lossaudit_rules.scale.non_shared_rescaling import NonSharedRescaling
from lossaudit_rules.scale.nonlinear_transform import NonlinearTransform
from lossaudit_rules.scale.transform_mismatch import TransformMismatch

RULES: tuple[type[Rule], ...] = (
    NonSharedRescaling,
    MixedScales,
    NonPositiveScale,
    TransformMismatch,
    NonlinearTransform,
    CrossLossComparison,
)
