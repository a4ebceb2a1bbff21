"""Times a whole audit beside the scripts that one would write instead: side_by_side.py [OPTIONS] [RUNNER...]

Runners are lossaudit, dask (lossaudit on two local workers), polars and duckdb. They take turns as whole processes,
and each one's fastest run counts. The Polars and DuckDB scripts check bounds and duplicates, pair the rows and give
every pair's t statistic, which is less than an audit does.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from processes import run

FILES = "data/*.parquet"
ROWS_PER_FILE = 4_000_000
DECLARATION = """\
data.paths = ["data"]
losses = {zero_one = {}, log_loss = {surrogate_for = "zero_one"}}
claims = [
    {type = "better", model = "m0", than = "m1", loss = "zero_one", via = "log_loss"},
    {type = "best", model = "m0", loss = "log_loss"},
]
"""


def write(models: int, observations: int, shuffled: bool) -> None:
    """A file for each model with integer ids in order; or all rows in random order, with text ids."""
    import numpy as np
    import polars as pl

    rng, size = np.random.default_rng(7), models * observations
    ease = rng.normal(1, 1.5, observations)
    order = np.arange(size, dtype=np.uint32)
    if shuffled:
        rng.shuffle(order)
    Path("data").mkdir()
    step = ROWS_PER_FILE if shuffled else observations
    for start in range(0, size, step):
        model, ids = np.divmod(order[start : start + step].astype(np.int64), observations)
        margin = ease[ids] + rng.normal(-0.002 * model, 0.8)
        rows = pl.DataFrame(
            {"model": model, "id": ids, "zero_one": 1.0 * (margin <= 0), "log_loss": np.logaddexp(0, -margin)}
        )
        rows = rows.with_columns(model=pl.format("m{}", "model"), id=pl.format("item-{}", "id") if shuffled else "id")
        rows.write_parquet(f"data/{start:012}.parquet", use_pyarrow=True, compression="snappy")
    Path("lossaudit.toml").write_text(DECLARATION)


def t_statistics(wide):
    import numpy as np

    covariance, means = np.cov(wide.T), wide.mean(axis=0)
    variances = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
    return np.subtract.outer(means, means) / np.sqrt(variances / len(wide) + np.eye(len(means)))


def with_polars() -> None:
    import polars as pl

    rows = pl.read_parquet(FILES)
    assert rows.select((pl.col("zero_one").is_between(0, 1) & (pl.col("log_loss") >= 0)).all()).item()
    wide = rows.pivot(on="model", index="id", values=["zero_one", "log_loss"])
    for loss in ("zero_one", "log_loss"):
        t_statistics(wide.select(pl.selectors.starts_with(loss)).to_numpy())


def with_duckdb() -> None:
    import duckdb
    import numpy as np

    check = f"select model, bool_and(zero_one between 0 and 1 and log_loss >= 0) from '{FILES}' group by model"
    within_bounds = dict(duckdb.execute(check).fetchall())
    assert all(within_bounds.values())
    losses = ("zero_one", "log_loss")
    cells = [
        f"any_value({loss}) filter (model = '{model}') as {loss}_{model}" for loss in losses for model in within_bounds
    ]
    wide = duckdb.execute(f"select count(*) as rows, {', '.join(cells)} from '{FILES}' group by id").fetchnumpy()
    assert (wide["rows"] == len(within_bounds)).all()
    for loss in losses:
        t_statistics(np.stack([wide[f"{loss}_{model}"] for model in within_bounds], axis=1))


@contextmanager
def two_workers(folder: Path) -> Iterator[str]:
    from distributed import Client

    dask, found = Path(sys.executable).with_name("dask"), folder / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", found]
    worker = [dask, "worker", *local, "--nthreads", "1", "--no-nanny", "--local-directory", folder]
    commands = [[dask, "scheduler", *local, "--port", "0"], worker, worker]
    processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    try:
        with Client(scheduler_file=str(found)) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads(found.read_text())["address"]
    finally:
        for process in processes:
            process.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runners", nargs="*", default=["lossaudit", "polars", "duckdb"], metavar="RUNNER")
    parser.add_argument("--models", type=int, default=20)
    parser.add_argument("--observations", type=int, default=1_000_000)
    parser.add_argument("--shuffled", action="store_true")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--be", choices=["writer", "polars", "duckdb"], help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.be == "writer":
        return write(args.models, args.observations, args.shuffled)
    if args.be:
        return {"polars": with_polars, "duckdb": with_duckdb}[args.be]()

    this = [sys.executable, str(Path(__file__).resolve()), *sys.argv[1:], "--be"]
    audit = [sys.executable, "-m", "lossaudit", "check", "--format", "json"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        subprocess.run([*this, "writer"], cwd=folder, check=True)
        with two_workers(folder) if "dask" in args.runners else nullcontext("") as address:
            commands = {"lossaudit": audit, "dask": [*audit, "--scheduler", address]}
            rounds = [
                [run(commands.get(name, [*this, name]), folder) for name in args.runners] for _ in range(args.runs)
            ]
    fastest = [min(runs).seconds for runs in zip(*rounds, strict=True)]
    for name, seconds, runs in zip(args.runners, fastest, zip(*rounds, strict=True), strict=True):
        print(f"{name:10} {seconds:7.2f} s {max(each.mib for each in runs):6.0f} MiB {seconds / fastest[0]:6.2f} ×")
    return None


if __name__ == "__main__":
    main()
