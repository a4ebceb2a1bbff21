"""Inspect: .eval archives and .json logs.

Reducers are computed for each sample that has all its epochs. A score is left out where two models have different
reducers. Inputs and targets must agree between models, apart from system messages and the order of the choices. A
nested key of the metadata is a column such as `source.year`, and one whose name is taken is `metadata.task`. A sample
with an error is `failed`, unless `score_on_error` gave it a score.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from statistics import fmean
from typing import Any

from lossaudit.loaders.files.file import File
from lossaudit.loaders.formats.json_text import read_object
from lossaudit.loaders.harness.aggregates import (
    Reduction,
    is_mean_of,
    reduced_rows,
    reduction_named,
    summary_of_reducer,
)
from lossaudit.loaders.harness.archive import Archive, open_archive
from lossaudit.loaders.harness.common import SHARE, excerpt, labels_of, log_reader, number, settings_of, spec_for
from lossaudit.loaders.harness.inspect_header import (
    cluster_keys_in,
    expected_samples,
    is_standard_mean,
    reducers_in,
    settings_in,
)
from lossaudit.loaders.harness.inspect_samples import (
    ANSWERS,
    GRADES,
    answer_of,
    as_number,
    error_of,
    input_texts,
    is_cut_off,
    question_of,
    unanswered_in,
    values_of,
)
from lossaudit.loaders.harness.runs import Run, Scored
from lossaudit.spec.declaration import LossSpec
from lossaudit.words import listed

_MEANS = ("accuracy", "mean")
_WITH_THRESHOLD = ("pass_", "at_least")
_SPREAD = re.compile(r"stderr|std|var\b|^ci(_|\b)|lower|upper")


@log_reader("Inspect")
def open_eval(file: File) -> list[Run]:
    with open_archive(file) as archive:
        header = archive.value("header.json" if "header.json" in archive.names else "_journal/start.json")
        return [_run(header, _samples_in(archive, header["eval"]["model"]))]


@log_reader("Inspect")
def open_json(file: File) -> list[Run] | None:
    log = read_object(file)
    if not isinstance(log.get("eval"), dict) or not {"task", "model"} <= log["eval"].keys():
        return None
    return [_run(log, log.get("samples") or [])]


def _samples_in(archive: Archive, model: str) -> Iterable[dict[str, Any]]:
    """The summaries, which hold no transcripts, unless the log was cut short or is too old for them to be enough."""
    members = [name for name in archive.names if name.startswith("samples/") and name.endswith(".json")]
    summaries = archive.value("summaries.json") if "summaries.json" in archive.names else []
    if not members:
        return summaries
    first = archive.value(members[0])
    lacking = [key for key in ("choices", "metadata") if first.get(key) and not any(s.get(key) for s in summaries)]
    if lacking or len(summaries) < len(members):
        return map(archive.value, members)

    # Only a whole sample says why its output ended. Those that hit the token limit are the longest.
    def output_tokens(summary: dict[str, Any]) -> int:
        return ((summary.get("model_usage") or {}).get(model) or {}).get("output_tokens") or 0

    for summary in sorted(filter(output_tokens, summaries), key=output_tokens, reverse=True):
        member = f"samples/{summary['id']}_epoch_{summary.get('epoch', 1)}.json"
        if member not in archive.names or not is_cut_off(whole := archive.value(member)):
            break
        choices = (whole.get("output") or {}).get("choices") or []
        summary["output"] = {"choices": [{"stop_reason": choice.get("stop_reason")} for choice in choices]}
    return summaries


def _run(header: dict[str, Any], samples: Iterable[dict[str, Any]]) -> Run:
    spec = header["eval"]
    config, results = spec.get("config") or {}, header.get("results") or {}
    rows, stored = _rows(samples, bool(config.get("score_on_error")), set(cluster_keys_in(header)))
    accuracies = {_name_of(score) for score in results.get("scores") or [] if "accuracy" in score.get("metrics", {})}
    # Inspect takes a value that it cannot read for 0, with a warning. Here that score is left out.
    unreadable = [name for name in stored if any(as_number(value) is None for value in stored[name])]
    if unreadable:
        rows = [row._replace(scores={k: v for k, v in row.scores.items() if k not in unreadable}) for row in rows]
    losses = {
        name: loss
        for name, values in stored.items()
        if name not in unreadable and (loss := _loss(name, values, name in accuracies))
    }
    arguments = settings_of(spec.get("task_args") or {})
    run = Run(
        spec["model"],
        spec["task"],
        rows,
        losses,
        expected_samples(header),
        notes=[f"Left out {name!r}, whose values are neither grades nor numbers." for name in unreadable],
        repeats=config.get("epochs"),
        settings=settings_in(header) | arguments,
        arguments=arguments,
        retry_key=spec.get("task_id"),
        started=datetime.fromisoformat(spec["created"]).timestamp() if spec.get("created") else 0,
        finished=header.get("status") == "success",
    )
    is_complete = run.finished and len(rows) == results.get("total_samples") and not any(row.error for row in rows)
    reducers = reducers_in(header)
    run, sources = _reduced(run, reducers)
    return _with_figures(run, sources, header, is_complete)


def _rows(
    samples: Iterable[dict[str, Any]], score_on_error: bool, cluster_keys: set[str]
) -> tuple[list[Scored], dict[str, list[Any]]]:
    """The rows, and each score's values as stored. Of a sample that was written again, the last counts."""
    attempts: dict[tuple[str, int], tuple[Scored, dict[str, Any], dict[str, Any]]] = {}
    for sample in samples:
        values, error, scorers = dict(values_of(sample)), error_of(sample), unanswered_in(sample)
        is_counted = score_on_error and bool(values)
        metadata = sample.get("metadata") or {}
        row = Scored(
            str(sample["id"]),
            {name: as_number(value) for name, value in values.items()},
            int(sample.get("epoch", 1)),
            None if is_counted else error,
            question_of(sample),
            metadata=dict(labels_of(metadata)),
            unanswered=list(values) if error and is_counted else scorers,
            cut_off=is_cut_off(sample),
            question=excerpt(" ".join(input_texts(sample))),
            answer=excerpt(answer_of(sample)),
        )
        attempts[row.id, row.repeat] = row, values, {key: metadata.get(key) for key in cluster_keys}
    stored: dict[str, list[Any]] = defaultdict(list)
    for _, values, _ in attempts.values():
        for name, value in values.items():
            stored[name].append(value)
    if not cluster_keys:
        return [row for row, _, _ in attempts.values()], stored
    # Of several groupings, the one with the fewest groups leaves the least room for a wrong verdict.
    key = min(sorted(cluster_keys), key=lambda key: len({str(groups[key]) for _, _, groups in attempts.values()}))
    return [
        row if groups[key] is None else row._replace(cluster=f"{key}={groups[key]}")
        for row, _, groups in attempts.values()
    ], stored


