"""What headings, captions and nearby sentences say about the results that follow them."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from lossaudit.documents.datasets import named_dataset
from lossaudit.documents.labels import read_label
from lossaudit.documents.lexicon import PHRASES
from lossaudit.documents.names import Names
from lossaudit.documents.statement import Dataset
from lossaudit.documents.words import Token, tokenize

_LONGEST = 600


def _cues(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{pattern})(?![\w-])", re.IGNORECASE)


# Signs that what follows is not a finding about this data.
_ELSEWHERE = _cues(
    r"related work|(?:on|for) the train(?:ing)? (?:set|split|data)|train(?:ing)?(?: set)? (?:results|metrics|accuracy)"
    r"|^train(?:ing)? (?:set|split)$|(?:all|numbers|results|scores) (?:are )?"
    r"(?:as )?(?:taken|copied|quoted|reported) (?:from|by)|hypothetical|placeholder|made-up|outdated"
    r"|(?:previous|earlier|old|last) (?:release|version|run)s?(?=:|$)"
    r"|^change ?log$|^(?:version|release) history$|^(?:prior|previous) work$"
)
_SUPPOSED = _cues(
    r"hypothes[ie]s|conjecture|suppose|imagine|myths?|misconceptions?|rumou?r|literature|original paper"
    r"|(?:the|their|its) (?:authors?|developers|creators|vendor) (?:also )?(?:report|claim|state|show|f[io]u?nd)\w*"
    r"|(?:prior|previous|earlier) (?:work|studies|study|papers?|reports?)"
    r"|(?:et al\.?|\[citation\]|\[\d+\])(?: \(\d+\))?,? (?:also )?(?:report|show|f[io]u?nd|claim|observ|r[au]n|stud)\w*"
)
_WISHED = _cues(
    r"assum(?:e|ing|ptions?)|hop(?:e|ed|es|ing)|goals?|objectives?|todo|roadmap|future|criteri(?:a|on)|requirements?"
    r"|(?<!as )(?<!as we )expect(?:ed|ations?)?(?! calibration)|et al"
)
_CONDITIONAL = _cues(
    r"if|unless|whether|when|should|must|will|would|could|might|not|false|wrong|claims?|examples?|plans?"
)
_NARROWED = _cues(
    r"(?:on|for|to|at) (?:[\w-]+ ){1,3}(?:subsets?|subgroups?)"
    r"|(?:also|additionally|further) (?:evaluate|test|ran|run|trie|benchmark)\w* (?:[\w-]+ ){0,3}on"
    r"|(?:restrict|limit|narrow|confine)\w* (?:our |the )?(?:attention|ourselves|analysis|evaluation|comparison) to"
    r"|(?:consider|keep|kept|look)\w* only(?! the test)|we (?:then|now|next) (?:remove|disable|focus)\w*|we ablated?"
    r"|(?:another|a different|a second|other) (?:dataset|benchmark|corpus|split|data)s?"
    r"|^(?:on|for|with|without|when|under|after|among|in) (?!(?:this|our|all|each|the (?:test|table|end)|summary|short,"
    r"|conclusion|addition|particular|contrast|comparison|terms|total|general|average|table|figure)(?!\w))\w+"
)
_OTHER_MEASURE = _cues(r"speed|latency|runtime|time|memory|costs?|throughput|efficiency|size|energy|parameters")
_EVALUATES = _cues(r"(?:evaluat|test|benchmark|report|measur|compar|result|experiment|scor)\w*")
_SAME_MODEL = re.compile(r"It (?:achieves|obtains|reaches|gets|scores)\b")
_CARD = re.compile(r"(?i)^model card(?: for|:| -| —)? | model card$")
_EXCEPT = _cues("except|excluding|without|but|not")
_PERCENT = re.compile(r"\(%\)|\[%\]|\bin (?:%|percent\b)")
_NUMBERING = re.compile(r"^(?:(?:table|tab\.)\s*\w{1,4}[.:]|\d{1,2}(?:\.\d{1,2})*[.)]?\s)\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Context:
    # The loss meant where none is named.
    loss: str | None = None
    # Whether that is the document's own setting, and whether a heading or caption names it.
    is_declared: bool = False
    names_loss: bool = False
    where: dict[str, str] = field(default_factory=dict)
    # The model whose section this is.
    model: str | None = None
    percent: bool = False
    # Why no table here can be checked, and why no sentence.
    foreign: str | None = None
    unreal: str | None = None
    # Why nothing here can be checked that does not name its own slice.
    vague: str | None = None
    # The headings and captions that may name a setting that the data does not know.
    setting: tuple[str, ...] = ()
    dataset: Dataset | None = None
    # The models that were last spoken of, which a comparison with no "than" is about.
    nearby: tuple[str, ...] = ()

    def under(self, title: str, names: Names) -> "Context":
        """The context below a heading, a caption or a line that ends in a colon."""
        title = _NUMBERING.sub("", title[:_LONGEST]).strip(" .")
        label = read_label(_CARD.sub("", title.removesuffix(":")), names)
        # Later sentences of a caption discuss the results rather than say what they are of.
        opening = re.split(r"(?<!vs)(?<!avg)(?<!acc)\. ", title, maxsplit=1, flags=re.IGNORECASE)[0]
        tokens = [choices[0] for choices in tokenize(opening, names)]
        same_model = label.understood or _SAME_MODEL.match(title) or any(token.symbol == "H" for token in tokens)
        context = replace(self, model=label.model or (self.model if same_model else None))
        in_title = tokens if opening == title else [choices[0] for choices in tokenize(title, names)]
        losses = _meanings(tokens, "L") or _meanings(in_title, "L")
        if losses or _OTHER_MEASURE.search(title):
            single = len(losses) == 1 and not _OTHER_MEASURE.search(title)
            # A list of losses does not say which is meant, but the document's setting may.
            kept = self.loss if self.is_declared and self.loss in losses else None
            context = replace(context, loss=min(losses) if single else kept, names_loss=single, is_declared=bool(kept))
        context = context._sliced(opening, tokens, names, plain=label.understood)
        if _PERCENT.search(title):
            context = replace(context, percent=True)
        if label.understood:
            return context
        dataset = named_dataset(opening, tokens) if context.where == self.where else None
        context = replace(context, setting=(*self.setting, title), dataset=dataset or self.dataset)
        if cue := _ELSEWHERE.search(title):
            context = replace(context, foreign=f'it stands under "{cue[0]}", so it may be about other data')
        conditional = _CONDITIONAL.search(title) if title.endswith(":") else None
        narrowed = _NARROWED.search(title) if (context.where, context.vague) == (self.where, self.vague) else None
        return context._doubted(conditional or _WISHED.search(title) or _SUPPOSED.search(title) or narrowed)

    def after(self, sentence: str, tokens: list[Token]) -> "Context":
        """The context of the sentences that follow one that was not read."""
        sentence = sentence[:_LONGEST]
        sets_scene = len(tokens) < 3 or _EVALUATES.search(sentence)
        dataset = named_dataset(sentence.rstrip("."), tokens) if sets_scene else None
        context = replace(self, dataset=dataset) if dataset else self
        return context._doubted(_SUPPOSED.search(sentence) or _ELSEWHERE.search(sentence) or _NARROWED.search(sentence))

    def _doubted(self, cue: re.Match[str] | None) -> "Context":
        return (
            replace(self, unreal=f'it follows "{cue[0]}", so it may not be a finding about this data') if cue else self
        )

    def _sliced(self, title: str, tokens: list[Token], names: Names, *, plain: bool) -> "Context":
        marked = [
            token
            for token, before in zip(tokens, [None, *tokens], strict=False)
            if token.symbol == "S"
            and token.text.lower() not in PHRASES
            and token.text.lower() not in ("all", "other", "main")
            and (plain or (len(token.text) > 2 and (not before or before.symbol != "?" or _EXCEPT.match(before.text))))
        ]
        slices = _meanings(marked, "S")
        where = dict(slices)
        if len(where) == 1 and 1 < len(slices) == len(names.vocabulary.slices[min(where)]):
            return self
        discussed = _EXCEPT.search(title) or any(token.symbol in "WCUV" for token in tokens)
        if slices and (len(where) < len(slices) or discussed):
            return replace(self, vague=f'it is not clear which part of the data "{title[:60]}" stands for')
        return replace(self, where=self.where | where, vague=None) if where else self


def _meanings(tokens: list[Token], symbol: str) -> set[Any]:
    return {token.meaning for token in tokens if token.symbol == symbol}


def is_elsewhere(label: str) -> bool:
    """Whether a table's label points to other data, or to another quantity."""
    return bool(_ELSEWHERE.search(label) or re.search(r"(?i)^train(?:ing)?\b|\btop-?[2-9]", label))


def is_other_measure(label: str) -> bool:
    return bool(_OTHER_MEASURE.search(label))
