"""A scripted writing team. A test replaces one member at a time."""

import json
import re

from tests.apps.documents.research.team import answering

REQUEST = "Write a playful invitation to the summer picnic."
HEADINGS = ["When", "Where", "Food"]


def outline(*headings, points=("one point",)):
    return {
        "title": "Picnic",
        "style": "playful",
        "sections": [{"heading": h, "points": points} for h in headings],
    }


def heading(call):
    return re.search("the section “(.*)”", call.user)[1]


def proof(ready=True, issues=(), revise=lambda text: text):
    def respond(call):
        sections = json.loads(call.user.partition("Sections: ")[2])
        return {"issues": issues, "revised_sections": list(map(revise, sections)), "ready": ready}

    return respond


def team(**members):
    return answering(
        {
            "Plan": outline(*HEADINGS),
            "OutlineCheck": {"enough": True, "lacking": ""},
            "prose": lambda call: f"## {heading(call)}\n\nAbout teh {heading(call)}.",
            "Proof": proof(revise=lambda text: text.replace("teh", "the")),
        }
        | members
    )
