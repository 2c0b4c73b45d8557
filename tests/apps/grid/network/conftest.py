import pandapower.networks as pn
import pytest

from signoff.apps import grid
from tests.apps.grid.network.networks import saved, substation


@pytest.fixture(scope="session")
def sample():
    return grid.load_network()


@pytest.fixture(scope="session")
def oberrhein():
    """The sample as pandapower has it. Copy it before changing it."""
    return pn.mv_oberrhein()


@pytest.fixture(scope="session")
def station(tmp_path_factory):
    return saved(substation(), tmp_path_factory.mktemp("station"))


@pytest.fixture(scope="session")
def multivoltage(tmp_path_factory):
    return saved(pn.example_multivoltage(), tmp_path_factory.mktemp("multivoltage"))
