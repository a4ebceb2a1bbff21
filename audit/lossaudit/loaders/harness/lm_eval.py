"""lm-evaluation-harness: samples_TASK_TIME.jsonl, with the results_TIME.json beside it.

The logged sample count is `expected_observations`, so a samples file that was cut short is reported. With no results
file, the folder names the model. A score in percent is named like `em,percent` if another task has it in [0, 1].
"""

import glob
import os
import re
from collections import Counter
from dataclasses import replace
from typing import Any

from lossaudit.loaders.files.file import File
from lossaudit.loaders.formats.json_text import read_lines, read_object
from lossaudit.loaders.harness.aggregates import (
    FROM_LOG_LIKELIHOOD,
    corpus_metric,
    count_of,
    likelihood_loss,
    likelihood_scores,
    segment_of,
    why_no_mean,
)
from lossaudit.loaders.harness.common import PERCENT, SHARE, STAMP, excerpt, log_reader, number, settings_of, spec_for
from lossaudit.loaders.harness.runs import CorpusSegment, Run, Scored
from lossaudit.spec.declaration import LossSpec

_NAME = re.compile(rf"samples_(.+)_({STAMP})")
_SHARES = re.compile(r"acc(_norm|_bytes|_mutual_info)?|(prompt|inst)_level_(strict|loose)_acc|em|math_verify")
_DEFAULT_AGGREGATIONS = {
    "perplexity": "perplexity",
    "word_perplexity": "weighted_perplexity",
    "byte_perplexity": "weighted_perplexity",
    "bits_per_byte": "bits_per_byte",
    "bypass": "bypass",
    "bleu": "bleu",
    "chrf": "chrf",
    "brier_score": "brier_score",
}
_QUESTION_KEYS = ("question", "Question", "query", "problem", "prompt", "input", "text", "sentence")
# What a filter gives where it finds no answer.
_NO_ANSWERS = ([None], ["[invalid]"], [["[invalid]"]])


@log_reader("lm-evaluation-harness")
def open_samples(file: File) -> list[Run] | None:
    if not (named := _NAME.fullmatch(file.stem)):
        return None
    task, stamp = named.groups()
    summary = _results_file(file, stamp)
    results = read_object(summary) if summary else {}
    config, reported = results.get("configs", {}).get(task, {}), results.get("results", {}).get(task, {})
    listed = config.get("metric_list") or []
    stated = {entry["metric"]: entry["aggregation"] for entry in listed if entry.get("aggregation")}
    aggregations = _DEFAULT_AGGREGATIONS | stated
    rows, found = _rows(file, aggregations, _filters(config, reported))

    directions = {entry["metric"]: entry.get("higher_is_better") for entry in listed}
    directions |= results.get("higher_is_better", {}).get(task) or {}
    expected = results.get("n-samples", {}).get(task, {}).get("effective")
    losses, logged, not_means, notes = {}, {}, {}, []
    for name, (metric, filter) in found.items():
        aggregation, given = aggregations.get(metric, "mean"), [row.scores for row in rows if name in row.scores]
        values, value = [scores[name] for scores in given], number(reported.get(f"{metric},{filter}"))
        is_ratio = bool(given) and count_of(name) in given[0]
        is_rebuilt = is_ratio or aggregation in (*FROM_LOG_LIKELIHOOD, "brier_score")
        corpus = corpus_metric(aggregation) if given and not any(each is not None for each in values) else None
        if isinstance(corpus, LossSpec):
            losses[name] = corpus
            if value is not None and len(given) == expected:
                logged[name] = value
        elif reason := corpus or why_no_mean(None if is_rebuilt else aggregation, values, value):
            not_means[name] = reason
        elif spec := _spec(metric, aggregation, directions.get(metric), values):
            losses[name] = spec.but(per=count_of(name)) if is_ratio else spec
            if value is not None and len(given) == expected and None not in values:
                logged[name] = value
    model = results.get("model_name") or results.get("model_source")
    if not model:
        model = os.path.basename(os.path.dirname(file.path)).replace("__", "/")
        notes.append(f"No results file names the model of {file.shown}, so its folder does: {model!r}.")
    run = Run(str(model), task, rows, losses, expected, logged, summary, notes, not_means=not_means)
    return [replace(run, settings=_settings(results, config, task))]


def _settings(results: dict[str, Any], config: dict[str, Any], task: str) -> dict[str, str]:
    shots = results.get("n-shot", {}).get(task, config.get("num_fewshot"))
    if shots is None and not config:
        return {}
    is_chat = bool(results.get("chat_template_sha") or results.get("chat_template"))
    # The harness adds each model's own end-of-text token to `until`.
    generation = {key: value for key, value in (config.get("generation_kwargs") or {}).items() if key != "until"}
    return settings_of(
        {
            "shots": shots or 0,
            # Each model has its own template, so only its use is compared.
            "chat template": "applied" if is_chat else None,
            "fewshot_as_multiturn": (is_chat and shots and results.get("fewshot_as_multiturn")) or None,
            "system instruction": results.get("system_instruction"),
            "task version": results.get("versions", {}).get(task),
        }
        | {key: config.get(key) for key in ("doc_to_text", "description", "output_type", "test_split")}
        | generation
    )


def _filters(config: dict[str, Any], reported: dict[str, Any]) -> list[str]:
    """The task's filters, in the order in which they ran."""
    listed = [each["name"] for each in config.get("filter_list") or []]
    return listed or list(dict.fromkeys(key.partition(",")[2] for key in reported if "," in key)) or ["none"]


