"""HELM: a run's per_instance_stats.json, with the run_spec.json and stats.json beside it.

A task is a run's name without its model. Names that differ only in how the model was prompted are one task, unless a
model ran both. The main split is `test`, or else the first by name other than `train`. Token counts, run times and
other bookkeeping are no losses.
"""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

from lossaudit.errors import AuditError
from lossaudit.loaders.files.file import File
from lossaudit.loaders.formats.json_text import read_value
from lossaudit.loaders.harness.common import SHARE, log_reader, number, settings_of
from lossaudit.loaders.harness.runs import Run, Scored
from lossaudit.spec.declaration import LossSpec

_SHARES = re.compile(
    r"((quasi_)?(prefix_)?exact_match|f1_score|rouge_[12l]|bleu_[14]|(f1|exact|iou)_set_match)(@\d+)?|(NDCG|RR)@\d+"
    r"|math_equiv(_chain_of_thought)?|exact_match_indicator|final_number_exact_match|chain_of_thought_correctness"
    r"|(ifeval_strict|omni_math)_accuracy|wildbench_score_rescaled|code_eval_acc|test_avg|strict_acc"
)
_OTHER_LOSSES = {"toxic_frac": SHARE.but(higher_is_better=False), "wildbench_score": LossSpec(higher_is_better=True)}
_BOOKKEEPING = re.compile(
    r"(estimated_|max_)?num_.*|finish_reason_.*|inference_.*runtime|training_.*_cost"
    r"|batch_size|prompt_truncated|predicted_index|max_prob|logprob"
)
_MODEL_ARGUMENT = re.compile(r"(?<=[:,])model(_deployment)?=[^,]*,?")
# These change how the instances are asked, not which they are. HELM itself adds the first two for some models.
_PROMPT_ARGUMENT = re.compile(
    r"(?<=[:,])(stop|global_prefix|max_train_instances|num_train_trials|instructions|prompt|newline|num_output_tokens)"
    r"=[^,]*,?"
)
# Stop sequences, prefixes and the token limit are no settings, as HELM adapts them to each model.
_SETTINGS = {"max_train_instances": "shots", "method": "method"}
_AT_LENGTH = "finish_reason_length"
_POOLED = "of which some instances have more values than others, and so count for more in HELM's figure"


@log_reader("HELM")
def open_run(file: File) -> list[Run] | None:
    if file.stem != "per_instance_stats":
        return None
    if (spec_file := _sibling(file, "run_spec")) is None:
        raise AuditError(f"{file.shown}: HELM's run_spec.json, which names the model, is not beside it.")
    spec, summary = read_value(spec_file), _sibling(file, "stats")
    task = _MODEL_ARGUMENT.sub("", spec["name"]).rstrip(":,")
    scenario = _PROMPT_ARGUMENT.sub("", task).rstrip(":,")
    adapter, entries = spec["adapter_spec"], read_value(file)
    parts, counts = _parts(entries)
    # A multiple-choice answer is one token long, so it always ends at the limit.
    cut_off = {} if adapter.get("method") == "multiple_choice_joint" else _cut_off(entries)
    settings = settings_of(
        {name: adapter.get(key) for key, name in _SETTINGS.items()}
        # For a model that cannot take a temperature of 0, HELM adds 0.0001.
        | {"temperature": round(adapter.get("temperature") or 0, 3)}
    )
    reported = {
        (_part_of(stat["name"]), stat["name"]["name"]): number(stat.get("mean"))
        for stat in (read_value(summary) if summary else [])
        if not stat["name"].get("sub_split")
    }
    splits = {split for split, _ in parts}
    main = "test" if "test" in splits else min(splits - {"train"}, default=None)
    runs = []
    for (split, perturbation), attempts in parts.items():
        # The main split as it was written has the plain names. Any other is a task with losses of its own.
        suffix = "".join(f",{word}" for word in (split != main and split, perturbation) if word)
        rows = [
            Scored(
                id,
                {metric + suffix: value for metric, value in scores.items()},
                trial + 1,
                cluster=cluster,
                cut_off=None if perturbation else cut_off.get((id, trial)),
            )
            for (id, cluster, trial), scores in attempts.items()
        ]
        metrics = dict.fromkeys(metric for scores in attempts.values() for metric in scores)
        losses = {metric + suffix: loss for metric in metrics if (loss := _loss(metric))}
        # HELM pools the values of all instances, which is their mean only if each has as many.
        uneven = [metric for metric in metrics if len(counts[split, perturbation, metric]) > 1]
        not_means = {metric + suffix: _POOLED for metric in uneven}
        logged = {
            metric + suffix: value
            for metric in metrics
            if metric not in uneven and not any(row.cluster for row in rows)
            if all(metric in scores for scores in attempts.values())
            if (value := reported.get(((split, perturbation), metric))) is not None
        }
        run = Run(adapter["model"], task + suffix, rows, losses, None, logged, summary)
        runs.append(replace(run, not_means=not_means, settings=settings, scenario=scenario + suffix))
    return runs or [Run(adapter["model"], task, [], {})]


