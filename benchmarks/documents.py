"""Citation accuracy on XQuAD, indexing and search of large folders, and parallel research."""

import json
import random
import sqlite3
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.figure import Figure
from signoff.apps.documents.library import words
from signoff.apps.documents.library.library import Library
from signoff.apps.documents.library.passages import split
from signoff.apps.documents.library.readers import read_file
from tests.apps.documents.research.team import BROAD, QUOTES, team
from tests.support.model import FakeModel
from tests.support.server import Server

MODEL_DELAY = 0.5
FTS5 = "SQLite FTS5"


class Fts5:
    """The baseline: the usual embedded index, given our passages and our words."""

    def __init__(self, folder: Path, file: Path) -> None:
        self.db = sqlite3.connect(file)
        self.db.execute(
            "create virtual table p using fts5(name unindexed, text unindexed, words, tokenize=porter)"
        )
        rows = (
            (path.name, passage.text, words.spaced(passage.text))
            for path in folder.rglob("*.txt")
            for passage in split(read_file(path).sections)
        )
        with self.db:
            self.db.executemany("insert into p values (?, ?, ?)", rows)

    def search(self, question: str) -> list[str]:
        query = " OR ".join(f'"{term}"' for term in words.subject_terms(question))
        found = self.db.execute("select name from p where p match ? order by rank limit 5", [query])
        return [name for (name,) in found]


def _ms(work: Callable[..., object], *args: object) -> float:
    started = time.perf_counter()
    work(*args)
    return (time.perf_counter() - started) * 1000


def _p95(values: Iterable[float]) -> float:
    return statistics.quantiles(values, n=20)[-1]


def _xquad(file: Path, language: str, scratch: Path) -> Iterator[Figure]:
    paragraphs = [p for article in json.loads(file.read_bytes())["data"] for p in article["paragraphs"]]
    folder = scratch / "documents"
    folder.mkdir(parents=True)
    for number, paragraph in enumerate(paragraphs):
        (folder / f"{number}.txt").write_text(paragraph["context"], encoding="utf-8")
    questions = [(f"{n}.txt", qa["question"]) for n, p in enumerate(paragraphs) for qa in p["qas"]]
    baseline, right, invented = Fts5(folder, scratch / "fts5"), 0, 0
    with Server(scratch, SIGNOFF_DOCUMENTS=folder) as server:
        for name, question in questions:
            sources = server.chat("research").say(question).result["sources"]
            right += any(source["document"] == name for source in sources[:5])
            invented += sum(s["quote"] not in (folder / s["document"]).read_text("utf-8") for s in sources)
    theirs = 100 * sum(name in baseline.search(question) for name, question in questions) / len(questions)
    label = f"XQuAD {language}, {len(questions)} questions"
    yield Figure(
        f"{label}: right file in the first five", 100 * right / len(questions), "%", theirs, FTS5, True
    )
    yield Figure(f"{label}: invented quotes", invented, "")


def _write_folder(folder: Path, count: int) -> list[str]:
    """Files of about 4 kB, one in five Chinese, with words as uneven as in real text. Returns questions."""
    chance = random.Random(count)
    latin = ["".join(chance.choices("abcdefghiklmnoprstu", k=chance.randint(3, 9))) for _ in range(50_000)]
    han = ["".join(chr(0x4E00 + int(3000 * chance.random() ** 3)) for _ in range(2)) for _ in range(50_000)]
    zipf = list(accumulate(1 / rank for rank in range(1, 50_001)))

    def sentence(number: int) -> str:
        vocabulary, space, stop = (latin, " ", ". ") if number % 5 else (han, "", "。")
        return space.join(chance.choices(vocabulary, cum_weights=zipf, k=12)).capitalize() + stop

    for number in range(count):
        path = folder / str(number % 50) / f"{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n\n".join("".join(sentence(number) for _ in range(8)) for _ in range(6)), "utf-8")
    return [sentence(number) for number in range(100)]


def _large_folder(count: int, scratch: Path) -> Iterator[Figure]:
    folder, label = scratch / "documents", f"{count:,} documents"
    questions = _write_folder(folder, count)
    library = Library(folder, scratch / "cache")
    started = time.perf_counter()
    baseline = Fts5(folder, scratch / "fts5")
    theirs = time.perf_counter() - started
    yield Figure(f"{label}: first indexing", _ms(library.update) / 1000, "s", theirs, FTS5)

    def search(question: str) -> None:
        library.update()
        library.search(question, 5)

    pairs = [(_ms(search, question), _ms(baseline.search, question)) for question in questions]
    for name, middle in (("p50", statistics.median), ("p95", _p95)):
        ours, theirs = map(middle, zip(*pairs, strict=True))
        yield Figure(f"{label}: search with its check for changes, {name}", ours, "ms", theirs, FTS5)
    (folder / "new.txt").write_text("One more.")
    yield Figure(f"{label}: first search after a new file", _ms(search, "more"), "ms")

    with Server(scratch, SIGNOFF_DOCUMENTS=folder) as server, ThreadPoolExecutor() as pool:

        def cheap_request() -> float:
            time.sleep(0.005)
            return _ms(server.owner.get, "/api/me")

        idle, busy = [cheap_request() for _ in range(200)], []
        indexing = pool.submit(server.chat("research").say, questions[0])
        while not indexing.done():
            busy.append(cheap_request())
        yield Figure(f"{label}: a cheap request while indexing, p95", _p95(busy), "ms", _p95(idle), "idle")
        turns = [_ms(server.chat("research").say, question) for question in questions[:50]]
        yield Figure(f"{label}: a whole research turn with no model, p50", statistics.median(turns), "ms")


def _directions(scratch: Path) -> Iterator[Figure]:
    with FakeModel() as model, Server(scratch, **model.env) as server:
        model.respond, model.delay = team(), MODEL_DELAY

        def after_the_plan(count: int) -> float:
            chat = server.chat("research")
            chat.say(BROAD)
            return _ms(chat.answer, "\n".join(list(QUOTES)[:count]))

        one, three = (statistics.median(after_the_plan(count) for _ in range(3)) for count in (1, 3))
    yield Figure(f"Three directions, {MODEL_DELAY} s a model call", three, "ms", one, "one direction")


def run(data: Path | None) -> Iterable[Figure]:
    with TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        for language in ("en", "zh") if data else ():
            yield from _xquad(data / "xquad" / f"xquad.{language}.json", language, scratch / language)
        for count in (1000, 10_000):
            yield from _large_folder(count, scratch / str(count))
        yield from _directions(scratch / "directions")
