"""Which tables to watch during a statement.

A table's old rows can be seen only if it was watched from before the statement. The text gives a first guess.
If the server then tells of more, the trial starts again and watches that too. The seal keeps what it learns.
"""

from typing import Any

from signoff.apps.database.engines.changes import Counts
from signoff.apps.database.engines.postgres.catalog import Catalog, Relation
from signoff.apps.database.engines.postgres.reach import Reach, check_reach
from signoff.apps.database.engines.statement import Statement
from signoff.apps.database.engines.targets import Target


class Restart(Exception):
    """The trial must start again, in a new transaction."""


class Watch:
    def __init__(self, learned: dict[str, Any], number: int, catalog: Catalog) -> None:
        self._learned, self._key, self._catalog = learned, str(number), catalog
        known = learned.get(self._key, {})
        self._ways: dict[str, list[str]] = known.get("ways", {})  # writes that the text did not tell of
        self._guesses: bool = known.get("guesses", True)
        # Tables that are emptied, dropped or rewritten are read whole beforehand.
        self.whole = [catalog.by_name[name] for name in known.get("whole", ()) if name in catalog.by_name]

    def reach(self, statement: Statement, targets: list[Target]) -> Reach:
        tables = self._catalog.schema.all_tables
        learned = [(tables[name], ways) for name, ways in self._ways.items() if name in tables]
        return check_reach(statement, [target.table for target in targets], learned, self._catalog)

    def needing_cursors(self, reach: Reach) -> list[Relation]:
        ways = reach.ways if self._guesses else {name: set(each) for name, each in self._ways.items()}
        overwritten = (name for name in ways if ways[name] & {"update", "delete"} and name in reach.ways)
        relations = dict.fromkeys(self._catalog.by_name[name].reader for name in overwritten)
        covered = {relation.reader for relation in self.whole}
        return [each for each in relations if each.kind in "rp" and each.readable and each not in covered]

    def _store(self, **changes: Any) -> None:
        self._learned[self._key] = self._learned.get(self._key, {}) | changes

    def stop_guessing(self) -> None:
        """For when a cursor has stood in the statement's way, as it does for TRUNCATE."""
        if self._guesses:
            self._store(guesses=False)
            raise Restart

    def learn(
        self, reach: Reach, tallies: dict[Relation, Counts], gone: list[Relation], first: Catalog
    ) -> bool:
        """Whether the statement did anything that was not watched. `first` is from before the script."""
        watched, unseen = self.needing_cursors(reach), {}
        for relation, tally in tallies.items():
            name, overwrites = relation.table.name, tally["update"] or tally["delete"]
            if relation.readable and (name not in reach.ways or (overwrites and relation not in watched)):
                unseen[name] = sorted({*self._ways.get(name, ()), *tally})
        if not unseen and set(gone) <= set(self.whole):
            return False
        self._store(ways=self._ways | unseen, whole=[relation.table.name for relation in gone])
        # Rows that another transaction adds after our snapshot would be destroyed unseen.
        known = (first.by_oid.get(relation.oid) for relation in gone)
        locks = {relation.source for relation in known if relation and relation.kind in "rp"}
        self._learned["locks"] = sorted(locks | set(self._learned.get("locks", ())))
        return True