def _name_of(score: dict[str, Any]) -> str:
    scorer = score.get("scorer", score["name"])
    return scorer if score["name"] == scorer else f"{scorer}/{score['name']}"


def _loss(name: str, values: list[Any], is_accuracy: bool) -> LossSpec | None:
    """Grades say which way is up. Other values do where Inspect reports their mean as an accuracy."""
    if all(value in GRADES for value in values):
        return SHARE
    is_yes_or_no = all(isinstance(value, bool) or str(value).lower() in ANSWERS for value in values)
    return spec_for(name.rpartition("/")[2], is_accuracy or None, is_yes_or_no)


def _reduced(run: Run, reducers: Sequence[str]) -> tuple[Run, dict[str, tuple[str, str]]]:
    """The run with a score for each scorer and reducer, and which those are.

    The mean, or else the only reducer, keeps the scorer's plain name.
    """
    if list(reducers) == ["mean"] or not run.rows:
        return run, {name: (name, "mean") for name in run.scores}
    epochs = max(run.repeats or 1, *(row.repeat for row in run.rows))
    sources = {
        name if reducer == "mean" or len(reducers) == 1 else f"{name},{reducer}": (name, reducer)
        for name in run.scores
        for reducer in reducers
    }
    reductions: dict[str, tuple[str, Reduction]] = {}
    not_means, losses, reduced_by = {}, {}, {}
    for name, (source, reducer) in sources.items():
        reduction = reduction_named(reducer, epochs)
        if reduction is None:
            not_means[name] = f"whose epochs the task reduces by {reducer!r}, not by the mean"
        elif reducer != "mean":
            reduced_by[name] = f"{reducer} of {epochs} epochs"
        reductions[name] = source, reduction or fmean
        if source in run.losses:
            losses[name] = SHARE if reducer.startswith(_WITH_THRESHOLD) else run.losses[source]
            if (summary := summary_of_reducer(reducer)) and summary.counts_passes and len(run.scores) == 1:
                losses[name] = SHARE.but(aliases=[summary.name])
    rows = reduced_rows(run.rows, epochs, reductions)
    return replace(run, rows=rows, repeats=1, losses=losses, not_means=not_means, reduced_by=reduced_by), sources


def _with_figures(run: Run, sources: dict[str, tuple[str, str]], header: dict[str, Any], is_complete: bool) -> Run:
    """The run with the means that Inspect logged, and without the scores of which it logged something else."""
    default = reducers_in(header)[0]
    reported: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    for score in (header.get("results") or {}).get("scores") or []:
        metrics = {key: metric for key, metric in score.get("metrics", {}).items() if not _SPREAD.search(key)}
        reported[_name_of(score), score.get("reducer") or default] |= metrics
    logged, not_means, notes = {}, dict(run.not_means), list(run.notes)
    for name, source in sources.items():
        if name in not_means or not reported.get(source):
            continue
        metrics = reported[source]
        values = [row.scores.get(name) for row in run.rows if not row.error]
        is_whole = is_complete and None not in values
        means = [key for key in _MEANS if key in metrics]
        is_standard = bool(means) and is_standard_mean(means[0], metrics[means[0]], header["eval"])
        # A reducer's threshold is not logged, so only its result shows whether it was the default.
        is_plain = is_standard and not (source[1].startswith(_WITH_THRESHOLD) and is_whole)
        matching = [key for key, metric in metrics.items() if is_mean_of(number(metric["value"]), values)]
        figure = means[0] if is_plain else next((key for key in means or metrics if key in matching), None)
        # Grades have a share of right answers, whatever else is made of them.
        is_share = not means and name in run.losses and run.losses[name].but(aliases=[]) == SHARE
        if figure is None and not is_share and (is_whole or not means):
            not_means[name] = f"for which Inspect's {listed(map(repr, metrics))} is not the mean of the samples"
            continue
        if figure and is_whole and (value := number(metrics[figure]["value"])) is not None:
            logged[name] = value
        if others := [repr(key) for key in metrics if key not in (*means, *matching)]:
            notes.append(f"{name!r} is audited by its mean. Inspect's {listed(others)} of it went unchecked.")
    return replace(run, logged=logged, not_means=not_means, notes=notes)
