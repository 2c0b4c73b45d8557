import sqlite3
from contextlib import closing

import pytest

from signoff.apps.database.engines import Limits, open_database
from signoff.apps.database.engines.spelling import respell


@pytest.mark.parametrize(
    ("written", "mended"),
    [
        (
            "UPDATE books SET unit_price = 7 WHERE topic_id IN (SELECT id FROM topics WHERE name = 'id')",
            "UPDATE Book SET UnitPrice = 7 WHERE TopicId IN (SELECT TopicId FROM Topic WHERE Name = 'id')",
        ),
        (
            "SELECT b.id, unit_price AS n FROM books b JOIN topics ON topics.id = b.topic_id",
            "SELECT b.BookId, UnitPrice AS n FROM Book b JOIN Topic ON Topic.TopicId = b.TopicId",
        ),
        ("SELECT id FROM Book, Topic", "SELECT id FROM Book, Topic"),
        ("DELETE FROM loans", "DELETE FROM loans"),
        ("SELEC (", "SELEC ("),
    ],
)
def test_only_a_name_with_one_meaning_is_mended(tmp_path, written, mended):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as shop:
        shop.executescript(
            "CREATE TABLE Topic (TopicId INTEGER PRIMARY KEY, Name);"
            "CREATE TABLE Book (BookId INTEGER PRIMARY KEY, TopicId, UnitPrice);"
            "CREATE TABLE loan (a); CREATE TABLE _loan (a)"
        )
    assert respell(written, open_database(str(tmp_path / "shop.db"), tmp_path, Limits()).schema()) == mended
