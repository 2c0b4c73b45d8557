"""Reads what a request says about its report. Whatever is unclear is left out, and so gets asked."""

from signoff.apps.database.engines.relevance import words
from signoff.apps.database.report.periods import read_number
from signoff.apps.database.report.plan import COUNT, Field, Filter, Plan
from signoff.apps.database.report.tokens import (
    KEYWORD_MEANINGS,
    Token,
    exact_meanings,
    loose_meanings,
    spelled_as,
    tokenise,
    translate,
)
from signoff.apps.database.report.vocabulary import COMPARISON, OPERATORS, TOP


def read_request(request: str, plan: Plan, values: dict[str, list[str]] | None) -> Plan:
    """With the `values` of its categories, "storm" becomes a filter. Without, only whole names count."""
    found = Plan(filters=[], unused=[])
    if top := TOP.search(request):
        found["top"], request = read_number(top[1].lower()), TOP.sub(" ", request)
    meanings = exact_meanings(plan["table"], plan["fields"])
    names = [plan["table"], *plan["fields"]]
    if values is not None:
        meanings = loose_meanings(plan["fields"], values) | meanings
        names += [value for known in values.values() for value in known]
    tokens: list[Token] = []
    parts = COMPARISON.split(translate(request, names))
    for text, operator, number in zip(parts[::3], [*parts[1::3], ""], [*parts[2::3], ""], strict=True):
        tokens += tokenise(text, meanings)
        if operator:
            tokens.append(Token("comparison", OPERATORS[operator.lower()], number.replace(",", "")))
    _Reader(_take_filters(tokens, found), plan["fields"], found).read()
    return found


def _take_filters(tokens: list[Token], found: Plan) -> list[Token]:
    """Returns the tokens that are not part of a filter."""
    rest: list[Token] = []
    excluded = None  # the field of "not cancelled or open", while its list goes on
    for at, token in enumerate(tokens):
        lead = [earlier for earlier in tokens[max(0, at - 3) : at] if earlier.kind != "not"]
        named = (
            rest[-1].meaning if rest and lead and rest[-1] is lead[-1] and lead[-1].kind == "field" else None
        )
        negated = any(earlier.kind == "not" for earlier in tokens[max(0, at - 1 - bool(named)) : at])
        if token.kind == "value" and not spelled_as(token):
            rest.append(Token("unknown", text=token.text))
        elif token.kind == "value":
            places = spelled_as(token)
            label = named if named in [owner for owner, _ in places] else places[0][0]
            if label == named and not (len(rest) > 1 and rest[-2].kind == "by"):
                rest.pop()
            excluded = label if negated or label == excluded else None
            _add_values(found, label, "NOT IN" if excluded else "IN", [v for of, v in places if of == label])
        elif token.kind == "comparison" and named and not negated:
            rest.pop()
            found["filters"].append(Filter(field=named, operator=token.meaning, values=[token.text]))
        elif token.kind == "comparison":
            found["unused"].append(f"{token.meaning} {token.text}")
        elif token.kind != "not":
            rest.append(token)
        elif not any(later.kind == "value" for later in tokens[at + 1 : at + 3]):
            found["unused"].append(token.text)
    return rest


def _add_values(found: Plan, label: str, operator: str, values: list[str]) -> None:
    for known in found["filters"]:
        if (known["field"], known["operator"]) == (label, operator):
            known["values"] += values
            return
    found["filters"].append(Filter(field=label, operator=operator, values=values))


class _Reader:
    """Goes through the tokens once, collecting metrics and groups."""

    def __init__(self, tokens: list[Token], fields: dict[str, Field], found: Plan) -> None:
        self.tokens, self.fields, self.found = tokens, fields, found
        self.metrics: list[str] = []
        self.groups: list[str] = []
        self.waiting: list[str] = []  # aggregates that have yet to meet their field
        self.applied = ["sum"]
        self.unclear_metric = self.unclear_group = False

    def kind(self, at: int) -> str:
        if not 0 <= at < len(self.tokens):
            return "end"
        token = self.tokens[at]
        return self.fields[token.meaning]["kind"] if token.kind == "field" else token.kind

    def read(self) -> None:
        for at, token in enumerate(self.tokens):
            self._take(at, token)
        self._count_rows()
        if self.metrics and not self.unclear_metric:
            self.found["metrics"] = list(dict.fromkeys(self.metrics))
        if self.groups and not self.unclear_group:
            self.found["groups"] = sorted(dict.fromkeys(self.groups), key=lambda group: group[:4] != "per:")

    def _take(self, at: int, token: Token) -> None:
        before, after = self.kind(at - 1), self.kind(at + 1)
        match self.kind(at):
            case "aggregate" if before == "measure" and after != "measure" and not token.text.isascii():
                # Chinese may put it last: 费用合计
                self.metrics[-1:] = [f"{token.meaning.replace(COUNT, 'sum')}:{self.tokens[at - 1].meaning}"]
            case "aggregate":
                self.waiting.append(token.meaning)
            case "measure" if before != "by" or not self.metrics or "top" in self.found:
                self._measure(token, before, after)
            case "category" if self.waiting == [COUNT] and before == "aggregate":
                self.metrics.append(f"distinct:{token.meaning}")
                self.waiting.clear()
            case "category" | "measure":
                self.groups.append(f"by:{token.meaning}")
            case "bucket":
                self.groups.append(f"per:{token.meaning}")
            case "date":
                self.found["date_field"] = token.meaning
                if before == "by" and not any(other.kind == "bucket" for other in self.tokens):
                    self.groups.append("per:day")
            case "overall":
                self.found["groups"] = []
            case "unknown" | "unclear":
                self.found["unused"].append(token.text)
                self.unclear_group |= before == "by"
                self.unclear_metric |= bool(self.waiting) and after not in ("table", "measure")
            case "by":
                self._count_rows()
            case "table" if after != "measure":
                self._count_rows()
            case "and" if self.waiting == [COUNT]:
                self._count_rows()

    def _measure(self, token: Token, before: str, after: str) -> None:
        keyword, aggregate = KEYWORD_MEANINGS.get(words(token.text), ("", ""))
        if keyword == "aggregate" and after == "measure" and not self.waiting:
            self.waiting.append(aggregate)  # "total cost", in a table that also has a column named total
            return
        if COUNT in self.waiting and len(self.waiting) > 1:
            self.metrics.append(COUNT)
            self.waiting.remove(COUNT)
        # "Number of customers" adds a column up; "average hours and cost" averages both.
        shared = self.applied if before in ("and", "measure") else ["sum"]
        self.applied = [how.replace(COUNT, "sum") for how in self.waiting] or shared
        self.metrics += [f"{how}:{token.meaning}" for how in self.applied]
        self.waiting.clear()

    def _count_rows(self) -> None:
        """An aggregate that met no field: "total outages" and "number of outages" count rows."""
        if {COUNT, "sum"} & set(self.waiting):
            self.metrics.append(COUNT)
        self.unclear_metric |= bool(set(self.waiting) - {COUNT, "sum"})
        # It may be the total of a word that we did not understand.
        self.unclear_metric |= self.waiting == ["sum"] and any(
            token.kind == "unknown" for token in self.tokens
        )
        self.waiting.clear()
