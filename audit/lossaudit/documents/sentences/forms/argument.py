"""A conclusion is drawn from a comparison in another loss, with "so", "therefore" or "because".

One that names no rival is read against the other models of its paragraph, or else of the last table or paragraph that
named several, or else all.
"""

from collections.abc import Sequence
from itertools import pairwise, product

from lossaudit.documents.sentences.contest import NAME_THE_RIVAL, NO_RIVAL, Contest, claim, losses_compared
from lossaudit.documents.sentences.lexicon import Kind
from lossaudit.documents.sentences.reading import Reading
from lossaudit.documents.sentences.tokens import ModelName
from lossaudit.documents.sentences.topic import Topic
from lossaudit.documents.statement import Unreadable

# Any two comparisons or superlatives, with one of those words between or before them.
PATTERNS: list[str] = []
EXAMPLES = {
    "linear has lower log loss than forest, so it is more accurate.": "linear > forest log_loss; "
    "linear > forest accuracy via log_loss",
    "Because its log loss is lower, linear is more accurate than forest.": "linear > forest log_loss; "
    "linear > forest accuracy via log_loss",
    "linear has lower log loss, so it is more accurate.": "best linear accuracy via log_loss",
}


def arguments(topics: Sequence[Topic]) -> list[tuple[Topic, Topic]]:
    """Each premise with its conclusion."""
    found = []
    for one, other in pairwise(topics):
        if other.clause.joint is Kind.SO or (one is topics[0] and one.clause.joint is Kind.BECAUSE):
            found.append((one, other))
        elif other.clause.joint is Kind.BECAUSE:
            found.append((other, one))
    return found


def link(topics: Sequence[Topic], reading: Reading) -> None:
    """Note which loss each conclusion is argued from."""
    for premise, conclusion in arguments(topics):
        if len(premise.losses) == 1 and (premise.match or premise.clause.find(Kind.NUMBER)):
            conclusion.via = premise.losses[0]
        elif premise.implied_loss:
            conclusion.via = reading.names.losses.find(premise.implied_loss)


def _leaves_rivals_open(topic: Topic) -> bool:
    """As "A is more accurate" does. After "than" stands something else, and "A improves" may be over its past."""
    is_comparative = topic.match["word"].kind is Kind.COMPARATIVE and "rival" not in topic.match
    names_more = topic.clause.find(Kind.THAN, Kind.VERSUS, Kind.WITH, Kind.SLICE, Kind.ONE_OF_SLICES, Kind.CONDITION)
    return is_comparative and bool(topic.subjects) and not names_more and not topic.qualifiers


def add_open_claims(topic: Topic, reading: Reading) -> bool:
    """Find the rivals of a comparison that names none. True where that leaves nothing more to claim.

    "A has lower loss, so it is more accurate" argues from a surrogate whoever the rivals are. With several, only its
    conclusion is claimed, as its premise may be about any one of them.
    """
    neighbours = [it for it in (topic.before, topic, topic.following) if it and "word" in it.match]
    argues = any(topic in pair for pair in arguments(neighbours))
    own = {model for subject in topic.subjects for model in subject.models}
    everyone = reading.names.vocabulary.models
    rivals = [model for model in (argues and reading.context.nearby) or everyone if model not in own]
    word = topic.match["word"]
    is_clear = len(own) == 1 and word.kind is not Kind.CHANGE and "rival" not in topic.match
    is_clear = is_clear and not topic.qualifiers and (topic.is_plain or argues) and not topic.clause.find(Kind.THAN)
    if is_clear and len(rivals) == 1:
        topic.rivals = [ModelName((rivals[0],))]
        return False
    if not argues and _leaves_rivals_open(topic) and not reading.is_strict:
        topic.has_unnamed_rivals = True
        return False
    if not (is_clear and argues and rivals and word.kind is Kind.COMPARATIVE) or "gap" in topic.match:
        raise Unreadable(NO_RIVAL, NAME_THE_RIVAL)
    for named, part in product(losses_compared(topic, word.meaning, reading), topic.parts):
        loss = reading.losses_meant(topic, named)[0]
        if word.meaning.merit(higher_is_better=reading.names.term(loss).higher_is_better) < 0 or loss == topic.via:
            raise Unreadable(NO_RIVAL, NAME_THE_RIVAL)
        if topic.via:
            contest = Contest(min(own), tuple(rivals), reading.only_quantity(topic, loss, part), 1)
            claim(topic, reading, contest, as_best=True)
    return True
