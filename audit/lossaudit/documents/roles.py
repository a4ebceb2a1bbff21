"""Who, in what and where: what each clause is about, including what it leaves to the clauses around it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from lossaudit.documents.context import Context
from lossaudit.documents.grammar import Clause
from lossaudit.documents.lexicon import Degree
from lossaudit.documents.names import Names, Slice
from lossaudit.documents.statement import Unreadable

NO_LOSS = "it names no loss"
NAME_THE_LOSS = "name the loss, or set `loss` for this document"
NO_RIVAL = "it does not say what the model is compared with"
NAME_THE_RIVAL = 'add "than" and the other model'
NAME_THE_SLICE = 'name the slice, or say "overall"'
_SCORING = re.compile("achiev|reach|scor|attain|obtain|get|got")


@dataclass
class Roles:
    clause: Clause
    subjects: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    # Each loss, with +1 where the subject is said to be the better in it, -1 the worse, and 0 neither.
    losses: list[tuple[str, int]] = field(default_factory=list)
    slices: list[Slice] = field(default_factory=list)
    via: str | None = None
    # An argument that names no rival, and so is taken to be against the models around it.
    is_open: bool = False

    @property
    def loss_names(self) -> list[str]:
        return [loss for loss, _ in self.losses]

    @property
    def is_against_all(self) -> bool:
        return self.clause.form == "superlative" or "E" in self.clause.symbols

    @property
    def parts(self) -> Sequence[Slice | None]:
        """Each slice, or None for all the data."""
        return self.slices if self.slices else (None,)


def assign_roles(clauses: Sequence[Clause], names: Names, context: Context, before: Roles | None) -> list[Roles]:
    """`before` is the last clause of the sentence before, which "it" and "therefore" may refer to."""
    named = list(dict.fromkeys(token.meaning for clause in clauses for token in clause.find("L")))
    sliced = any(clause.find("SG") for clause in clauses)
    found: list[Roles] = []
    for clause, following in zip(clauses, [*clauses[1:], None], strict=True):
        roles = Roles(clause)
        if not found and "→" not in clause.connector and not re.match("[Ps]", clause.symbols):
            before = None
        # "Because its loss is lower, A …" and "With 90% accuracy, A …" name their subject late.
        late = following if not found and clause.connector in ("←", "w") and "M" not in clause.symbols else None
        roles.subjects = _subjects(late or clause, before, context, opens=not found)
        roles.slices = _slices(clause, before, names, context, sliced=sliced)
        roles.losses = _losses(clause, (before, following), named, names, context)
        roles.others = _others(roles, before, following, names) or _open_rivals(roles, clauses, names, context)
        if before:
            _link(roles, before, leading_cause=len(found) == 1 and "←" in before.clause.connector)
        found.append(before := roles)
    return found


def _meanings(clause: Clause, symbol: str, *groups: str) -> list[str]:
    return [token.meaning for token in clause.find(symbol, *groups)]


def _subjects(clause: Clause, before: Roles | None, context: Context, *, opens: bool) -> list[str]:
    if subjects := _meanings(clause, "M", "subject", "owner"):
        return subjects
    if clause.form == "values" and "subject" not in clause.match.groupdict():
        return _meanings(clause, "M")
    if context.model and opens and ("H" in clause.symbols or re.fullmatch("S?L:N", clause.symbols)):
        return [context.model]
    if before and "j" in clause.symbols:
        last = before.subjects if re.search("U[^A]*$", before.clause.symbols) else before.others or before.subjects
        if re.search(r"M(\([^()]*\))?$", before.clause.symbols) and len(last) == 1:
            return last
    elif before and "H" not in clause.symbols and clause.connector not in ("v", "u", "f", ":"):
        loser = any(merit < 0 for _, merit in before.losses) and before.clause.find("W")
        unsure = loser and (clause.connector == "w" or (before.clause.places("passive") and "P" in clause.symbols))
        if not unsure and (len(before.subjects) == 1 or not re.search("^[Ps]", clause.symbols)):
            return before.subjects
    raise Unreadable("it is not clear which model it speaks of", "name the model")


def _one_list(clause: Clause, symbol: str, places: Sequence[int]) -> bool:
    """Whether these tokens form one list, such as "on A and on B", or all mean the same."""
    between = clause.symbols[places[0] : places[-1] + 1] if places else symbol
    same = len({clause.tokens[place].meaning for place in places}) == 1
    return same or bool(re.fullmatch(f"{symbol}((,&|[,&])[pO]?{symbol})*", between))


def _slices(clause: Clause, before: Roles | None, names: Names, context: Context, *, sliced: bool) -> list[Slice]:
    if columns := _meanings(clause, "G"):
        pooled = "across" in [token.text for token in clause.tokens] or re.search("(?<![Tyt])N", clause.symbols)
        if pooled or len(clause.find("GSO")) > 1:
            raise Unreadable("it may speak of each slice, or of their average")
        return [(columns[0], value) for value in names.vocabulary.slices[columns[0]]]
    places = [place for place, symbol in enumerate(clause.symbols) if symbol == "S"]
    if places and ("O" in clause.symbols or (clause.form != "values" and not _one_list(clause, "S", places))):
        raise Unreadable("it speaks of several parts of the data at once")
    if places or ("O" in clause.symbols and not context.where):
        return [clause.tokens[place].meaning for place in places]
    if "O" in clause.symbols:
        raise Unreadable("it is not clear whether it speaks of all the data or of the slice in its heading")
    follows = before and (re.match("p?S|O", before.clause.symbols) or clause.connector not in ("x", "&"))
    if before and follows and not (before.slices and "D" in clause.symbols):
        return before.slices
    if sliced or follows or context.vague:
        raise Unreadable(context.vague or "it is not clear which clauses the slice applies to", NAME_THE_SLICE)
    return []


def _losses(
    clause: Clause, around: tuple[Roles | None, Clause | None], named: list[str], names: Names, context: Context
) -> list[tuple[str, int]]:
    before, following = around
    apart = {*clause.places("other"), *clause.places("pair"), *clause.places("number")}
    degrees = [] if clause.form in ("values", "closeness") else clause.find("WXYCIUV")
    groups: list[list[int]] = [[]]
    seen = 0
    for place, symbol in enumerate(clause.symbols):
        if degrees and symbol in "WXYCIUV" and (seen := seen + 1) > 1:
            groups.append([])
        elif symbol == "L" and place not in apart:
            groups[-1].append(place)
    losses: list[tuple[str, int]] = []
    for index, places in enumerate(groups):
        degree: Degree = degrees[index].meaning if degrees else Degree(0)
        if clause.is_echo:
            if not before or before.clause.form != "comparison" or len(before.losses) > 1 or before.clause.find("E"):
                raise Unreadable("it is not clear what is concluded")
            degree = Degree(before.losses[0][1])
        stated = [clause.tokens[place].meaning for place in places]
        if clause.form != "values":
            if not _one_list(clause, "L", places):
                raise Unreadable("it names different losses for one comparison")
            stated = list(dict.fromkeys(stated or _meanings(clause, "L", "pair", "number", "other")))
        if not stated and degree.may_be_size and "k" not in clause.symbols:
            raise Unreadable("it may speak of a model's size", "name the loss")
        backs = following and (following.connector == "w" or re.match("jh", following.symbols))
        if not (stated or degree.loss or before) and backs and len(named) == 1:
            stated = named
        for loss in stated or _unstated(clause, degree, before, named, names, context):
            flipped = degree.of_number and not names.term(loss).higher_is_better
            losses.append((loss, -degree.sign if flipped != bool(clause.places("passive")) else degree.sign))
    if not set(_meanings(clause, "L")) <= {loss for loss, _ in losses}:
        raise Unreadable("it compares one loss with another")
    return losses


def _unstated(
    clause: Clause, degree: Degree, before: Roles | None, named: list[str], names: Names, context: Context
) -> list[str]:
    if degree.loss:
        if loss := names.losses.find(degree.loss) or names.losses.find("error rate"):
            return [loss]
        raise Unreadable(
            f"no loss is known as {degree.loss}",
            f'add "{degree.loss}" to the aliases of a loss, or declare it with source = "none"',
        )
    if before and not set(clause.connector) & set("→←"):
        continues = clause.connector in (",", "&", "w", "j") and not clause.places("subject")
        fronted = re.match("[pb]?L", before.clause.symbols) and "L" not in before.clause.symbols[2:]
        sliced = "S" in clause.symbols or "O" in clause.symbols
        backed = before.clause.connector == "w" and before.clause.form == "values" and clause.connector == ","
        if len(set(before.loss_names)) == 1 and (clause.form == "values" or continues or fronted or sliced or backed):
            return before.loss_names[:1]
    elif not before and len(named) == 1 and clause.form == "values" and "k" in clause.symbols:
        return named
    verbs = [token.text for token in clause.find("h")]
    scores = "k" in clause.symbols or (re.search("h[Ty]?N", clause.symbols) and _SCORING.match(verbs[0]))
    needs_name = (degree.of_number or clause.form == "values") and not scores
    if context.loss and (context.names_loss or not needs_name) and named in ([], [context.loss]):
        return [context.loss]
    if context.loss and context.is_declared and not needs_name and set(clause.connector) & set("→←"):
        return [context.loss]
    raise Unreadable(NO_LOSS, NAME_THE_LOSS)


def _others(roles: Roles, before: Roles | None, following: Clause | None, names: Names) -> list[str]:
    clause, models = roles.clause, names.vocabulary.models
    for token in clause.find("KE"):
        if token.meaning not in (None, len(models)):
            raise Unreadable(f'it says "{token.text}", and the data has {len(models)} models')
    among = re.search(r"A[M,&]+", clause.symbols)
    pool = [clause.tokens[place].meaning for place in range(*among.span())] if among else list(models)
    rest = [model for model in pool if model and model not in roles.subjects]
    if clause.form == "values":
        return []
    if others := _meanings(clause, "M", "other", "fronted"):
        if set(others) & set(roles.subjects) or (clause.places("other") and clause.places("fronted")):
            raise Unreadable("it is not clear which models it compares")
        return others
    paired = before and before.clause.form == "comparison" and "E" not in before.clause.symbols
    if roles.is_against_all and not (paired and any(token.text in ("wins", "won") for token in clause.tokens)):
        if len(roles.subjects) > 1 or not rest or roles.subjects[0] not in pool:
            raise Unreadable("it is not clear which models it compares")
        return rest
    if before and before.others and "I" not in clause.symbols:
        if roles.subjects == before.subjects:
            roles.is_open = before.is_open
            return before.others
        if roles.subjects == before.others:
            return before.subjects
    goes_on = following and _meanings(following, "M", "subject", "owner") in ([], roles.subjects)
    if following and goes_on and clause.find("C") and (others := _meanings(following, "M", "other")):
        return others
    return rest if len(rest) == 1 and "I" not in clause.symbols else []


def _open_rivals(roles: Roles, clauses: Sequence[Clause], names: Names, context: Context) -> list[str]:
    """The rivals in "A has lower loss, so it is more accurate", which argues from a surrogate whoever they are."""
    if roles.clause.form == "values":
        return []
    argues = len(clauses) == 2 and any(set(clause.connector) & set("→←") for clause in clauses)
    plain = all(clause.find("CU") and not clause.find("NI", "gap", "lead", "amount", "pair") for clause in clauses)
    named = {token.meaning for clause in clauses for token in clause.find("M")}
    rivals = [model for model in context.nearby or names.vocabulary.models if model not in roles.subjects]
    favours = len(rivals) == 1 or all(merit > 0 for _, merit in roles.losses)
    if not (
        argues
        and plain
        and roles.clause.find("C")
        and rivals
        and favours
        and len(roles.subjects) == 1
        and named <= set(roles.subjects)
    ):
        raise Unreadable(NO_RIVAL, NAME_THE_RIVAL)
    roles.is_open = len(rivals) > 1
    return rivals


def _link(roles: Roles, before: Roles, *, leading_cause: bool) -> None:
    """Note which loss a conclusion is argued from."""
    connector = roles.clause.connector
    if "→" in connector or leading_cause:
        premise, conclusion = before, roles
    elif "←" in connector:
        premise, conclusion = roles, before
    else:
        return
    merits = {merit for _, merit in (*roles.losses, *before.losses)}
    if not (roles.clause.places("subject", "owner") and before.clause.find("M")) and merits >= {1, -1}:
        raise Unreadable("it is not clear which model it speaks of", "name the model")
    if len(set(premise.loss_names)) == 1:
        conclusion.via = premise.loss_names[0]
