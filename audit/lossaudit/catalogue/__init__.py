"""Loss kinds, and what theory says of each."""

from lossaudit.catalogue.kind import Kind
from lossaudit.catalogue.registry import find_kind, kind_names, register_margin_loss

__all__ = ["Kind", "find_kind", "kind_names", "register_margin_loss"]
