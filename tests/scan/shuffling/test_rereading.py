"""Ordered Parquet files are read again for each pass, and never go to the temporary file."""

import tempfile
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import lossaudit
from lossaudit.loaders.formats.parquet import RowGroups
from lossaudit.scan.executors import local, scanner
from lossaudit.scan.shuffling import shuffle
from lossaudit.scan.shuffling.rereading import Rereading
from support import audit, claim, rules_of

SIZE = 3000
LOSSES = {"zero_one": {}, "cost": {}}
CLAIMS = claim("better", "a", "b"), claim("best", "c", loss="cost", id="best")


def save(folder, change=lambda rows: rows, first_id=0):
    rng = np.random.default_rng(0)
    for model in "abc":
        rows = pd.DataFrame({"model": model, "id": first_id + np.arange(SIZE), "cost": rng.random(SIZE)})
        rows = rows.assign(zero_one=1.0 * (rng.random(SIZE) < 0.3), part=np.where(rows.id % 3, "x", "y"))
        change(rows.assign(shop=rows.id % 50)).to_parquet(folder / f"{model}.parquet", row_group_size=1000)
    return folder


def figures(report):
    standings = [own for loss in report.losses.values() for own in loss.models.values()]
    of_claims = [each for judged in report.claims for each in (judged.estimate, *judged.interval)]
    return [*(each for own in standings for each in (own.n, own.risk, *own.interval)), *of_claims]


@pytest.fixture
def spills(monkeypatch):
    """With no room in memory. Has an entry for each temporary file that is opened."""
    opened, open_file = [], tempfile.TemporaryFile
    monkeypatch.setattr(scanner, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr(scanner, "SPLIT_ROWS", 500)
    monkeypatch.setattr(shuffle, "SHORTEST_STRETCH", 20)
    monkeypatch.setattr("lossaudit.loaders.formats.parquet._SMALL_ROWS", 500)
    monkeypatch.setattr(local, "MEMORY_BYTES", 0)
    monkeypatch.setattr(local, "HEADROOM_BYTES", 0)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **options: opened.append(1) or open_file(**options))
    return opened


def with_one_model_shuffled(rows):
    return rows.sample(frac=1, random_state=0) if rows.model[0] == "b" else rows


@pytest.mark.parametrize(
    ("change", "data", "first_id", "must_spill"),
    [
        (lambda rows: rows, {}, 0, False),
        (lambda rows: rows, {}, -1234, False),
        (lambda rows: rows, {"slices": ["part"]}, 10**12, False),
        (lambda rows: rows.drop(range(1200, 1300)) if rows.model[0] == "b" else rows, {}, 0, False),
        (lambda rows: rows.assign(part=np.where(rows.id % 1000 < 800, "x", "y")), {"where": {"part": "x"}}, 0, False),
        (lambda rows: rows.astype({"cost": "float32"}), {}, 0, False),
        (lambda rows: rows.astype({"cost": str}), {}, 0, False),
        (lambda rows: rows.assign(lost=rows.id % 97 == 0), {"failed": "lost", "missing": "drop"}, 0, False),
        (lambda rows: rows.assign(p=1.0 + rows.id % 3), {"weight": "p"}, 0, False),
        (lambda rows: rows, {"cluster": "shop"}, 0, True),
        (with_one_model_shuffled, {}, 0, True),
    ],
)
def test_the_figures_are_those_of_rows_in_memory(change, data, first_id, must_spill, tmp_path, request):
    expected = figures(audit(save(tmp_path, change, first_id), LOSSES, *CLAIMS, data=data))
    opened = request.getfixturevalue("spills")
    assert figures(audit(tmp_path, LOSSES, *CLAIMS, data=data)) == pytest.approx(expected, rel=1e-4)
    assert bool(opened) == must_spill


def test_row_groups_that_are_not_joined_are_read_again_alike(tmp_path, spills, monkeypatch):
    monkeypatch.setattr(scanner, "SPLIT_ROWS", 2500)
    expected = figures(audit(save(tmp_path), LOSSES, *CLAIMS))
    monkeypatch.setattr(shuffle, "_ORDERED_SPLIT_ROWS", 500)
    assert figures(audit(tmp_path, LOSSES, *CLAIMS)) == pytest.approx(expected, rel=1e-12)
    assert not spills


def test_row_groups_too_large_to_hold_go_to_disk(tmp_path, spills, monkeypatch):
    expected = figures(audit(save(tmp_path), LOSSES, *CLAIMS))
    monkeypatch.setattr(local, "REREAD_BYTES", 10_000)
    assert figures(audit(tmp_path, LOSSES, *CLAIMS)) == expected
    assert spills


