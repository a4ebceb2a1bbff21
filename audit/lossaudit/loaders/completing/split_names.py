"""Names of columns that may tell training rows from held-out ones."""

import re

_COLUMN = re.compile(
    r"((data|dataset|eval)[ _]?)?(split|(sub|data)?set|partition|phase|stage|fold|mode)([ _]?(name|type))?"
)
SPLIT_FLAG = re.compile(r"(is|in)[ _]?(train(ing)?|test|val(id(ation)?)?|holdout)([ _]?set)?")


def is_split_column(name: str) -> bool:
    return bool(_COLUMN.fullmatch(name.lower()) or SPLIT_FLAG.fullmatch(name.lower()))
