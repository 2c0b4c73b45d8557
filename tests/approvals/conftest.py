import pytest

from tests.support.lines import Lines


@pytest.fixture
def lines(tmp_path):
    return Lines(tmp_path / "lines")


@pytest.fixture
def chat(server):
    return server.chat("probe")
