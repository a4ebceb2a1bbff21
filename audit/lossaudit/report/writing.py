"""Writes files so that a reader never sees half of one.

After Ctrl-C or SIGTERM, each file is the earlier one or the new one. SIGKILL may leave a hidden draft, which the next
audit removes. Two audits with one folder write in turn, where the file system can lock a folder.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from lossaudit.errors import AuditError
from lossaudit.report import interrupts
from lossaudit.spec.files import shown_path

_DRAFT = re.compile(r"\.(.+)\.[0-9a-f]{16}\.tmp")


def write_whole(folder: Path, texts: Mapping[str, str | bytes]) -> list[Path]:
    """Write each text under its name. No earlier file is replaced until every new one is whole on disk."""
    drafts = {folder / name: folder / f".{name}.{os.urandom(8).hex()}.tmp" for name in texts}
    interrupts.unfinished.update(drafts.values())
    path = folder
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _sole_writer(folder) as is_alone:
            for leftover in folder.glob(".*.tmp") if is_alone else ():
                if (draft_of := _DRAFT.fullmatch(leftover.name)) and draft_of[1] in texts:
                    interrupts.discard(leftover)
            for path, draft in drafts.items():
                if path.is_dir():
                    raise AuditError(f"{shown_path(path)}: cannot be written: it is a folder")
                with draft.open("xb") as file:
                    text = texts[path.name]
                    file.write(text.encode(errors="replace") if isinstance(text, str) else text)
                    file.flush()
                    os.fsync(file.fileno())
            for path, draft in drafts.items():
                draft.replace(path)
    except OSError as error:
        raise AuditError(f"{shown_path(path)}: cannot be written: {error.strerror}") from error
    finally:
        for draft in drafts.values():
            interrupts.discard(draft)
    return list(drafts)


@contextmanager
def _sole_writer(folder: Path) -> Iterator[bool]:
    """Wait for other audits that write here, so that all files are of one. False where folders cannot be locked."""
    with ExitStack() as held:
        is_alone = False
        with suppress(ImportError, OSError):
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            is_alone = True
        yield is_alone
