"""The writer, whose claims code checks, and the critic."""

import re
from itertools import groupby

from pydantic import BaseModel

from signoff.graphs.authoring.citations import Source, doubt, for_model, inline, joined, one_line, unverified
from signoff.graphs.authoring.language import Say, language_of
from signoff.graphs.authoring.review import Draft, specific
from signoff.graphs.research.researcher import evidence
from signoff.graphs.research.state import Claim, State
from signoff.llm import ModelError, load_prompt, structured
from signoff.workflow import Update

MAX_CLAIMS = 80
_TYPED_MARKER = re.compile(r"\s?\[\d+(?:,\s*\d+)*\]")


class Sentence(BaseModel):
    text: str
    sources: list[int]


class Section(BaseModel):
    heading: str
    sentences: list[Sentence]


class Report(BaseModel):
    sections: list[Section]


class Critique(BaseModel):
    passed: bool
    faults: list[str]


def check(report: Report, sources: list[Source]) -> tuple[list[Claim], list[str]]:
    """The claims that cite real evidence, and a fault for each that was removed or is in doubt."""
    by_id = {source["id"]: source for source in sources}
    sentences = [(section.heading, sentence) for section in report.sections for sentence in section.sentences]
    claims: dict[str, Claim] = {}
    faults = []
    for heading, sentence in sentences[:MAX_CLAIMS]:
        text = one_line(_TYPED_MARKER.sub("", sentence.text))
        cited = [number for number in dict.fromkeys(sentence.sources) if number in by_id]
        if text and not cited:
            faults.append(f"“{text}” was removed: it cites no real source.")
        elif text and text not in claims:
            why = doubt(text, [by_id[number] for number in cited])
            claims[text] = Claim(heading=heading, text=text, sources=cited, verified=not why)
            if why:
                faults.append(f"“{text}” is unverified: {why}.")
    return list(claims.values()), faults


def prose(claims: list[Claim], say: Say) -> str:
    def sentence(claim: Claim) -> str:
        markers = "".join(f"[{number}]" for number in claim["sources"])
        return f"{inline(claim['text'])} {markers}" + ("" if claim["verified"] else f" **{unverified(say)}**")

    sections = [
        (heading, " ".join(map(sentence, group)))
        for heading, group in groupby(claims, lambda c: c["heading"])
    ]
    if len(sections) == 1:
        return sections[0][1]
    return joined(*(joined(heading and f"## {inline(heading)}", text) for heading, text in sections))


def _brief(state: State) -> str:
    return f"Evidence:\n{for_model(evidence(state['findings']))}\n\nTask: {state['task']}"


async def writer(state: State) -> Update:
    brief = _brief(state)
    if state["drafts"]:
        last = state["drafts"][-1]
        brief += (
            f"\n\nYour last draft:\n{last['text']}\n\nWrite it again without these faults:\n"
            + "\n".join(last["issues"])
        )
    try:
        report = await structured("writer", Report, load_prompt(__file__, "writer"), brief, max_tokens=2000)
    except ModelError as error:
        return {"stage": "stuck", "degraded": [f"{error.message} No further draft was written."]}
    claims, faults = check(report, evidence(state["findings"]))
    draft = Draft(by="writer", text=prose(claims, language_of(state["task"])), issues=faults)
    return {
        "stage": "miscited" if faults else "drafted",
        "drafts": [*state["drafts"], draft],
        "claims": claims,
        "removed": len(faults) - sum(not claim["verified"] for claim in claims),
    }


async def critic(state: State) -> Update:
    *earlier, draft = state["drafts"]
    brief = f"{_brief(state)}\n\nDraft:\n{draft['text'] or '(The writer found no answer in the evidence.)'}"
    try:
        critique = await structured(
            "critic", Critique, load_prompt(__file__, "critic"), brief, max_tokens=400
        )
    except ModelError as error:
        return {"stage": "stuck", "degraded": [f"{error.message} The last draft was not reviewed."]}
    if critique.passed:
        return {"stage": "passed", "unresolved": []}
    if not (faults := specific(critique.faults)):
        return {"stage": "stuck", "degraded": ["The critic did not pass the last draft, and named no fault."]}
    return {"stage": "faulted", "unresolved": faults, "drafts": [*earlier, {**draft, "issues": faults}]}
