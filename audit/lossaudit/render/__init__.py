"""The outputs, all made from the one report object. Each format's libraries load when it is asked for."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from lossaudit.errors import AuditError, suggestion
from lossaudit.files import shown_path

if TYPE_CHECKING:
    from lossaudit.report import Report

FORMATS = {
    "html": "audit.html",
    "json": "audit.json",
    "sarif": "audit.sarif",
    "junit": "audit.xml",
    "markdown": "audit.md",
}


def render(report: Report, format: str) -> str:
    """The report as the text of one of `FORMATS`."""
    if format not in FORMATS:
        raise AuditError(f"unknown format {format!r}. {suggestion(format, FORMATS)}")
    return import_module(f"lossaudit.render.{format}").render(report)


def write_reports(report: Report, folder: Path, formats: Sequence[str]) -> list[Path]:
    """Write one file per format. No earlier report is replaced until every new one is whole on disk."""
    texts = {format: render(report, format) for format in dict.fromkeys(formats)}
    drafts: dict[Path, Path] = {}
    path = folder
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for format, text in texts.items():
            path = folder / FORMATS[format]
            if path.is_dir():
                raise AuditError(f"{shown_path(path)}: cannot be written: it is a folder")
            drafts[path] = path.with_name(f".{path.name}.{os.urandom(8).hex()}.tmp")
            with drafts[path].open("xb") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise AuditError(f"{shown_path(path)}: cannot be written: {error.strerror}") from error
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
    return list(drafts)
