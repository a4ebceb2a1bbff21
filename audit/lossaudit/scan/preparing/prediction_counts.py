"""What each model's predictions look like in all of its rows."""

from collections import Counter
from enum import IntFlag, auto

import numpy as np
import pyarrow as pa

from lossaudit.loaders.columns.buffers import codes_of, flags, view
from lossaudit.spec.array_types import Bools, Floats, Ints
from lossaudit.spec.catalogue import columns


class Trait(IntFlag):
    # True and false are words too.
    WORD = auto()
    LIST = auto()
    POSITIVE = auto()
    NEGATIVE = auto()
    ZERO = auto()
    FRACTION = auto()
    # Outside [0, 1] by more than rounding; for a list, in some entry.
    OUTLYING = auto()


_COMBINATIONS = 2 ** len(Trait)


def count_traits(prediction: pa.Array, models: pa.DictionaryArray) -> Counter[tuple[str, Trait]]:
    """How many rows of each model have each trait."""
    names = models.dictionary.to_pylist()
    cells = _traits(prediction) if len(names) == 1 else view(models.indices) * _COMBINATIONS + _traits(prediction)
    rows = np.bincount(cells)
    counts: Counter[tuple[str, Trait]] = Counter()
    for cell in np.flatnonzero(rows).tolist():
        model, traits = divmod(cell, _COMBINATIONS)
        counts.update({(names[model], trait): int(rows[cell]) for trait in Trait(traits)})
    return counts


def are_fractions(numbers: Floats) -> Bools:
    return np.floor(numbers) < numbers


def _traits(column: pa.Array) -> Ints:
    if pa.types.is_boolean(column.type):
        return _where(flags(column.is_valid()), Trait.WORD)
    if columns.holds_lists(column):
        outlying = _where(columns.outlying_entries(column) != 0, Trait.OUTLYING)
        return _where(flags(column.is_valid()), Trait.LIST) | outlying
    if pa.types.is_large_string(column.type):
        encoded = column.dictionary_encode()
        return np.append(_traits_of_numbers(encoded.dictionary), np.uint8(0))[codes_of(encoded)]
    return _traits_of_numbers(column)


def _traits_of_numbers(column: pa.Array) -> Ints:
    numbers, words = columns.numbers_and_words(column)
    return (
        _where(words, Trait.WORD)
        | _where(numbers > 0, Trait.POSITIVE)
        | _where(numbers < 0, Trait.NEGATIVE)
        | _where(numbers == 0, Trait.ZERO)
        | _where(are_fractions(numbers), Trait.FRACTION)
        | _where(columns.beyond_unit_interval(numbers, column), Trait.OUTLYING)
    )


def _where(rows: Bools, trait: Trait) -> Ints:
    return rows * np.uint8(trait)
