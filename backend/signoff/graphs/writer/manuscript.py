"""From the model's sections to one Markdown text, with its citations checked."""

import re

from signoff.documents.passages import sentence_spans
from signoff.graphs.authoring.citations import Source, doubt, inline, joined, unverified
from signoff.graphs.authoring.language import Say, language_of
from signoff.graphs.research.researcher import evidence
from signoff.graphs.writer.state import State

_CODE = re.compile(r"(^```[^`\n]*\n(?s:.*?)^```[ \t]*$|(?<![`\\])`[^`\n]+`(?!`))", re.MULTILINE)
_OPENING_HEADINGS = re.compile(r"\A(?:#{1,6} .*\n+)+")
_HIGH_HEADING = re.compile(r"^#{1,2} ", re.MULTILINE)
# What would make HTML, an image or a link whose address is hidden.
_LIVE_MARKUP = re.compile(r"(?<!\\)((?:\\\\)*)(<(?=[A-Za-z/!?])|(?<=\])[(:])")
_MARKERS = re.compile(r"(?: ?\[\d{1,4}(?:, ?\d{1,4})*\])+")


def cited_ids(text: str) -> set[int]:
    return {int(number) for markers in _MARKERS.findall(text) for number in re.findall(r"\d+", markers)}


def _checked_citations(text: str, sources: dict[int, Source], say: Say) -> tuple[str, list[str]]:
    """A run of markers vouches for the sentence that it ends or follows."""
    pieces, faults, start = [], [], 0
    for markers in _MARKERS.finditer(text):
        before = text[start : markers.start()]
        claim = before[max((first for first, _ in sentence_spans(before.rstrip())), default=0) :].strip()
        cited = [sources[number] for number in sorted(cited_ids(markers[0])) if number in sources]
        why = doubt(re.sub(r"^\d+[.)] ", "", claim), cited) if cited else "it cites no real source"
        real = "".join(f"[{source['id']}]" for source in cited)
        pieces += [before, real and f" {real}", f" **{unverified(say)}**" if why else ""]
        faults += [f"“{claim}” is unverified: {why}."] if why else []
        start = markers.end()
    return "".join([*pieces, text[start:]]), faults


def compose(state: State, texts: dict[str, str]) -> tuple[str, list[str]]:
    """The whole text in the outline's order, and the faults in its citations."""
    say, outline = language_of(state["task"]), state["outline"]
    assert outline
    sources = {source["id"]: source for source in evidence(state["findings"])}
    blocks, faults = [outline["title"] and f"# {inline(outline['title'])}"], []
    for number, part in enumerate(outline["sections"]):
        written = texts.get(str(number)) or say("*This section could not be written.*", "*本节未能写出。*")
        pieces = _CODE.split(_OPENING_HEADINGS.sub("", written))
        for at in range(0, len(pieces), 2):  # Code, at the odd places, stays as it is.
            pieces[at], more = _checked_citations(_HIGH_HEADING.sub("### ", pieces[at]), sources, say)
            pieces[at] = _LIVE_MARKUP.sub(r"\1\\\2", pieces[at])
            faults += more
        blocks += [part["heading"] and f"## {inline(part['heading'])}", "".join(pieces)]
    return joined(*blocks), faults
