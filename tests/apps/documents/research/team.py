"""A scripted research team that works from the sample documents. A test replaces one member at a time."""

import re

OIL = "How often is transformer oil sampled?"
WIND = "When does work from a bucket truck stop?"
FUSES = "How many fuses does a line truck carry?"
QUOTES = {
    OIL: "Transformer oil is sampled for dissolved gas analysis every 12 months",
    WIND: "Work from a bucket truck stops when the wind exceeds 50 km/h.",
    FUSES: "Each line truck carries 12 fuses of each common rating.",
}
BROAD = "Research our rules for oil, wind and fuses."


def direction(call):
    return call.user.rpartition("Question: ")[2]


def report(*sentences):
    return {
        "sections": [{"heading": "Rules", "sentences": [{"text": t, "sources": s} for t, s in sentences]}]
    }


def faithful_report(call):
    evidence = re.findall(r"^\[(\d+)\] (?:[^:\n]*: )?(.*)", call.user.partition("\n\nTask")[0], re.MULTILINE)
    return report(*((text, [int(number)]) for number, text in evidence))


def team(**members):
    """Members are named by the shape that they fill in; each is an answer, or a function of the call."""
    members = {
        "Plan": {"directions": list(QUOTES)},
        "Quotes": lambda call: {"quotes": [QUOTES[direction(call)]] if direction(call) in QUOTES else []},
        "Report": faithful_report,
        "Critique": {"passed": True, "faults": []},
        "Step": {"next": "writer", "search": ""},
    } | members
    return answering(members)


def answering(members):
    def respond(call):
        member = members[call.shape or "prose"]
        return member(call) if callable(member) else member

    return respond


def shapes(model):
    return [call.shape for call in model.calls]


def path(turn):
    return [decision["to"] for decision in turn.result["decisions"]]
