"""The assistant's specialists, in the order in which the rules try them."""

from signoff.graphs.assistant.arithmetic import MATH
from signoff.graphs.assistant.conversation import CHAT, KNOWLEDGE
from signoff.graphs.assistant.email import EMAIL
from signoff.graphs.assistant.stock import STOCK
from signoff.graphs.assistant.subgraphs import CODER, DISPATCH, MAP, REPORT, RESEARCH, SQL, WRITER
from signoff.graphs.assistant.weather import WEATHER
from signoff.supervisor import Example, Specialist, build_supervisor
from signoff.supervisor.handoff import Graph

TEAM = (EMAIL, CODER, WRITER, RESEARCH, MAP, REPORT, STOCK, SQL, MATH, DISPATCH, WEATHER, KNOWLEDGE, CHAT)
EXAMPLES: list[Example] = [
    (
        "See how many relays are left and let ops@example.com know",
        [("stock", "stock of relays", False), ("email", "Mail it to ops@example.com", True)],
    ),
    (
        "Is it nice out in Lima, what's six eights, and who may sign a permit here?",
        [
            ("weather", "weather in Lima today", False),
            ("math", "6 * 8", False),
            ("knowledge", "Who may sign a permit?", False),
        ],
    ),
    ("Should I pack gloves for Oslo tomorrow?", [("weather", "weather in Oslo tomorrow", False)]),
    (
        "Are there enough cable joints, and will Cork stay dry?",
        [("stock", "stock of cable joints", False), ("weather", "weather in Cork", False)],
    ),
]


def build_assistant(*extra: Specialist) -> Graph:
    ours = {specialist.name: specialist for specialist in TEAM}
    added = [specialist for specialist in extra if specialist.name not in ours]
    team = ours | {specialist.name: specialist for specialist in extra if specialist.name in ours}
    return build_supervisor([*added, *team.values()], name="assistant", examples=EXAMPLES)
