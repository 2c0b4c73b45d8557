import io

import docx
import pytest

from signoff.apps.documents.library.export import to_word
from signoff.errors import Refused

REPORT = """# 报告 title

Some **bold** text\\[1\\] <b>raw</b> \x00\x07[site](https://example.org) ![chart](https://example.org/a.png)

> A quote.

- one
  - inner

3. third

| Level | Gusts |
|---|---|
| Red | 120 |

```
code
```
"""


def test_word_keeps_the_structure_and_loads_nothing():
    document = docx.Document(io.BytesIO(to_word(REPORT)))
    assert [(paragraph.style.name, paragraph.text) for paragraph in document.paragraphs] == [
        ("Heading 1", "报告 title"),
        ("Normal", "Some bold text[1] <b>raw</b> site (https://example.org) chart"),
        ("Quote", "A quote."),
        ("List Bullet", "one"),
        ("List Bullet 2", "inner"),
        ("List", "3.\tthird"),
        ("No Spacing", "code"),
    ]
    assert [run.text for run in document.paragraphs[1].runs if run.bold] == ["bold"]
    assert [[cell.text for cell in row.cells] for row in document.tables[0].rows] == [
        ["Level", "Gusts"],
        ["Red", "120"],
    ]
    assert not any(relation.is_external for relation in document.part.rels.values())


@pytest.mark.parametrize(
    "markdown", [">" * 200 + " lost", "*a " * 2000 + "b*" * 2000], ids=["quotes", "emphasis"]
)
def test_markup_nested_too_deeply_is_refused(markdown):
    with pytest.raises(Refused, match="nested"):
        to_word(markdown)
