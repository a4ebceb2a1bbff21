"""Cuts a large CSV or JSON Lines file between its rows, so that every thread or Dask worker can read a section."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from lossaudit.errors import AuditError
from lossaudit.loaders.dataset import Batch, Piece, Request
from lossaudit.loaders.files.file import File, reading
from lossaudit.loaders.formats.delimited import DelimitedRows
from lossaudit.loaders.formats.json_lines import JsonLines
from lossaudit.loaders.formats.quoting import Quoting
from lossaudit.loaders.layouts.long import LongPiece
from lossaudit.loaders.layouts.wide import Wide

_SECTION_BYTES = 2**25
_WINDOW_BYTES = 2**18
# A few rows follow each cut, so that the checks of a table's ending see them.
# No cut comes before a byte order mark, which Arrow would drop.
_BEFORE_ROWS = re.compile(rb"\n(?!\xef\xbb\xbf)(?=(?:[^\w\n]*\w.*\n){3})")


@dataclass(frozen=True)
class Section:
    own: LongPiece
    whole: LongPiece
    is_quick_to_read = False

    @property
    def rows(self) -> int:
        return self.own.rows

    def has_exact_numbers(self, columns: Sequence[str]) -> bool:
        return False

    def read(self, request: Request) -> Iterator[Batch]:
        try:
            yield from self.own.read(request)
        except AuditError:
            # Only a reading from the start finds the file's first fault, and the number of its row.
            for _ in self.whole.read(request):
                pass
            raise


def in_sections(piece: Piece) -> list[Piece]:
    """The same rows in the same order. A file that is compressed or in an object store stays whole."""
    if isinstance(piece, Wide):
        return [replace(piece, piece=section) for section in in_sections(piece.piece)]
    if not isinstance(piece, LongPiece) or not isinstance(part := piece.part, DelimitedRows | JsonLines):
        return [piece]
    file = part.file
    if file.size < 2 * _SECTION_BYTES or file.codec or file.filesystem is not None:
        return [piece]
    with reading(file.shown):
        cuts = list(_cuts(part))
    sections: list[Piece] = []
    for start, end in pairwise([0, *cuts, file.size]):
        own = replace(part, file=replace(file, span=(start, end)), rows=max(part.rows * (end - start) // file.size, 1))
        own = replace(own, skip=0) if start and isinstance(own, DelimitedRows) else own
        sections.append(Section(replace(piece, part=own, start=None), piece))
    return sections if cuts else [piece]


def _cuts(part: DelimitedRows | JsonLines) -> Iterator[int]:
    """Places at which a row is certain to start."""
    file, searched, is_outside_quotes = part.file, 0, True
    if isinstance(part, DelimitedRows) and part.quoting is Quoting.BACKSLASH:
        return
    for near in range(_SECTION_BYTES, file.size - _SECTION_BYTES // 2, _SECTION_BYTES):
        if not (found := _BEFORE_ROWS.search(_bytes_at(file, near, near + _WINDOW_BYTES))):
            continue
        cut = near + found.end()
        if isinstance(part, DelimitedRows) and part.quoting is Quoting.DOUBLED:
            if (quote := _last_quote(file, max(searched, part.skip), cut)) is not None:
                # A quote that follows a cell's own text closes the cell or is plain text. Any other may open one.
                is_outside_quotes = _bytes_at(file, quote - 1, quote) not in f'{part.delimiter}"\r\n'.encode()
            searched = cut
        if is_outside_quotes:
            yield cut


def _last_quote(file: File, start: int, end: int) -> int | None:
    for stop in range(end, start, -_WINDOW_BYTES):
        first = max(stop - _WINDOW_BYTES, start)
        if (at := _bytes_at(file, first, stop).rfind(b'"')) >= 0:
            return first + at
    return None


def _bytes_at(file: File, start: int, end: int) -> bytes:
    with file.open() as source:
        found: bytes = source.read_at(min(end, file.size) - start, start)
    return found