def test_a_file_that_changes_between_passes_is_refused(tmp_path, spills, monkeypatch):
    def changing(self):
        save(tmp_path, lambda rows: rows.head(2500))
        return 0

    monkeypatch.setattr(Rereading, "most_bytes_held", changing)
    with pytest.raises(lossaudit.AuditError, match="changed during the audit"):
        audit(save(tmp_path), LOSSES, *CLAIMS)


@pytest.fixture
def columns_read(monkeypatch):
    """How many times each column was asked of a row group."""
    asked, read = Counter(), RowGroups.read
    monkeypatch.setattr(RowGroups, "read", lambda self, names, *rest: asked.update(names) or read(self, names, *rest))
    return asked


def test_each_loss_is_read_only_for_the_passes_that_need_it(tmp_path, spills, columns_read):
    sure = claim("no-worse", "a", "b", margin=0.5), claim("at-most", "c", loss="cost", value=0.9, id="cheap")
    assert audit(save(tmp_path), LOSSES, *sure).passed
    row_groups = 9
    assert {name: columns_read[name] // row_groups for name in LOSSES} == {"zero_one": 1, "cost": 2}


def test_rounding_to_float32_is_noticed_in_every_file(tmp_path, spills):
    def rounded_in_the_last(rows):
        rows = rows.assign(cost=0.1)
        return rows.astype({"cost": "float32"}) if rows.model[0] == "c" else rows

    report = audit(save(tmp_path, rounded_in_the_last), {"cost": {"bounds": [0, 0.1]}})
    assert "loss-out-of-bounds" not in rules_of(report)


@pytest.mark.parametrize("is_lost", [False, True])
def test_an_empty_slice_label_counts_only_beside_a_result(is_lost, tmp_path, request):
    def with_a_hole(rows):
        if rows.model[0] == "c":
            rows.loc[2500, ["part", *(LOSSES if is_lost else ())]] = None
        return rows

    def interval():
        within = claim("better", "a", "b", where={"part": "x"})
        return audit(tmp_path, LOSSES, within, data={"slices": ["part"]}).claims[0].interval

    save(tmp_path, with_a_hole)
    expected = interval()
    request.getfixturevalue("spills")
    assert interval() == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("losses", "claimed"),
    [
        ({"twice": {"source": "computed", "derived_from": "cost", "scale": 2}}, {"loss": "twice"}),
        (
            {
                "human": {"labelled": "at-random", "bounds": [0, 1]},
                "cost": {"surrogate_for": "human", "bounds": [0, 1]},
            },
            {"loss": "human"},
        ),
    ],
)
def test_a_pass_reads_the_losses_that_its_own_are_made_from(losses, claimed, tmp_path, request):
    save(tmp_path, lambda rows: rows.assign(human=rows.cost.round(1).where(rows.id % 10 == 0)))
    losses = {"zero_one": {}, "cost": {"bounds": [0, 1]}} | {
        name: {"higher_is_better": False} | keys for name, keys in losses.items()
    }
    expected = figures(audit(tmp_path, losses, claim("better", "a", "b", **claimed)))
    request.getfixturevalue("spills")
    assert figures(audit(tmp_path, losses, claim("better", "a", "b", **claimed))) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("headroom", [8_000, 10_000, 16_000])
def test_a_block_without_some_losses_is_not_kept(headroom, tmp_path, spills, monkeypatch):
    """The first file has no audited row, so nothing shows early that the rows have a column of labels."""
    monkeypatch.setattr(scanner, "BLOCK_BYTES", 60_000)
    monkeypatch.setattr(local, "HEADROOM_BYTES", headroom)
    rng, ids, errors = np.random.default_rng(0), np.arange(1920), [f"error_{number}" for number in range(10)]
    for place, model in enumerate("abcd"):
        rows = pd.DataFrame({"model": model, "id": ids, "gold": ids % 7, "cost": rng.random(len(ids)) * 0.9})
        rows = rows.assign(**{name: 1.0 * (rng.random(len(ids)) < 0.1 + 0.2 * place) for name in errors})
        rows.assign(cost=rows.cost + 0.01 * place).to_parquet(tmp_path / f"{model}.parquet")
    losses = {"cost": {"bounds": [0, 1]}} | {name: {"kind": "zero_one"} for name in errors}
    claims = [claim("better", "c", "b", loss=name, id=name) for name in errors[:3]]
    report = audit(tmp_path, losses, *claims, data={"models": ["b", "c", "d"], "same": "gold"})
    assert [each.verdict for each in report.claims] == ["contradicted"] * 3
