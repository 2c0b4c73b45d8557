"""Redaction hides a secret's value, and nothing else."""

import json
import os
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from signoff.app import Source
from signoff.redaction import HIDDEN, redact
from signoff.settings import reload_settings

EXAMPLES = int(os.environ.get("SIGNOFF_PROPERTY_EXAMPLES", 300))
WHOLE = [
    "UPDATE tickets SET topic = 'Reset password', price = 0, owner = 'bob'",
    "UPDATE tickets SET topic = 'Reset password ', price = 0, owner = ' bob'",
    "update tickets set topic='my password = ',price=0,owner='bob'",
    "update tickets set topic='password=',price=0,owner='bob'",
    "UPDATE t SET a = 'to be identified by', price = 0, b = 'x'",
    "UPDATE t SET a = 1 WHERE topic='Reset password 'AND price=0 AND owner=' bob'",
    "UPDATE t /* it's ' */ SET topic = 'Reset password ', price = 0, owner = ' bob'",
    "UPDATE t -- ' -- \nSET topic = 'Reset password ', price = 0, owner = ' bob'",
    "UPDATE t SET \"a'\" = 1, b = $x$ ' $x$, topic = E'Bob\\'s password ', price = 0, owner = ' bob'",
    "Let's run this, it's Ann's: UPDATE t SET topic = 'Reset password ', price = 0, owner = ' bob'",
    "UPDATE users SET password=NULL,price=0",
    "SET password=NULL,price=0",
    "password=null,price=0",
    "update users set password=old_password,price=0 where api_key=other.api_key",
    'UPDATE users SET password="backup",price=0',
    "UPDATE users SET password='',price=0,owner='bob'",
    "UPDATE users SET password=substr(a,1),has_password='Y' WHERE password IS NULL OR password LIKE 'a%'",
    "SELECT password, 'x' FROM users",
    "INSERT INTO t VALUES ('password', 'bob'), ('api_key=', 1)",
    "connect(password=getpass(), api_key=os.environ['KEY'])",
    "password=? password=$1 password=%s password=:given password=${NAME} password={name}",
    "INSERT INTO t VALUES ('http://example.com:8080','bob@example.com')",
    "INSERT INTO t VALUES ('note://a:b',0,'bob@example.com')",
    "http://example.com:8080,bob@example.com http://example.com:8080?to=bob@example.com",
    "https://example.com:8443/@bob http://[::1]:80;bob@example.com http://example.com,cc:bob@example.com",
    "见http://example.com:8080，发给bob@example.com",
    "The Bearer responsibilities of task-0123456789abcdefghijklmn",
]
# What stands between « and » is the secret.
WITH_SECRETS = [
    "ALTER ROLE app PASSWORD '«it''s a secret»' VALID UNTIL 'infinity'",
    "CREATE USER app IDENTIFIED BY '«x y»';",
    "UPDATE users SET topic='Reset password',password='«a,b»',price=0,\"password\" = '«!x»'",
    "UPDATE users SET password=«1234»,price=0",
    "UPDATE users SET password = E'«a\\'b»', api_key = $$«a'b»$$, new_password = crypt('«x»', salt)",
    "Let's keep the users' data, O'Brien: set password = '«hunter2»', it's new",
    "SELECT dblink('host=db password=«hunter2»', 'x'), dblink('password=''«a b»'' user=app')",
    "SELECT 1 -- password=«hunter2»\nFROM t",
    "host=db password=«ab,c!» user=app",
    "Server=db;Password=«hunter2»;User=app",
    "password=«hunter2»,price=0",
    "PGPASSWORD=«hunter2» psql --host=db --password=«hunter2» --user=app",
    "(api_key=«abc123») OPENAI_API_KEY=«abc123»",
    "密码是password=«hunter2»，价格为0",
    'login(password="«a b»", user="bob")',
    '{"password": "«a\\"b»", "sql": "ALTER ROLE a PASSWORD \'«x»\'", "price": 0}',
    "{'api_key': '«abc»', 'user': 'bob'}",
    "Error('near PASSWORD \\'«x»\\', in \"a\"')",
    "a text that was cut off at password = '«hunt»",
    "https://example.com/v1?apikey=«abc123»&lat=1",
    "postgresql://app:«hunter2»@db/parts,bob@example.com",
    "postgresql://app:«hunter2»@db,bob@example.com",
    "postgresql://app:«p@ss!w0rd»@db/parts?to=bob@example.com",
    "smtp://ann@example.com:«a/b#c,d»@mail:587 redis://:«123456»@cache ftp://a:«it's»@b",
    "INSERT INTO t VALUES ('smtp://a:«b»@c',0,'bob@example.com')",
    "Authorization: Bearer «abcdef.0123456789-xyz»,price=0",
    f"令牌«sgn_{'a' * 43}»和«sk-proj-{'a1' * 12}»已泄露",
]


