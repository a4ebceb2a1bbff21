"""Reads a file of any known format into paragraphs and tables. Nothing in it is run or fetched.

- Markdown, which any unknown suffix is taken for, is GitHub's, with HTML, inline math and front matter.
- LaTeX has booktabs, cells that span, captions, inline math, siunitx's numbers and the document's own macros.
  Displayed equations, algorithms and TikZ pictures are skipped.
- reStructuredText has grid, simple, list and CSV tables, raw HTML, and the text of Sphinx's roles, `only` and tabs.
- HTML is what the file shows with no script. Bold may come from a tag, a `style`, a class named `bold`, or a class or
  id in the page's own style sheet.

Code, comments and struck-out text are skipped in all of them.
"""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from lossaudit.documents.formats.blocks import Anchor, Block, Cell, Missing, Paragraph, ParsedDocument, Table, Text
from lossaudit.documents.formats.sources import Sources
from lossaudit.spec.files import format_of

__all__ = ["Anchor", "Block", "Cell", "Missing", "Paragraph", "ParsedDocument", "Table", "Text", "parse_document"]


def parse_document(path: Path, drafts: Mapping[Path, str] | None = None) -> ParsedDocument:
    """The suffix tells the format, and a file with an unknown one is Markdown. `drafts` stand in for files."""
    reader = import_module(f"{__name__}.{format_of(path)}")
    sources = Sources(path, drafts or {})
    return reader.read(sources.main_text, sources)
