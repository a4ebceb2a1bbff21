"""pandera schemas, built from the declaration."""

from lossaudit.schemas.bounds import AllowedRange, models_out_of_bounds, preload_pandera

__all__ = ["AllowedRange", "models_out_of_bounds", "preload_pandera"]
