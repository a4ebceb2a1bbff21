"""The register of ways to plant a rule's fault in a clean study.

A strength is the share of rows that are spoilt, at least one, or the relative size of an error. Faults of the
declaration alone have none.
"""

from collections.abc import Callable
from typing import Any

from benchmarks.detection.study import Study

Plant = Callable[[Study, float], None]
STRENGTHS = (0.01, 0.05, 0.3)
# The rule, the severity that it must have at least, and how the fault is planted.
FAULTS: list[tuple[str, str, Plant]] = []


def plants(rule: str, severity: str = "error") -> Callable[[Plant], Plant]:
    def register(plant: Plant) -> Plant:
        FAULTS.append((rule, severity, plant))
        return plant

    return register


def some_rows(study: Study, strength: float) -> Any:
    """Labels of rows of the model a."""
    return study.rng.choice(study.rows.index[study.is_a], max(int(strength * study.n), 1), replace=False)


def is_in_some_ids(study: Study, strength: float) -> Any:
    return study.rows.id.isin(study.rows.id[some_rows(study, strength)])
