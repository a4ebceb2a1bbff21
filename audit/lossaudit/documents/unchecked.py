"""The notes that list what could not be checked. Statements with one reason share a note."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from lossaudit.documents.statement import Statement
from lossaudit.report.model import Finding
from lossaudit.words import clipped, count, listed

# In one document, the reasons past this many share a note.
_SEPARATE = 10
_QUOTED = 3
_QUOTE_LENGTH = 80
_FIX = "use the names of the data or declare aliases, or state it under [[claims]]"


def unchecked_notes(statements: Sequence[Statement]) -> Iterator[Finding]:
    by_file: dict[str, dict[tuple[str, str | None], list[Statement]]] = defaultdict(lambda: defaultdict(list))
    for statement in (each for each in statements if not each.claims):
        by_file[statement.location.file][_shared_reason(statement), statement.fix].append(statement)
    checked = {_place(each) for each in statements if each.claims}
    for by_reason in by_file.values():
        groups = list(by_reason.values())
        separate = len(groups) if len(groups) <= _SEPARATE + 1 else _SEPARATE
        yield from (_note(group, checked) for group in groups[:separate])
        if rest := [statement for group in groups[separate:] for statement in group]:
            yield _note(sorted(rest, key=lambda statement: statement.location.line or 0), checked)


def _place(statement: Statement) -> tuple[object, str]:
    return statement.location, statement.text[:_QUOTE_LENGTH]


def _note(statements: Sequence[Statement], checked: Collection[object]) -> Finding:
    first, kinds = statements[0], {statement.kind for statement in statements}
    lines = list(dict.fromkeys(statement.location.line for statement in statements))
    has_one_reason = len({(_shared_reason(statement), statement.fix) for statement in statements}) == 1
    noun = first.kind if len(kinds) == 1 and first.kind != "metadata" else "statement"
    subject, details = f"the {noun} {_quoted(first)} was", []
    if len(statements) > 1:
        subject = f"{count(len(statements), noun)} ({'line' if len(lines) == 1 else 'lines'} {listed(lines)}) were"
        details = [
            f"line {each.location.line}: {_quoted(each)}" + ("" if has_one_reason else f": {_shared_reason(each)}")
            for each in statements[:_QUOTED]
        ]
    return Finding(
        rule="unchecked-statement",
        severity="note",
        message=f"{subject} not checked"
        + " in full" * all(_place(each) in checked for each in statements)
        + (f": {_shared_reason(first)}" if has_one_reason else ", for various reasons"),
        details=details,
        fix=(first.fix if has_one_reason else None) or _FIX,
        location=first.location,
        evidence={"statements": len(statements), "lines": lines},
    )


def _shared_reason(statement: Statement) -> str:
    """The reason without the statement's own text, so that all unknown rows have the same."""
    return (statement.reason or "").replace(f'"{statement.text}"', "the name")


def _quoted(statement: Statement) -> str:
    text = " ".join(statement.text.split())
    return f'"{clipped(text, _QUOTE_LENGTH)}"'
