import os
from pathlib import Path

import pytest

from signoff.errors import Problem
from signoff.settings import get_settings, reload_settings
from signoff.sources import owner_sources
from tests.support.server import clean_environment


@pytest.fixture
def read_env(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", clean_environment())

    def read(content):
        (tmp_path / ".env").write_bytes(content + f"\nSIGNOFF_HOME={tmp_path}".encode())
        reload_settings(env_file=Path(".env"))
        return get_settings()

    yield read
    reload_settings(env_file=None)


@pytest.mark.parametrize(
    "content",
    [
        b"SIGNOFF_DATABASE=C:\\new\\p$x.db\n",
        b"\xef\xbb\xbfSIGNOFF_DATABASE=C:\\new\\p$x.db\r\nSIGNOFF_MODEL=\r\n",
        b"# mine\n\nexport signoff_database = 'C:\\new\\p$x.db'  # here\n",
    ],
)
def test_env_files_as_people_save_them(read_env, content):
    settings = read_env(content)
    assert (owner_sources().database, settings.model) == ("C:\\new\\p$x.db", None)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'SIGNOFF_DATABASE="C:\\new"', "single quotes"),
        (b"SIGNOFF_DATABSE=parts.db", "Did you mean SIGNOFF_DATABASE"),
        (b"SIGNOFF_DATABASE_URL=parts.db", "Did you mean SIGNOFF_DATABASE"),
        (b"SIGNOFF_DATABASE: parts.db", "NAME=VALUE"),
        (b"SIGNOFF_APPROVAL_TTL=1h", "SIGNOFF_APPROVAL_TTL: Input should be a valid number"),
        ("SIGNOFF_MODEL=small".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_doubtful_line_is_named(read_env, content, cause):
    with pytest.raises(Problem, match=cause):
        read_env(content)
