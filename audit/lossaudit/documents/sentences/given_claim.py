"""Reads a sentence that was given to be checked, and so must be understood in full.

No word is skipped, words out of order are refused, and no figure chooses a reading. "Most benchmarks" is refused, and
so is "by 3%" of a share, which may be relative or absolute. Of an MAE or the like, it is relative.
"""

import re

from lossaudit.documents.context import Context
from lossaudit.documents.names import Names
from lossaudit.documents.sentences import doubts
from lossaudit.documents.sentences.evidence import Figures
from lossaudit.documents.sentences.lexicon import Kind
from lossaudit.documents.sentences.reading import Reading
from lossaudit.documents.sentences.sentence import NO_FORM, read_sentence
from lossaudit.documents.sentences.spelling import INTERVAL, kind_of_gap, plainly
from lossaudit.documents.sentences.split import LONGEST_SENTENCE, split_sentences
from lossaudit.documents.sentences.tokens import Token, Tokenizer
from lossaudit.documents.sentences.topic import Topic
from lossaudit.documents.sentences.word_order import check_word_order
from lossaudit.documents.statement import Unreadable, shortened
from lossaudit.documents.vocabulary import Vocabulary
from lossaudit.errors import AuditError
from lossaudit.spec.declaration.models import Claim
from lossaudit.words import listed

# A closing remark that explains or draws a moral.
_REMARK = re.compile(
    r"(?i), (?:which )?(?:mak(?:ing|es)|indicat(?:ing|es)|suggest(?:ing|s)|demonstrat(?:ing|es)|confirm(?:ing|s)"
    r"|highlight(?:ing|s)|showing|hence|so (?:we|it|its|the))\b|,? (?:thanks to|owing to|due to|because|despite)\b"
)
_NOT_IN_A_REMARK = {
    *(Kind.MODEL, Kind.LOSS, Kind.SLICE, Kind.NUMBER, Kind.COMPARATIVE, Kind.BEATS, Kind.SUPERLATIVE),
    *(Kind.NEGATION, Kind.BUT),
}
_NARROWS = re.compile(r"(?i)\b(?:only|if|when|unless|except|on|for|wrong|false|bug|earlier|old)\b|[\[?]")


def read_claim(sentence: str, vocabulary: Vocabulary) -> list[Claim]:
    names = Names(vocabulary)
    tokenizer, figures = Tokenizer(names, partial_names=False), Figures(vocabulary)
    claims: list[Claim] = []
    before: Topic | None = None
    for _, part in split_sentences(" ".join(sentence.split()) or "."):
        reading = Reading(names, figures, Context(names.only_loss), is_strict=True, kind_of_gap=kind_of_gap(part))
        try:
            before = _read_in_full(part, tokenizer, reading, before)
        except Unreadable as unread:
            why = "; ".join(filter(None, [unread.reason, unread.fix]))
            raise AuditError(f'cannot read the claim "{shortened(sentence)}": {why}.\n{_forms(vocabulary)}') from None
        claims += [Claim(**keys, statement=part) for keys in reading.claims]
    return claims


def _read_in_full(sentence: str, tokenizer: Tokenizer, reading: Reading, before: Topic | None) -> Topic:
    if len(sentence) > LONGEST_SENTENCE:
        raise Unreadable("it is too long")
    if why := doubts.why_no_finding(sentence):
        raise Unreadable(why)
    if INTERVAL.search(sentence):
        raise Unreadable("its interval is not checked")
    tokens = _without_remark(plainly(sentence), tokenizer)
    if unknown := [token.text for token in tokens if token.kind is Kind.UNKNOWN]:
        raise Unreadable(f'"{unknown[0]}" is not understood here', doubts.alias_hint(tokens, reading.names))
    topics = read_sentence(tokens, reading, before)
    if reading.doubts or not reading.claims:
        raise next(iter(reading.doubts), Unreadable(NO_FORM))
    check_word_order(tokens)
    return topics[-1]


def _without_remark(sentence: str, tokenizer: Tokenizer) -> list[Token]:
    remark = _REMARK.search(sentence)
    if not remark or _NARROWS.search(sentence, remark.end()):
        return tokenizer.tokens(sentence)
    claims_more = any(token.kind in _NOT_IN_A_REMARK for token in tokenizer.tokens(sentence[remark.end() :]))
    return tokenizer.tokens(sentence if claims_more else sentence[: remark.start()])


def _forms(vocabulary: Vocabulary) -> str:
    one, other = [*vocabulary.models, "A", "B"][:2]
    loss = next(iter(vocabulary.losses), "accuracy")
    margin = "2 points" if loss in vocabulary.losses and vocabulary.losses[loss].bounds[1] in (1, 100) else "0.02"
    forms = [
        f"{one} beats {other} on {loss}",
        f"{one} has a lower {loss} than {other}",
        f"{one} is no more than {margin} worse than {other} on {loss}",
        f"{one} is within {margin} of {other} on {loss}",
        f"{one} has the best {loss}",
        f"the {loss} of {one} is 0.25",
        f"the {loss} of {one} is at least 0.2",
    ]
    known = f"Models: {listed(vocabulary.models, 8)}. Losses: {listed(vocabulary.losses, 8)}."
    return "\n".join(["Forms that can be read:", *(f"  {form}" for form in forms), known])
