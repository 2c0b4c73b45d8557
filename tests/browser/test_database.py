import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

RESTOCK = "UPDATE parts SET quantity = quantity + 20 WHERE category = 'fuse'"


@pytest.fixture
def fuses(site):
    """Reads the fuses' quantities from the sample's file."""
    site.chat("sql").say("SELECT 1")

    def read():
        with closing(sqlite3.connect(next(site.home.rglob("sample.sqlite")))) as db:
            return [row[0] for row in db.execute("SELECT quantity FROM parts WHERE category = 'fuse'")]

    return read


def test_an_example_is_previewed_approved_and_found_in_the_file(tab, fuses):
    before = fuses()
    tab.page.get_by_role("radio", name="Database").check()
    tab.press(RESTOCK)
    expect(tab.dialog).to_contain_text("6 rows affected")
    expect(tab.dialog).to_contain_text("log_stock_movement")
    expect(tab.dialog.locator("del")).to_have_text([str(quantity) for quantity in before])
    expect(tab.dialog.locator("ins")).to_have_text([str(quantity + 20) for quantity in before])
    tab.check_accessibility()

    tab.page.reload()
    tab.press("Close without deciding")
    expect(tab.dialog).to_have_count(0)
    tab.press("Open")
    assert fuses() == before
    tab.dialog.get_by_role("button", name="Approve").dblclick()
    expect(tab.last_answer).to_contain_text("6 rows changed")
    expect(tab.page.locator(".question")).to_contain_text("Approved by owner")
    assert fuses() == [quantity + 20 for quantity in before]


def test_a_refused_edit_stays_in_its_editor_and_a_rejection_changes_nothing(tab, fuses):
    before = fuses()
    tab.start("sql", RESTOCK)
    tab.press("Edit")
    editor = tab.page.get_by_role("textbox", name="SQL statement")
    tab.retype(editor, "UPDATE nowhere SET quantity = 1")
    tab.press("Submit edit")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("nowhere")
    expect(editor).to_have_text("UPDATE nowhere SET quantity = 1")
    tab.check_accessibility()

    tab.retype(editor, "UPDATE parts SET quantity = 0 WHERE id = 1")
    tab.press("Submit edit")
    expect(tab.dialog).to_contain_text("1 row affected")
    tab.dialog.get_by_label("Comment").fill("Count them first")
    tab.press("Reject")
    expect(tab.last_answer).to_contain_text("Count them first")
    assert fuses() == before


def test_a_table_sorts_and_saves_as_inert_csv(tab):
    tab.start("sql", "SELECT '=1+1' AS note, -9 AS n UNION ALL SELECT '变电站, \"A\"', 9007199254740993")
    expect(tab.last_answer.get_by_role("cell", name="9007199254740993")).to_be_visible()
    tab.press("n")
    tab.press("n")
    saved = tab.download("Download CSV")
    assert saved == '\ufeffnote,n\r\n"变电站, ""A""",9007199254740993\r\n\'=1+1,-9\r\n'


def test_a_report_asks_for_what_is_missing_and_draws_a_chart(tab):
    tab.start("report", "Outages: count by month")
    expect(tab.dialog.locator("input[type=date]").first).to_be_visible()
    tab.press("Submit")
    expect(tab.last_answer.locator(".chart path")).to_be_visible()
    expect(tab.last_answer.get_by_role("table")).to_be_visible()
    tab.check_accessibility()


def test_code_comes_back_with_its_syntax_error_and_downloads_once_fixed(tab):
    tab.start("coder", "def double(x):\n    return x")
    editor = tab.dialog.get_by_role("textbox", name="Code")
    tab.retype(editor, "def double(x)\n    return 2 * x")
    tab.press("Submit")
    expect(tab.dialog.get_by_role("alert")).to_contain_text("ine 1")
    expect(tab.dialog.locator(".diff ins")).to_contain_text("2 * x")
    tab.retype(editor, "def double(x):\n    return 2 * x")
    tab.press("Submit")
    button = tab.last_answer.get_by_role("button", name="Download")
    assert tab.download(button.inner_text()).strip() == "def double(x):\n    return 2 * x"
