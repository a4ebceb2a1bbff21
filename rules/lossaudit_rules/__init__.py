"""The built-in rules, in the order in which they speak.

A claim is supported only where the evidence establishes it, never because nothing objected. One cause gives one
finding, and one more for each claim that it blocks. Where several rules could explain a claim, the first speaks, but
`within-noise` and `contradicted-claim` only where no other does. A flaw in a claim's `via` never changes a verdict
that its own loss settles; on a supported claim it is a note.
"""

from lossaudit_rules import bounds, changes, evidence, noise, pipeline, scale, stated, surrogates

_FAMILIES = (evidence, bounds, scale, surrogates, noise, changes, pipeline, stated)
RULES = tuple(rule for family in _FAMILIES for rule in family.RULES)
