"""Counting rows within groups, and positions as ids."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from lossaudit.loaders.columns.buffers import codes_of, from_numpy
from lossaudit.loaders.dataset import Batch, Piece, Request
from lossaudit.spec.array_types import Ints

ROW = "(row)"
_LARGEST_CODE = 2**62


def without(names: Iterable[str], unwanted: Collection[str]) -> tuple[str, ...]:
    return tuple(name for name in dict.fromkeys(names) if name not in unwanted)


def group_numbers(columns: Iterable[pa.Array]) -> Ints:
    """Numbers the distinct combinations of values from 0, in the order of their first rows."""
    groups: Any = 0
    possible = 1
    for column in columns:
        encoded = column.dictionary_encode()
        values = len(encoded.dictionary) + 1
        if possible * values > _LARGEST_CODE:
            groups, possible = _renumbered(groups), len(column)
        groups, possible = groups * values + codes_of(encoded).astype(np.int64) + 1, possible * values
    return _renumbered(groups)


def _renumbered(codes: Ints) -> Ints:
    return codes_of(from_numpy(codes).dictionary_encode()).astype(np.int64)


def first_rows(groups: Ints) -> Ints:
    """The first row of each of the groups that `group_numbers` made."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1))


def occurrences(groups: Ints) -> Ints:
    """For each row, how many earlier rows are in its group."""
    sizes, earlier = np.bincount(groups), np.zeros(len(groups), np.int64)
    if sizes.max() > 1:
        earlier[np.argsort(groups, kind="stable")] = np.arange(len(groups)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return earlier


@dataclass(frozen=True)
class Numbered:
    """Adds each row's position among the rows of its model and repeat."""

    piece: Piece
    repeat: tuple[str, ...]
    before: Mapping[tuple[object, ...], int]

    @property
    def rows(self) -> int:
        return self.piece.rows

    @property
    def is_quick_to_read(self) -> bool:
        return self.piece.is_quick_to_read

    def has_exact_numbers(self, columns: Sequence[str]) -> bool:
        return self.piece.has_exact_numbers(columns)

    def read(self, request: Request) -> Iterator[Batch]:
        seen = Counter(self.before)
        for batch in self.piece.read(replace(request, labels=without([*request.labels, *self.repeat], [ROW]))):
            labels = {**batch.labels, ROW: from_numpy(_positions(batch, self.repeat, seen))}
            yield replace(batch, labels={name: labels[name] for name in request.labels})


def _positions(batch: Batch, repeat: Sequence[str], seen: Counter[tuple[object, ...]]) -> Ints:
    columns = [batch.models, *(batch.labels[name] for name in repeat)]
    groups = group_numbers(columns)
    earlier = occurrences(groups)
    firsts = from_numpy(first_rows(groups))
    keys = list(zip(*(column.take(firsts).to_pylist() for column in columns), strict=True))
    starts = np.array([seen[key] for key in keys], np.int64)
    seen.update(dict(zip(keys, np.bincount(groups).tolist(), strict=True)))
    return starts[groups] + earlier


def by_position(pieces: Sequence[Piece], repeat: str | None) -> list[Piece]:
    """Counts each piece's rows by model first, so that the pieces can then be read in any order."""
    repeats = (repeat,) if repeat else ()
    seen: Counter[tuple[object, ...]] = Counter()
    numbered: list[Piece] = []
    for piece in pieces:
        numbered.append(Numbered(piece, repeats, dict(seen)))
        for batch in piece.read(Request(labels=repeats)) if piece is not pieces[-1] else ():
            _positions(batch, repeats, seen)
    return numbered
