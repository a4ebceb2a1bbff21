"""A declaration checked for sense and resolved against the catalogue, before any row is read."""

from lossaudit.plan.loss import Line, Loss
from lossaudit.plan.plan import Plan, make_plan
from lossaudit.plan.view import View

__all__ = ["Line", "Loss", "Plan", "View", "make_plan"]
