import pytest

from signoff.apps.database.checks import check_databases
from signoff.apps.database.databases import named_locations
from signoff.errors import Problem
from signoff.sources import Sources
from tests.apps.database.engines.targets import Target

URL = "postgresql://me:a%3Bb@host/x?sslmode=require&application_name=y"


@pytest.mark.parametrize("between", [";", "; ", ",", "\n", " ;\r\n"])
def test_the_setting_names_each_database(between):
    setting = f"Billing={URL}{between}parts = C:\\my data\\p.db;"
    assert named_locations(setting) == {"billing": URL, "parts": "C:\\my data\\p.db"}


@pytest.mark.parametrize("setting", [URL, "a=", "a=x;A=y", "default=x", "x.db;a=y"])
def test_a_faulty_setting_is_explained_without_its_secrets(setting):
    with pytest.raises(Problem, match=r"(?i)name") as caught:
        named_locations(setting)
    assert "%3B" not in caught.value.message


def test_doctor_tries_each(tmp_path):
    good = Target.on_sqlite(tmp_path / "a.db").with_shop().location
    assert check_databases(Sources(team="t", folder=tmp_path, databases=f"a={good}")) == "a: 3 tables"
    with pytest.raises(Problem, match=r"a: 3 tables; b: There is no database file"):
        check_databases(Sources(team="t", folder=tmp_path, databases=f"a={good};b={tmp_path}/b.db"))
