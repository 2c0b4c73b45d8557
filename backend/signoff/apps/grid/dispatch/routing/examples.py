"""Questions labelled with their specialists."""

from dataclasses import dataclass
from pathlib import Path

from signoff.apps.grid.dispatch.routing.tasks import TASKS
from signoff.errors import Problem

QUESTIONS = Path(__file__).with_name("questions.txt")


@dataclass(frozen=True)
class Example:
    question: str
    route: list[str]


def read_examples(path: Path = QUESTIONS) -> list[Example]:
    """Each line is specialists joined by +, or `none`, then a space and the question."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise Problem(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    examples = []
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        label, *question = line.split(maxsplit=1)
        route = set(label.lower().split("+")) - {"none"}
        if not question or not route <= TASKS.keys():
            raise Problem(
                f"{path}, line {number}: begin with none, or any of {'+'.join(TASKS)}, then the question."
            )
        examples.append(Example(question[0].strip(), sorted(route)))
    if not examples:
        raise Problem(f"{path} holds no question.")
    return examples
