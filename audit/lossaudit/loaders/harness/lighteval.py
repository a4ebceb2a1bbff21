"""lighteval: details_TASK_TIME.parquet, with the results_TIME.json of the same run.

The results file is looked for beside the details and in the `results/` tree. A hash of the query must agree between
models. `quiz|0` and `quiz|5` are one task, unless a model ran both.
"""

import os
import re
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import pyarrow.parquet as pq

from lossaudit.loaders.files.file import File, reading
from lossaudit.loaders.formats.json_text import read_object
from lossaudit.loaders.harness.aggregates import (
    FROM_LOG_LIKELIHOOD,
    corpus_metric,
    count_of,
    likelihood_loss,
    likelihood_scores,
    segment_of,
    why_no_mean,
)
from lossaudit.loaders.harness.common import STAMP, excerpt, fingerprint, log_reader, number, settings_of, spec_for
from lossaudit.loaders.harness.runs import CorpusSegment, Run, Scored
from lossaudit.spec.declaration import LossSpec

_NAME = re.compile(rf"details_(.+)_({STAMP})")
_SHARES = re.compile(r"(p?q?em|acc|extractive_match|mrr|(\w*pass|maj|avg|recall)@\w+)([_:].*)?")
# lighteval scores the first output against the first reference.
_TEXTS = ("golds", "preds")


@log_reader("lighteval")
def open_details(file: File) -> list[Run] | None:
    if not (named := _NAME.fullmatch(file.stem)):
        return None
    with reading(file.shown, "Parquet"), file.open() as source:
        reader = pq.ParquetFile(source)
        if not {"doc", "metric"} <= set(reader.schema_arrow.names):
            return None
        details = reader.read(["doc.id", "doc.task_name", "doc.query", "metric"], use_threads=False).to_pylist()
    task = (details and details[0]["doc"].get("task_name")) or named[1]
    folders = _model_folders(file, named[2])
    summary = _results_file(file, folders, named[2])
    results = read_object(summary) if summary else {}
    config = results.get("config_tasks", {}).get(task, {})
    described = dict(pair for metric in config.get("metrics") or [] for pair in _described(metric))
    aggregations = {name: aggregation for name, (_, aggregation) in described.items()}
    rows = _rows(details, aggregations, len(config.get("evaluation_splits") or ()) > 1)

    reported = results.get("results", {}).get(task, {})
    general = results.get("config_general", {})
    expected = max(config.get("effective_num_docs") or 0, 0) or None
    complete = len(rows) == (expected or general.get("max_samples") or len(rows))
    losses, logged, not_means, notes = {}, {}, {}, []
    for name in dict.fromkeys(name for detail in details for name in detail["metric"] or {}):
        direction, aggregation = described.get(name, (None, None))
        values, value = [row.scores[name] for row in rows if name in row.scores], number(reported.get(name))
        loss = _loss(name, direction, aggregation, values, value)
        if isinstance(loss, str):
            not_means[name] = loss
        elif loss and aggregation == "chrf":
            losses[name] = loss
            notes.append(f"The logged {name!r} is not checked: lighteval takes it from the first output alone.")
        elif loss:
            losses[name] = loss
            if value is not None and aggregation and complete and len(values) == len(rows):
                logged[name] = value
    model = general.get("model_name") or "/".join(folders) or os.path.basename(os.path.dirname(file.path))
    notes += [] if summary else [f"No results file names the model of {file.shown}, so its folder does: {model!r}."]
    run = Run(model, task, rows, losses, expected, logged, summary, notes, not_means=not_means)
    return [replace(run, settings=_settings(config, general), scenario=re.sub(r"(\|\d+)+$", "", task))]


def _loss(
    name: str, direction: Any, aggregation: Any, values: list[float | None], logged: float | None
) -> LossSpec | str | None:
    """How a metric is audited, or why it is left out. None where its direction is unknown."""
    if values and aggregation in FROM_LOG_LIKELIHOOD:
        loss = likelihood_loss(aggregation)
        return loss if aggregation == "perplexity" else loss.but(per=count_of(name))
    if values and set(values) == {None} and (corpus := corpus_metric(aggregation)):
        return corpus
    return why_no_mean(aggregation, values, logged) or spec_for(name, direction, bool(_SHARES.fullmatch(name)))


def _settings(config: dict[str, Any], general: dict[str, Any]) -> dict[str, str]:
    model = general.get("model_config")
    model = model if isinstance(model, dict) else {}
    generation = model.get("generation_parameters") or {}
    return settings_of(
        {"shots": config.get("num_fewshots"), "task version": config.get("version")}
        | {"generation_size": config.get("generation_size"), "system prompt": model.get("system_prompt")}
        | {key: generation.get(key) for key in ("temperature", "top_p", "top_k", "max_new_tokens")}
    )


def _model_folders(file: File, stamp: str) -> tuple[str, ...]:
    """The model's part of details/MODEL/TIME/."""
    *above, folder = PurePath(file.path).parent.parts
    return tuple(above[len(above) - above[::-1].index("details") :]) if folder == stamp and "details" in above else ()


def _results_file(file: File, folders: tuple[str, ...], stamp: str) -> File | None:
    name = f"results_{stamp}.json"
    return file.beside(name) or file.beside("/".join([*[".."] * (len(folders) + 2), "results", *folders, name]))


def _rows(details: list[dict[str, Any]], aggregations: dict[str, Any], several_splits: bool) -> list[Scored]:
    rows = []
    for detail in details:
        id, question = str(detail["doc"]["id"]), fingerprint(detail["doc"].get("query"))
        scores, segment = _scores(detail["metric"] or {}, aggregations)
        # Ids restart with each split.
        row = Scored(f"{id}/{question}" if several_splits else id, scores, fingerprint=question, segment=segment)
        rows.append(row._replace(question=excerpt(detail["doc"].get("query"))))
    return rows


def _scores(
    metrics: dict[str, Any], aggregations: dict[str, Any]
) -> tuple[dict[str, float | None], CorpusSegment | None]:
    """In place of a score, a corpus metric has an object with what it is computed from."""
    scores: dict[str, float | None] = {}
    segment = None
    for name, stored in metrics.items():
        aggregation, parts = aggregations.get(name), stored if isinstance(stored, dict) else {}
        if aggregation in FROM_LOG_LIKELIHOOD and (likelihood := number(parts.get("logprobs"))) is not None:
            count = None if aggregation == "perplexity" else parts["weights"]
            scores |= likelihood_scores(name, aggregation, likelihood, count)
        elif corpus_metric(aggregation) and (own := segment_of([parts.get(key) and parts[key][:1] for key in _TEXTS])):
            scores[name], segment = None, own
        elif (value := number(stored)) is not None:
            scores[name] = value
    return scores, segment


def _described(metric: dict[str, Any]) -> list[tuple[str, tuple[Any, Any]]]:
    """Each name with its direction and aggregation. A group of metrics gives these by name."""

    def of(name: str, key: str) -> Any:
        return metric[key].get(name) if isinstance(metric.get(key), dict) else metric.get(key)

    names = metric["metric_name"] if isinstance(metric["metric_name"], list) else [metric["metric_name"]]
    return [(name, (of(name, "higher_is_better"), _function_name(of(name, "corpus_level_fn")))) for name in names]


def _function_name(text: Any) -> Any:
    """BLEU with the tokenizer of some language keeps its whole description, and so is not taken for the usual one."""
    if not isinstance(text, str):
        return text
    named = re.match(r"<function (mean) |CorpusLevel\w+\(metric_type=(\w+)(?:, lang=)?\)", text)
    return named[1] or named[2] if named else text
