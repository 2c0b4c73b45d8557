import io

import docx
import httpx
import pytest

from tests.apps.documents.library.fixtures import SCAN, pdf, word
from tests.support.server import eventually

API = "/api/documents"


@pytest.fixture(scope="module")
def member(server):
    return server.user("librarian", team="library")


def listing(client, **params):
    return eventually(lambda: (page := client.get(API, **params))["indexing"] is None and page)


def test_an_upload_is_indexed_served_and_removed_within_its_team(server, member):
    file, url = (
        word(lambda document: document.add_paragraph("Ospreys nest on pole 17.")),
        f"{API}/uploads/鸟.docx",
    )
    assert member.http.put(url, content=file).json() == {"path": "uploads/鸟.docx"}
    assert member.http.put(url, content=b"other").status_code == 409
    assert listing(member, q="鸟")["items"] == [
        {"path": "uploads/鸟.docx", "passages": 1, "problem": None, "removable": True}
    ]
    assert member.get(f"{API}/search", q="osprey")["items"][0]["quote"] == "Ospreys nest on pole 17."
    served = member.http.get(f"{API}/file", params={"path": "uploads/鸟.docx"})
    assert served.content == file and served.headers["content-disposition"].startswith("attachment")

    assert server.owner.get(f"{API}/search", q="osprey")["items"] == []
    assert server.owner.http.get(f"{API}/file", params={"path": "uploads/鸟.docx"}).status_code == 404
    assert member.http.delete(f"{API}/file?path=uploads/鸟.docx").status_code == 204
    assert member.get(f"{API}/search", q="osprey")["items"] == []


def test_a_sample_can_be_removed(member):
    assert member.http.delete(f"{API}/file?path=spare-parts.txt").status_code == 204
    assert listing(member, q="spare")["items"] == []


def test_unreadable_files_are_listed(member):
    member.http.put(f"{API}/uploads/scan.pdf", content=pdf(SCAN)).raise_for_status()
    page = listing(member, unread=True)
    assert (page["total"], page["unread"]) == (1, 1)
    assert "OCR" in page["items"][0]["problem"]


def test_what_is_refused(server, member):
    auditor = server.user("library-auditor", "auditor", "library")
    assert auditor.http.put(f"{API}/uploads/a.txt", content=b"x").status_code == 403
    assert auditor.http.delete(f"{API}/file?path=uploads/scan.pdf").status_code == 403
    assert member.http.put(f"{API}/uploads/a.exe", content=b"x").status_code == 422
    assert (
        member.http.get(f"{API}/file", params={"path": "../../default/documents/spare-parts.txt"}).status_code
        == 404
    )
    assert httpx.get(f"{server.url}{API}").status_code == 401


def test_export(member):
    exported = member.http.post(f"{API}/export", json={"markdown": "# 标题"})
    assert docx.Document(io.BytesIO(exported.content)).paragraphs[0].text == "标题"
    assert (
        member.http.post(f"{API}/export", json={"markdown": "# 标题", "format": "markdown"}).text == "# 标题"
    )
    assert member.http.post(f"{API}/export", json={"markdown": "x" * 500_001}).status_code == 422
