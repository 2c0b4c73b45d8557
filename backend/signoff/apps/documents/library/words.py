"""What counts as a word. English is stemmed; Chinese, which has no spaces, goes by characters and pairs."""

import math
import re
import unicodedata
from operator import add

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

ANALYZER = (
    TextAnalyzerBuilder(Tokenizer.simple())
    .filter(Filter.remove_long(64))
    .filter(Filter.lowercase())
    .filter(Filter.ascii_fold())
    .filter(Filter.stemmer("english"))
    .build()
)

_HAN = "[\u3400-\u9fff]"
_HAN_RUN = re.compile(f"{_HAN}+")
_WRAP_IN_HAN = re.compile(f"(?<={_HAN})\n(?={_HAN})")

# Words that make a sentence a question or a request, and say nothing of its subject.
_ASKING = re.compile(
    r"""\baccording\ to\b | \b(?:tell|show|give)\ (?:me|us)\b
      | \b(?:our|the|my)\ (?:documents?|docs|files)(?:\ says?)?\b
      | ^\W*(?:please\ )?(?:research|summari[sz]e|explain|describe|compare|find|look\ up)\b
      | \bhow\ (?:many|much|long|often|soon|far|quickly)\b
      | \b(?:a|about|all|am|an|and|any|are|as|at|be|been|being|but|by|can|could|did|do|does|for|from|had
          |has|have|he|her|his|how|i|if|in|into|is|it|its|me|must|my|of|on|or|our|please|s|she|should|so
          |some|t|than|that|the|their|them|there|these|they|this|those|to|us|was|we|were|what|whats|when
          |where|which|who|whom|whose|why|will|with|would|you|your)\b
      | 为什么|什么时候|什么|怎么样|怎么|怎样|如何|多少|多久|多长时间
      | 哪[一两]?[个些里种位年]?|何时|是否|请问|我们|[谁吗呢的了是]
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)


def _characters_and_pairs(run: re.Match[str]) -> str:
    return f" {' '.join(run[0])} {' '.join(map(add, run[0], run[0][1:]))} "


def spaced(text: str) -> str:
    """The text as the analyzer should be given it."""
    if text.isascii():
        return text
    return _HAN_RUN.sub(_characters_and_pairs, _WRAP_IN_HAN.sub("", unicodedata.normalize("NFKC", text)))


def terms(text: str) -> list[str]:
    return ANALYZER.analyze(spaced(text))


def subject_terms(question: str) -> list[str]:
    """The distinct terms that tell what a question is about."""
    return list(dict.fromkeys(terms(_ASKING.sub(" ", question)) or terms(question)))


def coverage(weights: dict[str, float], text: str, enough: float = math.inf) -> float:
    """How much of the weighted terms the text has, from 0 to 1. `enough` weight counts as all of it.

    Half the pairs in a Chinese question straddle two words, so pairs are not asked for. A character
    counts in full inside a matching pair, and by half alone.
    """
    found = weights.keys() & terms(text)
    paired = "".join(term for term in found if len(term) == 2)
    total = covered = 0.0
    for term, weight in weights.items():
        is_han = bool(_HAN_RUN.match(term))
        if not (is_han and len(term) == 2):
            total += weight
            covered += (term in found) * (weight / 2 if is_han and term not in paired else weight)
    return min(1.0, covered / min(total, enough)) if total else 0.0
