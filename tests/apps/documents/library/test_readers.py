import pytest
from docx.oxml.ns import nsdecls
from docx.oxml.parser import parse_xml
from hypothesis import given, settings
from hypothesis import strategies as st

from signoff.apps.documents.library import readers
from signoff.apps.documents.library.passages import LARGEST, Passage, split
from signoff.errors import Problem
from tests.apps.documents.library.fixtures import SCAN, pdf, word

seeded = settings(derandomize=True, max_examples=100, deadline=None)


def passages(reading):
    return list(split(reading.sections))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((f"Oil trips at 105 °C – see the café’s log.{end}", "cp1252") for end in ("", "\r\n")),
        *(("变压器油温超过 85 度时报警。", name) for name in ("utf-8", "utf-8-sig", "utf-16", "gbk")),
        ("Stock is counted every quarter. Neë Nönô-Soçmémô", "utf-8"),
        ("Loading and temperature 居庇番姑", "utf-8"),
        ("變壓器的油溫超過八十五度時，值班人員應該立即報告。", "big5"),
    ],
)
def test_text_is_read_in_the_encodings_that_people_save(text, encoding):
    assert passages(readers.read_text(text.encode(encoding))) == [Passage(text.strip(), line=1)]


def test_markdown_passages_know_their_headings_and_lines():
    text = "Intro.\n\n# Plan\n\n## Wind\n\nStop work.\n\n```\n# no heading\n```\n\n## Empty\n## Ice\nWait.\n"
    assert passages(readers.read_markdown(text.replace("\n", "\r\n").encode())) == [
        Passage("Intro.", line=1),
        Passage("Stop work.\n\n```\n# no heading\n```", "Plan / Wind", line=7),
        Passage("Empty", line=13),
        Passage("Wait.", "Plan / Ice", line=15),
    ]


def test_html_gives_what_a_reader_sees():
    page = """<title>x</title><nav>Menu</nav><script>alert(1)</script><h1>Fuses</h1>Keep <b>twelve</b>
    &amp; count.<!-- no --><table><tr><td>10 A<td>40</table><p>One<br>two"""
    assert passages(readers.read_html(page.encode())) == [
        Passage("Keep twelve & count.\n\n10 A | 40\n\nOne two", "Fuses")
    ]


def test_html_that_is_cut_short_says_so():
    assert readers.read_html(b"<div>a" * 5000).warning == "its end is nested too deeply to read"
    assert readers.read_html(b"<p><b>untidy</i></table> &nope; <p>page").warning is None


def test_word_gives_tables_and_tracked_insertions_but_not_deletions():
    def build(document):
        document.add_heading("Limits", 1)
        paragraph = document.add_paragraph("Stop at ")._p
        paragraph.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>60</w:delText></w:r></w:del>"))
        paragraph.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>50</w:t></w:r></w:ins>"))
        left, right = document.add_table(1, 2).rows[0].cells
        left.text, right.text = "Ice", "5 mm"

    assert passages(readers.read_word(word(build))) == [Passage("Stop at 50\n\nIce | 5 mm", "Limits")]


def test_pdf_pages_are_numbered_and_scanned_ones_named():
    reading = readers.read_pdf(pdf("First page.", SCAN, "Third page."))
    assert passages(reading) == [Passage("First page.", page=1), Passage("Third page.", page=3)]
    assert reading.warning == "it has scans with no text, on page 2"


@pytest.mark.parametrize(
    ("name", "data", "why"),
    [
        ("scan.PDF", pdf(SCAN), "OCR"),
        ("bad.pdf", b"not a pdf", "not a valid PDF"),
        ("bad.docx", b"PK\x03\x04 broken", "not a valid Word file"),
        ("empty.txt", b" \n", "no text"),
        ("empty.html", b"", "no text"),
        ("binary.txt", bytes(range(256)), "known encoding"),
        ("old.doc", b"x", "type is not read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_says_why(tmp_path, name, data, why):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(Problem, match=why):
        readers.read_file(tmp_path / name)


PIECES = [
    "word ",
    "End. ",
    "Next",
    "\n",
    "\n\n",
    "变压器",
    "。",
    "x" * 700,
    "油" * 500,
    "- ",
    "# ",
    "```",
    " ",
]
texts = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@seeded
@given(texts)
def test_passages_are_small_exact_and_lose_nothing(text):
    found = list(split([Passage(text, line=1)]))
    assert "".join("".join(passage.text for passage in found).split()) == "".join(text.split())
    for passage in found:
        assert len(passage.text.encode()) <= LARGEST
        assert passage.text in text
        assert passage.text.split("\n")[0] in text.split("\n")[passage.line - 1]


@seeded
@given(texts)
def test_markdown_passages_stand_in_the_file_at_their_line(text):
    for passage in passages(readers.read_markdown(text.encode("utf-8-sig"))):
        assert passage.text in text
        assert passage.text.split("\n")[0] in text.split("\n")[passage.line - 1]
