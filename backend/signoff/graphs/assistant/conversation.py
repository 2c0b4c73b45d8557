"""The specialists that answer in prose: `knowledge` from the team's documents, `chat` from the model."""

import re

from signoff.graphs.authoring.language import language_of
from signoff.graphs.authoring.retrieval import COVERED, UNRELATED, coverage
from signoff.graphs.research.answers import cited_answer
from signoff.llm import NO_MODEL, ModelError, has_model, load_prompt, write
from signoff.supervisor import Specialist
from signoff.workflow import TurnState, Update, history, question_text, reply

QUESTION_CHARS = 12_000
_THANKS = r"(?:ok(?:ay)?|great|thanks?(?: you| a lot)?|cheers|bye|goodbye|谢谢你?|好的|再见)"
_PLEASANTRY = re.compile(
    r"(?i)(?:(?:hi|hello|hey)(?: there)?|good (?:morning|afternoon|evening)|help|who are you|how are you"
    rf"|what (?:can|do) you do|你好|您好|帮助|你是谁|你[能会]做什么|{_THANKS}|(?:that|it)(?:'s| is| was) "
    r"(?:great|helpful|perfect|all)"
    r"|[ ,.!?，。！？])+"
)
_OFFER = """\
Ask me, for example:

- What is 15% of 240?
- How many fuses are in stock?
- What is the weather in Oslo tomorrow?
- How often is transformer oil sampled?
- Take Line 5 out of service
- SELECT name, quantity FROM parts
- Email ann@example.com with subject "Fuses" and body "Please reorder."

Nothing is sent or changed until a person signs off."""
_OFFER_ZH = """\
可以这样问我：

- 240 的百分之十五是多少？
- 熔断器库存还有多少？
- 北京明天天气怎么样？
- 架空线路多久巡视一次？
- 将线路5停电检修
- 给 ann@example.com 发邮件，主题“熔断器”，正文“请补货。”

任何发送或修改都要先经人签字确认。"""


def _is_pleasantry(text: str) -> bool:
    return len(text) < 80 and bool(_PLEASANTRY.fullmatch(text))


async def _from_the_model(state: TurnState) -> Update:
    question = question_text(state)
    system, say = load_prompt(__file__, "chat"), language_of(question)
    text = await write("chat", system, question[:QUESTION_CHARS], history=history(state), stream=True)
    mark = say("From the model alone, not from your documents.", "此回答仅来自模型，未依据团队文档。")
    degraded = [f"The model read only the first {QUESTION_CHARS:,} characters."]
    return reply(text if _is_pleasantry(question) else f"{text}\n\n*{mark}*", source="model") | {
        "degraded": degraded if len(question) > QUESTION_CHARS else []
    }


async def chat(state: TurnState) -> Update:
    question = question_text(state)
    say = language_of(question)
    offer = say(_OFFER, _OFFER_ZH)
    if _is_pleasantry(question) and re.match(f"(?i){_THANKS}", question):
        return reply(say("You are welcome.", "不客气。"))
    if _is_pleasantry(question):
        return reply(offer)
    if not has_model():
        lack = say("I need a model to answer that.", "回答这个问题需要模型。")
        return reply(f"{lack} {NO_MODEL}\n\n{offer}", "refused", code="no_model")
    try:
        return await _from_the_model(state)
    except ModelError as error:
        lack = say(
            "The model gave no answer to that. These work without it.", "模型未能回答。以下功能不需要模型。"
        )
        return reply(f"{lack} {offer}", "failed", code=error.code) | {"degraded": [error.message]}


async def knowledge(state: TurnState) -> Update:
    """At most one model call: it reads the passages or, where none is related, answers by itself."""
    question = question_text(state)
    found = await cited_answer(question)
    unanswered = found["result"]["status"] == "done" and not found["result"]["sources"]
    if not (unanswered and has_model() and await coverage(question) < UNRELATED):
        return found
    try:
        alone = await _from_the_model(state)
    except ModelError as error:
        return found | {"degraded": [error.message]}
    return reply(f"{found['answer']}\n\n{alone['answer']}", source="model", sources=[])


async def _is_in_the_documents(question: str) -> bool:
    return await coverage(question) >= COVERED


KNOWLEDGE = Specialist(
    "knowledge",
    "answers from the team's own documents: procedures, rules, manuals",
    knowledge,
    examples=["How often must we test the batteries?"],
    claims=re.compile(
        r"(?i)\b(?:according to|in|from|search|what do(?:es)?) (?:the|our|my) (?:\w+ ){0,2}"
        r"(?:documents?|docs|manuals?|procedures?|handbook|polic(?:y|ies)|knowledge base)\b"
        r"|(?:根据|按照?|查).{0,10}(?:文档|规程|手册|制度)|(?:文档|规程|手册|制度)[里中]|知识库"
    ).search,
    might=_is_in_the_documents,
)
CHAT = Specialist(
    "chat",
    "small talk, general knowledge and everything else",
    chat,
    examples=["Who painted the Mona Lisa?"],
    takes_whole=_is_pleasantry,
)
