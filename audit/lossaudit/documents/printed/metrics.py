"""What a label says of the numbers under it, where no declaration does."""

import math
import re
from typing import NamedTuple


class KnownMetric(NamedTuple):
    name: str
    spellings: str
    higher_is_better: bool
    # It lies in [0, 1], and may be printed as a percentage.
    is_share: bool = False
    # It is the share of items that are right, or wrong.
    counts_items: bool = False
    least: float = 0.0


# The more exact name comes first.
_METRICS = [
    KnownMetric("acc_norm", r"acc norm|normali[sz]ed accuracy", True, is_share=True, counts_items=True),
    KnownMetric("balanced accuracy", r"balanced acc(?:uracy)?", True, is_share=True),
    KnownMetric("wer", r"wer|word error(?: rate)?", False),
    KnownMetric("cer", r"cer|character error(?: rate)?", False),
    KnownMetric("rmse", r"rmse|root mean squared? error", False),
    KnownMetric("mse", r"mse|squared? error", False),
    KnownMetric("mae", r"mae|absolute error", False),
    KnownMetric("ece", r"ece|calibration error", False),
    KnownMetric("", r"s?mape|wape|mase|rmsle|crps|brier|bpb|bpc|fid|lpips|eer|der|ter|fpr|perplexity|ppl", False),
    KnownMetric("error rate", r"err(?:or)?s?(?: rate)?", False, counts_items=True),
    KnownMetric("loss", r"(?:log ?)?loss|nll|cross entropy", False, least=-math.inf),
    KnownMetric("accuracy", r"acc(?:uracy|uracies)?|top 1", True, is_share=True, counts_items=True),
    KnownMetric("exact_match", r"em|exact match", True, is_share=True, counts_items=True),
    KnownMetric("pass@1", "pass@1", True, is_share=True, counts_items=True),
    KnownMetric("", r"pass[@^]\d+|success rate|win rate|top 5", True, is_share=True),
    KnownMetric("auc", r"(?:roc )?auc(?: roc)?|auroc", True, is_share=True),
    KnownMetric("f1", r"f ?1|f score|f measure", True, is_share=True),
    KnownMetric(
        "",
        r"(?:precision|recall|ndcg|mrr|m?ap)(?: ?@? ?\d+)?|auprc|m?iou|dice|uas|las|bleu|chrf|meteor|rouge(?: ?[12l])?",
        True,
        is_share=True,
    ),
    KnownMetric("", r"mcc|r2|pearson|spearman|corr(?:elation)?|psnr|ssim|elo", True, least=-math.inf),
]
_PATTERNS = [re.compile(rf"(?<![\w@])(?:{metric.spellings})(?![\w@])") for metric in _METRICS]

# Benchmarks that are named in place of their metric. On each, higher is better.
_BENCHMARK = re.compile(
    r"(?i)\b(?:c?mmlu|gsm-?8k|math|human ?eval|mbpp|bbh|hella ?swag|arc|piqa|boolq|winogrande|trivia ?qa|gpqa|ifeval"
    r"|c-?eval|agieval|truthful ?qa|(?:super)?glue|mnli|sst-?2|qnli|squad|mmmu|aime|mteb|swe-?bench|mt-?bench)\b"
)
_DESCRIPTIVE = re.compile(
    r"(?i)^\W*$|^#|\b(?:param\w*|size|rank(?:ing)?$|year|date|time|runtime|latency|speed\w*|throughput|memory|v?ram|cost"
    r"|price|\w?flops?|\w?macs|fps|epochs?|steps?|layers|dim\w*|depth|tokens|context|length|n|no|num\w*|count|samples"
    r"|examples|support|seeds?|version|lr|batch|shots|std|stderr|sd|p-?value|resolution|licen[sc]e)\b|^shot|^[σ±]"
)
_CHANGE = re.compile(r"(?i)[Δ∆]|\b(?:delta|diff\w*|gains?|improvements?|change|gap|ratio|relative|rel|vs)\b")
_AVERAGE = re.compile(
    r"(?i)^\W*(?:macro[ -]?|overall )?(?:avg|ave|average|mean)(?![a-z])(?! (?:abs|squ|rec|prec|teacher))|\bavg\W*$"
)
_ARROWS = {
    True: re.compile(r"(?i)↑|⬆|(?:higher|larger)(?: is| the)? better"),
    False: re.compile(r"(?i)↓|⬇|(?:lower|smaller)(?: is| the)? better"),
}


def metrics_in(text: str) -> dict[str, KnownMetric]:
    """The metrics that the text names, by their words in it."""
    found, words = {}, re.sub(r"[-_]", " ", text[:600].lower())
    for metric, pattern in zip(_METRICS, _PATTERNS, strict=True):
        for match in pattern.finditer(words):
            found[match[0]] = metric._replace(name=metric.name or match[0])
        words = pattern.sub(" ", words)
    return found


def stated_direction(text: str) -> bool | None:
    """Whether higher is better, where an arrow or a remark says so."""
    said = [higher for higher, pattern in _ARROWS.items() if pattern.search(text)]
    return said[0] if len(said) == 1 else None


def is_benchmark(label: str) -> bool:
    return bool(_BENCHMARK.search(label))


def is_descriptive(label: str) -> bool:
    """Whether the label is of a size, a count, a cost or a setting, and not of a result."""
    return bool(_DESCRIPTIVE.search(re.sub(r"(?i)\b(?:\d+|zero|few)[- ]?shots?", "x", label.replace("_", " "))))


def is_change(label: str) -> bool:
    return bool(_CHANGE.search(label))


def is_average(label: str) -> bool:
    return bool(_AVERAGE.search(label))


def is_cost(label: str) -> bool:
    return bool(re.search(r"(?i)\b(?:time|latency|memory|throughput|cost|epochs)\b", label))
