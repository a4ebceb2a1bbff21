"""From paths, folders, patterns and URLs to a sorted list of files.

A file that is reached twice is read once. A search reads names that start with `_`. It passes over hidden names, and
formats that no loader reads, and says so. It leaves out the output folder, any `audit.json` and the folders of tools
with no mention.
"""

import glob
import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

from lossaudit.errors import AuditError, suggestion
from lossaudit.loaders.files.file import File, reading, split_name, stamp_of, stamp_of_info
from lossaudit.loaders.files.hidden import is_bookkeeping, is_hidden
from lossaudit.loaders.files.urls import Url, is_url, redact
from lossaudit.loaders.files.versioned import current_files
from lossaudit.spec.files import shown_path
from lossaudit.words import listed

_REPORTS = ("audit.json", "changes.parquet")
# Tables that no built-in loader reads. A search finds them so that the audit can say that it left them out.
_OTHER_TABLES = {".avro", ".ods", ".orc", ".xls", ".zip"}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_WILDCARD = re.compile(r"[*?\[]")


@dataclass
class Search:
    suffixes: Collection[str]
    model: str | None
    # The names of the hidden files and folders that it met, and that could hold results.
    hidden: set[str] = field(default_factory=set)

    def wants(self, name: str) -> bool:
        suffix = split_name(name)[1]
        return name not in _REPORTS and (suffix in self.suffixes or suffix in _OTHER_TABLES)

    def enters(self, parts: Sequence[str], is_folder: bool, typed: Collection[str] = ()) -> bool:
        """Whether no part of a path is hidden, apart from those that the user typed."""
        for depth, name in enumerate(parts, 1):
            holds_more = is_folder or depth < len(parts)
            if name not in typed and is_hidden(name, holds_more):
                if not is_bookkeeping(name, holds_more) and (is_folder or self.wants(parts[-1])):
                    self.hidden.add(name)
                return False
        return True


def split_model(text: str) -> tuple[str | None, str]:
    """NAME=PATH as its two parts, unless the whole is a path."""
    name, _, path = text.partition("=")
    if not name or not path or is_url(text) or os.path.lexists(text) or any(glob.iglob(text, recursive=True)):
        return None, text
    return name, path


def find_files(
    text: str, folder: Path, suffixes: Collection[str], model: str | None, skip: Path | None, notes: list[str]
) -> list[File]:
    """The file that `text` names, or those with one of these suffixes that it holds or matches."""
    if not text.strip() or "\0" in text:
        raise AuditError(f"{text!r}: is no name of a file or folder.")
    search = Search(suffixes, model)
    if is_url(text):
        url = Url(text)
        shown, files = str(url), list(_remote_files(url, search))
    else:
        shown, files = redact(shown_path(folder / text)), list(_local_files(text, folder, search, skip))
    hidden = f"Passed over {listed(sorted(search.hidden))}: hidden. Give the path itself to audit it."
    if not files:
        looked = hidden if search.hidden else f"Looked for {', '.join(sorted(suffixes))}."
        raise AuditError(f"{shown}: holds no file to audit. {looked}")
    if search.hidden:
        notes.append(hidden)
    return sorted(current_files(files, notes), key=lambda file: _natural_order(file.path))


def _natural_order(path: str) -> list[tuple[int | str, str]]:
    """part-2 comes before part-10, which matters where rows are paired by position."""
    return [(int(run) if at % 2 else run, run) for at, run in enumerate(re.split(r"([0-9]+)", path))]


def _partitions(path: str) -> tuple[tuple[str, str | None], ...]:
    pairs = (folder.partition("=") for folder in path.replace(os.sep, "/").split("/")[:-1])
    found = {unquote(key): None if value == _HIVE_NULL else unquote(value) for key, is_set, value in pairs if is_set}
    return tuple(found.items())


