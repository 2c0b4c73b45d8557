"""Tells a statement's own changes from those that it set off."""

from signoff.apps.database.engines.changes import TableChange
from signoff.apps.database.engines.schema import Table
from signoff.apps.database.engines.trial import Step


def _own_tables(step: Step, changes: list[TableChange], targets: list[Table]) -> list[Table]:
    if step.statement.verb == "CREATE":
        return [change.table for change in changes if change.table.name not in step.schema.all_tables]
    if step.statement.verb in ("DROP", "ALTER"):
        return step.schema.named_in(step.statement.text)
    return [table for table in targets if table.kind != "view"]


def attribute(step: Step, changes: list[TableChange], targets: list[Table]) -> None:
    """Fills in the step's changes, its number of rows and its triggers."""
    statement, own = step.statement, _own_tables(step, changes, targets)
    families = (step.schema.underlying(table) if table.relatives else [table] for table in own)
    named = {table.name for family in families for table in family}
    step.direct = [change for change in changes if change.table.name in named]
    step.indirect = [change for change in changes if change.table.name not in named and change.rows]
    # The server's own count is that of the outermost command.
    writes_inside = statement.words[0] == "WITH" and (len(targets) > 1 or statement.returns_rows)
    if statement.changes_schema or statement.verb == "UNDO":
        step.rows_changed = sum(change.rows for change in step.direct)
    elif writes_inside or not statement.writes:
        step.rows_changed = sum(change.rows for change in step.direct or step.indirect)
    elif not step.direct:
        step.direct = [TableChange(table) for table in own]
    events = {table: {statement.verb.lower()} for table in targets}
    for change in changes if not statement.changes_schema or statement.fills_table else ():
        events.setdefault(change.table, set()).update(+change.counts)
    step.triggers = [
        (table, each) for table in events for each in table.triggers if each.events & events[table]
    ]
