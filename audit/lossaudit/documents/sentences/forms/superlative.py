"""A model is the best or the worst of all, or of those named.

"The best" means of all audited models. It is unchecked if it holds only among the models named nearby, or if the model
ties with the leader to three digits. Where the field is vague, as in "the best open model", a model that beats most of
the others does not fail.
"""

import re
from itertools import product

from lossaudit.documents.sentences.contest import Contest, contests, losses_compared, settle
from lossaudit.documents.sentences.forms import count
from lossaudit.documents.sentences.lexicon import SYSTEMS, Kind
from lossaudit.documents.sentences.reading import Reading
from lossaudit.documents.sentences.tokens import kinds
from lossaudit.documents.sentences.topic import Topic
from lossaudit.documents.statement import Unreadable
from lossaudit.documents.vocabulary import Quantity

PATTERNS = [
    "model|ours|pronoun ... is|has|colon ... word:superlative",
    "word:superlative ... number? ... is|has|colon has? by|with|on? subject:model|ours",
    "word:superlative|wins|leads",
]
EXAMPLES = {
    "forest achieves the best accuracy.": "best forest accuracy",
    "The lowest log loss is obtained by linear.": "best linear log_loss",
    "Among linear and knn-5, linear has the best accuracy.": "best linear accuracy of linear,knn-5",
    "knn-5 is the least accurate.": "forest > knn-5 accuracy; linear > knn-5 accuracy",
}
_OF_MODELS = re.compile(rf"(?i)(?:among\w*|best|top) .*\b(?:{SYSTEMS}|baselines)\b.*")


def add_claims(topic: Topic, reading: Reading) -> None:
    clause, word = topic.clause, topic.match["word"]
    if not topic.subjects and clause.find(Kind.NUMBER):
        # "The highest score is 46%" states a value, of whichever model has it.
        return
    if not topic.subjects or (len(topic.subjects) > 1 and reading.is_strict):
        raise topic.no_subject()
    before = clause.before(word, frozenset({Kind.FILLER}))
    if kinds(before, 1) == [Kind.POSSESSIVE] or (before and before[0].text in ("its", "their")):
        raise Unreadable("it may speak of the best of one model's own results")
    if before and before[0].kind is Kind.UNKNOWN and word.kind is Kind.SUPERLATIVE and not topic.losses:
        topic.qualifiers.append(f"{before[0].text} {word.text}")
    field = _field(topic, reading)
    if len(topic.subjects) > 1:
        # "A and B are the best" does not set them against each other.
        field = tuple(model for model in field if all(model not in subject.models for subject in topic.subjects))
        topic.is_plain = False
    kind_of_model = _kind_of_model(topic)
    as_best = len(field) > 2 or bool(clause.find(Kind.AMONG)) or len(reading.names.vocabulary.models) == 2
    for subject, loss, part in product(topic.subjects, losses_compared(topic, word.meaning, reading), topic.parts):
        readings = contests(topic, reading, (subject, [field]), word.meaning, (loss, part))
        if len(subject.models) > 1:
            # "Our networks are the best" needs only one of them to be.
            leader = max(readings, key=lambda contest: contest.lead(reading) or 0).model
            readings = [contest for contest in readings if contest.model == leader]
        if kind_of_model and any((contest.lead(reading) or 0) <= 0 for contest in readings):
            raise Unreadable(f'it is not clear which models count for "{kind_of_model}"', 'add "among" and their names')
        if clause.find(Kind.SEVERAL_SLICES):
            count.add_claims(topic, reading, readings, as_best=as_best)
            continue
        _check_other_readings(topic, reading, readings[0])
        settle(topic, reading, readings, as_best=as_best)


def _kind_of_model(topic: Topic) -> str | None:
    """The words of "the best open model". They need not be understood where it is the best of all."""
    word = topic.match["word"]
    after = topic.clause.after(word, frozenset({Kind.UNKNOWN}))
    is_of_models = kinds(after, 1) == [Kind.MODEL_NOUN]
    for words in topic.qualifiers:
        if (words.startswith(f"{word.text} ") and is_of_models) or _OF_MODELS.fullmatch(words):
            topic.qualifiers.remove(words)
            return words
    return None


def _field(topic: Topic, reading: Reading) -> tuple[str, ...]:
    clause, everyone = topic.clause, tuple(reading.names.vocabulary.models)
    for token in clause.find(Kind.FIELD):
        if token.meaning not in (None, len(everyone)):
            raise Unreadable(f'it says "{token.text}", and the data has {len(everyone)} models')
    for among in clause.find(Kind.AMONG):
        if kinds(listed := clause.after(among), 1) == [Kind.MODEL]:
            topic.used.add(listed[0])
            named = tuple(model for mention in listed[0].meanings for model in mention.models)
            if not set(topic.subjects[0].models) & set(named):
                raise Unreadable("it is not clear which models it compares")
            return named
    # After "A beats B", "B wins" is about those two.
    if topic.match["word"].text in ("wins", "won") and topic.before and topic.before.rivals:
        pair = (*topic.before.subjects, *topic.before.rivals)
        return tuple(model for mention in pair for model in mention.models)
    return everyone


def _check_other_readings(topic: Topic, reading: Reading, contest: Contest) -> None:
    lead, clause = contest.lead(reading), topic.clause
    if _may_mean_its_best_slice(topic, reading, contest):
        raise Unreadable("it may mean the model's best slice, or the slice's best model")
    if lead is None or lead >= 0 or reading.is_strict or topic.via or clause.find(Kind.FIELD, Kind.AMONG):
        return
    if any(token.text == "our" for token in clause.before(topic.match["word"], frozenset())[:1]):
        raise Unreadable("it may mean the best of the authors' own models", 'add "among" and their names')
    nearby = [model for model in reading.context.nearby if model != contest.model]
    if (reading.figures.lead(contest.model, nearby, contest.quantity, contest.merit) or 0) > 0:
        raise Unreadable("it holds among the models named nearby, but not among all", 'add "among" and their names')


def _may_mean_its_best_slice(topic: Topic, reading: Reading, contest: Contest) -> bool:
    """The words "A does best on law" may compare law with A's other slices."""
    clause = topic.clause
    if not topic.slices or clause.find(Kind.FIELD, Kind.LOSS, Kind.SCORE_NOUN, Kind.MODEL_NOUN, Kind.WINS, Kind.LEADS):
        return False
    if reading.is_strict:
        return bool(clause.find(Kind.HAS))
    if (lead := contest.lead(reading)) is None or lead >= 0:
        return lead is None
    parts = reading.figures.slices(Quantity(contest.quantity.loss), topic.slices[0][0]).values()
    own = [figures[contest.model] for figures in map(reading.figures.of, parts) if contest.model in figures]
    extreme = max if (contest.merit > 0) == reading.names.term(contest.quantity.loss).higher_is_better else min
    return reading.figures.of(contest.quantity)[contest.model] == extreme(own, default=None)
