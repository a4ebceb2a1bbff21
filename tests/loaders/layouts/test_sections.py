"""A large text file that is read in sections gives the rows, and the errors, of one reading from its start."""

import csv
import gzip
import json
import random
from pathlib import Path

import pytest

from lossaudit import AuditError
from lossaudit.loaders import open_dataset
from lossaudit.loaders.dataset import Request
from lossaudit.loaders.layouts import sections
from lossaudit.spec.declaration import Declaration

AWKWARD = ["plain", "", "a,b", 'said "no"', '"', "two\nlines", "ends\n", "\n\nx\ny\nz\nw\n", 'a\n"b",c\nd\ne\nf', "é"]


def rows_and_pieces(path, section_bytes, monkeypatch, labels=("id", "note"), **data):
    monkeypatch.setattr(sections, "_SECTION_BYTES", section_bytes)
    monkeypatch.setattr(sections, "_WINDOW_BYTES", 300)
    pieces = open_dataset(Declaration.model_validate({"data": data, "losses": {"zero_one": {}}}), path).pieces
    rows = []
    for batch in (batch for piece in pieces for batch in piece.read(Request(labels, ("zero_one",)))):
        columns = [each.to_pylist() for each in (batch.models, *batch.labels.values())]
        rows += zip(*columns, batch.numbers["zero_one"].tolist(), strict=True)
    return rows, len(pieces)


def plain_csv(changes=None):
    lines = dict(enumerate(["model,id,zero_one,note", *(f"a,{row},{row % 2},x" for row in range(300))]))
    Path("t.csv").write_text("\n".join((lines | (changes or {})).values()) + "\n")
    return "t.csv"


@pytest.mark.parametrize("seed", range(24))
def test_quotes_and_line_breaks_never_move_a_row(seed, monkeypatch):
    rng = random.Random(seed)
    delimiter, ending = rng.choice(",;\t"), rng.choice(["\n", "\r\n"])
    notes = [rng.choice(AWKWARD) if rng.random() < 0.3 else "x" for _ in range(300)]
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
    with open("t.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator=ending, quoting=quoting)
        writer.writerows([["model", "note", "id", "zero_one"], *(["a", note, at, 1] for at, note in enumerate(notes))])
    rows, pieces = rows_and_pieces("t.csv", rng.randrange(100, 300), monkeypatch)
    assert pieces > 3
    assert rows == [("a", str(at), note.strip() or None, 1.0) for at, note in enumerate(notes)]


def test_a_stray_quotation_mark_is_text(monkeypatch):
    path = plain_csv({40: 'a,39,1,a 5" disk'})
    rows, pieces = rows_and_pieces(path, 200, monkeypatch)
    assert pieces > 10
    assert (rows, 1) == rows_and_pieces(path, 10**6, monkeypatch)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({200: "a,199,high,x"}, "data row 200"),
        ({200: "a,199,1,x,y"}, "data row 200 has 5 cells"),
        ({200: ",199,1,x"}, "data row 200: is empty"),
        ({100: 'a,99,1,"x'}, "never closed"),
        ({301: "Total,,150,"}, "summary"),
        ({301: "Total,,150,", 302: ",,,\n" * 200}, "summary"),
    ],
)
def test_a_fault_is_named_as_in_a_small_file(changes, words, monkeypatch):
    messages = set()
    for section_bytes in (200, 10**6):
        with pytest.raises(AuditError, match=words) as caught:
            rows_and_pieces(plain_csv(changes), section_bytes, monkeypatch)
        messages.add(str(caught.value))
    assert len(messages) == 1


def test_json_lines_keep_their_rows_and_line_numbers(monkeypatch):
    lines = [json.dumps({"model": "a", "id": row, "zero_one": row % 2, "note": "x\ny"}) for row in range(2000)]
    Path("t.jsonl").write_text("\n".join(lines))
    rows, pieces = rows_and_pieces("t.jsonl", 10**6, monkeypatch)
    assert pieces == 1
    assert rows_and_pieces("t.jsonl", 20_000, monkeypatch) == (rows, 6)
    Path("t.jsonl").write_text("\n".join([*lines[:1900], "{oops", *lines[1900:]]))
    with pytest.raises(AuditError, match="line 1,901"):
        rows_and_pieces("t.jsonl", 20_000, monkeypatch)


def test_a_wide_table_is_read_in_sections(monkeypatch):
    Path("t.csv").write_text("id,a,b\n" + "".join(f"{row},{row % 2},1\n" for row in range(300)))
    (cut, pieces), (whole, _) = (
        rows_and_pieces("t.csv", size, monkeypatch, ("id",), layout="wide") for size in (200, 10**6)
    )
    assert pieces > 5
    assert sorted(cut) == sorted(whole)


def test_a_compressed_file_stays_whole(monkeypatch):
    Path("t.csv.gz").write_bytes(gzip.compress(Path(plain_csv()).read_bytes()))
    rows, pieces = rows_and_pieces("t.csv.gz", 200, monkeypatch)
    assert (len(rows), pieces) == (300, 1)


@pytest.mark.parametrize("section_bytes", [2**14, 10**6])
def test_a_decimal_mark_that_shows_late_holds_for_every_row(section_bytes, monkeypatch):
    monkeypatch.setattr("lossaudit.loaders.formats.delimited._BLOCK_BYTES", 2**12)
    cells = ["7"] * 9000 + ["1,250"] * 2000 + ["0.5"] + ["1,250"] * 2000
    Path("t.csv").write_text("model;id;zero_one\n" + "".join(f"a;{row};{cell}\n" for row, cell in enumerate(cells)))
    rows, _ = rows_and_pieces("t.csv", section_bytes, monkeypatch, ("id",))
    assert [row[-1] for row in rows] == [float(cell.replace(",", "")) for cell in cells]


def test_the_last_row_of_a_section_is_typed_with_the_others(monkeypatch):
    monkeypatch.setattr("lossaudit.loaders.formats.delimited._BLOCK_BYTES", 2**10)
    monkeypatch.setattr(sections, "_SECTION_BYTES", 2**12)
    answers = ["[1]" if row % 8 else "none of them" for row in range(3000)]
    lines = (f"a,{row},1,{answer}\n" for row, answer in enumerate(answers))
    Path("t.csv").write_text("model,id,zero_one,answer\n" + "".join(lines))
    pieces = open_dataset(Declaration.model_validate({"losses": {"zero_one": {}}}), "t.csv").pieces
    batches = [batch for piece in pieces for batch in piece.read(Request((), (), ("answer",)))]
    assert len(pieces) > 5
    assert [answer for batch in batches for answer in batch.stored["answer"].to_pylist()] == answers
