import os

import pytest

from tests.apps.assistant.conftest import weather_url  # noqa: F401
from tests.support.model import FakeModel
from tests.support.postgres import create_database
from tests.support.server import Server
from tests.upgrade.absence import start_without_apps
from tests.upgrade.released import OWN_GRAPHS, check_out, write_own_graphs
from tests.upgrade.work import leave_work, respond


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return check_out(tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def left(request, tmp_path_factory, release, weather_url):  # noqa: F811
    """What the release left when it was killed. `left.server` is today's code, on the same folder.

    The folder with a SQLite ledger has first been served by a plain install, with no grid and no documents.
    """
    ledger = {}
    if request.param == "postgres":
        ledger["SIGNOFF_LEDGER_URL"] = create_database(request.getfixturevalue("postgres_server"))
    with FakeModel() as model:
        model.respond = respond
        server = Server(tmp_path_factory.mktemp("upgrade"), graphs=OWN_GRAPHS, **model.env, **ledger)
        write_own_graphs(release, server.folder)
        today = server.env
        server.env = today | {"PYTHONPATH": os.fspath(release / "backend")}
        with server:
            left = leave_work(server, weather_url)
            server.kill()
            (server.folder / "upgraded").touch()
            server.env, left.server = today, server
            if request.param == "sqlite":
                left.without_apps = start_without_apps(left)
            server.start()
            yield left
            for client in (server.owner, left.asker, left.signer, left.editor, left.reader):
                client.http.close()
