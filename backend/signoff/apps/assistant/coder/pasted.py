"""Splits a message into code and instruction, and names the code's language."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from markdown_it import MarkdownIt

from signoff.apps.database.engines.typed import is_sql

EXTENSIONS = {
    "python": "py",
    "sql": "sql",
    "json": "json",
    "javascript": "js",
    "typescript": "ts",
    "bash": "sh",
    "yaml": "yaml",
    "html": "html",
    "css": "css",
    "java": "java",
    "rust": "rs",
    "go": "go",
    "c": "c",
    "cpp": "cpp",
    "csharp": "cs",
}
_ALIASES = (
    {name: name for name in EXTENSIONS}
    | {extension: name for name, extension in EXTENSIONS.items()}
    | dict.fromkeys(("sqlite", "postgres", "postgresql", "mysql"), "sql")
    | {"python3": "python", "shell": "bash", "yml": "yaml", "golang": "go", "c++": "cpp", "c#": "csharp"}
)
_NAMED = re.compile(
    rf"(?i)(?<![a-z.])((?:in|to|into|as) |用 ?|成 ?)?({'|'.join(map(re.escape, _ALIASES))})(?![a-z+#])"
)
_FILENAME = re.compile(rf"(?a)\b\w[\w-]{{0,60}}\.(?:{'|'.join(EXTENSIONS.values())})\b")
_PYTHON = re.compile(
    r"(?m)^(?:(?:async )?def \w+ ?\(|class \w+[:(]|import [\w.]+(?: as \w+|,.*)?$|from [\w.]+ import "
    r"|@\w|#!.*python|[A-Za-z_][\w.]*(?: ?[-+]?= ?\S|\(.*$)|(?:for|while|if|with|try)\b.*:$)"
)
_JSON = re.compile(r'\{\s*(?:["\'}]|\w+\s*:)|\[\s*[-\d"{\[\]]')


@dataclass(frozen=True)
class Pasted:
    code: str
    language: str | None
    instruction: str


def named_language(instruction: str, *, as_target: bool = False) -> str | None:
    """In "parse JSON in Python" it is Python. `as_target` takes only that wording."""
    if file := filename_in(instruction):
        suffix = _ALIASES[PurePosixPath(file).suffix[1:]]
        if suffix != "json":  # more often what the code reads than what it is
            return suffix
    mentions = []
    for lead, name in _NAMED.findall(instruction):
        language = _ALIASES[name.lower()]
        everyday_word = name.lower() in ("go", "c") and not (lead and name[0].isupper())
        data_format = language in ("json", "yaml", "html", "sql")
        if not everyday_word and (not as_target or (lead and not data_format)):
            mentions.append((data_format, not lead, language))
    if not mentions:
        return None
    data_format, _, language = min(mentions, key=lambda mention: mention[:2])
    handles_data = (
        data_format and language != "sql" and re.search(r"(?i)function|script|program|函数|脚本", instruction)
    )
    return None if handles_data else language


def filename_in(instruction: str) -> str | None:
    found = _FILENAME.search(instruction)
    return found[0] if found else None


def _recognise(code: str) -> str | None:
    if _JSON.match(code):
        return "json"
    if is_sql(code):
        return "sql"
    return "python" if _PYTHON.match(re.sub(r'\A(?:\s*(?:#.*\n|"""(?s:.*?)"""))*\s*', "", code)) else None


def split_message(message: str) -> Pasted:
    """Code is a fenced block, the whole message, or all that follows an opening line."""
    # People open and close a fence in the middle of a line, where Markdown would not see it.
    if message.count("```") == 2:
        message = re.sub(
            r"(?s)(?<!`)```(?:([\w+#]*)[ \t]*\r?\n)?([^`].*?)\n?```", r"\n```\1\n\2\n```\n", message
        )
    for token in MarkdownIt("commonmark").parse(message) if re.search("```|~~~", message) else []:
        if token.type == "fence" and token.map:
            lines = message.replace("\r\n", "\n").split("\n")
            around = "\n".join([*lines[: token.map[0]], *lines[token.map[1] :]]).strip()
            tag = re.sub(r"[^\w+#].*", "", token.info.strip().lower())[:20]
            code = token.content.rstrip("\n")
            return Pasted(code, _ALIASES.get(tag, tag) or _recognise(code), around)
    if language := _recognise(message):
        return Pasted(message, language, "")
    opening, _, rest = message.partition("\n")
    if language := _recognise(rest.strip()):
        return Pasted(rest.strip(), language, opening.strip())
    return Pasted("", None, message)