def _results_file(samples: File, stamp: str) -> File | None:
    """With an --output_path that ends in .json, the name starts as that does."""
    names = [f"results_{stamp}.json", f"results_{stamp}.json{samples.name.rpartition('.jsonl')[2]}"]
    if found := next(filter(None, map(samples.beside, names)), None):
        return found
    others = [] if samples.filesystem else sorted(glob.glob(f"*_{stamp}.json", root_dir=os.path.dirname(samples.path)))
    return samples.beside(others[0]) if others else None


def _rows(
    file: File, aggregations: dict[str, Any], task_filters: list[str]
) -> tuple[list[Scored], dict[str, tuple[str, str]]]:
    """One row for each document, and the metric and filter behind each name. A line has one filter's scores."""
    rows: list[Scored] = []
    latest: dict[str, tuple[dict[str, float | None], list[str], set[str]]] = {}
    found: dict[str, tuple[str, str]] = {}
    earlier_lines = Counter[str]()
    # By the row's place. A table has one output for each row, so only the first filter's can be kept.
    segments: dict[int, CorpusSegment] = {}
    places: dict[str, int] = {}
    for line in read_lines(file):
        id = str(line["doc_id"])
        # Before version 0.4.7 a line does not name its filter, and a document's lines come in the filters' order.
        filter = line.get("filter") or task_filters[earlier_lines[id] % len(task_filters)]
        earlier_lines[id] += 1
        if id not in latest or filter in latest[id][2]:
            latest[id] = {}, [], set()
            places[id] = len(rows)
            row = Scored(id, latest[id][0], fingerprint=line.get("doc_hash"), unanswered=latest[id][1])
            rows.append(row._replace(question=excerpt(_question(line)), answer=excerpt(_answer(line))))
        scores, unanswered, filters = latest[id]
        filters.add(filter)
        for metric in line.get("metrics") or _unlisted_metrics(line):
            name = metric if filter == "none" else f"{metric},{filter}"
            found[name] = metric, filter
            _score(scores, name, line.get(metric), aggregations.get(metric, "mean"))
            segment = segment_of(line.get(metric)) if corpus_metric(aggregations.get(metric)) else None
            if segment and filter == task_filters[0] and segments.setdefault(places[id], segment) == segment:
                scores[name] = None
            if line.get("filtered_resps") in _NO_ANSWERS:
                unanswered.append(name)
    # The harness gives every document only as many references as the one with the fewest has.
    fewest = min((len(segment.references) for segment in segments.values()), default=0)
    for place, segment in segments.items():
        rows[place] = rows[place]._replace(segment=CorpusSegment(segment.references[:fewest], segment.output))
    return rows, found


def _question(line: dict[str, Any]) -> object:
    """Each task has its own keys. The prompt is no better, since it starts with the same examples every time."""
    doc = line.get("doc")
    return next((doc[key] for key in _QUESTION_KEYS if key in doc), doc) if isinstance(doc, dict) else doc


def _answer(line: dict[str, Any]) -> object:
    """What the first filter made of the output; for multiple choice, each option's log-likelihood."""
    answers = line.get("filtered_resps")
    return answers[0] if isinstance(answers, list) and len(answers) == 1 else answers


def _unlisted_metrics(line: dict[str, Any]) -> list[str]:
    """Early versions do not list the metrics, and write them last."""
    keys = list(line)
    return keys[max(at for at, key in enumerate(keys) if key.endswith(("_hash", "resps"))) + 1 :]


def _score(scores: dict[str, float | None], name: str, value: Any, aggregation: Any) -> None:
    if aggregation in FROM_LOG_LIKELIHOOD:
        likelihood, count = value if isinstance(value, list) else (value, None)
        scores |= likelihood_scores(name, aggregation, likelihood, count)
    elif aggregation == "brier_score" and isinstance(value, list):
        gold, probabilities = value
        scores[name] = sum((float(chance) - (at == int(gold))) ** 2 for at, chance in enumerate(probabilities))
    elif isinstance(value, list):
        # IFEval gives a verdict for each instruction. Other lists are (gold, prediction) for a corpus-level metric.
        if name.startswith("inst_level_") and all(isinstance(verdict, bool) for verdict in value):
            scores[name], scores[count_of(name)] = float(sum(value)), float(len(value))
    elif isinstance(value, int | float) and aggregation != "bypass":
        scores[name] = number(value)


def _spec(metric: str, aggregation: Any, higher_is_better: object, values: list[float | None]) -> LossSpec | None:
    if aggregation in FROM_LOG_LIKELIHOOD:
        return likelihood_loss(aggregation)
    if aggregation == "brier_score":
        # It sums over all classes, so it reaches 2.
        return LossSpec(kind="loss", higher_is_better=False, bounds=(0.0, 2.0))
    is_share = _SHARES.fullmatch(metric) is not None
    if _is_in_percent(metric, values):
        return PERCENT
    return spec_for(metric, higher_is_better, is_share) or (SHARE if is_share else None)


def _is_in_percent(metric: str, values: list[float | None]) -> bool:
    """Some tasks, such as those of SCROLLS, score a match as 100."""
    if metric == "f1":
        return any(value is not None and value > 1 for value in values)
    return metric in ("em", "exact_match") and 100 in values and set(values) <= {0, 100, None}