def _local_files(text: str, folder: Path, search: Search, skip: Path | None) -> Iterator[File]:
    text = text if os.path.lexists(folder / text) else os.path.expanduser(text)
    exact = os.path.lexists(folder / text)
    matches = [text] if exact else glob.glob(text, root_dir=folder, recursive=True, include_hidden=True)
    if not matches:
        raise AuditError(_not_found(folder / text))
    # The output folder is searched only where the pattern itself starts in it.
    output = None if skip is None else os.path.join(os.path.abspath(skip), "")
    output = None if output and os.path.abspath(folder / text).startswith(output) else output
    real_folders: dict[str, tuple[str, str]] = {}
    for match in matches:
        is_folder = (folder / match).is_dir()
        named = exact and not is_folder
        is_output = output and os.path.join(os.path.abspath(folder / match), "").startswith(output)
        if not exact and (is_output or not search.enters(Path(match).parts, is_folder, Path(text).parts)):
            continue
        for typed in _walk(match, folder, search, skip) if is_folder else [match]:
            parent, name = os.path.split(typed)
            if named or search.wants(name):
                if parent not in real_folders:
                    real_folders[parent] = os.path.realpath(folder / parent), shown_path(folder / parent)
                real, shown = real_folders[parent]
                path, shown = os.path.join(real, name), name if shown == "." else f"{shown}/{name}"
                with reading(shown):
                    yield File(path, shown, stamp_of(path), None, named, search.model, _partitions(typed))


def _walk(top: str, folder: Path, search: Search, skip: Path | None) -> Iterator[str]:
    """Every file below `top`, following links once and leaving out what is hidden and the audit's output."""
    seen = {os.path.realpath(skip)} - {os.path.realpath(folder / top)} if skip else set()
    pending = [top]
    while pending:
        current = pending.pop()
        if (real := os.path.realpath(folder / current)) in seen:
            continue
        seen.add(real)
        with reading(shown_path(folder / current)):
            entries = sorted(os.scandir(real), key=lambda entry: entry.name, reverse=True)
        for entry in entries:
            if not search.enters([entry.name], entry.is_dir()):
                continue
            if entry.is_dir():
                pending.append(os.path.join(current, entry.name))
            else:
                yield os.path.join(current, entry.name)


def _not_found(path: Path) -> str:
    shown = redact(shown_path(path))
    if _WILDCARD.search(str(path)):
        return f"{shown}: no file matches this pattern."
    try:
        nearest = suggestion(path.name, sorted(os.listdir(path.parent)))
    except (OSError, ValueError):
        nearest = ""
    return f"{shown}: there is no such file or folder. {nearest if nearest.endswith('?') else ''}".strip()


def _remote_files(url: Url, search: Search) -> Iterator[File]:
    from pyarrow.fs import FileSelector, FileType

    with reading(str(url)):
        try:
            filesystem, path = url.connect()
        except ImportError as error:
            raise AuditError(f"{url}: needs a package that is not installed: {redact(str(error))}") from None
        except ValueError:
            # The library's own words may quote a part of the URL.
            raise AuditError(
                f"{url}: is no URL that can be read. Use s3://, gs://, abfs://, hdfs://, hf:// or fsspec+SCHEME://."
            ) from None
        path = path.rstrip("/")
        info = filesystem.get_file_info(path)
        if info.is_file:
            yield File(path, str(url), stamp_of_info(info), filesystem, True, search.model, _partitions(path))
            return
        wildcard = _WILDCARD.search(path) if info.type == FileType.NotFound else None
        if info.type == FileType.NotFound and not wildcard:
            raise AuditError(f"{url}: there is no such file or folder.")
        top = path[: wildcard.start()].rpartition("/")[0] if wildcard else path
        pattern = path[len(top) + 1 :].split("/") if wildcard else []
        shown_top = str(url).rstrip("/").rsplit("/", len(pattern))[0]
        for info in filesystem.get_file_info(FileSelector(top, recursive=True)):
            below = info.path[len(top) + 1 :]
            parts = below.split("/")
            wanted = info.is_file and search.wants(parts[-1]) and _matches(parts, pattern)
            if wanted and search.enters(parts, False, pattern):
                stamp, partitions = stamp_of_info(info), _partitions(info.path)
                yield File(info.path, f"{shown_top}/{below}", stamp, filesystem, False, search.model, partitions)


def _matches(parts: list[str], pattern: list[str]) -> bool:
    """Whether a path, or a folder above it, matches a pattern in which ** is any number of folders."""
    if not pattern or not parts:
        return not pattern
    if pattern[0] == "**":
        return any(_matches(parts[start:], pattern[1:]) for start in range(len(parts)))
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])
