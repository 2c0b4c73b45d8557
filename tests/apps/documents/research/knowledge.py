"""The least graph that uses `cited_answer` and `coverage`."""

from signoff.apps.documents.authoring.retrieval import COVERED, coverage
from signoff.apps.documents.research.answers import cited_answer
from signoff.workflow import BEGIN, FINISH, TurnState, question_text, reply, workflow


async def answer(state):
    question = question_text(state)
    return await cited_answer(question) if await coverage(question) >= COVERED else reply("Not covered.")


builder = workflow(TurnState)
builder.add_node("answer_it", answer)
builder.add_edge(BEGIN, "answer_it")
builder.add_edge("answer_it", FINISH)
graph = builder.compile()
