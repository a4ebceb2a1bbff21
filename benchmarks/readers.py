"""CPU time of each reader against its library's bare read of the same file: python benchmarks/readers.py

Unless the losses are declared, JSON Lines is first scanned for keys that appear late, as here. CSV and TSV are always
scanned first for the way that they quote. An `.eval` log is read from its summaries, and not its transcripts.
lighteval's rows pass through Python, which a bare Parquet read never does.
"""

import json
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq

from lossaudit.loaders import Request, open_dataset
from lossaudit.spec.declaration import parse_declaration

ROWS = 1_000_000
SAMPLES = 5_000
SMALL_FILES = 2_000
STAMP = "2025-01-01T00-00-00"
TEXT = 'Some "quoted" words, [brackets] and a line break.\n' * 20


def read(path):
    dataset = open_dataset(parse_declaration({}), path)
    request = Request(tuple(dataset.declaration.data.id), tuple(dataset.declaration.losses))
    return sum(len(batch) for piece in dataset.pieces for batch in piece.read(request))


def seconds(function, path):
    start = time.process_time()
    function(path)
    return time.process_time() - start


def bare_parquet(path):
    return pq.ParquetFile(path).read(use_threads=False)


def bare_json(path):
    return json.loads(path.read_bytes())


def tables(folder):
    random = np.random.default_rng(0)
    models = np.repeat([f"model-{number}" for number in range(10)], ROWS // 10)
    losses = {"mse": random.random(ROWS), "acc": random.integers(0, 2, ROWS)}
    frame = pd.DataFrame({"model": models, "id": np.arange(ROWS) % (ROWS // 10), **losses})
    frame.to_parquet(path := folder / "t.parquet")
    yield "Parquet", path, bare_parquet
    (path := folder / "parts").mkdir()
    for part in range(SMALL_FILES):
        frame[100 * part : 100 * (part + 1)].to_parquet(path / f"{part}.parquet", index=False)
    yield f"{SMALL_FILES:,} small Parquet files", path, lambda path: [bare_parquet(file) for file in path.iterdir()]
    frame.to_csv(path := folder / "t.csv", index=False)
    yield "CSV", path, lambda path: pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(use_threads=False))
    frame.to_json(path := folder / "t.jsonl", orient="records", lines=True)
    yield "JSON Lines", path, lambda path: pyarrow.json.read_json(path, pyarrow.json.ReadOptions(use_threads=False))
    frame[: ROWS // 5].to_json(path := folder / "t.json", orient="records")
    yield "JSON array", path, bare_json


def logs(folder):
    numbers = range(SAMPLES)
    lines = [{"doc_id": id, "doc": {"q": TEXT}, "resps": [[TEXT]], "metrics": ["acc"], "acc": 1} for id in numbers]
    (path := folder / f"samples_t_{STAMP}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    yield "lm-evaluation-harness", path, lambda path: [json.loads(line) for line in path.read_bytes().splitlines()]

    header = {"status": "success", "eval": {"task": "t", "model": "m"}}
    summaries = [{"id": id, "input": TEXT, "scores": {"match": {"value": "C"}}} for id in numbers]
    samples = [summary | {"messages": [{"content": TEXT}] * 2} for summary in summaries]
    (path := folder / "log.json").write_text(json.dumps(header | {"samples": samples}))
    yield "Inspect .json", path, bare_json
    with zipfile.ZipFile(path := folder / "log.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        members = {f"samples/{sample['id']}_epoch_1.json": sample for sample in samples}
        for name, value in (members | {"header.json": header, "summaries.json": summaries}).items():
            archive.writestr(name, json.dumps(value))

    def bare_zip(path):
        with zipfile.ZipFile(path) as archive:
            return [json.loads(archive.read(name)) for name in archive.namelist()]

    yield "Inspect .eval", path, bare_zip

    names = [*(f"num_{number}" for number in range(19)), *(f"exact_match@{number}" for number in range(8))]
    figures = dict.fromkeys(("count", "sum", "sum_squared", "min", "max", "mean", "variance", "stddev"), 1)
    stats = [{"name": {"name": name, "split": "test"}, **figures} for name in names]
    (folder / "run_spec.json").write_text(json.dumps({"name": "t", "adapter_spec": {"model": "m"}}))
    entries = [{"instance_id": id, "stats": stats} for id in numbers]
    (path := folder / "per_instance_stats.json").write_text(json.dumps(entries))
    yield "HELM", path, bare_json

    details = [
        {
            "doc": {"id": str(id), "query": f"{id}{TEXT}"},
            "metric": {"acc": 1},
            "model_response": {"text": [f"{id}{TEXT}"]},
        }
        for id in numbers
    ]
    pd.DataFrame(details).to_parquet(path := folder / f"details_t_{STAMP}.parquet")
    yield "lighteval", path, bare_parquet

    result = {"promptIdx": 0, "provider": {"id": "m"}, "prompt": {"label": "p", "raw": TEXT}, "success": True}
    results = [result | {"testIdx": id, "vars": {"q": id}, "response": {"output": TEXT}, "score": 1} for id in numbers]
    (path := folder / "promptfoo.json").write_text(json.dumps({"version": 3, "stats": {}, "results": results}))
    yield "promptfoo", path, bare_json


def main():
    print("| format | lossaudit | bare read | ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        for format, path, bare in (*tables(Path(name)), *logs(Path(name))):
            ours, theirs = np.min([(seconds(read, path), seconds(bare, path)) for _ in range(5)], axis=0)
            print(f"| {format} | {ours:.3f} s | {theirs:.3f} s | {ours / theirs:.1f} |")


if __name__ == "__main__":
    main()
