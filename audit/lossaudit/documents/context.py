"""What headings, captions and nearby sentences say about the results that follow them."""

import re
from dataclasses import dataclass, field, replace

from lossaudit.documents.labels import read_label
from lossaudit.documents.lexicon import PHRASES
from lossaudit.documents.names import Names
from lossaudit.documents.words import Token, tokenize

_LONGEST = 600


def _cues(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{pattern})(?![\w-])", re.IGNORECASE)


# Signs that what follows is not a finding about this data.
_ELSEWHERE = _cues(
    r"related work|(?:on|for) the train(?:ing)? (?:set|split|data)|train(?:ing)?(?: set)? (?:results|metrics|accuracy)"
    r"|^train(?:ing)?(?: set| split| data)?(?=$)(?<!^training)|(?:all|numbers|results|scores) (?:are )?"
    r"(?:as )?(?:taken|copied|quoted|reported) (?:from|by)|hypothetical|placeholder|made-up|outdated"
    r"|(?:previous|earlier|old|last) (?:release|version|run)s?(?=:|$)"
)
_UNREAL = _cues(
    r"hypothes[ie]s|conjecture|suppose|imagine|assum(?:e|ing)|hop(?:e|ed|es|ing)|goals?|todo|roadmap|future work"
    r"|(?<!as )(?<!as we )expect(?:ed|ations?)?|criteri(?:a|on)|myths?|misconceptions?|rumou?r"
    r"|(?:prior|previous|earlier) (?:work|studies|study|papers?|reports?)|literature|et al|original paper"
)
_CONDITIONAL = _cues(
    r"if|unless|whether|when|should|must|will|would|could|might|not|false|wrong|claims?|examples?|plans?"
)
_NARROWED = _cues(
    r"subsets?|subgroups?|^(?:on|for|with|without|when|under|after|among|in) (?!(?:this|our|all|the (?:test|table|end)"
    r"|summary|short,|conclusion|addition|particular|contrast|terms|total|general|average|each|table|figure)\b)\w+"
    r"|(?:another|a different|a second|other) (?:dataset|benchmark|corpus|split|data)s?"
)
_OTHER_MEASURE = _cues(r"speed|latency|runtime|time|memory|costs?|throughput|efficiency|size|energy|parameters")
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
    # The headings and captions that may name a setting that the data does not know.
    setting: tuple[str, ...] = ()

    def under(self, title: str, names: Names) -> "Context":
        """The context below a heading, a caption or a line that ends in a colon."""
        title = _NUMBERING.sub("", title[:_LONGEST]).strip(" .")
        label = read_label(title.removesuffix(":"), names)
        tokens = [choices[0] for choices in tokenize(title, names)]
        context = replace(self, model=label.model or (self.model if label.understood else None))
        losses = {token.meaning for token in tokens if token.symbol == "L"}
        if losses or _OTHER_MEASURE.search(title):
            single = len(losses) == 1 and not _OTHER_MEASURE.search(title)
            # A list of losses does not say which is meant, but the document's setting may.
            kept = self.loss if self.is_declared and self.loss in losses else None
            context = replace(context, loss=min(losses) if single else kept, names_loss=single, is_declared=bool(kept))
        context = context._sliced(title, tokens, plain=label.understood)
        if _PERCENT.search(title):
            context = replace(context, percent=True)
        if label.understood:
            return context
        context = replace(context, setting=(*self.setting, title))
        if cue := _ELSEWHERE.search(title):
            context = replace(context, foreign=f'it stands under "{cue[0]}", so it may be about other data')
        conditional = _CONDITIONAL.search(title) if title.endswith(":") else None
        return context.after(title, narrowing=context.where == self.where, cue=conditional)

    def after(self, sentence: str, *, narrowing: bool = True, cue: re.Match[str] | None = None) -> "Context":
        """The context of the sentences that follow one that was not read."""
        sentence = sentence[:_LONGEST]
        cue = cue or _UNREAL.search(sentence) or _ELSEWHERE.search(sentence)
        if cue := cue or (_NARROWED.search(sentence) if narrowing else None):
            return replace(self, unreal=f'it follows "{cue[0]}", so it may not be a finding about this data')
        if "[citation]" in sentence and re.search(r"\b(?:report|show|f[io]u?nd|claim|observ)", sentence):
            return replace(self, unreal="it follows a citation, so it may be about other work")
        return self

    def _sliced(self, title: str, tokens: list[Token], *, plain: bool) -> "Context":
        slices = {
            token.meaning
            for place, token in enumerate(tokens)
            if token.symbol == "S"
            and token.text.lower() not in (*PHRASES.keys() & {token.text.lower()}, "all", "other", "main")
            and (plain or (len(token.text) > 2 and (not place or tokens[place - 1].symbol in "p-(:,&do")))
        }
        where = dict(slices)
        if len(where) < len(slices):
            return replace(self, unreal=f'"{title[:60]}" names several slices')
        return replace(self, where=self.where | where)


def is_elsewhere(label: str) -> bool:
    """Whether a table's label points to other data, or to another quantity."""
    return bool(_ELSEWHERE.search(label) or re.search(r"(?i)^train(?:ing)?\b|\btop-?[2-9]", label))


def is_other_measure(label: str) -> bool:
    return bool(_OTHER_MEASURE.search(label))
