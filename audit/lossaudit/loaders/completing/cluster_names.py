"""Names of columns whose rows may be related, as those of one user or one question are.

Such a column is a cluster if it has several values, one of which recurs under several ids. A null is a unit of its
own. Fixed groups never are: the columns of `slices`, `macro`, `each` and `data.where`, those named like `task`,
`subject`, `dataset` or `language`, and a fold beside a row's id.
"""

import re

from lossaudit.words import name_words

# Each pattern is for the words of a name, joined by spaces.
ID = "( ?(id|uid|uuid|idx|index|key|name|hash|no|nbr|num|number|code))"
_PERSONS = (
    "user|person|patient|participant|customer|client|speaker|author|writer|student|member|respondent|player"
    "|household|account|visitor|annotator|rater|reviewer|employee|driver|caller"
)
_CONVERSATIONS = "conversation|conv|dialog|dialogue|chat|session|thread"
_PASSAGES = "passage|paragraph|context|article|story|document|doc"
# Without "id" after them, these name columns of bytes.
_MEDIA = "image|video|recording"
_SOURCES = f"({_PERSONS}|{_CONVERSATIONS}|{_PASSAGES}|series|time ?series)"
SOURCE = re.compile(f"{_SOURCES}( text)?|(.+ )?({_SOURCES}|{_MEDIA}){ID}|({_PERSONS}) email|subject ?id|unique id")
_ASKED = "(question|prompt|query|instruction|problem|input)"
QUESTION = re.compile(f"(user )?{_ASKED}( text)?")
QUESTION_ID = re.compile(f"{_ASKED} ?(id|uid|uuid)|qid")
QUESTION_HASH = re.compile(f"{_ASKED} (hash|sha|sha1|sha256|md5|digest|fingerprint)")


def is_named_as_cluster(column: str) -> bool:
    return fits_name(SOURCE, column, QUESTION, QUESTION_ID, QUESTION_HASH)


def fits_name(pattern: re.Pattern[str], column: str, *others: re.Pattern[str]) -> bool:
    """A nested field goes by its own name, and one that is only called `id` by its parent's too."""
    path = column.split(".")
    words = " ".join(name_words(" ".join(path[-2:] if path[-1] == "id" else path[-1:])))
    return any(each.fullmatch(words) for each in (pattern, *others))
