"""Reads each block in the context of the headings and the line that introduce it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lossaudit.documents.blocks import Block, Paragraph, Table
from lossaudit.documents.context import Context
from lossaudit.documents.layout import find_spots
from lossaudit.documents.names import Names
from lossaudit.documents.sentences import SentenceReader
from lossaudit.documents.statement import Statement
from lossaudit.documents.tables import ReadTable

_CAPTION = re.compile(r"(?:table|tab\.) ?\w{0,4}[.:]", re.IGNORECASE)
_POINTER = re.compile(r"\b(?:below|following|follows?|(?:this|the) table)\b", re.IGNORECASE)
_NOTE_LENGTH = 600


def read_blocks(blocks: Sequence[Block], names: Names, root: Context) -> Iterator[Statement | ReadTable]:
    sections = [(0, root)]
    # The context under the last line that introduced a list, a table or a paragraph.
    introduced: Context | None = None
    for index, block in enumerate(blocks):
        before, section = _prose(blocks, index - 1), sections[-1][1]
        if isinstance(block, Table):
            yield _table(block, names, introduced or section, before, _prose(blocks, index + 1))
            introduced = None
        elif block.role == "heading":
            while sections[-1][0] >= block.level:
                sections.pop()
            outer, introduced = sections[-1][1], None
            yield from (found for found in SentenceReader(names, outer).statements(block) if found.claims)
            sections.append((block.level, outer.under(str(block.text), names)))
        else:
            is_item = block.role == "item"
            context = introduced if introduced and (is_item or before.endswith(":")) else section
            yield from SentenceReader(names, context).statements(block)
            before_table = index + 1 < len(blocks) and isinstance(blocks[index + 1], Table)
            if title := _introduction(str(block.text), before_table=before_table and not is_item):
                introduced = section.under(title, names)
                introduced = replace(introduced, unreal=introduced.unreal or (context.unreal if is_item else None))
            elif not is_item:
                introduced = None


def _introduction(text: str, *, before_table: bool) -> str | None:
    """The part of a paragraph that says what follows it."""
    if before_table and (_CAPTION.match(text) or (len(text) < 80 and not text.endswith("."))):
        return text
    last = text.rpartition(". ")[2]
    return last if text.endswith(":") or (before_table and _POINTER.search(last)) else None


def _table(table: Table, names: Names, context: Context, before: str, after: str) -> ReadTable:
    if caption := table.caption or (after if _CAPTION.match(after) and not _CAPTION.match(before) else ""):
        context = context.under(caption, names)
    notes = ". ".join([table.caption, before[-_NOTE_LENGTH:], after[:_NOTE_LENGTH]])
    return ReadTable(names, context, find_spots(table, names), notes)


def _prose(blocks: Sequence[Block], index: int) -> str:
    block = blocks[index] if 0 <= index < len(blocks) else None
    return str(block.text) if isinstance(block, Paragraph) and block.role != "heading" else ""
