import pytest

from tests.apps.database.engines.targets import Target


@pytest.fixture
def sqlite(tmp_path):
    return Target.on_sqlite(tmp_path / "shop.sqlite").with_shop()


@pytest.fixture
def postgres(postgres_url):
    return Target(postgres_url).with_shop()


@pytest.fixture(params=["sqlite", "postgres"])
def target(request):
    return request.getfixturevalue(request.param)
