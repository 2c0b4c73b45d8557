import pytest

from shutters.app import app
from signoff.testing import Forbidden, Sandbox


def test_a_shop_closes_only_once_an_approver_has_signed(tmp_path):
    with Sandbox(apps=[app], sources={"closed_shops": tmp_path / "closed.txt"}) as sandbox:
        chat = sandbox.chat("shutters")
        assert chat.send("Harbour Street").question["question"] == "Close Harbour Street?"
        with pytest.raises(Forbidden):
            chat.answer(True, by="requester")
        assert sandbox.http().get("/api/closed-shops").json() == []

        assert chat.answer(True, by="approver").result == {"status": "done", "closed": "Harbour Street"}
        assert sandbox.http().get("/api/closed-shops").json() == ["Harbour Street"]
        assert sandbox.command("closed").output == "Harbour Street\n"
        assert chat.send("Harbour Street").status == "refused"
