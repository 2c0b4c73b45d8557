"""What every kind of database offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from signoff.apps.database.engines.preview import Preview, Seal
from signoff.apps.database.engines.schema import Schema
from signoff.apps.database.engines.statement import Statement, classify
from signoff.apps.database.engines.values import Rows
from signoff.errors import Problem, Refused

Json = dict[str, Any]

LEDGER_TABLE = "signoff_audit_head"
OWN_STORE = "This database holds Signoff's own records, so it cannot be used as a data source."


@dataclass(frozen=True)
class Limits:
    seconds: float = 15
    rows: int = 1000
    size: int = 4_000_000  # of a result, in bytes

    def too_slow(self) -> Problem:
        message = f"The statement passed the time limit of {self.seconds:g} s and was stopped."
        return Problem(message, code="timeout")


def invalid_sql(reason: object) -> Problem:
    """The database understood the request and said no. A different statement may work."""
    return Problem(f"The database rejected the statement: {reason}", code="invalid_sql")


def busy() -> Problem:
    return Problem("Another transaction is using this data. Nothing was changed; try again.", code="busy")


class Database(ABC):
    """Every method blocks, and holds no lock or transaction once it returns."""

    dialect: str
    limits: Limits

    def classify(self, sql: str) -> Statement:
        return classify(sql, self.dialect)

    def read(self, sql: str) -> Rows:
        """Run a query. The database itself keeps it from writing."""
        statement = self.classify(sql)
        if statement.writes:
            raise Refused("This statement changes data, so it needs an approval.")
        return self._read(statement)

    def preview(self, sql: str) -> Preview:
        """Run a write in a transaction, note what it does, and roll it back."""
        statement = self.classify(sql)
        if not statement.writes:
            raise Refused("This statement changes nothing, so there is nothing to approve.")
        return self._preview(statement)

    @abstractmethod
    def schema(self) -> Schema: ...

    @abstractmethod
    def apply(self, sql: str, seal: Seal, key: str, remember: Callable[[Json], None]) -> Json:
        """Commit a write if it still does what `seal` says, else raise `Stale`.

        `key` is unique to the signed request. `remember` must store its memo durably.
        """

    @abstractmethod
    def recover(self, seal: Seal, key: str, memo: Json | None) -> Json | None:
        """After a crash: the result of `apply` if it committed, None if it did not, else `Uncertain`."""

    @abstractmethod
    def _read(self, statement: Statement) -> Rows: ...

    @abstractmethod
    def _preview(self, statement: Statement) -> Preview: ...
