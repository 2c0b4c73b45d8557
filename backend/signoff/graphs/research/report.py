"""Put the report together, with all that is missing from it said."""

from signoff.graphs.authoring.citations import Source, bullet_section, joined, numbered, source_list
from signoff.graphs.authoring.language import Say, language_of
from signoff.graphs.authoring.retrieval import Found
from signoff.graphs.research.answers import answered, as_digest, not_answered
from signoff.graphs.research.drafting import prose
from signoff.graphs.research.researcher import evidence, in_order
from signoff.graphs.research.state import Claim, State
from signoff.workflow import Update


def _renumbered(claims: list[Claim], found: list[Source]) -> tuple[list[Claim], list[Source]]:
    """Only what is cited is listed, in the order of its first citation."""
    order = list(dict.fromkeys(number for claim in claims for number in claim["sources"]))
    renumbered: list[Claim] = [
        {**claim, "sources": sorted(order.index(number) + 1 for number in claim["sources"])}
        for claim in claims
    ]
    return renumbered, numbered(found[number - 1] for number in order)


def _unresolved(state: State, say: Say) -> list[str]:
    lines = list(state["unresolved"])
    if removed := state["removed"]:
        lines.append(
            say(
                f"Claims removed for citing no real source: {removed}.",
                f"因没有真实来源而删除的论述：{removed} 条。",
            )
        )
    if doubted := sum(not claim["verified"] for claim in state["claims"] or []):
        lines.append(
            say(
                f"Claims that their quotes do not bear out, marked above: {doubted}.",
                f"引文不足以支持的论述（已标出）：{doubted} 条。",
            )
        )
    if len(state["findings"]) > 1:
        empty = [f["direction"] for f in in_order(state["findings"]) if not (f["sources"] or f["failures"])]
        lines += [
            say(f"The sources do not answer: {direction}", f"来源中没有答案：{direction}")
            for direction in empty
        ]
    return lines


async def report(state: State) -> Update:
    say, findings = language_of(state["task"]), in_order(state["findings"])
    gaps = Found(
        failures=[failure for finding in findings for failure in finding["failures"]],
        unread=[note for finding in findings for note in finding["notes"]],
    )
    sources = evidence(state["findings"])
    degraded = [*gaps.failures, *(reason for finding in findings for reason in finding["degraded"])]
    unresolved = bullet_section(say("Unresolved", "未解决的问题"), _unresolved(state, say))
    if state["claims"]:
        claims, sources = _renumbered(state["claims"], sources)
        body = joined(prose(claims, say), unresolved, source_list(sources, say))
    elif sources and state["stage"] != "passed":
        body = joined(as_digest(sources, say), unresolved)
        degraded.append("No draft passed its checks, so this is a digest of the evidence.")
    else:
        body, sources = joined(not_answered(gaps.failures, say), unresolved), []
    record = {"plan": state["plan"], "drafts": state["drafts"], "decisions": state["decisions"]}
    return answered(body, sources, gaps, say, **record) | {"degraded": degraded}
