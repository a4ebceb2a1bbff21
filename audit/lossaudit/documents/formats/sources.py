"""The files of one document: itself, and what it includes from its own folder.

An included file that is missing or lies outside the folder is status 2 in LaTeX, and elsewhere an unchecked statement.
A LaTeX preamble may name missing files, as it often loads those of the TeX distribution. A file that includes itself
is status 2.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from lossaudit.documents.formats.builder import Builder
from lossaudit.errors import AuditError
from lossaudit.spec import limits
from lossaudit.spec.files import read_text, shown_path

# Each reading is charged a minimum, so that tiny files cannot multiply without bound.
_LEAST_BYTES = 1024


class Sources:
    """Reads the files, and tells the builder which one is being read. `drafts` stand in for files, by real path."""

    def __init__(self, path: Path, drafts: Mapping[Path, str]) -> None:
        self.builder = Builder(shown_path(path))
        self._drafts = drafts
        self._bytes = 0
        self.main_text = self._text(path)
        self._folder = path.parent.resolve()
        self._open = [path.resolve()]

    def _text(self, path: Path) -> str:
        text = read_text(path, limits.DOCUMENT_BYTES)
        text = self._drafts.get(path.resolve(), text)
        self._bytes += max(len(text), _LEAST_BYTES)
        return text

    @contextmanager
    def include(
        self, command: str, line: int, *names: str, nearest_first: bool = False, refuse_outside: bool = False
    ) -> Iterator[str | None]:
        """The text of the first of these files that exists; or None, and then the document lists it as missing.

        A name is tried from the document's folder and then from the including file's, or with `nearest_first` the
        other way round. No file outside the document's folder is ever opened.
        """
        builder = self.builder
        place = f"{builder.file}:{builder.file_line(line)}: {command}"
        folders = [self._folder, self._open[-1].parent][:: -1 if nearest_first else 1]
        try:
            paths = [(folder / name).resolve() for folder in folders for name in names]
            inside = [path for path in paths if path.is_relative_to(self._folder)]
            path = next((path for path in inside if path.is_file()), None)
        except (OSError, ValueError, RuntimeError) as error:
            raise AuditError(f"{place} is no usable path") from error
        why = {}
        if path is None and not set(paths[: len(names)]) <= set(inside):
            if refuse_outside:
                raise AuditError(f"{place} lies outside the document's folder")
            why = {"reason": "it lies outside the document's folder", "fix": "name that file as a document of its own"}
        if path in self._open:
            raise AuditError(f"{place} includes itself")
        if path is None:
            builder.missing(command, line, **why)
            yield None
            return
        text = self._text(path)
        limits.enforce(place, "bytes", self._bytes, limits.DOCUMENT_BYTES)
        limits.enforce(place, "levels of nesting", len(self._open) + 1, limits.NESTING)
        outer = builder.file, builder.file_line
        builder.file, builder.file_line = shown_path(path), lambda line: line
        self._open.append(path)
        yield text
        self._open.pop()
        builder.file, builder.file_line = outer
