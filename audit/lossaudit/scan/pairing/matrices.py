"""A block's matrices, in as little memory as they came in."""

from collections import UserDict
from typing import Any

import numpy as np

from lossaudit.loaders.columns.buffers import pooled_floats
from lossaudit.spec.array_types import Floats


class Matrices(UserDict[str, Floats]):
    """By key of the prepared table. One that is stored as bytes, such as a 0/1 loss, is read as floats too."""

    def __init__(self) -> None:
        super().__init__()
        self._widened: dict[str, Floats] = {}

    def __getitem__(self, key: str) -> Floats:
        if (stored := self.data[key]).dtype != np.uint8:
            return stored
        if key not in self._widened:
            self._widened[key] = pooled_floats(stored.shape)
            self._widened[key][:] = stored
        return self._widened[key]

    def __getstate__(self) -> dict[str, Any]:
        return {"data": self.data, "_widened": {}}

    @property
    def nbytes(self) -> int:
        return sum(stored.nbytes for stored in self.data.values())

    def forget(self) -> None:
        """Let go of the floats that can be made again."""
        self._widened.clear()
