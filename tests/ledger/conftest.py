import importlib

import pytest

from signoff.ledger.engine import open_ledger
from signoff.settings import reload_settings


@pytest.fixture(params=["sqlite", "postgresql"])
def ledger(request, tmp_path, monkeypatch):
    """A new ledger, in force for this process."""
    location = (
        tmp_path / "ledger.sqlite" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    )
    opened = open_ledger(location)
    monkeypatch.setenv("SIGNOFF_HOME", str(tmp_path))
    monkeypatch.setattr(importlib.import_module("signoff.ledger.engine"), "_configured", lambda: opened)
    reload_settings(env_file=None)
    yield opened
    reload_settings(env_file=None)
    opened.dispose()
