import pytest

from tests.apps.grid.dispatch.teams import new_team


@pytest.fixture
def team(server):
    return new_team(server)
