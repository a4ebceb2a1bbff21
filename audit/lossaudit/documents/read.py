"""Reads a document, or one sentence, into claims."""

from dataclasses import replace
from pathlib import Path

from lossaudit.documents.abbreviations import with_abbreviations
from lossaudit.documents.context import Context
from lossaudit.documents.datasets import in_title, settle_datasets
from lossaudit.documents.formats import parse_document
from lossaudit.documents.names import Names
from lossaudit.documents.outline import Outline
from lossaudit.documents.statement import Statement, shortened
from lossaudit.documents.sweeping import Sweeping
from lossaudit.documents.tables.table import ReadTable, settle_settings, tied_labels
from lossaudit.documents.vocabulary import Vocabulary
from lossaudit.errors import AuditError
from lossaudit.spec import limits
from lossaudit.spec.declaration.models import Requirement
from lossaudit.spec.files import shown_path
from lossaudit.words import listed

_REASONS_SHOWN = 3


def read_document(
    path: Path, vocabulary: Vocabulary, *, loss: str | None = None, require: Requirement = "supported"
) -> list[Statement]:
    """As `read_statements`, but a document in which nothing can be checked is refused."""
    statements = read_statements(path, vocabulary, loss=loss, require=require)
    if not any(statement.claims for statement in statements):
        raise AuditError(_nothing_to_check(shown_path(path), statements, vocabulary))
    return statements


def read_statements(
    path: Path, vocabulary: Vocabulary, *, loss: str | None = None, require: Requirement = "supported"
) -> list[Statement]:
    """Every statement that looks like a result, in the document's order. `loss` is meant where none is named."""
    names, file = Names(vocabulary), shown_path(path)
    context = Context(loss or names.only_loss, is_declared=loss is not None)
    outline = _read(path, names, context)
    tables = [part for part in outline.parts if isinstance(part, ReadTable)]
    own_data = in_title(outline.datasets, outline.title)
    own_data |= {table.context.dataset for table in tables if table.is_confirmed and table.context.dataset}
    settle_settings(tables, own_data)
    statements, claims, sweeping = [], 0, Sweeping(tables, names)
    for part in outline.parts:
        for statement in part.statements() if isinstance(part, ReadTable) else sweeping.settled(part):
            claims += len(statement.claims)
            limits.enforce(file, "claims", claims, limits.CLAIMS)
            if require != "supported":
                statement = replace(statement, claims=[claim.but(require=require) for claim in statement.claims])
            statements.append(statement)
    return settle_datasets(statements, outline.datasets - own_data, " ".join(outline.opening))


def _read(path: Path, names: Names, context: Context) -> Outline:
    document = parse_document(path)
    tables: dict[int, ReadTable] = {}
    Outline(document.blocks, names, context, tables, only_tables=True)
    # Tables and sentences use the labels that any table has tied, also one that stands after them.
    known = tied_labels(tables.values())
    if any(table.lacked(known) for table in tables.values()):
        tables = {place: table for place, table in tables.items() if not table.lacked(known)}
        Outline(document.blocks, names, context, tables, only_tables=True)
    tied = with_abbreviations(document.blocks, Names(names.vocabulary, tied_labels(tables.values())))
    outline = Outline(document.blocks, Names(names.vocabulary, tied), context, tables)
    front_matter = document.front_matter
    outline.opening.append(front_matter)
    if "model-index" in front_matter:
        from lossaudit.documents.tables.model_card import read_model_index

        numbers = read_model_index(front_matter, shown_path(path), names)
        outline.parts.insert(0, ReadTable(names, context, numbers, kind="metadata"))
    return outline


def _known(vocabulary: Vocabulary) -> str:
    return f"Models: {listed(vocabulary.models, 8)}. Losses: {listed(vocabulary.losses, 8)}."


def _nothing_to_check(file: str, statements: list[Statement], vocabulary: Vocabulary) -> str:
    lines = [f"{file}: nothing in it can be checked against the data."]
    for statement in statements[:_REASONS_SHOWN]:
        why = "; ".join(filter(None, [statement.reason, statement.fix]))
        lines.append(f"  {statement.location}: {shortened(statement.text, 80)}: {why}")
    return "\n".join([*lines, _known(vocabulary)])
