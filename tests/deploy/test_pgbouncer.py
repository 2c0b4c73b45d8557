"""The ledger behind PgBouncer in transaction mode, where each transaction may get another session."""

import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

from tests.apps.grid.dispatch.teams import Team
from tests.support.lines import PROBE, Lines
from tests.support.server import Server, eventually, free_port

PROGRAM = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
SETTINGS = """
[databases]
ledger = host=127.0.0.1 port={port} dbname={database} user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {listen}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
"""


def answers(url):
    with suppress(psycopg.OperationalError), psycopg.connect(url):
        return True


@pytest.fixture
def pooled_url(postgres_url):
    if not PROGRAM:
        pytest.skip("PgBouncer is not installed: pgbouncer was not found")
    address, _, database = postgres_url.rpartition("/")
    listen, user = free_port(), "nobody" if os.geteuid() == 0 else None  # It will not run as root.
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as file:
        Path(file.name).write_text(
            SETTINGS.format(port=address.rpartition(":")[2], database=database, listen=listen)
        )
        Path(file.name).chmod(0o644)
        with subprocess.Popen([PROGRAM, "-q", file.name], user=user) as pooler:
            try:
                url = f"postgresql://postgres@127.0.0.1:{listen}/ledger"
                eventually(lambda: answers(url))
                yield url
            finally:
                pooler.terminate()


def test_more_actions_at_once_than_the_pool_has_sessions(pooled_url, tmp_path):
    lines = Lines(tmp_path / "lines")
    with (
        Server(tmp_path, graphs=PROBE, SIGNOFF_LEDGER_URL=pooled_url) as server,
        ThreadPoolExecutor(12) as pool,
    ):

        def sign(number):
            chat = server.chat("probe")
            chat.say(lines.in_turn(str(number), seconds=0.2))
            return chat.answer(True).status

        assert set(pool.map(sign, range(24))) == {"done"}
        Team(*[server.owner] * 4).carry_out("Take Line 5 out of service")
        assert "whole" in server.cli("audit", "verify").stdout
    assert sorted(map(int, lines.written)) == list(range(24))
