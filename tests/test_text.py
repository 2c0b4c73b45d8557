from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from signoff.workflow import as_code, as_text

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
TRICKY = st.text("ab1 _*`[]()<>!#|~&;\\-+=.:", max_size=30)


@given(TRICKY)
def test_escaped_text_renders_as_itself(text):
    [_, inline, _] = MARKDOWN.parse(f"x {as_text(text)} x")
    assert {child.type for child in inline.children} == {"text"}
    assert "".join(child.content for child in inline.children) == f"x {text} x"


@given(st.text("a`\n", max_size=30))
def test_code_cannot_close_its_fence(code):
    [fence] = MARKDOWN.parse(as_code(code))
    assert fence.content == f"{code}\n"
