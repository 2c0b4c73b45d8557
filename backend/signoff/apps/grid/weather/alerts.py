"""CAP messages from a file, a folder or a feed."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from xml.etree.ElementTree import Element

from signoff.apps.forecasts.fetch import MAX_BYTES, fetch, host_of
from signoff.apps.grid.weather.cap import Message, WeatherWarning, in_force, messages_in, parse_xml
from signoff.apps.grid.weather.sample import sample_alerts
from signoff.errors import Problem

MAX_FILES = 20_000
MAX_FEED_ENTRIES = 1_000
NOT_CAP = "It holds no CAP alert."

Reading = list[Message] | str
"""A document's messages, or why it could not be read."""


@dataclass(frozen=True)
class Alerts:
    warnings: list[WeatherWarning]
    unread: list[str]
    """One line for each document that could not be read: a warning may be missing."""
    sample: bool


def load_alerts(
    source: str | None, folder: Path, *, language: str = "en", now: datetime | None = None
) -> Alerts:
    """The warnings that stand at `now`. With no source, those of a sample kept in `folder`."""
    now = now or datetime.now(UTC)
    if source and source.lower().startswith(("http://", "https://")):
        readings = _read_url(source)
    else:
        readings = _read_path(Path(source).expanduser() if source else sample_alerts(folder, now))
    unread = [reading for reading in readings if isinstance(reading, str)]
    if unread and len(unread) == len(readings):
        raise Problem(f"No warning could be read. {unread[0]}", code="bad_alert")
    messages = [message for reading in readings if isinstance(reading, list) for message in reading]
    return Alerts(in_force(messages, now, language), unread, sample=not source)


def _attempt(name: str, read: Callable[[], list[Message]]) -> Reading:
    try:
        return read()
    except Problem as problem:
        return f"{name}: {problem.message}"
    except OSError as error:
        return f"{name}: {error.strerror}."


def _read_path(path: Path) -> list[Reading]:
    files = [path]
    if path.is_dir():
        found = (file for file in path.rglob("*") if file.suffix.lower() in (".cap", ".xml", ".atom", ".rss"))
        files = sorted(file for file in found if not file.name.startswith("."))
    if len(files) > MAX_FILES:
        raise Problem(f"The warnings folder has over {MAX_FILES:,} files. Remove old ones.", code="too_large")
    return [_attempt(file.name, partial(_read_file, file)) for file in files]


def _read_file(file: Path) -> list[Message]:
    stat = file.stat()
    if stat.st_size > MAX_BYTES:
        raise Problem(f"It is larger than {MAX_BYTES // 10**6} MB.", code="too_large")
    return _parsed_file(file, stat.st_mtime_ns, stat.st_size)


@lru_cache(maxsize=MAX_FILES)
def _parsed_file(file: Path, _modified: int, _size: int) -> list[Message]:
    return _messages(file.read_bytes())


def _messages(content: bytes) -> list[Message]:
    if not (messages := messages_in(parse_xml(content))):
        raise Problem(NOT_CAP, code="bad_alert")
    return messages


def _read_url(url: str) -> list[Reading]:
    content = fetch(url)
    try:
        root = parse_xml(content)
        if root.tag.rpartition("}")[2] not in ("feed", "rss"):
            return [_messages(content)]
    except Problem as problem:
        return [f"{host_of(url)}: {problem.message}"]
    entries = [*root.iterfind("{*}entry"), *root.iterfind("channel/item")]
    if len(entries) > MAX_FEED_ENTRIES:
        raise Problem(
            f"The feed has over {MAX_FEED_ENTRIES:,} entries. Use a regional one.", code="too_large"
        )

    def read(number: int, entry: Element) -> Reading:
        return _attempt(f"Feed entry {number}", lambda: messages_in(entry) or _follow(url, entry))

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(read, range(1, len(entries) + 1), entries))


def _follow(feed: str, entry: Element) -> list[Message]:
    """Links are followed on the feed's own host only: its content must not steer our requests."""
    link = next(iter(_links(entry)), None)
    if link is None:
        raise Problem(NOT_CAP, code="bad_alert")
    try:
        target = urljoin(feed, link)
        same_server = urlsplit(target).port == urlsplit(feed).port and host_of(target) == host_of(feed)
    except ValueError as error:
        raise Problem("Its link is not a valid URL.", code="bad_alert") from error
    if not same_server:
        raise Problem("It links to another host, which is not followed.", code="bad_alert")
    return _messages(fetch(target))


def _links(entry: Element) -> Iterable[str]:
    links = [*entry.iterfind("{*}link"), *entry.iterfind("enclosure")]
    links.sort(key=lambda link: ("cap" not in link.get("type", ""), "html" in link.get("type", "")))
    return filter(None, (link.get("href") or link.get("url") or (link.text or "").strip() for link in links))
