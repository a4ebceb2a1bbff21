"""The English that the sentence grammar knows. A sentence with any other word is not read."""

import re
from itertools import product
from typing import Any, NamedTuple


class Degree(NamedTuple):
    """Which way a word points: +1 is better or higher, and -1 is worse or lower."""

    sign: int
    # It speaks of the number, as "higher" does, and not of merit.
    of_number: bool = False
    # What it implies, as "more accurate" does.
    loss: str | None = None
    # It is said of models too, as "smaller" is.
    may_be_size: bool = False


BETTER, WORSE, HIGHER, LOWER = Degree(1), Degree(-1), Degree(1, True), Degree(-1, True)
_LARGER, _SMALLER = Degree(1, True, may_be_size=True), Degree(-1, True, may_be_size=True)
_ACCURATE, _INACCURATE = Degree(1, loss="accuracy"), Degree(-1, loss="accuracy")

_SYSTEM = "model|method|system|approach|classifier|algorithm|forecaster|predictor|regressor"
_SYSTEMS = _SYSTEM.replace("|", "s|") + "s"
_TRIED = "|evaluated|tested|compared|considered"
COUNTS = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
# What a number does in a slice. With none, it does so under some other condition.
MOVES = "drops to, falls to, dips to, rises to, climbs to"

# Each entry is (symbol, meaning, phrases). In a phrase, {a|b} is a choice.
_ENTRIES: list[tuple[str, Any, str]] = [
    # Words that change nothing about what is claimed.
    ("-", None, "the, a, an, our, both, also, still, again, even, indeed, now, itself, so far, in turn, "
     "{that|those} of, consistently, reliably, well, ultimately, observed, "
     "significantly, statistically significantly, clearly, substantially, considerably, markedly, noticeably, notably, "
     "slightly, marginally, narrowly, comfortably, easily, decisively, convincingly, handily, greatly, strongly, "
     "dramatically, vastly, far, much, somewhat, a {bit|little}, by far, strictly, modestly, measurably, actually, "
     "by a {wide|large|small|clear|narrow|significant|substantial|considerable|comfortable|slim} margin, "
     "proposed, mean, average, however, moreover, furthermore, additionally, finally, importantly, interestingly, "
     "surprisingly, unsurprisingly, remarkably, specifically, crucially, meanwhile, nevertheless, nonetheless, "
     "conversely, similarly, likewise, in {addition|particular|summary|short|conclusion|fact|contrast|comparison}, "
     "by {contrast|comparison}, on the other hand, as {expected|we expected|anticipated}, to {summarize|summarise}, "
     "as {shown|seen|can be seen} {above|below}, as can be seen, note that, it {turns|turned} out that, "
     "it {is clear|can be seen} that, we can {see|conclude} that, "
     "we {find|found|observe|observed|see|show|note|conclude|confirm|demonstrate} {that|}, "
     "{these|} {results|experiments} {show|showed|confirm|demonstrate|indicate|reveal} {that|}, "
     "{evaluation|table|analysis} {shows|confirms|demonstrates|reveals} {that|}, "
     "in {our|these|this} {experiments|experiment|evaluation|evaluations|tests|study|comparison|analysis|project|run}, "
     "here"),
    ("n", None, f"{{{_SYSTEM}}}, baseline, performer, one"),
    ("k", None, "score, scores, value, values, metric, metrics, performance, result, results, rate"),
    ("D", None, "test, held-out, holdout, evaluation, eval, set, data, dataset, split, benchmark, "
     "this {dataset|benchmark|data|test set|task}"),
    ("d", None, "subset, slice, task, category, segment, domain, subject, questions, examples, problems, samples, "
     "items, tickets, queries, documents, cases"),
    ("O", None, "overall, on average, in aggregate, "
     "{on|in|for|across|over} {the|our} {full|whole|entire|complete} {test|evaluation|} {set|data|dataset|benchmark}"),
    ("q", None, "only, just, exactly, merely, a mere"),
    ("r", None, "impressive, strong, solid, remarkable, excellent, clear, significant, substantial, final"),
    ("!", None, "must"),
    ("2", None, "to"),
    ("e", None, "we {obtain|obtained|achieve|achieved|measure|measured|get|got|reach|reached|report|record|recorded}"),
    ("K", None, f"{{of|among|across|out of}} {{all|the|all the|all of the}} {{{_TRIED}}} {{{_SYSTEMS}}} "
     f"{{{_TRIED}|we tested|we evaluated|we tried}}, {{of|among}} all, of any {{{_SYSTEM}}}"),
    ("E", None, f"{{all|all the|all of the|the}} other {{{_TRIED}}} {{{_SYSTEMS}}} {{{_TRIED}}}, "
     f"{{every|any}} other {{{_SYSTEM}}} {{{_TRIED}}}, {{all|the|all the}} {{others|alternatives|competitors}}, "
     "the rest, {any|each} of the {others|other models}, the remaining models"),
    *(("K", size, f"{{of|among|out of}} {{the|all|all the|these|our}} {word} {{{_TRIED}}} {{{_SYSTEMS}|}} {{{_TRIED}}}")
      for word, size in COUNTS.items()),
    *(("E", size + 1, f"{{the|all}} {{other {word}|{word} other}} {{{_SYSTEMS}|}}")
      for word, size in COUNTS.items()),
    ("E", 3, f"both other {{{_SYSTEMS}}}, both {{baselines|competitors|alternatives|others}}"),
    ("?", None, "a {top|best|winner|lowest|highest}, a {dataset|benchmark|split|set}, "
     "{best|strongest|top|worst|weakest|most accurate|least accurate|best-performing} baseline"),
    ("A", None, "among, amongst, between"),
    ("p", None, "on, in, for, regarding, in terms of, with {respect|regard} to, when it comes to, according to, "
     "{as|when|} {measured|judged} {by|in|on}, based on, judging by, using, across"),
    ("b", None, "by, by a margin of"),
    ("o", None, "of"),
    ("a", None, "at"),
    ("t", None, "than, than does, than did"),
    ("w", None, "with"),
    ("v", None, "vs, versus, against, {compared|relative} {to|with}, in comparison {to|with}, "
     "when compared {to|with}, as opposed to"),
    ("f", None, "followed by, followed closely by, closely followed by"),
    ("u", None, "{up|down} from"),
    ("i", None, "is, are, was, were, remains, remained, stays, stayed, equals, {proves|proved} {to be|}, "
     "{turns|turned} out to be, {emerges|emerged|stands out} as, {stands|stood|sits|comes in|came in} at, being, "
     "be, {comes|came} {out at|out to|to}, {amounts|amounted} to"),
    ("i", None, MOVES),
    ("h", None, "has, have, had, having, {achiev|scor|produc|provid|demonstrat|manag}{ed|ing}, "
     "{achiev|produc|provid|demonstrat|manag}{e|es}, {reach}{|es|ed|ing}, "
     "{obtain|attain|yield|record|post|deliver|show|exhibit|offer|perform|maintain}{|s|ed|ing}, "
     "get, gets, got, getting, give, gives, gave, giving, hit, hits, does, did, do, fares, fared, keeps, kept, "
     "incurs, incurred, makes, made, boasts, {results|resulted|resulting} in, {leads|led|leading} to, "
     "{ends|ended} up {with|at}, {finishes|finished} {with|at}, {lands|landed} at, {manages|managed} to reach, "
     "{is|was} able to {achieve|reach}, {comes|came} from, {belongs|goes|went} to"),
    ("W", BETTER, "beat, beats, beaten, beating, {outperform|outrank}{|s|ed|ing}, {surpass|outclass}{|es|ed|ing}, "
     "{outscor|outpac}{e|es|ed|ing}, outdoes, outdid, {edge|edges|edged|edging|beats} out, ahead of, superior to, "
     "{comes|came} out ahead of, {improve|improves|improved|improving} {on|upon|over}, "
     "{win|wins|won} {against|over}, bests, overtakes, overtook, {ranks|ranked} {above|higher than|ahead of}"),
    ("W", WORSE, "{underperform|trail}{|s|ed|ing}, {lose|loses|lost|losing} to, inferior to, behind, "
     "{lag|lags|lagged|lagging|fall|falls|fell|falling|trails} {|well|far|slightly} behind, "
     "{falls|fell} short of, lags, "
     "loses, lost, {loses|lost} {out to|against}, "
     "{ranks|ranked} {below|lower than|behind}"),
    ("X", HIGHER, "exceed, exceeds, exceeded, exceeding, clears, cleared"),
    ("Y", BETTER, "lead, leads, led, leading, tops, topped"),
    ("C", BETTER, "better, stronger, superior"),
    ("C", WORSE, "worse, poorer, weaker, inferior"),
    ("C", HIGHER, "higher, greater"),
    ("C", LOWER, "lower, fewer, less"),
    ("C", _LARGER, "larger, bigger"),
    ("C", _SMALLER, "smaller"),
    ("C", _ACCURATE, "more {accurate|accurately}, fewer {errors|mistakes}"),
    ("C", _INACCURATE, "less {accurate|accurately}, more {errors|mistakes}"),
    ("I", BETTER, "improve, improves, improved, improving, improvement, gain, gains, advantage, edge"),
    ("I", HIGHER, "{increas|rais}{e|es|ed|ing}, {boost|lift}{|s|ed|ing}"),
    ("I", LOWER, "{reduc|decreas}{e|es|ed|ing}, lowers, lowered, lowering, cut, cuts, cutting, reduction"),
    ("U", BETTER, "best, strongest, top, winner, {best|top}{-| }{performing|scoring}"),
    ("U", WORSE, "worst, weakest, poorest, worst{-| }performing"),
    ("U", HIGHER, "highest, greatest"),
    ("U", LOWER, "lowest, fewest"),
    ("U", _LARGER, "largest"),
    ("U", _SMALLER, "smallest"),
    ("U", _ACCURATE, "most accurate"),
    ("U", _INACCURATE, "least accurate"),
    ("V", BETTER, "wins, won, {comes|came} out on top, {ranks|ranked|comes|came|finishes|finished|places} first, "
     "{ranks|ranked} {best|highest}, "
     "{tops|leads} the {leaderboard|table|field|ranking}, takes first place"),
    ("V", WORSE, "{ranks|ranked|comes|came|finishes|finished|places} last"),
    ("T", HIGHER, "at least, above, more than, {no|not} {less|lower} than, upwards of, in excess of, ≥, >=, >"),
    ("T", LOWER, "at most, below, under, {no|not} {more|higher|greater} than, ≤, <=, <, {does|did} not exceed"),
    ("y", HIGHER, "over"),
    ("Z", HIGHER, "or {more|higher|above|greater}"),
    ("Z", LOWER, "or {less|lower|below}"),
    ("Q", "equivalent", "{equivalent|comparable|similar|equal} to, on {a|} par with, match, matches, matched, "
     "{tie|ties|tied} with, as {good|well} as, indistinguishable from"),
    ("Q", "no-worse", "{no|not} worse than, non-inferior to, at least as {good|well} as"),
    ("m", None, "within, to within, {within|with} a margin of"),
    ("P", None, "it, they"),
    ("H", None, "this model"),
    ("s", None, "'s, ', its, their"),
    ("j", None, "which"),
    ("z", None, "as the {metric|measure|criterion}"),
    ("R", None, "respectively"),
    ("&", None, "and, &"),
    ("x", None, "but, while, whereas, although, though, yet, ;"),
    ("→", None, "so, therefore, thus, hence, consequently, accordingly, as a {result|consequence}, "
     "{which|this|that} {means|implies|shows|proves|makes} {that|}, for this reason, which is why, it follows that, "
     "{meaning|implying|showing|proving|indicating|demonstrating|confirming} that, meaning, implying, indicating, "
     "{means|implies} {that|}, "
     "making, {which translates|translating} {to|into}"),
    ("←", None, "because, since, as, given that, {because of|thanks to|owing to|due to}"),
    (":", None, ":, =, —, -"),
    ("(", None, "("),
    (")", None, ")"),
]  # fmt: skip


def _spelled_out(phrase: str) -> list[str]:
    parts = [part.split("|") for part in re.split(r"[{}]", phrase)]
    return [" ".join("".join(choice).split()) for choice in product(*parts)]


PHRASES: dict[str, tuple[str, Any]] = {",": (",", None)} | {
    spelling: (symbol, meaning)
    for symbol, meaning, phrases in _ENTRIES
    for phrase in phrases.split(", ")
    for spelling in _spelled_out(phrase)
}
