"""Tokens, origins and limits, and how the server starts and stops."""

import json
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from tests.support.lines import PROBE, job
from tests.support.server import Server, free_port, message


@pytest.mark.parametrize(
    "path",
    [
        "/info",
        "/metrics",
        "/docs",
        "/openapi.json",
        "/ui/x",
        "/api/me",
        "/api/requests",
        "/store/items",
        "/threads/x",
    ],
)
def test_everything_but_the_page_needs_a_token(server, path):
    assert httpx.get(server.url + path, headers={"x-auth-scheme": "langsmith"}).status_code == 401


def test_the_page_and_health_need_none_and_bearer_works(server):
    assert [httpx.get(server.url + path).status_code for path in ("/", "/ok", "/assets/none.js")] == [
        200,
        200,
        404,
    ]
    me = httpx.get(f"{server.url}/api/me", headers={"authorization": f"Bearer {server.token}"}).json()
    assert (me["role"], me["model"]) == ("owner", None)


def test_the_development_runtime_s_own_routes_are_closed(server):
    assert [server.owner.http.post(path).status_code for path in ("/internal/truncate", "/deploy")] == [
        404,
        404,
    ]


@pytest.mark.parametrize("origin", ["https://example.com", "https://smith.langchain.com", "null"])
def test_no_foreign_origin_is_allowed(server, origin):
    asking = {"origin": origin, "access-control-request-method": "POST"}
    for reply in (
        server.owner.http.options("/threads", headers=asking),
        server.owner.http.get("/ok", headers=asking),
    ):
        assert (reply.status_code, reply.headers.get("access-control-allow-origin")) == (403, None)
    assert server.owner.http.get("/api/me", headers={"origin": server.url}).is_success


def test_input_past_a_limit_or_malformed_is_refused_and_the_thread_lives(server):
    chat = server.chat("probe")
    chat.say(job("echo", text="first"))
    nested = json.loads("[" * 100 + "]" * 100)
    refused = {
        413: [{"input": message("x" * 200_001)}, {"input": message("x" * 9_000_000)}],
        422: [
            {"input": {"messages": [], "deep": nested}},
            {"input": message("a\0b")},
            {"input": {"messages": [{"role": "nobody", "content": "x"}]}},
            {"input": {"messages": None}},
            {"command": {"update": {"messages": [{"text": "x"}]}}},
        ],
    }
    for status, bodies in refused.items():
        for body in bodies:
            assert (
                chat.client.http.post(f"{chat.path}/runs", json={"assistant_id": "probe"} | body).status_code
                == status
            )
    assert len(chat.say(job("echo", text="second"))["messages"]) == 4


def test_threads_deleted_at_once_take_no_other_with_them(server):
    chats = [server.chat("probe") for _ in range(20)]
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda chat: server.owner.http.delete(chat.path), chats[::2]))
    assert [server.owner.http.get(chat.path).status_code for chat in chats] == [404, 200] * 10


def test_a_first_start_is_quiet_private_and_alone(tmp_path):
    server = Server(tmp_path, graphs=PROBE, SIGNOFF_TOKEN="", SIGNOFF_REQUESTS_PER_SECOND=1)
    with server:
        token = (server.home / "owner-token").read_text()
        with httpx.Client(base_url=server.url, headers={"x-api-key": token}) as http:
            replies = [http.get("/api/me") for _ in range(30)]
        limited = [reply for reply in replies if reply.status_code == 429]
        assert (replies[0].status_code, limited[0].headers["retry-after"]) == (200, "1")
        peers = {link.raddr.ip for link in psutil.Process(server.process.pid).net_connections() if link.raddr}
        assert peers <= {"127.0.0.1"}
        assert [
            path for path in (server.home, *server.home.iterdir()) if stat.S_IMODE(path.stat().st_mode) & 0o77
        ] == []

        def second_server(*args, **env):
            options = {"cwd": tmp_path, "env": server.env | env, "capture_output": True, "text": True}
            done = subprocess.run([*server.command(), *args], timeout=60, **options)
            return done.returncode, done.stderr

        code, said = second_server("--port", str(free_port()))
        assert (code, "already using" in said) == (1, True)
        code, said = second_server(SIGNOFF_HOME=str(tmp_path / "other"))
        assert (code, "already in use" in said) == (1, True)
    assert server.process.returncode == 0
    assert server.log.read_text() == f"Signoff is ready: {server.url}/#token={token}\n"
    assert {path.name for path in tmp_path.iterdir()} == {"home", "other", "langgraph.json", "server.log"}
