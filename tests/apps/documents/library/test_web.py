"""Everything here connects to this test's own loopback server, or to nothing."""

import json
import time

import pytest

from signoff.apps.documents.library import fetch, web
from signoff.errors import Problem
from tests.apps.documents.library.fixtures import website

HTML = {"content-type": "text/html; charset=utf-8"}
PAGE = (200, HTML, [b"<h1>Ice</h1><p>Ice makes conductors gallop.</p>"])


@pytest.fixture
def loopback_is_public(monkeypatch):
    monkeypatch.setattr(fetch, "is_public", lambda address: address == "127.0.0.1")


@pytest.mark.parametrize(
    "address",
    [
        *(
            "127.0.0.1",
            "10.1.2.3",
            "172.16.0.1",
            "192.168.1.1",
            "169.254.1.1",
            "100.64.0.1",
            "0.0.0.0",
            "224.0.0.1",
        ),
        *("::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff0e::1", "::ffff:10.0.0.1", "::10.0.0.1"),
        *("64:ff9b::10.0.0.1", "2002:a00:1::"),
    ],
)
def test_private_addresses_are_known(address):
    assert not fetch.is_public(address)


def test_public_addresses_are_known():
    assert all(map(fetch.is_public, ["93.184.216.34", "2606:2800::1", "64:ff9b::93.184.216.34"]))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433"])
async def test_a_private_page_is_never_requested(host):
    with website({"/": PAGE}) as (url, seen), pytest.raises(Problem, match="private address"):
        await fetch.fetch_page(url.replace("127.0.0.1", host))
    assert seen == []


async def test_each_redirect_is_checked(monkeypatch):
    verdicts = iter([True, False])
    monkeypatch.setattr(fetch, "is_public", lambda _: next(verdicts))
    routes = {"/": (302, {"location": "/inner"}, []), "/inner": PAGE}
    with website(routes) as (url, seen), pytest.raises(Problem, match="private address"):
        await fetch.fetch_page(url)
    assert [request.path for request in seen] == ["/"]


def drip():
    for _ in range(100):
        time.sleep(0.05)
        yield b"x"


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        ((200, HTML, [b"x" * 2**20] * 4), "larger than 3 MB"),
        ((200, HTML, drip()), "took more than"),
        ((200, HTML | {"content-encoding": "gzip"}, [b"x"]), "compressed"),
        ((200, {"content-type": "image/png"}, [b"x"]), "neither HTML nor text"),
        ((302, {"location": "/"}, []), "redirects too often"),
        ((302, {"location": "ftp://127.0.0.1/"}, []), "not a plain web address"),
        ((404, HTML, []), "HTTP 404"),
    ],
)
async def test_a_fetch_has_limits(loopback_is_public, monkeypatch, answer, why):
    if why == "took more than":
        monkeypatch.setattr(fetch, "MAX_SECONDS", 0.3)
    with website({"/": answer}) as (url, _), pytest.raises(Problem, match=why):
        await fetch.fetch_page(url)


@pytest.mark.parametrize("engine", ["searxng", "tavily"])
async def test_a_search_cites_the_pages_that_it_read(loopback_is_public, monkeypatch, engine):
    routes = {"/ice": PAGE, "/gone": (404, {}, [])}
    with website(routes) as (url, seen):
        results = [{"url": f"{url}{path}", "content": "A summary of ice."} for path in routes]
        routes["/search"] = (200, {}, [json.dumps({"results": results}).encode()])
        monkeypatch.setattr(web, "TAVILY_URL", f"{url}/search")
        hits, unread = await web.search_web(
            "ice", 5, *((url, None) if engine == "searxng" else (None, "key"))
        )
    assert [(hit.location, hit.excerpt) for hit in hits] == [(f"{url}/ice", "Ice makes conductors gallop.")]
    assert unread == {f"{url}/gone": "it answered HTTP 404"}
    if engine == "tavily":
        assert (seen[0].headers["authorization"], json.loads(seen[0].body)["query"]) == ("Bearer key", "ice")
    else:
        assert seen[0].path == "/search?q=ice&format=json"
    assert all("authorization" not in request.headers for request in seen[1:])


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        ((403, {}, []), "allow the json format"),
        ((200, HTML, [b"<html>"]), "not a list of results"),
        ((200, {}, [b'{"results": [], "unresponsive_engines": [["a", "timeout"]]}']), "did not respond"),
    ],
)
async def test_a_failed_search_is_not_an_empty_one(answer, why):
    with website({"/search": answer}) as (url, _), pytest.raises(Problem, match=why):
        await web.search_web("ice", 5, url, None)
