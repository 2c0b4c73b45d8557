"""The `chat` specialist, which takes what no other does."""

import re

from signoff.language import Say, language_of
from signoff.llm import NO_MODEL, ModelError, generate_text, has_model, load_prompt
from signoff.registry import is_enabled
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
_MAIL = 'Email ann@example.com with subject "Fuses" and body "Please reorder."'
# The app that an example needs, and the example in English and in Chinese.
_EXAMPLES = [
    ("assistant", "What is 15% of 240?", "240 的百分之十五是多少？"),
    ("database", "How many fuses are in stock?", "熔断器库存还有多少？"),
    ("assistant", "What is the weather in Oslo tomorrow?", "北京明天天气怎么样？"),
    ("documents", "How often is transformer oil sampled?", "架空线路多久巡视一次？"),
    ("grid", "Take Line 5 out of service", "将线路5停电检修"),
    ("database", "SELECT name, quantity FROM parts", "SELECT name, quantity FROM parts"),
    ("assistant", _MAIL, "给 ann@example.com 发邮件，主题“熔断器”，正文“请补货。”"),
]


def _offer(say: Say) -> str:
    examples = "\n".join(f"- {say(*example)}" for app, *example in _EXAMPLES if is_enabled(app))
    promise = say(
        "Nothing is sent or changed until a person signs off.", "任何发送或修改都要先经人签字确认。"
    )
    return f"{say('Ask me, for example:', '可以这样问我：')}\n\n{examples}\n\n{promise}"


def _is_pleasantry(text: str) -> bool:
    return len(text) < 80 and bool(_PLEASANTRY.fullmatch(text))


async def answer_from_model(state: TurnState) -> Update:
    question = question_text(state)
    system, say = load_prompt(__file__, "chat"), language_of(question)
    text = await generate_text("chat", system, question[:QUESTION_CHARS], history=history(state), stream=True)
    mark = say("From the model alone, not from your documents.", "此回答仅来自模型，未依据团队文档。")
    degraded = [f"The model read only the first {QUESTION_CHARS:,} characters."]
    return reply(text if _is_pleasantry(question) else f"{text}\n\n*{mark}*", source="model") | {
        "degraded": degraded if len(question) > QUESTION_CHARS else []
    }


async def chat(state: TurnState) -> Update:
    question = question_text(state)
    say = language_of(question)
    offer = _offer(say)
    if _is_pleasantry(question) and re.match(f"(?i){_THANKS}", question):
        return reply(say("You are welcome.", "不客气。"))
    if _is_pleasantry(question):
        return reply(offer)
    if not has_model():
        lack = say("I need a model to answer that.", "回答这个问题需要模型。")
        return reply(f"{lack} {NO_MODEL}\n\n{offer}", "refused", code="no_model")
    try:
        return await answer_from_model(state)
    except ModelError as error:
        lack = say(
            "The model gave no answer to that. These work without it.", "模型未能回答。以下功能不需要模型。"
        )
        return reply(f"{lack} {offer}", "failed", code=error.code) | {"degraded": [error.message]}


CHAT = Specialist(
    "chat",
    "small talk, general knowledge and everything else",
    chat,
    examples=["Who painted the Mona Lisa?"],
    takes_whole=_is_pleasantry,
)
