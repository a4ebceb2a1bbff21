"""A comparison holds on every slice, on most, or on so many of them.

In "7 of 8 settings", the total must be the number of slices.
"""

from collections.abc import Sequence
from dataclasses import replace

from lossaudit.documents.sentences.contest import Contest, claim
from lossaudit.documents.sentences.lexicon import Kind
from lossaudit.documents.sentences.narrowing import narrowing_qualifiers, points_to_tables, rival_variants
from lossaudit.documents.sentences.reading import Reading
from lossaudit.documents.sentences.tokens import SeveralSlices
from lossaudit.documents.sentences.topic import Topic
from lossaudit.documents.statement import Unreadable

# Any comparison or superlative, with words such as "on most benchmarks" anywhere in it.
PATTERNS: list[str] = []
EXAMPLES = {
    "forest beats knn-5 on accuracy in every subject.": "forest > knn-5 accuracy @law; "
    "forest > knn-5 accuracy @physics; forest > knn-5 accuracy @art",
    "forest is the most accurate on most benchmarks.": "best forest accuracy @law; best forest accuracy @art",
    "linear beats forest on accuracy in 1 of 3 subjects.": "linear > forest accuracy @physics",
    "linear is rarely more accurate than forest.": "forest > linear accuracy @law; forest > linear accuracy @art",
}


def add_claims(topic: Topic, reading: Reading, readings: Sequence[Contest], *, as_best: bool) -> None:
    """A count that is right claims the slices that were won. One that is too high claims the worst that was lost."""
    token, *more = topic.clause.find(Kind.SEVERAL_SLICES)
    several: SeveralSlices = token.meaning
    is_pooled = any(it.text == "across" for it in topic.clause.tokens) and not (several.is_most or several.wins)
    if more or topic.slices or topic.clause.find(Kind.OVERALL) or (is_pooled and reading.is_strict):
        raise Unreadable("it may speak of each slice, or of their average")
    if not all(points_to_tables(words, topic, reading) for words in narrowing_qualifiers(topic)):
        raise reading.not_tied(topic)
    if several.is_reversed:
        if any(len(contest.rivals) > 1 for contest in readings) or "gap" in topic.match:
            raise Unreadable("it is negated")
        readings = [replace(contest, merit=-contest.merit) for contest in readings]
    if len({(contest.model, contest.rivals) for contest in readings}) > 1:
        raise Unreadable("it is not clear which models it compares", "name the models in full")
    leads = {
        contest.on(part): lead
        for contest in readings
        for value, part in reading.figures.slices(contest.quantity, several.column).items()
        if value not in several.exceptions and (lead := contest.on(part).lead(reading)) is not None
    }
    if topic.has_unnamed_rivals and min(leads.values(), default=-1) < 0:
        raise Unreadable("it is not clear which models it compares", "name the rivals")
    won = [contest for contest, lead in leads.items() if lead >= 0]
    needed = several.wins or (len(leads) // 2 + 1 if several.is_most else len(leads))
    if len(won) < needed and rival_variants(topic):
        raise reading.not_tied(topic)
    if not several.is_most and not several.wins and len(readings) == 1:
        if is_pooled and len(won) < len(leads) and (readings[0].lead(reading) or 0) > 0:
            raise Unreadable("it may speak of each slice, or of their average")
        for quantity in reading.each_slice(topic, readings[0].quantity):
            if not leads or readings[0].on(quantity) in leads:
                claim(topic, reading, readings[0].on(quantity), as_best=as_best)
        return
    if reading.is_strict or not leads or several.total not in (None, len(leads)):
        raise Unreadable(f'it is not clear which slices "{token.text}" counts', "name the slices and the loss")
    if several.wins and len(won) > needed:
        raise Unreadable(f"it says {token.text}, and it holds on {len(won)} if ties count")
    if len(won) < needed:
        reading.doubts.append(Unreadable(f'it says "{token.text}", and it holds on only {len(won)} of {len(leads)}'))
    for contest in won if len(won) >= needed else [min(leads, key=leads.__getitem__)]:
        if leads[contest]:
            claim(topic, reading, contest, as_best=as_best, observed=True)
