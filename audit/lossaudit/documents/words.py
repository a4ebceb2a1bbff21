"""Text → tokens, each with a one-character symbol that the grammar is written in."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from lossaudit.documents.lexicon import COUNTS, PHRASES
from lossaudit.documents.names import Index, Names, joined, key
from lossaudit.documents.numbers import PLUS_MINUS, UNSIGNED, Figure, Unit, plain_signs

MODEL, LOSS, SLICE, EVERY_SLICE, NUMBER, UNKNOWN, FILLER = "M", "L", "S", "G", "N", "?", "-"

_PIECE = re.compile(
    rf"(?P<number>(?:(?<![\w%)])[-+])?{UNSIGNED})(?: ?(?P<percent>%))?"
    rf"(?: ?{PLUS_MINUS} ?(?P<bar>{UNSIGNED}))?"
    r"(?:[ -]?(?P<unit>%|(?:percentage[ -]points?|per ?cent|points?|pts?|pp|p\.p)\b))?(?![\w+]|[-./@:]\w)"
    r"|'s\b|[^\W_]++(?:[-_./@:+]++[^\W_]++)*+\+*+|[<>]=|\S",
    re.IGNORECASE,
)
_LONGEST = 12


@dataclass(frozen=True)
class Token:
    symbol: str
    text: str
    meaning: Any = None


class _Piece(NamedTuple):
    match: re.Match[str]
    key: str


def tokenize(text: str, names: Names) -> list[list[Token]]:
    """For each stretch of the text, what it can be: the data's names first, as a model may be called "a"."""
    text = plain_signs(text)
    pieces = [_Piece(match, key(match[0])) for match in _PIECE.finditer(text)]
    choices: list[list[Token]] = []
    start = 0
    while start < len(pieces):
        found = [
            *_named(MODEL, names.models, pieces, start),
            *_named(LOSS, names.losses, pieces, start),
            *_named(SLICE, names.slices, pieces, start),
            *_named(LOSS, names.measures, pieces, start),
            *_phrase(pieces, start, names),
        ]
        match = pieces[start].match
        if match[0].lower() in ("every", "each", "all") and start + 1 < len(pieces):
            found += _every_slice(pieces, start, names)
        if match["number"]:
            found.append((start + 1, Token(NUMBER, match[0], _figure(match))))
        end = max((end for end, _ in found), default=start + 1)
        choices.append([token for last, token in found if last == end] or [Token(UNKNOWN, match[0])])
        start = end
    return choices


def _every_slice(pieces: list[_Piece], start: int, names: Names) -> list[tuple[int, Token]]:
    """As in "every topic", or in "all three topics" where there are three."""
    words = [piece.match[0] for piece in pieces[start : start + 3]]
    count = COUNTS.get(words[1])
    words = words if count else words[:2]
    column = names.slice_columns.find(words[-1]) or names.slice_columns.find(words[-1].removesuffix("s"))
    if not column or count not in (None, len(names.vocabulary.slices[column])):
        return []
    return [(start + len(words), Token(EVERY_SLICE, " ".join(words), column))]


def _figure(match: re.Match[str]) -> Figure:
    written = (match["unit"] or match["percent"] or "").lower()
    unit: Unit = "percentage points" if written.startswith(("percentage", "pp", "p.")) else "points"
    if not written or written == "%" or written.endswith("cent"):
        unit = "%" if written else ""
    return Figure(match["number"], unit, match["bar"])


def _named(symbol: str, index: Index[Any], pieces: list[_Piece], start: int) -> list[tuple[int, Token]]:
    """The longest name that starts here. It may hold brackets, but no other punctuation that parts a sentence."""
    found: list[tuple[int, Token]] = []
    if not index.continues(pieces[start].key):
        return found
    so_far, brackets = "", 0
    first = pieces[start].match
    for end, (match, piece_key) in enumerate(pieces[start : start + _LONGEST], start + 1):
        if not piece_key and (not so_far or match[0] not in "()-/=_"):
            break
        if match[0] == "'s" or match["percent"] or match["unit"] or not index.continues(joined(so_far, piece_key)):
            break
        so_far, brackets = joined(so_far, piece_key), brackets + (match[0] == "(") - (match[0] == ")")
        if brackets < 0:
            break
        written = first.string[first.start() : match.end()]
        if not brackets and (piece_key or match[0] == ")") and (meaning := index.find(written, so_far)) is not None:
            found = [(end, Token(symbol, written, meaning))]
    return found


def _phrase(pieces: list[_Piece], start: int, names: Names) -> list[tuple[int, Token]]:
    """The longest known phrase that starts here, short of any model's name within it, as in "the best model"."""
    found: list[tuple[int, Token]] = []
    phrase = ""
    for end, piece in enumerate(pieces[start : start + _LONGEST], start + 1):
        # "Fewer errors" is about accuracy only where no loss goes by that name.
        index = names.losses if piece.key in ("errors", "mistakes") else names.models
        if phrase and piece.key != "a" and _named(UNKNOWN, index, pieces, end - 1):
            break
        phrase = f"{phrase} {piece.match[0].lower()}".lstrip()
        if phrase in PHRASES:
            symbol, meaning = PHRASES[phrase]
            found = [(end, Token(symbol, phrase, meaning))]
        if phrase not in _beginnings():
            break
    return found


@cache
def _beginnings() -> set[str]:
    return {phrase[:place] for phrase in PHRASES for place, letter in enumerate(phrase) if letter == " "}
