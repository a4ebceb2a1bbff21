"""Reads each block in the context of the headings and the line that introduce it."""

import re
from collections.abc import Iterator, Sequence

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
    # The lines that introduce what is being read, each with its depth in lists and the context under it.
    lead_ins: list[tuple[int, Context]] = []
    introduces = False
    for index, block in enumerate(blocks):
        if isinstance(block, Paragraph) and block.role == "heading":
            while sections[-1][0] >= block.level:
                sections.pop()
            outer, lead_ins, introduces = sections[-1][1], [], False
            yield from (found for found in SentenceReader(names, outer).statements(block) if found.claims)
            sections.append((block.level, outer.under(str(block.text), names)))
            continue
        # A line introduces the list below it, or else the one block that follows it.
        depth = block.level if isinstance(block, Paragraph) else 0
        while lead_ins and lead_ins[-1][0] >= depth and not (introduces and not depth):
            lead_ins.pop()
        context, introduces = (lead_ins or sections)[-1][1], False
        if isinstance(block, Table):
            yield _table(block, names, context, _prose(blocks, index - 1), _prose(blocks, index + 1))
            continue
        statements = list(SentenceReader(names, context).statements(block))
        yield from statements
        following = blocks[index + 1] if index + 1 < len(blocks) else None
        is_table = isinstance(following, Table)
        if depth and not is_table and not (isinstance(following, Paragraph) and following.level > depth):
            continue
        if following and (title := _introduction(str(block.text), before_table=is_table, is_result=bool(statements))):
            lead_ins = lead_ins if depth else []
            lead_ins.append((depth, (lead_ins or sections)[-1][1].under(title, names)))
            introduces = True


def _introduction(text: str, *, before_table: bool, is_result: bool) -> str | None:
    """The part of a paragraph that says what follows it."""
    is_title = len(text) < 80 and not text.endswith((".", "!", "?")) and (before_table or not is_result)
    if is_title or (before_table and _CAPTION.match(text)):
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
