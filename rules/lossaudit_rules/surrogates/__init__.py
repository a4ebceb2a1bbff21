"""surrogates."""

from lossaudit.rule import Rule

RULES: tuple[type[Rule], ...] = ()
