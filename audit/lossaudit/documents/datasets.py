"""Names of datasets that the data does not know, and which of them is the audited one.

What stands under such a name is checked if one of these holds, and is unchecked otherwise:

- most numbers of a table under it agree with the data;
- the document's title has the name;
- it is the only dataset named, and the document names it before its first claim. A split or a variant also needs the
  document to have no other numbers;
- at least half of the numbers that the document repeats outside the name agree;
- the row, column or sentence names a slice of the data, and the name is no split or variant.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lossaudit.documents.mentions import Mention
from lossaudit.documents.names import key
from lossaudit.documents.numbers import Figure, agree
from lossaudit.documents.statement import Dataset, Statement
from lossaudit.spec.declaration.models import Claim

_SPLIT = re.compile(
    r"(?i)(?:^|\bon (?:the )?)(validation|val|dev|development(?= )|out-of-(?:domain|distribution)|OOD)"
    r"(?: (?:set|split|data|results|accuracy|evaluation|performance|metrics|scores|generali[sz]ation)\b|:?$)"
)
# A title such as "Long inputs" or "Ablations", under which the rows or the models are not the usual ones.
_VARIANT = re.compile(
    r"(?i)(?:(?:ablation|robustness|sensitivity)s?(?: [\w-]+){0,3}"
    r"|(?:(?:very|results on) )?(?:short|long|hard|easy|difficult|rare|noisy|clean|small|large|adversarial|corrupted"
    r"|perturbed|synthetic|unseen|low-resource|multilingual|quantized|pilot|preliminary)(?:e?r|e?st)?(?: [\w-]+){1,2}"
    r"|(?:(?:zero|few)-shot|quanti[sz]ation|distillation|pruning|cross-validation)(?: results)?"
    r"|(?:arabic|chinese|dutch|french|german|hindi|italian|japanese|korean|portuguese|russian|spanish)(?: results)?"
    r"|[\w-]+ (?:subset|subgroup|only))(?: \([^()]*\))?[.:]?"
)
_TARGET = re.compile(r"(?i)\b(?:transfer\w*|generali[sz]\w+|results?|scores?) (?:to|for)\b")
_PLAIN = re.compile(
    r"(?i)the|an?|of|on|in|for|and|with|to|our|by|all|main|final|overall|test|held-out|evaluation|performance|scores?"
    r"|set|data|table|brief|\d+"
)
_LONGEST_TITLE = 400
# As in CIFAR-10, ImageNet and v0.2.
_COINED = re.compile(r"[^\W\d_].*[A-Z\d].*")
_ORDINARY = re.compile(
    r"(?i)(?:(?:base|head)lines?|(?:conclusion|discussion|observation|finding|takeaway|highlight|note|remark|detail"
    r"|limitation|recommendation|result|model|method|system|metric|experiment|benchmark|dataset|task|other|gpu|cpu"
    r"|python|linux|windows|macos|ubuntu|nvidia|[ahvt]\d{1,3}|tpu|colab|github|pytorch"
    r"|leaderboard|ranking|verdict|decision|insight|comparison)s?|analysis|interpretation|overview|summary|abstract"
    r"|introduction|tl;?dr|sota|readme|faq|real|unseen|state-of-the-art|held-out|[rqh]{1,2}\d{1,2})"
)


def is_ordinary(word: str) -> bool:
    """Whether it is a usual word of headings, which names no data."""
    return bool(_ORDINARY.fullmatch(word))


def is_ordinary_title(title: str) -> bool:
    """Whether it has only such words, as "Summary of the results" does."""
    return all(is_ordinary(word) or _PLAIN.fullmatch(word) for word in re.findall(r"[\w-]+", title))


def named_dataset(text: str, words: Sequence[Mention]) -> Dataset | None:
    """What "Results on SVHN", "Validation set" or a bare "SQuAD" names."""
    if split := _SPLIT.search(text):
        return Dataset(split[1].lower(), is_split=True)
    if _VARIANT.fullmatch(text) and not re.search(r"(?i)(?:summary|version|answer|models?|description)\W?$", text):
        return Dataset(text, is_split=True)
    unknown = [place for place, word in enumerate(words) if not word.is_name and not is_ordinary_title(word.text)]
    for place in unknown:
        name, before = words[place].text, words[place - 1].text.lower() if place else ""
        is_coined = _COINED.fullmatch(name) and not (text.isupper() and " " in text)
        is_bare = len(unknown) == 1 and not any(word.model or word.slice for word in words) and len(words) < 6
        is_called_data = place + 1 < len(words) and words[place + 1].text in ("dataset", "benchmark", "corpus")
        is_proper = name[0].isupper() and (before == "on" or (is_called_data and place))
        if is_proper or (is_coined and (is_bare or (before in ("to", "for") and _TARGET.search(text)))):
            return Dataset(name)
    return None


def in_title(named: set[Dataset], title: str) -> set[Dataset]:
    """A name in the document's title is of what the document is about."""
    title_key = key(title[:_LONGEST_TITLE])
    return {dataset for dataset in named if key(dataset.name) in title_key}


def settle_datasets(statements: list[Statement], named: set[Dataset], opening: str) -> list[Statement]:
    """Leave unchecked what stands under a foreign name. `opening` is the text before the first claim."""
    claims = [(it.dataset if it.dataset in named else None, claim) for it in statements for claim in it.claims]
    foreign = _foreign(claims, named, opening) if claims and named else set()
    return [_withdrawn(it, it.dataset) if it.dataset and it.dataset in foreign else it for it in statements]


def _withdrawn(statement: Statement, dataset: Dataset) -> Statement:
    reason = f'it stands under "{dataset.name}", which may be other data'
    return replace(statement, claims=(), reason=reason, fix="if that is this data, name it in the document's title")


def _foreign(claims: Sequence[tuple[Dataset | None, Claim]], named: set[Dataset], opening: str) -> set[Dataset]:
    """The datasets that nothing shows to be the audited one."""
    unnamed = {_quantity(claim): claim for dataset, claim in claims if not dataset and claim.type == "value"}
    agreements: dict[Dataset, list[bool]] = defaultdict(list)
    for dataset, claim in claims:
        if dataset and claim.type == "value" and (same := unnamed.get(_quantity(claim))):
            agreements[dataset].append(agree(_figure(claim), _figure(same)))
    own = {dataset for dataset, agreed in agreements.items() if 2 * sum(agreed) >= len(agreed)}
    # A split or variant is the audited data only where the document has no other numbers.
    candidates = {dataset for dataset in named if not dataset.is_split} or (set() if unnamed else named)
    if len(candidates) == 1:
        own |= {dataset for dataset in candidates if dataset == claims[0][0] or key(dataset.name) in key(opening)}
    return named - own


def _quantity(claim: Claim) -> tuple[Any, ...]:
    where = tuple(sorted((claim.where or {}).items()))
    return claim.model, claim.than, claim.is_relative, claim.loss, where, claim.macro


def _figure(claim: Claim) -> Figure:
    return Figure(str(claim.value).removesuffix("%"))
