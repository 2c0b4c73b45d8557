"""Any write, with any change in between: it goes through exactly when its own rows are as they were."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from signoff.errors import Stale

tables = st.dictionaries(st.integers(1, 5), st.integers(0, 3), min_size=1)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(before=tables, edits=tables, limit=st.integers(0, 2), deletes=st.booleans())
def test_a_seal_holds_for_the_same_rows_and_no_others(target, before, edits, limit, deletes):
    def load(prices):
        rows = ", ".join(f"({key}, {price}, NULL)" for key, price in sorted(prices.items()))
        target.run(f"DELETE FROM items; INSERT INTO items (id, price, seen) VALUES {rows}")

    def affected(prices):
        return {key: price for key, price in prices.items() if price <= limit}

    sql = f"{'DELETE FROM items' if deletes else 'UPDATE items SET price = 9'} WHERE price <= {limit}"
    load(before)
    preview = target.database.preview(sql)
    assert preview.details["rows_changed"] == len(affected(before))
    expected = before | edits
    load(expected)
    if affected(expected) == affected(before):
        target.sign(sql, preview)
        expected |= dict.fromkeys(affected(before), None if deletes else 9)
    else:
        with pytest.raises(Stale):
            target.sign(sql, preview)
    assert dict(target.query("SELECT id, price FROM items")) == {
        k: v for k, v in expected.items() if v is not None
    }
