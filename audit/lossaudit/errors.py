"""The one error that users see: the audit could not be done."""

from collections.abc import Iterable
from difflib import get_close_matches

_NAMES_LISTED = 12


class AuditError(Exception):
    """Bad input or a broken environment. The message names the file, the place and the cause."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists the known ones."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    names = list(by_folded.values())
    more = f" and {len(names) - _NAMES_LISTED} more" if len(names) > _NAMES_LISTED else ""
    return f"Known: {', '.join(map(repr, names[:_NAMES_LISTED]))}{more}." if names else "None is known."
