import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.lines import Lines, job
from tests.support.server import eventually


@pytest.fixture(scope="module")
def people(site):
    """A team of their own, whose inbox starts empty."""
    return {role: site.user(f"the-{role}", role, "depot") for role in ("requester", "approver")}


def test_a_second_person_signs_from_the_inbox(visit, people, tmp_path):
    lines = Lines(tmp_path / "lines")
    signer = visit(people["approver"], "/inbox")
    expect(signer.page.get_by_text("Nothing is waiting")).to_be_visible()
    asker = visit(people["requester"])
    asker.start("probe", lines.in_turn("signed"))
    expect(asker.dialog).to_contain_text("Only an approver or the owner can sign.")
    expect(asker.dialog.get_by_role("button", name="Approve")).to_have_count(0)

    expect(signer.page).to_have_title("(1) Signoff")
    signer.page.get_by_role("link", name="Append signed?").click()
    expect(signer.dialog).to_contain_text("Asked by the-requester")
    signer.check_accessibility()
    signer.press("Approve")
    expect(signer.page.locator(".question")).to_contain_text("Approved by the-approver")
    expect(signer.page).to_have_title("Signoff")
    expect(asker.last_answer).to_contain_text("Approved by the-approver")
    assert lines.written == ["signed"]


def test_the_signer_sees_what_an_action_runs_with(visit, people, tmp_path):
    lines, asker = Lines(tmp_path / "lines"), people["requester"]
    staging = asker.post("/assistants", graph_id="deploys", name="Rehearsal", context={"env": "staging"})
    asked = asker.chat(staging["assistant_id"]).say(str(lines.path)).question
    tab = visit(people["approver"], f"/inbox/{asked['request_id']}")
    expect(tab.dialog.get_by_label("It runs with these settings")).to_contain_text(
        re.compile('Rehearsal.*env = "staging"')
    )
    tab.press("Approve")
    assert eventually(lambda: lines.written) == ["staging,-,-,the-requester"]


def test_an_unknown_outcome_is_settled_and_an_answer_reviewed(visit, people, tmp_path):
    chat = people["requester"].chat("probe")
    question = chat.say(Lines(tmp_path / "lines").in_turn("break")).question
    assert chat.by(people["approver"]).answer(True, question).status == "unknown"
    chat.say(job("echo", text="Half an answer.", review=True))

    tab = visit(people["approver"], "/inbox")
    tab.page.get_by_label("Status").select_option(label="To settle")
    expect(tab.page.locator(".request-row")).to_have_count(1)
    tab.page.locator(".request-row").click()
    tab.press("It happened")
    expect(tab.page.locator(".question")).to_contain_text("found that it happened")

    tab.page.get_by_label("Status").select_option(label="Waiting")
    tab.page.get_by_role("link", name="Next request").click()
    tab.press("Mark as reviewed")
    expect(tab.page.get_by_text("Nothing is waiting")).to_be_visible()


def test_an_auditor_sees_a_question_but_cannot_act(visit, site):
    chat = site.chat("sql")
    chat.say("DELETE FROM outages")
    tab = visit(site.user("the-auditor", "auditor"), chat.path)
    expect(tab.dialog).to_contain_text("Auditors only read.")
    expect(tab.dialog.get_by_role("table")).to_be_visible()
    expect(tab.page.get_by_role("button", name=re.compile("^(Approve|Send|Delete)$"))).to_have_count(0)


def test_a_trace_is_found_stepped_through_and_exported(tab):
    chat = tab.client.chat("sql")
    chat.say("UPDATE substations SET region = 'Needle' WHERE id = 1")
    chat.answer({"approved": False, "comment": "Not today"})

    tab.go("/audit").page.get_by_label("Search any text").fill("Needle")
    expect(tab.page.locator(".traces a")).to_have_count(1)
    tab.check_accessibility()
    tab.page.locator(".traces a").click()
    step = tab.page.locator(".event")
    tab.press("Next step")
    expect(step.locator("ins")).to_have_text("Needle")
    tab.check_accessibility()
    tab.press("Next step")
    expect(step).to_contain_text("Not today")
    saved = [json.loads(line)["type"] for line in tab.download("Export").splitlines()]
    assert saved == ["query", "question", "decision", "answer"]
