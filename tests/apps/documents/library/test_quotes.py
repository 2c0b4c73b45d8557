import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from signoff.apps.documents.library.quotes import doubt_about, find_quote

TEXT = "Never open a\ndisconnector under load. The alarm’s level is **85 °C**. 电缆线路每季度巡视一次。Done."


@pytest.mark.parametrize(
    ("quote", "expected"),
    [
        ("open a disconnector under load", "Never open a\ndisconnector under load."),
        ('"the ALARM\'s level is 85 °C."', "The alarm’s level is **85 °C**."),
        ("The disconnector under load.", "Never open a\ndisconnector under load."),
        ("每季度 巡视一次", "电缆线路每季度巡视一次。"),
        ("The alarm's level is 95 °C.", None),
        ("Never open ... under load", None),
        ("load", None),
        ("", None),
    ],
)
def test_a_quote_comes_back_as_the_sources_own_sentences(quote, expected):
    assert find_quote(quote, TEXT) == expected


def test_a_temperature_ends_its_sentence_and_an_initial_does_not():
    assert (
        find_quote("it trips at", "J. Doe says it trips at 105 °C. Then wait.")
        == "J. Doe says it trips at 105 °C."
    )


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(max_size=80), st.text(max_size=20), st.integers(0, 40))
def test_what_is_found_is_always_in_the_source(text, other, start):
    for quote in (other, text[start:], text[:start].upper()):
        assert (find_quote(quote, text) or "") in text


@pytest.mark.parametrize(
    ("claim", "doubt"),
    [
        ("The stores keep 1200 fuses for 2 weeks.", None),
        ("The stores keep 1,300 fuses.", "its quotes do not have the figure 1300"),
        ("Dragons guard the golden stores at night.", "it says much that its quotes do not"),
        ("仓库备有 1200 只熔断器。", None),
    ],
)
def test_a_claim_must_resemble_its_quotes(claim, doubt):
    assert doubt_about(claim, ["The stores keep 1,200 fuses, enough for two weeks."]) == doubt
