"""A Parquet column that several files store alike is decoded once, and one that only looks alike is not."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from lossaudit.loaders import open_dataset
from lossaudit.loaders.dataset import Request
from lossaudit.loaders.formats import equal_chunks, parquet
from lossaudit.spec.declaration import Declaration

SIZE = 400
IN_ORDER = np.arange(SIZE)
SWAPPED = np.r_[0, 2, 1, 3:SIZE]


@pytest.fixture(autouse=True)
def decoded(monkeypatch):
    """How many times each column was decoded."""
    counts, decode = Counter(), parquet.RowGroups._decode
    monkeypatch.setattr(parquet, "_SHARED_ROWS", 1)
    monkeypatch.setattr(
        parquet.RowGroups, "_decode", lambda self, reader, names: counts.update(names) or decode(self, reader, names)
    )
    return counts


def pieces_of(folder, ids_by_model, **options):
    for model, ids in ids_by_model.items():
        rows = pd.DataFrame({"model": model, "id": ids, "zero_one": 0.0})
        rows.to_parquet(folder / f"{model}.parquet", compression=None, **options)
    return open_dataset(Declaration.model_validate({"losses": {"zero_one": {}}}), folder).pieces


def ids_of(pieces):
    return [batch.labels["id"].to_pylist() for piece in pieces for batch in piece.read(Request(labels=("id",)))]


@pytest.mark.parametrize("options", [{}, {"row_group_size": 150}, {"write_statistics": False}])
@pytest.mark.parametrize("ids", [IN_ORDER, [f"q{each}" for each in IN_ORDER]])
def test_equal_ids_are_decoded_once(ids, options, tmp_path, decoded):
    pieces = pieces_of(tmp_path, dict.fromkeys("abc", ids), **options)
    decoded.clear()
    assert ids_of(pieces) == [list(ids)] * 3
    assert decoded["id"] <= 1


@pytest.mark.parametrize("options", [{}, {"row_group_size": 150}, {"use_dictionary": False}])
def test_the_same_ids_in_another_order_stay_in_that_order(options, tmp_path):
    ids = {"a": IN_ORDER, "b": SWAPPED, "c": IN_ORDER, "d": IN_ORDER}
    pieces = pieces_of(tmp_path, ids, **options)
    assert all(piece.part.chunks["id"].has_lookalikes for piece in pieces)
    assert ids_of(pieces) == [each.tolist() for each in ids.values()]


def test_the_same_bytes_in_another_type_are_other_ids(tmp_path):
    signed = (IN_ORDER - 5).astype(np.int32)
    pieces = pieces_of(tmp_path, {"a": signed, "b": signed.view(np.uint32)}, write_statistics=False)
    assert ids_of(pieces) == [signed.tolist(), signed.view(np.uint32).tolist()]


def test_nothing_is_held_past_the_limit(tmp_path, decoded, monkeypatch):
    monkeypatch.setattr(equal_chunks, "_MOST_BYTES", 100)
    pieces = pieces_of(tmp_path, dict.fromkeys("abc", IN_ORDER))
    decoded.clear()
    ids_of(pieces)
    assert decoded["id"] == 3


def test_a_piece_can_be_sent_to_a_worker(tmp_path):
    pieces = pieces_of(tmp_path, dict.fromkeys("ab", IN_ORDER))
    assert ids_of(pickle.loads(pickle.dumps(pieces))) == ids_of(pieces)