def _cut_off(entries: list[dict[str, Any]]) -> dict[tuple[str, int], bool]:
    """By instance and trial, whether the output ended at the token limit."""
    return {
        (str(entry["instance_id"]), int(entry.get("train_trial_index", 0))): bool(stat.get("mean"))
        for entry in entries
        if not entry.get("perturbation")
        for stat in entry["stats"]
        if stat["name"]["name"] == _AT_LENGTH
    }


def _sibling(file: File, stem: str) -> File | None:
    return file.beside(f"{stem}.json") or file.beside(file.name.replace(file.stem, stem))


def _loss(metric: str) -> LossSpec | None:
    return SHARE if _SHARES.fullmatch(metric) else _OTHER_LOSSES.get(metric)


def _part_of(name: dict[str, Any]) -> tuple[str, str]:
    """A statistic's split, and its perturbation with whatever tells that from others of the same name."""
    perturbation = name.get("perturbation") or {}
    settings = {
        key: value
        for key, value in sorted(perturbation.items())
        if key not in ("name", "robustness", "fairness", "seed") and (key, value) != ("computed_on", "perturbed")
    }
    words = [perturbation.get("name"), *(f"{key}={value}" for key, value in settings.items())]
    return name.get("split") or "", " ".join(filter(None, words))


Attempts = dict[tuple[str, str | None, int], dict[str, float | None]]


def _parts(entries: list[dict[str, Any]]) -> tuple[dict[tuple[str, str], Attempts], dict[tuple[str, ...], set[int]]]:
    """The scores by split and perturbation; and for each metric there, the numbers of values that instances have."""
    parts: dict[tuple[str, str], Attempts] = defaultdict(lambda: defaultdict(dict))
    pooled: dict[Any, list[tuple[float | None, int]]] = defaultdict(list)
    is_score: dict[str, bool] = {}
    for entry in entries:
        id, seed = str(entry["instance_id"]), (entry.get("perturbation") or {}).get("seed")
        key = (f"{id}/{seed}" if seed else id, id if seed else None, int(entry.get("train_trial_index", 0)))
        for stat in entry["stats"]:
            metric = stat["name"]["name"]
            if metric not in is_score:
                is_score[metric] = not _BOOKKEEPING.fullmatch(metric)
            if is_score[metric] and stat.get("count"):
                part = _part_of({"perturbation": entry.get("perturbation")} | stat["name"])
                pooled[part, key, metric].append((number(stat.get("mean")), stat["count"]))
    counts: dict[tuple[str, ...], set[int]] = defaultdict(set)
    for (part, key, metric), stats in pooled.items():
        size = sum(count for _, count in stats)
        shares = [mean * (count / size) for mean, count in stats if mean is not None]
        parts[part][key][metric] = sum(shares) if len(shares) == len(stats) else None
        counts[*part, metric].add(size)
    return parts, counts
