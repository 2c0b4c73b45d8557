"""The UI in Chromium: long chats and full inboxes, each beside a small one on the same server."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.figure import Figure
from tests.browser.tab import Tab, chromium, first_load_bytes
from tests.support.lines import PROBE, Lines
from tests.support.server import Server

SMALL, SIZES, REPEATS = 10, (1000, 10_000), 5
REQUESTS_PER_THREAD = 10
PROSE = "Feeder **F{0}** carries {0} A.\n\n- `north` bay\n- no alarms\n\n| a | b |\n|-|-|\n| {0} | 2 |"
UNTIL_PAINTED = """async () => {
    while (!(CONDITION)) await new Promise(requestAnimationFrame);
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
}"""


def _timed(tab: Tab, act: Callable[[], object], ready: Callable[[], str] = lambda: "true") -> float:
    """Median milliseconds from the act until `ready`, a JavaScript condition, holds and has been painted."""
    times = []
    for _ in range(REPEATS):
        condition, started = ready(), time.perf_counter()
        act()
        tab.page.evaluate(UNTIL_PAINTED.replace("CONDITION", condition))
        times.append((time.perf_counter() - started) * 1000)
    return median(times)


def _text_changes(tab: Tab, selector: str) -> str:
    text = f"[...document.querySelectorAll('{selector}')].at(-1)?.textContent"
    tab.page.evaluate(f"window.before = {text}")
    return f"{text} !== window.before"


def _chat(browser: Any, server: Server, size: int) -> dict[str, float]:
    chat = server.chat("sql")
    earlier = [{"role": ("user", "assistant")[n % 2], "content": PROSE.format(n)} for n in range(size - 2)]
    chat.run(input={"messages": [*earlier, {"role": "user", "content": "SELECT 0"}]})
    tab = Tab(browser, server.owner).log_in(f"/threads/{chat.thread_id}")
    numbers = iter(range(1, REPEATS + 1))
    with tab.page.context:
        return {
            "load": _timed(tab, tab.page.reload, lambda: "document.querySelector('.answer')"),
            "key press": _timed(tab, lambda: tab.page.keyboard.press("a")),
            "message to answer": _timed(
                tab,
                lambda: tab.say(f"SELECT {next(numbers)}"),
                lambda: _text_changes(tab, ".answer .markdown p"),
            ),
        }


def _inbox(browser: Any, server: Server, size: int) -> dict[str, float]:
    signer = server.user(f"signer-{size}", "approver", f"team-{size}")
    lines = Lines(server.folder / "lines")
    for first in range(0, size, REQUESTS_PER_THREAD):
        signer.chat("probe").say(lines.at_once(*map(str, range(first, first + REQUESTS_PER_THREAD))))
    tab = Tab(browser, signer).log_in("/inbox")
    rows = iter(tab.page.locator(".request-row").nth(n) for n in range(REPEATS))
    with tab.page.context:
        return {
            "load": _timed(tab, tab.page.reload, lambda: "document.querySelector('.request-row')"),
            "open a request": _timed(
                tab,
                lambda: next(rows).click(),
                lambda: _text_changes(tab, ".question-text") + " && document.querySelector('.question-text')",
            ),
        }


def run(data: Path | None) -> Iterator[Figure]:
    yield Figure("First-load JavaScript, gzipped", first_load_bytes() / 1000, "kB", 300, "budget")
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, graphs=PROBE) as server,
        chromium() as browser,
    ):
        for measure, unit in ((_chat, "messages"), (_inbox, "requests")):
            measure(browser, server, 2 * SMALL)  # so that the baseline does not pay for a cold start
            small = measure(browser, server, SMALL)
            for size in SIZES:
                for name, ms in measure(browser, server, size).items():
                    yield Figure(f"{size:,} {unit}: {name}, p50", ms, "ms", small[name], f"{SMALL} {unit}")
