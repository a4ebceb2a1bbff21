import pandas as pd
import pytest

DECLARATION = """\
[data]
paths = ["results.parquet"]

[losses.zero_one]

[[claims]]
id = "clear"
type = "better"
model = "new"
than = "weak"
loss = "zero_one"

[[claims]]
id = "close"
type = "better"
model = "new"
than = "old"
loss = "zero_one"
"""


@pytest.fixture
def project(tmp_path):
    """A folder whose declaration has one supported claim, `clear`, and one that is within noise, `close`."""
    wrong = {"new": range(5), "old": range(5, 11), "weak": range(60)}
    rows = [(model, id, float(id in ids)) for model, ids in wrong.items() for id in range(100)]
    folder = tmp_path / "my project"
    folder.mkdir()
    pd.DataFrame(rows, columns=["model", "id", "zero_one"]).to_parquet(folder / "results.parquet")
    (folder / "lossaudit.toml").write_text(DECLARATION)
    return folder