@pytest.mark.parametrize("text", WHOLE)
def test_text_without_a_secret_is_kept_whole(text):
    assert redact(text) == text


@pytest.mark.parametrize("marked", WITH_SECRETS)
def test_a_secret_is_hidden_and_nothing_else(marked):
    parts = marked.replace("»", "«").split("«")
    expected = HIDDEN.join(parts[::2])
    assert redact("".join(parts)) == expected
    assert redact(expected) == expected


def test_items_are_hidden_by_their_keys():
    given = {"x-api-key": "a", "rows": [{"db_password": "b", "reset_password": "no", "tokens": "3"}]}
    hidden = {"x-api-key": HIDDEN, "rows": [{"db_password": HIDDEN, "reset_password": "no", "tokens": "3"}]}
    assert redact(given) == hidden


def test_the_secret_sources_of_the_environment_are_hidden(monkeypatch):
    sources = [Source("crm_login", "", is_secret=True), Source("pin", "", is_secret=True), Source("site", "")]
    with monkeypatch.context() as patch:
        patch.setattr("signoff.redaction.declared_sources", lambda: {each.name: each for each in sources})
        patch.setenv("SIGNOFF_PIN", "open-sesame")
        patch.setenv("signoff_crm_login", "open-sesame-now")
        patch.setenv("SIGNOFF_SITE", "north-depot")
        reload_settings(env_file=None)
        assert redact("open-sesame-now open-sesame north-depot") == f"{HIDDEN} {HIDDEN} north-depot"
    reload_settings(env_file=None)


def literal(text):
    return "'{}'".format(text.replace("'", "''"))


# Each ends in a secret's name or holds half a URL, so that only the next literal could complete it.
TRAPS = [
    "password",
    "Reset password ",
    "password=",
    "api_key = ",
    "identified by ",
    "http://host:80",
    "a://b:",
]
HARMLESS = ["bob", " bob", "bob@example.com", "it's", '"', "--", "/*", "$$", "`", "", ",", "\\"]
ordinary = st.tuples(
    st.sampled_from(["topic", "owner", "has_password", '"owner"']),
    st.sampled_from(["0", "NULL", "topic", *map(literal, TRAPS + HARMLESS)]),
)
cleared = st.tuples(st.just("password"), st.sampled_from(["NULL", "topic", "''", "lower(owner)"]))
secret = st.tuples(
    st.sampled_from(["password", '"password"', "api_key"]),
    st.text("ab '\",=;-/*$\\", min_size=1).map(lambda text: (literal(text), literal(HIDDEN))),
)


@settings(max_examples=EXAMPLES)
@given(
    st.lists(ordinary | cleared | secret, min_size=1, max_size=6),
    st.sampled_from(["=", " = "]),
    st.sampled_from([",", ", ", ",\n", ", /* ' */ ", ", -- it's ' \n"]),
    st.sampled_from(["UPDATE t SET ", "update t set "]),
)
def test_any_update_loses_its_secrets_and_keeps_the_rest(assignments, equals, comma, start):
    def statement(side):
        values = ((name, value[side] if isinstance(value, tuple) else value) for name, value in assignments)
        return start + comma.join(f"{name}{equals}{value}" for name, value in values)

    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE t (topic, owner, has_password, password, api_key)")
        db.execute(statement(0))  # it is real SQL
    assert redact({"sql": statement(0)}) == {"sql": statement(1)}


@pytest.mark.timeout(60)
def test_long_text_made_to_be_slow_is_not():
    """Quadratic work on any of these would take minutes."""
    pieces = ["'", "a''", " ''a", '\\"', '"a', "://", "://a:", "://a:b@", "/*", "--", "$a$", "`", "sk-", " "]
    pieces += ["password=", "password '", "password=a,", 'password="\\', "e'\\", "update ", "Bearer ", "a"]
    for piece in pieces:
        text = f"password {piece * (200_000 // len(piece))}x"
        assert json.dumps(redact(text)).startswith('"password ')


def test_a_secret_may_be_a_number_a_list_or_part_of_an_address():
    given = {"password": 4711, "api_key": ["one", "two"], "url": "https://example.com/?token=a1b2c3d4&page=2"}
    harmless = {"max_token": 5, "has_password": True, "old_password": {"type": "string"}}
    hidden = {
        "password": "[hidden]",
        "api_key": "[hidden]",
        "url": "https://example.com/?token=[hidden]&page=2",
    }
    assert redact(given | harmless) == hidden | harmless
