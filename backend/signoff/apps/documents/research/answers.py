"""Short cited answers that need no team: the digest, and one question answered in one model call."""

from collections.abc import Sequence

from pydantic import BaseModel

from signoff.apps.documents.authoring.citations import (
    Source,
    bullet_section,
    cite,
    doubt,
    inline,
    joined,
    numbered,
    quoted,
    source_list,
)
from signoff.apps.documents.authoring.retrieval import COVERED, Found, find
from signoff.apps.documents.research.researcher import PASSAGES, locate, with_passages
from signoff.language import Say, language_of
from signoff.llm import ModelError, has_model, load_prompt, structured
from signoff.workflow import Update, reply

DIGEST_PASSAGES = 5


class Answer(BaseModel):
    quote: str
    answer: str


def not_answered(failures: Sequence[str], say: Say) -> str:
    if failures:
        return say(
            "A search failed, so it is not known whether the sources answer this.",
            "检索失败，因此无法判断来源中是否有答案。",
        )
    return say("The sources do not answer this.", "来源中没有找到答案。")


def as_digest(sources: list[Source], say: Say) -> str:
    label = say(
        "**Digest of the best passages**, in the sources' own words.", "**最相关段落摘录**，均为来源原文。"
    )
    return joined(label, quoted(sources))


def answered(body: str, sources: list[Source], found: Found, say: Say, **more: object) -> Update:
    """The reply, with what could not be searched or read said under it."""
    report = joined(body, bullet_section(say("Notes", "说明"), [*found.failures, *found.unread]))
    status = "failed" if found.failures and not sources else "done"
    return reply(report, status, report=report, sources=sources, **more) | {"degraded": found.failures}


def _digest_of(found: Found, say: Say, degraded: list[str]) -> Update:
    # The best passage is given whole; of the others, the best sentences.
    sources = numbered(
        cite(hit, hit.excerpt if rank else hit.passage.text) for rank, hit in enumerate(found.hits)
    )
    body = as_digest(sources, say) if sources else not_answered(found.failures, say)
    if sources and all(hit.coverage < COVERED for hit in found.hits):
        caution = say(
            "The sources may not answer this: no passage matches more than a part of it.",
            "来源中可能没有答案：各段落都只与问题部分相关。",
        )
        body = joined(caution, body)
    return answered(body, sources, found, say) | {"degraded": found.failures + degraded}


async def digest(question: str) -> Update:
    say = language_of(question)
    why = say(
        "No model is in use, so this is a digest of passages and not a written report.",
        "未使用模型，因此给出的是段落摘录，而不是撰写的报告。",
    )
    return _digest_of(await find(question, DIGEST_PASSAGES), say, [why])


async def cited_answer(question: str) -> Update:
    """A reply from the team's documents, in at most one model call. Without a model it is a digest.

    `result.sources` is empty when the documents do not answer. The web is not searched.
    """
    found, say = await find(question, PASSAGES, web=False), language_of(question)
    if not (found.hits and has_model()):
        return _digest_of(found, say, [])
    passages = [cite(hit, hit.excerpt) for hit in found.hits]
    try:
        system = load_prompt(__file__, "answer")
        given = await structured(
            "researcher", Answer, system, with_passages(question, passages), max_tokens=400
        )
    except ModelError as error:
        return _digest_of(found, say, [f"{error.message} The best passages are shown instead."])
    if not given.quote.strip():
        return answered(not_answered([], say), [], found, say)
    source = locate(given.quote, passages)
    if source is None or not given.answer.strip() or doubt(given.answer, [source]):
        return _digest_of(
            found, say, ["The model's answer failed its check. The best passages are shown instead."]
        )
    sources = numbered([source])
    return answered(joined(f"{inline(given.answer)} [1]", source_list(sources, say)), sources, found, say)
