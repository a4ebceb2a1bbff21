"""Parses a sentence's tokens into clauses. The forms are regular expressions over the symbols of the lexicon."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from lossaudit.documents.words import FILLER, Token

Form = Literal["comparison", "closeness", "superlative", "values"]


def _list_of(item: str, repeated: str = "") -> str:
    return f"{item}(?:(?:,{repeated}{item})*,?&{repeated}{item})?"


_PARTS = {
    # A model, perhaps with its number in brackets.
    "model": r"M(?:\((?:L[o:]?N|NL?)\))?",
    "models": _list_of("{model}"),
    "losses": _list_of("(?:O?S?L)", "p?"),
    "slices": _list_of("S", "p?"),
    "aside": "(?:,?(?:[pba]{losses}|p{slices}|p[DG]|O|K|A{models}))*+",
    "front": "(?:[LSO]:|,?v(?P<fronted>{models}),)? ,?",
    "subject": "(?:(?P<subject>{models})(?:s?{losses}|sk)?|(?:{losses}|k)[opb](?P<owner>{models})|[PHj]|s{losses})?",
    "other": "(?P<other>(?:L[op])?{models}(?:s[Lk]?)?|E|P)",
    "figure": "(?:[Ty]|Ct)?NZ?",
    "figures": "(?>{figure}(?:(?:,?&|,){figure}(?!Ct))*)",
    "item": "(?:{figures}[op]?{losses}|C?{losses} [oa:]?{figures}|{figures}) ",
    "items": "{item}(?:(?:,?&|,){item})*",
    "lead": "(?P<lead>[Ty]?N)",
    "gap": "(?:,?b(?P<gap>[Ty]?" + _list_of("N") + ")(?:o?{losses})?)",
    "pair": r"(?P<pair>\(L?NvN\)|[,:aw](?:Lo?)?NL?vN)",
    "degree": r"C(?:{losses}|k)?(?P<own>\(N\))? (?:(?:,?[&x]|,)[hi]?C{losses}? )*",
    "tail": " {gap}? {pair}? (?:,?R)?",
    "number": r"(?P<number>\((?:Lo?)?NL?\)|,?[oa:]NL?|,NL?)",
}
_FORMS: list[tuple[Form, str]] = [
    # "A beats B", "A is 3 points behind B", "A is beaten by B"
    ("comparison", "{subject} [,:]?i?{lead}?(?:[WXY]{other}|W){tail}"),
    ("comparison", "{subject} ,?i(?P<passive>[WX]) b{other}{tail}"),
    # "A has lower loss than B", "A is better"
    ("comparison", "{subject} [,:]?(?:[hik]|s)?{lead}?{degree}n?(?:,?[tv2y]p?{other})?{tail}"),
    ("comparison", "{subject} h{losses}(?:i)?{lead}?C[tv]{other}{tail}"),
    ("comparison", "{losses} i{lead}?C[pw](?P<subject>{models})t[pw]?{other}{tail}"),
    # "A reduces the loss by 0.2 compared with B", "A has a 3-point gain over B"
    (
        "comparison",
        "{subject} h?{lead}?{losses}?I{losses}?(?:[ob]?(?P<amount>[Ty]?N)(?:oL)?)? (?:,?[yv]{other})?{tail}",
    ),
    # "… and hence on accuracy"
    ("comparison", "(?<=L)"),
    ("closeness", "{subject} [hi]?Q{other} (?:,?m(?P<margin>N))? "),
    ("closeness", "{subject} [hik]m(?P<margin>N)(?:o?L)?o{other} "),
    # "A has the best accuracy", "A wins", "The best accuracy is that of A"
    ("superlative", "{subject} [,:]?(?:(?:in[wh]|[hik])?O?U(?:O?n|{losses}|O?k)?(?:,?&U{losses})?|i?[VY]) {number}? "),
    (
        "superlative",
        r"(?:n[wh])?O?U(?:O?n|{losses}|k)?(?P<early>\(N\)|oN|,N,)? ,?(?:i?h[bw]|ih?|h|:)(?P<subject>{model}) ",
    ),
    # "A reaches 90% accuracy", "The accuracy is 90% for A and 80% for B"
    ("values", "{subject} ,?R?(?:(?::?[hikX]|:)a?|[,aw])?{items}(?:,?R)?"),
    ("values", "{subject} [hik]{losses} i{figures} (?:,?R)?"),
    ("values", "(?:{losses} [i:])?{figure}L?[pb]M(?:(?:,?[&v]|,){figure}[pb]M)* "),
    ("values", "{losses} [i:]{figures}p{models},?R"),
    ("values", "(?:{item}i?h[bw]|e{item}[pw])M "),
    ("values", "[wp](?P<subject>M),?{losses} i{figures} "),
    ("values", "MsNL? "),
    ("values", "{models}"),
]
_CONNECTOR = re.compile(r",?[&x]?[→←],?|,?[&x],?|,?[wvfu]|[,:]")
_OPENING = re.compile(r"[&x]?(?:[→←]|w(?!M,?L))?,?")

# What adds nothing to a name: "the A model", "accuracy score", "test accuracy", "the S subset".
_REDUNDANT = [
    re.compile(pattern)
    for pattern in (
        r"^([-,]+)|(,-+,)(?=[hikWXYV])|(-)",
        r"(q)(?=h?N)|(r)(?=[NLIUk]|DL)|(?<=L)(z)|→,?[PM]?(!)|(?<=M)(,n,)|(?<=tM)(h)$|(?<=L)(h)(?=bMi)",
        r"(?<=,)(,+)|(,+)$|(?<=M)(n)|(?<=L)(k)|(?<=S)([Dd]+)|(?<=D)(D+)|(?<=[MLS])(\(n\))",
        r"(n)(?=M)|(D)(?=L)|([Dd])(?=S)|(n,)M(,|$)|(n\()M(\))|(\()vNpM(\))",
    )
]


@dataclass(frozen=True)
class Clause:
    form: Form
    # The symbols that join it to the clause before; empty for the first of a sentence that stands alone.
    connector: str
    tokens: Sequence[Token]
    match: re.Match[str]

    @property
    def symbols(self) -> str:
        return self.match.string

    @property
    def is_echo(self) -> bool:
        """Whether it repeats the comparison before it for another loss."""
        return _is_echo(self.match, self.connector)

    def places(self, *groups: str) -> range:
        """Where the first of these parts of the form stands that the clause has."""
        spans = (self.match.span(group) for group in groups if self.match.groupdict().get(group))
        return range(*next(spans, (0, 0)))

    def find(self, symbols: str, *groups: str) -> list[Token]:
        """The tokens with one of these symbols, in the whole clause or in a part of its form."""
        places = self.places(*groups) if groups else range(len(self.tokens))
        return [self.tokens[place] for place in places if self.symbols[place] in symbols]


def parse(tokens: Sequence[Token]) -> list[Clause] | None:
    """The clauses that cover every token, longest first."""
    for pattern in _REDUNDANT:
        spans = [span for match in pattern.finditer(spell(tokens)) for span in match.regs[1:]]
        dropped = {place for span in spans for place in range(*span)}
        tokens = [token for place, token in enumerate(tokens) if place not in dropped and token.symbol != FILLER]
    tokens = _regular(list(tokens))
    symbols = spell(tokens)
    joints = [match.span() for start in range(len(symbols)) if (match := _CONNECTOR.match(symbols, start))]

    @cache
    def rest(start: int, connector: str) -> tuple[Clause, ...] | None:
        for end, after in [(len(symbols), 0), *reversed(joints)]:
            if end <= start or not (found := _first_form(symbols[start:end])):
                continue
            form, match = found
            # Names alone are a clause only after "followed by".
            if connector != "f" and re.fullmatch("[M,&]+", match.string):
                continue
            if form == "comparison" and not re.search("[WXYCI]", match.string) and not _is_echo(match, connector):
                continue
            following = rest(after, symbols[end:after].replace(",", "") or ",") if after else ()
            if following is not None:
                return (Clause(form, connector, tokens[start:end], match), *following)
        return None

    opening = _OPENING.match(symbols)
    assert opening
    clauses = rest(opening.end(), opening[0].replace(",", ""))
    return list(clauses) if clauses else None


def _is_echo(match: re.Match[str], connector: str) -> bool:
    return "→" in connector and match.string == "pL"


def _regular(tokens: list[Token]) -> list[Token]:
    """Move "therefore" before its clause and the number of "A's (0.9)" to A; tell comparisons from thresholds."""
    for match in re.finditer(r"(?:^|(?<=[,&x]))[PM]?[hi]?→(?=[hiCUWV])", spell(tokens)):
        tokens.insert(match.start(), tokens.pop(match.end() - 1))
    for match in re.finditer(r"(?:L(?:[op]M)?iN?|[,i]N)(T)(?=(?:L[op])?M)", spell(tokens)):
        if (token := tokens[match.start(1)]).text in ("above", "below"):
            tokens[match.start(1)] = Token("X", token.text, token.meaning)
    for match in re.finditer(r"W(?=N)", spell(tokens)):
        if (token := tokens[match.start()]).text.startswith("surpass"):
            tokens[match.start()] = Token("X", token.text, token.meaning)
    for match in re.finditer(r"(?<=M)sL?(?=\(N\))", spell(tokens)):
        start, end = match.span()
        tokens[start : end + 3] = [*tokens[end : end + 3], *tokens[start:end]]
    return tokens


def spell(tokens: Sequence[Token]) -> str:
    return "".join(token.symbol for token in tokens)


def _first_form(symbols: str) -> tuple[Form, re.Match[str]] | None:
    for form, pattern in _patterns():
        if match := pattern.fullmatch(symbols):
            return form, match
    return None


@cache
def _patterns() -> list[tuple[Form, re.Pattern[str]]]:
    return [(form, re.compile(_expand("{front}" + template))) for form, template in _FORMS]


def _expand(template: str) -> str:
    """A space stands for any number of asides such as "on accuracy"."""
    return re.sub(r"\{(\w+)\}| ", lambda part: f"(?:{_expand(_PARTS[part[1] or 'aside'])})", template)
